package functions

import (
	"fmt"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define("System", Function{
		Name: "SYSTEM$TYPEOF", Args: "x",
		Doc:       "An expression's type, then its storage in brackets. Snowflake sizes a column's storage by its values, and Firn by its type.",
		Examples:  []Example{{"SYSTEM$TYPEOF(250 / 3.5)", "NUMBER(10,6)[SB4]"}},
		Overloads: []Overload{{Params: params(anything), Rewrite: describeType}},
	})
}

func describeType(c *Call) (plan.Expr, error) {
	arg := c.Args[0]
	text := Text(arg.Type().String() + "[" + storageOf(arg) + "]")
	if plan.Contains(arg, IsAggregate) {
		// The aggregate must stay in the plan, since it makes the query one of groups.
		return c.iff(c.apply("IS NULL", arg), text, text), nil
	}
	return text, nil
}

func storageOf(e plan.Expr) string {
	switch t := e.Type(); {
	case t.Kind == types.Number:
		return integerStorage(t.Precision, constant(e))
	case t.Kind == types.Boolean:
		return "SB1"
	case t.Kind == types.Float:
		return "DOUBLE"
	case t.Kind == types.Date:
		return "SB4"
	case t.Kind == types.Time, t.Kind == types.IntervalYearMonth:
		return "SB8"
	case t.IsTimestamp(), t.Kind == types.IntervalDayTime, t.Kind == types.UUID:
		return "SB16"
	}
	return "LOB"
}

// integerStorage names the fewest signed bytes that hold a known number, or else any of its precision.
func integerStorage(precision int, known value.Value) string {
	number, isKnown := known.(value.Decimal)
	number.Scale = 0
	unscaled, fits := number.Int64()
	size := 1
	for ; size < types.StorageBytes(precision); size *= 2 {
		if sign := unscaled >> (8*size - 1); isKnown && fits && (sign == 0 || sign == -1) {
			break
		}
	}
	return fmt.Sprint("SB", size)
}
