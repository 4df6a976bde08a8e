package session

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// firstSyncWait is how long a statement waits for discovery before leaving the rest to the background.
const firstSyncWait = 5 * time.Second

func (st *statement) createLinkedDatabase(node *ast.Create) (*result.Result, error) {
	if node.Clone != nil {
		return nil, sqlerr.Unsupported(node.Clone.Pos(), "CLONE with %s", external.LinkedCatalog)
	}
	database, err := st.newObject(account.DatabaseKind, &node.Header)
	if err != nil {
		return nil, err
	}
	values, err := st.options(database.Kind.Name).Create(external.LinkedDatabaseOptions, node.Options)
	if err == nil {
		err = st.configure(database, values)
	}
	if err != nil {
		return nil, err
	}
	database.SetOption("CATALOG", values.Group(external.LinkedCatalog).Text("CATALOG"))
	integration, volume, err := st.icebergAccess(database, values)
	if err != nil {
		return nil, err
	}
	spec, err := st.configurer().NewLink(values)
	_, unusable := st.manager.Lakehouse.Catalog(integration)
	if err := cmp.Or(err, unusable); err != nil {
		return nil, err
	}
	spec.Integration, spec.Volume = integration.ID, volume
	link := &account.Object{Parent: database.ID, Kind: account.CatalogLinkKind, Spec: spec}
	res, err := st.createObject(&node.Header, database, func(tx *account.Tx) error {
		if err := addContainer(tx, database); err != nil {
			return err
		}
		tx.Purge(tx.Find(database.ID, account.SchemaKind, publicSchema, 0))
		return cmp.Or(tx.Create(link), tx.Use(spec.Integration, spec.Volume))
	})
	if created := st.catalog.Get(database.ID); err == nil && created != nil {
		st.syncBriefly(link)
		st.enter(created)
	}
	return res, err
}

// syncBriefly lets the next statement find a small catalog already discovered.
func (st *statement) syncBriefly(link *account.Object) {
	ctx, cancel := context.WithTimeout(st.ctx, firstSyncWait)
	defer cancel()
	_ = st.manager.Lakehouse.Sync(ctx, link.ID) // SYSTEM$CATALOG_LINK_STATUS reports a failure
	st.refresh()
}

// alterDatabase runs the actions of catalog-linked databases, and passes the others on.
func (st *statement) alterDatabase(node *ast.Alter, database *account.Object) (*result.Result, error) {
	if set, ok := node.Action.(*ast.SetOptions); ok && st.catalog.Link(database.ID) != nil &&
		(set.Options.Get("CATALOG") != nil || set.Options.Get("EXTERNAL_VOLUME") != nil) {
		return nil, sqlerr.InvalidOption.At(set.Pos(), "the CATALOG and EXTERNAL_VOLUME of a catalog-linked database cannot be altered")
	}
	command, ok := node.Action.(*ast.Command)
	if !ok || !strings.Contains(string(command.Verb), external.LinkedCatalog) && !strings.HasSuffix(string(command.Verb), "DISCOVERY") {
		return st.alterCommon(node, database)
	}
	link, err := st.catalog.LinkOf(database)
	if err != nil {
		return nil, err
	}
	res, err := st.edit(link, func(_ *account.Tx, edited *account.Object) error {
		link = edited
		return st.configurer().AlterLink(edited, command, st.options(external.LinkedCatalog))
	})
	if err == nil && !link.Spec.(*account.CatalogLink).Suspended {
		st.syncBriefly(link)
	}
	return res, err
}

// checkUnlinked refuses a change that would have to reach a linked database's catalog.
func (st *statement) checkUnlinked(container account.ID) error {
	link := st.catalog.Link(container)
	switch {
	case link == nil:
		return nil
	case link.Spec.(*account.CatalogLink).ReadOnly:
		return sqlerr.NotPermitted.New("%s is not allowed in catalog-linked database %s, whose ALLOWED_WRITE_OPERATIONS is NONE.",
			st.verb(), account.Spell(st.catalog.Get(link.Parent).Name))
	case st.reachesCatalog():
		return nil
	}
	return sqlerr.UnsupportedFeature.New("Unsupported feature: %s is not supported in a catalog-linked database.", st.verb())
}

// adoptLinkedSchema spells a login's schema as its linked database does.
func (s *state) adoptLinkedSchema(catalog *account.Catalog) {
	if database := catalog.Find(account.Root, account.DatabaseKind, s.database, 0); database != nil {
		if schema := catalog.Resolve(database.ID, account.SchemaKind, s.schema, 0); schema != nil {
			s.schema = schema.Name
		}
	}
}

// discover asks a linked database's catalog for a table that its last sync did not have.
// It reports false if the name is not in such a database.
func (sc scope) discover(name []string) (asked bool, err error) {
	path := append([]string{sc.database, sc.schema}[:max(3-len(name), 0)], name...)
	database := sc.st.catalog.Find(account.Root, account.DatabaseKind, path[0], 0)
	if database == nil || len(path) != 3 || path[1] == "" || path[1] == account.InformationSchema {
		return false, nil
	}
	link := sc.st.catalog.Link(database.ID)
	if link == nil || link.Spec.(*account.CatalogLink).Suspended {
		return false, nil
	}
	return true, sc.st.manager.Lakehouse.Discover(sc.st.ctx, link.ID, path[1], path[2])
}

// linkedRelation is Relation's second try, for a name that failed with missing. It looks in a later
// copy of the account, but leaves the statement its own, so that no other table changes under it.
func (sc scope) linkedRelation(name []string, travel *binder.TimeTravel, missing error) (binder.Relation, error) {
	st := sc.st
	if asked, err := sc.discover(name); !asked || err != nil {
		return binder.Relation{}, cmp.Or(err, missing)
	}
	own := st.catalog
	defer func() { st.catalog = own }()
	for _, st.catalog = range append(st.iceberg.later, st.manager.Account.Catalog()) {
		if object, err := sc.search(relationKind, name); err == nil {
			st.iceberg.later = append(st.iceberg.later, st.catalog)
			return kindOf(object).relation(st, object, travel)
		}
	}
	return binder.Relation{}, missing
}

// discoverNamed is discover for a statement that has read nothing yet, and so may move to the latest account.
func (st *statement) discoverNamed(name ast.Name) error {
	parts, err := st.name(name)
	if err != nil {
		return err
	} else if _, missing := st.scope().find(relationKind, parts); missing == nil {
		return nil
	}
	defer st.refresh()
	_, err = st.scope().discover(parts)
	return err
}
