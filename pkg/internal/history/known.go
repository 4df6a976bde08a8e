package history

import (
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// A value that is shorter than distinctive may well be there by chance.
const distinctive = 8

// maxPieces bounds the work at each place in a text. A value with more is learned in parts.
const maxPieces = 16

// Known is the values that a session has used as secrets. It keeps only their hashes, and masks a
// value only where that is all of something in quotes. A nil Known knows none.
//
// Whoever can have a guess masked can test it, so a Known must learn only what its session could read.
type Known struct {
	// Outer, if set, masks too, and is taught nothing.
	Outer *Known

	mu sync.RWMutex
	// hashes has that of each leading part of a value, and whether that is all of it.
	hashes map[uint64]bool
	// users has the hash of the id of each statement that used a secret that is not distinctive.
	users map[uint64]bool
}

var seed = maphash.MakeSeed()

func extend(hash uint64, piece string) uint64 {
	return maphash.Comparable(seed, [2]uint64{hash, maphash.String(seed, piece)})
}

// pieces gives the start and the end of each stretch between quotes, escapes and what they stand for.
// A value has the same pieces however deep in strings it is, and in a message.
func pieces(text string) iter.Seq[[2]int] {
	return func(yield func([2]int) bool) {
		for at := 0; at < len(text); at++ {
			if at > 0 && text[at-1] == '\\' && strings.IndexByte("nrt", text[at]) >= 0 {
				continue
			}
			length := strings.IndexAny(text[at:], "'\"\\$[]\n\r\t")
			if length < 0 {
				length = len(text) - at
			}
			if length > 0 && !yield([2]int{at, at + length}) {
				return
			}
			at += length
		}
	}
}

// Learn notes that the statement with an id has used a value as a secret.
func (k *Known) Learn(id, secret string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.hashes == nil {
		k.hashes, k.users = map[uint64]bool{}, map[uint64]bool{}
	}
	for part := range slices.Chunk(slices.Collect(pieces(secret)), maxPieces) {
		hash := uint64(0)
		for i, piece := range part {
			hash = extend(hash, secret[piece[0]:piece[1]])
			k.hashes[hash] = k.hashes[hash] || i == len(part)-1
		}
		if part[len(part)-1][1]-part[0][0] < distinctive {
			k.users[extend(0, id)] = true
		}
	}
}

// IsEmpty reports whether there is nothing to mask.
func (k *Known) IsEmpty() bool {
	if k == nil {
		return true
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.hashes == nil && k.Outer.IsEmpty()
}

var (
	passesValues = regexp.MustCompile(`(?is)^` + gap + `*(?:SET|CALL|EXECUTE)\b`)
	longNumber   = regexp.MustCompile(`\b\d{4,}\b`)
)

// MaskStatement masks the text of the statement with an id, and its error if it has one. A short value is
// masked only if the statement may have carried it: one that used it, a script, or one with variables or arguments.
func (k *Known) MaskStatement(id, text string, err *sqlerr.Error) (string, *sqlerr.Error) {
	if k.IsEmpty() {
		return text, err
	}
	shortest := distinctive
	k.mu.RLock()
	if k.users[extend(0, id)] || strings.ContainsAny(strings.TrimRight(text, "; \t\r\n"), ";$") || strings.Contains(text, "->>") || passesValues.MatchString(text) {
		shortest = 1
	}
	k.mu.RUnlock()
	if err != nil {
		err = &sqlerr.Error{Code: err.Code, Pos: err.Pos, Message: k.mask(err.Message, shortest)}
	}
	return k.mask(text, shortest), err
}

// MaskValue masks a variable's value.
func (k *Known) MaskValue(text string) string { return k.mask(text, 1) }

func (k *Known) mask(text string, shortest int) string {
	if k.IsEmpty() {
		return text
	}
	text = k.Outer.mask(text, shortest)
	k.mu.RLock()
	defer k.mu.RUnlock()
	var masked strings.Builder
	all, done := slices.Collect(pieces(text)), 0
	for i, first := range all {
		end, hash := 0, uint64(0)
		for j, known := i, first[0] >= done; known && j < len(all); j++ {
			var whole bool
			hash = extend(hash, text[all[j][0]:all[j][1]])
			if whole, known = k.hashes[hash]; whole {
				end = all[j][1]
			}
		}
		if end-first[0] >= shortest {
			masked.WriteString(text[done:first[0]] + parser.Mask)
			done = end
		}
	}
	// A number needs no quotes.
	return longNumber.ReplaceAllStringFunc(masked.String()+text[done:], func(number string) string {
		if len(number) >= shortest && k.hashes[extend(0, number)] {
			return parser.Mask
		}
		return number
	})
}
