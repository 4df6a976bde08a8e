package column

import "slices"

// Concat sets b's rows to those of some batches of its types, in the memory that its old rows had.
func (b *Batch) Concat(batches []*Batch) {
	b.Len = 0
	for _, part := range batches {
		b.Len += part.Len
	}
	parts := make([]*Vector, len(batches))
	for c := range b.Columns {
		for i, part := range batches {
			parts[i] = &part.Columns[c]
		}
		b.Columns[c].concat(parts, b.Len)
	}
}

func (v *Vector) concat(parts []*Vector, rows int) {
	v.Len = rows
	v.Nulls = gather(v.Nulls, parts, rows, func(p *Vector) []bool { return p.Nulls })
	v.Ints = gather(v.Ints, parts, rows, func(p *Vector) []int64 { return p.Ints })
	v.Floats = gather(v.Floats, parts, rows, func(p *Vector) []float64 { return p.Floats })
	v.Nanos = gather(v.Nanos, parts, rows, func(p *Vector) []int16 { return p.Nanos })
	v.Offsets = gather(v.Offsets, parts, rows, func(p *Vector) []int16 { return p.Offsets })
	v.Ends = gather(v.Ends, parts, rows, func(p *Vector) []int32 { return p.Ends })
	if slices.ContainsFunc(parts, func(p *Vector) bool { return p.Highs != nil }) {
		v.Highs = gather(v.Highs, parts, rows, (*Vector).allHighs)
	} else {
		v.Highs = nil
	}
	size := 0
	for _, p := range parts {
		size += len(p.Bytes)
	}
	if v.Bytes = resized(v.Bytes, size); size > 0 {
		at, ends := 0, v.Ends
		for _, p := range parts {
			for i := range p.Len {
				ends[i] += int32(at)
			}
			at, ends = at+copy(v.Bytes[at:], p.Bytes), ends[p.Len:]
		}
	}
}

// gather joins one slice of each part in out's memory, with zeros for a part that
// lacks it. It returns nil if all do.
func gather[T any](out []T, parts []*Vector, rows int, slice func(*Vector) []T) []T {
	if !slices.ContainsFunc(parts, func(p *Vector) bool { return slice(p) != nil }) {
		return nil
	}
	out = resized(out, rows)
	rest := out
	for _, p := range parts {
		clear(rest[copy(rest, slice(p)):p.Len])
		rest = rest[p.Len:]
	}
	return out
}

// resized returns n elements of any value, in s's memory if they fit, or nil for none.
func resized[T any](s []T, n int) []T {
	if n == 0 {
		return nil
	}
	return slices.Grow(s[:0], n)[:n]
}
