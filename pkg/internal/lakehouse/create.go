package lakehouse

import (
	"cmp"
	"context"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Draft returns a table that is to be created. Its files go in the folder base, which is an absolute
// location or a path in its volume. If that is empty, its catalog chooses or, if it cannot, fallback is taken.
func (h *House) Draft(objects *account.Catalog, object *account.Object, definition iceberg.Definition, base, fallback string) (*Table, error) {
	t := h.unparsed(objects, object, newLiveTable())
	a, err := t.writeAccess()
	if err == nil {
		definition.Location, err = t.place(a, base, fallback)
	}
	if err == nil {
		t.Metadata, err = definition.Draft()
	}
	return t, t.Blame(err)
}

func (t *Table) place(a access, base, fallback string) (string, error) {
	dialect := catalog.Standard
	if a.client != nil {
		dialect = a.client.Dialect()
	}
	if dialect == catalog.AWSGlue {
		base = cmp.Or(base, fallback)
	}
	switch {
	case base == "":
		return "", nil
	case dialect == catalog.S3Tables:
		return "", sqlerr.InvalidOption.New("S3 Tables chooses where a table's files go, so it takes no BASE_LOCATION.")
	case strings.Contains(base, "://"):
	case t.spec.Volume != 0:
		base = strings.TrimSuffix(a.store.Limits[0].Roots[0].String(), "/") + "/" + strings.Trim(base, "/")
	case t.spec.Managed():
		base = "file://" + t.house.own.Path + "/" + base
	default:
		return "", sqlerr.MissingOption.New("It has no EXTERNAL_VOLUME, so it needs an absolute BASE_LOCATION, such as 's3://bucket/folder'.")
	}
	at, err := a.store.Locate(base)
	return strings.TrimSuffix(at.String(), "/"), err
}

// Create stores a draft with the rows in sink, which may be nil, and then calls register to put
// its first version in the account. If anything fails, it takes back what it has done.
func (t *Table) Create(ctx context.Context, sink *iceberg.Sink, register func(*Loaded) error) (err error) {
	a, err := t.writeAccess()
	if err != nil {
		return t.Blame(err)
	}
	if !t.spec.Managed() {
		return t.createRemote(ctx, a, sink, register)
	}
	change := t.house.reader.NewChange(a.store, t.Metadata)
	defer func() { t.house.conclude(ctx, change, err) }()
	if sink != nil {
		if _, err := change.Add(ctx, sink); err != nil {
			return t.Blame(err)
		}
	}
	propose := change.Propose
	if change.IsEmpty() {
		propose = iceberg.Unchanged
	}
	loaded, end, err := t.storeManaged(ctx, propose)
	if err != nil {
		return t.Blame(err)
	}
	defer func() { end(err) }()
	return register(loaded)
}

// createRemote creates the table and then appends to it, since AWS has no staged create.
func (t *Table) createRemote(ctx context.Context, a access, sink *iceberg.Sink, register func(*Loaded) error) (err error) {
	empty, err := iceberg.Unchanged(ctx, a.store, t.Metadata)
	if err != nil {
		return err
	}
	calm := context.WithoutCancel(ctx)
	if err := a.client.Create(calm, t.remoteName(), catalog.Change{Request: t.CreateRequest(), Store: storing(empty, "")}); err != nil {
		if !sqlerr.CommitUnknown.Is(err) {
			t.house.leftOver(empty.Discard(calm))
		}
		return t.Blame(err)
	}
	var change *iceberg.Change
	defer func() {
		if err == nil {
			return
		}
		// Only S3 Tables is asked to purge: elsewhere the folder may hold files that are not this table's.
		if failure := a.client.Drop(calm, t.remoteName(), a.client.Dialect() == catalog.S3Tables); failure != nil {
			e := sqlerr.From(err)
			err = e.Code.New("%s The new table is still in its catalog. %s", e.Message, sqlerr.From(failure).Message)
		} else if change != nil {
			t.house.conclude(ctx, change, err)
		}
	}()
	loaded, err := t.load(ctx, "")
	if err == nil && loaded.metadata.FormatVersion != t.FormatVersion {
		err = sqlerr.CommitRefused.New("The catalog made it in format version %d, not %d.", loaded.metadata.FormatVersion, t.FormatVersion)
	}
	if err != nil {
		return t.Blame(err)
	}
	if sink != nil {
		created, spec := *t, *t.spec
		spec.Pin, created.spec, created.Metadata = loaded.pin, &spec, loaded.metadata
		change = t.house.reader.NewChange(a.store, loaded.metadata)
		if _, err := change.Add(ctx, sink); err != nil {
			return t.Blame(err)
		}
		filled, err := created.commitRemote(ctx, change.Propose)
		if err != nil {
			return t.Blame(err)
		}
		loaded = cmp.Or(filled, loaded)
	}
	return register(loaded)
}

// CreateNamespace creates the namespace that a draft is to go in, unless it is there.
func (t *Table) CreateNamespace(ctx context.Context) error {
	a, err := t.writeAccess()
	if err != nil {
		return t.Blame(err)
	}
	if _, err = a.client.Tables(ctx, t.spec.Namespace); catalog.Refuses(err) {
		err = a.client.CreateNamespace(ctx, t.spec.Namespace)
	}
	if sqlerr.AlreadyExists.Is(err) {
		return nil
	}
	return err
}
