package duckdb

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
)

// stage is the last clause that a block has, in the order in which SQL applies them.
type stage uint8

const (
	stageFrom stage = iota
	stageWhere
	stageOrder
	stageLimit
	// stageClosed has a select list of its own, so nothing more can be added.
	stageClosed
)

// block is a SELECT under construction. A node adds its clause to its input's
// block where SQL's order of clauses allows, and otherwise nests it.
type block struct {
	stage   stage
	columns []*plan.Column
	// whole, if set, is the entire query, and the rest is unused.
	whole string

	// items is nil while the block just passes columns on.
	items []string
	from  string
	where []string
	// tail is GROUP BY, or ORDER BY and LIMIT.
	tail string

	// inner is the SELECT that from reads, if a tail could follow it, and innerColumns is its output.
	inner        string
	innerColumns []*plan.Column
	// computesKeys says that tail sorts by more than columns.
	computesKeys bool
}

// onlyOrders reports whether b does no more than ORDER BY and LIMIT could in the block that it reads.
// Each level of nesting costs a small statement a tenth of its time.
func (b *block) onlyOrders() bool {
	return (b.stage == stageOrder || b.stage == stageLimit) && b.where == nil && !b.computesKeys &&
		b.inner != "" && slices.Equal(b.columns, b.innerColumns)
}

func (b *block) sql() string {
	if b.whole != "" {
		return b.whole
	}
	if b.onlyOrders() {
		return b.inner + b.tail
	}
	items := b.items
	if items == nil {
		items = columnNames(b.columns)
	}
	if len(items) == 0 {
		items = []string{"NULL"}
	}
	sql := "SELECT " + commas(items)
	if b.from != "" {
		sql += " FROM " + b.from
	}
	if b.where != nil {
		sql += " WHERE " + strings.Join(b.where, " AND ")
	}
	return sql + b.tail
}

// upTo returns b if it has no clause later than last, and otherwise a block that reads it.
func (b *block) upTo(last stage) *block {
	if b.stage <= last {
		return b
	}
	sql := b.sql()
	outer := &block{columns: b.columns, from: "(" + sql + ")"}
	if b.items != nil && b.tail == "" {
		outer.inner, outer.innerColumns = sql, b.columns
	}
	return outer
}

// selecting closes b with a select list.
func (b *block) selecting(items []string) *block {
	b.items, b.stage = append([]string{}, items...), stageClosed
	return b
}

// table returns b as an item of a FROM clause.
func (b *block) table() string {
	if b.stage == stageFrom && b.from != "" {
		return b.from
	}
	return "(" + b.sql() + ")"
}

func whole(sql string) *block { return &block{stage: stageClosed, whole: sql} }

// adding returns an open block with b's columns and more.
func (b *block) adding(items ...string) *block {
	b = b.upTo(stageWhere)
	if len(items) == 0 {
		return b
	}
	if b.from != "" {
		items = slices.Insert(items, 0, "*")
	}
	return b.selecting(items).upTo(stageWhere)
}
