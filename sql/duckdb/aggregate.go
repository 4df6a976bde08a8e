package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
)

func (e *emitter) aggregate(n *plan.Aggregate) *block {
	b, done := e.sharePaths(e.relation(n.Input), slices.Concat(n.Keys, n.Calls))
	defer done()
	b = e.withGroupKeys(b, n.Keys)
	keys := make([]string, len(n.Keys))
	var items []string
	for i, key := range n.Keys {
		name := columnName(key.Column)
		keys[i] = name
		if !lower.HasKey(key.Column.Typ) {
			items = append(items, name)
			continue
		}
		keys[i] = comparisonKeyName(key.Column)
		member := "first(" + name + ")"
		if n.Sets != nil {
			member = fmt.Sprintf("CASE WHEN GROUPING(%s) = 0 THEN %s END", keys[i], member)
		}
		items = append(items, member+" AS "+name)
	}
	for _, call := range n.Calls {
		items = append(items, e.item(call))
	}
	pick := func(indexes []int) string {
		picked := make([]string, len(indexes))
		for i, index := range indexes {
			picked[i] = keys[index]
		}
		return commas(picked)
	}
	for _, mask := range n.Groupings {
		items = append(items, "CAST(GROUPING("+pick(mask.Keys)+") AS BIGINT) AS "+columnName(mask.Column))
	}
	switch {
	case n.Sets != nil:
		sets := make([]string, len(n.Sets))
		for i, set := range n.Sets {
			sets[i] = "(" + pick(set) + ")"
		}
		b.tail = " GROUP BY GROUPING SETS (" + strings.Join(sets, ", ") + ")"
	case len(keys) > 0:
		b.tail = " GROUP BY " + commas(keys)
	case len(items) == 0:
		// With nothing to compute there is still one row.
		items = []string{"count(*)"}
	}
	return b.selecting(items)
}

func comparisonKeyName(c *plan.Column) string { return columnName(c) + "_key" }

// withGroupKeys returns an open block in which every key, and its comparison key, is a column.
func (e *emitter) withGroupKeys(b *block, keys []plan.Item) *block {
	var computed, compared []string
	for _, key := range keys {
		if key.Expr != key.Column {
			computed = append(computed, e.item(key))
		}
		if t := key.Column.Typ; lower.HasKey(t) {
			compared = append(compared, e.out.Key(columnName(key.Column), t)+" AS "+comparisonKeyName(key.Column))
		}
	}
	return b.adding(computed...).adding(compared...)
}
