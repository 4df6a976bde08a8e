package session

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The options and the parameters of writes.
const (
	targetFileSize = "TARGET_FILE_SIZE"
	pathLayout     = "PATH_LAYOUT"
	mergeOnRead    = "ICEBERG_MERGE_ON_READ_BEHAVIOR"
	icebergVersion = "ICEBERG_VERSION"
	purgeOption    = "PURGE"
)

// newTableOptions are icebergTableOptions for a table whose files Firn is to create.
var newTableOptions = append(option.Table{
	option.Comment,
	{Name: icebergVersion, Type: option.Int, Min: 2, Max: 3},
	{Name: purgeOption, Type: option.Bool},
}, icebergTableOptions...)

// inheritedOption returns an option as given, or else as the object's containers have it.
func (st *statement) inheritedOption(object *account.Object, values option.Values, name string) string {
	text, _ := st.catalog.Option(object, name)
	return cmp.Or(values.Text(name), text)
}

// createNewIcebergTable creates a table that has no files yet: a managed one, or one in a remote catalog.
func (st *statement) createNewIcebergTable(node *ast.CreateTable, object *account.Object) (*result.Result, error) {
	if node.Columns == nil && node.As == nil && node.Like.IsZero() && node.Clone == nil {
		return nil, sqlerr.InvalidStatement.At(node.Pos(), "A new Iceberg table needs a column list, AS SELECT or LIKE. "+
			"One that exists in a catalog takes that catalog's integration as CATALOG, and CATALOG_TABLE_NAME.")
	}
	values, err := st.options(object.Kind.Name).Create(newTableOptions, node.Options)
	if err != nil {
		return nil, err
	}
	if node.Clone != nil {
		return st.cloneIcebergTable(node, object, values)
	}
	if err := st.configure(object, values); err != nil {
		return nil, err
	}
	link := st.catalog.Link(object.Parent)
	switch name := st.inheritedOption(object, values, "CATALOG"); {
	case link != nil:
		err = st.placeLinked(node, object, link, values)
	case name == "" || name == account.ManagedCatalog:
		err = st.placeManaged(node, object, values)
	default:
		err = st.placeRemote(node, object, values)
	}
	if err != nil {
		return nil, err
	}
	st.settle(cmp.Or(st.catalog.Rival(object), object))
	if res, err := st.checkName(&node.Header, object); res != nil || err != nil {
		return res, err
	}
	d, source, err := st.draftIceberg(node, object, values)
	if err != nil {
		return nil, err
	}
	table, sink, err := st.draftFiles(node, object, d)
	if err != nil {
		return nil, err
	}
	made := lakehouse.NewTable{Amendment: d.Amendment(), Rows: sink, Purge: values.Bool(purgeOption)}
	if link != nil {
		return st.createLinkedTable(node, object, source, link, table, made)
	}
	var res *result.Result
	made.Register = func(with func(*account.Tx) error) (err error) {
		res, err = st.createCopy(&node.Header, object, source, with)
		return err
	}
	err = table.Create(st.ctx, st.id, made)
	return res, err
}

// draftIceberg starts a new table's definition. It also returns the table that LIKE names, if any.
func (st *statement) draftIceberg(node *ast.CreateTable, object *account.Object, values option.Values) (*draft.Iceberg, *account.Object, error) {
	usual, _ := st.catalog.Option(object, "ICEBERG_VERSION_DEFAULT")
	version, err := strconv.Atoi(cmp.Or(values.Text(icebergVersion), usual, "2"))
	d := st.drafting().Iceberg(object, &account.Table{}, version)
	if err != nil || node.Like.IsZero() {
		return d, nil, err
	} else if err := st.discoverNamed(node.Like); err != nil {
		return nil, nil, err
	}
	source, err := st.target(ast.KindTable, node.Like, nil)
	if err != nil {
		return nil, nil, err
	} else if source.Kind != account.IcebergTableKind {
		return d, source, d.Like(node.Like, source, nil)
	}
	stored, err := st.manager.Lakehouse.Table(st.catalog, source)
	if err != nil {
		return nil, nil, err
	}
	return d, source, d.Like(node.Like, source, stored.Metadata)
}

// draftFiles defines a new table. If it has a query, that runs into a sink before any catalog hears of the table.
func (st *statement) draftFiles(node *ast.CreateTable, object *account.Object, d *draft.Iceberg) (*lakehouse.Table, *iceberg.Sink, error) {
	b, query := st.binder(), &plan.Query{}
	var err error
	if node.As != nil {
		if query, err = b.Query(node.As); err != nil {
			return nil, nil, err
		}
	}
	definition, err := d.Define(node, query.Fields)
	if err != nil {
		return nil, nil, err
	}
	table, err := st.manager.Lakehouse.Draft(st.catalog, object, definition,
		object.Spec.(*account.IcebergTable).BaseLocation, uniqueFolder(st.catalog.Path(object)[1:]...))
	if err != nil || node.As == nil {
		return table, nil, err
	}
	if dialect, _ := table.Dialect(); dialect != catalog.Standard || object.IsRemote() && object.Spec.(*account.IcebergTable).Volume == 0 {
		if err := st.extension("CREATE ICEBERG TABLE .. AS SELECT on Glue, on S3 Tables or with vended credentials"); err != nil {
			return nil, nil, err
		}
	}
	target := st.nativeTarget(d.Object)
	load, err := b.Load(target, query)
	if err != nil {
		return nil, nil, err
	}
	script, err := duckdb.EmitFileWrite(load, st.emit)
	if err != nil {
		return nil, nil, err
	}
	sink, free, err := st.icebergSink(object, table)
	if st.onEnd(free); err != nil {
		return nil, nil, err
	}
	_, err = st.manager.Engine.Exec(st.ctx, script.Copy(target.Table, load.Steps, duckdb.Earlier{}, &sink.FileSink, st.settings))
	return table, sink, err
}

var unsafeInPath = regexp.MustCompile(`[^\w-]`)

// uniqueFolder returns a path that is made of names, and that no earlier table has had.
func uniqueFolder(names ...string) string {
	const longest = 100
	for i, name := range names {
		names[i] = unsafeInPath.ReplaceAllString(name[:min(len(name), longest)], "_")
	}
	return strings.Join(names, "/") + "." + rand.Text()[:8]
}

func (st *statement) placeManaged(node *ast.CreateTable, object *account.Object, values option.Values) error {
	base := values.Text("BASE_LOCATION")
	err := values.Forbid("a table whose CATALOG is SNOWFLAKE",
		"CATALOG_TABLE_NAME", "CATALOG_NAMESPACE", "METADATA_FILE_PATH", "METADATA_FILE_NAME", "AUTO_REFRESH", purgeOption)
	if err != nil {
		return err
	} else if strings.Contains(base, "://") {
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter 'BASE_LOCATION': expected a path inside the volume", base)
	}
	name := st.inheritedOption(object, values, "EXTERNAL_VOLUME")
	if name == "" || name == account.ManagedVolume {
		object.Spec = &account.IcebergTable{BaseLocation: uniqueFolder(cmp.Or(base, object.Name))}
		return nil
	} else if node.Transient {
		return sqlerr.InvalidStatement.At(node.Pos(), "Only an Iceberg table on the volume %s can be TRANSIENT.", account.ManagedVolume)
	}
	volume, err := st.scope().find(account.ExternalVolumeKind, []string{name})
	if err != nil {
		return err
	}
	prefix, _ := st.catalog.Option(object, "BASE_LOCATION_PREFIX")
	if base = strings.Trim(base, "/"); base != "" {
		base += uniqueFolder()
	} else if prefix = strings.Trim(prefix, "/"); prefix != "" {
		base = prefix + "/" + uniqueFolder(object.Name)
	} else {
		base = uniqueFolder(st.catalog.Path(object)...)
	}
	object.Spec = &account.IcebergTable{Volume: volume.ID, BaseLocation: base}
	return nil
}

// placeRemote readies a table of an ordinary database that is to be created in a remote catalog.
func (st *statement) placeRemote(node *ast.CreateTable, object *account.Object, values option.Values) error {
	integration, volume, err := st.icebergAccess(object, values)
	if err != nil {
		return err
	}
	settings := integration.Spec.(*account.CatalogIntegration)
	if st.manager.Strict || settings.Source == account.SourceObjectStore {
		return sqlerr.InvalidStatement.At(node.Pos(), "Column specifications are only allowed for an Iceberg table whose CATALOG is SNOWFLAKE, "+
			"or one in a catalog-linked database.")
	}
	namespace := catalog.ParseNamespace(cmp.Or(values.Text("CATALOG_NAMESPACE"), settings.Namespace))
	if namespace == nil {
		return option.Missing("CATALOG_NAMESPACE")
	}
	object.Spec = &account.IcebergTable{
		Integration: integration.ID, Volume: volume, AutoRefresh: values.Bool("AUTO_REFRESH"), BaseLocation: values.Text("BASE_LOCATION"),
		Namespace: namespace, Name: cmp.Or(values.Text("CATALOG_TABLE_NAME"), draft.StoredName(draft.Ident(object.Name), true)),
	}
	return values.Forbid("a table outside a catalog-linked database", "METADATA_FILE_PATH", "METADATA_FILE_NAME", purgeOption)
}

// cloneIcebergTable makes a managed table that starts from the files of another.
func (st *statement) cloneIcebergTable(node *ast.CreateTable, object *account.Object, values option.Values) (*result.Result, error) {
	source, err := st.target(ast.KindIcebergTable, node.Clone.Source, nil)
	switch {
	case err != nil:
		return nil, err
	case node.Clone.At != nil || node.PartitionBy != nil || node.ClusterBy != nil:
		return nil, sqlerr.Unsupported(node.Clone.Pos(), "CLONE of an Iceberg table with AT, BEFORE, PARTITION BY or CLUSTER BY")
	case source.IsRemote() || st.catalog.Link(object.Parent) != nil:
		return nil, sqlerr.InvalidStatement.At(node.Clone.Pos(), "Only an Iceberg table whose CATALOG is SNOWFLAKE can be cloned, and only into an ordinary database.")
	case source.Spec.(*account.IcebergTable).Volume == 0 && source.Transient != object.Transient:
		return nil, sqlerr.InvalidStatement.At(node.Clone.Pos(), "An Iceberg table on the volume %s and its clone must both be transient, or both permanent.", account.ManagedVolume)
	}
	if err := values.Forbid("a clone", "CATALOG", "EXTERNAL_VOLUME", "BASE_LOCATION", icebergVersion, purgeOption,
		"CATALOG_TABLE_NAME", "CATALOG_NAMESPACE", "METADATA_FILE_PATH", "METADATA_FILE_NAME", "AUTO_REFRESH"); err != nil {
		return nil, err
	}
	object.TakeOptions(source)
	if err := st.configure(object, values); err != nil {
		return nil, err
	}
	return st.createCopy(&node.Header, object, source, func(tx *account.Tx) error {
		// The latest version is the only one whose files an expiry that is under way must keep.
		object.Spec = cmp.Or(tx.Get(source.ID), source).Spec
		return nil
	})
}
