package lakehouse

// A remote table is created and then appended to, since AWS has no staged create. If that is interrupted, it is undone,
// unless it replaces a table of a linked database: once that one is dropped, the only way out is forward.

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

type tableCreation struct {
	inCatalog
	Object   account.Object       `json:"object"`
	Spec     account.IcebergTable `json:"spec"`
	Replaces *doomedTable         `json:"replaces,omitempty"`
	GrantsOf account.ID           `json:"grantsOf,omitempty"`
	// Draft remembers Mark, which tells the table from one that another writer makes.
	Draft json.RawMessage `json:"draft"`
	Mark  int64           `json:"mark"`
	// Rows become the snapshot of this id.
	Rows     *iceberg.SavedSink `json:"rows,omitempty"`
	Snapshot int64              `json:"snapshot"`

	// folder has the rows, unless the intent does.
	folder   string
	register func(with func(*account.Tx) error) error
}

func (t *Table) createRemote(ctx context.Context, queryID string, table NewTable) (err error) {
	work := &tableCreation{
		inCatalog: inCatalog{Integration: t.spec.Integration}, Object: *t.object, Spec: *t.spec, GrantsOf: table.GrantsOf,
		Mark: iceberg.NewCommitID(), Snapshot: iceberg.NewCommitID(), register: table.Register,
	}
	work.Object.Spec = nil
	if link := t.catalog.Link(t.object.Parent); link != nil {
		work.Link = link.ID
	}
	if work.Draft, err = t.Remembering(work.Mark); err == nil && table.Rows != nil {
		work.Rows, err = table.Rows.Save()
		work.folder = table.Rows.Folder
	}
	if err != nil {
		return t.Blame(err)
	}
	claims := account.Intent{QueryID: queryID, Parent: t.object.Parent, Name: t.object.Name, Amendment: table.Amendment}
	if table.Replaces == nil {
		return t.house.remote.createTable(ctx, claims, work, "")
	}
	old, err := doom(t.house.account.Catalog(), table.Replaces, table.Purge)
	if err != nil {
		return err
	}
	lock := t.house.live(old.ID).refreshing
	if err := lock.Take(ctx); err != nil {
		return err
	}
	defer lock.End()
	folder := work.folder
	work.Replaces, work.folder, claims.Subject = &old, "", old.ID
	return t.house.remote.createTable(ctx, claims, work, folder)
}

// creator is one attempt at a tableCreation.
type creator struct {
	*remoteAttempt
	*tableCreation
	draft *Table
	store access
	// vacated is set once the table that it replaces is gone, created once this attempt has made the new one, and undone once it has dropped that.
	vacated, created, undone bool
	// uuid is the new table's, by which it is known in a catalog that keeps no properties.
	uuid string
	// filled is the change that this attempt gave the rows with.
	filled *iceberg.Change
}

func (r *remoteAttempt) createTable(ctx context.Context, work *tableCreation) (err error) {
	work.Object.Kind, work.Object.Spec = account.IcebergTableKind, &work.Spec
	c := &creator{remoteAttempt: r, tableCreation: work, draft: r.remoteTable(&work.Object)}
	switch {
	case work.Spec.Volume != 0 && r.objects.Live(work.Spec.Volume) == nil:
		return sqlerr.ObjectNotFound.New("The table's external volume has been dropped.")
	case r.Resumed && work.Replaces == nil:
		return c.undo(ctx)
	case r.Resumed && r.objects.Live(r.Subject) == nil && r.objects.Live(work.Link) != nil:
		return sqlerr.ObjectNotFound.New("A later statement has dropped or replaced the table.")
	case r.Resumed:
		lock := r.house.live(r.Subject).refreshing
		if err := lock.Take(ctx); err != nil {
			return err
		}
		defer lock.End()
	}
	if c.draft.Metadata, err = iceberg.ParseMetadata(work.Draft); err == nil {
		c.store, err = c.draft.writeAccess()
	}
	if err != nil {
		return c.draft.Blame(err)
	}
	loaded, err := c.create(ctx)
	if err == nil {
		loaded, err = c.fill(ctx, loaded)
	}
	if err == nil {
		err = c.record(ctx, loaded)
	}
	switch {
	case err == nil:
		return nil
	case c.vacated:
		return c.failReplacing(ctx, err)
	case c.created:
		return c.failCreating(ctx, err)
	}
	return err
}

// create returns the table as its catalog has it, after making it unless an earlier attempt did.
func (c *creator) create(ctx context.Context) (*Loaded, error) {
	t := c.draft
	if c.Resumed {
		switch found, err := c.peek(ctx, t); {
		case err != nil:
			return nil, err
		case found != nil && found.metadata.Made(c.Mark):
			c.vacated = true
			return c.load(ctx)
		case found != nil && !c.isAsFound(*c.Replaces, found):
			c.vacated = found.pin.UUID != c.Replaces.Spec.Pin.UUID
			return nil, errOvertaken
		}
	}
	if err := c.makeWay(ctx); err != nil {
		return nil, err
	}
	empty, err := iceberg.Unchanged(ctx, c.store.store, t.Metadata)
	if err != nil {
		return nil, err
	}
	err = c.change(ctx, func(ctx context.Context) error {
		return c.client.Create(ctx, t.remoteName(), catalog.Change{Request: t.CreateRequest(), Store: storing(empty, "")})
	})
	if c.created = err == nil; c.created {
		return c.load(ctx)
	} else if !sqlerr.CommitUnknown.Is(err) && ctx.Err() == nil {
		c.house.leftOver(ctx, empty.Discard(ctx))
	}
	if c.Resumed && sqlerr.AlreadyExists.Is(err) {
		err = sqlerr.CommitUnknown.New("It has only just been created, perhaps by an earlier attempt's call.")
	}
	return nil, t.Blame(err)
}

// makeWay drops the table that is replaced or, outside a linked database, sees that the namespace is there.
func (c *creator) makeWay(ctx context.Context) (err error) {
	switch {
	case c.Replaces != nil:
		err = c.dropTable(ctx, *c.Replaces)
		c.vacated = err == nil
	case c.Link == 0:
		if _, err = c.client.Tables(ctx, c.Spec.Namespace); catalog.Refuses(err) {
			err = c.client.CreateNamespace(ctx, c.Spec.Namespace)
		}
	}
	if sqlerr.AlreadyExists.Is(err) {
		return nil
	}
	return err
}

func (c *creator) load(ctx context.Context) (*Loaded, error) {
	loaded, err := c.draft.load(ctx, "")
	if err != nil {
		return nil, c.draft.Blame(err)
	}
	if c.uuid = loaded.pin.UUID; loaded.metadata.FormatVersion != c.draft.FormatVersion && !loaded.metadata.Made(c.Snapshot) {
		err = sqlerr.CommitRefused.New("The catalog made it in format version %d, not %d.", loaded.metadata.FormatVersion, c.draft.FormatVersion)
	}
	return loaded, c.draft.Blame(err)
}

// fill appends the query's rows, unless an earlier attempt did, and returns the version that has them.
func (c *creator) fill(ctx context.Context, created *Loaded) (*Loaded, error) {
	if c.Rows == nil || created.metadata.Made(c.Snapshot) {
		return created, nil
	} else if !c.created && created.metadata.WasAltered() {
		return nil, errOvertaken
	}
	t, spec := *c.draft, c.Spec
	sink, err := t.OpenSink(cmp.Or(c.folder, c.Folder), c.Rows)
	if err != nil {
		return nil, t.Blame(err)
	}
	spec.Pin, t.spec, t.Metadata = created.pin, &spec, created.metadata
	change := c.house.reader.NewChange(c.store.store, t.Metadata)
	change.Remember(c.Snapshot)
	var filled *Loaded
	if _, err = change.Add(ctx, sink); err == nil {
		filled, err = t.commitRemote(ctx, change.Propose)
	}
	if err == nil {
		c.filled = change
	} else {
		c.house.conclude(ctx, change, err)
	}
	return cmp.Or(filled, created), t.Blame(err)
}

// record puts the table in the account, and ends the intent in the same change.
func (c *creator) record(ctx context.Context, loaded *Loaded) error {
	object := c.Object.Copy()
	pin := func(tx *account.Tx) error { return c.house.pinNew(tx, object, loaded, c.QueryID, c.Amendment) }
	if c.Link == 0 {
		return c.register(func(tx *account.Tx) error {
			c.EndIn(tx)
			return cmp.Or(pin(tx), tx.Create(object))
		})
	}
	return c.End(ctx, func(tx *account.Tx) error {
		if tx.Live(object.Parent) == nil {
			// Dropping a linked database leaves its tables in their catalog.
			return nil
		} else if old := tx.Get(c.Subject); old != nil {
			tx.Purge(old)
		}
		return cmp.Or(pin(tx), tx.Add(object, c.GrantsOf))
	})
}

// failReplacing leaves the work for later if that can help.
func (c *creator) failReplacing(ctx context.Context, err error) error {
	if c.Underway = true; !isFinal(err) {
		return err
	} else if c.created && c.filled == nil {
		err = c.failCreating(ctx, err)
	}
	c.Underway = true
	return c.forget(ctx, adding(err, "The table that it was to replace has been dropped."), c.Subject)
}

// failCreating drops the table that this attempt made. If the catalog does not answer, that is left for later.
func (c *creator) failCreating(ctx context.Context, err error) error {
	failure := c.undo(context.WithoutCancel(ctx))
	switch c.Underway = failure != nil && !isFinal(failure); {
	case c.Underway:
		return sqlerr.CommitUnknown.New("%s", sqlerr.From(err).Message)
	case failure != nil:
		return adding(err, "The new table is still in its catalog. "+sqlerr.From(failure).Message)
	case c.filled != nil && c.undone:
		c.house.Discard(ctx, Changes{c.Object.ID: c.filled})
	case sqlerr.CommitUnknown.Is(err) && c.undone:
		return c.draft.Blame(sqlerr.CatalogAccess.New("Its catalog did not answer the commit of its rows, so it was dropped again."))
	}
	return err
}

// undo drops the table if the statement made it, and nobody has come to use it.
func (c *creator) undo(ctx context.Context) error {
	found, err := c.peek(ctx, c.draft)
	if found == nil || !found.metadata.Made(c.Mark) && found.pin.UUID != c.uuid {
		return err
	}
	written := slices.ContainsFunc(found.metadata.Snapshots, func(s *iceberg.Snapshot) bool { return s.ID != c.Snapshot })
	registered := slices.ContainsFunc(c.objects.All(account.IcebergTableKind), func(table *account.Object) bool {
		spec := table.Spec.(*account.IcebergTable)
		return !spec.Linked && spec.Pin.UUID == found.pin.UUID
	})
	if written || registered || found.metadata.WasAltered() {
		return errOvertaken
	}
	// Only S3 Tables is asked to purge: elsewhere the folder may hold files that are not this table's.
	err = c.client.Drop(ctx, c.draft.remoteName(), c.client.Dialect() == catalog.S3Tables)
	c.undone = err == nil
	return err
}

// adding returns err with another sentence.
func adding(err error, sentence string) error {
	e := sqlerr.From(err)
	return e.Code.New("%s %s", e.Message, sentence)
}
