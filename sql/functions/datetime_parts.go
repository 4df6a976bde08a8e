package functions

import (
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/calendar"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// hasParts is anything that DATE_PART takes.
var hasParts = asTimestampUnless(types.Date, types.Time, types.IntervalYearMonth, types.IntervalDayTime)

func init() {
	define(dateTimeFamily,
		Function{
			Name: "DATE_PART", Aliases: []string{"EXTRACT"}, Args: "part, x", Words: []int{0},
			Doc:      "One part of a date, a time, a timestamp or an interval.",
			Examples: []Example{{"DATE_PART(epoch_second, '1970-01-02 00:01'::TIMESTAMP_NTZ)", "86460"}},
			Overloads: []Overload{{
				Params: params(partName, hasParts), Result: datePartType, SQL: datePartSQL,
				Go: func(c *Call) lower.RowFunc {
					part := c.part(0)
					return func(args []value.Value) (value.Value, error) {
						return calendar.Extract(args[1], part, c.Env.Settings), nil
					}
				},
			}},
		},
		partFunction(calendar.Year, "The year.", "2033"),
		partFunction(calendar.Quarter, "The quarter of the year, from 1 to 4.", "1"),
		partFunction(calendar.Month, "The month, from 1 to 12.", "1"),
		partFunction(calendar.Day, "The day of the month.", "2", "DAYOFMONTH"),
		partFunction(calendar.DayOfYear, "The day of the year, from 1 to 366.", "2"),
		partFunction(calendar.DayOfWeek, "The day of the week: from 0 on Sunday, or from 1 on the day that WEEK_START sets.", "0"),
		partFunction(calendar.DayOfWeekISO, "The day of the week, from 1 on Monday.", "7"),
		partFunction(calendar.Week, "The week of the year, under WEEK_START and WEEK_OF_YEAR_POLICY.", "53", "WEEKOFYEAR"),
		partFunction(calendar.WeekISO, "The ISO 8601 week of the year.", "53"),
		partFunction(calendar.YearOfWeek, "The year that the week belongs to, under WEEK_START and WEEK_OF_YEAR_POLICY.", "2032"),
		partFunction(calendar.YearOfWeekISO, "The year that the ISO 8601 week belongs to.", "2032"),
		partFunction(calendar.Hour, "The hour, from 0 to 23.", "14"),
		partFunction(calendar.Minute, "The minute, from 0 to 59.", "25"),
		partFunction(calendar.Second, "The whole second, from 0 to 59.", "36"),
		Function{
			Name: "DAYNAME", Args: "date", Doc: "The first three letters of the weekday's English name.",
			Examples:  []Example{{"DAYNAME('2033-01-02'::DATE)", "Sun"}},
			Overloads: shortName("%a", "Mon"),
		},
		Function{
			Name: "MONTHNAME", Args: "date", Doc: "The first three letters of the month's English name.",
			Examples:  []Example{{"MONTHNAME('2033-09-02'::DATE)", "Sep"}},
			Overloads: shortName("%b", "Jan"),
		},

		Function{
			Name: "DATE_FROM_PARTS", Aliases: []string{"DATEFROMPARTS"}, Args: "year, month, day",
			Doc:      "A date. A month or a day past its range carries over.",
			Examples: []Example{{"DATE_FROM_PARTS(2033, 2, 30)", "2033-03-02"}},
			Overloads: []Overload{{
				Params: params(integer, integer, integer), Result: returns(dateType), SQL: dateFromPartsSQL, Go: fromParts,
			}},
		},
		Function{
			Name: "TIME_FROM_PARTS", Aliases: []string{"TIMEFROMPARTS"}, Args: "hour, minute, second [, nanosecond]",
			Doc:      "A time. A part past its range carries over, and wraps at midnight.",
			Examples: []Example{{"TIME_FROM_PARTS(0, 135, 5)", "02:15:05"}},
			Overloads: []Overload{{
				Params: params(integer, integer, integer, integer.or(0)), Result: returns(types.Of(types.Time)), Go: timeFromParts,
			}},
		},
		Function{
			Name: "TIMESTAMP_FROM_PARTS", Aliases: []string{"TIMESTAMPFROMPARTS"},
			Args:     timestampPartsArgs + " [, zone] | date, time",
			Doc:      "A timestamp of the type that TIMESTAMP_TYPE_MAPPING names.",
			Examples: []Example{{"TIMESTAMP_FROM_PARTS(2033, 1, 2, 14, 25, 36)", "2033-01-02 14:25:36"}},
			Overloads: rewriteAs(params(anything, anything.repeated()), func(c *Call) plan.Expr {
				return c.apply(c.Env.TimestampKind.String()+"_FROM_PARTS", c.Args...)
			}),
		},
		Function{
			Name: "TIMESTAMP_NTZ_FROM_PARTS", Aliases: []string{"TIMESTAMPNTZFROMPARTS"}, Args: timestampPartsArgs + " | date, time",
			Doc:      "A TIMESTAMP_NTZ. A part past its range carries over.",
			Examples: []Example{{"TIMESTAMP_NTZ_FROM_PARTS('2033-01-02'::DATE, '14:25'::TIME)", "2033-01-02 14:25:00"}},
			Overloads: []Overload{timestampFromParts(types.TimestampNTZ), {
				Params: params(date, clock),
				Result: func(c *Call) (types.Type, error) {
					return nanosecondType(types.TimestampNTZ, c.ArgType(1).Scale <= 6), nil
				},
				Go: row(func(args []value.Value) (value.Value, error) {
					midnight := args[0].(value.Date).Time()
					return value.TimestampOf(types.TimestampNTZ, midnight.Add(time.Duration(args[1].(value.Time)))), nil
				}),
			}},
		},
		Function{
			Name: "TIMESTAMP_LTZ_FROM_PARTS", Aliases: []string{"TIMESTAMPLTZFROMPARTS"}, Args: timestampPartsArgs,
			Doc:       "A TIMESTAMP_LTZ, from parts on the session's clock.",
			Examples:  []Example{{"TIMESTAMP_LTZ_FROM_PARTS(2033, 1, 2, 14, 25, 36)", "2033-01-02 14:25:36 -0800"}},
			Overloads: []Overload{timestampFromParts(types.TimestampLTZ)},
		},
		Function{
			Name: "TIMESTAMP_TZ_FROM_PARTS", Aliases: []string{"TIMESTAMPTZFROMPARTS"}, Args: timestampPartsArgs + " [, zone]",
			Doc:      "A TIMESTAMP_TZ, from parts on the clock of a zone, by default the session's.",
			Examples: []Example{{"TIMESTAMP_TZ_FROM_PARTS(2033, 1, 2, 14, 25, 36, 0, 'Asia/Seoul')", "2033-01-02 14:25:36 +0900"}},
			Overloads: []Overload{
				timestampFromParts(types.TimestampTZ), timestampFromParts(types.TimestampTZ, integer, only(types.Varchar)),
			},
		},
	)

}

// partFunction is DATE_PART for one part. Its example is that part of a Sunday in a year's first days.
func partFunction(part calendar.Part, doc, example string, aliases ...string) Function {
	name := strings.ToUpper(part.String())
	return Function{
		Name: name, Aliases: aliases, Args: "x", Doc: doc,
		Examples:  []Example{{name + "('2033-01-02 14:25:36.7'::TIMESTAMP_NTZ)", example}},
		Overloads: rewriteAs(params(hasParts), func(c *Call) plan.Expr { return c.apply("DATE_PART", Text(part.String()), c.Args[0]) }),
	}
}

func datePartType(c *Call) (types.Type, error) {
	of, digits := c.ArgType(1), 2
	switch part := c.part(0); {
	case of.IsInterval():
		digits = 11
	case part == calendar.Nanosecond:
		digits = 9
	case part == calendar.Year || part == calendar.YearOfWeek || part == calendar.YearOfWeekISO || part == calendar.DayOfYear:
		digits = 4
	case part == calendar.EpochSecond || part == calendar.EpochMillisecond:
		digits = 18
	case part == calendar.EpochMicrosecond || part == calendar.EpochNanosecond:
		digits = types.MaxPrecision
	}
	return types.NumberOf(digits, 0), c.checkPart(0, of, func(p calendar.Part) bool { return calendar.Has(of.Kind, p) })
}

// shortName takes the same format in DuckDB's spelling and in Go's.
func shortName(specifier, layout string) []Overload {
	return []Overload{{
		Params: params(date), Result: returns(types.VarcharOf(3)), SQL: native("strftime($1, '" + specifier + "')"),
		Go: row(func(args []value.Value) (value.Value, error) { return args[0].(value.Date).Time().Format(layout), nil }),
	}}
}

const timestampPartsArgs = "year, month, day, hour, minute, second [, nanosecond]"

// timestampFromParts takes six parts, then the given parameters or else an optional nanosecond.
func timestampFromParts(k types.Kind, last ...Param) Overload {
	if last == nil {
		last = params(integer.optional())
	}
	return Overload{
		Params: append(params(integer, integer, integer, integer, integer, integer), last...), Go: fromParts,
		Result: func(c *Call) (types.Type, error) { return nanosecondType(k, len(c.Args) == 6), nil },
	}
}

func fromParts(c *Call) lower.RowFunc {
	return func(args []value.Value) (_ value.Value, err error) {
		var parts calendar.Parts
		zone := c.Env.Zone
		for i, arg := range args {
			if i < len(parts) {
				parts[i] = intOf(arg)
			} else if zone, err = value.LoadZone(arg.(string)); err != nil {
				return nil, err
			}
		}
		return calendar.FromParts(parts, c.Typ.Kind, zone)
	}
}

func timeFromParts(c *Call) lower.RowFunc {
	return func(args []value.Value) (result value.Value, err error) {
		result = value.Time(0)
		for i, unit := range [...]calendar.Part{calendar.Hour, calendar.Minute, calendar.Second, calendar.Nanosecond} {
			if result, err = calendar.Add(result, unit, intOf(args[i]), c.Env.Settings); err != nil {
				return nil, err
			}
		}
		return result, nil
	}
}
