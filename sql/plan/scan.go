package plan

import (
	"fmt"
	"iter"

	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Table is a stored relation, as the catalog describes it to the compiler.
type Table struct {
	Database, Schema, Name string
	Columns                []TableColumn
	// Source says where the rows are. The catalog may leave it nil and set each
	// Scan's own Source once the scan's columns and predicates are known.
	Source Source
	// IgnoreCase lets a name in upper case mean the table, or a column of it, in any case.
	IgnoreCase bool
	// Handle is the catalog's own record of the table. The compiler never looks inside.
	Handle any
}

// WriteFailure heads the message of a value that a column does not take.
func (t *Table) WriteFailure(ordinal int) string {
	return fmt.Sprintf("DML operation to table %s failed on column %s with error: ", t.Name, t.Columns[ordinal].Name)
}

// TableColumn is one column of a Table.
type TableColumn struct {
	// ID names the column in storage: a native column's id, or an Iceberg field id.
	ID      int
	Name    string
	Type    types.Type
	NotNull bool
}

// Scan reads a table.
type Scan struct {
	Table *Table
	// Cols are the columns that the statement needs, and Ordinals their places in Table.Columns.
	Cols     []*Column
	Ordinals []int
	// RowID, if set, is a NUMBER that identifies the row within this statement.
	RowID *Column
	// Predicate, if not nil, is true of every row that the statement needs. It
	// serves pruning only: the plan above still filters.
	Predicate *Predicate
	// Limit, if set, says that any so many rows will do. Like Predicate, it serves pruning only.
	Limit *int64
	// Source starts as Table.Source.
	Source Source
}

// Columns implements Node.
func (n *Scan) Columns() []*Column {
	if n.RowID != nil {
		return concat(n.Cols, []*Column{n.RowID})
	}
	return n.Cols
}

// Source is where a Scan's rows are.
type Source interface {
	source()
}

// Feed is rows that live in Go: a stored result, a catalog view, a long list of
// literals. Each row holds a value for every column of the Table.
type Feed struct {
	Count int64
	// Rows may be ranged over more than once, and may reuse the slice that it yields.
	Rows iter.Seq2[[]value.Value, error]
	// Packed, if set, takes the place of Rows: the same in a form of the engine's, which is faster.
	Packed any
}

func (*Feed) source() {}

// FeedOf returns a Feed of rows held in memory.
func FeedOf(rows [][]value.Value) *Feed {
	return &Feed{Count: int64(len(rows)), Rows: func(yield func([]value.Value, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}}
}

// PredicateOp is a Predicate's test.
type PredicateOp uint8

// The tests. And and Or combine Terms; the others test one column. There is no
// NOT: it has been pushed into the tests.
const (
	And PredicateOp = iota
	Or
	In
	NotIn
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	IsNull
	IsNotNull
	StartsWith
)

// Predicate is a condition on a table's columns, in SQL's meaning: NULL passes
// only IsNull, and NaN equals itself and is above every other FLOAT.
type Predicate struct {
	Op    PredicateOp
	Terms []*Predicate
	// Ordinal is the column's place in Table.Columns.
	Ordinal int
	// Values are never NULL, and are of the column's kind, but may have more
	// digits, scale or nanoseconds than the column can hold.
	Values []value.Value
}
