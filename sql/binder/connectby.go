package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// hierarchy is what CONNECT BY adds to a scope.
type hierarchy struct {
	// parent is the scope of PRIOR, within the CONNECT BY clause itself.
	parent *scope
	// values holds each CONNECT_BY_ROOT and SYS_CONNECT_BY_PATH of the query.
	values map[ast.Expr]plan.Expr
}

// connectBy walks a hierarchy as a recursive CTE, whose rows carry their level and
// what they inherit from their ancestors. It gives s that CTE's columns.
func (b *Binder) connectBy(sel *ast.Select, orderBy []*ast.OrderItem, from relation, s *scope) plan.Node {
	source, walk := b.newCTE(), b.newCTE()
	rows := b.project(from.node, from.columns)
	source.Query = rows.node
	inherited := inheritedValues(sel, orderBy)
	levelType := types.Of(types.Number)
	level := func(e plan.Expr) column {
		return column{name: "LEVEL", expr: b.Env.Convert(e, levelType), pseudo: true}
	}
	one := intConst(1)

	roots := b.readCTE(source, rows.columns)
	rootScope := s.parent.child(append(roots.columns, level(one))).in("start with clause", 0)
	anchor := slices.Clone(rootScope.columns)
	for _, e := range inherited {
		anchor = append(anchor, column{expr: b.inherit(e, nil, rootScope)})
	}
	first := b.project(filter(roots.node, b.optionalCondition(sel.StartWith, rootScope)), anchor)
	walk.Query = first.node

	width := len(rootScope.columns)
	parents, children := b.readCTE(walk, first.columns), b.readCTE(source, rows.columns)
	depth := level(b.apply(sel, "+", parents.columns[width-1].expr, one))
	childScope := s.parent.child(append(children.columns, depth)).in("connect by clause", 0)
	childScope.hierarchy = &hierarchy{parent: s.parent.child(parents.columns[:width])}
	step := slices.Clone(childScope.columns)
	for i, e := range inherited {
		step = append(step, column{expr: b.inherit(e, parents.columns[width+i].expr, childScope)})
	}
	walk.Step = b.project(&plan.Join{Left: parents.node, Right: children.node, On: b.condition(sel.ConnectBy, childScope)}, step).node

	result := b.readCTE(walk, first.columns)
	s.columns, s.names, s.hierarchy = result.columns[:width], &nameIndex{}, &hierarchy{values: map[ast.Expr]plan.Expr{}}
	for i, e := range inherited {
		s.hierarchy.values[e] = result.columns[width+i].expr
	}
	return &plan.With{CTEs: []*plan.CTE{source, walk}, Input: result.node}
}

// joinsTables reports whether a condition of WHERE relates two tables of FROM.
// Those apply before a hierarchy is walked, and the others after.
func (s *scope) joinsTables(cond ast.Expr) bool {
	tables, known := map[string]bool{}, true
	ast.Inspect(cond, func(n ast.Node) bool {
		if ref, ok := n.(*ast.ColumnRef); ok && ref.Name.Dynamic == nil {
			if c := s.find(ref.Name.Strings(), ref); c != nil {
				tables[ast.QuoteName(c.table...)] = true
			} else {
				known = false
			}
		}
		_, isQuery := n.(*ast.Query)
		return !isQuery
	})
	return known && len(tables) > 1
}

// inheritedValues finds the query's own uses of CONNECT_BY_ROOT and SYS_CONNECT_BY_PATH.
func inheritedValues(sel *ast.Select, orderBy []*ast.OrderItem) []ast.Expr {
	clauses := &ast.Query{OrderBy: orderBy, Body: &ast.Select{Items: sel.Items, Where: sel.Where, GroupBy: sel.GroupBy, Having: sel.Having, Qualify: sel.Qualify}}
	var found []ast.Expr
	ast.Inspect(clauses, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Query:
			return n == clauses
		case *ast.Unary:
			if n.Op == ast.ConnectByRoot {
				found = append(found, n)
			}
		case *ast.Call:
			if n.Name.Last().Name == "SYS_CONNECT_BY_PATH" && len(n.Args) == 2 {
				found = append(found, n)
			}
		}
		return true
	})
	return found
}

// inherit computes one of those values for a row, from its parent's, which is nil for a root.
func (b *Binder) inherit(e ast.Expr, parent plan.Expr, s *scope) plan.Expr {
	path, isPath := e.(*ast.Call)
	switch {
	case isPath && parent == nil:
		parent = functions.Text("")
		fallthrough
	case isPath:
		text := types.VarcharOf(types.MaxVarcharLength)
		step := b.apply(e, "COALESCE", b.Env.Convert(b.expr(path.Args[0], s), text), functions.Text(""))
		return b.Env.Convert(b.apply(e, "CONCAT", parent, b.expr(path.Args[1], s), step), text)
	case parent == nil:
		return b.expr(e.(*ast.Unary).X, s)
	}
	return parent
}

func (b *Binder) prior(e *ast.Unary, s *scope) plan.Expr {
	if s.hierarchy == nil || s.hierarchy.parent == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "PRIOR is allowed only in a CONNECT BY clause."))
	}
	return b.expr(e.X, s.hierarchy.parent)
}

func hierarchyValue(e ast.Expr, s *scope) plan.Expr {
	if s.hierarchy == nil || s.hierarchy.values[e] == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "%s is allowed only in a query with CONNECT BY.", ast.Format(e)))
	}
	return s.hierarchy.values[e]
}
