// Package txn gives native tables Snowflake's transactions: READ COMMITTED,
// statements that fail alone, and writers that wait their turn. It is internal to Firn.
//
// The engine's own transactions give none of that, so none outlives a statement.
// A user's transaction keeps its changes to each table in an overlay (package
// duckdb has the layout), which its own reads merge in and which its commit
// applies in one engine transaction. Table locks, held until the end, keep two
// transactions from changing the same stored row and keep a table's columns
// fixed under an overlay. Overlays mean nothing after a crash, and Open drops them.
package txn

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Manager starts the transactions of one engine.
type Manager struct {
	// OnWrite, if set before the first transaction, is told of each table whose changes have been committed.
	OnWrite func(table int64)

	engine *engine.Engine
	log    *slog.Logger
	locks  locks

	mu     sync.Mutex
	lastID int64
}

// Open returns the engine's Manager, after removing what a crash left behind:
// every overlay, and the storage of tables that the catalog does not know.
func Open(ctx context.Context, e *engine.Engine, log *slog.Logger, known func(table int64) bool) (*Manager, error) {
	overlays, err := Integers(ctx, e, duckdb.ListOverlays(), 1)
	if err != nil {
		return nil, err
	}
	tables, err := Integers(ctx, e, duckdb.ListTables(), 1)
	if err != nil {
		return nil, err
	}
	var drops []*duckdb.Statement
	for _, overlay := range overlays {
		drops = append(drops, duckdb.DropOverlay(overlay))
	}
	for _, table := range tables {
		if !known(table) {
			drops = append(drops, duckdb.DropTable(table))
		}
	}
	return &Manager{engine: e, log: log, locks: locks{tables: map[int64]*tableLock{}}}, execAll(ctx, e, drops)
}

// newID follows the clock, as Snowflake's transaction ids do, so that no id comes back after a restart.
func (m *Manager) newID() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastID = max(m.lastID+1, time.Now().UnixNano())
	return m.lastID
}

// Txn is a transaction. Read may be called at any time, and its other methods one at a time.
type Txn struct {
	ID      int64
	manager *Manager
	// enclosing is the transaction of a procedure's caller, which cannot go on until this one ends.
	enclosing *Txn
	// removes holds the tables whose overlays may have removed stored rows. It is nil in a Single.
	removes map[int64]bool
	// failures is the engine's count when the transaction began.
	failures int64

	mu sync.Mutex
	// overlays maps a table's id to its overlay's.
	overlays map[int64]int64
	// readers counts the statements that were given an overlay. The overlays of
	// a transaction that has ended wait in spent until there are none.
	readers int
	spent   []int64
}

// Begin starts a transaction of any number of statements. enclosing may be nil.
func (m *Manager) Begin(enclosing *Txn) *Txn {
	return &Txn{
		ID: m.newID(), manager: m, enclosing: enclosing, removes: map[int64]bool{}, overlays: map[int64]int64{},
		failures: m.engine.Failures(),
	}
}

// Single starts a transaction whose one write takes effect at once. Release ends it.
func (m *Manager) Single() *Txn { return &Txn{ID: m.newID(), manager: m} }

// Lost returns an error if the engine has failed since Begin, so that t can only be rolled back.
func (t *Txn) Lost() error {
	if t.manager.engine.Failures() == t.failures {
		return nil
	}
	return sqlerr.TransactionAborted.New("Transaction %d was aborted by a failed write to the server's disk. ROLLBACK ends it.", t.ID)
}

// within reports whether t is other, or runs inside it.
func (t *Txn) within(other *Txn) bool {
	return t != nil && (t == other || t.enclosing.within(other))
}

// Lock waits up to timeout for a lock on a table, which name stands for in errors.
func (t *Txn) Lock(ctx context.Context, table int64, name string, mode Mode, timeout time.Duration) error {
	switch err := t.manager.locks.acquire(ctx, t, table, mode, timeout); {
	case errors.Is(err, errLockTimeout):
		return sqlerr.LockTimeout.New("Another transaction has locked table '%s' and this lock has not yet been released. "+
			"Your statement was aborted because waiting for this lock exceeds the %d second limit of LOCK_TIMEOUT.", name, timeout/time.Second)
	case errors.Is(err, errDeadlock):
		return sqlerr.Deadlock.New("Deadlock detected: the transaction that has locked table '%s' is waiting for this one. "+
			"Your statement was aborted.", name)
	default:
		return err
	}
}

// Read returns a table's rows as t sees them. They stay readable, even if t ends, until done is called.
func (t *Txn) Read(table int64) (source *plan.Native, done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readers++
	return &plan.Native{ID: table, Overlay: t.overlays[table]}, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.readers--
		t.dropSpent()
	}
}

// Commit publishes t's changes to all tables at once, and ends it. If that fails, t stays open.
// stored reports whether a table still has its storage: dropping a table does not wait for its writers.
// transact may be nil.
func (t *Txn) Commit(ctx context.Context, stored func(table int64) bool, transact Transactor) error {
	if transact == nil {
		transact = t.manager.engine.Transact
	}
	return t.CommitThrough(stored, func(statements []*duckdb.Statement) error {
		if len(statements) == 0 {
			return nil
		}
		return transact(ctx, func(tx *engine.Tx) error {
			// From here on the engine cannot be reopened under the commit.
			if err := t.Lost(); err != nil {
				return err
			}
			return execAll(ctx, tx, statements)
		})
	})
}

// HasWritten reports whether t has changes to commit.
func (t *Txn) HasWritten() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.overlays) > 0
}

// CommitThrough is Commit for a caller that has changes of its own to publish. apply must run the statements in one engine transaction.
func (t *Txn) CommitThrough(stored func(table int64) bool, apply func([]*duckdb.Statement) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var statements []*duckdb.Statement
	for table, overlay := range t.overlays {
		source := plan.Native{ID: table, Overlay: overlay}
		if stored(table) {
			if t.removes[table] {
				statements = append(statements, duckdb.CommitRemoved(source))
			}
			statements = append(statements, duckdb.CommitAdded(source))
		}
		if t.readers > 0 {
			// A reader that starts after the commit must not see the added rows twice.
			statements = append(statements, duckdb.EmptyOverlay(overlay))
		} else {
			statements = append(statements, duckdb.DropOverlay(overlay))
		}
	}
	if err := t.Lost(); err != nil {
		return err
	}
	if err := apply(statements); err != nil {
		return err
	}
	for table := range t.overlays {
		t.manager.wrote(table)
	}
	if t.readers == 0 {
		clear(t.overlays)
	}
	t.end()
	return nil
}

// Rollback discards t's changes and ends it.
func (t *Txn) Rollback() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end()
}

func (t *Txn) end() {
	for _, overlay := range t.overlays {
		t.spent = append(t.spent, overlay)
	}
	clear(t.overlays)
	t.Release()
	t.dropSpent()
}

func (t *Txn) dropSpent() {
	if t.readers > 0 {
		return
	}
	for _, overlay := range t.spent {
		if _, err := t.manager.engine.Exec(context.Background(), duckdb.DropOverlay(overlay)); err != nil {
			t.manager.log.Error("freeing a transaction's rows", "error", err)
		}
	}
	t.spent = nil
}

// Release lets go of t's locks, which is all that it takes to end a Single.
func (t *Txn) Release() { t.manager.locks.release(t) }
