package column

import (
	"encoding/binary"
	"io"
	"unsafe"

	"github.com/firn-sql/firn/sql/types"
)

// Raw returns the memory of a slice of numbers or booleans.
func Raw[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}

// slicesPerVector is how many slices a Vector has.
const slicesPerVector = 8

func (v *Vector) memory() [slicesPerVector][]byte {
	return [...][]byte{Raw(v.Nulls), Raw(v.Ints), Raw(v.Highs), Raw(v.Floats), Raw(v.Nanos), Raw(v.Offsets), v.Bytes, Raw(v.Ends)}
}

// WriteTo writes the batch as it lies in memory, for this same process to read back.
func (b *Batch) WriteTo(w io.Writer) (int64, error) {
	header := binary.NativeEndian.AppendUint64(nil, uint64(b.Len))
	parts := [][]byte{nil}
	for i := range b.Columns {
		for _, part := range b.Columns[i].memory() {
			header = binary.NativeEndian.AppendUint64(header, uint64(len(part)))
			if len(part) > 0 {
				parts = append(parts, part)
			}
		}
	}
	parts[0] = header
	var total int64
	for _, part := range parts {
		n, err := w.Write(part)
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
}

// Load is the inverse of WriteTo. It replaces b's columns, and uses their memory again.
func (b *Batch) Load(r io.Reader, columns []types.Type) error {
	header := make([]int64, 1+slicesPerVector*len(columns))
	if _, err := io.ReadFull(r, Raw(header)); err != nil {
		return err
	}
	b.Len, b.Columns = int(header[0]), resized(b.Columns, len(columns))
	for i := range b.Columns {
		v, size := &b.Columns[i], header[1+slicesPerVector*i:]
		*v = Vector{
			Type: columns[i], Len: b.Len,
			Nulls: sized(v.Nulls, size[0]), Ints: sized(v.Ints, size[1]), Highs: sized(v.Highs, size[2]), Floats: sized(v.Floats, size[3]),
			Nanos: sized(v.Nanos, size[4]), Offsets: sized(v.Offsets, size[5]), Bytes: sized(v.Bytes, size[6]), Ends: sized(v.Ends, size[7]),
		}
		for _, part := range v.memory() {
			if _, err := io.ReadFull(r, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// sized is resized for a length in bytes.
func sized[T any](s []T, bytes int64) []T {
	var element T
	return resized(s, int(bytes)/int(unsafe.Sizeof(element)))
}
