package account

import (
	"math"
	"slices"
	"strings"
)

// Amendment is the part of a CREATE or an ALTER ICEBERG TABLE that Iceberg has no place for.
type Amendment struct {
	// Columns are the table's as the statement leaves them.
	Columns     []AmendedColumn `json:"columns"`
	Constraints []Constraint    `json:"constraints,omitempty"`
	ClusterBy   []string        `json:"clusterBy,omitempty"`
}

// AmendedColumn is a column of an Amendment. A new one has an ID above LastFieldID.
type AmendedColumn struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

// LastFieldID is the highest ID that Iceberg can give a column.
const LastFieldID = math.MaxInt32

// PendingAmendment waits for the change of schema that a remote catalog was sent. The first pin
// of another schema settles it, so both show together even if the statement never heard back.
type PendingAmendment struct {
	Amendment
	// SchemaID is the schema that is being changed.
	SchemaID int `json:"schemaId"`
}

// Amend applies an amendment to a table whose pin has its columns.
func (t *IcebergTable) Amend(a Amendment) {
	t.Constraints, t.ClusterBy, t.Pending = nil, a.ClusterBy, nil
	for _, constraint := range a.Constraints {
		constraint.Columns = slices.Clone(constraint.Columns)
		for i, id := range constraint.Columns {
			if at := slices.IndexFunc(a.Columns, func(c AmendedColumn) bool { return c.ID == id }); id > LastFieldID && at < len(t.Pin.Columns) {
				constraint.Columns[i] = t.Pin.Columns[at].ID
			}
		}
		t.Constraints = append(t.Constraints, constraint)
	}
}

// Repin moves a table to a version with some schema.
func (t *IcebergTable) Repin(pin *Pin, schemaID int) {
	old, pending := t.Pin, t.Pending
	if t.Pin = pin; pending == nil || pending.SchemaID == schemaID {
		return
	}
	// Another engine may since have added more columns.
	n := min(len(pin.Columns), len(pending.Columns))
	ours, more := pin.Columns[:n], pin.Columns[n:]
	if t.Pending = nil; pin.UUID == old.UUID &&
		slices.EqualFunc(ours, pending.Columns, func(a Column, b AmendedColumn) bool { return strings.EqualFold(a.Name, b.Name) }) &&
		!slices.ContainsFunc(more, func(c Column) bool { return (&Table{Columns: old.Columns}).ColumnByID(c.ID) != nil }) {
		t.Amend(pending.Amendment)
	}
}
