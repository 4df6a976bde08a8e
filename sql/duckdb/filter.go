package duckdb

import (
	"cmp"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
)

// maxColumnTests is how many terms of a filter may test one column in the engine's sight. It compares each with every other.
const maxColumnTests = 32

// condition is a filter's SQL. It may be false where cond is NULL.
func (e *emitter) condition(cond plan.Expr) string {
	and, ok := cond.(*plan.Call)
	if !ok || and.Name != "AND" || len(and.Args) <= maxColumnTests {
		return e.expr(cond)
	}
	var terms []string
	var crowded []*plan.Column
	tests := map[*plan.Column][]string{}
	for _, term := range and.Args {
		sql, column := e.expr(term), onlyColumn(term)
		tests[column] = append(tests[column], sql)
		if column == nil || len(tests[column]) <= maxColumnTests {
			terms = append(terms, sql)
		} else if len(tests[column]) == maxColumnTests+1 {
			crowded = append(crowded, column)
		}
	}
	for _, column := range crowded {
		terms = append(terms, "coalesce("+strings.Join(tests[column][maxColumnTests:], " AND ")+", false)")
	}
	return strings.Join(terms, " AND ")
}

// onlyColumn returns the one column that x reads, or nil.
func onlyColumn(x plan.Expr) (only *plan.Column) {
	if plan.Contains(x, func(x plan.Expr) bool {
		column, ok := x.(*plan.Column)
		only = cmp.Or(only, column)
		return ok && column != only
	}) {
		return nil
	}
	return only
}
