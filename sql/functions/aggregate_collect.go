package functions

import (
	"fmt"
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// The aggregates that keep their values: in a string, an array or an object.
func init() {
	define("Aggregate",
		Function{
			Name: "LISTAGG", Kind: Aggregate, Takes: Distinct | WithinGroup | WholePartition, Args: "[DISTINCT] x [, delimiter]",
			Doc:      "The values that are not NULL as one string, in the order of WITHIN GROUP.",
			Examples: []Example{{"LISTAGG(n, '-') WITHIN GROUP (ORDER BY n) FROM VALUES (10), (NULL), (9) t(n)", "9-10"}},
			Overloads: []Overload{{
				Params: params(convertibleTo(textType), text.constant().or("")),
				Result: func(c *Call) (types.Type, error) {
					joined := textType
					joined.Collation = c.ArgType(0).Collation
					return joined, checkDistinctOrder(c)
				},
				SQL: growing(func(l *Lowering) string {
					return l.joined(func(x string) string { return l.Out.Cast(x, l.ArgType(0), types.VarcharOf(types.MaxVarcharLength)) }, l.SQL[1])
				}),
			}},
		},
		Function{
			Name: "ARRAY_AGG", Aliases: []string{"ARRAYAGG"}, Kind: Aggregate, Takes: Distinct | WithinGroup, Args: "[DISTINCT] x",
			Doc:      "The values that are not NULL as an array, in the order of WITHIN GROUP.",
			Examples: []Example{{"ARRAY_AGG(s) WITHIN GROUP (ORDER BY s DESC) FROM VALUES ('a'), (NULL), ('b') t(s)", `["b","a"]`}},
			Overloads: []Overload{{
				Params: params(convertibleTo(variantType)), SQL: growing((*Lowering).gathered),
				Result: func(c *Call) (types.Type, error) {
					if c.Over != nil && len(c.Over.Order) > 0 && (c.Distinct || c.WithinGroup != nil) {
						return arrayType, sqlerr.InvalidStatement.New("ARRAY_AGG takes neither DISTINCT nor WITHIN GROUP when its window has ORDER BY.")
					}
					return arrayType, checkDistinctOrder(c)
				},
			}},
		},
		Function{
			Name: "ARRAY_UNIQUE_AGG", Kind: Aggregate, Takes: WholePartition, Args: "x", Doc: "The distinct values that are not NULL as an array.",
			Examples:  []Example{{"ARRAY_UNIQUE_AGG(n) FROM VALUES (5), (NULL), (5) t(n)", "[5]"}},
			Overloads: []Overload{{Params: params(convertibleTo(variantType)), Result: distinctly(returns(arrayType)), SQL: growing((*Lowering).gathered)}},
		},
		Function{
			Name: "ARRAY_UNION_AGG", Kind: Aggregate, Takes: WholePartition, Args: "array",
			Doc:       "The union of arrays, with each value as often as the array that has most of it.",
			Examples:  []Example{{"ARRAY_UNION_AGG(IFF(n = 1, [4, 4], [4, 6])) FROM VALUES (1), (2) t(n)", "[4,4,6]"}},
			Overloads: []Overload{{Params: params(array), Result: distinctly(like(0)), SQL: reduced(multisetUnion)}},
		},
		Function{
			Name: "OBJECT_AGG", Aliases: []string{"OBJECTAGG"}, Kind: Aggregate, Takes: Distinct | WholePartition, Args: "key, value",
			Doc:      "An object of the pairs in which neither is NULL. A key may not repeat.",
			Examples: []Example{{"OBJECT_AGG(k, n) FROM VALUES ('y', 2), ('x', 1), ('z', NULL) t(k, n)", `{"x":1,"y":2}`}},
			Overloads: []Overload{{Params: params(text, variant), Result: returns(objectType), SQL: func(l *Lowering) string {
				pair := "'[' || " + l.Out.ToJSON(l.SQL[0], l.ArgType(0)) + " || ',' || " + l.SQL[1] + " || ']'"
				return l.reduce(bracketed("coalesce("+l.agg("string_agg", pair, "','")+", '')"), objectOfPairs)
			}}},
		},
		Function{
			Name: "ARRAY_SUM", Kind: Aggregate, Takes: WholePartition, Args: "array", Doc: "The sums, place by place, of ARRAY(FLOAT) values of one length.",
			Examples: []Example{{"ARRAY_SUM([n, 1]::ARRAY(FLOAT))[0] FROM VALUES (2), (5) t(n)", "7"}},
			Overloads: []Overload{{Params: params(array), SQL: reduced(sumArrays), Result: func(c *Call) (types.Type, error) {
				if elem := c.ArgType(0).Elem; elem == nil || elem.Kind != types.Float {
					return types.Type{}, argumentTypes(c.Call)
				}
				return c.ArgType(0), nil
			}}},
		},
		extremeBy("MIN", "least", "b", `["b","c"]`),
		extremeBy("MAX", "greatest", "a", `["a","c"]`),
	)
}

// convertibleTo accepts, unconverted, whatever can be cast to a type.
func convertibleTo(to types.Type) Param {
	return Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
		if !value.CanCast(arg.Type(), to) {
			return arg.Type(), -1
		}
		return arg.Type(), 0
	}}
}

// distinctly makes a call DISTINCT.
func distinctly(result resultFunc) resultFunc {
	return func(c *Call) (types.Type, error) {
		c.Distinct = true
		return result(c)
	}
}

// checkDistinctOrder allows DISTINCT values to be ordered only by themselves.
func checkDistinctOrder(c *Call) error {
	if c.Distinct && slices.ContainsFunc(c.WithinGroup, func(key plan.SortKey) bool { return !plan.Equal(key.Expr, c.Args[0]) }) {
		return sqlerr.NotGrouped.New("The key of WITHIN GROUP is not a valid order by expression: with DISTINCT it must be the argument of %s", c.Name)
	}
	return nil
}

// joined spells each value of the first argument that is not NULL, and joins them.
func (l *Lowering) joined(spell func(string) string, delimiter string) string {
	if !l.Distinct {
		return "coalesce(" + l.agg("string_agg", spell(l.SQL[0]), delimiter) + ", '')"
	}
	// DuckDB would compare and order the spellings, so the values are made distinct first.
	direction := "'ASC'"
	if l.WithinGroup != nil && l.WithinGroup[0].Desc {
		direction = "'DESC'"
	}
	element, index := l.Out.Name(), l.Out.Name()
	sorted := func(x string) string { return "list_sort(list(DISTINCT " + x + ")" + l.Window + ", " + direction + ")" }
	values, each := sorted(l.SQL[0]), element
	if lower.HasKey(l.ArgType(0)) {
		keyed := sorted("struct_pack(k := " + l.key(0) + ", v := " + l.SQL[0] + ")")
		values = l.Out.Fill(fmt.Sprintf("list_filter($1, lambda %[1]s, %[2]s: %[1]s.k IS DISTINCT FROM $1[%[2]s - 1].k)", element, index), keyed)
		each = element + ".v"
	}
	return fmt.Sprintf("coalesce(list_aggregate(list_transform(%s, lambda %s: %s), 'string_agg', %s), '')", values, element, spell(each), delimiter)
}

func bracketed(elements string) string { return "('[' || " + elements + " || ']')" }

// gathered is the first argument's values, but for NULL, as an ARRAY.
func (l *Lowering) gathered() string {
	return bracketed(l.joined(func(x string) string { return l.Out.ToJSON(x, l.ArgType(0)) }, "','"))
}

// reducer computes an aggregate's result from the elements that were gathered for it.
type reducer func(c *Call, elements []value.JSON) (value.Value, error)

// reduce finishes an aggregate in Go, from the SQL of an ARRAY.
func (l *Lowering) reduce(array string, finish reducer) string {
	return l.Out.Call(&lower.Kernel{Args: []types.Type{arrayType}, Result: l.Typ, Row: l.sizeChecked(func(args []value.Value) (value.Value, error) {
		return finish(l.Call, args[0].(value.JSON).Elements())
	})}, array)
}

// reduced is the SQL of an aggregate that Go computes from all the values of its first argument.
func reduced(finish reducer) func(*Lowering) string {
	return func(l *Lowering) string { return l.reduce(l.gathered(), finish) }
}

func multisetUnion(_ *Call, arrays []value.JSON) (value.Value, error) {
	var union []value.JSON
	most := map[string]int{}
	for _, array := range arrays {
		seen := map[string]int{}
		for _, element := range array.Elements() {
			key := elementKey(element)
			if seen[key]++; seen[key] > most[key] && element != value.JSONUndefined {
				most[key]++
				union = append(union, element)
			}
		}
	}
	return value.ArrayOf(union), nil
}

func sumArrays(_ *Call, arrays []value.JSON) (value.Value, error) {
	if len(arrays) == 0 {
		return nil, nil
	}
	sums := make(value.Array, len(arrays[0].Elements()))
	for _, array := range arrays {
		terms := array.Decode().(value.Array)
		if len(terms) != len(sums) {
			return nil, sqlerr.InvalidArgument.New("Input to ARRAY_SUM has mismatched lengths: expected %d but got %d", len(sums), len(terms))
		}
		for i, term := range terms {
			if f, ok := floatOf(term); ok {
				sum, _ := sums[i].(float64)
				sums[i] = sum + f
			}
		}
	}
	return value.ToJSON(sums), nil
}

func objectOfPairs(_ *Call, pairs []value.JSON) (value.Value, error) {
	members := make([]value.Member, len(pairs))
	for i, pair := range pairs {
		parts := pair.Elements()
		members[i] = value.Member{Key: parts[0].Decode().(string), Value: parts[1]}
	}
	return boxed(distinctObject(members))
}

func extremeBy(name, extreme, one, two string) Function {
	const rows, mostValues = " FROM VALUES ('a', 9), ('b', 1), ('c', 4), ('d', NULL) t(s, n)", 1000
	rank := func(l *Lowering) string { return l.Out.Key(l.present(1), l.ArgType(1)) }
	return Function{
		Name: name + "_BY", Kind: Aggregate, Takes: WholePartition, Args: "x, key [, count]",
		Doc:      "x in the row with the " + extreme + " key, or an array of x in count such rows.",
		Examples: []Example{{name + "_BY(s, n)" + rows, one}, {name + "_BY(s, n, 2)" + rows, two}},
		Overloads: []Overload{
			{Params: params(anything, anything), Result: like(0), SQL: func(l *Lowering) string {
				return l.agg("arg_"+name+"_null", l.SQL[0], rank(l))
			}},
			{
				Params: params(convertibleTo(variantType), anything, integer.constant()), Result: upTo(2, mostValues, returns(arrayType)),
				SQL: growing(func(l *Lowering) string {
					element := "coalesce(" + l.Out.ToJSON(l.SQL[0], l.ArgType(0)) + ", " + lower.String(string(value.JSONUndefined)) + ")"
					return bracketed("array_to_string(" + l.agg("arg_"+name, element, rank(l), l.SQL[2]) + ", ',')")
				}),
			},
		},
	}
}
