package functions

import (
	"fmt"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define(jsonFamily,
		Function{
			Name: "FILTER", Args: "array, element -> condition", Doc: "The elements for which the condition is true.",
			Examples: []Example{{"FILTER([3, 8, 5], n -> n > 4)", "[8,5]"}}, Lambda: elementParameter,
			Overloads: []Overload{{
				Params: params(array, lambda),
				Result: func(c *Call) (types.Type, error) {
					c.lambda().Body = c.keep(c.Env.Condition(c.lambda().Body))
					return c.ArgType(0), nil
				},
				SQL: func(l *Lowering) string {
					kept := fmt.Sprintf("list_filter(%s, lambda %s: %s)", l.lambdaInputs(), l.LambdaParams[0], l.SQL[1])
					name := l.Out.Name()
					return arrayFromList(kept, name, l.Out.ToJSON(name, l.ArgType(0).Element()))
				},
			}},
		},
		Function{
			Name: "TRANSFORM", Args: "array, element -> value", Doc: "An array of the lambda's value for each element.",
			Examples: []Example{{"TRANSFORM([3, 8], n INT -> n * 10)", "[30,80]"}}, Lambda: elementParameter,
			Overloads: []Overload{{
				Params: params(array, lambda), Result: transformedType,
				SQL: growing(func(l *Lowering) string {
					return arrayFromList(l.lambdaInputs(), l.LambdaParams[0], l.Out.ToJSON(l.SQL[1], l.ArgType(1)))
				}),
			}},
		},
		Function{
			Name: "REDUCE", Args: "array, initial, (so_far, element) -> value",
			Doc:      "The elements folded into one value, from the left. Each step is converted to the initial value's type and scale.",
			Examples: []Example{{"REDUCE([3, 8], 100, (total, n) -> total + n)", "111"}},
			Lambda: func(args []plan.Expr) []types.Type {
				accumulator := variantType
				if len(args) > 1 {
					accumulator = accumulatorType(args[1].Type())
				}
				return append([]types.Type{accumulator}, elementParameter(args)...)
			},
			Overloads: []Overload{{Params: params(array, anything, lambda), Result: reducedType, SQL: reduceSQL}},
		},
	)
}

// lambda returns the call's last argument.
func (c *Call) lambda() *plan.Lambda { return c.Args[len(c.Args)-1].(*plan.Lambda) }

func elementParameter(args []plan.Expr) []types.Type {
	if len(args) == 0 {
		return []types.Type{variantType}
	}
	return []types.Type{args[0].Type().Element()}
}

// lambdaInputs returns the first argument's elements as a DuckDB list of their own type.
func (l *Lowering) lambdaInputs() string {
	name := l.Out.Name()
	element := l.Out.Cast("nullif(coalesce(CAST("+name+" AS VARCHAR), 'null'), "+undefinedSQL+")", variantType, l.ArgType(0).Element())
	// The cast gives a type to the elements of a constant NULL.
	return fmt.Sprintf("list_transform(CAST(json_extract(%s, '$[*]') AS JSON[]), lambda %s: %s)", l.SQL[0], name, element)
}

// arrayFromList returns an array that holds a VARIANT for each item of a DuckDB list.
func arrayFromList(list, item, element string) string {
	return fmt.Sprintf("to_json(list_transform(%s, lambda %s: CAST(coalesce(%s, %s) AS JSON)))", list, item, element, undefinedSQL)
}

func transformedType(c *Call) (types.Type, error) {
	body := c.ArgType(1)
	if c.ArgType(0).IsStructured() {
		elem, err := c.memberType(body)
		return types.ArrayOf(elem), err
	}
	if _, cost := storable.accept(c.lambda(), c.Env); cost < 0 {
		return arrayType, argumentTypes(c.Call)
	}
	return arrayType, nil
}

// accumulatorType leaves the initial value room to grow.
func accumulatorType(initial types.Type) types.Type {
	switch initial.Kind {
	case types.Null:
		return variantType
	case types.Number:
		return types.NumberOf(types.MaxPrecision, initial.Scale)
	case types.Varchar, types.Binary:
		return sizedLike(initial, max(initial.Length, types.Of(initial.Kind).Length))
	}
	return initial.Declared()
}

func reducedType(c *Call) (types.Type, error) {
	t := c.lambda().Params[0].Typ
	if !value.CanCast(c.ArgType(2), t) {
		return t, argumentTypes(c.Call)
	}
	c.Args[1], c.lambda().Body = c.Env.Convert(c.Args[1], t), c.Env.Convert(c.lambda().Body, t)
	return t, nil
}

func reduceSQL(l *Lowering) string {
	return l.Out.Let(l.SQL[:2], func(x []string) string {
		l.SQL[0] = x[0]
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN list_reduce(%s, lambda %s, %s: %s, %s) END",
			x[1], l.lambdaInputs(), l.LambdaParams[0], l.LambdaParams[1], lower.As(l.SQL[2], l.Typ), lower.As(x[1], l.Typ))
	})
}
