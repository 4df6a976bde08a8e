package functions

import (
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Aggregates and SIGN see an interval as its months or seconds.
func init() {
	define("",
		Function{Name: "amount of interval", Overloads: []Overload{{
			Params: params(interval), SQL: native("$1"), Go: pure1(value.IntervalAmount),
			Result: func(c *Call) (types.Type, error) {
				if c.ArgType(0).Kind == types.IntervalYearMonth {
					return countType, nil
				}
				return types.NumberOf(types.MaxPrecision, types.MaxTimeScale), nil
			},
		}}},
		// The second argument is a NULL of the interval's type.
		Function{Name: "interval of amount", Overloads: []Overload{{
			Params: params(number, interval), Result: like(1), SeesNulls: true,
			Go: func(c *Call) lower.RowFunc {
				return func(args []value.Value) (value.Value, error) {
					if args[0] == nil {
						return nil, nil
					}
					return value.IntervalOf(args[0].(value.Decimal), c.Typ)
				}
			},
		}}},
	)
}

// intervalAggregate is an aggregate's overload on intervals: the same aggregate of their months or seconds.
func intervalAggregate(more ...Param) Overload {
	return Overload{Params: append(params(interval), more...), Rewrite: func(c *Call) (plan.Expr, error) {
		result := &plan.Const{Typ: types.Of(c.ArgType(0).Kind)}
		c.Args[0] = c.apply("amount of interval", c.Args[0])
		return c.apply("interval of amount", c.aggregate(c.Name, c.Args...), result), nil
	}}
}
