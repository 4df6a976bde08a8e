package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	ice "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The field ids of a position delete file's columns.
const (
	deletePathID     = 2147483546
	deletePositionID = 2147483545
)

// Rough sizes in memory, for the memo's budget.
const (
	entryCost  = 400
	columnCost = 120
)

// dataFile is a live entry of a manifest: a file of rows, or of deletes.
type dataFile struct {
	path       string
	content    ice.ManifestEntryContent
	format     ice.FileFormat
	encrypted  bool
	size, rows int64
	sequence   int64
	specID     int
	// firstRowID is nil before format version 3, and until the file is committed.
	firstRowID *int64
	// partition holds each partition field's value by id; a nil value is NULL.
	partition map[int]*datum
	// partitionValues is the same in the Iceberg library's form, for a delete file to repeat.
	partitionValues map[int]any
	// partitionKey is equal for the files of one partition of one spec.
	partitionKey string
	stats        map[int]columnStats

	// keyIDs are the fields that an equality delete file compares.
	keyIDs []int
	// target is the one data file that a position delete file or a deletion vector concerns, if known.
	target string
	// offset and length place a deletion vector in its file.
	offset, length int64
}

// readable refuses the files that Firn cannot read.
func (f *dataFile) readable() error {
	switch {
	case f.encrypted:
		return sqlerr.Unsupported(sqlerr.Pos{}, "encrypted Iceberg file %s", f.path)
	case !strings.EqualFold(string(f.format), string(ice.ParquetFile)) && !f.isVector():
		return sqlerr.Unsupported(sqlerr.Pos{}, "%s file %s", f.format, f.path)
	}
	return nil
}

func (f *dataFile) isVector() bool {
	return f.content == ice.EntryContentPosDeletes && strings.EqualFold(string(f.format), string(ice.PuffinFile))
}

// load decodes a range of a file that never changes, through the memo and the disk cache.
func load[T any](ctx context.Context, r *Reader, store *storage.Store, key memoKey, offset, length int64, decode func([]byte) (T, int, error)) (T, error) {
	key.scope = store.Scope
	if _, err := store.Locate(key.location); err != nil {
		return *new(T), err
	}
	return remember(&r.memo, key, func() (decoded T, cost int, err error) {
		err = r.cache.Decode(ctx, store, key.location, offset, length, func(data []byte) error {
			return corrupt(guard(func() (err error) {
				decoded, cost, err = decode(data)
				return err
			}), key.location)
		})
		return decoded, cost + entryCost, err
	})
}

func (r *Reader) manifests(ctx context.Context, store *storage.Store, s *Snapshot) ([]ice.ManifestFile, error) {
	if s.source.ManifestList == "" {
		// An early v1 snapshot lists its manifests itself.
		key := memoKey{scope: store.Scope, part: fmt.Sprint(s.source.ManifestLocations)}
		return remember(&r.memo, key, func() ([]ice.ManifestFile, int, error) {
			found, err := s.source.Manifests(storeIO{ctx, store})
			return found, (1 + len(found)) * entryCost, invalid(err, "Snapshot %d cannot be read", s.ID)
		})
	}
	key := memoKey{location: s.source.ManifestList, part: "list"}
	return load(ctx, r, store, key, 0, storage.Whole, func(data []byte) ([]ice.ManifestFile, int, error) {
		found, err := ice.ReadManifestList(bytes.NewReader(data))
		// An Avro file that is cut after its header reads as empty.
		if total := s.Summary["total-data-files"]; err == nil && len(found) == 0 && total != "" && total != "0" {
			err = errors.New("it lists no manifests")
		}
		return found, len(found) * entryCost, err
	})
}

func (r *Reader) entries(ctx context.Context, store *storage.Store, manifest ice.ManifestFile, s spec) ([]*dataFile, error) {
	if len(manifest.KeyMetadata()) > 0 {
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "encrypted Iceberg manifest %s", manifest.FilePath())
	}
	// Entries inherit their sequence number and their rows' ids from the manifest list.
	key := memoKey{location: manifest.FilePath(), part: [2]int64{manifest.SequenceNum(), *cmp.Or(manifest.FirstRowID(), new(int64(noID)))}}
	return load(ctx, r, store, key, 0, storage.Whole, func(data []byte) (files []*dataFile, cost int, err error) {
		entries, err := ice.ReadManifest(manifest, bytes.NewReader(data), true)
		if err != nil {
			return nil, 0, err
		}
		if listed := int(manifest.AddedDataFiles() + manifest.ExistingDataFiles()); len(entries) < listed {
			return nil, 0, fmt.Errorf("it has %d of its %d entries", len(entries), listed)
		}
		files = make([]*dataFile, len(entries))
		for i, entry := range entries {
			if files[i], err = newDataFile(entry, int(manifest.PartitionSpecID()), s); err != nil {
				return nil, 0, err
			}
			cost += entryCost + columnCost*len(files[i].stats)
		}
		return files, cost, nil
	})
}

func newDataFile(entry ice.ManifestEntry, specID int, s spec) (*dataFile, error) {
	source := entry.DataFile()
	file := &dataFile{
		path: source.FilePath(), content: source.ContentType(), format: source.FileFormat(), encrypted: len(source.KeyMetadata()) > 0,
		size: source.FileSizeBytes(), rows: source.Count(), sequence: max(entry.SequenceNum(), 0), specID: specID, firstRowID: source.FirstRowID(),
		partition: map[int]*datum{}, partitionKey: fmt.Sprint(specID), stats: statsOf(source), keyIDs: source.EqualityFieldIDs(),
	}
	values := source.Partition()
	file.partitionValues = values
	for _, p := range s {
		v, recorded := values[p.id]
		if v == nil {
			if file.partitionKey += " null"; recorded {
				file.partition[p.id] = nil
			}
			continue
		}
		d, err := partitionDatum(v)
		if err != nil {
			return nil, err
		}
		file.partition[p.id] = &d
		file.partitionKey += fmt.Sprintf(" %d/%d/%v/%q", d.n.HighBits(), d.n.LowBits(), d.f, d.s)
	}
	if paths := file.stats[deletePathID]; source.ReferencedDataFile() != nil {
		file.target = *source.ReferencedDataFile()
	} else if bytes.Equal(paths.lower, paths.upper) {
		file.target = string(paths.lower)
	}
	if file.isVector() {
		if file.target == "" || source.ContentOffset() == nil || source.ContentSizeInBytes() == nil {
			return nil, errors.New("a deletion vector lacks its data file or its place")
		}
		file.offset, file.length = *source.ContentOffset(), *source.ContentSizeInBytes()
	}
	if file.content == ice.EntryContentEqDeletes && len(file.keyIDs) == 0 {
		return nil, errors.New("an equality delete file names no columns")
	}
	return file, nil
}

func statsOf(source ice.DataFile) map[int]columnStats {
	stats := map[int]columnStats{}
	for id, nulls := range source.NullValueCounts() {
		stats[id] = columnStats{noNulls: nulls == 0, onlyNulls: nulls == source.Count()}
	}
	for id, nans := range source.NaNValueCounts() {
		s := stats[id]
		s.noNaNs = nans == 0
		stats[id] = s
	}
	uppers := source.UpperBoundValues()
	for id, lower := range source.LowerBoundValues() {
		s := stats[id]
		s.lower, s.upper = lower, uppers[id]
		stats[id] = s
	}
	return stats
}

// storeIO lets the Iceberg library read through a Store.
type storeIO struct {
	ctx   context.Context
	store *storage.Store
}

func (s storeIO) Open(location string) (iceio.File, error) {
	data, err := s.store.Read(s.ctx, location, 0, storage.Whole)
	return memoryFile{Reader: bytes.NewReader(data)}, err
}

func (storeIO) Remove(string) error { return errors.ErrUnsupported }

// memoryFile is its own fs.FileInfo, of which the library uses only the size.
type memoryFile struct {
	*bytes.Reader
	fs.FileInfo
}

func (f memoryFile) Size() int64                { return f.Reader.Size() }
func (f memoryFile) Stat() (fs.FileInfo, error) { return f, nil }
func (memoryFile) Close() error                 { return nil }
