package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/firn-sql/firn/connectors/pages"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerSize covers the footer's length and the magic.
	trailerSize = 8
	// tailSize is the first guess at a footer's size. A smaller file comes whole, in one request.
	tailSize = 64 << 10
	// localFormat changes whenever the local form of a row group does, so that no older one is served.
	localFormat = 1
)

// footer is what a Parquet file says of itself.
type footer struct {
	*layout
	groups []*rowGroup
	// whole is the file's bytes, if they all came with the footer.
	whole []byte
	// needs, if set, is all that is known: the footer is this long, and was not all read.
	needs int64
}

// rowGroup is a row group, and its form as a local file: the magic, the column chunks, and a footer of its own.
type rowGroup struct {
	firstRow, rows int64
	chunks         []chunk
	ending         storage.Piece
}

type chunk struct {
	storage.Piece
	stats columnStats
}

func (s *Selection) footer(ctx context.Context, file *dataFile) (*footer, error) {
	if err := file.readable(); err != nil {
		return nil, err
	}
	read := func(length int64) (*footer, error) {
		key := memoKey{location: file.path, part: [3]int64{file.size, file.rows, length}}
		return load(ctx, s.reader, s.store, key, file.size-length, length, func(tail []byte) (*footer, int, error) {
			return decodeTail(ctx, file, tail)
		})
	}
	f, err := read(file.tailLength())
	if err == nil && f.needs > 0 {
		return read(f.needs)
	}
	return f, err
}

// Forget drops the footers of the selected files, so that one that was damaged is read anew.
// A small file's pages come with its footer; Spoil the lease for the rest.
func (s *Selection) Forget() {
	s.reader.memo.forget(s.store.Scope)
	for _, t := range s.tasks {
		length := t.tailLength()
		s.reader.cache.Forget(s.store, t.path, t.size-length, length)
	}
}

func (f *dataFile) tailLength() int64 { return min(max(f.size, 0), tailSize) }

// decodeTail reads a footer from the last bytes of a file.
func decodeTail(ctx context.Context, file *dataFile, tail []byte) (*footer, int, error) {
	switch {
	case bytes.HasSuffix(tail, []byte(encryptedMagic)):
		return nil, 0, sqlerr.Unsupported(sqlerr.Pos{}, "encrypted Parquet file %s", file.path)
	case len(tail) < trailerSize || !bytes.HasSuffix(tail, []byte(magic)):
		return nil, 0, errors.New("it does not end as a Parquet file does")
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:])) + trailerSize
	switch {
	case length > file.size:
		return nil, 0, errors.New("its footer is longer than the file")
	case length > int64(len(tail)):
		return &footer{needs: length}, 0, nil
	}
	source, err := metadata.NewFileMetaData(tail[int64(len(tail))-length:len(tail)-trailerSize], nil)
	if err != nil {
		// The decoder heads the cause with the name of every struct around it.
		return nil, 0, errors.New("its footer cannot be decoded: " + strings.TrimSpace(err.Error()[strings.LastIndex(err.Error(), ":")+1:]))
	} else if source.IsSetEncryptionAlgorithm() {
		return nil, 0, sqlerr.Unsupported(sqlerr.Pos{}, "encrypted Parquet file %s", file.path)
	}
	f := &footer{layout: newLayout(source)}
	if int64(len(tail)) == file.size {
		if err := pages.VerifyFile(tail, source); err != nil {
			return nil, 0, err
		}
		f.whole = tail
	}
	cost, rows := len(f.whole)+f.leaves*columnCost, int64(0)
	for i := range source.RowGroups {
		group, err := localize(ctx, source, i, f.leaves, file.size-length)
		if err != nil {
			return nil, 0, err
		}
		group.firstRow, rows = rows, rows+group.rows
		f.groups = append(f.groups, group)
		cost += len(group.ending.Data) + f.leaves*columnCost
	}
	if rows != file.rows {
		return nil, 0, fmt.Errorf("it has %d rows, and its manifest says %d", rows, file.rows)
	}
	return f, cost, nil
}

// localize rewrites one row group's metadata for a file of its own. The remote chunks must end by dataEnd.
func localize(ctx context.Context, source *metadata.FileMetaData, i, leaves int, dataEnd int64) (*rowGroup, error) {
	remote := source.RowGroups[i]
	group := &rowGroup{rows: remote.NumRows}
	if group.rows == 0 {
		return group, nil
	} else if len(remote.Columns) != leaves || group.rows < 0 {
		return nil, errors.New("a row group does not match the schema")
	}
	at := int64(len(magic))
	for _, column := range remote.Columns {
		meta := column.MetaData
		if meta == nil || column.GetFilePath() != "" {
			return nil, errors.New("a column chunk is not in the file")
		}
		from := meta.DataPageOffset
		if dictionary := meta.GetDictionaryPageOffset(); dictionary > 0 && dictionary < from {
			from, meta.DictionaryPageOffset = dictionary, new(at)
		} else {
			meta.DictionaryPageOffset = nil
		}
		c := chunk{Piece: storage.Piece{At: at, From: from, Length: meta.TotalCompressedSize}}
		if from < 0 || c.Length <= 0 || c.Length > dataEnd-from || meta.DataPageOffset >= from+c.Length {
			return nil, errors.New("a column chunk lies outside the file")
		}
		if stats := meta.Statistics; stats != nil {
			c.stats = columnStats{lower: stats.MinValue, upper: stats.MaxValue}
			if stats.NullCount != nil {
				c.stats.noNulls, c.stats.onlyNulls = *stats.NullCount == 0, *stats.NullCount == group.rows
			}
		}
		if kind := meta.Type.String(); kind == "FLOAT" || kind == "DOUBLE" {
			meta.Statistics = nil // they leave NaN out, and the engine would trust them
		}
		// Indexes and Bloom filters are not fetched, so nothing may point at them.
		meta.DataPageOffset += at - from
		meta.IndexPageOffset, meta.BloomFilterOffset, meta.BloomFilterLength, meta.GeospatialStatistics = nil, nil, nil, nil
		column.OffsetIndexOffset, column.OffsetIndexLength, column.ColumnIndexOffset, column.ColumnIndexLength = nil, nil, nil, nil
		column.FileOffset = 0
		group.chunks = append(group.chunks, c)
		at += c.Length
	}
	remote.FileOffset, remote.Ordinal = nil, nil
	local, err := source.Subset([]int{i})
	if err != nil {
		return nil, err
	}
	local.FileMetaData.KeyValueMetadata = nil
	ending, err := serializeFooter(ctx, local)
	group.ending = storage.Piece{At: at, Length: int64(len(ending)), Data: ending}
	return group, err
}

// serializeFooter returns the bytes that end a file.
func serializeFooter(ctx context.Context, local *metadata.FileMetaData) ([]byte, error) {
	data, err := local.Serialize(ctx)
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...), err
}

// fetch returns the local file of a part, with the wanted leaf columns present.
func (s *Selection) fetch(ctx context.Context, lease *storage.Lease, p part, wanted []bool) (string, error) {
	pieces := []storage.Piece{{Length: int64(len(magic)), Data: []byte(magic)}}
	for leaf, c := range p.group.chunks {
		if p.footer.whole != nil {
			c.Data = p.footer.whole[c.From : c.From+c.Length]
		}
		if wanted[leaf] || c.Data != nil {
			pieces = append(pieces, c.Piece)
		}
	}
	ending, variant := p.group.ending, ""
	name := fmt.Sprint("row group ", localFormat, p.group.firstRow, ending.At, ending.Length)
	if len(p.deleted) > 0 {
		masked, err := s.maskedEnding(ctx, p)
		if err != nil {
			return "", err
		}
		ending, variant = masked.Piece, masked.digest
	}
	path, err := lease.Assemble(ctx, s.store, p.path, name, variant, ending.At+ending.Length, append(pieces, ending), pages.Verify)
	return path, damaged(err, p.path)
}

// damaged names the file in an error about its checksums, and passes any other.
func damaged(err error, location string) error {
	if errors.Is(err, pages.ErrDamaged) {
		return sqlerr.ChecksumMismatch.New("File '%s' is corrupt: %v.", location, pages.ErrDamaged)
	}
	return err
}
