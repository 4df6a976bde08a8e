package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
)

// chain returns the operands of a run of one associative operator, so that a long run makes a flat plan.
func chain(e *ast.Binary) []ast.Expr {
	operands := []ast.Expr{e.Right}
	left := e.Left
	for {
		next, ok := left.(*ast.Binary)
		if !ok || next.Op != e.Op {
			break
		}
		operands, left = append(operands, next.Right), next.Left
	}
	operands = append(operands, left)
	slices.Reverse(operands)
	return operands
}

// chains are calls that a flattened run may begin with: a || b || c was written as (a || b) || c.
type chains []*plan.Call

func chainsAmong(exprs []plan.Expr) (found chains) {
	for _, e := range exprs {
		if call, ok := e.(*plan.Call); ok && len(call.Args) > 1 && slices.Contains([]string{"CONCAT", "AND", "OR"}, call.Name) {
			found = append(found, call)
		}
	}
	// The longest leaves the fewest operands to be accounted for.
	slices.SortStableFunc(found, func(a, b *plan.Call) int { return len(b.Args) - len(a.Args) })
	return found
}

// regroup returns e with one of the chains in place of its first operands, or nil if it begins with none.
func (c chains) regroup(e plan.Expr) plan.Expr {
	call, ok := e.(*plan.Call)
	if !ok {
		return nil
	}
	for _, head := range c {
		if n := len(head.Args); head.Name == call.Name && n < len(call.Args) && slices.EqualFunc(head.Args, call.Args[:n], plan.Equal) {
			regrouped := *call
			regrouped.Args = append([]plan.Expr{head}, call.Args[n:]...)
			return &regrouped
		}
	}
	return nil
}
