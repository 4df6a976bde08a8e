package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func (b *Binder) unary(e *ast.Unary, s *scope) plan.Expr {
	switch e.Op {
	case ast.Prior:
		return b.prior(e, s)
	case ast.ConnectByRoot:
		return hierarchyValue(e, s)
	case ast.OuterMarker:
		return b.markedColumn(e, s)
	case ast.Spread:
		fail(sqlerr.InvalidStatement.At(e.Pos(), "The spread operator is allowed only in a list or among arguments."))
	}
	return b.apply(e, string(e.Op), b.expr(e.X, s))
}

func (b *Binder) binary(e *ast.Binary, s *scope) plan.Expr {
	switch e.Op {
	case ast.And, ast.Or:
		return b.apply(e, string(e.Op), b.exprs(chain(e), s)...)
	case ast.Concat:
		written := chain(e)
		operands := b.exprs(written, s)
		b.checkConcatenated(e, written, operands)
		return b.apply(e, "CONCAT", operands...)
	case ast.Plus, ast.Minus:
		if shifted := b.shiftByInterval(e, s); shifted != nil {
			return shifted
		}
	case ast.Eq, ast.Ne, ast.Lt, ast.Le, ast.Gt, ast.Ge, ast.Distinct, ast.NotDistinct:
		if _, isRow := e.Left.(*ast.Tuple); isRow {
			return b.compareRows(e, e.Op, b.row(e.Left, s), b.row(e.Right, s))
		}
	}
	return b.apply(e, string(e.Op), b.expr(e.Left, s), b.expr(e.Right, s))
}

func (b *Binder) negated(not bool, at ast.Node, e plan.Expr) plan.Expr {
	if not {
		return b.apply(at, "NOT", e)
	}
	return e
}

// row binds a tuple's items, or any other expression as a row of one.
func (b *Binder) row(e ast.Expr, s *scope) []plan.Expr {
	if tuple, ok := e.(*ast.Tuple); ok {
		return b.exprs(tuple.Items, s)
	}
	return []plan.Expr{b.expr(e, s)}
}

func checkRowWidths(at ast.Node, left, right int) {
	if left != right {
		fail(sqlerr.ArgumentTypes.At(at.Pos(), "Invalid argument types for a comparison: rows of %d and %d values", left, right))
	}
}

func (b *Binder) compareRows(at ast.Node, op ast.Op, left, right []plan.Expr) plan.Expr {
	checkRowWidths(at, len(left), len(right))
	connective := "AND"
	switch op {
	case ast.Lt, ast.Le, ast.Gt, ast.Ge:
		return b.orderRows(at, op, left, right)
	case ast.Ne, ast.Distinct:
		connective = "OR"
	}
	pairs := make([]plan.Expr, len(left))
	for i := range pairs {
		pairs[i] = b.apply(at, string(op), left[i], right[i])
	}
	return b.apply(at, connective, pairs...)
}

// orderRows orders two rows by the first values in which they differ.
func (b *Binder) orderRows(at ast.Node, op ast.Op, left, right []plan.Expr) plan.Expr {
	if len(left) == 1 {
		return b.apply(at, string(op), left[0], right[0])
	}
	return b.Env.Once([]plan.Expr{left[0], right[0]}, func(first []plan.Expr) plan.Expr {
		tied := b.apply(at, "AND", b.apply(at, "=", first...), b.orderRows(at, op, left[1:], right[1:]))
		return b.apply(at, "OR", b.apply(at, string(op[:1]), first...), tied)
	})
}

func (b *Binder) between(e *ast.Between, s *scope) plan.Expr {
	return b.negated(e.Not, e, b.Env.Once([]plan.Expr{b.expr(e.X, s)}, func(x []plan.Expr) plan.Expr {
		return b.apply(e, "AND", b.apply(e, ">=", x[0], b.expr(e.Low, s)), b.apply(e, "<=", x[0], b.expr(e.High, s)))
	}))
}

// maxComparedRows is how many rows of an IN list are compared one by one. More are looked up.
const maxComparedRows = 100

func (b *Binder) in(e *ast.In, s *scope) plan.Expr {
	if e.Query != nil {
		return b.quantified(e, e.X, "=", false, e.Query, s)
	}
	left := b.row(e.X, s)
	if len(left) == 1 {
		return b.apply(e, "IN", append(left, b.exprs(e.List, s)...)...)
	}
	rows := make([][]plan.Expr, len(e.List))
	for i, item := range e.List {
		rows[i] = b.row(item, s)
		checkRowWidths(item, len(left), len(rows[i]))
	}
	if len(rows) > maxComparedRows {
		if lookup := b.Env.RowsIn(left, rows); lookup != nil {
			return lookup
		}
	}
	return b.Env.Once(left, func(left []plan.Expr) plan.Expr {
		matches := make([]plan.Expr, len(rows))
		for i, row := range rows {
			matches[i] = b.compareRows(e.List[i], ast.Eq, left, row)
		}
		return b.apply(e, "OR", matches...)
	})
}

func (b *Binder) like(e *ast.Like, s *scope) plan.Expr {
	match := func(subject, pattern plan.Expr) plan.Expr {
		if e.Escape != nil {
			return b.apply(e, e.Op, subject, pattern, b.expr(e.Escape, s))
		}
		return b.apply(e, e.Op, subject, pattern)
	}
	subject := b.expr(e.X, s)
	if e.Quantifier == "" {
		return match(subject, b.expr(e.Patterns[0], s))
	}
	return b.Env.Once([]plan.Expr{subject}, func(subject []plan.Expr) plan.Expr {
		matches := b.exprs(e.Patterns, s)
		for i, pattern := range matches {
			matches[i] = match(subject[0], pattern)
		}
		return b.apply(e, map[string]string{"ANY": "OR", "ALL": "AND"}[e.Quantifier], matches...)
	})
}
