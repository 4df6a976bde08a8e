package session

import (
	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() { handle(result.Select, (*statement).query) }

func (st *statement) query(node *ast.Query) (*result.Result, error) {
	query, err := st.bindQuery(node)
	if err != nil {
		return nil, err
	}
	if st.describeOnly {
		return result.FromRows(result.Select, query.Fields, nil), nil
	}
	if limit := st.params.Int("ROWS_PER_RESULTSET"); limit > 0 && st.depth == 0 {
		query.Root = &plan.Limit{Input: query.Root, Count: int64(limit)}
	}
	return st.run(query)
}

// binderContext returns what the statement's names are resolved in, with its first row of binds.
func (st *statement) binderContext() binder.Context {
	return binder.Context{
		Catalog: st.scope(), Env: st.env, Evaluate: st.evaluate, Bind: st.bind, Variable: st.variable, Pipe: st.pipeInput,
		Strict: st.manager.Strict, Secret: st.learnSecret,
	}
}

// bind returns a bind's value, or nil. A statement can be described before its binds are known.
func (st *statement) bind(name string) *plan.Const {
	if len(st.binds) > 0 && st.binds[0][name] != nil {
		return st.binds[0][name]
	}
	if st.describeOnly {
		return functions.Null()
	}
	return nil
}

func (st *statement) binder() *binder.Binder { return binder.New(st.binderContext()) }

func (st *statement) bindQuery(node *ast.Query) (*plan.Query, error) { return st.binder().Query(node) }

// constant evaluates an expression that refers to no column.
func (st *statement) constant(expr ast.Expr) (*plan.Const, error) { return st.binder().Constant(expr) }

func (st *statement) constantText(expr ast.Expr) (string, error) {
	c, err := st.constant(expr)
	if err != nil {
		return "", err
	}
	if c.Value == nil {
		return "", sqlerr.InvalidOptionValue.At(expr.Pos(), "invalid value [NULL]")
	}
	return value.Format(c.Value, c.Typ, st.settings), nil
}

// name returns a name's folded parts, evaluating IDENTIFIER().
func (st *statement) name(name ast.Name) ([]string, error) { return st.binder().Name(name) }

// splitName returns the folded parts of a name that was given in a string.
func splitName(text string) ([]string, error) {
	name, err := parser.ParseName(text)
	return name.Strings(), err
}

// scanSource is the Handle of a table whose rows are located only once a scan's columns and predicate are known.
type scanSource interface {
	source(*statement, *plan.Scan) (plan.Source, error)
}

// locate prepares a query, and finds the rows that it scans.
func (st *statement) locate(query *plan.Query) (err error) {
	for _, scan := range plan.Prepare(query.Root) {
		handle, located := scan.Table.Handle.(scanSource)
		if !located {
			continue
		}
		if scan.Source, err = handle.source(st, scan); err != nil {
			return err
		}
	}
	return nil
}

// emit compiles a query for the engine.
func (st *statement) emit(query *plan.Query) (*duckdb.Statement, error) {
	if err := st.locate(query); err != nil {
		return nil, err
	}
	return st.noted(duckdb.Emit(query.Root, st.env)), nil
}

// noted enters a statement for the engine in the query history.
func (st *statement) noted(compiled *duckdb.Statement) *duckdb.Statement {
	st.record(func(e *history.Entry) { e.AddEmitted(compiled.SQL) })
	return compiled
}

// run runs a query and stores its rows.
func (st *statement) run(query *plan.Query) (*result.Result, error) {
	if row := plan.ConstantRow(query.Root); row != nil {
		return result.FromRows(result.Select, query.Fields, [][]value.Value{row}), nil
	}
	if err := st.locate(query); err != nil {
		return nil, err
	}
	collect := func(compiled *duckdb.Statement) (*result.Result, error) {
		return st.manager.Results.Collect(query.Fields, func(emit func(*column.Batch) error) error {
			return st.manager.Engine.Query(st.ctx, st.noted(compiled), columnTypes(query), emit)
		})
	}
	first, full := duckdb.EmitShort(query.Root, st.env)
	res, err := collect(first)
	if err != nil && full != nil {
		return collect(full)
	}
	return res, err
}

// evaluate runs a query whose rows are few.
func (st *statement) evaluate(query *plan.Query) ([][]value.Value, error) {
	if row := plan.ConstantRow(query.Root); row != nil {
		return [][]value.Value{row}, nil
	}
	compiled, err := st.emit(query)
	if err != nil {
		return nil, err
	}
	return st.manager.Engine.Rows(st.ctx, compiled, columnTypes(query))
}

func columnTypes(query *plan.Query) []types.Type {
	var list []types.Type
	for _, c := range query.Root.Columns() {
		list = append(list, c.Typ)
	}
	return list
}
