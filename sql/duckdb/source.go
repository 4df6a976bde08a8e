package duckdb

import (
	"fmt"
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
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
		items = append(items, name(n.Ordinals[i])+" AS "+columnName(c))
	}
	if n.RowID != nil {
		items = append(items, "rowid AS "+columnName(n.RowID))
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
