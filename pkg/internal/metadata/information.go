package metadata

import (
	"maps"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/plan"
)

// Request is one read of a view of INFORMATION_SCHEMA.
type Request struct {
	Reader
	Account  *account.Account
	Database *account.Object
	// Role is the session's.
	Role string
	// Predicate, if not nil, is true of the rows that are wanted.
	Predicate *plan.Predicate
	// Sizes gives a row with the cells "rows" and "bytes" for each of some tables. It is nil if neither is wanted.
	Sizes func([]*account.Object) ([]show.Row, error)
}

// systemView is one view of INFORMATION_SCHEMA.
type systemView struct {
	columns show.Layout
	rows    func(Request) ([]show.Row, error)
	spec    *account.View
}

var systemViews = map[string]*systemView{}

// defineView adds a view. Call it from init.
func defineView(name, columns string, rows func(Request) ([]show.Row, error)) {
	view := &systemView{columns: show.Columns(columns), rows: rows, spec: &account.View{}}
	for _, field := range view.columns.Fields() {
		view.spec.Columns = append(view.spec.Columns, account.ViewColumn{Name: field.Name, Type: field.Type})
	}
	systemViews[name] = view
}

// SystemViews returns the views of a schema if it is INFORMATION_SCHEMA. They are in no catalog, and have no ID.
func SystemViews(schema *account.Object) []*account.Object {
	if !IsSystem(schema) {
		return nil
	}
	var views []*account.Object
	for _, name := range slices.Sorted(maps.Keys(systemViews)) {
		views = append(views, &account.Object{
			Parent: schema.ID, Kind: account.ViewKind, Name: name, Created: schema.Created, Altered: schema.Created, Spec: systemViews[name].spec,
		})
	}
	return views
}

// IsSystem reports whether an object is INFORMATION_SCHEMA or one of its views.
func IsSystem(object *account.Object) bool {
	return object.Kind == account.SchemaKind && object.Name == account.InformationSchema || object.Kind == account.ViewKind && object.ID == 0
}

// Read returns the rows of one of SystemViews.
func (q Request) Read(view string) (*plan.Feed, error) {
	rows, err := systemViews[view].rows(q)
	if err != nil {
		return nil, err
	}
	return plan.FeedOf(systemViews[view].columns.Values(rows)), nil
}

// The places of TABLE_SCHEMA and TABLE_NAME, in every view that calls wantedRelations.
const (
	schemaOrdinal = 1
	nameOrdinal   = 2
)

// wantedRelations returns the database's tables and views, less those that the predicate rules out.
// Tools ask about one table at a time, and should not pay for thousands of others.
func (q Request) wantedRelations() []*account.Object {
	return slices.DeleteFunc(q.Narrowed(onlyName(q.Predicate)).Relations(q.Database), func(o *account.Object) bool {
		return excludes(q.Predicate, schemaOrdinal, q.Get(o.Parent).Name) || excludes(q.Predicate, nameOrdinal, o.Name)
	})
}

// onlyName returns the stem of the one TABLE_NAME that a predicate allows, if it allows only one.
func onlyName(p *plan.Predicate) account.Stem {
	switch {
	case p == nil:
	case p.Op == plan.And:
		for _, term := range p.Terms {
			if stem := onlyName(term); stem.Whole {
				return stem
			}
		}
	case p.Op == plan.In && p.Ordinal == nameOrdinal && len(p.Values) == 1:
		name, isText := p.Values[0].(string)
		return account.Stem{Start: []rune(name), Whole: isText}
	}
	return account.Stem{}
}

// excludes reports whether a predicate is sure to be false where a column holds text.
func excludes(p *plan.Predicate, ordinal int, text string) bool {
	switch {
	case p == nil:
		return false
	case p.Op == plan.And:
		return slices.ContainsFunc(p.Terms, func(term *plan.Predicate) bool { return excludes(term, ordinal, text) })
	}
	return p.Op == plan.In && p.Ordinal == ordinal && !slices.Contains(p.Values, any(text))
}

// row starts an object's row with the cells that most views share. prefix is as in TABLE_CATALOG.
func (q Request) row(prefix string, object *account.Object) show.Row {
	row := show.Row{
		prefix + "_NAME": object.Name, prefix + "_OWNER": show.OrNull(object.Owner), "COMMENT": show.OrNull(object.Comment),
		"CREATED": object.Created, "LAST_ALTERED": q.Account.LastChanged(object), "LAST_DDL": object.Altered,
		"IS_TRANSIENT": show.YesNo(object.Transient), "IS_SECURE": show.YesNo(object.Options[Secure] == "true"),
		"RETENTION_TIME": q.Retention(object),
	}
	if object.Kind.Level == account.InSchema {
		row[prefix+"_CATALOG"], row[prefix+"_SCHEMA"] = q.Database.Name, q.Get(object.Parent).Name
	}
	return row
}

// each makes a view's rows from the database's objects of a kind, completing each with add.
func each(kind *account.Kind, prefix string, add func(Request, *account.Object, show.Row)) func(Request) ([]show.Row, error) {
	return func(q Request) ([]show.Row, error) {
		container := q.Database
		if kind.Level == account.InAccount {
			container = nil
		}
		var rows []show.Row
		for _, object := range q.Under(container, false, kind) {
			row := q.row(prefix, object)
			add(q, object, row)
			rows = append(rows, row)
		}
		return rows, nil
	}
}
