// Package plan is the typed tree that says what a statement means: every name
// resolved, every conversion explicit, and no engine's syntax. It is internal
// to Firn.
package plan

import (
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Expr is a typed scalar expression.
type Expr interface {
	Type() types.Type
}

// Column is a value that one node produces. As an Expr it refers to that value,
// from the node's parents or from a subquery within them. Identity is by pointer.
type Column struct {
	// ID is unique within a statement.
	ID  int
	Typ types.Type
}

// Const is a value known while compiling.
type Const struct {
	Value value.Value
	Typ   types.Type
}

// Call applies a function or an operator of the registry.
type Call struct {
	Name     string
	Overload int
	Args     []Expr
	Typ      types.Type

	// The rest is for aggregate and window functions.
	Distinct    bool
	WithinGroup []SortKey
	IgnoreNulls bool
	FromLast    bool
	Over        *Window
}

// RowsIn names the Call for (a, b) IN (rows of constants). Its arguments are the
// width of a row, then the operands, and then the values of each row.
const RowsIn = "rows in"

// RowsInPlaces returns, for each operand among a RowsIn's arguments, a list of it and the values that it is compared with.
func RowsInPlaces(args []Expr) [][]Expr {
	width, _ := args[0].(*Const).Value.(value.Decimal).Int64()
	places := make([][]Expr, width)
	for i, arg := range args[1:] {
		places[i%len(places)] = append(places[i%len(places)], arg)
	}
	return places
}

// Cast converts a value. With Try, a value that does not convert gives NULL.
type Cast struct {
	Arg Expr
	Typ types.Type
	Try bool
	// Context, if set, heads the message of a failure.
	Context string
}

// Fail raises an error if it is evaluated.
type Fail struct {
	Err *sqlerr.Error
	Typ types.Type
}

// Case gives the result of the first true condition, and evaluates no other result.
type Case struct {
	Whens []When
	Else  Expr
	Typ   types.Type
}

// When is one branch of a Case.
type When struct {
	Cond, Then Expr
}

// SubqueryKind is how a Subquery's rows become one value.
type SubqueryKind uint8

// The kinds of subquery. IN is Any with "=".
const (
	Scalar SubqueryKind = iota
	Exists
	Any
	All
)

// Subquery is a query used as a value. For Any and All, Operands are compared by
// Op with the query's columns, which have the same types.
type Subquery struct {
	Kind     SubqueryKind
	Op       string
	Operands []Expr
	Query    Node
	Typ      types.Type
	// outer is the answer of Outer, once it has been asked.
	outer *[]*Column
}

// Lambda is the function argument of a higher-order function. Its type is its body's.
type Lambda struct {
	Params []*Column
	Body   Expr
}

// Let evaluates each of Values once, for Body to use as the column of the same index.
type Let struct {
	Columns []*Column
	Values  []Expr
	Body    Expr
	// repeats is the answer of Repeats, once it has been asked.
	repeats *bool
}

// NextValue draws a new number from a sequence for each row.
type NextValue struct {
	Next func() (value.Decimal, error)
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       Expr
	Desc       bool
	NullsFirst bool
}

// Window is the rows that a window function sees. A nil Frame is SQL's default.
type Window struct {
	Partition []Expr
	Order     []SortKey
	Frame     *Frame
}

// Frame bounds a window by rows or, with Range, by the value of its one sort key.
type Frame struct {
	Range      bool
	Start, End Bound
}

// BoundKind is where a frame starts or ends.
type BoundKind uint8

// The bounds, in their order within a partition.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a frame. Offset is set for Preceding and Following: a
// NUMBER, a FLOAT or an interval.
type Bound struct {
	Kind   BoundKind
	Offset *Const
}

// Type implements Expr.
func (e *Column) Type() types.Type { return e.Typ }

// Type implements Expr.
func (e *Const) Type() types.Type { return e.Typ }

// Type implements Expr.
func (e *Call) Type() types.Type { return e.Typ }

// Type implements Expr.
func (e *Cast) Type() types.Type { return e.Typ }

// Type implements Expr.
func (e *Case) Type() types.Type { return e.Typ }

// Type implements Expr.
func (e *Subquery) Type() types.Type { return e.Typ }

// Type implements Expr.
func (e *Lambda) Type() types.Type { return e.Body.Type() }

// Type implements Expr.
func (e *NextValue) Type() types.Type { return types.Of(types.Number) }

// Type implements Expr.
func (e *Let) Type() types.Type { return e.Body.Type() }

// Type implements Expr.
func (e *Fail) Type() types.Type { return e.Typ }
