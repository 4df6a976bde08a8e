package value

import (
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// reading is the fields found in a text.
type reading struct {
	year, month, day, hour, minute, second, nanos int
	// offset is minutes east, if zoned.
	offset int
	zoned  bool
}

var blankReading = reading{year: 1970, month: 1, day: 1}

// as checks the fields and builds a Date, Time or Timestamp of them.
func (r reading) as(kind types.Kind, zone *time.Location) (Value, bool) {
	t := time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nanos, time.UTC)
	if r.month < 1 || r.month > 12 || r.hour > 23 || r.minute > 59 || r.second > 59 || t.Day() != r.day {
		return nil, false
	}
	if kind == types.TimestampLTZ || kind == types.TimestampTZ {
		if r.zoned {
			zone = time.FixedZone("", r.offset*60)
		}
		t = InZone(t, zone)
	}
	return FromClock(kind, t), true
}

// match reads all of text by the model.
func (m *TimeModel) match(text string, centuryStart int) (reading, bool) {
	r, c := blankReading, cursor{text}
	var afternoon, twelveHour, hasMeridiem bool
	for i := 0; i < len(m.elements); i++ {
		e := m.elements[i]
		if e.field != fieldLiteral {
			c.spaces()
		}
		var ok bool
		switch e.field {
		case fieldLiteral:
			// A whole second may leave out its point and fraction.
			if e.text == "." && !strings.HasPrefix(c.rest, ".") && i+1 < len(m.elements) && m.elements[i+1].field == fieldFraction {
				i++
				continue
			}
			ok = c.literal(e.text)
		case fieldYear:
			ok = c.number(4, &r.year)
		case fieldISOYear:
			negative, _ := c.sign()
			if ok = c.number(4, &r.year); negative {
				r.year = -r.year
			}
		case fieldShortYear:
			ok = c.number(2, &r.year)
			r.year = centuryStart + (r.year+100-centuryStart%100)%100
		case fieldMonth:
			ok = c.number(2, &r.month)
		case fieldMonthName:
			for r.month = 12; r.month > 0 && !c.name(time.Month(r.month).String()); {
				r.month--
			}
			ok = r.month > 0
		case fieldDay:
			ok = c.number(2, &r.day)
		case fieldWeekday:
			for day := time.Sunday; day <= time.Saturday && !ok; day++ {
				ok = c.name(day.String())
			}
		case fieldHour:
			ok = c.number(2, &r.hour)
		case fieldHour12:
			ok, twelveHour = c.number(2, &r.hour), true
		case fieldMeridiem:
			afternoon, hasMeridiem = c.take("PM"[:e.width]), true
			ok = afternoon || c.take("AM"[:e.width])
		case fieldMinute:
			ok = c.number(2, &r.minute)
		case fieldSecond:
			ok = c.number(2, &r.second)
		case fieldFraction:
			ok = e.width == 0 || c.fraction(e.width, &r.nanos)
		case fieldOffset:
			ok = c.offset(&r)
		}
		if !ok {
			return r, false
		}
	}
	if (twelveHour || hasMeridiem) && r.hour > 12 {
		return r, false
	}
	if hasMeridiem {
		if r.hour %= 12; afternoon {
			r.hour += 12
		}
	}
	return r, c.rest == ""
}

// name reads a month's or a day's name, whole or as its first three letters.
func (c *cursor) name(name string) bool { return c.take(name) || c.take(name[:3]) }

// fraction reads up to width digits as nanoseconds. Digits past the ninth are dropped.
func (c *cursor) fraction(width int, nanos *int) bool {
	before := len(c.rest)
	ok := c.number(width, nanos)
	*nanos *= int(scaleStep(before - len(c.rest)))
	if width == types.MaxTimeScale {
		_, c.rest = cutDigits(c.rest)
	}
	return ok
}

// offset reads Z, or hours and optional minutes.
func (c *cursor) offset(r *reading) bool {
	if r.zoned = true; c.take("Z") {
		return true
	}
	negative, _ := c.sign()
	var hours, minutes int
	if !c.number(2, &hours) {
		return false
	}
	if colon := c.take(":"); !c.number(2, &minutes) && colon {
		return false
	}
	if r.offset = hours*60 + minutes; negative {
		r.offset = -r.offset
	}
	return hours < 24 && minutes < 60
}

// isoClock reads HH24[:MI[:SS[.FF]]] and an optional offset, to the end of the text.
func (c *cursor) isoClock(r *reading) bool {
	if !c.number(2, &r.hour) {
		return false
	}
	for _, field := range []*int{&r.minute, &r.second} {
		if !c.take(":") {
			break
		}
		if !c.number(2, field) {
			return false
		}
		if field == &r.second && c.take(".") {
			c.fraction(types.MaxTimeScale, &r.nanos)
		}
	}
	if c.rest == "" {
		return true
	}
	// Without a space or a sign, the offset could be more of the fraction.
	return (c.spaces() || !isDigit(c.rest[0])) && c.offset(r) && c.rest == ""
}

// matchISO reads all of AUTO's ISO 8601 formats in one pass.
func matchISO(text string, kind types.Kind) (reading, bool) {
	r, c := blankReading, cursor{text}
	if kind == types.Time {
		return r, strings.Contains(text, ":") && c.isoClock(&r)
	}
	ok := c.number(4, &r.year) && c.take("-") && c.number(2, &r.month) && c.take("-") && c.number(2, &r.day) &&
		(c.rest == "" || (c.take("T") || c.spaces()) && c.isoClock(&r))
	return r, ok
}

func builtinModels(formats ...string) []*TimeModel {
	models := make([]*TimeModel, len(formats))
	for i, format := range formats {
		models[i], _ = compileTimeModel(format)
	}
	return models
}

// The formats that AUTO tries after ISO 8601.
var (
	autoTimeModels = builtinModels("HH12:MI:SS.FF AM", "HH12:MI AM")
	autoDateModels = builtinModels(
		"DD-MON-YYYY", "MM/DD/YYYY", "MM/DD/YYYY HH24:MI:SS", "DY MON DD HH24:MI:SS TZHTZM YYYY",
		"DY, DD MON YYYY HH24:MI:SS.FF", "DY, DD MON YYYY HH24:MI:SS.FF TZHTZM",
		"DY, DD MON YYYY HH12:MI:SS.FF AM", "DY, DD MON YYYY HH12:MI:SS.FF AM TZHTZM",
	)
)

func parseAuto(text string, kind types.Kind, s *Settings) (Value, bool) {
	if r, ok := matchISO(text, kind); ok {
		return r.as(kind, s.Zone)
	}
	if n, ok := scanNumeral(text); ok && !strings.ContainsAny(text, ".eE") {
		d, fits := n.natural()
		v, err := FromEpoch(d, epochScale(d), kind, s.Zone)
		return v, fits && err == nil
	}
	models := autoDateModels
	if kind == types.Time {
		models = autoTimeModels
	}
	for _, m := range models {
		if r, ok := m.match(text, s.TwoDigitCenturyStart); ok {
			return r.as(kind, s.Zone)
		}
	}
	return nil, false
}

// epochScale guesses from a count's size whether it is of seconds, or of their thousandths and so on.
func epochScale(count Decimal) int {
	const millisPerYear = 365 * SecondsPerDay * 1000
	scale := 0
	for limit := int64(millisPerYear); scale < types.MaxTimeScale && count.Abs().Cmp(Int(limit)) >= 0; limit *= 1000 {
		scale += 3
	}
	return scale
}

// FromEpoch reads count / 10^scale as seconds from 1970 in UTC, and gives a Date, Time or Timestamp.
func FromEpoch(count Decimal, scale int, kind types.Kind, session *time.Location) (Value, error) {
	// Digits past nanoseconds are cut off, not rounded.
	nanos := count
	for nanos.Scale += scale; nanos.Scale > types.MaxTimeScale; {
		shorter, _ := nanos.magnitude().quoRem(10)
		nanos = signed(shorter, nanos.Hi < 0, nanos.Scale-1)
	}
	if nanos.Abs().Cmp(Int(MaxEpochSeconds)) > 0 {
		return nil, sqlerr.TimestampInvalid.New("Timestamp '%s' is not recognized", count)
	}
	nanos, err := nanos.Rescale(types.MaxTimeScale)
	seconds, fraction := splitNanos(nanos)
	t := time.Unix(seconds, int64(fraction)).UTC()
	if kind == types.TimestampTZ {
		t = t.In(session)
	}
	return FromClock(kind, t), err
}

// ParseTime reads text as a Date, Time or Timestamp of the given kind. The format is
// a model, AUTO, or several of those between bars.
func ParseTime(text, format string, kind types.Kind, s *Settings) (Value, error) {
	trimmed := strings.TrimSpace(text)
	if isAuto(format) {
		if v, ok := parseAuto(trimmed, kind, s); ok {
			return v, nil
		}
		return nil, unrecognizedTime(text, kind)
	}
	// A bar may also be a literal, so the whole format comes first.
	formats := []string{format}
	if strings.Contains(format, "|") {
		formats = append(formats, strings.Split(format, "|")...)
	}
	for _, alternative := range formats {
		if v, ok, err := parseByModel(trimmed, alternative, kind, s); ok || err != nil {
			return v, err
		}
	}
	name, _, _ := strings.Cut(strings.ToLower(kind.String()), "_")
	return nil, sqlerr.DateTimeUnparsable.New("Can't parse '%s' as %s with format '%s'", text, name, format)
}

func parseByModel(text, format string, kind types.Kind, s *Settings) (v Value, ok bool, err error) {
	if isAuto(format) {
		v, ok = parseAuto(text, kind, s)
		return v, ok, nil
	}
	m, err := CompileTimeModel(strings.TrimSpace(format))
	if err != nil {
		return nil, false, err
	}
	r, ok := m.match(text, s.TwoDigitCenturyStart)
	if ok {
		v, ok = r.as(kind, s.Zone)
	}
	return v, ok, nil
}

func isAuto(format string) bool { return format == "" || strings.EqualFold(format, "AUTO") }

func unrecognizedTime(text string, kind types.Kind) error {
	switch kind {
	case types.Date:
		return sqlerr.DateInvalid.New("Date '%s' is not recognized", text)
	case types.Time:
		return sqlerr.TimeInvalid.New("Time '%s' is not recognized", text)
	}
	return sqlerr.TimestampInvalid.New("Timestamp '%s' is not recognized", text)
}
