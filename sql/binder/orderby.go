package binder

import (
	"strconv"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// orderBy binds keys that may be positions in the select list, or ALL of it.
func (b *Binder) orderBy(items []*ast.OrderItem, selected []column, s *scope) []plan.SortKey {
	s.aliasesFirst = true
	var keys []plan.SortKey
	for _, item := range items {
		if item.Expr == nil {
			for _, c := range selected {
				keys = append(keys, b.sortKey(item, c.expr))
			}
		} else if at, ok := position(item.Expr, len(selected), sqlerr.InvalidOrderBy, "order by"); ok {
			keys = append(keys, b.sortKey(item, selected[at].expr))
		} else {
			keys = append(keys, b.sortKey(item, b.expr(item.Expr, s)))
		}
	}
	return keys
}

func (b *Binder) sortKeys(items []*ast.OrderItem, s *scope) []plan.SortKey {
	var keys []plan.SortKey
	for _, item := range items {
		if item.Expr == nil {
			fail(sqlerr.InvalidStatement.At(item.Pos(), "ORDER BY ALL is not allowed here."))
		}
		keys = append(keys, b.sortKey(item, b.expr(item.Expr, s)))
	}
	return keys
}

// sortKey makes NULL the highest value, or the lowest under DEFAULT_NULL_ORDERING = 'FIRST'.
func (b *Binder) sortKey(item *ast.OrderItem, e plan.Expr) plan.SortKey {
	nullsFirst := item.Nulls == ast.NullsFirst || item.Nulls == ast.NullsDefault && item.Desc != b.Env.NullsFirst
	return plan.SortKey{Expr: e, Desc: item.Desc, NullsFirst: nullsFirst}
}

// position reads an integer literal as an index into a select list of count items.
func position(e ast.Expr, count int, code sqlerr.Code, clause string) (int, bool) {
	number, ok := e.(*ast.Literal)
	if !ok || number.Kind != ast.NumberLiteral {
		return 0, false
	}
	n, err := strconv.Atoi(number.Value)
	if err != nil {
		return 0, false
	}
	if n < 1 || n > count {
		fail(code.At(e.Pos(), "[%d] is not a valid %s expression", n, clause))
	}
	return n - 1, true
}

// overDistinct says sort keys in terms of the select list, which is all that DISTINCT leaves.
func overDistinct(keys []*plan.Expr, project *plan.Project, at ast.Node) {
	if keys == nil {
		return
	}
	var selected plan.List
	for _, item := range project.Items {
		selected.Append(item.Expr)
	}
	inputs, chains := plan.SetOf(project.Input.Columns()), chainsAmong(selected.Exprs)
	var rewrite func(plan.Expr) plan.Expr
	rewrite = func(e plan.Expr) plan.Expr {
		if i := selected.Index(e); i >= 0 {
			return project.Items[i].Column
		}
		if regrouped := chains.regroup(e); regrouped != nil {
			return plan.Replace(regrouped, rewrite)
		}
		if inputs.Has(e) {
			fail(sqlerr.InvalidOrderBy.At(at.Pos(), "With SELECT DISTINCT, a key that is not selected is not a valid order by expression"))
		}
		return nil
	}
	for _, key := range keys {
		*key = plan.Replace(*key, rewrite)
	}
}
