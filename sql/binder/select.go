package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// clauseExpr is a bound expression of a clause that is evaluated after grouping.
type clauseExpr struct {
	expr   *plan.Expr
	source ast.Node
	clause string
}

// selectQuery binds a SELECT with the ORDER BY that follows it.
func (b *Binder) selectQuery(sel *ast.Select, orderBy []*ast.OrderItem, outer *scope) relation {
	from, unjoined := b.fromClause(sel, outer)
	s := outer.child(from.columns)
	if sel.ConnectBy != nil {
		var joins ast.Expr
		joins, unjoined = splitConjuncts(unjoined, s.joinsTables)
		from.node = filter(from.node, b.optionalCondition(joins, s.in("where clause", 0)))
		from.node = b.connectBy(sel, orderBy, from, s)
	}
	list := &selectList{input: from.node, canHoist: sel.GroupBy == nil && !sel.GroupByAll}
	s.selected = list
	b.selectItems(sel, s.in("the select list", aggregates|windows))

	where := b.optionalCondition(unjoined, s.in("where clause", 0))
	groups := b.groupBy(sel, s)
	having := b.optionalCondition(sel.Having, s.in("having clause", aggregates))
	qualify := b.optionalCondition(sel.Qualify, s.in("qualify clause", aggregates|windows))
	b.checkOrderByAll(orderBy, list.columns)
	order := b.orderBy(orderBy, list.columns, s.in("order by clause", aggregates|windows))

	var late []clauseExpr
	for i := range list.columns {
		late = append(late, clauseExpr{&list.columns[i].expr, list.sources[i], "select"})
	}
	if qualify != nil {
		late = append(late, clauseExpr{&qualify, sel.Qualify, "qualify"})
		if !slices.ContainsFunc(late, func(e clauseExpr) bool { return plan.Contains(*e.expr, plan.IsWindow) }) {
			fail(sqlerr.InvalidStatement.At(sel.Qualify.Pos(), "found QUALIFY clause but no window function."))
		}
	}
	// Keys that repeat a select item sort by that item, so a volatile one is evaluated once.
	repeats := make([]int, len(order))
	var selected plan.List
	for i := 0; order != nil && i < len(list.columns); i++ {
		selected.Append(list.columns[i].expr)
	}
	for i := range order {
		if repeats[i] = selected.Index(order[i].Expr); repeats[i] < 0 {
			late = append(late, clauseExpr{&order[i].Expr, orderBy[min(i, len(orderBy)-1)], "order by"})
		}
	}
	if having != nil {
		late = append(late, clauseExpr{&having, sel.Having, "having"})
	}

	node := filter(list.input, where)
	if groups != nil || slices.ContainsFunc(late, func(e clauseExpr) bool { return plan.Contains(*e.expr, functions.IsAggregate) }) {
		node = b.aggregate(node, groups, late, s)
		if groups == nil || groups.sets != nil {
			for i := range list.columns {
				list.columns[i].notNull = list.columns[i].notNull && list.columns[i].origin == nil && groups == nil
			}
		}
	}
	places := make([]*plan.Expr, len(late))
	for i, e := range late {
		places[i] = e.expr
	}
	// Calls such as SEQ4() are drawn for every row. In a branch of a CASE they would count only the rows that reach it.
	node = extend(filter(node, having), b.extract(places, functions.IsSeries)...)
	node = b.computeWindows(node, places)
	return b.finishSelect(filter(node, qualify), list.columns, order, repeats, sel)
}

// finishSelect computes the select list, then drops repeats, then sorts.
func (b *Binder) finishSelect(input plan.Node, columns []column, order []plan.SortKey, repeats []int, sel *ast.Select) relation {
	r := b.project(input, columns)
	project, visible := r.node.(*plan.Project), len(columns)
	var unselected []*plan.Expr
	for i := range order {
		switch {
		case repeats[i] >= 0:
			order[i].Expr = project.Items[repeats[i]].Column
		case sel.Distinct:
			unselected = append(unselected, &order[i].Expr)
		default:
			key := b.Env.NewColumn(order[i].Expr.Type())
			project.Items = append(project.Items, plan.Item{Column: key, Expr: order[i].Expr})
			order[i].Expr = key
		}
	}
	if sel.Distinct {
		overDistinct(unselected, project, sel)
		r.node = &plan.Distinct{Input: r.node}
	}
	if order != nil {
		r.node = &plan.Sort{Input: r.node, Keys: order}
	}
	if len(project.Items) > visible {
		r.node = &plan.Project{Input: r.node, Items: passOn(project.Columns()[:visible])}
	}
	return r
}
