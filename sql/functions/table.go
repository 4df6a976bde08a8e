package functions

import (
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

var indexType = types.Of(types.Number).Narrowed()

func init() {
	define("Table",
		Function{
			Name: "SPLIT_TO_TABLE", Kind: Table, Args: "text, delimiter", Doc: "A row for each part of the text: SEQ, INDEX from 1, and VALUE.",
			Examples: []Example{{"value FROM TABLE(SPLIT_TO_TABLE('x+y', '+')) ORDER BY index", "x; y"}},
			Overloads: []Overload{{Params: params(text, text), Columns: partColumns, Rows: func(l *Lowering) Rows {
				return partRows(l.fill("CASE WHEN $2 = '' THEN list_filter([$1], lambda part: part IS NOT NULL) WHEN $2 IS NOT NULL THEN string_split($1, $2) END"))
			}}},
		},
		Function{
			Name: "STRTOK_SPLIT_TO_TABLE", Kind: Table, Args: "text [, delimiters]", Doc: "A row for each token between any of the delimiter characters: SEQ, INDEX from 1, and VALUE.",
			Examples: []Example{{"value FROM TABLE(STRTOK_SPLIT_TO_TABLE('x;;y z', '; ')) ORDER BY index", "x; y; z"}},
			Overloads: []Overload{{Params: params(text, text.or(" ")), Columns: partColumns, Rows: func(l *Lowering) Rows {
				const joined = "string_split(translate($1, $2, repeat($2[1], length($2))), $2[1])"
				return partRows(l.fill("list_filter(CASE WHEN $2 = '' THEN [$1] WHEN $2 IS NOT NULL THEN " + joined + " END, lambda part: part <> '')"))
			}}},
		},
		Function{
			Name: "GENERATOR", Kind: Table, Args: "ROWCOUNT => count", Doc: "That many rows of no columns. TIMELIMIT is accepted only beside ROWCOUNT, and never cuts the rows short.",
			Examples: []Example{{"COUNT(*) FROM TABLE(GENERATOR(ROWCOUNT => 12))", "12"}},
			Overloads: []Overload{{
				Params: params(integer.constant().or(nil).named("ROWCOUNT"), integer.constant().or(nil).named("TIMELIMIT")),
				Result: func(c *Call) (types.Type, error) {
					if c.Const(0) == nil && c.Const(1) != nil {
						return types.Type{}, sqlerr.Unsupported(sqlerr.Pos{}, "GENERATOR with TIMELIMIT and no ROWCOUNT")
					}
					return types.Type{}, nil
				},
			}},
		},
	)
	define("", Function{Name: "one row", Kind: Table, Overloads: []Overload{{Params: params(anything), Rows: func(l *Lowering) Rows {
		return Rows{List: "[" + l.SQL[0] + "]", Columns: func(element, _ string) []string { return []string{element} }}
	}}}})
}

// GeneratorRows returns how many rows a call of GENERATOR makes.
func GeneratorRows(call *plan.Call) int64 {
	if count := constant(call.Args[0]); count != nil {
		return max(intOf(count), 0)
	}
	return 0
}

func partColumns(*Call) []types.Field {
	return []types.Field{{Name: "INDEX", Type: indexType}, {Name: "VALUE", Type: textType}}
}

func partRows(list string) Rows {
	return Rows{List: list, Indexed: true, Columns: func(element, index string) []string { return []string{index, element} }}
}
