package duckdb

import (
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
)

// shortDigits is the most digits of a DECIMAL that DuckDB keeps in 64 bits.
const shortDigits = 18

// EmitShort is Emit for a query that may run twice. Snowflake's types give a price
// times a rate more than 18 digits, but the values seldom need them, and 128-bit
// arithmetic is several times slower. So first computes in 64 bits, where DuckDB
// checks every step: it gives the same rows, or fails. Only then must full run.
// full is nil if first is no different.
func EmitShort(root plan.Node, env *functions.Env) (first, full *Statement) {
	e := newEmitter(env)
	e.mayShorten, e.shortenable = true, map[*plan.Call]bool{}
	first = e.statement(root)
	if !e.shortened {
		return first, nil
	}
	full = Emit(root, env)
	repeatable := len(full.Feeds) == 0
	for _, kernel := range full.Kernels {
		repeatable = repeatable && !kernel.Volatile
	}
	if !repeatable {
		return full, nil
	}
	return first, full
}

// shortens reports whether x is arithmetic with a long type, on short operands, that may be left to DuckDB's own rules.
func (e *emitter) shortens(x plan.Expr) bool {
	call, ok := x.(*plan.Call)
	if !ok || !e.mayShorten || len(call.Args) != 2 || call.Typ.Kind != types.Number || call.Typ.Precision <= shortDigits {
		return false
	}
	answer, known := e.shortenable[call]
	if !known {
		exact := call.Name == "+" || call.Name == "-" || call.Name == "*" && call.Typ.Scale == call.Args[0].Type().Scale+call.Args[1].Type().Scale
		answer = exact && !slices.ContainsFunc(call.Args, func(arg plan.Expr) bool {
			return arg.Type().Kind != types.Number || arg.Type().Precision > shortDigits && !e.shortens(arg)
		})
		e.shortenable[call] = answer
	}
	return answer
}

// short returns x, which shortens or is an operand of what does, as a DECIMAL of its scale and of any precision.
func (e *emitter) short(x plan.Expr) string {
	if t := x.Type(); t.Precision <= shortDigits {
		return "CAST(" + e.expr(x) + " AS " + lower.Decimal(t) + ")"
	}
	call := x.(*plan.Call)
	e.shortened = true
	return e.out.SetAside("(" + e.short(call.Args[0]) + " " + call.Name + " " + e.short(call.Args[1]) + ")")
}
