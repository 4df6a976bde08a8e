package metadata

import (
	"cmp"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/types"
)

// The options of routines, as the parser names them.
const (
	Strict     = "STRICT"
	Immutable  = "IMMUTABLE"
	Memoizable = "MEMOIZABLE"
	ExecuteAs  = "EXECUTE AS"
)

// Routine describes a function or a procedure.
type Routine struct {
	*account.Object
	*account.Routine
}

// RoutineOf returns the description of an object of FunctionKind or ProcedureKind.
func RoutineOf(object *account.Object) Routine {
	return Routine{object, object.Spec.(*account.Routine)}
}

// Is reports whether a flag such as Strict is set.
func (r Routine) Is(flag string) bool { return r.Options[flag] == "true" }

// Rights is a procedure's EXECUTE AS: "OWNER" or "CALLER".
func (r Routine) Rights() string { return cmp.Or(r.Options[ExecuteAs], "OWNER") }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// SpellParams lists the parameters in parentheses.
func (r Routine) SpellParams(spell func(account.RoutineParam) string) string {
	params := make([]string, len(r.Params))
	for i, param := range r.Params {
		params[i] = spell(param)
	}
	return "(" + strings.Join(params, ", ") + ")"
}

// SpellReturns spells what follows RETURNS.
func (r Routine) SpellReturns(spell func(types.Type) string) string {
	if r.Returns != nil {
		return spell(*r.Returns)
	}
	columns := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		columns[i] = ast.QuoteIdent(c.Name) + " " + spell(c.Type)
	}
	return "TABLE (" + strings.Join(columns, ", ") + ")"
}

func (r Routine) signature() string {
	return r.SpellParams(func(p account.RoutineParam) string { return ast.QuoteIdent(p.Name) + " " + account.UnsizedName(p.Type) })
}

func (r Routine) volatility() string { return cmp.Or(when(r.Is(Immutable), Immutable), "VOLATILE") }

// AddCells completes the routine's row of SHOW FUNCTIONS or SHOW PROCEDURES.
func (r Routine) AddCells(row show.Row) {
	params := r.SpellParams(func(p account.RoutineParam) string {
		return when(p.Out, "OUT ") + when(p.Default != "", "DEFAULT ") + account.UnsizedName(p.Type)
	})
	row["arguments"] = r.Name + params + " RETURN " + r.SpellReturns(account.UnsizedName)
	row["min_num_arguments"], row["max_num_arguments"] = r.Required(), len(r.Params)
	row["description"] = cmp.Or(r.Comment, "user-defined "+strings.ToLower(r.Kind.Name))
	row["catalog_name"], row["is_table_function"] = row["database_name"], show.YN(r.Returns == nil)
	row["is_secure"], row["is_memoizable"] = show.YN(r.Is(Secure)), show.YN(r.Is(Memoizable))
}

// Properties returns the rows of DESCRIBE, each with a property and a value.
func (r Routine) Properties() []show.Row {
	var rows []show.Row
	add := func(property, text string) { rows = append(rows, show.Row{"property": property, "value": text}) }
	add("signature", r.signature())
	add("returns", r.SpellReturns(types.Type.String))
	add("language", "SQL")
	if r.Kind == account.ProcedureKind {
		add("null handling", cmp.Or(when(r.Is(Strict), "RETURNS NULL"), "CALLED")+" ON NULL INPUT")
		add("volatility", r.volatility())
		add("execute as", r.Rights())
	}
	add("body", r.Body)
	return rows
}

func init() {
	const returned = `ARGUMENT_SIGNATURE, DATA_TYPE, CHARACTER_MAXIMUM_LENGTH:number, CHARACTER_OCTET_LENGTH:number,
		NUMERIC_PRECISION:number, NUMERIC_PRECISION_RADIX:number, NUMERIC_SCALE:number, `
	defineView("FUNCTIONS", "FUNCTION_CATALOG, FUNCTION_SCHEMA, FUNCTION_NAME, FUNCTION_OWNER, "+returned+
		`FUNCTION_LANGUAGE=SQL, FUNCTION_DEFINITION, VOLATILITY, IS_NULL_CALL, IS_SECURE, CREATED:time, LAST_ALTERED:time, COMMENT,
		IS_EXTERNAL=NO, API_INTEGRATION, CONTEXT_HEADERS, MAX_BATCH_ROWS:number, REQUEST_TRANSLATOR, RESPONSE_TRANSLATOR, COMPRESSION,
		IMPORTS, HANDLER, TARGET_PATH, RUNTIME_VERSION, PACKAGES, INSTALLED_PACKAGES, IS_MEMOIZABLE, IS_DATA_METRIC=NO, IS_AGGREGATE=NO`,
		each(account.FunctionKind, "FUNCTION", routineCells))
	defineView("PROCEDURES", "PROCEDURE_CATALOG, PROCEDURE_SCHEMA, PROCEDURE_NAME, PROCEDURE_OWNER, "+returned+
		"PROCEDURE_LANGUAGE=SQL, PROCEDURE_DEFINITION, CREATED:time, LAST_ALTERED:time, COMMENT, EXTERNAL_ACCESS_INTEGRATIONS, SECRETS",
		each(account.ProcedureKind, "PROCEDURE", routineCells))
}

func routineCells(_ Request, object *account.Object, row show.Row) {
	r := RoutineOf(object.Masked())
	if r.Returns != nil {
		addType(row, *r.Returns)
	}
	row["ARGUMENT_SIGNATURE"], row["DATA_TYPE"], row[r.Kind.Name+"_DEFINITION"] = r.signature(), r.SpellReturns(types.Type.String), r.Body
	row["VOLATILITY"], row["IS_NULL_CALL"], row["IS_MEMOIZABLE"] = r.volatility(), show.YesNo(!r.Is(Strict)), show.YesNo(r.Is(Memoizable))
}
