package iceberg

import (
	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/value"
)

// From format version 3 a row has an id, and the sequence number of its last update. A new row inherits
// both from its file. One that moves to another file takes both along in columns, or if it is updated, its id.

var lineageFields = []*field{
	{id: ice.RowIDFieldID, name: "_row_id", source: ice.Int64Type{}, typ: scalarTypes["long"]},
	{id: ice.LastUpdatedSequenceNumberFieldID, name: "_last_updated_sequence_number", source: ice.Int64Type{}, typ: scalarTypes["long"]},
}

// Lineage returns the columns that rows which move must take along, the id first, or none in an earlier version.
// Open reads them at the ordinals that follow those of Columns.
func (m *Metadata) Lineage() (columns []plan.TableColumn) {
	if m.FormatVersion >= 3 {
		for _, f := range lineageFields {
			columns = append(columns, plan.TableColumn{ID: f.id, Name: f.name, Type: f.typ})
		}
	}
	return columns
}

// KeepLineage makes a sink's rows end with the columns of Lineage.
func (s *Sink) KeepLineage() {
	s.lineage = true
	for range lineageFields {
		s.Columns = append(s.Columns, plan.SinkColumn{Storage: plan.Int64})
	}
}

// lineage returns one of lineageFields. It is NULL for a row that no commit has given an id yet.
func (p *projection) lineage(f *field) (plan.FileValue, error) {
	inherited := plan.FileValue{Type: f.typ, Constants: make([]value.Value, len(p.parts)), Counted: f.id == ice.RowIDFieldID}
	for i, part := range p.parts {
		if part.firstRowID != nil && inherited.Counted {
			inherited.Constants[i] = value.Int(*part.firstRowID + part.group.firstRow)
		} else if part.firstRowID != nil {
			inherited.Constants[i] = value.Int(part.sequence)
		}
	}
	if find(p.parts[0].columns, f.id) == nil {
		return inherited, nil
	}
	stored, err := p.column(f)
	stored.Otherwise = &inherited
	return stored, err
}
