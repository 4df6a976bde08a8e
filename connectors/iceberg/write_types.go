package iceberg

import (
	"cmp"
	"fmt"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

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
