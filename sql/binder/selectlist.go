package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// selectList is the items of a SELECT, which later items and clauses may use by name.
type selectList struct {
	columns []column
	sources []ast.Node
	names   nameIndex
	// input is the FROM clause, with the items that were hoisted onto it.
	input    plan.Node
	canHoist bool
}

func (b *Binder) selectItems(sel *ast.Select, s *scope) {
	list := s.selected
	for _, item := range sel.Items {
		var columns []column
		if star, ok := item.Expr.(*ast.Star); ok {
			columns = b.star(star, s)
		} else {
			columns = []column{b.selectItem(item, s)}
		}
		for _, c := range columns {
			c.table, c.hidden, c.pseudo = nil, false, false
			list.columns, list.sources = append(list.columns, c), append(list.sources, item)
		}
	}
	if len(list.columns) == 0 {
		fail(sqlerr.NoColumns.At(sel.Pos(), "SELECT with no columns"))
	}
}

func (b *Binder) selectItem(item *ast.SelectItem, s *scope) column {
	var c column
	switch e := item.Expr.(type) {
	case *ast.ColumnRef:
		// A column that matches in any case takes the name as written, so that
		// a table made from the query answers to that name too.
		if c = *b.columnRef(e, s); c.anyCase && e.Name.Dynamic == nil {
			c.name = e.Name.Last().Name
		}
	case *ast.PositionalRef:
		c = *b.positionalRef(e, s)
	default:
		c = column{name: item.Text, expr: b.expr(e, s)}
		switch bound := c.expr.(type) {
		case *plan.Const:
			c.notNull = bound.Value != nil
		case *plan.Call:
			c.notNull = bound.Name == "COUNT"
		}
	}
	if !item.Alias.IsZero() {
		c.name = item.Alias.Name
	}
	return c
}

// upcomingAlias binds the select item that a name in a FROM clause means, or returns nil.
func (b *Binder) upcomingAlias(name string, s *scope) *column {
	for ; s != nil; s = s.parent {
		if i := slices.IndexFunc(s.upcoming, func(item *ast.SelectItem) bool { return item.Alias.Name == name }); i >= 0 {
			earlier := *s
			earlier.upcoming = s.upcoming[:i]
			e := b.expr(s.upcoming[i].Expr, &earlier)
			b.copied(e)
			return &column{name: name, expr: e}
		}
	}
	return nil
}

// alias returns the select item that a name means, or nil.
func (b *Binder) alias(name string, s *scope, at ast.Node) *column {
	if s.selected == nil {
		return nil
	}
	var found *column
	for i := range s.selected.names.places(s.selected.columns, nil, name) {
		if c := &s.selected.columns[i]; found == nil {
			found = c
		} else if !plan.Equal(c.expr, found.expr) {
			if source := s.find([]string{name}, at); source != nil {
				return source
			}
			fail(ambiguous(name, at))
		}
	}
	if found == nil {
		return nil
	}
	if s.selected.canHoist && !s.aliasesFirst && needsHoisting(found.expr) {
		hoisted := b.Env.NewColumn(found.expr.Type())
		s.selected.input = extend(s.selected.input, plan.Item{Column: hoisted, Expr: found.expr})
		b.hoisted[hoisted], found.expr = found.expr, hoisted
	}
	b.copied(found.expr)
	return found
}

// maxCopiedAlias bounds the size of an item that is copied to where its alias is
// used. Aliases that build on each other would otherwise grow exponentially.
const maxCopiedAlias = 64

// needsHoisting reports whether an item should be computed once, below the clauses that use it.
func needsHoisting(e plan.Expr) bool {
	if plan.Contains(e, func(e plan.Expr) bool { return functions.IsAggregate(e) || plan.IsWindow(e) }) {
		return false
	}
	size := 0
	return plan.Contains(e, func(e plan.Expr) bool {
		size++
		return size > maxCopiedAlias || functions.IsVolatile(e)
	})
}

// checkAliasUse refuses an alias that brings an aggregate or a window to where none may be.
func checkAliasUse(e plan.Expr, s *scope, at ast.Node) {
	if plan.Contains(e, plan.IsWindow) {
		checkAllowed(s, windows, at)
	}
	if plan.Contains(e, functions.IsAggregate) {
		checkAllowed(s, aggregates, at)
	}
}

// star returns the columns of a *, after ILIKE, EXCLUDE, REPLACE and RENAME.
func (b *Binder) star(e *ast.Star, s *scope) []column {
	columns := s.visible(b.name(e.Table), e)
	if e.ILike != nil {
		matches := functions.ILike(e.ILike.Value, "")
		columns = slices.DeleteFunc(columns, func(c column) bool { return !matches(c.name) })
	}
	if e.Exclude == nil && e.Replace == nil && e.Rename == nil {
		return columns
	}
	// An excluded column is hidden from the names that follow, until it is dropped.
	for i := range columns {
		columns[i].hidden = false
	}
	starred := newScope(nil, columns)
	index := func(name ast.Ident) int {
		i := starred.place([]string{name.Name}, name)
		if i < 0 {
			fail(invalidIdentifier([]string{name.Name}, name))
		}
		return i
	}
	for _, name := range e.Exclude {
		columns[index(name)].hidden = true
	}
	replaced := map[string]bool{}
	for _, item := range e.Replace {
		if replaced[item.Alias.Name] {
			check(duplicateColumn(item.Alias.Name), item.Alias)
		}
		columns[index(item.Alias)], replaced[item.Alias.Name] = column{name: item.Alias.Name, expr: b.expr(item.Expr, s)}, true
	}
	// All are found before any is renamed, so that two may trade names.
	renamed := slices.Clone(columns)
	for _, rename := range e.Rename {
		renamed[index(rename.From)].name = rename.To.Name
	}
	return slices.DeleteFunc(renamed, func(c column) bool { return c.hidden })
}
