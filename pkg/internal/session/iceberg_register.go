package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// createIcebergTable registers a table that already has files, in a catalog or a volume, and passes any other on.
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
