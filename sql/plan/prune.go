package plan

import "slices"

// Prepare makes a plan ready to emit. It drops the columns and CTEs that nothing
// uses, gives each Scan its Predicate, and returns the scans that remain.
func Prepare(root Node) []*Scan {
	u := &usage{used: ColumnSet{}, placed: ColumnSet{}, read: map[*CTE]bool{}}
	u.used.Add(root.Columns())
	u.prune(root)

	var scans []*Scan
	seen := map[*Scan]bool{}
	Walk(root, func(n Node) {
		if scan, ok := n.(*Scan); ok && !seen[scan] {
			scans, seen[scan] = append(scans, scan), true
		}
	})
	if slices.ContainsFunc(scans, func(scan *Scan) bool { return scan.Source == nil }) {
		pushPredicates(root)
		limitScans(root)
	}
	return scans
}

// usage is what the nodes visited so far need. A node is visited after all that
// can refer to its columns: parents first, a join's right side before its left,
// and a CTE after its readers.
type usage struct {
	used ColumnSet
	// placed columns are read by position, so an unused one must still be there.
	placed ColumnSet
	read   map[*CTE]bool
}

func (u *usage) mark(exprs ...Expr) {
	for _, e := range exprs {
		Inspect(e, func(e Expr) bool {
			switch e := e.(type) {
			case *Column:
				u.used[e] = true
			case *Subquery:
				u.used.Add(e.Query.Columns())
				u.prune(e.Query)
				e.outer = nil
			}
			return true
		})
	}
}

// pass records that the columns inner are read by position as outer.
func (u *usage) pass(outer, inner []*Column) {
	for i, c := range inner {
		u.placed[c] = true
		u.used[c] = u.used[c] || u.used[outer[i]]
	}
}

func (u *usage) needs(c *Column) bool { return u.used[c] || u.placed[c] }

func (u *usage) prune(n Node) {
	switch n := n.(type) {
	case *Scan:
		u.pruneScan(n)
	case *Project:
		n.Items = u.pruneItems(n.Items)
	case *Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(call Item) bool { return !u.needs(call.Column) })
	case *Distinct:
		u.used.Add(n.Columns())
	case *Expand:
		if n.Seq != nil && !u.needs(n.Seq) {
			n.Seq = nil
		}
		n.Unread = ColumnSet{}
		for _, c := range n.Cols {
			n.Unread[c] = !u.needs(c)
		}
	case *SetOp:
		if n.Kind != UnionAll {
			u.used.Add(n.Cols)
		}
		for _, input := range n.Inputs {
			u.pass(n.Cols, input.Columns())
		}
	case *CTERef:
		u.read[n.CTE] = true
		u.pass(n.Cols, n.CTE.Query.Columns())
	case *With:
		u.pruneWith(n)
		return
	}
	inputs, exprs := Parts(n)
	u.mark(exprs...)
	for _, input := range slices.Backward(inputs) {
		u.prune(input)
	}
}

func (u *usage) pruneScan(n *Scan) {
	var columns []*Column
	var ordinals []int
	for i, c := range n.Cols {
		if u.needs(c) {
			columns, ordinals = append(columns, c), append(ordinals, n.Ordinals[i])
		}
	}
	n.Cols, n.Ordinals = columns, ordinals
}

func (u *usage) pruneItems(items []Item) []Item {
	kept := make([]Item, 0, len(items))
	for _, item := range items {
		switch {
		case u.used[item.Column] || u.placed[item.Column] && item.Expr == item.Column:
			kept = append(kept, item)
		case u.placed[item.Column]:
			kept = append(kept, Item{Column: item.Column, Expr: &Const{Typ: item.Column.Typ}})
		}
	}
	return kept
}

func (u *usage) pruneWith(n *With) {
	u.prune(n.Input)
	for _, cte := range slices.Backward(n.CTEs) {
		if !u.read[cte] {
			continue
		}
		if cte.Step != nil {
			u.used.Add(cte.Query.Columns())
			u.used.Add(cte.Step.Columns())
			u.prune(cte.Step)
		}
		u.prune(cte.Query)
	}
	n.CTEs = slices.DeleteFunc(n.CTEs, func(cte *CTE) bool { return !u.read[cte] })
}
