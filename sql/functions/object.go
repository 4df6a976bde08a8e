package functions

import (
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// plainArray is a semi-structured array.
var plainArray = Param{accept: func(arg plan.Expr, env *Env) (types.Type, int) {
	if arg.Type().IsStructured() {
		return arg.Type(), -1
	}
	return array.accept(arg, env)
}}

func init() {
	define(jsonFamily,
		Function{
			Name: "OBJECT_KEYS", Args: "object", Doc: "The object's keys, as an array.",
			Examples: []Example{{"OBJECT_KEYS({'b': 1, 'a': 2})", `["a","b"]`}},
			Overloads: []Overload{{
				Params: params(object),
				Result: func(c *Call) (types.Type, error) {
					if c.ArgType(0).IsStructured() {
						return types.ArrayOf(textType), nil
					}
					return arrayType, nil
				},
				Go: func(c *Call) lower.RowFunc {
					return pure1(func(j value.JSON) value.JSON { return arrayOfText(objectKeys(j, c.ArgType(0))) })(c)
				},
			}},
		},
		Function{
			Name: "OBJECT_INSERT", Args: "object, key, value [, update]", Doc: "The object with a pair added or, with update, replaced. A NULL key or value is left out.",
			Examples: []Example{{"OBJECT_INSERT({'a': 1}, 'b', 2)", `{"a":1,"b":2}`}},
			Overloads: []Overload{{
				Params: params(object, text, anything, boolean.or(false)), Result: insertedObjectType, SeesNulls: true, Go: insertMember,
			}},
		},
		Function{
			Name: "OBJECT_DELETE", Args: "object, key, ...", Doc: "The object without these keys.",
			Examples:  []Example{{"OBJECT_DELETE({'a': 1, 'b': 2}, 'a', 'z')", `{"b":2}`}},
			Overloads: []Overload{{Params: params(object, text.repeated()), Result: selectedObjectType(false), SeesNulls: true, Go: selectMembers(false)}},
		},
		Function{
			Name: "OBJECT_PICK", Args: "object, key, ...", Doc: "The object with only these keys, which may also come in one array.",
			Examples: []Example{{"OBJECT_PICK({'a': 1, 'b': 2}, 'a', 'z')", `{"a":1}`}},
			Overloads: []Overload{
				{Params: params(object, text.repeated()), Result: selectedObjectType(true), SeesNulls: true, Go: selectMembers(true)},
				{Params: params(object, array), Result: selectedObjectType(true), Go: selectMembers(true)},
			},
		},
		Function{
			Name: "ARRAYS_TO_OBJECT", Args: "keys, values", Doc: "An object that pairs the elements of two arrays.",
			Examples:  []Example{{"ARRAYS_TO_OBJECT(['a', 'b'], [1, NULL])", `{"a":1,"b":null}`}},
			Overloads: []Overload{{Params: params(plainArray, plainArray), Result: returns(objectType), Go: fallible2(pairArrays)}},
		},
		Function{
			Name: "OBJECT_CONSTRUCT_KEEP_NULL_STRUCTURED", Args: "key, value, ...", Star: StarPairs,
			Doc:      "A structured object with a field for each constant key, of its value's type.",
			Examples: []Example{{"OBJECT_CONSTRUCT_KEEP_NULL_STRUCTURED('a', 'x', 'b', NULL::INT):a", "x"}},
			Overloads: []Overload{{
				Params: params(anything.repeated()), Result: structuredObjectType, SeesNulls: true,
				SQL: objectSQL(true), Go: constructObject(true),
			}},
		},
	)
}

// objectKeys lists a structured object's keys in their declared order.
func objectKeys(j value.JSON, t types.Type) []string {
	var keys []string
	for _, f := range t.Fields {
		keys = append(keys, f.Name)
	}
	if t.Fields == nil {
		for _, m := range j.Members() {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// fieldName returns argument i, which names a field of a structured object.
func (c *Call) fieldName(i int) (string, error) {
	name, known := c.Const(i).(string)
	if !known || name == "" {
		return "", sqlerr.NotConstant.New("argument %d to function %s needs to be constant text that is not empty", i+1, c.Name)
	}
	return name, nil
}

// withField returns t with a field for a key and a value, which are the arguments at i and after it.
func (c *Call) withField(t types.Type, i int) (types.Type, error) {
	name, err := c.fieldName(i)
	if err != nil {
		return t, err
	}
	if types.FieldIndex(t.Fields, name) >= 0 {
		return t, sqlerr.FieldExists.New("Function %s: expected structured object to not contain field %s but it did.", c.Name, name)
	}
	member, err := c.memberType(c.ArgType(i + 1))
	if err != nil {
		return t, err
	}
	t.Fields = append(slices.Clone(t.Fields), types.Field{Name: name, Type: member, NotNull: c.Const(i+1) != nil})
	return t, c.store(i+1, &member)
}

func structuredObjectType(c *Call) (types.Type, error) {
	t, err := objectType, checkPairs(c)
	for i := 0; err == nil && i < len(c.Args); i += 2 {
		t, err = c.withField(t, i)
	}
	return t, err
}

func insertedObjectType(c *Call) (types.Type, error) {
	t := c.ArgType(0)
	switch update, known := c.Const(3).(bool); {
	case !t.IsStructured():
		return t, c.store(2, nil)
	case !known:
		return t, sqlerr.NotConstant.New("argument 4 to function %s needs to be constant", c.Name)
	case !update:
		return c.withField(t, 1)
	}
	name, err := c.fieldName(1)
	if err != nil {
		return t, err
	}
	i := types.FieldIndex(t.Fields, name)
	if i < 0 {
		return t, noSuchField(c, name)
	}
	t.Fields = slices.Clone(t.Fields)
	t.Fields[i].NotNull = t.Fields[i].NotNull && c.Const(2) != nil
	return t, c.store(2, &t.Fields[i].Type)
}

// insertMember is the Go of OBJECT_INSERT and MAP_INSERT. Only a structured value keeps a NULL.
func insertMember(c *Call) lower.RowFunc {
	return func(args []value.Value) (value.Value, error) {
		key, ok := args[1].(string)
		if args[0] == nil || !ok {
			return args[0], nil
		}
		members := args[0].(value.JSON).Members()
		if args[3] == true {
			members = slices.DeleteFunc(members, func(m value.Member) bool { return m.Key == key })
		}
		if args[2] != nil || c.Typ.IsStructured() {
			members = append(members, value.Member{Key: key, Value: nullAsJSON(value.ToJSON(args[2]))})
		}
		return boxed(distinctObject(members))
	}
}

func selectedObjectType(keep bool) resultFunc {
	return func(c *Call) (types.Type, error) {
		t := c.ArgType(0)
		if !t.IsStructured() {
			return t, nil
		}
		picked, left := []types.Field{}, slices.Clone(t.Fields)
		for i := 1; i < len(c.Args); i++ {
			name, err := c.fieldName(i)
			if err != nil {
				return t, err
			} else if types.FieldIndex(t.Fields, name) < 0 {
				return t, noSuchField(c, name)
			}
			if at := types.FieldIndex(left, name); at >= 0 {
				picked = append(picked, left[at])
				left = slices.Delete(left, at, at+1)
			}
		}
		if keep {
			return types.ObjectOf(picked...), nil
		}
		return types.ObjectOf(left...), nil
	}
}

// selectMembers keeps or drops the members that its other arguments name, singly or in an array.
func selectMembers(keep bool) func(*Call) lower.RowFunc {
	return row(func(args []value.Value) (value.Value, error) {
		if args[0] == nil {
			return nil, nil
		}
		keys := args[1:]
		if list, ok := keys[0].(value.JSON); ok {
			keys = list.Decode().(value.Array)
		}
		named := map[string]bool{}
		for _, key := range keys {
			switch key := key.(type) {
			case string:
				named[key] = true
			case value.Decimal:
				named[key.String()] = true
			}
		}
		return value.ObjectOf(slices.DeleteFunc(args[0].(value.JSON).Members(), func(m value.Member) bool { return named[m.Key] != keep })), nil
	})
}

func pairArrays(keyArray, valueArray value.JSON) (value.JSON, error) {
	keys, values := keyArray.Elements(), valueArray.Elements()
	if len(keys) != len(values) {
		return "", sqlerr.KeyArrayLength.New("Key array and value array had unequal lengths in ARRAYS_TO_OBJECT")
	}
	var members []value.Member
	for i, key := range keys {
		if name, ok := key.Decode().(string); ok {
			members = append(members, value.Member{Key: name, Value: nullAsJSON(values[i])})
		} else if key.Kind() != types.Null {
			return "", sqlerr.KeyArrayType.New("Key supplied for ARRAYS_TO_OBJECT does not have string type")
		}
	}
	return distinctObject(members)
}
