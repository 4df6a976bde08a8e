package lakehouse

import (
	"fmt"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// access is the means to read one table.
type access struct {
	store *storage.Store
	// client is nil for object storage, and vended for a table with a volume.
	client catalog.Catalog
	vended *catalog.Vended
}

func (t *Table) access() (a access, err error) {
	if t.spec.Managed() {
		return t.managedAccess()
	}
	integration, volume := t.catalog.Live(t.spec.Integration), t.catalog.Live(t.spec.Volume)
	switch {
	case integration == nil:
		return a, sqlerr.CatalogAccess.New("Its catalog integration has been dropped.")
	case t.spec.Volume != 0 && volume == nil:
		return a, sqlerr.StorageAccess.New("Its external volume has been dropped.")
	}
	spec := integration.Spec.(*account.CatalogIntegration)
	if err = checkEnabled(integration); err == nil && spec.Source != account.SourceObjectStore {
		a.client, err = t.house.Catalog(integration)
	}
	if err != nil {
		return a, err
	}
	// An ID can come round again after a restart, but not with the same time.
	a.store = &storage.Store{Scope: fmt.Sprintf("%d@%d %q %q", integration.ID, integration.Created.UnixNano(), t.spec.Namespace, t.spec.Name)}
	if volume == nil {
		a.vended = t.live.credentials(a.client, t.remoteName())
		a.store.Backend, a.store.Slots = t.house.s3.As(a.vended), t.house.slotsOf(integration.ID)
	} else if err := t.house.useVolume(a.store, volume); err != nil {
		return a, err
	}
	if len(spec.AllowedLocations) > 0 {
		limit := storage.Limit{Owner: "the STORAGE_ALLOWED_LOCATIONS of catalog integration " + account.Spell(integration.Name)}
		for _, location := range spec.AllowedLocations {
			root, err := storage.ParseLocation(location)
			if err != nil {
				return a, err
			}
			limit.Roots = append(limit.Roots, root)
		}
		a.store.Limits = append(a.store.Limits, limit)
	}
	return a, nil
}

// useVolume confines a store to a volume, and gives it the volume's credentials.
func (h *House) useVolume(store *storage.Store, volume *account.Object) error {
	live, err := h.volume(volume)
	if err != nil {
		return err
	}
	store.Scope += fmt.Sprintf(" %d@%d", volume.ID, volume.Created.UnixNano())
	store.Backend, store.Slots = live.backend, h.slotsOf(volume.ID)
	store.Limits = []storage.Limit{{Owner: "external volume " + account.Spell(volume.Name), Roots: []storage.Location{live.root}}}
	return nil
}

// slotsOf returns those of the storage that a volume or an integration reaches.
func (h *House) slotsOf(id account.ID) storage.Slots {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.slots[id] == nil {
		h.slots[id] = storage.NewSlots()
	}
	return h.slots[id]
}

func (l *liveTable) credentials(client catalog.Catalog, name catalog.Name) *catalog.Vended {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client != client {
		l.client, l.vended = client, catalog.NewVended(client, name)
	}
	return l.vended
}

// managedAccess is access for a table whose catalog is the account.
func (t *Table) managedAccess() (a access, err error) {
	if t.spec.Volume == 0 {
		return access{store: &storage.Store{Scope: "managed", Backend: t.house.own}}, nil
	}
	volume := t.catalog.Live(t.spec.Volume)
	if volume == nil {
		return a, sqlerr.StorageAccess.New("Its external volume has been dropped.")
	}
	a.store = &storage.Store{Scope: "managed"}
	return a, t.house.useVolume(a.store, volume)
}

// writeAccess is access for a table that may be changed.
func (t *Table) writeAccess() (access, error) {
	a, err := t.access()
	if err != nil {
		return a, err
	}
	if link := t.catalog.Link(t.object.Parent); link != nil && link.Spec.(*account.CatalogLink).ReadOnly {
		return a, sqlerr.NotPermitted.New("It cannot be changed, because the ALLOWED_WRITE_OPERATIONS of its database is NONE.")
	}
	if volume := t.catalog.Live(t.spec.Volume); t.spec.Volume != 0 && !volume.Spec.(*account.ExternalVolume).AllowWrites {
		return a, sqlerr.NotPermitted.New("It cannot be changed, because external volume %s has ALLOW_WRITES = FALSE.", account.Spell(volume.Name))
	}
	if a.client == nil && !t.spec.Managed() {
		return a, sqlerr.NotPermitted.New("It is read-only, because it has only metadata files, and no catalog to commit to.")
	}
	return a, nil
}
