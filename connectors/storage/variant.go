package storage

import (
	"io"
	"os"
	"slices"
)

// Local files that differ only in the pieces whose Data is given are variants of one
// another. Each takes from the others what they have fetched.

// familyKeyLength is how much of an entry's key its variants share.
const familyKeyLength = 32

func family(key string) string { return key[:min(len(key), familyKeyLength)] }

// enter adds an entry to the table. It needs mu.
func (c *Cache) enter(e *entry) {
	c.entries[e.key] = e
	c.families[family(e.key)] = append(c.families[family(e.key)], e)
}

// leave is the inverse of enter.
func (c *Cache) leave(e *entry) {
	delete(c.entries, e.key)
	name := family(e.key)
	if c.families[name] = slices.DeleteFunc(c.families[name], func(other *entry) bool { return other == e }); len(c.families[name]) == 0 {
		delete(c.families, name)
	}
}

// donor is an open variant, which stays readable if it is evicted, and the pieces to take from it.
type donor struct {
	file   *os.File
	pieces []Piece
}

// donors finds pieces in an entry's variants, and returns the rest. The caller closes the files.
func (c *Cache) donors(e *entry, pieces []Piece) (found []donor, rest []Piece) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, other := range slices.Backward(c.families[family(e.key)]) {
		if other.spoiled {
			continue
		}
		// One that is being filled, as e itself is, is passed over: two could wait for each other.
		if !other.turn.Try() {
			continue
		}
		has := func(p Piece) bool { return p.Data == nil && other.index.Pieces[p.At] == p.Length }
		if slices.ContainsFunc(pieces, has) && other.isIntact() {
			if file, err := os.Open(other.stem + dataSuffix); err == nil {
				found = append(found, donor{file, slices.DeleteFunc(slices.Clone(pieces), func(p Piece) bool { return !has(p) })})
				pieces = slices.DeleteFunc(slices.Clone(pieces), has)
			}
		}
		other.turn.End()
	}
	return found, pieces
}

// copyTo lets the kernel copy the pieces.
func (d donor) copyTo(file *os.File) error {
	for _, p := range d.pieces {
		for _, f := range []*os.File{d.file, file} {
			if _, err := f.Seek(p.At, io.SeekStart); err != nil {
				return diskError(err)
			}
		}
		if _, err := io.CopyN(file, d.file, p.Length); err != nil {
			return diskError(err)
		}
	}
	return nil
}
