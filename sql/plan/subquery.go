package plan

import "slices"

// Each level of a nested statement asks these questions of all that it holds.
// So Lets and Subqueries keep their answers, and no part is searched twice.

// HasSubquery reports whether e or any operand within it is a query.
func HasSubquery(e Expr) bool {
	switch e := e.(type) {
	case *Subquery:
		return true
	case *Lambda:
		return false
	case *Let:
		return e.Repeats() || slices.ContainsFunc(e.Values, HasSubquery)
	}
	return slices.ContainsFunc(Operands(e), func(operand *Expr) bool { return HasSubquery(*operand) })
}

// Repeats reports whether the body has a subquery. An engine may have no way
// to name a value for one, and then repeats the value wherever it is used.
func (e *Let) Repeats() bool {
	if e.repeats == nil {
		e.repeats = new(HasSubquery(e.Body))
	}
	return *e.repeats
}

// Outer returns the OuterColumns of the query.
func (e *Subquery) Outer() []*Column {
	if e.outer == nil {
		e.outer = new(OuterColumns(e.Query))
	}
	return *e.outer
}

// OuterColumns returns the columns that a query reads and does not produce.
func OuterColumns(query Node) []*Column {
	var read []*Column
	own := ColumnSet{}
	var visit func(Node)
	visit = func(n Node) {
		switch n := n.(type) {
		case *Scan, *Values, *Project, *Aggregate, *SetOp, *CTERef:
			own.Add(n.Columns())
		case *Expand:
			own.Add(n.Cols)
			own[n.Seq] = true
		}
		inputs, exprs := Parts(n)
		for _, input := range inputs {
			visit(input)
		}
		for _, e := range exprs {
			Inspect(e, func(e Expr) bool {
				own.AddBound(e)
				switch e := e.(type) {
				case *Column:
					read = append(read, e)
				case *Subquery:
					read = append(read, e.Outer()...)
				}
				return true
			})
		}
	}
	visit(query)
	var outer []*Column
	for _, c := range read {
		if !own[c] {
			outer, own[c] = append(outer, c), true
		}
	}
	return outer
}
