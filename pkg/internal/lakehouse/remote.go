package lakehouse

// DDL in a remote catalog takes several calls and then a change of the account, so it runs as an intent.
//
// An attempt that is resumed starts from what the catalog shows. It sends a change only to complete or to undo
// what was begun, and drops only a table that the statement made, or that is as the statement found it.

import (
	"context"
	"slices"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/sql/sqlerr"
)

type remoteActions struct {
	createTable  intent.Action[tableCreation]
	createSchema intent.Action[schemaCreation]
	drop         intent.Action[removal]
	rename       intent.Action[renaming]
}

func (h *House) defineActions() {
	h.remote = remoteActions{
		defineRemote(h, "create table", (*remoteAttempt).createTable), defineRemote(h, "create schema", (*remoteAttempt).createSchema),
		defineRemote(h, "drop", (*remoteAttempt).drop), defineRemote(h, "rename", (*remoteAttempt).rename),
	}
}

// remoteAttempt is an attempt at DDL in the catalog of one integration.
type remoteAttempt struct {
	*intent.Attempt
	house *House
	// objects is the account as the attempt began.
	objects *account.Catalog
	client  catalog.Catalog
}

// inCatalog is what all remote work has.
type inCatalog struct {
	Integration account.ID `json:"integration"`
	// Link is the catalog link of the database, if it has one. The statement holds it.
	Link account.ID `json:"link,omitempty"`
}

func (c inCatalog) where() inCatalog { return c }

func linkedBy(link *account.Object) inCatalog {
	return inCatalog{link.Spec.(*account.CatalogLink).Integration, link.ID}
}

func defineRemote[W interface{ where() inCatalog }](h *House, name string, do func(*remoteAttempt, context.Context, *W) error) intent.Action[W] {
	return intent.Define(h.intents, name, func(ctx context.Context, a *intent.Attempt, work *W) (err error) {
		where := (*work).where()
		if a.Resumed && where.Link != 0 {
			release, err := h.HoldLink(ctx, where.Link)
			if err != nil {
				return err
			}
			defer release()
		}
		r := &remoteAttempt{Attempt: a, house: h, objects: h.account.Catalog()}
		integration := r.objects.Live(where.Integration)
		if integration == nil {
			a.Underway = false
			return sqlerr.CatalogAccess.New("The catalog integration has been dropped.")
		} else if r.client, err = h.Catalog(integration); err == nil {
			err = do(r, ctx, work)
		}
		a.Underway = a.Underway && !isFinal(err)
		return err
	})
}

// isFinal reports whether an error would only come again if the work were resumed.
func isFinal(err error) bool {
	return !catalog.IsBusy(err) && slices.ContainsFunc([]sqlerr.Code{
		sqlerr.CommitRefused, sqlerr.CommitConflict, sqlerr.AlreadyExists, sqlerr.RemoteTableNotFound, sqlerr.IcebergInvalid,
		sqlerr.NotPermitted, sqlerr.UnsupportedFeature, sqlerr.ObjectNotFound, sqlerr.ContainerNotFound,
	}, func(code sqlerr.Code) bool { return code.Is(err) })
}

var errOvertaken = sqlerr.CommitRefused.New("Another writer has changed it since the statement began.")

// change makes a call that changes the catalog. One that was cut short would leave its outcome open,
// so the statement's own is left to its time limit.
func (r *remoteAttempt) change(ctx context.Context, call func(context.Context) error) error {
	if !r.Resumed {
		ctx = context.WithoutCancel(ctx)
	}
	err := call(ctx)
	r.Underway = r.Underway || err == nil || sqlerr.CommitUnknown.Is(err)
	return err
}

// remoteTable returns a table that need not be in the account.
func (r *remoteAttempt) remoteTable(object *account.Object) *Table {
	return r.house.unparsed(r.objects, object, newLiveTable())
}

// peek returns what the catalog now has under a table's name, or nil if it has nothing.
func (r *remoteAttempt) peek(ctx context.Context, t *Table) (*Loaded, error) {
	unpinned, spec := *t, *t.spec
	spec.Pin, unpinned.spec, unpinned.live = nil, &spec, newLiveTable()
	a, err := unpinned.access()
	if err != nil {
		return nil, t.Blame(err)
	}
	loaded, err := unpinned.read(ctx, a, "")
	if sqlerr.RemoteTableNotFound.Is(err) {
		return nil, nil
	}
	return loaded, t.Blame(err)
}

// checkWhole fails for a linked table that an interrupted statement is still replacing. Its caller has the
// table's turn or its link, which a statement that is running would hold.
func (t *Table) checkWhole() error {
	if t.spec.Linked && t.catalog.IsBeingReplaced(t.object) {
		return t.Blame(sqlerr.CatalogAccess.New("An interrupted statement is still replacing it, and the server's log says why. DROP TABLE ends that."))
	}
	return nil
}
