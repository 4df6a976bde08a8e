// Package functions is the registry of Snowflake's functions and operators, one
// file for each family. It is internal to Firn.
//
// An entry holds everything about a function: its signatures, its result type,
// how it is computed, its line in the manual and examples that the tests run.
// An overload is computed in one or more of three ways:
//
//   - Rewrite says it in terms of other functions.
//   - SQL lowers it to DuckDB. This is the fast way, for common functions whose
//     DuckDB spelling is exact. It may return "" to leave a call to Go.
//     If its result can be longer than its arguments, size.go has ways to bound it.
//   - Go computes a row. It also folds calls on constants while compiling.
//
// Arguments arrive converted to their parameters' types, in the physical forms
// that package duckdb lists. The emitter casts a result to its physical type.
package functions

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Kind is where a function may be called.
type Kind uint8

// The kinds of function. An Aggregate may also be called with OVER.
const (
	Scalar Kind = iota
	Aggregate
	Window
	Table
)

// Function is one entry of the registry.
type Function struct {
	Name    string
	Aliases []string
	Kind    Kind
	// Family is the heading in the manual. Operators and helpers have none, and
	// SQL cannot call them by name.
	Family string
	// Args spells the parameters for the manual: "text [, delimiters [, part]]".
	Args string
	// Doc is one sentence, and another if Firn differs from Snowflake.
	Doc       string
	Examples  []Example
	Overloads []Overload

	// Words are the positions at which a bare identifier is a word, such as a
	// date part, and not a column. It arrives as a VARCHAR constant.
	Words []int
	// Star says what * among the arguments becomes.
	Star StarMode
	// Lambda gives the parameter types of a last argument that is a lambda, from the others.
	Lambda func(args []plan.Expr) []types.Type
	// Takes lists the clauses that a call may have. Others are refused.
	Takes Clause
}

// Example is a query without its leading SELECT, and its one column's values as
// a logic test prints them, joined by "; ".
type Example struct {
	Query, Result string
}

// ExampleObjects creates what the examples name.
var ExampleObjects = []string{
	"CREATE SEQUENCE ticket",
	"CREATE ICEBERG TABLE berg CATALOG = 'SNOWFLAKE' AS SELECT 7 AS tonnes",
	"CREATE STAGE quay",
	"CREATE FILE FORMAT columnar TYPE = PARQUET",
	"COPY INTO @quay FROM berg FILE_FORMAT = columnar HEADER = TRUE",
}

// StarMode is how a function reads * among its arguments.
type StarMode uint8

// The ways to read *.
const (
	StarColumns StarMode = iota // one argument for each column
	StarPairs                   // each column's name, then its value
)

// Clause is a set of the optional parts of a call.
type Clause uint16

// The optional parts of a call.
const (
	Distinct Clause = 1 << iota
	WithinGroup
	NullTreatment
	FromLast
	// NeedsOrder is a window function that must have ORDER BY.
	NeedsOrder
	// WholePartition is an aggregate whose window may not move with the row.
	WholePartition
	// OwnFrame is a window function that takes no frame.
	OwnFrame
	// NestedWindows lets the arguments hold window functions.
	NestedWindows
	// NoWindow is an aggregate that takes no OVER.
	NoWindow
)

// resultFunc is an Overload's Result.
type resultFunc = func(*Call) (types.Type, error)

// Overload is one signature of a function. Of those that accept a call, the one
// that needs the least far-fetched conversions is chosen, and the first of equals.
type Overload struct {
	Params []Param
	// Result gives the call's type, or refuses it. It may adjust the call.
	Result func(*Call) (types.Type, error)

	// Rewrite needs no Result. If it returns nil, the other two ways are used.
	Rewrite func(*Call) (plan.Expr, error)
	SQL     func(*Lowering) string
	// Go is called once for a call, so that it can prepare for its constant arguments.
	Go func(*Call) lower.RowFunc
	// SeesNulls and Volatile are as for lower.Kernel. A Volatile call is never folded.
	SeesNulls, Volatile bool
	// Series marks a Volatile overload whose equal calls share one value in each row.
	Series bool

	// Columns and Rows replace the above for a table function.
	Columns func(*Call) []types.Field
	Rows    func(*Lowering) Rows
}

// Rows is a lowered table function.
type Rows struct {
	// List is a DuckDB list with an element for each row.
	List string
	// Columns gives each column from an element and, if Indexed, its index from 1.
	// Both are NULL in the row that an outer join adds.
	Indexed bool
	Columns func(element, index string) []string
	// Keep, if set, gives the condition under which an element makes a row. It cannot serve an outer join.
	Keep func(element string) string
}

// Env is the session and the statement, as functions see them.
type Env struct {
	*value.Settings
	// Now is when the statement started.
	Now  time.Time
	Host Host
	// NullsFirst is DEFAULT_NULL_ORDERING = 'FIRST'.
	NullsFirst bool
	// Stopped, if set, gives an error once the statement is canceled or has timed out.
	Stopped func() error

	columns int
	// foldedBytes counts the text and the bytes that folding has made.
	foldedBytes int
}

// Interruption returns why the statement must end, if it must.
func (e *Env) Interruption() error {
	if e.Stopped != nil {
		if err := e.Stopped(); err != nil {
			return sqlerr.From(err)
		}
	}
	return nil
}

// NewColumn returns a column whose id is unique among those of this Env.
func (e *Env) NewColumn(t types.Type) *plan.Column {
	e.columns++
	return &plan.Column{ID: e.columns, Typ: t}
}

// Host answers the functions that read or change the server's state, by name.
type Host interface {
	Call(function string, args []value.Value) (value.Value, error)
}

// The families that are defined in several files.
const (
	conversionFamily = "Conversion"
	dateTimeFamily   = "Date and time"
	jsonFamily       = "Semi-structured"
	numericFamily    = "Numeric"
	stringFamily     = "String and binary"
)

var registry = map[string]*Function{}

// define adds a family of functions.
func define(family string, functions ...Function) {
	for i := range functions {
		f := &functions[i]
		f.Family = family
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if registry[name] != nil {
				panic("functions: " + name + " is defined twice")
			}
			registry[name] = f
		}
	}
}

// Lookup returns the function or operator with this name or alias, or nil.
func Lookup(name string) *Function { return registry[name] }

// All returns the functions that SQL can call, by name.
func All() []*Function {
	all := slices.DeleteFunc(slices.Collect(maps.Values(registry)), func(f *Function) bool { return f.Family == "" })
	slices.SortFunc(all, func(a, b *Function) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(all)
}

// IsAggregate reports whether e is an aggregate call without OVER.
func IsAggregate(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Over == nil && registry[call.Name].Kind == Aggregate
}

// IsVolatile reports whether e itself may give a new value each time it is evaluated.
func IsVolatile(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.NextValue:
		return true
	case *plan.Call:
		return registry[e.Name].Overloads[e.Overload].Volatile
	}
	return false
}

// IsSeries reports whether e is a call whose overload is a Series.
func IsSeries(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && registry[call.Name].Overloads[call.Overload].Series
}
