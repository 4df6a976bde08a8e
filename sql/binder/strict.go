package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// The checks here refuse, under Strict alone, forms that Snowflake documents as errors and Firn can run.

func (b *Binder) checkOrderByAll(orderBy []*ast.OrderItem, selected []column) {
	if b.Strict && len(orderBy) == 1 && orderBy[0].Expr == nil &&
		slices.ContainsFunc(selected, func(c column) bool { return plan.Contains(c.expr, functions.IsAggregate) }) {
		fail(sqlerr.InvalidOrderBy.At(orderBy[0].Pos(), "ORDER BY ALL is not allowed when the select list has an aggregate function."))
	}
}

// checkLateralSources takes the columns that a lateral table reads of those to its left.
func (b *Binder) checkLateralSources(read []*plan.Column, at ast.Node) {
	if b.Strict && b.unpivoted.HasAny(read) {
		fail(sqlerr.Unsupported(at.Pos(), "a lateral table that reads the result of UNPIVOT"))
	}
}

// checkConcatenated refuses a computed BOOLEAN among the operands of ||.
func (b *Binder) checkConcatenated(at ast.Node, written []ast.Expr, bound []plan.Expr) {
	if !b.Strict {
		return
	}
	for i, operand := range written {
		switch operand.(type) {
		case *ast.Binary, *ast.Unary, *ast.Between, *ast.In, *ast.Like, *ast.Quantified, *ast.Exists:
			if bound[i].Type().Kind == types.Boolean {
				check(functions.InvalidArguments("||", bound[max(i-1, 0):][:2]...), at)
			}
		}
	}
}
