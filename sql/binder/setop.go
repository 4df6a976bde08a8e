package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

func (b *Binder) setOp(e *ast.SetOp, s *scope) relation {
	kind := map[string]plan.SetKind{"UNION": plan.Union, "INTERSECT": plan.Intersect, "EXCEPT": plan.Except}[e.Op]
	if e.All {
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
			fail(branchWidth(at, width, len(input.columns), i+1))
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

func branchWidth(at ast.Node, want, got, branch int) error {
	return sqlerr.SetOperationWidth.At(at.Pos(),
		"invalid number of result columns for set operator input branches, expected %d, got %d in branch %d", want, got, branch)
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
