package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// relation is a plan with names for its values. The relation of a whole query
// has one column for each of its node's, in order.
type relation struct {
	node    plan.Node
	columns []column
}

// unit is the one row of a SELECT without FROM.
func unit() plan.Node { return &plan.Values{Rows: [][]plan.Expr{nil}} }

// project computes columns from input, and returns them as new plan columns.
func (b *Binder) project(input plan.Node, columns []column) relation {
	node := &plan.Project{Input: input, Items: make([]plan.Item, len(columns))}
	columns = slices.Clone(columns)
	for i, c := range columns {
		out := b.Env.NewColumn(c.expr.Type())
		node.Items[i], columns[i].expr = plan.Item{Column: out, Expr: c.expr}, out
	}
	return relation{node, columns}
}

// extend adds computed columns to those of input.
func extend(input plan.Node, items ...plan.Item) plan.Node {
	if len(items) == 0 {
		return input
	}
	return &plan.Project{Input: input, Items: append(passOn(input.Columns()), items...)}
}

func passOn(columns []*plan.Column) []plan.Item {
	items := make([]plan.Item, len(columns))
	for i, c := range columns {
		items[i] = plan.Item{Column: c, Expr: c}
	}
	return items
}

// converted returns a query's relation with its columns as these types.
func (b *Binder) converted(r relation, to []types.Type) relation {
	if slices.EqualFunc(r.columns, to, func(c column, t types.Type) bool { return c.expr.Type().Equal(t) }) {
		return r
	}
	columns := slices.Clone(r.columns)
	for i := range columns {
		columns[i].expr = b.Env.Convert(r.value(i), to[i])
	}
	return b.project(r.node, columns)
}

// renewed returns columns like these, over new plan columns of the same types.
func (b *Binder) renewed(columns []column) ([]column, []*plan.Column) {
	columns = slices.Clone(columns)
	fresh := make([]*plan.Column, len(columns))
	for i := range columns {
		fresh[i] = b.Env.NewColumn(columns[i].expr.Type())
		columns[i].expr = fresh[i]
	}
	return columns, fresh
}

// qualified returns r with table as its columns' qualifier.
func (r relation) qualified(table ...string) relation {
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].table = table
	}
	return r
}

// renamed returns r with its first columns named names.
func (r relation) renamed(names []ast.Ident) relation {
	if len(names) > len(r.columns) {
		fail(sqlerr.InvalidStatement.At(names[0].Pos(), "%d column names were given for %d columns.", len(names), len(r.columns)))
	}
	r.columns = slices.Clone(r.columns)
	for i, name := range names {
		r.columns[i].name = name.Name
	}
	return r
}

func nullable(columns []column) []column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].notNull = false
	}
	return columns
}

func exprsOf(columns []column) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c.expr
	}
	return exprs
}

func isUnit(node plan.Node) bool {
	values, ok := node.(*plan.Values)
	return ok && len(values.Cols) == 0 && len(values.Rows) == 1
}

func filter(input plan.Node, cond plan.Expr) plan.Node {
	if cond == nil {
		return input
	}
	return &plan.Filter{Input: input, Cond: cond}
}

// value returns column i of a query, as a constant if it is one, since constants convert more precisely.
func (r relation) value(i int) plan.Expr {
	if project, ok := r.node.(*plan.Project); ok {
		if known, ok := project.Items[i].Expr.(*plan.Const); ok {
			return known
		}
	}
	return r.columns[i].expr
}

// computed adds a column to input for each expression that is not one already.
func (b *Binder) computed(input plan.Node, exprs ...plan.Expr) (plan.Node, []*plan.Column) {
	var items []plan.Item
	columns := make([]*plan.Column, len(exprs))
	for i, e := range exprs {
		if columns[i], _ = e.(*plan.Column); columns[i] == nil {
			columns[i] = b.Env.NewColumn(e.Type())
			items = append(items, plan.Item{Column: columns[i], Expr: e})
		}
	}
	return extend(input, items...), columns
}

// items are what a node computes, with one for each distinct expression.
type items struct {
	list  []plan.Item
	exprs plan.List
}

// columnFor returns the column of the item that computes e, adding one if there is none.
func (b *Binder) columnFor(e plan.Expr, to *items) *plan.Column {
	i := to.exprs.Intern(e)
	if i == len(to.list) {
		to.list = append(to.list, plan.Item{Column: b.Env.NewColumn(e.Type()), Expr: e})
	}
	return to.list[i].Column
}

// extract replaces the parts of exprs that match with columns, and returns the items that compute those.
func (b *Binder) extract(exprs []*plan.Expr, match func(plan.Expr) bool) []plan.Item {
	var found items
	for _, e := range exprs {
		if plan.Contains(*e, match) {
			*e = plan.Replace(*e, func(e plan.Expr) plan.Expr {
				if match(e) {
					return b.columnFor(e, &found)
				}
				return nil
			})
		}
	}
	return found.list
}

// isPlain reports whether e takes no computing.
func isPlain(e plan.Expr) bool {
	_, isColumn := e.(*plan.Column)
	return isColumn || plan.IsConst(e)
}
