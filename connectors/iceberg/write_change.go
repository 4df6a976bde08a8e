package iceberg

import (
	"context"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	// A row's id in a scan is its file's number, then positionBits of its place in the file.
	positionBits = 36
	// pendingSequence stands for the sequence number that a change has yet to be given.
	pendingSequence = 1 << 60
	// blindAppend marks, in a snapshot's summary, rows that were added whatever the table held.
	blindAppend = "firn.blind-append"
)

// Reliance is how much of the table that it read a change needs to stay as it was.
type Reliance uint8

// The levels. Each allows fewer of others' commits to come first.
const (
	// OnSchema is an INSERT: any change of rows may come first.
	OnSchema Reliance = iota
	// OnRows is an UPDATE or a DELETE: only appends may.
	OnRows
	// OnAbsence is a MERGE, which must not miss a key that another MERGE adds: only plain INSERTs may.
	OnAbsence
)

// Change is what one snapshot will do to a table: the work of a statement, or of a transaction.
// Its files are stored as it goes, and nothing refers to them until it is committed.
// One that has been forked must not be modified, and so may be read while its fork is.
type Change struct {
	// Rewrite marks a change that leaves the rows as they were.
	Rewrite bool

	reader   *Reader
	files    *newFiles
	base     *Metadata
	id       int64
	reliance Reliance
	added    []addedFile
	removed  map[fileKey]*dataFile
	// rivals are the snapshots that must not come first.
	rivals []int64
	// remembered keeps id in the table's properties too.
	remembered bool
	// inherited is how many of files were there when this fork began.
	inherited int
}

type addedFile struct {
	*dataFile
	entry ice.DataFile
}

// fileKey identifies a manifest entry. Several deletion vectors may share a file.
type fileKey struct {
	path   string
	offset int64
}

func (f *dataFile) key() fileKey { return fileKey{f.path, f.offset} }

// NewChange returns an empty change to a table.
func (r *Reader) NewChange(store *storage.Store, base *Metadata) *Change {
	return &Change{reader: r, files: &newFiles{store: store}, base: base, id: NewCommitID(), removed: map[fileKey]*dataFile{}}
}

// Fork returns a copy for a later statement to add to, which sees the table as latest has it.
// It fails if the change can no longer be committed.
func (c *Change) Fork(latest *Metadata) (*Change, error) {
	fork := *c
	fork.base, fork.added, fork.removed, fork.inherited = latest, slices.Clone(c.added), maps.Clone(c.removed), c.files.count()
	return &fork, c.fits(latest)
}

// Rely raises the change's reliance.
func (c *Change) Rely(level Reliance) { c.reliance = max(c.reliance, level) }

// SnapshotID returns the id of the snapshot that the change will make, unless it is empty.
func (c *Change) SnapshotID() int64 { return c.id }

// Exclude rules the change out if any of some snapshots, whose commits had no known outcome, turns out to have been made.
func (c *Change) Exclude(snapshots []int64) { c.rivals = slices.Concat(c.rivals, snapshots) }

// IsEmpty reports whether there is nothing to commit.
func (c *Change) IsEmpty() bool { return len(c.added)+len(c.removed) == 0 }

// fits fails if a commit between the change's base and latest rules it out.
func (c *Change) fits(latest *Metadata) error {
	conflict := func(what string) error {
		return sqlerr.CommitConflict.New("Another writer %s at the same time, so this change was not committed.", what)
	}
	switch {
	case latest.UUID != c.base.UUID:
		return conflict("replaced the table")
	case !sameShape(latest.columns, c.base.columns) || latest.FormatVersion != c.base.FormatVersion:
		return conflict("altered the table")
	case c.reliance == OnSchema:
		return nil
	}
	later, complete := latest.since(c.base)
	if !complete || slices.ContainsFunc(later, func(s *Snapshot) bool {
		return s.Summary["operation"] != "append" || c.reliance == OnAbsence && s.Summary[blindAppend] == ""
	}) {
		return conflict("changed its rows")
	}
	return nil
}

// sameShape reports whether the files for some fields suit others, as they do after a change of names or comments.
func sameShape(a, b []*field) bool {
	return slices.EqualFunc(a, b, func(f, g *field) bool {
		return f.id == g.id && f.required == g.required && sameShape(f.children, g.children) && (f.children != nil || f.source.Equals(g.source))
	})
}

func (m *Metadata) currentID() *int64 {
	if m.Current == nil {
		return nil
	}
	return &m.Current.ID
}

// since returns the snapshots that lead from an earlier version's to the current one, and whether it has them all.
func (m *Metadata) since(earlier *Metadata) (later []*Snapshot, complete bool) {
	from := earlier.currentID()
	for id := m.currentID(); id != nil; id = later[len(later)-1].ParentID {
		if from != nil && *id == *from {
			return later, true
		} else if m.Snapshot(*id) == nil || len(later) > len(m.Snapshots) {
			return later, false
		}
		later = append(later, m.Snapshot(*id))
	}
	// Expiry may cut a snapshot's link to its parent, but leaves its sequence number.
	return later, from == nil && (len(later) == 0 || later[len(later)-1].Sequence <= earlier.source.LastSequenceNumber()+1)
}

// View returns the rows of latest as the change leaves them.
func (c *Change) View(latest *Metadata) (*Snapshot, error) {
	view := Snapshot{}
	if latest.Current != nil {
		view = *latest.Current
	}
	view.pending = c
	return &view, c.fits(latest)
}

// overlay applies the change, which may be nil, to the files that a selection kept of its snapshot.
func (c *Change) overlay(s *Selection, files []*dataFile) []*dataFile {
	if c == nil {
		return files
	}
	files = slices.DeleteFunc(files, func(f *dataFile) bool { return c.removed[f.key()] != nil })
	for _, f := range c.added {
		if f.content != ice.EntryContentData || s.filter.keepsFile(s.metadata.specs[f.specID], f.dataFile) {
			files = append(files, f.dataFile)
		}
	}
	return files
}

func (c *Change) add(entry ice.DataFile) error {
	spec := int(entry.SpecID())
	file, err := newDataFile(ice.NewManifestEntry(ice.EntryStatusADDED, &c.id, new(int64(pendingSequence)), nil, entry), spec, c.base.specs[spec])
	if err == nil {
		c.added = append(c.added, addedFile{file, entry})
	}
	return err
}

func (c *Change) remove(file *dataFile) {
	if c.Rely(OnRows); file.sequence != pendingSequence {
		c.removed[file.key()] = file
	} else {
		c.added = slices.DeleteFunc(c.added, func(f addedFile) bool { return f.dataFile == file })
	}
}

// Drop removes the data files of a selection, with the deletes that concern them alone.
func (c *Change) Drop(s *Selection) {
	for _, t := range s.tasks {
		c.remove(t.dataFile)
		c.dropDeletes(t)
	}
}

func (c *Change) dropDeletes(t task) {
	for _, deletes := range t.positions {
		if deletes.target == t.path {
			c.remove(deletes)
		}
	}
}

// Clear removes every file.
func (c *Change) Clear(ctx context.Context) error {
	all, err := c.All(ctx)
	if err != nil {
		return err
	}
	c.Rely(OnRows)
	c.Drop(all)
	for _, deletes := range all.deletes {
		c.remove(deletes)
	}
	return nil
}

// Tidy removes the delete files that no longer apply to any data file.
func (c *Change) Tidy(ctx context.Context) error {
	all, err := c.All(ctx)
	if err != nil {
		return err
	}
	used := map[*dataFile]bool{}
	for _, t := range all.tasks {
		for _, deletes := range slices.Concat(t.positions, t.equalities) {
			used[deletes] = true
		}
	}
	for _, deletes := range all.deletes {
		if !used[deletes] {
			c.remove(deletes)
		}
	}
	return nil
}

// All selects every file of the table as the change leaves it.
func (c *Change) All(ctx context.Context) (*Selection, error) {
	view, err := c.View(c.base)
	if err != nil {
		return nil, err
	}
	return c.reader.Select(ctx, c.files.store, c.base, view, nil)
}

// Undo deletes the files that were stored since the change was forked.
func (c *Change) Undo(ctx context.Context) error { return c.files.discard(ctx, c.inherited, nil) }

// Discard deletes all files of a change that is known not to be committed.
func (c *Change) Discard(ctx context.Context) error { return c.files.discard(ctx, 0, nil) }

// Settle deletes the files that a committed change stored, and later had no use for.
func (c *Change) Settle(ctx context.Context) error {
	keep := map[string]bool{}
	for _, f := range c.added {
		keep[f.path] = true
	}
	return c.files.discard(ctx, 0, keep)
}

// Abandon leaves the files of a change that may be committed where they are, whatever is called later.
func (c *Change) Abandon() { c.files.forget(0) }
