package result

import (
	"slices"
	"sync"
	"unicode/utf8"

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
		if !v.IsNull(i) {
			text.Bytes = append(text.Bytes, format(v.Value(i))...)
		}
		text.Ends[i] = int32(len(text.Bytes))
	}
	return text, column.CheckSize(len(text.Bytes))
}

func (e *Encoder) printer(t types.Type) func(value.Value) string {
	if t.IsJSON() {
		return func(v value.Value) string { return v.(value.JSON).Display(t, e.Settings, e.Settings.JSONIndent) }
	}
	if t.IsInterval() && !e.Intervals || slices.Contains(e.Printed, t.Kind) {
		return func(v value.Value) string { return value.Format(v, t, e.Settings) }
	}
	return nil
}

// Column describes a result's column in the protocol's words.
type Column struct {
	Name       string  `json:"name"`
	Database   string  `json:"database"`
	Schema     string  `json:"schema"`
	Table      string  `json:"table"`
	Type       string  `json:"type"`
	Nullable   bool    `json:"nullable"`
	Precision  *int    `json:"precision"`
	Scale      *int    `json:"scale"`
	Length     *int    `json:"length"`
	ByteLength *int    `json:"byteLength"`
	Collation  *string `json:"collation"`
}

// Columns describes the result's columns.
func (e *Encoder) Columns() []Column {
	columns := make([]Column, len(e.result.Fields))
	for i, f := range e.result.Fields {
		columns[i] = e.Describe(f.Type)
		c := &columns[i]
		c.Name, c.Database, c.Schema, c.Table, c.Nullable = f.Name, f.Database, f.Schema, f.Table, !f.NotNull
	}
	return columns
}

var typeNames = map[types.Kind]string{
	types.Boolean: "boolean", types.Number: "fixed", types.Float: "real", types.Varchar: "text", types.Binary: "binary",
	types.Date: "date", types.Time: "time",
	types.TimestampNTZ: "timestamp_ntz", types.TimestampLTZ: "timestamp_ltz", types.TimestampTZ: "timestamp_tz",
	types.IntervalYearMonth: "interval_year_month", types.IntervalDayTime: "interval_day_time",
	types.Variant: "variant", types.Object: "object", types.Array: "array", types.Map: "object",
}

// intervalUnits are in the order of the scales by which drivers know them.
var intervalUnits = []string{
	"YEAR TO MONTH", "YEAR", "MONTH", "DAY TO SECOND", "DAY TO MINUTE", "DAY TO HOUR", "DAY",
	"HOUR TO SECOND", "HOUR TO MINUTE", "HOUR", "MINUTE TO SECOND", "MINUTE", "SECOND",
}

// Describe returns a nameless, nullable column of type t.
func (s Style) Describe(t types.Type) Column {
	switch {
	case t.Kind == types.UUID:
		t = types.VarcharOf(36)
	case t.Kind == types.Null, t.IsInterval() && !s.Intervals:
		t = types.Of(types.Varchar)
	}
	c := Column{Type: typeNames[t.Kind], Nullable: true}
	switch {
	case t.Kind == types.Number, t.Kind == types.Time, t.IsTimestamp():
		c.Precision, c.Scale = new(t.Precision), new(t.Scale)
	case t.IsInterval():
		c.Precision, c.Scale = new(t.Precision), new(slices.Index(intervalUnits, t.Unit))
	case t.Kind == types.Binary:
		c.Length, c.ByteLength = new(t.Length), new(t.Length)
	case t.Kind == types.Varchar:
		c.Length, c.ByteLength = new(t.Length), new(max(t.Length, min(utf8.UTFMax*t.Length, types.DefaultVarcharLength)))
		if t.Collation != "" {
			c.Collation = new(t.Collation)
		}
	}
	return c
}
