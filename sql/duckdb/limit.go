package duckdb

import (
	"strconv"

	"github.com/firn-sql/firn/sql/plan"
)

// If statistics show that the padded side of an outer join is empty, DuckDB 2.0.1 takes the whole join to
// be, and drops a constant LIMIT above it as needless. It keeps one whose count is a subquery. A correlated
// query needs no such care, nor a short top of sorted rows, as each has become another operator by then.

// maxTopRows is the longest top of sorted rows that DuckDB is sure to find without a LIMIT.
const maxTopRows = 5000

func (e *emitter) limit(n *plan.Limit) *block {
	b := e.relation(n.Input).upTo(stageOrder)
	if n.Count >= 0 {
		count, isTop := strconv.FormatInt(n.Count, 10), b.stage == stageOrder && n.Count <= maxTopRows
		if e.sawOuterJoin && n.Count > 0 && n.Offset == 0 && !isTop && !isCorrelated(n.Input, map[*plan.CTE]bool{}) {
			count = "(SELECT " + count + ")"
		}
		b.tail += " LIMIT " + count
	}
	if n.Offset > 0 {
		b.tail += " OFFSET " + strconv.FormatInt(n.Offset, 10)
	}
	b.stage = stageLimit
	return b
}

// isCorrelated reports whether n reads an outer query's column, itself or through a CTE from outside it that is not yet seen.
func isCorrelated(n plan.Node, seen map[*plan.CTE]bool) bool {
	found := plan.OuterColumns(n) != nil
	plan.Walk(n, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.With:
			for _, cte := range n.CTEs {
				seen[cte] = true
			}
		case *plan.CTERef:
			if !found && !seen[n.CTE] {
				seen[n.CTE] = true
				found = isCorrelated(n.CTE.Query, seen)
			}
		}
	})
	return found
}

// exists tests the block of a subquery for a row, which DuckDB does by a LIMIT of its own.
func (e *emitter) exists(x *plan.Subquery, b *block) string {
	if e.sawOuterJoin && !isCorrelated(x.Query, map[*plan.CTE]bool{}) {
		return "(EXISTS (FROM (" + b.sql() + ") LIMIT (SELECT 1)))"
	}
	return "(EXISTS (" + b.sql() + "))"
}
