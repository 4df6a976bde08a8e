package session

// A table's load history commits with its rows. The file load.go of package account says how.

import (
	"context"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// loadChange is what one write does to its table's load history.
type loadChange struct {
	// outcome is called once the rows are written. It may return nil.
	outcome func(table account.ID) *account.Load
	// readsHistory needs st.catalog to have just the loads whose rows the write sees.
	readsHistory bool
	// doubtful are the snapshots of earlier commits that the write takes never to have been made.
	doubtful []int64
	// committed, if set, is called after the commit.
	committed func(context.Context)

	entry *account.Object
}

func entriesOf(loads ...*loadChange) (entries []*account.Object) {
	for _, load := range loads {
		entries = append(entries, load.entry)
	}
	return entries
}

func loadsCommitted(ctx context.Context, loads ...*loadChange) {
	for _, load := range loads {
		if load.committed != nil {
			load.committed(context.WithoutCancel(ctx))
		}
	}
}

// writtenLoads returns the statement's change to the history, if it has one, now that it has written its rows.
func (st *statement) writtenLoads(write *plan.Write) []*loadChange {
	if st.load == nil {
		return nil
	}
	table := targetID(write.Steps[0])
	outcome := st.load.outcome(table)
	if outcome == nil {
		return nil
	}
	st.load.entry = st.manager.Account.NewLoad(table, st.id, outcome)
	return []*loadChange{st.load}
}

// holdLoads leaves changes to the history for a transaction to commit.
func (st *statement) holdLoads(open *transaction, loads []*loadChange) {
	for _, load := range loads {
		st.manager.Account.HoldLoad(load.entry, st.session.id)
	}
	open.loads = append(open.loads, loads...)
}

// writeNative makes a statement's changes to native tables in t, which is open's unless that is nil.
func (st *statement) writeNative(t *txn.Txn, open *transaction, writes []*plan.Write) ([]int64, error) {
	var loads []*loadChange
	var transact txn.Transactor
	if open == nil && st.load != nil {
		transact = st.withLoads(func() []*loadChange {
			loads = st.writtenLoads(writes[0])
			return loads
		})
	}
	if st.load != nil && st.load.readsHistory {
		transact = st.seeingLoads(targetID(writes[0].Steps[0]), transact)
	}
	counts, err := t.Write(st.ctx, writes, st.emit, transact)
	if err != nil {
		return nil, err
	} else if open != nil {
		st.holdLoads(open, st.writtenLoads(writes[0]))
	}
	loadsCommitted(st.ctx, loads...)
	return counts, nil
}

// seeingLoads adds to a Transactor, which may be nil, that st.catalog agrees with a table's rows. Locks do not see to that: loads only append.
func (st *statement) seeingLoads(table account.ID, transact txn.Transactor) txn.Transactor {
	if transact == nil {
		transact = st.manager.Engine.Transact
	}
	return func(ctx context.Context, write func(*engine.Tx) error) error {
		return transact(ctx, func(tx *engine.Tx) (err error) {
			st.catalog, err = st.manager.Account.CatalogAt(func() error {
				_, err := tx.Exec(ctx, duckdb.Touch(int64(table)))
				return err
			})
			if err != nil {
				return err
			}
			return write(tx)
		})
	}
}

// committingLoads returns the way to commit a transaction's native tables, which is nil if it has no loads.
func (st *statement) committingLoads(open *transaction) txn.Transactor {
	if open.loads == nil {
		return nil
	}
	return st.withLoads(func() []*loadChange { return open.loads })
}

func (st *statement) withLoads(written func() []*loadChange) txn.Transactor {
	return func(ctx context.Context, write func(*engine.Tx) error) error {
		return st.manager.Account.CommitLoads(ctx, func(tx *engine.Tx) ([]*account.Object, error) {
			if err := write(tx); err != nil {
				return nil, err
			}
			return entriesOf(written()...), nil
		})
	}
}

// publish commits changes to Iceberg tables, with their loads and any statements on native tables.
func (st *statement) publish(changes lakehouse.Changes, loads []*loadChange, native []*duckdb.Statement) error {
	for id, change := range changes {
		// A remote table is the only one that its transaction writes to.
		if loads != nil && st.catalog.Get(id).IsRemote() && !change.IsEmpty() {
			return st.publishRemote(id, changes, loads)
		}
	}
	return st.manager.Lakehouse.Publish(st.ctx, changes, st.id, func(tx *account.Tx) error {
		for _, statement := range native {
			tx.Run(statement)
		}
		tx.SettleLoads(entriesOf(loads...)...)
		return nil
	})
}

func (st *statement) publishRemote(table account.ID, changes lakehouse.Changes, loads []*loadChange) error {
	accounts, house, entries, snapshot := st.manager.Account, st.manager.Lakehouse, entriesOf(loads...), changes[table].SnapshotID()
	var doubtful []int64
	for _, load := range loads {
		doubtful = append(doubtful, load.doubtful...)
	}
	changes[table].Exclude(doubtful)
	changes[table].Remember(snapshot)
	err := accounts.Update(st.ctx, func(tx *account.Tx) error {
		tx.ProposeLoads(entries, snapshot)
		return nil
	})
	if err != nil {
		house.Discard(st.ctx, changes)
		return err
	}
	defer accounts.ReleaseLoads(entries)
	err = house.Publish(st.ctx, changes, st.id, func(tx *account.Tx) error {
		// Each of those required a head of the table that this commit has replaced.
		tx.DismissLoads(table, doubtful...)
		return nil
	})
	if err != nil && !sqlerr.CommitUnknown.Is(err) {
		if failure := accounts.Update(context.WithoutCancel(st.ctx), func(tx *account.Tx) error {
			tx.DismissLoads(table, snapshot)
			return nil
		}); failure != nil {
			st.log().Warn("a load that failed is left in doubt", "error", failure)
		}
	}
	return err
}
