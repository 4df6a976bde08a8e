package draft

import (
	"cmp"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Define adds what a CREATE TABLE lists. fields are those of its query, if it has one.
func (d *Table) Define(node *ast.CreateTable, fields []plan.Field) error {
	err := eachColumn(node, fields, func(def *ast.ColumnDef, inferred types.Type) error {
		_, err := d.addColumn(def, inferred)
		return err
	})
	if err == nil {
		err = d.addConstraints(node.Constraints)
	}
	if err != nil || len(node.ClusterBy) == 0 {
		return err
	}
	return d.cluster(node.ClusterBy)
}

// eachColumn visits the columns of a CREATE TABLE: those listed, or else its query's. inferred is the type that the query gives.
func eachColumn(node *ast.CreateTable, fields []plan.Field, visit func(def *ast.ColumnDef, inferred types.Type) error) error {
	switch {
	case node.As == nil:
		return each(node.Columns, func(def *ast.ColumnDef) error { return visit(def, types.Type{}) })
	case len(node.Columns) > 0 && len(node.Columns) != len(fields):
		return sqlerr.ColumnListWidth.New("Invalid column definition list")
	case len(node.Columns) == 0 && hasUnnamedColumn(node.As):
		return sqlerr.MissingColumnName.New("Missing column specification")
	}
	for i, field := range fields {
		def := &ast.ColumnDef{Loc: node.Loc, Name: ast.Ident{Loc: node.Loc, Name: field.Name}}
		if len(node.Columns) > 0 {
			def = node.Columns[i]
		}
		if err := visit(def, field.Type); err != nil {
			return err
		}
	}
	return nil
}

// hasUnnamedColumn reports whether a query selects an expression with no alias.
func hasUnnamedColumn(body ast.QueryBody) bool {
	switch body := body.(type) {
	case *ast.Query:
		return hasUnnamedColumn(body.Body)
	case *ast.SetOp:
		return hasUnnamedColumn(body.Left)
	case *ast.Select:
		return slices.ContainsFunc(body.Items, func(item *ast.SelectItem) bool {
			switch item.Expr.(type) {
			case *ast.ColumnRef, *ast.PositionalRef, *ast.Star:
				return false
			}
			return item.Alias.IsZero()
		})
	}
	return false
}

// CopyOf gives the draft the definition of another table, for LIKE or CLONE.
func (d *Table) CopyOf(source *account.Object, clone bool) error {
	switch {
	case clone && source.IsTemporary() && !d.Object.IsTemporary() && !d.Object.Transient:
		return sqlerr.InvalidStatement.New("Temp table cannot be cloned to a permanent table; clone to a transient table instead.")
	case clone && source.Transient && !d.Object.IsTemporary() && !d.Object.Transient:
		return sqlerr.InvalidStatement.New("Transient object cannot be cloned to a permanent object.")
	}
	replacements := map[account.ID]account.ID{source.ID: d.Object.ID}
	for _, identity := range d.env.Catalog.List(source.ID, account.IdentityKind, d.env.Session) {
		sequence := *identity.Spec.(*account.Sequence)
		if sequence.Resume = sequence.Start; clone {
			sequence.Resume = d.env.Account.Upcoming(identity)
		}
		replacements[identity.ID] = d.addIdentity(&sequence)
	}
	*d.Spec = *source.Spec.(*account.Table).Redirected(replacements)
	if d.Spec.ReclusterSuspended = clone; clone {
		d.Object.TakeOptions(source)
	}
	if d.Object.Kind != account.DynamicTableKind {
		d.Spec.Dynamic = nil
	} else {
		d.Spec.Dynamic.MarkCloned(d.env.Now)
	}
	return nil
}

// ExpandTemplate returns a CREATE TABLE with the columns that its USING TEMPLATE describes, as INFER_SCHEMA would.
func (env Env) ExpandTemplate(node *ast.CreateTable) (*ast.CreateTable, error) {
	at := node.Template.Loc
	described, err := binder.New(env.Bindings()).Constant(&ast.Subquery{Loc: at, Query: node.Template})
	if err != nil {
		return nil, err
	}
	invalid := sqlerr.InvalidStatement.At(at.Pos(), "Invalid template: it must be a non-empty array of objects with COLUMN_NAME, TYPE and NULLABLE.")
	list, _ := described.Value.(value.JSON)
	if list == "" || list.Kind() != types.Array || len(list.Elements()) == 0 {
		return nil, invalid
	}
	order := func(column value.JSON) int64 {
		id, _ := column.Get("ORDER_ID").Decode().(value.Decimal)
		n, _ := id.Int64()
		return n
	}
	columns := list.Elements()
	slices.SortStableFunc(columns, func(a, b value.JSON) int {
		return cmp.Compare(order(a), order(b))
	})
	expanded := *node
	expanded.Template = nil
	for _, c := range columns {
		name, _ := c.Get("COLUMN_NAME").Decode().(string)
		typeName, _ := c.Get("TYPE").Decode().(string)
		nullable, ok := c.Get("NULLABLE").Decode().(bool)
		if name == "" || !ok {
			return nil, invalid
		}
		typ, err := parser.ParseType(typeName)
		if err != nil {
			return nil, sqlerr.InvalidStatement.At(at.Pos(), "Invalid template: '%s' is not a data type.", typeName)
		}
		expanded.Columns = append(expanded.Columns, &ast.ColumnDef{Loc: at, Name: ast.Ident{Loc: at, Name: name, Quoted: true}, Type: typ, NotNull: !nullable})
	}
	return &expanded, nil
}

// CheckDynamic refuses what only a table that is written to can have.
func CheckDynamic(node *ast.CreateTable) (err error) {
	switch {
	case node.As == nil:
		return sqlerr.InvalidStatement.At(node.Pos(), "A dynamic table needs AS and a query.")
	case len(node.Constraints) > 0:
		return sqlerr.Unsupported(node.Constraints[0].Pos(), "constraints on a dynamic table")
	}
	for _, column := range node.Columns {
		if column.Default != nil || column.Identity != nil {
			return sqlerr.InvalidDefault.At(column.Pos(), "Column '%s' of a dynamic table cannot have a default.", column.Name.Name)
		}
	}
	ast.Inspect(node.As, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.Bind, *ast.Variable:
			err = sqlerr.Unsupported(n.Pos(), "a variable in a dynamic table's definition")
		}
		return err == nil
	})
	return err
}

// Follow gives a dynamic table the columns that its query now has, as after a change under SELECT *.
// A column whose type changes gets a new ID, so that a query compiled for the old one cannot read it.
func (d *Table) Follow(fields []plan.Field) error {
	if d.Spec.Dynamic.Listed {
		if len(fields) != len(d.Spec.Columns) {
			return sqlerr.ColumnListWidth.New("Dynamic table '%s' lists %d columns, and its query gives %d.", account.Spell(d.Object.Name), len(d.Spec.Columns), len(fields))
		}
		return nil
	}
	before := d.Spec.Copy()
	d.Spec.Columns = nil
	for i, field := range fields {
		if _, err := d.addColumn(&ast.ColumnDef{Name: Ident(field.Name)}, field.Type); err != nil {
			return err
		}
		if old := before.Column(field.Name); old != nil && old.Type.String() == d.Spec.Columns[i].Type.String() {
			d.Spec.Columns[i] = *old
			d.Spec.LastColumnID--
		}
	}
	return nil
}
