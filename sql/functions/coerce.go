package functions

import (
	"slices"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Convert returns arg as type to. The caller has checked that the types allow it.
// A constant is converted now, unless that fails: the error then waits for a row.
func (e *Env) Convert(arg plan.Expr, to types.Type) plan.Expr {
	from := arg.Type()
	if from.Equal(to) {
		return arg
	}
	if c, ok := arg.(*plan.Const); ok {
		if c.Value == nil {
			return &plan.Const{Typ: to}
		}
		if v, err := value.Cast(c.Value, from, to, e.Settings); err == nil {
			return &plan.Const{Value: v, Typ: to}
		}
	}
	return &plan.Cast{Arg: arg, Typ: to}
}

// Cast is CAST, or with try TRY_CAST. Unlike Convert's, its result may be narrowed.
func (e *Env) Cast(arg plan.Expr, to types.Type, try bool) (plan.Expr, error) {
	from := arg.Type()
	switch {
	case !value.CanCast(from, to):
		return nil, sqlerr.InvalidType.New("invalid type [CAST(%s AS %s)] for parameter '%s'", from, to, conversionName(to))
	case try && from.Kind != types.Varchar && from.Kind != types.Null && from.Kind != to.Kind && !to.IsStructured():
		return nil, sqlerr.TryCastTypes.New("Function TRY_CAST cannot be used with arguments of types %s and %s", from, to)
	case from.FitsInt64() && to.Precision > 18, to.Scale > 6 && (from.Kind == types.Date || from.FitsMicros()):
		to = to.Narrowed()
	case from.Kind == types.Varchar && to.Kind == types.Varchar && to.Collation == "":
		to.Collation = from.Collation
	}
	switch result := e.Convert(arg, to).(type) {
	case *plan.Const:
		return folded(result.Value, to), nil
	case *plan.Cast:
		if result != arg {
			result.Try = try
		}
		return result, nil
	default:
		return result, nil
	}
}

func conversionName(to types.Type) string {
	if to.Kind == types.Float {
		return "TO_DOUBLE"
	}
	return "TO_" + to.Kind.String()
}

// CommonType returns the type that expressions take when they meet in a comparison, a CASE or a UNION.
func CommonType(exprs ...plan.Expr) (types.Type, error) {
	meetsNumber := slices.ContainsFunc(exprs, func(e plan.Expr) bool { return e.Type().Kind == types.Number })
	var common types.Type
	for _, e := range exprs {
		t := e.Type()
		if meetsNumber && t.Kind == types.Varchar {
			t = asNumber(e)
		}
		next, ok := types.Common(common, t)
		if !ok {
			return common, sqlerr.CannotConvert.New("Can not convert parameter of type [%s] into expected type [%s]", t, common)
		}
		common = next
	}
	if common.Kind != types.Varchar {
		return common, nil
	}
	var err error
	common.Collation, err = commonCollation(exprs...)
	return common, err
}

// ParameterType returns the type that arg takes for a routine's parameter of another kind.
// A parameter's declared scale does not round what is passed to it.
func ParameterType(arg plan.Expr, declared types.Type) types.Type {
	if declared.Kind == types.Number && arg.Type().Kind == types.Varchar {
		return asNumber(arg)
	}
	return declared
}

// Unify converts expressions to their common type.
func (e *Env) Unify(exprs ...plan.Expr) ([]plan.Expr, types.Type, error) {
	common, err := CommonType(exprs...)
	if err != nil {
		return nil, common, err
	}
	converted := make([]plan.Expr, len(exprs))
	for i, expr := range exprs {
		converted[i] = e.Convert(expr, common)
	}
	return converted, common, nil
}

// Condition returns arg as a BOOLEAN.
func (e *Env) Condition(arg plan.Expr) (plan.Expr, error) {
	if !types.Coercible(arg.Type(), booleanType) {
		return nil, sqlerr.CannotConvert.New("Can not convert parameter of type [%s] into expected type [BOOLEAN]", arg.Type())
	}
	return e.Convert(arg, booleanType), nil
}

// Case returns a CASE whose results have their common type. otherwise may be nil.
func (e *Env) Case(whens []plan.When, otherwise plan.Expr) (plan.Expr, error) {
	if otherwise == nil {
		otherwise = Null()
	}
	results := make([]plan.Expr, 0, len(whens)+1)
	for _, when := range whens {
		results = append(results, when.Then)
	}
	results, common, err := e.Unify(append(results, otherwise)...)
	if err != nil {
		return nil, err
	}
	c := &plan.Case{Else: results[len(whens)], Typ: common}
	for i, when := range whens {
		cond, err := e.Condition(when.Cond)
		if err != nil {
			return nil, err
		}
		if known, ok := cond.(*plan.Const); !ok {
			c.Whens = append(c.Whens, plan.When{Cond: cond, Then: results[i]})
		} else if known.Value == true {
			c.Else = results[i]
			break
		}
	}
	if len(c.Whens) == 0 {
		return c.Else, nil
	}
	return c, nil
}
