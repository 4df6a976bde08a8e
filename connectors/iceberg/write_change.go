package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/puffin"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/google/uuid"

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
	return &Change{reader: r, files: &newFiles{store: store}, base: base, id: 1 + rand.Int64N(1<<63-1), removed: map[fileKey]*dataFile{}}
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

// Removal collects the rows that a statement removes from the files that it scanned.
type Removal struct {
	from *Selection
	rows map[int]*dv.RoaringPositionBitmap
}

// NewRemoval returns an empty Removal.
func (s *Selection) NewRemoval() *Removal {
	return &Removal{from: s, rows: map[int]*dv.RoaringPositionBitmap{}}
}

// Add takes the ids that the scan gave the rows.
func (r *Removal) Add(ids []int64) {
	for _, id := range ids {
		number := int(id >> positionBits)
		if r.rows[number] == nil {
			r.rows[number] = dv.NewRoaringPositionBitmap()
		}
		r.rows[number].Set(uint64(id & (1<<positionBits - 1)))
	}
}

// subset returns a selection of whole files, whose rows keep their ids.
func (s *Selection) subset(tasks []task) *Selection {
	return &Selection{reader: s.reader, store: s.store, metadata: s.metadata, tasks: tasks}
}

// Remove removes rows. A file that loses all of them is dropped. With mask set, the others get
// deletes. Otherwise they are dropped too and returned, and the caller must add what is left of them.
func (c *Change) Remove(ctx context.Context, r *Removal, mask bool) (rewrite *Selection, err error) {
	var emptied, touched []task
	var rows []*dv.RoaringPositionBitmap
	for _, t := range r.from.tasks {
		gone := r.rows[t.number]
		if gone == nil {
			continue
		}
		for _, deletes := range t.positions {
			earlier, err := r.from.positions(ctx, deletes, t.path)
			if err != nil {
				return nil, err
			}
			for _, position := range earlier {
				gone.Set(uint64(position))
			}
		}
		if gone.Cardinality() >= t.rows {
			emptied = append(emptied, t)
		} else {
			touched, rows = append(touched, t), append(rows, gone)
		}
	}
	c.Drop(r.from.subset(emptied))
	switch {
	case touched == nil:
		return nil, nil
	case !mask || c.base.FormatVersion < 2:
		rewrite = r.from.subset(touched)
		c.Drop(rewrite)
		return rewrite, nil
	}
	// A file's new deletes hold its earlier ones, so that it never gathers many.
	masks := make([]ice.DataFile, len(touched))
	err = inParallel(ctx, len(touched), func(ctx context.Context, i int) (err error) {
		masks[i], err = c.mask(ctx, touched[i].dataFile, rows[i])
		return err
	})
	for i := 0; i < len(masks) && err == nil; i++ {
		c.dropDeletes(touched[i])
		c.Rely(OnRows)
		err = c.add(masks[i])
	}
	return nil, err
}

// mask stores the deletes of a data file: a position delete file, or from format version 3 a deletion vector.
func (c *Change) mask(ctx context.Context, target *dataFile, rows *dv.RoaringPositionBitmap) (ice.DataFile, error) {
	entry := func(location string, format ice.FileFormat, size int) (*ice.DataFileBuilder, error) {
		return ice.NewDataFileBuilder(*c.base.source.PartitionSpecByID(target.specID), ice.EntryContentPosDeletes, location, format,
			target.partitionValues, nil, nil, rows.Cardinality(), int64(size))
	}
	location := c.base.dataLocation(uuid.NewString() + "-deletes")
	if c.base.FormatVersion >= 3 {
		data, blob, err := deletionVector(target.path, rows)
		if err != nil {
			return nil, err
		}
		location += ".puffin"
		file, err := entry(location, ice.PuffinFile, len(data))
		if err != nil {
			return nil, err
		}
		return file.ReferencedDataFile(target.path).ContentOffset(blob.Offset).ContentSizeInBytes(blob.Length).Build(), c.files.write(ctx, location, data)
	}
	positions := make([]int64, 0, rows.Cardinality())
	for position := range rows.Positions() {
		positions = append(positions, int64(position))
	}
	data, err := positionDeletes(target.path, positions)
	if err == nil {
		data, err = withChecksums(ctx, data)
	}
	if err != nil {
		return nil, err
	}
	location += ".parquet"
	file, err := entry(location, ice.ParquetFile, len(data))
	if err != nil {
		return nil, err
	}
	// Equal bounds on the path tell every reader which one file this concerns.
	bound := func(position int64) map[int][]byte {
		return map[int][]byte{deletePathID: []byte(target.path), deletePositionID: binary.LittleEndian.AppendUint64(nil, uint64(position))}
	}
	return file.LowerBoundValues(bound(positions[0])).UpperBoundValues(bound(positions[len(positions)-1])).Build(), c.files.write(ctx, location, data)
}

// rowPositionID is the field id of the metadata column _pos.
const rowPositionID = 2147483645

func deletionVector(path string, rows *dv.RoaringPositionBitmap) (data []byte, blob puffin.BlobMetadata, err error) {
	rows.RunLengthEncode()
	vector, err := dv.SerializeDV(rows)
	if err != nil {
		return nil, blob, err
	}
	var out bytes.Buffer
	writer, err := puffin.NewWriter(&out)
	if err != nil {
		return nil, blob, err
	}
	blob, err = writer.AddBlob(puffin.BlobMetadataInput{
		Type: puffin.BlobTypeDeletionVector, SnapshotID: -1, SequenceNumber: -1, Fields: []int32{rowPositionID},
		Properties: map[string]string{"referenced-data-file": path, "cardinality": strconv.FormatInt(rows.Cardinality(), 10)},
	}, vector)
	err = errors.Join(err, writer.Finish())
	return out.Bytes(), blob, err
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

// newFiles records the files that are stored ahead of a commit, so that they can be deleted if there is none.
type newFiles struct {
	store *storage.Store

	mu        sync.Mutex
	locations []string
}

func (n *newFiles) write(ctx context.Context, location string, data []byte) error {
	// A write that seems to fail may still leave its file.
	n.mu.Lock()
	n.locations = append(n.locations, location)
	n.mu.Unlock()
	return n.store.Write(ctx, location, data)
}

func (n *newFiles) count() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.locations)
}

// forget returns all but the first few files, and keeps no record of them.
func (n *newFiles) forget(first int) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	first = min(first, len(n.locations))
	forgotten := n.locations[first:]
	n.locations = slices.Clip(n.locations[:first])
	return forgotten
}

func (n *newFiles) discard(ctx context.Context, first int, keep map[string]bool) error {
	return DeleteFiles(ctx, n.store, slices.DeleteFunc(n.forget(first), func(location string) bool { return keep[location] }))
}

// DeleteFiles deletes files, and stops at the first that it cannot.
func DeleteFiles(ctx context.Context, store *storage.Store, locations []string) error {
	return inParallel(ctx, len(locations), func(ctx context.Context, i int) error { return store.Delete(ctx, locations[i]) })
}
