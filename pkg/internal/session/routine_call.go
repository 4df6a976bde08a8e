package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/script"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

func init() { handle(result.Call, (*statement).callProcedure) }

func (st *statement) callProcedure(node *ast.CallProcedure) (*result.Result, error) {
	name, err := st.name(node.Call.Name)
	if err != nil {
		return nil, err
	}
	overloads, routines := st.scope().routines(account.ProcedureKind, name)
	if overloads == nil {
		return st.callSystemFunction(node.Call, name)
	}
	context := st.binderContext()
	if st.describeOnly {
		// An argument may draw from a sequence, and only its type matters.
		context.Evaluate = func(query *plan.Query) ([][]value.Value, error) {
			return [][]value.Value{make([]value.Value, len(query.Fields))}, nil
		}
	}
	chosen, given, err := binder.New(context).ChooseRoutine(node.Call, routines)
	if err != nil {
		return nil, err
	}
	procedure := metadata.RoutineOf(overloads[slices.Index(routines, chosen)])
	if st.describeOnly {
		return result.FromRows(result.Call, declaredFields(procedure), nil), nil
	}
	variables, outputs, err := st.passArguments(procedure.Routine, node.Call, given)
	if err != nil {
		return nil, err
	}
	returned := script.Returned{Value: &plan.Const{}}
	if !procedure.Is(metadata.Strict) || !slices.ContainsFunc(given, func(c *plan.Const) bool { return c.Value == nil }) {
		if returned, err = st.runProcedure(procedure, variables); err != nil {
			return nil, err
		}
	}
	st.outputs = script.Binds{}
	for variable, param := range outputs {
		st.outputs[variable] = variables[param]
	}
	return st.procedureResult(procedure, returned)
}

// callSystemFunction runs CALL SYSTEM$f(..), which Snowflake takes as well as SELECT.
func (st *statement) callSystemFunction(call *ast.Call, name []string) (*result.Result, error) {
	if len(name) > 1 || !strings.HasPrefix(name[0], "SYSTEM$") {
		return nil, sqlerr.UnknownFunction.At(call.Pos(), "Unknown function %s", account.Spell(name...))
	}
	if st.describeOnly {
		return executed(result.Call), nil
	}
	c, err := st.constant(call)
	if err != nil {
		return nil, err
	}
	return returnedValue(name[0], c), nil
}

// passArguments returns a procedure's variables, and the OUT parameter to which each of the caller's was passed.
func (st *statement) passArguments(routine *account.Routine, call *ast.Call, given []*plan.Const) (script.Binds, map[string]string, error) {
	variables, outputs := script.Binds{}, map[string]string{}
	for i, param := range routine.Params {
		var err error
		if variables[param.Name], err = script.Convert(given[i], param.Type, st.settings); err != nil {
			return nil, nil, err
		}
		if !param.Out {
			continue
		}
		bind, ok := argumentFor(call, i, param.Name).(*ast.Bind)
		if !ok || st.depth == 0 || outputs[bind.Name] != "" {
			return nil, nil, sqlerr.InvalidStatement.At(call.Pos(), "The OUT parameter '%s' needs a scripting variable of its own.", param.Name)
		}
		outputs[bind.Name] = param.Name
	}
	return variables, outputs, nil
}

// argumentFor returns what a call passes to the parameter with this place and name, or nil.
func argumentFor(call *ast.Call, place int, name string) ast.Expr {
	if place < len(call.Args) {
		return call.Args[place]
	}
	if i := slices.IndexFunc(call.Named, func(arg *ast.NamedArg) bool { return arg.Name.Name == name }); i >= 0 {
		return call.Named[i].Value
	}
	return nil
}

func (st *statement) runProcedure(procedure metadata.Routine, variables script.Binds) (returned script.Returned, err error) {
	block, err := parser.ParseBlock(procedure.Body)
	if err != nil {
		return returned, err
	}
	host := scriptHost{st, st.owner, st.private}
	if own := procedure.RoutineSecrets().Literals; len(own) > 0 {
		host.private = &history.Known{Outer: st.knownSecrets()}
		for _, literal := range own {
			host.private.Learn(st.id, literal.Value)
		}
	}
	if procedure.Rights() == "OWNER" {
		host.owner = procedure.Object
		// CREATE DATABASE and CREATE SCHEMA make their object current, which must not reach the caller.
		caller := st.session.snapshot()
		defer st.setState(func(s *state) { s.database, s.schema = caller.database, caller.schema })
	}
	err = st.inTransactionScope(func() (err error) {
		returned, err = script.Run(st.ctx, host, block, variables)
		return err
	})
	return returned, err
}

// ownersParameters are the caller's parameters that an owner's rights procedure
// shares, besides the input and output formats. For the rest it has the account's.
var ownersParameters = []string{
	"AUTOCOMMIT", "ERROR_ON_NONDETERMINISTIC_MERGE", "ERROR_ON_NONDETERMINISTIC_UPDATE", "JSON_INDENT", "LOCK_TIMEOUT", "QUERY_TAG",
	"ROWS_PER_RESULTSET", "STATEMENT_TIMEOUT_IN_SECONDS", "STRICT_JSON_OUTPUT", "TIMESTAMP_DAY_IS_ALWAYS_24H", "TIMESTAMP_TYPE_MAPPING",
	"TIMEZONE", "TRANSACTION_ABORT_ON_ERROR", "TWO_DIGIT_CENTURY_START", "USE_CACHED_RESULT", "WEEK_OF_YEAR_POLICY", "WEEK_START",
}

// enterOwner gives a statement of an owner's rights procedure that procedure's schema, and hides most of the session from it.
func (st *statement) enterOwner() {
	st.state.parameters = maps.Clone(st.state.parameters)
	maps.DeleteFunc(st.state.parameters, func(name, _ string) bool {
		return !strings.HasSuffix(name, "PUT_FORMAT") && !slices.Contains(ownersParameters, name)
	})
	st.state.database, st.state.schema, st.state.role, st.state.variables = "", "", st.owner.Owner, nil
	if schema := st.catalog.Live(st.owner.Parent); schema != nil {
		path := st.catalog.Path(schema)
		st.state.database, st.state.schema = path[0], path[1]
	}
}

// declaredFields returns the columns of a procedure's result, which are none for RETURNS TABLE ().
func declaredFields(procedure metadata.Routine) []plan.Field {
	if procedure.Returns != nil {
		return []plan.Field{{Name: procedure.Name, Type: *procedure.Returns}}
	}
	var fields []plan.Field
	for _, c := range procedure.Columns {
		fields = append(fields, plan.Field{Name: c.Name, Type: c.Type})
	}
	return fields
}

// procedureResult gives what a procedure returned the type that it declares.
func (st *statement) procedureResult(procedure metadata.Routine, returned script.Returned) (*result.Result, error) {
	routine := procedure.Routine
	switch {
	case routine.Returns == nil && returned.Table == nil:
		return nil, sqlerr.ScriptFailed.New("Stored procedure execution error: %s must return a table.", procedure.Name)
	case routine.Returns != nil && returned.Table != nil:
		return nil, sqlerr.ScriptFailed.New("Stored procedure execution error: %s must return %s, not a table.", procedure.Name, routine.Returns)
	case routine.Returns != nil:
		c, err := script.Convert(returned.Value, *routine.Returns, st.settings)
		if err != nil {
			return nil, err
		}
		if c.Value == nil && routine.NotNull {
			return nil, sqlerr.NullNotAllowed.New("NULL result in a non-nullable column")
		}
		return returnedValue(procedure.Name, c), nil
	case routine.Columns == nil:
		return st.returnedTable(returned.Table, returned.Table.Fields)
	}
	fields := declaredFields(procedure)
	if !slices.EqualFunc(returned.Table.Fields, fields, func(actual, declared plan.Field) bool { return actual.Type.Kind == declared.Type.Kind }) {
		return nil, sqlerr.ScriptFailed.New("Stored procedure execution error: data type of returned table does not match expected returned table type")
	}
	return st.returnedTable(returned.Table, fields)
}
