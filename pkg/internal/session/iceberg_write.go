package session

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// maxReruns is how often a statement that commits by itself runs again after losing a race.
const maxReruns = 20

func (st *statement) icebergTarget(object *account.Object) (*binder.Target, error) {
	relation, err := st.icebergRelation(object, nil)
	if err != nil {
		return nil, err
	}
	return st.targetOf(object, relation.Table), nil
}

// targetID returns the object that a step writes to.
func targetID(step *plan.Step) account.ID {
	if read, ok := step.Table.Handle.(*icebergRead); ok {
		return read.object.ID
	}
	return account.ID(step.Table.Source.(*plan.Native).ID)
}

// icebergSteps returns the steps of a write that go to Iceberg tables, table by table.
func icebergSteps(write *plan.Write) (tables [][]*plan.Step) {
	for _, step := range write.Steps {
		if _, ok := step.Table.Handle.(*icebergRead); !ok {
			continue
		}
		if i := slices.IndexFunc(tables, func(steps []*plan.Step) bool { return targetID(steps[0]) == targetID(step) }); i >= 0 {
			tables[i] = append(tables[i], step)
		} else {
			tables = append(tables, []*plan.Step{step})
		}
	}
	return tables
}

// applyWrites locks the tables of a statement's plans, makes their changes, and returns the counts.
// bind must make the plans anew from st.catalog.
func (st *statement) applyWrites(writes []*plan.Write, bind func() ([]*plan.Write, error)) ([]int64, error) {
	t, err := st.writer()
	if err != nil {
		return nil, err
	}
	open := st.transactions.current()
	for reruns := 0; ; reruns++ {
		if writes, err = st.lockWrites(t, writes, bind); err != nil {
			return nil, err
		} else if err := st.checkAtomic(open, writes[0]); err != nil {
			return nil, err
		} else if icebergSteps(writes[0]) == nil {
			return st.writeNative(t, open, writes)
		}
		counts, err := st.writeIceberg(open, writes)
		if open != nil || !sqlerr.CommitConflict.Is(err) || reruns == maxReruns {
			return counts, err
		}
		lakehouse.BackOff(st.ctx, reruns+1)
		st.refresh()
		if writes, err = bind(); err != nil {
			return nil, err
		}
	}
}

// catchUp refreshes a remote table, since a change must start from its latest version.
func (st *statement) catchUp(object *account.Object) error {
	if !object.IsRemote() {
		return nil
	}
	table, err := st.manager.Lakehouse.Table(st.catalog, object)
	if err != nil {
		return err
	} else if _, err := table.Dialect(); err != nil {
		return err
	}
	st.settle(object)
	return st.manager.Lakehouse.Refresh(st.ctx, object.ID, "", "")
}

// checkAtomic refuses a write that could not be committed at once with the rest of its transaction, which may be nil.
// Native and managed tables commit in the account. Any other has a catalog of its own.
func (st *statement) checkAtomic(open *transaction, write *plan.Write) error {
	written, native := map[account.ID]bool{}, false
	for _, step := range write.Steps {
		written[targetID(step)], native = true, native || step.Table.Source != nil
	}
	if native && icebergSteps(write) != nil {
		return sqlerr.Unsupported(st.node.Pos(), "one INSERT into both Iceberg and native tables")
	}
	for id := range open.icebergChanges() {
		written[id] = true
	}
	for _, id := range slices.Sorted(maps.Keys(written)) {
		switch object := st.catalog.Get(id); {
		case !object.IsRemote():
		case open != nil && st.manager.Strict:
			return sqlerr.IcebergTransaction.New("Iceberg table %s is in an external catalog, which Snowflake does not write to in a multi-statement transaction. "+
				"Firn does, but only without --strict.", st.catalog.FullName(object))
		case len(written) > 1 || open != nil && open.HasWritten():
			return sqlerr.IcebergTransaction.New("Iceberg table %s is in an external catalog, so a multi-statement transaction or a statement "+
				"that writes to it can write to no other table: the two could not be committed atomically.", st.catalog.FullName(object))
		}
	}
	return nil
}

// icebergChanges returns what a transaction, which may be nil, has yet to commit. The map must not be changed.
func (t *transaction) icebergChanges() lakehouse.Changes {
	if t == nil || t.changes.Load() == nil {
		return nil
	}
	return *t.changes.Load()
}

// pendingChange returns the uncommitted change that the statement sees in a table, or nil.
func (st *statement) pendingChange(id account.ID) *iceberg.Change {
	return cmp.Or(st.iceberg.changes[id], st.transactions.current().icebergChanges()[id])
}

// writeIceberg makes all of a statement's changes or none. It adds them to open or, if that is nil, commits them.
func (st *statement) writeIceberg(open *transaction, writes []*plan.Write) ([]int64, error) {
	house, changes := st.manager.Lakehouse, lakehouse.Changes{}
	st.iceberg.changes = changes
	defer func() { st.iceberg.changes = nil }()
	totals := make([]int64, len(writes[0].Counts))
	for _, write := range writes {
		counts, err := st.writeFiles(write)
		if err != nil {
			for _, change := range changes {
				house.Undo(st.ctx, change)
			}
			return nil, err
		}
		for i, n := range counts {
			totals[i] += n
		}
	}
	loads := st.writtenLoads(writes[0])
	if open == nil {
		if err := st.publish(changes, loads, nil); err != nil {
			return nil, err
		}
		loadsCommitted(st.ctx, loads...)
		return totals, nil
	}
	st.holdLoads(open, loads)
	for id, earlier := range open.icebergChanges() {
		changes[id] = cmp.Or(changes[id], earlier)
	}
	open.changes.Store(&changes)
	return totals, nil
}

// writeFiles runs one write, and adds its files to the statement's changes.
func (st *statement) writeFiles(write *plan.Write) (counts []int64, err error) {
	tables := icebergSteps(write)
	for _, steps := range tables {
		if read := steps[0].Table.Handle.(*icebergRead); st.iceberg.changes[read.object.ID] == nil {
			change, err := read.table.Change(st.pendingChange(read.object.ID))
			if err != nil {
				return nil, err
			}
			st.iceberg.changes[read.object.ID] = change
		}
	}
	script, err := duckdb.EmitFileWrite(write, st.emit)
	if err != nil {
		return nil, err
	}
	err = st.manager.Engine.Transact(st.ctx, func(tx *engine.Tx) (err error) {
		exec := func(statements []*duckdb.Statement) error {
			for _, s := range statements {
				if _, err := tx.Exec(st.ctx, s); err != nil {
					return err
				}
			}
			return nil
		}
		if err := exec(script.Prepare); err != nil {
			return err
		}
		if script.Count != nil {
			if counts, err = txn.Integers(st.ctx, tx, script.Count, len(write.Counts)); err != nil {
				return err
			}
		}
		for _, steps := range tables {
			added, err := st.writeTableFiles(tx, script, steps)
			if err != nil {
				return err
			}
			for i := 0; script.Count == nil && i < len(write.Counts); i++ {
				counts = append(counts, added*int64(len(write.Counts[i].Terms)))
			}
		}
		return exec(script.Finish)
	})
	return counts, err
}

// earlierRows are the stored files that a write's new ones draw on. Either may be nil.
type earlierRows struct {
	// rewrite has the files whose remaining rows must be written again.
	rewrite *iceberg.Selection
	// updated has the files of the rows that are updated.
	updated *iceberg.Selection
}

// writeTableFiles applies one table's steps, and returns how many rows it stored.
func (st *statement) writeTableFiles(tx *engine.Tx, script *duckdb.FileScript, steps []*plan.Step) (int64, error) {
	read := steps[0].Table.Handle.(*icebergRead)
	change := st.iceberg.changes[read.object.ID]
	var earlier earlierRows
	var err error
	if removed := script.Removed(steps); removed != nil {
		earlier, err = st.removeRows(tx, read, change, removed)
	} else if steps[0].Kind == plan.Clear {
		err = read.table.Blame(change.Clear(st.ctx))
	}
	if err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(steps, func(step *plan.Step) bool { return step.Kind == plan.Update }) {
		earlier.updated = nil
	}
	if _, merging := st.node.(*ast.Merge); merging {
		change.Rely(iceberg.OnAbsence)
	}
	return st.storeRows(tx, script, steps[0].Table, steps, earlier, change)
}

// removeRows removes the rows whose ids a query lists.
func (st *statement) removeRows(tx *engine.Tx, read *icebergRead, change *iceberg.Change, ids *duckdb.Statement) (earlierRows, error) {
	if read.scanned == nil {
		return earlierRows{}, nil
	}
	removal := read.scanned.NewRemoval()
	err := tx.Query(st.ctx, ids, []types.Type{types.Of(types.Number).Narrowed()}, func(batch *column.Batch) error {
		removal.Add(batch.Columns[0].Ints)
		return nil
	})
	if err != nil {
		return earlierRows{}, err
	}
	behavior, _ := st.catalog.Option(read.object, mergeOnRead)
	mask := behavior == "ENABLED" || behavior != "DISABLED" && (read.object.IsRemote() || read.table.FormatVersion >= 3)
	rewrite, err := change.Remove(st.ctx, removal, mask)
	return earlierRows{rewrite, removal.Files()}, read.table.Blame(err)
}

// storeRows adds to a change the new rows of some steps, and the rows that they leave in the files that are rewritten.
func (st *statement) storeRows(runner engine.Runner, script *duckdb.FileScript, table *plan.Table, steps []*plan.Step,
	earlier earlierRows, change *iceberg.Change,
) (int64, error) {
	if earlier.rewrite == nil && !slices.ContainsFunc(steps, func(step *plan.Step) bool { return step.Values != nil }) {
		return 0, nil
	}
	read, stored := table.Handle.(*icebergRead), *table
	sink, free, err := st.icebergSink(read.object, read.table)
	defer free()
	if err != nil {
		return 0, err
	}
	var files duckdb.Earlier
	if lineage := read.table.Lineage(); lineage != nil && earlier != (earlierRows{}) {
		sink.KeepLineage()
		if stored.Columns = slices.Concat(table.Columns, lineage); earlier.updated != nil {
			lease := st.manager.Lakehouse.Lease()
			defer lease.Release()
			if files.Identities, err = read.table.Fetch(st.ctx, lease, earlier.updated, []int{len(table.Columns)}); err != nil {
				return 0, err
			}
		}
	}
	if earlier.rewrite != nil {
		lease := st.manager.Lakehouse.Lease()
		defer lease.Release()
		ordinals := make([]int, len(stored.Columns))
		for i := range ordinals {
			ordinals[i] = i
		}
		if files.Kept, err = read.table.Fetch(st.ctx, lease, earlier.rewrite, ordinals); err != nil {
			return 0, err
		}
	}
	if _, err := runner.Exec(st.ctx, script.Copy(&stored, steps, files, &sink.FileSink, st.settings)); err != nil {
		return 0, err
	}
	rows, err := change.Add(st.ctx, sink)
	return rows, read.table.Blame(err)
}

func (st *statement) icebergSink(object *account.Object, table *lakehouse.Table) (*iceberg.Sink, func(), error) {
	sink, free, err := table.Sink(st.ctx, st.fileBytes(object, table))
	if layout, _ := st.catalog.Option(object, pathLayout); err == nil {
		sink.Hierarchical = layout == "HIERARCHICAL"
	}
	return sink, free, err
}

const largestFile = 128 << 20

// fileBytes returns the size at which a table's data files end: TARGET_FILE_SIZE, or else the table's own property.
func (st *statement) fileBytes(object *account.Object, table *lakehouse.Table) int64 {
	size, _ := st.catalog.Option(object, targetFileSize)
	if megabytes, err := strconv.ParseInt(strings.TrimSuffix(size, "MB"), 10, 64); err == nil {
		return megabytes << 20
	} else if bytes, err := strconv.ParseInt(table.Property("write.target-file-size-bytes"), 10, 64); err == nil && bytes > 0 {
		return min(bytes, largestFile)
	}
	return largestFile
}

// commitIceberg commits a transaction that has changed Iceberg tables, and any native ones with them.
func (st *statement) commitIceberg(open *transaction, stored func(table int64) bool) error {
	changes := *open.changes.Swap(nil)
	return open.CommitThrough(stored, func(native []*duckdb.Statement) error { return st.publish(changes, open.loads, native) })
}
