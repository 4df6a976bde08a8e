package duckdb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/value"
)

// A native table is an engine table named by its id, with columns named by theirs.
//
// An open transaction's changes are an overlay. The rows that it adds are in a
// side table. The rows that it removes are stamped with the overlay's id in a
// column that only the overlay's own reads look at, so a rollback has nothing to
// undo. The engine's row ids could not stand in for the stamp: a checkpoint
// renumbers them.
const (
	tablePrefix   = "t"
	overlayPrefix = "added"
	stampColumn   = "removed_by"
)

func storedTable(id int64) string  { return tablePrefix + strconv.FormatInt(id, 10) }
func overlayTable(id int64) string { return overlayPrefix + strconv.FormatInt(id, 10) }
func storedColumn(id int) string   { return "f" + strconv.Itoa(id) }

// nativeSource returns a FROM item with the scan's columns, named by id, and
// rowid. A row that the overlay added has a negative rowid.
func nativeSource(source *plan.Native, scan *plan.Scan) string {
	if source.Overlay == 0 {
		return storedTable(source.ID)
	}
	var columns strings.Builder
	for _, ordinal := range slices.Compact(slices.Sorted(slices.Values(scan.Ordinals))) {
		columns.WriteString(storedColumn(scan.Table.Columns[ordinal].ID) + ", ")
	}
	return fmt.Sprintf("(SELECT %[1]srowid FROM %[2]s WHERE %[3]s IS DISTINCT FROM %[4]d UNION ALL SELECT %[1]s-1 - rowid FROM %[5]s)",
		&columns, storedTable(source.ID), stampColumn, source.Overlay, overlayTable(source.Overlay))
}

func sqlf(format string, args ...any) *Statement {
	return &Statement{SQL: fmt.Sprintf(format, args...)}
}

// CreateTable makes the empty storage of a native table.
func CreateTable(id int64, columns []plan.TableColumn) *Statement {
	var list strings.Builder
	for _, column := range columns {
		fmt.Fprintf(&list, ", %s %s", storedColumn(column.ID), lower.Physical(column.Type))
	}
	return sqlf("CREATE TABLE %s (%s BIGINT%s)", storedTable(id), stampColumn, &list)
}

// CopyTable makes the storage of a native table as a copy of another's committed rows.
func CopyTable(id, from int64) *Statement {
	return sqlf("CREATE TABLE %s AS FROM %s", storedTable(id), storedTable(from))
}

// MoveTable gives a native table the storage that was made under another ID.
func MoveTable(id, from int64) *Statement {
	return sqlf("ALTER TABLE %s RENAME TO %s", storedTable(from), storedTable(id))
}

// DropTable frees the storage of a native table.
func DropTable(id int64) *Statement { return sqlf("DROP TABLE IF EXISTS %s", storedTable(id)) }

// AddColumn adds a column, with one value in every stored row.
func AddColumn(id int64, column plan.TableColumn, filling value.Value) *Statement {
	return sqlf("ALTER TABLE %s ADD COLUMN %s %s DEFAULT (%s)",
		storedTable(id), storedColumn(column.ID), lower.Physical(column.Type), lower.Literal(filling, column.Type))
}

// DropColumn frees the storage of a column.
func DropColumn(id int64, column plan.TableColumn) *Statement {
	return sqlf("ALTER TABLE %s DROP COLUMN %s", storedTable(id), storedColumn(column.ID))
}

// RetypeColumn converts a NUMBER column's storage to another precision, which must hold its values.
func RetypeColumn(id int64, column plan.TableColumn) *Statement {
	// The engine converts deleted rows too, and those need not fit.
	return sqlf("ALTER TABLE %s ALTER COLUMN %s TYPE %s USING TRY_CAST(%[2]s AS %[3]s)",
		storedTable(id), storedColumn(column.ID), lower.Physical(column.Type))
}

// ListTables gives the id of each native table's storage.
func ListTables() *Statement { return listIDs(tablePrefix) }

// Touch reads none of a table's rows. A transaction sees the database as it was at its first read.
func Touch(id int64) *Statement { return &Statement{SQL: "FROM " + storedTable(id) + " LIMIT 0"} }

// CountRows gives the id of each of some tables, and the number of its committed rows.
func CountRows(ids []int64) *Statement {
	counts := make([]string, len(ids))
	for i, id := range ids {
		counts[i] = fmt.Sprintf("SELECT %d::BIGINT, count(*) FROM %s", id, storedTable(id))
	}
	return &Statement{SQL: strings.Join(counts, " UNION ALL ")}
}

// ListOverlays gives the id of each overlay.
func ListOverlays() *Statement { return listIDs(overlayPrefix) }

func listIDs(prefix string) *Statement {
	return sqlf("SELECT CAST(table_name[%d:] AS BIGINT) FROM duckdb_tables() WHERE regexp_full_match(table_name, '%s[0-9]+')",
		len(prefix)+1, prefix)
}

// CreateOverlay makes an empty overlay.
func CreateOverlay(source plan.Native) *Statement {
	return sqlf("CREATE TABLE %s AS FROM %s LIMIT 0", overlayTable(source.Overlay), storedTable(source.ID))
}

// CommitRemoved deletes the stored rows that an overlay removed.
func CommitRemoved(source plan.Native) *Statement {
	return sqlf("DELETE FROM %s WHERE %s = %d", storedTable(source.ID), stampColumn, source.Overlay)
}

// CommitAdded stores the rows that an overlay added.
func CommitAdded(source plan.Native) *Statement {
	return sqlf("INSERT INTO %s FROM %s", storedTable(source.ID), overlayTable(source.Overlay))
}

// EmptyOverlay removes the rows that an overlay added.
func EmptyOverlay(id int64) *Statement { return sqlf("DELETE FROM %s", overlayTable(id)) }

// DropOverlay frees an overlay.
func DropOverlay(id int64) *Statement { return sqlf("DROP TABLE IF EXISTS %s", overlayTable(id)) }
