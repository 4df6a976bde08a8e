package binder

import (
	"cmp"
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

var joinKinds = map[ast.JoinKind]plan.JoinKind{
	ast.LeftJoin: plan.Left, ast.AsofJoin: plan.Left, ast.RightJoin: plan.Right, ast.FullJoin: plan.Full,
}

// joins binds a run of joins, from the left.
func (b *Binder) joins(last *ast.Join, f fromScope) relation {
	run := []*ast.Join{last}
	for e, ok := last.Left.(*ast.Join); ok; e, ok = e.Left.(*ast.Join) {
		run = append(run, e)
	}
	slices.Reverse(run)
	first := b.tableExpr(run[0].Left, f)
	node, left := first.node, newJoined(first)
	for _, e := range run {
		node = b.join(e, node, left, f)
	}
	return relation{node, left.ordered()}
}

// join joins one more table to input, and adds it to left.
func (b *Binder) join(e *ast.Join, input plan.Node, left *joined, f fromScope) plan.Node {
	rightScope, lateral := f, isLateral(e.Right)
	if lateral {
		rightScope.left = f.left.followedBy(left)
	}
	right := b.tableExpr(e.Right, rightScope)
	left.checkDistinctAliases(right.columns, e.Right)

	node := &plan.Join{Kind: joinKinds[e.Kind], Left: input, Right: right.node}
	if lateral {
		read := slices.DeleteFunc(plan.OuterColumns(right.node), func(c *plan.Column) bool { return !left.produced()[c] })
		if node.Lateral = len(read) > 0; node.Lateral && node.Kind > plan.Left {
			fail(sqlerr.Unsupported(e.Pos(), "a lateral table in a RIGHT or FULL join"))
		}
		b.checkLateralSources(read, e)
	}
	if node.Kind == plan.Right || node.Kind == plan.Full {
		left.pad()
	}
	if node.Kind == plan.Left || node.Kind == plan.Full {
		right.columns = nullable(right.columns)
	}
	var asof sides
	if e.Match != nil {
		asof = sides{left.produced(), plan.SetOf(right.node.Columns())}
	}
	var merged []column
	if e.Natural || e.Using != nil {
		right.columns = slices.Clone(right.columns)
		merged, node.On = b.using(e, node.Kind, left.scope(f.outer), newScope(nil, right.columns))
	}
	left.add(right)
	left.lead(merged)
	s := left.scope(f.outer).in("on clause", 0)
	s.upcoming = f.upcoming
	if e.Match != nil {
		node.Closest = b.matchCondition(e, asof, s)
	}
	if e.On != nil {
		node.On = b.condition(e.On, s)
	}
	// Under Strict, even ON TRUE is a predicate that a lateral table function may not have.
	if known, ok := node.On.(*plan.Const); ok && known.Value == true && (!b.Strict || !node.Lateral) {
		node.On = nil
	}
	if e.Match != nil {
		checkAsofKeys(node, asof, e)
	}
	if node.Lateral && node.On != nil && b.callsBuiltin(e.Right) {
		fail(sqlerr.Unsupported(e.Pos(), "lateral table function called with OUTER JOIN syntax or a join predicate (ON clause)"))
	}
	return expandInPlace(node)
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

// using joins on the named columns, or for NATURAL those in common. Each then appears once, first.
// It hides them on both sides, and returns the columns that take their place.
func (b *Binder) using(e *ast.Join, kind plan.JoinKind, left, right *scope) ([]column, plan.Expr) {
	names := e.Using
	if e.Natural {
		names = commonNames(left, right, e)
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
		return nil, nil
	}
	return merged, b.apply(e, "AND", equalities...)
}

// commonNames returns the names of the columns of left that right has too, in left's order.
func commonNames(left, right *scope, e *ast.Join) (names []ast.Ident) {
	var places []int
	for _, c := range right.columns {
		for _, i := range left.names.candidates(left.columns, nil, c.name) {
			if l := &left.columns[i]; !l.pseudo && !l.hidden && c.matches(l.name, c.name) && !c.hidden {
				places = append(places, i)
			}
		}
	}
	slices.SortFunc(places, func(i, j int) int { return cmp.Or(byPrecedence(&left.columns[i], &left.columns[j]), i-j) })
	for _, i := range slices.Compact(places) {
		names = append(names, ast.Ident{Loc: e.Loc, Name: left.columns[i].name})
	}
	return names
}

// sides is the columns of the two sides of an ASOF join.
type sides struct{ left, right plan.ColumnSet }

func (b *Binder) matchCondition(e *ast.Join, asof sides, s *scope) plan.Expr {
	cond := b.condition(e.Match, s)
	call, ok := cond.(*plan.Call)
	if !ok || !slices.Contains([]string{"<", "<=", ">", ">="}, call.Name) {
		fail(sqlerr.InvalidStatement.At(e.Match.Pos(), "MATCH_CONDITION clause is invalid: Only comparison operators '>=', '>', '<=' and '<' are allowed."))
	}
	if !asof.spannedBy(call.Args[0], call.Args[1]) {
		fail(sqlerr.InvalidStatement.At(e.Match.Pos(),
			"MATCH_CONDITION clause is invalid: The left side allows only column references from the left side table, and the right side allows only column references from the right side table."))
	}
	return cond
}

func checkAsofKeys(join *plan.Join, asof sides, at ast.Node) {
	if join.Lateral {
		fail(sqlerr.Unsupported(at.Pos(), "a lateral table in an ASOF join"))
	}
	if join.On != nil && !asof.equatedBy(join.On) {
		fail(sqlerr.InvalidStatement.At(at.Pos(),
			"ON clause for ASOF JOIN must contain conjunctions of equality conditions only. Each side of one must refer to one of the two tables."))
	}
}

// equatedBy reports whether cond is only equalities between a value of each side.
func (s sides) equatedBy(cond plan.Expr) bool {
	call, ok := cond.(*plan.Call)
	if ok && call.Name == "AND" {
		return !slices.ContainsFunc(call.Args, func(term plan.Expr) bool { return !s.equatedBy(term) })
	}
	return ok && call.Name == "=" && (s.spannedBy(call.Args[0], call.Args[1]) || s.spannedBy(call.Args[1], call.Args[0]))
}

// spannedBy reports whether x reads the left side and not the right, and y the reverse.
func (s sides) spannedBy(x, y plan.Expr) bool {
	return s.left.Feeds(x) && !s.right.Feeds(x) && s.right.Feeds(y) && !s.left.Feeds(y)
}
