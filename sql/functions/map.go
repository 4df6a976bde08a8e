package functions

import (
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// mapping is a MAP, which always has declared keys and values.
var mapping = Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
	switch t := arg.Type(); t.Kind {
	case types.Map:
		return t, 0
	case types.Null:
		return types.MapOf(textType, variantType), 0
	default:
		return t, -1
	}
}}

func init() {
	const depths = "{'a': 1, 'b': 2}::MAP(VARCHAR, INT)"
	define(jsonFamily,
		Function{
			Name: "MAP_CONSTRUCT", Args: "key, value, ...", Doc: "A map of the pairs whose key is not NULL.",
			Examples:  []Example{{"MAP_CONSTRUCT('b', 2, 'a', 1)", `{"a":1,"b":2}`}},
			Overloads: []Overload{{Params: params(anything.repeated()), Result: constructedMapType, SeesNulls: true, Go: constructObject(true)}},
		},
		Function{
			Name: "MAP_SIZE", Args: "map", Doc: "The number of pairs.", Examples: []Example{{"MAP_SIZE(" + depths + ")", "2"}},
			Overloads: []Overload{{Params: params(mapping), Result: returns(positionType), Go: pure1(func(j value.JSON) int { return len(j.Members()) })}},
		},
		Function{
			Name: "MAP_KEYS", Args: "map", Doc: "The keys, as a structured array.", Examples: []Example{{"MAP_KEYS(" + depths + ")", `["a","b"]`}},
			Overloads: []Overload{{
				Params: params(mapping), Go: listEntries(func(key, _ value.JSON) value.JSON { return key }),
				Result: func(c *Call) (types.Type, error) { return types.ArrayOf(*c.ArgType(0).Key), nil },
			}},
		},
		Function{
			Name: "MAP_ENTRIES", Args: "map", Doc: "The pairs, as an array of objects with a key and a value.",
			Examples: []Example{{"MAP_ENTRIES(" + depths + ")", `[{"key":"a","value":1},{"key":"b","value":2}]`}},
			Overloads: []Overload{{
				Params: params(mapping),
				Result: func(c *Call) (types.Type, error) {
					t := c.ArgType(0)
					return types.ArrayOf(types.ObjectOf(types.Field{Name: "key", Type: *t.Key}, types.Field{Name: "value", Type: *t.Elem})), nil
				},
				Go: listEntries(func(key, v value.JSON) value.JSON { return value.ToJSON(value.Object{"key": key, "value": v}) }),
			}},
		},
		Function{
			Name: "MAP_CONTAINS_KEY", Args: "key, map", Doc: "Whether the map has the key.", Examples: []Example{{"MAP_CONTAINS_KEY('b', " + depths + ")", "true"}},
			Overloads: []Overload{{
				Params: params(anything, mapping),
				Result: func(c *Call) (types.Type, error) { return booleanType, c.convertKeys(c.Args[:1], c.ArgType(1)) },
				Go:     pure2(func(key string, j value.JSON) bool { return j.Get(key) != value.JSONUndefined }),
			}},
		},
		Function{
			Name: "MAP_INSERT", Args: "map, key, value [, update]", Doc: "The map with a pair added or, with update, replaced.",
			Examples: []Example{{"MAP_INSERT(" + depths + ", 'b', 9, TRUE)", `{"a":1,"b":9}`}},
			Overloads: []Overload{{
				Params: params(mapping, anything, anything, boolean.or(false)), SeesNulls: true, Go: insertMember,
				Result: func(c *Call) (types.Type, error) {
					if err := c.convertKeys(c.Args[1:2], c.ArgType(0)); err != nil {
						return types.Type{}, err
					}
					return adding(2)(c)
				},
			}},
		},
		Function{
			Name: "MAP_DELETE", Args: "map, key, ...", Doc: "The map without these keys.", Examples: []Example{{"MAP_DELETE(" + depths + ", 'a')", `{"b":2}`}},
			Overloads: []Overload{{Params: params(mapping, anything.repeated()), Result: selectedMapType, SeesNulls: true, Go: selectMembers(false)}},
		},
		Function{
			Name: "MAP_PICK", Args: "map, key, ...", Doc: "The map with only these keys, which may also come in one array.",
			Examples: []Example{{"MAP_PICK(" + depths + ", ['a', 'z'])", `{"a":1}`}},
			Overloads: []Overload{
				{Params: params(mapping, only(types.Array)), Result: like(0), Go: selectMembers(true)},
				{Params: params(mapping, anything.repeated()), Result: selectedMapType, SeesNulls: true, Go: selectMembers(true)},
			},
		},
		Function{
			Name: "MAP_CAT", Args: "a, b", Doc: "The pairs of both maps. Where both have a key, b's value wins.",
			Examples:  []Example{{"MAP_CAT(" + depths + ", {'b': 7, 'c': 8}::MAP(VARCHAR, INT))", `{"a":1,"b":7,"c":8}`}},
			Overloads: []Overload{{Params: params(mapping, mapping), Result: joinedMapType, Go: pure2(joinMaps)}},
		},
	)
}

// convertKeys turns keys, in place, into the text under which a map of type t stores them.
func (c *Call) convertKeys(keys []plan.Expr, t types.Type) error {
	for i, key := range keys {
		if kind := key.Type().Kind; kind != t.Key.Kind && kind != types.Null {
			return argumentTypes(c.Call)
		}
		keys[i] = c.mapKey(key, t)
	}
	return nil
}

func selectedMapType(c *Call) (types.Type, error) {
	return c.ArgType(0), c.convertKeys(c.Args[1:], c.ArgType(0))
}

func constructedMapType(c *Call) (types.Type, error) {
	if err := checkPairs(c); err != nil {
		return types.Type{}, err
	}
	var sides [2]types.Type
	for side := range sides {
		var exprs []plan.Expr
		for pair := range slices.Chunk(c.Args, 2) {
			exprs = append(exprs, pair[side])
		}
		common, err := CommonType(exprs...)
		if err == nil {
			sides[side], err = c.memberType(common)
		}
		if err != nil {
			return common, err
		}
	}
	t := types.MapOf(sides[0], sides[1])
	if t.Key.Kind != types.Varchar && (t.Key.Kind != types.Number || t.Key.Scale != 0) {
		return t, argumentTypes(c.Call)
	}
	for pair := range slices.Chunk(c.Args, 2) {
		pair[0], pair[1] = c.mapKey(pair[0], t), c.Env.Convert(c.Env.Convert(pair[1], *t.Elem), variantType)
	}
	return t, nil
}

// listEntries makes an array with an element for each of a map's pairs, in the order of its keys.
func listEntries(element func(key, v value.JSON) value.JSON) func(*Call) lower.RowFunc {
	return func(c *Call) lower.RowFunc {
		numbered := c.ArgType(0).Key.Kind == types.Number
		return fallible1(func(j value.JSON) (value.JSON, error) {
			var entries [][2]value.Value
			for _, m := range j.Members() {
				key, err := value.Value(m.Key), error(nil)
				if numbered {
					key, err = value.ParseDecimal(m.Key)
				}
				if err != nil {
					return "", err
				}
				entries = append(entries, [2]value.Value{key, m.Value})
			}
			slices.SortFunc(entries, func(a, b [2]value.Value) int { return value.Compare(a[0], b[0]) })
			elements := make([]value.JSON, len(entries))
			for i, entry := range entries {
				elements[i] = element(value.ToJSON(entry[0]), value.ToJSON(entry[1]))
			}
			return value.ArrayOf(elements), nil
		})(c)
	}
}

func joinedMapType(c *Call) (types.Type, error) {
	a, b := c.ArgType(0), c.ArgType(1)
	if plan.IsConst(c.Args[1]) && c.Const(1) == nil || plan.IsConst(c.Args[0]) && c.Const(0) == nil {
		return a, nil
	}
	if a.Key.Kind != b.Key.Kind || !types.Coercible(*b.Elem, *a.Elem) {
		return a, argumentTypes(c.Call)
	}
	c.Args[1] = c.Env.Convert(c.Args[1], a)
	return a, nil
}

func joinMaps(a, b value.JSON) value.JSON {
	joined := value.Object{}
	for _, m := range append(a.Members(), b.Members()...) {
		joined[m.Key] = m.Value
	}
	return value.ToJSON(joined)
}
