package binder

import (
	"strconv"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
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

func (b *Binder) setOp(e *ast.SetOp, s *scope) relation {
	kind := map[string]plan.SetKind{"UNION": plan.Union, "INTERSECT": plan.Intersect, "EXCEPT": plan.Except}[e.Op]
	if e.All && kind != plan.Union {
		fail(sqlerr.Unsupported(e.Pos(), "%s ALL", e.Op))
	} else if e.All {
		kind = plan.UnionAll
	}
	var inputs []relation
	for _, branch := range branches(e) {
		inputs = append(inputs, b.body(branch, s))
	}
	if e.ByName {
		inputs = b.alignByName(inputs)
	}
	return b.combine(kind, inputs, e)
}

// branches returns the operands of a run of one set operator.
func branches(e *ast.SetOp) []ast.QueryBody {
	if left, ok := e.Left.(*ast.SetOp); ok && left.Op == e.Op && left.All == e.All && left.ByName == e.ByName {
		return append(branches(left), e.Right)
	}
	return []ast.QueryBody{e.Left, e.Right}
}

func (b *Binder) combine(kind plan.SetKind, inputs []relation, at ast.Node) relation {
	width := len(inputs[0].columns)
	for i, input := range inputs {
		if len(input.columns) != width {
			fail(sqlerr.SetOperationWidth.At(at.Pos(),
				"invalid number of result columns for set operator input branches, expected %d, got %d in branch %d", width, len(input.columns), i+1))
		}
	}
	node := &plan.SetOp{Kind: kind}
	columns, common := make([]column, width), make([]types.Type, width)
	for j := range columns {
		cells := make([]plan.Expr, len(inputs))
		for i, input := range inputs {
			cells[i] = input.value(j)
		}
		var err error
		common[j], err = functions.CommonType(cells...)
		check(err, at)
		node.Cols = append(node.Cols, b.Env.NewColumn(common[j]))
		columns[j] = column{name: inputs[0].columns[j].name, expr: node.Cols[j], anyCase: inputs[0].columns[j].anyCase}
	}
	for _, input := range inputs {
		node.Inputs = append(node.Inputs, b.converted(input, common).node)
	}
	return relation{node, columns}
}

// alignByName gives every input the columns of all, in order of first appearance, with NULL for those it lacks.
func (b *Binder) alignByName(inputs []relation) []relation {
	var names []string
	seen := map[string]bool{}
	for _, input := range inputs {
		for _, c := range input.columns {
			if !seen[c.name] {
				names, seen[c.name] = append(names, c.name), true
			}
		}
	}
	for i, input := range inputs {
		columns, own := make([]column, len(names)), newScope(nil, input.columns)
		for j, name := range names {
			columns[j] = column{name: name, expr: functions.Null()}
			if found := own.find([]string{name}, ast.Loc{}); found != nil {
				columns[j] = *found
			}
		}
		inputs[i] = b.project(input.node, columns)
	}
	return inputs
}
