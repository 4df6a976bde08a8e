package result

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

var sampleFields = []plan.Field{
	{Name: "N", Type: types.Of(types.Number)}, {Name: "S", Type: types.Of(types.Varchar)}, {Name: "T", Type: types.Of(types.TimestampTZ)},
}

// sampleRow has NULLs, wide numbers and nanoseconds in some batches and not in others.
func sampleRow(i int) []value.Value {
	row := []value.Value{value.Int(int64(-i)), strings.Repeat("x", i%40), value.Timestamp{Kind: types.TimestampTZ, Seconds: int64(i)}}
	switch i % 3001 {
	case 1000:
		return make([]value.Value, 3)
	case 2000:
		row[0], row[2] = value.Decimal{Hi: 7, Lo: 1}, value.Timestamp{Kind: types.TimestampTZ, Nanos: 1, Offset: -60}
	}
	return row
}

func collect(s *Store, rows int, last error) (*Result, error) {
	return s.Collect(sampleFields, func(emit func(*column.Batch) error) error {
		for start := 0; start < rows; start += 500 {
			batch := column.NewBatch(newResult(Select, sampleFields).types())
			for i := start; i < min(rows, start+500); i++ {
				if err := batch.AppendRow(sampleRow(i)); err != nil {
					return err
				}
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
		return last
	})
}

func filesIn(t *testing.T, dir string) int {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	return len(entries)
}

func TestRowsComeBackFromMemoryAndDisk(t *testing.T) {
	dir := t.TempDir()
	s := NewStore(StoreConfig{Dir: dir})
	for _, c := range []struct{ rows, files int }{{0, 0}, {1, 0}, {2500, 0}, {40000, 1}} {
		r, err := collect(s, c.rows, nil)
		require.NoError(t, err)
		assert.Equal(t, c.files, filesIn(t, dir))
		assert.Equal(t, c.files > 0, len(r.Chunks()) > 1)
		rows, err := r.Rows()
		require.NoError(t, err)
		require.Len(t, rows, c.rows)
		for i, row := range rows {
			require.Equal(t, sampleRow(i), row)
		}
	}
	require.NoError(t, s.Close())
	assert.Zero(t, filesIn(t, dir))
}

func TestTheOldestResultsMakeRoomOnDisk(t *testing.T) {
	dir := t.TempDir()
	s := NewStore(StoreConfig{Dir: dir, DiskBudget: 3 << 20})
	older, err := collect(s, 40000, nil)
	require.NoError(t, err)
	key, err := s.Link(older.Encoder(Style{}))
	require.NoError(t, err)
	newer, err := collect(s, 40000, nil)
	require.NoError(t, err)

	_, err = older.Rows()
	assert.True(t, sqlerr.ResultExpired.Is(err), err)
	_, err = s.Linked(key)
	assert.True(t, sqlerr.ResultExpired.Is(err), err)
	_, err = newer.Rows()
	assert.NoError(t, err)

	_, err = collect(s, 100000, nil)
	assert.True(t, sqlerr.ResultTooLarge.Is(err), err)
	broken := errors.New("broken")
	_, err = collect(s, 40000, broken)
	assert.ErrorIs(t, err, broken)
	assert.Zero(t, filesIn(t, dir))
	assert.Zero(t, s.disk)
}

func TestAQueryHidesWhatProvesToBeASecret(t *testing.T) {
	s, known := NewStore(StoreConfig{Dir: t.TempDir()}), new(history.Known)
	q, _ := s.Begin(t.Context(), Origin{Session: 1, SQL: "CALL p('hush')", Known: known})
	q.Finish(nil, sqlerr.InvalidArgument.New("not 'hush'"))
	known.Learn("later", "hush")
	_, err := q.Wait(t.Context())
	assert.NotContains(t, q.Text()+err.Error(), "hush")
	s.Scrub(1)
	assert.NotContains(t, q.SQL+q.err.Message, "hush")
}

func TestQueriesExpireAndBelongToTheirUser(t *testing.T) {
	dir, now := t.TempDir(), time.Unix(0, 0)
	s := NewStore(StoreConfig{Dir: dir, Lifetime: time.Hour, Now: func() time.Time { return now }})
	q, ctx := s.Begin(t.Context(), Origin{User: "A"})
	assert.Equal(t, []*Query{q}, s.Running())
	_, err := s.Find(q.ID, "B")
	assert.True(t, sqlerr.StatementNotFound.Is(err))

	now = now.Add(2 * time.Hour)
	q.Finish(collect(s, 40000, nil))
	assert.Error(t, ctx.Err())
	assert.False(t, q.Cancel())
	assert.Empty(t, s.Running())
	found, err := s.Find(strings.ToUpper(q.ID), "A")
	require.NoError(t, err)
	assert.Same(t, q, found)

	now = now.Add(time.Hour)
	_, err = s.Find(q.ID, "A")
	assert.True(t, sqlerr.StatementNotFound.Is(err))
	assert.Zero(t, filesIn(t, dir))
}

func TestMemoryIsBounded(t *testing.T) {
	s := NewStore(StoreConfig{Dir: t.TempDir(), MemoryBudget: 100 << 10})
	for range 1000 {
		q, _ := s.Begin(t.Context(), Origin{})
		q.Finish(Status(DDL, "done"), nil)
	}
	assert.Less(t, len(s.queries), 100)
	assert.Greater(t, len(s.queries), 50)
}

func TestANewStoreDeletesOnlyOldResults(t *testing.T) {
	dir := t.TempDir()
	_, err := collect(NewStore(StoreConfig{Dir: dir}), 40000, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "other"), nil, 0o600))
	NewStore(StoreConfig{Dir: dir})
	assert.Equal(t, 1, filesIn(t, dir))
	assert.FileExists(t, filepath.Join(dir, "other"))
}

func TestAMistypedValueFailsItsQuery(t *testing.T) {
	q, _ := NewStore(StoreConfig{Dir: t.TempDir()}).Begin(t.Context(), Origin{})
	q.Finish(FromRows(Show, sampleFields, [][]value.Value{{"text", nil, nil}}), nil)
	_, err := q.Wait(t.Context())
	assert.True(t, sqlerr.Internal.Is(err), err)
}
