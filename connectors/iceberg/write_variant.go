package iceberg

import (
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	parquet "github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/google/uuid"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// variantParts compute the metadata and the value of Parquet's variant encoding.
var variantParts = []func(value.JSON) ([]byte, error){
	variantPart(func(v parquet.Value) []byte { return v.Metadata().Bytes() }),
	variantPart(parquet.Value.Bytes),
}

func variantPart(part func(parquet.Value) []byte) func(value.JSON) ([]byte, error) {
	return func(j value.JSON) ([]byte, error) {
		var b parquet.Builder
		if err := appendVariant(&b, j.Decode(), 0); err != nil {
			return nil, err
		}
		built, err := b.Build()
		return part(built), err
	}
}

// maxVariantDepth is the most arrays and objects around a value that can be read back.
const maxVariantDepth = 1024

func appendVariant(b *parquet.Builder, v value.Value, depth int) error {
	if depth > maxVariantDepth {
		return sqlerr.UnsupportedFeature.New("An Iceberg variant cannot be nested more than %d levels deep.", maxVariantDepth)
	}
	switch v := v.(type) {
	case nil, value.Null:
		return b.AppendNull()
	case bool:
		return b.AppendBool(v)
	case float64:
		return b.AppendFloat64(v)
	case string:
		return b.AppendString(v)
	case []byte:
		return b.AppendBinary(v)
	case value.UUID:
		id, err := uuid.Parse(string(v))
		if err != nil {
			return err
		}
		return b.AppendUUID(id)
	case value.Decimal:
		switch units, small := v.Unscaled(); {
		case small && v.Scale == 0:
			return b.AppendInt(units)
		case max(v.Digits(), v.Scale) <= 9:
			return b.AppendDecimal4(uint8(v.Scale), decimal.Decimal32(units))
		case max(v.Digits(), v.Scale) <= 18:
			return b.AppendDecimal8(uint8(v.Scale), decimal.Decimal64(units))
		}
		return b.AppendDecimal16(uint8(v.Scale), decimal128.New(v.Hi, v.Lo))
	case value.Date:
		return b.AppendDate(arrow.Date32(v))
	case value.Time:
		if v%1000 == 0 {
			return b.AppendTimeMicro(arrow.Time64(v / 1000))
		}
	case value.Timestamp:
		switch t, utc := v.Time(time.UTC), v.Kind == types.TimestampLTZ; {
		case v.Kind == types.TimestampTZ:
		case v.Nanos%1000 == 0:
			return b.AppendTimestamp(arrow.Timestamp(t.UnixMicro()), true, utc)
		case time.Unix(0, t.UnixNano()).Equal(t):
			return b.AppendTimestamp(arrow.Timestamp(t.UnixNano()), false, utc)
		}
	case value.Array:
		start, offsets := b.Offset(), make([]int, len(v))
		for i, element := range v {
			offsets[i] = b.NextElement(start)
			if err := appendVariant(b, element, depth+1); err != nil {
				return err
			}
		}
		return b.FinishArray(start, offsets)
	case value.Object:
		start, fields := b.Offset(), make([]parquet.FieldEntry, len(v))
		for i, key := range slices.Sorted(maps.Keys(v)) {
			fields[i] = b.NextField(start, key)
			if err := appendVariant(b, v[key], depth+1); err != nil {
				return err
			}
		}
		return b.FinishObject(start, fields)
	}
	return sqlerr.UnsupportedFeature.New("An Iceberg variant cannot hold this %s value exactly.", value.ToJSON(v).Kind())
}
