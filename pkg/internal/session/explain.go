package session

import (
	"github.com/firn-sql/firn/pkg/internal/explain"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() { handle(result.Explain, (*statement).explain) }

var (
	explainColumns = show.Columns(`step:number, id:number, parentOperators, operation, objects, alias, expressions,
		partitionsTotal:number, partitionsAssigned:number, bytesAssigned:number, bytesTotal:number`)
	explainContent = show.Columns("content")
)

func (st *statement) explain(node *ast.Explain) (*result.Result, error) {
	inner, ok := node.Statement.(*ast.Query)
	if !ok {
		return nil, sqlerr.Unsupported(node.Statement.Pos(), "EXPLAIN of a statement that is not a query")
	}
	query, err := st.bindQuery(inner)
	if err != nil {
		return nil, err
	}
	plan.Prepare(query.Root)
	explained, err := explain.Query(query, st.settings, st.measureScan)
	if err != nil {
		return nil, err
	}
	switch node.Format {
	case "JSON":
		return tabulate(result.Explain, explainContent, []show.Row{{"content": show.JSON(explained)}}), nil
	case "TEXT":
		return tabulate(result.Explain, explainContent, []show.Row{{"content": explained.Text()}}), nil
	}
	layout := explainColumns
	if st.manager.Strict {
		layout = layout.Without("bytesTotal")
	}
	return tabulate(result.Explain, layout, explained.Rows()), nil
}

// measureScan counts the data files of an Iceberg scan, which stand for Snowflake's micro-partitions.
func (st *statement) measureScan(scan *plan.Scan) (*explain.Stats, error) {
	read, ok := scan.Table.Handle.(*icebergRead)
	if !ok {
		return nil, nil
	}
	assigned, err := read.selection(st, scan)
	if err != nil {
		return nil, err
	}
	total, err := read.table.Select(st.ctx, read.snapshot, nil)
	if err != nil {
		return nil, err
	}
	stats := &explain.Stats{}
	stats.PartitionsAssigned, stats.BytesAssigned = assigned.Size()
	if stats.PartitionsTotal, stats.BytesTotal = total.Size(); st.manager.Strict {
		stats.BytesTotal = 0
	}
	return stats, nil
}
