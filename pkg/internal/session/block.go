package session

import (
	"errors"
	"maps"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/script"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	handle(result.Call, (*statement).anonymousBlock)
	handle(result.Call, (*statement).executeImmediate)
}

// scriptHost runs a block's expressions and statements on behalf of the statement that holds the block.
type scriptHost struct {
	st *statement
	// owner is the procedure with whose owner's rights the block runs, if any.
	owner *account.Object
	// private is that of the block's statements.
	private *history.Known
}

func (h scriptHost) child(text string, node ast.Statement, binds script.Binds) *statement {
	child := h.st.child(text, node, binds)
	child.owner, child.private = h.owner, h.private
	return child
}

// Settings implements script.Host.
func (h scriptHost) Settings() *value.Settings {
	h.st.refresh()
	return h.st.settings
}

// Evaluate implements script.Host. Each expression sees the present, but is no query of the history.
func (h scriptHost) Evaluate(expr ast.Expr, binds script.Binds, names script.Names) (*plan.Const, error) {
	child := h.child(h.st.text, h.st.node, binds)
	child.id, child.record = h.st.id, h.st.record
	child.start()
	defer child.cleanUp()
	context := child.binderContext()
	context.Local = names
	c, err := binder.New(context).Constant(expr)
	return c, child.redacted(err)
}

// Execute implements script.Host.
func (h scriptHost) Execute(sql *ast.Embedded, binds script.Binds) (script.Outcome, error) {
	child := h.child(sql.Text, sql.Statement, binds)
	res, err := child.executeAsQuery()
	return script.Outcome{QueryID: child.id, Result: res, Outputs: child.outputs}, err
}

// firstBinds returns a copy of the statement's binds, which are never arrays here.
func (st *statement) firstBinds() script.Binds {
	binds := script.Binds{}
	for _, row := range st.binds {
		maps.Copy(binds, row)
	}
	return binds
}

func (st *statement) executeImmediate(node *ast.ExecuteImmediate) (*result.Result, error) {
	outcome, err := script.RunImmediate(st.ctx, scriptHost{st, st.owner, st.private}, node, st.firstBinds())
	return outcome.Result, err
}

func (st *statement) anonymousBlock(node *ast.Block) (*result.Result, error) {
	returned, err := script.Run(st.ctx, scriptHost{st, st.owner, st.private}, node, st.firstBinds())
	switch {
	case err != nil:
		return nil, err
	case returned.Table != nil:
		return st.returnedTable(returned.Table, returned.Table.Fields)
	}
	return returnedValue("anonymous block", returned.Value), nil
}

func returnedValue(name string, c *plan.Const) *result.Result {
	field := plan.Field{Name: name, Type: c.Typ}
	if c.Typ.Kind == types.Null {
		field.Type = types.Of(types.Varchar)
	}
	return result.FromRows(result.Call, []plan.Field{field}, [][]value.Value{{c.Value}})
}

// returnedTable copies a statement's rows as the result of a block, under fields of the same kinds.
func (st *statement) returnedTable(rows *result.Result, fields []plan.Field) (*result.Result, error) {
	const batchRows = 2048
	columns := make([]types.Type, len(fields))
	for i, field := range fields {
		columns[i] = field.Type
	}
	res, err := st.manager.Results.Collect(fields, func(emit func(*column.Batch) error) error {
		batch := column.NewBatch(columns)
		for row, err := range rows.Feed().Rows {
			for i := 0; i < len(row) && err == nil; i++ {
				if from := rows.Fields[i].Type; row[i] != nil && !from.Equal(columns[i]) {
					row[i], err = value.Cast(row[i], from, columns[i], st.settings)
				}
			}
			if err == nil {
				err = batch.AppendRow(row)
			}
			if err == nil && batch.Len == batchRows {
				err, batch = errors.Join(st.ctx.Err(), emit(batch)), column.NewBatch(columns)
			}
			if err != nil {
				return err
			}
		}
		return emit(batch)
	})
	if err != nil {
		return nil, err
	}
	res.Type = result.Call
	return res, nil
}
