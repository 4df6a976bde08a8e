package session

import (
	"errors"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// errStaleDraft says that another statement altered the table first.
var errStaleDraft = errors.New("the table's definition has changed")

func (st *statement) alterTable(node *ast.Alter, object *account.Object) (*result.Result, error) {
	switch action := node.Action.(type) {
	case *ast.RenameTo, *ast.SwapWith, *ast.SetOptions, *ast.UnsetOptions:
		return st.alterCommon(node, object)
	case *ast.Command:
		if action.Verb != ast.SuspendRecluster && action.Verb != ast.ResumeRecluster {
			return st.alterCommon(node, object)
		}
	}
	if concernsRows(node.Action) {
		if err := st.lockTable(st.singleTransaction(), object, txn.Exclusive); err != nil {
			return nil, err
		}
	}
	for {
		st.refresh()
		base, err := st.latest(object)
		if err != nil {
			return nil, err
		}
		draft := st.draftTable(base.Copy(), base.Spec.(*account.Table).Copy())
		if err := draft.alter(node.Action); err != nil {
			return nil, err
		}
		res, err := st.edit(object, func(tx *account.Tx, edited *account.Object) error {
			if edited.Spec != base.Spec {
				return errStaleDraft
			}
			edited.Spec = draft.spec
			return draft.apply(tx)
		})
		if !errors.Is(err, errStaleDraft) {
			return res, err
		}
	}
}

// concernsRows reports whether an action reads or changes the stored rows, and so must wait for their writers.
func concernsRows(action ast.Action) bool {
	switch action := action.(type) {
	case *ast.AddColumns, *ast.DropColumns:
		return true
	case *ast.AlterColumns:
		return slices.ContainsFunc(action.Changes, func(c *ast.ColumnChange) bool { return c.Kind == ast.SetType || c.Kind == ast.SetNotNull })
	}
	return false
}

// apply makes the changes that go with the table's new definition.
func (d *tableDraft) apply(tx *account.Tx) error {
	for _, statement := range d.storage {
		tx.Run(statement)
	}
	for _, identity := range tx.List(d.object.ID, account.IdentityKind, d.st.session.id) {
		if !slices.ContainsFunc(d.spec.Columns, func(c account.Column) bool { return c.Sequence == identity.ID }) {
			tx.Purge(identity)
		}
	}
	if err := d.dropForeignKeys(tx); err != nil {
		return err
	}
	return d.createIdentities(tx)
}

func (d *tableDraft) alter(action ast.Action) error {
	switch action := action.(type) {
	case *ast.AddColumns:
		return d.addColumns(action)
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
		if len(d.spec.ClusterBy) == 0 {
			return sqlerr.InvalidStatement.New("Table '%s' is not clustered", account.Spell(d.object.Name))
		}
		d.spec.ReclusterSuspended = action.Verb == ast.SuspendRecluster
		return nil
	}
	return sqlerr.Unsupported(action.Pos(), "this action of ALTER TABLE")
}

func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}

// refuseIf returns failure if a query over the stored rows finds any.
func (d *tableDraft) refuseIf(probe *duckdb.Statement, failure error) error {
	rows, err := d.st.manager.Engine.Rows(d.st.ctx, probe, []types.Type{types.Of(types.Boolean)})
	if err == nil && len(rows) > 0 {
		return failure
	}
	return err
}

func (d *tableDraft) addColumns(action *ast.AddColumns) error {
	id, old, constraints := int64(d.object.ID), len(d.spec.Columns), slices.Clone(action.Constraints)
	var defaults []plan.Expr
	for _, def := range action.Columns {
		if d.spec.Column(def.Name.Name) != nil {
			if !action.IfNotExists {
				return sqlerr.ColumnExists.New("column '%s' already exists", account.Spell(def.Name.Name))
			}
			constraints = slices.DeleteFunc(constraints, func(c *ast.Constraint) bool { return c.Columns[0].Name == def.Name.Name })
			continue
		}
		fallback, err := d.addColumn(def, types.Type{})
		if err != nil {
			return err
		}
		if _, constant := fallback.(*plan.Const); d.spec.Column(def.Name.Name).Default != "" && (!constant || readsClock(def.Default.Expr)) {
			return sqlerr.InvalidDefault.New("Invalid column default expression [%s]", def.Default.Text)
		}
		defaults = append(defaults, fallback)
	}
	if err := d.addConstraints(constraints); err != nil {
		return err
	}
	for i, fallback := range defaults {
		column := &d.spec.Columns[old+i]
		filling, _ := fallback.(*plan.Const)
		if filling == nil {
			filling = &plan.Const{}
		}
		var unfillable error
		if column.Sequence != 0 {
			unfillable = sqlerr.ColumnNotAdded.New("Cannot add column '%s' with non-constant default to non-empty table '%s'.", column.Name, d.object.Name)
		} else if column.NotNull && filling.Value == nil {
			unfillable = sqlerr.ColumnNotAdded.New("Non-nullable column '%s' cannot be added to non-empty table '%s' unless it has a non-null default value.",
				column.Name, d.object.Name)
		}
		if unfillable != nil {
			if err := d.refuseIf(duckdb.FindRow(id), unfillable); err != nil {
				return err
			}
		}
		column.Backfilled = filling.Value != nil
		d.storage = append(d.storage, duckdb.AddColumn(id, column.Planned(), filling.Value))
	}
	return nil
}

// readsClock reports whether an expression, though the binder folds it, differs between statements.
func readsClock(expr ast.Expr) (found bool) {
	ast.Inspect(expr, func(node ast.Node) bool {
		if call, ok := node.(*ast.Call); ok {
			name := call.Name.Last().Name
			found = found || strings.HasPrefix(name, "CURRENT_") ||
				slices.Contains([]string{"GETDATE", "LOCALTIME", "LOCALTIMESTAMP", "SYSDATE", "SYSTIMESTAMP"}, name)
		}
		return !found
	})
	return found
}

func (d *tableDraft) dropColumn(name ast.Ident, action *ast.DropColumns) error {
	column := d.spec.Column(name.Name)
	switch {
	case column == nil && action.IfExists:
		return nil
	case column == nil:
		return sqlerr.InvalidIdentifier.At(name.Pos(), "column '%s' does not exist", account.Spell(name.Name))
	case len(d.spec.Columns) == 1:
		return sqlerr.InvalidStatement.New("cannot drop the only column of table '%s'", account.Spell(d.object.Name))
	}
	dropped := column.Planned()
	for _, key := range d.spec.ClusterBy {
		if mentions(key, dropped.Name) {
			return sqlerr.InvalidStatement.New("Cannot drop column '%s' which belongs to a clustering key", account.Spell(name.Name))
		}
	}
	for _, other := range d.spec.Columns {
		if mentions(other.Default, dropped.Name) {
			return sqlerr.InvalidStatement.New("Cannot drop column '%s': the default of column '%s' uses it.", account.Spell(name.Name), account.Spell(other.Name))
		}
	}
	uses := func(c account.Constraint) bool { return slices.Contains(c.Columns, dropped.ID) }
	for _, constraint := range d.spec.Constraints {
		if uses(constraint) && (action.Restrict || !action.Cascade && constraint.Kind == ast.Check && len(constraint.Columns) > 1) {
			return sqlerr.InvalidConstraint.New("Cannot drop column '%s': constraint %s uses it.",
				account.Spell(name.Name), account.Spell(constraint.Name))
		}
	}
	d.removeConstraints(uses)
	d.spec.Columns = slices.DeleteFunc(d.spec.Columns, func(c account.Column) bool { return c.ID == dropped.ID })
	d.storage = append(d.storage, duckdb.DropColumn(int64(d.object.ID), dropped))
	return nil
}

func (d *tableDraft) renameColumn(action *ast.RenameColumn) error {
	column, err := d.column(action.From)
	if err != nil {
		return err
	}
	if d.spec.Column(action.To.Name) != nil {
		return sqlerr.AlreadyExists.New("Object '%s' already exists.", account.Spell(action.To.Name))
	}
	column.Name = action.To.Name
	var texts []*string
	for i := range d.spec.ClusterBy {
		texts = append(texts, &d.spec.ClusterBy[i])
	}
	for i := range d.spec.Constraints {
		texts = append(texts, &d.spec.Constraints[i].Check)
	}
	for i := range d.spec.Columns {
		texts = append(texts, &d.spec.Columns[i].Default)
	}
	for _, text := range texts {
		if expr, refs := references(*text, action.From.Name); refs != nil {
			for _, ref := range refs {
				ref.Name.Parts = []ast.Ident{identOf(action.To.Name)}
			}
			*text = ast.Format(expr)
		}
	}
	return nil
}

// references parses a stored expression, which may be empty, and finds where it names a column.
func references(text, column string) (expr ast.Expr, refs []*ast.ColumnRef) {
	expr, err := parser.ParseExpr(text)
	if err != nil {
		return nil, nil
	}
	// words are the date parts, such as the first day of DATEADD(day, 1, day).
	words := map[ast.Node]bool{}
	ast.Inspect(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Call:
			if f := functions.Lookup(node.Name.Last().Name); f != nil {
				for i, arg := range node.Args {
					words[arg] = slices.Contains(f.Words, i)
				}
			}
		case *ast.ColumnRef:
			if node.Name.Last().Name == column && !words[node] {
				refs = append(refs, node)
			}
		}
		return true
	})
	return expr, refs
}

func mentions(text, column string) bool {
	_, refs := references(text, column)
	return refs != nil
}

func (d *tableDraft) changeColumn(change *ast.ColumnChange) error {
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
		column.NotNull = true
		return d.refuseIf(duckdb.FindNull(int64(d.object.ID), column.Planned()),
			sqlerr.NullNotAllowed.New("column '%s' contains null values. Not null constraint cannot be added.", account.Spell(column.Name)))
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
func (d *tableDraft) retype(column *account.Column, name *ast.TypeName) error {
	to, err := d.st.binder().Type(name)
	if err != nil {
		return err
	}
	from, id := column.Type, int64(d.object.ID)
	refuse := func(reason string) error {
		return sqlerr.ColumnTypeFixed.New("cannot change column %s from type %s to %s%s", account.Spell(column.Name), from, to, reason)
	}
	switch {
	case from.Equal(to):
		return nil
	case from.Kind != to.Kind || from.Kind != types.Number && from.Kind != types.Varchar:
		return refuse("")
	case from.Collation != to.Collation:
		return refuse(" because they have incompatible collations.")
	case to.Length < from.Length:
		return refuse(" because reducing the byte-length of a varchar is not supported.")
	case to.Scale != from.Scale:
		return refuse(" because changing the scale of a number is not supported.")
	}
	if column.Type = to; to.Kind == types.Varchar {
		return nil
	}
	d.storage = append(d.storage, duckdb.RetypeColumn(id, column.Planned()))
	if to.Precision > from.Precision {
		return nil
	}
	return d.refuseIf(duckdb.FindTooWide(id, column.Planned()), refuse(" because some existing values cannot be represented using the new precision."))
}
