package binder

import (
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func (b *Binder) expr(e ast.Expr, s *scope) plan.Expr {
	b.proceed()
	switch e := e.(type) {
	case *ast.Literal:
		return literal(e)
	case *ast.ColumnRef:
		return b.columnRef(e, s).expr
	case *ast.PositionalRef:
		return b.positionalRef(e, s).expr
	case *ast.Variable:
		return supplied(b.Variable, e.Name, e, sqlerr.UnknownVariable, "Session variable '$%s' does not exist")
	case *ast.Bind:
		return supplied(b.Bind, e.Name, e, sqlerr.BindNotSet, "Bind variable :%s not set.")
	case *ast.Unary:
		return b.unary(e, s)
	case *ast.Binary:
		return b.binary(e, s)
	case *ast.Between:
		return b.between(e, s)
	case *ast.In:
		return b.negated(e.Not, e, b.in(e, s))
	case *ast.Like:
		return b.negated(e.Not, e, b.like(e, s))
	case *ast.Quantified:
		return b.quantified(e, e.X, string(e.Op), e.All, e.Query, s)
	case *ast.Exists:
		return &plan.Subquery{Kind: plan.Exists, Query: b.measured(b.query(e.Query, s).node), Typ: types.Of(types.Boolean)}
	case *ast.Subquery:
		return b.scalarSubquery(e, s)
	case *ast.Case:
		return b.caseExpr(e, s)
	case *ast.Cast:
		return b.cast(e, s)
	case *ast.Collate:
		return b.apply(e, "COLLATE", b.expr(e.X, s), functions.Text(e.Spec))
	case *ast.Interval:
		return b.interval(e)
	case *ast.Path:
		return b.apply(e, "GET", b.expr(e.X, s), functions.Text(e.Key))
	case *ast.Index:
		return b.apply(e, "GET", b.expr(e.X, s), b.expr(e.Index, s))
	case *ast.Array:
		return b.apply(e, "ARRAY_CONSTRUCT", b.exprs(e.Elems, s)...)
	case *ast.Object:
		var pairs []plan.Expr
		for i, key := range e.Keys {
			pairs = append(pairs, b.expr(key, s), b.expr(e.Values[i], s))
		}
		return b.apply(e, "OBJECT_CONSTRUCT", pairs...)
	case *ast.Call:
		return b.call(e, s)
	}
	fail(sqlerr.InvalidStatement.At(e.Pos(), "%s is not allowed here.", ast.Format(e)))
	return nil
}

// exprs binds a list, in which ** spreads a constant array.
func (b *Binder) exprs(list []ast.Expr, s *scope) []plan.Expr {
	bound := make([]plan.Expr, 0, len(list))
	for _, e := range list {
		if spread, ok := e.(*ast.Unary); ok && spread.Op == ast.Spread {
			bound = append(bound, b.spread(spread, s)...)
		} else {
			bound = append(bound, b.expr(e, s))
		}
	}
	return bound
}

func (b *Binder) spread(e *ast.Unary, s *scope) []plan.Expr {
	array, ok := b.constant(e.X, s).Value.(value.JSON)
	if !ok || array.Kind() != types.Array {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "The spread operator takes an array of constants."))
	}
	var elements []plan.Expr
	for _, element := range array.Elements() {
		switch v := element.Decode().(type) {
		case nil:
			elements = append(elements, functions.Null())
		case string:
			elements = append(elements, functions.Text(v))
		case value.Decimal:
			elements = append(elements, functions.Number(v))
		default:
			elements = append(elements, &plan.Const{Value: element, Typ: types.Of(types.Variant)})
		}
	}
	return elements
}

func (b *Binder) apply(at ast.Node, name string, args ...plan.Expr) plan.Expr {
	e, err := b.Env.Apply(name, args...)
	check(err, at)
	return e
}

// condition binds the expression of a WHERE, ON, HAVING or QUALIFY.
func (b *Binder) condition(e ast.Expr, s *scope) plan.Expr {
	bound := b.expr(e, s)
	if kind := bound.Type().Kind; kind != types.Boolean && kind != types.Null && kind != types.Variant {
		fail(sqlerr.InvalidPredicate.At(e.Pos(), "Invalid data type [%s] for predicate [%s]", bound.Type(), ast.Format(e)))
	}
	return b.Env.Convert(bound, types.Of(types.Boolean))
}

func (b *Binder) optionalCondition(e ast.Expr, s *scope) plan.Expr {
	if e == nil {
		return nil
	}
	return b.condition(e, s)
}

func supplied(source func(string) *plan.Const, name string, at ast.Node, missing sqlerr.Code, format string) plan.Expr {
	if source != nil {
		if c := source(name); c != nil {
			return c
		}
	}
	fail(missing.At(at.Pos(), format, name))
	return nil
}

func (b *Binder) columnRef(e *ast.ColumnRef, s *scope) *column {
	name := b.name(e.Name)
	last := name[len(name)-1]
	if c := b.lookup(name, s, e); c != nil {
		checkAliasUse(c.expr, s, e)
		return c
	}
	if b.Local != nil {
		if c := b.Local(name); c != nil {
			return &column{name: last, expr: c}
		}
	}
	if len(name) > 1 && last == "NEXTVAL" {
		if next, err := s.catalog.Sequence(name[:len(name)-1]); err == nil {
			return &column{name: last, expr: &plan.NextValue{Next: next}, notNull: true}
		}
	}
	fail(invalidIdentifier(name, e))
	return nil
}

func (b *Binder) positionalRef(e *ast.PositionalRef, s *scope) *column {
	qualifier, name := b.name(e.Table), "$"+strconv.Itoa(e.Index)
	for ; s != nil; s = s.parent {
		starred := s.names.star(s.columns, qualifier)
		if len(starred) == 0 && len(s.names.qualified(s.columns, qualifier)) == 0 {
			continue
		}
		if field := s.stagedField(qualifier, name); field != nil {
			return field
		}
		if e.Index >= 1 && e.Index <= len(starred) {
			c := s.columns[starred[e.Index-1]]
			c.name = name
			return &c
		}
		break
	}
	fail(sqlerr.InvalidIdentifier.At(e.Pos(), "invalid identifier '%s'", strings.Join(append(qualifier, name), ".")))
	return nil
}

func (b *Binder) caseExpr(e *ast.Case, s *scope) plan.Expr {
	var operand []plan.Expr
	if e.Operand != nil {
		operand = append(operand, b.expr(e.Operand, s))
	}
	return b.Env.Once(operand, func(operand []plan.Expr) plan.Expr {
		whens := make([]plan.When, len(e.Whens))
		for i, when := range e.Whens {
			whens[i] = plan.When{Cond: b.expr(when.Cond, s), Then: b.expr(when.Then, s)}
			if len(operand) > 0 {
				whens[i].Cond = b.apply(when, "=", operand[0], whens[i].Cond)
			}
		}
		var otherwise plan.Expr
		if e.Else != nil {
			otherwise = b.expr(e.Else, s)
		}
		return b.choice(e, whens, otherwise)
	})
}

func (b *Binder) choice(at ast.Node, whens []plan.When, otherwise plan.Expr) plan.Expr {
	result, err := b.Env.Case(whens, otherwise)
	check(err, at)
	return result
}

func (b *Binder) cast(e *ast.Cast, s *scope) plan.Expr {
	arg, to := b.expr(e.X, s), e.Type.Resolve(b.Env.TimestampKind)
	if e.Fields != "" {
		return b.apply(e, e.Fields+" FIELDS", arg, &plan.Const{Typ: to})
	}
	result, err := b.Env.Cast(arg, to, e.Try)
	check(err, e)
	return result
}
