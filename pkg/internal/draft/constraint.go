package draft

import (
	"slices"

	"github.com/google/uuid"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// addConstraints adds the constraints of new columns, where a primary key also means NOT NULL.
func (d *Table) addConstraints(nodes []*ast.Constraint) error {
	// A foreign key may refer to a key that is written after it.
	for _, foreign := range []bool{false, true} {
		for _, node := range nodes {
			if (node.Kind == ast.ForeignKey) != foreign {
				continue
			}
			if err := d.addConstraint(node); err != nil {
				return err
			}
			if node.Kind == ast.PrimaryKey {
				for _, name := range node.Columns {
					d.Spec.Column(name.Name).NotNull = true
				}
			}
		}
	}
	return nil
}

func (d *Table) addConstraint(node *ast.Constraint) (err error) {
	constraint := account.Constraint{
		Name: node.Name.Name, Kind: node.Kind, OnUpdate: node.OnUpdate, OnDelete: node.OnDelete, Rely: node.Rely, Created: d.env.Now.UTC(),
	}
	if node.Name.IsZero() {
		constraint.Name = "SYS_CONSTRAINT_" + uuid.NewString()
	}
	if node.Comment != nil {
		constraint.Comment = node.Comment.Value
	}
	if d.constraintNamed(constraint.Name) != nil {
		return sqlerr.AlreadyExists.New("Object '%s' already exists.", account.Spell(constraint.Name))
	}
	if node.Kind == ast.PrimaryKey && primaryKey(d.Spec) != nil {
		return sqlerr.InvalidConstraint.New("primary key already exists for table '%s'", account.Spell(d.Object.Name))
	}
	if node.Kind == ast.Check {
		constraint.Check = node.Check.Text
		var t types.Type
		t, constraint.Columns, err = d.bindRowExpr(node.Check.Expr, "a CHECK constraint")
		if err == nil && t.Kind != types.Boolean {
			return sqlerr.InvalidStatement.At(node.Check.Pos(), "A CHECK constraint must be a BOOLEAN expression, not %s.", t)
		}
	} else {
		constraint.Columns, err = columnIDs(d.Spec, node.Columns)
	}
	if err == nil && node.Kind == ast.ForeignKey {
		err = d.resolveReference(&constraint, node)
	}
	d.Spec.Constraints = append(d.Spec.Constraints, constraint)
	return err
}

func (d *Table) constraintNamed(name string) *account.Constraint {
	return d.Spec.FindConstraint(func(c account.Constraint) bool { return c.Name == name })
}

func primaryKey(table *account.Table) *account.Constraint {
	return table.FindConstraint(func(c account.Constraint) bool { return c.Kind == ast.PrimaryKey })
}

func columnIDs(table *account.Table, names []ast.Ident) ([]int, error) {
	var ids []int
	for _, name := range names {
		column := table.Column(name.Name)
		if column == nil {
			return nil, sqlerr.InvalidIdentifier.At(name.Pos(), "invalid identifier '%s'", account.Spell(name.Name))
		}
		if slices.Contains(ids, column.ID) {
			return nil, errDuplicate(name.Name)
		}
		ids = append(ids, column.ID)
	}
	return ids, nil
}

// resolveReference finds the key that a foreign key refers to.
func (d *Table) resolveReference(foreign *account.Constraint, node *ast.Constraint) error {
	parts, err := d.binder().Name(node.References)
	if err != nil {
		return err
	}
	parent := d.Object
	if container, _ := d.env.Container(parts); container != parent.Parent || parts[len(parts)-1] != parent.Name {
		if parent, err = d.env.FindTable(node.References); err != nil {
			return err
		}
	}
	spec, native := parent.Spec.(*account.Table)
	if !native {
		return sqlerr.Unsupported(node.References.Pos(), "foreign keys that refer to an %s", parent.Kind.Name)
	}
	foreign.References = parent.ID
	if foreign.RefColumns, err = columnIDs(spec, node.RefColumns); err != nil {
		return err
	}
	if key := primaryKey(spec); len(node.RefColumns) == 0 && key != nil {
		foreign.RefColumns = key.Columns
	}
	if spec.KeyOn(foreign.RefColumns) == nil {
		return sqlerr.InvalidConstraint.New("Table '%s' has no primary or unique key that matches the foreign key.", account.Spell(parent.Name))
	}
	if !slices.EqualFunc(foreign.Columns, foreign.RefColumns, func(own, other int) bool {
		return d.Spec.ColumnByID(own).Type.Kind == spec.ColumnByID(other).Type.Kind
	}) {
		return sqlerr.InvalidConstraint.New("The columns of the foreign key differ in number or type from the key of table '%s'.", account.Spell(parent.Name))
	}
	return nil
}

func (d *Table) dropConstraint(action *ast.DropConstraint) error {
	columns, err := columnIDs(d.Spec, action.Columns)
	if err != nil {
		return err
	}
	found := d.Spec.FindConstraint(func(c account.Constraint) bool {
		if !action.Name.IsZero() {
			return c.Name == action.Name.Name
		}
		return c.Kind == action.Kind && (columns == nil || c.Covers(columns))
	})
	if found == nil && action.Name.IsZero() {
		return sqlerr.ObjectNotFound.New("Table '%s' has no such %s.", account.Spell(d.Object.Name), action.Kind)
	}
	if found == nil {
		return errNoConstraint(action.Name)
	}
	name := found.Name
	d.restrict = action.Restrict
	d.removeConstraints(func(c account.Constraint) bool { return c.Name == name })
	return nil
}

func (d *Table) renameConstraint(action *ast.RenameConstraint) error {
	constraint := d.constraintNamed(action.From.Name)
	if constraint == nil {
		return errNoConstraint(action.From)
	}
	if d.constraintNamed(action.To.Name) != nil {
		return sqlerr.AlreadyExists.New("Object '%s' already exists.", account.Spell(action.To.Name))
	}
	constraint.Name = action.To.Name
	return nil
}

func errNoConstraint(name ast.Ident) error {
	return sqlerr.ObjectNotFound.New("Constraint '%s' does not exist or not authorized.", account.Spell(name.Name))
}

func (d *Table) removeConstraints(matches func(account.Constraint) bool) {
	d.Spec.Constraints = slices.DeleteFunc(d.Spec.Constraints, func(c account.Constraint) bool {
		if matches(c) && c.IsKey() {
			d.droppedKeys = append(d.droppedKeys, c)
		}
		return matches(c)
	})
}

// dropForeignKeys removes, from every table, the foreign keys that refer to a dropped key.
func (d *Table) dropForeignKeys(tx *account.Tx) error {
	if len(d.droppedKeys) == 0 {
		return nil
	}
	dangles := func(foreign account.Constraint) bool {
		return foreign.References == d.Object.ID &&
			slices.ContainsFunc(d.droppedKeys, func(key account.Constraint) bool { return key.Covers(foreign.RefColumns) })
	}
	d.Spec.Constraints = slices.DeleteFunc(d.Spec.Constraints, dangles)
	return each(tx.All(account.TableKind), func(child *account.Object) error {
		spec := child.Spec.(*account.Table)
		if child.ID == d.Object.ID || spec.FindConstraint(dangles) == nil {
			return nil
		}
		if d.restrict {
			return errReferenced(d.Object, child)
		}
		child, spec = child.Copy(), spec.Copy()
		child.Spec, spec.Constraints = spec, slices.DeleteFunc(spec.Constraints, dangles)
		return tx.Put(child)
	})
}

// CheckUnreferenced makes DROP .. RESTRICT fail if a foreign key from outside an object refers to a table within it.
func CheckUnreferenced(catalog *account.Catalog, dropped *account.Object) error {
	within := func(id account.ID) bool {
		for o := catalog.Live(id); o != nil; o = catalog.Get(o.Parent) {
			if o.ID == dropped.ID {
				return true
			}
		}
		return false
	}
	return each(catalog.All(account.TableKind), func(child *account.Object) error {
		foreign := child.Definition().FindConstraint(func(c account.Constraint) bool { return within(c.References) })
		if foreign != nil && !within(child.ID) {
			return errReferenced(catalog.Get(foreign.References), child)
		}
		return nil
	})
}

func errReferenced(parent, child *account.Object) error {
	return sqlerr.InvalidConstraint.New("RESTRICT forbids this drop: a foreign key of table '%s' refers to table '%s'.",
		account.Spell(child.Name), account.Spell(parent.Name))
}
