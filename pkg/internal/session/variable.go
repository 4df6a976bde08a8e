package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// variable is a session variable.
type variable struct {
	plan.Const
	created, updated time.Time
	// known is the secrets of the statement that set it, if any did.
	known *history.Known
}

// maxVariableSize is the most bytes in a text or binary variable.
const maxVariableSize = 16384

func init() {
	handle(result.AlterSession, (*statement).set)
	handle(result.AlterSession, (*statement).unset)
	lists("VARIABLES", listing{
		columns: show.Columns("session_id:number, created_on:time, updated_on:time, name, value, type, comment="),
		rows:    (*statement).variableRows,
	})
}

func (st *statement) set(node *ast.Set) (*result.Result, error) {
	values, err := st.assignedValues(node)
	if err != nil {
		return nil, err
	}
	if len(values) != len(node.Names) {
		return nil, sqlerr.InvalidStatement.At(node.Pos(), "SET names %d variables but gives %d values.", len(node.Names), len(values))
	}
	for i, v := range values {
		text, _ := v.Value.(string)
		data, _ := v.Value.([]byte)
		if size := len(text) + len(data); size > maxVariableSize {
			return nil, sqlerr.InvalidArgument.New("Assignment to '%s' not done because value exceeds size limit for variables. "+
				"Its size is %d; the limit is %d (internal storage size in bytes).", node.Names[i].Name, size, maxVariableSize)
		}
	}
	st.setState(func(s *state) {
		variables := maps.Clone(s.variables)
		for i, name := range node.Names {
			v, existed := variables[name.Name]
			if !existed {
				v.created = st.started
			}
			v.Const, v.updated, v.known = values[i], st.started, st.knownSecrets()
			variables[name.Name] = v
		}
		s.variables = variables
	})
	return executed(result.AlterSession), nil
}

// assignedValues evaluates a SET's values, which are expressions or the one row of a query.
func (st *statement) assignedValues(node *ast.Set) ([]plan.Const, error) {
	query := &ast.Query{Loc: node.Loc}
	if subquery, ok := node.Values[0].(*ast.Subquery); ok && len(node.Values) == 1 {
		query = subquery.Query
	} else {
		body := &ast.Select{Loc: node.Loc}
		for _, expr := range node.Values {
			body.Items = append(body.Items, &ast.SelectItem{Loc: ast.Loc(expr.Pos()), Expr: expr})
		}
		query.Body = body
	}
	bound, err := st.bindQuery(query)
	if err != nil {
		return nil, err
	}
	bound.Root = &plan.Limit{Input: bound.Root, Count: 2}
	rows, err := st.evaluate(bound)
	if err != nil {
		return nil, err
	}
	if len(rows) > 1 {
		return nil, sqlerr.SubqueryTooLong.New("Single-row subquery returns more than one row.")
	}
	values := make([]plan.Const, len(bound.Fields))
	for i, field := range bound.Fields {
		if values[i].Typ = field.Type; len(rows) == 1 {
			values[i].Value = rows[0][i]
		}
	}
	return values, nil
}

func (st *statement) unset(node *ast.Unset) (*result.Result, error) {
	for _, name := range node.Names {
		if _, ok := st.state.variables[name.Name]; !ok {
			return nil, sqlerr.UnknownVariable.At(name.Pos(), "Session variable '$%s' does not exist", name.Name)
		}
	}
	st.setState(func(s *state) {
		s.variables = maps.Clone(s.variables)
		for _, name := range node.Names {
			delete(s.variables, name.Name)
		}
	})
	return executed(result.AlterSession), nil
}

// loginVariables returns the variables that a client set among its parameters, as $name.
func loginVariables(parameters wire.Parameters) map[string]variable {
	variables, now := map[string]variable{}, time.Now()
	for key, v := range parameters {
		if name, ok := strings.CutPrefix(key, "$"); ok {
			variables[name] = variable{Const: *functions.Text(fmt.Sprint(v)), created: now, updated: now}
		}
	}
	return variables
}

// variable returns a session variable's value, or nil if it is not set.
func (st *statement) variable(name string) *plan.Const {
	if v, ok := st.state.variables[name]; ok {
		return &v.Const
	}
	return nil
}

// textOf returns a constant as text, or nil if it is NULL.
func (st *statement) textOf(c *plan.Const) value.Value {
	if c == nil || c.Value == nil {
		return nil
	}
	return value.Format(c.Value, c.Typ, st.settings)
}

func (st *statement) variableRows(*ast.Show) ([]show.Row, error) {
	var rows []show.Row
	for _, name := range slices.Sorted(maps.Keys(st.state.variables)) {
		v := st.state.variables[name]
		shown := st.textOf(&v.Const)
		if text, ok := shown.(string); ok {
			shown = cmp.Or(v.known, st.session.known).MaskValue(text)
		}
		rows = append(rows, show.Row{
			"session_id": st.session.id, "created_on": v.created, "updated_on": v.updated,
			"name": name, "value": shown, "type": strings.ToLower(show.StorageType(v.Typ)),
		})
	}
	return rows, nil
}
