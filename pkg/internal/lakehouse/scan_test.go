package lakehouse_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
)

func TestColumnsAsSnowflakeShowsThem(t *testing.T) {
	w := newWorld(t, firn.Options{}, "types", "v3", "variants")
	w.mount("types", "v3", "variants")
	require.Equal(t, "ID | NUMBER(10,0) | N; BIG | NUMBER(19,0) | Y; INSTANT | TIMESTAMP_LTZ(6) | Y; TAGS | ARRAY(VARCHAR(134217728)) | Y; twin | NUMBER(10,0) | Y",
		w.pick("DESCRIBE ICEBERG TABLE types", `"name", "type", "null?"`, `"name" IN ('ID', 'BIG', 'INSTANT', 'TAGS', 'twin')`))
	require.Equal(t, "Y | 3", w.pick("SHOW TABLES", `"is_iceberg", "rows"`, `"name" = 'TYPES'`))
	w.expect(`SELECT big + 1, "twin", twin, point:X, tags[0], prices['z"\x1f'] FROM types WHERE id = 1`, "9223372036854775808 | 1 | 2 | -2 | b | 123456789012345678.90")
	w.expect("SELECT id FROM types WHERE single > 1e30", "2")
	w.expect("SELECT TO_CHAR(wall, 'YYYY-MM-DD HH24:MI:SS.FF9'), serial, nothing FROM v3 WHERE id = 4", "1969-12-31 23:59:58.999999501 | 9007199254740993 | NULL")
	w.expect("SELECT id, IS_NULL_VALUE(doc), doc IS NULL FROM variants WHERE id IN (5, 7, 13, 15) ORDER BY id", "5 | true | false; 7 | NULL | true; 13 | true | false; 15 | NULL | true")
	w.fails("DROP TABLE types PURGE", 1003, "PURGE")
	w.exec("CREATE SCHEMA copy CLONE public", "USE SCHEMA public")
	w.fails("SELECT * FROM copy.types", 2003)
	w.fails("ALTER TABLE types RENAME TO other", 2203, "should use ALTER ICEBERG TABLE commands")
}

func (w *world) filesRead(query string) string {
	w.t.Helper()
	return w.pick("EXPLAIN "+query, `"partitionsAssigned" || ' of ' || "partitionsTotal"`, `"operation" = 'GlobalStats'`)
}

func TestFiltersReachTheFiles(t *testing.T) {
	w := newWorld(t, firn.Options{}, "migrated")
	w.mount("migrated")
	w.exec("CREATE VIEW recent AS SELECT day AS d, id FROM migrated", "SET wanted = 'north'")
	for query, want := range map[string]string{
		"SELECT * FROM migrated": "3 of 3",
		"SELECT * FROM migrated WHERE shop IS NULL OR day = '2024-01-01'":               "2 of 3",
		"SELECT * FROM migrated WHERE shop = $wanted":                                   "1 of 3",
		"SELECT * FROM migrated WHERE day > DATEADD(day, -7, CURRENT_DATE)":             "0 of 3",
		"WITH c AS (SELECT * FROM recent) SELECT id FROM c WHERE d >= '2024-01-03'":     "1 of 3",
		"SELECT id FROM migrated LIMIT 1 OFFSET 1":                                      "2 of 3",
		"SELECT id FROM migrated ORDER BY id DESC LIMIT 1":                              "3 of 3",
		"SELECT COUNT(*) OVER () FROM migrated LIMIT 1":                                 "3 of 3",
		"SELECT * FROM (SELECT id, day FROM migrated LIMIT 3) WHERE day = '2024-01-03'": "3 of 3",
	} {
		require.Equal(t, want, w.filesRead(query), query)
	}
	require.Equal(t, "2", w.query("SELECT id FROM migrated WHERE shop = ?", "o'brien"))
	require.Contains(t, w.query("EXPLAIN USING TEXT SELECT id FROM migrated WHERE shop = 'north'"), "->TableScan  TEST.PUBLIC.MIGRATED  SHOP, ID  {partitionsTotal=3, partitionsAssigned=1,")
	w.expect("SELECT SUM(row_count), MAX(row_group_count) FROM TABLE(INFORMATION_SCHEMA.ICEBERG_TABLE_FILES(TABLE_NAME => 'migrated'))", "3 | 1")
}

// randomCondition draws from values that lie on and beside the partition borders of the table "transforms".
func randomCondition(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	if depth > 0 && r.IntN(2) == 0 {
		return pick("", "NOT ") + "(" + randomCondition(r, depth-1) + pick(" AND ", " OR ") + randomCondition(r, depth-1) + ")"
	}
	column := pick("n", "d", "f", "s", "day", `"AT"`)
	constant := func() string {
		switch column {
		case "n":
			return fmt.Sprint(r.IntN(26)-13) + pick("", "", "", ".5")
		case "d":
			return fmt.Sprintf("%.3f", float64(r.IntN(84)-42)*0.05) + pick("", "1")
		case "f":
			return pick("-1.5", "0", "-0.0::FLOAT", "1", "2", "'NaN'::FLOAT", "'inf'::FLOAT")
		case "s":
			return pick("''", "'a'", "'ab'", "'abc'", "'abd'", "'ac'", "'é'", "'été'", "'z'")
		case "day":
			return fmt.Sprintf("DATEADD(day, %d, '1970-01-01'::DATE)", r.IntN(70)-35) + pick("", "", "::TIMESTAMP_NTZ + INTERVAL '1 hour'")
		}
		return fmt.Sprintf("TO_TIMESTAMP_LTZ(%d, 9)", (r.IntN(7)-3)*1800e9-[]int{0, 1, 1000}[r.IntN(3)]) + pick("", "", "::TIMESTAMP_NTZ", "::TIMESTAMP_TZ", "::DATE")
	}
	switch r.IntN(10) {
	case 0:
		return column + pick(" IS NULL", " IS NOT NULL")
	case 1:
		return column + pick(" IN (", " NOT IN (") + constant() + ", " + pick(constant(), constant(), "NULL") + ")"
	case 2:
		return column + " BETWEEN " + constant() + " AND " + constant()
	case 3:
		return pick("s LIKE 'ab%'", "s LIKE 'a_'", "STARTSWITH(s, 'abc')", "s NOT LIKE 'a%'", "s ILIKE 'AB%'", `"AT"::DATE = '1969-12-31'`, "YEAR(day) = 1969")
	}
	return column + pick(" = ", " <> ", " < ", " <= ", " > ", " >= ") + constant()
}

func TestPruningNeverChangesAResult(t *testing.T) {
	w := newWorld(t, firn.Options{}, "transforms")
	w.mount("transforms")
	w.exec("CREATE TABLE unpruned AS SELECT * FROM transforms")
	all, pruned := w.filesRead("SELECT * FROM transforms"), 0
	r := rand.New(rand.NewPCG(4, 2))
	const rounds = 50
	for _, zone := range []string{"UTC", "America/Los_Angeles", "Asia/Kolkata"} {
		w.exec("ALTER SESSION SET TIMEZONE = '" + zone + "'")
		for range rounds {
			query := "SELECT id FROM transforms WHERE " + randomCondition(r, 2) + " ORDER BY id"
			require.Equal(t, w.query(strings.Replace(query, "transforms", "unpruned", 1)), w.query(query), "%s in %s", query, zone)
			if w.filesRead(query) != all {
				pruned++
			}
		}
	}
	require.Greater(t, pruned, rounds, "the conditions must prune for the test to mean anything")
}

func TestBadFilesNameTheTableAndGiveNoRows(t *testing.T) {
	w := newWorld(t, firn.Options{}, "wide", "avro", "types")
	w.mount("wide", "avro", "types")
	w.fails("SELECT * FROM avro", 2, "TEST.PUBLIC.AVRO", "AVRO file s3://fixtures/avro/data/")

	const key, sum = "wide/data/1.parquet", "SELECT SUM(id) FROM wide"
	whole := fixture(t, key)
	w.call("s3", "DELETE /fixtures/"+key, "")
	w.fails(sum, 100089, "TEST.PUBLIC.WIDE", key, "does not exist")
	w.put(key, whole[:len(whole)-100])
	w.fails(sum, 100089, "TEST.PUBLIC.WIDE", key, "shorter")
	w.put(key, make([]byte, len(whole)))
	w.fails(sum, 100000, "TEST.PUBLIC.WIDE", key, "corrupt")
	w.put(key, append(bytes.Repeat([]byte{0xff}, 100), whole[100:]...))
	w.fails(sum, 100152, "TEST.PUBLIC.WIDE", "corrupt")
	w.put(key, whole)
	w.expect(sum, "17997000")

	small := fixture(t, "types/data/1.parquet")
	w.put("types/data/1.parquet", append(bytes.Repeat([]byte{0xff}, 30), small[30:]...))
	w.fails("SELECT SUM(id) FROM types", 100152, "TEST.PUBLIC.TYPES", "corrupt")
	w.put("types/data/1.parquet", small)
	w.expect("SELECT SUM(id) FROM types", "6")

	w.exec("CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG")
	w.volume("v", "")
	const create = "CREATE ICEBERG TABLE t CATALOG = files EXTERNAL_VOLUME = v METADATA_FILE_PATH = 'odd.json'"
	w.put("odd.json", []byte(`{"format-version": 4}`))
	w.fails(create, 2, "TEST.PUBLIC.T", "format version 4")
	w.put("odd.json", []byte(`{"format-version": 2`))
	w.fails(create, 100000, "TEST.PUBLIC.T", "metadata is invalid")
}

func TestAQueryLargerThanTheCacheSaysSo(t *testing.T) {
	w := newWorld(t, firn.Options{CacheSize: 70_000}, "wide")
	w.mount("wide")
	w.expect("SELECT COUNT(*) FROM wide", "6000")
	w.fails("SELECT SUM(id), SUM(square) FROM wide", 100089, "--cache-size")
	w.expect("SELECT SUM(id) FROM wide", "17997000")
	w.expect("SELECT MAX(square) FROM wide", "35988001")
}

func TestDDLOfARemoteTableHasItsParameters(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.tappedTable("(id INT)")
	w.exec("ALTER ICEBERG TABLE t SET TARGET_FILE_SIZE = '16MB' COMMENT = 'kept'")
	script := w.query("SELECT GET_DDL('TABLE', 't')")
	assert.Contains(t, script, "TARGET_FILE_SIZE='16MB' COMMENT='kept'")
	w.exec(script)
	w.expect("SELECT GET_DDL('TABLE', 't')", script)
}
