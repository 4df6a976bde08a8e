package duckdb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
)

func (e *emitter) relation(n plan.Node) *block {
	b := e.build(n)
	b.columns, b.from, b.whole = n.Columns(), e.out.SetAside(b.from), e.out.SetAside(b.whole)
	return b
}

func (e *emitter) build(n plan.Node) *block {
	switch n := n.(type) {
	case *plan.Scan:
		return e.scan(n)
	case *plan.Values:
		return e.values(n)
	case *plan.Generate:
		return &block{from: fmt.Sprintf("range(%d) AS %s", n.Count, e.out.Name())}
	case *plan.Filter:
		b := e.relation(n.Input).upTo(stageWhere)
		b.where, b.stage = append(b.where, e.condition(n.Cond)), stageWhere
		return b
	case *plan.Project:
		return e.project(n)
	case *plan.Join:
		return e.join(n)
	case *plan.Aggregate:
		return e.aggregate(n)
	case *plan.Distinct:
		return e.distinct(e.relation(n.Input))
	case *plan.Sort:
		b := e.relation(n.Input).upTo(stageWhere)
		b.tail, b.stage = " ORDER BY "+e.sortKeys(n.Keys), stageOrder
		b.computesKeys = slices.ContainsFunc(n.Keys, func(key plan.SortKey) bool {
			column, isColumn := key.Expr.(*plan.Column)
			return !isColumn || lower.HasKey(column.Typ)
		})
		return b
	case *plan.Limit:
		return e.limit(n)
	case *plan.Sample:
		return e.sample(n)
	case *plan.SetOp:
		return e.setOp(n)
	case *plan.With:
		return e.with(n)
	case *plan.CTERef:
		return &block{from: fmt.Sprintf("%s AS %s(%s)", cteName(n.CTE), e.out.Name(), commas(columnNames(n.Cols)))}
	case *plan.Expand:
		return e.expand(n)
	}
	panic(fmt.Sprintf("duckdb: unknown node %T", n))
}

func (e *emitter) item(item plan.Item) string {
	if item.Expr == item.Column {
		return columnName(item.Column)
	}
	return e.expr(item.Expr) + " AS " + columnName(item.Column)
}

func (e *emitter) project(n *plan.Project) *block {
	b, done := e.sharePaths(e.relation(n.Input), n.Items)
	defer done()
	items := make([]string, len(n.Items))
	passesOn, outerKeys, windowKeys := true, e.windowKeys, &computedKeys{out: e.out}
	e.windowKeys = windowKeys
	for i, item := range n.Items {
		items[i], passesOn = e.item(item), passesOn && item.Expr == item.Column
	}
	e.windowKeys = outerKeys
	if passesOn {
		return b.upTo(stageLimit)
	}
	return b.adding(windowKeys.items...).selecting(items)
}

var joinKeywords = [...]string{plan.Inner: "JOIN", plan.Left: "LEFT JOIN", plan.Right: "RIGHT JOIN", plan.Full: "FULL JOIN"}

func (e *emitter) join(n *plan.Join) *block {
	var left string
	if earlier, ok := n.Left.(*plan.Join); ok {
		// Only the last of a run of joins needs to list its columns.
		left = e.out.SetAside(e.join(earlier).from)
	} else {
		left = e.relation(n.Left).table()
	}
	right := "(" + e.relation(n.Right).sql() + ")"
	if n.Lateral {
		right = "LATERAL " + right
	}
	keyword := joinKeywords[n.Kind]
	e.sawOuterJoin = e.sawOuterJoin || n.Kind != plan.Inner
	var conditions []string
	if n.On != nil {
		conditions = append(conditions, e.expr(n.On))
	}
	if n.Closest != nil {
		keyword, conditions = "ASOF "+keyword, append(conditions, e.expr(n.Closest))
	}
	switch {
	case conditions == nil && n.Kind == plan.Inner:
		return &block{from: left + " CROSS JOIN " + right}
	case conditions == nil:
		conditions = []string{"true"}
	}
	return &block{from: left + " " + keyword + " " + right + " ON " + strings.Join(conditions, " AND ")}
}

func (e *emitter) sample(n *plan.Sample) *block {
	b := &block{from: "(" + e.relation(n.Input).sql() + ")", stage: stageClosed}
	if n.Rows >= 0 {
		b.tail = fmt.Sprintf(" USING SAMPLE reservoir(%d ROWS)", n.Rows)
	} else {
		b.tail = fmt.Sprintf(" USING SAMPLE bernoulli(%s PERCENT)", strconv.FormatFloat(n.Percent, 'f', -1, 64))
	}
	if n.Seed != nil {
		b.tail += fmt.Sprintf(" REPEATABLE (%d)", *n.Seed)
	}
	return b
}

func hasKeys(columns []*plan.Column) bool {
	return slices.ContainsFunc(columns, func(c *plan.Column) bool { return lower.HasKey(c.Typ) })
}

func (e *emitter) keys(columns []*plan.Column) []string {
	keys := make([]string, len(columns))
	for i, c := range columns {
		keys[i] = e.out.Key(columnName(c), c.Typ)
	}
	return keys
}

func (e *emitter) distinct(input *block) *block {
	keyword, items := "DISTINCT ", columnNames(input.columns)
	if hasKeys(input.columns) {
		keyword = "DISTINCT ON (" + commas(e.keys(input.columns)) + ") "
	}
	items[0] = keyword + items[0]
	return input.upTo(stageWhere).selecting(items)
}

func cteName(cte *plan.CTE) string { return "q" + strconv.Itoa(cte.ID) }

func (e *emitter) with(n *plan.With) *block {
	if len(n.CTEs) == 0 {
		return e.relation(n.Input)
	}
	keyword, definitions := "WITH ", make([]string, len(n.CTEs))
	for i, cte := range n.CTEs {
		body := e.relation(cte.Query).sql()
		if cte.Step != nil {
			keyword, body = "WITH RECURSIVE ", "("+body+") UNION ALL ("+e.relation(cte.Step).sql()+")"
		}
		definitions[i] = cteName(cte) + " AS (" + body + ")"
	}
	input := e.relation(n.Input)
	if input.whole != "" {
		input = input.upTo(stageLimit)
	}
	return whole(keyword + commas(definitions) + " " + input.sql())
}
