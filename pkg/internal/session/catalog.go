package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// relationKind stands for any table or view, in look-ups and their messages.
var relationKind = &account.Kind{Name: "OBJECT", Level: account.InSchema, Namespace: account.Relations}

// Relation implements binder.Catalog.
func (sc scope) Relation(name []string, travel *binder.TimeTravel) (binder.Relation, error) {
	object, err := sc.search(relationKind, name)
	if err != nil {
		if refusal := metadata.RefuseView(name[len(name)-1]); refusal != nil && sc.inInformationSchema(name) {
			return binder.Relation{}, refusal
		}
		return sc.linkedRelation(name, travel, err)
	}
	return kindOf(object).relation(sc.st, object, travel)
}

// tableFunction is a table function that reads the server's state.
type tableFunction func(scope, []binder.Argument) (*plan.Table, error)

// The table functions by name: those that need no qualifier, and those of INFORMATION_SCHEMA. Add to them from init.
var (
	tableFunctions       = map[string]tableFunction{}
	informationFunctions = map[string]tableFunction{}
)

// TableFunction implements binder.Catalog.
func (sc scope) TableFunction(name []string, args []binder.Argument) (*plan.Table, error) {
	last := name[len(name)-1]
	if function := tableFunctions[last]; function != nil && len(name) == 1 {
		return function(sc, args)
	}
	if procedures, _ := sc.routines(account.ProcedureKind, name); procedures != nil {
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "a procedure in a FROM clause")
	}
	if !sc.inInformationSchema(name) {
		return nil, nil
	}
	if _, err := sc.parent(relationKind, name); err != nil {
		return nil, err
	}
	if function := informationFunctions[last]; function != nil {
		return function(sc, args)
	}
	return nil, metadata.RefuseFunction(last)
}

func (sc scope) inInformationSchema(name []string) bool {
	if len(name) > 1 {
		return name[len(name)-2] == account.InformationSchema
	}
	return sc.schema == account.InformationSchema
}

// namedArguments puts a table function's arguments under the names of its parameters, converted to their types.
// One that is absent or NULL is left out.
func (st *statement) namedArguments(function string, args []binder.Argument, params ...types.Field) (map[string]value.Value, error) {
	if len(args) > len(params) {
		return nil, sqlerr.TooManyArguments.New("too many arguments for function [%s] expected %d, got %d", function, len(params), len(args))
	}
	named, given := map[string]value.Value{}, make([]bool, len(params))
	for i, arg := range args {
		if arg.Name != "" {
			if i = slices.IndexFunc(params, func(p types.Field) bool { return p.Name == arg.Name }); i < 0 {
				return nil, sqlerr.InvalidStatement.New("invalid argument for function [%s] unexpected argument [%s]", function, arg.Name)
			}
		}
		if given[i] {
			return nil, sqlerr.InvalidStatement.New("invalid argument for function [%s] duplicate argument [%s]", function, params[i].Name)
		}
		if given[i] = true; arg.Value.Value == nil {
			continue
		}
		if !value.CanCast(arg.Value.Typ, params[i].Type) {
			return nil, sqlerr.ArgumentTypes.New("Invalid argument types for function '%s': %s is a %s", function, params[i].Name, arg.Value.Typ)
		}
		v, err := value.Cast(arg.Value.Value, arg.Value.Typ, params[i].Type, st.settings)
		if err != nil {
			return nil, err
		}
		named[params[i].Name] = v
	}
	return named, nil
}
