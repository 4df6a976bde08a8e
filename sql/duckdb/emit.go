package duckdb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
)

// Emit returns the statement that yields root's columns, in order, named by
// ColumnName. Every Scan under root must have its Source.
func Emit(root plan.Node, env *functions.Env) *Statement { return newEmitter(env).statement(root) }

func newEmitter(env *functions.Env) *emitter {
	return &emitter{env: env, out: &lower.Context{Settings: env.Settings}, bound: map[*plan.Column]string{}}
}

func (e *emitter) statement(root plan.Node) *Statement {
	sql := e.relation(root).sql()
	return &Statement{SQL: sql, Kernels: e.out.Kernels, Feeds: e.feeds}
}

type emitter struct {
	env   *functions.Env
	out   *lower.Context
	feeds map[int64]*Feed
	// bound is the SQL that stands for the columns of Lets and Lambdas.
	bound map[*plan.Column]string
	// windowKeys belongs to the Project whose items are being emitted.
	windowKeys *computedKeys
	// callDepth counts the calls around the one being emitted.
	callDepth int
	// inLambda is set where DuckDB allows no subquery.
	inLambda bool
	// mayShorten allows what EmitShort describes, and shortened says that it was done.
	mayShorten, shortened bool
}

// ColumnName is a column's name in the emitted SQL. No name of a user's appears there.
func ColumnName(c *plan.Column) string { return "c" + strconv.Itoa(c.ID) }

func columnNames(columns []*plan.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = ColumnName(c)
	}
	return names
}

func commas(parts []string) string { return strings.Join(parts, ", ") }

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
