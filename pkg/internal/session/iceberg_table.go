package session

import (
	"cmp"
	"maps"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/inspect"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	defineKind(&objectKind{
		Kind: account.IcebergTableKind, also: []ast.ObjectKind{ast.KindTable}, swaps: true,
		options: icebergTableOptions, configure: configureIcebergTable,
		alter: (*statement).alterIcebergTable, describe: (*statement).describeIcebergTable, relation: (*statement).icebergRelation,
		plural: "ICEBERG TABLES",
		row: func(st *statement, table *account.Object, row show.Row) error {
			return st.inspecting(table).AddTableCells(row)
		},
		columns: show.Columns(`created_on:time, name, database_name, schema_name, owner, external_volume_name, catalog_name,
			iceberg_table_type=UNMANAGED, catalog_table_name, catalog_namespace, base_location, can_write_metadata=N, comment, name_mapping,
			owner_role_type, catalog_sync_name=, auto_refresh_status=, partition_specs, current_partition_spec_id:number,
			iceberg_table_format_version:number`),
	})
}

// icebergTableParameters are kept in Object.Options, where a container's apply too.
var icebergTableParameters = option.Table{
	*param.Options(param.Object).Find(lakehouse.TimestampSource),
	*param.Options(param.Object).Find(account.RetentionOption),
	{Name: "REPLACE_INVALID_CHARACTERS", Type: option.Bool, Default: "false", Unsupported: true},
	*param.Options(param.Object).Find(targetFileSize),
	*param.Options(param.Object).Find(pathLayout),
	*param.Options(param.Object).Find(mergeOnRead),
	*param.Options(param.Object).Find("STORAGE_SERIALIZATION_POLICY"),
	*param.Options(param.Object).Find("PURGE_ON_DROP_TABLE"),
	*tableOptions.Find("MAX_DATA_EXTENSION_TIME_IN_DAYS"),
	*tableOptions.Find("CHANGE_TRACKING"),
	*tableOptions.Find("ENABLE_SCHEMA_EVOLUTION"),
	{Name: "ENABLE_DATA_COMPACTION", Type: option.Bool},
	{Name: "CATALOG_SYNC", Unsupported: true},
}

var icebergTableOptions = append(option.Table{
	{Name: "CATALOG", Type: option.Name, Fixed: true},
	{Name: "EXTERNAL_VOLUME", Type: option.Name, Fixed: true},
	{Name: "CATALOG_TABLE_NAME", Fixed: true},
	{Name: "CATALOG_NAMESPACE", Fixed: true},
	{Name: "METADATA_FILE_PATH", Fixed: true},
	{Name: "METADATA_FILE_NAME", Fixed: true},
	{Name: "BASE_LOCATION", Fixed: true},
	{Name: "AUTO_REFRESH", Type: option.Bool, Kept: true},
	{Name: copyGrants, Type: option.Bool, Fixed: true},
}, icebergTableParameters...)

// configureIcebergTable records the parameters. The other options are in the Spec, which a new table has yet to get.
func configureIcebergTable(_ *statement, table *account.Object, values option.Values) error {
	err := recordOptions(table, values)
	maps.DeleteFunc(table.Options, func(name, _ string) bool { return icebergTableParameters.Find(name) == nil })
	if err != nil || table.Spec == nil || !values.Has("AUTO_REFRESH") {
		return err
	}
	spec := *table.Spec.(*account.IcebergTable)
	spec.AutoRefresh, table.Spec = values.Bool("AUTO_REFRESH"), &spec
	return checkPollable(table, spec.AutoRefresh)
}

// checkPollable refuses AUTO_REFRESH for a table that no catalog tracks.
func checkPollable(table *account.Object, autoRefresh bool) error {
	if autoRefresh && table.Spec.(*account.IcebergTable).Name == "" {
		return sqlerr.InvalidOptionValue.New("AUTO_REFRESH needs a catalog to poll, and table %s has only metadata files.", account.Spell(table.Name))
	}
	return nil
}

func (st *statement) checkMetadataPath(path string) error {
	if path == "" || strings.HasPrefix(path, "/") {
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for the metadata file: expected a path inside the volume, with no leading slash", path)
	} else if strings.Contains(path, "://") {
		return st.extension("an absolute metadata file path")
	}
	return nil
}

func (st *statement) alterIcebergTable(node *ast.Alter, table *account.Object) (*result.Result, error) {
	if node.Kind != ast.KindIcebergTable {
		return nil, sqlerr.WrongObjectType.New("The table %s is an Iceberg table. Iceberg tables should use ALTER ICEBERG TABLE commands.", account.Spell(table.Name))
	}
	if commitsToIceberg(node.Action) {
		return st.evolveIcebergTable(node.Action, table)
	}
	switch action := node.Action.(type) {
	case *ast.RenameTo:
		if st.catalog.Link(table.Parent) != nil {
			return st.renameLinked(node, table, action.Name)
		}
	case *ast.Command:
		if action.Verb == ast.Refresh {
			return st.refreshIcebergTable(table, action)
		}
	}
	return st.alterCommon(node, table)
}

func (st *statement) refreshIcebergTable(table *account.Object, command *ast.Command) (*result.Result, error) {
	var path string
	switch fromFiles := table.Spec.(*account.IcebergTable).Name == ""; {
	case !table.IsRemote():
		return nil, sqlerr.InvalidStatement.New("ALTER command failed. Table %s is managed here, so there is nothing to refresh it from.", account.Spell(table.Name))
	case fromFiles && command.Value == nil:
		return nil, sqlerr.MissingOption.New("Table %s has no catalog, so REFRESH needs the path of a metadata file.", account.Spell(table.Name))
	case !fromFiles && command.Value != nil:
		return nil, sqlerr.InvalidOption.At(command.Value.Pos(), "Table %s follows its catalog, so REFRESH takes no path.", account.Spell(table.Name))
	case fromFiles:
		values, err := st.options(string(command.Verb)).Operand(command, option.Spec{Name: "PATH"})
		path = values.Text("PATH")
		if err := cmp.Or(err, st.checkMetadataPath(path)); err != nil {
			return nil, err
		}
	}
	st.settle(table)
	if err := st.manager.Lakehouse.Refresh(st.ctx, table.ID, path, st.id); err != nil {
		return nil, err
	}
	st.refresh()
	return executed(result.DDL), nil
}

func (st *statement) describeIcebergTable(node *ast.Describe, object *account.Object) (*result.Result, error) {
	if node.Kind != ast.KindIcebergTable {
		return st.describeRelation(node, object)
	} else if _, err := st.options("DESCRIBE").Create(describeOptions, node.Options); err != nil {
		return nil, err
	}
	rows, err := st.inspecting(object).Describe()
	return tabulate(result.Describe, inspect.DescribeColumns, rows), err
}
