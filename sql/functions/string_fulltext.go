package functions

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// SearchedTexts names the function that makes one argument for SEARCH of a list in parentheses.
const SearchedTexts = "searched texts"

var searchedType = types.ArrayOf(textType)

func init() {
	define("", Function{Name: SearchedTexts, Overloads: []Overload{{Params: params(anything.repeated()), Rewrite: searchedTexts}}})
	define(stringFamily, Function{
		Name: "SEARCH", Args: "data | (data, ...), terms [, ANALYZER => name] [, SEARCH_MODE => mode]",
		Doc:      "Whether the data has any of the words or, in the modes 'AND', 'PHRASE' and 'EXACT', all of them. UNICODE_ANALYZER is refused.",
		Examples: []Example{{"SEARCH('Fresh snow, old ice', 'ICE rock')", "true"}},
		Overloads: []Overload{{
			Params: params(anything, only(types.Varchar).constant(),
				text.or("DEFAULT_ANALYZER").constant().named("ANALYZER"), text.or("OR").constant().named("SEARCH_MODE")),
			Result: func(c *Call) (types.Type, error) {
				if !c.ArgType(0).Equal(searchedType) {
					c.Args[0] = c.apply(SearchedTexts, c.Args[0])
				}
				_, err := searchTest(c)
				return booleanType, err
			},
			Go: searchGo,
		}},
	})
}

// searchedTexts passes over the arguments that hold no text.
func searchedTexts(c *Call) (plan.Expr, error) {
	var texts []plan.Expr
	for _, arg := range c.Args {
		if t := arg.Type(); t.Kind == types.Varchar || t.Kind == types.Null || t.IsJSON() && !t.IsStructured() {
			texts = append(texts, c.Env.Convert(arg, textType))
		}
	}
	if texts == nil {
		return nil, InvalidArguments("SEARCH", c.Args...)
	}
	return c.apply("ARRAY_CONSTRUCT_STRUCTURED", texts...), nil
}

func searchGo(c *Call) lower.RowFunc {
	matches, _ := searchTest(c)
	return pure1(func(texts value.JSON) (found value.Value) {
		for _, e := range texts.Elements() {
			if s, ok := e.Decode().(string); ok {
				if matches(s) {
					return true
				}
				found = false
			}
		}
		return found
	})(c)
}

const searchDelimiters = " []<>(){};|!,'\"*&?+/:=@.-$%\\_\n\r\t"

func searchTokens(s string) []string { return tokensOf(strings.ToLower(s), searchDelimiters) }

// searchTest returns whether one text matches the call's constant arguments.
func searchTest(c *Call) (func(string) bool, error) {
	terms, _ := c.Const(1).(string)
	analyzer, _ := c.Const(2).(string)
	mode, _ := c.Const(3).(string)
	wanted := searchTokens(terms)
	test := map[string]func(string) bool{
		"OR": func(s string) bool {
			return slices.ContainsFunc(searchTokens(s), func(token string) bool { return slices.Contains(wanted, token) })
		},
		"AND": func(s string) bool {
			tokens := searchTokens(s)
			return !slices.ContainsFunc(wanted, func(token string) bool { return !slices.Contains(tokens, token) })
		},
		"PHRASE": func(s string) bool {
			return containsWords(strings.Join(searchTokens(s), " "), strings.Join(wanted, " "))
		},
		"EXACT": func(s string) bool { return containsWords(strings.ToLower(s), strings.ToLower(terms)) },
	}[strings.ToUpper(mode)]
	switch analyzer = strings.ToUpper(analyzer); {
	case test == nil:
		return nil, sqlerr.InvalidOptionValue.New("invalid value ['%s'] for parameter 'SEARCH_MODE'", mode)
	case analyzer == "NO_OP_ANALYZER":
		return func(s string) bool { return s == terms }, nil
	case analyzer == "UNICODE_ANALYZER":
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "SEARCH with UNICODE_ANALYZER")
	case analyzer != "DEFAULT_ANALYZER":
		return nil, sqlerr.InvalidOptionValue.New("invalid value ['%s'] for parameter 'ANALYZER'", analyzer)
	case len(wanted) == 0:
		return func(string) bool { return false }, nil
	}
	return test, nil
}

// containsWords reports whether s has part with a delimiter, or its own end, on each side.
func containsWords(s, part string) bool {
	s = " " + s + " "
	for from := 1; ; {
		at := strings.Index(s[from:len(s)-1], part)
		if at < 0 {
			return false
		}
		at += from
		if strings.IndexByte(searchDelimiters, s[at-1]) >= 0 && strings.IndexByte(searchDelimiters, s[at+len(part)]) >= 0 {
			return true
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		from = at + size
	}
}
