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

// NewTable is what a CREATE says of a table, beyond its draft.
type NewTable struct {
	Amendment account.Amendment
	// Rows is nil if there is no query.
	Rows *iceberg.Sink
	// Register adds the table to an ordinary database, in a change that first runs with.
	Register func(with func(*account.Tx) error) error

	// The rest is for a linked database, whose HoldLink the caller has.
	// Replaces is the table to drop from the catalog, if any, and Purge asks for its files to be deleted.
	Replaces *account.Object
	Purge    bool
	// GrantsOf is the object whose grants the table gets, if any.
	GrantsOf account.ID
}

// Create stores a draft with its rows, and puts its first version in the account. If anything fails, it takes back what it can.
func (t *Table) Create(ctx context.Context, queryID string, table NewTable) (err error) {
	if !t.spec.Managed() {
		return t.createRemote(ctx, queryID, table)
	}
	a, err := t.writeAccess()
	if err != nil {
		return t.Blame(err)
	}
	change := t.house.reader.NewChange(a.store, t.Metadata)
	defer func() { t.house.conclude(ctx, change, err) }()
	if table.Rows != nil {
		if _, err := change.Add(ctx, table.Rows); err != nil {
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
	return table.Register(func(tx *account.Tx) error { return t.house.pinNew(tx, t.object, loaded, queryID, table.Amendment) })
}

// pinNew gives a table that tx is about to create its first version.
func (h *House) pinNew(tx *account.Tx, object *account.Object, loaded *Loaded, queryID string, amendment account.Amendment) error {
	h.Pin(tx, object, loaded, queryID)
	spec := object.Spec.(*account.IcebergTable)
	spec.Amend(amendment)
	return tx.Use(spec.Integration, spec.Volume)
}
