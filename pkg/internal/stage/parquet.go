package stage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/firn-sql/firn/connectors/pages"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// parquetReader gives each row as an object.
type parquetReader struct {
	batches pqarrow.RecordReader
	columns []parquetColumn
	// batch holds the next row, at row.
	batch arrow.RecordBatch
	row   int

	binaryAsText, logicalTypes, vectorized, replace bool
	// invalid is the row's first text that is not UTF-8, if any.
	invalid []byte
}

// parquetColumn is a column, or a part of one.
type parquetColumn struct {
	name     string
	typ      types.Type
	nullable bool
	// at returns a value that is not NULL.
	at func(values arrow.Array, row int) value.Value
}

func (c parquetColumn) json(values arrow.Array, row int) value.JSON {
	if values.IsNull(row) || c.at == nil {
		return value.JSONNull
	}
	return value.ToJSON(c.at(values, row))
}

// parquetFailure, when deferred, words the library's errors, and the panics that a damaged file can cause in it.
func parquetFailure(err *error) {
	var own *sqlerr.Error
	if cause := recover(); cause != nil {
		*err = sqlerr.ParquetInvalid.New("Error parsing the parquet file: it is damaged")
	} else if *err != nil && !errors.Is(*err, errRowsEnded) && !errors.As(diskFailure(*err), &own) {
		*err = sqlerr.ParquetInvalid.New("Error parsing the parquet file: it is damaged, or is not Parquet (%v)", *err)
	} else if own != nil {
		*err = own
	}
}

var errRowsEnded = errors.New("no more rows")

const parquetBatch = 4096

// checkedFile verifies the checksums of each column chunk, which the library reads in one call.
type checkedFile struct {
	*io.SectionReader
	chunks map[int64]int64
}

func (f *checkedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.SectionReader.ReadAt(p, offset)
	if length := f.chunks[offset]; 0 < length && length <= int64(n) {
		if err := pages.Verify(io.NewSectionReader(bytes.NewReader(p), 0, length)); err != nil {
			return 0, sqlerr.ChecksumMismatch.New("Error parsing the parquet file: %v", err)
		}
	}
	return n, err
}

func newParquetReader(ctx context.Context, content *io.SectionReader, f Format) (_ *parquetReader, err error) {
	defer parquetFailure(&err)
	vectorized := f.Bool("USE_VECTORIZED_SCANNER")
	p := &parquetReader{
		vectorized: vectorized, binaryAsText: f.Bool("BINARY_AS_TEXT") && !vectorized,
		logicalTypes: f.Bool("USE_LOGICAL_TYPE") || vectorized, replace: f.Bool("REPLACE_INVALID_CHARACTERS"),
	}
	checked := &checkedFile{SectionReader: content}
	source, err := file.NewParquetReader(checked)
	if err != nil {
		return nil, err
	}
	checked.chunks = pages.Chunks(source.MetaData())
	// Without the writer's own schema, a column's type follows from Parquet's alone.
	source.MetaData().FileMetaData.KeyValueMetadata = nil
	rows, err := pqarrow.NewFileReader(source, pqarrow.ArrowReadProperties{BatchSize: parquetBatch}, memory.NewGoAllocator())
	if err != nil {
		return nil, err
	}
	for _, f := range rows.Manifest.Fields {
		c, err := p.column(f, source.MetaData().Schema)
		if err != nil {
			return nil, err
		}
		p.columns = append(p.columns, c)
	}
	p.batches, err = rows.GetRecordReader(ctx, nil, nil)
	return p, err
}

func (p *parquetReader) read(r *record) error {
	if err := p.next(r); !errors.Is(err, errRowsEnded) {
		return err
	}
	return io.EOF
}

func (p *parquetReader) next(r *record) (err error) {
	defer parquetFailure(&err)
	for p.batch == nil || p.row == int(p.batch.NumRows()) {
		if !p.batches.Next() {
			if err := p.batches.Err(); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			return errRowsEnded
		}
		p.batch, p.row = p.batches.RecordBatch(), 0
	}
	p.invalid = nil
	if r.document = p.object(p.columns, p.batch.Column, p.row); p.invalid != nil {
		r.flaw = &flaw{err: invalidCharacters(p.invalid)}
	}
	p.row++
	return nil
}

// object leaves out the members that are NULL, unless the scanner is the vectorized one.
func (p *parquetReader) object(columns []parquetColumn, values func(int) arrow.Array, row int) value.JSON {
	members := make([]value.Member, 0, len(columns))
	for i, c := range columns {
		if member := c.json(values(i), row); member != value.JSONNull || p.vectorized {
			members = append(members, value.Member{Key: c.name, Value: member})
		}
	}
	return value.ObjectOf(members)
}

func (p *parquetReader) text(b []byte) value.Value {
	if utf8.Valid(b) {
		return string(b)
	}
	if !p.replace && p.invalid == nil {
		p.invalid = b
	}
	return string(repaired(b))
}

// reads returns a column's at, from a function of the values that its arrays hold.
func reads[T any](convert func(T) value.Value) func(arrow.Array, int) value.Value {
	return func(values arrow.Array, row int) value.Value {
		return convert(values.(interface{ Value(int) T }).Value(row))
	}
}

func integer[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | arrow.Timestamp | arrow.Time64](n T) value.Value {
	return value.Int(int64(n))
}

var plainColumns = map[arrow.Type]parquetColumn{
	arrow.NULL:  {typ: types.Of(types.Variant)},
	arrow.BOOL:  {typ: types.Of(types.Boolean), at: reads(func(b bool) value.Value { return b })},
	arrow.INT8:  {typ: types.Of(types.Number), at: reads(integer[int8])},
	arrow.INT16: {typ: types.Of(types.Number), at: reads(integer[int16])},
	arrow.INT32: {typ: types.Of(types.Number), at: reads(integer[int32])},
	arrow.INT64: {typ: types.Of(types.Number), at: reads(integer[int64])},
	arrow.UINT8: {typ: types.Of(types.Number), at: reads(integer[uint8])},

	arrow.UINT16:  {typ: types.Of(types.Number), at: reads(integer[uint16])},
	arrow.UINT32:  {typ: types.Of(types.Number), at: reads(integer[uint32])},
	arrow.UINT64:  {typ: types.Of(types.Number), at: reads(func(n uint64) value.Value { return value.Decimal{Lo: n} })},
	arrow.FLOAT32: {typ: types.Of(types.Float), at: reads(func(f float32) value.Value { return float64(f) })},
	arrow.FLOAT64: {typ: types.Of(types.Float), at: reads(func(f float64) value.Value { return f })},
	arrow.DATE32:  {typ: types.Of(types.Date), at: reads(func(d arrow.Date32) value.Value { return value.Date(d) })},
	arrow.TIME32:  {typ: types.Of(types.Time), at: reads(func(ms arrow.Time32) value.Value { return value.Time(int64(ms) * 1e6) })},
}

func (p *parquetReader) column(f pqarrow.SchemaField, leaves *schema.Schema) (c parquetColumn, err error) {
	switch t := f.Field.Type.(type) {
	case *arrow.StringType:
		c = parquetColumn{typ: types.Of(types.Varchar), at: reads(func(s string) value.Value { return p.text([]byte(s)) })}
	case *arrow.BinaryType, *arrow.FixedSizeBinaryType:
		c = parquetColumn{typ: types.Of(types.Binary), at: reads(func(b []byte) value.Value { return b })}
		if p.binaryAsText || !leaves.Column(f.ColIndex).LogicalType().IsNone() {
			c = parquetColumn{typ: types.Of(types.Varchar), at: reads(p.text)}
		}
	case *arrow.Decimal128Type:
		c = parquetColumn{typ: types.NumberOf(int(t.Precision), int(t.Scale)), at: func(values arrow.Array, row int) value.Value {
			n := values.(*array.Decimal128).Value(row)
			return value.Decimal{Hi: n.HighBits(), Lo: n.LowBits(), Scale: int(t.Scale)}
		}}
	case *arrow.Time64Type:
		c = parquetColumn{typ: types.Of(types.Time), at: reads(func(n arrow.Time64) value.Value { return value.Time(int64(n) * int64(t.Unit.Multiplier())) })}
		if !p.logicalTypes && t.Unit == arrow.Nanosecond {
			c = parquetColumn{typ: types.Of(types.Number), at: reads(integer[arrow.Time64])}
		}
	case *arrow.TimestampType:
		c = p.timestampColumn(t.Unit, leaves.Column(f.ColIndex))
	case arrow.ExtensionType:
		if t.ExtensionName() != "arrow.uuid" {
			return c, sqlerr.Unsupported(sqlerr.Pos{}, "Parquet column %s of type %s", f.Field.Name, t.ExtensionName())
		}
		c = parquetColumn{typ: types.Of(types.Varchar), at: func(values arrow.Array, row int) value.Value { return values.ValueStr(row) }}
	case arrow.NestedType:
		c, err = p.nestedColumn(f, leaves)
	default:
		var known bool
		if c, known = plainColumns[t.ID()]; !known {
			return c, sqlerr.Unsupported(sqlerr.Pos{}, "Parquet column %s of type %s", f.Field.Name, t)
		}
	}
	c.name, c.nullable = f.Field.Name, f.Field.Nullable
	return c, err
}

// timestampColumn follows Snowflake's table of what each scanner makes of each kind of timestamp.
func (p *parquetReader) timestampColumn(unit arrow.TimeUnit, leaf *schema.Column) parquetColumn {
	logical, isLogical := leaf.LogicalType().(schema.TimestampLogicalType)
	kind := types.TimestampNTZ
	switch isInt96 := leaf.PhysicalType() == parquet.Types.Int96; {
	case isInt96 && p.vectorized, isLogical && p.logicalTypes && logical.IsAdjustedToUTC():
		kind = types.TimestampLTZ
	case !isInt96 && !p.logicalTypes && unit == arrow.Nanosecond:
		return parquetColumn{typ: types.Of(types.Number), at: reads(integer[arrow.Timestamp])}
	}
	perSecond := int64(time.Second / unit.Multiplier())
	return parquetColumn{typ: types.Of(kind), at: reads(func(n arrow.Timestamp) value.Value {
		seconds, fraction := value.FloorDiv(int64(n), perSecond)
		return value.Timestamp{Kind: kind, Seconds: seconds, Nanos: int32(fraction * int64(unit.Multiplier()))}
	})}
}

func (p *parquetReader) nestedColumn(f pqarrow.SchemaField, leaves *schema.Schema) (parquetColumn, error) {
	children := make([]parquetColumn, len(f.Children))
	for i, child := range f.Children {
		var err error
		if children[i], err = p.column(child, leaves); err != nil {
			return parquetColumn{}, err
		}
	}
	return parquetColumn{typ: types.Of(types.Variant), at: func(values arrow.Array, row int) value.Value {
		if members, ok := values.(*array.Struct); ok {
			return p.object(children, members.Field, row)
		}
		list := values.(array.ListLike)
		start, end := list.ValueOffsets(row)
		elements := make([]value.JSON, end-start)
		for i := range elements {
			elements[i] = children[0].json(list.ListValues(), int(start)+i)
		}
		_, isMap := values.(*array.Map)
		switch {
		case isMap && p.vectorized:
			return objectOfEntries(elements)
		case isMap:
			return value.ObjectOf([]value.Member{{Key: "key_value", Value: value.ArrayOf(elements)}})
		case !p.vectorized:
			elements = slices.DeleteFunc(elements, func(e value.JSON) bool { return e == value.JSONNull })
		}
		return value.ArrayOf(elements)
	}}, nil
}

// defaultSettings serve where the session must make no difference.
var defaultSettings = value.DefaultSettings()

func objectOfEntries(entries []value.JSON) value.JSON {
	members := make([]value.Member, len(entries))
	for i, entry := range entries {
		members[i] = value.Member{Key: value.Format(entry.Get("key"), types.Of(types.Variant), defaultSettings), Value: entry.Get("value")}
	}
	return value.ObjectOf(members)
}
