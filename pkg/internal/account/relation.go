package account

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
)

// Relation is the Spec of every kind in the Relations namespace.
type Relation interface {
	// Definition gives the columns and constraints that SHOW, DESCRIBE and INFORMATION_SCHEMA report.
	Definition() *Table
}

// Definition is that of the Spec of a table or a view.
func (o *Object) Definition() *Table { return o.Spec.(Relation).Definition() }

// Definition implements Relation.
func (t *Table) Definition() *Table { return t }

// Definition implements Relation.
func (t *IcebergTable) Definition() *Table {
	table := &Table{Columns: t.Pin.Columns, ClusterBy: t.ClusterBy}
	for _, constraint := range t.Constraints {
		// Another engine may have dropped a column.
		if !slices.ContainsFunc(constraint.Columns, func(id int) bool { return table.ColumnByID(id) == nil }) {
			table.Constraints = append(table.Constraints, constraint)
		}
	}
	return table
}

// Identity returns the sequence behind an AUTOINCREMENT column, or nil.
func (c *Catalog) Identity(column *Column) *Sequence {
	if sequence := c.Get(column.Sequence); sequence != nil && sequence.Kind == IdentityKind {
		return sequence.Spec.(*Sequence)
	}
	return nil
}

// IsKey reports whether the constraint is a primary or a unique key.
func (c Constraint) IsKey() bool { return c.Kind == ast.PrimaryKey || c.Kind == ast.Unique }

// Covers reports whether the constraint is on just these columns, in any order.
func (c Constraint) Covers(columns []int) bool {
	return slices.Equal(slices.Sorted(slices.Values(c.Columns)), slices.Sorted(slices.Values(columns)))
}

// FindConstraint returns the first constraint that matches, or nil.
func (t *Table) FindConstraint(matches func(Constraint) bool) *Constraint {
	if i := slices.IndexFunc(t.Constraints, matches); i >= 0 {
		return &t.Constraints[i]
	}
	return nil
}

// KeyOn returns the primary or unique key on some columns, or nil.
func (t *Table) KeyOn(columns []int) *Constraint {
	return t.FindConstraint(func(c Constraint) bool { return c.IsKey() && c.Covers(columns) })
}

// ForeignKey is a constraint of Child, with the Key of Parent that it refers to.
type ForeignKey struct {
	*Constraint
	Child, Parent *Object
	Key           *Constraint
}

// ForeignKeys returns those of some tables, less any whose table or key is gone.
func (c *Catalog) ForeignKeys(relations []*Object) []ForeignKey {
	var found []ForeignKey
	for _, child := range relations {
		for _, foreign := range child.Definition().Constraints {
			parent := c.Live(foreign.References)
			if parent == nil {
				continue
			}
			if key := parent.Definition().KeyOn(foreign.RefColumns); key != nil {
				found = append(found, ForeignKey{&foreign, child, parent, key})
			}
		}
	}
	return found
}
