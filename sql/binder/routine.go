package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// userFunction inlines a call of a scalar SQL function.
func (b *Binder) userFunction(e *ast.Call, name []string, s *scope) plan.Expr {
	routines, err := s.catalog.Routines(name)
	routines = slices.DeleteFunc(slices.Clone(routines), func(r *Routine) bool { return r.Columns != nil })
	if err != nil || len(routines) == 0 {
		fail(unknownFunction(name, "function", e))
	}
	routine, args := b.chooseRoutine(e, routines, s)
	return b.Env.Once(args, func(params []plan.Expr) (result plan.Expr) {
		b.expanding("function", routine.Name, func() { result = b.scalarBody(routine, params) })
		if plan.HasSubquery(result) {
			checkRepeatable(args, e)
		}
		if routine.Strict && len(params) > 0 {
			return b.choice(e, []plan.When{{Cond: b.noneNull(params, e), Then: result}}, nil)
		}
		return result
	})
}

func (b *Binder) noneNull(args []plan.Expr, at ast.Node) plan.Expr {
	present := make([]plan.Expr, len(args))
	for i, arg := range args {
		present[i] = b.apply(at, "IS NOT NULL", arg)
	}
	return b.apply(at, "AND", append(present, functions.Bool(true))...)
}

// checkRepeatable refuses an argument that would mean something else where it takes a parameter's place in a query.
func checkRepeatable(args []plan.Expr, at ast.Node) {
	for _, arg := range args {
		if plan.Contains(arg, functions.IsVolatile) {
			fail(sqlerr.Unsupported(at.Pos(), "a random or sequence value as the argument of a function that runs a query"))
		}
	}
}

func (b *Binder) userTableFunction(e *ast.Call, routines []*Routine, s *scope) (r relation) {
	routines = slices.DeleteFunc(slices.Clone(routines), func(r *Routine) bool { return r.Columns == nil })
	if len(routines) == 0 {
		fail(unknownFunction(b.name(e.Name), "table function", e))
	}
	routine, args := b.chooseRoutine(e, routines, s)
	checkRepeatable(args, e)
	b.expanding("function", routine.Name, func() { r = b.tableBody(routine, args) })
	if routine.Strict && len(args) > 0 {
		r.node = filter(r.node, b.noneNull(args, e))
	}
	return r.qualified(routine.Name)
}

// CheckRoutine reports whether a function's body compiles and gives what it declares.
func (b *Binder) CheckRoutine(routine *Routine) (err error) {
	defer catch(&err)
	args := make([]plan.Expr, len(routine.Params))
	for i, param := range routine.Params {
		args[i] = &plan.Const{Typ: param.Type}
		if param.Default != "" {
			b.defaultArgument(routine, param)
		}
	}
	if routine.Columns != nil {
		b.tableBody(routine, args)
	} else {
		b.scalarBody(routine, args)
	}
	return nil
}

// keepSecrets stops telling Secret of what the text that is being expanded passes on, if that may be a secret of its own.
func (b *Binder) keepSecrets(holdsSecret bool) {
	if holdsSecret {
		b.Secret = nil
	}
}

func parameterScope(routine *Routine, args []plan.Expr) *scope {
	columns := make([]column, len(routine.Params))
	for i, param := range routine.Params {
		columns[i] = column{name: param.Name, expr: args[i], pseudo: true, parameter: true}
	}
	return newScope(routine.Catalog, columns).in("a function's body", 0)
}

func (b *Binder) scalarBody(routine *Routine, args []plan.Expr) plan.Expr {
	b.keepSecrets(routine.HoldsSecret)
	body, err := parser.ParseFunctionBody(routine.Body)
	check(err, ast.Loc{})
	return b.returned(b.expr(body, parameterScope(routine, args)), routine.Returns)
}

func (b *Binder) tableBody(routine *Routine, args []plan.Expr) relation {
	b.keepSecrets(routine.HoldsSecret)
	query, err := parser.ParseQuery(routine.Body)
	check(err, ast.Loc{})
	r := b.query(query, parameterScope(routine, args))
	if len(r.columns) != len(routine.Columns) {
		fail(sqlerr.ReturnTypeMismatch.New("Mismatch between declared return signature column count (%d) and actual column count (%d)", len(routine.Columns), len(r.columns)))
	}
	columns := make([]column, len(r.columns))
	for i, declared := range routine.Columns {
		columns[i] = column{name: declared.Name, expr: b.returned(r.columns[i].expr, declared.Type)}
	}
	return b.project(r.node, columns)
}

// returned checks a body's value against its declared type. As in Snowflake, a
// value of the right kind keeps its own size and scale.
func (b *Binder) returned(e plan.Expr, declared types.Type) plan.Expr {
	switch actual := e.Type(); {
	case actual.Kind == declared.Kind && !declared.IsStructured():
		return e
	case actual.Kind == types.Null, actual.IsJSON() && declared.IsJSON() && value.CanCast(actual, declared):
		return b.Env.Convert(e, declared)
	default:
		fail(sqlerr.ReturnTypeMismatch.New("Declared return type '%s' is incompatible with actual return type '%s'", declared, actual))
		return nil
	}
}

// ChooseRoutine returns the overload that a CALL means, and a value for each of its parameters.
func (b *Binder) ChooseRoutine(e *ast.Call, routines []*Routine) (_ *Routine, values []*plan.Const, err error) {
	defer catch(&err)
	routine, args := b.chooseRoutine(e, routines, b.root())
	for _, arg := range args {
		values = append(values, b.evaluate(arg, e))
	}
	return routine, values, nil
}

// chooseRoutine picks the overload that needs the least conversion, and returns its converted arguments.
func (b *Binder) chooseRoutine(e *ast.Call, routines []*Routine, s *scope) (*Routine, []plan.Expr) {
	if e.Over != nil || e.Distinct || e.WithinGroup != nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Function %s is not an aggregate or window function.", routines[0].Name))
	}
	given, names := b.withNamed(b.exprs(e.Args, s), e, s)
	var best *Routine
	var bestArgs []plan.Expr
	bestCost := -1
	for _, routine := range routines {
		if args, cost := matchRoutine(routine, given, names); cost >= 0 && (best == nil || cost < bestCost) {
			best, bestArgs, bestCost = routine, args, cost
		}
	}
	if best == nil {
		fail(sqlerr.Locate(functions.InvalidArguments(routines[0].Name, given...), e.Pos()))
	}
	for i, param := range best.Params {
		if c, ok := bestArgs[i].(*plan.Const); ok && param.Secret && b.Secret != nil {
			b.Secret(c)
		}
		if bestArgs[i] == nil {
			b.expanding("the default of", param.Name, func() { bestArgs[i] = b.defaultArgument(best, param) })
		}
		if bestArgs[i].Type().Kind != param.Type.Kind || param.Type.IsStructured() {
			bestArgs[i] = b.Env.Convert(bestArgs[i], functions.ParameterType(bestArgs[i], param.Type))
		}
	}
	return best, bestArgs
}

func (b *Binder) defaultArgument(routine *Routine, param RoutineParam) plan.Expr {
	b.keepSecrets(routine.HoldsSecret)
	e, err := parser.ParseExpr(param.Default)
	check(err, ast.Loc{})
	value := b.expr(e, newScope(routine.Catalog, nil).in("a default", 0))
	if !types.Coercible(value.Type(), param.Type) {
		fail(sqlerr.CannotConvert.New("The default of parameter '%s' is of type %s, not %s.", param.Name, value.Type(), param.Type))
	}
	return value
}

// matchRoutine puts arguments in the parameters' order, with nil for a default. The cost is negative if they do not fit.
func matchRoutine(routine *Routine, given []plan.Expr, names []string) (args []plan.Expr, cost int) {
	positional := len(given) - len(names)
	if len(given) > len(routine.Params) {
		return nil, -1
	}
	args = make([]plan.Expr, len(routine.Params))
	copy(args, given[:positional])
	for i, name := range names {
		at := slices.IndexFunc(routine.Params, func(p RoutineParam) bool { return p.Name == name })
		if at < 0 || args[at] != nil {
			return nil, -1
		}
		args[at] = given[positional+i]
	}
	for i, param := range routine.Params {
		switch {
		case args[i] == nil && param.Default != "":
		case args[i] == nil || !types.Coercible(args[i].Type(), param.Type):
			return nil, -1
		default:
			cost += types.Coercion(args[i].Type().Kind, param.Type.Kind)
		}
	}
	return args, cost
}
