package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/puffin"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/google/uuid"
)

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

// Files returns the whole files that lose rows, with no deletes applied.
func (r *Removal) Files() *Selection {
	var tasks []task
	for _, t := range r.from.tasks {
		if r.rows[t.number] != nil {
			tasks = append(tasks, task{dataFile: t.dataFile, number: t.number})
		}
	}
	return r.from.subset(tasks)
}

// positionDeletes returns a position delete file for one data file.
func positionDeletes(path string, rows []int64) ([]byte, error) {
	required := parquet.Repetitions.Required
	root, err := schema.NewGroupNode("table", required, schema.FieldList{
		schema.MustPrimitive(schema.NewPrimitiveNodeLogical("file_path", required, schema.StringLogicalType{}, parquet.Types.ByteArray, 0, deletePathID)),
		schema.NewInt64Node("pos", required, deletePositionID),
	}, noID)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, root, file.WithWriterProps(writerProperties()))
	const groupRows = 1 << 18
	paths := slices.Repeat([]parquet.ByteArray{[]byte(path)}, min(len(rows), groupRows))
	for batch := range slices.Chunk(rows, groupRows) {
		group, err := writer.AppendBufferedRowGroupChecked()
		if err != nil {
			return nil, err
		}
		pathColumn, pathErr := group.Column(0)
		rowColumn, rowErr := group.Column(1)
		if err := errors.Join(pathErr, rowErr); err != nil {
			return nil, err
		}
		_, pathErr = pathColumn.(*file.ByteArrayColumnChunkWriter).WriteBatch(paths[:len(batch)], nil, nil)
		_, rowErr = rowColumn.(*file.Int64ColumnChunkWriter).WriteBatch(batch, nil, nil)
		if err := errors.Join(pathErr, rowErr, group.Close()); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return out.Bytes(), err
}
