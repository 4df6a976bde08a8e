package binder

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// pivot groups by the columns that it does not mention, with one aggregate for each value.
func (b *Binder) pivot(e *ast.Pivot, f fromScope) relation {
	source := b.tableExpr(e.Source, f)
	s := f.outer.child(source.columns).in("a PIVOT clause", 0)
	key := b.expr(e.For, s)
	function := builtin(b.name(e.Aggregate.Name))
	if function == nil || function.Kind != functions.Aggregate || e.Aggregate.Over != nil {
		fail(sqlerr.InvalidStatement.At(e.Aggregate.Pos(), "PIVOT takes an aggregate function."))
	}
	args := b.arguments(e.Aggregate, function, s)
	if len(args) == 0 {
		args = []plan.Expr{functions.Bool(true)}
	}

	groups := &grouping{}
	var columns []column
	mentioned := partsOf(append([]plan.Expr{key}, args...)...)
	for _, c := range s.visible(nil, e) {
		if !mentioned[c.expr] {
			groups.keys.Intern(c.expr)
			columns = append(columns, c)
		}
	}
	for _, v := range b.pivotValues(e, f) {
		matching := slices.Clone(args)
		matching[0] = b.choice(e, []plan.When{{Cond: b.apply(e, "IS NOT DISTINCT FROM", key, v.expr), Then: args[0]}}, nil)
		cell, err := b.Env.Resolve(&plan.Call{Name: function.Name, Args: matching, Distinct: e.Aggregate.Distinct}, nil)
		check(err, e.Aggregate)
		if e.Default != nil {
			cell = b.apply(e.Default, "COALESCE", cell, b.expr(e.Default, f.outer.child(nil)))
		}
		if !e.AggregateAlias.IsZero() {
			v.name = withSuffix(v.name, "_"+e.AggregateAlias.Name)
		}
		columns = append(columns, column{name: v.name, expr: cell})
	}
	late := make([]clauseExpr, len(columns))
	for i := range columns {
		late[i] = clauseExpr{&columns[i].expr, e, "select"}
	}
	return b.project(b.aggregate(source.node, groups, late, s), columns)
}

// withSuffix extends a pivot column's name, inside the quotes of one that has them.
func withSuffix(name, suffix string) string {
	if open, quoted := strings.CutSuffix(name, "'"); quoted && strings.HasPrefix(name, "'") {
		return open + suffix + "'"
	}
	return name + suffix
}

// maxPivotValues bounds the columns that a dynamic PIVOT makes.
const maxPivotValues = 10_000

// pivotValues returns each value of the IN list, named as its column will be.
func (b *Binder) pivotValues(e *ast.Pivot, f fromScope) []column {
	var values []column
	for _, item := range e.Values {
		v := b.constant(item.Expr, f.outer)
		name := item.Alias.Name
		if item.Alias.IsZero() {
			name = b.pivotName(v)
		}
		values = append(values, column{name: name, expr: v})
	}
	if values != nil {
		return values
	}
	if _, known := b.pivoted[e]; !known {
		b.pivoted[e] = b.queryPivotValues(e, f)
	}
	return b.pivoted[e]
}

// queryPivotValues runs the query that lists the values of a dynamic PIVOT.
func (b *Binder) queryPivotValues(e *ast.Pivot, f fromScope) (values []column) {
	query := b.standalone(f.outer, func(s *scope) relation {
		if e.Query != nil {
			return b.query(e.Query, s)
		}
		order := e.AnyOrder
		if order == nil {
			order = []*ast.OrderItem{{Loc: e.Loc, Expr: e.For}}
		}
		return b.selectQuery(&ast.Select{Loc: e.Loc, Items: []*ast.SelectItem{{Expr: e.For}}, From: e.Source, GroupBy: []ast.Expr{e.For}}, order, s)
	})
	if len(query.Fields) != 1 {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "The subquery of a PIVOT must return one column."))
	}
	rows, err := b.Evaluate(query)
	check(err, e)
	seen := map[string]bool{}
	for _, row := range rows {
		v := &plan.Const{Value: row[0], Typ: query.Fields[0].Type}
		if name := b.pivotName(v); !seen[name] {
			seen[name], values = true, append(values, column{name: name, expr: v})
		}
	}
	if len(values) > maxPivotValues {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "PIVOT has more than %d values.", maxPivotValues))
	}
	return values
}

func (b *Binder) pivotName(v *plan.Const) string {
	if v.Value == nil {
		return "NULL"
	}
	text := value.Format(v.Value, v.Typ, b.Env.Settings)
	if v.Typ.IsNumeric() || v.Typ.Kind == types.Boolean {
		return strings.ToUpper(text)
	}
	return "'" + text + "'"
}

// unpivot pairs each row with each listed column's number, and picks the name and value by it.
func (b *Binder) unpivot(e *ast.Unpivot, f fromScope) relation {
	source := b.tableExpr(e.Source, f)
	s := newScope(f.outer.catalog, source.columns)
	listed := map[plan.Expr]bool{}
	number := b.Env.NewColumn(types.NumberOf(18, 0))
	numbers := &plan.Values{Cols: []*plan.Column{number}}
	var names, values []plan.When
	var first column
	for i, item := range e.Columns {
		c := b.selectItem(item, s)
		listed[c.expr] = true
		if i == 0 {
			first = c
		} else if !unpivotTogether(first, c) {
			fail(sqlerr.InvalidStatement.At(item.Pos(), "The type of column '%s' conflicts with the type of other columns in the UNPIVOT list.", c.name))
		}
		index := &plan.Const{Value: value.Int(int64(i)), Typ: number.Typ}
		numbers.Rows = append(numbers.Rows, []plan.Expr{index})
		picked := b.apply(e, "=", number, index)
		names = append(names, plan.When{Cond: picked, Then: functions.Text(c.name)})
		values = append(values, plan.When{Cond: picked, Then: c.expr})
	}
	kept := slices.DeleteFunc(s.visible(nil, e), func(c column) bool { return listed[c.expr] })
	r := b.project(&plan.Join{Left: source.node, Right: numbers}, append(kept,
		column{name: e.Name.Name, expr: b.choice(e, names, nil), notNull: true},
		column{name: e.Value.Name, expr: b.choice(e, values, nil)}))
	if !e.IncludeNulls {
		r.node = filter(r.node, b.apply(e, "IS NOT NULL", r.columns[len(r.columns)-1].expr))
	}
	b.unpivoted.Add(r.node.Columns())
	return r
}

// unpivotTogether reports whether two columns have one type, the lengths of text aside. Only
// stored columns must agree in precision, since Snowflake's for a computed one may not be Firn's.
func unpivotTogether(a, b column) bool {
	x, y := a.expr.Type(), b.expr.Type()
	return x.Kind == y.Kind && x.Scale == y.Scale && (x.Precision == y.Precision || a.origin == nil || b.origin == nil)
}
