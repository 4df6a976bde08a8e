package types

import "slices"

// conversions lists, for each kind, the kinds that it becomes unasked, likeliest
// first. Package value has those that need a cast.
var conversions = map[Kind][]Kind{
	Boolean:           {Varchar, Variant},
	Number:            {Float, Varchar, Boolean, Variant, TimestampNTZ, TimestampLTZ, TimestampTZ},
	Float:             {Number, Varchar, Boolean, Variant},
	Varchar:           {Float, Number, TimestampNTZ, TimestampLTZ, TimestampTZ, Date, Time, Boolean, UUID, IntervalYearMonth, IntervalDayTime},
	Date:              {TimestampNTZ, TimestampLTZ, TimestampTZ, Varchar},
	Time:              {Varchar},
	TimestampNTZ:      {TimestampLTZ, TimestampTZ, Date, Time, Varchar},
	TimestampLTZ:      {TimestampTZ, TimestampNTZ, Date, Time, Varchar},
	TimestampTZ:       {TimestampLTZ, TimestampNTZ, Date, Time, Varchar},
	IntervalYearMonth: {Varchar},
	IntervalDayTime:   {Varchar},
	UUID:              {Varchar, Variant},
	Variant:           {Array, Object, Varchar, Float, Number, Boolean, TimestampNTZ, TimestampLTZ, TimestampTZ, Date, Time, UUID},
	Object:            {Variant},
	Array:             {Variant},
}

// Coercion says how far-fetched it is to use a value of one kind as another
// without a cast: 0 for the same kind or NULL, and -1 if Snowflake refuses.
func Coercion(from, to Kind) int {
	if from == to || from == Null {
		return 0
	}
	if i := slices.Index(conversions[from], to); i >= 0 {
		return i + 1
	}
	return -1
}

// Coercible reports whether a value of one type may be used as another without a cast.
// Structured and semi-structured types never mix unasked.
func Coercible(from, to Type) bool {
	if from.Kind != Null && from.IsStructured() != to.IsStructured() {
		return false
	}
	return Coercion(from.Kind, to.Kind) >= 0
}

// TextAsNumber is the type that text or a VARIANT takes when it meets a number.
var TextAsNumber = NumberOf(18, 5)

// dominance orders the kinds that can meet in one comparison, CASE or UNION: the later one wins.
var dominance = []Kind{
	Variant, Varchar, UUID, Number, Float, Boolean, Time, Date, TimestampNTZ, TimestampLTZ, TimestampTZ,
	IntervalYearMonth, IntervalDayTime,
}

// Common returns the type that values of both types take when they meet.
// It leaves collation to the caller, since precedence depends on more than types.
func Common(a, b Type) (Type, bool) {
	switch {
	case a.Kind == Null:
		return b, true
	case b.Kind == Null:
		return a, true
	case a.Kind == b.Kind:
		return widen(a, b)
	case a.IsJSON() && b.IsJSON():
		return Of(Variant), (a.Kind == Variant || b.Kind == Variant) && !a.IsStructured() && !b.IsStructured()
	}
	loser, winner := a, b
	if slices.Index(dominance, a.Kind) > slices.Index(dominance, b.Kind) {
		loser, winner = b, a
	}
	switch {
	case !Coercible(loser, winner), loser.Kind == Number && winner.IsTimestamp():
		return Type{}, false
	case winner.Kind == Number:
		return widen(TextAsNumber, winner)
	case loser.IsTimestamp():
		loser.Kind = winner.Kind
		return widen(loser, winner)
	case loser.Kind == Date:
		return winner, true
	}
	return Of(winner.Kind), true
}

// widen returns the smallest type that holds two types of one kind.
func widen(a, b Type) (Type, bool) {
	t := a
	switch {
	case a.Kind == Number:
		scale := max(a.Scale, b.Scale)
		t = NumberOf(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, scale)
		t.Narrow = t.Precision > 18 && a.FitsInt64() && b.FitsInt64()
	case a.IsInterval() && a.Unit != b.Unit:
		t = Of(a.Kind)
	case a.IsStructured() != b.IsStructured():
		return t, false
	case a.IsStructured():
		return widenMembers(a, b)
	default:
		t.Precision, t.Scale, t.Length = max(a.Precision, b.Precision), max(a.Scale, b.Scale), max(a.Length, b.Length)
		t.Narrow = t.Scale > 6 && a.FitsMicros() && b.FitsMicros()
	}
	return t, true
}

func widenMembers(a, b Type) (Type, bool) {
	t, ok := Type{Kind: a.Kind, ElemNotNull: a.ElemNotNull && b.ElemNotNull}, len(a.Fields) == len(b.Fields)
	common := func(x, y *Type) *Type {
		if x == nil {
			return nil
		}
		member, found := Common(*x, *y)
		ok = ok && found
		return &member
	}
	t.Key, t.Elem = common(a.Key, b.Key), common(a.Elem, b.Elem)
	for _, f := range a.Fields {
		i := FieldIndex(b.Fields, f.Name)
		if i < 0 {
			return t, false
		}
		t.Fields = append(t.Fields, Field{f.Name, *common(&f.Type, &b.Fields[i].Type), f.NotNull && b.Fields[i].NotNull})
	}
	return t, ok
}
