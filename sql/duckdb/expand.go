package duckdb

import (
	"fmt"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
)

// expand unnests a table function's list beside its input's columns, which is
// much faster in DuckDB than a lateral join.
func (e *emitter) expand(n *plan.Expand) *block {
	lowering := &functions.Lowering{Call: &functions.Call{Call: n.Call, Env: e.env}, Out: e.out, SQL: e.exprs(n.Call.Args)}
	var computed []string
	for i, arg := range n.Call.Args {
		// DuckDB gives a function of a constant NULL no type, and then refuses it as a list.
		if known, ok := arg.(*plan.Const); !ok || known.Value == nil {
			name := e.out.Name()
			computed, lowering.SQL[i] = append(computed, lowering.SQL[i]+" AS "+name), name
		}
	}
	if n.Seq != nil {
		computed = append(computed, "row_number() OVER () AS "+columnName(n.Seq))
	}
	list, element, index := e.out.Name(), e.out.Name(), e.out.Name()
	lowering.Outer, lowering.Column, lowering.List = n.Outer, e.expr, list
	for _, c := range n.Cols {
		lowering.Unread = append(lowering.Unread, n.Unread[c])
	}
	rows := lowering.LowerRows()
	kept := list
	if n.Outer {
		kept = fmt.Sprintf("CASE WHEN len(%s) > 0 THEN %[1]s ELSE [NULL] END", list)
	}
	unnested := []string{"unnest(" + kept + ") AS " + element}
	if rows.Indexed {
		unnested = append(unnested, "generate_subscripts("+list+", 1) AS "+index)
	}
	b := e.relation(n.Input).adding(computed...).adding(rows.List + " AS " + list).adding(unnested...)
	if rows.Keep != nil {
		b.where = append(b.where, rows.Keep(element))
	}

	items := columnNames(n.Input.Columns())
	for i, sql := range rows.Columns(element, index) {
		items = append(items, lower.As(sql, n.Cols[i].Typ)+" AS "+columnName(n.Cols[i]))
	}
	if n.Seq != nil {
		items = append(items, columnName(n.Seq))
	}
	return b.selecting(items)
}
