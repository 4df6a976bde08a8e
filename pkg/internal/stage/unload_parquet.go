package stage

import (
	"errors"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// maxRowGroup is about the most bytes that are held before they are written.
const maxRowGroup = 16 << 20

type parquetWriter struct {
	fields   []plan.Field
	settings *value.Settings
	file     *pqarrow.FileWriter
	rows     *array.RecordBuilder
	// held is about how many bytes rows holds, which are written as a group once they reach groupSize.
	held, written, groupSize int64
}

var parquetTypes = map[types.Kind]arrow.DataType{
	types.Boolean: arrow.FixedWidthTypes.Boolean, types.Float: arrow.PrimitiveTypes.Float64, types.Binary: arrow.BinaryTypes.Binary,
	types.Date: arrow.FixedWidthTypes.Date32, types.Time: arrow.FixedWidthTypes.Time64us, types.TimestampNTZ: &arrow.TimestampType{Unit: arrow.Microsecond},
}

// parquetCodecs matter only to writing: a file says itself how it is compressed. write_pandas names GZIP.
var parquetCodecs = map[string]compress.Compression{none: compress.Codecs.Uncompressed, "SNAPPY": compress.Codecs.Snappy, "GZIP": compress.Codecs.Gzip}

func newParquetWriter(to io.Writer, u *Unload) (*parquetWriter, error) {
	fields := make([]arrow.Field, len(u.Fields))
	for i, f := range u.Fields {
		fields[i] = arrow.Field{Name: "_COL_" + strconv.Itoa(i), Type: parquetTypes[f.Type.Kind], Nullable: true}
		if u.Header {
			fields[i].Name = f.Name
		}
		switch {
		case f.Type.Kind == types.TimestampLTZ || f.Type.Kind == types.TimestampTZ:
			return nil, sqlerr.InvalidArgument.New("Error encountered when unloading to PARQUET: TIMESTAMP_TZ and LTZ types are not supported for unloading to Parquet. Column: %s", f.Name)
		case f.Type.Kind == types.Number:
			fields[i].Type = &arrow.Decimal128Type{Precision: int32(f.Type.Precision), Scale: int32(f.Type.Scale)}
		case fields[i].Type == nil:
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	schema, codec := arrow.NewSchema(fields, nil), parquetCodecs[u.compression()]
	file, err := pqarrow.NewFileWriter(schema, to, parquet.NewWriterProperties(parquet.WithCompression(codec)), pqarrow.DefaultWriterProps())
	return &parquetWriter{
		fields: u.Fields, settings: u.Settings, file: file, rows: array.NewRecordBuilder(memory.NewGoAllocator(), schema), groupSize: min(u.MaxSize, maxRowGroup),
	}, err
}

func (w *parquetWriter) write(row []value.Value) error {
	for i, v := range row {
		w.held += 8
		if v == nil {
			w.rows.Field(i).AppendNull()
			continue
		}
		switch to := w.rows.Field(i).(type) {
		case *array.BooleanBuilder:
			to.Append(v.(bool))
		case *array.Float64Builder:
			to.Append(v.(float64))
		case *array.Decimal128Builder:
			to.Append(decimal128.New(v.(value.Decimal).Hi, v.(value.Decimal).Lo))
		case *array.Date32Builder:
			to.Append(arrow.Date32(v.(value.Date)))
		case *array.Time64Builder:
			to.Append(arrow.Time64(v.(value.Time) / 1000))
		case *array.TimestampBuilder:
			to.Append(arrow.Timestamp(v.(value.Timestamp).Seconds*1e6 + int64(v.(value.Timestamp).Nanos/1000)))
		case *array.BinaryBuilder:
			to.Append(v.([]byte))
			w.held += int64(len(v.([]byte)))
		case *array.StringBuilder:
			text := w.text(v, w.fields[i].Type)
			to.Append(text)
			w.held += int64(len(text))
		}
	}
	if w.held < w.groupSize {
		return nil
	}
	return w.flush()
}

func (w *parquetWriter) text(v value.Value, t types.Type) string {
	if document, ok := v.(value.JSON); ok {
		return document.Text(t, w.settings)
	}
	return value.Format(v, t, w.settings)
}

func (w *parquetWriter) flush() error {
	if w.held == 0 {
		return nil
	}
	w.written, w.held = w.written+w.held, 0
	return w.file.Write(w.rows.NewRecordBatch())
}

func (w *parquetWriter) plainSize() int64 { return w.written }

func (w *parquetWriter) Close() error { return errors.Join(w.flush(), w.file.Close()) }
