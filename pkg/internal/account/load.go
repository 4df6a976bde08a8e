package account

// How a table's load history stays true to its rows.
//
// An entry is stored in the same commit as the rows, if those are in the engine or in a managed
// Iceberg table. Until then, in an open transaction, it is temporary and only in memory.
//
// A remote catalog shares no commit with the account. There an entry is stored first, with the id
// of the snapshot that is to hold the rows, and the change that pins a version with that snapshot
// confirms it. One that is still unconfirmed when its statement or the process ends is in doubt:
// it does not count, but may yet be confirmed.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/firn-sql/firn/pkg/internal/engine"
)

// LoadKind is an entry in the load history of its parent, a table. Its name is a query id.
var LoadKind = register(&Kind{Name: "LOAD", Level: InSchema, NewSpec: func() any { return new(Load) }})

// Load is what one COPY or TRUNCATE did.
type Load struct {
	Files []LoadedFile `json:"files,omitempty"`
	// Voids are the entries whose rows a TRUNCATE removed. Once that is certain they go, and so does this one.
	Voids []ID `json:"voids,omitempty"`
	// Snapshot is the remote snapshot that would confirm the entry, or 0 if it needs none.
	Snapshot int64 `json:"snapshot,omitempty"`
	// committing is set while a statement waits to hear of Snapshot. It does not outlive the process.
	committing bool
}

// LoadedFile is the outcome for one file.
type LoadedFile struct {
	// Key tells the file from those of other stages, and from its own other versions.
	Key    string `json:"key"`
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Status string `json:"status"`

	Parsed     int64 `json:"parsed"`
	Loaded     int64 `json:"loaded"`
	Errors     int64 `json:"errors,omitempty"`
	ErrorLimit int64 `json:"errorLimit"`

	FirstError     string `json:"firstError,omitempty"`
	FirstLine      int64  `json:"firstLine,omitempty"`
	FirstCharacter int64  `json:"firstCharacter,omitempty"`
	FirstColumn    string `json:"firstColumn,omitempty"`
}

func loadOf(entry *Object) *Load { return entry.Spec.(*Load) }

func inDoubt(entry *Object) bool { return loadOf(entry).Snapshot != 0 && !loadOf(entry).committing }

// awaiting returns a permanent copy of an entry that waits for a snapshot, or for none.
func awaiting(entry *Object, snapshot int64, committing bool) *Object {
	copied, load := entry.Copy(), *loadOf(entry)
	load.Snapshot, load.committing = snapshot, committing
	copied.Session, copied.Spec = 0, &load
	return copied
}

// NewLoad returns an entry that is not yet in the catalog.
func (a *Account) NewLoad(table ID, queryID string, load *Load) *Object {
	now := time.Now().UTC()
	return &Object{ID: a.NewID(), Parent: table, Kind: LoadKind, Name: queryID, Created: now, Altered: now, Spec: load}
}

func (c *Catalog) loadEntries(table ID) []*Object {
	entries := slices.Collect(c.History(table, LoadKind))
	slices.SortFunc(entries, func(a, b *Object) int { return cmp.Compare(a.ID, b.ID) })
	return entries
}

// Loads returns a table's load history as a session sees it, oldest first. It has the loads
// that others have yet to commit, so that no file is loaded twice, but not their truncations.
func (c *Catalog) Loads(table ID, session int64) []*Object {
	entries, voided := c.loadEntries(table), map[ID]bool{}
	for _, entry := range entries {
		for _, id := range loadOf(entry).Voids {
			voided[id] = voided[id] || entry.IsTemporary() && entry.Session == session
		}
	}
	return slices.DeleteFunc(entries, func(entry *Object) bool { return voided[entry.ID] || loadOf(entry).Voids != nil || inDoubt(entry) })
}

// Truncation returns the Load of a session's TRUNCATE of the rows that it sees, or nil if no load brought any.
func (c *Catalog) Truncation(table ID, session int64) *Load {
	var voids []ID
	for _, entry := range c.Loads(table, session) {
		if loadOf(entry).Snapshot == 0 && (!entry.IsTemporary() || entry.Session == session) {
			voids = append(voids, entry.ID)
		}
	}
	if voids == nil {
		return nil
	}
	return &Load{Voids: voids}
}

// CatalogAt makes the first read of an engine transaction, which fixes the rows that it sees, and returns the catalog that agrees with them.
func (a *Account) CatalogAt(read func() error) (*Catalog, error) {
	a.writing.Lock()
	defer a.writing.Unlock()
	return a.Catalog(), read()
}

// Unconfirmed reports whether any of a table's entries waits for a snapshot, and returns the snapshots that are in doubt.
func (c *Catalog) Unconfirmed(table ID) (waiting bool, doubtful []int64) {
	for entry := range c.History(table, LoadKind) {
		if waiting = waiting || loadOf(entry).Snapshot != 0; inDoubt(entry) {
			doubtful = append(doubtful, loadOf(entry).Snapshot)
		}
	}
	return waiting, doubtful
}

// inMemory changes what is not stored, and so cannot fail.
func (a *Account) inMemory(change func(*Catalog)) {
	a.writing.Lock()
	defer a.writing.Unlock()
	catalog := a.Catalog().fork()
	change(catalog)
	a.current.Store(catalog)
}

// HoldLoad adds the entry of a session's open transaction. SettleLoads or ReleaseLoads must follow.
func (a *Account) HoldLoad(entry *Object, session int64) {
	held := entry.Copy()
	held.Session = session
	a.inMemory(func(c *Catalog) {
		if c.Get(held.Parent) != nil {
			c.put(held)
		}
	})
}

// ReleaseLoads ends the wait of the entries that are not settled. Those that were only held go, and those that were proposed are left in doubt.
func (a *Account) ReleaseLoads(entries []*Object) {
	if len(entries) == 0 {
		return
	}
	a.inMemory(func(c *Catalog) {
		for _, entry := range entries {
			if entry = c.Get(entry.ID); entry != nil && entry.IsTemporary() {
				c.remove(entry.ID)
			} else if entry != nil {
				c.put(awaiting(entry, loadOf(entry).Snapshot, false))
			}
		}
	})
}

// SettleLoads records entries whose rows are committed by this change, or have been.
func (tx *Tx) SettleLoads(entries ...*Object) {
	for _, entry := range entries {
		if voids := loadOf(entry).Voids; voids != nil {
			for _, id := range append(slices.Clone(voids), entry.ID) {
				if voided := tx.Get(id); voided != nil {
					tx.Purge(voided)
				}
			}
		} else if tx.Get(entry.Parent) != nil {
			tx.store(awaiting(entry, 0, false))
		}
	}
}

// ProposeLoads records entries ahead of the remote commit that is to make a snapshot.
func (tx *Tx) ProposeLoads(entries []*Object, snapshot int64) {
	for _, entry := range entries {
		if tx.Get(entry.Parent) != nil {
			tx.store(awaiting(entry, snapshot, true))
		}
	}
}

// ConfirmLoads settles a table's entries whose snapshots exist.
func (tx *Tx) ConfirmLoads(table ID, exists func(snapshot int64) bool) {
	if waiting, _ := tx.Unconfirmed(table); waiting {
		tx.SettleLoads(slices.DeleteFunc(tx.loadEntries(table), func(entry *Object) bool {
			return loadOf(entry).Snapshot == 0 || !exists(loadOf(entry).Snapshot)
		})...)
	}
}

// DismissLoads removes a table's entries that wait for snapshots which will never be made.
func (tx *Tx) DismissLoads(table ID, snapshots ...int64) {
	for _, entry := range tx.loadEntries(table) {
		if slices.Contains(snapshots, loadOf(entry).Snapshot) {
			tx.Purge(entry)
		}
	}
}

// CommitLoads runs write, and settles the entries that it returns, in one transaction of the engine.
//
// Other changes go on during write, so that transaction sees an old stored catalog and may touch no
// record that they do. Entries are such records. The counter is not, and is left for Open to correct.
func (a *Account) CommitLoads(ctx context.Context, write func(*engine.Tx) ([]*Object, error)) error {
	var tx *Tx
	defer func() {
		if tx != nil {
			a.writing.Unlock()
		}
	}()
	err := a.store.Transact(ctx, func(storing *engine.Tx) error {
		entries, err := write(storing)
		if err != nil {
			return err
		}
		a.writing.Lock()
		tx = a.begin()
		tx.SettleLoads(entries...)
		if err := a.writeRecords(tx, nil); err != nil {
			return err
		}
		return tx.run(ctx, storing)
	})
	if err == nil {
		a.publish(tx)
	}
	return err
}
