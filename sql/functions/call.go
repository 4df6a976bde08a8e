package functions

import (
	"fmt"
	"math"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Call is a call whose overload is chosen and whose arguments are converted.
type Call struct {
	*plan.Call
	Env *Env
	// err is the first failure of apply and its kin, which Resolve reports.
	err error
}

// ArgType returns the type of argument i.
func (c *Call) ArgType(i int) types.Type { return c.Args[i].Type() }

// Const returns argument i's value, or nil if it is absent, NULL or not a constant.
func (c *Call) Const(i int) value.Value {
	if i >= len(c.Args) {
		return nil
	}
	return constant(c.Args[i])
}

// apply calls another function, for a Rewrite.
func (c *Call) apply(name string, args ...plan.Expr) plan.Expr {
	return c.keep(c.Env.Apply(name, args...))
}

// aggregate is apply for an aggregate or window function, with this call's clauses.
func (c *Call) aggregate(name string, args ...plan.Expr) plan.Expr {
	return c.keep(c.Env.Resolve(&plan.Call{Name: name, Args: args, Distinct: c.Distinct, Over: c.Over}, nil))
}

// cast is CAST, for a Rewrite.
func (c *Call) cast(arg plan.Expr, to types.Type) plan.Expr {
	return c.keep(c.Env.Cast(arg, to, false))
}

// iff is CASE WHEN cond THEN then ELSE otherwise END, for a Rewrite.
func (c *Call) iff(cond, then, otherwise plan.Expr) plan.Expr {
	return c.keep(c.Env.Case([]plan.When{{Cond: cond, Then: then}}, otherwise))
}

func (c *Call) keep(e plan.Expr, err error) plan.Expr {
	if err == nil {
		return e
	}
	if c.err == nil {
		c.err = err
	}
	return Null()
}

// constInt returns argument i, if it is a constant integer.
func (c *Call) constInt(i int) (int64, bool) {
	if d, ok := c.Const(i).(value.Decimal); ok {
		return d.Int64()
	}
	return 0, false
}

// sizeArgument returns constant argument i, which is a precision or a scale.
func (c *Call) sizeArgument(i int, what string, least, most int) (int, error) {
	if n := c.Const(i); n != nil && int64(least) <= intOf(n) && intOf(n) <= int64(most) {
		return int(intOf(n)), nil
	}
	return 0, sqlerr.InvalidOptionValue.New("Invalid %s %s for function %s: it must be from %d to %d",
		what, value.Format(c.Const(i), c.ArgType(i), c.Env.Settings), c.Name, least, most)
}

// upTo refuses a call unless its constant argument i, if it has one, is from 1 to most.
func upTo(i int, most int64, result resultFunc) resultFunc {
	return func(c *Call) (types.Type, error) {
		if i < len(c.Args) && (c.Const(i) == nil || intOf(c.Const(i)) < 1 || intOf(c.Const(i)) > most) {
			wanted := fmt.Sprint("an integer from 1 to ", most)
			if most == math.MaxInt64 {
				wanted = "a positive integer"
			}
			return types.Type{}, sqlerr.InvalidStatement.New("argument %d to function %s must be %s", i+1, c.Name, wanted)
		}
		return result(c)
	}
}

func invalidParameter(given any, reason string) error {
	return sqlerr.ParameterInvalid.New("Invalid parameter value: %v. Reason: %s", given, reason)
}
