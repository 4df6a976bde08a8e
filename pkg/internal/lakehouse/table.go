package lakehouse

import (
	"context"
	"errors"
	"sync"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// liveTable is what is known of a table beyond the account's record.
type liveTable struct {
	// refreshing makes loads and their commits take turns, so that a slow one cannot move the pin back.
	refreshing turn.Turn
	// redefining makes ALTERs of the columns and constraints take turns, since each stores all of the latter.
	redefining turn.Turn
	// etag belongs to the pin. refreshing guards it.
	etag string

	mu sync.Mutex
	// metadata is pin, parsed.
	pin      *account.Pin
	metadata *iceberg.Metadata
	// vended holds the credentials that client gave.
	client catalog.Catalog
	vended *catalog.Vended
	// failure is why the last refresh failed.
	failure error
}

func newLiveTable() *liveTable { return &liveTable{refreshing: turn.New(), redefining: turn.New()} }

// forgetName drops what was fetched under the table's old name, since credentials are asked for by name.
func (l *liveTable) forgetName() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.client, l.etag = nil, ""
}

func (h *House) live(id account.ID) *liveTable {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tables[id] == nil {
		h.tables[id] = newLiveTable()
	}
	return h.tables[id]
}

// HoldDefinition keeps other ALTERs of a table's columns and constraints waiting.
func (h *House) HoldDefinition(ctx context.Context, id account.ID) (release func(), err error) {
	lock := h.live(id).redefining
	return lock.End, lock.Take(ctx)
}

// Table is an Iceberg table as one copy of the account has it.
type Table struct {
	*iceberg.Metadata
	house   *House
	catalog *account.Catalog
	object  *account.Object
	spec    *account.IcebergTable
	live    *liveTable
	name    string
}

// Table returns a table at its pin. It calls nobody.
func (h *House) Table(catalog *account.Catalog, object *account.Object) (*Table, error) {
	t := h.unparsed(catalog, object, h.live(object.ID))
	t.live.mu.Lock()
	defer t.live.mu.Unlock()
	if t.live.pin != t.spec.Pin {
		metadata, err := iceberg.ParseMetadata(t.spec.Pin.Metadata)
		if err != nil {
			return nil, t.Blame(err)
		}
		t.live.pin, t.live.metadata = t.spec.Pin, metadata
	}
	t.Metadata = t.live.metadata
	return t, nil
}

func (h *House) unparsed(catalog *account.Catalog, object *account.Object, live *liveTable) *Table {
	return &Table{house: h, catalog: catalog, object: object, spec: object.Spec.(*account.IcebergTable), live: live, name: catalog.FullName(object)}
}

// Blame puts the table's name at the head of an error.
func (t *Table) Blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	e := sqlerr.From(err)
	if e.Code == sqlerr.Canceled || e.Code == sqlerr.Timeout {
		return err
	}
	return e.Code.New("Iceberg table %s: %s", t.name, e.Message).Because(err)
}

func (t *Table) remoteName() catalog.Name {
	return catalog.Name{Namespace: t.spec.Namespace, Table: t.spec.Name}
}

// Select prunes a snapshot's files by a predicate, which may be nil.
func (t *Table) Select(ctx context.Context, snapshot *iceberg.Snapshot, predicate *plan.Predicate) (*iceberg.Selection, error) {
	a, err := t.access()
	if err == nil && a.vended != nil {
		err = a.vended.Admit(ctx)
	}
	if err != nil {
		return nil, t.Blame(err)
	}
	selection, err := t.house.reader.Select(ctx, a.store, t.Metadata, snapshot, predicate)
	return selection, t.Blame(err)
}

// Lease returns an empty hold on the disk cache, which must be released.
func (h *House) Lease() *storage.Lease { return h.cache.Lease() }

// Fetch brings some columns of a selection into local files, which stay while the lease does.
func (t *Table) Fetch(ctx context.Context, lease *storage.Lease, selection *iceberg.Selection, ordinals []int) (*plan.Files, error) {
	files, err := selection.Open(ctx, lease, ordinals)
	return files, t.Blame(err)
}

// Files describes the data files of a snapshot.
func (t *Table) Files(ctx context.Context, snapshot *iceberg.Snapshot) ([]iceberg.File, error) {
	selection, err := t.Select(ctx, snapshot, nil)
	if err != nil {
		return nil, err
	}
	files, err := selection.Files(ctx)
	return files, t.Blame(err)
}

// The states of automatic refresh.
const (
	Running = "RUNNING"
	// Stalled is a failure that may pass.
	Stalled = "STALLED"
	// Stopped needs the user: the remote table is gone, or automatic refresh is off.
	Stopped = "STOPPED"
)

// RefreshState returns the state of automatic refresh, and the reason if it is not Running.
func (t *Table) RefreshState() (state, reason string) {
	t.live.mu.Lock()
	defer t.live.mu.Unlock()
	switch failure := t.live.failure; {
	case !t.spec.AutoRefresh:
		return Stopped, "AUTO_REFRESH is FALSE for this table."
	case failure == nil:
		return Running, ""
	case sqlerr.RemoteTableNotFound.Is(failure):
		return Stopped, failure.Error()
	default:
		return Stalled, failure.Error()
	}
}
