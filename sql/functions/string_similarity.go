package functions

import (
	"math"
	"strings"
	"unicode"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/types"
)

func init() {
	define(stringFamily,
		Function{
			Name: "EDITDISTANCE", Args: "a, b [, limit]", Doc: "The fewest insertions, deletions and substitutions of a character that turn a into b, up to a limit.",
			Examples: []Example{{"EDITDISTANCE('firn', 'ferns')", "2"}},
			Overloads: []Overload{{
				Params: params(text, text, integer.or(math.MaxInt32)), Result: returns(positionType),
				Go: func(c *Call) lower.RowFunc { return fallible3(c.Env.editDistance)(c) },
				// The time is the product of the lengths, and only Go can be canceled within a row.
				SQL: nativeWhere(isASCII+" AND strlen($2) = length($2) AND $3 >= 0 AND strlen($1) * strlen($2) < 100000", "least(levenshtein($1, $2), $3)"),
			}},
		},
		Function{
			Name: "JAROWINKLER_SIMILARITY", Args: "a, b", Doc: "The Jaro-Winkler similarity from 0 to 100, ignoring case.",
			Examples:  []Example{{"JAROWINKLER_SIMILARITY('Firn', 'fern')", "85"}},
			Overloads: []Overload{{Params: params(text, text), Result: returns(types.NumberOf(4, 0)), Go: pure2(jaroWinkler)}},
		},
		Function{
			Name: "SOUNDEX", Args: "text", Doc: "The first letter and three digits that stand for how the text sounds in English.",
			Examples:  []Example{{"SOUNDEX('Schnee')", "S500"}},
			Overloads: []Overload{{Params: params(text), Result: returns(types.VarcharOf(7)), Go: pure1(func(s string) string { return soundex(s, false) })}},
		},
		Function{
			Name: "SOUNDEX_P123", Args: "text", Doc: "SOUNDEX, but with a digit for the second letter even if it sounds like the first.",
			Examples:  []Example{{"SOUNDEX_P123('Schnee')", "S250"}},
			Overloads: []Overload{{Params: params(text), Result: returns(types.VarcharOf(7)), Go: pure1(func(s string) string { return soundex(s, true) })}},
		},
	)
}

func (e *Env) editDistance(first, second string, limit int64) (int64, error) {
	const workBetweenChecks = 1 << 20
	b := []rune(second)
	costs := make([]int64, len(b)+1)
	for j := range costs {
		costs[j] = int64(j)
	}
	limit = max(limit, 0)
	work := 0
	for _, c := range first {
		if work += len(b); work > workBetweenChecks {
			if err := e.Interruption(); err != nil {
				return 0, err
			}
			work = 0
		}
		diagonal := costs[0]
		costs[0]++
		least := costs[0]
		for j := range b {
			if b[j] != c {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
			least = min(least, costs[j+1])
		}
		if least >= limit {
			return limit, nil
		}
	}
	return min(costs[len(b)], limit), nil
}

// jaroWinkler rewards a common prefix beyond the customary four characters, as
// Snowflake's published results do, and keeps 100 for equal text.
func jaroWinkler(first, second string) int {
	const prefixWeight, longestPrefix, slack = 0.1, 9, 1e-9
	a, b := []rune(strings.ToLower(first)), []rune(strings.ToLower(second))
	prefix := 0
	for prefix < min(len(a), len(b), longestPrefix) && a[prefix] == b[prefix] {
		prefix++
	}
	similarity := jaro(a, b)
	return int(100*(similarity+float64(prefix)*prefixWeight*(1-similarity)) + slack)
}

func jaro(a, b []rune) float64 {
	reach := max(max(len(a), len(b))/2-1, 0)
	taken := make([]bool, len(b))
	var matched []rune
	// Each character of a takes the first like it in reach, so a search goes on from where the last for that character ended.
	searched := map[rune]int{}
	for i, c := range a {
		j, end := max(i-reach, searched[c]), min(i+reach+1, len(b))
		for j < end && b[j] != c {
			j++
		}
		if j < end {
			taken[j], matched = true, append(matched, c)
			j++
		}
		searched[c] = j
	}
	if matched == nil {
		return 0
	}
	misplaced, next := 0, 0
	for j, c := range b {
		if taken[j] {
			if c != matched[next] {
				misplaced++
			}
			next++
		}
	}
	count := float64(len(matched))
	return (count/float64(len(a)) + count/float64(len(b)) + (count-float64(misplaced/2))/count) / 3
}

// soundexDigits has a digit for each letter from A to Z: 0 parts two like sounds, and a dash does not.
const soundexDigits = "0123012-02245501262301-202"

func soundex(s string, codeSecondLetter bool) string {
	const length = 4
	var code []rune
	previous := '0'
	for _, c := range s {
		digit := '0'
		if letter := unicode.ToUpper(c); letter >= 'A' && letter <= 'Z' {
			digit = rune(soundexDigits[letter-'A'])
		}
		switch {
		case code == nil:
			if code = append(code, c); codeSecondLetter {
				continue
			}
		case digit == '-':
			continue
		case digit != '0' && digit != previous && len(code) < length:
			code = append(code, digit)
		}
		previous = digit
	}
	return string(code) + strings.Repeat("0", length-len(code))
}
