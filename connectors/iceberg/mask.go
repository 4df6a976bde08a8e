package iceberg

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The local file of a row group with position deletes has one more column, which says
// whether each row is live. The engine applies it inside its scan, at a fraction of
// the cost of a join on positions.

// maxMaskedRows keeps a mask's size in reason, whatever a footer claims.
const maxMaskedRows = 1 << 30

// maskedEnding takes the place of a row group's ending: the mask's column chunk, and a footer that lists it.
type maskedEnding struct {
	storage.Piece
	// digest is equal for equal masks, so a delete in one row group leaves the others' local files in use.
	digest string
}

func (s *Selection) maskedEnding(ctx context.Context, p part) (maskedEnding, error) {
	if p.group.rows > maxMaskedRows {
		return maskedEnding{}, sqlerr.Unsupported(sqlerr.Pos{}, "deletes in a row group of over %d rows, in %s", maxMaskedRows, p.path)
	}
	var part strings.Builder
	fmt.Fprint(&part, "mask ", p.size, p.rows, p.group.firstRow)
	for _, f := range p.positions {
		fmt.Fprintf(&part, " %q %d", f.path, f.offset)
	}
	return remember(&s.reader.memo, memoKey{s.store.Scope, p.path, part.String()}, func() (maskedEnding, int, error) {
		mask, err := writeMask(p.group, slices.Sorted(slices.Values(slices.Concat(p.deleted...))))
		if err != nil {
			return maskedEnding{}, 0, err
		}
		data, err := endWithMask(ctx, p.group.ending, mask)
		piece := storage.Piece{At: p.group.ending.At, Length: int64(len(data)), Data: data}
		return maskedEnding{piece, fmt.Sprintf("%x", sha256.Sum256(data))}, len(data) + entryCost, err
	})
}

// writeMask returns a Parquet file that has only the mask. deleted is in order, and may repeat a row.
func writeMask(group *rowGroup, deleted []int64) ([]byte, error) {
	column := schema.NewBooleanNode(plan.LiveColumn, parquet.Repetitions.Required, noID)
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{column}, noID)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, root, file.WithWriterProps(parquet.NewWriterProperties(parquet.WithStats(false))))
	rows, err := writer.AppendRowGroupChecked()
	if err != nil {
		return nil, err
	}
	chunk, err := rows.NextColumn()
	if err != nil {
		return nil, err
	}
	const batch = 4096
	allLive, live := slices.Repeat([]bool{true}, batch), make([]bool, batch)
	for first, end := group.firstRow, group.firstRow+group.rows; first < end && err == nil; first += batch {
		copy(live, allLive)
		for ; len(deleted) > 0 && deleted[0] < first+batch; deleted = deleted[1:] {
			live[deleted[0]-first] = false
		}
		_, err = chunk.(*file.BooleanColumnChunkWriter).WriteBatch(live[:min(batch, end-first)], nil, nil)
	}
	err = errors.Join(err, chunk.Close(), rows.Close(), writer.Close())
	return out.Bytes(), err
}

// endWithMask moves the one column of a mask's file into a row group's ending.
func endWithMask(ctx context.Context, ending storage.Piece, maskFile []byte) ([]byte, error) {
	local, err := metadata.NewFileMetaData(ending.Data[:len(ending.Data)-trailerSize], nil)
	if err != nil {
		return nil, err
	}
	reader, err := file.NewParquetReader(bytes.NewReader(maskFile))
	if err != nil {
		return nil, err
	}
	mask := reader.MetaData().FileMetaData
	column := mask.RowGroups[0].Columns[0]
	pages := maskFile[column.MetaData.DataPageOffset:][:column.MetaData.TotalCompressedSize]
	column.MetaData.DataPageOffset, column.FileOffset = ending.At, 0

	root := local.FileMetaData.Schema[0]
	root.NumChildren = new(root.GetNumChildren() + 1)
	local.FileMetaData.Schema = append(local.FileMetaData.Schema, mask.Schema[1])
	local.RowGroups[0].Columns = append(local.RowGroups[0].Columns, column)
	if local.IsSetColumnOrders() {
		local.ColumnOrders = append(local.ColumnOrders, mask.ColumnOrders...)
	}
	footer, err := serializeFooter(ctx, local)
	return slices.Concat(pages, footer), errors.Join(err, reader.Close())
}
