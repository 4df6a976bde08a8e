package functions

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	define(stringFamily,
		likeFunction("LIKE", "Whether the text matches a pattern, in which % is any run of characters and _ any one.",
			Example{"'50% off' LIKE '__!%%' ESCAPE '!'", "true"}),
		likeFunction("ILIKE", "LIKE, ignoring case.", Example{"'Firn' ILIKE 'f%N'", "true"}),
	)
}

func likeFunction(name, doc string, example Example) Function {
	withoutLocale := func(rules *collation.Rules) bool {
		_, has := rules.Locale()
		return !has
	}
	return Function{Name: name, Args: "text, pattern [, escape]", Doc: doc, Examples: []Example{example}, Overloads: []Overload{{
		Params: params(text, text, text.or("")), Result: collatingIf(withoutLocale, returns(booleanType)),
		SQL: unlessCollated(likeSQL), Go: likeGo,
	}}}
}

func likeSQL(l *Lowering) string {
	pattern, knownPattern := l.Const(1).(string)
	switch escape, known := l.Const(2).(string); {
	case known && (escape == "" || knownPattern && len(escape) == 1 && !strings.Contains(pattern, escape)):
		return l.fill("$1 " + l.Name + " $2")
	case known && knownPattern && len(escape) == 1 && strings.Contains(`\!^#$/|~`, escape) && !strings.HasSuffix(pattern, escape):
		return l.fill("$1 " + l.Name + " $2 ESCAPE $3")
	}
	return ""
}

func likeGo(c *Call) lower.RowFunc {
	rules := collation.Of(c.collationSpec())
	fold := func(s string) string {
		if s = string(rules.Key(s)); c.Name == "ILIKE" {
			return strings.Map(unicode.ToLower, s)
		}
		return s
	}
	return fallible3(func(s, pattern, escape string) (bool, error) {
		if utf8.RuneCountInString(escape) > 1 {
			return false, sqlerr.InvalidOptionValue.New("invalid value ['%s'] for parameter 'escape'", escape)
		}
		return matchesLike([]rune(fold(s)), parseLike(fold(pattern), fold(escape))), nil
	})(c)
}

// ILike returns the test of ILIKE with one pattern.
func ILike(pattern, escape string) func(text string) bool {
	parsed := parseLike(strings.ToLower(pattern), strings.ToLower(escape))
	return func(text string) bool { return matchesLike([]rune(strings.ToLower(text)), parsed) }
}

// LikeStart returns a pattern's characters up to its first %, and whether it has none.
func LikeStart(pattern, escape string) (start []rune, whole bool) {
	parsed := parseLike(pattern, escape)
	if end := slices.Index(parsed, anyRun); end >= 0 {
		return parsed[:end], false
	}
	return parsed, true
}

// The wildcards of a parsed LIKE pattern, which no character equals.
const (
	AnyCharacter rune = -1
	anyRun       rune = -2
)

func parseLike(pattern, escape string) []rune {
	source := []rune(pattern)
	parsed := make([]rune, 0, len(source))
	for i := 0; i < len(source); i++ {
		c := source[i]
		switch {
		case string(c) == escape && i+1 < len(source):
			i++
			c = source[i]
		case c == '_':
			c = AnyCharacter
		case c == '%':
			c = anyRun
		}
		parsed = append(parsed, c)
	}
	return parsed
}

// matchesLike backtracks only to the latest %, which is enough and keeps it quadratic at worst.
func matchesLike(s, pattern []rune) bool {
	p, runAt, resumeAt := 0, -1, 0
	for i := 0; i < len(s); {
		switch {
		case p < len(pattern) && pattern[p] == anyRun:
			runAt, resumeAt = p, i
			p++
		case p < len(pattern) && (pattern[p] == AnyCharacter || pattern[p] == s[i]):
			i, p = i+1, p+1
		case runAt < 0:
			return false
		default:
			resumeAt++
			i, p = resumeAt, runAt+1
		}
	}
	return !slices.ContainsFunc(pattern[p:], func(c rune) bool { return c != anyRun })
}
