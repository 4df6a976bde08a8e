package functions

import (
	"slices"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// maxFoldedBytes bounds the memory of one statement's folded values. Calls past it are left to the engine.
const maxFoldedBytes = 256 << 20

// fold computes a call on constants. A failure is left for a row to meet, since
// a CASE or an empty input may never evaluate the call.
func (o *Overload) fold(c *Call) plan.Expr {
	if o.Go == nil || o.Volatile || c.Env.foldedBytes > maxFoldedBytes {
		return c.Call
	}
	args := make([]value.Value, len(c.Args))
	for i, arg := range c.Args {
		known, ok := arg.(*plan.Const)
		if !ok {
			return c.Call
		}
		args[i] = known.Value
	}
	if !o.SeesNulls && slices.ContainsFunc(args, func(v value.Value) bool { return v == nil }) {
		return &plan.Const{Typ: c.Typ}
	}
	v, err := c.sizeChecked(o.Go(c))(args)
	if err != nil {
		return c.Call
	}
	c.Env.foldedBytes += value.Size(v)
	return folded(v, c.Typ)
}

// folded returns a computed value as a constant, noting what the value itself shows about its physical form.
func folded(v value.Value, t types.Type) *plan.Const {
	if ts, ok := v.(value.Timestamp); ok && ts.Nanos%1000 == 0 && t.Scale > 6 {
		t = t.Narrowed()
	}
	return &plan.Const{Value: v, Typ: t}
}
