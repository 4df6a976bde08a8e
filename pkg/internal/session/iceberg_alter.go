package session

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// icebergAlter is one run of an ALTER ICEBERG TABLE that commits to the table.
type icebergAlter struct {
	*statement
	object *account.Object
	// target is the table as a query would read it.
	target *plan.Table
	table  *lakehouse.Table
}

// commitsToIceberg reports whether an action changes the table's own metadata, and not just the account's record of it.
func commitsToIceberg(action ast.Action) bool {
	switch action := action.(type) {
	case *ast.SetOptions, *ast.UnsetOptions, *ast.RenameTo, *ast.SwapWith:
		return false
	case *ast.Command:
		return slices.Contains([]ast.Verb{ast.Optimize, ast.RemovePositionDeletes, ast.ExpireSnapshots, ast.UpgradeIceberg}, action.Verb)
	}
	return true
}

// evolveIcebergTable runs such an action on the table's latest version, and again if it loses a race.
func (st *statement) evolveIcebergTable(action ast.Action, object *account.Object) (*result.Result, error) {
	var err error
	if command, ok := action.(*ast.Command); concernsRows(action) || ok && command.Verb == ast.UpgradeIceberg {
		err = st.lockTable(st.singleTransaction(), object, txn.Exclusive)
	} else if ok {
		err = st.lockTable(st.singleTransaction(), object, txn.Modify)
	}
	if err != nil {
		return nil, err
	}
	for reruns := 0; ; reruns++ {
		if err := st.catchUp(object); err != nil {
			return nil, err
		}
		st.refresh()
		latest, err := st.latest(object)
		if err != nil {
			return nil, err
		}
		relation, err := st.icebergRelation(latest, nil)
		if err != nil {
			return nil, err
		}
		res, err := icebergAlter{st, latest, relation.Table, relation.Table.Handle.(*icebergRead).table}.run(action)
		if !sqlerr.CommitConflict.Is(err) || reruns == maxReruns {
			st.refresh()
			return res, err
		}
		lakehouse.Pause(st.ctx, reruns+1)
	}
}

func (a icebergAlter) run(action ast.Action) (*result.Result, error) {
	switch action := action.(type) {
	case *ast.VersionTag:
		return a.commit(iceberg.SetRef(action.Name.Text, func(latest *iceberg.Metadata) (*iceberg.Ref, error) { return chooseTag(action, latest) }), nil)
	case *ast.AlterPartition:
		return a.repartition(action)
	case *ast.Command:
		switch action.Verb {
		case ast.Optimize, ast.RemovePositionDeletes:
			return a.optimize(action)
		case ast.ExpireSnapshots:
			return a.expire(action)
		}
		if _, err := a.options(string(action.Verb)).Operand(action, option.Spec{Name: icebergVersion, Type: option.Int, Min: 3, Max: 3}); err != nil {
			return nil, err
		}
		return a.commit(a.table.Upgrade(3), nil)
	}
	return a.redefine(action)
}

func (a icebergAlter) commit(propose iceberg.Proposer, with func(*account.Tx) error) (*result.Result, error) {
	if err := a.manager.Lakehouse.Commit(a.ctx, map[account.ID]iceberg.Proposer{a.object.ID: propose}, a.id, with); err != nil {
		return nil, err
	}
	return executed(result.DDL), nil
}

// draft returns the table's definition. Where names match in any case, its columns are spelled as the action spells them.
func (a icebergAlter) draft(action ast.Action) *icebergDraft {
	d := a.draftIceberg(a.object, a.object.Definition(), a.table.FormatVersion)
	ast.Inspect(action, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && a.target.IgnoreCase && d.spec.Column(name.Name) == nil {
			if i := slices.IndexFunc(d.spec.Columns, func(c account.Column) bool { return strings.ToUpper(c.Name) == name.Name }); i >= 0 {
				d.spec.Columns[i].Name = name.Name
			}
		}
		return true
	})
	return d
}

// redefine runs the actions on columns, constraints and clustering.
func (a icebergAlter) redefine(action ast.Action) (*result.Result, error) {
	d := a.draft(action)
	var err error
	switch action := action.(type) {
	case *ast.AddColumns:
		err = d.addColumns(action)
	case *ast.AlterColumns:
		err = each(action.Changes, d.changeColumn)
	case *ast.RenameColumn:
		if err = d.renameColumn(action); err == nil {
			d.specs[d.spec.Column(action.To.Name).ID].Name = storedName(action.To, d.lowerCase)
		}
	case *ast.AddConstraint:
		err = cmp.Or(checkKeys(action.Constraint), d.alter(action))
	default:
		if err = d.alter(action); len(d.spec.ClusterBy) > 0 && a.table.Partitioning() != nil {
			err = errPartitionedAndClustered
		}
	}
	if err != nil {
		return nil, err
	}
	probed, err := a.checkRequired(d)
	if err != nil {
		return nil, err
	}
	return a.commit(a.table.SetColumns(d.columnSpecs(), probed), func(tx *account.Tx) error {
		edited := tx.Live(a.object.ID).Copy()
		// Constraints take no lock, and Iceberg's metadata does not show a change of them.
		if now, then := edited.Spec.(*account.IcebergTable), a.object.Spec.(*account.IcebergTable); !edited.IsRemote() &&
			(!reflect.DeepEqual(now.Constraints, then.Constraints) || !slices.Equal(now.ClusterBy, then.ClusterBy)) {
			return sqlerr.CommitConflict.New("Another statement altered table %s at the same time.", account.Spell(edited.Name))
		}
		d.record(edited)
		return tx.Put(edited)
	})
}

func (d *icebergDraft) addColumns(action *ast.AddColumns) error {
	constraints := slices.Clone(action.Constraints)
	for _, def := range action.Columns {
		if d.spec.Column(def.Name.Name) == nil {
			if err := d.add(def, types.Type{}); err != nil {
				return err
			}
		} else if action.IfNotExists {
			constraints = slices.DeleteFunc(constraints, func(c *ast.Constraint) bool { return c.Columns[0].Name == def.Name.Name })
		} else {
			return sqlerr.ColumnExists.New("column '%s' already exists", account.Spell(def.Name.Name))
		}
	}
	return cmp.Or(checkKeys(constraints...), d.addConstraints(constraints))
}

func (d *icebergDraft) changeColumn(change *ast.ColumnChange) error {
	column, err := d.column(change.Column)
	if err != nil {
		return err
	}
	switch change.Kind {
	case ast.SetNotNull:
		column.NotNull = true
	case ast.SetType:
		t, err := d.st.binder().Type(change.Type)
		if err == nil {
			d.specs[column.ID].Type, err = iceberg.TypeOf(column.Name, t, change.Type, d.version)
		}
		return err
	case ast.SetWriteDefault, ast.DropWriteDefault, ast.DropDefault:
		return d.setWriteDefault(slices.IndexFunc(d.spec.Columns, func(c account.Column) bool { return c.ID == column.ID }), change.Default)
	case ast.SetDefault:
		return sqlerr.InvalidStatement.At(change.Pos(), "The default of an Iceberg column is changed with SET WRITE DEFAULT.")
	default:
		return d.tableDraft.changeColumn(change)
	}
	return nil
}

// checkRequired fails if a column that the draft makes NOT NULL would hold a NULL. It reports whether it looked at any rows.
func (a icebergAlter) checkRequired(d *icebergDraft) (probed bool, err error) {
	for _, c := range d.spec.Columns {
		ordinal := slices.IndexFunc(a.target.Columns, func(old plan.TableColumn) bool { return old.ID == c.ID })
		if !c.NotNull || ordinal >= 0 && a.target.Columns[ordinal].NotNull || ordinal < 0 && d.specs[c.ID].Default != nil {
			continue
		}
		scan := &plan.Scan{Table: a.target}
		var rows plan.Node = scan
		failure := sqlerr.ColumnNotAdded.New("Non-nullable column '%s' cannot be added to non-empty table '%s' unless it has a non-null default value.", c.Name, a.object.Name)
		if ordinal >= 0 {
			scan.Cols, scan.Ordinals = []*plan.Column{a.env.NewColumn(c.Type)}, []int{ordinal}
			isNull, err := a.env.Apply("IS NULL", scan.Cols[0])
			if err != nil {
				return true, err
			}
			rows = &plan.Filter{Input: scan, Cond: isNull}
			failure = sqlerr.NullNotAllowed.New("column '%s' contains null values. Not null constraint cannot be added.", account.Spell(c.Name))
		}
		found := functions.Bool(true)
		rows = &plan.Project{Input: &plan.Limit{Input: rows, Count: 1}, Items: []plan.Item{{Column: a.env.NewColumn(found.Typ), Expr: found}}}
		if some, err := a.evaluate(&plan.Query{Root: rows}); err != nil {
			return true, err
		} else if probed = true; len(some) > 0 {
			return true, failure
		}
	}
	return probed, nil
}

func (a icebergAlter) repartition(action *ast.AlterPartition) (_ *result.Result, err error) {
	d := a.draft(action)
	if len(d.spec.ClusterBy) > 0 {
		return nil, errPartitionedAndClustered
	} else if a.object.IsRemote() {
		if err := a.extension("partition evolution of a table in an external catalog"); err != nil {
			return nil, err
		}
	}
	var fields [2]*iceberg.Partitioning
	for i, expr := range []ast.Expr{action.Drop, action.Add} {
		if expr != nil {
			if fields[i], err = d.partitioning(expr); err != nil {
				return nil, err
			}
		}
	}
	return a.commit(a.table.Repartition(fields[0], fields[1]), nil)
}

var retainUnits = map[string]time.Duration{"DAYS": 24 * time.Hour, "HOURS": time.Hour, "MINUTES": time.Minute}

// chooseTag returns the tag that an action leaves in a table, or nil for none.
func chooseTag(action *ast.VersionTag, table *iceberg.Metadata) (*iceberg.Ref, error) {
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

// optimize rewrites files without changing rows, in one commit.
func (a icebergAlter) optimize(command *ast.Command) (*result.Result, error) {
	choose := (*iceberg.Selection).WithPositionDeletes
	if command.Verb == ast.Optimize {
		choose = (*iceberg.Selection).Compactable
		if err := a.extension("OPTIMIZE without REMOVE_POSITION_DELETES"); err != nil {
			return nil, err
		}
	}
	change, err := a.table.Change(nil)
	if err != nil {
		return nil, err
	}
	change.Rewrite = true
	changes := lakehouse.Changes{a.object.ID: change}
	files, err := a.rewrite(change, choose)
	if err != nil {
		a.manager.Lakehouse.Discard(a.ctx, changes)
		return nil, err
	} else if err := a.manager.Lakehouse.Publish(a.ctx, changes, a.id, nil); err != nil {
		return nil, err
	} else if command.Verb != ast.Optimize {
		return executed(result.DDL), nil
	}
	return result.Status(result.DDL, fmt.Sprintf("%d data files rewritten.", files)), nil
}

func (a icebergAlter) rewrite(change *iceberg.Change, choose func(*iceberg.Selection, int64) []*iceberg.Selection) (files int64, err error) {
	all, err := change.All(a.ctx)
	if err != nil {
		return 0, a.table.Blame(err)
	}
	for _, batch := range choose(all, a.fileBytes(a.object, a.table)) {
		change.Drop(batch)
		if _, err := a.storeRows(a.manager.Engine, &duckdb.FileScript{}, a.target, nil, batch, change); err != nil {
			return 0, err
		}
		count, _ := batch.Size()
		files += count
	}
	return files, a.table.Blame(change.Tidy(a.ctx))
}

var expiryOptions = option.Table{{Name: "OLDER_THAN"}, {Name: "RETAIN_LAST", Type: option.Int, Min: 1}}

// defaultSnapshotAge is Iceberg's default for history.expire.max-snapshot-age-ms.
const defaultSnapshotAge = 5 * 24 * time.Hour

func (a icebergAlter) expire(command *ast.Command) (*result.Result, error) {
	values, err := a.options(string(command.Verb)).Create(expiryOptions, command.Options)
	if err := cmp.Or(a.extension("EXPIRE SNAPSHOTS"), err); err != nil {
		return nil, err
	} else if dialect, _ := a.table.Dialect(); dialect == catalog.S3Tables {
		return nil, sqlerr.NotPermitted.New("S3 Tables expires snapshots itself, and lets no client delete a table's files.")
	}
	property := func(name string, fallback int64) int64 {
		if n, err := strconv.ParseInt(a.table.Property("history.expire."+name), 10, 64); err == nil {
			return n
		}
		return fallback
	}
	age := defaultSnapshotAge
	if !a.object.IsRemote() {
		age = time.Duration(a.catalog.Retention(a.object)) * 24 * time.Hour
	}
	expiry := &iceberg.Expiry{
		Before: time.UnixMilli(time.Now().UnixMilli() + 1 - property("max-snapshot-age-ms", age.Milliseconds())),
		Last:   int(cmp.Or(values.Int("RETAIN_LAST"), property("min-snapshots-to-keep", 1))),
	}
	if values.Has("OLDER_THAN") {
		before, err := value.Cast(values.Text("OLDER_THAN"), types.Of(types.Varchar), types.Of(types.TimestampLTZ), a.settings)
		if err != nil {
			return nil, err
		}
		expiry.Before = before.(value.Timestamp).Time(time.UTC)
	}
	files, err := a.manager.Lakehouse.Expire(a.ctx, a.object.ID, expiry, a.id)
	if err != nil {
		return nil, err
	}
	return result.Status(result.DDL, fmt.Sprintf("%d snapshots expired, %d files deleted.", len(expiry.Expired), files)), nil
}
