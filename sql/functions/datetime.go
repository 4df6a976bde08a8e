package functions

import (
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/calendar"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

var (
	// partName is the name of a date or time part, which Call.part reads.
	partName = only(types.Varchar).constant()
	// dated is a DATE or a timestamp, and temporal is those or a TIME.
	dated    = asTimestampUnless(types.Date)
	temporal = asTimestampUnless(types.Date, types.Time)
	interval = only(types.IntervalDayTime, types.IntervalYearMonth)
)

// asTimestampUnless accepts timestamps and these kinds as they are, and reads text as an NTZ.
func asTimestampUnless(kinds ...types.Kind) Param {
	return Param{accept: func(arg plan.Expr, env *Env) (types.Type, int) {
		switch t := arg.Type(); {
		case slices.Contains(kinds, t.Kind):
			return t, 0
		case t.Kind == types.Number:
			return t, -1
		}
		return acceptTimestamp(arg, env)
	}}
}

// part returns the part that argument i names. Result has checked it.
func (c *Call) part(i int) calendar.Part {
	name, _ := c.Const(i).(string)
	part, _ := calendar.ParsePart(name)
	return part
}

// checkPart refuses argument i unless it names an allowed part. A TIME has only the parts of a clock.
func (c *Call) checkPart(i int, of types.Type, allowed func(calendar.Part) bool) error {
	name, _ := c.Const(i).(string)
	switch part, ok := calendar.ParsePart(name); {
	case !ok:
		return sqlerr.InvalidDateTimePart.New("['%s'] is not a valid date/time component for function %s.", name, c.Name)
	case !allowed(part) || of.Kind == types.Time && !part.IsClockUnit():
		return sqlerr.InvalidDateTimePart.New(
			"['%s'] is not a valid date/time component for function %s and type %s.", name, c.Name, of.Kind)
	}
	return nil
}

func init() {
	define(dateTimeFamily,
		Function{
			Name: "DATEADD", Aliases: []string{"TIMEADD", "TIMESTAMPADD"}, Args: "part, n, x", Words: []int{0},
			Doc: "x moved by n units. A DATE becomes a timestamp if the unit is smaller than a day.",
			Examples: []Example{
				{"DATEADD(month, 1, '2032-01-31'::DATE)", "2032-02-29"}, {"DATEADD(hour, 7, '20:15'::TIME)", "03:15:00"},
			},
			Overloads: []Overload{{
				Params: params(partName, integer, temporal), Result: dateAddType, SQL: dateAddSQL,
				Go: func(c *Call) lower.RowFunc {
					unit := c.part(0)
					return func(args []value.Value) (value.Value, error) {
						return calendar.Add(args[2], unit, intOf(args[1]), c.Env.Settings)
					}
				},
			}},
		},
		Function{
			Name: "ADD_MONTHS", Args: "x, n", Doc: "x moved by n months. The last day of a month goes to the last day of another.",
			Examples: []Example{{"ADD_MONTHS('2031-02-28'::DATE, 2)", "2031-04-30"}},
			Overloads: []Overload{{
				Params: params(dated, integer), Result: like(0),
				Go: func(c *Call) lower.RowFunc {
					return func(args []value.Value) (value.Value, error) {
						return calendar.AddMonths(args[0], intOf(args[1]), c.Env.Settings)
					}
				},
			}},
		},
		Function{
			Name: "DATEDIFF", Aliases: []string{"TIMEDIFF", "TIMESTAMPDIFF"}, Args: "part, from, to", Words: []int{0},
			Doc:      "How many boundaries of the unit lie between two dates, times or timestamps.",
			Examples: []Example{{"DATEDIFF(month, '2031-05-31'::DATE, '2031-06-01'::DATE)", "1"}},
			Overloads: []Overload{{
				Params: params(partName, anything, anything), Result: dateDiffType, SQL: dateDiffSQL,
				Go: func(c *Call) lower.RowFunc {
					unit := c.part(0)
					return func(args []value.Value) (value.Value, error) {
						return calendar.Diff(args[1], args[2], unit, c.Env.Settings), nil
					}
				},
			}},
		},
		Function{
			Name: "MONTHS_BETWEEN", Args: "a, b", Doc: "The months from b to a, counting 31 days to a part month.",
			Examples: []Example{{"MONTHS_BETWEEN('2031-08-20'::DATE, '2031-05-10'::DATE)", "3.322581"}},
			Overloads: []Overload{{
				Params: params(dated, dated), Result: returns(types.NumberOf(27, 6)),
				Go: func(c *Call) lower.RowFunc {
					return func(args []value.Value) (value.Value, error) {
						return calendar.MonthsBetween(value.Clock(args[0], c.Env.Zone), value.Clock(args[1], c.Env.Zone), c.Typ.Scale)
					}
				},
			}},
		},
		Function{
			Name: "DATE_TRUNC", Args: "part, x", Words: []int{0}, Doc: "The start of the period that holds x, in x's type.",
			Examples: []Example{{"DATE_TRUNC(quarter, '2031-08-20'::DATE)", "2031-07-01"}},
			Overloads: []Overload{{
				Params: params(partName, temporal), Result: dateTruncType, SQL: dateTruncSQL,
				Go: func(c *Call) lower.RowFunc {
					period := c.part(0)
					return func(args []value.Value) (value.Value, error) {
						return calendar.Truncate(args[1], period, c.Env.Settings), nil
					}
				},
			}},
		},
		Function{
			Name: "TIME_SLICE", Args: "x, length, part [, 'START' | 'END']",
			Doc:      "The start or the end of the slice that holds x, of those of equal length counted from 1970.",
			Examples: []Example{{"TIME_SLICE('2031-08-20 10:47:00'::TIMESTAMP_NTZ, 15, 'minute', 'END')", "2031-08-20 11:00:00"}},
			Overloads: []Overload{{
				Params: params(only(types.TimestampNTZ, types.Date), integer.constant(), partName, text.constant().or("START")),
				Result: timeSliceType, SQL: timeSliceSQL,
				Go: func(c *Call) lower.RowFunc {
					unit, end := c.part(2), slicesToEnd(c)
					return func(args []value.Value) (value.Value, error) {
						return calendar.Slice(args[0], intOf(args[1]), unit, end, c.Env.Settings)
					}
				},
			}},
		},
		Function{
			Name: "LAST_DAY", Args: "date [, part]", Words: []int{1}, Doc: "The last day of the month, or other period, that holds the date.",
			Examples: []Example{{"LAST_DAY('2032-02-10'::DATE)", "2032-02-29"}},
			Overloads: []Overload{{
				Params: params(date, partName.or("month")),
				Result: func(c *Call) (types.Type, error) {
					return dateType, c.checkPart(1, dateType, func(p calendar.Part) bool { return p.IsPeriod() && !p.IsClockUnit() })
				},
				SQL: func(l *Lowering) string {
					if l.part(1) != calendar.Month {
						return ""
					}
					return l.fill("last_day($1)")
				},
				Go: func(c *Call) lower.RowFunc {
					period := c.part(1)
					return func(args []value.Value) (value.Value, error) {
						return calendar.LastDay(args[0].(value.Date), period, c.Env.Settings), nil
					}
				},
			}},
		},
		Function{
			Name: "NEXT_DAY", Args: "date, weekday", Doc: "The first such weekday after the date.",
			Examples:  []Example{{"NEXT_DAY('2031-08-20'::DATE, 'Monday')", "2031-08-25"}},
			Overloads: weekdaySearch(calendar.NextDay),
		},
		Function{
			Name: "PREVIOUS_DAY", Args: "date, weekday", Doc: "The last such weekday before the date.",
			Examples:  []Example{{"PREVIOUS_DAY('2031-08-20'::DATE, 'we')", "2031-08-13"}},
			Overloads: weekdaySearch(calendar.PreviousDay),
		},
		Function{
			Name: "CONVERT_TIMEZONE", Args: "[from_zone,] to_zone, timestamp",
			Doc: "The same instant in another zone: an NTZ if from_zone is given, and otherwise a TIMESTAMP_TZ.",
			Examples: []Example{
				{"CONVERT_TIMEZONE('UTC', 'Asia/Kathmandu', '2031-08-20 12:00'::TIMESTAMP_NTZ)", "2031-08-20 17:45:00"},
				{"CONVERT_TIMEZONE('Europe/Oslo', '2031-08-20 12:00 +0000'::TIMESTAMP_TZ)", "2031-08-20 14:00:00 +0200"},
			},
			Overloads: []Overload{
				{Params: params(text, text, timestamp), Result: wallConversionType, Go: row(convertWallClock)},
				{Params: params(text, kind(types.TimestampTZ)), Result: returns(types.Of(types.TimestampTZ)), Go: row(convertInstant)},
			},
		},
	)
}

// nanosecondType returns a timestamp or TIME of scale 9, narrowed if its values are whole microseconds.
func nanosecondType(k types.Kind, micros bool) types.Type {
	if micros {
		return types.Of(k).Narrowed()
	}
	return types.Of(k)
}

func dateAddType(c *Call) (types.Type, error) {
	if err := c.checkPart(0, c.ArgType(2), calendar.Part.IsUnit); err != nil {
		return types.Type{}, err
	}
	if c.ArgType(2).Kind == types.Date && c.part(0).IsClockUnit() {
		c.Args[2] = c.Env.Convert(c.Args[2], nanosecondType(types.TimestampNTZ, true))
	}
	t := c.ArgType(2)
	return nanosecondType(t.Kind, t.FitsMicros() && c.part(0) != calendar.Nanosecond), nil
}

// unifyTemporal brings two arguments to one kind. Text takes the kind of what it meets, but keeps its time of day beside a DATE.
func unifyTemporal(c *Call, i, j int) error {
	common := types.Date
	for _, t := range []types.Type{c.ArgType(i), c.ArgType(j)} {
		switch {
		case t.Kind == types.Time || t.IsTimestamp():
			common = max(common, t.Kind)
		case t.Kind != types.Date && t.Kind != types.Null && t.Kind != types.Varchar && t.Kind != types.Variant:
			return argumentTypes(c.Call)
		}
	}
	if common == types.Date && (c.ArgType(i).Kind != types.Date || c.ArgType(j).Kind != types.Date) {
		common = types.TimestampNTZ
	}
	if types.Coercion(c.ArgType(i).Kind, common) < 0 || types.Coercion(c.ArgType(j).Kind, common) < 0 {
		return argumentTypes(c.Call)
	}
	for _, at := range []int{i, j} {
		if t := c.ArgType(at); t.Kind != common {
			c.Args[at] = c.Env.Convert(c.Args[at], nanosecondType(common, t.Kind == types.Date || t.FitsMicros()))
		}
	}
	return nil
}

func dateDiffType(c *Call) (types.Type, error) {
	if err := unifyTemporal(c, 1, 2); err != nil {
		return types.Type{}, err
	}
	t := types.Of(types.Number)
	if unit := c.part(0); unit <= calendar.Hour {
		t = types.NumberOf(9, 0)
	} else if unit <= calendar.Millisecond {
		t = countType
	}
	return t, c.checkPart(0, c.ArgType(1), calendar.Part.IsUnit)
}

func dateTruncType(c *Call) (types.Type, error) {
	t := c.ArgType(1)
	if t.Scale > 6 && c.part(0) != calendar.Nanosecond {
		t = t.Narrowed()
	}
	return t, c.checkPart(0, t, calendar.Part.IsPeriod)
}

func slicesToEnd(c *Call) bool {
	side, _ := c.Const(3).(string)
	return strings.EqualFold(side, "END")
}

func timeSliceType(c *Call) (types.Type, error) {
	t, smallest := c.ArgType(0), calendar.Second
	if t.Kind == types.Date {
		smallest = calendar.Day
	} else if t.Scale > 6 {
		t = t.Narrowed()
	}
	if c.Const(1) == nil || intOf(c.Const(1)) < 1 {
		return t, sqlerr.InvalidOptionValue.New("The slice length of TIME_SLICE must be an integer of at least 1.")
	}
	if side, _ := c.Const(3).(string); !slicesToEnd(c) && !strings.EqualFold(side, "START") {
		return t, sqlerr.InvalidOptionValue.New("invalid value '%s' for the last argument of TIME_SLICE: it must be 'START' or 'END'", side)
	}
	return t, c.checkPart(2, t, func(p calendar.Part) bool { return p <= smallest })
}

func weekdaySearch(find func(value.Date, time.Weekday) value.Date) []Overload {
	return []Overload{{Params: params(date, text), Result: returns(dateType), Go: row(func(args []value.Value) (value.Value, error) {
		name := strings.TrimLeft(args[1].(string), " ")
		for day := time.Sunday; day <= time.Saturday; day++ {
			if len(name) >= 2 && strings.EqualFold(name[:2], day.String()[:2]) {
				return find(args[0].(value.Date), day), nil
			}
		}
		return nil, sqlerr.InvalidArgument.New("Invalid day of week: '%s'", args[1])
	})}}
}

func wallConversionType(c *Call) (types.Type, error) {
	t := nanosecondType(types.TimestampNTZ, c.ArgType(2).FitsMicros())
	c.Args[2] = c.Env.Convert(c.Args[2], t)
	return t, nil
}

func convertWallClock(args []value.Value) (value.Value, error) {
	from, err := value.LoadZone(args[0].(string))
	if err != nil {
		return nil, err
	}
	to, err := value.LoadZone(args[1].(string))
	if err != nil {
		return nil, err
	}
	return value.TimestampOf(types.TimestampNTZ, value.InZone(value.Clock(args[2], nil), from).In(to)), nil
}

func convertInstant(args []value.Value) (value.Value, error) {
	to, err := value.LoadZone(args[0].(string))
	if err != nil {
		return nil, err
	}
	return value.TimestampOf(types.TimestampTZ, value.Clock(args[1], nil).In(to)), nil
}
