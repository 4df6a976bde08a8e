package binder

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// interval binds a literal of an interval type. The other form, INTERVAL '1 day',
// is no value: it only shifts a date or a time.
func (b *Binder) interval(e *ast.Interval) *plan.Const {
	if e.Type == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "interval literal is not supported in this form."))
	}
	text := functions.Text(e.Value)
	v, err := value.Cast(text.Value, text.Typ, e.Type.Type, b.Env.Settings)
	check(err, e)
	return &plan.Const{Value: v, Typ: e.Type.Type}
}

type intervalPart struct {
	amount int64
	unit   string
}

var intervalPartPattern = regexp.MustCompile(`^\s*([-+]?\d+)\s*([A-Za-z]*)\s*$`)

func intervalParts(e *ast.Interval) []intervalPart {
	var parts []intervalPart
	for text := range strings.SplitSeq(e.Value, ",") {
		match := intervalPartPattern.FindStringSubmatch(text)
		if match == nil {
			fail(sqlerr.InvalidStatement.At(e.Pos(), "Invalid interval '%s'", e.Value))
		}
		amount, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil {
			fail(sqlerr.InvalidStatement.At(e.Pos(), "Interval '%s' is out of range", e.Value))
		}
		if match[2] == "" {
			match[2] = "second"
		}
		parts = append(parts, intervalPart{amount, match[2]})
	}
	return parts
}

// shiftByInterval binds x + INTERVAL '..' and its kin, or returns nil for any other sum.
func (b *Binder) shiftByInterval(e *ast.Binary, s *scope) plan.Expr {
	if interval, ok := e.Right.(*ast.Interval); ok && interval.Type == nil {
		return b.shift(b.expr(e.Left, s), interval, e.Op == ast.Minus)
	}
	if interval, ok := e.Left.(*ast.Interval); ok && interval.Type == nil && e.Op == ast.Plus {
		return b.shift(b.expr(e.Right, s), interval, false)
	}
	return nil
}

// shift applies an interval's parts in the order written.
func (b *Binder) shift(x plan.Expr, interval *ast.Interval, back bool) plan.Expr {
	for _, part := range intervalParts(interval) {
		if back {
			part.amount = -part.amount
		}
		x = b.apply(interval, "DATEADD", functions.Text(part.unit), functions.Number(value.Int(part.amount)), x)
	}
	return x
}

// frameInterval reads INTERVAL '3 days' as a window frame's offset, by where it moves 1970-01-01.
func (b *Binder) frameInterval(e *ast.Interval) *plan.Const {
	parts := intervalParts(e)
	epoch := &plan.Const{Value: value.Timestamp{Kind: types.TimestampNTZ}, Typ: types.Of(types.TimestampNTZ)}
	moved, ok := b.shift(epoch, e, false).(*plan.Const)
	if !ok || len(parts) != 1 {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "Invalid interval '%s' in a window frame", e.Value))
	}
	end := moved.Value.(value.Timestamp)
	const shortestMonth = 28 * value.SecondsPerDay
	if parts[0].amount > 0 && end.Seconds/parts[0].amount >= shortestMonth {
		date := value.Date(end.Seconds / value.SecondsPerDay).Time()
		return &plan.Const{Value: value.YearMonth((date.Year()-1970)*12 + int(date.Month()) - 1), Typ: types.Of(types.IntervalYearMonth)}
	}
	return &plan.Const{Value: value.DayTime(end.Epoch()), Typ: types.Of(types.IntervalDayTime)}
}
