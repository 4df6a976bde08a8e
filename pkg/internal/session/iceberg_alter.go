package session

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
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
	if command, ok := action.(*ast.Command); draft.ConcernsRows(action) || ok && command.Verb == ast.UpgradeIceberg {
		err = st.lockTable(st.singleTransaction(), object, txn.Exclusive)
	} else if ok {
		err = st.lockTable(st.singleTransaction(), object, txn.Modify)
	}
	if err != nil {
		return nil, err
	}
	if _, isCommand := action.(*ast.Command); !isCommand {
		release, err := st.manager.Lakehouse.HoldDefinition(st.ctx, object.ID)
		if err != nil {
			return nil, err
		}
		defer release()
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
		lakehouse.BackOff(st.ctx, reruns+1)
	}
}

func (a icebergAlter) run(action ast.Action) (*result.Result, error) {
	switch action := action.(type) {
	case *ast.VersionTag:
		return a.commit(iceberg.SetRef(action.Name.Text, func(latest *iceberg.Metadata) (*iceberg.Ref, error) { return draft.Tag(action, latest) }), nil)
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

func (a icebergAlter) draft(action ast.Action) *draft.Iceberg {
	d := a.drafting().Iceberg(a.object, a.object.Definition(), a.table.FormatVersion)
	if a.target.IgnoreCase {
		d.Respell(action)
	}
	return d
}

// redefine runs the actions on columns, constraints and clustering.
func (a icebergAlter) redefine(action ast.Action) (*result.Result, error) {
	d := a.draft(action)
	if err := d.Alter(action, a.table.Partitioning() != nil); err != nil {
		return nil, err
	} else if err := d.Probe(a.target); err != nil {
		return nil, err
	}
	amendment, setColumns := d.Amendment(), a.table.SetColumns(d.Columns(), d.RestsOnRows())
	spec, pending := a.object.Spec.(*account.IcebergTable), false
	mustWait := !spec.Managed() && (spec.Pending != nil || !reflect.DeepEqual(spec.Constraints, amendment.Constraints) || !slices.Equal(spec.ClusterBy, amendment.ClusterBy))
	res, err := a.commit(func(ctx context.Context, store *storage.Store, latest *iceberg.Metadata) (*iceberg.Proposal, error) {
		proposal, err := setColumns(ctx, store, latest)
		if proposal != nil && mustWait && !pending {
			pending, err = true, a.setPending(&account.PendingAmendment{Amendment: amendment, SchemaID: latest.SchemaID})
		}
		return proposal, err
	}, func(tx *account.Tx) error {
		return a.editSpec(tx, func(spec *account.IcebergTable) { spec.Amend(amendment) })
	})
	if pending && err != nil && !sqlerr.CommitUnknown.Is(err) {
		_ = a.setPending(nil) // at worst it stays until the schema next changes
	}
	return res, err
}

func (a icebergAlter) setPending(pending *account.PendingAmendment) error {
	return a.manager.Account.Update(context.WithoutCancel(a.ctx), func(tx *account.Tx) error {
		return a.editSpec(tx, func(spec *account.IcebergTable) { spec.Pending = pending })
	})
}

// editSpec changes the table's Spec, unless it has been dropped.
func (a icebergAlter) editSpec(tx *account.Tx, change func(*account.IcebergTable)) error {
	table := tx.Live(a.object.ID)
	if table == nil {
		return nil
	}
	edited, spec := table.Copy(), *table.Spec.(*account.IcebergTable)
	change(&spec)
	edited.Spec = &spec
	return tx.Put(edited)
}

func (a icebergAlter) repartition(action *ast.AlterPartition) (*result.Result, error) {
	drop, add, err := a.draft(action).Repartition(action)
	if err == nil && a.object.IsRemote() {
		err = a.extension("partition evolution of a table in an external catalog")
	}
	if err != nil {
		return nil, err
	}
	return a.commit(a.table.Repartition(drop, add), nil)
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
		if _, err := a.storeRows(a.manager.Engine, &duckdb.FileScript{}, a.target, nil, earlierRows{rewrite: batch}, change); err != nil {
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
