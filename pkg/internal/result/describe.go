package result

import (
	"slices"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/types"
)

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
