package functions

import (
	"maps"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// storable is a value on its way into a semi-structured one. Unlike variant, it takes text and dates without a cast.
var storable = Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
	if t := arg.Type(); t.IsStructured() || t.IsInterval() {
		return t, -1
	}
	return variantType, 0
}}

func init() {
	define(jsonFamily,
		Function{
			Name: "ARRAY_CONSTRUCT", Args: "[a, ...]", Doc: "An array of the arguments. Also written `[a, ...]`.",
			Examples: []Example{{"ARRAY_CONSTRUCT(1, 'b', TRUE)", `[1,"b",true]`}}, Overloads: arrayConstructor(true),
		},
		Function{
			Name: "ARRAY_CONSTRUCT_COMPACT", Args: "[a, ...]", Doc: "An array of the arguments that are not NULL.",
			Examples: []Example{{"ARRAY_CONSTRUCT_COMPACT(1, NULL, 3)", "[1,3]"}}, Overloads: arrayConstructor(false),
		},
		Function{
			Name: "OBJECT_CONSTRUCT", Args: "[key, value, ...]", Star: StarPairs,
			Doc:      "An object of the pairs in which neither is NULL. Also written `{key: value, ...}`.",
			Examples: []Example{{"OBJECT_CONSTRUCT('b', 2, 'a', NULL)", `{"b":2}`}}, Overloads: objectConstructor(false),
		},
		Function{
			Name: "OBJECT_CONSTRUCT_KEEP_NULL", Args: "[key, value, ...]", Star: StarPairs,
			Doc:      "An object of the pairs whose key is not NULL. A NULL value becomes a JSON null.",
			Examples: []Example{{"OBJECT_CONSTRUCT_KEEP_NULL('b', 2, 'a', NULL)", `{"a":null,"b":2}`}}, Overloads: objectConstructor(true),
		},
		Function{
			Name: "PARSE_JSON", Args: "text [, parameter]", Doc: "JSON text as a VARIANT. The parameter 'd' lets the last of duplicate keys win.",
			Examples:  []Example{{`PARSE_JSON('{"depth": 4e1}'):depth::INT`, "40"}},
			Overloads: []Overload{{Params: params(text, text.or("s").constant()), Result: parsedType, Go: fallible2(parseJSON)}},
		},
		Function{
			Name: "TRY_PARSE_JSON", Args: "text [, parameter]", Doc: "PARSE_JSON, with NULL for text that is not JSON.",
			Examples:  []Example{{"TRY_PARSE_JSON('[1, 2')", "NULL"}},
			Overloads: []Overload{{Params: params(text, text.or("s").constant()), Result: parsedType, Go: orNull(fallible2(parseJSON))}},
		},
		Function{
			Name: "CHECK_JSON", Args: "text", Doc: "What is wrong with JSON text, or NULL if nothing is.",
			Examples: []Example{{"CHECK_JSON('[1, 2]')", "NULL"}},
			Overloads: []Overload{{Params: params(text), Result: returns(textType), Go: pure1(func(s string) value.Value {
				if _, err := value.ParseJSON(s); err != nil {
					return strings.TrimPrefix(err.Error(), "Error parsing JSON: ")
				}
				return nil
			})}},
		},
		Function{
			Name: "TO_JSON", Args: "variant", Doc: "A VARIANT as JSON text.",
			Examples: []Example{{"TO_JSON({'b': [1, 2], 'a': 'x'})", `{"a":"x","b":[1,2]}`}},
			Overloads: []Overload{{
				Params: params(variant), Result: returns(textType), SQL: nativeWhere(`NOT contains($1, '\u') AND `+isShort, "$1"),
				Go: func(c *Call) lower.RowFunc {
					return pure1(func(j value.JSON) string { return j.Text(variantType, c.Env.Settings) })(c)
				},
			}},
		},
	)
}

func parsedType(c *Call) (types.Type, error) {
	if parameter, ok := c.Const(1).(string); ok && parameter != "s" && parameter != "d" {
		return variantType, sqlerr.InvalidOptionValue.New("invalid value ['%s'] for parameter 2 of %s: expected 'd' or 's'", parameter, c.Name)
	}
	return variantType, nil
}

func parseJSON(s, parameter string) (value.JSON, error) {
	if parameter == "d" {
		return value.ParseJSONWithDuplicates(s)
	}
	return value.ParseJSON(s)
}

// enclosedSQL joins the items that are not NULL between two brackets.
func enclosedSQL(opening string, items []string, closing string) string {
	return "'" + opening + "' || concat_ws(',', " + strings.Join(items, ", ") + ") || '" + closing + "'"
}

func arrayConstructor(keepNulls bool) []Overload {
	return []Overload{{
		Params: params(storable.repeated().optional()), Result: returns(arrayType), SeesNulls: true,
		SQL: growing(func(l *Lowering) string {
			items := slices.Clone(l.SQL)
			for i := 0; keepNulls && i < len(items); i++ {
				items[i] = "coalesce(" + items[i] + ", " + undefinedSQL + ")"
			}
			return enclosedSQL("[", items, "]")
		}),
		Go: row(func(args []value.Value) (value.Value, error) {
			elements := make([]value.JSON, 0, len(args))
			for _, arg := range args {
				if keepNulls || arg != nil {
					elements = append(elements, value.ToJSON(arg))
				}
			}
			return value.ArrayOf(elements), nil
		}),
	}}
}

func objectConstructor(keepNulls bool) []Overload {
	return []Overload{{
		Params: params(anything.repeated().optional()), Result: constructedObjectType, SeesNulls: true,
		SQL: objectSQL(keepNulls),
		Go:  constructObject(keepNulls),
	}}
}

func constructObject(keepNulls bool) func(*Call) lower.RowFunc {
	return row(func(args []value.Value) (value.Value, error) {
		members := make([]value.Member, 0, len(args)/2)
		for pair := range slices.Chunk(args, 2) {
			if key, ok := pair[0].(string); ok && (keepNulls || pair[1] != nil) {
				members = append(members, value.Member{Key: key, Value: nullAsJSON(value.ToJSON(pair[1]))})
			}
		}
		return boxed(distinctObject(members))
	})
}

func checkPairs(c *Call) error {
	if len(c.Args)%2 != 0 {
		return sqlerr.TooFewArguments.New("not enough arguments for function [%s], expected %d, got %d", c.Name, len(c.Args)+1, len(c.Args))
	}
	return nil
}

func constructedObjectType(c *Call) (types.Type, error) {
	if err := checkPairs(c); err != nil {
		return objectType, err
	}
	for i := 0; i < len(c.Args); i += 2 {
		key := c.ArgType(i)
		if key.Kind != types.Varchar && key.Kind != types.Variant && key.Kind != types.Null {
			return objectType, sqlerr.ObjectKeyType.New("Function %s does not support %s argument type for keys", c.Name, key)
		}
		if err := c.store(i+1, nil); err != nil {
			return objectType, err
		}
		if key.Kind != types.Varchar {
			c.Args[i] = c.Env.Convert(c.Args[i], textType)
		}
	}
	return objectType, nil
}

// objectSQL writes an object whose keys are constant and distinct, since their order is then known.
func objectSQL(keepNulls bool) func(*Lowering) string {
	return growing(func(l *Lowering) string {
		values := map[string]string{}
		for i := 0; i < len(l.SQL); i += 2 {
			key, known := l.Const(i).(string)
			if !known || values[key] != "" || strings.HasPrefix(key, value.Tag) {
				return ""
			}
			if values[key] = l.SQL[i+1]; keepNulls {
				values[key] = "coalesce(" + values[key] + ", 'null')"
			}
		}
		var items []string
		for _, key := range slices.Sorted(maps.Keys(values)) {
			items = append(items, lower.String(string(value.ToJSON(key))+":")+" || "+values[key])
		}
		return enclosedSQL("{", items, "}")
	})
}

// nullAsJSON is a value as an object holds it, where there is no SQL NULL.
func nullAsJSON(j value.JSON) value.JSON {
	if j == value.JSONUndefined {
		return value.JSONNull
	}
	return j
}

// distinctObject is value.ObjectOf for members whose keys may clash.
func distinctObject(members []value.Member) (value.JSON, error) {
	built := value.ObjectOf(members)
	for i := 1; i < len(members); i++ {
		if members[i].Key == members[i-1].Key {
			return "", sqlerr.DuplicateKey.New("Duplicate field key '%s'", members[i].Key)
		}
	}
	return built, nil
}
