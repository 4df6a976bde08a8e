package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/refresh"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	parallelDynamicRefreshes = 2
	// maxRefreshFailures is how many scheduled refreshes may fail in a row before a table is suspended.
	maxRefreshFailures = 5
)

// refreshPass refreshes a dynamic table after those that it reads, each of them once.
//
// A table's rows are computed into new storage, which takes the place of the old in
// the same change that records its data timestamp. So readers never wait, and a
// refresh that fails changes nothing. A pass holds one table's lock at a time, so
// passes cannot deadlock. It runs in a session of its own, so that no client's
// parameters or temporary tables change the result.
type refreshPass struct {
	ctx     context.Context
	session *Session
	// done is false for the tables that wait for their upstream, and true for those refreshed.
	done map[account.ID]bool
	// inserted is the number of rows in the table that was refreshed last.
	inserted int64
}

// newRefreshPass starts a pass. replaced is what the table is to replace, if anything.
func (m *Manager) newRefreshPass(ctx context.Context, replaced *account.Object) *refreshPass {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastID++
	pass := &refreshPass{ctx: ctx, done: map[account.ID]bool{}, session: &Session{
		manager: m, id: m.lastID, user: "SYSTEM", account: m.Account.Catalog().Self().Name, turn: turn.New(),
		known: new(history.Known), access: new(result.Access),
	}}
	if replaced != nil {
		pass.done[replaced.ID] = false
	}
	return pass
}

// statement returns a statement with a table's schema and owner. The caller must clean it up.
func (p *refreshPass) statement(table *account.Object) *statement {
	st := &statement{ctx: p.ctx, manager: p.session.manager, session: p.session, owner: table, node: &ast.Query{}}
	st.record = func(func(*history.Entry)) {}
	st.start()
	return st
}

// bind compiles a table's query, and leaves the dynamic tables that it reads in st.dynamicRead.
func (p *refreshPass) bind(st *statement, table *account.Object, query *ast.Query) (*plan.Query, error) {
	st.dynamicRead = nil
	bound, err := st.bindQuery(query)
	if err != nil {
		return nil, err
	}
	for _, id := range st.dynamicRead {
		if done, seen := p.done[id]; id == table.ID || seen && !done {
			return nil, sqlerr.InvalidStatement.New("Dynamic table '%s' depends on itself.", st.catalog.FullName(st.catalog.Get(id)))
		}
	}
	return bound, nil
}

func (p *refreshPass) bindStored(st *statement, table *account.Object) (*plan.Query, error) {
	query, err := parser.ParseQuery(table.Dynamic().Query)
	if err != nil {
		return nil, err
	}
	return p.bind(st, table, query)
}

func (p *refreshPass) refreshUpstream(table *account.Object, upstream []account.ID) error {
	for _, id := range upstream {
		source := p.session.manager.Account.Catalog().Live(id)
		if source == nil || p.done[id] || isIsolated(table) || isIsolated(source) {
			continue
		}
		if err := p.refresh(source); err != nil {
			return err
		}
	}
	return nil
}

func (p *refreshPass) refresh(table *account.Object) error {
	p.done[table.ID] = false
	compiler := p.statement(table)
	_, err := p.bindStored(compiler, table)
	compiler.cleanUp()
	if err != nil {
		return err
	}
	if err := p.refreshUpstream(table, compiler.dynamicRead); err != nil {
		return err
	}
	if err := p.replaceRows(table); err != nil {
		return err
	}
	p.done[table.ID] = true
	return nil
}

func (p *refreshPass) replaceRows(table *account.Object) error {
	locker := p.statement(table)
	defer locker.cleanUp()
	if err := locker.lockTable(locker.singleTransaction(), table, txn.Modify); err != nil {
		return err
	}
	// A statement that starts now has a time, and sees a catalog, from after the wait.
	st := p.statement(table)
	defer st.cleanUp()
	table, err := st.latest(table)
	if err != nil {
		return err
	}
	if name := table.Options[refreshWarehouse]; st.catalog.Find(account.Root, account.WarehouseKind, name, 0) == nil {
		return sqlerr.RefreshWarehouseMissing.New("Dynamic table '%s' could not be refreshed because warehouse '%s' is missing.", st.catalog.FullName(table), name)
	}
	storage := st.manager.Account.NewID()
	computed, inserted, err := p.compute(st, table, storage)
	if err != nil {
		return err
	}
	p.inserted = inserted
	_, err = st.edit(table, func(tx *account.Tx, edited *account.Object) error {
		tx.Run(duckdb.DropTable(int64(table.ID)))
		tx.Run(duckdb.MoveTable(int64(table.ID), int64(storage)))
		// An ALTER may have changed the rest meanwhile.
		spec := edited.Spec.(*account.Table).Copy()
		columns := slices.Clone(computed.Columns)
		for i := range columns {
			if old := spec.Column(columns[i].Name); old != nil {
				columns[i].Comment = old.Comment
			}
		}
		spec.Columns, spec.LastColumnID = columns, computed.LastColumnID
		spec.Dynamic.DataTimestamp, spec.Dynamic.Upstream, spec.Dynamic.Failures = st.started, computed.Dynamic.Upstream, 0
		edited.Spec = spec
		return nil
	})
	return err
}

// compute stores the result of a table's query under an ID, and returns the definition that describes it.
func (p *refreshPass) compute(st *statement, table *account.Object, storage account.ID) (spec *account.Table, inserted int64, err error) {
	_, err = st.rebinding(result.Select, func() (*result.Result, error) {
		query, err := p.bindStored(st, table)
		if err != nil {
			return nil, err
		}
		target := table.Copy()
		target.ID = storage
		d := st.drafting().Table(target, table.Definition())
		if err := d.Follow(query.Fields); err != nil {
			return nil, err
		}
		spec = d.Spec
		spec.Dynamic.DataTimestamp, spec.Dynamic.Upstream = st.started, st.dynamicRead
		inserted, err = st.fill(d, query)
		return nil, err
	})
	return spec, inserted, st.iceberg.blame(err)
}

var refreshColumns = show.Columns("dt_name, statistics, refreshed_dt_count:number, data_timestamp:number")

// refreshDynamicTable runs ALTER DYNAMIC TABLE .. REFRESH.
func (st *statement) refreshDynamicTable(table *account.Object) (*result.Result, error) {
	if st.transactions.current() != nil {
		return nil, sqlerr.RefreshInTransaction.New("Manual refresh of a dynamic table is not supported inside a multi-statement transaction.")
	}
	before := []show.Row{{}}
	if err := st.countRows([]*account.Object{table}, before); err != nil {
		return nil, err
	}
	pass := st.manager.newRefreshPass(st.ctx, nil)
	if err := pass.refresh(table); err != nil {
		return nil, err
	}
	st.refresh()
	table, err := st.latest(table)
	if err != nil {
		return nil, err
	}
	return tabulate(result.DDL, refreshColumns, []show.Row{{
		"dt_name": st.catalog.FullName(table), "refreshed_dt_count": len(pass.done), "data_timestamp": table.Dynamic().DataTimestamp.UnixMilli(),
		"statistics": fmt.Sprintf(`{"insertedRows":%d,"copiedRows":0,"deletedRows":%v}`, pass.inserted, before[0]["rows"]),
	}}), nil
}

// scheduleDynamicTables keeps every table that has a lag on a schedule, until ctx ends.
func (m *Manager) scheduleDynamicTables(ctx context.Context) {
	scheduler := refresh.New(parallelDynamicRefreshes, func(id account.ID, err error) {
		catalog := m.Account.Catalog()
		if table := catalog.Live(id); table != nil {
			m.Log.Warn("a dynamic table's refresh failed", "table", catalog.FullName(table), "error", history.RedactError(sqlerr.From(err), ""))
		}
	})
	defer scheduler.Close()
	for {
		changed, catalog := m.Account.Changed(), m.Account.Catalog()
		jobs := map[account.ID]refresh.Job{}
		for _, table := range catalog.All(account.DynamicTableKind) {
			// Half of the lag is left for the refresh itself.
			if interval, id := lagOf(table)/2, table.ID; interval > 0 && !catalog.IsSuspended(table) {
				jobs[id] = refresh.Job{
					Interval: interval, Immediate: time.Since(table.Dynamic().DataTimestamp) > interval,
					Run: func(ctx context.Context) error { return m.refreshOnSchedule(ctx, id) },
				}
			}
		}
		scheduler.Set(jobs)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Manager) refreshOnSchedule(ctx context.Context, id account.ID) error {
	catalog := m.Account.Catalog()
	table := catalog.Live(id)
	if table == nil || catalog.IsSuspended(table) {
		return nil
	}
	pass := m.newRefreshPass(ctx, nil)
	failure := pass.refresh(table)
	if failure == nil || ctx.Err() != nil {
		return failure
	}
	st := pass.statement(table)
	defer st.cleanUp()
	_, err := st.editDynamic(table, func(d *account.Dynamic) {
		if d.Failures++; d.Failures >= maxRefreshFailures {
			d.Suspend(st.started)
		}
	})
	return errors.Join(failure, err)
}
