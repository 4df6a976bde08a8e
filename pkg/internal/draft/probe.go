package draft

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
)

// probe is a condition that no stored row may meet, if an ALTER is to go ahead.
type probe struct {
	// where is nil if the table must be empty.
	where   ast.Expr
	failure error
}

func (d *Table) refuse(where ast.Expr, failure error) {
	d.probes = append(d.probes, probe{where, failure})
}

func columnRef(column *account.Column) ast.Expr {
	return &ast.ColumnRef{Name: ast.Name{Parts: []ast.Ident{Ident(column.Name)}}}
}

// tooWide is true of the values that a NUMBER column's type cannot hold.
func tooWide(column *account.Column) ast.Expr {
	nines := func(n int) string { return strings.Repeat("9", n) }
	largest := &ast.Literal{Kind: ast.NumberLiteral, Value: nines(column.Type.Precision-column.Type.Scale) + "." + nines(column.Type.Scale)}
	return &ast.Between{X: columnRef(column), Low: &ast.Unary{Op: ast.Minus, X: largest}, High: largest, Not: true}
}

// RestsOnRows reports whether Probe has anything to look for, so that the rows must not change between it and the commit.
func (d *Table) RestsOnRows() bool { return len(d.probes) > 0 }

// Probe fails if the rows of the table, as it is still stored, rule the draft out.
func (d *Table) Probe(stored *plan.Table) error {
	rows := *stored
	rows.Columns = slices.Clone(stored.Columns)
	for i, old := range rows.Columns {
		if column := d.Spec.ColumnByID(old.ID); column != nil {
			rows.Columns[i].Name = column.Name
		}
	}
	altered := &ast.Select{Items: []*ast.SelectItem{{Expr: &ast.Star{}}}, From: &ast.TableRef{Name: ast.Name{Parts: []ast.Ident{Ident(rows.Name)}}}}
	for name := range d.filled {
		altered.Items = append(altered.Items, &ast.SelectItem{Expr: &ast.Bind{Name: name}, Alias: Ident(name)})
	}
	bindings := d.env.Bindings()
	bindings.Catalog, bindings.Bind = oneTable{d.env.Target(d.Object).Catalog, &rows}, func(name string) *plan.Const { return d.filled[name] }
	return each(d.probes, func(p probe) error {
		query, err := binder.New(bindings).Query(&ast.Query{Body: &ast.Select{
			Items: []*ast.SelectItem{{Expr: &ast.Literal{Kind: ast.NumberLiteral, Value: "1"}}},
			From:  &ast.Derived{Query: &ast.Query{Body: altered}}, Where: p.where,
		}})
		if err != nil {
			return err
		}
		query.Root = &plan.Limit{Input: query.Root, Count: 1}
		found, err := bindings.Evaluate(query)
		if len(found) > 0 {
			return p.failure
		}
		return err
	})
}

// oneTable is a catalog in which every relation's name means one table.
type oneTable struct {
	binder.Catalog
	table *plan.Table
}

func (c oneTable) Relation([]string, *binder.TimeTravel) (binder.Relation, error) {
	return binder.Relation{Table: c.table}, nil
}
