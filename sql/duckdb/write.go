package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
)

// Script is a Write on native tables. Either Single does all of it, or the rest
// runs in one engine transaction: Prepare, Count and then Apply.
type Script struct {
	// Single changes as many rows as each term of the Write's counts stands for.
	Single  *Statement
	Prepare []*Statement
	// Count gives one row: the Write's counts. It is nil if there are none.
	Count *Statement
	Apply []*Statement
}

// EmitWrite turns a Write on native tables into statements. overlays maps each
// table's id to the overlay that takes its changes, or lacks it to change the
// table itself. emit compiles a query.
func EmitWrite(write *plan.Write, overlays map[int64]int64, emit func(*plan.Query) (*Statement, error)) (*Script, error) {
	w := &writer{overlays: overlays, from: "changes"}
	script := &Script{}
	if write.Input == nil {
		script.Apply = w.steps(write.Steps)
		return script, nil
	}
	query := w.query(write)
	rows, err := emit(query)
	if err != nil {
		return nil, err
	}
	if step := write.Steps[0]; w.single(write) && step.Kind == plan.Insert && slices.Equal(step.Values, query.Root.Columns()) {
		rows.SQL = w.insertInto(step) + rows.SQL
		return &Script{Single: rows}, nil
	}
	computed := asChanges(rows, query)
	if w.single(write) {
		w.from = computed
		rows.SQL = w.steps(write.Steps)[0].SQL
		return &Script{Single: rows}, nil
	}
	for _, step := range write.Steps {
		if step.RowID != nil {
			// Once a transaction has run a DELETE, no checkpoint renumbers rows before it ends.
			script.Prepare = []*Statement{sqlf("DELETE FROM %s WHERE false", storedTable(w.target(step).ID))}
		}
	}
	rows.SQL = "CREATE TEMP TABLE changes AS FROM " + computed
	script.Prepare = append(script.Prepare, rows)
	script.Count = w.count(write.Counts)
	script.Apply = append(w.steps(write.Steps), sqlf("DROP TABLE changes"))
	return script, nil
}

type writer struct {
	overlays map[int64]int64
	// from is a FROM item called "changes".
	from string
}

func change(column *plan.Column) string { return "changes." + columnName(column) }

func (w *writer) target(step *plan.Step) plan.Native {
	id := step.Table.Source.(*plan.Native).ID
	return plan.Native{ID: id, Overlay: w.overlays[id]}
}

// asChanges returns a compiled query as a FROM item called "changes".
func asChanges(rows *Statement, query *plan.Query) string {
	return fmt.Sprintf("(%s) changes(%s)", rows.SQL, commas(columnNames(query.Root.Columns())))
}

// receiver returns the engine table that takes a step's new rows, and how the plan numbers its rows.
func (w *writer) receiver(step *plan.Step) (table, rowID string) {
	target := w.target(step)
	if target.Overlay != 0 {
		return overlayTable(target.Overlay), addedRow
	}
	return storedTable(target.ID), storedRow
}

// query selects what the steps and the counts read of the Write's input.
func (w *writer) query(write *plan.Write) *plan.Query {
	project := &plan.Project{Input: write.Input}
	query := &plan.Query{Root: project}
	seen := map[*plan.Column]bool{nil: true}
	need := func(columns ...*plan.Column) {
		for _, column := range columns {
			if !seen[column] {
				seen[column] = true
				project.Items = append(project.Items, plan.Item{Column: column, Expr: column})
				query.Fields = append(query.Fields, plan.Field{Name: columnName(column), Type: column.Typ})
			}
		}
	}
	for _, step := range write.Steps {
		need(step.When, step.RowID)
		if step.Kind != plan.Update || step.Table.Source == nil || w.target(step).Overlay != 0 {
			need(step.Values...)
			continue
		}
		for _, ordinal := range step.Assigned {
			need(step.Values[ordinal])
		}
	}
	for _, count := range write.Counts {
		need(count.Terms...)
	}
	return query
}

// single reports whether one statement can make the changes and count them.
func (w *writer) single(write *plan.Write) bool {
	for _, count := range write.Counts {
		if slices.ContainsFunc(count.Terms, func(term *plan.Column) bool { return term != nil }) {
			return false
		}
	}
	step := write.Steps[0]
	return len(write.Steps) == 1 && step.When == nil && (step.Kind == plan.Insert || w.target(step).Overlay == 0)
}

func (w *writer) count(counts []plan.Count) *Statement {
	if len(counts) == 0 {
		return nil
	}
	sums := make([]string, len(counts))
	for i, count := range counts {
		terms := []string{"0 * count(*)"}
		for _, term := range count.Terms {
			terms = append(terms, "count(*) FILTER (WHERE "+holds(term)+")")
		}
		sums[i] = strings.Join(terms, " + ")
	}
	return sqlf("SELECT %s FROM changes", strings.Join(sums, ", "))
}

func holds(when *plan.Column) string {
	if when == nil {
		return "true"
	}
	return change(when)
}

func (w *writer) steps(steps []*plan.Step) []*Statement {
	var statements []*Statement
	for _, step := range steps {
		statements = append(statements, w.step(step))
		if target := w.target(step); target.Overlay != 0 && step.Kind != plan.Insert {
			statements = append(statements, w.supersede(step, target)...)
		}
	}
	return statements
}

// How nativeSource numbers the rows of a table, and those of an overlay.
const (
	storedRow = "target.rowid"
	addedRow  = "-1 - target.rowid"
)

// step applies a step to its receiver.
func (w *writer) step(step *plan.Step) *Statement {
	table, rowID := w.receiver(step)
	switch step.Kind {
	case plan.Insert:
		return w.insert(step, holds(step.When))
	case plan.Update:
		assignments := make([]string, len(step.Assigned))
		for i, ordinal := range step.Assigned {
			assignments[i] = storedColumn(step.Table.Columns[ordinal].ID) + " = " + change(step.Values[ordinal])
		}
		return sqlf("UPDATE %s target SET %s FROM %s WHERE %s AND %s = %s",
			table, strings.Join(assignments, ", "), w.from, holds(step.When), rowID, change(step.RowID))
	}
	return sqlf("DELETE FROM %s target WHERE %s", table, w.chosen(step, rowID))
}

// supersede applies a step to the stored rows under an overlay: it marks them as removed, and adds their new versions.
func (w *writer) supersede(step *plan.Step, target plan.Native) []*Statement {
	statements := []*Statement{
		sqlf("UPDATE %s target SET %s = %d WHERE %s", storedTable(target.ID), stampColumn, target.Overlay, w.chosen(step, storedRow)),
	}
	if step.Kind == plan.Update {
		statements = append(statements, w.insert(step, holds(step.When)+" AND "+change(step.RowID)+" >= 0"))
	}
	return statements
}

// chosen is true of the stored rows that a step changes.
func (w *writer) chosen(step *plan.Step, rowID string) string {
	if step.Kind == plan.Clear {
		return "true"
	}
	return fmt.Sprintf("%s IN (SELECT %s FROM %s WHERE %s)", rowID, change(step.RowID), w.from, holds(step.When))
}

func (w *writer) insert(step *plan.Step, where string) *Statement {
	values := make([]string, len(step.Values))
	for i, value := range step.Values {
		values[i] = change(value)
	}
	return sqlf("%sSELECT %s FROM %s WHERE %s", w.insertInto(step), commas(values), w.from, where)
}

// insertInto returns what comes before the query in an INSERT of a step's values.
func (w *writer) insertInto(step *plan.Step) string {
	table, _ := w.receiver(step)
	columns := make([]string, len(step.Values))
	for i := range columns {
		columns[i] = storedColumn(step.Table.Columns[i].ID)
	}
	return "INSERT INTO " + table + " (" + commas(columns) + ") "
}
