// Package types describes Snowflake's data types and the rules that combine
// them. It is internal to Firn.
package types

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Kind is a family of types.
type Kind uint8

// The kinds. Null is the type of a bare NULL.
const (
	Null Kind = iota
	Boolean
	Number
	Float
	Varchar
	Binary
	Date
	Time
	TimestampNTZ
	TimestampLTZ
	TimestampTZ
	IntervalYearMonth
	IntervalDayTime
	UUID
	Variant
	Object
	Array
	Map
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "NUMBER", "FLOAT", "VARCHAR", "BINARY", "DATE", "TIME",
	"TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ", "INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND",
	"UUID", "VARIANT", "OBJECT", "ARRAY", "MAP",
}

func (k Kind) String() string { return kindNames[k] }

// MarshalText stores a kind by name, so that stored catalogs survive new kinds.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown data type %q", text)
	}
	*k = Kind(i)
	return nil
}

// Snowflake's size limits and defaults.
const (
	MaxPrecision         = 38
	MaxScale             = 37
	MaxTimeScale         = 9
	DefaultVarcharLength = 16777216
	MaxVarcharLength     = 134217728
	DefaultBinaryLength  = 8388608
	MaxBinaryLength      = 67108864
)

// Type is a Snowflake data type. Treat it as immutable.
type Type struct {
	Kind Kind `json:"kind"`
	// Precision is the digits of a NUMBER, or of an interval's leading field.
	Precision int `json:"precision,omitempty"`
	// Scale is the fraction digits of a NUMBER, or of the seconds of a time, timestamp or interval.
	Scale int `json:"scale,omitempty"`
	// Length is the most characters of a VARCHAR, or bytes of a BINARY.
	Length    int    `json:"length,omitempty"`
	Collation string `json:"collation,omitempty"`
	// Unit is an interval's fields, such as "DAY TO HOUR".
	Unit string `json:"unit,omitempty"`

	// Fields is set for a structured OBJECT, Elem for a structured ARRAY, and Key and Elem for a MAP.
	Fields []Field `json:"fields,omitempty"`
	Key    *Type   `json:"key,omitempty"`
	Elem   *Type   `json:"elem,omitempty"`
	// ElemNotNull forbids NULL elements and map values.
	ElemNotNull bool `json:"elemNotNull,omitempty"`

	// Narrow is physical knowledge, invisible to users: every value of this
	// NUMBER(p,0) fits 64 bits, or every value of this NTZ or LTZ timestamp is
	// whole microseconds. It lets an engine use its plain types.
	Narrow bool `json:"narrow,omitempty"`
}

// Field is one member of a structured OBJECT.
type Field struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	NotNull bool   `json:"notNull,omitempty"`
}

// Of returns the type that a kind's bare name declares.
func Of(k Kind) Type {
	switch k {
	case Number:
		return NumberOf(MaxPrecision, 0)
	case Varchar:
		return VarcharOf(DefaultVarcharLength)
	case Binary:
		return BinaryOf(DefaultBinaryLength)
	case Time, TimestampNTZ, TimestampLTZ, TimestampTZ:
		return TimeOf(k, MaxTimeScale)
	case IntervalYearMonth:
		return Type{Kind: k, Precision: 9, Unit: "YEAR TO MONTH"}
	case IntervalDayTime:
		return Type{Kind: k, Precision: 9, Scale: MaxTimeScale, Unit: "DAY TO SECOND"}
	}
	return Type{Kind: k}
}

// NumberOf returns NUMBER(precision, scale), with the precision capped at 38.
func NumberOf(precision, scale int) Type {
	return Type{Kind: Number, Precision: min(max(precision, scale, 1), MaxPrecision), Scale: scale}
}

// VarcharOf returns VARCHAR(length), capped at the largest.
func VarcharOf(length int) Type { return Type{Kind: Varchar, Length: min(length, MaxVarcharLength)} }

// BinaryOf returns BINARY(length), capped at the largest.
func BinaryOf(length int) Type { return Type{Kind: Binary, Length: min(length, MaxBinaryLength)} }

// TimeOf returns a TIME or TIMESTAMP type with the given digits of fraction.
func TimeOf(k Kind, scale int) Type { return Type{Kind: k, Scale: scale} }

// ArrayOf returns a structured ARRAY.
func ArrayOf(elem Type) Type { return Type{Kind: Array, Elem: &elem} }

// MapOf returns a MAP.
func MapOf(key, elem Type) Type { return Type{Kind: Map, Key: &key, Elem: &elem} }

// ObjectOf returns a structured OBJECT.
func ObjectOf(fields ...Field) Type { return Type{Kind: Object, Fields: fields} }

// Narrowed returns t with Narrow set, if it applies to t's kind.
func (t Type) Narrowed() Type {
	t.Narrow = t.Kind == Number && t.Scale == 0 || t.Kind == TimestampNTZ || t.Kind == TimestampLTZ
	return t
}

// Declared returns t without physical knowledge, as a new column would have it.
func (t Type) Declared() Type {
	t.Narrow = false
	return t
}

// FitsInt64 reports whether t is a NUMBER whose every value is a 64-bit integer.
func (t Type) FitsInt64() bool {
	return t.Kind == Number && t.Scale == 0 && (t.Precision <= 18 || t.Narrow)
}

// FitsMicros reports whether t is an NTZ or LTZ timestamp whose every value is whole microseconds.
func (t Type) FitsMicros() bool {
	return (t.Kind == TimestampNTZ || t.Kind == TimestampLTZ) && (t.Scale <= 6 || t.Narrow)
}

// IsNumeric reports whether t is a NUMBER or a FLOAT.
func (t Type) IsNumeric() bool { return t.Kind == Number || t.Kind == Float }

// IsTimestamp reports whether t is one of the three timestamps.
func (t Type) IsTimestamp() bool { return t.Kind >= TimestampNTZ && t.Kind <= TimestampTZ }

// IsInterval reports whether t is an interval.
func (t Type) IsInterval() bool { return t.Kind == IntervalYearMonth || t.Kind == IntervalDayTime }

// IsJSON reports whether t is VARIANT, OBJECT, ARRAY or MAP, structured or not.
func (t Type) IsJSON() bool { return t.Kind >= Variant }

// IsStructured reports whether t is an OBJECT, ARRAY or MAP with typed members.
func (t Type) IsStructured() bool { return t.Elem != nil || t.Fields != nil }

// Element returns the type of an ARRAY's elements, or of a MAP's or an unstructured OBJECT's values.
func (t Type) Element() Type {
	if t.Elem == nil {
		return Of(Variant)
	}
	return *t.Elem
}

// FieldIndex returns the place of the field with a name, or -1.
func FieldIndex(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// Equal reports whether t and u are the same type, physical knowledge included.
func (t Type) Equal(u Type) bool {
	same := func(a, b *Type) bool { return a == b || a != nil && b != nil && a.Equal(*b) }
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Length == u.Length &&
		t.Collation == u.Collation && t.Unit == u.Unit && t.Narrow == u.Narrow && t.ElemNotNull == u.ElemNotNull &&
		same(t.Key, u.Key) && same(t.Elem, u.Elem) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.NotNull == b.NotNull && a.Type.Equal(b.Type)
		})
}

// String spells t as DESCRIBE TABLE does.
func (t Type) String() string {
	switch {
	case t.Kind == Number:
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Varchar && t.Collation != "":
		return fmt.Sprintf("VARCHAR(%d) COLLATE '%s'", t.Length, t.Collation)
	case t.Kind == Varchar || t.Kind == Binary:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case t.Kind == Time || t.IsTimestamp():
		return fmt.Sprintf("%s(%d)", t.Kind, t.Scale)
	case t.IsInterval():
		return t.intervalString()
	case t.Kind == Map && t.Elem != nil:
		return fmt.Sprintf("MAP(%s, %s%s)", t.Key, t.Elem, notNull(t.ElemNotNull))
	case t.Elem != nil:
		return fmt.Sprintf("ARRAY(%s%s)", t.Elem, notNull(t.ElemNotNull))
	case t.Fields != nil:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = spellField(f.Name) + " " + f.Type.String() + notNull(f.NotNull)
		}
		return "OBJECT(" + strings.Join(members, ", ") + ")"
	}
	return t.Kind.String()
}

func (t Type) intervalString() string {
	first, last, ranged := strings.Cut(t.Unit, " TO ")
	switch {
	case first == "SECOND":
		return fmt.Sprintf("INTERVAL SECOND(%d,%d)", t.Precision, t.Scale)
	case last == "SECOND":
		return fmt.Sprintf("INTERVAL %s(%d) TO SECOND(%d)", first, t.Precision, t.Scale)
	case ranged:
		return fmt.Sprintf("INTERVAL %s(%d) TO %s", first, t.Precision, last)
	}
	return fmt.Sprintf("INTERVAL %s(%d)", first, t.Precision)
}

var plainField = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_$]*$`)

// spellField quotes a field's name unless it is one word. A bare one keeps its case.
func spellField(name string) string {
	if plainField.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func notNull(set bool) string {
	if set {
		return " NOT NULL"
	}
	return ""
}
