package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// uploadBudget bounds the bytes of the files that one write holds in memory. A larger file goes alone.
const uploadBudget = 64 << 20

// Sink is a local folder that the engine fills with a table's new rows.
type Sink struct {
	plan.FileSink
	// Hierarchical puts each partition's files in a folder of their own.
	Hierarchical bool

	lineage bool
	spec    spec
	sources []func(value.Value) (value.Value, error)

	mu      sync.Mutex
	numbers map[string]int64
	// partitions holds, by number, the value of each field of spec. A nil one is NULL.
	partitions [][]ice.Literal
}

// NewSink returns a sink that writes into a folder, which must not exist yet.
func (m *Metadata) NewSink(folder string, fileBytes int64) (*Sink, error) {
	s := &Sink{spec: m.specs[m.SpecID], numbers: map[string]int64{}}
	s.FileSink = plan.FileSink{Folder: folder, FileBytes: fileBytes, Compression: "zstd"}
	if codec := strings.ToLower(m.Property("write.parquet.compression-codec")); slices.Contains([]string{"snappy", "gzip", "uncompressed"}, codec) {
		s.Compression = codec
	}
	var err error
	if s.Columns, err = sinkColumns(m.columns); err != nil {
		return nil, err
	}
	for _, p := range s.spec {
		if _, unknown := p.transform.(ice.UnknownTransform); unknown || p.source == nil {
			return nil, sqlerr.Unsupported(sqlerr.Pos{}, "writing to a table partitioned by %s", p.transform)
		}
		column, source := p.source.reach()
		if !slices.Contains(m.columns, column) {
			return nil, sqlerr.IcebergInvalid.New("It is partitioned by column '%s', which has been dropped.", column.name)
		}
		s.Partition, s.PartitionBy, s.sources = s.partition, append(s.PartitionBy, slices.Index(m.columns, column)), append(s.sources, source)
	}
	return s, nil
}

// Property returns a table property, or "".
func (m *Metadata) Property(name string) string { return m.source.Properties()[name] }

func sinkColumns(fields []*field) (columns []plan.SinkColumn, err error) {
	for _, f := range fields {
		var c plan.SinkColumn
		if c.Members, err = sinkColumns(f.children); err != nil {
			return nil, err
		}
		switch f.source.(type) {
		case ice.Int32Type:
			c.Storage = plan.Int32
		case ice.Int64Type:
			c.Storage = plan.Int64
		case ice.Float32Type:
			c.Storage = plan.Float32
		case ice.FixedType:
			c.Storage, c.Length = plan.Fixed, f.typ.Length
		case ice.VariantType:
			c.Parts = variantParts
		case ice.UnknownType:
			c.Storage = plan.Omitted
		}
		stored := slices.DeleteFunc(slices.Clone(c.Members), func(member plan.SinkColumn) bool { return member.Storage == plan.Omitted })
		if kind := f.typ.Kind; kind == types.Object && len(stored) == 0 || kind != types.Object && len(stored) < len(c.Members) ||
			kind == types.Map && f.typ.Key.IsJSON() {
			return nil, f.unsupported()
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// reach returns the column that f is or lies in, and the way from its value to that of f.
func (f *field) reach() (*field, func(value.Value) (value.Value, error)) {
	if f.parent == nil {
		return f, func(v value.Value) (value.Value, error) { return v, nil }
	}
	column, toParent := f.parent.reach()
	cast := value.Caster(types.Of(types.Variant), f.typ, value.DefaultSettings())
	return column, func(v value.Value) (value.Value, error) {
		parent, err := toParent(v)
		if parent == nil || err != nil {
			return nil, err
		} else if member := parent.(value.JSON).Get(f.name); member.Kind() != types.Null {
			return cast(member)
		}
		return nil, nil
	}
}

// partition numbers the partition of a row, given the columns that it is made from.
func (s *Sink) partition(columns []value.Value) (value.Value, error) {
	values, key := make([]ice.Literal, len(columns)), make([]byte, 0, 64)
	for i, p := range s.spec {
		v, err := s.sources[i](columns[i])
		if err != nil {
			return nil, err
		}
		if d, _, ok := p.source.neighbours(v); ok {
			values[i] = p.transform.Apply(ice.Optional[ice.Literal]{Valid: true, Val: p.source.literal(d)}).Val
		}
		if key = append(key, '/'); values[i] != nil {
			data, err := values[i].MarshalBinary()
			if err != nil {
				return nil, err
			}
			key = append(append(strconv.AppendInt(key, int64(len(data)), 10), ':'), data...)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	number, seen := s.numbers[string(key)]
	if !seen {
		for i, v := range values {
			if text, ok := v.(ice.StringLiteral); ok {
				values[i] = ice.StringLiteral(strings.Clone(string(text))) // the engine reuses its memory
			}
		}
		number = int64(len(s.partitions))
		s.numbers[string(key)], s.partitions = number, append(s.partitions, values)
	}
	return value.Int(number), nil
}

// sunkFile is a file that the engine has written.
type sunkFile struct {
	path      string
	size      int64
	partition []ice.Literal
}

func (s *Sink) files() (files []sunkFile, err error) {
	err = filepath.WalkDir(s.Folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file := sunkFile{path: path, size: info.Size()}
		if s.Partition != nil {
			number, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(filepath.Dir(path)), plan.PartitionFolder))
			if err != nil {
				return err
			}
			file.partition = s.partitions[number]
		}
		files = append(files, file)
		return nil
	})
	if os.IsNotExist(err) {
		return nil, nil
	}
	// The engine counts its files without leading zeros.
	slices.SortStableFunc(files, func(a, b sunkFile) int { return cmp.Compare(len(a.path), len(b.path)) })
	return files, err
}

// Add stores the files of a sink as new data files, and returns their rows. The sink
// may have been made for the draft of this table, which differs in its ids.
func (c *Change) Add(ctx context.Context, sink *Sink) (rows int64, err error) {
	sunk, err := sink.files()
	if err != nil {
		return 0, err
	}
	layout, err := c.base.fileSchema(sink.lineage)
	if err != nil {
		return 0, err
	} else if !slices.EqualFunc(sink.spec, c.base.specs[c.base.SpecID], func(a, b partitionField) bool { return a.transform.Equals(b.transform) }) {
		return 0, sqlerr.IcebergInvalid.New("The catalog gave it another partitioning than was asked for.")
	}
	added, budget, batch := make([]ice.DataFile, len(sunk)), semaphore.NewWeighted(uploadBudget), uuid.NewString()
	err = inParallel(ctx, len(sunk), func(ctx context.Context, i int) (err error) {
		weight := min(sunk[i].size, uploadBudget)
		if err := budget.Acquire(ctx, weight); err != nil {
			return err
		}
		defer budget.Release(weight)
		added[i], err = c.upload(ctx, layout, sunk[i], sink.Hierarchical, fmt.Sprintf("%s-%05d.parquet", batch, i))
		return err
	})
	for _, file := range added {
		if file != nil && err == nil {
			rows, err = rows+file.Count(), c.add(file)
		}
	}
	return rows, err
}

// upload stores one file, unless it has no rows.
func (c *Change) upload(ctx context.Context, layout *fileSchema, sunk sunkFile, hierarchical bool, name string) (ice.DataFile, error) {
	data, err := os.ReadFile(sunk.path)
	if err != nil {
		return nil, err
	}
	footer, start, err := footerOf(data)
	if err != nil || footer.NumRows == 0 {
		return nil, err
	} else if data, err = layout.conform(ctx, data, footer, start); err != nil {
		return nil, err
	}
	spec, partition, folders := c.base.source.PartitionSpec(), map[int]any{}, ""
	for _, f := range spec.Fields() {
		partition[f.FieldID] = nil
	}
	for i, p := range c.base.specs[spec.ID()] {
		if sunk.partition[i] != nil {
			partition[p.id] = sunk.partition[i].Any()
		}
		if hierarchical {
			folders += url.QueryEscape(spec.Field(p.position).Name) + "=" + url.QueryEscape(p.transform.ToHumanStrType(p.source.source, partition[p.id])) + "/"
		}
	}
	location := c.base.dataLocation(folders + name)
	entry, err := ice.NewDataFileBuilder(spec, ice.EntryContentData, location, ice.ParquetFile, partition, nil, nil, footer.NumRows, int64(len(data)))
	if err != nil {
		return nil, err
	}
	layout.describe(entry, footer)
	return entry.Build(), c.files.write(ctx, location, data)
}

func (m *Metadata) dataLocation(name string) string { return m.locationIn("data", name) }

// locationIn returns where a new file goes, in the folder "data" or "metadata".
func (m *Metadata) locationIn(folder, name string) string {
	return strings.TrimSuffix(cmp.Or(m.Property("write."+folder+".path"), strings.TrimSuffix(m.Location, "/")+"/"+folder), "/") + "/" + name
}
