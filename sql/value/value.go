// Package value holds single SQL values in Go, with Snowflake's rules for
// reading, printing, comparing and converting them. It is internal to Firn.
package value

import "github.com/firn-sql/firn/sql/types"

// Value is one SQL value. Its Go type follows from its SQL type:
//
//	NULL                         nil
//	BOOLEAN                      bool
//	NUMBER                       Decimal, at the type's scale
//	FLOAT                        float64
//	VARCHAR                      string
//	BINARY                       []byte
//	DATE, TIME, TIMESTAMP_*      Date, Time, Timestamp
//	intervals                    YearMonth, DayTime
//	UUID                         UUID
//	VARIANT, OBJECT, ARRAY, MAP  JSON
type Value = any

// Decimal is a 128-bit two's complement integer divided by 10^Scale.
type Decimal struct {
	Hi    int64
	Lo    uint64
	Scale int
}

// Int returns n as a Decimal.
func Int(n int64) Decimal { return Decimal{Hi: n >> 63, Lo: uint64(n)} }

// Date counts days from 1970-01-01.
type Date int32

// Time counts nanoseconds from midnight.
type Time int64

// Timestamp is any of the three timestamps. Seconds count from 1970 on the
// wall clock for NTZ, and in UTC for LTZ and TZ.
type Timestamp struct {
	Seconds int64
	// Nanos is in [0, 1e9), also before 1970.
	Nanos int32
	// Offset is minutes east of UTC, for TZ alone.
	Offset int16
	Kind   types.Kind
}

// YearMonth is an interval in months.
type YearMonth int64

// DayTime is an interval in seconds, at scale 9.
type DayTime Decimal

// UUID is a UUID's 36 characters, in lower case.
type UUID string

// JSON is a semi-structured value as canonical JSON text: no white space, keys
// sorted by their bytes, and strings escaped as the engine's JSON writer
// escapes them, so that its JSON functions give canonical text back.
//
// A bare number is an exact one that survives the engine's reader and writer
// unchanged: a 64-bit integer, or a short decimal with no trailing zeros. What
// JSON cannot say is a string that starts with Tag and one letter: FLOAT, other
// decimals, binary, dates, times, timestamps, UUID, an SQL NULL inside an
// array, and a real string that itself starts with Tag.
type JSON string

// Tag starts a string that stands for a typed value inside JSON.
const Tag = "\x01"

// The two nulls of JSON text.
const (
	JSONNull      JSON = `null`
	JSONUndefined JSON = `"\u0001u"`
)

// Size returns the bytes of text, binary or JSON, and 0 for a value of a fixed size.
func Size(v Value) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case JSON:
		return len(v)
	case []byte:
		return len(v)
	}
	return 0
}
