package draft

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Respell gives columns the spelling that an action has for them, for a table whose names match in any case.
func (d *Iceberg) Respell(action ast.Action) {
	ast.Inspect(action, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && d.Spec.Column(name.Name) == nil {
			if i := slices.IndexFunc(d.Spec.Columns, func(c account.Column) bool { return strings.ToUpper(c.Name) == name.Name }); i >= 0 {
				d.Spec.Columns[i].Name = name.Name
			}
		}
		return true
	})
}

// Alter runs an action on the columns, the constraints or the clustering of a table, which may be partitioned.
func (d *Iceberg) Alter(action ast.Action, partitioned bool) error {
	switch action := action.(type) {
	case *ast.AddColumns:
		return cmp.Or(checkKeys(action.Constraints...), d.addColumns(action, func(def *ast.ColumnDef) (value.Value, error) {
			if err := d.add(def, types.Type{}); err != nil {
				return nil, err
			}
			return d.specs[d.Spec.LastColumnID].Default, nil
		}))
	case *ast.AlterColumns:
		return each(action.Changes, d.changeColumn)
	case *ast.RenameColumn:
		err := d.renameColumn(action)
		if err == nil {
			d.specs[d.Spec.Column(action.To.Name).ID].Name = StoredName(action.To, d.lowerCase)
		}
		return err
	case *ast.AddConstraint:
		return cmp.Or(checkKeys(action.Constraint), d.Table.Alter(action))
	}
	err := d.Table.Alter(action)
	if partitioned && len(d.Spec.ClusterBy) > 0 {
		return errPartitionedAndClustered
	}
	return err
}

func (d *Iceberg) changeColumn(change *ast.ColumnChange) error {
	column, err := d.column(change.Column)
	if err != nil {
		return err
	}
	switch change.Kind {
	case ast.SetType:
		t, err := d.binder().Type(change.Type)
		if err == nil {
			d.specs[column.ID].Type, err = iceberg.TypeOf(column.Name, t, change.Type, d.version)
		}
		return err
	case ast.SetWriteDefault, ast.DropWriteDefault, ast.DropDefault:
		return d.setWriteDefault(slices.IndexFunc(d.Spec.Columns, func(c account.Column) bool { return c.ID == column.ID }), change.Default)
	case ast.SetDefault:
		return sqlerr.InvalidStatement.At(change.Pos(), "The default of an Iceberg column is changed with SET WRITE DEFAULT.")
	default:
		return d.Table.changeColumn(change)
	}
}

// Repartition returns the partition fields that an action drops and adds. Either may be nil.
func (d *Iceberg) Repartition(action *ast.AlterPartition) (drop, add *iceberg.Partitioning, err error) {
	if len(d.Spec.ClusterBy) > 0 {
		return nil, nil, errPartitionedAndClustered
	}
	if action.Drop != nil {
		drop, err = d.partitioning(action.Drop)
	}
	if action.Add != nil && err == nil {
		add, err = d.partitioning(action.Add)
	}
	return drop, add, err
}

var retainUnits = map[string]time.Duration{"DAYS": 24 * time.Hour, "HOURS": time.Hour, "MINUTES": time.Minute}

// Tag returns the tag that an action leaves in a table, or nil for none.
func Tag(action *ast.VersionTag, table *iceberg.Metadata) (*iceberg.Ref, error) {
	name := action.Name.Text
	old := table.Ref(name)
	switch {
	case name == "" || strings.EqualFold(name, "main") || old != nil && !old.Tag:
		return nil, sqlerr.InvalidStatement.New("'%s' is empty or the name of a branch, and cannot be that of a version tag.", name)
	case old == nil && action.Verb != ast.CreateTag && !action.IfExists:
		return nil, sqlerr.ObjectNotFound.New("Version tag '%s' does not exist.", name)
	case action.Verb == ast.DropTag:
		return nil, nil
	case old != nil && action.IfNotExists:
		return old, nil
	case old != nil && action.Verb == ast.CreateTag && !action.OrReplace:
		return nil, sqlerr.AlreadyExists.New("Version tag '%s' already exists.", name)
	}
	snapshot := table.Current
	switch action.AsOf {
	case "VERSION":
		snapshot = table.Snapshot(action.At)
	case "TIMESTAMP":
		snapshot = table.SnapshotAt(time.UnixMilli(action.At))
	}
	if snapshot == nil {
		return nil, sqlerr.TimeTravelUnavailable.New("It has no such snapshot for version tag '%s'.", name)
	}
	tag := &iceberg.Ref{Name: name, Tag: true, SnapshotID: snapshot.ID, MaxAgeMs: cmp.Or(old, &iceberg.Ref{}).MaxAgeMs}
	if action.Retain > 0 {
		tag.MaxAgeMs = new(action.Retain * retainUnits[action.Unit].Milliseconds())
	}
	return tag, nil
}
