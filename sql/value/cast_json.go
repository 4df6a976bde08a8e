package value

import (
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

func variantCastFailed(j JSON, to types.Kind, s *Settings) error {
	name := to.String()
	switch to {
	case types.Number:
		name = "FIXED"
	case types.Float:
		name = "REAL"
	}
	text := j.Display(types.Of(types.Variant), s)
	return sqlerr.VariantCastFailed.New("Failed to cast variant value %s to %s", abbreviated(text), name)
}

// fromVariant casts a VARIANT to a scalar type, by the type of what it holds.
func fromVariant(to types.Type, s *Settings) conversion {
	if to.IsInterval() || to.Kind == types.Null {
		return nil
	}
	if to.Kind == types.Varchar {
		return skippingNulls(toVarchar(types.Of(types.Variant), to, s))
	}
	var byKind [types.Map + 1]conversion
	for _, kind := range []types.Kind{types.Boolean, types.Number, types.Float, types.Varchar, to.Kind} {
		byKind[kind] = conversionOf(types.Of(kind), to, s)
	}
	if to.IsTimestamp() {
		for kind := types.TimestampNTZ; kind <= types.TimestampTZ; kind++ {
			byKind[kind] = conversionOf(types.Of(kind), to, s)
		}
		// A number in a VARIANT is an instant, so even NTZ shows it in the session's zone.
		byKind[types.Number] = then(func(v Value) (Value, error) {
			return FromEpoch(v.(Decimal), epochScale(v.(Decimal)), types.TimestampLTZ, s.Zone)
		}, byKind[types.TimestampLTZ])
	}
	return skippingNulls(func(v Value) (Value, error) {
		j := v.(JSON)
		if convert := byKind[j.Kind()]; convert != nil {
			v, err := convert(j.Decode())
			if err == nil || sqlerr.NumberOverflow.Is(err) || sqlerr.NumberOutOfRange.Is(err) || sqlerr.StringTooLong.Is(err) {
				return v, err
			}
		}
		return nil, variantCastFailed(j, to.Kind, s)
	})
}

// skippingNulls casts a JSON null to NULL.
func skippingNulls(convert conversion) conversion {
	return func(v Value) (Value, error) {
		if v.(JSON).Kind() == types.Null {
			return nil, nil
		}
		return convert(v)
	}
}

func toSemiStructured(from, to types.Type, s *Settings) conversion {
	switch {
	case from.IsInterval(), from.Kind == types.Map && to.Kind == types.Array:
		return nil
	case to.Kind == types.Variant:
		return func(v Value) (Value, error) { return ToJSON(v).OrNull(), nil }
	case to.Kind == types.Array && !to.IsStructured():
		return func(v Value) (Value, error) {
			switch j := ToJSON(v); j.Kind() {
			case types.Null:
				return nil, nil
			case types.Array:
				return j, nil
			default:
				return "[" + j + "]", nil
			}
		}
	case !from.IsJSON(), from.Kind != types.Variant && (from.Kind == types.Array) != (to.Kind == types.Array):
		return nil
	}
	shape, convert := types.Object, unchanged
	switch {
	case to.Kind == types.Array:
		shape, convert = types.Array, toStructuredArray(from, to, s)
	case to.Elem != nil:
		convert = toMap(from, to, s)
	case to.Fields != nil:
		convert = toStructuredObject(from, to, s)
	}
	if convert == nil {
		return nil
	}
	return skippingNulls(func(v Value) (Value, error) {
		if v.(JSON).Kind() != shape {
			return nil, variantCastFailed(v.(JSON), to.Kind, s)
		}
		return convert(v)
	})
}

// memberCast casts one member of a container. Its result is JSONUndefined for NULL.
type memberCast func(JSON) (JSON, error)

func memberCastOf(from, to types.Type, notNull bool, s *Settings) memberCast {
	convert := conversionOf(from, to, s)
	if convert == nil {
		return nil
	}
	// A typed scalar is first taken out of its JSON form, which restores its scale.
	if !from.IsJSON() {
		convert = then(fromVariant(from, s), convert)
	}
	keepsJSONNull := to.IsJSON() && !to.IsStructured()
	return func(j JSON) (JSON, error) {
		if j == JSONNull && keepsJSONNull {
			return j, nil
		}
		if j.Kind() != types.Null {
			v, err := convert(j)
			if err != nil {
				return "", err
			}
			return ToJSON(v), nil
		}
		if notNull {
			return "", sqlerr.NullNotAllowed.New("NULL result in a non-nullable field of a structured type")
		}
		return JSONUndefined, nil
	}
}

// member casts an object's value, for which NULL is written as a JSON null.
func (cast memberCast) member(key string, j JSON) (Member, error) {
	j, err := cast(j)
	if j == JSONUndefined {
		j = JSONNull
	}
	return Member{key, j}, err
}

func toStructuredArray(from, to types.Type, s *Settings) conversion {
	cast := memberCastOf(from.Element(), *to.Elem, to.ElemNotNull, s)
	if cast == nil {
		return nil
	}
	return func(v Value) (_ Value, err error) {
		elements := v.(JSON).Elements()
		for i, e := range elements {
			if elements[i], err = cast(e); err != nil {
				return nil, err
			}
		}
		return ArrayOf(elements), nil
	}
}

// memberType is the type of an object's value for a key, if it can have that key.
func memberType(t types.Type, key string) (types.Type, bool) {
	if i := types.FieldIndex(t.Fields, key); i >= 0 {
		return t.Fields[i].Type, true
	}
	return t.Element(), t.Fields == nil
}

func toMap(from, to types.Type, s *Settings) conversion {
	castKey := conversionOf(types.Of(types.Varchar), *to.Key, s)
	castValue := memberCastOf(from.Element(), *to.Elem, to.ElemNotNull, s)
	if castKey == nil || castValue == nil {
		return nil
	}
	return func(v Value) (Value, error) {
		members := v.(JSON).Members()
		seen := make(map[string]bool, len(members))
		for i, m := range members {
			key, err := castKey(m.Key)
			if err != nil {
				return nil, err
			}
			if members[i], err = castValue.member(Format(key, *to.Key, s), m.Value); err != nil {
				return nil, err
			}
			if seen[members[i].Key] {
				return nil, sqlerr.StructureMismatch.New("Duplicate field key '%s'", members[i].Key)
			}
			seen[members[i].Key] = true
		}
		return ObjectOf(members), nil
	}
}

func toStructuredObject(from, to types.Type, s *Settings) conversion {
	if from.Fields != nil && len(from.Fields) != len(to.Fields) {
		return nil
	}
	casts := make(map[string]memberCast, len(to.Fields))
	for _, f := range to.Fields {
		source, ok := memberType(from, f.Name)
		if casts[f.Name] = memberCastOf(source, f.Type, f.NotNull, s); !ok || casts[f.Name] == nil {
			return nil
		}
	}
	mismatch := sqlerr.StructureMismatch.New("Typed object schema mismatch in conversion to %s", to)
	return func(v Value) (_ Value, err error) {
		members := v.(JSON).Members()
		if len(members) != len(casts) {
			return nil, mismatch
		}
		for i, m := range members {
			if casts[m.Key] == nil {
				return nil, mismatch
			}
			if members[i], err = casts[m.Key].member(m.Key, m.Value); err != nil {
				return nil, err
			}
		}
		return ObjectOf(members), nil
	}
}

// FieldCaster is Caster between structured OBJECT types with different keys: by position
// for RENAME FIELDS, and otherwise, for ADD FIELDS, by name. It returns nil if they do not match.
func FieldCaster(from, to types.Type, rename bool, s *Settings) func(Value) (Value, error) {
	if from.Fields == nil || to.Fields == nil || rename && len(from.Fields) != len(to.Fields) {
		return nil
	}
	sources, casts, matched := make([]string, len(to.Fields)), make([]memberCast, len(to.Fields)), 0
	for i, f := range to.Fields {
		if sources[i] = f.Name; rename {
			sources[i] = from.Fields[i].Name
		}
		source, ok := memberType(from, sources[i])
		if ok {
			matched++
		}
		if casts[i] = memberCastOf(source, f.Type, f.NotNull, s); casts[i] == nil {
			return nil
		}
	}
	if matched < len(from.Fields) {
		return nil
	}
	return func(v Value) (_ Value, err error) {
		if v == nil {
			return nil, nil
		}
		members := make([]Member, len(to.Fields))
		for i, f := range to.Fields {
			if members[i], err = casts[i].member(f.Name, v.(JSON).Get(sources[i])); err != nil {
				return nil, err
			}
		}
		return ObjectOf(members), nil
	}
}
