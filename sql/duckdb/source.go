package duckdb

import (
	"fmt"
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// scan reads a FROM item whose columns are named by storedColumn, and rowid.
func (e *emitter) scan(n *plan.Scan) *block {
	b := &block{}
	name := func(ordinal int) string { return storedColumn(n.Table.Columns[ordinal].ID) }
	switch source := n.Source.(type) {
	case *plan.Native:
		b.from = nativeSource(source, n)
	case *plan.Files:
		b.from = filesSource(e.out, source, n)
	case *plan.Feed:
		columnTypes := make([]types.Type, len(n.Table.Columns))
		for i, c := range n.Table.Columns {
			columnTypes[i] = c.Type
		}
		b.from, name = e.feed(source, columnTypes), storedColumn
	default:
		panic(fmt.Sprintf("duckdb: unknown source %T", source))
	}
	var items []string
	for i, c := range n.Cols {
		items = append(items, name(n.Ordinals[i])+" AS "+ColumnName(c))
	}
	if n.RowID != nil {
		items = append(items, "rowid AS "+ColumnName(n.RowID))
	}
	return b.selecting(items)
}

func (e *emitter) feed(rows *plan.Feed, columnTypes []types.Type) string {
	if e.feeds == nil {
		e.feeds = map[int64]*Feed{}
	}
	id := lower.NewID()
	e.feeds[id] = &Feed{Types: columnTypes, Feed: rows}
	return fmt.Sprintf("%s(%d)", FeedFunction, id)
}

// maxLiterals is how many constants are written as SQL. More are passed as data,
// which DuckDB reads far faster than it parses.
const maxLiterals = 200

// constants returns the values of exprs, or nil unless all are constants.
func constants(exprs []plan.Expr) []value.Value {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		known, ok := e.(*plan.Const)
		if !ok {
			return nil
		}
		values[i] = known.Value
	}
	return values
}

func (e *emitter) values(n *plan.Values) *block {
	if len(n.Cols) == 0 {
		return &block{}
	}
	alias := fmt.Sprintf(" AS %s(%s)", e.out.Name(), commas(columnNames(n.Cols)))
	if len(n.Rows)*len(n.Cols) > maxLiterals {
		rows := make([][]value.Value, len(n.Rows))
		for i, row := range n.Rows {
			rows[i] = constants(row)
		}
		if !slices.ContainsFunc(rows, func(row []value.Value) bool { return row == nil }) {
			columnTypes := make([]types.Type, len(n.Cols))
			for i, c := range n.Cols {
				columnTypes[i] = c.Typ
			}
			return &block{from: e.feed(plan.FeedOf(rows), columnTypes) + alias}
		}
	}
	rows := make([]string, len(n.Rows))
	for i, row := range n.Rows {
		rows[i] = "(" + commas(e.exprs(row)) + ")"
	}
	return &block{from: "(VALUES " + commas(rows) + ")" + alias}
}

// longList returns x IN (constants) as a join with data, or "" if the list is short or can be no join.
func (e *emitter) longList(call *plan.Call) string {
	if len(call.Args) <= maxLiterals || e.inLambda {
		return ""
	}
	values, t := constants(call.Args[1:]), call.Args[0].Type()
	if values == nil {
		return ""
	}
	rows := make([][]value.Value, len(values))
	for i := range values {
		rows[i] = values[i : i+1]
	}
	return fmt.Sprintf("(%s IN (SELECT %s FROM %s))",
		e.key(call.Args[0]), e.out.Key(storedColumn(0), t), e.feed(plan.FeedOf(rows), []types.Type{t}))
}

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
		computed = append(computed, "row_number() OVER () AS "+ColumnName(n.Seq))
	}
	lowering.Outer, lowering.Column = n.Outer, e.expr
	for _, c := range n.Cols {
		lowering.Unread = append(lowering.Unread, n.Unread[c])
	}
	rows := lowering.LowerRows()
	list, element, index := e.out.Name(), e.out.Name(), e.out.Name()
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
		items = append(items, lower.As(sql, n.Cols[i].Typ)+" AS "+ColumnName(n.Cols[i]))
	}
	if n.Seq != nil {
		items = append(items, ColumnName(n.Seq))
	}
	return b.selecting(items)
}
