package functions

import (
	"fmt"
	"math/big"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// The rows of the examples.
const (
	sample = " FROM VALUES (2), (4), (4), (10), (NULL) t(n)"
	points = "(y, x) FROM VALUES (3, 1), (5, 2), (7, 3), (NULL, 9) t(y, x)"
)

func init() {
	define("Aggregate",
		variance("VAR_SAMP", []string{"VARIANCE", "VARIANCE_SAMP"}, "The variance of a sample.", 1, "12.000000"),
		variance("VAR_POP", []string{"VARIANCE_POP"}, "The variance of a population.", 0, "9.000000"),
		deviation("STDDEV_SAMP", []string{"STDDEV"}, "The standard deviation of a sample.", "3.46410161513775"),
		deviation("STDDEV_POP", nil, "The standard deviation of a population.", "3"),
		Function{
			Name: "SKEW", Kind: Aggregate, Takes: WholePartition, Args: "x", Doc: "The skewness of a sample of three values or more.",
			Examples:  []Example{{"SKEW(n)::NUMBER(9,4)" + sample, "1.5396"}},
			Overloads: []Overload{{Params: params(float), Result: returns(floatType), SQL: momentSQL("skewness")}},
		},
		Function{
			Name: "KURTOSIS", Kind: Aggregate, Takes: WholePartition, Args: "x", Doc: "The excess kurtosis of a sample of four values or more.",
			Examples: []Example{{"KURTOSIS(n)" + sample, "2.888888888889"}},
			Overloads: []Overload{
				{Params: params(number), Rewrite: func(c *Call) (plan.Expr, error) {
					return c.cast(c.aggregate("KURTOSIS", c.cast(c.Args[0], floatType)), types.NumberOf(types.MaxPrecision, 12)), nil
				}},
				{Params: params(float), Result: returns(floatType), SQL: momentSQL("kurtosis")},
			},
		},
		paired("CORR", "The correlation of y and x.", "1", "regr_sxx", "regr_syy"),
		paired("COVAR_POP", "The covariance of a population.", "1.33333333333333"),
		paired("COVAR_SAMP", "The covariance of a sample.", "2"),
		paired("REGR_AVGX", "The mean of x.", "2"),
		paired("REGR_AVGY", "The mean of y.", "5"),
		paired("REGR_INTERCEPT", "Where the least-squares line crosses x = 0.", "1", "regr_sxx"),
		paired("REGR_SLOPE", "The slope of the least-squares line.", "2", "regr_sxx"),
		paired("REGR_R2", "The share of y's variance that the least-squares line explains.", "1", "regr_sxx"),
		paired("REGR_SXX", "The sum of the squared deviations of x.", "2"),
		paired("REGR_SYY", "The sum of the squared deviations of y.", "8"),
		paired("REGR_SXY", "The sum of the products of the deviations.", "4"),
		Function{
			Name: "REGR_COUNT", Kind: Aggregate, Takes: WholePartition, Args: "y, x", Doc: "The number of pairs with no NULL.",
			Examples:  []Example{{"REGR_COUNT" + points, "3"}},
			Overloads: []Overload{{Params: params(float, float), Result: returns(countType), SQL: nativeAgg("regr_count")}},
		},
		Function{
			Name: "MODE", Kind: Aggregate, Takes: WholePartition, Args: "x", Doc: "A most frequent value that is not NULL.",
			Examples: []Example{{"MODE(n)" + sample, "4"}},
			Overloads: []Overload{{Params: params(anything), SQL: modeSQL, Result: func(c *Call) (types.Type, error) {
				if t := c.ArgType(0); t.IsJSON() && t.Kind != types.Variant {
					return t, argumentTypes(c.Call)
				}
				return c.ArgType(0), nil
			}}},
		},
		Function{
			Name: "MEDIAN", Kind: Aggregate, Takes: WholePartition, Args: "x", Doc: "The middle value, or the mean of the middle two.",
			Examples:  []Example{{"MEDIAN(n) FROM VALUES (1), (2), (5), (9) t(n)", "3.500"}},
			Overloads: []Overload{{Params: params(number), Rewrite: median}, {Params: params(float), Rewrite: median}, intervalAggregate()},
		},
		percentile("PERCENTILE_CONT", continuousPercentile, "The value at a fraction of the way through WITHIN GROUP's values, interpolated.", "5.500"),
		percentile("PERCENTILE_DISC", discretePercentile, "The first of WITHIN GROUP's values that reaches a fraction of them.", "4"),
	)
	define("",
		Function{Name: "variance of totals", Overloads: []Overload{{
			Params: params(integer, number, number, integer), Go: varianceOfTotals,
			Result: func(c *Call) (types.Type, error) {
				return types.NumberOf(types.MaxPrecision, types.Quotient(c.ArgType(2), countType).Scale), nil
			},
		}}},
		// A percentile's fraction is negative to count from the top.
		Function{Name: continuousPercentile, Kind: Aggregate, Overloads: []Overload{
			{Params: params(number, number), SQL: exactPercentileSQL, Result: func(c *Call) (types.Type, error) {
				t := c.ArgType(0)
				extra := max(0, min(3, types.MaxScale-t.Scale))
				return types.NumberOf(t.Precision+extra, t.Scale+extra), nil
			}},
			{Params: params(float, number), Result: returns(floatType), SQL: quantileSQL("quantile_cont")},
			intervalAggregate(number),
		}},
		Function{Name: discretePercentile, Kind: Aggregate, Overloads: []Overload{
			{Params: params(only(types.Number, types.Float, types.Date, types.Time, types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ), number),
				Result: like(0), SQL: quantileSQL("quantile_disc")},
			{Params: params(float, number), Result: like(0), SQL: quantileSQL("quantile_disc")},
			intervalAggregate(number),
		}},
	)
}

const (
	continuousPercentile = "continuous percentile"
	discretePercentile   = "discrete percentile"
)

var oneHalf = value.Decimal{Lo: 5, Scale: 1}

func median(c *Call) (plan.Expr, error) {
	return c.aggregate(continuousPercentile, c.Args[0], Number(oneHalf)), nil
}

// distinctUnlessWindow drops DISTINCT from a window call, as Snowflake does for variances.
func distinctUnlessWindow(c *Call) (types.Type, error) {
	c.Distinct = c.Distinct && c.Over == nil
	return floatType, nil
}

// variance is exact for a NUMBER. lost is the degrees of freedom that the mean takes.
func variance(name string, aliases []string, doc string, lost int, result string) Function {
	exact := func(c *Call) (plan.Expr, error) {
		c.Distinct = c.Distinct && c.Over == nil
		x := c.Args[0]
		squares := c.aggregate("SUM", c.apply("*", x, x))
		if c.Distinct {
			// x and -x are distinct values with one square.
			side := func(sign string) plan.Expr {
				return c.aggregate("SUM", c.iff(c.apply(sign, x, literal(0)), c.apply("*", x, x), literal(0)))
			}
			squares = c.apply("+", side("<"), side(">"))
		}
		return c.apply("variance of totals", c.aggregate("COUNT", x), c.aggregate("SUM", x), squares, literal(lost)), nil
	}
	return Function{
		Name: name, Aliases: aliases, Kind: Aggregate, Takes: Distinct, Args: "[DISTINCT] x", Doc: doc,
		Examples: []Example{{name + "(n)" + sample, result}},
		Overloads: []Overload{
			{Params: params(number), Rewrite: exact},
			{Params: params(float), Result: distinctUnlessWindow, SQL: nativeAgg(name)},
		},
	}
}

func varianceOfTotals(c *Call) lower.RowFunc {
	return func(args []value.Value) (value.Value, error) {
		n, freedom := intOf(args[0]), intOf(args[0])-intOf(args[3])
		if freedom < 1 {
			return nil, nil
		}
		sum, spread := args[1].(value.Decimal).Rat(), args[2].(value.Decimal).Rat()
		spread.Sub(spread, sum.Mul(sum, sum).Quo(sum, big.NewRat(n, 1))).Quo(spread, big.NewRat(freedom, 1))
		// Squares of more than 12 decimals are rounded, which can take a zero below zero.
		spread.Abs(spread).Mul(spread, new(big.Rat).SetInt(value.PowerOfTen(c.Typ.Scale))).Add(spread, big.NewRat(1, 2))
		return value.DecimalFromBig(new(big.Int).Quo(spread.Num(), spread.Denom()), c.Typ.Scale)
	}
}

func deviation(name string, aliases []string, doc, result string) Function {
	return Function{
		Name: name, Aliases: aliases, Kind: Aggregate, Takes: Distinct, Args: "[DISTINCT] x", Doc: doc,
		Examples:  []Example{{name + "(n)" + sample, result}},
		Overloads: []Overload{{Params: params(float), Result: distinctUnlessWindow, SQL: nativeAgg(name)}},
	}
}

// momentSQL gives NaN for values that are not finite, where DuckDB would fail.
func momentSQL(name string) func(*Lowering) string {
	return func(l *Lowering) string {
		return "CASE WHEN " + l.agg("bool_and", l.fill("isfinite($1)")) + " IS FALSE THEN 'NaN'::DOUBLE ELSE " +
			l.agg(name, l.fill("CASE WHEN isfinite($1) THEN $1 END")) + " END"
	}
}

// paired is a statistic of the pairs with no NULL. It is NULL where one of divisors is zero.
func paired(name, doc, result string, divisors ...string) Function {
	return Function{
		Name: name, Kind: Aggregate, Takes: WholePartition, Args: "y, x", Doc: doc, Examples: []Example{{name + points, result}},
		Overloads: []Overload{{Params: params(float, float), Result: returns(floatType), SQL: func(l *Lowering) string {
			sql := l.agg(name, l.SQL...)
			for _, divisor := range divisors {
				sql = "CASE WHEN " + l.agg(divisor, l.SQL...) + " <> 0 THEN " + sql + " END"
			}
			return sql
		}}},
	}
}

func modeSQL(l *Lowering) string {
	if !lower.HasKey(l.Typ) {
		return l.agg("mode", l.SQL[0])
	}
	key := l.Out.Key(l.present(0), l.Typ)
	return l.Out.Fill("CASE WHEN $3 IS NOT NULL THEN list_extract($1, list_position($2, $3)) END",
		l.agg("list", l.SQL[0]), l.agg("list", key), l.agg("mode", key))
}

func percentile(name, helper, doc, result string) Function {
	return Function{
		Name: name, Kind: Aggregate, Takes: WithinGroup | WholePartition, Args: "fraction", Doc: doc,
		Examples: []Example{{name + "(0.75) WITHIN GROUP (ORDER BY n)" + sample, result}},
		Overloads: []Overload{{Params: params(number.constant()), Rewrite: func(c *Call) (plan.Expr, error) {
			if len(c.WithinGroup) != 1 {
				return nil, sqlerr.InvalidStatement.New("Function %s requires WITHIN GROUP with one ORDER BY expression.", name)
			}
			fraction, err := fractionArgument(c, 0)
			if err != nil {
				return nil, err
			}
			key := c.WithinGroup[0]
			t := key.Expr.Type()
			chronological := t.Kind == types.Date || t.Kind == types.Time || t.IsTimestamp()
			if !types.Coercible(t, floatType) && !t.IsInterval() && (helper == continuousPercentile || !chronological) {
				return nil, InvalidArguments(name, key.Expr)
			}
			if key.Desc {
				if fraction = fraction.Neg(); value.Compare(fraction, value.Int(0)) == 0 {
					fraction = value.Int(1)
				}
			}
			return c.aggregate(helper, key.Expr, Number(fraction)), nil
		}}},
	}
}

func fractionArgument(c *Call, i int) (value.Decimal, error) {
	fraction, ok := c.Const(i).(value.Decimal)
	if !ok || value.Compare(fraction, value.Int(0)) < 0 || value.Compare(fraction, value.Int(1)) > 0 {
		return fraction, sqlerr.InvalidStatement.New("argument %d to function %s must be from 0 to 1", i+1, c.Name)
	}
	return fraction, nil
}

func (l *Lowering) fraction() string { return l.Const(1).(value.Decimal).String() }

func quantileSQL(name string) func(*Lowering) string {
	return func(l *Lowering) string { return l.agg(name, l.SQL[0], l.fraction()) }
}

// exactPercentileSQL interpolates with spare digits, since DuckDB does it in
// floating point and truncates. Rounding some of them off first restores a tie.
func exactPercentileSQL(l *Lowering) string {
	const spare, kept = 6, 4
	decimal := func(sql string, digits int) string {
		return fmt.Sprintf("CAST(%s AS DECIMAL(38,%d))", sql, min(l.Typ.Scale+digits, types.MaxScale))
	}
	if l.Const(1) == oneHalf {
		return l.agg("quantile_cont", lower.As(l.SQL[0], l.Typ), l.fraction())
	}
	return decimal(l.agg("quantile_cont", decimal(l.SQL[0], spare), l.fraction()), kept)
}
