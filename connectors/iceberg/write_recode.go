package iceberg

import (
	"bytes"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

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
