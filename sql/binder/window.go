package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func (b *Binder) window(e *ast.Window, s *scope) *plan.Window {
	w := &plan.Window{Order: b.sortKeys(e.OrderBy, s)}
	for _, key := range e.PartitionBy {
		w.Partition = append(w.Partition, b.row(key, s)...)
	}
	if slices.ContainsFunc(w.Partition, s.isCorrelated) || slices.ContainsFunc(w.Order, func(key plan.SortKey) bool { return s.isCorrelated(key.Expr) }) {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Window function contains a correlation: its PARTITION BY or ORDER BY reads an outer query's column."))
	}
	if e.Frame == nil {
		return w
	}
	if len(w.Order) == 0 {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Window frame requires an ORDER BY clause."))
	}
	start, end := e.Frame.Start.Kind, e.Frame.End.Kind
	w.Frame = &plan.Frame{Range: e.Frame.Range, Start: b.frameBound(e.Frame.Start, e.Frame, w, s), End: b.frameBound(e.Frame.End, e.Frame, w, s)}
	if start > end || start == ast.UnboundedFollowing || end == ast.UnboundedPreceding || e.Frame.Range && isReversed(w.Frame.Start, w.Frame.End) {
		fail(sqlerr.InvalidStatement.At(e.Frame.Pos(), "Invalid window frame: it starts after its end."))
	}
	return w
}

// isReversed reports whether two offsets on one side of the row are in the wrong order.
func isReversed(start, end plan.Bound) bool {
	if start.Kind != end.Kind || start.Offset == nil || start.Offset.Typ.Kind != end.Offset.Typ.Kind {
		return false
	}
	order := value.Compare(start.Offset.Value, end.Offset.Value)
	return start.Kind == plan.Preceding && order < 0 || start.Kind == plan.Following && order > 0
}

func (b *Binder) frameBound(e ast.Bound, frame *ast.Frame, w *plan.Window, s *scope) plan.Bound {
	bound := plan.Bound{Kind: plan.BoundKind(e.Kind)}
	if e.Offset == nil {
		return bound
	}
	if interval, ok := e.Offset.(*ast.Interval); ok && interval.Type == nil {
		bound.Offset = b.frameInterval(interval)
	} else {
		bound.Offset = b.constant(e.Offset, s)
	}
	key, valid := w.Order[0].Expr.Type(), false
	if frame.Range && key.Kind == types.Date && bound.Offset.Typ.Kind == types.Number && bound.Offset.Value != nil {
		days := value.Format(bound.Offset.Value, bound.Offset.Typ, b.Env.Settings)
		bound.Offset = b.frameInterval(&ast.Interval{Loc: ast.Loc(e.Offset.Pos()), Value: days + " days"})
	}
	switch offset := bound.Offset.Value.(type) {
	case value.Decimal:
		valid = offset.Sign() >= 0 && (!frame.Range && bound.Offset.Typ.Scale == 0 || frame.Range && key.IsNumeric())
	case value.DayTime:
		valid = value.Decimal(offset).Sign() >= 0 && frame.Range && (key.IsTimestamp() || key.Kind == types.Date)
	case value.YearMonth:
		valid = offset >= 0 && frame.Range && (key.IsTimestamp() || key.Kind == types.Date)
	}
	if !valid || frame.Range && len(w.Order) != 1 {
		fail(sqlerr.InvalidStatement.At(e.Offset.Pos(),
			"Invalid window frame offset: ROWS takes a whole number, and RANGE a number or an interval to suit its one ORDER BY key. None may be negative."))
	}
	return bound
}

// computeWindows moves the window calls of exprs into a node above input.
func (b *Binder) computeWindows(input plan.Node, exprs []*plan.Expr) plan.Node {
	calls := b.extract(exprs, plan.IsWindow)
	if calls == nil {
		return input
	}
	// The event counters have window calls in their arguments, which need a node of their own.
	var operands []*plan.Expr
	for i := range calls {
		calls[i].Expr = plan.Replace(calls[i].Expr, func(plan.Expr) plan.Expr { return nil })
		operands = append(operands, plan.Operands(calls[i].Expr)...)
	}
	return extend(b.computeKeys(b.computeWindows(input, operands), calls), calls...)
}

// computeKeys moves the computed keys of windows into a node above input, since
// an engine may refuse a key that varies or that can fail.
func (b *Binder) computeKeys(input plan.Node, calls []plan.Item) plan.Node {
	var keys items
	move := func(key *plan.Expr) {
		if !isPlain(*key) {
			*key = b.columnFor(*key, &keys)
		}
	}
	for _, call := range calls {
		over := call.Expr.(*plan.Call).Over
		for i := range over.Partition {
			move(&over.Partition[i])
		}
		for i := range over.Order {
			move(&over.Order[i].Expr)
		}
	}
	return extend(input, keys.list...)
}
