package functions

import (
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define("Aggregate",
		Function{
			Name: "COUNT", Kind: Aggregate, Takes: Distinct, Args: "* | [DISTINCT] x, ...", Doc: "The number of rows, or of those in which no argument is NULL.",
			Examples:  []Example{{"COUNT(n) FROM VALUES (4), (NULL), (4) t(n)", "2"}},
			Overloads: []Overload{{Params: params(anything.optional().repeated()), Result: returns(countType), SQL: countSQL}},
		},
		Function{
			Name: "SUM", Kind: Aggregate, Takes: Distinct, Args: "[DISTINCT] x", Doc: "The total of the values that are not NULL.",
			Examples: []Example{{"SUM(n) FROM VALUES (1.5), (2.25) t(n)", "3.75"}},
			Overloads: []Overload{
				{Params: params(number), SQL: nativeAgg("sum"), Result: func(c *Call) (types.Type, error) { return types.Total(c.ArgType(0)), nil }},
				{Params: params(float), SQL: nativeAgg("sum"), Result: returns(floatType)},
				intervalAggregate(),
			},
		},
		Function{
			Name: "AVG", Kind: Aggregate, Takes: Distinct, Args: "[DISTINCT] x", Doc: "The mean of the values that are not NULL.",
			Examples: []Example{{"AVG(n) FROM VALUES (1), (2), (2) t(n)", "1.666667"}},
			Overloads: []Overload{
				{Params: params(number), Rewrite: rewriteAverage},
				{Params: params(float), SQL: nativeAgg("avg"), Result: returns(floatType)},
				intervalAggregate(),
			},
		},
		extremeAggregate("MIN", "The least value that is not NULL.", "2"),
		extremeAggregate("MAX", "The greatest value that is not NULL.", "7"),
		Function{
			Name: "ANY_VALUE", Kind: Aggregate, Takes: Distinct, Args: "x", Doc: "One of the values.",
			Examples:  []Example{{"ANY_VALUE(n) FROM VALUES (3), (3) t(n)", "3"}},
			Overloads: []Overload{{Params: params(anything), Result: like(0), SQL: nativeAgg("first")}},
		},
		Function{
			Name: "GROUPING", Aliases: []string{"GROUPING_ID"}, Kind: Aggregate, Takes: NoWindow, Args: "key, ...",
			Doc:      "A bit for each key, set in the rows whose grouping set leaves it out.",
			Examples: []Example{{"GROUPING(n) FROM VALUES (5) t(n) GROUP BY ROLLUP (n) ORDER BY 1", "0; 1"}},
			// The binder turns the call into a plan.Grouping.
			Overloads: []Overload{{Params: params(anything.repeated()), Result: returns(countType)}},
		},
	)
	define("", Function{Name: "mean of total", Overloads: []Overload{{
		Params: params(number, number, integer.constant()),
		Result: func(c *Call) (types.Type, error) {
			total, scale := c.ArgType(0), int(intOf(c.Const(2)))
			return types.NumberOf(total.Precision-total.Scale+scale, scale), nil
		},
		Go: func(c *Call) lower.RowFunc {
			return func(args []value.Value) (value.Value, error) {
				return args[0].(value.Decimal).Div(args[1].(value.Decimal), c.Typ.Scale)
			}
		},
	}}})
}

// present returns argument i, with a JSON null as NULL: aggregates skip both.
func (l *Lowering) present(i int) string {
	if l.ArgType(i).Kind == types.Variant {
		return l.Out.Fill("CASE WHEN $1 <> 'null' THEN $1 END", l.SQL[i])
	}
	return l.SQL[i]
}

func countSQL(l *Lowering) string {
	values := make([]string, len(l.SQL))
	for i := range values {
		if values[i] = l.present(i); l.Distinct {
			values[i] = l.Out.Key(values[i], l.ArgType(i))
		}
	}
	switch len(values) {
	case 0:
		return l.agg("count", "*")
	case 1:
		return l.agg("count", values[0])
	}
	return l.agg("count", l.Out.Let(values, func(x []string) string {
		return "CASE WHEN " + strings.Join(x, " IS NOT NULL AND ") + " IS NOT NULL THEN row(" + strings.Join(x, ", ") + ") END"
	}))
}

// rewriteAverage divides exactly. The mean has six more digits of scale, or three over a window.
func rewriteAverage(c *Call) (plan.Expr, error) {
	total, count := c.aggregate("SUM", c.Args[0]), c.aggregate("COUNT", c.Args[0])
	if c.Over == nil {
		return c.apply("/", total, count), nil
	}
	return c.apply("mean of total", total, count, literal(min(c.ArgType(0).Scale+3, types.MaxScale))), nil
}

func extremeAggregate(name, doc, result string) Function {
	return Function{
		Name: name, Kind: Aggregate, Takes: Distinct, Args: "x", Doc: doc,
		Examples: []Example{{name + "(n) FROM VALUES (7), (NULL), (2) t(n)", result}},
		Overloads: []Overload{{Params: params(anything), Result: like(0), SQL: func(l *Lowering) string {
			if lower.HasKey(l.Typ) {
				return l.agg("arg_"+name, l.SQL[0], l.Out.Key(l.present(0), l.Typ))
			}
			return l.agg(name, l.SQL[0])
		}}},
	}
}
