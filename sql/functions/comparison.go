package functions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define("",
		comparison("=", func(order int) bool { return order == 0 }),
		comparison("<>", func(order int) bool { return order != 0 }),
		comparison("<", func(order int) bool { return order < 0 }),
		comparison("<=", func(order int) bool { return order <= 0 }),
		comparison(">", func(order int) bool { return order > 0 }),
		comparison(">=", func(order int) bool { return order >= 0 }),
		distinctness("IS DISTINCT FROM", true),
		distinctness("IS NOT DISTINCT FROM", false),
		Function{Name: "IN", Overloads: []Overload{{
			Params: params(anything, anything.repeated()), Result: compared,
			SQL: func(l *Lowering) string {
				keys := l.keys()
				return keys[0] + " IN (" + strings.Join(keys[1:], ", ") + ")"
			},
		}}},
		Function{Name: plan.RowsIn, Overloads: []Overload{{
			Params: params(integer.constant(), anything.repeated()), Result: returns(booleanType), SQL: rowsInSQL,
		}}},
		nullTest("IS NULL", true),
		nullTest("IS NOT NULL", false),
		connective("AND", false),
		connective("OR", true),
		Function{Name: "NOT", Overloads: []Overload{{
			Params: params(boolean), Result: returns(booleanType), SQL: native("NOT $1"),
			Go: row(func(args []value.Value) (value.Value, error) { return !args[0].(bool), nil }),
		}}},
	)
}

func comparison(operator string, holds func(order int) bool) Function {
	return Function{Name: operator, Overloads: []Overload{{
		Params: params(anything, anything), Result: compared, SQL: orderSQL,
		Go: func(c *Call) lower.RowFunc {
			compare := comparer(c.ArgType(0))
			return func(args []value.Value) (value.Value, error) { return holds(compare(args[0], args[1])), nil }
		},
	}}}
}

func distinctness(operator string, wantDistinct bool) Function {
	return Function{Name: operator, Overloads: []Overload{{
		Params: params(anything, anything), Result: compared, SQL: compareSQL, SeesNulls: true,
		Go: func(c *Call) lower.RowFunc {
			compare := comparer(c.ArgType(0))
			return func(args []value.Value) (value.Value, error) {
				if args[0] == nil || args[1] == nil {
					return (args[0] != nil || args[1] != nil) == wantDistinct, nil
				}
				return (compare(args[0], args[1]) != 0) == wantDistinct, nil
			}
		},
	}}}
}

func compareSQL(l *Lowering) string { return l.key(0) + " " + l.Name + " " + l.key(1) }

// orderSQL is compareSQL that orders no timestamp as a STRUCT: DuckDB merges two
// bounds on a value into a BETWEEN, which it cannot then run on one.
func orderSQL(l *Lowering) string {
	t := l.ArgType(0)
	if !t.IsTimestamp() || t.FitsMicros() || l.Name == "=" || l.Name == "<>" {
		return compareSQL(l)
	}
	if !slices.ContainsFunc(l.Args, plan.IsConst) {
		// One comparison of numbers can drive a range join or an ASOF join.
		nanos := lower.EpochNanos("$1", t)
		return l.Out.Fill(nanos, l.SQL[0]) + " " + l.Name + " " + l.Out.Fill(nanos, l.SQL[1])
	}
	// The first bound stands alone, so that a scan can use it.
	return l.Out.Fill(fmt.Sprintf("(%[1]s %[3]s= %[2]s AND (%[1]s %[3]s %[2]s OR %[4]s %[6]s %[5]s))",
		lower.Micros("$1", t), lower.Micros("$2", t), l.Name[:1], lower.Nanos("$1", t), lower.Nanos("$2", t), l.Name), l.SQL...)
}

func (l *Lowering) keys() []string {
	keys := make([]string, len(l.SQL))
	for i := range keys {
		keys[i] = l.key(i)
	}
	return keys
}

// comparer orders two values of type t, as lower.Context.Key does in the engine.
func comparer(t types.Type) func(a, b value.Value) int {
	if t.Collation == "" {
		return value.Compare
	}
	key := lower.KeyFunc(t)
	return func(a, b value.Value) int { return value.Compare(key(a), key(b)) }
}

// compared is the Result of a comparison: it gives the operands one type.
func compared(c *Call) (types.Type, error) {
	args, err := c.Env.Comparable(c.Args...)
	c.Args = args
	return booleanType, err
}

// Comparable converts expressions to one type in which they compare. Constants
// take the type of the rest where they fit it, so that columns stay unconverted.
func (e *Env) Comparable(exprs ...plan.Expr) ([]plan.Expr, error) {
	exprs = e.variantsAsNumbers(exprs)
	unified, common, err := e.Unify(exprs...)
	if err != nil || common.Kind != types.Number && !common.IsTimestamp() {
		return unified, err
	}
	varying := slices.DeleteFunc(slices.Clone(exprs), plan.IsConst)
	narrow, err := CommonType(varying...)
	if err != nil || narrow.Kind != common.Kind || narrow.Equal(common) {
		return unified, err
	}
	narrowed := make([]plan.Expr, len(exprs))
	for i, expr := range exprs {
		if !plan.IsConst(expr) {
			narrowed[i] = e.Convert(expr, narrow)
			continue
		}
		narrowed[i] = e.Convert(unified[i], narrow)
		if !plan.IsConst(narrowed[i]) || !fitsExactly(constant(unified[i]), constant(narrowed[i]), narrow) {
			return unified, nil
		}
	}
	return narrowed, nil
}

// comparedVariant is the type in which a VARIANT is compared with a NUMBER. Five
// digits of fraction would make unequal numbers equal, and a FLOAT would do that to long ids.
var comparedVariant = types.NumberOf(types.MaxPrecision, 18)

func (e *Env) variantsAsNumbers(exprs []plan.Expr) []plan.Expr {
	if !slices.ContainsFunc(exprs, func(x plan.Expr) bool { return x.Type().Kind == types.Number }) {
		return exprs
	}
	exprs = slices.Clone(exprs)
	for i, x := range exprs {
		if x.Type().Kind == types.Variant {
			exprs[i] = e.Convert(x, comparedVariant)
		}
	}
	return exprs
}

// fitsExactly reports whether converting original to t, which gave converted, lost nothing.
func fitsExactly(original, converted value.Value, t types.Type) bool {
	switch v := converted.(type) {
	case nil:
		return true
	case value.Decimal:
		if _, ok := v.Int64(); t.FitsInt64() && !ok {
			return false
		}
	case value.Timestamp:
		if t.FitsMicros() && v.Nanos%1000 != 0 {
			return false
		}
	}
	return value.Compare(original, converted) == 0
}

func nullTest(operator string, wantNull bool) Function {
	return Function{Name: operator, Overloads: []Overload{{
		Params: params(anything), Result: returns(booleanType), SQL: native("$1 " + operator), SeesNulls: true,
		Go: row(func(args []value.Value) (value.Value, error) { return (args[0] == nil) == wantNull, nil }),
	}}}
}

// connective is AND or OR, over any number of operands. One that is decisive settles it.
func connective(operator string, decisive bool) Function {
	return Function{Name: operator, Overloads: []Overload{{
		Params: params(boolean.repeated()), Result: returns(booleanType), SeesNulls: true,
		SQL: func(l *Lowering) string { return strings.Join(l.SQL, " "+operator+" ") },
		Go: row(func(args []value.Value) (value.Value, error) {
			switch {
			case slices.Contains(args, value.Value(decisive)):
				return decisive, nil
			case slices.Contains(args, nil):
				return nil, nil
			}
			return !decisive, nil
		}),
	}}}
}
