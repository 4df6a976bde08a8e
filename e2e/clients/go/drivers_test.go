// Package drivers tests both major versions of gosnowflake against the server on FIRN_PORT.
package drivers

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	v1 "github.com/snowflakedb/gosnowflake"
	v2 "github.com/snowflakedb/gosnowflake/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// version is what differs between the two.
type version struct {
	name   string
	driver driver.DriverContext
	array  func(any) any
	multi  func(context.Context, int) context.Context
	async  func(context.Context) context.Context
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var versions = []version{
	{
		"v1", v1.SnowflakeDriver{}, func(a any) any { return v1.Array(a) },
		func(ctx context.Context, n int) context.Context { return must(v1.WithMultiStatement(ctx, n)) }, v1.WithAsyncMode,
	},
	{"v2", v2.SnowflakeDriver{}, func(a any) any { return must(v2.Array(a)) }, v2.WithMultiStatement, v2.WithAsyncMode},
}

// each runs a test with each version and result format, in a database of its own.
func each(t *testing.T, test func(*testing.T, *sql.DB, version)) {
	require.Equal(t, "true", os.Getenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION"))
	for _, v := range versions {
		for _, format := range []string{"arrow", "json"} {
			t.Run(v.name+"_"+format, func(t *testing.T) {
				db := sql.OpenDB(must(v.driver.OpenConnector(fmt.Sprintf(
					"go:go@127.0.0.1:%s/%s?account=firn&protocol=http&TIMEZONE=Asia%%2FTokyo&GO_QUERY_RESULT_FORMAT=%s",
					os.Getenv("FIRN_PORT"), strings.ReplaceAll(t.Name(), "/", "_"), format))))
				db.SetMaxOpenConns(1)
				test(t, db, v)
				assert.NoError(t, db.Close())
			})
		}
	}
}

func TestEveryTypeAtItsEdges(t *testing.T) {
	nines := strings.Repeat("9", 38)
	first, last := time.Date(1, 1, 1, 0, 0, 0, 1, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC)
	early := time.Date(1969, 12, 31, 23, 59, 58, 250000000, time.UTC)
	cases := []struct {
		column string
		// mode tells the driver how to bind. Both versions use the same bytes.
		mode   []byte
		values []any
	}{
		{"NUMBER(38,0)", nil, []any{nines, "-" + nines, "0"}},
		{"NUMBER(38,37)", nil, []any{"-9." + nines[1:]}},
		{"NUMBER(10,2)", nil, []any{"-0.01", "99999999.99"}},
		{"FLOAT", nil, []any{1.5, math.Inf(1), math.Inf(-1)}},
		{"BOOLEAN", nil, []any{true, false}},
		{"VARCHAR", nil, []any{"", "🧊 \"firn\"\n\\"}},
		{"BINARY", v2.DataTypeBinary, []any{[]byte{0, 255}}},
		{"DATE", v2.DataTypeDate, []any{first.Truncate(time.Hour), early.Truncate(24 * time.Hour), last.Truncate(24 * time.Hour)}},
		{"TIME", v2.DataTypeTime, []any{time.Date(1, 1, 1, 23, 59, 59, 999999999, time.UTC)}},
		{"TIMESTAMP_NTZ(3)", v2.DataTypeTimestampNtz, []any{early}},
		{"TIMESTAMP_NTZ", v2.DataTypeTimestampNtz, []any{first, early, last}},
		{"TIMESTAMP_LTZ", v2.DataTypeTimestampLtz, []any{early.In(time.FixedZone("", 9*3600))}},
		{"TIMESTAMP_TZ", v2.DataTypeTimestampTz, []any{early.In(time.FixedZone("", -570*60)), last}},
	}
	each(t, func(t *testing.T, db *sql.DB, _ version) {
		for _, c := range cases {
			must(db.Exec("CREATE OR REPLACE TABLE edges (i INT, v " + c.column + ")"))
			want := append([]any{nil}, c.values...)
			for i, v := range want {
				args := []any{i, v}
				if c.mode != nil && v != nil {
					args = []any{i, c.mode, v}
				}
				must(db.Exec("INSERT INTO edges VALUES (?, ?)", args...))
			}
			assert.Equal(t, printed(want), printed(column(db.Query("SELECT v FROM edges ORDER BY i"))), c.column)
		}
		// The driver cannot bind an empty slice.
		assert.Equal(t, []string{"[]"}, printed(column(db.Query("SELECT ?::BINARY", ""))))
		assert.Equal(t, []any{"{\n  \"a\": [\n    1,\n    null\n  ]\n}"}, column(db.Query("SELECT PARSE_JSON(?)", `{"a":[1,null]}`)))
	})
}

// printed makes values comparable whichever Go type the result format gave them.
func printed(values []any) []string {
	var out []string
	for _, v := range values {
		switch x := v.(type) {
		case time.Time:
			v = x.Format(time.RFC3339Nano)
		case string:
			if word, ok := map[string]string{"inf": "+Inf", "-inf": "-Inf"}[x]; ok {
				v = word
			}
		case bool:
			v = map[bool]string{false: "0", true: "1"}[x]
		}
		out = append(out, fmt.Sprint(v))
	}
	return out
}

// column returns the first column of every result set.
func column(rows *sql.Rows, err error) (values []any) {
	for more := must(rows, err) != nil; more; more = rows.NextResultSet() {
		for rows.Next() {
			var v any
			must(v, rows.Scan(&v))
			values = append(values, v)
		}
	}
	return must(values, rows.Err())
}

func TestChunksArriveInOrder(t *testing.T) {
	each(t, func(t *testing.T, db *sql.DB, _ version) {
		rows := must(db.Query("SELECT SEQ8() AS n, 'row ' || n FROM TABLE(GENERATOR(ROWCOUNT => 200000)) ORDER BY n"))
		count := 0
		for ; rows.Next(); count++ {
			var n int
			var text string
			require.NoError(t, rows.Scan(&n, &text))
			require.Equal(t, fmt.Sprint("row ", count), text)
		}
		require.NoError(t, rows.Err())
		assert.Equal(t, 200000, count)
	})
}

func TestBindsAndBatches(t *testing.T) {
	each(t, func(t *testing.T, db *sql.DB, v version) {
		must(db.Exec("CREATE TABLE t (n INT, s VARCHAR)"))
		inserted := must(db.Exec("INSERT INTO t VALUES (?, ?)", v.array(&[]int{1, 2, 3}), v.array(&[]string{"a", "b", "c"})))
		assert.EqualValues(t, 3, must(inserted.RowsAffected()))
		merged := must(db.Exec(`MERGE INTO t USING (SELECT ? AS n) s ON t.n = s.n WHEN MATCHED THEN UPDATE SET s = ?`, 1, "z"))
		assert.EqualValues(t, 1, must(merged.RowsAffected()))
		assert.Equal(t, []any{"z", "b"}, column(db.Query("SELECT s FROM IDENTIFIER(?) ORDER BY n LIMIT ?", "t", 2)))
		assert.Equal(t, []any{"c"}, column(db.Query("SELECT s FROM t WHERE n = :n", sql.Named("n", 3))))
		_, err := db.Exec("INSERT INTO t VALUES (?, ?)", 4)
		assert.ErrorContains(t, err, "002049")

		changed := must(db.ExecContext(v.multi(t.Context(), 2), "DELETE FROM t WHERE n > 1; INSERT INTO t VALUES (9, 'y')"))
		assert.EqualValues(t, 3, must(changed.RowsAffected()))
		assert.Equal(t, []any{"y", "z", "last"}, column(db.QueryContext(v.multi(t.Context(), 0), "SELECT s FROM t ORDER BY s; SELECT 'last'")))
		assert.Equal(t, []any{"later"}, column(db.QueryContext(v.async(t.Context()), "SELECT 'later'")))
	})
}

func TestErrorsAndCancel(t *testing.T) {
	each(t, func(t *testing.T, db *sql.DB, _ version) {
		_, err := db.Exec("SELECT * FROM missing")
		assert.ErrorContains(t, err, "002003 (42S02)")
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err = db.ExecContext(ctx, "SELECT MAX(RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))")
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestIcebergTable(t *testing.T) {
	each(t, func(t *testing.T, db *sql.DB, _ version) {
		assert.Equal(t, []any{"firn", "névé", nil}, column(db.Query("SELECT name FROM lake.public.layers ORDER BY id")))
	})
}

func TestPooledSessionsKeepTheirOwnZones(t *testing.T) {
	each(t, func(t *testing.T, db *sql.DB, _ version) {
		db.SetMaxOpenConns(2)
		altered, other := must(db.Conn(t.Context())), must(db.Conn(t.Context()))
		noon := func(conn *sql.Conn) []string {
			return printed(column(conn.QueryContext(t.Context(), "SELECT '2030-01-01 12:00 +00:00'::TIMESTAMP_LTZ")))
		}
		must(altered.ExecContext(t.Context(), "ALTER SESSION SET TIMEZONE = 'Europe/Zurich'"))
		assert.Equal(t, []string{"2030-01-01T21:00:00+09:00"}, noon(other))
		assert.Equal(t, []string{"2030-01-01T13:00:00+01:00"}, noon(altered))
		assert.NoError(t, altered.Close())
		assert.NoError(t, other.Close())
	})
}
