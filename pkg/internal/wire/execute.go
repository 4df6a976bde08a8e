package wire

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// The keys under which a multi-statement result lists its statements' ids and types.
const childIDsKey, childTypesKey = "resultIds", "resultTypes"

// submission is a request to run SQL, in either protocol.
type submission struct {
	sql          string
	bindings     map[string]binding
	bindStage    string
	parameters   Parameters
	describeOnly bool
	internal     bool
}

// start runs a submission in the background, so that it outlives the HTTP
// request: the client may poll for it, or lose its connection and retry.
func (s *Server) start(c *client, sub submission) (*result.Query, error) {
	if err := parser.CheckSize(sub.sql); err != nil {
		return nil, err
	}
	if err := s.work.startQuery(s.config.MaxQueries); err != nil {
		return nil, err
	}
	if err := c.enter(); err != nil {
		s.work.endQuery()
		return nil, err
	}
	state := c.session.State()
	q, ctx := s.begin(c.ctx, c, state, sub.sql, sub.parameters)
	go func() {
		growStack()
		defer func() { c.leave(s.config.Now()) }()
		q.Finish(contained(s, func() (*result.Result, error) {
			// The place is free before the client hears, and sends its next statement.
			defer s.work.endQuery()
			return s.run(ctx, c, state, q.ID, sub)
		}))
	}()
	return q, nil
}

// growStack gives a new goroutine the stack that compiling needs in one step, while there is nothing to copy.
//
//go:noinline
func growStack() {
	var frame [24 << 10]byte
	runtime.KeepAlive(&frame)
}

func (s *Server) begin(ctx context.Context, c *client, state State, sql string, parameters Parameters) (*result.Query, context.Context) {
	return s.config.Results.Begin(ctx, result.Origin{
		User: c.session.User(), Session: c.session.ID(), SQL: history.Redact(sql), Known: state.Known, Access: state.Access,
		Parameters: parameters, Settings: state.Settings,
	})
}

func (s *Server) run(ctx context.Context, c *client, state State, queryID string, sub submission) (_ *result.Result, err error) {
	// A session logs each statement that it runs, under that statement's own id.
	single := false
	defer func() {
		if err != nil && !single {
			s.config.Log.Info("request failed", "query_id", queryID, "session", c.session.ID(), "user", c.session.User(), "code", sqlerr.From(err).Code.String())
		}
	}()
	binds, err := decodeBinds(sub.bindings, state.Settings)
	if err != nil {
		return nil, err
	}
	wanted, err := countParameter("MULTI_STATEMENT_COUNT", 1, sub.parameters, state.Parameters)
	if err != nil {
		return nil, err
	}
	request := Request{
		QueryID: queryID, SQL: sub.sql, Binds: binds, BindStage: sub.bindStage,
		DescribeOnly: sub.describeOnly, Internal: sub.internal, Parameters: sub.parameters,
	}
	if single = wanted <= 1 && !strings.Contains(sub.sql, ";"); single {
		return c.execute(ctx, state, request)
	}
	statements, err := parser.Split(sub.sql)
	switch {
	case err != nil:
		return nil, history.RedactError(sqlerr.From(err), sub.sql)
	case len(statements) <= 1 && wanted <= 1:
		single = true
		return c.execute(ctx, state, request)
	case wanted != 0 && len(statements) != wanted:
		return nil, sqlerr.StatementCount.New("Actual statement count %d did not match the desired statement count %d.", len(statements), wanted)
	}
	return s.runEach(ctx, c, statements, request)
}

// execute runs one statement within its timeout.
func (c *client) execute(ctx context.Context, state State, request Request) (*result.Result, error) {
	seconds, err := countParameter("STATEMENT_TIMEOUT_IN_SECONDS", 0, request.Parameters, state.Parameters)
	if err != nil {
		return nil, err
	}
	if seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second,
			sqlerr.Timeout.New("Statement reached its statement or warehouse timeout of %d second(s) and was canceled.", seconds))
		defer cancel()
	}
	r, err := c.session.Execute(ctx, request)
	// A statement that may yet take effect must not be called canceled.
	if err != nil && ctx.Err() != nil && !sqlerr.CommitUnknown.Is(err) {
		return nil, context.Cause(ctx)
	}
	return r, err
}

// runEach runs a multi-statement request up to its first failure. Each
// statement is a query of its own, which the client then fetches by id.
func (s *Server) runEach(ctx context.Context, c *client, statements []parser.Source, whole Request) (*result.Result, error) {
	r := result.FromRows(result.MultiStatement,
		[]plan.Field{{Name: "multiple statement execution", Type: types.Of(types.Varchar)}},
		[][]value.Value{{"Multiple statements executed successfully."}})
	if whole.DescribeOnly {
		return r, nil
	}
	if len(whole.Binds) > 1 || whole.BindStage != "" {
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "array binds in a multi-statement request")
	}
	var ids, kinds []string
	bound := 0
	for _, statement := range statements {
		request := Request{SQL: statement.Text, Parameters: whole.Parameters}
		if len(whole.Binds) == 1 {
			request.Binds, bound = []Binds{shiftBinds(whole.Binds[0], bound, statement.Binds)}, bound+statement.Binds
		}
		state := c.session.State()
		q, childCtx := s.begin(ctx, c, state, statement.Text, whole.Parameters)
		request.QueryID = q.ID
		q.Finish(contained(s, func() (*result.Result, error) { return c.execute(childCtx, state, request) }))
		child, err := q.Wait(ctx)
		if err != nil {
			return nil, err
		}
		if child.Extra[TransferKey] != nil {
			return nil, sqlerr.Unsupported(statement.Pos, "PUT or GET in a multi-statement request")
		}
		ids, kinds = append(ids, q.ID), append(kinds, strconv.Itoa(int(child.Type)))
	}
	r.Extra = object{childIDsKey: strings.Join(ids, ","), childTypesKey: strings.Join(kinds, ",")}
	return r, nil
}

// countBinds returns how many ? marks the text has, or 0 if it does not parse.
func countBinds(sql string) int {
	statements, err := parser.Split(sql)
	if err != nil {
		return 0
	}
	count := 0
	for _, statement := range statements {
		count += statement.Binds
	}
	return count
}

// shiftBinds gives one statement the named binds, and the count positional ones
// that follow those of the statements before it.
func shiftBinds(all Binds, skip, count int) Binds {
	own := Binds{}
	for name, bind := range all {
		if position, err := strconv.Atoi(name); err != nil {
			own[name] = bind
		} else if position > skip && position <= skip+count {
			own[strconv.Itoa(position-skip)] = bind
		}
	}
	return own
}

// hold waits a while for q, and reports whether it has finished.
func (s *Server) hold(ctx context.Context, q *result.Query) bool {
	timer := time.NewTimer(s.config.Hold)
	defer timer.Stop()
	select {
	case <-q.Done():
	case <-timer.C:
	case <-ctx.Done():
	}
	return !q.Ended().IsZero()
}
