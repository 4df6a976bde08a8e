package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/storage"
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

func (st *statement) createIcebergTable(node *ast.CreateTable) (*result.Result, error) {
	table, err := st.newObject(account.IcebergTableKind, &node.Header)
	switch {
	case err != nil:
		return nil, err
	case node.Temporary:
		return nil, sqlerr.Unsupported(node.Pos(), "TEMPORARY ICEBERG TABLE")
	case node.Columns != nil || node.As != nil || !node.Like.IsZero() || node.Clone != nil || node.PartitionBy != nil || node.ClusterBy != nil,
		st.catalog.Link(table.Parent) != nil:
		return st.createNewIcebergTable(node, table)
	}
	values, err := st.options(table.Kind.Name).Create(kindOf(table).allOptions(), node.Options)
	if err != nil {
		return nil, err
	}
	if err := st.configure(table, values); err != nil {
		return nil, err
	}
	integration, volume, err := st.icebergAccess(table, values)
	if err != nil {
		return nil, err
	}
	if res, err := st.checkName(&node.Header, table); res != nil || err != nil {
		return res, err
	}
	spec := &account.IcebergTable{Integration: integration.ID, Volume: volume, AutoRefresh: values.Bool("AUTO_REFRESH"), BaseLocation: values.Text("BASE_LOCATION")}
	table.Spec = spec
	load := st.loadFromCatalog
	if integration.Spec.(*account.CatalogIntegration).Source == account.SourceObjectStore {
		load = st.loadFromStorage
	}
	loaded, err := load(table, integration, values)
	if err != nil {
		return nil, err
	}
	return st.createObject(&node.Header, table, func(tx *account.Tx) error {
		st.manager.Lakehouse.Pin(tx, table, loaded, st.id)
		return tx.Use(spec.Integration, spec.Volume)
	})
}

// icebergAccess finds the integration and the volume of a new table or linked database, given or inherited.
// The volume is 0 where the catalog is to vend credentials.
func (st *statement) icebergAccess(object *account.Object, values option.Values) (integration *account.Object, volume account.ID, err error) {
	inherited := func(name string) string { return st.inheritedOption(object, values, name) }
	if name := inherited("CATALOG"); name == "" || name == account.ManagedCatalog {
		return nil, 0, sqlerr.MissingOption.New("CATALOG must name a catalog integration, except for a new table with a column list, AS SELECT or LIKE.")
	} else if integration, err = st.scope().find(account.CatalogIntegrationKind, []string{name}); err != nil {
		return nil, 0, err
	}
	spec, name := integration.Spec.(*account.CatalogIntegration), inherited("EXTERNAL_VOLUME")
	switch {
	case spec.Delegation == account.VendedCredentials && !values.Has("EXTERNAL_VOLUME"):
		return integration, 0, nil
	case name != "":
		found, err := st.scope().find(account.ExternalVolumeKind, []string{name})
		if err != nil {
			return nil, 0, sqlerr.ObjectNotFound.New("%s Make it with CREATE EXTERNAL VOLUME %s STORAGE_LOCATIONS = ((NAME = '...' "+
				"STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 's3://...' STORAGE_AWS_ROLE_ARN = '...')).", sqlerr.From(err).Message, account.Spell(name))
		}
		return integration, found.ID, nil
	case spec.Delegation == "" && spec.Source != account.SourceObjectStore && !st.manager.Strict:
		return integration, 0, nil
	}
	return nil, 0, sqlerr.MissingOption.New("%s %s must have the table parameter EXTERNAL_VOLUME defined on the table, schema, database, or account, "+
		"because catalog integration %s does not use VENDED_CREDENTIALS.", noun(object.Kind), account.Spell(object.Name), account.Spell(integration.Name))
}

func (st *statement) loadFromStorage(table, _ *account.Object, values option.Values) (*lakehouse.Loaded, error) {
	const source = "a table of an OBJECT_STORE integration"
	path := values.Text("METADATA_FILE_PATH")
	required := values.Require("METADATA_FILE_PATH")
	if values.Has("METADATA_FILE_NAME") {
		path, required = "metadata/"+strings.TrimSuffix(values.Text("METADATA_FILE_NAME"), ".metadata.json")+".metadata.json",
			values.Forbid("METADATA_FILE_NAME", "METADATA_FILE_PATH")
	}
	if err := cmp.Or(required, values.Forbid(source, "CATALOG_TABLE_NAME", "CATALOG_NAMESPACE"),
		checkPollable(table, values.Bool("AUTO_REFRESH")), st.checkMetadataPath(path)); err != nil {
		return nil, err
	}
	return st.manager.Lakehouse.Load(st.ctx, st.catalog, table, path)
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

func (st *statement) loadFromCatalog(table, integration *account.Object, values option.Values) (loaded *lakehouse.Loaded, err error) {
	names, err := st.remoteNames(integration, values)
	if err != nil {
		return nil, err
	}
	spec := table.Spec.(*account.IcebergTable)
	for _, name := range names {
		spec.Namespace, spec.Name = name.Namespace, name.Table
		if loaded, err = st.manager.Lakehouse.Load(st.ctx, st.catalog, table, ""); !catalog.Refuses(err) {
			break
		}
	}
	return loaded, err
}

// remoteNames returns what a new table may be called in its catalog: the name as written, then split at its last dot.
func (st *statement) remoteNames(integration *account.Object, values option.Values) ([]catalog.Name, error) {
	if err := values.Forbid("a table in a remote catalog", "METADATA_FILE_PATH", "METADATA_FILE_NAME"); err != nil {
		return nil, err
	}
	namespace := catalog.ParseNamespace(cmp.Or(values.Text("CATALOG_NAMESPACE"), integration.Spec.(*account.CatalogIntegration).Namespace))
	if !values.Has("CATALOG_TABLE_NAME") && strings.Contains(values.Text("BASE_LOCATION"), "://") && !st.manager.Strict {
		return st.namesByLocation(integration, namespace, values.Text("BASE_LOCATION"))
	}
	if err := cmp.Or(values.Require("CATALOG_TABLE_NAME"), values.Forbid("a table with a CATALOG_TABLE_NAME", "BASE_LOCATION")); err != nil {
		return nil, err
	}
	var names []catalog.Name
	name := values.Text("CATALOG_TABLE_NAME")
	if dot := strings.LastIndex(name, "."); dot > 0 && dot < len(name)-1 && !st.manager.Strict {
		names = append(names, catalog.Name{Namespace: catalog.ParseNamespace(name[:dot]), Table: name[dot+1:]})
	}
	switch {
	case name == "":
		return nil, sqlerr.InvalidOptionValue.New("invalid value [] for parameter 'CATALOG_TABLE_NAME'")
	case len(namespace) == 0 && names == nil:
		return nil, option.Missing("CATALOG_NAMESPACE")
	case len(namespace) == 0:
		return names, nil
	}
	return slices.Insert(names, 0, catalog.Name{Namespace: namespace, Table: name}), nil
}

func (st *statement) namesByLocation(integration *account.Object, namespace catalog.Namespace, location string) ([]catalog.Name, error) {
	folder, err := storage.ParseLocation(location)
	if err != nil {
		return nil, err
	}
	client, err := st.manager.Lakehouse.Catalog(integration)
	if err != nil {
		return nil, err
	}
	names, err := lakehouse.FindByLocation(st.ctx, client, namespace, folder)
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, sqlerr.RemoteTableNotFound.New("A table at '%s' does not exist in catalog integration %s.", location, account.Spell(integration.Name))
	case len(names) > 1:
		return nil, sqlerr.InvalidOptionValue.New("Both '%s' and '%s' are at '%s'. Choose one with CATALOG_TABLE_NAME.", names[0], names[1], location)
	}
	return names, nil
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
			return st.renameLinked(table, action.Name)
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
