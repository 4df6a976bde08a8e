package account

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/functions"
)

func TestFittingAgreesWithILike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// I and K each have a third case, which is longer in UTF-8.
	letters := []rune("iIİbkK\u212aéÉ_\x00")
	word := func(longest int) []rune {
		runes := make([]rune, random.IntN(longest+1))
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		return runes
	}
	catalog := newCatalog()
	for id := range ID(2000) {
		catalog.put(&Object{ID: id + 10, Parent: id%2 + 1, Kind: []*Kind{TableKind, SequenceKind}[id/2%2], Name: string(word(4))})
	}
	for range 500 {
		stem := Stem{Start: word(3), Whole: random.IntN(2) == 0}
		pattern := string(stem.Start)
		for i, r := range stem.Start {
			if r == '_' {
				stem.Start[i] = functions.AnyCharacter
			}
		}
		if !stem.Whole {
			pattern += "%"
		}
		fits := functions.ILike(pattern, "")
		want := slices.DeleteFunc(catalog.Children(1), func(o *Object) bool { return o.Kind != TableKind || !fits(o.Name) })
		require.True(t, slices.Equal(want, slices.Collect(catalog.Fitting(1, TableKind, stem))), "%q", pattern)
	}
}
