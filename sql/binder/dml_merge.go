package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// merge joins the source to the target, numbers each pair with the clause that
// takes it, and computes the new row that this clause describes.
func (w writer) merge(e *ast.Merge) *plan.Write {
	t := w.scanTarget(e.Table, e.Alias)
	source := w.tableExpr(e.Source, fromScope{outer: w.root()})
	newJoined(t.relation).checkDistinctAliases(source.columns, e.Source)
	both, sourceOnly := w.root().child(slices.Concat(t.columns, source.columns)), w.root().child(source.columns)
	join := &plan.Join{Left: source.node, Right: t.node, On: w.condition(e.On, both.in("on clause", 0))}

	numbers := map[ast.MergeAction][]plan.Expr{}
	var matched, unmatched []plan.When
	var newRows [][]plan.Expr
	var assigned []int
	for i, clause := range e.Clauses {
		whens, s := &matched, both
		if clause.Action == ast.MergeInsert {
			whens, s, join.Kind = &unmatched, sourceOnly, plan.Left
		}
		*whens = append(*whens, plan.When{Cond: w.mergeCondition(e.Clauses[:i], clause, s), Then: intConst(i)})
		numbers[clause.Action] = append(numbers[clause.Action], intConst(i))
		row, set := w.mergedRow(t, clause, s, sourceOnly)
		newRows, assigned = append(newRows, row), append(assigned, set...)
	}
	assigned = slices.Compact(slices.Sorted(slices.Values(assigned)))

	isMatched := w.apply(e, "IS NOT NULL", t.rowID)
	rows, computed := w.computed(join, w.choice(e, []plan.When{{Cond: isMatched, Then: w.choice(e, matched, nil)}}, w.choice(e, unmatched, nil)))
	chosen := computed[0]
	takenBy := func(actions ...ast.MergeAction) plan.Expr {
		operands := []plan.Expr{chosen, intConst(-1)}
		for _, action := range actions {
			operands = append(operands, numbers[action]...)
		}
		return w.apply(e, "IN", operands...)
	}
	rows = filter(rows, w.apply(e, "IS NOT NULL", chosen))
	if matched != nil {
		rows, _ = w.oncePerRow(rows, t.rowID, w.apply(e, "AND", functions.Bool(w.StrictMerge), takenBy(ast.MergeUpdate)), e)
	}
	rows, flags := w.computed(rows, takenBy(ast.MergeInsert), takenBy(ast.MergeUpdate), takenBy(ast.MergeDelete), takenBy(ast.MergeInsert, ast.MergeUpdate))
	rows, values := w.constrained(rows, t.Target, w.chosenRow(t, chosen, newRows), flags[3], append(assigned, 0)[0])

	write := &plan.Write{Input: rows}
	add := func(action ast.MergeAction, count string, step plan.Step) {
		if step.Table = t.Table; numbers[action] != nil {
			write.Steps = append(write.Steps, &step)
			write.Counts = append(write.Counts, plan.Count{Name: count, Terms: []*plan.Column{step.When}})
		}
	}
	add(ast.MergeInsert, countInserted, plan.Step{Kind: plan.Insert, When: flags[0], Values: values})
	add(ast.MergeUpdate, countUpdated, plan.Step{Kind: plan.Update, When: flags[1], RowID: t.rowID, Values: values, Assigned: assigned})
	add(ast.MergeDelete, countDeleted, plan.Step{Kind: plan.Delete, When: flags[2], RowID: t.rowID})
	return write
}

func (w writer) mergeCondition(earlier []*ast.MergeClause, clause *ast.MergeClause, s *scope) plan.Expr {
	if slices.ContainsFunc(earlier, func(other *ast.MergeClause) bool {
		return other.Cond == nil && (other.Action == ast.MergeInsert) == (clause.Action == ast.MergeInsert)
	}) {
		fail(sqlerr.InvalidStatement.At(clause.Pos(), "Unreachable merge case."))
	}
	if clause.Cond == nil {
		return functions.Bool(true)
	}
	return w.condition(clause.Cond, s.in("a MERGE condition", 0))
}

// mergedRow returns the row that a clause writes, which is nil for DELETE, and the places that an UPDATE sets.
func (w writer) mergedRow(t stored, clause *ast.MergeClause, s, source *scope) (row []plan.Expr, assigned []int) {
	switch {
	case clause.Action == ast.MergeDelete:
		return nil, nil
	case clause.AllByName:
		all := t.ordinals(nil)
		if clause.Action == ast.MergeUpdate {
			assigned = all
		}
		return w.newRow(t.Target, all, byName(t.Target, source, clause)), assigned
	case clause.Action == ast.MergeUpdate:
		return w.assignments(t, clause.Set, s)
	}
	return w.newRow(t.Target, t.ordinals(clause.Columns), w.givenList(clause.Values, s.in("a VALUES clause", 0))), nil
}

// byName returns the source's columns in the order of the target's, whose names they must have.
func byName(t *Target, source *scope, at ast.Node) []plan.Expr {
	if want, got := len(t.Table.Columns), len(source.visible(nil, at)); want != got {
		fail(sqlerr.InsertWidth.At(at.Pos(), "ALL BY NAME needs the same columns on both sides: the target has %d and the source %d", want, got))
	}
	var values []plan.Expr
	for _, c := range t.Table.Columns {
		found := source.find([]string{c.Name}, at)
		if found == nil {
			fail(invalidIdentifier([]string{c.Name}, at))
		}
		values = append(values, found.expr)
	}
	return values
}

// chosenRow picks each value from the row of the clause whose number is chosen. It says nothing of a row that is deleted.
func (w writer) chosenRow(t stored, chosen *plan.Column, rows [][]plan.Expr) []plan.Expr {
	values := exprsOf(t.columns)
	for ordinal, old := range values {
		choice := &plan.Case{Typ: old.Type()}
		for number, row := range rows {
			switch {
			case row == nil:
			case choice.Else == nil:
				choice.Else, values[ordinal] = row[ordinal], row[ordinal]
			case !plan.Equal(row[ordinal], choice.Else):
				choice.Whens = append(choice.Whens, plan.When{Cond: w.apply(ast.Loc{}, "=", chosen, intConst(number)), Then: row[ordinal]})
				values[ordinal] = choice
			}
		}
	}
	return values
}
