package session

import (
	"cmp"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handle(result.DDL, (*statement).alter)
	handle(result.DDL, (*statement).comment)
}

func (st *statement) alter(node *ast.Alter) (*result.Result, error) {
	switch node.Kind {
	case ast.KindSession:
		return st.alterSession(node)
	case ast.KindAccount:
		return st.alterAccount(node)
	}
	if action, ok := node.Action.(*ast.AlterToken); ok {
		return st.alterToken(node, action)
	}
	object, err := st.target(node.Kind, node.Name, node.Signature)
	if _, renames := node.Action.(*ast.RenameTo); renames && node.Kind == ast.KindTable && sqlerr.WrongObjectType.Is(err) {
		// ALTER TABLE .. RENAME TO also takes a view.
		object, err = st.target(ast.KindView, node.Name, nil)
	}
	if res, err := checkAlterable(object, err, node.IfExists); res != nil || err != nil {
		return res, err
	}
	if alter := kindOf(object).alter; alter != nil {
		return alter(st, node, object)
	}
	return st.alterCommon(node, object)
}

// checkAlterable decides an ALTER or a COMMENT from the search for its object. It returns the statement's result if nothing is to be done.
func checkAlterable(object *account.Object, searchErr error, ifExists bool) (*result.Result, error) {
	switch {
	case ifExists && isNotFound(searchErr):
		return executed(result.DDL), nil
	case searchErr != nil:
		return nil, searchErr
	}
	return nil, checkWritable(object)
}

// alterCommon runs the actions that every kind of object has.
func (st *statement) alterCommon(node *ast.Alter, object *account.Object) (*result.Result, error) {
	switch action := node.Action.(type) {
	case *ast.RenameTo:
		return st.rename(object, action.Name)
	case *ast.SwapWith:
		if kindOf(object).swaps {
			return st.swap(node.Kind, object, action.Name)
		}
	}
	return st.alterOptions(node, object)
}

// edit stores what change does to a copy of the latest version of an object, and returns ALTER's result.
func (st *statement) edit(object *account.Object, change func(*account.Tx, *account.Object) error) (*result.Result, error) {
	err := st.update(func(tx *account.Tx) error {
		latest, err := st.latest(object)
		if err != nil {
			return err
		}
		edited := latest.Copy()
		if err := change(tx, edited); err != nil {
			return err
		}
		return tx.Put(edited)
	})
	if err != nil {
		return nil, err
	}
	return executed(result.DDL), nil
}

// latest returns st.catalog's version of an object that was found earlier.
func (st *statement) latest(object *account.Object) (*account.Object, error) {
	if latest := st.catalog.Live(object.ID); latest != nil {
		return latest, nil
	}
	return nil, notFound(object.Kind, object.Name)
}

func (st *statement) rename(object *account.Object, to ast.Name) (*result.Result, error) {
	parent, name, err := st.place(object.Kind, to)
	if err := cmp.Or(err, st.checkUnlinked(object.Parent)); err != nil {
		return nil, err
	}
	if st.catalog.Link(parent) != nil {
		return nil, errCrossesLink
	}
	wasCurrent := st.isCurrent(object)
	res, err := st.edit(object, func(tx *account.Tx, edited *account.Object) error {
		from := edited.Name
		edited.Parent, edited.Name = parent, name
		if onRename := kindOf(object).onRename; onRename != nil {
			return onRename(tx, edited, from)
		}
		return nil
	})
	if err == nil && wasCurrent {
		st.follow(st.catalog.Get(object.ID))
	}
	return res, err
}

func (st *statement) swap(kind ast.ObjectKind, object *account.Object, with ast.Name) (*result.Result, error) {
	other, err := st.target(kind, with, nil)
	if err == nil {
		err = cmp.Or(checkWritable(other), st.checkUnlinked(object.Parent), st.checkUnlinked(other.Parent))
	}
	if err != nil {
		return nil, err
	}
	if (object.Dynamic() == nil) != (other.Dynamic() == nil) {
		return nil, sqlerr.InvalidStatement.New("A dynamic table cannot be swapped with one that is not.")
	}
	if object.Session != other.Session {
		return nil, sqlerr.InvalidStatement.New("A temporary %s cannot be swapped with one that is not.", noun(object.Kind))
	}
	err = st.update(func(tx *account.Tx) error {
		a, err := st.latest(object)
		if err != nil {
			return err
		}
		b, err := st.latest(other)
		if err == nil {
			tx.Swap(a, b)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return executed(result.DDL), nil
}

// comment runs COMMENT ON as the ALTER that means the same.
func (st *statement) comment(node *ast.Comment) (*result.Result, error) {
	options := ast.Options{{Loc: node.Loc, Name: option.Comment.Name, Value: node.Text}}
	values, err := st.options(string(node.Kind)).Set(option.Table{option.Comment}, options)
	if err != nil {
		return nil, err
	}
	if node.Kind == ast.KindColumn {
		return st.commentOnColumn(node, values.Text(option.Comment.Name))
	}
	object, err := st.target(node.Kind, node.Name, node.Signature)
	if res, err := checkAlterable(object, err, node.IfExists); res != nil || err != nil {
		return res, err
	}
	return st.edit(object, func(_ *account.Tx, edited *account.Object) error {
		edited.Comment = values.Text(option.Comment.Name)
		return nil
	})
}

func (st *statement) commentOnColumn(node *ast.Comment, text string) (*result.Result, error) {
	name, err := st.name(node.Name)
	if err != nil {
		return nil, err
	}
	if len(name) < 2 {
		return nil, sqlerr.InvalidIdentifier.At(node.Name.Pos(), "invalid identifier '%s': a column needs its table's name", name[0])
	}
	object, err := st.scope().find(relationKind, name[:len(name)-1])
	if res, err := checkAlterable(object, err, node.IfExists); res != nil || err != nil {
		return res, err
	}
	column := ast.Ident{Loc: node.Name.Loc, Name: name[len(name)-1]}
	change := &ast.ColumnChange{Loc: node.Loc, Column: column, Kind: ast.SetComment, Comment: text}
	alter := &ast.Alter{
		Loc: node.Loc, Kind: ast.ObjectKind(object.Kind.Name),
		Action: &ast.AlterColumns{Loc: node.Loc, Changes: []*ast.ColumnChange{change}},
	}
	return kindOf(object).alter(st, alter, object)
}
