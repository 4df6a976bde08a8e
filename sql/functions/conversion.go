package functions

import (
	"fmt"
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// formatModel is a format argument. Nothing converts to it, so a number in its place is a scale or a precision.
var formatModel = only(types.Varchar)

func init() {
	define(conversionFamily,
		Function{
			Name: "TO_CHAR", Aliases: []string{"TO_VARCHAR"}, Args: "x [, format]",
			Doc:      "x as text, by a number, date and time, or binary format.",
			Examples: []Example{{"TO_CHAR(-6120.5, 'FM$9,999.00')", "-$6,120.50"}, {"TO_CHAR('2033-09-02'::DATE, 'DY DD MMMM')", "Fri 02 September"}},
			Overloads: []Overload{
				{Params: params(anything), Rewrite: castTo(types.Varchar, false)},
				{Params: params(only(types.Number, types.Float), text), Result: returns(textType), Go: row(printNumber)},
				{
					Params: params(only(types.Date, types.Time, types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ), text),
					Result: returns(textType), SQL: printTimeSQL, Go: printTime,
				},
				{Params: params(only(types.Binary), text), Result: returns(textType), Go: row(func(args []value.Value) (value.Value, error) {
					return value.FormatBinary(args[0].([]byte), args[1].(string))
				})},
			},
		},
		Function{
			Name: "TO_VARIANT", Args: "x", Doc: "x as a VARIANT, which remembers its type.",
			Examples:  []Example{{"TO_VARIANT('quay')", `"quay"`}},
			Overloads: []Overload{{Params: params(anything), Rewrite: castTo(types.Variant, false)}},
		},
		Function{
			Name: "TO_ARRAY", Args: "x", Doc: "x if it is an array, and otherwise an array of x alone.",
			Examples:  []Example{{"TO_ARRAY(7)", "[7]"}},
			Overloads: []Overload{{Params: params(anything), Rewrite: castTo(types.Array, false)}},
		},
		Function{
			Name: "TO_OBJECT", Args: "x", Doc: "The object that a VARIANT, a structured OBJECT or a MAP holds.",
			Examples:  []Example{{"TO_OBJECT({'deck': 2}::VARIANT)", `{"deck":2}`}},
			Overloads: []Overload{{Params: params(anything), Rewrite: castTo(types.Object, false)}},
		},
		Function{
			Name: "DATE", Args: "x [, format]", Doc: "As TO_DATE. It also takes a number, as a count from 1970.",
			Examples: []Example{{"DATE(864000)", "1970-01-11"}},
			Overloads: rewriteAs(params(anything, formatModel.optional()), func(c *Call) plan.Expr {
				if c.ArgType(0).Kind == types.Number {
					c.Args[0] = c.cast(c.Args[0], textType)
				}
				return c.apply("TO_DATE", c.Args...)
			}),
		},
		Function{
			Name: "TIME", Args: "x", Doc: "As TO_TIME, without a format.",
			Examples:  []Example{{"TIME('6:05 PM')", "18:05:00"}},
			Overloads: []Overload{{Params: params(anything), Rewrite: castTo(types.Time, false)}},
		},
	)
	define("", fieldCast("RENAME FIELDS", true), fieldCast("ADD FIELDS", false))

	defineWithTry(Function{
		Name: "TO_BOOLEAN", Args: "x", Doc: "A word such as yes or off, or a number, as a BOOLEAN.",
		Examples: []Example{{"TO_BOOLEAN('No')", "false"}},
	}, plainConversion(types.Boolean))
	defineWithTry(Function{
		Name: "TO_UUID", Args: "text", Doc: "Text of 8-4-4-4-12 hexadecimal digits as a UUID.",
		Examples: []Example{{"TO_UUID('0A1B2C3D-0000-4000-8000-00000000BEEF')", "0a1b2c3d-0000-4000-8000-00000000beef"}},
	}, plainConversion(types.UUID))
	defineWithTry(Function{
		Name: "TO_BINARY", Args: "text [, format]", Doc: "The bytes that text spells in HEX, BASE64 or UTF-8.",
		Examples: []Example{{"TO_BINARY('AQI=', 'BASE64')", "0102"}},
	}, formattedConversion(types.Binary, func(_ *Call, text, format string) (value.Value, error) { return value.ParseBinary(text, format) }))
	defineWithTry(Function{
		Name: "TO_DOUBLE", Args: "x [, format]", Doc: "x as a FLOAT.",
		Examples: []Example{{"TO_DOUBLE('2.5e3')", "2500"}},
	}, formattedConversion(types.Float, readNumber))
	defineWithTry(Function{
		Name: "TO_NUMBER", Aliases: []string{"TO_DECIMAL", "TO_NUMERIC"}, Args: "x [, format] [, precision [, scale]]",
		Doc:      "x rounded to a NUMBER, by default of 38 digits and no fraction.",
		Examples: []Example{{"TO_NUMBER('1,204.56-', '9,999.99MI', 6, 1)", "-1204.6"}},
	}, numberConversion)
	defineWithTry(Function{
		Name: "TO_DATE", Args: "x [, format]", Doc: "Text or a timestamp as a DATE.",
		Examples: []Example{{"TO_DATE('2.9.33', 'DD.MM.YY')", "2033-09-02"}},
	}, formattedConversion(types.Date, readTime))
	defineWithTry(Function{
		Name: "TO_TIME", Args: "x [, format]", Doc: "Text or a timestamp as a TIME.",
		Examples: []Example{{"TO_TIME('1805', 'HH24MI')", "18:05:00"}},
	}, formattedConversion(types.Time, readTime))

	const timestampArgs = "x [, format] | seconds [, scale]"
	defineWithTry(Function{
		Name: "TO_TIMESTAMP", Args: timestampArgs, Doc: "x as a timestamp of the type that TIMESTAMP_TYPE_MAPPING names.",
		Examples: []Example{{"TO_TIMESTAMP(90500, 3)", "1970-01-01 00:01:30.5"}},
	}, func(bool) []Overload {
		return rewriteAs(params(anything, anything.optional()), func(c *Call) plan.Expr {
			return c.apply(c.Name+c.Env.TimestampKind.String()[len("TIMESTAMP"):], c.Args...)
		})
	})
	for k, example := range map[types.Kind]string{
		types.TimestampNTZ: "2033-09-02 10:00:00",
		types.TimestampLTZ: "2033-09-02 01:00:00 -0700",
		types.TimestampTZ:  "2033-09-02 10:00:00 +0200",
	} {
		name := "TO_" + k.String()
		defineWithTry(Function{
			Name: name, Args: timestampArgs, Doc: "Text, a date, a timestamp or a count from 1970 as a " + k.String() + ".",
			Examples: []Example{{name + "('2033-09-02 10:00 +02:00')", example}},
		}, func(try bool) []Overload {
			overloads := formattedConversion(k, readTime)(try)
			if try {
				return overloads
			}
			return append(epochConversions(k), overloads...)
		})
	}
}

// fieldCast is a CAST between structured objects with different keys. Its second argument is a NULL of the new type.
func fieldCast(name string, rename bool) Function {
	caster := func(c *Call) func(value.Value) (value.Value, error) {
		return value.FieldCaster(c.ArgType(0), c.ArgType(1), rename, c.Env.Settings)
	}
	return Function{Name: name, Overloads: []Overload{{
		Params: params(anything, anything), SeesNulls: true,
		Result: func(c *Call) (types.Type, error) {
			if caster(c) == nil {
				return types.Type{}, sqlerr.InvalidType.New("invalid type [CAST(%s AS %s %s)]", c.ArgType(0), c.ArgType(1), name)
			}
			return c.ArgType(1), nil
		},
		Go: func(c *Call) lower.RowFunc {
			convert := caster(c)
			return func(args []value.Value) (value.Value, error) { return convert(args[0]) }
		},
	}}}
}

// defineWithTry defines a conversion, and its TRY_ twin, which takes text alone.
func defineWithTry(f Function, overloads func(try bool) []Overload) {
	twin := Function{
		Name: "TRY_" + f.Name, Args: f.Args, Overloads: overloads(true),
		Doc:      "As " + f.Name + " on text, but NULL for text that does not convert.",
		Examples: []Example{{"TRY_" + f.Name + "('neither')", "NULL"}},
	}
	for _, alias := range f.Aliases {
		twin.Aliases = append(twin.Aliases, "TRY_"+alias)
	}
	f.Overloads = overloads(false)
	define(conversionFamily, f, twin)
}

func castTo(k types.Kind, try bool) func(*Call) (plan.Expr, error) {
	return func(c *Call) (plan.Expr, error) { return c.Env.Cast(c.Args[0], types.Of(k), try) }
}

func plainConversion(k types.Kind) func(try bool) []Overload {
	return func(try bool) []Overload { return []Overload{{Params: params(anything), Rewrite: castTo(k, try)}} }
}

// textReader reads text by a format, as a value of the call's type.
type textReader func(c *Call, text, format string) (value.Value, error)

func readNumber(c *Call, text, format string) (value.Value, error) {
	return value.ParseNumber(text, format, c.Typ)
}

func readTime(c *Call, text, format string) (value.Value, error) {
	return value.ParseTime(text, format, c.Typ.Kind, c.Env.Settings)
}

func formattedConversion(k types.Kind, read textReader) func(try bool) []Overload {
	return func(try bool) []Overload {
		return append(plainConversion(k)(try), byFormat(returns(types.Of(k)), read, try))
	}
}

// byFormat is the overload on text and a format. With try, bad text gives NULL, but a bad format still fails.
func byFormat(result resultFunc, read textReader, try bool, more ...Param) Overload {
	source := text
	if try {
		source = only(types.Varchar)
	}
	return Overload{Params: slices.Concat(params(source, formatModel), more), Result: result, Go: func(c *Call) lower.RowFunc {
		return func(args []value.Value) (value.Value, error) {
			v, err := read(c, args[0].(string), args[1].(string))
			if err != nil && try && !sqlerr.FormatInvalid.Is(err) && !sqlerr.UnsupportedFeature.Is(err) {
				return nil, nil
			}
			return v, err
		}
	}}
}

func numberConversion(try bool) []Overload {
	size := only(types.Number).constant().optional()
	return []Overload{
		{Params: params(anything, size, size), Rewrite: func(c *Call) (plan.Expr, error) {
			t, err := sizedNumber(c, 1)
			if err != nil {
				return nil, err
			}
			return c.Env.Cast(c.Args[0], t, try)
		}},
		byFormat(func(c *Call) (types.Type, error) { return sizedNumber(c, 2) }, readNumber, try, size, size),
	}
}

// sizedNumber reads an optional precision and scale, starting at argument i.
func sizedNumber(c *Call, i int) (t types.Type, err error) {
	t = types.Of(types.Number)
	if i < len(c.Args) {
		t.Precision, err = c.sizeArgument(i, "precision", 1, types.MaxPrecision)
	}
	if i+1 < len(c.Args) && err == nil {
		t.Scale, err = c.sizeArgument(i+1, "scale", 0, min(t.Precision, types.MaxScale))
	}
	return t, err
}

// epochConversions read a count from 1970. The result keeps the count's digits of fraction.
func epochConversions(k types.Kind) []Overload {
	count := Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
		if t := arg.Type(); t.Kind == types.Number {
			return t, 0
		}
		return types.NumberOf(types.MaxPrecision, types.MaxTimeScale), types.Coercion(arg.Type().Kind, types.Number)
	}}
	return []Overload{
		{Params: params(only(types.Number)), Rewrite: func(c *Call) (plan.Expr, error) {
			return c.apply(c.Name, c.Args[0], literal(0)), nil
		}},
		{
			Params: params(count, only(types.Number).constant()), SQL: epochSQL,
			Result: func(c *Call) (types.Type, error) {
				scale, err := c.sizeArgument(1, "scale", 0, types.MaxTimeScale)
				return types.TimeOf(k, min(scale+c.ArgType(0).Scale, types.MaxTimeScale)), err
			},
			Go: func(c *Call) lower.RowFunc {
				return func(args []value.Value) (value.Value, error) {
					return value.FromEpoch(args[0].(value.Decimal), int(intOf(args[1])), k, c.Env.Zone)
				}
			},
		},
	}
}

func epochSQL(l *Lowering) string {
	if !l.Typ.FitsMicros() || l.ArgType(0).Scale > 0 {
		return ""
	}
	limit := fmt.Sprint(value.MaxEpochSeconds) + powerOfTenSQL(l.Typ.Scale)[1:]
	return nativeWhere("$1 BETWEEN -"+limit+" AND "+limit, "make_timestamp(CAST($1 AS BIGINT) * "+powerOfTenSQL(6-l.Typ.Scale)+")")(l)
}

func printNumber(args []value.Value) (value.Value, error) {
	model, err := value.CompileNumberModel(args[1].(string))
	if err != nil {
		return nil, err
	}
	return model.Format(args[0]), nil
}

func printTimeSQL(l *Lowering) string {
	format, _ := l.Const(1).(string)
	attempt := l.Out.AttemptedFormat(l.ArgType(0), format)
	if attempt == "" {
		return ""
	}
	return l.Out.Let(l.SQL, func(x []string) string { return "coalesce(" + l.Out.Fill(attempt, x[0]) + ", " + l.inGo(x...) + ")" })
}

func printTime(c *Call) lower.RowFunc {
	return func(args []value.Value) (value.Value, error) {
		model, err := value.CompileTimeModel(args[1].(string))
		if err != nil {
			return nil, err
		}
		return model.Format(args[0], c.Env.Settings), nil
	}
}
