package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// maxGroupingSets bounds what CUBE and products of groupings may expand to.
const maxGroupingSets = 4096

// grouping is a GROUP BY clause. sets is nil unless it has ROLLUP, CUBE or GROUPING SETS.
type grouping struct {
	keys plan.List
	sets [][]int
}

func (b *Binder) groupBy(sel *ast.Select, s *scope) *grouping {
	g := &grouping{}
	switch {
	case sel.GroupByAll:
		for _, c := range s.selected.columns {
			if !plan.Contains(c.expr, functions.IsAggregate) && !plan.Contains(c.expr, plan.IsWindow) {
				g.keys.Intern(c.expr)
			}
		}
	case sel.GroupBy == nil:
		return nil
	default:
		s = s.in("group by clause", 0)
		sets := [][]int{nil}
		for _, item := range sel.GroupBy {
			sets = product(sets, b.groupingSets(item, g, s), item)
		}
		if len(sets) > 1 {
			g.sets = sets
		}
	}
	return g
}

func product(left, right [][]int, at ast.Node) [][]int {
	if len(left)*len(right) > maxGroupingSets {
		fail(sqlerr.InvalidStatement.At(at.Pos(), "GROUP BY has more than %d grouping sets.", maxGroupingSets))
	}
	if len(left) == 1 && len(right) == 1 {
		return [][]int{append(left[0], right[0]...)}
	}
	var sets [][]int
	for _, a := range left {
		for _, b := range right {
			sets = append(sets, slices.Concat(a, b))
		}
	}
	return sets
}

func (b *Binder) groupingSets(e ast.Expr, g *grouping, s *scope) [][]int {
	group, ok := e.(*ast.Grouping)
	if !ok {
		return [][]int{b.groupKeys(e, g, s)}
	}
	sets := [][]int{nil}
	if group.Kind == "GROUPING SETS" {
		sets = nil
	}
	for _, item := range group.Items {
		switch group.Kind {
		case "ROLLUP":
			sets = append(sets, slices.Concat(sets[len(sets)-1], b.groupKeys(item, g, s)))
		case "CUBE":
			sets = product(sets, [][]int{nil, b.groupKeys(item, g, s)}, e)
		default:
			sets = append(sets, b.groupingSets(item, g, s)...)
		}
	}
	return sets
}

func (b *Binder) groupKeys(e ast.Expr, g *grouping, s *scope) []int {
	if tuple, ok := e.(*ast.Tuple); ok {
		var keys []int
		for _, item := range tuple.Items {
			keys = append(keys, b.groupKeys(item, g, s)...)
		}
		return keys
	}
	if at, ok := position(e, len(s.selected.columns), sqlerr.NotGrouped, "group by"); ok {
		key := s.selected.columns[at].expr
		checkAliasUse(key, s, s.selected.sources[at])
		return []int{g.keys.Intern(key)}
	}
	return []int{g.keys.Intern(b.expr(e, s))}
}

// aggregation says the expressions above a GROUP BY in terms of its keys and aggregates.
type aggregation struct {
	*Binder
	node   *plan.Aggregate
	keys   plan.List
	chains chains
	calls  items
	inputs plan.ColumnSet
	scope  *scope
	// current is the expression being rewritten, for errors.
	current clauseExpr
}

// aggregate groups input and rewrites exprs to read the result. g is nil without GROUP BY.
func (b *Binder) aggregate(input plan.Node, g *grouping, exprs []clauseExpr, s *scope) plan.Node {
	a := &aggregation{Binder: b, node: &plan.Aggregate{Input: input}, inputs: plan.SetOf(input.Columns()), scope: s}
	if g != nil {
		a.keys, a.chains, a.node.Sets = g.keys, chainsAmong(g.keys.Exprs), g.sets
		for _, key := range g.keys.Exprs {
			// A plain column keeps its identity, so correlated subqueries still refer to it.
			column, ok := key.(*plan.Column)
			if !ok || !a.inputs[column] {
				column = b.Env.NewColumn(key.Type())
			}
			a.node.Keys = append(a.node.Keys, plan.Item{Column: column, Expr: key})
		}
	}
	for _, e := range exprs {
		a.current = e
		*e.expr = plan.Replace(*e.expr, a.rewrite)
	}
	a.node.Calls = a.calls.list
	return a.node
}

func (a *aggregation) keyIndex(e plan.Expr) int {
	i := a.keys.Index(e)
	// A constant is a key only where it is the very item that was grouped by.
	if i >= 0 && plan.IsConst(e) && (a.keys.Exprs[i] != e || a.node.Sets == nil) {
		return -1
	}
	return i
}

func (a *aggregation) rewrite(e plan.Expr) plan.Expr {
	if i := a.keyIndex(e); i >= 0 {
		return a.node.Keys[i].Column
	}
	switch e := e.(type) {
	case *plan.Column:
		// An item was hoisted before the query was known to have an aggregate.
		if item := a.hoisted[e]; item != nil {
			a.copied(item)
			return plan.Replace(item, a.rewrite)
		}
		a.checkGrouped(e)
	case *plan.Subquery:
		for _, c := range e.Outer() {
			if a.keyIndex(c) < 0 {
				a.checkGrouped(c)
			}
		}
	case *plan.Call:
		if e.Name == "GROUPING" {
			return a.groupingMask(e)
		}
		if functions.IsAggregate(e) {
			a.checkOwnsAggregate(e)
			return a.columnFor(e, &a.calls)
		}
		if regrouped := a.chains.regroup(e); regrouped != nil {
			return plan.Replace(regrouped, a.rewrite)
		}
	}
	return nil
}

// checkOwnsAggregate refuses an aggregate of an outer query's columns alone, which in SQL belongs to that query.
func (a *aggregation) checkOwnsAggregate(call *plan.Call) {
	if !a.inputs.Feeds(call) && a.scope.isCorrelated(call) {
		fail(sqlerr.Unsupported(a.current.source.Pos(), "aggregate in a subquery over the outer query's columns alone"))
	}
}

func (a *aggregation) groupingMask(call *plan.Call) plan.Expr {
	mask := plan.Grouping{Column: a.Env.NewColumn(call.Typ)}
	for _, arg := range call.Args {
		i := a.keyIndex(arg)
		if i < 0 {
			fail(sqlerr.NotGrouped.At(a.current.source.Pos(), "Each argument of GROUPING must be a GROUP BY key."))
		}
		mask.Keys = append(mask.Keys, i)
	}
	a.node.Groupings = append(a.node.Groupings, mask)
	return mask.Column
}

// checkGrouped fails if c, which is no key, is a column of the rows being grouped.
func (a *aggregation) checkGrouped(c *plan.Column) {
	if !a.inputs[c] {
		return
	}
	named, pos := &column{name: "?"}, a.current.source.Pos()
	if i := slices.IndexFunc(a.scope.columns, func(named column) bool { return named.expr == c }); i >= 0 {
		named = &a.scope.columns[i]
	}
	ast.Inspect(a.current.source, func(n ast.Node) bool {
		if ref, ok := n.(*ast.ColumnRef); ok && ref.Name.Last().Name == named.name {
			pos = ref.Pos()
		}
		return true
	})
	switch {
	case a.current.clause == "order by":
		fail(sqlerr.InvalidOrderBy.At(pos, "[%s] is not a valid order by expression", named))
	case a.current.clause == "select" && len(a.node.Keys) > 0:
		fail(sqlerr.SelectNotGrouped.At(pos, "'%s' in select clause is neither an aggregate nor in the group by clause.", named))
	}
	fail(sqlerr.NotGrouped.At(pos, "[%s] is not a valid group by expression", named))
}
