package plan

import (
	"hash/maphash"
	"math"
)

// List is a list of expressions in which an Equal one is found without a search. The zero List is empty.
type List struct {
	Exprs  []Expr
	places map[uint64][]int
}

// Append adds e to the end of the list, and returns its index.
func (l *List) Append(e Expr) int {
	if l.places == nil {
		l.places = map[uint64][]int{}
	}
	sum := hash(e)
	l.places[sum], l.Exprs = append(l.places[sum], len(l.Exprs)), append(l.Exprs, e)
	return len(l.Exprs) - 1
}

// Index returns the index of the first expression that is Equal to e, or -1.
func (l *List) Index(e Expr) int {
	if l.places == nil {
		return -1
	}
	for _, i := range l.places[hash(e)] {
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
func hash(e Expr) uint64 {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	// Equal expressions may bind different columns.
	bound := ColumnSet{}
	Inspect(e, func(e Expr) bool {
		bound.AddBound(e)
		switch e := e.(type) {
		case *Column:
			if !bound[e] {
				maphash.WriteComparable(&h, e.ID)
			}
		case *Call:
			maphash.WriteComparable(&h, e.Name)
		case *Const:
			switch v := e.Value.(type) {
			case []byte:
				maphash.WriteComparable(&h, string(v))
			case float64:
				maphash.WriteComparable(&h, math.Float64bits(v))
			default:
				maphash.WriteComparable(&h, v)
			}
		}
		return true
	})
	return h.Sum64()
}
