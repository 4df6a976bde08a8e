package functions

import (
	"github.com/firn-sql/firn/sql/calendar"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

var (
	yearMonth = only(types.IntervalYearMonth)
	dayTime   = only(types.IntervalDayTime)
	// moment is a timestamp or a DATE, and never text, which an operator reads as a number.
	moment = only(types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ, types.Date)
)

// temporalSums are the overloads of + on dates, times and intervals.
func temporalSums() []Overload {
	swapped := func(c *Call) (plan.Expr, error) { return c.apply("+", c.Args[1], c.Args[0]), nil }
	return []Overload{
		{Params: params(only(types.Date), integer), Rewrite: func(c *Call) (plan.Expr, error) {
			return c.apply("DATEADD", Text("day"), c.Args[1], c.Args[0]), nil
		}},
		{Params: params(dated, yearMonth), Rewrite: func(c *Call) (plan.Expr, error) {
			months := c.cast(c.cast(c.Args[1], types.Of(types.IntervalYearMonth)), countType)
			return c.apply("DATEADD", Text("month"), months, c.Args[0]), nil
		}},
		{Params: params(temporal, dayTime), Rewrite: addConstantDayTime, Result: addDayTimeType, Go: addDayTime},
		intervalOperator(params(yearMonth, yearMonth), value.Decimal.Add),
		intervalOperator(params(dayTime, dayTime), value.Decimal.Add),
		{Params: params(integer, only(types.Date)), Rewrite: swapped},
		{Params: params(interval, temporal), Rewrite: swapped},
	}
}

// temporalDifferences are the overloads of - on dates, times and intervals.
func temporalDifferences() []Overload {
	addNegated := func(c *Call) (plan.Expr, error) { return c.apply("+", c.Args[0], c.apply("-", c.Args[1])), nil }
	return []Overload{
		{Params: params(only(types.Date), only(types.Date)), Rewrite: func(c *Call) (plan.Expr, error) {
			return c.apply("DATEDIFF", Text("day"), c.Args[1], c.Args[0]), nil
		}},
		{Params: params(only(types.Date), integer), Rewrite: addNegated},
		{
			Params: params(moment, moment),
			Result: func(c *Call) (types.Type, error) { return types.Of(types.IntervalDayTime), unifyTemporal(c, 0, 1) },
			Go: row(func(args []value.Value) (value.Value, error) {
				seconds, err := args[0].(value.Timestamp).Epoch().Sub(args[1].(value.Timestamp).Epoch(), types.MaxTimeScale)
				return value.DayTime(seconds), err
			}),
		},
		{Params: params(dated, yearMonth), Rewrite: addNegated},
		{Params: params(temporal, dayTime), Rewrite: addNegated},
		intervalOperator(params(yearMonth, yearMonth), value.Decimal.Sub),
		intervalOperator(params(dayTime, dayTime), value.Decimal.Sub),
		intervalSignChange("- $1", value.Decimal.Neg),
	}
}

// temporalProducts are the overloads of * on intervals.
func temporalProducts() []Overload {
	return []Overload{
		intervalOperator(params(interval, number), value.Decimal.Mul),
		{Params: params(number, interval), Rewrite: func(c *Call) (plan.Expr, error) { return c.apply("*", c.Args[1], c.Args[0]), nil }},
	}
}

// intervalOperator works on months or seconds, and returns the widest type of its first argument's kind.
func intervalOperator(list []Param, operation decimalOperation) Overload {
	return Overload{
		Params: list, Result: func(c *Call) (types.Type, error) { return types.Of(c.ArgType(0).Kind), nil },
		Go: func(c *Call) lower.RowFunc {
			return func(args []value.Value) (value.Value, error) {
				operand, isNumber := args[1].(value.Decimal)
				if !isNumber {
					operand = value.IntervalAmount(args[1])
				}
				amount, err := operation(value.IntervalAmount(args[0]), operand, c.Typ.Scale)
				if err != nil {
					return nil, err
				}
				return value.IntervalOf(amount, c.Typ)
			}
		},
	}
}

func intervalSignChange(template string, change func(value.Decimal) value.Decimal) Overload {
	return Overload{Params: params(interval), Result: like(0), SQL: native(template), Go: func(c *Call) lower.RowFunc {
		return func(args []value.Value) (value.Value, error) {
			return value.IntervalOf(change(value.IntervalAmount(args[0])), c.Typ)
		}
	}}
}

// addConstantDayTime hands a constant of whole microseconds to DATEADD, which has native SQL.
func addConstantDayTime(c *Call) (plan.Expr, error) {
	if seconds, ok := c.Const(1).(value.DayTime); ok {
		micros := value.Decimal(seconds)
		micros.Scale -= 6
		if n, whole := micros.Int64(); whole {
			return c.apply("DATEADD", Text("microsecond"), Number(value.Int(n)), c.Args[0]), nil
		}
	}
	return nil, nil
}

func addDayTimeType(c *Call) (types.Type, error) {
	if c.ArgType(0).Kind == types.Date {
		c.Args[0] = c.Env.Convert(c.Args[0], nanosecondType(types.TimestampNTZ, true))
	}
	return nanosecondType(c.ArgType(0).Kind, c.ArgType(0).FitsMicros() && c.ArgType(1).Scale <= 6), nil
}

func addDayTime(c *Call) lower.RowFunc {
	return func(args []value.Value) (value.Value, error) {
		seconds, nanos := args[1].(value.DayTime).Split()
		moved, err := calendar.Add(args[0], calendar.Second, seconds, c.Env.Settings)
		if err != nil {
			return nil, err
		}
		return calendar.Add(moved, calendar.Nanosecond, nanos, c.Env.Settings)
	}
}
