package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"

	"github.com/firn-sql/firn/connectors/pages"
	"github.com/firn-sql/firn/connectors/storage"
)

// deleteIndex finds the delete files that apply to a data file. Each list is in order of sequence number.
type deleteIndex struct {
	byTarget, byPartition map[string][]*dataFile
	global                []*dataFile
}

func indexDeletes(m *Metadata, files []*dataFile) deleteIndex {
	x := deleteIndex{byTarget: map[string][]*dataFile{}, byPartition: map[string][]*dataFile{}}
	for _, f := range files {
		switch {
		case f.content == ice.EntryContentData:
		case f.content == ice.EntryContentPosDeletes && f.target != "":
			x.byTarget[f.target] = append(x.byTarget[f.target], f)
		case m.isGlobal(f):
			x.global = append(x.global, f)
		default:
			x.byPartition[f.partitionKey] = append(x.byPartition[f.partitionKey], f)
		}
	}
	return x
}

// isGlobal reports whether f holds equality deletes for every partition.
func (m *Metadata) isGlobal(f *dataFile) bool {
	return f.content == ice.EntryContentEqDeletes && len(m.specs[f.specID]) == 0
}

func (x deleteIndex) taskOf(data *dataFile) task {
	t := task{dataFile: data}
	var vectors []*dataFile
	for _, candidates := range [][]*dataFile{x.byTarget[data.path], x.byPartition[data.partitionKey], x.global} {
		first, _ := slices.BinarySearchFunc(candidates, data.sequence, func(f *dataFile, sequence int64) int { return int(f.sequence - sequence) })
		for _, f := range candidates[first:] {
			switch {
			case f.isVector():
				vectors = append(vectors, f)
			case f.content == ice.EntryContentPosDeletes:
				t.positions = append(t.positions, f)
			case f.sequence > data.sequence:
				t.equalities = append(t.equalities, f)
			}
		}
	}
	if vectors != nil {
		t.positions = vectors // a vector holds every earlier position delete too
	}
	return t
}

// positions returns, in order, the rows of a data file that one delete file removes.
func (s *Selection) positions(ctx context.Context, deletes *dataFile, dataPath string) ([]int64, error) {
	if err := deletes.readable(); err != nil {
		return nil, err
	}
	if !deletes.isVector() {
		byPath, err := load(ctx, s.reader, s.store, memoKey{location: deletes.path, part: "positions"}, 0, storage.Whole, readPositions)
		return byPath[dataPath], err
	}
	key := memoKey{location: deletes.path, part: [2]int64{deletes.offset, deletes.length}}
	return load(ctx, s.reader, s.store, key, deletes.offset, deletes.length, func(data []byte) (rows []int64, cost int, err error) {
		bitmap, err := dv.DeserializeDV(data, deletes.rows)
		if err != nil {
			return nil, 0, err
		}
		for position := range bitmap.Positions() {
			rows = append(rows, int64(position))
		}
		slices.Sort(rows)
		return rows, 8 * len(rows), nil
	})
}

// readPositions decodes a position delete file.
func readPositions(data []byte) (byPath map[string][]int64, cost int, err error) {
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, 0, err
	} else if err := pages.VerifyFile(data, reader.MetaData()); err != nil {
		return nil, 0, err
	}
	byPath = map[string][]int64{}
	for i := range reader.NumRowGroups() {
		group := reader.RowGroup(i)
		paths, pathErr := columnOf[*file.ByteArrayColumnChunkReader](group, reader.MetaData().Schema, deletePathID, "file_path")
		positions, positionErr := columnOf[*file.Int64ColumnChunkReader](group, reader.MetaData().Schema, deletePositionID, "pos")
		if err := errors.Join(pathErr, positionErr); err != nil {
			return nil, 0, err
		}
		const batch = 4096
		names, rows, levels := make([]parquet.ByteArray, batch), make([]int64, batch), make([]int16, batch)
		path := ""
		for left := group.NumRows(); left > 0; left -= batch {
			n := min(left, batch)
			_, nameCount, pathErr := paths.ReadBatch(n, names, levels, nil)
			_, rowCount, positionErr := positions.ReadBatch(n, rows, levels, nil)
			if err := errors.Join(pathErr, positionErr); err != nil {
				return nil, 0, err
			} else if int64(nameCount) != n || int64(rowCount) != n {
				return nil, 0, errors.New("a position delete lacks its path or its position")
			}
			for j := range n {
				if path != string(names[j]) {
					path = string(names[j])
				}
				byPath[path] = append(byPath[path], rows[j])
			}
		}
	}
	for path, rows := range byPath {
		slices.Sort(rows)
		cost += len(path) + 8*len(rows)
	}
	return byPath, cost, reader.Close()
}

func columnOf[R file.ColumnChunkReader](group *file.RowGroupReader, layout *schema.Schema, id int32, name string) (typed R, err error) {
	for i, column := range layout.Columns() {
		if column.SchemaNode().FieldID() != id && column.Path() != name {
			continue
		}
		reader, err := group.Column(i)
		if typed, ok := reader.(R); ok || err != nil {
			return typed, err
		}
	}
	return typed, fmt.Errorf("it has no column %s", name)
}

// deletedRows are the rows that a data file's position deletes remove, as sorted lists that may overlap.
type deletedRows [][]int64

// within returns those in a row group.
func (d deletedRows) within(group *rowGroup) (found deletedRows) {
	for _, rows := range d {
		first, _ := slices.BinarySearch(rows, group.firstRow)
		end, _ := slices.BinarySearch(rows, group.firstRow+group.rows)
		if first < end {
			found = append(found, rows[first:end])
		}
	}
	return found
}
