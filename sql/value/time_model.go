package value

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// timeField is what one element of a date and time format stands for.
type timeField uint8

const (
	fieldLiteral timeField = iota
	fieldYear
	fieldISOYear
	fieldShortYear
	fieldMonth
	fieldMonthName
	fieldDay
	fieldWeekday
	fieldHour
	fieldHour12
	fieldMeridiem
	fieldMinute
	fieldSecond
	fieldFraction
	fieldOffset
	fieldZoneName
)

type timeElement struct {
	// text is the element's spelling, or a literal's text.
	text  string
	field timeField
	// width is the digits or letters printed. Zero is as many as the value has.
	width int
}

// timeElements has longer spellings before their prefixes.
var timeElements = []timeElement{
	{"YYYY", fieldYear, 4}, {"UUUU", fieldISOYear, 4}, {"YY", fieldShortYear, 2},
	{"MMMM", fieldMonthName, 0}, {"MON", fieldMonthName, 3}, {"MM", fieldMonth, 2},
	{"DD", fieldDay, 2}, {"DY", fieldWeekday, 3},
	{"HH24", fieldHour, 2}, {"HH12", fieldHour12, 2}, {"HH", fieldHour, 2},
	{"AM", fieldMeridiem, 2}, {"PM", fieldMeridiem, 2}, {"MI", fieldMinute, 2}, {"SS", fieldSecond, 2},
	{"FF", fieldFraction, 9},
	{"TZH:TZM", fieldOffset, 4}, {"TZHTZM", fieldOffset, 4}, {"TZH", fieldOffset, 2}, {"TZD", fieldZoneName, 0},
}

// allTimeElements adds the elements without leading zeros.
var allTimeElements = append(timeElements[:len(timeElements):len(timeElements)], []timeElement{
	{"Y", fieldShortYear, 0}, {"MO", fieldMonth, 0}, {"D", fieldDay, 0},
	{"H24", fieldHour, 0}, {"H12", fieldHour12, 0}, {"H", fieldHour, 0},
	{"P", fieldMeridiem, 1}, {"ME", fieldMinute, 0}, {"S", fieldSecond, 0},
}...)

// TimeModel is a compiled format for dates, times and timestamps.
type TimeModel struct {
	elements []timeElement
}

var timeModels modelCache[*TimeModel]

// CompileTimeModel reads a format such as YYYY-MM-DD. It remembers recent ones.
func CompileTimeModel(format string) (*TimeModel, error) {
	return timeModels.get(format, compileTimeModel)
}

func compileTimeModel(format string) (*TimeModel, error) {
	m := &TimeModel{}
	known := allTimeElements
	for rest := format; rest != ""; {
		if read := len(format) - len(rest); read == 0 || !isLetter(format[read-1]) {
			known = elementsOfWord(rest)
		}
		element, found := nextTimeElement(rest, known)
		switch {
		case rest[0] == '"':
			element.text, rest, _ = cutQuoted(rest)
		case element.field == fieldZoneName:
			return nil, sqlerr.Unsupported(sqlerr.Pos{}, "format element TZD")
		case found:
			rest = rest[len(element.text):]
		default:
			element.text, rest = rest[:1], rest[1:]
		}
		if last := len(m.elements) - 1; !found && last >= 0 && m.elements[last].field == fieldLiteral {
			m.elements[last].text += element.text
		} else {
			m.elements = append(m.elements, element)
		}
	}
	return m, nil
}

// elementsOfWord gives the elements to look for in the word that starts format. Those
// of one or two letters count only in a word made of elements, so "hours" stays text.
func elementsOfWord(format string) []timeElement {
	for format != "" && isLetter(format[0]) {
		element, found := nextTimeElement(format, allTimeElements)
		if !found && format[0] != 'T' {
			return timeElements
		}
		format = format[max(len(element.text), 1):]
	}
	return allTimeElements
}

func nextTimeElement(format string, known []timeElement) (timeElement, bool) {
	for _, e := range known {
		if !hasPrefixFold(format, e.text) {
			continue
		}
		if n := len(e.text); e.field == fieldFraction && n < len(format) && isDigit(format[n]) {
			e.text, e.width = e.text+format[n:n+1], int(format[n]-'0')
		}
		return e, true
	}
	return timeElement{}, false
}

// Elements yields each element's spelling in upper case, or a literal's text, and whether it is a literal.
func (m *TimeModel) Elements() iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for _, e := range m.elements {
			if !yield(e.text, e.field == fieldLiteral) {
				return
			}
		}
	}
}

// Format prints a Date, Time or Timestamp.
func (m *TimeModel) Format(v Value, s *Settings) string {
	t := Clock(v, s.Zone)
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	out := make([]byte, 0, 40)
	for _, e := range m.elements {
		switch e.field {
		case fieldLiteral:
			out = append(out, e.text...)
		case fieldYear:
			// There is no year 0: before year 1 comes 1 BC.
			out = appendPadded(out, max(year, 1-year), e.width)
		case fieldISOYear:
			out = appendPadded(out, year, e.width)
		case fieldShortYear:
			out = appendPadded(out, max(year, 1-year)%100, e.width)
		case fieldMonth:
			out = appendPadded(out, int(month), e.width)
		case fieldMonthName:
			out = appendName(out, month.String(), e.width)
		case fieldDay:
			out = appendPadded(out, day, e.width)
		case fieldWeekday:
			out = appendName(out, t.Weekday().String(), e.width)
		case fieldHour:
			out = appendPadded(out, hour, e.width)
		case fieldHour12:
			out = appendPadded(out, (hour+11)%12+1, e.width)
		case fieldMeridiem:
			out = appendName(out, [...]string{"AM", "PM"}[hour/12], e.width)
		case fieldMinute:
			out = appendPadded(out, minute, e.width)
		case fieldSecond:
			out = appendPadded(out, second, e.width)
		case fieldFraction:
			out = appendPadded(out, t.Nanosecond(), types.MaxTimeScale)[:len(out)+e.width]
		case fieldOffset:
			out = appendOffset(out, t, e)
		}
	}
	return string(out)
}

func appendPadded(out []byte, n, width int) []byte {
	if n < 0 {
		out, n = append(out, '-'), -n
	}
	for digits := width - 1; digits > 0 && uint64(n) < powersOfTen[digits].lo; digits-- {
		out = append(out, '0')
	}
	return strconv.AppendInt(out, int64(n), 10)
}

func appendName(out []byte, name string, width int) []byte {
	if width > 0 {
		name = name[:width]
	}
	return append(out, name...)
}

func appendOffset(out []byte, t time.Time, e timeElement) []byte {
	_, seconds := t.Zone()
	switch {
	case seconds == 0:
		return append(out, 'Z')
	case seconds < 0:
		out, seconds = append(out, '-'), -seconds
	default:
		out = append(out, '+')
	}
	if out = appendPadded(out, seconds/3600, 2); e.width == 2 {
		return out
	}
	if strings.Contains(e.text, ":") {
		out = append(out, ':')
	}
	return appendPadded(out, seconds/60%60, 2)
}
