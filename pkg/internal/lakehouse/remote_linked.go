package lakehouse

// These change a linked database. Their callers have its HoldLink.

import (
	"context"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// NamespaceOf returns the namespace that a schema of a linked database stands for.
func NamespaceOf(link, schema *account.Object) catalog.Namespace {
	if delimiter := link.Spec.(*account.CatalogLink).Delimiter; delimiter != "" {
		return strings.Split(schema.Name, delimiter)
	}
	return catalog.Namespace{schema.Name}
}

type schemaCreation struct {
	inCatalog
	Schema    account.Object    `json:"schema"`
	Namespace catalog.Namespace `json:"namespace"`

	mayExist, existed bool
}

// CreateSchema creates a namespace and its schema. With mayExist, it reports whether the catalog already had the namespace.
func (h *House) CreateSchema(ctx context.Context, queryID string, link, schema *account.Object, mayExist bool) (existed bool, err error) {
	work := &schemaCreation{inCatalog: linkedBy(link), Schema: *schema, Namespace: NamespaceOf(link, schema), mayExist: mayExist}
	err = h.remote.createSchema(ctx, account.Intent{QueryID: queryID, Parent: schema.Parent, Name: schema.Name}, work, "")
	return work.existed, err
}

func (r *remoteAttempt) createSchema(ctx context.Context, work *schemaCreation) error {
	if r.Resumed {
		if made, err := r.hasNamespace(ctx, work.Namespace); !made {
			return err
		}
	} else {
		err := r.change(ctx, func(ctx context.Context) error { return r.client.CreateNamespace(ctx, work.Namespace) })
		if work.existed = work.mayExist && sqlerr.AlreadyExists.Is(err); err != nil && !work.existed {
			return err
		}
	}
	work.Schema.Kind = account.SchemaKind
	return r.End(ctx, func(tx *account.Tx) error { return tx.Add(&work.Schema, 0) })
}

func (r *remoteAttempt) hasNamespace(ctx context.Context, n catalog.Namespace) (bool, error) {
	siblings, err := r.client.Namespaces(ctx, n[:len(n)-1])
	if catalog.Refuses(err) && !catalog.Denies(err) && !catalog.IsBusy(err) {
		return false, nil // it has no parent either
	}
	return slices.ContainsFunc(siblings, func(sibling catalog.Namespace) bool { return slices.Equal(sibling, n) }), err
}

// doomedTable is a table that is to be dropped, as the statement found it.
type doomedTable struct {
	ID account.ID `json:"id"`
	// Spec has only what it takes to reach the table, and its Pin only the UUID and the location.
	Spec  account.IcebergTable `json:"spec"`
	Purge bool                 `json:"purge,omitempty"`
}

// doom fails if the table's files are to go with it, and may not.
func doom(objects *account.Catalog, table *account.Object, purge bool) (doomedTable, error) {
	spec := table.Spec.(*account.IcebergTable)
	always, _ := objects.Option(table, "PURGE_ON_DROP_TABLE")
	d := doomedTable{ID: table.ID, Purge: purge || always == "true", Spec: account.IcebergTable{
		Integration: spec.Integration, Volume: spec.Volume, Namespace: spec.Namespace, Name: spec.Name,
		Pin: &account.Pin{UUID: spec.Pin.UUID, MetadataLocation: spec.Pin.MetadataLocation},
	}}
	if volume := objects.Live(spec.Volume); d.Purge && volume != nil && !volume.Spec.(*account.ExternalVolume).AllowWrites {
		return d, sqlerr.NotPermitted.New("Table %s cannot be purged, because external volume %s has ALLOW_WRITES = FALSE.",
			account.Spell(table.Name), account.Spell(volume.Name))
	}
	return d, nil
}

// isAsFound reports whether what the catalog has now is the doomed table, and nobody has changed it since the statement began.
// Its writer's clock decides only for a version that the account had not seen.
func (r *remoteAttempt) isAsFound(d doomedTable, now *Loaded) bool {
	return now.pin.UUID == d.Spec.Pin.UUID && (now.pin.MetadataLocation == d.Spec.Pin.MetadataLocation || !now.metadata.Updated().After(r.Since))
}

func (r *remoteAttempt) dropTable(ctx context.Context, d doomedTable) error {
	return r.dropping(ctx, func(ctx context.Context) error {
		return r.client.Drop(ctx, catalog.Name{Namespace: d.Spec.Namespace, Table: d.Spec.Name}, d.Purge)
	})
}

// dropping is change for a call that drops something, which need not be there.
func (r *remoteAttempt) dropping(ctx context.Context, call func(context.Context) error) error {
	if err := r.change(ctx, call); !sqlerr.RemoteTableNotFound.Is(err) {
		return err
	}
	return nil
}

type removal struct {
	inCatalog
	Tables []doomedTable `json:"tables,omitempty"`
	// Namespace is set if the subject is a schema.
	Namespace catalog.Namespace `json:"namespace,omitempty"`
}

// Drop drops a table or a schema. The catalog refuses a namespace that has tables, unless cascade drops them first.
func (h *House) Drop(ctx context.Context, queryID string, link, object *account.Object, purge, cascade bool) error {
	objects, work, tables := h.account.Catalog(), &removal{inCatalog: linkedBy(link)}, []*account.Object{object}
	if object.Kind == account.SchemaKind {
		if work.Namespace, tables = NamespaceOf(link, object), nil; cascade {
			tables = objects.List(object.ID, account.IcebergTableKind, 0)
		}
	}
	for _, table := range tables {
		d, err := doom(objects, table, purge)
		if err != nil {
			return err
		}
		work.Tables = append(work.Tables, d)
	}
	return h.remote.drop(ctx, account.Intent{QueryID: queryID, Subject: object.ID}, work, "")
}

func (r *remoteAttempt) drop(ctx context.Context, work *removal) (err error) {
	var gone []account.ID
	left := work.Tables
	if r.Resumed && work.Tables == nil {
		if there, err := r.hasNamespace(ctx, work.Namespace); there || err != nil {
			return err
		}
		return r.forget(ctx, nil, r.Subject)
	} else if r.Resumed {
		if gone, left, err = r.survey(ctx, work.Tables); err != nil || gone == nil {
			return err
		}
	}
	for i := 0; i < len(left) && err == nil; i++ {
		if err = r.dropTable(ctx, left[i]); err == nil {
			gone = append(gone, left[i].ID)
		}
	}
	if err == nil && work.Namespace != nil {
		if err = r.dropping(ctx, func(ctx context.Context) error { return r.client.DropNamespace(ctx, work.Namespace) }); err == nil {
			gone = append(gone, r.Subject)
		}
	}
	if err != nil && !isFinal(err) {
		return err
	}
	return r.forget(ctx, err, gone...)
}

// survey returns the tables that the catalog no longer has, and those that it has as they were found.
func (r *remoteAttempt) survey(ctx context.Context, tables []doomedTable) (gone []account.ID, left []doomedTable, err error) {
	for _, d := range tables {
		switch now, err := r.peek(ctx, r.remoteTable(&account.Object{Name: d.Spec.Name, Spec: &d.Spec})); {
		case err != nil:
			return nil, nil, err
		case now == nil || now.pin.UUID != d.Spec.Pin.UUID:
			gone = append(gone, d.ID)
		case r.isAsFound(d, now):
			left = append(left, d)
		}
	}
	return gone, left, nil
}

// forget ends the intent with an outcome, and purges what has gone from the catalog.
func (r *remoteAttempt) forget(ctx context.Context, outcome error, gone ...account.ID) error {
	err := r.End(ctx, func(tx *account.Tx) error {
		for _, id := range gone {
			// Another interrupted statement may have yet to put a table in its place.
			if object := tx.Get(id); object != nil && (outcome == nil || !tx.IsBeingReplaced(object)) {
				tx.Purge(object)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.Underway = false
	return outcome
}

type renaming struct {
	inCatalog
	Namespace catalog.Namespace `json:"namespace"`
	UUID      string            `json:"uuid"`
}

// Rename gives a table a name in a schema.
func (h *House) Rename(ctx context.Context, queryID string, link, table, schema *account.Object, name string) error {
	t := h.unparsed(h.account.Catalog(), table, h.live(table.ID))
	if _, err := t.writeAccess(); err != nil {
		return t.Blame(err)
	} else if err := t.checkWhole(); err != nil {
		return err
	}
	work := &renaming{linkedBy(link), NamespaceOf(link, schema), t.spec.Pin.UUID}
	return h.remote.rename(ctx, account.Intent{QueryID: queryID, Subject: table.ID, Parent: schema.ID, Name: name}, work, "")
}

func (r *remoteAttempt) rename(ctx context.Context, work *renaming) error {
	table := r.objects.Live(r.Subject)
	if table == nil {
		return sqlerr.ObjectNotFound.New("The table was dropped while the statement ran.")
	}
	renamed := func(table *account.Object) *account.Object {
		edited, spec := table.Copy(), *table.Spec.(*account.IcebergTable)
		spec.Namespace, spec.Name = work.Namespace, r.Name
		edited.Parent, edited.Name, edited.Spec = r.Parent, r.Name, &spec
		return edited
	}
	live, to := r.house.live(table.ID), r.remoteTable(renamed(table))
	if err := live.refreshing.Take(ctx); err != nil {
		return err
	}
	defer live.refreshing.End()
	if r.Resumed {
		if now, err := r.peek(ctx, to); now == nil || now.pin.UUID != work.UUID {
			return err
		}
	} else if err := r.change(ctx, func(ctx context.Context) error {
		return r.client.Rename(ctx, r.remoteTable(table).remoteName(), to.remoteName())
	}); err != nil {
		return err
	}
	defer live.forgetName()
	return r.End(ctx, func(tx *account.Tx) error {
		if table = tx.Live(table.ID); table == nil {
			return nil
		} else if stale := tx.Rival(renamed(table)); stale != nil {
			// The catalog had the name free, so discovery has yet to notice that this one is gone.
			tx.Purge(stale)
		}
		return tx.Put(renamed(table))
	})
}
