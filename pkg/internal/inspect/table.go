package inspect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
)

// AddTableCells completes the row of an Iceberg table in SHOW.
func (r Request) AddTableCells(row show.Row) error {
	table, err := r.table()
	if err != nil {
		return err
	}
	spec := r.spec()
	for column, id := range map[string]account.ID{"catalog_name": spec.Integration, "external_volume_name": spec.Volume} {
		if used := r.Catalog.Get(id); used != nil && id != 0 {
			row[column] = used.Name
		}
	}
	if _, err := table.Dialect(); err == nil {
		row["can_write_metadata"] = "Y"
	}
	if spec.Managed() {
		row["catalog_name"], row["iceberg_table_type"] = account.ManagedCatalog, "MANAGED"
		row["external_volume_name"] = cmp.Or[any](row["external_volume_name"], account.ManagedVolume)
	}
	row["kind"], row["is_iceberg"] = "TABLE", "Y"
	row["catalog_table_name"], row["catalog_namespace"] = show.OrNull(spec.Name), show.OrNull(strings.Join(spec.Namespace, "."))
	row["base_location"], row["name_mapping"] = show.OrNull(spec.BaseLocation), show.OrNull(table.NameMapping)
	row["partition_specs"], row["current_partition_spec_id"], row["iceberg_table_format_version"] = table.Specs, table.SpecID, table.FormatVersion
	if spec.AutoRefresh {
		row["auto_refresh_status"] = refreshStatus(spec, table)
	}
	row["rows"], row["bytes"] = table.Totals()
	return nil
}

// DescribeColumns are the columns of DESCRIBE ICEBERG TABLE.
var DescribeColumns = show.Columns(`name, type, source iceberg type, kind=COLUMN, null?, default, primary key=N, unique key=N,
	check, expression, comment, policy name, privacy domain, name mapping, write default`)

// Describe returns the rows of DESCRIBE ICEBERG TABLE.
func (r Request) Describe() ([]show.Row, error) {
	table, err := r.table()
	if err != nil {
		return nil, err
	}
	var rows []show.Row
	spec := r.spec()
	defined := spec.Definition()
	for _, c := range table.Columns(spec.KeepsCase()) {
		rows = append(rows, show.Row{
			"name": c.Name, "type": c.Type, "source iceberg type": c.SourceType, "null?": show.YN(!c.NotNull), "comment": show.OrNull(c.Comment),
			"primary key": show.YN(defined.InKey(c.ID, ast.PrimaryKey)), "unique key": show.YN(defined.InKey(c.ID, ast.Unique)),
			"write default": show.OrNull(table.WriteDefault(c.ID)),
		})
	}
	return rows, nil
}

func (r Request) tableInformation() (string, error) {
	return show.JSON(map[string]string{"metadataLocation": r.spec().Pin.MetadataLocation, "status": "success"}), nil
}

func (r Request) autoRefreshStatus() (string, error) {
	table, err := r.table()
	if err != nil {
		return "", err
	}
	return refreshStatus(r.spec(), table), nil
}

func refreshStatus(spec *account.IcebergTable, table *lakehouse.Table) string {
	status := struct {
		State        string            `json:"executionState"`
		Reason       string            `json:"invalidExecutionStateReason,omitempty"`
		Pending      int               `json:"pendingSnapshotCount"`
		SnapshotID   *int64            `json:"currentSnapshotId,omitempty"`
		Summary      map[string]string `json:"currentSnapshotSummary,omitempty"`
		SnapshotTime string            `json:"lastSnapshotTime,omitempty"`
		Updated      string            `json:"lastUpdatedTime"`
		MetadataFile string            `json:"currentMetadataFile"`
		SchemaID     int               `json:"currentSchemaId"`
	}{Updated: isoTime(spec.History[len(spec.History)-1].Time), MetadataFile: spec.Pin.MetadataLocation, SchemaID: table.SchemaID}
	status.State, status.Reason = table.RefreshState()
	if s := table.Current; s != nil {
		status.SnapshotID, status.Summary, status.SnapshotTime = &s.ID, s.Summary, isoTime(s.Time)
	}
	return show.JSON(status)
}

func (r Request) snapshotsJSON() (string, error) {
	table, err := r.table()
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

func (r Request) partitionsJSON() (string, error) {
	table, err := r.table()
	if err != nil {
		return "", err
	}
	selection, err := table.Select(r.Ctx, table.Current, nil)
	if err != nil {
		return "", err
	}
	list := []map[string]any{}
	for _, p := range selection.Partitions() {
		list = append(list, map[string]any{"name": p.Name, "files": p.Files, "rows": p.Rows, "bytes": p.Bytes})
	}
	return show.JSON(list), nil
}
