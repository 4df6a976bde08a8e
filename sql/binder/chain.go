package binder

import (
	"cmp"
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
// They are kept as a tree of their beginnings, with a root for each operator.
type chains struct {
	roots    map[string]*link
	operands plan.List
}

// link is a beginning that some chains share.
type link struct {
	// call is the chain that ends here, if any.
	call *plan.Call
	// next holds the longer beginnings, by the index of the operand that follows.
	next map[int]*link
}

func chainsAmong(exprs []plan.Expr) (c chains) {
	for _, e := range exprs {
		if call, ok := e.(*plan.Call); ok && len(call.Args) > 1 && slices.Contains([]string{"CONCAT", "AND", "OR"}, call.Name) {
			at := linkOf(&c.roots, call.Name)
			for _, arg := range call.Args {
				at = linkOf(&at.next, c.operands.Intern(arg))
			}
			at.call = cmp.Or(at.call, call)
		}
	}
	return c
}

// linkOf returns the link of a key, adding one if there is none.
func linkOf[K comparable](links *map[K]*link, key K) *link {
	if *links == nil {
		*links = map[K]*link{}
	}
	if (*links)[key] == nil {
		(*links)[key] = &link{}
	}
	return (*links)[key]
}

// regroup returns e with one of the chains in place of its first operands, or nil if it begins with none.
func (c *chains) regroup(e plan.Expr) plan.Expr {
	call, ok := e.(*plan.Call)
	if !ok {
		return nil
	}
	// The longest leaves the fewest operands to be accounted for.
	var head *plan.Call
	for i, at := 0, c.roots[call.Name]; at != nil && i < len(call.Args); i++ {
		head, at = cmp.Or(at.call, head), at.next[c.operands.Index(call.Args[i])]
	}
	if head == nil {
		return nil
	}
	regrouped := *call
	regrouped.Args = append([]plan.Expr{head}, call.Args[len(head.Args):]...)
	return &regrouped
}
