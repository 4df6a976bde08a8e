package functions

import (
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func errTooLong(function string) *sqlerr.Error {
	return sqlerr.StringTooLong.New("String '(%s result)' is too long and would be truncated", function)
}

// checkSize refuses a result of count pieces that would pass Snowflake's limit, before it is built.
func checkSize(function string, count int64, pieceSize int) error {
	if pieceSize > 0 && count > int64(types.MaxVarcharLength/pieceSize) {
		return errTooLong(function)
	}
	return nil
}

// sizeChecked makes the call's Go code fail where a result is larger than any column can hold.
func (c *Call) sizeChecked(compute lower.RowFunc) lower.RowFunc {
	if c.Typ.Kind != types.Varchar && c.Typ.Kind != types.Binary && !c.Typ.IsJSON() {
		return compute
	}
	return func(args []value.Value) (value.Value, error) {
		v, err := compute(args)
		if err == nil {
			err = checkSize(c.Name, int64(value.Size(v)), 1)
		}
		return v, err
	}
}

// isShort is a condition for nativeWhere, under which no encoding of the first argument passes the limit.
const isShort = "strlen($1) < 1e7"

// growing is the SQL of an overload whose result may be longer than Snowflake's limit, though its arguments are not.
func growing(sql func(*Lowering) string) func(*Lowering) string {
	return func(l *Lowering) string {
		result := sql(l)
		if result == "" || l.Typ.Kind == types.Varchar && l.Typ.Length < types.DefaultVarcharLength {
			return result
		}
		l.isTyped = true
		return l.Out.Bounded(result, types.MaxVarcharLength, errTooLong(l.Name))
	}
}
