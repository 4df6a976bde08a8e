package plan

import "slices"

// ColumnSet is some of a plan's columns.
type ColumnSet map[*Column]bool

// SetOf returns columns as a set.
func SetOf(columns []*Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	set.Add(columns)
	return set
}

// Add puts columns in the set.
func (set ColumnSet) Add(columns []*Column) {
	for _, c := range columns {
		set[c] = true
	}
}

// AddBound puts in the set the columns that e binds, if it is a Let or a Lambda.
func (set ColumnSet) AddBound(e Expr) {
	switch e := e.(type) {
	case *Let:
		set.Add(e.Columns)
	case *Lambda:
		set.Add(e.Params)
	}
}

// Has reports whether e is one of the columns.
func (set ColumnSet) Has(e Expr) bool {
	c, _ := e.(*Column)
	return set[c]
}

// Feeds reports whether any of exprs reads one of the columns, other than in a subquery's own query.
func (set ColumnSet) Feeds(exprs ...Expr) bool {
	return slices.ContainsFunc(exprs, func(e Expr) bool { return Contains(e, set.Has) })
}

// HasAny reports whether any of columns is in the set.
func (set ColumnSet) HasAny(columns []*Column) bool {
	return slices.ContainsFunc(columns, func(c *Column) bool { return set[c] })
}
