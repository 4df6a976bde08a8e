package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

func init() {
	handle(result.DDL, (*statement).createRoutine)
	for kind, own := range map[*account.Kind]option.Spec{
		account.FunctionKind:  {Name: metadata.Memoizable, Type: option.Bool, Fixed: true},
		account.ProcedureKind: {Name: metadata.ExecuteAs, Type: option.Word, Choices: []string{"OWNER", "CALLER"}},
	} {
		defineKind(&objectKind{
			Kind: kind, overload: (*statement).pickOverload, describe: (*statement).describeRoutine, row: routineRow,
			options: option.Table{
				own, {Name: secureOption, Type: option.Bool}, {Name: copyGrants, Type: option.Bool, Fixed: true},
				{Name: metadata.Strict, Type: option.Bool, Fixed: true}, {Name: metadata.Immutable, Type: option.Bool, Fixed: true},
			},
		})
	}
}

func (st *statement) createRoutine(node *ast.CreateRoutine) (*result.Result, error) {
	object, err := st.newConfigured(account.KindNamed(string(node.Kind)), &node.Header)
	if err != nil {
		return nil, err
	}
	routine, err := draft.Routine(node, st.settings.TimestampKind)
	if err != nil {
		return nil, err
	}
	object.Spec, object.Overload = routine, account.Overload(routine.ParamTypes())
	if res, err := st.checkName(&node.Header, object); res != nil || err != nil {
		return res, err
	}
	if object.Kind == account.FunctionKind {
		err = st.checkFunction(object)
	} else {
		_, err = parser.ParseBlock(routine.Body)
	}
	if err != nil {
		return nil, err
	}
	return st.createObject(&node.Header, object, func(*account.Tx) error { return draft.CheckUnambiguous(object, st.overloadsOf(object)) })
}

func (st *statement) checkFunction(object *account.Object) error {
	if f := functions.Lookup(object.Name); f != nil && f.Family != "" {
		return sqlerr.InvalidStatement.New("A function can't have the name of the built-in function %s.", object.Name)
	}
	if routine := metadata.RoutineOf(object); routine.Returns == nil && routine.Columns == nil {
		return sqlerr.InvalidStatement.New("A table function must declare the columns that it returns.")
	}
	context := st.binderContext()
	// The body will run when this statement's binds are gone.
	context.Bind = nil
	return binder.New(context).CheckRoutine(st.bindable(object))
}

// overloadsOf returns the routines that share an object's name and schema, temporary ones first.
func (st *statement) overloadsOf(object *account.Object) []*account.Object {
	return st.catalog.Named(object.Parent, object.Kind, object.Name, st.session.id)
}

func (st *statement) pickOverload(overloads []*account.Object, signature *ast.Signature) (*account.Object, error) {
	if signature == nil {
		return nil, sqlerr.InvalidStatement.New("Argument types of function '%s' must be specified.", overloads[0].Name)
	}
	params := make([]types.Type, len(signature.Types))
	for i, name := range signature.Types {
		params[i] = name.Resolve(st.settings.TimestampKind)
	}
	overload := account.Overload(params)
	if i := slices.IndexFunc(overloads, func(o *account.Object) bool { return o.Overload == overload }); i >= 0 {
		return overloads[i], nil
	}
	return nil, sqlerr.ObjectNotFound.New("%s '%s%s' does not exist or not authorized.",
		noun(overloads[0].Kind), st.catalog.FullName(overloads[0]), overload)
}

// bindable returns a routine as the binder sees it.
func (st *statement) bindable(object *account.Object) *binder.Routine {
	spec := metadata.RoutineOf(object)
	secrets := object.RoutineSecrets()
	st.learnVariables(secrets)
	routine := &binder.Routine{
		Name: object.Name, Columns: spec.Columns, Body: spec.Body, Strict: spec.Is(metadata.Strict), Catalog: st.scopeOf(object),
		HoldsSecret: len(secrets.Literals) > 0,
	}
	if spec.Returns != nil {
		routine.Returns = *spec.Returns
	}
	for _, param := range spec.Params {
		secret := secrets.Names[param.Name] || routine.HoldsSecret && param.Type.Kind == types.Varchar
		routine.Params = append(routine.Params, binder.RoutineParam{Name: param.Name, Type: param.Type, Default: param.Default, Secret: secret})
	}
	return routine
}

// routines returns the overloads of a function or a procedure, and the same as the binder sees them.
func (sc scope) routines(kind *account.Kind, name []string) (objects []*account.Object, routines []*binder.Routine) {
	found, err := sc.search(kind, name)
	if err != nil {
		return nil, nil
	}
	objects = sc.st.overloadsOf(found)
	for _, object := range objects {
		routines = append(routines, sc.st.bindable(object))
	}
	return objects, routines
}

// Routines implements binder.Catalog.
func (sc scope) Routines(name []string) ([]*binder.Routine, error) {
	_, routines := sc.routines(account.FunctionKind, name)
	return routines, nil
}
