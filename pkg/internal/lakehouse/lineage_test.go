package lakehouse_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
)

// lineage returns "id:_row_id@_last_updated_sequence_number" for each row of a managed table, as iceberg-go reads them.
func (w *world) lineage(name string) string {
	location := w.query(`SELECT PARSE_JSON(SYSTEM$GET_ICEBERG_TABLE_INFORMATION(?)):metadataLocation::TEXT`, name)
	stored, err := table.NewFromLocation(w.t.Context(), []string{name}, location, iceio.LoadFSFunc(nil, location), nil)
	require.NoError(w.t, err)
	_, batches, err := stored.Scan(table.WithRowLineage()).ToArrowRecords(w.t.Context())
	require.NoError(w.t, err)
	var rows []string
	for batch, err := range batches {
		require.NoError(w.t, err)
		cell := func(column string, row int) string {
			return batch.Column(batch.Schema().FieldIndices(column)[0]).ValueStr(row)
		}
		for i := range int(batch.NumRows()) {
			rows = append(rows, cell("ID", i)+":"+cell("_row_id", i)+"@"+cell("_last_updated_sequence_number", i))
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func TestRowsKeepTheirLineage(t *testing.T) {
	w := newWorld(t, firn.Options{})
	// A FIXED column has its files recoded.
	for behavior, columns := range map[string]string{"ENABLED": "", "DISABLED": ", code FIXED(2)"} {
		w.exec("CREATE OR REPLACE ICEBERG TABLE t (id INT, note STRING"+columns+") ICEBERG_VERSION = 3 ICEBERG_MERGE_ON_READ_BEHAVIOR = "+behavior,
			"INSERT INTO t (id) VALUES (1), (2), (3), (4)", "INSERT INTO t (id) VALUES (5)")
		for _, step := range []struct{ statements, want string }{
			{"UPDATE t SET note = 'x' WHERE id = 2", "1:0@1 2:1@3 3:2@1 4:3@1 5:4@2"},
			{"UPDATE t SET note = 'x' WHERE id = 5", "1:0@1 2:1@3 3:2@1 4:3@1 5:4@4"},
			{"DELETE FROM t WHERE id = 1", "2:1@3 3:2@1 4:3@1 5:4@4"},
			{"ALTER ICEBERG TABLE t OPTIMIZE", "2:1@3 3:2@1 4:3@1 5:4@4"},
			{"BEGIN; UPDATE t SET id = 6 WHERE id = 3; UPDATE t SET id = 7 WHERE id = 6; DELETE FROM t WHERE id = 4; COMMIT", "2:1@3 5:4@4 7:2@7"},
		} {
			w.exec(strings.Split(step.statements, "; ")...)
			assert.Equal(t, step.want, w.lineage("t"), "%s: %s", behavior, step.statements)
		}
		w.exec("MERGE INTO t USING (VALUES (2), (8)) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET note = 'y' WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)")
		assert.Regexp(t, `^2:1@8 5:4@4 7:2@7 8:([5-9]|\d\d+)@8$`, w.lineage("t"), behavior)
	}
}

func TestLineageAfterAnUpgradeAndAcrossRowGroups(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.exec("CREATE ICEBERG TABLE t (id INT, side INT) PARTITION BY (side) AS SELECT SEQ4(), 0 FROM TABLE(GENERATOR(ROWCOUNT => 130000))",
		"SELECT MAX(id) FROM t", "ALTER ICEBERG TABLE t UPGRADE TO ICEBERG VERSION 3", "INSERT INTO t VALUES (-1, 1)")
	w.expect("SELECT MAX(row_group_count) > 1 FROM TABLE(information_schema.iceberg_table_files('t'))", "true")
	// The rows got their ids with the first commit after the upgrade.
	want := regexp.MustCompile(`\b((?:7|129000):\d+)@1\b`).ReplaceAllString(w.lineage("t"), "$1@3")
	require.Equal(t, 2, strings.Count(want, "@3"))
	w.exec("UPDATE t SET side = 2 WHERE id IN (7, 129000)")
	assert.True(t, want == w.lineage("t"), "after UPDATE")
	w.exec("ALTER ICEBERG TABLE t OPTIMIZE")
	assert.True(t, want == w.lineage("t"), "after OPTIMIZE")
}
