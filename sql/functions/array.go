package functions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// heldArray is an array, or a VARIANT as it is. Unlike array, it does not wrap a scalar in one.
var heldArray = only(types.Array, types.Variant)

func init() {
	define(jsonFamily,
		Function{
			Name: "ARRAY_SIZE", Args: "array", Doc: "The number of elements, or NULL for a VARIANT that is not an array.",
			Examples: []Example{{"ARRAY_SIZE([4, NULL, 6])", "3"}},
			Overloads: []Overload{{
				Params: params(variantOr(types.Array)), Result: returns(positionType),
				SQL: native("CASE WHEN starts_with($1, '[') THEN json_array_length($1) END"),
				Go: pure1(func(j value.JSON) value.Value {
					if j.Kind() != types.Array {
						return nil
					}
					return value.Int(int64(len(j.Elements())))
				}),
			}},
		},
		Function{
			Name: "ARRAY_APPEND", Args: "array, element", Doc: "The array with an element added at its end.",
			Examples: []Example{{"ARRAY_APPEND([1], 'b')", `[1,"b"]`}},
			Overloads: []Overload{{
				Params: params(array, anything), Result: adding(1), SeesNulls: true,
				SQL: growing(native("CASE WHEN $1 = '[]' THEN '[' ELSE $1[:-2] || ',' END || coalesce($2, " + undefinedSQL + ") || ']'")),
				Go: onElements(func(elements []value.JSON, rest []value.Value) ([]value.JSON, error) {
					return append(elements, value.ToJSON(rest[0])), nil
				}),
			}},
		},
		Function{
			Name: "ARRAY_PREPEND", Args: "array, element", Doc: "The array with an element added at its start.",
			Examples:  []Example{{"ARRAY_PREPEND([1], 'b')", `["b",1]`}},
			Overloads: rewriteAs(params(array, anything), func(c *Call) plan.Expr { return c.apply("ARRAY_INSERT", c.Args[0], literal(0), c.Args[1]) }),
		},
		Function{
			Name: "ARRAY_INSERT", Args: "array, index, element", Doc: "The array with an element inserted at an index, which counts from the end if it is negative.",
			Examples: []Example{{"ARRAY_INSERT([1, 2], 3, 9)", "[1,2,undefined,9]"}},
			Overloads: []Overload{{Params: params(array, integer, anything), Result: adding(2), SeesNulls: true, Go: func(c *Call) lower.RowFunc {
				insert := onElements(insertElement)(c)
				return func(args []value.Value) (value.Value, error) {
					if args[1] == nil {
						return nil, nil
					}
					return insert(args)
				}
			}}},
		},
		Function{
			Name: "ARRAY_CAT", Args: "a, b", Doc: "The elements of a, then those of b.",
			Examples: []Example{{"ARRAY_CAT([1, 2], [2])", "[1,2,2]"}},
			Overloads: []Overload{{Params: params(heldArray, heldArray), Result: commonArray, Go: fallible2(func(a, b value.JSON) (value.JSON, error) {
				return joinArrays([]value.JSON{a, b}, "An argument of ARRAY_CAT is not an array")
			})}},
		},
		Function{
			Name: "ARRAY_FLATTEN", Args: "array", Doc: "The elements of an array's arrays, in one array.",
			Examples: []Example{{"ARRAY_FLATTEN([[1], [2, [3]]])", "[1,2,[3]]"}},
			Overloads: []Overload{{Params: params(array), Result: flattenedType, Go: fallible1(func(j value.JSON) (value.JSON, error) {
				return joinArrays(j.Elements(), "Input argument to ARRAY_FLATTEN is not an array of arrays")
			})}},
		},
		Function{
			Name: "ARRAY_COMPACT", Args: "array", Doc: "The array without its NULLs and JSON nulls.",
			Examples: []Example{{"ARRAY_COMPACT([1, NULL, PARSE_JSON('null')])", "[1]"}},
			Overloads: reshaping(params(array), func(elements []value.JSON, _ []value.Value) []value.JSON {
				return slices.DeleteFunc(elements, func(e value.JSON) bool { return e.Kind() == types.Null })
			}),
		},
		Function{
			Name: "ARRAY_REVERSE", Args: "array", Doc: "The elements in reverse order.",
			Examples: []Example{{"ARRAY_REVERSE([1, 2, 3])", "[3,2,1]"}},
			Overloads: reshaping(params(array), func(elements []value.JSON, _ []value.Value) []value.JSON {
				slices.Reverse(elements)
				return elements
			}),
		},
		Function{
			Name: "ARRAY_SLICE", Args: "array, from, to", Doc: "The elements from one index up to but not including another. A negative index counts from the end.",
			Examples: []Example{{"ARRAY_SLICE([5, 6, 7, 8], 1, -1)", "[6,7]"}},
			Overloads: reshaping(params(array, integer, integer), func(elements []value.JSON, rest []value.Value) []value.JSON {
				bound := func(v value.Value) int64 { return min(max(fromEnd(intOf(v), elements), 0), int64(len(elements))) }
				return elements[bound(rest[0]):max(bound(rest[0]), bound(rest[1]))]
			}),
		},
		Function{
			Name: "ARRAY_REMOVE_AT", Args: "array, index", Doc: "The array without the element at an index, which counts from the end if it is negative.",
			Examples: []Example{{"ARRAY_REMOVE_AT([5, 6, 7], -1)", "[5,6]"}},
			Overloads: reshaping(params(array, integer), func(elements []value.JSON, rest []value.Value) []value.JSON {
				if i := fromEnd(intOf(rest[0]), elements); i >= 0 && i < int64(len(elements)) {
					return slices.Delete(elements, int(i), int(i)+1)
				}
				return elements
			}),
		},
		Function{
			Name: "ARRAY_GENERATE_RANGE", Args: "start, stop [, step]", Doc: "The integers from start up to but not including stop.",
			Examples:  []Example{{"ARRAY_GENERATE_RANGE(9, 0, -4)", "[9,5,1]"}},
			Overloads: []Overload{{Params: params(integer, integer, integer.or(1)), Result: returns(arrayType), Go: fallible3(integerRange)}},
		},
		Function{
			Name: "ARRAY_REPEAT", Args: "element, count", Doc: "An array of that many copies of the element.",
			Examples: []Example{{"ARRAY_REPEAT('a', 2)", `["a","a"]`}},
			Overloads: []Overload{{
				Params: params(storable, integer), Result: returns(arrayType), SeesNulls: true,
				Go: fallible2(func(element, count value.Value) (value.JSON, error) {
					if count == nil {
						return value.JSONUndefined, nil
					}
					copies, err := repeatElement(value.ToJSON(element), intOf(count))
					return value.ArrayOf(copies), err
				}),
			}},
		},
		Function{
			Name: "ARRAY_TO_STRING", Args: "array, separator", Doc: "The elements as text, joined by the separator. A NULL is empty text.",
			Examples:  []Example{{"ARRAY_TO_STRING([1, NULL, 'c'], '+')", "1++c"}},
			Overloads: []Overload{{Params: params(heldArray, text), Result: returns(textType), Go: joinElements}},
		},
		Function{
			Name: "ARRAYS_ZIP", Args: "array, ...", Doc: "An array of objects that hold the elements at each index, under the keys $1, $2 and so on.",
			Examples:  []Example{{"ARRAYS_ZIP([1, 2], ['a'])", `[{"$1":1,"$2":"a"},{"$1":2,"$2":null}]`}},
			Overloads: []Overload{{Params: params(array.repeated()), Result: zippedType, Go: row(zipArrays)}},
		},
		Function{
			Name: "ARRAY_CONSTRUCT_STRUCTURED", Args: "a, ...", Doc: "A structured array of the arguments, in their common type.",
			Examples: []Example{{"ARRAY_CONSTRUCT_STRUCTURED(1, '2')[1] + 1", "3"}},
			Overloads: []Overload{{
				Params: params(unified.repeated()), SeesNulls: true,
				Result: func(c *Call) (types.Type, error) {
					elem, err := c.memberType(c.ArgType(0))
					return types.ArrayOf(elem), err
				},
				Go: row(func(args []value.Value) (value.Value, error) { return value.ToJSON(value.Array(args)), nil }),
			}},
		},
	)
}

// variantOr accepts one kind of container, structured or not, and whatever becomes a VARIANT unasked.
func variantOr(k types.Kind) Param {
	return Param{accept: func(arg plan.Expr, env *Env) (types.Type, int) {
		if arg.Type().Kind == k {
			return arg.Type(), 0
		}
		return variant.accept(arg, env)
	}}
}

// memberType returns t as the member of a structured type, if it can be one.
func (c *Call) memberType(t types.Type) (types.Type, error) {
	if t.Kind == types.Null || t.IsInterval() {
		return t, argumentTypes(c.Call)
	}
	return t.Declared(), nil
}

// store converts argument i to a VARIANT that holds a value of a structured type's
// member, or, if member is nil, whatever a semi-structured value may hold.
func (c *Call) store(i int, member *types.Type) error {
	if member != nil && !types.Coercible(c.ArgType(i), *member) {
		return argumentTypes(c.Call)
	} else if member != nil {
		c.Args[i] = c.Env.Convert(c.Args[i], *member)
	} else if _, cost := storable.accept(c.Args[i], c.Env); cost < 0 {
		return argumentTypes(c.Call)
	}
	c.Args[i] = c.Env.Convert(c.Args[i], variantType)
	return nil
}

// adding is the Result of a function that adds its argument i to an array or a map.
func adding(i int) resultFunc {
	return func(c *Call) (types.Type, error) {
		t := c.ArgType(0)
		t.ElemNotNull = t.ElemNotNull && c.Const(i) != nil
		return t, c.store(i, t.Elem)
	}
}

// onElements is the Go of a function from an array's elements, and its other arguments, to new ones.
func onElements(change func(elements []value.JSON, rest []value.Value) ([]value.JSON, error)) func(*Call) lower.RowFunc {
	return row(func(args []value.Value) (value.Value, error) {
		if args[0] == nil {
			return nil, nil
		}
		elements, err := change(args[0].(value.JSON).Elements(), args[1:])
		return boxed(value.ArrayOf(elements), err)
	})
}

// reshaping is the overloads of a function that cannot fail, and keeps its array's type.
func reshaping(list []Param, change func(elements []value.JSON, rest []value.Value) []value.JSON) []Overload {
	return []Overload{{Params: list, Result: like(0), Go: onElements(func(elements []value.JSON, rest []value.Value) ([]value.JSON, error) {
		return change(elements, rest), nil
	})}}
}

func fromEnd(index int64, elements []value.JSON) int64 {
	if index < 0 {
		return index + int64(len(elements))
	}
	return index
}

// checkArraySize refuses an array that would pass Snowflake's limit, before it is built.
func checkArraySize(count uint64, elementSize int) error {
	if count > uint64(types.MaxVarcharLength/(elementSize+1)) {
		return sqlerr.InvalidArgument.New("An array of %d elements exceeds the maximum size of %d bytes", count, types.MaxVarcharLength)
	}
	return nil
}

func repeatElement(element value.JSON, count int64) ([]value.JSON, error) {
	// Beside its text, an element takes a string's header while the array is built.
	const overhead = 8
	count = max(count, 0)
	if err := checkArraySize(uint64(count), len(element)+overhead); err != nil {
		return nil, err
	}
	return slices.Repeat([]value.JSON{element}, int(count)), nil
}

func insertElement(elements []value.JSON, rest []value.Value) ([]value.JSON, error) {
	index, added := fromEnd(intOf(rest[0]), elements), []value.JSON{value.ToJSON(rest[1])}
	if index < 0 {
		gap, err := repeatElement(value.JSONUndefined, -max(index, -types.MaxVarcharLength))
		return slices.Concat(added, gap, elements), err
	}
	gap, err := repeatElement(value.JSONUndefined, index-int64(len(elements)))
	index = min(index, int64(len(elements)))
	return slices.Concat(elements[:index], gap, added, elements[index:]), err
}

func notAnArray(reason string) error { return sqlerr.NotAnArray.New("Not an array: '%s'", reason) }

// joinArrays gives NULL if any of the arrays is one of the nulls.
func joinArrays(arrays []value.JSON, complaint string) (value.JSON, error) {
	var elements []value.JSON
	for _, j := range arrays {
		if j.Kind() == types.Null {
			return value.JSONUndefined, nil
		} else if j.Kind() != types.Array {
			return "", notAnArray(complaint)
		}
		elements = append(elements, j.Elements()...)
	}
	return value.ArrayOf(elements), nil
}

// typeFamily is equal for the types of members that compare with one another.
func typeFamily(t types.Type) types.Kind {
	switch t.Kind {
	case types.Float:
		return types.Number
	case types.TimestampTZ:
		return types.TimestampLTZ
	}
	return t.Kind
}

// commonArray converts two structured arrays to one type. Neither or both must be structured.
func commonArray(c *Call) (types.Type, error) {
	a, b := c.ArgType(0), c.ArgType(1)
	switch {
	case !a.IsStructured() && !b.IsStructured():
		return arrayType, nil
	case !b.IsStructured() && plan.IsConst(c.Args[1]) && c.Const(1) == nil:
		return a, nil
	}
	common, ok := types.Common(a, b)
	if !ok || typeFamily(*a.Elem) != typeFamily(*b.Elem) {
		return common, argumentTypes(c.Call)
	}
	c.Args[0], c.Args[1] = c.Env.Convert(c.Args[0], common), c.Env.Convert(c.Args[1], common)
	return common, nil
}

func flattenedType(c *Call) (types.Type, error) {
	switch elem := c.ArgType(0).Elem; {
	case elem == nil || elem.Kind == types.Variant:
		return arrayType, nil
	case elem.Kind == types.Array:
		return *elem, nil
	}
	return arrayType, argumentTypes(c.Call)
}

func integerRange(start, stop, step int64) (value.JSON, error) {
	// Unsigned differences are right even where the signed ones would overflow.
	var count uint64
	switch {
	case step == 0:
		return "", invalidParameter(step, "The step must not be 0")
	case step > 0 && start < stop:
		count = (uint64(stop-start)-1)/uint64(step) + 1
	case step < 0 && start > stop:
		count = (uint64(start-stop)-1)/uint64(-step) + 1
	}
	if err := checkArraySize(count, max(len(fmt.Sprint(start)), len(fmt.Sprint(stop)))); err != nil {
		return "", err
	}
	elements := make([]value.JSON, count)
	for i := range elements {
		elements[i] = value.ToJSON(value.Int(start + int64(i)*step))
	}
	return value.ArrayOf(elements), nil
}

func joinElements(c *Call) lower.RowFunc {
	asText := value.Caster(variantType, types.VarcharOf(types.MaxVarcharLength), c.Env.Settings)
	return fallible2(func(j value.JSON, separator string) (value.Value, error) {
		if j == value.JSONNull {
			return nil, nil
		} else if j.Kind() != types.Array {
			return nil, notAnArray("The first argument of ARRAY_TO_STRING is not an array")
		}
		elements := j.Elements()
		parts := make([]string, len(elements))
		for i, e := range elements {
			part, err := asText(e)
			if err != nil {
				return nil, err
			}
			parts[i], _ = part.(string)
		}
		if err := checkSize(c.Name, int64(len(parts)), len(separator)); err != nil {
			return nil, err
		}
		return strings.Join(parts, separator), nil
	})(c)
}

// numberedPlace is $1 for 0, and so on.
func numberedPlace(i int) string { return fmt.Sprintf("$%d", i+1) }

func zippedType(c *Call) (types.Type, error) {
	var fields []types.Field
	for i, t := range argTypes(c.Args) {
		if t.Elem != nil {
			fields = append(fields, types.Field{Name: numberedPlace(i), Type: *t.Elem})
		}
	}
	switch len(fields) {
	case 0:
		return arrayType, nil
	case len(c.Args):
		return types.ArrayOf(types.ObjectOf(fields...)), nil
	}
	return arrayType, argumentTypes(c.Call)
}

func zipArrays(args []value.Value) (value.Value, error) {
	arrays, longest := make([][]value.JSON, len(args)), 0
	for i, arg := range args {
		arrays[i] = arg.(value.JSON).Elements()
		longest = max(longest, len(arrays[i]))
	}
	if longest == 0 {
		return value.JSON("[{}]"), nil
	}
	objects := make([]value.JSON, longest)
	for at := range objects {
		members := make([]value.Member, len(arrays))
		for i, elements := range arrays {
			if members[i] = (value.Member{Key: numberedPlace(i), Value: value.JSONNull}); at < len(elements) {
				members[i].Value = nullAsJSON(elements[at])
			}
		}
		objects[at] = value.ObjectOf(members)
	}
	return value.ArrayOf(objects), nil
}
