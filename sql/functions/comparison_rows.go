package functions

import (
	"cmp"
	"slices"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// RowsIn returns operands IN (rows) as one lookup. It returns nil unless the rows
// are constants, and those at each place are of one kind and suit their operand.
func (e *Env) RowsIn(operands []plan.Expr, rows [][]plan.Expr) plan.Expr {
	width := len(operands)
	args := slices.Concat([]plan.Expr{literal(width)}, operands, slices.Concat(rows...))
	for i, place := range plan.RowsInPlaces(args) {
		if !areAlikeConstants(place[1:]) {
			return nil
		}
		converted, err := e.Comparable(place...)
		if err != nil || !areAlikeConstants(converted[1:]) {
			return nil
		}
		for row, arg := range converted {
			args[1+row*width+i] = arg
		}
	}
	return &plan.Call{Name: plan.RowsIn, Args: args, Typ: booleanType}
}

func areAlikeConstants(exprs []plan.Expr) bool {
	kind := types.Null
	for _, e := range exprs {
		own := e.Type().Kind
		if kind = cmp.Or(kind, own); !plan.IsConst(e) || own != kind && own != types.Null {
			return false
		}
	}
	return true
}

// rowsInSQL keeps the rows in Go, so that the engine sees only the operands.
func rowsInSQL(l *Lowering) string {
	width := int(intOf(l.Const(0)))
	kernel := &lower.Kernel{Args: argTypes(l.Args[1 : 1+width]), Result: booleanType, SeesNulls: true}
	set := &rowSet{}
	for _, t := range kernel.Args {
		set.comparers = append(set.comparers, comparer(t))
	}
	for exprs := range slices.Chunk(l.Args[1+width:], width) {
		row := make([]value.Value, width)
		for i, e := range exprs {
			row[i] = constant(e)
		}
		if slices.Contains(row, nil) {
			set.partial = append(set.partial, row)
		} else {
			set.whole = append(set.whole, row)
		}
	}
	slices.SortFunc(set.whole, set.compare)
	kernel.Row = set.contains
	return l.Out.Call(kernel, l.SQL[1:1+width]...)
}

// rowSet is rows of constants. Those that hold a NULL are partial, and the others are sorted.
type rowSet struct {
	comparers      []func(a, b value.Value) int
	whole, partial [][]value.Value
}

// compare orders two rows by the places at which neither is NULL.
func (s *rowSet) compare(a, b []value.Value) int {
	for i, compare := range s.comparers {
		if a[i] != nil && b[i] != nil {
			if order := compare(a[i], b[i]); order != 0 {
				return order
			}
		}
	}
	return 0
}

// contains is NULL where only a NULL keeps the row from matching.
func (s *rowSet) contains(row []value.Value) (value.Value, error) {
	mayMatch := func(other []value.Value) bool { return s.compare(row, other) == 0 }
	if slices.Contains(row, nil) {
		if slices.ContainsFunc(s.whole, mayMatch) {
			return nil, nil
		}
	} else if _, found := slices.BinarySearchFunc(s.whole, row, s.compare); found {
		return true, nil
	}
	if slices.ContainsFunc(s.partial, mayMatch) {
		return nil, nil
	}
	return false, nil
}
