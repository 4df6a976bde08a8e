package binder

import (
	"strconv"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func (b *Binder) query(q *ast.Query, s *scope) relation {
	// Inside a query, a scripting variable needs its colon.
	defer func(local func([]string) *plan.Const) { b.Local = local }(b.Local)
	b.Local = nil
	s, ctes := b.with(q.With, s)
	var r relation
	if sel, ok := q.Body.(*ast.Select); ok {
		r = b.selectQuery(sel, q.OrderBy, s)
	} else if r = b.body(q.Body, s); q.OrderBy != nil {
		r.node = &plan.Sort{Input: r.node, Keys: b.orderBy(q.OrderBy, r.columns, s.child(r.columns).in("order by clause", 0))}
	}
	if q.Limit != nil || q.Offset != nil {
		r.node = &plan.Limit{Input: r.node, Count: b.rowCount(q.Limit, s), Offset: max(b.rowCount(q.Offset, s), 0)}
	}
	return withCTEs(r, ctes)
}

func (b *Binder) body(body ast.QueryBody, s *scope) relation {
	switch body := body.(type) {
	case *ast.Query:
		return b.query(body, s)
	case *ast.SetOp:
		return b.setOp(body, s)
	case *ast.Values:
		return b.values(body, s)
	default:
		return b.selectQuery(body.(*ast.Select), nil, s)
	}
}

// rowCount evaluates a count of rows. It is -1 if absent, NULL or empty.
func (b *Binder) rowCount(e ast.Expr, s *scope) int64 {
	if e == nil {
		return -1
	}
	given := b.constant(e, s)
	if given.Value == nil || given.Value == "" {
		return -1
	}
	number, _ := given.Value.(value.Decimal)
	var err error
	if text, ok := given.Value.(string); ok {
		number, err = value.ParseDecimal(text)
	}
	count, whole := number.Int64()
	if err != nil || !whole || count < 0 || given.Typ.Kind != types.Number && given.Typ.Kind != types.Varchar {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Invalid row count '%s': it must be a whole number that is not negative.", value.Format(given.Value, given.Typ, b.Env.Settings)))
	}
	return count
}

func (b *Binder) values(e *ast.Values, outer *scope) relation {
	s := outer.child(nil).in("a VALUES clause", 0)
	node := &plan.Values{Rows: make([][]plan.Expr, len(e.Rows))}
	for i, row := range e.Rows {
		if node.Rows[i] = b.exprs(row, s); len(node.Rows[i]) != len(node.Rows[0]) {
			fail(sqlerr.InvalidStatement.At(row[0].Pos(), "Every row of a VALUES clause must have %d values.", len(node.Rows[0])))
		}
	}
	columns := make([]column, len(node.Rows[0]))
	cells := make([]plan.Expr, len(node.Rows))
	for j := range columns {
		for i, row := range node.Rows {
			cells[i] = row[j]
		}
		converted, common, err := b.Env.Unify(cells...)
		check(err, e)
		for i, row := range node.Rows {
			row[j] = converted[i]
		}
		node.Cols = append(node.Cols, b.Env.NewColumn(common))
		columns[j] = column{name: "COLUMN" + strconv.Itoa(j+1), expr: node.Cols[j]}
	}
	return relation{node, columns}
}
