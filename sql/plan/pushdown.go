package plan

import "slices"

// pushdown carries facts from filters down to the scans that they narrow.
type pushdown struct {
	// readers holds what each reader of a CTE knows about its rows.
	readers map[*CTE][]*fact
	// done holds the subqueries visited, since an alias can put one in several places.
	done map[Node]bool
}

func pushPredicates(root Node) {
	(&pushdown{readers: map[*CTE][]*fact{}, done: map[Node]bool{}}).push(root, nil)
}

func (p *pushdown) pushSubqueries(exprs []Expr) {
	for _, e := range exprs {
		Inspect(e, func(e Expr) bool {
			if subquery, ok := e.(*Subquery); ok && !p.done[subquery.Query] {
				p.done[subquery.Query] = true
				p.push(subquery.Query, nil)
			}
			return true
		})
	}
}

func (p *pushdown) push(n Node, known *fact) {
	inputs, exprs := Parts(n)
	p.pushSubqueries(exprs)
	switch n := n.(type) {
	case *Scan:
		if known = known.placedAs(n.Cols, n.Cols); known != nil {
			n.Predicate = known.predicate(n, known.placesAmong(n.Cols))
		}
	case *Filter:
		p.push(n.Input, combine(And, known, factOf(n.Cond, true)))
	case *Project:
		if slices.ContainsFunc(exprs, func(e Expr) bool { return Contains(e, IsWindow) }) {
			known = nil
		}
		p.push(n.Input, known.through(n.Items))
	case *Aggregate:
		if n.Sets != nil {
			known = nil
		}
		p.push(n.Input, known.through(n.Keys))
	case *Join:
		p.pushJoins(n, known)
	case *SetOp:
		for _, input := range n.Inputs {
			p.push(input, known.placedAs(n.Cols, input.Columns()))
		}
	case *CTERef:
		p.readers[n.CTE] = append(p.readers[n.CTE], known.placedAs(n.Cols, n.CTE.Query.Columns()))
	case *With:
		p.pushWith(n, known)
	case *Distinct, *Sort, *Expand:
		p.push(inputs[0], known)
	default:
		for _, input := range inputs {
			p.push(input, nil)
		}
	}
}

func (p *pushdown) pushWith(n *With, known *fact) {
	p.push(n.Input, known)
	for _, cte := range slices.Backward(n.CTEs) {
		if cte.Step != nil {
			p.push(cte.Step, nil)
			p.push(cte.Query, nil)
		} else {
			p.push(cte.Query, combine(Or, p.readers[cte]...))
		}
	}
}
