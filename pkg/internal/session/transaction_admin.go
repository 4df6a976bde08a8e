package session

import (
	"strconv"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	lists("TRANSACTIONS", listing{
		columns: show.Columns("id:number, user, session:number, name, started_on:time, state, scope:number"),
		rows:    (*statement).showTransactions,
	})
	lists("LOCKS", listing{
		columns: show.Columns("resource, type=PARTITIONS, transaction:number, transaction_started_on:time, status, acquired_on:time, query_id"),
		rows:    (*statement).showLocks,
	})
	hostFunctions["CURRENT_TRANSACTION"] = func(st *statement, _ []value.Value) (value.Value, error) {
		if open := st.transactions.current(); open != nil {
			return strconv.FormatInt(open.ID, 10), nil
		}
		return nil, nil
	}
	hostFunctions["LAST_TRANSACTION"] = func(st *statement, _ []value.Value) (value.Value, error) {
		if id := st.session.lastTransaction.Load(); id != 0 {
			return strconv.FormatInt(id, 10), nil
		}
		return nil, nil
	}
	hostFunctions["SYSTEM$ABORT_TRANSACTION"] = (*statement).abortTransaction
}

func (st *statement) showTransactions(node *ast.Show) ([]show.Row, error) {
	user := st.session.user
	if node.In != nil && node.In.Kind == ast.KindAccount {
		user = ""
	}
	var rows []show.Row
	for _, s := range st.manager.sessionsOf(user) {
		if open := s.transactions.open.Load(); open != nil && !open.aborted.Load() {
			rows = append(rows, show.Row{
				"id": open.ID, "user": s.user, "session": s.id, "name": open.name, "started_on": time.Unix(0, open.ID), "state": "running", "scope": 0,
			})
		}
	}
	return rows, nil
}

func (st *statement) showLocks(*ast.Show) ([]show.Row, error) {
	var rows []show.Row
	for _, lock := range st.manager.transactions.Locks() {
		table := st.catalog.Get(account.ID(lock.Table))
		if table == nil {
			continue
		}
		row := show.Row{"resource": st.catalog.FullName(table), "transaction": lock.Txn, "transaction_started_on": time.Unix(0, lock.Txn), "status": "HOLDING"}
		if lock.Waiting {
			row["status"] = "WAITING"
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// abortTransaction rolls back one of the user's transactions, unless it is in the middle of a write.
func (st *statement) abortTransaction(args []value.Value) (value.Value, error) {
	id := args[0].(value.Decimal).String()
	for _, s := range st.manager.sessionsOf(st.session.user) {
		if !s.turn.Try() {
			continue
		}
		open := s.transactions.open.Load()
		found := open != nil && strconv.FormatInt(open.ID, 10) == id
		if found {
			open.aborted.Store(true)
			open.Rollback()
		}
		s.turn.End()
		if found {
			return "Aborted transaction id: " + id, nil
		}
	}
	return "Could not abort txn: " + id, nil
}
