package txn

import (
	"context"

	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Integers returns the cells of a query of whole numbers, row after row.
func Integers(ctx context.Context, runner engine.Runner, query *duckdb.Statement, width int) ([]int64, error) {
	columns := make([]types.Type, width)
	for i := range columns {
		columns[i] = types.Of(types.Number).Narrowed()
	}
	rows, err := runner.Rows(ctx, query, columns)
	var numbers []int64
	for _, row := range rows {
		for _, cell := range row {
			numbers = append(numbers, int64(cell.(value.Decimal).Lo))
		}
	}
	return numbers, err
}

// A Transactor is Engine.Transact, or adds changes of its own to the transaction.
type Transactor func(context.Context, func(*engine.Tx) error) error

// Write makes all of a statement's changes or none, and returns its counts. There
// are several writes, alike but for their values, if it has array binds. The
// caller has locked the tables. emit compiles a query. transact may be nil.
func (t *Txn) Write(ctx context.Context, writes []*plan.Write, emit func(*plan.Query) (*duckdb.Statement, error), transact Transactor) ([]int64, error) {
	counts, err := t.write(ctx, writes, emit, transact)
	if err == nil && t.removes == nil {
		for _, step := range writes[0].Steps {
			if native, ok := step.Table.Source.(*plan.Native); ok {
				t.manager.wrote(native.ID)
			}
		}
	}
	return counts, err
}

func (m *Manager) wrote(table int64) {
	if m.OnWrite != nil {
		m.OnWrite(table)
	}
}

func (t *Txn) write(ctx context.Context, writes []*plan.Write, emit func(*plan.Query) (*duckdb.Statement, error), transact Transactor) ([]int64, error) {
	if err := t.prepareOverlays(ctx, writes[0]); err != nil {
		return nil, err
	}
	scripts := make([]*duckdb.Script, len(writes))
	for i, write := range writes {
		var err error
		if scripts[i], err = duckdb.EmitWrite(write, t.overlays, emit); err != nil {
			return nil, err
		}
	}
	counts := writes[0].Counts
	if transact == nil {
		if len(scripts) == 1 && scripts[0].Single != nil && !t.manager.engine.Durable() {
			return run(ctx, t.manager.engine, scripts[0], counts)
		}
		transact = t.manager.engine.Transact
	}
	totals := make([]int64, len(counts))
	return totals, transact(ctx, func(tx *engine.Tx) error {
		for _, script := range scripts {
			numbers, err := run(ctx, tx, script, counts)
			if err != nil {
				return err
			}
			for i, n := range numbers {
				totals[i] += n
			}
		}
		return nil
	})
}

func (t *Txn) prepareOverlays(ctx context.Context, write *plan.Write) error {
	if t.removes == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, step := range write.Steps {
		table := step.Table.Source.(*plan.Native).ID
		t.removes[table] = t.removes[table] || step.Kind != plan.Insert
		if t.overlays[table] == 0 {
			source := plan.Native{ID: table, Overlay: t.manager.newID()}
			if _, err := t.manager.engine.Exec(ctx, duckdb.CreateOverlay(source)); err != nil {
				return err
			}
			t.overlays[table] = source.Overlay
		}
	}
	return nil
}

func run(ctx context.Context, runner engine.Runner, script *duckdb.Script, counts []plan.Count) (numbers []int64, err error) {
	if script.Single != nil {
		changed, err := runner.Exec(ctx, script.Single)
		for _, count := range counts {
			numbers = append(numbers, changed*int64(len(count.Terms)))
		}
		return numbers, err
	}
	if err := execAll(ctx, runner, script.Prepare); err != nil {
		return nil, err
	}
	if script.Count != nil {
		if numbers, err = Integers(ctx, runner, script.Count, len(counts)); err != nil {
			return nil, err
		}
	}
	return numbers, execAll(ctx, runner, script.Apply)
}

func execAll(ctx context.Context, runner engine.Runner, statements []*duckdb.Statement) error {
	for _, statement := range statements {
		if _, err := runner.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
