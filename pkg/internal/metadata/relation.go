package metadata

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
)

// The columns of SHOW and DESCRIBE for tables and views.
var (
	TableColumns = show.Columns(`created_on:time, name, database_name, schema_name, kind, comment, cluster_by, rows:number, bytes:number,
		owner, retention_time, dropped_on:time, automatic_clustering=OFF, change_tracking, search_optimization=OFF,
		search_optimization_progress:number, search_optimization_bytes:number, is_external=N, enable_schema_evolution, owner_role_type,
		is_event=N, is_hybrid=N, is_iceberg, is_dynamic, is_immutable=N, is_interactive=N`)
	ObjectColumns = show.Columns(`created_on:time, name, database_name, schema_name, kind, comment, cluster_by, rows:number, bytes:number,
		owner, retention_time, owner_role_type, is_hybrid=N, is_dynamic, is_iceberg`)
	ColumnColumns = show.Columns(`table_name, schema_name, column_name, data_type, null?, default=, kind=COLUMN, expression=, comment,
		database_name, autoincrement=, schema_evolution_record`)
	DescribeColumns = show.Columns(`name, type, kind=COLUMN, null?, default, primary key, unique key, check, expression, comment,
		policy name, privacy domain, schema evolution record`)
	KeyColumns = show.Columns(`created_on:time, database_name, schema_name, table_name, column_name, key_sequence:number,
		constraint_name, rely, comment`)
	ForeignKeyColumns = show.Columns(`created_on:time, pk_database_name, pk_schema_name, pk_table_name, pk_column_name,
		fk_database_name, fk_schema_name, fk_table_name, fk_column_name, key_sequence:number, update_rule, delete_rule,
		fk_name, pk_name, deferrability=NOT DEFERRABLE, rely, comment`)
)

// AddRelationCells adds what SHOW says of every table and view to an object's row.
func AddRelationCells(relation *account.Object, row show.Row) {
	switch {
	case relation.Kind == account.ViewKind:
		row["kind"] = "VIEW"
	case relation.IsTemporary():
		row["kind"] = "TEMPORARY"
	case relation.Transient:
		row["kind"] = "TRANSIENT"
	default:
		row["kind"] = "TABLE"
	}
	row["cluster_by"], row["is_iceberg"] = clusteringKey(relation), show.YN(relation.Kind == account.IcebergTableKind)
	row["is_dynamic"] = show.YN(relation.Dynamic() != nil)
	row["change_tracking"] = show.OnOff(relation.Options["CHANGE_TRACKING"] == "true")
	row["enable_schema_evolution"] = show.YN(relation.Options["ENABLE_SCHEMA_EVOLUTION"] == "true")
}

func clusteringKey(relation *account.Object) string {
	if len(relation.Definition().ClusterBy) == 0 {
		return ""
	}
	return "LINEAR(" + strings.Join(relation.Masked().Definition().ClusterBy, ", ") + ")"
}

// Describe returns the rows of DESCRIBE TABLE.
func Describe(catalog *account.Catalog, table *account.Table) []show.Row {
	var rows []show.Row
	for _, c := range table.Columns {
		rows = append(rows, show.Row{
			"name": c.Name, "type": c.Type.String(), "null?": show.YN(!c.NotNull), "default": show.OrNull(catalog.DefaultText(&c)),
			"primary key": show.YN(table.InKey(c.ID, ast.PrimaryKey)), "unique key": show.YN(table.InKey(c.ID, ast.Unique)),
			"comment": show.OrNull(c.Comment),
		})
	}
	return rows
}

// Columns returns the rows of SHOW COLUMNS.
func (r Reader) Columns(relations []*account.Object) ([]show.Row, error) {
	var rows []show.Row
	for _, relation := range relations {
		path := r.Path(relation)
		for _, c := range relation.Masked().Definition().Columns {
			dataType, err := show.TypeJSON(c.Type, c.NotNull)
			if err != nil {
				return nil, err
			}
			row := show.Row{
				"database_name": path[0], "schema_name": path[1], "table_name": path[2], "column_name": c.Name,
				"data_type": dataType, "null?": "true", "comment": c.Comment,
			}
			if c.NotNull {
				row["null?"] = "NOT_NULL"
			}
			if r.Identity(&c) != nil {
				row["autoincrement"] = r.DefaultText(&c)
			} else {
				row["default"] = r.DefaultText(&c)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// Keys returns the rows of SHOW PRIMARY KEYS or SHOW UNIQUE KEYS.
func (r Reader) Keys(relations []*account.Object, kind ast.ConstraintKind) []show.Row {
	var rows []show.Row
	for _, relation := range relations {
		path, table := r.Path(relation), relation.Definition()
		for _, key := range table.Constraints {
			for i := 0; key.Kind == kind && i < len(key.Columns); i++ {
				rows = append(rows, show.Row{
					"created_on": key.Created, "database_name": path[0], "schema_name": path[1], "table_name": path[2],
					"column_name": table.ColumnByID(key.Columns[i]).Name, "key_sequence": i + 1,
					"constraint_name": key.Name, "rely": key.Rely, "comment": show.OrNull(key.Comment),
				})
			}
		}
	}
	return rows
}

func rule(text string) string { return cmp.Or(text, "NO ACTION") }

// ImportedKeys returns a row for each column of the foreign keys that some tables have.
func (r Reader) ImportedKeys(relations []*account.Object) []show.Row {
	return r.referenceRows(r.ForeignKeys(relations))
}

// ExportedKeys returns a row for each column of the foreign keys that refer to some tables.
func (r Reader) ExportedKeys(relations []*account.Object) []show.Row {
	return r.referenceRows(slices.DeleteFunc(r.ForeignKeys(r.Relations(nil)), func(ref account.ForeignKey) bool {
		return !slices.Contains(relations, ref.Parent)
	}))
}

func (r Reader) referenceRows(references []account.ForeignKey) []show.Row {
	var rows []show.Row
	for _, ref := range references {
		pk, fk := r.Path(ref.Parent), r.Path(ref.Child)
		for i, id := range ref.Columns {
			rows = append(rows, show.Row{
				"created_on": ref.Created, "key_sequence": i + 1, "update_rule": rule(ref.OnUpdate), "delete_rule": rule(ref.OnDelete),
				"pk_database_name": pk[0], "pk_schema_name": pk[1], "pk_table_name": pk[2], "pk_name": ref.Key.Name,
				"pk_column_name":   ref.Parent.Definition().ColumnByID(ref.RefColumns[i]).Name,
				"fk_database_name": fk[0], "fk_schema_name": fk[1], "fk_table_name": fk[2], "fk_name": ref.Name,
				"fk_column_name": ref.Child.Definition().ColumnByID(id).Name, "rely": ref.Rely, "comment": show.OrNull(ref.Comment),
			})
		}
	}
	return rows
}
