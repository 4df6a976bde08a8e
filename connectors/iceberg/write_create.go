package iceberg

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Definition is a table that is to be created.
type Definition struct {
	Columns      []ColumnSpec
	Partitioning []Partitioning
	Version      int
	// Location is empty if the catalog is to choose it.
	Location string
}

// Draft returns the first version of the table, which is stored nowhere yet.
func (d Definition) Draft() (*Metadata, error) {
	fields, err := schemaFields(d.Columns, nil, 0, d.Version)
	if err != nil {
		return nil, err
	}
	schema := ice.NewSchema(0, fields...)
	var partitions []ice.PartitionField
	for i, p := range d.Partitioning {
		f, err := p.field(schema, partitions)
		if err != nil {
			return nil, err
		}
		f.FieldID = ice.PartitionDataIDStart + i
		partitions = append(partitions, f)
	}
	spec := ice.NewPartitionSpec(partitions...)
	source, err := table.NewMetadata(schema, &spec, table.UnsortedSortOrder, cmp.Or(d.Location, unplaced),
		ice.Properties{table.PropertyFormatVersion: strconv.Itoa(d.Version)})
	if err != nil {
		return nil, invalid(err, "The definition is not that of an Iceberg table")
	}
	text, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	return ParseMetadata(text)
}

// unplaced is the location of a draft that has none.
const unplaced = "unplaced"

// CreateRequest returns the body of the REST call that creates a table like a draft.
func (m *Metadata) CreateRequest() map[string]any {
	properties := map[string]string{table.PropertyFormatVersion: strconv.Itoa(m.FormatVersion), commitsProperty: m.Property(commitsProperty)}
	request := map[string]any{"schema": m.source.CurrentSchema(), "partition-spec": m.source.PartitionSpec(), "properties": properties}
	if m.Location != unplaced {
		request["location"] = m.Location
	}
	return request
}

// Partitioning is one field of a partition spec.
type Partitioning struct {
	// Column is a place among the table's columns.
	Column int
	// Transform is in Iceberg's spelling, such as identity or bucket[16].
	Transform string
}

// Partitioning returns the fields of the current spec that are made from a top-level column.
func (m *Metadata) Partitioning() (fields []Partitioning) {
	for _, p := range m.specs[m.SpecID] {
		if column := slices.Index(m.columns, p.source); column >= 0 {
			fields = append(fields, Partitioning{column, p.transform.String()})
		}
	}
	return fields
}

// field returns a partition field, without its id, that can follow others in a spec.
func (p Partitioning) field(schema *ice.Schema, others []ice.PartitionField) (f ice.PartitionField, err error) {
	source := schema.Field(p.Column)
	if f.Transform, err = ice.ParseTransform(p.Transform); err != nil || !f.Transform.CanTransform(source.Type) {
		return f, sqlerr.InvalidStatement.New("Column %s, of Iceberg type %s, cannot be partitioned by %s.", ast.QuoteIdent(source.Name), source.Type.Type(), p.Transform)
	}
	byTime := func(f ice.PartitionField) bool { _, ok := f.Transform.(ice.TimeTransform); return ok }
	for _, other := range others {
		if other.SourceID() == source.ID && (other.Transform.Equals(f.Transform) || byTime(other) && byTime(f)) {
			return f, sqlerr.InvalidStatement.New("Column %s is already partitioned by %s.", ast.QuoteIdent(source.Name), other.Transform)
		}
	}
	f.SourceIDs, f.Name = []int{source.ID}, source.Name
	if p.Transform != "identity" {
		f.Name += "_" + strings.NewReplacer("truncate", "trunc", "[", "_", "]", "").Replace(p.Transform)
		for slices.ContainsFunc(schema.Fields(), func(column ice.NestedField) bool { return strings.EqualFold(column.Name, f.Name) }) {
			f.Name += "_"
		}
	}
	return f, checkDecimals(schema, append(slices.Clone(others), f))
}

// checkDecimals refuses a spec whose manifests the Iceberg library cannot write: it gives every decimal one Avro name.
func checkDecimals(schema *ice.Schema, fields []ice.PartitionField) error {
	var first ice.Type
	for _, f := range fields {
		source, _ := schema.FindTypeByID(f.SourceID())
		if decimal, ok := f.Transform.ResultType(source).(ice.DecimalType); ok && first == nil {
			first = decimal
		} else if ok && !first.Equals(decimal) {
			return sqlerr.Unsupported(sqlerr.Pos{}, "writing partitions made of decimals of different types")
		}
	}
	return nil
}
