package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// field is a column, or a member of one at any depth.
type field struct {
	id       int
	name     string
	doc      string
	required bool
	source   ice.Type
	typ      types.Type
	parent   *field
	// children are a struct's fields, a list's element, or a map's key and value.
	children []*field
	// initial is the value in files written before the field was added.
	initial value.Value
}

// Column is a top-level field as Snowflake shows it.
type Column struct {
	ID      int
	Name    string
	Type    types.Type
	NotNull bool
	Comment string
	// SourceType is the Iceberg type.
	SourceType string
}

// Columns returns the current columns. Unless keepCase is set, names are in upper
// case, apart from those that only their case tells apart.
func (m *Metadata) Columns(keepCase bool) []Column {
	uses := map[string]int{}
	for _, f := range m.columns {
		uses[strings.ToUpper(f.name)]++
	}
	columns := make([]Column, len(m.columns))
	for i, f := range m.columns {
		columns[i] = Column{ID: f.id, Name: f.name, Type: f.typ, NotNull: f.required, Comment: f.doc, SourceType: f.sourceType()}
		if upper := strings.ToUpper(f.name); !keepCase && uses[upper] == 1 {
			columns[i].Name = upper
		}
	}
	return columns
}

func (f *field) sourceType() string {
	if f.children == nil {
		return strings.ToUpper(f.source.String())
	}
	members := make([]string, len(f.children))
	for i, child := range f.children {
		if members[i] = child.sourceType(); f.typ.Kind == types.Object {
			members[i] = child.name + ": " + members[i]
		}
	}
	return strings.ToUpper(f.source.Type()) + "<" + strings.Join(members, ", ") + ">"
}

func (f *field) fullName() string {
	if f.parent == nil {
		return f.name
	}
	return f.parent.fullName() + "." + f.name
}

func (m *Metadata) readSchemas(source table.Metadata, defaults map[int]any) (err error) {
	schemas := slices.SortedFunc(slices.Values(source.Schemas()), func(a, b *ice.Schema) int { return a.ID - b.ID })
	for _, schema := range append(schemas, source.CurrentSchema()) {
		if m.columns, err = m.readFields(schema.Fields(), nil, defaults); err != nil {
			return err
		}
	}
	return nil
}

func (m *Metadata) readFields(sources []ice.NestedField, parent *field, defaults map[int]any) (fields []*field, err error) {
	fields = make([]*field, len(sources))
	for i, source := range sources {
		f := &field{id: source.ID, name: source.Name, doc: source.Doc, required: source.Required, source: source.Type, parent: parent}
		if nested, ok := source.Type.(ice.NestedType); ok {
			if f.children, err = m.readFields(nested.Fields(), f, defaults); err != nil {
				return nil, err
			}
		}
		if f.typ, err = f.sqlType(); err != nil {
			return nil, err
		}
		if f.initial, err = f.parseValue(defaults[f.id]); err != nil {
			return nil, fmt.Errorf("the default of column '%s': %w", f.fullName(), err)
		}
		fields[i], m.fields[f.id] = f, f
	}
	return fields, nil
}

// scalarTypes are the Iceberg types that have no parameters.
var scalarTypes = map[string]types.Type{
	"boolean":        types.Of(types.Boolean),
	"int":            types.NumberOf(10, 0),
	"long":           types.NumberOf(19, 0).Narrowed(),
	"float":          types.Of(types.Float),
	"double":         types.Of(types.Float),
	"date":           types.Of(types.Date),
	"time":           types.TimeOf(types.Time, 6),
	"timestamp":      types.TimeOf(types.TimestampNTZ, 6),
	"timestamptz":    types.TimeOf(types.TimestampLTZ, 6),
	"timestamp_ns":   types.TimeOf(types.TimestampNTZ, 9),
	"timestamptz_ns": types.TimeOf(types.TimestampLTZ, 9),
	"string":         types.VarcharOf(types.MaxVarcharLength),
	"uuid":           types.Of(types.UUID),
	"binary":         types.BinaryOf(types.MaxBinaryLength),
	"variant":        types.Of(types.Variant),
	"unknown":        types.Of(types.Null),
}

func (f *field) sqlType() (types.Type, error) {
	switch source := f.source.(type) {
	case ice.DecimalType:
		if source.Scale() <= types.MaxScale {
			return types.NumberOf(source.Precision(), source.Scale()), nil
		}
	case ice.FixedType:
		return types.BinaryOf(source.Len()), nil
	case ice.GeometryType, ice.GeographyType:
		// Reading one is refused, but the table's other columns can be used.
		return types.Of(types.Object), nil
	case *ice.StructType:
		members := make([]types.Field, len(f.children))
		for i, child := range f.children {
			members[i] = types.Field{Name: child.name, Type: child.typ, NotNull: child.required}
		}
		return types.ObjectOf(members...), nil
	case *ice.ListType:
		t := types.ArrayOf(f.children[0].typ)
		t.ElemNotNull = f.children[0].required
		return t, nil
	case *ice.MapType:
		t := types.MapOf(f.children[0].typ, f.children[1].typ)
		t.ElemNotNull = f.children[1].required
		return t, nil
	}
	if t, ok := scalarTypes[f.source.String()]; ok {
		return t, nil
	}
	return types.Type{}, f.unsupported()
}

func (f *field) unsupported() error {
	return sqlerr.Unsupported(sqlerr.Pos{}, "Iceberg type %s of column %s", f.source, f.fullName())
}

func (f *field) isDecimal() bool {
	_, ok := f.source.(ice.DecimalType)
	return ok
}

// spec is a partition spec, without the fields that say nothing.
type spec []partitionField

type partitionField struct {
	id, position int
	// source is nil if the transform takes several columns.
	source    *field
	transform ice.Transform
}

func (m *Metadata) readSpecs(source table.Metadata) error {
	specs := source.PartitionSpecs()
	for _, s := range specs {
		fields := spec{}
		for position, f := range s.Fields() {
			p := partitionField{id: f.FieldID, position: position, transform: f.Transform}
			if len(f.SourceIDs) == 1 {
				p.source = m.fields[f.SourceIDs[0]]
			}
			if _, void := f.Transform.(ice.VoidTransform); !void {
				fields = append(fields, p)
			}
		}
		m.specs[s.ID()] = fields
	}
	text, err := json.Marshal(specs)
	m.Specs = string(text)
	return err
}
