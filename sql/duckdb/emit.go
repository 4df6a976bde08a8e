package duckdb

import (
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
)

// Emit returns the statement that yields root's columns, in order.
// Every Scan under root must have its Source.
func Emit(root plan.Node, env *functions.Env) *Statement { return newEmitter(env).statement(root) }

func newEmitter(env *functions.Env) *emitter {
	return &emitter{env: env, out: &lower.Context{Settings: env.Settings}, bound: map[*plan.Column]string{}, extracted: map[columnPath]string{}}
}

func (e *emitter) statement(root plan.Node) *Statement {
	sql := e.out.Restore(e.relation(root).sql())
	return &Statement{SQL: sql, Kernels: e.out.Kernels, Feeds: e.feeds}
}

type emitter struct {
	env   *functions.Env
	out   *lower.Context
	feeds map[int64]*Feed
	// bound is the SQL that stands for the columns of Lets and Lambdas.
	bound map[*plan.Column]string
	// extracted is the SQL of the paths that sharePaths has already read.
	extracted map[columnPath]string
	// windowKeys belongs to the Project whose items are being emitted.
	windowKeys *computedKeys
	// callDepth counts the calls around the one being emitted.
	callDepth int
	// inLambda is set where DuckDB allows no subquery.
	inLambda bool
	// sawOuterJoin is set once one has been emitted, so what comes after may read it.
	sawOuterJoin bool
	// mayShorten allows what EmitShort describes, and shortened says that it was done.
	mayShorten, shortened bool
	// shortenable holds the answers of shortens, which each term of a sum asks about all before it.
	shortenable map[*plan.Call]bool
}

// columnName is a column's name in the emitted SQL. No name of a user's appears there.
func columnName(c *plan.Column) string { return "c" + strconv.Itoa(c.ID) }

func columnNames(columns []*plan.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = columnName(c)
	}
	return names
}

func commas(parts []string) string { return strings.Join(parts, ", ") }
