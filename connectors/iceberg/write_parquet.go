package iceberg

// The engine writes the pages of a data file, under names of its own. This file gives
// them the table's schema. As a rule that takes only a new footer; the engine has no
// fixed-length binary and no variant of Iceberg's form, so a table with those has its pages recoded.

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/connectors/pages"
	"github.com/firn-sql/firn/sql/types"
)

// fileSchema is the Parquet schema that the Iceberg spec gives a table's files.
type fileSchema struct {
	*schema.Schema
	// leaves has the field of each leaf column, or nil for a part of a variant.
	leaves []*field
	recode bool
}

func (m *Metadata) fileSchema(lineage bool) (s *fileSchema, err error) {
	s, fields := &fileSchema{}, m.columns
	if lineage {
		fields = slices.Concat(fields, lineageFields)
	}
	return s, guard(func() error {
		s.Schema = schema.NewSchema(schema.MustGroup(schema.NewGroupNode("table", parquet.Repetitions.Required, s.nodes(fields), noID)))
		return nil
	})
}

func (s *fileSchema) nodes(fields []*field) (nodes schema.FieldList) {
	for _, f := range fields {
		if f.typ.Kind != types.Null {
			nodes = append(nodes, s.node(f))
		}
	}
	return nodes
}

func (s *fileSchema) node(f *field) schema.Node {
	name, id, repetition := avroName(f.name), int32(f.id), parquet.Repetitions.Optional
	if f.required {
		repetition = parquet.Repetitions.Required
	}
	group := func(logical schema.LogicalType, members ...schema.Node) schema.Node {
		return schema.MustGroup(schema.NewGroupNodeLogical(name, repetition, members, logical, id))
	}
	repeated := func(name string) schema.Node {
		return schema.MustGroup(schema.NewGroupNode(name, parquet.Repetitions.Repeated, s.nodes(f.children), noID))
	}
	switch f.typ.Kind {
	case types.Object:
		return group(nil, s.nodes(f.children)...)
	case types.Array:
		return group(schema.NewListLogicalType(), repeated("list"))
	case types.Map:
		return group(schema.MapLogicalType{}, repeated("key_value"))
	case types.Variant:
		s.leaves, s.recode = append(s.leaves, nil, nil), true
		return group(schema.VariantLogicalType{},
			schema.NewByteArrayNode("metadata", parquet.Repetitions.Required, noID), schema.NewByteArrayNode("value", parquet.Repetitions.Required, noID))
	}
	_, fixed := f.source.(ice.FixedType)
	s.leaves, s.recode = append(s.leaves, f), s.recode || fixed
	logical, physical, length := f.parquetType()
	return schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, id))
}

func (f *field) parquetType() (logical schema.LogicalType, physical parquet.Type, length int) {
	stored := parquet.Types
	switch f.source.(type) {
	case ice.BooleanType:
		return nil, stored.Boolean, 0
	case ice.Int32Type:
		return nil, stored.Int32, 0
	case ice.Int64Type:
		return nil, stored.Int64, 0
	case ice.Float32Type:
		return nil, stored.Float, 0
	case ice.Float64Type:
		return nil, stored.Double, 0
	case ice.DateType:
		return schema.DateLogicalType{}, stored.Int32, 0
	case ice.TimeType:
		return schema.NewTimeLogicalType(false, schema.TimeUnitMicros), stored.Int64, 0
	case ice.StringType:
		return schema.StringLogicalType{}, stored.ByteArray, 0
	case ice.BinaryType:
		return nil, stored.ByteArray, 0
	case ice.UUIDType:
		return schema.UUIDLogicalType{}, stored.FixedLenByteArray, 16
	case ice.FixedType:
		return nil, stored.FixedLenByteArray, f.typ.Length
	case ice.DecimalType:
		if logical = schema.NewDecimalLogicalType(int32(f.typ.Precision), int32(f.typ.Scale)); f.typ.Precision <= 9 {
			return logical, stored.Int32, 0
		} else if f.typ.Precision <= 18 {
			return logical, stored.Int64, 0
		}
		return logical, stored.FixedLenByteArray, 16
	}
	unit := schema.TimeUnitMicros
	if f.typ.Scale == types.MaxTimeScale {
		unit = schema.TimeUnitNanos
	}
	return schema.NewTimestampLogicalType(f.typ.Kind == types.TimestampLTZ, unit), stored.Int64, 0
}

// avroName escapes a name as Iceberg's Java library does, since some readers take a dot in one for a path.
func avroName(name string) string {
	var escaped strings.Builder
	for i, r := range name {
		switch digit := '0' <= r && r <= '9'; {
		case digit && i == 0:
			escaped.WriteString("_" + string(r))
		case digit || r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z':
			escaped.WriteRune(r)
		default:
			fmt.Fprintf(&escaped, "_x%X", r)
		}
	}
	return escaped.String()
}

// footerOf returns the footer of a whole file, and where it starts.
func footerOf(data []byte) (*metadata.FileMetaData, int, error) {
	end := len(data) - trailerSize
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	footer, err := metadata.NewFileMetaData(data[start:end], nil)
	return footer, start, err
}

// conform returns a file that the engine wrote as one of this schema.
func (s *fileSchema) conform(ctx context.Context, data []byte, footer *metadata.FileMetaData, start int) ([]byte, error) {
	elements, written := schema.ToThrift(s.Root()), footer.FileMetaData.Schema
	if len(elements) != len(written) {
		return nil, errors.New("the engine wrote other columns than the table has")
	} else if s.recode {
		recoded, err := s.recoded(data)
		if err != nil {
			return nil, err
		}
		return withChecksums(ctx, recoded)
	}
	for i, element := range elements {
		if element.GetType() != written[i].GetType() || element.GetNumChildren() != written[i].GetNumChildren() {
			return nil, fmt.Errorf("the engine wrote column %s in another form than the table has", element.Name)
		}
		// The pages' levels follow what the engine took to be optional.
		element.RepetitionType = written[i].RepetitionType
	}
	footer.FileMetaData.Schema = elements
	for _, group := range footer.RowGroups {
		for leaf, chunk := range group.Columns {
			chunk.MetaData.PathInSchema = s.Column(leaf).ColumnPath()
		}
	}
	return finish(ctx, data[:start], footer)
}

// finish makes a file of some pages, to which it adds checksums, and their footer.
func finish(ctx context.Context, data []byte, footer *metadata.FileMetaData) ([]byte, error) {
	data, err := pages.Stamp(data, footer)
	if err != nil {
		return nil, err
	}
	ending, err := footer.Serialize(ctx)
	return append(binary.LittleEndian.AppendUint32(append(data, ending...), uint32(len(ending))), magic...), err
}

// withChecksums is finish for a whole file.
func withChecksums(ctx context.Context, data []byte) ([]byte, error) {
	footer, start, err := footerOf(data)
	if err != nil {
		return nil, err
	}
	return finish(ctx, data[:start], footer)
}

func (s *fileSchema) recoded(data []byte) ([]byte, error) {
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, s.Root(), file.WithWriterProps(writerProperties()))
	for i := range reader.NumRowGroups() {
		group, err := writer.AppendRowGroupChecked()
		if err != nil {
			return nil, err
		}
		for leaf := range s.NumColumns() {
			from, readErr := reader.RowGroup(i).Column(leaf)
			to, writeErr := group.NextColumn()
			if err := errors.Join(readErr, writeErr); err != nil {
				return nil, err
			}
			if err := errors.Join(recodeChunk(from, to), to.Close()); err != nil {
				return nil, err
			}
		}
		if err := group.Close(); err != nil {
			return nil, err
		}
	}
	err = errors.Join(writer.Close(), reader.Close())
	return out.Bytes(), err
}

func writerProperties() *parquet.WriterProperties {
	return parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd))
}

func recodeChunk(from file.ColumnChunkReader, to file.ColumnChunkWriter) error {
	switch writer := to.(type) {
	case *file.BooleanColumnChunkWriter:
		return copyValues(from, to, writer.WriteBatch)
	case *file.Int32ColumnChunkWriter:
		return copyValues(from, to, writer.WriteBatch)
	case *file.Int64ColumnChunkWriter:
		return copyValues(from, to, writer.WriteBatch)
	case *file.Float32ColumnChunkWriter:
		return copyValues(from, to, writer.WriteBatch)
	case *file.Float64ColumnChunkWriter:
		return copyValues(from, to, writer.WriteBatch)
	case *file.ByteArrayColumnChunkWriter:
		return copyValues(from, to, writer.WriteBatch)
	}
	fixed := to.(*file.FixedLenByteArrayColumnChunkWriter)
	if from.Type() == to.Type() {
		return copyValues(from, to, fixed.WriteBatch)
	}
	return copyValues(from, to, func(values []parquet.ByteArray, defined, repeated []int16) (int64, error) {
		converted := make([]parquet.FixedLenByteArray, len(values))
		for i, v := range values {
			converted[i] = parquet.FixedLenByteArray(v)
		}
		return fixed.WriteBatch(converted, defined, repeated)
	})
}

func copyValues[T any](from file.ColumnChunkReader, to file.ColumnChunkWriter, write func(values []T, defined, repeated []int16) (int64, error)) error {
	reader := from.(interface {
		ReadBatch(size int64, values []T, defined, repeated []int16) (levels int64, count int, err error)
	})
	const batch = 4096
	levels := definitionLevels(from.Descriptor().SchemaNode(), to.Descr().SchemaNode())
	for from.HasNext() {
		values, defined, repeated := make([]T, batch), make([]int16, batch), make([]int16, batch)
		n, count, err := reader.ReadBatch(batch, values, defined, repeated)
		if err != nil {
			return err
		}
		for i, level := range defined[:n] {
			if defined[i] = levels[level]; defined[i] < 0 {
				return errors.New("a required member is NULL")
			}
		}
		if _, err := write(values[:count], defined[:n], repeated[:n]); err != nil {
			return err
		}
	}
	return from.Err()
}

// definitionLevels maps the levels of a leaf to those of one that differs in what is required. -1 is a NULL that it cannot hold.
func definitionLevels(from, to schema.Node) (levels []int16) {
	var path [][2]bool
	for ; from.Parent() != nil; from, to = from.Parent(), to.Parent() {
		path = append(path, [2]bool{from.RepetitionType() != parquet.Repetitions.Required, to.RepetitionType() != parquet.Repetitions.Required})
	}
	var level int16
	for _, optional := range slices.Backward(path) {
		if optional[0] && optional[1] {
			levels = append(levels, level)
		} else if optional[0] {
			levels = append(levels, -1)
		}
		if optional[1] {
			level++
		}
	}
	return append(levels, level)
}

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

// positionDeletes returns a position delete file for one data file.
func positionDeletes(path string, rows []int64) ([]byte, error) {
	required := parquet.Repetitions.Required
	root, err := schema.NewGroupNode("table", required, schema.FieldList{
		schema.MustPrimitive(schema.NewPrimitiveNodeLogical("file_path", required, schema.StringLogicalType{}, parquet.Types.ByteArray, 0, deletePathID)),
		schema.NewInt64Node("pos", required, deletePositionID),
	}, noID)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, root, file.WithWriterProps(writerProperties()))
	const groupRows = 1 << 18
	paths := slices.Repeat([]parquet.ByteArray{[]byte(path)}, min(len(rows), groupRows))
	for batch := range slices.Chunk(rows, groupRows) {
		group, err := writer.AppendBufferedRowGroupChecked()
		if err != nil {
			return nil, err
		}
		pathColumn, pathErr := group.Column(0)
		rowColumn, rowErr := group.Column(1)
		if err := errors.Join(pathErr, rowErr); err != nil {
			return nil, err
		}
		_, pathErr = pathColumn.(*file.ByteArrayColumnChunkWriter).WriteBatch(paths[:len(batch)], nil, nil)
		_, rowErr = rowColumn.(*file.Int64ColumnChunkWriter).WriteBatch(batch, nil, nil)
		if err := errors.Join(pathErr, rowErr, group.Close()); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return out.Bytes(), err
}
