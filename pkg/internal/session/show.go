package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handle(result.Show, (*statement).show)
	handle(result.Describe, (*statement).describe)
}

// listing is one SHOW statement.
type listing struct {
	columns show.Layout
	// terse is the columns under TERSE, if it changes them.
	terse show.Layout
	// layout, if set, chooses the columns instead.
	layout func(*ast.Show) show.Layout
	// nameColumn is what LIKE, STARTS WITH and FROM test. It defaults to "name".
	nameColumn string
	rows       func(*statement, *ast.Show) ([]show.Row, error)
}

var listings = map[string]listing{}

// lists registers SHOW what. Call it from init.
func lists(what string, l listing) {
	if l.nameColumn == "" {
		l.nameColumn = "name"
	}
	listings[what] = l
}

func (st *statement) show(node *ast.Show) (*result.Result, error) {
	l, ok := listings[node.What]
	if !ok {
		return nil, sqlerr.Unsupported(node.Pos(), "SHOW %s", node.What)
	}
	rows, err := l.rows(st, node)
	if err != nil {
		return nil, err
	}
	name := func(row show.Row) string { text, _ := row[l.nameColumn].(string); return text }
	if rows, err = show.Filter(rows, name, node); err != nil {
		return nil, err
	}
	layout := l.columns
	if l.layout != nil {
		layout = l.layout(node)
	}
	if node.Terse && l.terse != nil {
		layout = l.terse
	}
	if !node.History {
		layout = layout.Without("dropped_on")
	}
	return tabulate(result.Show, layout, rows), nil
}

// tabulate makes the result of a SHOW or a DESCRIBE.
func tabulate(typ result.StatementType, layout show.Layout, rows []show.Row) *result.Result {
	return result.FromRows(typ, layout.Fields(), layout.Values(rows))
}

var terseColumns = show.Columns("created_on:time, name, kind, database_name, schema_name, dropped_on:time")

// objectListing shows the objects of some kinds, which share a level and a namespace.
func objectListing(columns show.Layout, kinds ...*account.Kind) listing {
	l := listing{columns: columns, rows: func(st *statement, node *ast.Show) ([]show.Row, error) {
		objects, err := st.objectsIn(node, show.Stem(node), kinds...)
		if err != nil {
			return nil, err
		}
		// Filtering early spares the rows of the rest from being built and counted.
		if objects, err = show.Filter(objects, func(o *account.Object) string { return o.Name }, node); err != nil {
			return nil, err
		}
		return st.objectRows(objects, !node.Terse)
	}}
	if kinds[0].Level != account.InAccount || kinds[0] == account.DatabaseKind {
		l.terse = terseColumns
	}
	return l
}

// objectRows is objectRow for many objects. With counted, it also counts the rows of native tables.
func (st *statement) objectRows(objects []*account.Object, counted bool) ([]show.Row, error) {
	rows := make([]show.Row, len(objects))
	for i, object := range objects {
		var err error
		if rows[i], err = st.objectRow(object); err != nil {
			return nil, err
		}
	}
	if counted {
		return rows, st.countRows(objects, rows)
	}
	return rows, nil
}

// objectRow returns what SHOW can say of an object.
func (st *statement) objectRow(object *account.Object) (show.Row, error) {
	row := show.Row{
		"created_on": object.Created, "updated_on": object.Altered, "dropped_on": object.Dropped,
		"name": object.Name, "owner": object.Owner, "owner_role_type": "ROLE", "comment": object.Comment,
		"retention_time": st.catalog.Retention(object),
	}
	if object.Owner == "" {
		row["owner_role_type"] = ""
	}
	path := st.catalog.Path(object)
	for i, column := range []string{"database_name", "schema_name"}[:len(path)-1] {
		row[column] = path[i]
	}
	if object.Kind.Namespace == account.Relations {
		metadata.AddRelationCells(object, row)
	}
	if add := kindOf(object).row; add != nil {
		return row, add(st, object, row)
	}
	return row, nil
}

// objectsIn returns, in order of their full names, the objects that a SHOW's IN and HISTORY ask for.
// It may leave out those that do not fit stem.
func (st *statement) objectsIn(node *ast.Show, stem account.Stem, kinds ...*account.Kind) ([]*account.Object, error) {
	container, err := st.showScope(node, kinds[0].Level)
	if err != nil {
		return nil, err
	}
	return st.reader().Narrowed(stem).Under(container, node.History, kinds...), nil
}

// reader returns the catalog as the statement's session sees it.
func (st *statement) reader() metadata.Reader {
	return metadata.Reader{Catalog: st.catalog, Session: st.session.id}
}

// showScope returns the container that a SHOW of objects at some level looks in, or nil for the account.
func (st *statement) showScope(node *ast.Show, level account.Level) (*account.Object, error) {
	in := node.In
	if in == nil {
		in = &ast.Scope{}
	}
	containers := []*account.Kind{account.DatabaseKind, account.SchemaKind}[:level]
	if in.Kind == ast.KindAccount || node.In == nil && len(containers) == 0 {
		return nil, nil
	}
	if in.Kind != "" {
		containers = containers[:1+slices.Index(containers, account.KindNamed(string(in.Kind)))]
	}
	if len(containers) == 0 || node.Relation != "" && node.Relation != "IN" {
		return nil, sqlerr.Unsupported(in.Pos(), "SHOW %s %s %s", node.What, node.Relation, in.Kind)
	}
	if in.Name.IsZero() {
		current := []string{st.state.database, st.state.schema}
		for i, kind := range slices.Backward(containers) {
			if container, err := st.scope().find(kind, current[:i+1]); err == nil {
				return container, nil
			}
		}
		return nil, nil
	}
	container, err := st.find(containers[len(containers)-1], in.Name)
	if err != nil && in.Kind == "" && len(containers) > 1 {
		container, err = st.find(account.DatabaseKind, in.Name)
	}
	if isNotFound(err) {
		return nil, errNoSuchObject()
	}
	return container, err
}

func (st *statement) describe(node *ast.Describe) (*result.Result, error) {
	if node.Kind == ast.KindTable || node.Kind == ast.KindIcebergTable {
		if err := st.discoverNamed(node.Name); err != nil {
			return nil, err
		}
	}
	object, err := st.target(node.Kind, node.Name, node.Signature)
	// DESCRIBE TABLE and DESCRIBE VIEW each take the other's objects.
	if err != nil && (!sqlerr.WrongObjectType.Is(err) || node.Kind == ast.KindIcebergTable) {
		return nil, err
	}
	if describe := kindOf(object).describe; describe != nil {
		return describe(st, node, object)
	}
	if object.Kind.Namespace == account.Relations {
		return st.describeRelation(node, object)
	}
	return nil, sqlerr.Unsupported(node.Pos(), "DESCRIBE %s", node.Kind)
}
