package functions

import (
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
)

// Lowering is a call on its way to DuckDB SQL.
type Lowering struct {
	*Call
	// Out has the pieces that lowerings share: Cast, Key, ToJSON, Let, Fill and Call.
	Out *lower.Context
	// SQL holds each argument. A lambda is its body, over the names in LambdaParams.
	SQL          []string
	LambdaParams []string
	// OrderBy is the keys of WITHIN GROUP, with their directions, or "".
	OrderBy string
	// Window is " OVER (...)", or "".
	Window string
	// Extracted, if set, is what json_extract has already given for the path that a GET reads.
	Extracted string
	// Unread says, for each column of a table function, that it may be left NULL. Outer is plan.Expand's.
	Unread []bool
	Outer  bool
	// List is the name under which a table function's columns can read its whole list.
	List string
	// Column gives a table function the SQL of one of its input's columns.
	Column func(plan.Expr) string

	// isTyped is set by an overload whose SQL is sure to have the call's physical type.
	isTyped bool
}

// Lower returns the SQL of a scalar, aggregate or window call.
func (l *Lowering) Lower() string {
	overload := &registry[l.Name].Overloads[l.Overload]
	if registry[l.Name].Kind == Scalar && overload.Go != nil && !overload.SeesNulls {
		for i, sql := range l.SQL {
			if lower.IsNull(sql, l.ArgType(i)) {
				return lower.Literal(nil, l.Typ)
			}
		}
	}
	if overload.SQL != nil {
		if sql := overload.SQL(l); sql != "" && (l.isTyped || l.Typ.Kind == types.Boolean) {
			return "(" + sql + ")"
		} else if sql != "" {
			return lower.As(sql, l.Typ)
		}
	}
	return l.inGo(l.SQL...)
}

// LowerRows returns the SQL of a table function's call.
func (l *Lowering) LowerRows() Rows { return registry[l.Name].Overloads[l.Overload].Rows(l) }

// inGo runs the overload's Go code on args, so that SQL can fall back on it for some rows.
func (l *Lowering) inGo(args ...string) string {
	overload := &registry[l.Name].Overloads[l.Overload]
	return l.Out.Call(&lower.Kernel{
		Args: argTypes(l.Args), Result: l.Typ, Row: l.sizeChecked(overload.Go(l.Call)),
		SeesNulls: overload.SeesNulls, Volatile: overload.Volatile,
	}, args...)
}

func argTypes(args []plan.Expr) []types.Type {
	list := make([]types.Type, len(args))
	for i, arg := range args {
		list[i] = arg.Type()
	}
	return list
}

// fill is lower.Context.Fill on the call's arguments.
func (l *Lowering) fill(template string) string { return l.Out.Fill(template, l.SQL...) }

// key returns argument i as it compares.
func (l *Lowering) key(i int) string { return l.Out.Key(l.SQL[i], l.ArgType(i)) }

// agg calls one of DuckDB's aggregate or window functions with this call's clauses.
// To skip a row, pass NULL for it.
func (l *Lowering) agg(name string, args ...string) string {
	list := strings.Join(args, ", ")
	if l.Distinct {
		list = "DISTINCT " + list
	}
	if l.OrderBy != "" {
		list += " ORDER BY " + l.OrderBy
	}
	if l.IgnoreNulls {
		list += " IGNORE NULLS"
	}
	return name + "(" + list + ")" + l.Window
}

// native is the SQL of an overload that is one template, over $1 to $9.
func native(template string) func(*Lowering) string {
	return func(l *Lowering) string { return l.fill(template) }
}

// nativeAgg is the SQL of an overload that is one of DuckDB's aggregate or window functions.
func nativeAgg(name string) func(*Lowering) string {
	return func(l *Lowering) string { return l.agg(name, l.SQL...) }
}

// nativeWhere is the SQL of an overload whose template is exact for the rows
// that meet a condition. Go takes the others, and so every failure.
func nativeWhere(condition, template string) func(*Lowering) string {
	return func(l *Lowering) string {
		return l.Out.Let(l.SQL, func(x []string) string {
			return "CASE WHEN " + l.Out.Fill(condition, x...) + " THEN " + lower.As(l.Out.Fill(template, x...), l.Typ) +
				" ELSE " + l.inGo(x...) + " END"
		})
	}
}
