package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// load inserts the rows that COPY has read into the columns of the same names.
func (w writer) load(e *ast.CopyInto) *plan.Write {
	names := make([]ast.Ident, len(w.Loaded.Columns))
	for i, c := range w.Loaded.Columns {
		names[i] = ast.Ident{Loc: e.Loc, Name: c.Name}
	}
	target := w.target(e.Table)
	return w.insertRows(target, target.ordinals(names), w.scan(w.Loaded))
}

// Ordinals returns the places of the named columns of a table, or of all if none is named.
func (b *Binder) Ordinals(t *Target, names []ast.Ident) (_ []int, err error) {
	defer catch(&err)
	return t.ordinals(names), nil
}

// Transform binds the SELECT of a COPY, which must make one row of each record, in order.
func (b *Binder) Transform(q *ast.Query) (_ *plan.Query, err error) {
	defer catch(&err)
	query := b.result(b.query(q, b.root()))
	readsOtherRows := func(item plan.Item) bool {
		return plan.HasSubquery(item.Expr) || plan.Contains(item.Expr, plan.IsWindow)
	}
	node := query.Root
	for project, ok := node.(*plan.Project); ok && !slices.ContainsFunc(project.Items, readsOtherRows); project, ok = node.(*plan.Project) {
		node = project.Input
	}
	if _, isScan := node.(*plan.Scan); !isScan {
		return nil, sqlerr.CopyTransform.New("COPY statement only supports simple SELECT from stage statements for import.")
	}
	return query, nil
}

// Unload binds the source of a COPY INTO a location. With PARTITION BY, its rows have
// one more column than it has Fields, which is text, and are sorted by that.
func (b *Binder) Unload(e *ast.Unload) (_ *plan.Query, err error) {
	defer catch(&err)
	source := b.query(e.Source, b.root())
	query := b.result(source)
	if e.PartitionBy == nil {
		return query, nil
	}
	folder := b.expr(e.PartitionBy, b.root().child(source.qualified().columns).in("PARTITION BY", 0))
	if !value.CanCast(folder.Type(), types.Of(types.Varchar)) {
		fail(sqlerr.InvalidStatement.At(e.PartitionBy.Pos(), "The PARTITION BY expression must be a string."))
	}
	rows := b.project(source.node, append(slices.Clone(source.columns), column{expr: b.Env.Convert(folder, types.Of(types.Varchar))}))
	query.Root = &plan.Sort{Input: rows.node, Keys: []plan.SortKey{{Expr: rows.columns[len(source.columns)].expr}}}
	return query, nil
}
