package column

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// AppendRow adds one row. After an error the batch is of no further use.
func (b *Batch) AppendRow(row []value.Value) error {
	if len(row) != len(b.Columns) {
		return fmt.Errorf("a row has %d values for %d columns", len(row), len(b.Columns))
	}
	for i, x := range row {
		if err := b.Columns[i].Append(x); err != nil {
			return err
		}
	}
	b.Len++
	return nil
}

// Append adds one value, which must be NULL or of the vector's type.
func (v *Vector) Append(x value.Value) error {
	var err error
	switch LayoutOf(v.Type) {
	case InBytes:
		err = v.appendBytes(x)
	case InFloats:
		f, ok := x.(float64)
		if !ok && x != nil {
			return v.mismatch(x)
		}
		v.Floats = append(v.Floats, f)
	default:
		err = v.appendInt(x)
	}
	v.Nulls = appendSparse(v.Nulls, v.Len, x == nil)
	v.Len++
	return err
}

func (v *Vector) appendBytes(x value.Value) error {
	switch x := x.(type) {
	case nil:
	case string:
		v.Bytes = append(v.Bytes, x...)
	case value.JSON:
		v.Bytes = append(v.Bytes, x...)
	case value.UUID:
		v.Bytes = append(v.Bytes, x...)
	case []byte:
		v.Bytes = append(v.Bytes, x...)
	default:
		return v.mismatch(x)
	}
	v.Ends = append(v.Ends, int32(len(v.Bytes)))
	return CheckSize(len(v.Bytes))
}

func (v *Vector) appendInt(x value.Value) error {
	var n int64
	var nanos, offset int16
	kind := v.Type.Kind
	switch x := x.(type) {
	case nil:
	case value.Decimal:
		return v.appendDecimal(x)
	case value.DayTime:
		return v.appendDecimal(value.Decimal(x))
	case bool:
		kind = types.Boolean
		if x {
			n = 1
		}
	case value.Date:
		kind, n = types.Date, int64(x)
	case value.Time:
		kind, n = types.Time, int64(x)
	case value.YearMonth:
		kind, n = types.IntervalYearMonth, int64(x)
	case value.Timestamp:
		if !v.Type.IsTimestamp() {
			return v.mismatch(x)
		}
		if limit := int64(math.MaxInt64)/1e6 - 1; x.Seconds >= limit || x.Seconds <= -limit {
			return sqlerr.TimestampInvalid.New("Timestamp is out of range")
		}
		n, nanos = x.Seconds*1e6+int64(x.Nanos/1000), int16(x.Nanos%1000)
		if kind == types.TimestampTZ {
			offset = x.Offset
		}
	default:
		return v.mismatch(x)
	}
	if kind != v.Type.Kind {
		return v.mismatch(x)
	}
	v.appendWide(n>>63, n)
	v.Nanos, v.Offsets = appendSparse(v.Nanos, v.Len, nanos), appendSparse(v.Offsets, v.Len, offset)
	return nil
}

func (v *Vector) appendDecimal(d value.Decimal) error {
	scale := ScaleOf(v.Type)
	if d.Scale > scale || v.Type.Kind != types.Number && v.Type.Kind != types.IntervalDayTime {
		return v.mismatch(d)
	}
	n := decimal128.New(d.Hi, d.Lo)
	if d.Scale < scale {
		if !n.FitsInPrecision(int32(types.MaxPrecision - scale + d.Scale)) {
			return sqlerr.NumberOverflow.New("Number out of representable range: type %s", v.Type)
		}
		n = n.IncreaseScaleBy(int32(scale - d.Scale))
	}
	v.appendWide(n.HighBits(), int64(n.LowBits()))
	return nil
}

func (v *Vector) appendWide(high, low int64) {
	if v.Highs != nil || high != low>>63 {
		v.Highs = append(v.allHighs(), high)
	}
	v.Ints = append(v.Ints, low)
}

// allHighs returns Highs, written out if it is nil.
func (v *Vector) allHighs() []int64 {
	if v.Highs != nil {
		return v.Highs
	}
	highs := make([]int64, len(v.Ints))
	for i, n := range v.Ints {
		highs[i] = n >> 63
	}
	return highs
}

func (v *Vector) mismatch(x value.Value) error {
	return fmt.Errorf("a column of type %s cannot hold this %T", v.Type, x)
}

// appendSparse appends to a slice of n elements that stays nil while all are zero.
func appendSparse[T comparable](s []T, n int, x T) []T {
	var zero T
	if s == nil {
		if x == zero {
			return nil
		}
		s = make([]T, n, n+1)
	}
	return append(s, x)
}
