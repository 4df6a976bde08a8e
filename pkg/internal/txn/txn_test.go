package txn

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// fixture is an engine on disk with one table, whose one column counts from 0.
type fixture struct {
	*testing.T
	*Manager
	table *plan.Table
	env   *functions.Env
}

func newFixture(t *testing.T, rows string) fixture {
	e, err := engine.Open(engine.Config{File: filepath.Join(t.TempDir(), "db"), SpillDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	f := fixture{T: t, env: &functions.Env{Settings: value.DefaultSettings()}}
	f.Manager, err = Open(t.Context(), e, slog.Default(), nil)
	require.NoError(t, err)
	f.table = &plan.Table{Columns: []plan.TableColumn{{ID: 1, Type: types.NumberOf(18, 0)}}, Source: &plan.Native{ID: 1}}
	f.exec(duckdb.CreateTable(1, f.table.Columns).SQL, "INSERT INTO t1 (f1) FROM range("+rows+")", "CHECKPOINT")
	return f
}

func (f fixture) exec(statements ...string) {
	for _, sql := range statements {
		_, err := f.engine.Exec(f.Context(), &duckdb.Statement{SQL: sql})
		require.NoError(f, err)
	}
}

func (f fixture) numbers(query *duckdb.Statement) []int64 {
	numbers, err := Integers(f.Context(), f.engine, query, 1)
	require.NoError(f, err)
	return numbers
}

func (f fixture) scan(source plan.Source) *plan.Scan {
	return &plan.Scan{Table: f.table, Source: source, Cols: []*plan.Column{f.env.NewColumn(f.table.Columns[0].Type)}, Ordinals: []int{0}}
}

func (f fixture) emit(query *plan.Query) (*duckdb.Statement, error) {
	return duckdb.Emit(query.Root, f.env), nil
}

// where returns a write whose one step applies to the rows in which the column is n.
func (f fixture) where(kind plan.StepKind, n int64) *plan.Write {
	scan, chosen := f.scan(f.table.Source), f.env.NewColumn(types.Of(types.Boolean))
	scan.RowID = f.env.NewColumn(types.NumberOf(18, 0))
	cond, err := f.env.Apply("=", scan.Cols[0], functions.Number(value.Int(n)))
	require.NoError(f, err)
	items := []plan.Item{{Column: scan.Cols[0], Expr: scan.Cols[0]}, {Column: scan.RowID, Expr: scan.RowID}, {Column: chosen, Expr: cond}}
	return &plan.Write{
		Input: &plan.Project{Input: scan, Items: items},
		Steps: []*plan.Step{{Kind: kind, Table: f.table, When: chosen, RowID: scan.RowID, Values: scan.Cols}},
	}
}

func allStored(int64) bool { return true }

const (
	manyRows = "400000"
	// thinOut leaves so few rows that the next checkpoint packs and renumbers them.
	thinOut  = "DELETE FROM t1 WHERE f1 % 100000 <> 7"
	listRows = "SELECT f1 FROM t1 ORDER BY 1"
)

func TestCheckpointWithinATransaction(t *testing.T) {
	f := newFixture(t, manyRows)
	f.exec(thinOut)
	txn := f.Begin(nil)
	_, err := txn.Write(t.Context(), []*plan.Write{f.where(plan.Delete, 200007)}, f.emit, nil)
	require.NoError(t, err)
	f.exec("CHECKPOINT")
	require.NoError(t, txn.Commit(t.Context(), allStored, nil))
	require.Equal(t, []int64{7, 100007, 300007}, f.numbers(&duckdb.Statement{SQL: listRows}))
}

func TestCheckpointWithinAStatement(t *testing.T) {
	f := newFixture(t, manyRows)
	f.exec(thinOut)
	script, err := duckdb.EmitWrite(f.where(plan.Delete, 200007), nil, f.emit)
	require.NoError(t, err)
	checkpointed := make(chan struct{})
	require.NoError(t, f.engine.Transact(t.Context(), func(tx *engine.Tx) error {
		require.NoError(t, execAll(t.Context(), tx, script.Prepare))
		go func() {
			defer close(checkpointed)
			// It may be refused or made to wait. It must not move the rows.
			_, _ = f.engine.Exec(context.Background(), &duckdb.Statement{SQL: "CHECKPOINT"})
		}()
		select {
		case <-checkpointed:
		case <-time.After(time.Second):
		}
		return execAll(t.Context(), tx, script.Apply)
	}))
	<-checkpointed
	require.Equal(t, []int64{7, 100007, 300007}, f.numbers(&duckdb.Statement{SQL: listRows}))
}

func TestReaderOutlivesItsTransaction(t *testing.T) {
	f := newFixture(t, "2")
	txn := f.Begin(nil)
	_, err := txn.Write(t.Context(), []*plan.Write{f.where(plan.Insert, 1), f.where(plan.Delete, 0)}, f.emit, nil)
	require.NoError(t, err)
	source, done := txn.Read(1)
	require.NoError(t, txn.Commit(t.Context(), allStored, nil))
	require.Equal(t, []int64{1, 1}, f.numbers(duckdb.Emit(f.scan(source), f.env)))
	done()
	require.Empty(t, f.numbers(duckdb.ListOverlays()))
}

func TestOpenRemovesWhatACrashLeft(t *testing.T) {
	f := newFixture(t, "3")
	_, err := f.Begin(nil).Write(t.Context(), []*plan.Write{f.where(plan.Insert, 1), f.where(plan.Delete, 0)}, f.emit, nil)
	require.NoError(t, err)
	f.exec(duckdb.CopyTable(2, 1).SQL)

	f.Manager, err = Open(t.Context(), f.engine, slog.Default(), func(table int64) bool { return table == 1 })
	require.NoError(t, err)
	require.Empty(t, f.numbers(duckdb.ListOverlays()))
	require.Equal(t, []int64{1}, f.numbers(duckdb.ListTables()))
	require.Equal(t, []int64{0, 1, 2}, f.numbers(&duckdb.Statement{SQL: listRows}))
}
