package lower

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// String returns a VARCHAR literal.
func String(s string) string {
	if strings.ContainsRune(s, 0) {
		// A NUL would end the statement's text.
		return "decode(unhex('" + hex.EncodeToString([]byte(s)) + "'))"
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

// As returns sql as t's physical type, by DuckDB's own cast.
func As(sql string, t types.Type) string { return "CAST(" + sql + " AS " + Physical(t) + ")" }

// IsNull reports whether sql is the constant NULL of type t. It must not be passed to DuckDB's
// functions: their result for it has no type, so the next function finds no overload.
func IsNull(sql string, t types.Type) bool { return sql == Literal(nil, t) }

// Literal returns a constant in its physical form.
func Literal(v value.Value, t types.Type) string {
	typed := func(text string) string { return "'" + text + "'::" + Physical(t) }
	switch v := v.(type) {
	case nil:
		return As("NULL", t)
	case bool:
		return strconv.FormatBool(v)
	case value.Decimal:
		return typed(v.String())
	case value.DayTime:
		return typed(value.Decimal(v).String())
	case value.YearMonth:
		return typed(strconv.FormatInt(int64(v), 10))
	case value.Time:
		return typed(strconv.FormatInt(int64(v), 10))
	case float64:
		return typed(strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+"))
	case string:
		return String(v)
	case value.UUID:
		return String(string(v))
	case value.JSON:
		return String(string(v))
	case []byte:
		return "unhex('" + hex.EncodeToString(v) + "')"
	case value.Date:
		return fmt.Sprintf("make_date(%d)", v)
	case value.Timestamp:
		micros := fmt.Sprintf("make_timestamp(%d::BIGINT)", v.Seconds*1e6+int64(v.Nanos/1000))
		return Timestamp(t, micros, strconv.Itoa(int(v.Nanos%1000)), strconv.Itoa(int(v.Offset)))
	}
	panic(fmt.Sprintf("lower: no literal for %T", v))
}
