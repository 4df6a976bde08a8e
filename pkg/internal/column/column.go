// Package column holds rows column by column in Go memory: the form in which
// they leave the engine, wait in a result and reach an encoder. It is internal
// to Firn.
package column

import (
	"math"
	"unsafe"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Vector is some values of one type. Each slice that the type uses has an
// element for every row, which is zero for a NULL.
type Vector struct {
	Type types.Type
	Len  int
	// Nulls is nil if no value is NULL.
	Nulls []bool
	// Ints holds booleans as 0 or 1, unscaled numbers and intervals, days of a
	// date, nanoseconds of a time, and microseconds of a timestamp.
	Ints []int64
	// Highs holds the upper halves of 128-bit numbers. It is nil if all fit Ints.
	Highs  []int64
	Floats []float64
	// Nanos is a timestamp's last 0 to 999 nanoseconds, and Offsets a
	// TIMESTAMP_TZ's minutes east of UTC. Each may be nil if it would be all zeros.
	Nanos, Offsets []int16
	// Bytes is all text or binary values end to end, and Ends where each one ends.
	Bytes []byte
	Ends  []int32
}

// Layout says which of a Vector's slices hold a type's values.
type Layout uint8

// The layouts.
const (
	InInts Layout = iota
	InFloats
	InBytes
)

// LayoutOf returns the layout of t's vectors.
func LayoutOf(t types.Type) Layout {
	switch {
	case t.Kind == types.Float:
		return InFloats
	case t.Kind == types.Null, t.Kind == types.Varchar, t.Kind == types.Binary, t.Kind == types.UUID, t.IsJSON():
		return InBytes
	}
	return InInts
}

// ScaleOf returns the power of ten by which a vector multiplies t's numbers.
func ScaleOf(t types.Type) int {
	switch t.Kind {
	case types.Number:
		return t.Scale
	case types.IntervalDayTime:
		return types.MaxTimeScale
	}
	return 0
}

// CheckSize refuses a vector of more bytes than Ends can count.
func CheckSize(bytes int) error {
	if bytes > math.MaxInt32 {
		return sqlerr.ResultTooLarge.New("Result too large: one column holds over 2 GB in a few thousand rows.")
	}
	return nil
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i] }

// At returns the text or binary value of row i, without copying it.
func (v *Vector) At(i int) []byte {
	start := int32(0)
	if i > 0 {
		start = v.Ends[i-1]
	}
	return v.Bytes[start:v.Ends[i]:v.Ends[i]]
}

// High returns the upper half of row i's number.
func (v *Vector) High(i int) int64 {
	if v.Highs == nil {
		return v.Ints[i] >> 63
	}
	return v.Highs[i]
}

// Timestamp returns the timestamp of row i.
func (v *Vector) Timestamp(i int) value.Timestamp {
	seconds, micros := v.Ints[i]/1e6, v.Ints[i]%1e6
	if micros < 0 {
		seconds, micros = seconds-1, micros+1e6
	}
	t := value.Timestamp{Seconds: seconds, Nanos: int32(micros * 1000), Kind: v.Type.Kind}
	if v.Nanos != nil {
		t.Nanos += int32(v.Nanos[i])
	}
	if v.Offsets != nil {
		t.Offset = v.Offsets[i]
	}
	return t
}

// Value returns row i. Text and binary values share the vector's memory, which
// only Load and Concat overwrite.
func (v *Vector) Value(i int) value.Value {
	if v.IsNull(i) {
		return nil
	}
	switch v.Type.Kind {
	case types.Boolean:
		return v.Ints[i] != 0
	case types.Number:
		return v.decimal(i)
	case types.Float:
		return v.Floats[i]
	case types.Binary:
		return v.At(i)
	case types.Date:
		return value.Date(v.Ints[i])
	case types.Time:
		return value.Time(v.Ints[i])
	case types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ:
		return v.Timestamp(i)
	case types.IntervalYearMonth:
		return value.YearMonth(v.Ints[i])
	case types.IntervalDayTime:
		return value.DayTime(v.decimal(i))
	case types.UUID:
		return value.UUID(v.text(i))
	case types.Null, types.Varchar:
		return v.text(i)
	}
	return value.JSON(v.text(i))
}

func (v *Vector) decimal(i int) value.Decimal {
	return value.Decimal{Hi: v.High(i), Lo: uint64(v.Ints[i]), Scale: ScaleOf(v.Type)}
}

func (v *Vector) text(i int) string {
	b := v.At(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Batch is some rows, as one Vector for each column.
type Batch struct {
	Len     int
	Columns []Vector
}

// NewBatch returns a Batch of no rows.
func NewBatch(columns []types.Type) *Batch {
	b := &Batch{Columns: make([]Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i].Type = t
	}
	return b
}

// Row fills row with the values of row i, and returns it.
func (b *Batch) Row(i int, row []value.Value) []value.Value {
	for c := range b.Columns {
		row[c] = b.Columns[c].Value(i)
	}
	return row
}

// Size returns about how many bytes the rows take.
func (b *Batch) Size() int {
	size := 0
	for i := range b.Columns {
		v := &b.Columns[i]
		size += len(v.Nulls) + 8*(len(v.Ints)+len(v.Highs)+len(v.Floats)) +
			2*(len(v.Nanos)+len(v.Offsets)) + len(v.Bytes) + 4*len(v.Ends)
	}
	return size
}
