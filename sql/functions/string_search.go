package functions

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define(stringFamily,
		containment("CONTAINS", "contains", "anywhere", "ac", func(f finder, s, sub string) bool {
			start, _ := f.find(s, sub)
			return start >= 0
		}),
		containment("STARTSWITH", "starts_with", "at its start", "gla", func(f finder, s, sub string) bool {
			start, _ := f.find(s, sub)
			return start == 0
		}),
		containment("ENDSWITH", "ends_with", "at its end", "ier", finder.hasSuffix),
		Function{
			Name: "POSITION", Aliases: []string{"CHARINDEX"}, Args: "part, subject [, start]",
			Doc:      "Where the part first occurs, counting from 1, or 0. Also written `POSITION(part IN subject)`.",
			Examples: []Example{{"POSITION('s', 'crevasses', 8)", "9"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{
					Params: params(p, p, integer.or(1)), Result: collatingIf(locatable, returns(positionType)),
					Go: func(c *Call) lower.RowFunc { return pure3(finderOf(c).position)(c) },
					SQL: unlessCollated(func(l *Lowering) string {
						if start, _ := l.constInt(2); start != 1 {
							return ""
						}
						return l.fill("instr($2, $1)")
					}),
				}
			}),
		},
		Function{
			Name: "REPLACE", Args: "text, part [, replacement]", Doc: "The text with every occurrence of the part replaced, or removed.",
			Examples: []Example{{"REPLACE('a-b-c', '-', '+')", "a+b+c"}},
			Overloads: []Overload{{
				Params: params(text, text, text.or("")), Result: collatingIf(locatable, unsized), SQL: unlessCollated(replaceSQL),
				Go: func(c *Call) lower.RowFunc { return fallible3(finderOf(c).replace)(c) },
			}},
		},
		Function{
			Name: "SPLIT", Args: "text, separator", Doc: "The parts between separators, as an array. An empty separator does not split.",
			Examples: []Example{{"SPLIT('a,,b', ',')", `["a","","b"]`}},
			Overloads: []Overload{{
				Params: params(text, text), Result: collatingIf(locatable, returns(arrayType)),
				SQL: unlessCollated(nativeWhere("$2 <> '' AND NOT contains($1, chr(1)) AND "+isShort, "to_json(string_split($1, $2))")),
				Go: func(c *Call) lower.RowFunc {
					f := finderOf(c)
					return pure2(func(s, separator string) value.JSON { return arrayOfText(f.split(s, separator)) })(c)
				},
			}},
		},
		Function{
			Name: "SPLIT_PART", Args: "text, separator, part", Doc: "One of the parts between separators, counting from 1, or from the end if negative; '' if there is none.",
			Examples: []Example{{"SPLIT_PART('a.b.c', '.', -1)", "c"}},
			Overloads: []Overload{{
				Params: params(text, text, integer), Result: collatingIf(locatable, like(0)), SQL: unlessCollated(splitPartSQL),
				Go: func(c *Call) lower.RowFunc { return pure3(finderOf(c).part)(c) },
			}},
		},
		Function{
			Name: "STRTOK", Args: "text [, delimiters [, part]]", Doc: "One of the tokens between any of the delimiting characters, counting from 1, or NULL.",
			Examples: []Example{{"STRTOK('ice, snow;firn', ',; ', 3)", "firn"}},
			Overloads: []Overload{{
				Params: params(text, text.or(" "), integer.or(1)), Result: uncollated(like(0)),
				Go: pure3(func(s, delimiters string, part int64) value.Value {
					if tokens := tokensOf(s, delimiters); part >= 1 && part <= int64(len(tokens)) {
						return tokens[part-1]
					}
					return nil
				}),
			}},
		},
		Function{
			Name: "STRTOK_TO_ARRAY", Args: "text [, delimiters]", Doc: "The tokens between any of the delimiting characters, as an array.",
			Examples: []Example{{"STRTOK_TO_ARRAY('a--b c', '- ')", `["a","b","c"]`}},
			Overloads: []Overload{{
				Params: params(text, text.or(" ")), Result: uncollated(returns(arrayType)),
				Go: pure2(func(s, delimiters string) value.JSON { return arrayOfText(tokensOf(s, delimiters)) }),
			}},
		},
	)
}

func tokensOf(s, delimiters string) []string {
	return strings.FieldsFunc(s, func(c rune) bool { return strings.ContainsRune(delimiters, c) })
}

func arrayOfText(parts []string) value.JSON {
	elements := make([]value.JSON, len(parts))
	for i, part := range parts {
		elements[i] = value.ToJSON(part)
	}
	return value.ArrayOf(elements)
}

// finder looks for substrings under a collation, or by their bytes if rules is nil.
type finder struct{ rules *collation.Rules }

func finderOf(c *Call) finder {
	if spec := c.collationSpec(); spec != "" {
		return finder{collation.Of(spec)}
	}
	return finder{}
}

// locatable reports whether a collation says where a substring starts and ends.
func locatable(rules *collation.Rules) bool { return rules.Searchable() && !rules.Trims() }

func (f finder) find(s, sub string) (start, end int) {
	if f.rules != nil {
		return f.rules.Find(s, sub)
	}
	start = strings.Index(s, sub)
	return start, start + len(sub)
}

func (f finder) hasSuffix(s, sub string) bool {
	if f.rules == nil || sub == "" {
		return strings.HasSuffix(s, sub)
	}
	for {
		start, end := f.find(s, sub)
		if start < 0 || start == end || end == len(s) {
			return start >= 0
		}
		_, size := utf8.DecodeRuneInString(s[start:])
		s = s[start+size:]
	}
}

func (f finder) position(sub, s sequence, from int64) int64 {
	skipped := max(from, 1) - 1
	rest := s.drop(skipped)
	start, _ := f.find(rest.data, sub.data)
	if start < 0 || skipped > s.length() {
		return 0
	}
	return skipped + rest.with(rest.data[:start]).length() + 1
}

func (f finder) split(s, separator string) []string {
	var parts []string
	for {
		// An empty separator, or one that the collation ignores, does not split.
		start, end := f.find(s, separator)
		if start < 0 || start == end {
			break
		}
		parts, s = append(parts, s[:start]), s[end:]
	}
	return append(parts, s)
}

// shortReplacement is the longest whose result may be built before it is measured. The engine takes that memory beyond its limit.
const shortReplacement = 64

func replaceSQL(l *Lowering) string {
	const template = "replace($1, $2, $3)"
	if replacement, known := l.Const(2).(string); known && len(replacement) <= shortReplacement {
		return growing(native(template))(l)
	}
	return nativeWhere("strlen($1) * strlen($3) < 1e8", template)(l)
}

func (f finder) replace(s, sub, replacement string) (string, error) {
	parts := f.split(s, sub)
	if err := checkSize("REPLACE", int64(len(parts)-1), len(replacement)); err != nil {
		return "", err
	}
	return strings.Join(parts, replacement), nil
}

func (f finder) part(s, separator string, n int64) string {
	parts := f.split(s, separator)
	if n < 0 {
		n += int64(len(parts))
	} else if n > 0 {
		n--
	}
	if n < 0 || n >= int64(len(parts)) {
		return ""
	}
	return parts[n]
}

func splitPartSQL(l *Lowering) string {
	separator, _ := l.Const(1).(string)
	part, ok := l.constInt(2)
	if separator == "" || !ok || part == 0 || part > math.MaxInt32 || part < math.MinInt32 {
		return ""
	}
	return l.fill(fmt.Sprintf("CASE WHEN $1 IS NOT NULL THEN split_part($1, $2, %d) END", part))
}

func containment(name, nativeName, where, part string, holds func(f finder, s, sub string) bool) Function {
	return Function{
		Name: name, Args: "subject, part", Doc: "Whether the subject has the part " + where + ".",
		Examples: []Example{{name + "('glacier', '" + part + "')", "true"}},
		Overloads: textOrBinary(func(p Param) Overload {
			return Overload{
				Params: params(p, p), Result: collatingIf((*collation.Rules).Searchable, returns(booleanType)),
				SQL: unlessCollated(native(nativeName + "($1, $2)")),
				Go: func(c *Call) lower.RowFunc {
					f := finderOf(c)
					return pure2(func(s, sub sequence) bool {
						if f.rules != nil {
							return holds(f, f.rules.Trim(s.data), f.rules.Trim(sub.data))
						}
						return holds(f, s.data, sub.data)
					})(c)
				},
			}
		}),
	}
}
