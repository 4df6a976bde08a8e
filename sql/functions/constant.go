package functions

import (
	"fmt"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Number returns a numeric literal, whose type has just the digits that it needs.
func Number(d value.Decimal) *plan.Const {
	d = d.Trim()
	return &plan.Const{Value: d, Typ: d.Type()}
}

// Text returns a string literal.
func Text(s string) *plan.Const {
	return &plan.Const{Value: s, Typ: types.VarcharOf(max(utf8.RuneCountInString(s), 1))}
}

// Bool returns TRUE or FALSE.
func Bool(b bool) *plan.Const { return &plan.Const{Value: b, Typ: booleanType} }

// Null returns a bare NULL.
func Null() *plan.Const { return &plan.Const{} }

// literal returns nil, a bool, an int or a string as a constant.
func literal(v any) *plan.Const {
	switch v := v.(type) {
	case nil:
		return Null()
	case bool:
		return Bool(v)
	case int:
		return Number(value.Int(int64(v)))
	case string:
		return Text(v)
	}
	panic(fmt.Sprintf("functions: no literal for %T", v))
}

// constant returns e's value if it is known while compiling, and otherwise nil.
func constant(e plan.Expr) value.Value {
	if c, ok := e.(*plan.Const); ok {
		return c.Value
	}
	return nil
}

// intOf returns the value of an integer parameter.
func intOf(v value.Value) int64 {
	n, _ := v.(value.Decimal).Int64()
	return n
}
