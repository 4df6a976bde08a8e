package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/parser"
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
	row["text"], row["is_secure"] = view.Masked().Spec.(*account.View).Text, view.Options[secureOption] == "true"
	return nil
}

func (st *statement) createView(node *ast.CreateView) (*result.Result, error) {
	view, err := st.newConfigured(account.ViewKind, &node.Header)
	if err != nil {
		return nil, err
	}
	if res, err := st.checkName(&node.Header, view); res != nil || err != nil {
		return res, err
	}
	query, text, err := draft.ViewQuery(node, view.Name, st.params.Bool(ignoreQuotedCase))
	if err != nil {
		return nil, err
	}
	context := st.binderContext()
	context.Catalog = definingScope{st.scopeOf(view), st.catalog.Rival(view)}
	bound, err := binder.New(context).Query(query)
	if err != nil {
		return nil, err
	}
	columns, err := draft.ViewColumns(node, bound.Fields)
	if err != nil {
		return nil, err
	}
	view.Spec = &account.View{Columns: columns, Query: text, Text: node.Text}
	return st.createObject(&node.Header, view, nil)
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

func (st *statement) viewRelation(object *account.Object, travel *binder.TimeTravel) (binder.Relation, error) {
	if travel != nil {
		return binder.Relation{}, sqlerr.Unsupported(sqlerr.Pos{}, "AT or BEFORE on a view")
	}
	if metadata.IsSystem(object) {
		return binder.Relation{Table: st.systemView(object)}, nil
	}
	spec, inner := object.Spec.(*account.View), st.scopeOf(object)
	secrets := parser.FindSecrets(spec.Query, object.SecretParams)
	st.learnVariables(secrets)
	view := &binder.View{
		Database: inner.database, Schema: inner.schema, Name: object.Name, Query: spec.Query, Catalog: inner, HoldsSecret: len(secrets.Literals) > 0,
	}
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
