package binder

import (
	"cmp"
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// joined is the tables of a run of joins so far. It grows in place, so that a
// join costs what its own table and condition do, however many came before.
type joined struct {
	columns []column
	names   nameIndex
	aliases map[alias]bool
	// padded counts the first columns, which are known to be nullable.
	padded int
	// merges counts the joins that have merged columns.
	merges int32
	// outputs holds the plan's columns, but for those that are still in unlisted.
	outputs  plan.ColumnSet
	unlisted [][]*plan.Column
}

// alias is a column's qualifier, as a key.
type alias [3]string

func aliasOf(table []string) (key alias) {
	copy(key[:], table)
	return key
}

func newJoined(first relation) *joined {
	j := &joined{}
	j.add(first)
	return j
}

func (j *joined) add(r relation) {
	j.columns, j.unlisted = append(j.columns, r.columns...), append(j.unlisted, r.node.Columns())
	if j.aliases == nil {
		j.aliases = map[alias]bool{}
	}
	eachAlias(r.columns, func(table []string) { j.aliases[aliasOf(table)] = true })
}

func eachAlias(columns []column, visit func(table []string)) {
	for i, c := range columns {
		if len(c.table) > 0 && (i == 0 || !slices.Equal(c.table, columns[i-1].table)) {
			visit(c.table)
		}
	}
}

// checkDistinctAliases refuses columns that are qualified as some of j's are.
func (j *joined) checkDistinctAliases(columns []column, at ast.Node) {
	eachAlias(columns, func(table []string) {
		if j.aliases[aliasOf(table)] {
			fail(sqlerr.DuplicateAlias.At(at.Pos(), "duplicate alias '%s'", table[len(table)-1]))
		}
	})
}

// pad makes every column nullable.
func (j *joined) pad() {
	for ; j.padded < len(j.columns); j.padded++ {
		j.columns[j.padded].notNull = false
	}
}

// lead adds columns that come before all the others.
func (j *joined) lead(columns []column) {
	if columns != nil {
		j.merges++
	}
	for _, c := range columns {
		c.precedence = j.merges
		j.columns = append(j.columns, c)
	}
}

func byPrecedence(a, b *column) int { return cmp.Compare(b.precedence, a.precedence) }

// ordered returns the columns, each in its place.
func (j *joined) ordered() []column {
	if j.merges == 0 {
		return slices.Clip(j.columns)
	}
	columns := slices.Clone(j.columns)
	slices.SortStableFunc(columns, func(a, b column) int { return byPrecedence(&a, &b) })
	for i := range columns {
		columns[i].precedence = 0
	}
	return columns
}

// produced returns the columns of the tables' plans.
func (j *joined) produced() plan.ColumnSet {
	if j.outputs == nil {
		j.outputs = plan.ColumnSet{}
	}
	for _, columns := range j.unlisted {
		j.outputs.Add(columns)
	}
	j.unlisted = nil
	return j.outputs
}

// scope returns a child of outer that has the columns, until more are added. j may be nil.
func (j *joined) scope(outer *scope) *scope {
	s := outer.child(nil)
	if j != nil {
		s.columns, s.names = j.columns, &j.names
	}
	return s
}

// followedBy returns the columns of j, which may be nil, and of inner, for a lateral table to read.
func (j *joined) followedBy(inner *joined) *joined {
	if j == nil {
		return inner
	}
	return &joined{columns: slices.Concat(j.ordered(), inner.ordered())}
}
