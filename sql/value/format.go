package value

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Format returns the text that a cast of v to VARCHAR gives, and "NULL" for nil.
func Format(v Value, t types.Type, s *Settings) string {
	switch v := v.(type) {
	case bool:
		return strconv.FormatBool(v)
	case Decimal:
		return v.String()
	case float64:
		return formatFloat(v)
	case string:
		return v
	case []byte:
		if text, err := FormatBinary(v, s.BinaryOutput); err == nil {
			return text
		}
		return hexText(v)
	case Date:
		return formatTime(v, s.DateOutput, s)
	case Time:
		return formatTime(v, s.TimeOutput, s)
	case Timestamp:
		return formatTime(v, s.timestampOutput(v.Kind), s)
	case YearMonth:
		return formatInterval(Int(int64(v)), t)
	case DayTime:
		return formatInterval(Decimal(v), t)
	case UUID:
		return string(v)
	case JSON:
		if kind := v.Kind(); kind != types.Null && kind < types.Variant {
			return Format(v.Decode(), types.Of(kind), s)
		}
		return v.Display(t, s)
	}
	return "NULL"
}

// formatTime prints by a session's format. One that cannot be compiled is refused when it is set.
func formatTime(v Value, format string, s *Settings) string {
	model, err := CompileTimeModel(format)
	if err != nil {
		return format
	}
	return model.Format(v, s)
}

// formatFloat prints nine digits of fraction, but from 10 to 15 digits in all.
func formatFloat(f float64) string {
	switch {
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	digits := 10
	for limit := 10.0; digits < 15 && math.Abs(f) >= limit; limit *= 10 {
		digits++
	}
	return strconv.FormatFloat(f, 'g', digits, 64)
}

func hexText(data []byte) string { return strings.ToUpper(hex.EncodeToString(data)) }

// FormatBinary prints bytes as HEX, BASE64 or UTF-8.
func FormatBinary(data []byte, format string) (string, error) {
	switch strings.ToUpper(format) {
	case "HEX":
		return hexText(data), nil
	case "BASE64":
		return base64.StdEncoding.EncodeToString(data), nil
	case "UTF-8", "UTF8":
		if !utf8.Valid(data) {
			return "", sqlerr.BinaryInvalid.New("Invalid UTF8 detected while decoding '%s'", hexText(data))
		}
		return string(data), nil
	}
	return "", unknownBinaryFormat(format)
}

// ParseBinary reads text as HEX, BASE64 or UTF-8.
func ParseBinary(text, format string) (data []byte, err error) {
	switch strings.ToUpper(format) {
	case "HEX":
		data, err = hex.DecodeString(text)
	case "BASE64":
		data, err = base64.StdEncoding.DecodeString(text)
	case "UTF-8", "UTF8":
		data = []byte(text)
	default:
		return nil, unknownBinaryFormat(format)
	}
	if err != nil {
		return nil, sqlerr.BinaryInvalid.New(
			"The following string is not a legal %s-encoded value: '%s'", strings.ToLower(format), text)
	}
	return data, nil
}

func unknownBinaryFormat(format string) error {
	return sqlerr.FormatInvalid.New("Invalid binary format string '%s': Must be 'HEX', 'BASE64', or 'UTF-8'", format)
}
