package account

import (
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/functions"
)

// Stem is what is known of the names that a statement asks for, whatever their case.
// It lets a listing skip the others. The zero Stem fits every name.
type Stem struct {
	// Start is the names' first characters. functions.AnyCharacter stands for one that is not known.
	Start []rune
	// Whole says that nothing follows them.
	Whole bool
}

// pastText sorts after every byte of UTF-8.
const pastText = "\xff"

// next returns name if it fits, and otherwise a later text before which no name does.
func (s Stem) next(name string) string {
	at := 0
	for _, wanted := range s.Start {
		if at == len(name) {
			return name + "\x00"
		}
		found, size := utf8.DecodeRuneInString(name[at:])
		if found == utf8.RuneError {
			return name // broken text is not in the order of its characters
		}
		if wanted != functions.AnyCharacter {
			spelling, exists := spellingFrom(wanted, found)
			if !exists {
				return name[:at] + pastText
			} else if spelling != found {
				return name[:at] + string(spelling)
			}
		}
		at += size
	}
	if s.Whole && at < len(name) {
		return name[:at] + pastText
	}
	return name
}

// spellingFrom returns the lowest case of r that is not below least.
func spellingFrom(r, least rune) (lowest rune, exists bool) {
	r = unicode.ToLower(r)
	spellings := []rune{r}
	for spelling := unicode.SimpleFold(r); spelling != r; spelling = unicode.SimpleFold(spelling) {
		spellings = append(spellings, spelling)
	}
	if r == 'i' {
		spellings = append(spellings, 'İ') // the one letter that does not fold to its lower case
	}
	spellings = slices.DeleteFunc(spellings, func(spelling rune) bool { return spelling < least })
	if len(spellings) == 0 {
		return 0, false
	}
	return slices.Min(spellings), true
}

// Fitting is History, less objects whose names do not fit a stem.
func (c *Catalog) Fitting(parent ID, kind *Kind, stem Stem) iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for from, skipping := "", true; skipping; {
			skipping = false
			for o := range c.from(parent, kind, from) {
				if o.Kind.Namespace != kind.Namespace {
					return
				}
				if from = stem.next(o.Name); from > o.Name {
					skipping = true
					break
				}
				if !yield(o) {
					return
				}
			}
		}
	}
}
