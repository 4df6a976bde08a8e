package session

// DDL in a catalog-linked database changes the catalog first and the account second,
// with discovery held off between the two.

import (
	"cmp"
	"fmt"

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

// holdLink keeps a linked database's discovery waiting until the statement ends.
func (st *statement) holdLink(link *account.Object) error {
	release, err := st.manager.Lakehouse.HoldLink(st.ctx, link.ID)
	if err == nil {
		st.onEnd(release)
		st.refresh()
	}
	return err
}

// settle lets an interrupted statement that claims an object end first, if it can. If it cannot, it takes no step that undoes a later one.
func (st *statement) settle(object *account.Object) {
	if st.catalog.Claimed(object) {
		_ = st.manager.Intents.Settle(st.ctx, func(intent *account.Intent) bool { return intent.Claims(object) })
		st.refresh()
	}
}

// holdLinked is holdLink for a statement on one object. It looks that up again, since the name may mean another after the wait.
func (st *statement) holdLinked(object *account.Object, kind ast.ObjectKind, name ast.Name) (*account.Object, error) {
	link := st.catalog.Link(object.Parent)
	if err := cmp.Or(checkWritable(object), st.checkUnlinked(object.Parent)); err != nil {
		return nil, err
	}
	st.settle(object)
	if err := st.holdLink(link); err != nil {
		return nil, err
	}
	object, err := st.target(kind, name, nil)
	if err == nil && (st.catalog.Link(object.Parent) == nil || st.catalog.Link(object.Parent).ID != link.ID) {
		return nil, errNoSuchObject()
	}
	return object, err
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
		Integration: settings.Integration, Volume: settings.Volume, Namespace: lakehouse.NamespaceOf(link, schema), Name: object.Name,
		BaseLocation: values.Text("BASE_LOCATION"), AutoRefresh: !values.Has("AUTO_REFRESH") || values.Bool("AUTO_REFRESH"), Linked: true,
	}
	return nil
}

// createLinkedTable creates a draft in a linked database's catalog. source is the table that LIKE names, if any.
func (st *statement) createLinkedTable(node *ast.CreateTable, object, source, link *account.Object, table *lakehouse.Table, made lakehouse.NewTable,
) (*result.Result, error) {
	if err := st.holdLink(link); err != nil {
		return nil, err
	} else if st.catalog.Live(object.Parent) == nil {
		return nil, errNoSuchObject()
	} else if res, err := st.checkName(&node.Header, object); res != nil || err != nil {
		return res, err
	}
	made.Replaces = st.catalog.Rival(object)
	made.GrantsOf = grantsModel(&node.Header, made.Replaces, source)
	defer st.refresh()
	if err := table.Create(st.ctx, st.id, made); err != nil {
		return nil, err
	}
	return created(object), nil
}

// dropFromCatalog runs DROP on a table or a schema of a linked database, after holdLinked.
func (st *statement) dropFromCatalog(node *ast.Drop, object *account.Object) (*result.Result, error) {
	wasCurrent := st.isCurrent(object)
	err := st.manager.Lakehouse.Drop(st.ctx, st.id, st.catalog.Link(object.Parent), object, node.Purge, node.Cascade)
	st.refresh()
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
	schema.Name = st.linkedName(schema.Parent, schema.Kind, node.Name, schema.Name)
	st.settle(cmp.Or(st.catalog.Rival(schema), schema))
	if err := st.holdLink(link); err != nil {
		return nil, err
	}
	if res, err := st.checkName(&node.Header, schema); res != nil || err != nil {
		return res, err
	}
	if namespace := lakehouse.NamespaceOf(link, schema); !lakehouse.Admits(link, namespace) {
		return nil, sqlerr.NotPermitted.New("The ALLOWED_NAMESPACES or BLOCKED_NAMESPACES of the database rule out namespace '%s'.", namespace)
	}
	existed, err := st.manager.Lakehouse.CreateSchema(st.ctx, st.id, link, schema, node.IfNotExists)
	if st.refresh(); err != nil {
		return nil, err
	} else if existed {
		return result.Status(result.DDL, fmt.Sprintf("%s already exists, statement succeeded.", schema.Name)), nil
	} else if stored := st.catalog.Get(schema.ID); stored != nil {
		st.enter(stored)
	}
	return created(schema), nil
}

var errCrossesLink = sqlerr.InvalidStatement.New("A table cannot be moved into or out of a catalog-linked database.")

// renameLinked renames a table in its catalog.
func (st *statement) renameLinked(node *ast.Alter, object *account.Object, to ast.Name) (*result.Result, error) {
	object, err := st.holdLinked(object, node.Kind, node.Name)
	if res, err := checkAlterable(object, err, node.IfExists); res != nil || err != nil {
		return res, err
	}
	link := st.catalog.Link(object.Parent)
	parent, name, err := st.place(object.Kind, to)
	if err != nil {
		return nil, err
	} else if st.catalog.Link(parent) != link {
		return nil, errCrossesLink
	}
	name = st.linkedName(parent, object.Kind, to, name)
	defer st.refresh()
	if err := st.manager.Lakehouse.Rename(st.ctx, st.id, link, object, st.catalog.Get(parent), name); err != nil {
		return nil, err
	}
	return executed(result.DDL), nil
}
