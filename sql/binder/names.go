package binder

import (
	"iter"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
)

// nameIndex finds columns without a search. They may only be added to, and
// hidden. Each of its parts is built when it is first needed.
type nameIndex struct {
	byName, byTable, byBoth placeIndex
	// starred holds what star has answered while there were starredAmong columns.
	starred      map[string][]int
	starredAmong int
	// held is the answer of values for the first heldAmong columns.
	held      map[plan.Expr]bool
	heldAmong int
}

// nameKey is a column's name and the last part of its qualifier, in upper case. Either may be left out.
type nameKey struct{ table, name string }

func keyOf(qualifier []string, name string) nameKey {
	if len(qualifier) == 0 {
		return nameKey{name: strings.ToUpper(name)}
	}
	return nameKey{strings.ToUpper(qualifier[len(qualifier)-1]), strings.ToUpper(name)}
}

type placeIndex struct {
	places  map[nameKey][]int
	indexed int
}

// of returns the places of columns by their keys.
func (x *placeIndex) of(columns []column, key func(*column) nameKey) map[nameKey][]int {
	if x.places == nil {
		x.places = make(map[nameKey][]int, len(columns))
	}
	for ; x.indexed < len(columns); x.indexed++ {
		k := key(&columns[x.indexed])
		x.places[k] = append(x.places[k], x.indexed)
	}
	return x.places
}

// fewColumns is how many are searched faster than they are indexed.
const fewColumns = 64

// everyPlace is the indexes of few columns. It is never written to.
var everyPlace = indexes(fewColumns)

func indexes(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}

// candidates returns the indexes of some columns, among them all that a name matches in any case.
func (x *nameIndex) candidates(columns []column, qualifier []string, name string) []int {
	if len(columns) <= fewColumns {
		return everyPlace[:len(columns)]
	}
	key := keyOf(qualifier, name)
	if key.table != "" {
		return x.byBoth.of(columns, func(c *column) nameKey { return keyOf(c.table, c.name) })[key]
	}
	byName := x.byName.of(columns, func(c *column) nameKey { return keyOf(nil, c.name) })
	// Each USING of a run of joins hides more columns of one name.
	byName[key] = slices.DeleteFunc(byName[key], func(i int) bool { return columns[i].hidden })
	return byName[key]
}

// places yields the index of each column that a name matches.
func (x *nameIndex) places(columns []column, qualifier []string, name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, i := range x.candidates(columns, qualifier, name) {
			if c := &columns[i]; c.matches(name, c.name) && c.isReachedBy(qualifier) && !yield(i) {
				return
			}
		}
	}
}

// qualified returns the index of each column that a qualifier fits.
func (x *nameIndex) qualified(columns []column, qualifier []string) (places []int) {
	if key := keyOf(qualifier, ""); key.table != "" && len(columns) > fewColumns {
		places = slices.Clone(x.byTable.of(columns, func(c *column) nameKey { return keyOf(c.table, "") })[key])
	} else {
		places = indexes(len(columns))
	}
	return slices.DeleteFunc(places, func(i int) bool { return !columns[i].qualifiedBy(qualifier) })
}

// star returns the index of each column that [qualifier.]* stands for, in order.
func (x *nameIndex) star(columns []column, qualifier []string) []int {
	if x.starred == nil || x.starredAmong != len(columns) {
		x.starred, x.starredAmong = map[string][]int{}, len(columns)
	}
	key := ast.QuoteName(qualifier...)
	if x.starred[key] == nil {
		places := slices.DeleteFunc(x.qualified(columns, qualifier), func(i int) bool { return columns[i].pseudo || !columns[i].isReachedBy(qualifier) })
		slices.SortStableFunc(places, func(i, j int) int { return byPrecedence(&columns[i], &columns[j]) })
		x.starred[key] = places
	}
	return x.starred[key]
}

// values returns what the columns stand for, but for a routine's parameters.
func (x *nameIndex) values(columns []column) map[plan.Expr]bool {
	if x.held == nil && len(columns) > 0 {
		x.held = map[plan.Expr]bool{}
	}
	for ; x.heldAmong < len(columns); x.heldAmong++ {
		if c := &columns[x.heldAmong]; !c.parameter {
			x.held[c.expr] = true
		}
	}
	return x.held
}
