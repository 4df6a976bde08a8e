package session

import (
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
)

const routineColumns = `created_on:time, name, schema_name=, is_builtin=N, is_aggregate=N, is_ansi=N, min_num_arguments:number,
	max_num_arguments:number, arguments, description, catalog_name=, is_table_function, valid_for_clustering=N, is_secure=N`

func init() {
	functionColumns := show.Columns(routineColumns +
		", secrets, external_access_integrations, is_external_function=N, language=SQL, is_memoizable=N, is_data_metric=N")
	own := listing{columns: functionColumns, rows: objectListing(nil, account.FunctionKind).rows}
	lists("USER FUNCTIONS", own)
	lists("FUNCTIONS", listing{columns: functionColumns, rows: func(st *statement, node *ast.Show) ([]show.Row, error) {
		rows, err := own.rows(st, node)
		return append(builtinRows(), rows...), err
	}})
	procedures := listing{columns: show.Columns(routineColumns), rows: objectListing(nil, account.ProcedureKind).rows}
	lists("PROCEDURES", procedures)
	lists("USER PROCEDURES", procedures)
}

func builtinRows() []show.Row {
	var rows []show.Row
	for _, f := range functions.All() {
		least, most := f.Arity()
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			rows = append(rows, show.Row{
				"name": name, "is_builtin": "Y", "is_aggregate": show.YN(f.Kind == functions.Aggregate),
				"min_num_arguments": least, "max_num_arguments": most, "arguments": name + "(" + f.Args + ")",
				"description": f.Doc, "is_table_function": show.YN(f.Kind == functions.Table),
			})
		}
	}
	return rows
}

func routineRow(_ *statement, object *account.Object, row show.Row) error {
	metadata.RoutineOf(object).AddCells(row)
	return nil
}

var routineProperties = show.Columns("property, value")

func (st *statement) describeRoutine(_ *ast.Describe, object *account.Object) (*result.Result, error) {
	return tabulate(result.Describe, routineProperties, metadata.RoutineOf(object.Masked()).Properties()), nil
}
