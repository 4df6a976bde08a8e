package value

import (
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// conversion casts one value that is not NULL.
type conversion = func(Value) (Value, error)

// Cast converts v as CAST does.
func Cast(v Value, from, to types.Type, s *Settings) (Value, error) { return Caster(from, to, s)(v) }

// Caster decides once how to cast between two types. The function that it returns
// passes NULL through, and is safe for concurrent use.
func Caster(from, to types.Type, s *Settings) func(Value) (Value, error) {
	convert := conversionOf(from, to, s)
	return func(v Value) (Value, error) {
		switch {
		case v == nil:
			return nil, nil
		case convert == nil:
			return nil, sqlerr.CannotConvert.New("Can not convert a value of type [%s] into expected type [%s]", from, to)
		}
		v, err := convert(v)
		if err != nil {
			return nil, err
		}
		return v, nil
	}
}

// CanCast reports whether Snowflake has a cast between two types.
func CanCast(from, to types.Type) bool { return conversionOf(from, to, &Settings{}) != nil }

// conversionOf returns nil if there is no such cast.
func conversionOf(from, to types.Type, s *Settings) conversion {
	switch {
	case from.Kind == types.Null:
		return unchanged
	case to.IsJSON():
		return toSemiStructured(from, to, s)
	case from.Kind == types.Variant:
		return fromVariant(to, s)
	}
	switch to.Kind {
	case types.Boolean:
		return toBoolean(from)
	case types.Number:
		return toNumber(from, to)
	case types.Float:
		return toFloat(from)
	case types.Varchar:
		return toVarchar(from, to, s)
	case types.Binary:
		return toBinary(from, to, s)
	case types.Date, types.Time, types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ:
		return then(toTemporal(from, to.Kind, s), truncation(to))
	case types.IntervalYearMonth, types.IntervalDayTime:
		return toInterval(from, to)
	case types.UUID:
		return toUUID(from)
	}
	return nil
}

func unchanged(v Value) (Value, error) { return v, nil }

// then runs one conversion after another.
func then(first, second conversion) conversion {
	if first == nil {
		return nil
	}
	return func(v Value) (Value, error) {
		v, err := first(v)
		if v == nil || err != nil {
			return nil, err
		}
		return second(v)
	}
}

var booleanWords = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "on": true, "1": true,
	"false": false, "f": false, "no": false, "n": false, "off": false, "0": false,
}

func toBoolean(from types.Type) conversion {
	unrecognized := func(text string) error {
		return sqlerr.BooleanInvalid.New("Boolean value '%s' is not recognized", text)
	}
	switch from.Kind {
	case types.Boolean:
		return unchanged
	case types.Number:
		return func(v Value) (Value, error) { return v.(Decimal).Sign() != 0, nil }
	case types.Float:
		return func(v Value) (Value, error) {
			if f := v.(float64); math.IsNaN(f) || math.IsInf(f, 0) {
				return nil, unrecognized(formatFloat(f))
			}
			return v.(float64) != 0, nil
		}
	case types.Varchar:
		return func(v Value) (Value, error) {
			if b, ok := booleanWords[strings.ToLower(strings.TrimSpace(v.(string)))]; ok {
				return b, nil
			}
			return nil, unrecognized(v.(string))
		}
	}
	return nil
}

// fit returns d as a value of a NUMBER type: rounded to its scale, and within its precision.
func (d Decimal) fit(t types.Type) (Decimal, error) {
	rounded, err := d.Rescale(t.Scale)
	if err != nil || !rounded.within(t) {
		return Decimal{}, overflow(t.Precision, t.Scale, d.String())
	}
	return rounded, nil
}

// within reports whether a NUMBER type holds d, which is at its scale.
func (d Decimal) within(t types.Type) bool {
	_, small := d.Unscaled()
	return d.fits(t.Precision) && (small || !t.Narrow)
}

func toNumber(from, to types.Type) conversion {
	switch from.Kind {
	case types.Boolean:
		return func(v Value) (Value, error) { return Int(int64(compareBools(v.(bool), false))).fit(to) }
	case types.Number:
		return func(v Value) (Value, error) { return v.(Decimal).fit(to) }
	case types.Float:
		return func(v Value) (Value, error) {
			if d, err := DecimalFromFloat(v.(float64), to.Scale); err == nil && d.within(to) {
				return d, nil
			}
			return nil, overflow(to.Precision, to.Scale, formatFloat(v.(float64)))
		}
	case types.Varchar:
		return func(v Value) (Value, error) {
			n, ok := scanLaxNumeral(v.(string))
			if !ok {
				return nil, notNumeric(v.(string))
			}
			return n.fit(to, v.(string))
		}
	case types.IntervalYearMonth, types.IntervalDayTime:
		fields := fieldsOf(from)
		return func(v Value) (Value, error) {
			count, err := IntervalAmount(v).Div(Int(fields[len(fields)-1].size), types.MaxTimeScale)
			if err != nil {
				return nil, err
			}
			return count.fit(to)
		}
	}
	return nil
}

func toFloat(from types.Type) conversion {
	switch from.Kind {
	case types.Float:
		return unchanged
	case types.Boolean:
		return func(v Value) (Value, error) { return float64(compareBools(v.(bool), false)), nil }
	case types.Number:
		return func(v Value) (Value, error) { return v.(Decimal).Float64(), nil }
	case types.Varchar:
		return func(v Value) (Value, error) {
			text := v.(string)
			if n, ok := scanLaxNumeral(text); ok {
				return n.float(text)
			}
			if special, ok := jsonKeywords[strings.ToLower(strings.TrimSpace(text))].(float64); ok {
				return special, nil
			}
			return nil, notNumeric(text)
		}
	}
	return nil
}

func toVarchar(from, to types.Type, s *Settings) conversion {
	if from.IsStructured() {
		return nil
	}
	return func(v Value) (Value, error) {
		text := Format(v, from, s)
		if len(text) > to.Length && utf8.RuneCountInString(text) > to.Length {
			return nil, sqlerr.StringTooLong.New("String '%s' is too long and would be truncated", abbreviated(text))
		}
		return text, nil
	}
}

// abbreviated keeps a huge value from filling an error message.
func abbreviated(text string) string {
	const limit = 1000
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

func toBinary(from, to types.Type, s *Settings) conversion {
	check := func(v Value) (Value, error) {
		if data := v.([]byte); len(data) > to.Length {
			return nil, sqlerr.StringTooLong.New("Binary value '%s' is too long and would be truncated", abbreviated(hexText(data)))
		}
		return v, nil
	}
	switch from.Kind {
	case types.Binary:
		return check
	case types.Varchar:
		return then(func(v Value) (Value, error) { return ParseBinary(v.(string), s.BinaryInput) }, check)
	}
	return nil
}

func toTemporal(from types.Type, to types.Kind, s *Settings) conversion {
	toTimestamp := to != types.Date && to != types.Time
	switch {
	case from.Kind == to:
		return unchanged
	case from.Kind == types.Varchar:
		format := s.InputFormat(to)
		return func(v Value) (Value, error) { return ParseTime(v.(string), format, to, s) }
	case from.Kind == types.Number && toTimestamp:
		return func(v Value) (Value, error) { return FromEpoch(v.(Decimal), 0, to, s.Zone) }
	case (from.Kind == types.Date || from.Kind == types.TimestampNTZ) && (to == types.TimestampLTZ || to == types.TimestampTZ):
		return func(v Value) (Value, error) { return TimestampOf(to, InZone(Clock(v, s.Zone), s.Zone)), nil }
	case from.IsTimestamp(), from.Kind == types.Date && toTimestamp:
		return func(v Value) (Value, error) { return FromClock(to, Clock(v, s.Zone)), nil }
	}
	return nil
}

// truncation cuts a time or a timestamp to the digits that its type holds.
func truncation(t types.Type) conversion {
	scale := t.Scale
	if t.FitsMicros() {
		scale = min(scale, 6)
	}
	switch {
	case t.Kind == types.Date || scale == types.MaxTimeScale:
		return unchanged
	case t.Kind == types.Time:
		return func(v Value) (Value, error) { return v.(Time).Truncate(scale), nil }
	}
	return func(v Value) (Value, error) { return v.(Timestamp).Truncate(scale), nil }
}

func toInterval(from, to types.Type) conversion {
	switch fields := fieldsOf(to); {
	case from.Kind == to.Kind:
		return func(v Value) (Value, error) { return IntervalOf(IntervalAmount(v), to) }
	case from.Kind == types.Varchar:
		return func(v Value) (Value, error) { return parseInterval(v.(string), to) }
	case from.Kind == types.Number && len(fields) == 1:
		return func(v Value) (Value, error) {
			amount, err := v.(Decimal).Mul(Int(fields[0].size), types.MaxTimeScale)
			if err != nil {
				return nil, err
			}
			return IntervalOf(amount, to)
		}
	}
	return nil
}

var uuidPattern = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func toUUID(from types.Type) conversion {
	switch from.Kind {
	case types.UUID:
		return unchanged
	case types.Varchar:
		return func(v Value) (Value, error) {
			if !uuidPattern.MatchString(v.(string)) {
				return nil, sqlerr.UUIDInvalid.New("UUID '%s' is invalid, expected format is 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx'", v)
			}
			return UUID(strings.ToLower(v.(string))), nil
		}
	}
	return nil
}
