package inspect

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// TableFunction is a table function of INFORMATION_SCHEMA about the Iceberg table that its TABLE_NAME names.
type TableFunction struct {
	Columns show.Layout
	// Params follow TABLE_NAME, and are optional.
	Params []types.Field
	list   func(r Request, table *lakehouse.Table, args map[string]value.Value) ([]show.Row, error)
}

// Rows calls the function with the arguments that were given, by name.
func (f TableFunction) Rows(r Request, args map[string]value.Value) ([]show.Row, error) {
	table, err := r.table()
	if err != nil {
		return nil, err
	}
	return f.list(r, table, args)
}

// TableFunctions has them by name.
var TableFunctions = map[string]TableFunction{
	"ICEBERG_TABLE_SNAPSHOT_REFRESH_HISTORY": {list: Request.refreshHistory, Columns: show.Columns(`REFRESHED_ON:time, METADATA_FILE_NAME,
		SNAPSHOT_ID, SEQUENCE_NUMBER, ICEBERG_SCHEMA_ID, QUERY_ID, IS_CURRENT_SNAPSHOT:boolean, SNAPSHOT_SUMMARY:variant`)},
	"ICEBERG_TABLE_FILES": {
		list: Request.icebergFiles, Params: []types.Field{{Name: "AT", Type: types.Of(types.TimestampLTZ)}},
		Columns: show.Columns("FILE_NAME, REGISTERED_ON:time, FILE_SIZE:number, LAST_MODIFIED_ON:time, ROW_COUNT:number, ROW_GROUP_COUNT:number, ETAG, MD5"),
	},
	"GET_TABLE_VERSIONS": {list: Request.tableVersions, Columns: show.Columns("VERSION_ID:number, VERSION_CREATED_AT, QUERY_ID")},
	"GET_TABLE_VERSION_REFS": {list: Request.tableRefs, Columns: show.Columns(`REFERENCE_NAME, REFERENCE_TYPE, VERSION_ID:number,
		VERSION_CREATED_AT, MAX_REFERENCE_AGE_IN_MS:number, MIN_SNAPSHOTS_TO_KEEP:number, MAX_SNAPSHOT_AGE_IN_MS:number`)},
}

func (r Request) refreshHistory(table *lakehouse.Table, _ map[string]value.Value) (rows []show.Row, err error) {
	for i, refresh := range slices.Backward(r.spec().History) {
		row := show.Row{
			"REFRESHED_ON": refresh.Time, "METADATA_FILE_NAME": refresh.MetadataLocation, "ICEBERG_SCHEMA_ID": refresh.SchemaID,
			"QUERY_ID": show.OrNull(refresh.QueryID), "IS_CURRENT_SNAPSHOT": i == len(r.spec().History)-1,
		}
		if refresh.SnapshotID != nil {
			row["SNAPSHOT_ID"], row["SEQUENCE_NUMBER"] = strconv.FormatInt(*refresh.SnapshotID, 10), refresh.Sequence
			if s := table.Snapshot(*refresh.SnapshotID); s != nil {
				summary := value.Object{}
				for key, text := range s.Summary {
					summary[key] = text
				}
				row["SNAPSHOT_SUMMARY"] = value.ToJSON(summary)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (r Request) icebergFiles(table *lakehouse.Table, args map[string]value.Value) (rows []show.Row, err error) {
	snapshot := table.Current
	if at, ok := args["AT"].(value.Timestamp); ok {
		if snapshot, err = table.At(at.Time(time.UTC), false, r.Strict); err != nil {
			return nil, err
		}
	}
	files, err := table.Files(r.Ctx, snapshot)
	for _, f := range files {
		row := show.Row{"FILE_NAME": f.Location, "FILE_SIZE": f.Bytes, "ROW_COUNT": f.Rows, "ROW_GROUP_COUNT": f.RowGroups}
		if i := slices.IndexFunc(r.spec().History, func(h account.Refresh) bool { return h.SnapshotID != nil && h.Sequence >= f.Sequence }); i >= 0 {
			row["REGISTERED_ON"] = r.spec().History[i].Time
		}
		rows = append(rows, row)
	}
	return rows, err
}

func (r Request) versionTime(at time.Time) string {
	return at.In(r.Zone).Format(time.RFC1123Z)
}

// noQueryID stands for the statement of a snapshot that no statement brought in.
const noQueryID = "00000000-0000-0000-0000-000000000000"

func (r Request) tableVersions(table *lakehouse.Table, _ map[string]value.Value) (rows []show.Row, err error) {
	for _, s := range table.Snapshots {
		row := show.Row{"VERSION_ID": s.ID, "VERSION_CREATED_AT": r.versionTime(s.Time), "QUERY_ID": noQueryID}
		if i := slices.IndexFunc(r.spec().History, func(h account.Refresh) bool { return h.SnapshotID != nil && *h.SnapshotID == s.ID }); i >= 0 {
			row["QUERY_ID"] = cmp.Or(r.spec().History[i].QueryID, noQueryID)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (r Request) tableRefs(table *lakehouse.Table, _ map[string]value.Value) (rows []show.Row, err error) {
	for _, ref := range table.Refs {
		s := table.Snapshot(ref.SnapshotID)
		if s == nil {
			continue
		}
		row := show.Row{
			"REFERENCE_NAME": ref.Name, "REFERENCE_TYPE": "BRANCH", "VERSION_ID": s.ID, "VERSION_CREATED_AT": r.versionTime(s.Time),
			"MAX_REFERENCE_AGE_IN_MS": optional(ref.MaxAgeMs), "MIN_SNAPSHOTS_TO_KEEP": optional(ref.MinSnapshots), "MAX_SNAPSHOT_AGE_IN_MS": optional(ref.MaxSnapshotAgeMs),
		}
		if ref.Tag {
			row["REFERENCE_TYPE"] = "TAG"
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func optional[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}
