package session

import (
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// objectKind is how statements treat one kind of object. Kind alone gives it
// DROP, UNDROP, COMMENT and RENAME; every other field is optional.
type objectKind struct {
	*account.Kind
	// also lists the other words by which a statement may name the kind: TABLE for an Iceberg table.
	also []ast.ObjectKind

	// options are those that CREATE, SET and UNSET take, besides COMMENT.
	options option.Table
	// configure applies them to a new object or to a copy of a stored one. It replaces recordOptions.
	configure func(*statement, *account.Object, option.Values) error
	// swaps allows ALTER .. SWAP WITH.
	swaps bool
	// create replaces createPlain.
	create func(*statement, *ast.Create) (*result.Result, error)
	// alter replaces alterCommon, to which it passes the actions that are not its own.
	alter    func(*statement, *ast.Alter, *account.Object) (*result.Result, error)
	describe describer

	// overload picks a routine by its signature, which may be nil.
	overload func(*statement, []*account.Object, *ast.Signature) (*account.Object, error)
	// onRename runs in the change that renames an object, and is given the copy that is about to be stored.
	onRename func(tx *account.Tx, renamed *account.Object, from string) error
	// onDrop runs in the change that drops or replaces an object, and may forbid it.
	onDrop func(*statement, *account.Tx, *account.Object) error
	// relation lets a query read an object.
	relation func(*statement, *account.Object, *binder.TimeTravel) (binder.Relation, error)

	// plural and columns give the kind a SHOW statement, whose rows are objectRow's.
	plural  string
	columns show.Layout
	// row adds to objectRow the cells that are particular to the kind.
	row func(*statement, *account.Object, show.Row) error
}

type describer func(*statement, *ast.Describe, *account.Object) (*result.Result, error)

var objectKinds = map[ast.ObjectKind]*objectKind{}

// defineKind registers a kind of object. Call it from init.
func defineKind(kind *objectKind) {
	objectKinds[ast.ObjectKind(kind.Name)] = kind
	if kind.plural != "" {
		lists(kind.plural, objectListing(kind.columns, kind.Kind))
	}
}

func kindOf(object *account.Object) *objectKind { return objectKinds[ast.ObjectKind(object.Kind.Name)] }

// kindNamed returns the kind that a statement names, or refuses the statement.
func (st *statement) kindNamed(name ast.ObjectKind) (*objectKind, error) {
	if name == ast.KindIntegration {
		name = ast.KindCatalogIntegration
	}
	if kind := objectKinds[name]; kind != nil {
		return kind, nil
	}
	return nil, sqlerr.Unsupported(st.node.Pos(), "%s", name)
}

// target returns the object of a statement such as DROP or ALTER, which must be of the kind that it names.
func (st *statement) target(kindName ast.ObjectKind, name ast.Name, signature *ast.Signature) (*account.Object, error) {
	kind, err := st.kindNamed(kindName)
	if err != nil {
		return nil, err
	}
	object, err := st.find(kind.Kind, name)
	if err != nil {
		return nil, err
	}
	if kind.overload != nil {
		return kind.overload(st, st.catalog.Named(object.Parent, kind.Kind, object.Name, st.session.id), signature)
	}
	if kindName == ast.KindIntegration {
		return object, nil
	}
	return object, checkKind(object, kind)
}

func checkKind(object *account.Object, named *objectKind) error {
	if object.Kind == named.Kind {
		return nil
	}
	for _, name := range kindOf(object).also {
		if string(name) == named.Name {
			return nil
		}
	}
	return sqlerr.WrongObjectType.New("Object found is of type '%s', not specified type '%s'.", object.Kind.Name, named.Name)
}
