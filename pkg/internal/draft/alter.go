package draft

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// ConcernsRows reports whether an action reads or changes the stored rows, and so must wait for their writers.
func ConcernsRows(action ast.Action) bool {
	switch action := action.(type) {
	case *ast.AddColumns, *ast.DropColumns:
		return true
	case *ast.AlterColumns:
		return slices.ContainsFunc(action.Changes, func(c *ast.ColumnChange) bool { return c.Kind == ast.SetType || c.Kind == ast.SetNotNull })
	}
	return false
}

// Alter runs an action on columns, constraints or clustering.
func (d *Table) Alter(action ast.Action) error {
	switch action := action.(type) {
	case *ast.AddColumns:
		return d.addStoredColumns(action)
	case *ast.DropColumns:
		return each(action.Columns, func(name ast.Ident) error { return d.dropColumn(name, action) })
	case *ast.RenameColumn:
		return d.renameColumn(action)
	case *ast.AlterColumns:
		return each(action.Changes, d.changeColumn)
	case *ast.AddConstraint:
		if action.Constraint.Kind == ast.Check && !action.Constraint.NoValidate {
			return sqlerr.InvalidConstraint.New("ALTER TABLE ADD CHECK is not supported with ENABLE VALIDATE")
		}
		return d.addConstraint(action.Constraint)
	case *ast.DropConstraint:
		return d.dropConstraint(action)
	case *ast.RenameConstraint:
		return d.renameConstraint(action)
	case *ast.ClusterBy:
		return d.cluster(action.Keys)
	case *ast.Command:
		if len(d.Spec.ClusterBy) == 0 {
			return sqlerr.InvalidStatement.New("Table '%s' is not clustered", account.Spell(d.Object.Name))
		}
		d.Spec.ReclusterSuspended = action.Verb == ast.SuspendRecluster
		return nil
	}
	return sqlerr.Unsupported(action.Pos(), "this action of ALTER TABLE")
}

// Apply makes the changes that go with the table's new definition.
func (d *Table) Apply(tx *account.Tx) error {
	for _, statement := range d.storage {
		tx.Run(statement)
	}
	for _, identity := range tx.List(d.Object.ID, account.IdentityKind, d.env.Session) {
		if !slices.ContainsFunc(d.Spec.Columns, func(c account.Column) bool { return c.Sequence == identity.ID }) {
			tx.Purge(identity)
		}
	}
	if err := d.dropForeignKeys(tx); err != nil {
		return err
	}
	return d.createIdentities(tx)
}

// addColumns runs ADD COLUMN. add appends one column, and returns the value that the stored rows are to have in it.
func (d *Table) addColumns(action *ast.AddColumns, add func(*ast.ColumnDef) (value.Value, error)) error {
	old, constraints := len(d.Spec.Columns), slices.Clone(action.Constraints)
	for _, def := range action.Columns {
		name := def.Name.Name
		if d.Spec.Column(name) != nil {
			if !action.IfNotExists {
				return sqlerr.ColumnExists.New("column '%s' already exists", account.Spell(name))
			}
			constraints = slices.DeleteFunc(constraints, func(c *ast.Constraint) bool { return c.Columns[0].Name == name })
			continue
		}
		filling, err := add(def)
		if err != nil {
			return err
		}
		d.filled[name] = &plan.Const{Value: filling, Typ: d.Spec.Column(name).Type}
	}
	if err := d.addConstraints(constraints); err != nil {
		return err
	}
	for _, column := range d.Spec.Columns[old:] {
		if column.Sequence != 0 {
			d.refuse(nil, sqlerr.ColumnNotAdded.New("Cannot add column '%s' with non-constant default to non-empty table '%s'.", column.Name, d.Object.Name))
		} else if column.NotNull && d.filled[column.Name].Value == nil {
			d.refuse(nil, sqlerr.ColumnNotAdded.New("Non-nullable column '%s' cannot be added to non-empty table '%s' unless it has a non-null default value.",
				column.Name, d.Object.Name))
		}
	}
	for _, c := range constraints {
		if c.Kind == ast.Check && !c.NoValidate {
			d.refuse(&ast.Unary{Op: ast.Not, X: c.Check.Expr}, sqlerr.CheckViolated.New(
				"Operation on table %s failed because its rows would violate the new CHECK constraint, which requires that %s", d.Object.Name, c.Check.Text))
		}
	}
	return nil
}

// addStoredColumns is addColumns for a table whose rows the engine stores.
func (d *Table) addStoredColumns(action *ast.AddColumns) error {
	old := len(d.Spec.Columns)
	err := d.addColumns(action, func(def *ast.ColumnDef) (value.Value, error) {
		fallback, err := d.addColumn(def, types.Type{})
		if err != nil || d.Spec.Column(def.Name.Name).Default == "" {
			return nil, err
		}
		if constant, ok := fallback.(*plan.Const); ok && !readsClock(def.Default.Expr) {
			return constant.Value, nil
		}
		return nil, sqlerr.InvalidDefault.New("Invalid column default expression [%s]", def.Default.Text)
	})
	for i := old; i < len(d.Spec.Columns) && err == nil; i++ {
		column := &d.Spec.Columns[i]
		filling := d.filled[column.Name].Value
		column.Backfilled = filling != nil
		d.storage = append(d.storage, duckdb.AddColumn(int64(d.Object.ID), column.Planned(), filling))
	}
	return err
}

func (d *Table) dropColumn(name ast.Ident, action *ast.DropColumns) error {
	column := d.Spec.Column(name.Name)
	switch {
	case column == nil && action.IfExists:
		return nil
	case column == nil:
		return sqlerr.InvalidIdentifier.At(name.Pos(), "column '%s' does not exist", account.Spell(name.Name))
	case len(d.Spec.Columns) == 1:
		return sqlerr.InvalidStatement.New("cannot drop the only column of table '%s'", account.Spell(d.Object.Name))
	}
	dropped := column.Planned()
	for _, key := range d.Spec.ClusterBy {
		if mentions(key, dropped.Name) {
			return sqlerr.InvalidStatement.New("Cannot drop column '%s' which belongs to a clustering key", account.Spell(name.Name))
		}
	}
	for _, other := range d.Spec.Columns {
		if mentions(other.Default, dropped.Name) {
			return sqlerr.InvalidStatement.New("Cannot drop column '%s': the default of column '%s' uses it.", account.Spell(name.Name), account.Spell(other.Name))
		}
	}
	uses := func(c account.Constraint) bool { return slices.Contains(c.Columns, dropped.ID) }
	for _, constraint := range d.Spec.Constraints {
		if uses(constraint) && (action.Restrict || !action.Cascade && constraint.Kind == ast.Check && len(constraint.Columns) > 1) {
			return sqlerr.InvalidConstraint.New("Cannot drop column '%s': constraint %s uses it.",
				account.Spell(name.Name), account.Spell(constraint.Name))
		}
	}
	d.removeConstraints(uses)
	d.Spec.Columns = slices.DeleteFunc(d.Spec.Columns, func(c account.Column) bool { return c.ID == dropped.ID })
	d.storage = append(d.storage, duckdb.DropColumn(int64(d.Object.ID), dropped))
	return nil
}

func (d *Table) renameColumn(action *ast.RenameColumn) error {
	column, err := d.column(action.From)
	if err != nil {
		return err
	}
	if d.Spec.Column(action.To.Name) != nil {
		return sqlerr.AlreadyExists.New("Object '%s' already exists.", account.Spell(action.To.Name))
	}
	column.Name = action.To.Name
	var texts []*string
	for i := range d.Spec.ClusterBy {
		texts = append(texts, &d.Spec.ClusterBy[i])
	}
	for i := range d.Spec.Constraints {
		texts = append(texts, &d.Spec.Constraints[i].Check)
	}
	for i := range d.Spec.Columns {
		texts = append(texts, &d.Spec.Columns[i].Default)
	}
	for _, text := range texts {
		if expr, refs := references(*text, action.From.Name); refs != nil {
			for _, ref := range refs {
				ref.Name.Parts = []ast.Ident{Ident(action.To.Name)}
			}
			*text = ast.Format(expr)
		}
	}
	return nil
}

func (d *Table) changeColumn(change *ast.ColumnChange) error {
	column, err := d.column(change.Column)
	if err != nil {
		return err
	}
	switch change.Kind {
	case ast.SetComment, ast.UnsetComment:
		column.Comment = change.Comment
	case ast.DropNotNull:
		column.NotNull = false
	case ast.SetNotNull:
		if !column.NotNull {
			d.refuse(&ast.Unary{Op: ast.IsNull, X: columnRef(column)},
				sqlerr.NullNotAllowed.New("column '%s' contains null values. Not null constraint cannot be added.", account.Spell(column.Name)))
		}
		column.NotNull = true
	case ast.DropDefault:
		if column.Backfilled {
			return sqlerr.InvalidDefault.New("Dropping default value is not allowed for column '%s' because the column was added after the table was created.", column.Name)
		}
		column.Default, column.Sequence = "", 0
	case ast.SetDefault:
		hadSequence := column.Sequence != 0
		if err := d.setDefault(column, change.Default); err != nil {
			return err
		}
		if !hadSequence || column.Sequence == 0 {
			return sqlerr.Unsupported(change.Pos(), "Alter Column Set Default")
		}
	case ast.SetType:
		return d.retype(column, change.Type)
	}
	return nil
}

// retype allows what Snowflake does: a longer VARCHAR, or a NUMBER of the same scale that holds every value.
func (d *Table) retype(column *account.Column, name *ast.TypeName) error {
	to, err := d.binder().Type(name)
	if err != nil {
		return err
	}
	from, id := column.Type, int64(d.Object.ID)
	fixed := func(reason string) error {
		return sqlerr.ColumnTypeFixed.New("cannot change column %s from type %s to %s%s", account.Spell(column.Name), from, to, reason)
	}
	switch {
	case from.Equal(to):
		return nil
	case from.Kind != to.Kind || from.Kind != types.Number && from.Kind != types.Varchar:
		return fixed("")
	case from.Collation != to.Collation:
		return fixed(" because they have incompatible collations.")
	case to.Length < from.Length:
		return fixed(" because reducing the byte-length of a varchar is not supported.")
	case to.Scale != from.Scale:
		return fixed(" because changing the scale of a number is not supported.")
	}
	if column.Type = to; to.Kind == types.Varchar {
		return nil
	}
	d.storage = append(d.storage, duckdb.RetypeColumn(id, column.Planned()))
	if to.Precision < from.Precision {
		d.refuse(tooWide(column), fixed(" because some existing values cannot be represented using the new precision."))
	}
	return nil
}
