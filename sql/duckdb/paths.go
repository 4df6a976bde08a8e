package duckdb

import (
	"fmt"
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
)

// columnPath is a constant path into a semi-structured column.
type columnPath struct {
	column *plan.Column
	path   string
}

// sharePaths makes b extract all the paths that items read of a column at once, so that each
// document is parsed once. Until done is called, expressions take those paths from there.
func (e *emitter) sharePaths(b *block, items []plan.Item) (_ *block, done func()) {
	paths, seen := map[*plan.Column][]string{}, map[columnPath]bool{}
	for _, item := range items {
		functions.PathsInColumns(item.Expr, func(column *plan.Column, path string) {
			if !seen[columnPath{column, path}] {
				seen[columnPath{column, path}], paths[column] = true, append(paths[column], path)
			}
		})
	}
	var extractions []string
	var shared []columnPath
	for _, column := range b.columns {
		if len(paths[column]) < 2 {
			continue
		}
		name, literals := e.out.Name(), slices.Clone(paths[column])
		for i, path := range paths[column] {
			literals[i], shared = lower.String(path), append(shared, columnPath{column, path})
			e.extracted[columnPath{column, path}] = fmt.Sprintf("%s[%d]", name, i+1)
		}
		extractions = append(extractions, fmt.Sprintf("json_extract(%s, [%s]) AS %s", columnName(column), commas(literals), name))
	}
	if extractions != nil {
		b = b.adding(extractions...)
	}
	return b, func() {
		for _, key := range shared {
			delete(e.extracted, key)
		}
	}
}
