package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
)

var setKeywords = [...]string{plan.UnionAll: "UNION ALL", plan.Union: "UNION", plan.Intersect: "INTERSECT", plan.Except: "EXCEPT"}

func (e *emitter) setOp(n *plan.SetOp) *block {
	named := func(keyword string, inputs []plan.Node) *block {
		branches := make([]string, len(inputs))
		for i, input := range inputs {
			branches[i] = "(" + e.relation(input).sql() + ")"
		}
		if n.Kind != plan.Except {
			branches = grouped(branches, keyword)
		}
		return &block{columns: n.Cols, from: fmt.Sprintf("(%s) AS %s(%s)",
			strings.Join(branches, " "+keyword+" "), e.out.Name(), commas(columnNames(n.Cols)))}
	}
	switch {
	case n.Kind == plan.UnionAll:
		if rows := constantRows(n); rows != nil {
			return e.values(rows)
		}
		return named(setKeywords[n.Kind], n.Inputs)
	case !hasKeys(n.Cols):
		return named(setKeywords[n.Kind], n.Inputs)
	case n.Kind == plan.Union:
		return e.distinct(named("UNION ALL", n.Inputs))
	}
	// DuckDB's own operators would compare the values and not their keys.
	b, keyword := named("", n.Inputs[:1]), map[plan.SetKind]string{plan.Intersect: "SEMI", plan.Except: "ANTI"}[n.Kind]
	for _, input := range n.Inputs[1:] {
		matches := e.keys(n.Cols)
		for i, key := range e.keys(input.Columns()) {
			matches[i] += " IS NOT DISTINCT FROM " + key
		}
		b.from = fmt.Sprintf("%s %s JOIN (%s) ON %s", e.out.SetAside(b.from), keyword, e.relation(input).sql(), strings.Join(matches, " AND "))
	}
	return e.distinct(b)
}

// maxBranches bounds a run of one set operator, which the engine takes quadratic time to read.
const maxBranches = 16

// grouped puts the branches of an associative operator in parentheses, until few are left.
func grouped(branches []string, keyword string) []string {
	if len(branches) <= maxBranches {
		return branches
	}
	var groups []string
	for group := range slices.Chunk(branches, maxBranches) {
		groups = append(groups, "("+strings.Join(group, " "+keyword+" ")+")")
	}
	return grouped(groups, keyword)
}

// constantRows returns a UNION ALL of rows of constants as those rows, and otherwise nil.
func constantRows(n *plan.SetOp) *plan.Values {
	values := &plan.Values{Cols: n.Cols}
	for _, input := range n.Inputs {
		row := plan.ConstantRow(input)
		if row == nil {
			return nil
		}
		exprs := make([]plan.Expr, len(row))
		for i, v := range row {
			exprs[i] = &plan.Const{Value: v, Typ: n.Cols[i].Typ}
		}
		values.Rows = append(values.Rows, exprs)
	}
	return values
}
