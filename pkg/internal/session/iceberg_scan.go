package session

import (
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// icebergRead is the Handle of an Iceberg table in a query: the table at one snapshot.
type icebergRead struct {
	object *account.Object
	table  *lakehouse.Table
	// snapshot is nil for a table that has no rows yet.
	snapshot *iceberg.Snapshot
	// past is set by AT and BEFORE, which do not see a transaction's own changes.
	past bool
	// scanned is the files that the ids of a DML target's rows refer to.
	scanned *iceberg.Selection
}

func (st *statement) icebergRelation(object *account.Object, travel *binder.TimeTravel) (binder.Relation, error) {
	table, err := st.manager.Lakehouse.Table(st.catalog, object)
	if err != nil {
		return binder.Relation{}, err
	}
	read := &icebergRead{object: object, table: table, snapshot: table.Current, past: travel != nil}
	if travel != nil {
		if read.snapshot, err = st.travelTo(table, travel); err != nil {
			return binder.Relation{}, err
		}
	}
	path := st.catalog.Path(object)
	return binder.Relation{Table: &plan.Table{
		Database: path[0], Schema: path[1], Name: path[2], Handle: read, IgnoreCase: st.catalog.IgnoresCase(object.ID),
		Columns: object.Definition().Planned(),
	}}, nil
}

// selection returns the files that a scan needs.
func (r *icebergRead) selection(st *statement, scan *plan.Scan) (*iceberg.Selection, error) {
	snapshot := r.snapshot
	if change := st.pendingChange(r.object.ID); change != nil && !r.past {
		var err error
		if snapshot, err = change.View(r.table.Metadata); err != nil {
			return nil, r.table.Blame(err)
		}
	}
	selection, err := r.table.Select(st.ctx, snapshot, scan.Predicate)
	if err != nil {
		return nil, err
	} else if scan.RowID != nil {
		r.scanned = selection
	}
	if st.manager.Strict && selection.HasEqualityDeletes() {
		return nil, sqlerr.EqualityDeletes.New("Equality deletes on Iceberg table %s are not supported by Snowflake. Firn applies them, but only without --strict.",
			account.Spell(scan.Table.Database, scan.Table.Schema, scan.Table.Name))
	}
	if scan.Limit != nil {
		selection.Limit(*scan.Limit)
	}
	return selection, nil
}

func (r *icebergRead) source(st *statement, scan *plan.Scan) (plan.Source, error) {
	selection, err := r.selection(st, scan)
	if err != nil {
		return nil, err
	}
	lease := st.manager.Lakehouse.Lease()
	st.onEnd(lease.Release)
	files, err := r.table.Fetch(st.ctx, lease, selection, scan.Ordinals)
	if err != nil {
		return nil, err
	}
	st.iceberg.discards = append(st.iceberg.discards, lease.Spoil, selection.Forget)
	st.iceberg.names = append(st.iceberg.names, account.Spell(scan.Table.Database, scan.Table.Schema, scan.Table.Name))
	count, bytes := selection.Size()
	st.recordScan(history.Scanned{Files: count, FilesTotal: selection.TotalFiles, Bytes: bytes})
	return files, nil
}

// icebergReads is what one statement has read of Iceberg tables.
type icebergReads struct {
	names []string
	// discards drop the files that were read from the caches.
	discards []func()
	// later are the copies of the account in which it found tables of linked databases that its own lacks.
	later []*account.Catalog
	// changes are those that it is making itself.
	changes lakehouse.Changes
}

// blame names the tables in an error about damaged Parquet, which only the engine can find.
// Their files leave the cache, so that a repaired one is fetched again.
func (r *icebergReads) blame(err error) error {
	if !sqlerr.ParquetInvalid.Is(err) || r.names == nil {
		return err
	}
	for _, discard := range r.discards {
		discard()
	}
	slices.Sort(r.names)
	return sqlerr.ParquetInvalid.New("Iceberg table %s: A data file is corrupt: its pages cannot be decoded.", strings.Join(slices.Compact(r.names), " or "))
}

var travelTypes = map[string]types.Type{
	"TIMESTAMP": types.Of(types.TimestampLTZ), "OFFSET": types.NumberOf(18, 6), "VERSION": types.NumberOf(19, 0).Narrowed(),
}

// travelTo returns the snapshot that AT or BEFORE means.
func (st *statement) travelTo(table *lakehouse.Table, travel *binder.TimeTravel) (*iceberg.Snapshot, error) {
	typ, ok := travelTypes[travel.Kind]
	if !ok {
		typ = types.Of(types.Varchar)
	}
	if travel.Value.Value == nil || !value.CanCast(travel.Value.Typ, typ) {
		return nil, sqlerr.InvalidOptionValue.New("invalid value for parameter '%s': expected a %s that is not NULL", travel.Kind, typ.Kind)
	}
	v, err := value.Caster(travel.Value.Typ, typ, st.settings)(travel.Value.Value)
	if err != nil {
		return nil, err
	}
	switch travel.Kind {
	case "TIMESTAMP":
		return table.At(v.(value.Timestamp).Time(time.UTC), travel.Before, st.manager.Strict)
	case "OFFSET":
		micros, _ := v.(value.Decimal).Unscaled()
		return table.At(time.UnixMicro(st.started.UnixMicro()+micros), travel.Before, st.manager.Strict)
	case "STATEMENT":
		return table.AtStatement(v.(string), travel.Before)
	}
	if travel.Before {
		return nil, sqlerr.InvalidStatement.New("BEFORE cannot be used with %s. Use AT.", travel.Kind)
	} else if id, ok := v.(value.Decimal); ok {
		n, _ := id.Int64()
		return table.AtVersion(&n)
	}
	return table.AtRef(v.(string), travel.Kind == "VERSION_REF")
}
