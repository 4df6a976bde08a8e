package functions

import (
	"fmt"
	"math"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define("",
		Function{Name: "+", Overloads: append([]Overload{
			exactOperator(types.Sum, value.Decimal.Add, additiveSQL),
			floatOperator("$1 + $2", func(a, b float64) float64 { return a + b }),
			{Params: params(only(types.Number, types.Float, types.IntervalYearMonth, types.IntervalDayTime)), Rewrite: firstArgument},
			{Params: params(float), Rewrite: firstArgument},
		}, temporalSums()...)},
		Function{Name: "-", Overloads: append([]Overload{
			exactOperator(types.Sum, value.Decimal.Sub, additiveSQL),
			floatOperator("$1 - $2", func(a, b float64) float64 { return a - b }),
			{Params: params(number), Result: negatedType, SQL: negateSQL, Go: row(func(args []value.Value) (value.Value, error) {
				return args[0].(value.Decimal).Neg(), nil
			})},
			{Params: params(float), Result: like(0), SQL: native("- $1"), Go: row(func(args []value.Value) (value.Value, error) {
				return -args[0].(float64), nil
			})},
		}, temporalDifferences()...)},
		Function{Name: "*", Overloads: append([]Overload{
			exactOperator(types.Product, value.Decimal.Mul, multiplySQL),
			floatOperator("$1 * $2", func(a, b float64) float64 { return a * b }),
		}, temporalProducts()...)},
		Function{Name: "/", Overloads: []Overload{
			exactOperator(types.Quotient, value.Decimal.Div, divideSQL),
			floatDivision("$1 / $2", func(a, b float64) float64 { return a / b }),
			intervalOperator(params(interval, number), value.Decimal.Div),
		}},
		Function{Name: "%", Overloads: []Overload{
			exactOperator(types.Remainder, value.Decimal.Mod, remainderSQL),
			floatDivision("$1 % $2", math.Mod),
		}},
	)
}

func firstArgument(c *Call) (plan.Expr, error) { return c.Args[0], nil }

type decimalOperation func(a, b value.Decimal, scale int) (value.Decimal, error)

func exactOperator(result func(a, b types.Type) types.Type, operation decimalOperation, sql func(*Lowering) string) Overload {
	return Overload{
		Params: params(number, number),
		Result: func(c *Call) (types.Type, error) { return result(c.ArgType(0), c.ArgType(1)), nil },
		SQL:    sql,
		Go: func(c *Call) lower.RowFunc {
			return func(args []value.Value) (value.Value, error) {
				return operation(args[0].(value.Decimal), args[1].(value.Decimal), c.Typ.Scale)
			}
		},
	}
}

func floatOperator(template string, operation func(a, b float64) float64) Overload {
	return Overload{
		Params: params(float, float), Result: returns(floatType), SQL: native(template),
		Go: row(func(args []value.Value) (value.Value, error) {
			return operation(args[0].(float64), args[1].(float64)), nil
		}),
	}
}

func floatDivision(template string, operation func(a, b float64) float64) Overload {
	return Overload{
		Params: params(float, float), Result: returns(floatType), SQL: native(unlessZeroDivisor(template)),
		Go: row(func(args []value.Value) (value.Value, error) {
			if args[1].(float64) == 0 {
				return nil, value.ErrDivisionByZero
			}
			return operation(args[0].(float64), args[1].(float64)), nil
		}),
	}
}

func unlessZeroDivisor(template string) string {
	return "CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN " + lower.Raise(value.ErrDivisionByZero) + " ELSE " + template + " END"
}

// negatedType gives up Narrow, since the least 64-bit integer has no 64-bit negation.
func negatedType(c *Call) (types.Type, error) { return c.ArgType(0).Declared(), nil }

func negateSQL(l *Lowering) string { return "- " + lower.As(l.SQL[0], l.Typ) }

// decimalOperands returns both operands as DECIMALs of their own precision, for
// DuckDB's rules to give Snowflake's. DuckDB would keep two short operands in
// 64 bits and overflow, so one is widened when the result is long.
func decimalOperands(l *Lowering) (left, right string) {
	a, b := l.ArgType(0), l.ArgType(1)
	if l.Typ.Precision > 18 && a.Precision <= 18 && b.Precision <= 18 {
		if a.Precision > b.Precision {
			a.Precision = 19
		} else {
			b.Precision = 19
		}
	}
	return l.decimalOperand(0, a), l.decimalOperand(1, b)
}

// decimalOperand returns argument i as a DECIMAL of t's size. The engine's planning is slow enough to spare it a cast.
func (l *Lowering) decimalOperand(i int, t types.Type) string {
	if known, ok := l.Const(i).(value.Decimal); ok {
		return lower.String(known.String()) + "::" + lower.Decimal(t)
	}
	if lower.Physical(l.ArgType(i)) == lower.Decimal(t) {
		return l.SQL[i]
	}
	return "CAST(" + l.SQL[i] + " AS " + lower.Decimal(t) + ")"
}

func additiveSQL(l *Lowering) string {
	if l.Typ.FitsInt64() {
		return l.SQL[0] + " " + l.Name + " " + l.SQL[1]
	}
	left, right := decimalOperands(l)
	// A long sum soon has 38 digits, and from then on DuckDB keeps its type.
	l.isTyped = l.Typ.Precision == types.MaxPrecision && l.ArgType(0).Equal(l.Typ)
	return left + " " + l.Name + " " + right
}

func multiplySQL(l *Lowering) string {
	a, b := l.ArgType(0), l.ArgType(1)
	switch {
	case l.Typ.FitsInt64():
		return l.SQL[0] + " * " + l.SQL[1]
	case l.Typ.Scale < a.Scale+b.Scale:
		return ""
	}
	left, right := decimalOperands(l)
	return left + " * " + right
}

func remainderSQL(l *Lowering) string {
	a, b := l.ArgType(0), l.ArgType(1)
	switch {
	case a.Precision-a.Scale+l.Typ.Scale > types.MaxPrecision || b.Precision-b.Scale+l.Typ.Scale > types.MaxPrecision:
		return ""
	case l.Typ.FitsInt64():
		return l.fill(unlessZeroDivisor("CASE WHEN $2 = -1 THEN $1 * 0 ELSE $1 % $2 END"))
	}
	return l.Out.Fill(unlessZeroDivisor("$1 % $2"), lower.As(l.SQL[0], l.Typ), lower.As(l.SQL[1], l.Typ))
}

// divideSQL divides in 64 bits, rounding half away from zero, the rows whose
// scaled operands fit. Go takes the others, and division by zero.
func divideSQL(l *Lowering) string {
	a, b, scale := l.ArgType(0), l.ArgType(1), l.Typ.Scale
	// The dividend is shifted by this many digits, and then doubled for the rounding.
	shift := scale + b.Scale
	const digits = 17
	if shift >= digits || 2*max(a.Scale, b.Scale) >= digits {
		return ""
	}
	unscaled := func(placeholder string, t types.Type, shift int) string {
		if t.Scale == 0 {
			return fmt.Sprintf("(CAST(%s AS BIGINT) * %s)", placeholder, powerOfTenSQL(shift))
		}
		return fmt.Sprintf("(CAST(CAST(%s AS DECIMAL(18,%d)) * %s::DECIMAL(18,0) AS BIGINT) * %s)",
			placeholder, t.Scale, powerOfTenSQL(t.Scale), powerOfTenSQL(shift-t.Scale))
	}
	below := func(placeholder string, t types.Type, digits int) string {
		if digits >= t.Precision-t.Scale {
			return "true"
		}
		bound := lower.As("'"+powerOfTenSQL(digits)+"'", t)
		return fmt.Sprintf("%s < %s AND %[1]s > - %[2]s", placeholder, bound)
	}
	dividend, divisor := unscaled("$1", a, shift), unscaled("$2", b, b.Scale)
	guard := "$2 <> 0 AND " + below("$1", a, min(digits-shift, digits-2*a.Scale)) + " AND " + below("$2", b, digits-2*b.Scale)
	quotient := fmt.Sprintf("(2 * %s + CASE WHEN $1 < 0 THEN - abs(%s) ELSE abs(%[2]s) END) // (2 * %[2]s)", dividend, divisor)
	exact := fmt.Sprintf("CAST(%s AS DECIMAL(18,0)) * 0.%s1::DECIMAL(%d,%[3]d)", quotient, strings.Repeat("0", scale-1), scale)
	return l.Out.Let(l.SQL, func(x []string) string {
		return "CASE WHEN " + l.Out.Fill(guard, x...) + " THEN " + lower.As(l.Out.Fill(exact, x...), l.Typ) +
			" ELSE " + l.inGo(x...) + " END"
	})
}

func powerOfTenSQL(n int) string { return "1" + strings.Repeat("0", n) }
