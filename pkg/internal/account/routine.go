package account

import (
	"strings"

	"github.com/firn-sql/firn/sql/types"
)

// The kinds of routine. The Spec of each is a *Routine.
var (
	FunctionKind  = register(&Kind{Name: "FUNCTION", Level: InSchema, NewSpec: func() any { return new(Routine) }})
	ProcedureKind = register(&Kind{Name: "PROCEDURE", Level: InSchema, NewSpec: func() any { return new(Routine) }})
)

// Routine is one overload of a function or a procedure in SQL.
type Routine struct {
	Params []RoutineParam `json:"params"`
	// Returns is nil for a routine that returns a table. A procedure may leave its Columns open.
	Returns *types.Type   `json:"returns,omitempty"`
	Columns []types.Field `json:"columns,omitempty"`
	NotNull bool          `json:"notNull,omitempty"`
	Body    string        `json:"body"`
}

// ParamTypes returns the type of each parameter.
func (r *Routine) ParamTypes() []types.Type {
	list := make([]types.Type, len(r.Params))
	for i, param := range r.Params {
		list[i] = param.Type
	}
	return list
}

// Required returns how many parameters come before the first that has a default.
func (r *Routine) Required() int {
	for i, param := range r.Params {
		if param.Default != "" {
			return i
		}
	}
	return len(r.Params)
}

// RoutineParam is a Routine's parameter. Default is SQL text, empty if there is none.
type RoutineParam struct {
	Name    string     `json:"name"`
	Type    types.Type `json:"type"`
	Default string     `json:"default,omitempty"`
	Out     bool       `json:"out,omitempty"`
}

// Overload returns the Object.Overload of a routine whose parameters have these
// types. Lengths, precisions and scales don't tell routines apart.
func Overload(params []types.Type) string {
	names := make([]string, len(params))
	for i, t := range params {
		names[i] = UnsizedName(t)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// UnsizedName spells a type as a routine's signature does.
func UnsizedName(t types.Type) string {
	if t.IsStructured() {
		return t.String()
	}
	return t.Kind.String()
}
