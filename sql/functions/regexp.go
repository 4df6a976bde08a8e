package functions

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	extraction := params(text, text, integer.or(1), integer.or(1), text.or("c"), integer.optional())
	define("Regular expression",
		Function{
			Name: "RLIKE", Aliases: []string{"REGEXP_LIKE", "REGEXP"}, Args: "text, pattern [, parameters]",
			Doc:      "Whether the whole text matches a POSIX pattern. The parameters are letters among c, i, m, s and e.",
			Examples: []Example{{"RLIKE('Hut 12', 'hut [0-9]+', 'i')", "true"}},
			Overloads: []Overload{{
				Params: params(text, text, text.or("c")), Result: returns(booleanType),
				SQL: func(l *Lowering) string {
					if r := l.constantRegexp(2); r != nil {
						return l.Out.Fill("regexp_full_match($1, $2)", l.SQL[0], lower.String(r.String()))
					}
					return ""
				},
				Go: withRegexp(2, func(r *posixRegexp, args []value.Value) (value.Value, error) {
					return r.matchesWhole(args[0].(string)), nil
				}),
			}},
		},
		Function{
			Name: "REGEXP_COUNT", Args: "text, pattern [, position [, parameters]]", Doc: "The number of matches.",
			Examples: []Example{{"REGEXP_COUNT('a1 b22 c333', '[0-9]+')", "3"}},
			Overloads: []Overload{{
				Params: params(text, text, integer.or(1), text.or("c")), Result: returns(countType),
				SQL: searchSQL(3, func(*Lowering, *posixRegexp) string { return "len(regexp_extract_all($1, $2))" }),
				Go: withRegexp(3, func(r *posixRegexp, args []value.Value) (value.Value, error) {
					matches, err := r.search(args[0].(string), intOf(args[2]), 1, math.MaxInt32)
					return boxed(len(matches), err)
				}),
			}},
		},
		Function{
			Name: "REGEXP_INSTR", Args: "text, pattern [, position [, occurrence [, option [, parameters [, group]]]]]",
			Doc:      "Where a match starts or, with option 1, the position just past it; 0 if there is none.",
			Examples: []Example{{"REGEXP_INSTR('a1 b22', '[0-9]+', 1, 2)", "5"}},
			Overloads: []Overload{{
				Params: params(text, text, integer.or(1), integer.or(1), integer.or(0), text.or("c"), integer.optional()),
				Result: returns(countType), Go: withRegexp(5, regexpPosition),
			}},
		},
		Function{
			Name: "REGEXP_SUBSTR", Args: "text, pattern [, position [, occurrence [, parameters [, group]]]]",
			Doc:      "A match, or one of its groups; NULL if there is none.",
			Examples: []Example{{"REGEXP_SUBSTR('hut=12', '([a-z]+)=([0-9]+)', 1, 1, 'e', 2)", "12"}},
			Overloads: []Overload{{
				Params: extraction, Result: like(0), SQL: searchSQL(4, extractionSQL),
				Go: withRegexp(4, func(r *posixRegexp, args []value.Value) (value.Value, error) {
					parts, err := r.extract(args, 1)
					if len(parts) == 0 {
						return nil, err
					}
					return parts[0], nil
				}),
			}},
		},
		Function{
			Name: "REGEXP_SUBSTR_ALL", Aliases: []string{"REGEXP_EXTRACT_ALL"}, Args: "text, pattern [, position [, occurrence [, parameters [, group]]]]",
			Doc:      "The matches from an occurrence on, or one group of each, as an array.",
			Examples: []Example{{"REGEXP_SUBSTR_ALL('a1 b22', '[0-9]+')", `["1","22"]`}},
			Overloads: []Overload{{
				Params: extraction, Result: returns(arrayType),
				Go: withRegexp(4, func(r *posixRegexp, args []value.Value) (value.Value, error) {
					parts, err := r.extract(args, math.MaxInt32)
					if parts == nil {
						return nil, err
					}
					return boxed(value.ToJSON(parts), err)
				}),
			}},
		},
		Function{
			Name: "REGEXP_REPLACE", Args: "text, pattern [, replacement [, position [, occurrence [, parameters]]]]",
			Doc:      `The text with every match replaced, or one occurrence. In the replacement, \0 to \9 stand for groups.`,
			Examples: []Example{{`REGEXP_REPLACE('ice-fall', '(\\w+)-(\\w+)', '\\2 \\1')`, "fall ice"}},
			Overloads: []Overload{{
				Params: params(text, text, text.or(""), integer.or(1), integer.or(0), text.or("c")),
				Result: unsized, SQL: growing(replacementSQL), Go: withRegexp(5, regexpReplace),
			}},
		},
	)
}

// withRegexp is the Go of a function whose second argument is a pattern, with parameters at the given index.
func withRegexp(parameters int, compute func(*posixRegexp, []value.Value) (value.Value, error)) func(*Call) lower.RowFunc {
	return func(*Call) lower.RowFunc {
		compile := memoized(compileRegexp)
		return func(args []value.Value) (value.Value, error) {
			r, err := compile(regexpSource{args[1].(string), args[parameters].(string)})
			if err != nil {
				return nil, err
			}
			return compute(r, args)
		}
	}
}

// constantRegexp returns the call's pattern if it is constant and sound, and otherwise nil.
func (c *Call) constantRegexp(parameters int) *posixRegexp {
	pattern, knownPattern := c.Const(1).(string)
	letters, knownLetters := c.Const(parameters).(string)
	if !knownPattern || !knownLetters {
		return nil
	}
	r, _ := compileRegexp(regexpSource{pattern, letters})
	return r
}

// searchSQL lowers a search whose integer arguments before the parameters all have
// the default 1, and whose pattern DuckDB reads alike, to a template over $1 and $2.
func searchSQL(parameters int, template func(*Lowering, *posixRegexp) string) func(*Lowering) string {
	return func(l *Lowering) string {
		for i := 2; i < parameters; i++ {
			if n, _ := l.constInt(i); n != 1 {
				return ""
			}
		}
		r := l.constantRegexp(parameters)
		if r == nil || !r.isUnambiguous() || template(l, r) == "" {
			return ""
		}
		return l.Out.Fill(template(l, r), l.SQL[0], lower.String(r.String()))
	}
}

func extractionSQL(l *Lowering, r *posixRegexp) string {
	var given []value.Value
	if len(l.Args) > 5 {
		if given = append(given, l.Const(5)); given[0] == nil {
			return ""
		}
	}
	group, err := r.group(given)
	if err != nil || group > min(r.NumSubexp(), 9) {
		return ""
	}
	return fmt.Sprintf("CASE WHEN regexp_matches($1, $2) THEN regexp_extract($1, $2, %d) END", group)
}

func replacementSQL(l *Lowering) string {
	r := l.constantRegexp(5)
	replacement, known := l.Const(2).(string)
	position, _ := l.constInt(3)
	occurrence, knownOccurrence := l.constInt(4)
	plain := known && len(replacement) <= shortReplacement && !strings.Contains(replacement, `\`)
	if r == nil || !r.isUnambiguous() || !plain || position != 1 || !knownOccurrence || occurrence != 0 {
		return ""
	}
	return l.Out.Fill("regexp_replace($1, $2, $3, 'g')", l.SQL[0], lower.String(r.String()), l.SQL[2])
}

// search returns up to limit matches from an occurrence on, each as the byte offsets of its groups in s.
func (r *posixRegexp) search(s string, position, occurrence, limit int64) ([][]int, error) {
	switch {
	case position < 1:
		return nil, invalidParameter(position, "Position must be positive")
	case occurrence < 1:
		return nil, invalidParameter(occurrence, "Occurrence must be positive")
	case r.isEmpty, occurrence > int64(len(s))+1, position > 1 && position > int64(utf8.RuneCountInString(s))+1:
		return nil, nil
	}
	skipped := sequence{data: s}.offset(position - 1)
	matches := r.FindAllStringSubmatchIndex(s[skipped:], int(occurrence-1+limit))
	matches = matches[min(int(occurrence-1), len(matches)):]
	for _, match := range matches {
		for i, offset := range match {
			if offset >= 0 {
				match[i] += skipped
			}
		}
	}
	return matches, nil
}

// group returns the group that a call asks for, given its optional argument.
func (r *posixRegexp) group(given []value.Value) (int, error) {
	if len(given) == 0 {
		if r.extracts {
			return min(1, r.NumSubexp()), nil
		}
		return 0, nil
	}
	group := intOf(given[0])
	if group < 0 {
		return 0, invalidParameter(group, "The group must not be negative")
	}
	return int(min(group, math.MaxInt32)), nil
}

// extract takes the arguments of REGEXP_SUBSTR. A group that took no part in
// its match is NULL, and one that the pattern lacks gives no array at all.
func (r *posixRegexp) extract(args []value.Value, limit int64) (value.Array, error) {
	group, err := r.group(args[5:])
	if err != nil || group > r.NumSubexp() {
		return nil, err
	}
	s := args[0].(string)
	matches, err := r.search(s, intOf(args[2]), intOf(args[3]), limit)
	parts := make(value.Array, len(matches))
	for i, match := range matches {
		if start := match[2*group]; start >= 0 {
			parts[i] = s[start:match[2*group+1]]
		}
	}
	return parts, err
}

func regexpPosition(r *posixRegexp, args []value.Value) (value.Value, error) {
	s, option := args[0].(string), intOf(args[4])
	if option != 0 && option != 1 {
		return nil, invalidParameter(option, "Return option must be 0 or 1")
	}
	group, err := r.group(args[6:])
	if err != nil {
		return nil, err
	}
	matches, err := r.search(s, intOf(args[2]), intOf(args[3]), 1)
	if len(matches) == 0 || group > r.NumSubexp() || matches[0][2*group] < 0 {
		return boxed(0, err)
	}
	return boxed(utf8.RuneCountInString(s[:matches[0][2*group+int(option)]])+1, nil)
}

func regexpReplace(r *posixRegexp, args []value.Value) (value.Value, error) {
	s, replacement, occurrence, limit := args[0].(string), args[2].(string), intOf(args[4]), int64(1)
	if occurrence == 0 {
		occurrence, limit = 1, math.MaxInt32
	}
	matches, err := r.search(s, intOf(args[3]), occurrence, limit)
	if err != nil {
		return nil, err
	}
	var out []byte
	copied := 0
	for _, match := range matches {
		if out, err = appendReplacement(append(out, s[copied:match[0]]...), replacement, s, match); err != nil {
			return nil, err
		}
		if err := checkSize("REGEXP_REPLACE", int64(len(out)), 1); err != nil {
			return nil, err
		}
		copied = match[1]
	}
	return string(out) + s[copied:], nil
}

func appendReplacement(out []byte, replacement, s string, match []int) ([]byte, error) {
	for i := 0; i < len(replacement); i++ {
		c := replacement[i]
		if c == '\\' && i+1 < len(replacement) {
			i++
			if c = replacement[i]; c >= '0' && c <= '9' {
				at := 2 * int(c-'0')
				if at >= len(match) {
					return nil, invalidParameter(replacement, "The pattern has no group "+string(c))
				} else if match[at] >= 0 {
					out = append(out, s[match[at]:match[at+1]]...)
				}
				continue
			}
		}
		out = append(out, c)
	}
	return out, nil
}
