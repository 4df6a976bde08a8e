package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

var bigint = types.NumberOf(18, 0)

func open(t testing.TB, config Config) *Engine {
	config.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
	e, err := Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	return e
}

func raw(sql string) *duckdb.Statement { return &duckdb.Statement{SQL: sql} }

func onlyValue(t testing.TB, r Runner, s *duckdb.Statement) value.Value {
	rows, err := r.Rows(t.Context(), s, []types.Type{bigint})
	require.NoError(t, err)
	require.Len(t, rows, 1)
	return rows[0][0]
}

func withKernel(sql string, row lower.RowFunc) *duckdb.Statement {
	return &duckdb.Statement{SQL: sql, Kernels: map[int64]*lower.Kernel{7: {Args: []types.Type{bigint}, Result: bigint, Row: row}}}
}

func TestEveryTypePassesThroughFeedsAndKernels(t *testing.T) {
	e := open(t, Config{})
	stamp := func(kind types.Kind, seconds int64, nanos int32, offset int16) value.Value {
		return value.Timestamp{Kind: kind, Seconds: seconds, Nanos: nanos, Offset: offset}
	}
	nines := value.Decimal{Hi: 0x4b3b4ca85a86c47a, Lo: 0x098a223fffffffff}
	for _, c := range []struct {
		t      types.Type
		values []value.Value
	}{
		{types.Of(types.Boolean), []value.Value{true, false}},
		{bigint, []value.Value{value.Int(-1), value.Int(999999999999999999)}},
		{types.NumberOf(4, 1), []value.Value{value.Decimal{Lo: 9999, Scale: 1}}},
		{types.NumberOf(9, 2), []value.Value{value.Decimal{Hi: -1, Lo: math.MaxUint64, Scale: 2}}},
		{types.NumberOf(18, 3), []value.Value{value.Decimal{Lo: 999999999999999999, Scale: 3}}},
		{types.Of(types.Number), []value.Value{value.Int(-5), nines, value.Decimal{Lo: math.MaxUint64}}},
		{types.Of(types.Float), []value.Value{1.5, math.Inf(-1)}},
		{types.Of(types.Varchar), []value.Value{"", "twelve bytes", "a\x00b", strings.Repeat("❄", 100)}},
		{types.Of(types.Binary), []value.Value{[]byte{0xff, 0}, []byte(strings.Repeat("\xfe", 13))}},
		{types.Of(types.Date), []value.Value{value.Date(-719162), value.Date(2932896)}},
		{types.Of(types.Time), []value.Value{value.Time(86399999999999)}},
		{types.TimeOf(types.TimestampNTZ, 6), []value.Value{stamp(types.TimestampNTZ, -1, 999999000, 0)}},
		{types.Of(types.TimestampLTZ), []value.Value{stamp(types.TimestampLTZ, 253402300799, 999999999, 0), stamp(types.TimestampLTZ, -2, 1, 0)}},
		{types.Of(types.TimestampTZ), []value.Value{stamp(types.TimestampTZ, 0, 0, 0), stamp(types.TimestampTZ, -5, 7, -570)}},
		{types.Of(types.IntervalYearMonth), []value.Value{value.YearMonth(-13)}},
		{types.Of(types.IntervalDayTime), []value.Value{value.DayTime{Lo: 1, Scale: 9}}},
		{types.Of(types.UUID), []value.Value{value.UUID("00000000-0000-4000-8000-000000000001")}},
		{types.Of(types.Variant), []value.Value{value.JSON(`{"a":[1,null,"long enough"]}`)}},
	} {
		t.Run(c.t.String(), func(t *testing.T) {
			values := append([]value.Value{nil}, c.values...)
			var rows, want [][]value.Value
			for i := range 5000 {
				v := values[i%len(values)]
				rows, want = append(rows, []value.Value{v}), append(want, []value.Value{v, v, v == nil})
			}
			name, _ := lower.KernelFunction(c.t, false)
			got, err := e.Rows(t.Context(), &duckdb.Statement{
				SQL: fmt.Sprintf("SELECT f0, %s(2, f0), f0 IS NULL FROM firn_feed(1) WHERE typeof(f0) = typeof(NULL::%s)", name, lower.Physical(c.t)),
				Kernels: map[int64]*lower.Kernel{2: {Args: []types.Type{c.t}, Result: c.t, Row: func(args []value.Value) (value.Value, error) {
					return args[0], nil
				}}},
				Feeds: map[int64]*duckdb.Feed{1: {Types: []types.Type{c.t}, Feed: plan.FeedOf(rows)}},
			}, []types.Type{c.t, c.t, types.Of(types.Boolean)})
			require.NoError(t, err)
			require.Len(t, got, len(want))
			for i := range want {
				require.Equal(t, want[i], got[i], "row %d", i)
			}
		})
	}
}

func TestKernelsSeeConstantsNullsAndEveryRow(t *testing.T) {
	e := open(t, Config{})
	var calls int64
	s := withKernel("SELECT sum(firn_volatile_BIGINT(7, NULL)) FROM range(3000)", func(args []value.Value) (value.Value, error) {
		assert.Nil(t, args[0])
		calls++
		return value.Int(calls), nil
	})
	s.Kernels[7].SeesNulls, s.Kernels[7].Volatile = true, true
	assert.Equal(t, value.Int(3000*3001/2), onlyValue(t, e, s))

	same := func(args []value.Value) (value.Value, error) { return args[0], nil }
	assert.Equal(t, value.Int(4), onlyValue(t, e, withKernel("SELECT firn_BIGINT(7, 4)", same)))
	assert.Nil(t, onlyValue(t, e, withKernel("SELECT firn_BIGINT(7, NULL)", same)))
}

func TestGoFailuresEndOnlyTheirStatement(t *testing.T) {
	e := open(t, Config{})
	const sql = "SELECT firn_BIGINT(7, range) FROM range(10)"
	_, err := e.Exec(t.Context(), withKernel(sql, func([]value.Value) (value.Value, error) { panic("broken") }))
	assert.True(t, sqlerr.Internal.Is(err), err)
	_, err = e.Exec(t.Context(), withKernel(sql, func([]value.Value) (value.Value, error) { return "text", nil }))
	assert.True(t, sqlerr.Internal.Is(err), err)
	own := sqlerr.DivisionByZero.New("Division\nby zero")
	_, err = e.Exec(t.Context(), withKernel(sql, func([]value.Value) (value.Value, error) { return nil, own }))
	assert.Equal(t, own, err)

	feed := &plan.Feed{Rows: func(yield func([]value.Value, error) bool) { yield(nil, own) }}
	s := &duckdb.Statement{SQL: "SELECT count(*) FROM firn_feed(1)", Feeds: map[int64]*duckdb.Feed{1: {Feed: feed}}}
	_, err = e.Rows(t.Context(), s, []types.Type{bigint})
	assert.Equal(t, own, err)
	feed.Rows = func(func([]value.Value, error) bool) { panic("broken") }
	_, err = e.Rows(t.Context(), s, []types.Type{bigint})
	assert.True(t, sqlerr.Internal.Is(err), err)
	feed.Rows = plan.FeedOf(make([][]value.Value, 3)).Rows
	assert.Equal(t, value.Int(3), onlyValue(t, e, s))
}

func TestAKernelStopsAtTheRowOfACancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	_, err := open(t, Config{}).Exec(ctx, withKernel("SELECT sum(firn_BIGINT(7, range)) FROM range(100)", func(args []value.Value) (value.Value, error) {
		calls++
		cancel()
		return args[0], nil
	}))
	assert.True(t, sqlerr.Canceled.Is(err), err)
	assert.Equal(t, 1, calls)
}

func TestAFeedStopsWithItsStatement(t *testing.T) {
	e := open(t, Config{})
	stopped := make(chan struct{})
	endless := &plan.Feed{Rows: func(yield func([]value.Value, error) bool) {
		for yield([]value.Value{value.Int(1)}, nil) {
		}
		close(stopped)
	}}
	assert.Equal(t, value.Int(1), onlyValue(t, e, &duckdb.Statement{
		SQL: "SELECT f0 FROM firn_feed(1) LIMIT 1", Feeds: map[int64]*duckdb.Feed{1: {Types: []types.Type{bigint}, Feed: endless}},
	}))
	<-stopped
}

func TestErrorsAreSnowflakes(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	e := open(t, Config{Folders: []string{dir}, MemoryLimit: 32 << 20})
	require.NoError(t, os.WriteFile(filepath.Join(dir, "short.parquet"), []byte("PAR1"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bad.parquet"), []byte("PAR1\xff\xff\xff\xff\xff\xff\xff\xff\x08\x00\x00\x00PAR1"), 0o600))
	for sql, code := range map[string]sqlerr.Code{
		"SELECT 9223372036854775807 + range FROM range(2)":                   sqlerr.NumberOverflow,
		"SELECT repeat('9', 38)::DECIMAL(38,0) * 10":                         sqlerr.NumberOverflow,
		"SELECT sum(repeat('9', 38)::DECIMAL(38,0)) FROM range(5)":           sqlerr.NumberOverflow,
		"SELECT abs((-9223372036854775808)::BIGINT)":                         sqlerr.NumberOverflow,
		"SELECT 12345::DECIMAL(3,0)":                                         sqlerr.NumberOutOfRange,
		"SELECT 123.45::DECIMAL(3,1)":                                        sqlerr.NumberOutOfRange,
		"SELECT 1e30::BIGINT":                                                sqlerr.NumberOutOfRange,
		"SELECT 99999999999999999999.5::BIGINT":                              sqlerr.NumberOutOfRange,
		"SELECT 'overflow'::DOUBLE":                                          sqlerr.NumberTextInvalid,
		"SELECT DATE '2000-01-01' + 2147483000":                              sqlerr.TimestampInvalid,
		"SELECT TIMESTAMP '2000-01-01' + to_years(1000000)":                  sqlerr.TimestampInvalid,
		"SELECT (SELECT range FROM range(2))":                                sqlerr.SubqueryTooLong,
		"SELECT regexp_matches('a', '(')":                                    sqlerr.RegexpInvalid,
		"SELECT regexp_matches('a', '[' || range) FROM range(2)":             sqlerr.RegexpInvalid,
		"SELECT len(list(range)) FROM range(100000000)":                      sqlerr.OutOfMemory,
		"SELECT 1 FROM read_parquet('" + dir + "/short.parquet')":            sqlerr.ParquetInvalid,
		"SELECT 1 FROM read_parquet('" + dir + "/bad.parquet')":              sqlerr.ParquetInvalid,
		"SELECT 1 FROM read_parquet('" + dir + "/none.parquet')":             sqlerr.StorageFailed,
		"FROM read_parquet('" + outside + "/in.parquet')":                    sqlerr.StorageFailed,
		"SELECT range" + strings.Repeat(" + range", 5000) + " FROM range(1)": sqlerr.InvalidStatement,
		"SELECT no_such_function(1)":                                         sqlerr.Internal,
		"SELECT 'text where a number should be'":                             sqlerr.Internal,
		"SELECT 1\x00 + 1":                                                   sqlerr.Internal,
		"SELECT CASE WHEN range < 3000000 THEN range ELSE error('firn<100051,22012>late') END FROM range(4000000)": sqlerr.DivisionByZero,
	} {
		err := e.Query(t.Context(), raw(sql), []types.Type{bigint}, func(*column.Batch) error { return nil })
		if assert.True(t, code.Is(err), "%.80s: %v", sql, err) {
			assert.NotRegexp(t, `DECIMAL|INT64|no_such|Error:|`+dir, err.Error())
		}
	}
	_, err := e.Exec(t.Context(), raw("COPY (SELECT 1) TO '"+outside+"/out.parquet'"))
	assert.True(t, sqlerr.StorageFailed.Is(err), err)
	assert.Equal(t, value.Int(1), onlyValue(t, e, raw("SELECT 1"+strings.Repeat(" + 0", 1100))))
}

func TestCancelInterrupts(t *testing.T) {
	e := open(t, Config{})
	const endless = "SELECT sum(firn_BIGINT(7, range)) FROM range(1000000000000000)"
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := sqlerr.Timeout.New("too slow")
	_, err := e.Rows(ctx, withKernel(endless, func(args []value.Value) (value.Value, error) {
		cancel(cause)
		return args[0], nil
	}), []types.Type{bigint})
	assert.Equal(t, cause, err)
	assert.Equal(t, value.Int(1), onlyValue(t, e, raw("SELECT 1")))

	var closing sync.WaitGroup
	var once sync.Once
	_, err = e.Exec(t.Context(), withKernel(endless, func(args []value.Value) (value.Value, error) {
		once.Do(func() { closing.Go(func() { assert.NoError(t, e.Close()) }) })
		return args[0], nil
	}))
	closing.Wait()
	assert.True(t, sqlerr.Canceled.Is(err), err)
}

func TestTransactionsAreAtomicAndDurable(t *testing.T) {
	config := Config{File: filepath.Join(t.TempDir(), "firn.db")}
	e := open(t, config)
	_, err := e.Exec(t.Context(), raw("CREATE TABLE t (n BIGINT)"))
	require.NoError(t, err)
	insertThen := func(then func(*Tx) error) error {
		return e.Transact(t.Context(), func(tx *Tx) error {
			changed, err := tx.Exec(t.Context(), raw("INSERT INTO t VALUES (1), (2)"))
			require.NoError(t, err)
			assert.EqualValues(t, 2, changed)
			assert.Equal(t, value.Int(2), onlyValue(t, tx, raw("SELECT count(*) FROM t")))
			return then(tx)
		})
	}
	assert.Error(t, insertThen(func(*Tx) error { return errors.New("no") }))
	assert.Panics(t, func() { assert.NoError(t, insertThen(func(*Tx) error { panic("broken") })) })
	assert.Error(t, insertThen(func(tx *Tx) error {
		_, err := tx.Exec(t.Context(), raw("SELECT error('swallowed')"))
		assert.Error(t, err)
		return nil
	}))
	require.NoError(t, insertThen(func(*Tx) error { return nil }))
	require.NoError(t, e.Close())
	assert.Equal(t, value.Int(2), onlyValue(t, open(t, config), raw("SELECT count(*) FROM t")))
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		e, err := Open(Config{})
		require.NoError(b, err)
		require.NoError(b, e.Close())
	}
}

func BenchmarkSelectOne(b *testing.B) {
	e := open(b, Config{})
	for b.Loop() {
		onlyValue(b, e, raw("SELECT 1"))
	}
}

func BenchmarkExecOne(b *testing.B) {
	e := open(b, Config{})
	for b.Loop() {
		_, err := e.Exec(b.Context(), raw("SELECT 1"))
		require.NoError(b, err)
	}
}
