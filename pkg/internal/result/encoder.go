package result

import (
	"cmp"
	"slices"
	"sync"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Format is an encoding of rows, by its name in the protocol.
type Format string

// The formats.
const (
	Arrow Format = "arrow"
	JSON  Format = "json"
	// JSONv2 is the SQL API's: booleans are words, and fractions of a second have nine digits.
	JSONv2 Format = "jsonv2"
)

// Style is how one client wants its rows.
type Style struct {
	Format Format
	// Settings say how semi-structured values are printed.
	Settings *value.Settings
	// Intervals sends intervals as numbers of months or nanoseconds, and not as text.
	Intervals bool

	// The rest is for the JSON formats.

	// FloorSeconds writes half a second before 1970 as -1.5, which is how gosnowflake reads it.
	FloorSeconds bool
	// NullAsText writes NULL as the string "null".
	NullAsText bool
	// Printed lists the kinds to write in their output format.
	Printed []types.Kind
}

// Encoder writes a result's chunks in one style.
type Encoder struct {
	Style
	result *Result
}

// Encoder returns an encoder of r.
func (r *Result) Encoder(style Style) *Encoder { return &Encoder{style, r} }

// Chunks lists the result's chunks.
func (e *Encoder) Chunks() []Chunk { return e.result.Chunks() }

var scratchBatches = sync.Pool{New: func() any { return new(column.Batch) }}

// Append appends chunk i to out: an Arrow IPC stream, or JSON arrays with commas between them.
func (e *Encoder) Append(out []byte, i int) ([]byte, error) {
	scratch := scratchBatches.Get().(*column.Batch)
	defer scratchBatches.Put(scratch)
	stored, err := e.result.chunk(i, scratch)
	if err != nil {
		return nil, err
	}
	batch := &column.Batch{Len: stored.Len, Columns: make([]column.Vector, len(stored.Columns))}
	for c := range stored.Columns {
		if batch.Columns[c], err = e.printed(&stored.Columns[c]); err != nil {
			return nil, err
		}
	}
	if e.Format == Arrow {
		return e.appendArrow(out, batch)
	}
	return e.appendJSON(out, batch), nil
}

// printed returns v, or its values as text if the client gets them as text.
func (e *Encoder) printed(v *column.Vector) (column.Vector, error) {
	format := e.printer(v.Type)
	if format == nil {
		return *v, nil
	}
	text := column.Vector{Type: types.Of(types.Varchar), Len: v.Len, Nulls: v.Nulls, Ends: make([]int32, v.Len)}
	text.Bytes = make([]byte, 0, 2*len(v.Bytes))
	for i := range v.Len {
		var err error
		if !v.IsNull(i) {
			text.Bytes, err = format(text.Bytes, v.Value(i))
		}
		if err := cmp.Or(err, column.CheckSize(len(text.Bytes))); err != nil {
			return text, err
		}
		text.Ends[i] = int32(len(text.Bytes))
	}
	return text, nil
}

// printer returns what appends a value's text, or nil if values of the type are not sent as text.
func (e *Encoder) printer(t types.Type) func([]byte, value.Value) ([]byte, error) {
	if t.IsJSON() {
		return func(out []byte, v value.Value) ([]byte, error) {
			return v.(value.JSON).AppendIndented(out, t, e.Settings)
		}
	}
	if t.IsInterval() && !e.Intervals || slices.Contains(e.Printed, t.Kind) {
		return func(out []byte, v value.Value) ([]byte, error) {
			return append(out, value.Format(v, t, e.Settings)...), nil
		}
	}
	return nil
}
