package iceberg

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// ColumnSpec is a column as CREATE or ALTER wants it.
type ColumnSpec struct {
	// ID is 0 for a new column.
	ID int
	// Name is empty for a column that keeps its name.
	Name    string
	Comment string
	NotNull bool
	// Type is nil for a column that keeps its type.
	Type *Type
	// SetDefault makes Default, which may be nil, what a write gives a column that it leaves out.
	// For a new column it is also the value in the rows that are already there.
	SetDefault bool
	Default    value.Value
}

// Type is an Iceberg type, with the SQL type that it reads as.
type Type struct {
	SQL    types.Type
	source ice.Type
}

// TypeOf returns the Iceberg type of a column in a format version. written is the type as the
// statement spells it, which tells INT from NUMBER(38,0), or nil for a column of a query.
func TypeOf(column string, t types.Type, written *ast.TypeName, version int) (*Type, error) {
	source, err := typeOf(t, written, version)
	if err != nil {
		e := sqlerr.From(err)
		return nil, e.Code.New("%s Column: %s.", e.Message, ast.QuoteIdent(column))
	}
	fields, err := (&Metadata{fields: map[int]*field{}}).readFields([]ice.NestedField{{Name: column, Type: source}}, nil, nil)
	if err != nil {
		return nil, err
	}
	return &Type{SQL: fields[0].typ, source: source}, nil
}

// TypeOf returns the type of one of the table's columns.
func (m *Metadata) TypeOf(id int) *Type {
	return &Type{SQL: m.fields[id].typ, source: m.fields[id].source}
}

// spelledTypes are the Iceberg types that only a spelling asks for.
var spelledTypes = map[string]ice.Type{
	"INT": ice.Int32Type{}, "INTEGER": ice.Int32Type{}, "SMALLINT": ice.Int32Type{}, "TINYINT": ice.Int32Type{}, "BYTEINT": ice.Int32Type{},
	"LONG": ice.Int64Type{}, "BIGINT": ice.Int64Type{}, "FLOAT": ice.Float32Type{}, "FLOAT4": ice.Float32Type{},
}

var plainTypes = map[types.Kind]ice.Type{
	types.Boolean: ice.BooleanType{}, types.Float: ice.Float64Type{}, types.Date: ice.DateType{}, types.UUID: ice.UUIDType{},
	types.Varchar: ice.StringType{}, types.Null: ice.StringType{}, types.Binary: ice.BinaryType{},
	types.Time: ice.TimeType{}, types.TimestampNTZ: ice.TimestampType{}, types.TimestampLTZ: ice.TimestampTzType{},
}

const needsV3 = "It needs ICEBERG_VERSION = 3."

func typeOf(t types.Type, written *ast.TypeName, version int) (ice.Type, error) {
	spelled := cmp.Or(written, &ast.TypeName{})
	refuse := func(why string) error {
		return sqlerr.IcebergType.New("Unsupported data type '%s' for Iceberg tables. %s", t, why)
	}
	longest := map[types.Kind]int{types.Varchar: types.MaxVarcharLength, types.Binary: types.MaxBinaryLength}[t.Kind]
	switch timed := t.Kind == types.Time || t.IsTimestamp(); {
	case spelledTypes[spelled.Name] != nil:
		return spelledTypes[spelled.Name], nil
	case spelled.Name == "FIXED":
		return ice.FixedTypeOf(t.Length), nil
	case t.Kind == types.Number:
		return ice.DecimalTypeOf(t.Precision, t.Scale), nil
	case t.Kind == types.Variant && version < 3:
		return nil, refuse(needsV3)
	case t.Kind == types.Variant:
		return ice.VariantType{}, nil
	case t.IsJSON() && t.Elem == nil && len(t.Fields) == 0:
		return nil, refuse("Give the types of its members, as in ARRAY(STRING) or OBJECT(a INT).")
	case t.IsJSON():
		return nestedTypeOf(t, spelled.Members, version)
	case plainTypes[t.Kind] == nil:
		return nil, refuse("Iceberg has no such type.")
	case written != nil && t.Collation != "":
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "collation in an Iceberg table")
	case written != nil && longest > 0 && t.Length != longest && (written.Sized || t.Length == 1):
		return nil, refuse(fmt.Sprintf("For Iceberg tables, only max length (%d) is supported.", longest))
	case !timed || t.Scale == 6 || written != nil && !written.Sized:
		return plainTypes[t.Kind], nil
	case t.Kind == types.Time || t.Scale != types.MaxTimeScale || version < 3:
		return nil, sqlerr.IcebergTimeScale.New("Invalid time type scale specified for data type %s. Iceberg keeps microseconds, so cast it to %s(6); "+
			"a timestamp may have a scale of 9 with ICEBERG_VERSION = 3.", t, t.Kind)
	case t.Kind == types.TimestampLTZ:
		return ice.TimestampTzNsType{}, nil
	}
	return ice.TimestampNsType{}, nil
}

// nestedTypeOf returns a type whose members have no ids yet.
func nestedTypeOf(t types.Type, written []*ast.TypeName, version int) (_ ice.Type, err error) {
	member := func(i int, t types.Type) ice.Type {
		var spelled *ast.TypeName
		if i < len(written) {
			spelled = written[i]
		}
		source, failure := typeOf(t, spelled, version)
		err = cmp.Or(err, failure)
		return source
	}
	var nested ice.Type
	switch t.Kind {
	case types.Array:
		nested = &ice.ListType{Element: member(0, *t.Elem), ElementRequired: t.ElemNotNull}
	case types.Map:
		nested = &ice.MapType{KeyType: member(0, *t.Key), ValueType: member(1, *t.Elem), ValueRequired: t.ElemNotNull}
	default:
		fields := make([]ice.NestedField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = ice.NestedField{Name: f.Name, Type: member(i, f.Type), Required: f.NotNull}
		}
		nested = &ice.StructType{FieldList: fields}
	}
	return nested, err
}

// numbered returns a type whose members have the ids after *last.
func numbered(t ice.Type, last *int) ice.Type {
	next := func() int {
		*last++
		return *last
	}
	switch t := t.(type) {
	case *ice.ListType:
		return &ice.ListType{ElementID: next(), Element: numbered(t.Element, last), ElementRequired: t.ElementRequired}
	case *ice.MapType:
		return &ice.MapType{KeyID: next(), ValueID: next(), KeyType: numbered(t.KeyType, last), ValueType: numbered(t.ValueType, last), ValueRequired: t.ValueRequired}
	case *ice.StructType:
		fields := slices.Clone(t.FieldList)
		for i := range fields {
			fields[i].ID, fields[i].Type = next(), numbered(fields[i].Type, last)
		}
		return &ice.StructType{FieldList: fields}
	}
	return t
}

// widened returns a type as ALTER may change it, keeping the ids of the members that stay. It reports false for any other change.
func widened(from, to ice.Type, last *int) (ice.Type, bool) {
	switch old := from.(type) {
	case *ice.ListType:
		if list, ok := to.(*ice.ListType); ok && (old.ElementRequired || !list.ElementRequired) {
			element, ok := widened(old.Element, list.Element, last)
			return &ice.ListType{ElementID: old.ElementID, Element: element, ElementRequired: list.ElementRequired}, ok
		}
	case *ice.MapType:
		if m, ok := to.(*ice.MapType); ok && old.KeyType.Equals(m.KeyType) && (old.ValueRequired || !m.ValueRequired) {
			values, ok := widened(old.ValueType, m.ValueType, last)
			return &ice.MapType{KeyID: old.KeyID, KeyType: old.KeyType, ValueID: old.ValueID, ValueType: values, ValueRequired: m.ValueRequired}, ok
		}
	case *ice.StructType:
		if s, ok := to.(*ice.StructType); ok {
			return widenedStruct(old, s, last)
		}
	case ice.DecimalType:
		decimal, ok := to.(ice.DecimalType)
		return to, ok && decimal.Scale() == old.Scale() && decimal.Precision() >= old.Precision()
	}
	return to, from.Equals(to) || to.String() == map[string]string{"int": "long", "float": "double"}[from.String()]
}

func widenedStruct(from, to *ice.StructType, last *int) (ice.Type, bool) {
	fields := slices.Clone(to.FieldList)
	for i, f := range fields {
		ok := !f.Required
		if j := slices.IndexFunc(from.FieldList, func(old ice.NestedField) bool { return old.Name == f.Name }); j < 0 {
			*last++
			fields[i].ID = *last
			fields[i].Type = numbered(f.Type, last)
		} else if old := from.FieldList[j]; ok || old.Required {
			old.Type, ok = widened(old.Type, f.Type, last)
			old.Required = f.Required
			fields[i] = old
		}
		if !ok {
			return to, false
		}
	}
	return &ice.StructType{FieldList: fields}, true
}

// schemaFields applies specs to the fields that a table has, and numbers what is new from after last.
func schemaFields(specs []ColumnSpec, old []ice.NestedField, last, version int) (fields []ice.NestedField, err error) {
	for _, spec := range specs {
		var f ice.NestedField
		if i := slices.IndexFunc(old, func(f ice.NestedField) bool { return f.ID == spec.ID }); i < 0 {
			last++
			f.ID = last
			f.Type = numbered(spec.Type.source, &last)
		} else if f = old[i]; spec.Type != nil {
			var ok bool
			if f.Type, ok = widened(f.Type, spec.Type.source, &last); !ok {
				return nil, sqlerr.ColumnTypeFixed.New("cannot change column %s from Iceberg type %s to %s. Only int to long, float to double, "+
					"more digits for a decimal, and optional members for a struct are possible.", ast.QuoteIdent(f.Name), old[i].Type.Type(), f.Type.Type())
			}
		}
		f.Name, f.Doc, f.Required = cmp.Or(spec.Name, f.Name), spec.Comment, spec.NotNull
		if spec.SetDefault {
			if f.WriteDefault, err = defaultJSON(f, spec.Default, version); err != nil {
				return nil, err
			} else if spec.ID == 0 {
				f.InitialDefault = f.WriteDefault
			}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// exactInJSON bounds the whole numbers that the Iceberg library, which reads a default as a float, does not round.
const exactInJSON = 1 << 53

// CheckDefaults refuses a table with a default that a write would round.
func (m *Metadata) CheckDefaults() error {
	for id := range m.fields {
		f, _ := m.source.CurrentSchema().FindFieldByID(id)
		for _, v := range []any{f.InitialDefault, f.WriteDefault} {
			if n, ok := v.(float64); ok && f.Type.Equals(ice.Int64Type{}) && math.Abs(n) >= exactInJSON {
				return sqlerr.Unsupported(sqlerr.Pos{}, "writing to a table whose column %s has a default of 2^53 or more", f.Name)
			}
		}
	}
	return nil
}

// defaultJSON returns a default in Iceberg's JSON form.
func defaultJSON(f ice.NestedField, v value.Value, version int) (any, error) {
	if v != nil && version < 3 {
		return nil, sqlerr.IcebergDefault.New("Column %s cannot have a default. %s", ast.QuoteIdent(f.Name), needsV3)
	}
	switch v := v.(type) {
	case nil, bool, string:
		return v, nil
	case value.UUID:
		return string(v), nil
	case []byte:
		if fixed, ok := f.Type.(ice.FixedType); !ok || fixed.Len() == len(v) {
			return strings.ToUpper(hex.EncodeToString(v)), nil
		}
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v, nil
		}
	case value.Decimal:
		limit := map[string]int64{"int": math.MaxInt32, "long": exactInJSON - 1}[f.Type.String()]
		if limit == 0 {
			return v.String(), nil
		} else if n, ok := v.Int64(); ok && -limit <= n && n <= limit {
			return float64(n), nil
		}
	case value.Date:
		return time.Unix(int64(v)*value.SecondsPerDay, 0).UTC().Format(time.DateOnly), nil
	case value.Time:
		return time.Unix(0, int64(v)).UTC().Format("15:04:05.999999"), nil
	case value.Timestamp:
		return v.Time(time.UTC).Format("2006-01-02T15:04:05.999999999") + map[types.Kind]string{types.TimestampLTZ: "+00:00"}[v.Kind], nil
	}
	return nil, sqlerr.InvalidDefault.New("Column %s cannot have this default in an Iceberg table.", ast.QuoteIdent(f.Name))
}

// WriteDefault returns, as an SQL constant, what a write gives a column that it leaves out. It is empty for NULL.
func (m *Metadata) WriteDefault(id int) string {
	f, _ := m.source.CurrentSchema().FindFieldByID(id)
	switch v := f.WriteDefault.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case string:
		return ast.QuoteString(v)
	}
	return fmt.Sprint(f.WriteDefault)
}

// Declaration spells a column's type so that CREATE ICEBERG TABLE would give it again.
func (m *Metadata) Declaration(id int) string { return m.fields[id].declaration() }

func (f *field) declaration() string {
	members := make([]string, len(f.children))
	for i, child := range f.children {
		if members[i] = child.declaration(); f.typ.Kind == types.Object {
			members[i] = ast.DoubleQuote(child.name) + " " + members[i]
		}
		if child.required && (f.typ.Kind != types.Map || i > 0) {
			members[i] += " NOT NULL"
		}
	}
	switch f.source.(type) {
	case ice.NestedType:
		return f.typ.Kind.String() + "(" + strings.Join(members, ", ") + ")"
	case ice.FixedType:
		return fmt.Sprintf("FIXED(%d)", f.typ.Length)
	case ice.Int32Type, ice.Int64Type, ice.Float32Type, ice.Float64Type, ice.StringType, ice.BinaryType:
		return f.sourceType()
	}
	return f.typ.String()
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
	request := map[string]any{
		"schema": m.source.CurrentSchema(), "partition-spec": m.source.PartitionSpec(),
		"properties": map[string]string{table.PropertyFormatVersion: strconv.Itoa(m.FormatVersion)},
	}
	if m.Location != unplaced {
		request["location"] = m.Location
	}
	return request
}

// HiveColumns returns each column's name and type as Glue lists them.
func (m *Metadata) HiveColumns() (columns [][2]string) {
	for _, f := range m.columns {
		columns = append(columns, [2]string{f.name, f.hiveType()})
	}
	return columns
}

func (f *field) hiveType() string {
	members := make([]string, len(f.children))
	for i, child := range f.children {
		if members[i] = child.hiveType(); f.typ.Kind == types.Object {
			members[i] = child.name + ":" + members[i]
		}
	}
	switch kind := f.typ.Kind; {
	case f.children != nil:
		return strings.Replace(f.source.Type(), "list", "array", 1) + "<" + strings.Join(members, ",") + ">"
	case f.typ.IsTimestamp():
		return "timestamp"
	case kind == types.Binary:
		return "binary"
	case kind == types.Time || kind == types.UUID:
		return "string"
	}
	return strings.NewReplacer("long", "bigint", " ", "").Replace(f.source.String())
}
