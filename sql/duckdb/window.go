package duckdb

import (
	"fmt"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func (e *emitter) sortKeys(keys []plan.SortKey) string {
	sql := make([]string, len(keys))
	for i, key := range keys {
		sql[i] = e.sortTerm(key.Expr) + direction(key)
	}
	return commas(sql)
}

// sortTerm is a key, but never a bare literal, which DuckDB refuses or reads as a position.
func (e *emitter) sortTerm(x plan.Expr) string {
	if _, known := x.(*plan.Const); known {
		return "CAST(0 AS BIGINT)"
	}
	return e.key(x)
}

func direction(key plan.SortKey) string {
	sql := " ASC"
	if key.Desc {
		sql = " DESC"
	}
	if key.NullsFirst {
		return sql + " NULLS FIRST"
	}
	return sql + " NULLS LAST"
}

// computedKeys are the keys of a node's windows, computed in a block below it.
// DuckDB refuses to order a window by anything that is volatile or may raise an error.
type computedKeys struct {
	out   *lower.Context
	names map[string]string
	items []string
}

func (k *computedKeys) name(sql string) string {
	if !strings.Contains(sql, "(") {
		return sql
	}
	sql = k.out.Restore(sql)
	if k.names == nil {
		k.names = map[string]string{}
	}
	if k.names[sql] == "" {
		k.names[sql] = k.out.Name()
		k.items = append(k.items, sql+" AS "+k.names[sql])
	}
	return k.names[sql]
}

func (e *emitter) window(w *plan.Window) string {
	var clauses []string
	if len(w.Partition) > 0 {
		keys := make([]string, len(w.Partition))
		for i, x := range w.Partition {
			keys[i] = e.windowKeys.name(e.sortTerm(x))
		}
		clauses = append(clauses, "PARTITION BY "+commas(keys))
	}
	frame, term, inNanos := w.Frame, e.sortTerm, false
	if frame != nil && frame.Range && (frame.Start.Offset != nil || frame.End.Offset != nil) {
		term = e.rangeKey
		if t := w.Order[0].Expr.Type(); t.IsTimestamp() && !t.FitsMicros() && !inMonths(frame.Start) && !inMonths(frame.End) {
			term, inNanos = e.epochNanos, true
		}
	}
	if len(w.Order) > 0 {
		keys := make([]string, len(w.Order))
		for i, key := range w.Order {
			keys[i] = e.windowKeys.name(term(key.Expr)) + direction(key)
		}
		clauses = append(clauses, "ORDER BY "+commas(keys))
	}
	if frame != nil {
		unit := map[bool]string{false: "ROWS", true: "RANGE"}[frame.Range]
		clauses = append(clauses, fmt.Sprintf("%s BETWEEN %s AND %s", unit, bound(frame.Start, inNanos), bound(frame.End, inNanos)))
	}
	return " OVER (" + strings.Join(clauses, " ") + ")"
}

func inMonths(b plan.Bound) bool {
	return b.Offset != nil && b.Offset.Typ.Kind == types.IntervalYearMonth
}

// epochNanos is a timestamp as a number, to which an offset in nanoseconds can be added.
func (e *emitter) epochNanos(x plan.Expr) string {
	return e.out.Fill(lower.EpochNanos("$1", x.Type()), e.expr(x))
}

var errNanosecondRange = sqlerr.Unsupported(sqlerr.Pos{}, "RANGE frame with an offset in months over timestamps finer than a microsecond")

// rangeKey is a sort key that DuckDB can add an offset to, which a struct is not.
func (e *emitter) rangeKey(x plan.Expr) string {
	t := x.Type()
	if !t.IsTimestamp() || t.FitsMicros() {
		return e.expr(x)
	}
	return e.out.Fill(fmt.Sprintf("CASE WHEN %s <> 0 THEN %s ELSE %s END",
		lower.Nanos("$1", t), lower.Raise(errNanosecondRange), lower.Micros("$1", t)), e.expr(x))
}

var boundKeywords = [...]string{
	plan.UnboundedPreceding: "UNBOUNDED PRECEDING", plan.Preceding: " PRECEDING", plan.CurrentRow: "CURRENT ROW",
	plan.Following: " FOLLOWING", plan.UnboundedFollowing: "UNBOUNDED FOLLOWING",
}

func bound(b plan.Bound, inNanos bool) string {
	if b.Offset == nil {
		return boundKeywords[b.Kind]
	}
	offset := lower.Literal(b.Offset.Value, b.Offset.Typ)
	switch b.Offset.Value.(type) {
	case value.YearMonth:
		offset = "to_months(CAST(" + offset + " AS INTEGER))"
	case value.DayTime:
		if inNanos {
			offset = "CAST(" + offset + " * 1000000000 AS HUGEINT)"
		} else {
			offset = "to_microseconds(CAST(floor(" + offset + " * 1000000) AS BIGINT))"
		}
	}
	return offset + boundKeywords[b.Kind]
}
