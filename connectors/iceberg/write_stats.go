package iceberg

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/sql/types"
)

// describe adds a file's statistics to its manifest entry. They come from the footer that the engine wrote.
func (s *fileSchema) describe(entry *ice.DataFileBuilder, footer *metadata.FileMetaData) {
	sizes, counts, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	lowers, uppers := map[int][]byte{}, map[int][]byte{}
	for leaf, f := range s.leaves {
		// A NULL in a lineage column stands for an inherited value, which the bounds would miss.
		if f == nil || slices.Contains(lineageFields, f) || s.Column(leaf).MaxRepetitionLevel() > 0 {
			continue
		}
		var bounds []datum
		counted, bounded := true, true
		for _, group := range footer.RowGroups {
			chunk := group.Columns[leaf].MetaData
			sizes[f.id], counts[f.id] = sizes[f.id]+chunk.TotalCompressedSize, counts[f.id]+chunk.NumValues
			stats := chunk.Statistics
			if counted = counted && stats != nil && stats.NullCount != nil; !counted {
				continue
			}
			if nulls[f.id] += *stats.NullCount; *stats.NullCount < chunk.NumValues {
				lower, lowerOK := f.storedBound(stats.MinValue)
				upper, upperOK := f.storedBound(stats.MaxValue)
				bounds, bounded = append(bounds, lower, upper), bounded && lowerOK && upperOK
			}
		}
		if !counted {
			delete(nulls, f.id)
		} else if bounded && bounds != nil {
			lower, upper := f.encodeBounds(slices.MinFunc(bounds, datum.compare), slices.MaxFunc(bounds, datum.compare))
			if lowers[f.id] = lower; upper != nil {
				uppers[f.id] = upper
			}
			// The engine gives no bounds for a chunk that holds a NaN.
			if f.typ.Kind == types.Float {
				nans[f.id] = 0
			}
		}
	}
	entry.ColumnSizes(sizes).ValueCounts(counts).NullValueCounts(nulls).NaNValueCounts(nans).LowerBoundValues(lowers).UpperBoundValues(uppers)
}

// storedBound reads a bound of a Parquet footer.
func (f *field) storedBound(data []byte) (datum, bool) {
	if _, physical, _ := f.parquetType(); f.isDecimal() && physical != parquet.Types.FixedLenByteArray {
		return littleEndian(data)
	}
	return f.decodeBound(data)
}

// boundLength is how many characters or bytes of a value a bound keeps, as is Iceberg's default.
const boundLength = 16

// encodeBounds returns bounds in Iceberg's binary form. The upper one is nil if no short value lies above.
func (f *field) encodeBounds(low, high datum) (lower, upper []byte) {
	switch f.source.(type) {
	case ice.StringType:
		text := func(runes []rune) []byte { return []byte(string(runes)) }
		from, to := shortened([]rune(low.s), []rune(high.s), func(r rune) bool { return r < 0xD7FF || r >= 0xE000 && r < 0x10FFFF })
		if to == nil {
			return text(from), nil
		}
		return text(from), text(to)
	case ice.BinaryType:
		return shortened([]byte(low.s), []byte(high.s), func(b byte) bool { return b < math.MaxUint8 })
	case ice.Float32Type, ice.Float64Type:
		// Other engines order -0 below 0.
		if low.f == 0 {
			low.f = math.Copysign(0, -1)
		}
		if high.f == 0 {
			high.f = 0
		}
	}
	lower, _ = f.literal(low).MarshalBinary() // no literal fails to encode
	upper, _ = f.literal(high).MarshalBinary()
	return lower, upper
}

func shortened[T byte | rune](low, high []T, hasNext func(T) bool) (lower, upper []T) {
	if lower = low[:min(len(low), boundLength)]; len(high) <= boundLength {
		return lower, high
	}
	for i := boundLength - 1; i >= 0; i-- {
		if hasNext(high[i]) {
			return lower, append(high[:i:i], high[i]+1)
		}
	}
	return lower, nil
}

// literal returns a datum of f as the Iceberg library has it.
func (f *field) literal(d datum) ice.Literal {
	number := d.f
	if d == nan {
		number = math.NaN()
	}
	switch f.source.(type) {
	case ice.BooleanType:
		return ice.BoolLiteral(d.int64() != 0)
	case ice.Int32Type:
		return ice.Int32Literal(d.int64())
	case ice.Float32Type:
		return ice.Float32Literal(number)
	case ice.Float64Type:
		return ice.Float64Literal(number)
	case ice.DateType:
		return ice.DateLiteral(d.int64())
	case ice.TimeType:
		return ice.TimeLiteral(d.int64())
	case ice.TimestampType, ice.TimestampTzType:
		return ice.TimestampLiteral(d.int64())
	case ice.StringType:
		return ice.StringLiteral(d.s)
	case ice.FixedType:
		return ice.FixedLiteral(d.s)
	case ice.UUIDType:
		return ice.UUIDLiteral([]byte(d.s))
	}
	return f.hashable(d)
}
