package duckdb

import (
	"fmt"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// sinkWriter writes the SQL that gives one column its stored form.
type sinkWriter struct {
	*lower.Context
	// failure heads the message of a value that does not fit.
	failure string
}

var (
	variantType = types.Of(types.Variant)
	textType    = types.VarcharOf(types.MaxVarcharLength)
)

func (w sinkWriter) stored(sql string, t types.Type, c plan.SinkColumn) string {
	return w.Let([]string{sql}, func(names []string) string {
		if !t.IsJSON() {
			return w.scalar(names[0], t, c)
		}
		return "CASE WHEN " + names[0] + " IS NOT NULL THEN " + w.nested(names[0], t, c) + " END"
	})
}

func (w sinkWriter) scalar(x string, t types.Type, c plan.SinkColumn) string {
	checked := func(misfit, stored, physical string, code sqlerr.Code, format string) string {
		fail := w.Call(&lower.Kernel{Args: []types.Type{t}, Result: textType, Row: func(args []value.Value) (value.Value, error) {
			return nil, code.New("%s"+format, w.failure, value.Format(args[0], t, w.Settings))
		}}, x)
		return fmt.Sprintf("CASE WHEN %s THEN CAST(%s AS %s) ELSE CAST(%s AS %[3]s) END", misfit, fail, physical, stored)
	}
	const outOfRange = "Numeric value '%s' is out of range"
	switch {
	case c.Storage == plan.Int32:
		return checked(x+" NOT BETWEEN -2147483648 AND 2147483647", x, "INTEGER", sqlerr.NumberOutOfRange, outOfRange)
	case c.Storage == plan.Int64:
		return x
	case c.Storage == plan.Float32:
		return checked(fmt.Sprintf("%s IS NOT NULL AND TRY_CAST(%[1]s AS FLOAT) IS NULL", x), x, "FLOAT", sqlerr.NumberOutOfRange, outOfRange)
	case c.Storage == plan.Fixed:
		return checked(fmt.Sprintf("octet_length(%s) <> %d", x, c.Length), x, "BLOB", sqlerr.StringTooLong,
			fmt.Sprintf("Binary value '%%s' is not exactly %d bytes long", c.Length))
	case t.Kind == types.Number:
		return "CAST(" + x + " AS " + lower.Decimal(t) + ")"
	case t.Kind == types.UUID:
		return "CAST(" + x + " AS UUID)"
	case t.Kind == types.Time:
		return "(" + x + " // 1000)"
	case t.IsTimestamp() && t.Scale == types.MaxTimeScale:
		nanos := lower.EpochNanos(x, t)
		return checked(nanos+" NOT BETWEEN -9223372036854775808 AND 9223372036854775807", nanos, "BIGINT", sqlerr.NumberOutOfRange,
			"Timestamp '%s' is out of range for nanoseconds, which reach from 1677 to 2262")
	}
	return x
}

// nested takes apart a JSON value that is not NULL.
func (w sinkWriter) nested(x string, t types.Type, c plan.SinkColumn) string {
	var members []string
	switch t.Kind {
	case types.Array:
		return w.eachLine(x, value.JSON.Elements, func(line string) string { return w.member(line, *t.Elem, c.Members[0]) })
	case types.Map:
		return "map_from_entries(" + w.eachLine(x, entryLines, func(line string) string {
			return fmt.Sprintf("struct_pack(k := %s, v := %s)", w.member("split_part("+line+", chr(9), 1)", *t.Key, c.Members[0]),
				w.member("split_part("+line+", chr(9), 2)", *t.Elem, c.Members[1]))
		}) + ")"
	case types.Object:
		for i, field := range t.Fields {
			if c.Members[i].Storage != plan.Omitted {
				text := w.onJSON(x, textType, func(j value.JSON) (value.Value, error) { return string(j.Get(field.Name)), nil })
				members = append(members, fmt.Sprintf("m%d := %s", i, w.member(text, field.Type, c.Members[i])))
			}
		}
	default:
		for i, part := range c.Parts {
			members = append(members, fmt.Sprintf("m%d := %s", i, w.onJSON(x, types.Of(types.Binary), func(j value.JSON) (value.Value, error) {
				data, err := part(j)
				if err != nil {
					return nil, sqlerr.From(err).Prefixed(w.failure)
				}
				return data, nil
			})))
		}
	}
	return "struct_pack(" + commas(members) + ")"
}

func (w sinkWriter) onJSON(x string, result types.Type, f func(value.JSON) (value.Value, error)) string {
	return w.Call(&lower.Kernel{Args: []types.Type{variantType}, Result: result, Row: func(args []value.Value) (value.Value, error) {
		return f(args[0].(value.JSON))
	}}, x)
}

// eachLine returns a list with an item for each piece of x. The pieces cross from Go as lines, since JSON text holds no line break.
func (w sinkWriter) eachLine(x string, pieces func(value.JSON) []value.JSON, item func(line string) string) string {
	lines := w.onJSON(x, textType, func(j value.JSON) (value.Value, error) {
		var text strings.Builder
		for _, piece := range pieces(j) {
			text.WriteString(string(piece) + "\n")
		}
		return text.String(), nil
	})
	line := w.Name()
	return fmt.Sprintf("list_transform(array_slice(string_split(%s, chr(10)), 1, -2), lambda %s: %s)", lines, line, item(line))
}

// entryLines returns each key and value of an object, with a tab between them.
func entryLines(j value.JSON) (lines []value.JSON) {
	for _, member := range j.Members() {
		lines = append(lines, value.ToJSON(member.Key)+"\t"+member.Value)
	}
	return lines
}

// member stores a member of a structured value, given as JSON text.
func (w sinkWriter) member(text string, t types.Type, c plan.SinkColumn) string {
	sql := w.Fill(fmt.Sprintf("CASE WHEN $1 NOT IN (%s, %s) THEN $1 END", lower.String(string(value.JSONNull)), lower.String(string(value.JSONUndefined))), text)
	if !t.IsJSON() {
		sql = w.CastFor(w.failure, sql, variantType, t)
	}
	return w.stored(sql, t, c)
}
