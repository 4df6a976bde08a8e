package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

func (b *Binder) scalarSubquery(e *ast.Subquery, s *scope) plan.Expr {
	r := b.query(e.Query, s)
	if len(r.columns) != 1 {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Unsupported: Scalar subquery with multi-column SELECT clause."))
	}
	// (SELECT x) is x, which lets constants fold and prune.
	if project, ok := r.node.(*plan.Project); ok && isUnit(project.Input) {
		return project.Items[0].Expr
	}
	return &plan.Subquery{Kind: plan.Scalar, Query: b.measured(r.node), Typ: r.columns[0].expr.Type()}
}

// quantified binds x op ANY (query) or x op ALL (query).
func (b *Binder) quantified(at ast.Node, x ast.Expr, op string, all bool, query *ast.Query, s *scope) plan.Expr {
	operands, r := b.row(x, s), b.query(query, s)
	checkRowWidths(at, len(operands), len(r.columns))
	if len(operands) > 1 && (op != "=" || all) {
		fail(sqlerr.Unsupported(at.Pos(), "a row compared by %s with a subquery", op))
	}
	common := make([]types.Type, len(operands))
	for i := range operands {
		pair, err := b.Env.Comparable(operands[i], r.columns[i].expr)
		check(err, at)
		operands[i], common[i] = pair[0], pair[1].Type()
	}
	subquery := &plan.Subquery{Kind: plan.Any, Op: op, Operands: operands, Query: b.measured(b.converted(r, common).node), Typ: types.Of(types.Boolean)}
	if all {
		subquery.Kind = plan.All
	}
	return subquery
}
