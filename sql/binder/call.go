package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// builtin returns the registry's function of this name, if SQL may call it.
func builtin(name []string) *functions.Function {
	if len(name) == 1 {
		if f := functions.Lookup(name[0]); f != nil && f.Family != "" {
			return f
		}
	}
	return nil
}

func (b *Binder) call(e *ast.Call, s *scope) plan.Expr {
	name := b.name(e.Name)
	f := builtin(name)
	switch {
	case f == nil:
		return b.userFunction(e, name, s)
	case f.Name == "SYS_CONNECT_BY_PATH":
		return hierarchyValue(e, s)
	case f.Name == "ACCUMULATE":
		return b.accumulate(e, s)
	case f.Kind == functions.Table:
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Table function %s is allowed only in a FROM clause.", f.Name))
	}
	return b.builtinCall(e, name[0], f, s)
}

func (b *Binder) builtinCall(e *ast.Call, name string, f *functions.Function, s *scope) plan.Expr {
	inner := s
	switch {
	case e.Over != nil:
		checkAllowed(s, windows, e)
		inner = s.in("the arguments of a window function", s.allows&^windows)
		if f.Takes&functions.NestedWindows != 0 {
			inner = s
		}
	case f.Kind == functions.Aggregate:
		checkAllowed(s, aggregates, e)
		inner = s.in("the arguments of an aggregate function", 0)
		inner.aliasesFirst = false
	}
	args, names := b.withNamed(b.arguments(e, f, inner), e, inner)
	call := &plan.Call{Name: name, Args: args, Distinct: e.Distinct, IgnoreNulls: e.IgnoreNulls, FromLast: e.FromLast}
	call.WithinGroup = b.sortKeys(e.WithinGroup, inner)
	if e.Over != nil {
		call.Over = b.window(e.Over, inner)
	}
	result, err := b.Env.Resolve(call, names)
	check(err, e)
	return result
}

// withNamed adds a call's named arguments to the others, and returns their names.
func (b *Binder) withNamed(args []plan.Expr, e *ast.Call, s *scope) (_ []plan.Expr, names []string) {
	for _, arg := range e.Named {
		args, names = append(args, b.expr(arg.Value, s)), append(names, arg.Name.Name)
	}
	return args, names
}

func checkAllowed(s *scope, need allowed, at ast.Node) {
	switch {
	case s.allows&need != 0:
	case need == windows:
		fail(sqlerr.MisplacedWindow.At(at.Pos(), "Window function [%s] may not appear in %s.", ast.Format(at), s.clause))
	default:
		fail(sqlerr.MisplacedAggregate.At(at.Pos(), "Invalid aggregate function in %s [%s]", s.clause, ast.Format(at)))
	}
}

func (b *Binder) arguments(e *ast.Call, f *functions.Function, s *scope) []plan.Expr {
	var args []plan.Expr
	for i, arg := range e.Args {
		switch arg := arg.(type) {
		case *ast.Star:
			args = append(args, b.starArguments(arg, e, f, s)...)
			continue
		case *ast.Lambda:
			if f.Lambda != nil {
				args = append(args, b.lambda(arg, f.Lambda(args), s))
				continue
			}
		case *ast.Tuple:
			if e.Distinct && len(e.Args) == 1 {
				return b.exprs(arg.Items, s)
			} else if f.Name == "SEARCH" && i == 0 {
				args = append(args, b.apply(arg, functions.SearchedTexts, b.exprs(arg.Items, s)...))
				continue
			}
		case *ast.ColumnRef:
			if slices.Contains(f.Words, i) && len(arg.Name.Parts) == 1 {
				args = append(args, b.word(arg, s))
				continue
			}
		}
		args = append(args, b.exprs(e.Args[i:i+1], s)...)
	}
	return args
}

// word reads a bare identifier as text, unless it is a routine's parameter that holds the word.
func (b *Binder) word(e *ast.ColumnRef, s *scope) plan.Expr {
	for ; s != nil; s = s.parent {
		for _, c := range s.columns {
			if c.parameter && c.name == e.Name.Last().Name && c.expr.Type().Kind == types.Varchar {
				return c.expr
			}
		}
	}
	return functions.Text(e.Name.Last().Name)
}

func (b *Binder) starArguments(star *ast.Star, e *ast.Call, f *functions.Function, s *scope) []plan.Expr {
	if f.Name == "COUNT" && !e.Distinct && star.Table.IsZero() && star.ILike == nil && star.Exclude == nil {
		return nil
	}
	var args []plan.Expr
	for _, c := range b.star(star, s) {
		if f.Star == functions.StarPairs {
			args = append(args, functions.Text(c.name))
		}
		args = append(args, c.expr)
	}
	return args
}

func (b *Binder) lambda(e *ast.Lambda, given []types.Type, s *scope) plan.Expr {
	if len(e.Params) != len(given) {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "The lambda expression must have %d parameters, not %d.", len(given), len(e.Params)))
	}
	lambda := &plan.Lambda{}
	columns := make([]column, len(given))
	for i, param := range e.Params {
		lambda.Params = append(lambda.Params, b.Env.NewColumn(given[i]))
		columns[i] = column{name: param.Name.Name, expr: lambda.Params[i]}
		if param.Type != nil {
			var err error
			columns[i].expr, err = b.Env.Cast(lambda.Params[i], param.Type.Resolve(b.Env.TimestampKind), false)
			check(err, param)
		}
	}
	lambda.Body = b.expr(e.Body, s.child(columns).in("a lambda expression", 0))
	if plan.HasSubquery(lambda.Body) {
		fail(sqlerr.Unsupported(e.Pos(), "subquery in a lambda expression"))
	}
	return lambda
}
