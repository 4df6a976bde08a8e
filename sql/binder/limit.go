package binder

import (
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// maxNesting bounds views within views and routines within routines, and so ends a cycle.
const maxNesting = 100

// maxExpansions ends the doubling of views or routines that each use the one before twice.
const maxExpansions = 50_000

// expanding runs bind on the stored text of a view or a routine, and names it in any failure.
func (b *Binder) expanding(kind, name string, bind func()) {
	if b.nesting >= maxNesting {
		fail(sqlerr.ExpansionFailed.New("%s '%s' is defined in terms of itself, or nested more than %d deep.", kind, name, maxNesting))
	}
	if b.expansions++; b.expansions > maxExpansions {
		fail(sqlerr.ExpansionFailed.New("The statement uses views and functions more than %d times, counting those inside others.", maxExpansions))
	}
	// Stored text sees nothing of the statement that uses it.
	outer := b.Context
	b.nesting++
	b.Bind, b.Local, b.Pipe = nil, nil, nil
	var err error
	func() {
		defer catch(&err)
		bind()
	}()
	b.nesting--
	b.Context = outer
	b.proceed()
	switch {
	case sqlerr.ExpansionFailed.Is(err), sqlerr.TooLarge.Is(err):
		fail(err)
	case err != nil:
		fail(sqlerr.ExpansionFailed.New("Failure during expansion of %s '%s': %v", kind, name, err))
	}
}

// maxOperations bounds a plan as an emitter writes it out. Aliases and parameters
// are copied to where they are used, so a short statement can have a huge one.
const maxOperations = 1_000_000

// maxDepth bounds the calls within each other in one expression, such as the terms of a sum.
const maxDepth = 2000

// proceed fails if the statement has been canceled, or has timed out.
func (b *Binder) proceed() {
	if err := b.Env.Interruption(); err != nil {
		fail(err)
	}
}

// copied accounts for one more use of an expression that has been bound already.
func (b *Binder) copied(e plan.Expr) {
	b.copies = bounded(b.copies + b.exprSize(e, 0))
	// A long constant weighs by its size, or one that doubles at each alias would count for nothing.
	const bytesPerOperation = 64
	plan.Inspect(e, func(e plan.Expr) bool {
		if known, ok := e.(*plan.Const); ok {
			b.copies = bounded(b.copies + value.Size(known.Value)/bytesPerOperation)
		}
		return true
	})
}

// measured returns a query, after checking that it is within the limits.
func (b *Binder) measured(query plan.Node) plan.Node {
	b.sizes[query] = b.nodeSize(query)
	return query
}

func (b *Binder) nodeSize(n plan.Node) int {
	if size, known := b.sizes[n]; known && b.repeating == 0 {
		return size
	}
	inputs, exprs := plan.Parts(n)
	size := 1
	for _, input := range inputs {
		size = bounded(size + b.nodeSize(input))
	}
	for _, e := range exprs {
		size = bounded(size + b.exprSize(e, 0))
	}
	return size
}

// exprSize counts the operations in e. Columns and constants are none.
func (b *Binder) exprSize(e plan.Expr, depth int) int {
	if depth > maxDepth {
		fail(sqlerr.NestedTooDeeply(sqlerr.Pos{}))
	}
	size := 1
	switch e := e.(type) {
	case *plan.Column, *plan.Const:
		return b.sizes[e]
	case *plan.Subquery:
		size = b.nodeSize(e.Query)
	case *plan.Let:
		if e.Repeats() {
			for i, c := range e.Columns {
				b.sizes[c] = b.exprSize(e.Values[i], depth+1)
			}
			b.repeating++
			defer func() { b.repeating-- }()
			return b.exprSize(e.Body, depth+1)
		}
	}
	for _, operand := range plan.Operands(e) {
		size = bounded(size + b.exprSize(*operand, depth+1))
	}
	return size
}

func bounded(operations int) int {
	if operations > maxOperations {
		fail(sqlerr.TooLarge.New("The statement has more than %d operations, counting those of an alias, a view or a function at each use. "+
			"Compute what is used often in a subquery or a CTE.", maxOperations))
	}
	return operations
}
