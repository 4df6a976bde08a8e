package iceberg

import (
	"cmp"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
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
