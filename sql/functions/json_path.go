package functions

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// container is anything that has members, structured or not.
var container = only(types.Variant, types.Object, types.Array, types.Map)

func init() {
	define(jsonFamily,
		Function{
			Name: "GET", Args: "container, key", Doc: "An array's element, counting from 0, or an object's or a map's value. Also written `x[key]` and `x:key`.",
			Examples: []Example{{"GET([5, 6, 7], 1)", "6"}},
			Overloads: []Overload{
				{Params: params(container, text), Result: memberResult, SQL: memberSQL, Go: memberGo(memberByKey)},
				{Params: params(container, integer), Result: memberResult, SQL: memberSQL, Go: memberGo(memberByKey)},
			},
		},
		Function{
			Name: "GET_IGNORE_CASE", Args: "object, key", Doc: "The value for a key, or else for one that differs only in case.",
			Examples: []Example{{"GET_IGNORE_CASE({'Depth': 40}, 'DEPTH')", "40"}},
			Overloads: []Overload{{
				Params: params(only(types.Variant, types.Object, types.Map), text), Result: memberResult, Go: memberGo(memberIgnoringCase),
				Rewrite: func(c *Call) (plan.Expr, error) {
					key, _ := c.Const(1).(string)
					fields := c.ArgType(0).Fields
					i := slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, key) })
					if i < 0 || types.FieldIndex(fields, key) >= 0 {
						return nil, nil
					}
					return c.apply("GET", c.Args[0], Text(fields[i].Name)), nil
				},
			}},
		},
		Function{
			Name: "GET_PATH", Args: "container, path", Doc: "The value at a path such as `a.b[0]`.",
			Examples: []Example{{"GET_PATH({'a': {'b': [8, 9]}}, 'a.b[1]')", "9"}},
			Overloads: []Overload{{Params: params(container, text), Rewrite: rewritePath, Result: returns(variantType), Go: func(c *Call) lower.RowFunc {
				parse := memoized(parsePath)
				return fallible2(func(j value.JSON, path string) (value.JSON, error) {
					steps, err := parse(path)
					for _, step := range steps {
						j = memberByKey(j, step)
					}
					return j, err
				})(c)
			}}},
		},
		Function{
			Name: "JSON_EXTRACT_PATH_TEXT", Args: "json, path", Doc: "The value at a path in JSON text, as text.",
			Examples: []Example{{`JSON_EXTRACT_PATH_TEXT('{"a": ["x", "y"]}', 'a[1]')`, "y"}},
			Overloads: rewriteAs(params(text, text), func(c *Call) plan.Expr {
				return c.cast(c.apply("GET_PATH", c.apply("PARSE_JSON", c.Args[0]), c.Args[1]), textType)
			}),
		},
	)
}

func noSuchField(c *Call, key any) error {
	return sqlerr.NoSuchField.New("Function %s: expected structured object to contain field %v but it did not.", c.Name, key)
}

// memberResult is VARIANT, or the declared type of a structured value's member.
func memberResult(c *Call) (types.Type, error) {
	t, byIndex := c.ArgType(0), c.ArgType(1).Kind == types.Number
	switch index, _ := c.constInt(1); {
	case t.Kind == types.Map:
		c.Args[1] = c.mapKey(c.Args[1], t)
		return *t.Elem, nil
	case index < 0:
		return t, sqlerr.ExtractionPath.New("Invalid extraction path '%d': array index %[1]d is out of range; expected non-negative value up to 2,147,483,647.", index)
	case !t.IsStructured():
		return variantType, nil
	case t.Elem != nil:
		if !byIndex && c.Const(1) != nil {
			return t, argumentTypes(c.Call)
		}
		c.Args[1] = c.Env.Convert(c.Args[1], int64Type)
		return *t.Elem, nil
	case byIndex:
		return t, argumentTypes(c.Call)
	}
	key, err := c.fieldName(1)
	if err != nil {
		return t, err
	}
	if i := types.FieldIndex(t.Fields, key); i >= 0 {
		return t.Fields[i].Type, nil
	}
	return t, noSuchField(c, key)
}

// mapKey returns a key as the text under which a map of type t stores it.
func (c *Call) mapKey(key plan.Expr, t types.Type) plan.Expr {
	if t.Key.Kind == types.Number {
		key = c.cast(key, types.Of(types.Number))
	}
	return c.cast(key, textType)
}

func memberByKey(j value.JSON, key value.Value) value.JSON {
	if name, ok := key.(string); ok {
		return j.Get(name)
	}
	return j.Index(int(intOf(key)))
}

func memberIgnoringCase(j value.JSON, key value.Value) value.JSON {
	found := value.JSONUndefined
	for _, m := range j.Members() {
		if m.Key == key {
			return m.Value
		} else if found == value.JSONUndefined && strings.EqualFold(m.Key, key.(string)) {
			found = m.Value
		}
	}
	return found
}

func memberGo(find func(value.JSON, value.Value) value.JSON) func(*Call) lower.RowFunc {
	return func(c *Call) lower.RowFunc {
		convert := value.Caster(variantType, c.Typ, c.Env.Settings)
		bounded := c.ArgType(0).Kind == types.Array && c.ArgType(0).IsStructured()
		return fallible2(func(j value.JSON, key value.Value) (value.Value, error) {
			found := find(j, key)
			if bounded && found == value.JSONUndefined {
				if index, size := intOf(key), len(j.Elements()); index < 0 || index >= int64(size) {
					return nil, sqlerr.InvalidArgument.New("Array index %d is out of bounds for a structured array of size %d", index, size)
				}
			}
			return convert(found.OrNull())
		})(c)
	}
}

// nativeStep returns a constant key or index in DuckDB's path syntax, or "" if that cannot say it.
func nativeStep(key plan.Expr) string {
	switch key := constant(key).(type) {
	case string:
		if key != "" && !strings.ContainsAny(key, "\"\\*\x00") {
			return `."` + key + `"`
		}
	case value.Decimal:
		if intOf(key) <= math.MaxInt32 {
			return "[" + key.String() + "]"
		}
	}
	return ""
}

// JoinSteps returns nested calls of GET with constant keys as one with all the keys,
// whose SQL parses the document once. It returns any other call as it is.
func JoinSteps(call *plan.Call) *plan.Call {
	var keys []plan.Expr
	var subject plan.Expr
	for step, ok := call, true; ok && isStep(step); step, ok = step.Args[0].(*plan.Call) {
		keys, subject = append(keys, step.Args[1]), step.Args[0]
	}
	if len(keys) < 2 {
		return call
	}
	joined := *call
	joined.Args = append(keys, subject)
	slices.Reverse(joined.Args)
	return &joined
}

func isStep(c *plan.Call) bool {
	return c.Name == "GET" && !c.Args[0].Type().IsStructured() && nativeStep(c.Args[1]) != ""
}

func nativePath(keys []plan.Expr) string {
	steps := make([]string, len(keys))
	for i, key := range keys {
		steps[i] = nativeStep(key)
	}
	return "$" + strings.Join(steps, "")
}

// PathInColumn returns the column and the path that x reads, or nil if x is anything else.
func PathInColumn(x plan.Expr) (*plan.Column, string) {
	call, ok := x.(*plan.Call)
	if !ok || !isStep(call) {
		return nil, ""
	}
	call = JoinSteps(call)
	column, _ := call.Args[0].(*plan.Column)
	return column, nativePath(call.Args[1:])
}

// PathsInColumns calls visit with each path into a column that x reads.
func PathsInColumns(x plan.Expr, visit func(*plan.Column, string)) {
	if call, ok := x.(*plan.Call); ok {
		x = JoinSteps(call)
	}
	if column, path := PathInColumn(x); column != nil {
		visit(column, path)
	}
	for _, operand := range plan.Operands(x) {
		PathsInColumns(*operand, visit)
	}
}

func memberSQL(l *Lowering) string {
	path, step, t := nativePath(l.Args[1:]), nativeStep(l.Args[len(l.Args)-1]), l.ArgType(0)
	if step == "" || t.Kind == types.Array && t.IsStructured() {
		return ""
	}
	sql := "CAST(" + cmp.Or(l.Extracted, "json_extract("+l.SQL[0]+", "+lower.String(path)+")") + " AS VARCHAR)"
	if step[0] == '[' {
		sql = l.definedOrNull(sql)
	}
	return l.Out.Cast(sql, variantType, l.Typ)
}

// undefinedSQL is an array's SQL NULL.
var undefinedSQL = lower.String(string(value.JSONUndefined))

// definedOrNull turns an element of an array into a VARIANT, evaluating it once.
func (l *Lowering) definedOrNull(element string) string {
	name := l.Out.Name()
	return "invoke(lambda " + name + ": nullif(" + name + ", " + undefinedSQL + "), " + element + ")"
}

func rewritePath(c *Call) (plan.Expr, error) {
	path, known := c.Const(1).(string)
	if !known {
		if c.ArgType(0).IsStructured() {
			return nil, sqlerr.NotConstant.New("argument 2 to function GET_PATH needs to be constant")
		}
		return nil, nil
	}
	steps, err := parsePath(path)
	result := c.Args[0]
	for _, step := range steps {
		if key, ok := step.(string); ok {
			result = c.apply("GET", result, Text(key))
		} else {
			result = c.apply("GET", result, Number(step.(value.Decimal)))
		}
	}
	return result, err
}

var pathStep = regexp.MustCompile(`^(?:[.:]"((?:[^"]|"")*)"|[.:]([^.:\[\]"']+)|\[\s*(\d{1,10})\s*\]|\[\s*'([^']*)'\s*\]|\[\s*"([^"]*)"\s*\])`)

// parsePath reads a path into its keys, which are strings, and its indexes.
func parsePath(path string) ([]value.Value, error) {
	rest := path
	if !strings.HasPrefix(path, "[") {
		rest = "." + path
	}
	var steps []value.Value
	for rest != "" {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return nil, sqlerr.ExtractionPath.New("Invalid extraction path '%s': invalid token at position %d.", path, max(len(path)-len(rest), 0))
		}
		if index, err := strconv.ParseInt(match[3], 10, 64); err == nil {
			steps = append(steps, value.Int(index))
		} else {
			steps = append(steps, strings.ReplaceAll(match[1], `""`, `"`)+match[2]+match[4]+match[5])
		}
		rest = rest[len(match[0]):]
	}
	return steps, nil
}
