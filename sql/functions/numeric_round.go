package functions

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// roundingMode is one way to drop digits.
type roundingMode struct {
	// native is DuckDB's function, if it has one.
	native string
	float  func(float64) float64
	// away says whether to step away from zero. The dropped digits are not all
	// zero, and half is how they compare with one half.
	away func(negative, odd bool, half int) bool
}

var (
	halfAwayFromZero = roundingMode{"round", math.Round, func(_, _ bool, half int) bool { return half >= 0 }}
	halfToEven       = roundingMode{"", math.RoundToEven, func(_, odd bool, half int) bool { return half > 0 || half == 0 && odd }}
	towardCeiling    = roundingMode{"ceil", math.Ceil, func(negative, _ bool, _ int) bool { return !negative }}
	towardFloor      = roundingMode{"floor", math.Floor, func(negative, _ bool, _ int) bool { return negative }}
	towardZero       = roundingMode{"trunc", math.Trunc, func(_, _ bool, _ int) bool { return false }}
)

func init() {
	define(numericFamily,
		Function{
			Name: "ROUND", Args: "x [, scale [, mode]]",
			Doc:      "x to the nearest value at a scale. Ties go away from zero or, with 'HALF_TO_EVEN', to an even digit.",
			Examples: []Example{{"ROUND(6.25, 1)", "6.3"}, {"ROUND(6.25, 1, 'HALF_TO_EVEN')", "6.2"}},
			Overloads: append(halfAwayFromZero.overloads(), Overload{
				Params: params(only(types.Number).named("EXPR"), integer.named("SCALE"), text.constant().named("ROUNDING_MODE")),
				Rewrite: func(c *Call) (plan.Expr, error) {
					switch mode, _ := c.Const(2).(string); {
					case c.Const(2) == nil:
						return &plan.Const{Typ: c.ArgType(0)}, nil
					case strings.EqualFold(mode, "HALF_AWAY_FROM_ZERO"):
						return c.apply("ROUND", c.Args[:2]...), nil
					case strings.EqualFold(mode, "HALF_TO_EVEN"):
						return c.apply("ROUND HALF TO EVEN", c.Args[:2]...), nil
					default:
						return nil, sqlerr.InvalidOptionValue.New("invalid value ['%s'] for parameter 'ROUNDING_MODE'", mode)
					}
				},
			}),
		},
		Function{
			Name: "CEIL", Args: "x [, scale]", Doc: "x rounded up, at a scale that is 0 by default.",
			Examples: []Example{{"CEIL(-6.25, 1)", "-6.2"}}, Overloads: towardCeiling.overloads(),
		},
		Function{
			Name: "FLOOR", Args: "x [, scale]", Doc: "x rounded down, at a scale that is 0 by default.",
			Examples: []Example{{"FLOOR(-6.25)", "-7"}}, Overloads: towardFloor.overloads(),
		},
		Function{
			Name: "TRUNCATE", Aliases: []string{"TRUNC"}, Args: "x [, scale]",
			Doc:      "x rounded toward zero, at a scale that is 0 by default. Given a date or a time and a part, it is DATE_TRUNC.",
			Examples: []Example{{"TRUNCATE(1789.6, -2)", "1700"}},
			Overloads: append(towardZero.overloads(), rewriteAs(
				params(only(types.Date, types.Time, types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ), only(types.Varchar)),
				func(c *Call) plan.Expr { return c.apply("DATE_TRUNC", c.Args[1], c.Args[0]) })...),
		},
	)
	define("", Function{Name: "ROUND HALF TO EVEN", Overloads: halfToEven.overloads()})
}

func (m roundingMode) overloads() []Overload {
	scale := integer.or(0).named("SCALE")
	return []Overload{
		{
			Params: params(number.named("EXPR"), scale), Result: roundedType, SQL: m.sql,
			Rewrite: func(c *Call) (plan.Expr, error) {
				if scale, known := c.constInt(1); known && scale >= int64(c.ArgType(0).Scale) {
					return c.Args[0], nil
				}
				return nil, nil
			},
			Go: func(c *Call) lower.RowFunc {
				return fallible2(func(d value.Decimal, scale int64) (value.Decimal, error) { return m.decimal(d, scale, c.Typ.Scale) })(c)
			},
		},
		{Params: params(float.named("EXPR"), scale), Result: returns(floatType), SQL: m.sql, Go: pure2(m.double)},
	}
}

func roundedType(c *Call) (types.Type, error) {
	t := c.ArgType(0)
	scale, known := c.constInt(1)
	if !known {
		return types.NumberOf(types.MaxPrecision, t.Scale), nil
	}
	scale = max(scale, -types.MaxPrecision)
	return types.NumberOf(max(t.Precision, int(-scale))+1, int(max(scale, 0))), nil
}

func (m roundingMode) sql(l *Lowering) string {
	// Powers of ten up to this one are exact in a double.
	const maxExactScale = 22
	switch scale, known := l.constInt(1); {
	case !known || m.native == "":
		return ""
	case scale == 0:
		return l.fill(m.native + "($1)")
	case m.native == "round" && scale > 0 && scale <= maxExactScale:
		return l.fill(fmt.Sprintf("round($1, %d)", scale))
	}
	return ""
}

// decimal rounds d at a scale, and returns it at the result's scale.
func (m roundingMode) decimal(d value.Decimal, scale int64, resultScale int) (value.Decimal, error) {
	if scale >= int64(d.Scale) {
		return d, nil
	}
	kept := int(max(scale, -types.MaxPrecision-1))
	unit := value.PowerOfTen(d.Scale - kept)
	quotient, dropped := new(big.Int).QuoRem(d.Big(), unit, new(big.Int))
	if dropped.Sign() != 0 && m.away(d.Sign() < 0, quotient.Bit(0) == 1, dropped.Lsh(dropped, 1).CmpAbs(unit)) {
		quotient.Add(quotient, big.NewInt(int64(d.Sign())))
	}
	return value.DecimalFromBig(quotient.Mul(quotient, value.PowerOfTen(resultScale-kept)), resultScale)
}

func (m roundingMode) double(x float64, scale int64) float64 {
	const maxExponent = 308
	if scale < 0 {
		unit := math.Pow10(int(-max(scale, -maxExponent)))
		return m.float(x/unit) * unit
	}
	factor := math.Pow10(int(min(scale, maxExponent+1)))
	if rounded := m.float(x*factor) / factor; !math.IsInf(rounded, 0) && !math.IsNaN(rounded) {
		return rounded
	}
	return x
}
