package plan

import (
	"reflect"
	"slices"
)

// Equal reports whether two expressions are the same computation.
func Equal(a, b Expr) bool { return equal(a, b, nil) }

// equal takes the columns that Lets, Lambdas and subqueries have bound so far, paired up.
func equal(a, b Expr, bound map[*Column]*Column) bool {
	if a == b {
		return true
	}
	if reflect.TypeOf(a) != reflect.TypeOf(b) || !a.Type().Equal(b.Type()) {
		return false
	}
	switch a := a.(type) {
	case *Column:
		return bound[a] == b
	case *NextValue:
		return false
	case *Subquery:
		bound = pair(bound, nil, nil)
		if other := b.(*Subquery); a.Kind != other.Kind || a.Op != other.Op || !equalNodes(a.Query, other.Query, bound) {
			return false
		}
	case *Let:
		bound = pair(bound, a.Columns, b.(*Let).Columns)
	case *Lambda:
		bound = pair(bound, a.Params, b.(*Lambda).Params)
	}
	if !slices.EqualFunc(Operands(a), Operands(b), func(x, y *Expr) bool { return equal(*x, *y, bound) }) {
		return false
	}
	switch a.(type) {
	case *Let, *Lambda, *Subquery:
		return true
	}
	return reflect.DeepEqual(withoutOperands(a), withoutOperands(b))
}

func pair(bound map[*Column]*Column, a, b []*Column) map[*Column]*Column {
	if bound == nil {
		bound = map[*Column]*Column{}
	}
	for i := range min(len(a), len(b)) {
		bound[a[i]] = b[i]
	}
	return bound
}

func withoutOperands(e Expr) Expr {
	e = shallowCopy(e)
	for _, operand := range Operands(e) {
		*operand = nil
	}
	return e
}

// equalNodes reports whether two relations are the same computation, and pairs their columns in bound.
func equalNodes(a, b Node, bound map[*Column]*Column) bool {
	if a == b {
		return true
	}
	if reflect.TypeOf(a) != reflect.TypeOf(b) || len(a.Columns()) != len(b.Columns()) || !reflect.DeepEqual(settings(a), settings(b)) {
		return false
	}
	if ref, ok := a.(*CTERef); ok && ref.CTE != b.(*CTERef).CTE && !arePaired(ref.CTE, b.(*CTERef).CTE, bound) {
		return false
	}
	inputsA, exprsA := Parts(a)
	inputsB, exprsB := Parts(b)
	if !slices.EqualFunc(inputsA, inputsB, func(x, y Node) bool { return equalNodes(x, y, bound) }) {
		return false
	}
	pair(bound, a.Columns(), b.Columns())
	return slices.EqualFunc(exprsA, exprsB, func(x, y Expr) bool { return equal(x, y, bound) })
}

// arePaired reports whether equalNodes has already found two CTEs' queries equal.
func arePaired(a, b *CTE, bound map[*Column]*Column) bool {
	return slices.EqualFunc(a.Query.Columns(), b.Query.Columns(), func(x, y *Column) bool { return bound[x] == y })
}

// settings returns what tells a node from others of its type, beside its inputs and expressions.
func settings(n Node) []any {
	var list []any
	switch n := n.(type) {
	case *Scan:
		return []any{n.Table, n.Ordinals}
	case *Generate:
		return []any{n.Count}
	case *Join:
		return []any{n.Kind, n.On == nil}
	case *Limit:
		return []any{n.Count, n.Offset}
	case *Sample:
		return []any{n.Rows, n.Percent, n.Seed}
	case *SetOp:
		return []any{n.Kind}
	case *Expand:
		return []any{n.Outer}
	case *Aggregate:
		list = []any{len(n.Keys), n.Sets}
		for _, mask := range n.Groupings {
			list = append(list, mask.Keys)
		}
	case *Sort:
		for _, key := range n.Keys {
			list = append(list, key.Desc, key.NullsFirst)
		}
	}
	return list
}
