package duckdb

import (
	"fmt"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/value"
)

// expr returns SQL of x's physical type that needs no parentheses around it.
func (e *emitter) expr(x plan.Expr) string { return e.out.SetAside(e.lowered(x)) }

func (e *emitter) lowered(x plan.Expr) string {
	switch x := x.(type) {
	case *plan.Column:
		if sql, ok := e.bound[x]; ok {
			return sql
		}
		return columnName(x)
	case *plan.Const:
		return lower.Literal(x.Value, x.Typ)
	case *plan.Cast:
		if x.Try {
			return e.out.TryCast(e.expr(x.Arg), x.Arg.Type(), x.Typ)
		}
		return e.out.CastFor(x.Context, e.expr(x.Arg), x.Arg.Type(), x.Typ)
	case *plan.Fail:
		return lower.As(lower.Raise(x.Err), x.Typ)
	case *plan.Case:
		var sql strings.Builder
		for _, when := range x.Whens {
			sql.WriteString(" WHEN " + e.expr(when.Cond) + " THEN " + e.expr(when.Then))
		}
		return "(CASE" + sql.String() + " ELSE " + e.expr(x.Else) + " END)"
	case *plan.Call:
		return e.nestedCall(x)
	case *plan.Subquery:
		return e.subquery(x)
	case *plan.Let:
		return e.let(x)
	case *plan.NextValue:
		return e.out.Call(&lower.Kernel{Result: x.Type(), Volatile: true, Row: func([]value.Value) (value.Value, error) { return x.Next() }})
	}
	panic(fmt.Sprintf("duckdb: unknown expression %T", x))
}

func (e *emitter) exprs(list []plan.Expr) []string {
	sql := make([]string, len(list))
	for i, x := range list {
		sql[i] = e.expr(x)
	}
	return sql
}

func (e *emitter) key(x plan.Expr) string { return e.out.Key(e.expr(x), x.Type()) }

// maxVisibleDepth is how much of a deep expression the engine may search for
// repeated parts. The search is cubic in the depth, and does not enter a lambda.
const maxVisibleDepth = 32

func (e *emitter) nestedCall(call *plan.Call) string {
	e.callDepth++
	sql := e.call(call)
	e.callDepth--
	if e.callDepth != maxVisibleDepth {
		return sql
	}
	// A lambda may hold no subquery or window, and may be evaluated once for many rows.
	if whole := e.out.Restore(sql); strings.Contains(whole, "SELECT") || strings.Contains(whole, " OVER") ||
		plan.Contains(call, func(x plan.Expr) bool { return functions.IsVolatile(x) || functions.IsAggregate(x) }) {
		return sql
	}
	return "invoke(lambda " + e.out.Name() + ": " + sql + ", true)"
}

func (e *emitter) call(call *plan.Call) string {
	if call.Name == "IN" {
		if sql := e.longList(call); sql != "" {
			return sql
		}
	}
	if call.Name == "OR" && len(call.Args) > maxLiterals {
		call = gatherEqualities(call)
	}
	if like := negatedLike(call); like != nil {
		// The engine expects NOT (x LIKE y) to keep few rows, and plans joins by that.
		return "(" + e.expr(like.Args[0]) + " NOT " + like.Name + " " + e.expr(like.Args[1]) + ")"
	}
	if e.shortens(call) {
		return lower.As(e.short(call), call.Typ)
	}
	call = functions.JoinSteps(call)
	l := &functions.Lowering{Call: &functions.Call{Call: call, Env: e.env}, Out: e.out, OrderBy: e.sortKeys(call.WithinGroup)}
	if column, path := functions.PathInColumn(call); column != nil {
		l.Extracted = e.extracted[columnPath{column, path}]
	}
	for _, arg := range call.Args {
		if lambda, ok := arg.(*plan.Lambda); ok {
			for _, param := range lambda.Params {
				e.bound[param] = e.out.Name()
				l.LambdaParams = append(l.LambdaParams, e.bound[param])
			}
			l.SQL = append(l.SQL, e.lambdaBody(lambda.Body))
			continue
		}
		if call.Name == "SUM" && e.shortens(arg) {
			// DuckDB's total has 38 digits, however few its terms have.
			l.SQL = append(l.SQL, e.short(arg))
			continue
		}
		l.SQL = append(l.SQL, e.expr(arg))
	}
	if call.Over != nil {
		l.Window = e.window(call.Over)
	}
	return l.Lower()
}

// negatedLike returns the LIKE or ILIKE that call negates, if it has no escape character or collation.
func negatedLike(call *plan.Call) *plan.Call {
	if call.Name != "NOT" {
		return nil
	}
	like, isCall := call.Args[0].(*plan.Call)
	if !isCall || like.Name != "LIKE" && like.Name != "ILIKE" || like.Args[0].Type().Collation+like.Args[1].Type().Collation != "" {
		return nil
	}
	if escape, known := like.Args[2].(*plan.Const); !known || escape.Value != "" {
		return nil
	}
	return like
}

func (e *emitter) let(let *plan.Let) string {
	bind := func(names []string) {
		for i, c := range let.Columns {
			e.bound[c] = names[i]
		}
	}
	if let.Repeats() {
		bind(e.exprs(let.Values))
		return e.expr(let.Body)
	}
	return e.out.Let(e.exprs(let.Values), func(names []string) string {
		bind(names)
		return e.lambdaBody(let.Body)
	})
}

func (e *emitter) lambdaBody(body plan.Expr) string {
	defer func(outer bool) { e.inLambda = outer }(e.inLambda)
	e.inLambda = true
	return e.expr(body)
}

func (e *emitter) subquery(x *plan.Subquery) string {
	b := e.relation(x.Query)
	switch x.Kind {
	case plan.Scalar:
		return "(" + b.sql() + ")"
	case plan.Exists:
		return e.exists(x, b)
	}
	if len(x.Operands) > 1 && x.Outer() != nil {
		return e.correlatedRowIn(x.Operands, b)
	}
	if hasKeys(b.columns) {
		b = b.upTo(stageWhere).selecting(e.keys(b.columns))
	}
	operands := make([]string, len(x.Operands))
	for i, operand := range x.Operands {
		operands[i] = e.key(operand)
	}
	comparison := x.Op + " ALL"
	if x.Kind == plan.Any {
		comparison = x.Op + " ANY"
	}
	return fmt.Sprintf("((%s) %s (%s))", commas(operands), comparison, b.sql())
}

// correlatedRowIn is (a, b) IN (query) for a correlated query, which DuckDB refuses.
func (e *emitter) correlatedRowIn(operands []plan.Expr, query *block) string {
	equalities := e.keys(query.columns)
	for i, operand := range operands {
		equalities[i] += " = " + e.key(operand)
	}
	match := e.out.Name()
	matches := query.upTo(stageWhere).selecting([]string{strings.Join(equalities, " AND ") + " AS " + match})
	return fmt.Sprintf("(SELECT CASE WHEN bool_or(%s) THEN true WHEN count(%[1]s) = count(*) THEN false END FROM (%s))", match, matches.sql())
}
