package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

var joinKinds = map[ast.JoinKind]plan.JoinKind{
	ast.LeftJoin: plan.Left, ast.AsofJoin: plan.Left, ast.RightJoin: plan.Right, ast.FullJoin: plan.Full,
}

func (b *Binder) join(e *ast.Join, f fromScope) relation {
	left := b.tableExpr(e.Left, f)
	rightScope := f
	if isLateral(e.Right) {
		rightScope.left = slices.Concat(f.left, left.columns)
	}
	right := b.tableExpr(e.Right, rightScope)
	checkDistinctAliases(left.columns, right.columns, e.Right)

	node := &plan.Join{Kind: joinKinds[e.Kind], Left: left.node, Right: right.node}
	node.Lateral = isLateral(e.Right) && plan.SetOf(left.node.Columns()).FeedsNode(right.node)
	if node.Lateral && node.Kind > plan.Left {
		fail(sqlerr.Unsupported(e.Pos(), "a lateral table in a RIGHT or FULL join"))
	}
	if node.Lateral {
		b.checkLateralSources(left, right, e)
	}
	if node.Kind == plan.Right || node.Kind == plan.Full {
		left.columns = nullable(left.columns)
	}
	if node.Kind == plan.Left || node.Kind == plan.Full {
		right.columns = nullable(right.columns)
	}
	columns := slices.Concat(left.columns, right.columns)
	s := f.outer.child(columns).in("on clause", 0)
	s.upcoming = f.upcoming
	if e.Match != nil {
		node.Closest = b.matchCondition(e, left, right, s)
	}
	if e.Natural || e.Using != nil {
		columns, node.On = b.using(e, node.Kind, columns, len(left.columns))
	} else {
		node.On = b.optionalCondition(e.On, s)
	}
	// Under Strict, even ON TRUE is a predicate that a lateral table function may not have.
	if known, ok := node.On.(*plan.Const); ok && known.Value == true && (!b.Strict || !node.Lateral) {
		node.On = nil
	}
	if e.Match != nil {
		checkAsofKeys(node, e)
	}
	if node.Lateral && node.On != nil && b.callsBuiltin(e.Right) {
		fail(sqlerr.Unsupported(e.Pos(), "lateral table function called with OUTER JOIN syntax or a join predicate (ON clause)"))
	}
	return relation{expandInPlace(node), columns}
}

// expandInPlace turns a join with a lateral table function into that function over the left side.
func expandInPlace(join *plan.Join) plan.Node {
	expand, ok := join.Right.(*plan.Expand)
	if !ok || !isUnit(expand.Input) || join.Closest != nil || join.Kind > plan.Left || join.Kind == plan.Left && join.On != nil {
		return join
	}
	expand.Input, expand.Outer = join.Left, expand.Outer || join.Kind == plan.Left
	return filter(expand, join.On)
}

// callsBuiltin reports whether e is a table function that is not a user's.
func (b *Binder) callsBuiltin(e ast.TableExpr) bool {
	if aliased, ok := e.(*ast.Aliased); ok {
		e = aliased.Source
	}
	function, ok := e.(*ast.TableFunc)
	return ok && builtin(b.name(function.Call.Name)) != nil
}

func isLateral(e ast.TableExpr) bool {
	switch e := e.(type) {
	case *ast.Aliased:
		return isLateral(e.Source)
	case *ast.Sample:
		return isLateral(e.Source)
	case *ast.Pivot:
		return isLateral(e.Source)
	case *ast.Unpivot:
		return isLateral(e.Source)
	case *ast.Join:
		return isLateral(e.Left) || isLateral(e.Right)
	case *ast.Derived:
		return e.Lateral
	case *ast.TableFunc:
		return true
	}
	return false
}

func checkDistinctAliases(left, right []column, at ast.Node) {
	for i, c := range right {
		if len(c.table) == 0 || i > 0 && slices.Equal(c.table, right[i-1].table) {
			continue
		}
		if slices.ContainsFunc(left, func(other column) bool { return slices.Equal(other.table, c.table) }) {
			fail(sqlerr.DuplicateAlias.At(at.Pos(), "duplicate alias '%s'", c.table[len(c.table)-1]))
		}
	}
}

// using joins on the named columns, or for NATURAL those in common. Each then appears once, first.
func (b *Binder) using(e *ast.Join, kind plan.JoinKind, columns []column, leftWidth int) ([]column, plan.Expr) {
	left, right := newScope(nil, columns[:leftWidth]), newScope(nil, columns[leftWidth:])
	names := e.Using
	if e.Natural {
		for _, c := range left.visible(nil, e) {
			if right.find([]string{c.name}, e) != nil {
				names = append(names, ast.Ident{Loc: e.Loc, Name: c.name})
			}
		}
	}
	var merged []column
	var equalities []plan.Expr
	for _, name := range names {
		l, r := left.find([]string{name.Name}, name), right.find([]string{name.Name}, name)
		if l == nil || r == nil {
			fail(invalidIdentifier([]string{name.Name}, name))
		}
		equalities = append(equalities, b.apply(name, "=", l.expr, r.expr))
		shared := *l
		switch kind {
		case plan.Right:
			shared = *r
		case plan.Full:
			shared = column{name: l.name, expr: b.apply(name, "COALESCE", l.expr, r.expr)}
		}
		shared.table, l.hidden, r.hidden = nil, true, true
		merged = append(merged, shared)
	}
	if equalities == nil {
		return columns, nil
	}
	return append(merged, columns...), b.apply(e, "AND", equalities...)
}

func (b *Binder) matchCondition(e *ast.Join, left, right relation, s *scope) plan.Expr {
	cond := b.condition(e.Match, s)
	call, ok := cond.(*plan.Call)
	if !ok || !slices.Contains([]string{"<", "<=", ">", ">="}, call.Name) {
		fail(sqlerr.InvalidStatement.At(e.Match.Pos(), "MATCH_CONDITION clause is invalid: Only comparison operators '>=', '>', '<=' and '<' are allowed."))
	}
	if !spans(call.Args[0], call.Args[1], plan.SetOf(left.node.Columns()), plan.SetOf(right.node.Columns())) {
		fail(sqlerr.InvalidStatement.At(e.Match.Pos(),
			"MATCH_CONDITION clause is invalid: The left side allows only column references from the left side table, and the right side allows only column references from the right side table."))
	}
	return cond
}

func checkAsofKeys(join *plan.Join, at ast.Node) {
	if join.Lateral {
		fail(sqlerr.Unsupported(at.Pos(), "a lateral table in an ASOF join"))
	}
	if join.On != nil && !equatesSides(join.On, plan.SetOf(join.Left.Columns()), plan.SetOf(join.Right.Columns())) {
		fail(sqlerr.InvalidStatement.At(at.Pos(),
			"ON clause for ASOF JOIN must contain conjunctions of equality conditions only. Each side of one must refer to one of the two tables."))
	}
}

// equatesSides reports whether cond is only equalities between a value of left and one of right.
func equatesSides(cond plan.Expr, left, right plan.ColumnSet) bool {
	call, ok := cond.(*plan.Call)
	if ok && call.Name == "AND" {
		return !slices.ContainsFunc(call.Args, func(term plan.Expr) bool { return !equatesSides(term, left, right) })
	}
	return ok && call.Name == "=" && (spans(call.Args[0], call.Args[1], left, right) || spans(call.Args[1], call.Args[0], left, right))
}

// spans reports whether x reads left and not right, and y the reverse.
func spans(x, y plan.Expr, left, right plan.ColumnSet) bool {
	return left.Feeds(x) && !right.Feeds(x) && right.Feeds(y) && !left.Feeds(y)
}
