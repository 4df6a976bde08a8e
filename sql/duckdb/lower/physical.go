// Package lower holds the pieces of DuckDB SQL that the emitter and the function
// registry share: physical types, literals, casts, comparison keys and calls
// into Go. It is internal to Firn.
package lower

import (
	"fmt"

	"github.com/firn-sql/firn/sql/types"
)

// The physical forms of timestamps that DuckDB's TIMESTAMP cannot hold.
const (
	wideTimestamp  = "STRUCT(t TIMESTAMP, n SMALLINT)"
	zonedTimestamp = "STRUCT(t TIMESTAMP, n SMALLINT, o SMALLINT)"
)

// Physical returns the DuckDB type that holds t. Package duckdb has the table.
func Physical(t types.Type) string {
	switch {
	case t.FitsInt64(), t.Kind == types.Time, t.Kind == types.IntervalYearMonth:
		return "BIGINT"
	case t.FitsMicros():
		return "TIMESTAMP"
	}
	switch t.Kind {
	case types.Number:
		return Decimal(t)
	case types.IntervalDayTime:
		return "DECIMAL(38,9)"
	case types.Float:
		return "DOUBLE"
	case types.Boolean:
		return "BOOLEAN"
	case types.Binary:
		return "BLOB"
	case types.Date:
		return "DATE"
	case types.TimestampNTZ, types.TimestampLTZ:
		return wideTimestamp
	case types.TimestampTZ:
		return zonedTimestamp
	}
	return "VARCHAR"
}

// Decimal returns the DECIMAL of a NUMBER's size, even where its physical type is BIGINT.
func Decimal(t types.Type) string { return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale) }
