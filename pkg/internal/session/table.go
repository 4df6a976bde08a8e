package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

var tableOptions = option.Table{
	{Name: account.RetentionOption, Type: option.Int, Max: 90},
	{Name: "MAX_DATA_EXTENSION_TIME_IN_DAYS", Type: option.Int, Max: 90},
	param.DefaultCollation,
	{Name: "CHANGE_TRACKING", Type: option.Bool},
	{Name: "ENABLE_SCHEMA_EVOLUTION", Type: option.Bool},
	{Name: copyGrants, Type: option.Bool, Fixed: true},
	{Name: "ERROR_LOGGING", Type: option.Bool, Default: "false", Unsupported: true},
	{Name: "ROW_TIMESTAMP", Type: option.Bool, Default: "false", Unsupported: true},
	{Name: "STAGE_FILE_FORMAT", Unsupported: true},
	{Name: "STAGE_COPY_OPTIONS", Unsupported: true},
}

// Dropping, renaming and swapping take no lock: writers know a table by its id,
// and its storage outlives its name.
func init() {
	defineKind(&objectKind{
		Kind: account.TableKind, swaps: true, options: tableOptions, alter: (*statement).alterTable,
		row: func(_ *statement, table *account.Object, row show.Row) error {
			if spec := table.Spec.(*account.Table); len(spec.ClusterBy) > 0 && !spec.ReclusterSuspended {
				row["automatic_clustering"] = "ON"
			}
			return nil
		},
		relation: (*statement).nativeRelation,
	})
}

func (st *statement) nativeRelation(table *account.Object, travel *binder.TimeTravel) (binder.Relation, error) {
	if travel != nil {
		return binder.Relation{}, errTimeTravel(sqlerr.Pos{})
	}
	return binder.Relation{Table: st.nativeTable(table)}, nil
}

func errTimeTravel(pos sqlerr.Pos) error {
	return sqlerr.Unsupported(pos, "time travel on native tables")
}

// drafting returns what package draft needs of the statement as it is now.
func (st *statement) drafting() draft.Env {
	return draft.Env{
		Account: st.manager.Account, Catalog: st.catalog, Session: st.session.id, Now: st.started, OrderedSequences: st.ordersSequences(),
		Bindings: st.binderContext, Target: st.nativeTarget,
		FindTable:    func(name ast.Name) (*account.Object, error) { return st.target(ast.KindTable, name, nil) },
		FindSequence: func(name []string) (*account.Object, error) { return st.scope().find(account.SequenceKind, name) },
		Container:    func(name []string) (account.ID, error) { return st.scope().parent(account.TableKind, name) },
	}
}

// nativeHandle is the plan.Table.Handle of a native table.
type nativeHandle struct{ table *account.Object }

// source merges in what the statement's own transaction has changed.
func (h nativeHandle) source(st *statement, _ *plan.Scan) (plan.Source, error) {
	if dynamic := h.table.Dynamic(); dynamic != nil && dynamic.DataTimestamp.IsZero() {
		return nil, sqlerr.DynamicTableNotInitialized.New("Dynamic Table '%s' is not initialized. "+
			"Refresh it, or wait for its schedule, before querying it.", st.catalog.FullName(h.table))
	}
	st.tablesRead = append(st.tablesRead, h.table)
	open := st.transactions.currentTxn()
	if open == nil {
		return &plan.Native{ID: int64(h.table.ID)}, nil
	}
	source, done := open.Read(int64(h.table.ID))
	st.onEnd(done)
	return source, nil
}

func (st *statement) nativeTable(object *account.Object) *plan.Table {
	path := st.catalog.Path(object)
	return &plan.Table{
		Database: path[0], Schema: path[1], Name: object.Name, Columns: object.Spec.(*account.Table).Planned(),
		Source: &plan.Native{ID: int64(object.ID)}, Handle: nativeHandle{object},
	}
}

// rebinding runs a query, DML or CREATE TABLE .. AS, and again if it failed because a
// table that it reads lost its storage after it was bound: readers take no locks.
func (st *statement) rebinding(typ result.StatementType, run func() (*result.Result, error)) (*result.Result, error) {
	_, creating := st.node.(*ast.CreateTable)
	for held := len(st.cleanups); ; st.refresh() {
		res, err := run()
		if !sqlerr.Internal.Is(err) || typ != result.Select && !typ.IsDML() && !creating {
			return res, err
		}
		latest := st.manager.Account.Settled()
		if !slices.ContainsFunc(st.tablesRead, func(table *account.Object) bool {
			now := latest.Get(table.ID)
			return now == nil || now.Spec != table.Spec
		}) {
			return nil, err
		}
		for _, cleanup := range slices.Backward(st.cleanups[held:]) {
			cleanup()
		}
		st.cleanups, st.tablesRead = st.cleanups[:held], nil
	}
}
