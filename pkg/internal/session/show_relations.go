package session

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/ddl"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	relations := account.KindsIn(account.Relations)
	tables := slices.DeleteFunc(slices.Clone(relations), func(kind *account.Kind) bool { return kind == account.ViewKind })
	lists("TABLES", objectListing(metadata.TableColumns, tables...))
	lists("OBJECTS", showObjects(objectListing(metadata.ObjectColumns, relations...)))

	lists("COLUMNS", relationListing(metadata.ColumnColumns, "column_name", metadata.Reader.Columns))
	for what, kind := range map[string]ast.ConstraintKind{"PRIMARY KEYS": ast.PrimaryKey, "UNIQUE KEYS": ast.Unique} {
		lists(what, relationListing(metadata.KeyColumns, "table_name", func(r metadata.Reader, in []*account.Object) ([]show.Row, error) {
			return r.Keys(in, kind), nil
		}))
	}
	lists("IMPORTED KEYS", relationListing(metadata.ForeignKeyColumns, "fk_table_name", func(r metadata.Reader, in []*account.Object) ([]show.Row, error) {
		return r.ImportedKeys(in), nil
	}))
	lists("EXPORTED KEYS", relationListing(metadata.ForeignKeyColumns, "pk_table_name", func(r metadata.Reader, in []*account.Object) ([]show.Row, error) {
		return r.ExportedKeys(in), nil
	}))
	for what, columns := range metadata.Absent {
		lists(what, listing{columns: columns, rows: func(st *statement, node *ast.Show) ([]show.Row, error) {
			_, err := st.relationsIn(node)
			return nil, err
		}})
	}
	hostFunctions["GET_DDL"] = (*statement).getDDL
}

// showObjects makes a listing call every kind of table just TABLE, as SHOW OBJECTS does.
func showObjects(l listing) listing {
	all := l.rows
	l.rows = func(st *statement, node *ast.Show) ([]show.Row, error) {
		rows, err := all(st, node)
		for _, row := range rows {
			if row["kind"] != "VIEW" {
				row["kind"] = "TABLE"
			}
		}
		return rows, err
	}
	return l
}

// relationListing shows the parts of the tables and views in a container, or of one of them.
func relationListing(columns show.Layout, nameColumn string, parts func(metadata.Reader, []*account.Object) ([]show.Row, error)) listing {
	return listing{columns: columns, nameColumn: nameColumn, rows: func(st *statement, node *ast.Show) ([]show.Row, error) {
		relations, err := st.relationsIn(node)
		if err != nil {
			return nil, err
		}
		return parts(st.reader(), relations)
	}}
}

func (st *statement) relationsIn(node *ast.Show) ([]*account.Object, error) {
	if in := node.In; in != nil && slices.Contains([]ast.ObjectKind{"", ast.KindTable, ast.KindIcebergTable, ast.KindView}, in.Kind) {
		if in.Name.IsZero() {
			return st.objectsIn(&ast.Show{}, account.Stem{}, account.KindsIn(account.Relations)...)
		}
		relation, err := st.find(account.TableKind, in.Name)
		return []*account.Object{relation}, err
	}
	return st.objectsIn(node, account.Stem{}, account.KindsIn(account.Relations)...)
}

var describeOptions = option.Table{{Name: "TYPE", Type: option.Word, Choices: []string{"COLUMNS", "STAGE"}, Default: "COLUMNS", Unsupported: true}}

func (st *statement) describeRelation(node *ast.Describe, relation *account.Object) (*result.Result, error) {
	if _, err := st.options("DESCRIBE").Create(describeOptions, node.Options); err != nil {
		return nil, err
	}
	return tabulate(result.Describe, metadata.DescribeColumns, metadata.Describe(st.catalog, relation.Masked().Definition())), nil
}

// countRows sets the cell "rows" for each native table among objects, to its committed rows.
func (st *statement) countRows(objects []*account.Object, rows []show.Row) error {
	const tablesPerQuery = 100
	byID := map[int64]show.Row{}
	var ids []int64
	for i, object := range objects {
		if object.IsNative() {
			byID[int64(object.ID)], ids = rows[i], append(ids, int64(object.ID))
		}
	}
	integer := types.NumberOf(18, 0)
	for batch := range slices.Chunk(ids, tablesPerQuery) {
		counts, err := st.manager.Engine.Rows(st.ctx, duckdb.CountRows(batch), []types.Type{integer, integer})
		if err != nil {
			return err
		}
		for _, count := range counts {
			id, _ := count[0].(value.Decimal).Int64()
			byID[id]["rows"] = count[1]
		}
	}
	return nil
}

// systemView returns a view of INFORMATION_SCHEMA as a table, whose rows are made only if it is scanned.
func (st *statement) systemView(view *account.Object) *plan.Table {
	path := st.catalog.Path(view)
	return &plan.Table{
		Database: path[0], Schema: path[1], Name: path[2],
		Columns: view.Definition().Planned(), Handle: systemScan{view},
	}
}

type systemScan struct{ view *account.Object }

func (s systemScan) source(st *statement, scan *plan.Scan) (plan.Source, error) {
	request := metadata.Request{
		Reader: st.reader(), Account: st.manager.Account, Database: st.catalog.Get(st.catalog.Get(s.view.Parent).Parent), Role: st.state.role,
		Predicate: scan.Predicate,
	}
	for _, ordinal := range scan.Ordinals {
		if name := scan.Table.Columns[ordinal].Name; name == "ROW_COUNT" || name == "BYTES" {
			request.Sizes = func(tables []*account.Object) ([]show.Row, error) { return st.objectRows(tables, true) }
		}
	}
	return request.Read(s.view.Name)
}

func (st *statement) getDDL(args []value.Value) (value.Value, error) {
	kind, name := ast.ObjectKind(strings.ReplaceAll(strings.ToUpper(args[0].(string)), "_", " ")), args[1].(string)
	if objectKinds[kind] == nil {
		return nil, sqlerr.InvalidStatement.New("Invalid object type: '%s'", args[0])
	}
	// The name may end with a routine's argument types, just as it may in DESCRIBE.
	parsed, _ := parser.Parse("DESCRIBE " + string(kind) + " " + name)
	var object *account.Object
	var err error
	if node, ok := parsed.(*ast.Describe); ok && node.Signature != nil && node.Name.Dynamic == nil {
		object, err = st.target(kind, node.Name, node.Signature)
	} else if objectKinds[kind].overload != nil {
		err = sqlerr.InvalidStatement.New("Argument types of function '%s' must be specified.", name)
	} else {
		object, err = st.findByText(objectKinds[kind].Kind, name)
	}
	if err != nil {
		return nil, err
	}
	return ddl.Scripter{Catalog: st.catalog, Qualified: args[2].(bool)}.DDL(object)
}
