package binder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Target is a table with the rules for writing to it.
type Target struct {
	Table *plan.Table
	// Defaults has one entry for each of the table's columns.
	Defaults []Default
	Checks   []Check
	// Catalog resolves the names in defaults and checks from the table's own schema.
	Catalog Catalog
}

// Default is what a column takes when it is given no value: an expression's, a sequence's, or with neither NULL.
type Default struct {
	Text string
	Next func() (value.Decimal, error)
}

// Check is a CHECK constraint.
type Check struct {
	Name, Text string
}

func intConst(n int) *plan.Const { return functions.Number(value.Int(int64(n))) }

// ordinals returns the places of the named columns, or of all if none is named.
func (t *Target) ordinals(names []ast.Ident) []int {
	var ordinals []int
	places, named := map[string]int{}, make([]bool, len(t.Table.Columns))
	for i, c := range t.Table.Columns {
		if _, taken := places[strings.ToUpper(c.Name)]; t.Table.IgnoreCase && !taken {
			places[strings.ToUpper(c.Name)] = i
		}
		places[c.Name] = i
	}
	for _, name := range names {
		ordinal, found := places[name.Name]
		if !found {
			fail(invalidIdentifier([]string{name.Name}, name))
		}
		if named[ordinal] {
			fail(duplicateColumn(name.Name))
		}
		ordinals, named[ordinal] = append(ordinals, ordinal), true
	}
	for i := 0; len(names) == 0 && i < len(t.Table.Columns); i++ {
		ordinals = append(ordinals, i)
	}
	return ordinals
}

// failure heads the message of a value that a column does not take.
func (t *Target) failure(ordinal int) string {
	return fmt.Sprintf("DML operation to table %s failed on column %s with error: ", t.Table.Name, t.Table.Columns[ordinal].Name)
}

// rowScope names a row's values as the table's columns, but for those that are nil.
func (t *Target) rowScope(row []plan.Expr, clause string) *scope {
	var columns []column
	table := []string{t.Table.Name}
	for i, e := range row {
		if e != nil {
			columns = append(columns, column{name: t.Table.Columns[i].Name, table: table, expr: e, anyCase: t.Table.IgnoreCase})
		}
	}
	return newScope(t.Catalog, columns).in(clause, 0)
}

func assignable(from, to types.Type) bool {
	return types.Coercible(from, to) || from.Kind == types.Varchar && to.Kind == types.Binary
}

// assign converts a value to a column's type.
func (b *Binder) assign(e plan.Expr, t *Target, ordinal int) plan.Expr {
	c := t.Table.Columns[ordinal]
	if !assignable(e.Type(), c.Type) {
		fail(sqlerr.ColumnTypeMismatch.New("Expression type does not match column data type, expecting %s but got %s for column %s",
			c.Type, e.Type(), ast.QuoteIdent(c.Name)))
	}
	converted := b.Env.Convert(e, c.Type)
	if cast, ok := converted.(*plan.Cast); ok && converted != e {
		cast.Context = t.failure(ordinal)
	}
	return converted
}

// definition binds the stored text of a default or a check, which sees nothing of the statement that uses it.
func (b *Binder) definition(text string, s *scope) plan.Expr {
	parsed, err := parser.ParseExpr(text)
	check(err, ast.Loc{})
	return b.rowExpr(parsed, s)
}

func (b *Binder) rowExpr(e ast.Expr, s *scope) plan.Expr {
	defer func(outer Context) { b.Context = outer }(b.Context)
	b.Bind, b.Variable, b.Local = nil, nil, nil
	ast.Inspect(e, func(node ast.Node) bool {
		if _, isQuery := node.(*ast.Query); isQuery {
			fail(sqlerr.InvalidStatement.At(node.Pos(), "A subquery is not allowed in %s.", s.clause))
		}
		return true
	})
	return b.expr(e, s)
}

// defaultOf returns a column's default. It may read the earlier values of row whose columns have none themselves.
func (b *Binder) defaultOf(t *Target, ordinal int, row []plan.Expr) plan.Expr {
	c, fallback := t.Table.Columns[ordinal], t.Defaults[ordinal]
	var e plan.Expr = functions.Null()
	if fallback.Next != nil {
		e = &plan.NextValue{Next: fallback.Next}
	} else if fallback.Text != "" {
		readable := slices.Clone(row[:ordinal])
		for i, other := range t.Defaults[:ordinal] {
			if other.Next != nil || other.Text != "" {
				readable[i] = nil
			}
		}
		e = b.definition(fallback.Text, t.rowScope(readable, "a column's default"))
	}
	if !assignable(e.Type(), c.Type) {
		fail(sqlerr.DefaultTypeMismatch.New("Default value data type does not match data type for column %s", ast.QuoteIdent(c.Name)))
	}
	return b.assign(e, t, ordinal)
}

// newRow returns a whole row from the values of some columns. A nil value is DEFAULT.
func (b *Binder) newRow(t *Target, ordinals []int, given []plan.Expr) []plan.Expr {
	if len(given) != len(ordinals) {
		fail(insertWidth(len(ordinals), len(given)))
	}
	row := make([]plan.Expr, len(t.Table.Columns))
	for i, ordinal := range ordinals {
		if given[i] != nil {
			row[ordinal] = b.assign(given[i], t, ordinal)
		}
	}
	for ordinal := range row {
		if row[ordinal] == nil {
			row[ordinal] = b.defaultOf(t, ordinal, row)
		}
	}
	return row
}

func insertWidth(want, got int) error {
	return sqlerr.InsertWidth.New("Insert value list does not match column list expecting %d but got %d", want, got)
}

// constrained computes a new row where written is true or nil, and fails if it
// breaks a constraint. The checks are part of the value at ordinal carrier, which
// must be one that is stored, or nothing would evaluate them.
func (b *Binder) constrained(input plan.Node, t *Target, row []plan.Expr, written *plan.Column, carrier int) (plan.Node, []*plan.Column) {
	row = slices.Clone(row)
	for i := range row {
		if !isPlain(row[i]) {
			row[i] = onlyWhere(written, row[i])
		}
	}
	input, values := b.computed(input, row...)
	checked := make([]plan.Expr, len(values))
	for i, v := range values {
		if row[i], checked[i] = v, v; t.Table.Columns[i].NotNull {
			err := sqlerr.NullNotAllowed.New("%sNULL result in a non-nullable column", t.failure(i))
			checked[i] = failing(onlyWhere(written, b.apply(ast.Loc{}, "IS NULL", v)), err, v)
		}
	}
	for _, c := range slices.Backward(t.Checks) {
		broken := b.apply(ast.Loc{}, "NOT", b.definition(c.Text, t.rowScope(row, "a CHECK constraint")))
		err := sqlerr.CheckViolated.New("Operation on table %s failed because CHECK constraint %s, which requires that %s, was violated",
			t.Table.Name, c.Name, c.Text)
		checked[carrier] = failing(onlyWhere(written, broken), err, checked[carrier])
	}
	return b.computed(input, checked...)
}

// Type resolves the type of a column.
func (b *Binder) Type(name *ast.TypeName) (types.Type, error) {
	t := name.Resolve(b.Env.TimestampKind)
	_, err := collation.Parse(t.Collation)
	return t, sqlerr.Locate(err, name.Pos())
}

// Default checks the default of a table's column, and returns it as a value of the column's type.
func (b *Binder) Default(t *Target, ordinal int) (_ plan.Expr, err error) {
	defer catch(&err)
	e := b.defaultOf(t, ordinal, exprsOf(b.scan(t.Table).columns))
	if b.constantFailure(e) != nil {
		return nil, sqlerr.DefaultTypeMismatch.New("Default value data type does not match data type for column %s", ast.QuoteIdent(t.Table.Columns[ordinal].Name))
	}
	return e, nil
}

// constantFailure returns the error of a constant that does not convert, or nil for any other expression.
func (b *Binder) constantFailure(e plan.Expr) *sqlerr.Error {
	cast, ok := e.(*plan.Cast)
	if !ok || cast.Try {
		return nil
	}
	known, ok := cast.Arg.(*plan.Const)
	if !ok {
		return b.constantFailure(cast.Arg)
	}
	if _, err := value.Cast(known.Value, known.Typ, cast.Typ, b.Env.Settings); err != nil {
		return sqlerr.From(err)
	}
	return nil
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
	for i, c := range t.Table.Columns {
		if plan.Contains(bound, func(e plan.Expr) bool { return e == row[i] }) {
			columns = append(columns, c.ID)
		}
	}
	return bound.Type(), columns, nil
}
