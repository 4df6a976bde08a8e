package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// splitConjuncts parts a condition's terms by a test. Either part may be nil.
func splitConjuncts(cond ast.Expr, test func(ast.Expr) bool) (passed, rest ast.Expr) {
	if cond == nil {
		return nil, nil
	}
	for _, term := range conjuncts(cond) {
		part := &rest
		if test(term) {
			part = &passed
		}
		if *part != nil {
			term = &ast.Binary{Loc: ast.Loc(term.Pos()), Op: ast.And, Left: *part, Right: term}
		}
		*part = term
	}
	return passed, rest
}

func commaItems(e ast.TableExpr) []ast.TableExpr {
	if join, ok := e.(*ast.Join); ok && join.Kind == ast.CommaJoin {
		return append(commaItems(join.Left), join.Right)
	}
	return []ast.TableExpr{e}
}

func conjuncts(e ast.Expr) []ast.Expr {
	if and, ok := e.(*ast.Binary); ok && and.Op == ast.And {
		return append(conjuncts(and.Left), conjuncts(and.Right)...)
	}
	return []ast.Expr{e}
}

func hasMarker(e ast.Expr) (found bool) {
	if e == nil {
		return false
	}
	ast.Inspect(e, func(n ast.Node) bool {
		unary, isUnary := n.(*ast.Unary)
		_, isQuery := n.(*ast.Query)
		found = found || isUnary && unary.Op == ast.OuterMarker
		return !found && !isQuery
	})
	return found
}

// markedTable is an item of FROM, with the conditions that make it optional, if any.
type markedTable struct {
	node    plan.Node
	columns plan.ColumnSet
	on      []plan.Expr
}

func (b *Binder) markedJoins(items []ast.TableExpr, conditions []ast.Expr, f fromScope) relation {
	var columns []column
	var tables []*markedTable
	for _, item := range items {
		r := b.tableExpr(item, f)
		checkDistinctAliases(columns, r.columns, item)
		columns, tables = append(columns, nullable(r.columns)...), append(tables, &markedTable{node: r.node, columns: plan.SetOf(r.node.Columns())})
	}
	for _, cond := range conditions {
		s := f.outer.child(columns).in("where clause", 0)
		s.marked = &[]plan.Expr{}
		on := b.condition(cond, s)
		optional := slices.DeleteFunc(slices.Clone(tables), func(t *markedTable) bool { return !t.columns.Feeds(*s.marked...) })
		if len(optional) != 1 {
			fail(sqlerr.InvalidStatement.At(cond.Pos(), "Outer join predicates must mark the columns of exactly one table with (+)."))
		}
		optional[0].on = append(optional[0].on, on)
	}
	var node plan.Node
	for len(tables) > 0 {
		// Required tables come first. An optional one waits for the tables that its conditions read.
		next := slices.IndexFunc(tables, func(t *markedTable) bool { return t.on == nil })
		if next < 0 && node != nil {
			next = slices.IndexFunc(tables, func(t *markedTable) bool {
				return !slices.ContainsFunc(tables, func(other *markedTable) bool { return other != t && other.columns.Feeds(t.on...) })
			})
		}
		if next < 0 {
			fail(sqlerr.InvalidStatement.At(conditions[0].Pos(), "Outer join predicates form a cycle."))
		}
		switch t := tables[next]; {
		case node == nil:
			node = t.node
		case t.on == nil:
			node = &plan.Join{Left: node, Right: t.node}
		default:
			node = &plan.Join{Kind: plan.Left, Left: node, Right: t.node, On: b.apply(conditions[0], "AND", t.on...)}
		}
		tables = slices.Delete(tables, next, next+1)
	}
	return relation{node, columns}
}

func (b *Binder) markedColumn(e *ast.Unary, s *scope) plan.Expr {
	if s.marked == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "The (+) marker is allowed only in the WHERE clause of a join of tables listed with commas."))
	}
	column := b.expr(e.X, s)
	*s.marked = append(*s.marked, column)
	return column
}
