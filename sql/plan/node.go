package plan

import "github.com/firn-sql/firn/sql/types"

// Query is a whole statement that returns rows.
type Query struct {
	Root Node
	// Fields names Root's columns, one for one.
	Fields []Field
}

// Field describes a result column to a client. Database, Schema and Table are
// set when it is a table's column, unchanged.
type Field struct {
	Name                    string
	Type                    types.Type
	NotNull                 bool
	Database, Schema, Table string
}

// Node is a relation.
type Node interface {
	Columns() []*Column
}

// Values is literal rows, whose expressions have their columns' types. One row
// of no columns is the input of a SELECT without FROM.
type Values struct {
	Cols []*Column
	Rows [][]Expr
}

// Generate is Count rows of no columns.
type Generate struct {
	Count int64
}

// Filter keeps the rows for which Cond is true.
type Filter struct {
	Input Node
	Cond  Expr
}

// Item gives a column its value. Expr may be Column itself, which passes it on.
type Item struct {
	Column *Column
	Expr   Expr
}

// Project computes Items from each row. An item may hold window calls.
type Project struct {
	Input Node
	Items []Item
}

// JoinKind is which unmatched rows a join keeps.
type JoinKind uint8

// The kinds of join.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
)

// Join pairs rows for which On, if set, is true.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          Expr
	// Lateral lets Right refer to Left's columns.
	Lateral bool
	// Closest makes an ASOF join: an inequality between a left and a right value,
	// of whose matches only the nearest is kept.
	Closest Expr
}

// Aggregate makes one row for each group.
type Aggregate struct {
	Input Node
	Keys  []Item
	// Sets, if not nil, lists grouping sets as indexes into Keys.
	Sets [][]int
	// Calls are aggregate calls.
	Calls []Item
	// Groupings are the GROUPING() bit masks.
	Groupings []Grouping
}

// Grouping is a bit for each of Keys, set where a row's grouping set lacks it.
type Grouping struct {
	Column *Column
	Keys   []int
}

// Distinct drops repeated rows.
type Distinct struct {
	Input Node
}

// Sort orders rows. Only Project and Limit keep an order.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// Limit skips Offset rows and keeps Count, or all of the rest if Count is negative.
type Limit struct {
	Input         Node
	Count, Offset int64
}

// Sample keeps Rows random rows or, if Rows is negative, each row with a chance of Percent.
type Sample struct {
	Input   Node
	Rows    int64
	Percent float64
	Seed    *int64
}

// SetKind is a set operator.
type SetKind uint8

// The set operators. Only UnionAll keeps repeated rows.
const (
	UnionAll SetKind = iota
	Union
	Intersect
	Except
)

// SetOp combines Inputs from left to right. Their columns have the types of Cols.
type SetOp struct {
	Kind   SetKind
	Inputs []Node
	Cols   []*Column
}

// CTE is a named relation that CTERefs share. With Step it is recursive: Step
// runs on the newest rows, which it reads through a CTERef, until it gives none.
type CTE struct {
	ID    int
	Query Node
	Step  Node
}

// With defines CTEs for Input, and each for those after it.
type With struct {
	CTEs  []*CTE
	Input Node
}

// CTERef reads a CTE. Cols stand for its query's columns, one for one.
type CTERef struct {
	CTE  *CTE
	Cols []*Column
}

// Expand joins each row of Input with the rows that a table function makes from it.
type Expand struct {
	Input Node
	Call  *Call
	Cols  []*Column
	// Unread holds those of Cols that Prepare found no use for, and that may be left NULL.
	Unread ColumnSet
	// Seq, if set, numbers Input's rows.
	Seq *Column
	// Outer keeps an input row that makes no rows, with NULL in Cols.
	Outer bool
}

// Columns implements Node.
func (n *Values) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *Generate) Columns() []*Column { return nil }

// Columns implements Node.
func (n *Filter) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Project) Columns() []*Column { return itemColumns(n.Items) }

// Columns implements Node.
func (n *Join) Columns() []*Column { return appendColumns(nil, n) }

// appendColumns copies each of n's columns once, however long a run of joins and table functions it ends.
func appendColumns(columns []*Column, n Node) []*Column {
	switch n := n.(type) {
	case *Filter:
		return appendColumns(columns, n.Input)
	case *Join:
		return appendColumns(appendColumns(columns, n.Left), n.Right)
	case *Expand:
		if columns = append(appendColumns(columns, n.Input), n.Cols...); n.Seq != nil {
			columns = append(columns, n.Seq)
		}
		return columns
	}
	return append(columns, n.Columns()...)
}

// Columns implements Node.
func (n *Aggregate) Columns() []*Column {
	columns := concat(itemColumns(n.Keys), itemColumns(n.Calls))
	for _, g := range n.Groupings {
		columns = append(columns, g.Column)
	}
	return columns
}

// Columns implements Node.
func (n *Distinct) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Sort) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Limit) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Sample) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *SetOp) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *With) Columns() []*Column { return n.Input.Columns() }

// Columns implements Node.
func (n *CTERef) Columns() []*Column { return n.Cols }

// Columns implements Node.
func (n *Expand) Columns() []*Column { return appendColumns(nil, n) }

func itemColumns(items []Item) []*Column {
	columns := make([]*Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

func concat(a, b []*Column) []*Column { return append(a[:len(a):len(a)], b...) }
