package pages

import (
	"bytes"
	"encoding/binary"
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/require"
)

// written returns the bytes before the footer of a file with one column, whose pages are of about pageBytes, and that footer.
func written(t testing.TB, values []parquet.ByteArray, pageBytes int64) ([]byte, *metadata.FileMetaData) {
	required := parquet.Repetitions.Required
	root := schema.MustGroup(schema.NewGroupNode("table", required, schema.FieldList{schema.NewByteArrayNode("word", required, -1)}, -1))
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, root, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithDictionaryDefault(false), parquet.WithDataPageSize(pageBytes), parquet.WithBatchSize(1))))
	group, err := writer.AppendBufferedRowGroupChecked()
	require.NoError(t, err)
	column, err := group.Column(0)
	require.NoError(t, err)
	_, err = column.(*file.ByteArrayColumnChunkWriter).WriteBatch(values, nil, nil)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	end := out.Len() - 8
	start := end - int(binary.LittleEndian.Uint32(out.Bytes()[end:]))
	footer, err := metadata.NewFileMetaData(out.Bytes()[start:end], nil)
	require.NoError(t, err)
	return out.Bytes()[:start], footer
}

func stamped(t testing.TB, values []parquet.ByteArray, pageBytes int64) ([]byte, *metadata.FileMetaData) {
	data, footer := written(t, values, pageBytes)
	data, err := Stamp(data, footer)
	require.NoError(t, err)
	return data, footer
}

// The statistics of the long word make a header that outgrows the first window.
var words = []parquet.ByteArray{[]byte("cornice"), bytes.Repeat([]byte("z"), 600), []byte("moraine")}

func TestDamageToAnyPageIsFound(t *testing.T) {
	data, footer := stamped(t, words, 1)
	require.NoError(t, VerifyFile(data, footer))
	chunk, count := io.NewSectionReader(bytes.NewReader(data), 4, int64(len(data)-4)), 0
	for at := int64(0); at < chunk.Size(); count++ {
		p, err := readPage(chunk, at)
		require.NoError(t, err)
		for i := 4 + p.body; i < 4+p.end; i++ {
			data[i] ^= 1
			require.ErrorIs(t, VerifyFile(data, footer), ErrDamaged)
			data[i] ^= 1
		}
		at = p.end
	}
	require.Equal(t, len(words), count)
}

func TestPagesWithoutChecksumsPass(t *testing.T) {
	data, footer := written(t, words, 1)
	data[len(data)-1] ^= 1
	require.NoError(t, VerifyFile(data, footer))
}

func FuzzVerify(f *testing.F) {
	data, _ := stamped(f, words, 1)
	f.Add(data[4:])
	f.Fuzz(func(t *testing.T, chunk []byte) {
		if err := Verify(io.NewSectionReader(bytes.NewReader(chunk), 0, int64(len(chunk)))); err != nil {
			require.ErrorIs(t, err, ErrDamaged)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	values := make([]parquet.ByteArray, 1<<17)
	for i := range values {
		values[i] = bytes.Repeat([]byte{byte(i)}, 60)
	}
	data, footer := stamped(b, values, 128<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		require.NoError(b, VerifyFile(data, footer))
	}
}
