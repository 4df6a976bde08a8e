package collation

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzParse checks that any specification which is accepted can compare and search text.
func FuzzParse(f *testing.F) {
	f.Add("en-ci-ai", "Crème brûlée", "BRULEE")
	f.Add("upper-rtrim", "straße ", "SS")
	f.Add("de_DE-pi-fl", "a-b", "")
	f.Add("cs-ci", "c"+strings.Repeat("Chata ", 30), strings.Repeat("chata ", 25))
	f.Add("en-ci-ai", strings.Repeat("\uFDFA\uFB03e\u0301", 20), strings.Repeat("\uFDFAffie", 19))
	f.Add("lower-trim", "A"+strings.Repeat(" ", 300)+"ΟΔΟΣ B", "a"+strings.Repeat(" ", 300)+"οδος")
	f.Fuzz(func(t *testing.T, spec, text, part string) {
		rules, err := Parse(spec)
		if err != nil || rules == nil || !utf8.ValidString(text+" "+part) {
			return
		}
		require.Equal(t, rules.Key(text), rules.Key(rules.Trim(text)))
		if rules.Searchable() {
			start, end := rules.Find(text, part)
			require.True(t, start < 0 || start <= end && end <= len(text))
			want, letters := rules.Key(part), maxExpansion*utf8.RuneCountInString(part)
			for _, rest := range []string{text, text[max(start, 0):]} {
				require.Equal(t, tryEveryEnd(rules, rest, want, letters), rules.prefixWithKey(rest, want, letters))
			}
		}
	})
}

// tryEveryEnd is prefixWithKey with no short cut.
func tryEveryEnd(r *Rules, s string, want []byte, letters int) int {
	for end := 0; end < len(s) && letters > 0; letters-- {
		if end += r.letterSize(s[end:]); bytes.Equal(r.Key(s[:end]), want) {
			return end
		}
	}
	return 0
}
