package functions

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Apply resolves a plain call of a function or an operator.
func (e *Env) Apply(name string, args ...plan.Expr) (plan.Expr, error) {
	return e.Resolve(&plan.Call{Name: name, Args: args}, nil)
}

// Resolve chooses the overload of a call, converts its arguments and gives it its
// type. names are those of the last arguments, if they were passed by name. The
// result is another expression if the call is rewritten or folded.
func (e *Env) Resolve(call *plan.Call, names []string) (plan.Expr, error) {
	f := registry[call.Name]
	if f == nil {
		return nil, sqlerr.UnknownFunction.New("Unknown function %s", call.Name)
	}
	if err := f.checkClauses(call); err != nil {
		return nil, err
	}
	if err := e.choose(f, call, names); err != nil {
		return nil, err
	}
	call.Name = f.Name
	overload, c := &f.Overloads[call.Overload], &Call{Call: call, Env: e}
	if overload.Rewrite != nil {
		rewritten, err := overload.Rewrite(c)
		if err == nil {
			err = c.err
		}
		if err != nil || rewritten != nil {
			return rewritten, err
		}
	}
	if overload.Result != nil {
		var err error
		if call.Typ, err = overload.Result(c); err != nil {
			return nil, err
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	if f.Kind == Scalar {
		return overload.fold(c), nil
	}
	return call, nil
}

func (f *Function) checkClauses(call *plan.Call) error {
	for _, clause := range []struct {
		present, allowed bool
		name             string
	}{
		{call.Distinct, f.Takes&Distinct != 0, "DISTINCT"},
		{call.WithinGroup != nil, f.Takes&WithinGroup != 0, "WITHIN GROUP"},
		{call.IgnoreNulls, f.Takes&NullTreatment != 0, "IGNORE NULLS"},
		{call.FromLast, f.Takes&FromLast != 0, "FROM LAST"},
		{call.Over != nil, f.Kind == Aggregate && f.Takes&NoWindow == 0 || f.Kind == Window, "OVER"},
	} {
		if clause.present && !clause.allowed {
			return sqlerr.InvalidStatement.New("Function %s does not take %s.", call.Name, clause.name)
		}
	}
	switch {
	case f.Kind == Window && call.Over == nil:
		return sqlerr.MissingWindow.New("Missing window specification for function [%s].", call.Name)
	case f.Takes&NeedsOrder != 0 && len(call.Over.Order) == 0:
		return sqlerr.WindowNeedsOrder.New("Window function type [%s] requires ORDER BY in window specification.", call.Name)
	}
	return f.checkFrame(call.Over)
}

// choose sets call.Overload and converts call.Args.
func (e *Env) choose(f *Function, call *plan.Call, names []string) error {
	var best []plan.Expr
	bestCost, arranged := -1, false
	for i := range f.Overloads {
		args, ok := f.Overloads[i].arrange(call.Args, names)
		if !ok {
			continue
		}
		arranged = true
		if cost := f.Overloads[i].cost(args, e); cost >= 0 && (bestCost < 0 || cost < bestCost) {
			best, bestCost, call.Overload = args, cost, i
		}
	}
	switch {
	case !arranged:
		return f.arityError(call, names)
	case bestCost < 0:
		return argumentTypes(call)
	}
	call.Args = best
	return f.Overloads[call.Overload].convert(call, e)
}

func argumentTypes(call *plan.Call) error { return InvalidArguments(call.Name, call.Args...) }

// InvalidArguments is the error for arguments that suit no signature of a function.
func InvalidArguments(function string, args ...plan.Expr) error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type().String()
	}
	return sqlerr.ArgumentTypes.New("Invalid argument types for function '%s': (%s)", function, strings.Join(names, ", "))
}

func (f *Function) arityError(call *plan.Call, names []string) error {
	if len(names) > 0 {
		return sqlerr.ArgumentTypes.New("named arguments [%s] do not match any signature for function %s", strings.Join(names, ", "), call.Name)
	}
	most, fewest := 0, -1
	for _, o := range f.Overloads {
		most = max(most, len(o.Params))
		if required := o.required(); required > len(call.Args) && (fewest < 0 || required < fewest) {
			fewest = required
		}
	}
	if fewest < 0 {
		return sqlerr.TooManyArguments.New("too many arguments for function [%s] expected %d, got %d", call.Name, most, len(call.Args))
	}
	return sqlerr.TooFewArguments.New("not enough arguments for function [%s], expected %d, got %d", call.Name, fewest, len(call.Args))
}

// Arity returns the fewest and the most arguments that f takes. most is -1 if there is no limit.
func (f *Function) Arity() (fewest, most int) {
	for i, o := range f.Overloads {
		if i == 0 || o.required() < fewest {
			fewest = o.required()
		}
		if slices.ContainsFunc(o.Params, func(p Param) bool { return p.isRepeated }) {
			most = -1
		} else if most >= 0 {
			most = max(most, len(o.Params))
		}
	}
	return fewest, most
}

func (o *Overload) required() int {
	if i := slices.IndexFunc(o.Params, func(p Param) bool { return p.isOptional }); i >= 0 {
		return i
	}
	return len(o.Params)
}

func (o *Overload) param(i int) Param { return o.Params[min(i, len(o.Params)-1)] }

// arrange puts arguments in the parameters' order and fills in defaults.
func (o *Overload) arrange(given []plan.Expr, names []string) ([]plan.Expr, bool) {
	positional := len(given) - len(names)
	if positional > len(o.Params) && (len(o.Params) == 0 || !o.param(positional).isRepeated) {
		return nil, false
	}
	args := make([]plan.Expr, max(positional, len(o.Params)))
	copy(args, given[:positional])
	for i, name := range names {
		at := slices.IndexFunc(o.Params, func(p Param) bool { return p.name == name })
		if at < 0 || args[at] != nil {
			return nil, false
		}
		args[at] = given[positional+i]
	}
	for i, p := range o.Params {
		if args[i] == nil && !p.isOptional {
			return nil, false
		} else if args[i] == nil {
			args[i] = p.fallback
		}
	}
	for len(args) > 0 && args[len(args)-1] == nil {
		args = args[:len(args)-1]
	}
	return args, !slices.Contains(args, nil)
}

func (o *Overload) cost(args []plan.Expr, env *Env) int {
	total := 0
	for i, arg := range args {
		_, cost := o.param(i).accept(arg, env)
		if cost < 0 {
			return -1
		}
		total += cost
	}
	return total
}

func (o *Overload) convert(call *plan.Call, env *Env) error {
	var alike []plan.Expr
	for i, arg := range call.Args {
		if o.param(i).isUnified {
			alike = append(alike, arg)
		}
	}
	common, err := CommonType(alike...)
	if err != nil {
		return err
	}
	for i, arg := range call.Args {
		p := o.param(i)
		to, _ := p.accept(arg, env)
		if p.isUnified {
			to = common
		}
		call.Args[i] = env.Convert(arg, to)
		if _, known := call.Args[i].(*plan.Const); p.isConstant && !known {
			return sqlerr.NotConstant.New("argument %d to function %s needs to be constant", i+1, call.Name)
		}
	}
	return nil
}

// TableColumns returns the columns of a resolved call of a table function.
func (e *Env) TableColumns(call *plan.Call) []types.Field {
	return registry[call.Name].Overloads[call.Overload].Columns(&Call{Call: call, Env: e})
}
