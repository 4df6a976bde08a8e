package session

import (
	"reflect"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// options returns the reader of a statement's options for a kind of object.
func (st *statement) options(object string) option.Reader {
	return option.Reader{Object: object, Strict: st.manager.Strict, Evaluate: st.constantText}
}

// extension refuses, in strict mode, something that Firn accepts and Snowflake does not.
func (st *statement) extension(what string, args ...any) error {
	return option.Extension(st.manager.Strict, what, args...)
}

func (k *objectKind) allOptions() option.Table {
	return append(option.Table{option.Comment}, k.options...)
}

// configure gives a new object, or a copy of a stored one, the options of a statement.
func (st *statement) configure(object *account.Object, values option.Values) error {
	if values.Has(option.Comment.Name) {
		object.Comment = values.Text(option.Comment.Name)
	}
	if own := kindOf(object).configure; own != nil {
		return own(st, object, values)
	}
	return recordOptions(object, values)
}

// recordOptions keeps options in Object.Options as they were written.
func recordOptions(object *account.Object, values option.Values) error {
	object.Options = values.Apply(object.Options)
	if delete(object.Options, option.Comment.Name); values.Has(account.RetentionOption) {
		return object.CheckRetention()
	}
	return nil
}

// configureNew reads the options of CREATE against those of the object's kind, and applies them.
func (st *statement) configureNew(object *account.Object, options ast.Options) error {
	values, err := st.options(object.Kind.Name).Create(kindOf(object).allOptions(), options)
	if err != nil {
		return err
	}
	return st.configure(object, values)
}

// alterOptions runs SET and UNSET, and refuses any other action.
func (st *statement) alterOptions(node *ast.Alter, object *account.Object) (*result.Result, error) {
	values, err := st.readChanges(node, kindOf(object).allOptions())
	if err != nil {
		return nil, err
	}
	return st.edit(object, func(_ *account.Tx, edited *account.Object) error { return st.configure(edited, values) })
}

// readChanges reads the action SET or UNSET, and refuses any other.
func (st *statement) readChanges(node *ast.Alter, table option.Table) (option.Values, error) {
	reader, verb := st.options(string(node.Kind)), spaced(reflect.TypeOf(node.Action).Elem().Name())
	switch action := node.Action.(type) {
	case *ast.SetOptions:
		return reader.Set(table, action.Options)
	case *ast.UnsetOptions:
		return reader.Unset(table, action.Names)
	case *ast.Command:
		verb = string(action.Verb)
	}
	return option.Values{}, sqlerr.Unsupported(node.Action.Pos(), "ALTER %s %s", node.Kind, verb)
}

// takeOption removes an option that no option.Table can describe, and returns its value or nil.
func takeOption(options *ast.Options, name string) *ast.Value {
	v := options.Get(name)
	*options = slices.DeleteFunc(slices.Clone(*options), func(o *ast.Option) bool { return o.Name == name })
	return v
}

// findValue finds the object that an option's value names, bare or in a string.
func (sc scope) findValue(kind *account.Kind, v *ast.Value) (*account.Object, error) {
	text := v.Text
	switch v.Kind {
	case ast.WordValue, ast.NameValue:
		return sc.find(kind, v.Name.Strings())
	case ast.ExprValue:
		var err error
		if text, err = sc.st.constantText(v.Expr); err != nil {
			return nil, err
		}
	}
	name, err := splitName(text)
	if err != nil {
		return nil, sqlerr.Locate(err, v.Pos())
	}
	return sc.find(kind, name)
}
