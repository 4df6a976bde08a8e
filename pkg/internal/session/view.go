package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const secureOption = metadata.Secure

func init() {
	handle(result.DDL, (*statement).createView)
	defineKind(&objectKind{
		Kind: account.ViewKind, alter: (*statement).alterView, relation: (*statement).viewRelation,
		options: option.Table{
			{Name: secureOption, Type: option.Bool}, {Name: "CHANGE_TRACKING", Type: option.Bool}, {Name: copyGrants, Type: option.Bool, Fixed: true},
		},
		plural: "VIEWS", row: viewRow,
		columns: show.Columns(`created_on:time, name, reserved=, database_name, schema_name, owner, comment, text, is_secure,
			is_materialized=false, owner_role_type, change_tracking`),
	})
}

func viewRow(_ *statement, view *account.Object, row show.Row) error {
	row["text"], row["is_secure"] = view.Spec.(*account.View).Text, view.Options[secureOption] == "true"
	return nil
}

func (st *statement) createView(node *ast.CreateView) (*result.Result, error) {
	view, err := st.newObject(account.ViewKind, &node.Header)
	if err != nil {
		return nil, err
	}
	if err := st.configureNew(view, node.Options); err != nil {
		return nil, err
	}
	if node.Secure {
		view.SetOption(secureOption, "true")
	}
	if res, err := st.checkName(&node.Header, view); res != nil || err != nil {
		return res, err
	}
	query, text, err := st.viewQuery(node, view)
	if err != nil {
		return nil, err
	}
	context := st.binderContext()
	context.Catalog = definingScope{st.scopeOf(view), st.catalog.Rival(view)}
	bound, err := binder.New(context).Query(query)
	if err != nil {
		return nil, err
	}
	columns, err := viewColumns(node, bound.Fields)
	if err != nil {
		return nil, err
	}
	view.Spec = &account.View{Columns: columns, Query: text, Text: node.Text}
	return st.createObject(&node.Header, view, nil)
}

// viewQuery returns the query that a view stands for, and the text to store for it.
func (st *statement) viewQuery(node *ast.CreateView, view *account.Object) (_ *ast.Query, text string, err error) {
	ast.Inspect(node.Query, func(n ast.Node) bool {
		if bind, ok := n.(*ast.Bind); ok {
			err = sqlerr.Unsupported(bind.Pos(), "a bind variable in a view's definition")
		}
		return err == nil
	})
	query := node.Query
	if node.Recursive {
		self := ast.Ident{Name: view.Name, Text: view.Name, Quoted: true}
		cte := &ast.CTE{Name: self, Query: query}
		for _, c := range node.Columns {
			cte.Columns = append(cte.Columns, c.Name)
		}
		query = &ast.Query{Recursive: true, With: []*ast.CTE{cte}, Body: &ast.Select{
			Items: []*ast.SelectItem{{Expr: &ast.Star{}}}, From: &ast.TableRef{Name: ast.Name{Parts: []ast.Ident{self}}},
		}}
	} else if !st.params.Bool(ignoreQuotedCase) {
		return query, node.QueryText, err
	}
	return query, ast.Format(query), err
}

// definingScope is the scope of a new view's query. It keeps the query from reading the view that it replaces.
type definingScope struct {
	scope
	replaced *account.Object
}

// Relation implements binder.Catalog.
func (d definingScope) Relation(name []string, travel *binder.TimeTravel) (binder.Relation, error) {
	if object, err := d.search(relationKind, name); err == nil && d.replaced != nil && object.ID == d.replaced.ID {
		return binder.Relation{}, sqlerr.InvalidStatement.New("View definition refers to view being defined: '%s'.", d.st.catalog.FullName(object))
	}
	relation, err := d.scope.Relation(name, travel)
	if view := relation.View; view != nil {
		view.Catalog = definingScope{view.Catalog.(scope), d.replaced}
	}
	return relation, err
}

func viewColumns(node *ast.CreateView, fields []plan.Field) ([]account.ViewColumn, error) {
	if len(node.Columns) > 0 && len(node.Columns) != len(fields) {
		return nil, sqlerr.ColumnListWidth.New("Invalid column definition list: it names %d columns, and the query gives %d.", len(node.Columns), len(fields))
	}
	if len(node.Columns) == 0 && hasUnnamedColumn(node.Query) {
		return nil, sqlerr.MissingColumnName.New("Missing column specification")
	}
	var columns []account.ViewColumn
	for i, field := range fields {
		c := account.ViewColumn{Name: field.Name, Type: field.Type.Declared(), NotNull: field.NotNull}
		if len(node.Columns) > 0 {
			if c.Name = node.Columns[i].Name.Name; node.Columns[i].Comment != nil {
				c.Comment = node.Columns[i].Comment.Value
			}
		}
		if slices.ContainsFunc(columns, func(other account.ViewColumn) bool { return other.Name == c.Name }) {
			return nil, sqlerr.DuplicateColumn.New("duplicate column name '%s'", account.Spell(c.Name))
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (st *statement) viewRelation(object *account.Object, travel *binder.TimeTravel) (binder.Relation, error) {
	if travel != nil {
		return binder.Relation{}, sqlerr.Unsupported(sqlerr.Pos{}, "AT or BEFORE on a view")
	}
	if metadata.IsSystem(object) {
		return binder.Relation{Table: st.systemView(object)}, nil
	}
	spec, inner := object.Spec.(*account.View), st.scopeOf(object)
	view := &binder.View{Database: inner.database, Schema: inner.schema, Name: object.Name, Query: spec.Query, Catalog: inner}
	for _, c := range spec.Columns {
		view.Columns = append(view.Columns, c.Name)
	}
	return binder.Relation{View: view}, nil
}

func (st *statement) alterView(node *ast.Alter, view *account.Object) (*result.Result, error) {
	action, ok := node.Action.(*ast.AlterColumns)
	if !ok {
		return st.alterCommon(node, view)
	}
	return st.edit(view, func(_ *account.Tx, edited *account.Object) error {
		spec := *edited.Spec.(*account.View)
		spec.Columns = slices.Clone(spec.Columns)
		for _, change := range action.Changes {
			if change.Kind != ast.SetComment && change.Kind != ast.UnsetComment {
				return sqlerr.Unsupported(change.Pos(), "ALTER VIEW ALTER COLUMN %s", change.Kind)
			}
			i := slices.IndexFunc(spec.Columns, func(c account.ViewColumn) bool { return c.Name == change.Column.Name })
			if i < 0 {
				return sqlerr.InvalidIdentifier.At(change.Column.Pos(), "invalid identifier '%s'", account.Spell(change.Column.Name))
			}
			spec.Columns[i].Comment = change.Comment
		}
		edited.Spec = &spec
		return nil
	})
}
