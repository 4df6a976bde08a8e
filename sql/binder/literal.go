package binder

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func literal(e *ast.Literal) *plan.Const {
	switch e.Kind {
	case ast.BoolLiteral:
		return functions.Bool(e.Value == "TRUE")
	case ast.StringLiteral:
		return functions.Text(e.Value)
	case ast.BinaryLiteral:
		bytes, err := hex.DecodeString(e.Value)
		if err != nil {
			fail(sqlerr.InvalidStatement.At(e.Pos(), "Invalid binary literal X'%s'", e.Value))
		}
		return &plan.Const{Value: bytes, Typ: types.BinaryOf(max(len(bytes), 1))}
	case ast.NumberLiteral:
		return numberLiteral(e)
	}
	return functions.Null()
}

// numberLiteral is a NUMBER if 38 digits hold it, and otherwise a FLOAT.
func numberLiteral(e *ast.Literal) *plan.Const {
	float, floatErr := strconv.ParseFloat(e.Value, 64)
	if d, err := value.ParseDecimal(e.Value); err == nil && (d.Sign() != 0 || float == 0) {
		return functions.Number(d)
	}
	if floatErr != nil || !strings.ContainsAny(e.Value, ".eE") {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Integer literal is out of representable range: %s", e.Value))
	}
	return &plan.Const{Value: float, Typ: types.Of(types.Float)}
}

func intConst(n int) *plan.Const { return functions.Number(value.Int(int64(n))) }
