package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
)

func init() {
	lists("PARAMETERS", listing{
		columns: show.Columns("key, value, default, level, description, type"), nameColumn: "key", rows: (*statement).parameterRows,
	})
}

var accountParameters = slices.Concat(param.Session, param.Object)

func (st *statement) alterSession(node *ast.Alter) (*result.Result, error) {
	values, err := st.readChanges(node, param.Options(param.Session))
	if err != nil {
		return nil, err
	}
	st.setState(func(s *state) { s.parameters = values.Apply(s.parameters) })
	return executed(result.AlterSession), nil
}

func (st *statement) alterAccount(node *ast.Alter) (*result.Result, error) {
	values, err := st.readChanges(node, param.Options(accountParameters))
	if err != nil {
		return nil, err
	}
	return st.edit(st.catalog.Self(), func(_ *account.Tx, edited *account.Object) error { return recordOptions(edited, values) })
}

func (st *statement) parameterRows(node *ast.Show) ([]show.Row, error) {
	parameters, object, own := param.Session, st.catalog.Self(), st.state.parameters
	switch {
	case node.In == nil || node.In.Kind == ast.KindSession:
	case node.In.Kind == ast.KindAccount:
		parameters, own = accountParameters, nil
	default:
		var err error
		if object, err = st.scopeObject(node.In); err != nil {
			return nil, err
		}
		if own = nil; object.Kind != account.UserKind {
			parameters = param.Object
		}
		if object.Kind == account.WarehouseKind {
			parameters = slices.DeleteFunc(slices.Clone(param.Session), func(p param.Parameter) bool { return warehouseOptions.Find(p.Name) == nil })
		}
	}
	var rows []show.Row
	for _, p := range slices.SortedFunc(slices.Values(parameters), func(a, b param.Parameter) int { return cmp.Compare(a.Name, b.Name) }) {
		row := show.Row{"key": p.Name, "value": p.Default, "default": p.Default, "level": "", "description": p.Description, "type": p.TypeName()}
		if text, ok := own[p.Name]; ok {
			row["value"], row["level"] = text, "SESSION"
		} else if text, from := st.catalog.Option(object, p.Name); from != nil {
			row["value"], row["level"] = text, strings.ToUpper(noun(from.Kind))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// sessionParameters returns the values of a session's parameters. Of a session's
// timeout and its warehouse's, the shorter holds.
func sessionParameters(catalog *account.Catalog, s state, overrides map[string]string) param.Values {
	const timeout = "STATEMENT_TIMEOUT_IN_SECONDS"
	values := param.Merge(catalog.Self().Options, s.parameters, overrides)
	if warehouse := catalog.Find(account.Root, account.WarehouseKind, s.warehouse, 0); warehouse != nil {
		if limit, _ := strconv.Atoi(warehouse.Options[timeout]); limit > 0 && (values.Int(timeout) == 0 || limit < values.Int(timeout)) {
			values[timeout] = warehouse.Options[timeout]
		}
	}
	return values
}
