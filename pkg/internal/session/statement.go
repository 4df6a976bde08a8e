package session

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// statement is one statement while it runs.
type statement struct {
	ctx     context.Context
	manager *Manager
	session *Session

	id, text string
	node     ast.Statement
	started  time.Time
	// binds has one entry for each row of an array bind.
	binds []wire.Binds
	// bindStage, if set, is where the driver has put the binds instead.
	bindStage string
	// loaded is the rows that a COPY has read from its files.
	loaded *plan.Table
	// load is what the write of a COPY or a TRUNCATE does to its table's load history.
	load *loadChange
	// describeOnly asks for the result's columns, with no effect.
	describeOnly bool
	// internal is wire.Request's Internal.
	internal bool
	// overrides are the parameters that were sent with the request.
	overrides map[string]string

	// The rest is what the statement sees. refresh brings it up to date.
	catalog  *account.Catalog
	state    state
	params   param.Values
	settings *value.Settings

	env *functions.Env
	// transactions is where the statement begins and ends transactions.
	transactions *transactionScope
	// tablesRead is the native tables that the statement has scanned, as it knew them.
	tablesRead []*account.Object
	// dynamicRead is the dynamic tables that the statement has named.
	dynamicRead []account.ID

	// depth counts the statements that this one runs inside.
	depth int
	// owner is the procedure with whose owner's rights the statement runs, if any.
	owner *account.Object
	// private, if set, stands in for the session's known secrets, inside a procedure that holds a secret.
	private *history.Known
	// outputs is what a CALL gave to the variables that were passed to OUT parameters.
	outputs wire.Binds
	// piped is the results of the statements before this one in a ->> chain.
	piped []*result.Result
	// record changes the statement's entry in the query history.
	record   func(func(*history.Entry))
	iceberg  icebergReads
	cleanups []func()
}

// handler runs one kind of syntax node.
type handler struct {
	typ result.StatementType
	run func(*statement, ast.Statement) (*result.Result, error)
}

var handlers = map[reflect.Type]handler{}

// handle registers the function that runs statements of type N.
//
// The handler of a query, DML or a CALL is also called to describe, and must then
// change nothing; only DML is given array binds. Any other is described as a status.
func handle[N ast.Statement](typ result.StatementType, run func(*statement, N) (*result.Result, error)) {
	handlers[reflect.TypeFor[N]()] = handler{typ, func(st *statement, node ast.Statement) (*result.Result, error) {
		return run(st, node.(N))
	}}
}

func isQuery(typ result.StatementType) bool {
	return typ == result.Select || typ == result.Show || typ == result.Describe || typ == result.Explain || typ == result.List
}

// Execute runs one statement.
func (s *Session) Execute(ctx context.Context, request wire.Request) (*result.Result, error) {
	overrides, err := param.FromClient(request.Parameters)
	if err != nil {
		return nil, err
	}
	st := &statement{
		ctx: ctx, manager: s.manager, session: s, id: request.QueryID, text: request.SQL,
		binds: request.Binds, bindStage: request.BindStage, describeOnly: request.DescribeOnly, internal: request.Internal, overrides: overrides,
	}
	return st.execute()
}

// maxDepth bounds statements that run statements, such as a procedure that calls itself.
const maxDepth = 100

// child returns a statement to run on behalf of this one, with executeAsQuery. If node is nil, text is parsed.
func (st *statement) child(text string, node ast.Statement, binds ...wire.Binds) *statement {
	return &statement{
		ctx: st.ctx, manager: st.manager, session: st.session, text: text, node: node,
		binds: binds, describeOnly: st.describeOnly, overrides: st.overrides,
		depth: st.depth + 1, transactions: st.transactions, owner: st.owner, private: st.private,
	}
}

// executeAsQuery is execute for a statement that has no query id yet.
func (st *statement) executeAsQuery() (*result.Result, error) {
	if st.depth > maxDepth {
		return nil, sqlerr.InvalidArgument.New("Statements are nested more than %d deep.", maxDepth)
	}
	query, ctx := st.manager.Results.Begin(st.ctx, result.Origin{
		User: st.session.user, Session: st.session.id, SQL: history.Redact(st.text), Known: st.knownSecrets(), Access: st.session.access,
		Settings: st.session.State().Settings,
	})
	st.id, st.ctx = query.ID, ctx
	res, err := st.execute()
	query.Finish(res, err)
	return res, err
}

// RunScript runs a script's statements in turn, up to the first that fails.
func (s *Session) RunScript(ctx context.Context, script string) error {
	sources, err := parser.Split(script)
	if err != nil {
		return history.RedactError(sqlerr.From(err), script)
	}
	for _, source := range sources {
		st := &statement{ctx: ctx, manager: s.manager, session: s, text: source.Text}
		if _, err := st.executeAsQuery(); err != nil {
			return fmt.Errorf("the statement at line %d failed: %s: %w", source.Pos.Line, sqlerr.From(err).Code, err)
		}
	}
	return nil
}

// execute parses the statement, unless it has its node, and runs it. A panic fails it alone.
func (st *statement) execute() (res *result.Result, err error) {
	st.start()
	st.learnSecrets(nil)
	st.recordStart()
	defer func() {
		if cause := recover(); cause != nil {
			st.log().Error("a statement panicked", "cause", cause, "stack", string(debug.Stack()))
			res, err = nil, sqlerr.Internal.New("SQL execution internal error: a fault in Firn ended query %s. The server's log has the details.", st.id)
		}
		err = st.iceberg.blame(err)
		st.cleanUp()
		err = st.redacted(err)
		st.recordEnd(res, err)
	}()
	if st.node == nil {
		if st.node, err = parser.Parse(st.text); err != nil {
			return nil, err
		}
	}
	switch st.node.(type) {
	case *ast.CreateRoutine, *ast.CreateTable, *ast.Alter:
		// The binder tells of the secrets in other statements' calls.
		if routines := st.catalog.SecretParams(st.text); routines != nil {
			st.learnSecrets(routines)
		}
	}
	if st.params.Bool(ignoreQuotedCase) {
		foldQuotedNames(st.node)
	}
	if st.bindStage != "" {
		if st.binds, err = st.stagedBinds(st.bindStage); err != nil {
			return nil, err
		}
	}
	return st.dispatch()
}

// start fixes the statement's time and what it sees.
func (st *statement) start() {
	st.started = time.Now()
	if st.transactions == nil {
		st.transactions = &st.session.transactions
	}
	st.refresh()
	st.env = &functions.Env{
		Settings: st.settings, Now: st.started, Host: st, NullsFirst: st.params.Text("DEFAULT_NULL_ORDERING") == "FIRST",
		Stopped: func() error { return context.Cause(st.ctx) },
	}
}

func (st *statement) log() *slog.Logger { return querylog.In(st.ctx, st.manager.Log) }

func (st *statement) cleanUp() {
	for _, cleanup := range slices.Backward(st.cleanups) {
		cleanup()
	}
}

func (st *statement) dispatch() (*result.Result, error) {
	h, ok := handlers[reflect.TypeOf(st.node)]
	if !ok {
		return nil, sqlerr.Unsupported(st.node.Pos(), "%s", st.verb())
	}
	if err := st.authorize(); err != nil {
		return nil, err
	}
	typ := statementType(st.node, h.typ)
	_, isCall := st.node.(*ast.CallProcedure)
	switch {
	case len(st.binds) > 1 && !typ.IsDML():
		return nil, sqlerr.Unsupported(st.node.Pos(), "array binds in %s", st.verb())
	case st.owner != nil && (typ == result.Use || typ == result.AlterSession):
		return nil, sqlerr.OwnersRightsStatement.New("Stored procedure execution error: Unsupported statement type '%s'.", st.verb())
	case st.describeOnly && !typ.IsDML() && !isQuery(typ) && !isCall:
		return executed(typ), nil
	}
	return st.transact(typ, func() (*result.Result, error) { return h.run(st, st.node) })
}

// statementType refines a handler's type for the nodes that stand for several.
func statementType(node ast.Statement, typ result.StatementType) result.StatementType {
	if alter, ok := node.(*ast.Alter); ok && alter.Kind == ast.KindSession {
		return result.AlterSession
	}
	return typ
}

// refresh lets the statement see the latest catalog and session state, as it must after waiting for a lock.
func (st *statement) refresh() {
	st.catalog = st.manager.Account.Catalog()
	st.state = st.session.snapshot().existing(st.catalog)
	if st.owner != nil {
		st.enterOwner()
	}
	st.params = sessionParameters(st.catalog, st.state, st.overrides)
	st.settings = st.session.resolve(st.params).settings
}

// update changes the account catalog. Inside change, st.catalog is the transaction's.
func (st *statement) update(change func(*account.Tx) error) error {
	defer st.refresh()
	return st.manager.Account.Update(st.ctx, func(tx *account.Tx) error {
		st.catalog = tx.Catalog
		return change(tx)
	})
}

// setState changes the session's state.
func (st *statement) setState(change func(*state)) {
	st.session.mu.Lock()
	change(&st.session.state)
	st.session.mu.Unlock()
	st.refresh()
}

// onEnd calls cleanup when the statement ends, however it ends.
func (st *statement) onEnd(cleanup func()) { st.cleanups = append(st.cleanups, cleanup) }

// executed is the result of a statement that has nothing more to say.
func executed(typ result.StatementType) *result.Result {
	return result.Status(typ, "Statement executed successfully.")
}

// verb names the statement in messages and in the query history.
func (st *statement) verb() string {
	switch node := st.node.(type) {
	case nil:
		return "UNKNOWN"
	case *ast.Query, *ast.Pipe:
		return "SELECT"
	case *ast.Create:
		return "CREATE " + string(node.Kind)
	case *ast.CreateTable:
		return "CREATE " + string(node.Kind)
	case *ast.CreateRoutine:
		return "CREATE " + string(node.Kind)
	case *ast.Insert, *ast.MultiInsert:
		return "INSERT"
	case *ast.CopyInto:
		return "COPY"
	case *ast.CallProcedure:
		return "CALL"
	case *ast.Alter:
		return "ALTER " + string(node.Kind)
	}
	return spaced(reflect.TypeOf(st.node).Elem().Name())
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// spaced turns the name of a syntax node, such as CreateView, into SQL's words.
func spaced(name string) string { return strings.ToUpper(wordStart.ReplaceAllString(name, " $0")) }
