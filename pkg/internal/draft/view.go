package draft

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// ViewQuery returns the query that a view stands for, and the text to store for it.
// That is printed anew if the query is not as it was written: when it is recursive, or its quoted names were folded.
func ViewQuery(node *ast.CreateView, name string, folded bool) (_ *ast.Query, text string, err error) {
	ast.Inspect(node.Query, func(n ast.Node) bool {
		if bind, ok := n.(*ast.Bind); ok {
			err = sqlerr.Unsupported(bind.Pos(), "a bind variable in a view's definition")
		}
		return err == nil
	})
	query := node.Query
	if node.Recursive {
		self := ast.Ident{Name: name, Text: name, Quoted: true}
		cte := &ast.CTE{Name: self, Query: query}
		for _, c := range node.Columns {
			cte.Columns = append(cte.Columns, c.Name)
		}
		query = &ast.Query{Recursive: true, With: []*ast.CTE{cte}, Body: &ast.Select{
			Items: []*ast.SelectItem{{Expr: &ast.Star{}}}, From: &ast.TableRef{Name: ast.Name{Parts: []ast.Ident{self}}},
		}}
	} else if !folded {
		return query, node.QueryText, err
	}
	return query, ast.Format(query), err
}

// ViewColumns returns the columns of a view whose query gives fields.
func ViewColumns(node *ast.CreateView, fields []plan.Field) ([]account.ViewColumn, error) {
	if len(node.Columns) > 0 && len(node.Columns) != len(fields) {
		return nil, sqlerr.ColumnListWidth.New("Invalid column definition list: it names %d columns, and the query gives %d.", len(node.Columns), len(fields))
	}
	if len(node.Columns) == 0 && hasUnnamedColumn(node.Query) {
		return nil, sqlerr.MissingColumnName.New("Missing column specification")
	}
	var columns []account.ViewColumn
	for i, field := range fields {
		c := account.ViewColumn{Name: field.Name, Type: field.Type.Declared(), NotNull: field.NotNull}
		if len(node.Columns) > 0 {
			if c.Name = node.Columns[i].Name.Name; node.Columns[i].Comment != nil {
				c.Comment = node.Columns[i].Comment.Value
			}
		}
		if slices.ContainsFunc(columns, func(other account.ViewColumn) bool { return other.Name == c.Name }) {
			return nil, errDuplicate(c.Name)
		}
		columns = append(columns, c)
	}
	return columns, nil
}
