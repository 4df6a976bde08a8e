package value

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The binary must know every zone on a machine that has none.
	"unicode"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Settings are the session parameters that decide how values are read and printed.
type Settings struct {
	Zone *time.Location
	// TimestampKind is TIMESTAMP_TYPE_MAPPING.
	TimestampKind types.Kind

	DateInput, TimeInput, TimestampInput, BinaryInput string
	DateOutput, TimeOutput, BinaryOutput              string
	// The three timestamp formats already fall back on TIMESTAMP_OUTPUT_FORMAT.
	NTZOutput, LTZOutput, TZOutput string

	TwoDigitCenturyStart int
	WeekStart            int
	WeekOfYearPolicy     int
	JSONIndent           int
	// DayIs24Hours is TIMESTAMP_DAY_IS_ALWAYS_24H.
	DayIs24Hours bool
}

// DefaultSettings returns a new copy of Snowflake's defaults.
func DefaultSettings() *Settings {
	zone, err := LoadZone("America/Los_Angeles")
	if err != nil {
		panic(err) // The zone is compiled in.
	}
	const zoned = "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM"
	return &Settings{
		Zone: zone, TimestampKind: types.TimestampNTZ,
		DateInput: "AUTO", TimeInput: "AUTO", TimestampInput: "AUTO", BinaryInput: "HEX",
		DateOutput: "YYYY-MM-DD", TimeOutput: "HH24:MI:SS", BinaryOutput: "HEX",
		NTZOutput: "YYYY-MM-DD HH24:MI:SS.FF3", LTZOutput: zoned, TZOutput: zoned,
		TwoDigitCenturyStart: 1970, JSONIndent: 2,
	}
}

// InputFormat returns the session's format for reading a date, a time or a timestamp.
func (s *Settings) InputFormat(kind types.Kind) string {
	switch kind {
	case types.Date:
		return s.DateInput
	case types.Time:
		return s.TimeInput
	}
	return s.TimestampInput
}

func (s *Settings) timestampOutput(kind types.Kind) string {
	switch kind {
	case types.TimestampLTZ:
		return s.LTZOutput
	case types.TimestampTZ:
		return s.TZOutput
	}
	return s.NTZOutput
}

// zones holds the zones found so far, by their own names.
var zones sync.Map

// LoadZone finds a time zone by its IANA name.
func LoadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	// The time package would also take "", "Local" and paths that only one machine knows.
	if name != "" && unicode.IsUpper(rune(name[0])) && name != "Local" && !strings.Contains(name, ".") &&
		!strings.Contains(name, "//") {
		if zone, err := time.LoadLocation(name); err == nil {
			zones.Store(name, zone)
			return zone, nil
		}
	}
	if strings.EqualFold(name, "UTC") || strings.EqualFold(name, "GMT") {
		return time.UTC, nil
	}
	return nil, sqlerr.UnknownTimeZone.New("Unknown timezone: '%s'", name)
}
