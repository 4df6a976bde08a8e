package functions

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define(numericFamily,
		Function{
			Name: "ABS", Args: "x", Doc: "x without its sign.", Examples: []Example{{"ABS(-2.5)", "2.5"}},
			Overloads: []Overload{
				{Params: params(number), Result: negatedType, Go: pure1(value.Decimal.Abs),
					SQL: func(l *Lowering) string { return "abs(" + l.decimalOperand(0, l.Typ) + ")" }},
				{Params: params(float), Result: like(0), SQL: native("abs($1)"), Go: pure1(math.Abs)},
				intervalSignChange("abs($1)", value.Decimal.Abs),
			},
		},
		Function{
			Name: "SIGN", Args: "x", Doc: "-1, 0 or 1, by the sign of x.", Examples: []Example{{"SIGN(-2.5)", "-1"}},
			Overloads: []Overload{
				{Params: params(number), Result: returns(types.NumberOf(2, 0)), SQL: native("sign($1)"), Go: pure1(value.Decimal.Sign)},
				{Params: params(float), Result: like(0), SQL: native("CASE WHEN $1 > 0 THEN 1 ELSE sign($1) END"),
					Go: pure1(func(x float64) float64 { return float64(value.Compare(x, 0.0)) })},
				{Params: params(interval), Rewrite: func(c *Call) (plan.Expr, error) {
					return c.apply("SIGN", c.apply("amount of interval", c.Args[0])), nil
				}},
			},
		},
		Function{
			Name: "MOD", Args: "a, b", Doc: "The remainder of a / b, with the sign of a. Also written `a % b`.",
			Examples:  []Example{{"MOD(-17, 5)", "-2"}},
			Overloads: onNumericPair(func(c *Call) plan.Expr { return c.apply("%", c.Args...) }),
		},
		Function{
			Name: "DIV0", Args: "a, b", Doc: "a / b, or 0 if b is 0.", Examples: []Example{{"DIV0(7, 0)", "0.000000"}},
			Overloads: onNumericPair(func(c *Call) plan.Expr {
				return c.Env.Once(c.Args, func(x []plan.Expr) plan.Expr {
					byZero := c.apply("AND", c.apply("=", x[1], literal(0)), c.apply("IS NOT NULL", x[0]))
					quotient := c.apply("/", x...)
					return c.iff(byZero, c.cast(literal(0), quotient.Type()), quotient)
				})
			}),
		},
		Function{
			Name: "DIV0NULL", Args: "a, b", Doc: "a / b, or 0 if b is 0 or NULL.", Examples: []Example{{"DIV0NULL(7, NULL)", "0.000000"}},
			Overloads: onNumericPair(func(c *Call) plan.Expr { return c.apply("DIV0", c.Args[0], c.apply("ZEROIFNULL", c.Args[1])) }),
		},
		Function{
			Name: "FACTORIAL", Args: "n", Doc: "The product of the integers up to n, which is from 0 to 33.",
			Examples: []Example{{"FACTORIAL(6)", "720"}},
			Overloads: []Overload{{Params: params(integer), Result: returns(types.NumberOf(37, 0)), Go: fallible1(func(n int64) (value.Decimal, error) {
				if n < 0 || n > 33 {
					return value.Decimal{}, invalidParameter(n, "FACTORIAL takes 0 to 33")
				}
				return value.DecimalFromBig(new(big.Int).MulRange(1, n), 0)
			})}},
		},
		Function{
			Name: "WIDTH_BUCKET", Args: "x, low, high, count",
			Doc:      "Which of count equal buckets from low to high holds x: 0 below them, and count + 1 from high on.",
			Examples: []Example{{"WIDTH_BUCKET(35, 0, 100, 4)", "2"}},
			Overloads: []Overload{
				{Params: params(number, number, number, integer), Result: returns(types.Of(types.Number)), Go: row(widthBucket)},
				{Params: params(float, float, float, integer), Result: returns(types.Of(types.Number)), Go: row(widthBucket)},
			},
		},
		Function{
			Name: "PI", Doc: "The ratio of a circle's circumference to its diameter.", Examples: []Example{{"ROUND(PI(), 4)", "3.1416"}},
			Overloads: rewriteAs(nil, func(*Call) plan.Expr { return &plan.Const{Value: math.Pi, Typ: floatType} }),
		},
		Function{
			Name: "POW", Aliases: []string{"POWER"}, Args: "x, y", Doc: "x to the power y.", Examples: []Example{{"POW(0.5, 2)", "0.25"}},
			Overloads: []Overload{{
				Params: params(float, float), Result: returns(floatType), SQL: nativeWhere("$1 > 0 OR $1 <> 0 AND $2 = trunc($2)", "pow($1, $2)"),
				Go: fallible2(func(x, y float64) (float64, error) {
					if x < 0 && y != math.Trunc(y) && !math.IsNaN(y) {
						return 0, invalidFloat("pow", x, y)
					}
					return accuratePower(x, y), nil
				}),
			}},
		},
		Function{
			Name: "LOG", Args: "base, x", Doc: "The logarithm of x in a base.", Examples: []Example{{"LOG(4, 32)", "2.5"}},
			Overloads: []Overload{{
				Params: params(float, float), Result: returns(floatType), SQL: nativeWhere("$1 > 0 AND $1 <> 1 AND $2 > 0", "ln($2) / ln($1)"),
				Go: fallible2(func(base, x float64) (float64, error) {
					if base <= 0 || base == 1 || x <= 0 {
						return 0, invalidFloat("log", base, x)
					}
					return math.Log(x) / math.Log(base), nil
				}),
			}},
		},
		Function{
			Name: "ATAN2", Args: "y, x", Doc: "The angle of the point (x, y), in radians.", Examples: []Example{{"ROUND(ATAN2(1, -1), 3)", "2.356"}},
			Overloads: []Overload{{Params: params(float, float), Result: returns(floatType), SQL: native("atan2($1, $2)"), Go: pure2(math.Atan2)}},
		},
		Function{
			Name: "HAVERSINE", Args: "latitude1, longitude1, latitude2, longitude2", Doc: "The kilometres between two points on the Earth, given in degrees.",
			Examples:  []Example{{"ROUND(HAVERSINE(0, 0, 0, 1), 1)", "111.2"}},
			Overloads: []Overload{{Params: params(float, float, float, float), Result: returns(floatType), Go: row(haversine)}},
		},
	)
	for _, f := range realFunctions {
		define(numericFamily, f.function())
	}
}

func onNumericPair(rewrite func(*Call) plan.Expr) []Overload {
	return append(rewriteAs(params(number, number), rewrite), rewriteAs(params(float, float), rewrite)...)
}

// realFunction takes a FLOAT to a FLOAT.
type realFunction struct {
	name, doc string
	compute   func(float64) float64
	// sql is exact where the condition holds. Go takes the other rows, and fails those that give no number.
	sql, condition string
	// The example rounds the result for this argument to three places.
	argument, result string
}

var realFunctions = []realFunction{
	{"SQRT", "The square root of x.", math.Sqrt, "sqrt($1)", "$1 >= 0", "2", "1.414"},
	{"CBRT", "The cube root of x.", math.Cbrt, "", "", "-2", "-1.26"},
	{"SQUARE", "x times x.", func(x float64) float64 { return x * x }, "$1 * $1", "", "1.5", "2.25"},
	{"EXP", "e to the power x.", math.Exp, "exp($1)", "", "1", "2.718"},
	{"LN", "The natural logarithm of x.", positiveLog, "ln($1)", "$1 > 0", "10", "2.303"},
	{"SIN", "The sine of x radians.", math.Sin, "sin($1)", "isfinite($1)", "1", "0.841"},
	{"COS", "The cosine of x radians.", math.Cos, "cos($1)", "isfinite($1)", "2", "-0.416"},
	{"TAN", "The tangent of x radians.", math.Tan, "tan($1)", "isfinite($1)", "1", "1.557"},
	{"COT", "The cotangent of x radians.", func(x float64) float64 { return 1 / math.Tan(x) }, "", "", "1", "0.642"},
	{"ASIN", "The angle whose sine is x, in radians.", math.Asin, "asin($1)", "abs($1) <= 1", "0.5", "0.524"},
	{"ACOS", "The angle whose cosine is x, in radians.", math.Acos, "acos($1)", "abs($1) <= 1", "0.5", "1.047"},
	{"ATAN", "The angle whose tangent is x, in radians.", math.Atan, "atan($1)", "", "1", "0.785"},
	{"SINH", "The hyperbolic sine of x.", math.Sinh, "", "", "1", "1.175"},
	{"COSH", "The hyperbolic cosine of x.", math.Cosh, "", "", "1", "1.543"},
	{"TANH", "The hyperbolic tangent of x.", math.Tanh, "", "", "1", "0.762"},
	{"ASINH", "The number whose hyperbolic sine is x.", math.Asinh, "", "", "1", "0.881"},
	{"ACOSH", "The number whose hyperbolic cosine is x.", math.Acosh, "", "", "2", "1.317"},
	{"ATANH", "The number whose hyperbolic tangent is x.", math.Atanh, "", "", "0.5", "0.549"},
	{"DEGREES", "x radians in degrees.", func(x float64) float64 { return x * (180 / math.Pi) }, "degrees($1)", "", "1", "57.296"},
	{"RADIANS", "x degrees in radians.", toRadians, "radians($1)", "", "90", "1.571"},
}

// accuratePower rounds a whole power once, as the C library does. math.Pow rounds at every squaring.
func accuratePower(x, y float64) float64 {
	const precision = 128
	rough := math.Pow(x, y)
	if y != math.Trunc(y) || math.Abs(y) > math.MaxInt32 || rough == 0 || rough == 1 || math.IsInf(rough, 0) || math.IsNaN(rough) {
		return rough
	}
	base, result := big.NewFloat(x).SetPrec(precision), big.NewFloat(1).SetPrec(precision)
	if y < 0 {
		base.Quo(result, base)
	}
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 == 1 {
			result.Mul(result, base)
		}
		base.Mul(base, base)
	}
	rounded, _ := result.Float64()
	return rounded
}

func toRadians(degrees float64) float64 { return degrees * (math.Pi / 180) }

func positiveLog(x float64) float64 {
	if x == 0 {
		return math.NaN()
	}
	return math.Log(x)
}

func (f realFunction) function() Function {
	overload := Overload{Params: params(float), Result: returns(floatType), Go: fallible1(func(x float64) (float64, error) {
		result := f.compute(x)
		if math.IsNaN(result) && !math.IsNaN(x) {
			return 0, invalidFloat(f.name, x)
		}
		return result, nil
	})}
	if f.condition != "" {
		overload.SQL = nativeWhere(f.condition, f.sql)
	} else if f.sql != "" {
		overload.SQL = native(f.sql)
	}
	return Function{
		Name: f.name, Args: "x", Doc: f.doc, Overloads: []Overload{overload},
		Examples: []Example{{"ROUND(" + f.name + "(" + f.argument + "), 3)", f.result}},
	}
}

func invalidFloat(function string, args ...float64) error {
	list := make([]string, len(args))
	for i, arg := range args {
		list[i] = strconv.FormatFloat(arg, 'g', -1, 64)
	}
	return sqlerr.FloatInvalid.New("Invalid floating point operation: %s(%s)", strings.ToLower(function), strings.Join(list, ","))
}

func haversine(args []value.Value) (value.Value, error) {
	const earthRadius = 6371
	angle := func(i int) float64 { return toRadians(args[i].(float64)) }
	north, east := math.Sin((angle(2)-angle(0))/2), math.Sin((angle(3)-angle(1))/2)
	return 2 * earthRadius * math.Asin(math.Sqrt(min(north*north+math.Cos(angle(0))*math.Cos(angle(2))*east*east, 1))), nil
}

// widthBucket works in exact fractions, so that a value on a boundary is never misplaced.
func widthBucket(args []value.Value) (value.Value, error) {
	var exact [3]*big.Rat
	for i := range exact {
		if d, ok := args[i].(value.Decimal); ok {
			exact[i] = d.Rat()
		} else if exact[i] = new(big.Rat).SetFloat64(args[i].(float64)); exact[i] == nil {
			return nil, invalidParameter(args[i], "WIDTH_BUCKET takes finite numbers")
		}
	}
	x, low, high, count := exact[0], exact[1], exact[2], intOf(args[3])
	if low.Cmp(high) > 0 {
		// The buckets then run downward.
		x, low, high = x.Neg(x), low.Neg(low), high.Neg(high)
	}
	switch {
	case count <= 0:
		return nil, invalidParameter(count, "The number of buckets must be positive")
	case low.Cmp(high) == 0:
		return nil, invalidParameter(args[1], "The minimum and the maximum must differ")
	case x.Cmp(low) < 0:
		return value.Int(0), nil
	case x.Cmp(high) >= 0:
		return boxed(value.Int(count).Add(value.Int(1), 0))
	}
	x.Mul(x.Quo(x.Sub(x, low), high.Sub(high, low)), big.NewRat(count, 1))
	return value.Int(new(big.Int).Quo(x.Num(), x.Denom()).Int64() + 1), nil
}
