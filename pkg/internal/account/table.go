package account

import (
	"slices"
	"time"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
)

// TableKind is the kind of native tables, whose rows the engine stores under the
// object's ID. Its Spec is a *Table.
var TableKind = register(&Kind{
	Name: "TABLE", Level: InSchema, Namespace: Relations, Restorable: true,
	NewSpec: func() any { return new(Table) },
	Clone:   cloneTable,
	Purge: func(tx *Tx, table *Object) {
		tx.Run(duckdb.DropTable(int64(table.ID)))
		tx.OnCommit(func() { tx.account.written.Delete(table.ID) })
	},
})

// Table is the definition of a native table.
type Table struct {
	Columns []Column `json:"columns"`
	// LastColumnID is the highest ID that a column has had.
	LastColumnID int          `json:"lastColumnId"`
	Constraints  []Constraint `json:"constraints,omitempty"`
	// ClusterBy is the text of each clustering key.
	ClusterBy          []string `json:"clusterBy,omitempty"`
	ReclusterSuspended bool     `json:"reclusterSuspended,omitempty"`
	// Dynamic is set for a dynamic table.
	Dynamic *Dynamic `json:"dynamic,omitempty"`
}

// Column is one column of a Table.
type Column struct {
	ID      int        `json:"id"`
	Name    string     `json:"name"`
	Type    types.Type `json:"type"`
	NotNull bool       `json:"notNull,omitempty"`
	Comment string     `json:"comment,omitempty"`
	// Default is the text of an expression. A default that is just a sequence's
	// next value, or an identity's, is Sequence instead.
	Default  string `json:"default,omitempty"`
	Sequence ID     `json:"sequence,omitempty"`
	// Backfilled marks a default that came with ADD COLUMN, which cannot be dropped.
	Backfilled bool `json:"backfilled,omitempty"`
}

// Constraint is a key, which is only recorded, or a check, which is enforced.
type Constraint struct {
	Name string             `json:"name"`
	Kind ast.ConstraintKind `json:"kind"`
	// Columns holds Column IDs: a key's in order, or those that a check reads.
	Columns []int `json:"columns"`
	// References is a foreign key's table, which may since have been dropped, and RefColumns its Column IDs.
	References ID    `json:"references,omitempty"`
	RefColumns []int `json:"refColumns,omitempty"`
	// OnUpdate and OnDelete are empty for NO ACTION.
	OnUpdate string    `json:"onUpdate,omitempty"`
	OnDelete string    `json:"onDelete,omitempty"`
	Check    string    `json:"check,omitempty"`
	Rely     bool      `json:"rely,omitempty"`
	Comment  string    `json:"comment,omitempty"`
	Created  time.Time `json:"created"`
}

// Copy returns a definition whose columns, constraints and Dynamic may be changed.
func (t *Table) Copy() *Table {
	copied := *t
	copied.Columns, copied.Constraints = slices.Clone(t.Columns), slices.Clone(t.Constraints)
	if t.Dynamic != nil {
		copied.Dynamic = new(*t.Dynamic)
	}
	return &copied
}

// Column returns the column of a name, or nil.
func (t *Table) Column(name string) *Column {
	return t.find(func(c Column) bool { return c.Name == name })
}

// ColumnByID returns the column of an ID, or nil.
func (t *Table) ColumnByID(id int) *Column { return t.find(func(c Column) bool { return c.ID == id }) }

func (t *Table) find(matches func(Column) bool) *Column {
	if i := slices.IndexFunc(t.Columns, matches); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// InKey reports whether a column is part of a constraint of some kind.
func (t *Table) InKey(column int, kind ast.ConstraintKind) bool {
	return slices.ContainsFunc(t.Constraints, func(c Constraint) bool { return c.Kind == kind && slices.Contains(c.Columns, column) })
}

// Planned returns the column as the compiler sees it.
func (c *Column) Planned() plan.TableColumn {
	return plan.TableColumn{ID: c.ID, Name: c.Name, Type: c.Type, NotNull: c.NotNull}
}

// Planned returns the columns as the compiler sees them.
func (t *Table) Planned() []plan.TableColumn {
	columns := make([]plan.TableColumn, len(t.Columns))
	for i := range t.Columns {
		columns[i] = t.Columns[i].Planned()
	}
	return columns
}

// Redirected returns a copy whose defaults and foreign keys point at the
// replacements of their sequences and tables, where there are any.
func (t *Table) Redirected(replacements map[ID]ID) *Table {
	copied := t.Copy()
	redirect := func(id *ID) {
		if replacement, ok := replacements[*id]; ok {
			*id = replacement
		}
	}
	for i := range copied.Columns {
		redirect(&copied.Columns[i].Sequence)
	}
	for i := range copied.Constraints {
		redirect(&copied.Constraints[i].References)
	}
	if dynamic := copied.Dynamic; dynamic != nil {
		dynamic.Upstream = slices.Clone(dynamic.Upstream)
		for i := range dynamic.Upstream {
			redirect(&dynamic.Upstream[i])
		}
	}
	return copied
}

func cloneTable(tx *Tx, from, to *Object, clones map[ID]ID) error {
	to.Spec = from.Spec.(*Table).Redirected(clones)
	tx.RunFirst(duckdb.CopyTable(int64(to.ID), int64(from.ID)))
	return nil
}

// DefaultText spells a column's default as DESCRIBE TABLE does. It is empty if there is none.
func (c *Catalog) DefaultText(column *Column) string {
	sequence := c.Get(column.Sequence)
	switch {
	case sequence == nil:
		return column.Default
	case sequence.Kind == IdentityKind:
		return "IDENTITY " + sequence.Spec.(*Sequence).String()
	}
	return ast.QuoteName(c.Path(sequence)...) + ".NEXTVAL"
}

// maxDropped bounds the dropped tables, schemas and databases that are kept for
// UNDROP. Without it, a test suite that replaces tables would fill the memory
// long before their retention ended.
const maxDropped = 100

// trimDropped purges the objects that were dropped longest ago, down to maxDropped.
func (tx *Tx) trimDropped() {
	for tx.dropped.Len() > maxDropped {
		oldest, _ := tx.dropped.Min()
		tx.Purge(oldest)
	}
}
