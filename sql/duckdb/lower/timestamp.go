package lower

import (
	"fmt"

	"github.com/firn-sql/firn/sql/types"
)

// Timestamp builds a timestamp of type t from parts that are not NULL, dropping those that t lacks.
func Timestamp(t types.Type, micros, nanos, offset string) string {
	switch {
	case t.FitsMicros():
		return micros
	case t.Kind == types.TimestampTZ:
		return fmt.Sprintf("struct_pack(t := %s, n := CAST(%s AS SMALLINT), o := CAST(%s AS SMALLINT))", micros, nanos, offset)
	}
	return fmt.Sprintf("struct_pack(t := %s, n := CAST(%s AS SMALLINT))", micros, nanos)
}

// Micros returns a timestamp's TIMESTAMP part.
func Micros(sql string, t types.Type) string {
	if t.FitsMicros() {
		return sql
	}
	return "struct_extract(" + sql + ", 't')"
}

// Nanos returns a timestamp's last 0 to 999 nanoseconds.
func Nanos(sql string, t types.Type) string {
	if t.FitsMicros() {
		return "0"
	}
	return "struct_extract(" + sql + ", 'n')"
}

// EpochNanos returns a timestamp as a HUGEINT of nanoseconds from 1970. It repeats sql.
func EpochNanos(sql string, t types.Type) string {
	return "(CAST(epoch_us(" + Micros(sql, t) + ") AS HUGEINT) * 1000 + " + Nanos(sql, t) + ")"
}

// Offset returns a TIMESTAMP_TZ's minutes east of UTC.
func Offset(sql string) string { return "struct_extract(" + sql + ", 'o')" }
