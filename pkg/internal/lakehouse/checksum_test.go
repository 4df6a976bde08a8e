package lakehouse_test

import (
	"bytes"
	"fmt"
	"regexp"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
)

// flipped returns a Parquet file with one bit changed in the last page of its first column.
func flipped(t *testing.T, data []byte) []byte {
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	require.NoError(t, err)
	meta := reader.MetaData().RowGroups[0].Columns[0].MetaData
	start := meta.DataPageOffset
	if dictionary := meta.GetDictionaryPageOffset(); dictionary > 0 {
		start = dictionary
	}
	data = bytes.Clone(data)
	data[start+meta.TotalCompressedSize-1] ^= 1
	return data
}

const mismatch = "does not match its checksum"

func TestChecksumsThatJavaWroteAreVerified(t *testing.T) {
	w := newWorld(t, firn.Options{}, "wide", "types")
	w.mount("wide", "types")
	// The second is small enough to come with its footer.
	for table, sum := range map[string]string{"wide": "17997000", "types": "6"} {
		key, query := table+"/data/1.parquet", "SELECT SUM(id) FROM "+table
		w.put(key, flipped(t, fixture(t, key)))
		w.fails(query, 100152, key, mismatch)
		w.put(key, fixture(t, key))
		w.expect(query, sum)
	}

	w.exec("CREATE STAGE bucket URL = 's3://fixtures/staged/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = '"+secret+"')",
		"CREATE TABLE loaded (id INT)")
	const load = "COPY INTO loaded FROM @bucket FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
	w.put("staged/1.parquet", flipped(t, fixture(t, "wide/data/1.parquet")))
	w.fails(load, 100152, "1.parquet", mismatch)
}

func TestEveryFileThatFirnWritesHasChecksums(t *testing.T) {
	// A FIXED column takes a file through another encoder.
	for _, columns := range []string{"(id LONG, tag BINARY)", "(id LONG, tag FIXED(1))"} {
		t.Run(columns, func(t *testing.T) {
			w := newWorld(t, firn.Options{})
			w.tappedTable(columns)
			w.exec("INSERT INTO t SELECT SEQ8() * 7919 % 1000003, X'01' FROM TABLE(GENERATOR(ROWCOUNT => 300000))", "DELETE FROM t WHERE id % 1000 = 0")
			keys := regexp.MustCompile(`t/data/[^<]+parquet`).FindAllString(string(w.call("s3", "GET /fixtures?list-type=2&prefix=t/", "")), -1)
			require.Len(t, keys, 2, "a data file and a delete file")
			for i, key := range keys {
				whole := w.call("s3", "GET /fixtures/"+key, "")
				w.put(key, flipped(t, whole))
				// A new volume shares no cached file with the last.
				volume := fmt.Sprint("v", i)
				w.volume(volume, "")
				w.exec("CREATE OR REPLACE ICEBERG TABLE again CATALOG = tapped CATALOG_TABLE_NAME = 't' EXTERNAL_VOLUME = " + volume)
				w.fails("SELECT SUM(id) FROM again", 100152, key, mismatch)
				w.put(key, whole)
			}
		})
	}
}
