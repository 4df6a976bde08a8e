package session

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handle(result.Transaction, (*statement).begin)
	handle(result.Transaction, func(st *statement, _ *ast.Commit) (*result.Result, error) {
		return executed(result.Transaction), st.commit()
	})
	handle(result.Transaction, func(st *statement, _ *ast.Rollback) (*result.Result, error) {
		return executed(result.Transaction), st.endTransaction(false)
	})
}

// transaction is a session's open transaction.
//
// A session's statements may run at once, and share it. Those that begin, change
// or end it take the session's turn first. Queries need no turn.
type transaction struct {
	*txn.Txn
	name string
	// aborted leaves nothing to do but roll back.
	aborted atomic.Bool
	// changes are those to Iceberg tables, which Txn does not hold.
	changes atomic.Pointer[lakehouse.Changes]
	// loads are its changes to the load history of tables.
	loads []*loadChange
}

// transactionScope is where a transaction must both begin and end: the session
// itself, or one call of a procedure.
type transactionScope struct {
	enclosing *transactionScope
	open      atomic.Pointer[transaction]
}

// current returns the transaction that a statement in this scope is part of, or nil.
func (sc *transactionScope) current() *transaction {
	for ; sc != nil; sc = sc.enclosing {
		if open := sc.open.Load(); open != nil {
			return open
		}
	}
	return nil
}

// currentTxn is current for those who only read or lock.
func (sc *transactionScope) currentTxn() *txn.Txn {
	if open := sc.current(); open != nil {
		return open.Txn
	}
	return nil
}

// takeTurn waits until no other statement of the session is changing a transaction.
func (st *statement) takeTurn() (release func(), err error) {
	if err := st.session.turn.Take(st.ctx); err != nil {
		return nil, err
	}
	if st.session.closed.Load() {
		st.session.turn.End()
		return nil, sqlerr.Canceled.New("SQL execution canceled: the session has ended")
	}
	return st.session.turn.End, nil
}

func (st *statement) begin(node *ast.Begin) (*result.Result, error) {
	release, err := st.takeTurn()
	if err != nil {
		return nil, err
	}
	defer release()
	if st.transactions.open.Load() == nil {
		st.openTransaction(node.Name.Name)
	}
	return executed(result.Transaction), nil
}

func (st *statement) openTransaction(name string) {
	if name == "" {
		name = st.id
	}
	st.transactions.open.Store(&transaction{Txn: st.manager.transactions.Begin(st.transactions.currentTxn()), name: name})
}

func (st *statement) commit() error { return st.endTransaction(true) }

// endTransaction commits or rolls back the open transaction, if there is one.
func (st *statement) endTransaction(commit bool) error {
	if st.transactions.current() == nil {
		return nil
	}
	release, err := st.takeTurn()
	if err != nil {
		return err
	}
	defer release()
	open := st.transactions.open.Load()
	switch {
	case open == nil && st.transactions.current() != nil:
		return sqlerr.TransactionScope.New("Modifying a transaction that has started at a different scope is not allowed.")
	case open == nil:
		return nil
	case !commit || open.aborted.Load():
		st.session.rollBack(st.transactions)
		return nil
	case open.Lost() != nil:
		return open.Lost()
	}
	stored := func(table int64) bool { return st.manager.Account.Catalog().Get(account.ID(table)) != nil }
	if open.icebergChanges() == nil {
		err = open.Commit(st.ctx, stored, st.committingLoads(open))
	} else if err = st.commitIceberg(open, stored); err != nil {
		st.session.rollBack(st.transactions)
	}
	if err != nil {
		return err
	}
	st.transactions.open.Store(nil)
	loadsCommitted(st.ctx, open.loads...)
	st.session.lastTransaction.Store(open.ID)
	return nil
}

// rollBack ends a scope's transaction, and reports whether it had one. The caller has the turn.
func (s *Session) rollBack(scope *transactionScope) bool {
	open := scope.open.Swap(nil)
	if open != nil {
		open.Rollback()
		s.manager.Lakehouse.Discard(context.Background(), open.icebergChanges())
		s.manager.Account.ReleaseLoads(entriesOf(open.loads...))
		s.lastTransaction.Store(open.ID)
	}
	return open != nil
}

// abandon is rollBack for a scope that is ending, and so cannot give up waiting for the turn.
func (s *Session) abandon(scope *transactionScope) bool {
	s.turn.Await()
	defer s.turn.End()
	return s.rollBack(scope)
}

// inTransactionScope runs the body of a procedure, whose statements must take
// their scope from st. A transaction that it leaves open is rolled back.
func (st *statement) inTransactionScope(body func() error) (err error) {
	enclosing := st.transactions
	inner := &transactionScope{enclosing: enclosing}
	st.transactions = inner
	defer func() {
		st.transactions = enclosing
		if inner.open.Load() != nil && st.session.abandon(inner) && err == nil {
			err = sqlerr.TransactionLeftOpen.New("Scoped transaction started in stored procedure is incomplete and it was rolled back.")
		}
	}()
	return body()
}

// transact runs a statement's handler under the rules of the open transaction.
func (st *statement) transact(typ result.StatementType, run func() (*result.Result, error)) (*result.Result, error) {
	if open := st.transactions.current(); open != nil && open.aborted.Load() && typ != result.Transaction {
		return nil, sqlerr.TransactionAborted.New("Transaction %d was aborted. Statements fail until ROLLBACK or COMMIT ends it.", open.ID)
	}
	if open := st.transactions.current(); open != nil && typ != result.Transaction && open.Lost() != nil {
		return nil, open.Lost()
	}
	if st.commitsFirst(typ) {
		if err := st.commit(); err != nil {
			return nil, err
		}
	}
	res, err := st.rebinding(typ, run)
	if err == nil {
		return res, nil
	}
	if open := st.transactions.current(); open != nil && !st.internal && st.params.Bool("TRANSACTION_ABORT_ON_ERROR") {
		open.aborted.Store(true)
	}
	return nil, err
}

// commitsFirst reports whether the statement is DDL, or sets AUTOCOMMIT to any value.
func (st *statement) commitsFirst(typ result.StatementType) bool {
	const autocommit = "AUTOCOMMIT"
	switch node := st.node.(type) {
	case *ast.Truncate, *ast.Set, *ast.Unset:
		return false
	case *ast.Alter:
		if command, ok := node.Action.(*ast.Command); ok && command.Verb == ast.Refresh && node.Kind == ast.KindDynamicTable {
			return false
		}
		if set, ok := node.Action.(*ast.SetOptions); ok && set.Options.Get(autocommit) != nil {
			return true
		}
		if unset, ok := node.Action.(*ast.UnsetOptions); ok &&
			slices.ContainsFunc(unset.Names, func(name ast.Ident) bool { return name.Name == autocommit }) {
			return true
		}
	}
	return typ == result.DDL
}

// writer returns the transaction in which a DML statement writes: the open one,
// a new one if AUTOCOMMIT is off, or one that ends with the statement.
func (st *statement) writer() (*txn.Txn, error) {
	autocommit := st.params.Bool("AUTOCOMMIT")
	if !autocommit || st.transactions.current() != nil {
		release, err := st.takeTurn()
		if err != nil {
			return nil, err
		}
		st.onEnd(release)
		if !autocommit && st.transactions.current() == nil {
			st.openTransaction("")
		}
		if open := st.transactions.currentTxn(); open != nil {
			return open, nil
		}
	}
	return st.singleTransaction(), nil
}

func (st *statement) singleTransaction() *txn.Txn {
	single := st.manager.transactions.Single()
	st.onEnd(single.Release)
	return single
}

// lockTable waits for a lock that lasts as long as t.
func (st *statement) lockTable(t *txn.Txn, table *account.Object, mode txn.Mode) error {
	const forever = 100 * 365 * 24 * 60 * 60
	timeout := time.Duration(min(st.params.Int("LOCK_TIMEOUT"), forever)) * time.Second
	return t.Lock(st.ctx, int64(table.ID), table.Name, mode, timeout)
}
