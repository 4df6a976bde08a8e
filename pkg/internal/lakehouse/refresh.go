package lakehouse

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// maxHistory is how many refreshes a table remembers.
const maxHistory = 200

// Loaded is a version of a table that is not yet in the account.
type Loaded struct {
	pin      *account.Pin
	metadata *iceberg.Metadata
	etag     string
	live     *liveTable
}

// Load reads the current version of a table that is being created. path is its
// metadata file, for object storage. Finish with Pin.
func (h *House) Load(ctx context.Context, catalog *account.Catalog, object *account.Object, path string) (*Loaded, error) {
	t := h.unparsed(catalog, object, newLiveTable())
	loaded, err := t.load(ctx, path)
	return loaded, t.Blame(err)
}

// Pin makes a loaded version that of an object which tx is about to store.
func (h *House) Pin(tx *account.Tx, object *account.Object, loaded *Loaded, queryID string) {
	spec := *object.Spec.(*account.IcebergTable)
	record := account.Refresh{Time: tx.Now, MetadataLocation: loaded.pin.MetadataLocation, SchemaID: loaded.metadata.SchemaID, QueryID: queryID}
	if current := loaded.metadata.Current; current != nil {
		record.SnapshotID, record.Sequence = new(current.ID), current.Sequence
	}
	spec.History = append(slices.Clone(spec.History[max(len(spec.History)+1-maxHistory, 0):]), record)
	isNew := spec.Pin == nil
	spec.Repin(loaded.pin, loaded.metadata.SchemaID)
	object.Spec = &spec
	tx.ConfirmLoads(object.ID, loaded.metadata.Made)
	tx.OnCommit(func() {
		live := loaded.live
		live.mu.Lock()
		live.pin, live.metadata, live.etag = loaded.pin, loaded.metadata, loaded.etag
		live.mu.Unlock()
		h.mu.Lock()
		defer h.mu.Unlock()
		if isNew && h.tables[object.ID] == nil {
			h.tables[object.ID] = live
		}
	})
}

// load returns the table's latest version, or nil if that is its pin.
func (t *Table) load(ctx context.Context, path string) (*Loaded, error) {
	a, err := t.access()
	if err != nil {
		return nil, err
	}
	loaded, err := t.read(ctx, a, path)
	if loaded == nil {
		return nil, err
	}
	// A version whose files cannot be reached must not replace one that works.
	if err := t.house.reader.Check(ctx, a.store, loaded.metadata); err != nil {
		return nil, err
	}
	return loaded, nil
}

// read is load without a look at any file but the metadata.
func (t *Table) read(ctx context.Context, a access, path string) (*Loaded, error) {
	remote, err := t.locate(ctx, a, path)
	if err != nil {
		return nil, err
	}
	old := t.spec.Pin
	if remote.Unchanged || old != nil && remote.MetadataLocation != "" && remote.MetadataLocation == old.MetadataLocation {
		if !remote.Unchanged {
			t.live.etag = remote.ETag
		}
		return nil, nil
	}
	if remote.Metadata == nil {
		if remote.Metadata, err = a.store.Read(ctx, remote.MetadataLocation, 0, storage.Whole); err != nil {
			return nil, err
		}
	}
	pin := &account.Pin{MetadataLocation: remote.MetadataLocation, MetadataPath: path}
	if pin.Metadata, err = iceberg.Compress(remote.Metadata); err != nil || old != nil && bytes.Equal(pin.Metadata, old.Metadata) {
		return nil, err
	}
	metadata, err := iceberg.ParseMetadata(remote.Metadata)
	if err != nil {
		return nil, err
	}
	// A linked database follows its catalog whatever happens there.
	if pin.UUID = metadata.UUID; old != nil && pin.UUID != old.UUID && !t.spec.Linked {
		return nil, sqlerr.RemoteTableNotFound.New("The remote table was dropped and created anew: its UUID was %s, and is now %s. "+
			"Use CREATE OR REPLACE ICEBERG TABLE to follow the new one.", old.UUID, pin.UUID)
	}
	pin.Columns = t.columnsOf(metadata)
	return &Loaded{pin: pin, metadata: metadata, etag: remote.ETag, live: t.live}, nil
}

// locate asks the catalog for the table or, for object storage, finds path in the volume.
func (t *Table) locate(ctx context.Context, a access, path string) (*catalog.Table, error) {
	if a.client == nil {
		if !strings.Contains(path, "://") {
			root := a.store.Limits[0].Roots[0].String()
			path = strings.TrimSuffix(root, "/") + "/" + strings.TrimPrefix(strings.Trim(t.spec.BaseLocation, "/")+"/"+path, "/")
		}
		return &catalog.Table{MetadataLocation: path}, nil
	}
	remote, err := a.client.Load(ctx, t.remoteName(), catalog.LoadOptions{ETag: t.live.etag, Vend: a.vended != nil})
	switch {
	case a.vended == nil:
	case err != nil:
		a.vended.Failed(err)
	case !remote.Unchanged:
		a.vended.Offer(remote.Grants)
	}
	if sqlerr.RemoteTableNotFound.Is(err) && t.spec.Pin != nil {
		return nil, sqlerr.RemoteTableNotFound.New("The remote table was dropped or renamed. %v", err)
	}
	return remote, err
}

// Refresh moves a table to its latest version. path is the new metadata file, for object storage.
func (h *House) Refresh(ctx context.Context, id account.ID, path, queryID string) error {
	live := h.live(id)
	if err := live.refreshing.Take(ctx); err != nil {
		return err
	}
	defer live.refreshing.End()
	catalog := h.account.Catalog()
	object := catalog.Live(id)
	if object == nil {
		return nil
	}
	t := h.unparsed(catalog, object, live)
	if err := t.checkWhole(); err != nil {
		return err
	}
	loaded, err := t.load(ctx, path)
	if loaded != nil {
		err = h.account.Update(ctx, func(tx *account.Tx) error {
			if latest := tx.Live(id); latest != nil {
				latest = latest.Copy()
				h.Pin(tx, latest, loaded, queryID)
				return tx.Put(latest)
			}
			return nil
		})
	}
	if ctx.Err() == nil {
		live.mu.Lock()
		live.failure = err
		live.mu.Unlock()
	}
	return t.Blame(err)
}
