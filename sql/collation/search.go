package collation

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
)

// Locale returns the specification's language, and whether it names one.
func (r *Rules) Locale() (language.Tag, bool) {
	if r.locale == nil {
		return language.Und, false
	}
	return *r.locale, true
}

// Searchable reports whether Snowflake looks for substrings under these rules:
// not if they ignore punctuation, or accents without case.
func (r *Rules) Searchable() bool {
	return !r.ignorePunctuation && (r.ignoreCase || !r.ignoreAccents)
}

// Trims reports whether the rules ignore spaces at either end.
func (r *Rules) Trims() bool { return r.trim != nil }

// Trim drops the spaces that the rules ignore.
func (r *Rules) Trim(s string) string {
	if r.trim == nil {
		return s
	}
	return r.trim(s, " ")
}

// maxExpansion bounds the characters that may equal a single one, as ffi does its ligature.
const maxExpansion = 4

// Find returns the bytes at which the first part of s that equals sub starts and
// ends, or -1 twice. A letter is never parted from its combining marks.
func (r *Rules) Find(s, sub string) (start, end int) {
	want, longest := r.Key(sub), maxExpansion*utf8.RuneCountInString(sub)
	if bytes.Equal(want, r.Key("")) {
		return 0, 0
	}
	first, _ := utf8.DecodeRuneInString(sub)
	for start := 0; start < len(s); start += r.letterSize(s[start:]) {
		// A letter may weigh differently when it begins a pair, as c does in the Czech ch.
		c, _ := utf8.DecodeRuneInString(s[start:])
		if !bytes.HasPrefix(want, r.leadingWeight(c)) && unicode.ToLower(c) != unicode.ToLower(first) {
			continue
		}
		if size := r.prefixWithKey(s[start:], want, longest); size > 0 {
			return start, start + size
		}
	}
	return -1, -1
}

// letterSize returns the bytes of the first character of s, with the marks that combine with it.
func (r *Rules) letterSize(s string) int {
	for i, c := range s {
		if i > 0 && (r.locale == nil || !unicode.Is(unicode.Mn, c)) {
			return i
		}
	}
	return len(s)
}

const (
	// unsettledBytes is how much of the end of a key's first level the characters that follow may change.
	unsettledBytes = 16
	// maxKeyGrowth is the most that one byte of text adds to a key.
	maxKeyGrowth = 64
)

// prefixWithKey returns the size of the shortest start of s, of at most so many letters, whose key is want, or 0.
func (r *Rules) prefixWithKey(s string, want []byte, letters int) int {
	for end, soonest := 0, 0; end < len(s) && letters > 0; letters-- {
		if end += r.letterSize(s[end:]); end < soonest {
			continue
		}
		key := r.Key(s[:end])
		if bytes.Equal(key, want) {
			return end
		}
		if level := r.firstLevel(key); !bytes.HasPrefix(want, level[:max(len(level)-unsettledBytes, 0)]) {
			break
		}
		// Trying every end would take the square of a long part's length. Spaces that were trimmed may yet count.
		soonest = len(strings.TrimRight(s[:end], " ")) + min((len(want)-len(key))/maxKeyGrowth, end)
	}
	return 0
}

// firstLevel returns the weights of a key's letters, without those of their accents and case.
func (r *Rules) firstLevel(key []byte) []byte {
	// A weight has two bytes, or three if its top bit is set. One of zero ends the level.
	for i := 0; r.locale != nil && i+1 < len(key); i += 2 + int(key[i]>>7) {
		if key[i] == 0 && key[i+1] == 0 {
			return key[:i]
		}
	}
	return key
}

// leadingWeight returns how the key of any text that begins with c begins.
func (r *Rules) leadingWeight(c rune) []byte {
	if weight, known := r.weights.Load(c); known {
		return weight.([]byte)
	}
	const weightSize = 2
	key := r.Key(string(c))
	weight := key[:min(len(key), weightSize)]
	r.weights.Store(c, weight)
	return weight
}
