// Package iceberg turns an Iceberg snapshot into the local Parquet files that a
// scan must read, and the files that the engine writes into a commit. It is internal to Firn.
//
// Select prunes manifests and files; Open prunes row groups and fetches the
// column chunks that are left. Each row group becomes a small Parquet file of
// its own, so the engine cannot stray into one that was not fetched.
//
// The engine writes into a Sink. A Change stores those files and any deletes, and
// makes a Proposal from each version of the table that it is tried on.
package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	maxFormatVersion = 3
	maxMetadataBytes = 512 << 20
)

// Metadata is one version of a table. It never changes.
type Metadata struct {
	UUID          string
	Location      string
	FormatVersion int
	SchemaID      int
	SpecID        int
	// Specs is the partition specs, and NameMapping the name mapping, in Iceberg's JSON.
	Specs, NameMapping string
	// Current is nil for a table that has never been written to.
	Current   *Snapshot
	Snapshots []*Snapshot
	Refs      []Ref

	source  table.Metadata
	columns []*field
	// fields holds every field that any schema has had, in its latest form.
	fields  map[int]*field
	specs   map[int]spec
	mapping []ice.MappedField
	log     []table.SnapshotLogEntry
}

// Snapshot is a table's rows at one commit.
type Snapshot struct {
	ID, Sequence int64
	ParentID     *int64
	SchemaID     *int
	Time         time.Time
	// Summary is the writer's account of the commit, its operation included.
	Summary map[string]string

	source table.Snapshot
	// pending is a change that is read as if it followed the snapshot.
	pending *Change
}

// Ref is a branch or a tag.
type Ref struct {
	Name       string
	Tag        bool
	SnapshotID int64
	// The retention settings are nil where the table's own apply.
	MaxAgeMs, MaxSnapshotAgeMs *int64
	MinSnapshots               *int
}

// Compress returns metadata JSON in the gzipped form, which ParseMetadata also reads.
func Compress(text []byte) ([]byte, error) {
	if isGzip(text) {
		return text, nil
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write(text); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

// ParseMetadata reads a table's metadata JSON, gzipped or not.
func ParseMetadata(text []byte) (m *Metadata, err error) {
	err = guard(func() error {
		m, err = parseMetadata(text)
		return err
	})
	return m, invalid(err, "Its metadata is invalid")
}

func parseMetadata(text []byte) (*Metadata, error) {
	if isGzip(text) {
		r, err := gzip.NewReader(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		if text, err = io.ReadAll(io.LimitReader(r, maxMetadataBytes)); err != nil {
			return nil, err
		}
	}
	// The library reads a default as a float64, which would round a long.
	var raw struct {
		Version int `json:"format-version"`
		Schemas []any
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&raw); err != nil {
		return nil, err
	}
	if raw.Version > maxFormatVersion {
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "Iceberg format version %d", raw.Version)
	}
	source, err := table.ParseMetadataBytes(text)
	if err != nil {
		return nil, err
	}
	m := &Metadata{
		UUID: source.TableUUID().String(), Location: source.Location(), FormatVersion: source.Version(),
		SchemaID: source.CurrentSchema().ID, SpecID: source.DefaultPartitionSpec(),
		NameMapping: source.Properties()[table.DefaultNameMappingKey], mapping: source.NameMapping(),
		source: source, fields: map[int]*field{}, specs: map[int]spec{}, log: slices.Collect(source.SnapshotLogs()),
	}
	if err := m.readSchemas(source, initialDefaults(raw.Schemas, map[int]any{})); err != nil {
		return nil, err
	}
	if err := m.readSpecs(source); err != nil {
		return nil, err
	}
	m.readSnapshots(source)
	return m, nil
}

func (m *Metadata) readSnapshots(source table.Metadata) {
	for _, s := range source.Snapshots() {
		summary := map[string]string{}
		if s.Summary != nil {
			maps.Copy(summary, s.Summary.Properties)
			summary["operation"] = string(s.Summary.Operation)
		}
		m.Snapshots = append(m.Snapshots, &Snapshot{
			ID: s.SnapshotID, Sequence: s.SequenceNumber, ParentID: s.ParentSnapshotID, SchemaID: s.SchemaID,
			Time: time.UnixMilli(s.TimestampMs), Summary: summary, source: s,
		})
	}
	slices.SortStableFunc(m.Snapshots, func(a, b *Snapshot) int { return a.Time.Compare(b.Time) })
	if current := source.CurrentSnapshot(); current != nil {
		m.Current = m.Snapshot(current.SnapshotID)
	}
	for name, ref := range source.Refs() {
		m.Refs = append(m.Refs, Ref{
			Name: name, Tag: ref.SnapshotRefType == table.TagRef, SnapshotID: ref.SnapshotID,
			MaxAgeMs: ref.MaxRefAgeMs, MaxSnapshotAgeMs: ref.MaxSnapshotAgeMs, MinSnapshots: ref.MinSnapshotsToKeep,
		})
	}
	slices.SortFunc(m.Refs, func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
}

// Snapshot returns the snapshot with an id, or nil.
func (m *Metadata) Snapshot(id int64) *Snapshot {
	if i := slices.IndexFunc(m.Snapshots, func(s *Snapshot) bool { return s.ID == id }); i >= 0 {
		return m.Snapshots[i]
	}
	return nil
}

// Updated returns the time of the table's last commit, by its writer's clock.
func (m *Metadata) Updated() time.Time { return time.UnixMilli(m.source.LastUpdatedMillis()) }

// WasAltered reports whether the table has had more than one schema or partition spec.
func (m *Metadata) WasAltered() bool { return len(m.source.Schemas()) > 1 || len(m.specs) > 1 }

// Totals returns the current rows and bytes as the writer counted them. Either is nil if
// it did not, and the rows also if deletes make the count too high.
func (m *Metadata) Totals() (rows, bytes any) {
	if m.Current == nil {
		return int64(0), int64(0)
	}
	total := func(key string) any {
		if n, err := strconv.ParseInt(m.Current.Summary[key], 10, 64); err == nil {
			return n
		}
		return nil
	}
	if deletes := total("total-delete-files"); deletes == nil || deletes == int64(0) {
		rows = total("total-records")
	}
	return rows, total("total-files-size")
}

// SnapshotAt returns the snapshot that was current at a time, or nil if the table no longer has it.
func (m *Metadata) SnapshotAt(t time.Time) *Snapshot {
	for _, entry := range slices.Backward(m.log) {
		if !time.UnixMilli(entry.TimestampMs).After(t) {
			return m.Snapshot(entry.SnapshotID)
		}
	}
	// The log is optional; without it, the current snapshot's ancestry is the history.
	s := m.Current
	for steps := 0; len(m.log) == 0 && s != nil && steps < len(m.Snapshots); steps++ {
		if !s.Time.After(t) {
			return s
		} else if s.ParentID == nil {
			break
		}
		s = m.Snapshot(*s.ParentID)
	}
	return nil
}

// guard turns the panic of a decoder that met bad bytes into an error.
func guard(decode func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	return decode()
}

// invalid heads a decoder's error with what was being read. An error meant for users passes unchanged.
func invalid(err error, format string, args ...any) error {
	if err == nil || errors.As(err, new(*sqlerr.Error)) {
		return err
	}
	return sqlerr.IcebergInvalid.New("%s: %s.", fmt.Sprintf(format, args...), strings.TrimSuffix(err.Error(), "."))
}

func corrupt(err error, location string) error {
	return invalid(damaged(err, location), "File '%s' is corrupt", location)
}
