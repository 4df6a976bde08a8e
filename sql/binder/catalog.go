// Package binder resolves the names and types of a parsed statement and gives
// its plan. It is internal to Firn.
package binder

import (
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Catalog resolves names for one statement. A name is one to three folded parts,
// and "db..t" has an empty one. Errors are *sqlerr.Error.
type Catalog interface {
	// Relation finds a table or a view. travel is nil without AT or BEFORE.
	Relation(name []string, travel *TimeTravel) (Relation, error)
	// Sequence finds a sequence and returns the function that advances it.
	Sequence(name []string) (func() (value.Decimal, error), error)
	// Routines returns the overloads of a user's function: none if there is no such name.
	Routines(name []string) ([]*Routine, error)
	// TableFunction runs a table function that reads the server's state, such as
	// RESULT_SCAN. It returns nil if there is none of that name.
	TableFunction(name []string, args []Argument) (*plan.Table, error)
}

// Relation is a table or a view: one of its fields is set.
type Relation struct {
	Table *plan.Table
	View  *View
}

// View is a stored query.
type View struct {
	Database, Schema, Name string
	Columns                []string
	Query                  string
	// HoldsSecret says that a secret is written in Query.
	HoldsSecret bool
	// Catalog resolves the query's names from the view's own schema.
	Catalog Catalog
}

// Routine is one overload of a user's SQL function.
type Routine struct {
	Name   string
	Params []RoutineParam
	// Returns is the result of a scalar function, and Columns that of a table function.
	Returns types.Type
	Columns []types.Field
	Body    string
	// HoldsSecret says that a secret is written in Body or a default.
	HoldsSecret bool
	// Strict makes the result NULL when any argument is.
	Strict bool
	// Catalog resolves the body's names from the function's own schema.
	Catalog Catalog
}

// RoutineParam is a Routine's parameter. Default is SQL text, empty if there is none.
type RoutineParam struct {
	Name    string
	Type    types.Type
	Default string
	// Secret says that the argument may be used as one.
	Secret bool
}

// TimeTravel is an AT or BEFORE clause. Kind is TIMESTAMP, OFFSET, STATEMENT,
// VERSION, VERSION_TAG or VERSION_REF.
type TimeTravel struct {
	Before bool
	Kind   string
	Value  plan.Const
}

// Argument is an evaluated argument. Name is empty for a positional one.
type Argument struct {
	Name  string
	Value plan.Const
}

// Evaluator runs a query whose rows the binder needs: the values of a dynamic
// PIVOT, or an expression that must be a constant.
type Evaluator func(*plan.Query) ([][]value.Value, error)
