package functions

import (
	"fmt"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// The arguments of FLATTEN.
const (
	flattenInput = iota
	flattenPath
	flattenOuter
	flattenRecursive
	flattenMode
)

// The first columns of FLATTEN.
const (
	flattenKeyColumn = iota
	flattenPathColumn
	flattenIndexColumn
)

func init() {
	define("Table",
		Function{
			Name: "FLATTEN", Kind: Table, Args: "INPUT => x [, PATH => path] [, OUTER => bool] [, RECURSIVE => bool] [, MODE => 'OBJECT' | 'ARRAY' | 'BOTH']",
			Doc:      "A row for each element or member: SEQ, KEY, PATH, INDEX, VALUE and THIS.",
			Examples: []Example{{"path || '=' || value FROM TABLE(FLATTEN({'a': [4, 5]}, 'a')) ORDER BY index", "a[0]=4; a[1]=5"}},
			Overloads: []Overload{{
				Params: params(
					only(types.Variant, types.Array, types.Object, types.Map).named("INPUT"), text.constant().or("").named("PATH"),
					boolean.constant().or(false).named("OUTER"), boolean.constant().or(false).named("RECURSIVE"), text.constant().or("BOTH").named("MODE")),
				Result: prepareFlatten, Columns: flattenColumns, Rows: flattenRows,
			}},
		},
	)
}

// KeepsEmptyInput reports whether a table function gives a row even for an input that has none to give.
func KeepsEmptyInput(call *plan.Call) bool {
	return call.Name == "FLATTEN" && constant(call.Args[flattenOuter]) == true
}

// flattening is a call's constant options.
type flattening struct {
	path            string
	objects, arrays bool
	recursive       bool
}

func flatteningOf(c *Call) flattening {
	path, _ := c.Const(flattenPath).(string)
	mode, _ := c.Const(flattenMode).(string)
	mode = strings.ToUpper(mode)
	return flattening{
		path: path, objects: mode == "OBJECT" || mode == "BOTH", arrays: mode == "ARRAY" || mode == "BOTH",
		recursive: c.Const(flattenRecursive) == true,
	}
}

// prepareFlatten follows PATH, so that the lowering starts at the value to expand.
func prepareFlatten(c *Call) (types.Type, error) {
	options := flatteningOf(c)
	if !options.objects && !options.arrays {
		return types.Type{}, sqlerr.InvalidStatement.New("Bad flattening mode '%v' (not 'BOTH', 'ARRAY', or 'OBJECT')", c.Const(flattenMode))
	}
	if options.path != "" {
		c.Args[flattenInput] = c.apply("GET_PATH", c.Args[flattenInput], c.Args[flattenPath])
	}
	if t := c.ArgType(flattenInput); !t.IsJSON() || t.Fields != nil || t.IsStructured() && options.recursive {
		return types.Type{}, argumentTypes(c.Call)
	}
	return types.Type{}, nil
}

func flattenColumns(c *Call) []types.Field {
	input, key, element, this := c.ArgType(flattenInput), textType, variantType, variantType
	if input.Elem != nil {
		element, this = *input.Elem, input
	}
	if input.Key != nil {
		key = *input.Key
	}
	return []types.Field{
		{Name: "KEY", Type: key}, {Name: "PATH", Type: textType}, {Name: "INDEX", Type: indexType},
		{Name: "VALUE", Type: element}, {Name: "THIS", Type: this},
	}
}

// plainKey matches the keys that a path spells without brackets.
const plainKey = `[A-Za-z_][A-Za-z0-9_]*`

func flattenRows(l *Lowering) Rows {
	options, input := flatteningOf(l.Call), l.SQL[flattenInput]
	if options.recursive {
		return recursiveRows(l, options)
	}
	if l.Unread[flattenKeyColumn] && l.Unread[flattenPathColumn] && !l.Outer && !l.ArgType(flattenInput).IsStructured() {
		return unnamedRows(l, options)
	}
	list := "CASE WHEN false THEN NULL"
	if options.arrays {
		list += ` WHEN starts_with($1, '[') THEN list_transform(json_extract($1, '$[*]'), lambda item, place:` +
			` struct_pack(v := coalesce(CAST(item AS VARCHAR), 'null'), k := CAST(NULL AS VARCHAR), i := place - 1))`
	}
	if options.objects {
		list += ` WHEN starts_with($1, '{') THEN list_transform(list_zip(json_extract($1, '$.*'), json_keys($1)), lambda item:` +
			` struct_pack(v := coalesce(CAST(item[1] AS VARCHAR), 'null'), k := item[2], i := CAST(NULL AS BIGINT)))`
	}
	list = l.Out.Fill(list+" END", input)
	if !l.ArgType(flattenInput).IsStructured() {
		list = "list_filter(" + list + ", lambda item: item.v <> " + lower.String(string(value.JSONUndefined)) + ")"
	}
	fields, prefix, dot := flattenColumns(l.Call), lower.String(options.path), "'.'"
	if options.path == "" {
		dot = "''"
	}
	return Rows{List: list, Columns: func(element, _ string) []string {
		path := fmt.Sprintf(`%s || CASE WHEN %s.i IS NOT NULL THEN '[' || %[2]s.i || ']' WHEN %[2]s.k IS NULL THEN ''`+
			` WHEN regexp_full_match(%[2]s.k, '%s') THEN %s || %[2]s.k ELSE '[''' || %[2]s.k || ''']' END`, prefix, element, plainKey, dot)
		member := element + ".v"
		if l.ArgType(flattenInput).IsStructured() {
			member = fmt.Sprintf("CASE WHEN %s NOT IN ('null', %s) THEN %[1]s END", member, lower.String(string(value.JSONUndefined)))
		}
		return []string{l.Out.Cast(element+".k", textType, fields[0].Type), path, element + ".i", l.Out.Cast(member, variantType, fields[3].Type), input}
	}}
}

// unnamedRows serves a query that reads neither KEY nor PATH, and so needs no struct for each row.
func unnamedRows(l *Lowering, options flattening) Rows {
	input := l.SQL[flattenInput]
	// Reaching into the document spares printing the input, only to parse it again.
	document, path := input, "$"
	if column, within := PathInColumn(l.Args[flattenInput]); column != nil {
		document, path = l.Column(column), within
	}
	// Each wildcard finds nothing in a value of another kind.
	find := func(wildcard string) string {
		return "json_extract(" + document + ", " + lower.String(path+wildcard) + ")"
	}
	list := find("[*]")
	if !options.arrays {
		list = find(".*")
	} else if options.objects {
		list = fmt.Sprintf("invoke(lambda %s: CASE WHEN len(%[1]s) > 0 THEN %[1]s ELSE %s END, %s)", l.Out.Name(), find(".*"), list)
	}
	member := func(element string) string { return "coalesce(CAST(" + element + " AS VARCHAR), 'null')" }
	indexed := !l.Unread[flattenIndexColumn]
	return Rows{
		List: list, Indexed: indexed,
		Keep: func(element string) string { return member(element) + " <> " + undefinedSQL },
		Columns: func(element, index string) []string {
			place := "NULL"
			if indexed {
				place = l.Out.Fill("CASE WHEN starts_with($1, '[') THEN $2 - 1 END", input, index)
			}
			return []string{"NULL", "NULL", place, member(element), input}
		},
	}
}
