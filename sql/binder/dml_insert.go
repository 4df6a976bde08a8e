package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// maxValuesRows is Snowflake's limit on a written VALUES clause.
const maxValuesRows = 200_000

// Load returns the Write that fills a new table from a query of this Binder's.
func (b *Binder) Load(t *Target, query *plan.Query) (_ *plan.Write, err error) {
	defer catch(&err)
	source := relation{node: query.Root}
	for _, c := range query.Root.Columns() {
		source.columns = append(source.columns, column{expr: c})
	}
	return b.insertRows(t, t.ordinals(nil), source), nil
}

// insertRows inserts a relation's rows into the columns at ordinals.
func (b *Binder) insertRows(t *Target, ordinals []int, source relation) *plan.Write {
	rows, values := b.constrained(source.node, t, b.newRow(t, ordinals, exprsOf(source.columns)), nil, 0)
	return &plan.Write{
		Input: rows, Steps: []*plan.Step{{Kind: plan.Insert, Table: t.Table, Values: values}},
		Counts: []plan.Count{{Name: countInserted, Terms: everyRow}},
	}
}

// overwriting makes a Write first empty its tables, if overwrite is set.
func overwriting(overwrite bool, write *plan.Write) *plan.Write {
	if !overwrite {
		return write
	}
	var clears []*plan.Step
	for _, step := range write.Steps {
		if !slices.ContainsFunc(clears, func(cleared *plan.Step) bool { return cleared.Table == step.Table }) {
			clears = append(clears, &plan.Step{Kind: plan.Clear, Table: step.Table})
		}
	}
	write.Steps = append(clears, write.Steps...)
	return write
}

// bareValues returns a query's VALUES list, if that is all that it is.
func bareValues(q *ast.Query) *ast.Values {
	if values, ok := q.Body.(*ast.Values); ok && q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil {
		return values
	}
	return nil
}

func (w writer) insertValues(e *ast.Insert, values *ast.Values) *plan.Write {
	t := w.target(e.Table)
	ordinals := t.ordinals(e.Columns)
	if len(values.Rows) > maxValuesRows {
		fail(sqlerr.InvalidStatement.At(values.Pos(), "maximum number of expressions in a list exceeded, expected at most %d, got %d", maxValuesRows, len(values.Rows)))
	}
	s := w.root().child(nil).in("a VALUES clause", 0)
	var rows [][]plan.Expr
	for _, w.Bind = range w.BindRows {
		for _, cells := range values.Rows {
			if len(cells) != len(ordinals) {
				fail(insertWidth(len(ordinals), len(cells)))
			}
			row := make([]plan.Expr, len(cells))
			for i, cell := range cells {
				row[i] = w.valuesCell(cell, s)
			}
			rows = append(rows, row)
		}
	}
	for i, ordinal := range ordinals {
		w.assignColumn(t, ordinal, rows, i, values)
	}
	for _, row := range rows {
		if slices.Contains(row, nil) {
			whole := w.newRow(t, ordinals, row)
			for i, ordinal := range ordinals {
				row[i] = whole[ordinal]
			}
		}
	}
	return overwriting(e.Overwrite, w.insertRows(t, ordinals, w.literalRows(rows)))
}

// valuesCell is given for a VALUES list, which Snowflake keeps to simple values.
func (b *Binder) valuesCell(cell ast.Expr, s *scope) plan.Expr {
	e := b.given(cell, s)
	if _, isBind := cell.(*ast.Bind); e == nil || isBind {
		return e
	}
	known, _ := e.(*plan.Const)
	if e.Type().IsJSON() && (known == nil || known.Value != nil) || plan.HasSubquery(e) {
		fail(sqlerr.InvalidValuesClause.New("Invalid expression [%s] in VALUES clause", ast.Format(cell)))
	}
	return e
}

// assignColumn converts the values at one place in rows, first to their common type and then to their column's.
func (b *Binder) assignColumn(t *Target, ordinal int, rows [][]plan.Expr, place int, at ast.Node) {
	cells := make([]plan.Expr, 0, len(rows))
	for _, row := range rows {
		if row[place] != nil {
			cells = append(cells, row[place])
		}
	}
	common, err := functions.CommonType(cells...)
	check(err, at)
	convertAll := func(convert func(plan.Expr) plan.Expr) {
		for _, row := range rows {
			if row[place] == nil {
				continue
			}
			row[place] = convert(row[place])
			if err := b.constantFailure(row[place]); err != nil {
				fail(err.Prefixed(t.Table.WriteFailure(ordinal)))
			}
		}
	}
	convertAll(func(e plan.Expr) plan.Expr { return b.Env.Convert(e, common) })
	convertAll(func(e plan.Expr) plan.Expr { return b.assign(e, t, ordinal) })
}

// literalRows returns rows whose values already share their columns' types.
func (b *Binder) literalRows(rows [][]plan.Expr) relation {
	node := &plan.Values{Rows: rows}
	r := relation{node: node}
	for i, e := range rows[0] {
		node.Cols = append(node.Cols, b.Env.NewColumn(e.Type()))
		r.columns = append(r.columns, column{expr: node.Cols[i]})
	}
	return r
}

func (w writer) multiInsert(e *ast.MultiInsert) *plan.Write {
	source := w.query(e.Source, w.root()).qualified()
	s := w.root().child(source.columns).in("a multi-table INSERT", 0)
	write := &plan.Write{Input: source.node}
	var targets []*Target
	insert := func(into *ast.InsertTarget, when *plan.Column) {
		t := w.target(into.Table)
		at := slices.IndexFunc(targets, func(other *Target) bool { return sameTable(other.Table, t.Table) })
		if at < 0 {
			at, targets = len(targets), append(targets, t)
			write.Counts = append(write.Counts, plan.Count{Name: countInserted + " into " + t.Table.Name})
		}
		given := exprsOf(source.columns)
		if into.Values != nil {
			given = w.givenList(into.Values, s)
		}
		step := &plan.Step{Kind: plan.Insert, Table: targets[at].Table, When: when}
		write.Input, step.Values = w.constrained(write.Input, t, w.newRow(t, t.ordinals(into.Columns), given), when, 0)
		write.Steps, write.Counts[at].Terms = append(write.Steps, step), append(write.Counts[at].Terms, when)
	}
	// unclaimed is true in the rows that no condition so far is true in.
	var unclaimed *plan.Column
	for _, branch := range e.Branches {
		var when *plan.Column
		if branch.When != nil {
			write.Input, when, unclaimed = w.claim(write.Input, w.condition(branch.When, s), unclaimed, e)
		}
		for _, into := range branch.Targets {
			insert(into, when)
		}
	}
	for _, into := range e.Else {
		insert(into, unclaimed)
	}
	if len(targets) == 1 {
		write.Counts[0].Name = countInserted
	}
	return write
}

// claim computes which rows a WHEN takes, and which are unclaimed after it.
func (b *Binder) claim(input plan.Node, cond plan.Expr, unclaimed *plan.Column, e *ast.MultiInsert) (_ plan.Node, when, rest *plan.Column) {
	if e.First {
		cond = onlyWhere(unclaimed, cond)
	}
	input, taken := b.computed(input, cond)
	input, left := b.computed(input, onlyWhere(unclaimed, b.apply(e, "IS DISTINCT FROM", taken[0], functions.Bool(true))))
	return input, taken[0], left[0]
}

func (b *Binder) givenList(values []ast.Expr, s *scope) []plan.Expr {
	given := make([]plan.Expr, len(values))
	for i, e := range values {
		given[i] = b.given(e, s)
	}
	return given
}

func sameTable(a, b *plan.Table) bool {
	return a.Database == b.Database && a.Schema == b.Schema && a.Name == b.Name
}
