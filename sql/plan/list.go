package plan

import (
	"hash/maphash"
	"math"
)

// List is a list of expressions in which an Equal one is found without a search. The zero List is empty.
type List struct {
	Exprs  []Expr
	places map[uint64][]int
	// sums holds the hash of each expression seen, since a search may go on to its operands.
	sums map[Expr]uint64
	// bound holds the columns of the Lets and Lambdas seen, which differ between Equal ones.
	bound ColumnSet
}

// Append adds e to the end of the list, and returns its index.
func (l *List) Append(e Expr) int {
	if l.places == nil {
		l.places, l.sums, l.bound = map[uint64][]int{}, map[Expr]uint64{}, ColumnSet{}
	}
	sum := l.hash(e)
	l.places[sum], l.Exprs = append(l.places[sum], len(l.Exprs)), append(l.Exprs, e)
	return len(l.Exprs) - 1
}

// Index returns the index of the first expression that is Equal to e, or -1.
func (l *List) Index(e Expr) int {
	if l.places == nil {
		return -1
	}
	for _, i := range l.places[l.hash(e)] {
		if Equal(l.Exprs[i], e) {
			return i
		}
	}
	return -1
}

// Intern is Index, except that it appends an expression that the list lacks.
func (l *List) Intern(e Expr) int {
	if i := l.Index(e); i >= 0 {
		return i
	}
	return l.Append(e)
}

var hashSeed = maphash.MakeSeed()

// hash is the same for expressions that are Equal.
func (l *List) hash(e Expr) uint64 {
	switch e := e.(type) {
	case *Column:
		if l.bound[e] {
			return 0
		}
		return uint64(e.ID)
	case *Const:
		switch v := e.Value.(type) {
		case []byte:
			return maphash.Bytes(hashSeed, v)
		case float64:
			return math.Float64bits(v)
		}
		return maphash.Comparable(hashSeed, e.Value)
	}
	sum, known := l.sums[e]
	if known {
		return sum
	}
	l.bound.AddBound(e)
	switch e := e.(type) {
	case *Call:
		sum = maphash.String(hashSeed, e.Name)
	case *Subquery:
		sum = l.hashConstants(e.Query)
	}
	for _, operand := range Operands(e) {
		sum = mix(sum, l.hash(*operand))
	}
	l.sums[e] = sum
	return sum
}

// hashConstants tells queries apart by their own constants. Equal ones have different columns.
func (l *List) hashConstants(n Node) (sum uint64) {
	inputs, exprs := Parts(n)
	for _, input := range inputs {
		sum = mix(sum, l.hashConstants(input))
	}
	for _, e := range exprs {
		Inspect(e, func(e Expr) bool {
			if IsConst(e) {
				sum = mix(sum, l.hash(e))
			}
			return true
		})
	}
	return sum
}

func mix(a, b uint64) uint64 { return maphash.Comparable(hashSeed, [2]uint64{a, b}) }
