package session

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// These functions tell the web console what Snowflake has no statement for.
func init() {
	hostFunctions["SYSTEM$FIRN_EMITTED_SQL"] = (*statement).emittedSQL
	onObject("SYSTEM$FIRN_SNAPSHOTS", account.IcebergTableKind, (*statement).snapshotsJSON)
	onObject("SYSTEM$FIRN_PARTITIONS", account.IcebergTableKind, (*statement).partitionsJSON)
	for _, name := range []string{"SYSTEM$FIRN_EMITTED_SQL", "SYSTEM$FIRN_SNAPSHOTS", "SYSTEM$FIRN_PARTITIONS"} {
		run := hostFunctions[name]
		hostFunctions[name] = func(st *statement, args []value.Value) (value.Value, error) {
			if st.manager.Strict && !st.internal {
				return nil, sqlerr.Unsupported(sqlerr.Pos{}, "%s under --strict", name)
			}
			return run(st, args)
		}
	}
}

func (st *statement) emittedSQL(args []value.Value) (value.Value, error) {
	found := st.manager.history.Newest(func(e *history.Entry) bool { return e.ID == args[0] && e.User == st.session.user })
	if len(found) == 0 || found[0].Emitted() == "" {
		return nil, nil
	}
	return found[0].Emitted(), nil
}

func (st *statement) snapshotsJSON(object *account.Object, _ []value.Value) (string, error) {
	table, err := st.manager.Lakehouse.Table(st.catalog, object)
	if err != nil {
		return "", err
	}
	list := []map[string]any{}
	for _, s := range slices.SortedStableFunc(slices.Values(table.Snapshots), func(a, b *iceberg.Snapshot) int {
		return cmp.Or(cmp.Compare(b.Sequence, a.Sequence), b.Time.Compare(a.Time))
	}) {
		refs := []string{}
		for _, ref := range table.Refs {
			if ref.SnapshotID == s.ID {
				refs = append(refs, ref.Name)
			}
		}
		// The id is text, since JavaScript would round it.
		list = append(list, map[string]any{
			"id": strconv.FormatInt(s.ID, 10), "time": isoTime(s.Time), "current": s == table.Current, "refs": refs, "summary": s.Summary,
		})
	}
	return show.JSON(list), nil
}

func (st *statement) partitionsJSON(object *account.Object, _ []value.Value) (string, error) {
	table, err := st.manager.Lakehouse.Table(st.catalog, object)
	if err != nil {
		return "", err
	}
	selection, err := table.Select(st.ctx, table.Current, nil)
	if err != nil {
		return "", err
	}
	list := []map[string]any{}
	for _, p := range selection.Partitions() {
		list = append(list, map[string]any{"name": p.Name, "files": p.Files, "rows": p.Rows, "bytes": p.Bytes})
	}
	return show.JSON(list), nil
}
