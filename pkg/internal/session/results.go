package session

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	handle(result.Select, (*statement).pipe)
	handle(result.Describe, (*statement).describeResult)
	tableFunctions["RESULT_SCAN"] = resultScan
	hostFunctions["LAST_QUERY_ID"] = func(st *statement, args []value.Value) (value.Value, error) {
		n, _ := args[0].(value.Decimal).Int64()
		return show.OrNull(st.session.queryID(n)), nil
	}
}

// keptQueryIDs is how many of a session's statements LAST_QUERY_ID can reach.
const keptQueryIDs = 10000

// remember notes that a statement has ended.
func (s *Session) remember(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queryIDs = append(s.queryIDs[max(0, len(s.queryIDs)+1-keptQueryIDs):], id)
	s.queryCount++
}

// queryID returns the id of the session's nth statement, from its last if n is negative, or "".
func (s *Session) queryID(n int64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n > 0 {
		n -= s.queryCount + 1
	}
	if n >= 0 || n < -int64(len(s.queryIDs)) {
		return ""
	}
	return s.queryIDs[int64(len(s.queryIDs))+n]
}

// storedResult returns the result that a query id, or a place among the session's statements, stands for.
func (st *statement) storedResult(which value.Value) (*result.Result, error) {
	id, _ := which.(string)
	if place, ok := which.(value.Decimal); ok {
		n, _ := place.Int64()
		id = st.session.queryID(n)
	}
	query, err := st.manager.Results.Find(id, st.session.user)
	if err != nil || id == st.id {
		return nil, sqlerr.StatementNotFound.New("Statement %s not found", cmp.Or(id, "NULL"))
	}
	if _, err := query.Wait(st.ctx); err != nil && st.ctx.Err() == nil {
		return nil, sqlerr.NoResult.New("Query %s has no result because it failed: %s", id, sqlerr.From(err).Error())
	}
	return query.Read(st.ctx, st.session.access)
}

func resultScan(sc scope, args []binder.Argument) (*plan.Table, error) {
	if len(args) > 1 {
		return nil, sqlerr.TooManyArguments.New("too many arguments for function [RESULT_SCAN] expected 1, got %d", len(args))
	}
	which := value.Value(value.Int(-1))
	if len(args) == 1 {
		which = args[0].Value.Value
	}
	res, err := sc.st.storedResult(which)
	if err != nil {
		return nil, err
	}
	return resultTable(res), nil
}

// pipe runs a ->> chain, each statement as a query of its own, and gives the last one's result.
func (st *statement) pipe(node *ast.Pipe) (*result.Result, error) {
	var results []*result.Result
	for _, link := range node.Statements {
		child := st.child(ast.Format(link), link, st.binds...)
		child.piped = results
		res, err := child.executeAsQuery()
		if err != nil {
			return nil, err
		}
		results = append(results, res)
	}
	return results[len(results)-1], nil
}

func (st *statement) pipeInput(back int) (*plan.Table, error) {
	if back < 1 || back > len(st.piped) {
		return nil, sqlerr.InvalidStatement.New("$%d refers to no earlier statement of a ->> chain.", back)
	}
	return resultTable(st.piped[len(st.piped)-back]), nil
}

func (st *statement) describeResult(node *ast.DescribeResult) (*result.Result, error) {
	id, err := st.constant(node.ID)
	if err != nil {
		return nil, err
	}
	res, err := st.storedResult(id.Value)
	if err != nil {
		return nil, err
	}
	table := &account.Table{}
	for _, field := range res.Fields {
		table.Columns = append(table.Columns, account.Column{Name: field.Name, Type: field.Type, NotNull: field.NotNull})
	}
	return tabulate(result.Describe, metadata.DescribeColumns, metadata.Describe(st.catalog, table)), nil
}

// resultTable lets a query read a result. A repeated column name gets the first free suffix of _1, _2 and so on.
func resultTable(res *result.Result) *plan.Table {
	fields := slices.Clone(res.Fields)
	taken := map[string]bool{}
	for i, field := range res.Fields {
		for n := 1; taken[fields[i].Name]; n++ {
			fields[i].Name = field.Name + "_" + strconv.Itoa(n)
		}
		taken[fields[i].Name] = true
	}
	return show.Relation(fields, res.Feed())
}
