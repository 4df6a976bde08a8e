package functions

import (
	"slices"

	"github.com/firn-sql/firn/sql/plan"
)

// Once calls body with an expression for each of values that it may use many
// times, while each is evaluated once.
func (e *Env) Once(values []plan.Expr, body func([]plan.Expr) plan.Expr) plan.Expr {
	let := &plan.Let{}
	names := slices.Clone(values)
	for i, v := range values {
		if !isCheap(v) {
			column := e.NewColumn(v.Type())
			let.Columns, let.Values, names[i] = append(let.Columns, column), append(let.Values, v), column
		}
	}
	let.Body = body(names)
	if let.Columns == nil {
		return let.Body
	}
	e.liftSubqueries(let)
	return let
}

// liftSubqueries moves the subqueries of a Let's body among its values, unless they read what the
// Let or its body binds. An emitter must repeat the values of a Let whose body keeps one.
func (e *Env) liftSubqueries(let *plan.Let) {
	if !plan.HasSubquery(let.Body) {
		return
	}
	bound := plan.SetOf(let.Columns)
	var lift func(plan.Expr) plan.Expr
	lift = func(x plan.Expr) plan.Expr {
		bound.AddBound(x)
		if inner, ok := x.(*plan.Let); ok && !inner.Repeats() {
			// Its body has been through this already, and need not be copied again.
			values := make([]plan.Expr, len(inner.Values))
			for i, v := range inner.Values {
				values[i] = plan.Replace(v, lift)
			}
			return &plan.Let{Columns: inner.Columns, Values: values, Body: inner.Body}
		}
		subquery, ok := x.(*plan.Subquery)
		if !ok || bound.Feeds(subquery) || bound.HasAny(subquery.Outer()) {
			return nil
		}
		column := e.NewColumn(subquery.Typ)
		let.Columns, let.Values = append(let.Columns, column), append(let.Values, subquery)
		return column
	}
	let.Body = plan.Replace(let.Body, lift)
}

// isCheap reports whether e is small and steady enough to be written twice, and in any clause.
func isCheap(e plan.Expr) bool {
	size := 0
	return !plan.Contains(e, func(e plan.Expr) bool {
		size++
		return size > 4 || plan.IsSubquery(e) || IsVolatile(e) || IsAggregate(e) || plan.IsWindow(e)
	})
}
