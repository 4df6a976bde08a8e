package functions

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define(stringFamily,
		Function{
			Name: "CONCAT", Args: "a, ...", Doc: "The arguments joined, or NULL if any is NULL. Also written `a || b`.",
			Examples: []Example{{"CONCAT('fir', 'n', 7)", "firn7"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{
					Params: params(p.repeated()), Result: collating(joinedType),
					SQL: growing(func(l *Lowering) string { return joinedSQL(l.SQL) }),
					Go:  row(func(args []value.Value) (value.Value, error) { return joinSequences(args, ""), nil }),
				}
			}),
		},
		Function{
			Name: "CONCAT_WS", Args: "separator, a, ...", Doc: "The values joined by the separator, or NULL if any argument is NULL.",
			Examples: []Example{{"CONCAT_WS('/', 'n', 'e', 's')", "n/e/s"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{Params: params(p, p.repeated()), Result: collating(separatedType), SQL: growing(separatedSQL),
					Go: row(func(args []value.Value) (value.Value, error) {
						return joinSequences(args[1:], sequenceOf(args[0]).data), nil
					})}
			}),
		},
		Function{
			Name: "LENGTH", Aliases: []string{"LEN"}, Args: "subject", Doc: "The number of characters, or of bytes in a BINARY.",
			Examples: []Example{{"LENGTH('névé')", "4"}}, Overloads: measuring("length($1)", sequence.length),
		},
		Function{
			Name: "OCTET_LENGTH", Args: "subject", Doc: "The number of bytes.",
			Examples:  []Example{{"OCTET_LENGTH('névé')", "6"}},
			Overloads: measuring("strlen($1)", func(s sequence) int64 { return int64(len(s.data)) }),
		},
		Function{
			Name: "BIT_LENGTH", Args: "subject", Doc: "The number of bits.",
			Examples:  []Example{{"BIT_LENGTH('ice')", "24"}},
			Overloads: measuring("8 * strlen($1)", func(s sequence) int64 { return 8 * int64(len(s.data)) }),
		},
		Function{
			Name: "RTRIMMED_LENGTH", Args: "text", Doc: "The number of characters before any trailing spaces.",
			Examples:  []Example{{"RTRIMMED_LENGTH(' ice  ')", "4"}},
			Overloads: rewriteAs(params(text), func(c *Call) plan.Expr { return c.apply("LENGTH", c.apply("RTRIM", c.Args[0])) }),
		},
		Function{
			Name: "SUBSTR", Aliases: []string{"SUBSTRING"}, Args: "subject, start [, length]",
			Doc:      "The part from a position, which counts from 1, or from the end if it is negative.",
			Examples: []Example{{"SUBSTR('glacier', -4, 2)", "ci"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{Params: params(p, integer, integer.or(math.MaxInt32)), Result: like(0), SQL: substringSQL, Go: pure3(substring)}
			}),
		},
		Function{
			Name: "LEFT", Args: "subject, length", Doc: "The first characters or bytes.",
			Examples: []Example{{"LEFT('glacier', 3)", "gla"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{Params: params(p, integer), Result: like(0), SQL: native("left($1, " + clampedLength("$2") + ")"), Go: pure2(sequence.take)}
			}),
		},
		Function{
			Name: "RIGHT", Args: "subject, length", Doc: "The last characters or bytes.",
			Examples: []Example{{"RIGHT('glacier', 3)", "ier"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{Params: params(p, integer), Result: like(0), SQL: native("right($1, " + clampedLength("$2") + ")"),
					Go: pure2(func(s sequence, n int64) sequence { return s.drop(s.length() - max(n, 0)) })}
			}),
		},
		Function{
			Name: "INSERT", Args: "subject, position, length, replacement", Doc: "The subject with a stretch of it replaced.",
			Examples: []Example{{"INSERT('snowfall', 5, 4, 'drift')", "snowdrift"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return rewriteAs(params(p, integer, integer, p), func(c *Call) plan.Expr {
					return c.Env.Once(c.Args[:2], func(x []plan.Expr) plan.Expr {
						before := c.apply("SUBSTR", x[0], literal(1), c.apply("-", x[1], literal(1)))
						return c.apply("CONCAT", before, c.Args[3], c.apply("SUBSTR", x[0], c.apply("+", x[1], c.Args[2])))
					})
				})[0]
			}),
		},
		trimming("TRIM", "both ends", strings.Trim, "ice"),
		trimming("LTRIM", "the start", strings.TrimLeft, "ice-*"),
		trimming("RTRIM", "the end", strings.TrimRight, "*-ice"),
		padding("LPAD", "start", "-.-ice"),
		padding("RPAD", "end", "ice-.-"),
		recasing("UPPER", cases.Upper, Example{"UPPER('Gießbach')", "GIESSBACH"}),
		recasing("LOWER", cases.Lower, Example{"LOWER('NÉVÉ')", "névé"}),
		Function{
			Name: "INITCAP", Args: "text [, delimiters]", Doc: "The text with each word's first letter in upper case and the rest in lower.",
			Examples:  []Example{{"INITCAP('north-EAST ridge')", "North-East Ridge"}},
			Overloads: []Overload{{Params: params(text, text.or(wordDelimiters)), Result: uncollated(like(0)), Go: pure2(capitalize)}},
		},
		Function{
			Name: "REVERSE", Args: "subject", Doc: "The characters or bytes in reverse order.",
			Examples: []Example{{"REVERSE('névé')", "évén"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{Params: params(p), Result: like(0), SQL: nativeWhere(isPrintableASCII, "reverse($1)"), Go: pure1(reverseSequence)}
			}),
		},
		Function{
			Name: "REPEAT", Args: "text, count", Doc: "The text, that many times over.",
			Examples: []Example{{"REPEAT('ab', 3)", "ababab"}},
			Overloads: []Overload{{
				Params: params(text, integer), Result: unsized,
				// The engine computes a branch of constants even if no row takes it.
				SQL: nativeWhere("$2 BETWEEN 0 AND 1000 AND strlen($1) < 10000", "repeat($1, least($2, 1000))"),
				Go: fallible2(func(s string, n int64) (string, error) {
					if err := checkSize("REPEAT", n, len(s)); err != nil {
						return "", err
					}
					return strings.Repeat(s, int(max(n, 0))), nil
				}),
			}},
		},
		Function{
			Name: "SPACE", Args: "count", Doc: "That many spaces.",
			Examples:  []Example{{"'a' || SPACE(2) || 'b'", "a  b"}},
			Overloads: rewriteAs(params(integer), func(c *Call) plan.Expr { return c.apply("REPEAT", Text(" "), c.Args[0]) }),
		},
		Function{
			Name: "TRANSLATE", Args: "text, from, to", Doc: "The text with each character of from replaced by its counterpart in to, or dropped if it has none.",
			Examples: []Example{{"TRANSLATE('moraine', 'oae', '04')", "m0r4in"}},
			Overloads: []Overload{{
				Params: params(text, text, text), Result: like(0),
				SQL: nativeWhere("length($3) <= length($2) AND "+isShort, "translate($1, $2, $3)"), Go: fallible3(translateCharacters),
			}},
		},
		Function{
			Name: "ASCII", Args: "text", Doc: "The first byte, or 0 for empty text.",
			Examples: []Example{{"ASCII('Firn')", "70"}},
			Overloads: []Overload{{Params: params(text), Result: returns(types.NumberOf(4, 0)), Go: pure1(func(s string) int {
				if s == "" {
					return 0
				}
				return int(s[0])
			})}},
		},
		Function{
			Name: "UNICODE", Args: "text", Doc: "The first character's code point, or 0 for empty text.",
			Examples: []Example{{"UNICODE('é')", "233"}},
			Overloads: []Overload{{Params: params(text), Result: returns(positionType), SQL: native("ascii($1)"), Go: pure1(func(s string) int {
				for _, first := range s {
					return int(first)
				}
				return 0
			})}},
		},
		Function{
			Name: "CHR", Aliases: []string{"CHAR"}, Args: "code", Doc: "The character with this code point.",
			Examples: []Example{{"CHR(233)", "é"}},
			Overloads: []Overload{{
				Params: params(integer), Result: returns(types.VarcharOf(1)), SQL: nativeWhere("$1 BETWEEN 0 AND 55295", "chr(CAST($1 AS INTEGER))"),
				Go: fallible1(func(code int64) (string, error) {
					if code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
						return "", sqlerr.InvalidArgument.New("Invalid character code %d in the CHR input", code)
					}
					return string(rune(code)), nil
				}),
			}},
		},
		Function{
			Name: "COLLATE", Args: "text, specification", Doc: "The text, to be compared under a collation. Also written `text COLLATE 'specification'`.",
			Examples: []Example{{"COLLATE('Névé', 'en-ci-ai') = 'NEVE'", "true"}},
			// It has no Go: folding it away would lose its precedence over a column's collation.
			Overloads: []Overload{{Params: params(text, only(types.Varchar).constant()), Result: collatedType, SQL: native("$1")}},
		},
		Function{
			Name: "COLLATION", Args: "text", Doc: "The expression's collation, or NULL if it has none.",
			Examples: []Example{{"COLLATION('a' COLLATE 'de-ci')", "de-ci"}},
			Overloads: rewriteAs(params(text), func(c *Call) plan.Expr {
				if spec := c.ArgType(0).Collation; spec != "" {
					return Text(spec)
				}
				return &plan.Const{Typ: textType}
			}),
		},
	)
}

func collatedType(c *Call) (types.Type, error) {
	spec, ok := c.Const(1).(string)
	if !ok {
		return types.Type{}, argumentTypes(c.Call)
	}
	t := c.ArgType(0)
	t.Collation = strings.ToLower(spec)
	_, err := collation.Parse(spec)
	return t, err
}

func joinedType(c *Call) (types.Type, error) {
	length := 0
	for _, arg := range c.Args {
		length += arg.Type().Length
	}
	return sizedLike(c.ArgType(0), length), nil
}

func separatedType(c *Call) (types.Type, error) {
	length := -c.ArgType(0).Length
	for _, arg := range c.Args[1:] {
		length += c.ArgType(0).Length + arg.Type().Length
	}
	return sizedLike(c.ArgType(0), length), nil
}

func separatedSQL(l *Lowering) string {
	if len(l.SQL) == 2 {
		return l.fill("left($1, 0) || $2")
	}
	return l.Out.Let(l.SQL, func(x []string) string {
		var parts []string
		for _, part := range x[1:] {
			parts = append(parts, x[0], part)
		}
		return joinedSQL(parts[1:])
	})
}

// joinedSQL concatenates in a balanced tree, since the engine's planning is cubic in an expression's depth.
func joinedSQL(parts []string) string {
	if len(parts) <= 8 {
		return strings.Join(parts, " || ")
	}
	half := len(parts) / 2
	return "(" + joinedSQL(parts[:half]) + ") || (" + joinedSQL(parts[half:]) + ")"
}

func joinSequences(values []value.Value, separator string) value.Value {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = sequenceOf(v).data
	}
	return sequenceOf(values[0]).with(strings.Join(parts, separator)).value()
}

func measuring(template string, measure func(sequence) int64) []Overload {
	return textOrBinary(func(p Param) Overload {
		return Overload{Params: params(p), Result: returns(countType), SQL: native(template), Go: pure1(measure)}
	})
}

func substring(s sequence, start, length int64) sequence {
	if start >= 0 {
		return s.drop(start - 1).take(length)
	}
	if start += s.length(); start < 0 {
		return s.with("")
	}
	return s.drop(start).take(length)
}

// clampedLength keeps a length within what DuckDB reads as Snowflake does.
func clampedLength(placeholder string) string {
	return fmt.Sprintf("CASE WHEN %s < 0 THEN 0 WHEN %[1]s > %d THEN %[2]d ELSE %[1]s END", placeholder, math.MaxInt32)
}

func substringSQL(l *Lowering) string {
	sql := "substr($1, $2, " + clampedLength("$3") + ")"
	if start, ok := l.constInt(1); ok && start > 0 && start <= math.MaxInt32 {
		return l.fill(sql)
	}
	return nativeWhere("$2 <> 0 AND $2 BETWEEN - length($1) AND 2147483647", sql)(l)
}

func trimming(name, where string, trim func(s, characters string) string, result string) Function {
	return Function{
		Name: name, Args: "text [, characters]", Doc: "The text without the given characters, by default spaces, at " + where + ".",
		Examples: []Example{{name + "('*-ice-*', '-*')", result}},
		Overloads: []Overload{{
			Params: params(text, text.or(" ")), SQL: native(name + "($1, $2)"), Go: pure2(trim),
			Result: func(c *Call) (types.Type, error) {
				if characters, ok := c.Const(1).(string); ok && strings.TrimSpace(characters) == "" {
					return c.ArgType(0), nil
				}
				return uncollated(like(0))(c)
			},
		}},
	}
}

func padding(name, where, result string) Function {
	pad := fallible3(func(s sequence, length int64, fill sequence) (sequence, error) {
		if length <= s.length() || fill.data == "" {
			return s.take(length), nil
		}
		missing := length - s.length()
		if err := checkSize(name, length, 1); err != nil {
			return s, err
		}
		filler := strings.Repeat(fill.data, int(missing/fill.length())) + fill.take(missing%fill.length()).data
		if name == "LPAD" {
			return s.with(filler + s.data), nil
		}
		return s.with(s.data + filler), nil
	})
	return Function{
		Name: name, Args: "subject, length [, padding]", Doc: "The subject padded at its " + where + " to a length, or cut to it.",
		Examples: []Example{{name + "('ice', 6, '-.')", result}},
		Overloads: []Overload{
			{Params: params(text, integer, text.or(" ")), Result: collating(unsized), Go: pad,
				SQL: nativeWhere("$3 <> '' AND $2 BETWEEN 0 AND 100000", name+"($1, CAST(least($2, 100000) AS INTEGER), $3)")},
			{Params: params(binary, integer, binary), Result: unsized, Go: pad},
		},
	}
}

// The conditions under which DuckDB's case mapping and reversal are Snowflake's.
const (
	isASCII          = "strlen($1) = length($1)"
	isPrintableASCII = isASCII + " AND NOT contains($1, chr(13))"
)

func recasing(name string, caser func(language.Tag, ...cases.Option) cases.Caser, example Example) Function {
	// A character's other case may take up to three.
	const growth = 3
	return Function{
		Name: name, Args: "text", Doc: "The text in " + strings.ToLower(name) + " case, by the rules of its collation's language.",
		Examples: []Example{example},
		Overloads: []Overload{{
			Params: params(text), SQL: unlessCollated(nativeWhere(isASCII, name+"($1)")),
			Result: func(c *Call) (types.Type, error) { return sizedLike(c.ArgType(0), growth*c.ArgType(0).Length), nil },
			Go: func(c *Call) lower.RowFunc {
				locale, _ := collation.Of(c.ArgType(0).Collation).Locale()
				return pure1(func(s string) string { return caser(locale).String(s) })(c)
			},
		}},
	}
}

const wordDelimiters = " \t\n\v\f\r!?@\"^#$&~_,.:;+-*%/|\\[](){}<>"

func capitalize(s, delimiters string) string {
	startsWord := true
	return strings.Map(func(c rune) rune {
		first := startsWord
		switch startsWord = strings.ContainsRune(delimiters, c); {
		case startsWord:
			return c
		case first:
			return unicode.ToUpper(c)
		}
		return unicode.ToLower(c)
	}, s)
}

func reverseSequence(s sequence) sequence {
	if s.isBinary {
		data := []byte(s.data)
		slices.Reverse(data)
		return s.with(string(data))
	}
	characters := []rune(s.data)
	slices.Reverse(characters)
	return s.with(string(characters))
}

func translateCharacters(s, from, to string) (string, error) {
	sources, targets := []rune(from), []rune(to)
	if len(targets) > len(sources) {
		return "", sqlerr.StringTooLong.New("String '(target alphabet)' is too long and would be truncated")
	}
	return strings.Map(func(c rune) rune {
		switch i := slices.Index(sources, c); {
		case i < 0:
			return c
		case i < len(targets):
			return targets[i]
		}
		return -1
	}, s), nil
}
