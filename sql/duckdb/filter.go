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

// gatherEqualities returns an OR with each long run of column = constant as an IN.
// The engine takes quadratic time to do the same.
func gatherEqualities(or *plan.Call) *plan.Call {
	lists := map[*plan.Column]*plan.Call{}
	for _, term := range or.Args {
		if column, known := equality(term); column != nil {
			if lists[column] == nil {
				lists[column] = &plan.Call{Name: "IN", Args: []plan.Expr{column}, Typ: or.Typ}
			}
			lists[column].Args = append(lists[column].Args, known)
		}
	}
	gathered := &plan.Call{Name: or.Name, Typ: or.Typ}
	placed := plan.ColumnSet{}
	for _, term := range or.Args {
		switch column, _ := equality(term); {
		case column == nil || len(lists[column].Args) <= maxLiterals:
			gathered.Args = append(gathered.Args, term)
		case !placed[column]:
			gathered.Args, placed[column] = append(gathered.Args, lists[column]), true
		}
	}
	return gathered
}

// equality returns the two sides of column = constant, which have one type, or nil.
func equality(x plan.Expr) (*plan.Column, plan.Expr) {
	call, ok := x.(*plan.Call)
	if !ok || call.Name != "=" || !plan.IsConst(call.Args[1]) {
		return nil, nil
	}
	column, _ := call.Args[0].(*plan.Column)
	return column, call.Args[1]
}
