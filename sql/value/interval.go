package value

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// intervalField is one field of an interval's text.
type intervalField struct {
	name string
	// size is in months or in seconds.
	size int64
	// separator comes before the field, unless it leads.
	separator string
}

var intervalFields = []intervalField{
	{"YEAR", 12, ""}, {"MONTH", 1, "-"},
	{"DAY", SecondsPerDay, ""}, {"HOUR", 3600, " "}, {"MINUTE", 60, ":"}, {"SECOND", 1, ":"},
}

func fieldsOf(t types.Type) []intervalField {
	index := func(name string) int {
		return slices.IndexFunc(intervalFields, func(f intervalField) bool { return f.name == name })
	}
	first, last, ranged := strings.Cut(t.Unit, " TO ")
	if !ranged {
		last = first
	}
	return intervalFields[index(first) : index(last)+1]
}

// IntervalAmount returns a YearMonth's months or a DayTime's seconds.
func IntervalAmount(interval Value) Decimal {
	if months, ok := interval.(YearMonth); ok {
		return Int(int64(months))
	}
	return Decimal(interval.(DayTime))
}

// Split returns whole seconds and nanoseconds, each with d's sign.
func (d DayTime) Split() (seconds, nanos int64) {
	whole, fraction := Decimal(d).magnitude().quoRem(powersOfTen[d.Scale].lo)
	sign := int64(Decimal(d).Sign())
	return sign * int64(whole.lo), sign * int64(fraction)
}

// IntervalOf returns months or seconds as an interval of type t. It drops what is finer
// than the type's last field, and fails if the first field has too many digits.
func IntervalOf(amount Decimal, t types.Type) (Value, error) {
	fields := fieldsOf(t)
	if limit := Int(fields[0].size * int64(powersOfTen[t.Precision].lo)); amount.Abs().Cmp(limit) >= 0 {
		return nil, sqlerr.IntervalOverflow.New("Interval out of representable range: type %s", t)
	}
	step := Int(fields[len(fields)-1].size)
	if fields[len(fields)-1].name == "SECOND" {
		step.Scale = t.Scale
	}
	excess, err := amount.Mod(step, amount.Scale)
	if err != nil {
		return nil, err
	}
	if t.Kind == types.IntervalYearMonth {
		months, err := amount.Sub(excess, 0)
		return YearMonth(months.Lo), err
	}
	seconds, err := amount.Sub(excess, types.MaxTimeScale)
	return DayTime(seconds), err
}

// parseInterval reads the text of an interval literal, such as '1 02:30' for DAY TO MINUTE.
func parseInterval(text string, t types.Type) (Value, error) {
	c := cursor{strings.TrimSpace(text)}
	negative, _ := c.sign()
	c.spaces()
	fields := fieldsOf(t)
	// Reading more digits than any type holds makes too many of them an overflow.
	const maxLeadingDigits = 13
	var count, nanos int
	ok := c.number(maxLeadingDigits, &count)
	whole := int64(count) * fields[0].size
	for i, f := range fields[1:] {
		ok = ok && c.literal(f.separator) && c.number(2, &count) && int64(count)*f.size < fields[i].size
		whole += int64(count) * f.size
	}
	if fields[len(fields)-1].name == "SECOND" && c.take(".") {
		c.fraction(types.MaxTimeScale, &nanos)
	}
	if !ok || c.rest != "" {
		return nil, sqlerr.IntervalInvalid.New("Interval '%s' is not recognized as INTERVAL %s", text, t.Unit)
	}
	amount := uint128{lo: uint64(whole)}.mulAdd(powersOfTen[types.MaxTimeScale].lo, uint64(nanos))
	return IntervalOf(signed(amount, negative, types.MaxTimeScale), t)
}

func formatInterval(amount Decimal, t types.Type) string {
	out := []byte{'+'}
	if amount.Sign() < 0 {
		out[0] = '-'
	}
	whole, nanos := amount.magnitude().quoRem(powersOfTen[amount.Scale].lo)
	rest, fields := int64(whole.lo), fieldsOf(t)
	for i, f := range fields {
		width := 0
		if i > 0 {
			out, width = append(out, f.separator...), 2
		}
		out, rest = appendPadded(out, int(rest/f.size), width), rest%f.size
	}
	if fields[len(fields)-1].name == "SECOND" && t.Scale > 0 {
		out = append(out, '.')
		out = appendPadded(out, int(nanos), types.MaxTimeScale)[:len(out)+t.Scale]
	}
	return string(out)
}
