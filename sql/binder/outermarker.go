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
	node            plan.Node
	on              []plan.Expr
	waiting, joined bool
}

// markedTables holds the table that produces each column.
type markedTables map[*plan.Column]*markedTable

// readBy returns the table of each column that exprs read.
func (owners markedTables) readBy(exprs []plan.Expr) (tables []*markedTable) {
	for _, e := range exprs {
		plan.Inspect(e, func(e plan.Expr) bool {
			if c, _ := e.(*plan.Column); owners[c] != nil {
				tables = append(tables, owners[c])
			}
			return true
		})
	}
	return slices.Compact(tables)
}

func (b *Binder) markedJoins(items []ast.TableExpr, conditions []ast.Expr, f fromScope) relation {
	all, tables, owners := &joined{}, make([]*markedTable, len(items)), markedTables{}
	for i, item := range items {
		r := b.tableExpr(item, f)
		all.checkDistinctAliases(r.columns, item)
		all.add(r)
		tables[i] = &markedTable{node: r.node}
		for _, c := range r.node.Columns() {
			owners[c] = tables[i]
		}
	}
	all.pad()
	for _, cond := range conditions {
		s := all.scope(f.outer).in("where clause", 0)
		s.marked = &[]plan.Expr{}
		on := b.condition(cond, s)
		optional := owners.readBy(*s.marked)
		if len(optional) != 1 {
			fail(sqlerr.InvalidStatement.At(cond.Pos(), "Outer join predicates must mark the columns of exactly one table with (+)."))
		}
		optional[0].on = append(optional[0].on, on)
	}
	// Required tables come first. An optional one waits for the tables that its conditions read.
	var node plan.Node
	for _, t := range tables {
		if t.joined = t.on == nil; t.joined && node == nil {
			node = t.node
		} else if t.joined {
			node = &plan.Join{Left: node, Right: t.node}
		}
	}
	var join func(*markedTable)
	join = func(t *markedTable) {
		if t.joined {
			return
		}
		if t.waiting || node == nil {
			fail(sqlerr.InvalidStatement.At(conditions[0].Pos(), "Outer join predicates form a cycle."))
		}
		t.waiting = true
		for _, other := range owners.readBy(t.on) {
			if other != t {
				join(other)
			}
		}
		node, t.joined = &plan.Join{Kind: plan.Left, Left: node, Right: t.node, On: b.apply(conditions[0], "AND", t.on...)}, true
	}
	for _, t := range tables {
		join(t)
	}
	return relation{node, all.columns}
}

func (b *Binder) markedColumn(e *ast.Unary, s *scope) plan.Expr {
	if s.marked == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "The (+) marker is allowed only in the WHERE clause of a join of tables listed with commas."))
	}
	column := b.expr(e.X, s)
	*s.marked = append(*s.marked, column)
	return column
}
