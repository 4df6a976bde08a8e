package plan

import (
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Files is a Source of local Parquet files. Only the columns that it names are
// sure to be in them: an emitter must read no other.
type Files struct {
	Groups []*FileGroup
}

func (*Files) source() {}

// FileGroup is files with one layout.
type FileGroup struct {
	Paths []string
	// Values are the group's output: one for each of the Scan's Ordinals.
	Values []FileValue
	// Masked says that the files have LiveColumn.
	Masked bool
	// Versions has a number for each path, if the group has or is part of KeyDeletes.
	Versions   []int64
	KeyDeletes []*KeyDeletes
	// FirstRowIDs has, for each path, the Scan.RowID of its first row. Those of the others count up from it.
	FirstRowIDs []int64
}

// LiveColumn is a BOOLEAN that is false in the rows to leave out.
const LiveColumn = "live"

// KeyDeletes leaves out each row whose Keys equal the Values of a row of Deletes
// with a greater version. NULL equals NULL.
type KeyDeletes struct {
	Keys    []FileValue
	Deletes []*FileGroup
}

// FileValue says how to get a value of Type from a group's files.
type FileValue struct {
	Type types.Type
	// Constants, if set, stand for a value that the files lack: one for each path.
	Constants []value.Value
	// Path leads through struct members to the stored value, from the row or the
	// enclosing FileValue. It is empty for an element, a map's key and a map's value.
	Path     []string
	Encoding FileEncoding
	// Counted adds to Constants the row's place in its file, from 0.
	Counted bool
	// Otherwise, if set, is the value where this one is NULL.
	Otherwise *FileValue
	// Fields, Key and Elem give the members of a structured Type.
	Fields    []FileValue
	Key, Elem *FileValue
	// Decode, if set, computes the value from those of Fields, unless all are NULL.
	Decode func(fields []value.Value) (value.Value, error)
}

// FileEncoding is how a value is stored, where a cast would not give its Type.
type FileEncoding uint8

// The encodings.
const (
	// Plain needs at most a widening cast.
	Plain FileEncoding = iota
	// Millis, Micros and Nanos are integers that count from midnight, or from 1970.
	Millis
	Micros
	Nanos
	// UTF8Bytes is text stored as binary.
	UTF8Bytes
)
