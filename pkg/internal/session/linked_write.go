package session

// DDL in a catalog-linked database changes the catalog first and the account second,
// with discovery held off between the two.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// reachesCatalog reports whether the statement is one that a linked database passes on to its catalog.
func (st *statement) reachesCatalog() bool {
	switch node := st.node.(type) {
	case *ast.Create:
		return node.Kind == ast.KindSchema
	case *ast.CreateTable:
		return node.Kind == ast.KindIcebergTable
	case *ast.Alter:
		_, renaming := node.Action.(*ast.RenameTo)
		return node.Kind == ast.KindIcebergTable && renaming
	case *ast.Drop:
		return true
	}
	return false
}

// holdLink returns a linked database's catalog, and keeps discovery waiting until the statement ends.
func (st *statement) holdLink(link *account.Object) (catalog.Catalog, error) {
	release, err := st.manager.Lakehouse.HoldLink(st.ctx, link.ID)
	if err != nil {
		return nil, err
	}
	st.onEnd(release)
	st.refresh()
	integration := st.catalog.Live(link.Spec.(*account.CatalogLink).Integration)
	if integration == nil {
		return nil, sqlerr.CatalogAccess.New("The catalog integration of the database has been dropped.")
	}
	return st.manager.Lakehouse.Catalog(integration)
}

func namespaceOf(link, schema *account.Object) catalog.Namespace {
	if delimiter := link.Spec.(*account.CatalogLink).Delimiter; delimiter != "" {
		return strings.Split(schema.Name, delimiter)
	}
	return catalog.Namespace{schema.Name}
}

// linkedName returns what an object that a statement names is, or is to be, called in a linked container.
func (st *statement) linkedName(parent account.ID, kind *account.Kind, written ast.Name, name string) string {
	quoted := len(written.Parts) > 0 && written.Last().Quoted
	if existing := st.catalog.Resolve(parent, kind, name, 0); existing != nil && !quoted {
		return existing.Name
	}
	return draft.StoredName(ast.Ident{Name: name, Quoted: quoted}, st.catalog.IgnoresCase(parent))
}

// placeLinked readies a table that is to be created in a linked database's catalog.
func (st *statement) placeLinked(node *ast.CreateTable, object, link *account.Object, values option.Values) error {
	err := values.Forbid("a table in a catalog-linked database", "CATALOG_TABLE_NAME", "CATALOG_NAMESPACE", "METADATA_FILE_PATH", "METADATA_FILE_NAME")
	if err := cmp.Or(err, st.discoverNamed(node.Name)); err != nil {
		return err
	}
	settings, schema := link.Spec.(*account.CatalogLink), st.catalog.Live(object.Parent)
	if schema == nil {
		return errNoSuchObject()
	}
	for name, id := range map[string]account.ID{"CATALOG": settings.Integration, "EXTERNAL_VOLUME": settings.Volume} {
		if used := st.catalog.Live(id); values.Has(name) && (id == 0 || used == nil || used.Name != values.Text(name)) {
			return sqlerr.InvalidOption.At(values.Pos(name), "A table in a catalog-linked database has the %s of its database.", name)
		}
	}
	object.Name = st.linkedName(object.Parent, object.Kind, node.Name, object.Name)
	object.Spec = &account.IcebergTable{
		Integration: settings.Integration, Volume: settings.Volume, Namespace: namespaceOf(link, schema), Name: object.Name,
		BaseLocation: values.Text("BASE_LOCATION"), AutoRefresh: !values.Has("AUTO_REFRESH") || values.Bool("AUTO_REFRESH"), Linked: true,
	}
	return nil
}

// vacateLinked drops, from the catalog and then from the account, the object that a CREATE OR REPLACE takes the place of.
func (st *statement) vacateLinked(node *ast.CreateTable, object, link *account.Object, purge bool) error {
	client, err := st.holdLink(link)
	if old := st.catalog.Rival(object); err == nil && old != nil && node.OrReplace {
		return st.dropLinked(client, link, old, purge, false)
	}
	return err
}

// dropLinked drops a table or a schema. The catalog refuses a namespace that has tables, unless cascade drops them first.
func (st *statement) dropLinked(client catalog.Catalog, link, object *account.Object, purge, cascade bool) (err error) {
	ctx := context.WithoutCancel(st.ctx)
	if spec, ok := object.Spec.(*account.IcebergTable); ok {
		always, _ := st.catalog.Option(object, "PURGE_ON_DROP_TABLE")
		if volume := st.catalog.Live(spec.Volume); (purge || always == "true") && spec.Volume != 0 && !volume.Spec.(*account.ExternalVolume).AllowWrites {
			return sqlerr.NotPermitted.New("Table %s cannot be purged, because external volume %s has ALLOW_WRITES = FALSE.",
				account.Spell(object.Name), account.Spell(volume.Name))
		}
		err = client.Drop(ctx, catalog.Name{Namespace: spec.Namespace, Table: spec.Name}, purge || always == "true")
	} else {
		for _, table := range st.catalog.List(object.ID, account.IcebergTableKind, 0) {
			if cascade && err == nil {
				err = st.dropLinked(client, link, table, purge, false)
			}
		}
		if err == nil {
			err = client.DropNamespace(ctx, namespaceOf(link, object))
		}
	}
	if err != nil && !sqlerr.RemoteTableNotFound.Is(err) {
		return err
	}
	defer st.refresh()
	return st.manager.Account.Update(ctx, func(tx *account.Tx) error {
		if latest := tx.Get(object.ID); latest != nil {
			tx.Purge(latest)
		}
		return nil
	})
}

// dropFromCatalog runs DROP on a table or a schema of a linked database.
func (st *statement) dropFromCatalog(node *ast.Drop, object *account.Object) (*result.Result, error) {
	link, wasCurrent := st.catalog.Link(object.Parent), st.isCurrent(object)
	if err := cmp.Or(checkWritable(object), st.checkUnlinked(object.Parent)); err != nil {
		return nil, err
	}
	client, err := st.holdLink(link)
	if err == nil {
		err = st.dropLinked(client, link, object, node.Purge, node.Cascade)
	}
	if err != nil {
		return nil, err
	} else if wasCurrent {
		st.leave(object.Kind)
	}
	return result.Status(result.DDL, object.Name+" successfully dropped."), nil
}

// createLinkedSchema creates a namespace, and its schema.
func (st *statement) createLinkedSchema(node *ast.Create, schema, link *account.Object) (*result.Result, error) {
	if node.Clone != nil || node.OrReplace {
		return nil, sqlerr.UnsupportedFeature.New("Unsupported feature: CREATE SCHEMA with OR REPLACE or CLONE is not supported in a catalog-linked database.")
	} else if err := st.configureNew(schema, node.Options); err != nil {
		return nil, err
	}
	client, err := st.holdLink(link)
	if err != nil {
		return nil, err
	}
	schema.Name = st.linkedName(schema.Parent, schema.Kind, node.Name, schema.Name)
	if res, err := st.checkName(&node.Header, schema); res != nil || err != nil {
		return res, err
	}
	namespace := namespaceOf(link, schema)
	if !lakehouse.Admits(link, namespace) {
		return nil, sqlerr.NotPermitted.New("The ALLOWED_NAMESPACES or BLOCKED_NAMESPACES of the database rule out namespace '%s'.", namespace)
	}
	err = client.CreateNamespace(context.WithoutCancel(st.ctx), namespace)
	existed := node.IfNotExists && sqlerr.AlreadyExists.Is(err)
	if err != nil && !existed {
		return nil, err
	}
	res, err := st.createObject(&node.Header, schema, nil)
	if created := st.catalog.Get(schema.ID); err == nil && existed {
		return result.Status(result.DDL, fmt.Sprintf("%s already exists, statement succeeded.", schema.Name)), nil
	} else if err == nil && created != nil {
		st.enter(created)
	}
	return res, err
}

var errCrossesLink = sqlerr.InvalidStatement.New("A table cannot be moved into or out of a catalog-linked database.")

// renameLinked renames a table in its catalog.
func (st *statement) renameLinked(object *account.Object, to ast.Name) (res *result.Result, err error) {
	link := st.catalog.Link(object.Parent)
	parent, name, err := st.place(object.Kind, to)
	if err != nil {
		return nil, err
	} else if st.catalog.Link(parent) != link {
		return nil, errCrossesLink
	}
	table, err := st.manager.Lakehouse.Table(st.catalog, object)
	if err != nil {
		return nil, err
	}
	remote := catalog.Name{Namespace: namespaceOf(link, st.catalog.Get(parent)), Table: st.linkedName(parent, object.Kind, to, name)}
	if _, err := st.holdLink(link); err != nil {
		return nil, err
	}
	err = table.Rename(st.ctx, remote, func() (err error) {
		res, err = st.edit(object, func(_ *account.Tx, edited *account.Object) error {
			spec := *edited.Spec.(*account.IcebergTable)
			spec.Namespace, spec.Name = remote.Namespace, remote.Table
			edited.Parent, edited.Name, edited.Spec = parent, remote.Table, &spec
			return nil
		})
		return err
	})
	return res, err
}
