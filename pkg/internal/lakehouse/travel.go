package lakehouse

import (
	"cmp"
	"slices"
	"time"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// TimestampSource is the parameter that says which times At goes by.
const TimestampSource = "TIME_TRAVEL_TIMESTAMP_SOURCE"

// At returns the snapshot at a time, or just before it. As in Snowflake, by default one counts from when a refresh brought it in.
// For a time before the table was created here, where Snowflake fails, it counts from its commit unless strict is set.
func (t *Table) At(when time.Time, before, strict bool) (*iceberg.Snapshot, error) {
	if when.After(time.Now()) {
		return nil, sqlerr.TimeTravelUnavailable.New("Future data is not yet available for table %s.", t.name)
	} else if before {
		when = when.Add(-time.Nanosecond)
	}
	source, _ := t.catalog.Option(t.object, TimestampSource)
	if source == "ICEBERG_METADATA" || when.Before(t.object.Created.Truncate(time.Millisecond)) && !strict {
		if s := t.SnapshotAt(when); s != nil {
			return s, nil
		}
		return nil, t.unavailable("The requested time is before its oldest snapshot.")
	}
	for _, refresh := range slices.Backward(t.spec.History) {
		if !refresh.Time.Truncate(time.Millisecond).After(when) {
			return t.AtVersion(refresh.SnapshotID)
		}
	}
	return nil, t.unavailable("The requested time is before the oldest refresh on record. Set %s = 'ICEBERG_METADATA' to use the times of its commits.", TimestampSource)
}

// AtStatement returns the snapshot that a statement brought in, or the one before.
func (t *Table) AtStatement(id string, before bool) (*iceberg.Snapshot, error) {
	history := t.spec.History
	switch i := slices.IndexFunc(history, func(r account.Refresh) bool { return id != "" && r.QueryID == id }); {
	case i > 0 && before:
		return t.AtVersion(history[i-1].SnapshotID)
	case i >= 0 && !before:
		return t.AtVersion(history[i].SnapshotID)
	}
	return nil, t.unavailable("Statement %s is not a refresh of it that is on record, or nothing is on record before it.", cmp.Or(id, "''"))
}

// AtVersion returns the snapshot with an id. A nil id, like a nil snapshot, is the table before its first rows.
func (t *Table) AtVersion(id *int64) (*iceberg.Snapshot, error) {
	if id == nil {
		return nil, nil
	} else if s := t.Snapshot(*id); s != nil {
		return s, nil
	}
	return nil, t.unavailable("Snapshot %d does not exist, or has expired.", *id)
}

// AtRef returns the snapshot of a tag or, with orBranch, of a branch.
func (t *Table) AtRef(name string, orBranch bool) (*iceberg.Snapshot, error) {
	if ref := t.Ref(name); ref != nil && (ref.Tag || orBranch) {
		return t.AtVersion(&ref.SnapshotID)
	} else if orBranch {
		return nil, t.unavailable("It has no tag or branch named '%s'.", name)
	}
	return nil, t.unavailable("It has no tag named '%s'.", name)
}

func (t *Table) unavailable(why string, args ...any) error {
	return sqlerr.TimeTravelUnavailable.New("Time travel data is not available for table %s. "+why, append([]any{t.name}, args...)...)
}
