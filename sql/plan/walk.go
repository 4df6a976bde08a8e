package plan

import (
	"fmt"
	"slices"
)

// Operands returns the places in e that hold its direct operands. A subquery's
// own query is not among them.
func Operands(e Expr) []*Expr {
	switch e := e.(type) {
	case *Column, *Const, *NextValue, *Fail:
		return nil
	case *Cast:
		return []*Expr{&e.Arg}
	case *Lambda:
		return []*Expr{&e.Body}
	case *Let:
		return append(places(e.Values), &e.Body)
	case *Subquery:
		return places(e.Operands)
	case *Case:
		var operands []*Expr
		for i := range e.Whens {
			operands = append(operands, &e.Whens[i].Cond, &e.Whens[i].Then)
		}
		return append(operands, &e.Else)
	case *Call:
		operands := append(places(e.Args), keyPlaces(e.WithinGroup)...)
		if e.Over != nil {
			operands = slices.Concat(operands, places(e.Over.Partition), keyPlaces(e.Over.Order))
		}
		return operands
	}
	panic(fmt.Sprintf("plan: unknown expression %T", e))
}

// Parts returns a node's inputs and its own expressions.
func Parts(n Node) (inputs []Node, exprs []Expr) {
	switch n := n.(type) {
	case *Scan, *Generate, *CTERef:
		return nil, nil
	case *Values:
		return nil, slices.Concat(n.Rows...)
	case *Filter:
		return []Node{n.Input}, []Expr{n.Cond}
	case *Project:
		return []Node{n.Input}, itemExprs(n.Items)
	case *Join:
		return []Node{n.Left, n.Right}, slices.DeleteFunc([]Expr{n.On, n.Closest}, func(e Expr) bool { return e == nil })
	case *Aggregate:
		return []Node{n.Input}, append(itemExprs(n.Keys), itemExprs(n.Calls)...)
	case *Distinct:
		return []Node{n.Input}, nil
	case *Sort:
		for _, key := range n.Keys {
			exprs = append(exprs, key.Expr)
		}
		return []Node{n.Input}, exprs
	case *Limit:
		return []Node{n.Input}, nil
	case *Sample:
		return []Node{n.Input}, nil
	case *SetOp:
		return n.Inputs, nil
	case *Expand:
		return []Node{n.Input}, []Expr{n.Call}
	case *With:
		for _, cte := range n.CTEs {
			inputs = append(inputs, cte.Query)
			if cte.Step != nil {
				inputs = append(inputs, cte.Step)
			}
		}
		return append(inputs, n.Input), nil
	}
	panic(fmt.Sprintf("plan: unknown node %T", n))
}

// Inspect calls visit for e and, where it returns true, for the operands within.
func Inspect(e Expr, visit func(Expr) bool) {
	if visit(e) {
		for _, operand := range Operands(e) {
			Inspect(*operand, visit)
		}
	}
}

// Contains reports whether match is true of e or of any operand within it.
func Contains(e Expr, match func(Expr) bool) bool {
	return match(e) || slices.ContainsFunc(Operands(e), func(operand *Expr) bool { return Contains(*operand, match) })
}

// IsWindow reports whether e is a call with OVER.
func IsWindow(e Expr) bool {
	call, ok := e.(*Call)
	return ok && call.Over != nil
}

// IsSubquery reports whether e is a query used as a value.
func IsSubquery(e Expr) bool {
	_, ok := e.(*Subquery)
	return ok
}

// IsConst reports whether e is known while compiling.
func IsConst(e Expr) bool {
	_, ok := e.(*Const)
	return ok
}

// Walk calls visit for n and every node under it, those of subqueries included.
func Walk(n Node, visit func(Node)) {
	visit(n)
	inputs, exprs := Parts(n)
	for _, input := range inputs {
		Walk(input, visit)
	}
	for _, e := range exprs {
		Inspect(e, func(e Expr) bool {
			if subquery, ok := e.(*Subquery); ok {
				Walk(subquery.Query, visit)
			}
			return true
		})
	}
}

// Replace returns a copy of e in which each outermost part that replace answers
// for, with a non-nil result, is that result.
func Replace(e Expr, replace func(Expr) Expr) Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	e = shallowCopy(e)
	for _, operand := range Operands(e) {
		*operand = Replace(*operand, replace)
	}
	return e
}

// shallowCopy returns an expression whose operand places are not shared with e.
func shallowCopy(e Expr) Expr {
	switch e := e.(type) {
	case *Cast:
		return new(*e)
	case *Lambda:
		return new(*e)
	case *Let:
		return &Let{Columns: e.Columns, Values: slices.Clone(e.Values), Body: e.Body}
	case *Subquery:
		c := *e
		c.Operands = slices.Clone(e.Operands)
		return &c
	case *Case:
		return &Case{Whens: slices.Clone(e.Whens), Else: e.Else, Typ: e.Typ}
	case *Call:
		c := *e
		c.Args, c.WithinGroup = slices.Clone(e.Args), slices.Clone(e.WithinGroup)
		if e.Over != nil {
			c.Over = &Window{Partition: slices.Clone(e.Over.Partition), Order: slices.Clone(e.Over.Order), Frame: e.Over.Frame}
		}
		return &c
	}
	return e
}

func places(exprs []Expr) []*Expr {
	result := make([]*Expr, len(exprs))
	for i := range exprs {
		result[i] = &exprs[i]
	}
	return result
}

func keyPlaces(keys []SortKey) []*Expr {
	result := make([]*Expr, len(keys))
	for i := range keys {
		result[i] = &keys[i].Expr
	}
	return result
}

func itemExprs(items []Item) []Expr {
	exprs := make([]Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return exprs
}
