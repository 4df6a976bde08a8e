package lower

import (
	"fmt"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Cast converts sql from one type to another as Snowflake's CAST does.
//
// value.Cast defines every conversion. Native SQL handles the pairs, or the
// values, for which it is known to give the same answer, and Go does the rest,
// every failure included, so that there is one source of messages.
func (c *Context) Cast(sql string, from, to types.Type) string { return c.CastFor("", sql, from, to) }

// CastFor is Cast with context at the head of a failure's message.
func (c *Context) CastFor(context, sql string, from, to types.Type) string {
	return c.cast(sql, from, to, false, context)
}

// TryCast is Cast with NULL for a value that does not convert.
func (c *Context) TryCast(sql string, from, to types.Type) string {
	return c.cast(sql, from, to, true, "")
}

func (c *Context) cast(sql string, from, to types.Type, try bool, context string) string {
	if native := c.infallibleCast(sql, from, to); native != "" {
		return native
	}
	inGo := func(sql string) string {
		purpose := fmt.Sprint("cast", from, from.Narrow, to, to.Narrow, try, context)
		return c.callShared(purpose, func() *Kernel { return castKernel(from, to, try, context, c.Settings) }, sql)
	}
	attempt := c.attemptedCast(from, to)
	if attempt == "" {
		return inGo(sql)
	}
	return c.Let([]string{sql}, func(x []string) string {
		return "coalesce(" + c.Fill(attempt, x...) + ", " + inGo(x[0]) + ")"
	})
}

func castKernel(from, to types.Type, try bool, context string, settings *value.Settings) *Kernel {
	convert := value.Caster(from, to, settings)
	return &Kernel{Args: []types.Type{from}, Result: to, Row: func(args []value.Value) (value.Value, error) {
		v, err := convert(args[0])
		switch {
		case err == nil:
			return v, nil
		case try:
			return nil, nil
		}
		return nil, sqlerr.From(err).Prefixed(context)
	}}
}

// infallibleCast returns native SQL for a conversion that holds for every value, or "".
func (c *Context) infallibleCast(sql string, from, to types.Type) string {
	same := from.Kind == to.Kind
	switch {
	case from.Equal(to):
		return sql
	case from.Kind == types.Null, IsNull(sql, from):
		return As("NULL", to)
	case same && from.Kind == types.Number && holds(to, from),
		from.Kind == types.Boolean && to.IsNumeric() && (to.Kind == types.Float || to.Precision > to.Scale),
		from.Kind == types.Number && to.Kind == types.Float && (from.Scale == 0 || from.Precision <= 15):
		if Physical(from) == Physical(to) {
			return sql
		}
		return As(sql, to)
	case same && (from.Kind == types.Varchar || from.Kind == types.Binary) && to.Length >= from.Length,
		same && from.Kind == types.Time && to.Scale >= from.Scale,
		from.IsJSON() && to.Kind == types.Variant:
		return sql
	case from.Kind == types.Number && to.Kind == types.Varchar && from.Precision > from.Scale && to.Length >= from.Precision+len("-."):
		return As(sql, to)
	case from.Kind == types.Number && to.Kind == types.Boolean:
		return "(" + sql + " <> 0)"
	case to.Kind == types.Variant:
		return c.scalarToJSON(sql, from)
	case from.IsTimestamp() && to.Kind == types.Date:
		return c.Fill(As(c.WallClock("$1", from), to), sql)
	case from.Kind == types.Date && to.Kind == types.TimestampNTZ:
		return c.infallibleCast("CAST("+sql+" AS TIMESTAMP)", types.TimeOf(to.Kind, 0), to)
	case from.IsTimestamp() && (same || from.Kind == types.TimestampTZ && to.Kind == types.TimestampLTZ):
		return c.reshapeTimestamp(sql, from, to)
	}
	return ""
}

// holds reports whether every value of the NUMBER inner is a value of outer.
func holds(outer, inner types.Type) bool {
	return outer.Scale >= inner.Scale && outer.Precision-outer.Scale >= inner.Precision-inner.Scale &&
		(!outer.FitsInt64() || inner.FitsInt64())
}

// reshapeTimestamp moves an instant between physical forms, if no digit of a microsecond is lost.
func (c *Context) reshapeTimestamp(sql string, from, to types.Type) string {
	switch {
	case to.Scale < from.Scale && (to.Scale < 6 || to.Scale > 6 && !from.FitsMicros() || to.Kind == types.TimestampTZ):
		return ""
	case to.FitsMicros():
		return Micros(sql, from)
	case Physical(from) == Physical(to):
		return sql
	}
	return c.Fill("CASE WHEN $1 IS NOT NULL THEN "+Timestamp(to, Micros("$1", from), Nanos("$1", from), "")+" END", sql)
}

func (c *Context) scalarToJSON(sql string, from types.Type) string {
	if from.Kind == types.Boolean || from.FitsInt64() {
		return "CAST(" + sql + " AS VARCHAR)"
	}
	return ""
}

// numberSQL converts sql by DuckDB's rules, giving NULL for what the NUMBER cannot hold.
func numberSQL(sql string, to types.Type) string {
	sql = "TRY_CAST(" + sql + " AS " + Decimal(to) + ")"
	if to.FitsInt64() {
		return "TRY_CAST(" + sql + " AS BIGINT)"
	}
	return sql
}

// attemptedCast returns a template that gives the right answer or else NULL, or "".
func (c *Context) attemptedCast(from, to types.Type) string {
	number := numberSQL("$1", to)
	fits := fmt.Sprintf("CASE WHEN length($1) <= %d THEN $1 END", to.Length)
	within := func(template string) string {
		// No date, and no string in a VARIANT is longer than this.
		if to.Length >= types.DefaultVarcharLength {
			return template
		}
		return ""
	}
	switch [2]types.Kind{from.Kind, to.Kind} {
	case [2]types.Kind{types.Number, types.Number}:
		// DuckDB may round 9.99 up to a value that overflows its type unnoticed.
		if to.Scale < from.Scale && to.Precision-to.Scale <= from.Precision-from.Scale {
			return fmt.Sprintf("CASE WHEN abs($1) < 1e%d - 1 THEN %s END", min(to.Precision-to.Scale, 15), number)
		}
		return number
	case [2]types.Kind{types.Varchar, types.Varchar}:
		return fits
	case [2]types.Kind{types.Binary, types.Binary}:
		return fmt.Sprintf("CASE WHEN octet_length($1) <= %d THEN $1 END", to.Length)
	case [2]types.Kind{types.Varchar, types.Number}, [2]types.Kind{types.Variant, types.Number}:
		// DuckDB reads text as a long DECIMAL many times slower than as a BIGINT.
		whole := numberSQL("TRY_CAST($1 AS BIGINT)", to)
		switch {
		case to.Scale > 0:
			return fmt.Sprintf(`CASE WHEN regexp_full_match($1, '-?[0-9]{1,18}(\.[0-9]{0,%d})?') THEN %s END`, to.Scale, number)
		case from.Kind == types.Variant:
			return "CASE WHEN CAST(TRY_CAST($1 AS BIGINT) AS VARCHAR) = $1 THEN " + whole + " END"
		}
		return "CASE WHEN regexp_full_match($1, '-?[0-9]{1,18}') THEN " + whole + " END"
	case [2]types.Kind{types.Varchar, types.Float}, [2]types.Kind{types.Variant, types.Float}:
		return `CASE WHEN regexp_full_match($1, '-?[0-9]{1,18}(\.[0-9]{1,18})?') THEN CAST($1 AS DOUBLE) END`
	case [2]types.Kind{types.Varchar, types.Date}, [2]types.Kind{types.Varchar, types.TimestampNTZ},
		[2]types.Kind{types.Variant, types.Date}, [2]types.Kind{types.Variant, types.TimestampNTZ}:
		return c.attemptedParse(from, to)
	case [2]types.Kind{types.TimestampLTZ, types.TimestampNTZ}, [2]types.Kind{types.TimestampNTZ, types.TimestampLTZ}:
		return c.attemptedZoneShift(from, to)
	case [2]types.Kind{types.Date, types.Varchar}:
		return within(c.AttemptedFormat(from, c.Settings.DateOutput))
	case [2]types.Kind{types.TimestampNTZ, types.Varchar}:
		return within(c.AttemptedFormat(from, c.Settings.NTZOutput))
	case [2]types.Kind{types.Variant, types.Varchar}:
		return within(`CASE WHEN starts_with($1, '"') AND NOT contains($1, '\') THEN $1[2:-2] END`)
	case [2]types.Kind{types.Varchar, types.Variant}:
		return `CASE WHEN NOT starts_with($1, chr(1)) THEN CAST(to_json($1) AS VARCHAR) END`
	case [2]types.Kind{types.Number, types.Variant}:
		if from.Scale == 0 {
			return "CAST(TRY_CAST($1 AS BIGINT) AS VARCHAR)"
		}
	case [2]types.Kind{types.Variant, types.Array}:
		if !to.IsStructured() {
			return "CASE WHEN starts_with($1, '[') THEN $1 END"
		}
	case [2]types.Kind{types.Variant, types.Object}:
		if !to.IsStructured() {
			return "CASE WHEN starts_with($1, '{') THEN $1 END"
		}
	}
	return ""
}

// ToJSON returns a value of any type as a VARIANT. SQL NULL stays NULL.
func (c *Context) ToJSON(sql string, from types.Type) string {
	return c.Cast(sql, from, types.Of(types.Variant))
}
