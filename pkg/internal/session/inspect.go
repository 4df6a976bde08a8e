package session

import (
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/inspect"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	for name, function := range inspect.Functions {
		hostFunctions[name] = func(st *statement, args []value.Value) (value.Value, error) {
			request, err := st.inspectNamed(function.Kind, args[0].(string))
			if err != nil {
				return nil, err
			}
			request.Args = args[1:]
			return function.Run(request)
		}
	}
	for name, function := range inspect.TableFunctions {
		informationFunctions[name] = func(sc scope, args []binder.Argument) (*plan.Table, error) {
			return sc.st.inspectTable(name, function, args)
		}
	}
}

func (st *statement) inspecting(object *account.Object) inspect.Request {
	return inspect.Request{
		Ctx: st.ctx, House: st.manager.Lakehouse, Catalog: st.catalog, Object: object, Zone: st.settings.Zone, Strict: st.manager.Strict,
	}
}

// inspectNamed is inspecting for the object, of exactly one kind, that a function's argument names.
func (st *statement) inspectNamed(kind *account.Kind, name string) (inspect.Request, error) {
	object, err := st.findByText(kind, name)
	if err == nil {
		err = checkKind(object, objectKinds[ast.ObjectKind(kind.Name)])
	}
	return st.inspecting(object), err
}

func (st *statement) inspectTable(name string, function inspect.TableFunction, arguments []binder.Argument) (*plan.Table, error) {
	params := append([]types.Field{{Name: "TABLE_NAME", Type: types.Of(types.Varchar)}}, function.Params...)
	args, err := st.namedArguments(name, arguments, params...)
	if err != nil {
		return nil, err
	}
	tableName, ok := args["TABLE_NAME"].(string)
	if !ok {
		return nil, sqlerr.ArgumentTypes.New("invalid argument for function [%s]: TABLE_NAME must be a table's name in a string", name)
	}
	request, err := st.inspectNamed(account.IcebergTableKind, tableName)
	if err != nil {
		return nil, err
	}
	rows, err := function.Rows(request, args)
	return function.Columns.Table(rows), err
}
