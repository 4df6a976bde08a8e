// Package pages checks and adds the checksums of Parquet pages, which neither the
// engine nor the Parquet library does. It is internal to Firn.
package pages

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

// ErrDamaged is a column chunk that its checksums do not bear out.
var ErrDamaged = errors.New("a page does not match its checksum")

var errHeader = errors.New("a page's header cannot be decoded")

// The fields of a page's header that matter here.
const (
	sizeField     = 3
	checksumField = 4
)

// page is what a header says. Its offsets are within the column chunk.
type page struct {
	body, end int64
	// afterSize is where the field that follows the size begins.
	afterSize   int64
	checksum    uint32
	hasChecksum bool
}

// readPage decodes the header at an offset, from a window that grows until it holds it.
func readPage(chunk *io.SectionReader, at int64) (page, error) {
	left := chunk.Size() - at
	for size := int64(512); ; size *= 16 {
		window := make([]byte, min(size, left))
		if _, err := chunk.ReadAt(window, at); err != nil {
			return page{}, err
		}
		if p, ok := decodeHeader(window, at); ok && p.end <= chunk.Size() {
			return p, nil
		} else if ok || size >= left {
			return page{}, errHeader
		}
	}
}

func decodeHeader(window []byte, at int64) (p page, ok bool) {
	ctx, rest := context.Background(), &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(window)}
	decoder := thrift.NewTCompactProtocolConf(rest, nil)
	position := func() int64 { return at + int64(len(window)-rest.Len()) }
	for size := int32(-1); ; {
		_, kind, id, err := decoder.ReadFieldBegin(ctx)
		switch {
		case err != nil:
		case kind == thrift.STOP:
			p.body, p.end = position(), position()+int64(size)
			return p, size >= 0
		case kind == thrift.I32 && id == sizeField:
			size, err = decoder.ReadI32(ctx)
			p.afterSize = position()
		case kind == thrift.I32 && id == checksumField:
			var checksum int32
			checksum, err = decoder.ReadI32(ctx)
			p.checksum, p.hasChecksum = uint32(checksum), true
		default:
			err = decoder.Skip(ctx, kind)
		}
		if err != nil {
			return p, false
		}
	}
}

// Verify checks each page of a column chunk that has a checksum. It reads only the headers
// of the others, and leaves a chunk that has shown no checksum for its reader to judge.
func Verify(chunk *io.SectionReader) error {
	var buffer []byte
	for at := int64(0); at < chunk.Size(); {
		p, err := readPage(chunk, at)
		switch {
		case errors.Is(err, errHeader) && buffer == nil:
			return nil
		case errors.Is(err, errHeader):
			return ErrDamaged
		case err != nil:
			return err
		}
		if at = p.end; !p.hasChecksum {
			continue
		}
		if buffer == nil {
			buffer = make([]byte, min(chunk.Size(), 128<<10))
		}
		sum := crc32.NewIEEE()
		if _, err := io.CopyBuffer(sum, io.NewSectionReader(chunk, p.body, p.end-p.body), buffer); err != nil {
			return err
		} else if sum.Sum32() != p.checksum {
			return ErrDamaged
		}
	}
	return nil
}

// Chunks returns the length of each of a file's column chunks, by its offset.
func Chunks(footer *metadata.FileMetaData) map[int64]int64 {
	chunks := map[int64]int64{}
	for _, group := range footer.RowGroups {
		for _, column := range group.Columns {
			if meta := column.MetaData; meta != nil && group.NumRows > 0 {
				chunks[chunkStart(meta.DataPageOffset, meta.GetDictionaryPageOffset())] = meta.TotalCompressedSize
			}
		}
	}
	return chunks
}

func chunkStart(data, dictionary int64) int64 {
	if dictionary > 0 && dictionary < data {
		return dictionary
	}
	return data
}

// VerifyFile is Verify for every column chunk of a whole file.
func VerifyFile(file []byte, footer *metadata.FileMetaData) error {
	for from, length := range Chunks(footer) {
		if from < 0 || length < 0 || length > int64(len(file))-from {
			return errors.New("a column chunk lies outside the file")
		} else if err := Verify(io.NewSectionReader(bytes.NewReader(file), from, length)); err != nil {
			return err
		}
	}
	return nil
}

// insertion is a checksum's field, and the offset in a file where it goes.
type insertion struct {
	at    int64
	field []byte
	// growth is the length of this field and of all before it.
	growth int64
}

// Stamp returns a file's bytes up to its footer, with a checksum added to each page, and moves the footer's offsets to match.
// It is for the files that Firn writes, whose headers have their fields in order and no checksum.
func Stamp(data []byte, footer *metadata.FileMetaData) ([]byte, error) {
	insertions, err := checksums(data, footer)
	if err != nil {
		return nil, err
	}
	growthBefore := func(offset int64) int64 {
		if i := sort.Search(len(insertions), func(i int) bool { return insertions[i].at > offset }); i > 0 {
			return insertions[i-1].growth
		}
		return 0
	}
	moved := func(offset *int64) *int64 {
		if offset == nil {
			return nil
		}
		return new(*offset + growthBefore(*offset))
	}
	for _, group := range footer.RowGroups {
		group.FileOffset = moved(group.FileOffset)
		for _, column := range group.Columns {
			meta := column.MetaData
			from := chunkStart(meta.DataPageOffset, meta.GetDictionaryPageOffset())
			growth := growthBefore(from+meta.TotalCompressedSize) - growthBefore(from)
			for _, size := range []*int64{&meta.TotalCompressedSize, &meta.TotalUncompressedSize, &group.TotalByteSize, group.TotalCompressedSize} {
				if size != nil {
					*size += growth
				}
			}
			column.FileOffset, meta.DataPageOffset = *moved(&column.FileOffset), *moved(&meta.DataPageOffset)
			meta.DictionaryPageOffset, meta.BloomFilterOffset = moved(meta.DictionaryPageOffset), moved(meta.BloomFilterOffset)
			// A page index holds offsets of its own.
			column.OffsetIndexOffset, column.OffsetIndexLength, column.ColumnIndexOffset, column.ColumnIndexLength = nil, nil, nil, nil
		}
	}
	const roomForFooter = 64 << 10
	stamped, done := make([]byte, 0, int64(len(data))+growthBefore(int64(len(data)))+roomForFooter), int64(0)
	for _, in := range insertions {
		// The high half of a field's first byte is the step from the previous field's id, which is now one less.
		stamped, done = append(append(append(stamped, data[done:in.at]...), in.field...), data[in.at]-1<<4), in.at+1
	}
	return append(stamped, data[done:]...), nil
}

// checksums returns the insertions for all of a file's pages, in order.
func checksums(data []byte, footer *metadata.FileMetaData) (insertions []insertion, err error) {
	const nextFieldIsI32 = 0x15
	for from, length := range Chunks(footer) {
		chunk := io.NewSectionReader(bytes.NewReader(data), from, length)
		for at := int64(0); at < length; {
			p, err := readPage(chunk, at)
			if err != nil {
				return nil, err
			} else if data[from+p.afterSize]>>4 < 2 {
				return nil, errors.New("a page's header has no place for a checksum")
			}
			sum := int32(crc32.ChecksumIEEE(data[from+p.body : from+p.end]))
			insertions = append(insertions, insertion{at: from + p.afterSize, field: binary.AppendVarint([]byte{nextFieldIsI32}, int64(sum))})
			at = p.end
		}
	}
	slices.SortFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var growth int64
	for i := range insertions {
		growth += int64(len(insertions[i].field))
		insertions[i].growth = growth
	}
	return insertions, nil
}
