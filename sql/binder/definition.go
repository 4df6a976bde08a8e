package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// The parts of a table's definition that hold types and expressions.

// Type resolves the type of a column.
func (b *Binder) Type(name *ast.TypeName) (types.Type, error) {
	t := name.Resolve(b.Env.TimestampKind)
	_, err := collation.Parse(t.Collation)
	return t, sqlerr.Locate(err, name.Pos())
}

// Default checks the default of a table's column, and returns it as a value of the column's type.
func (b *Binder) Default(t *Target, ordinal int) (_ plan.Expr, err error) {
	defer catch(&err)
	e := b.defaultOf(&defaulter{Target: t}, ordinal, exprsOf(b.scan(t.Table).columns))
	if b.constantFailure(e) != nil {
		return nil, defaultMismatch(t.Table.Columns[ordinal])
	}
	return e, nil
}

// RowExpr checks an expression over one row of a table, such as a clustering key or
// a CHECK. It returns its type and the IDs of the columns that it reads.
func (b *Binder) RowExpr(t *Target, e ast.Expr, clause string) (_ types.Type, columns []int, err error) {
	defer catch(&err)
	row := exprsOf(b.scan(t.Table).columns)
	bound := b.rowExpr(e, t.rowScope(row, clause))
	if plan.Contains(bound, functions.IsVolatile) {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "A function whose result varies is not allowed in %s.", clause))
	}
	read := partsOf(bound)
	for i, c := range t.Table.Columns {
		if read[row[i]] {
			columns = append(columns, c.ID)
		}
	}
	return bound.Type(), columns, nil
}

// definition binds the stored text of a default or a check, which sees nothing of the statement that uses it.
func (b *Binder) definition(text string, s *scope) plan.Expr {
	parsed, err := parser.ParseExpr(text)
	check(err, ast.Loc{})
	return b.rowExpr(parsed, s)
}

func (b *Binder) rowExpr(e ast.Expr, s *scope) plan.Expr {
	defer func(outer Context) { b.Context = outer }(b.Context)
	b.Bind, b.Variable, b.Local, b.Secret = nil, nil, nil, nil
	ast.Inspect(e, func(node ast.Node) bool {
		if _, isQuery := node.(*ast.Query); isQuery {
			fail(sqlerr.InvalidStatement.At(node.Pos(), "A subquery is not allowed in %s.", s.clause))
		}
		return true
	})
	return b.expr(e, s)
}
