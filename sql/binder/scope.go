package binder

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// column is a value that a name can reach.
type column struct {
	name string
	// table qualifies the name: an alias, or a database, a schema and a table.
	table   []string
	expr    plan.Expr
	notNull bool
	// hidden columns are left out of *, and need their qualifier: the sides of a USING column.
	hidden bool
	// pseudo columns are left out of *: LEVEL, and parameters.
	pseudo bool
	// parameter marks a routine's parameter.
	parameter bool
	// anyCase lets a folded name match the column, and its qualifier, in any case.
	anyCase bool
	// precedence puts a column that USING has merged before the others, while a run of joins is bound.
	precedence int32
	origin     *plan.Table
}

// scope is what the expressions of one clause can see. Names that it lacks are sought in parent.
type scope struct {
	parent  *scope
	catalog Catalog
	columns []column
	names   *nameIndex
	ctes    *withClause

	// selected is the select list so far, whose aliases a name may use.
	selected *selectList
	// aliasesFirst prefers the select list to the columns, as ORDER BY does.
	aliasesFirst bool
	// upcoming is the select list while FROM is bound, whose aliases ON and lateral items may use.
	upcoming []*ast.SelectItem
	// clause is named in the error for an aggregate or a window where allows forbids it.
	clause string
	allows allowed
	// marked collects the columns that carry (+), in a condition that may have them.
	marked *[]plan.Expr
	// hierarchy is set under CONNECT BY.
	hierarchy *hierarchy
}

type allowed uint8

const (
	aggregates allowed = 1 << iota
	windows
)

// newScope returns a scope that has no parent.
func newScope(catalog Catalog, columns []column) *scope {
	return &scope{catalog: catalog, columns: columns, names: &nameIndex{}, clause: "this place"}
}

func (s *scope) child(columns []column) *scope {
	child := newScope(s.catalog, columns)
	child.parent = s
	return child
}

// in returns s for the expressions of another clause.
func (s *scope) in(clause string, allows allowed) *scope {
	c := *s
	c.clause, c.allows = clause, allows
	return &c
}

func (c *column) matches(written, actual string) bool {
	return written == actual || c.anyCase && written == strings.ToUpper(actual)
}

func (c *column) qualifiedBy(qualifier []string) bool {
	if len(qualifier) > len(c.table) {
		return false
	}
	return slices.EqualFunc(qualifier, c.table[len(c.table)-len(qualifier):], func(written, actual string) bool {
		return c.matches(written, actual) || written == "" && actual == "PUBLIC"
	})
}

func (c *column) isReachedBy(qualifier []string) bool {
	return c.qualifiedBy(qualifier) && (!c.hidden || len(qualifier) > 0)
}

func (c *column) String() string {
	if len(c.table) == 0 {
		return ast.QuoteIdent(c.name)
	}
	return ast.QuoteName(c.table[len(c.table)-1], c.name)
}

// place returns the index of the one column of this scope that a name means, or -1.
func (s *scope) place(name []string, at ast.Node) int {
	qualifier, last := name[:len(name)-1], name[len(name)-1]
	found := -1
	for i := range s.names.places(s.columns, qualifier, last) {
		if found >= 0 {
			fail(ambiguous(last, at))
		}
		found = i
	}
	return found
}

// find returns the column at that place, or nil.
func (s *scope) find(name []string, at ast.Node) *column {
	if i := s.place(name, at); i >= 0 {
		return &s.columns[i]
	}
	return nil
}

func ambiguous(name string, at ast.Node) error {
	return sqlerr.AmbiguousColumn.At(at.Pos(), "ambiguous column name '%s'", name)
}

// lookup resolves a name through the chain of scopes, or returns nil.
func (b *Binder) lookup(name []string, innermost *scope, at ast.Node) *column {
	for s := innermost; s != nil; s = s.parent {
		if len(name) == 1 && s.aliasesFirst {
			if c := b.alias(name[0], s, at); c != nil {
				return c
			}
		}
		if c := s.find(name, at); c != nil {
			return c
		}
		if len(name) == 1 {
			if c := b.alias(name[0], s, at); c != nil {
				return c
			}
		}
	}
	if len(name) == 1 {
		return b.upcomingAlias(name[0], innermost)
	}
	return nil
}

// isCorrelated reports whether e reads a column of a query outside s. A routine's parameter is none.
func (s *scope) isCorrelated(e plan.Expr) bool {
	for outer := s.parent; outer != nil; outer = outer.parent {
		if values := outer.names.values(outer.columns); len(values) > 0 && plan.Contains(e, func(e plan.Expr) bool { return values[e] }) {
			return true
		}
	}
	return false
}

// partsOf returns the set of exprs and of every operand within them.
func partsOf(exprs ...plan.Expr) map[plan.Expr]bool {
	parts := map[plan.Expr]bool{}
	for _, e := range exprs {
		plan.Inspect(e, func(e plan.Expr) bool {
			parts[e] = true
			return true
		})
	}
	return parts
}

// visible returns the columns that [qualifier.]* stands for.
func (s *scope) visible(qualifier []string, at ast.Node) []column {
	places := s.names.star(s.columns, qualifier)
	columns := make([]column, len(places))
	for i, place := range places {
		columns[i] = s.columns[place]
	}
	if len(columns) == 0 && len(qualifier) > 0 {
		fail(sqlerr.TableNotFound.At(at.Pos(), "Object '%s' does not exist or not authorized.", ast.QuoteName(qualifier...)))
	}
	return columns
}

func invalidIdentifier(name []string, at ast.Node) error {
	return sqlerr.InvalidIdentifier.At(at.Pos(), "invalid identifier '%s'", ast.QuoteName(name...))
}
