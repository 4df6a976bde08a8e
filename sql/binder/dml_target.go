package binder

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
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

// named returns a value as the column at ordinal.
func (t *Target) named(e plan.Expr, ordinal int) column {
	return column{name: t.Table.Columns[ordinal].Name, table: []string{t.Table.Name}, expr: e, anyCase: t.Table.IgnoreCase}
}

// rowScope names a row's values as the table's columns.
func (t *Target) rowScope(row []plan.Expr, clause string) *scope {
	columns := make([]column, len(row))
	for i, e := range row {
		columns[i] = t.named(e, i)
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
		cast.Context = t.Table.WriteFailure(ordinal)
	}
	return converted
}

// defaulter gives the defaults of one row their scope. They must be asked for from left to right.
type defaulter struct {
	*Target
	readable *scope
	// passed counts the columns that readable accounts for.
	passed int
}

// scope has what the default at ordinal may read: the earlier values of row whose columns have none themselves.
func (d *defaulter) scope(ordinal int, row []plan.Expr) *scope {
	if d.readable == nil {
		d.readable = d.rowScope(nil, "a column's default")
	}
	for ; d.passed < ordinal; d.passed++ {
		if other := d.Defaults[d.passed]; other.Next == nil && other.Text == "" {
			d.readable.columns = append(d.readable.columns, d.named(row[d.passed], d.passed))
		}
	}
	return d.readable
}

// defaultOf returns a column's default.
func (b *Binder) defaultOf(t *defaulter, ordinal int, row []plan.Expr) plan.Expr {
	c, fallback := t.Table.Columns[ordinal], t.Defaults[ordinal]
	var e plan.Expr = functions.Null()
	if fallback.Next != nil {
		e = &plan.NextValue{Next: fallback.Next}
	} else if fallback.Text != "" {
		e = b.definition(fallback.Text, t.scope(ordinal, row))
	}
	if !assignable(e.Type(), c.Type) {
		fail(defaultMismatch(c))
	}
	return b.assign(e, t.Target, ordinal)
}

func defaultMismatch(c plan.TableColumn) error {
	return sqlerr.DefaultTypeMismatch.New("Default value data type does not match data type for column %s", ast.QuoteIdent(c.Name))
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
	defaults := defaulter{Target: t}
	for ordinal := range row {
		if row[ordinal] == nil {
			row[ordinal] = b.defaultOf(&defaults, ordinal, row)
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
			err := sqlerr.NullNotAllowed.New("%sNULL result in a non-nullable column", t.Table.WriteFailure(i))
			checked[i] = failing(onlyWhere(written, b.apply(ast.Loc{}, "IS NULL", v)), err, v)
		}
	}
	var s *scope
	if t.Checks != nil {
		s = t.rowScope(row, "a CHECK constraint")
	}
	for _, c := range slices.Backward(t.Checks) {
		broken := b.apply(ast.Loc{}, "NOT", b.definition(c.Text, s))
		err := sqlerr.CheckViolated.New("Operation on table %s failed because CHECK constraint %s, which requires that %s, was violated",
			t.Table.Name, c.Name, c.Text)
		checked[carrier] = failing(onlyWhere(written, broken), err, checked[carrier])
	}
	return b.computed(input, checked...)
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
