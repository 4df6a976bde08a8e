package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	// A snapshot that would have mergeCount small manifests of one kind gets one in their place.
	mergeCount    = 32
	smallManifest = 256 << 10
	// manifestEntries bounds the entries of a new manifest.
	manifestEntries = 20000
)

// snapshotWriter writes the manifests of one attempt to commit a Change.
type snapshotWriter struct {
	*Change
	proposal *Proposal
	latest   *Metadata
}

// manifestKind is what the entries of one manifest have in common.
type manifestKind struct {
	spec    int
	content ice.ManifestContent
}

func kindOf(manifest ice.ManifestFile) manifestKind {
	return manifestKind{int(manifest.PartitionSpecID()), manifest.ManifestContent()}
}

// Propose is a Proposer. Every attempt has the same snapshot id, so no two can both be applied.
func (c *Change) Propose(ctx context.Context, store *storage.Store, latest *Metadata) (*Proposal, error) {
	if c.IsEmpty() {
		return nil, nil
	} else if err := c.fits(latest); err != nil {
		return nil, err
	} else if slices.ContainsFunc(c.rivals, latest.Made) {
		return nil, sqlerr.CommitRefused.New("An earlier commit whose outcome was unknown has now been made, so this change was not committed. Run it again.")
	}
	p := newProposal(store, latest)
	p.landed = func(m *Metadata) bool { return m.Made(c.id) }
	var snapshot *table.Snapshot
	err := guard(func() (err error) {
		snapshot, err = snapshotWriter{c, p, latest}.snapshot(ctx)
		return err
	})
	if err != nil {
		_ = p.Discard(context.WithoutCancel(ctx)) // the first failure is the one to tell of
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, invalid(err, "Its manifests cannot be written")
	}
	main := Ref{Name: table.MainBranch}
	if old := latest.Ref(table.MainBranch); old != nil {
		main = *old
	}
	main.SnapshotID = c.id
	p.requirements = append(p.requirements, table.AssertRefSnapshotID(table.MainBranch, latest.currentID()), table.AssertCurrentSchemaID(latest.SchemaID))
	p.updates = []table.Update{table.NewAddSnapshotUpdate(snapshot), main.update()}
	if c.remembered {
		p.updates = append(p.updates, latest.remember(c.id))
	}
	return p, nil
}

func (w snapshotWriter) snapshot(ctx context.Context) (*table.Snapshot, error) {
	manifests, err := w.manifests(ctx)
	if err != nil {
		return nil, err
	}
	s := &table.Snapshot{
		SnapshotID: w.id, ParentSnapshotID: w.latest.currentID(), SchemaID: &w.latest.SchemaID, Summary: w.summary(),
		TimestampMs:  max(time.Now().UnixMilli(), w.latest.source.LastUpdatedMillis()),
		ManifestList: w.latest.locationIn("metadata", fmt.Sprintf("snap-%d-%s.avro", w.id, uuid.NewString())),
	}
	if w.latest.FormatVersion > 1 {
		s.SequenceNumber = w.latest.source.LastSequenceNumber() + 1
	}
	var out bytes.Buffer
	if w.latest.FormatVersion < 3 {
		err = ice.WriteManifestList(w.latest.FormatVersion, &out, w.id, s.ParentSnapshotID, &s.SequenceNumber, 0, manifests)
	} else {
		err = w.listWithRowIDs(&out, s, manifests)
	}
	if err != nil {
		return nil, err
	}
	return s, w.proposal.files.write(ctx, s.ManifestList, out.Bytes())
}

func (w snapshotWriter) listWithRowIDs(out *bytes.Buffer, s *table.Snapshot, manifests []ice.ManifestFile) error {
	first := w.latest.source.NextRowID()
	list, err := ice.NewManifestListWriterV3(out, w.id, s.SequenceNumber, first, s.ParentSnapshotID)
	if err != nil {
		return err
	}
	err = errors.Join(list.AddManifests(manifests), list.Close())
	s.FirstRowID, s.AddedRows = &first, new(*list.NextRowID()-first)
	return err
}

// manifests returns the new snapshot's, newest first.
func (w snapshotWriter) manifests(ctx context.Context) (manifests []ice.ManifestFile, err error) {
	for _, files := range groupBy(w.added, func(f addedFile) manifestKind { return f.manifestKind() }) {
		for batch := range slices.Chunk(files, manifestEntries) {
			manifest, err := w.write(ctx, batch[0].manifestKind(), func(out *ice.ManifestWriter) error {
				for _, f := range batch {
					if err := out.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &w.id, nil, nil, f.entry)); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			manifests = slices.Insert(manifests, 0, manifest)
		}
	}
	if w.latest.Current == nil {
		return manifests, nil
	}
	carried, err := w.carried(ctx)
	return append(manifests, carried...), err
}

func (f *dataFile) manifestKind() manifestKind {
	if f.content == ice.EntryContentData {
		return manifestKind{f.specID, ice.ManifestContentData}
	}
	return manifestKind{f.specID, ice.ManifestContentDeletes}
}

// carried returns the current manifests, without the files that the change removes.
func (w snapshotWriter) carried(ctx context.Context) ([]ice.ManifestFile, error) {
	current, err := w.reader.manifests(ctx, w.proposal.files.store, w.latest.Current)
	if err != nil {
		return nil, err
	}
	current = slices.DeleteFunc(slices.Clone(current), func(m ice.ManifestFile) bool { return !m.HasAddedFiles() && !m.HasExistingFiles() })
	small := map[manifestKind]int{}
	for _, manifest := range current {
		if manifest.Length() < smallManifest {
			small[kindOf(manifest)]++
		}
	}
	groups := groupBy(current, func(manifest ice.ManifestFile) any {
		if manifest.Length() < smallManifest && small[kindOf(manifest)] >= mergeCount {
			return kindOf(manifest)
		}
		return manifest.FilePath()
	})
	carried, found := make([]ice.ManifestFile, len(groups)), make([]int, len(groups))
	err = inParallel(ctx, len(groups), func(ctx context.Context, i int) (err error) {
		if found[i], err = w.countRemoved(ctx, groups[i]); err != nil || found[i] == 0 && len(groups[i]) == 1 {
			carried[i] = groups[i][0]
			return err
		}
		carried[i], err = w.write(ctx, kindOf(groups[i][0]), func(out *ice.ManifestWriter) error { return w.copyEntries(ctx, groups[i], out) })
		return err
	})
	missing := len(w.removed)
	for _, n := range found {
		missing -= n
	}
	if err == nil && missing > 0 {
		err = sqlerr.CommitConflict.New("Another writer removed files that this change replaces, so it was not committed.")
	}
	return carried, err
}

func (w snapshotWriter) countRemoved(ctx context.Context, manifests []ice.ManifestFile) (n int, err error) {
	for i := 0; i < len(manifests) && len(w.removed) > 0; i++ {
		files, err := w.reader.entries(ctx, w.proposal.files.store, manifests[i], w.latest.specs[kindOf(manifests[i]).spec])
		if err != nil {
			return 0, err
		}
		for _, f := range files {
			if w.removed[f.key()] != nil {
				n++
			}
		}
	}
	return n, nil
}

func (w snapshotWriter) copyEntries(ctx context.Context, manifests []ice.ManifestFile, out *ice.ManifestWriter) error {
	for _, manifest := range slices.Backward(manifests) {
		var entries []ice.ManifestEntry
		err := w.reader.cache.Decode(ctx, w.proposal.files.store, manifest.FilePath(), 0, storage.Whole, func(data []byte) (err error) {
			entries, err = ice.ReadManifest(manifest, bytes.NewReader(data), true)
			return corrupt(err, manifest.FilePath())
		})
		for i := 0; i < len(entries) && err == nil; i++ {
			key := fileKey{path: entries[i].DataFile().FilePath()}
			if offset := entries[i].DataFile().ContentOffset(); offset != nil {
				key.offset = *offset
			}
			if w.removed[key] != nil {
				err = out.Delete(entries[i])
			} else {
				err = out.Existing(entries[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forAvro returns a spec whose names are legal in a manifest's schema. Readers match its fields by id.
func forAvro(spec *ice.PartitionSpec) ice.PartitionSpec {
	var fields []ice.PartitionField
	for _, field := range spec.Fields() {
		field.Name = avroName(field.Name)
		fields = append(fields, field)
	}
	return ice.NewPartitionSpecID(spec.ID(), fields...)
}

func (w snapshotWriter) write(ctx context.Context, kind manifestKind, fill func(*ice.ManifestWriter) error) (ice.ManifestFile, error) {
	var out bytes.Buffer
	spec := w.latest.source.PartitionSpecByID(kind.spec)
	if spec == nil {
		return nil, sqlerr.CommitConflict.New("Another writer removed partition spec %d, so this change was not committed.", kind.spec)
	}
	schema := w.latest.schemaFor(kind.spec)
	if err := checkDecimals(schema, partitionFields(*spec)); err != nil {
		return nil, err
	}
	writer, err := ice.NewManifestWriter(w.latest.FormatVersion, &out, forAvro(spec), schema, w.id, ice.WithManifestWriterContent(kind.content))
	if err != nil {
		return nil, err
	}
	if err := fill(writer); err != nil {
		return nil, err
	} else if err := writer.Close(); err != nil {
		return nil, err
	}
	location := w.latest.locationIn("metadata", uuid.NewString()+"-m0.avro")
	manifest, err := writer.ToManifestFile(location, int64(out.Len()))
	if err != nil {
		return nil, err
	}
	return manifest, w.proposal.files.write(ctx, location, out.Bytes())
}

// schemaFor returns the latest schema that has all the columns of a partition spec.
func (m *Metadata) schemaFor(spec int) *ice.Schema {
	for _, schema := range slices.Backward(append(slices.Clone(m.source.Schemas()), m.source.CurrentSchema())) {
		if !slices.ContainsFunc(m.specs[spec], func(p partitionField) bool {
			if p.source == nil {
				return false
			}
			_, found := schema.FindFieldByID(p.source.id)
			return !found
		}) {
			return schema
		}
	}
	return m.source.CurrentSchema()
}

// summaryCounters are the names under which a summary counts what was added, what was removed, and the total.
var summaryCounters = [][3]string{
	{"added-data-files", "deleted-data-files", "total-data-files"},
	{"added-records", "deleted-records", "total-records"},
	{"added-delete-files", "removed-delete-files", "total-delete-files"},
	{"added-position-deletes", "removed-position-deletes", "total-position-deletes"},
	{"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes"},
	{"added-files-size", "removed-files-size", "total-files-size"},
}

// tally returns what files come to, in the order of summaryCounters.
func tally(files []*dataFile) (counts [6]int64) {
	for _, f := range files {
		size := f.size
		switch f.content {
		case ice.EntryContentData:
			counts[0], counts[1] = counts[0]+1, counts[1]+f.rows
		case ice.EntryContentPosDeletes:
			if counts[2], counts[3] = counts[2]+1, counts[3]+f.rows; f.isVector() {
				size = f.length
			}
		default:
			counts[2], counts[4] = counts[2]+1, counts[4]+f.rows
		}
		counts[5] += size
	}
	return counts
}

func (w snapshotWriter) summary() *table.Summary {
	files := make([]*dataFile, len(w.added))
	for i, f := range w.added {
		files[i] = f.dataFile
	}
	added, removed := tally(files), tally(slices.Collect(maps.Values(w.removed)))
	summary := &table.Summary{Operation: table.OpOverwrite, Properties: ice.Properties{"engine-name": "firn"}}
	switch {
	case w.Rewrite:
		summary.Operation = table.OpReplace
	case added[0] == 0:
		summary.Operation = table.OpDelete
	case added[2] == 0 && len(w.removed) == 0:
		if summary.Operation = table.OpAppend; w.reliance == OnSchema {
			summary.Properties[blindAppend] = "true"
		}
	}
	for i, names := range summaryCounters {
		for j, n := range []int64{added[i], removed[i]} {
			if n > 0 {
				summary.Properties[names[j]] = strconv.FormatInt(n, 10)
			}
		}
		before := "0"
		if w.latest.Current != nil {
			before = w.latest.Current.Summary[names[2]]
		}
		if total, err := strconv.ParseInt(before, 10, 64); err == nil && total+added[i] >= removed[i] {
			summary.Properties[names[2]] = strconv.FormatInt(total+added[i]-removed[i], 10)
		}
	}
	return summary
}
