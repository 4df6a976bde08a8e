package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// accumulate binds ACCUMULATE as a fold over the group's values. They are folded
// in one run, so the lambda that combines two runs is checked but never called.
func (b *Binder) accumulate(e *ast.Call, s *scope) plan.Expr {
	checkAllowed(s, aggregates, e)
	var lambdas []*ast.Lambda
	for _, arg := range e.Args[min(len(e.Args), 1):] {
		if lambda, ok := arg.(*ast.Lambda); ok {
			lambdas = append(lambdas, lambda)
		}
	}
	if len(e.Args) != 5 || len(lambdas) != 4 || e.Over != nil || e.Distinct || e.WithinGroup != nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "ACCUMULATE takes a value and four lambda expressions, and no other clause."))
	}
	call := func(i int, args ...plan.Expr) plan.Expr {
		given := make([]types.Type, len(args))
		for j, arg := range args {
			given[j] = arg.Type()
		}
		lambda := b.lambda(lambdas[i], given, newScope(s.catalog, nil)).(*plan.Lambda)
		return &plan.Let{Columns: lambda.Params, Values: args, Body: lambda.Body}
	}
	input, variant := b.expr(e.Args[0], s.in("the arguments of an aggregate function", 0)), types.Of(types.Variant)
	values := b.apply(e, "ARRAY_AGG", b.Env.Convert(input, variant))
	element := b.Env.NewColumn(variant)
	next, zero := b.Env.Convert(element, input.Type().Declared()), intConst(0)
	first := call(0, b.Env.Convert(b.apply(e, "GET", values, zero), next.Type()))

	state := b.Env.NewColumn(roomy(first.Type()))
	for range maxTypeRounds {
		common, err := functions.CommonType(state, call(1, state, next), call(2, state, state))
		check(err, e)
		state = b.Env.NewColumn(roomy(common))
	}
	step := &plan.Lambda{Params: []*plan.Column{state, element}, Body: b.Env.Convert(call(1, state, next), state.Typ)}
	rest := b.apply(e, "ARRAY_REMOVE_AT", values, zero)
	result := call(3, b.apply(e, "REDUCE", rest, b.Env.Convert(first, state.Typ), step))
	return b.choice(e, []plan.When{{Cond: b.apply(e, ">", b.apply(e, "ARRAY_SIZE", values), zero), Then: result}}, nil)
}
