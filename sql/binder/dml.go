package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// The columns of a DML statement's result.
const (
	countInserted    = "number of rows inserted"
	countUpdated     = "number of rows updated"
	countDeleted     = "number of rows deleted"
	countMultiJoined = "number of multi-joined rows updated"
)

// WriteOptions is what DML is bound against, besides the Context.
type WriteOptions struct {
	// Target finds the table that a statement writes to.
	Target func(name []string) (*Target, error)
	// BindRows has a Context.Bind for each row of an array bind. It may be empty otherwise.
	BindRows []func(name string) *plan.Const
	// Loaded is the rows of a COPY, under the names of the columns that take them.
	Loaded *plan.Table
	// StrictMerge and StrictUpdate are ERROR_ON_NONDETERMINISTIC_MERGE and _UPDATE.
	StrictMerge, StrictUpdate bool
}

// writer binds one DML statement.
type writer struct {
	*Binder
	WriteOptions
}

// Writes binds a DML statement. An array bind gives one Write for each of its
// rows, to be made in order, except that INSERT .. VALUES takes them all at once.
func (b *Binder) Writes(statement ast.Statement, options WriteOptions) (writes []*plan.Write, err error) {
	defer catch(&err)
	w := writer{b, options}
	if len(w.BindRows) == 0 {
		w.BindRows = append(w.BindRows, b.Bind)
	}
	if insert, ok := statement.(*ast.Insert); ok {
		if values := bareValues(insert.Source); values != nil {
			return []*plan.Write{w.checked(w.insertValues(insert, values))}, nil
		}
	}
	for _, b.Bind = range w.BindRows {
		writes = append(writes, w.checked(w.write(statement)))
	}
	return writes, nil
}

// checked returns a Write that is within the limits, and forgets what held for its binds alone.
func (w writer) checked(write *plan.Write) *plan.Write {
	if write.Input != nil {
		w.measured(write.Input)
	}
	w.copies = 0
	clear(w.pivoted)
	return write
}

func (w writer) write(statement ast.Statement) *plan.Write {
	switch s := statement.(type) {
	case *ast.Insert:
		target := w.target(s.Table)
		return overwriting(s.Overwrite, w.insertRows(target, target.ordinals(s.Columns), w.query(s.Source, w.root())))
	case *ast.MultiInsert:
		return overwriting(s.Overwrite, w.multiInsert(s))
	case *ast.CopyInto:
		return w.load(s)
	case *ast.Update:
		return w.update(s)
	case *ast.Delete:
		return w.delete(s)
	case *ast.Merge:
		return w.merge(s)
	default:
		return &plan.Write{Steps: []*plan.Step{{Kind: plan.Clear, Table: w.target(s.(*ast.Truncate).Table).Table}}}
	}
}

func (w writer) target(name ast.Name) *Target {
	target, err := w.Target(w.name(name))
	if err != nil {
		fail(err)
	}
	return target
}

// stored is a scan of the table that a statement changes.
type stored struct {
	relation
	*Target
	rowID *plan.Column
}

func (w writer) scanTarget(name ast.Name, alias ast.Ident) stored {
	target := w.target(name)
	t := stored{relation: w.scan(target.Table), Target: target, rowID: w.Env.NewColumn(types.NumberOf(19, 0).Narrowed())}
	t.node.(*plan.Scan).RowID = t.rowID
	if !alias.IsZero() {
		t.relation = t.qualified(alias.Name)
	}
	return t
}

// matching pairs the target's rows with those of other tables, if there are any, and applies WHERE.
func (w writer) matching(t stored, others ast.TableExpr, where ast.Expr) (plan.Node, *scope) {
	r := t.relation
	if others != nil {
		from := w.tableExpr(others, fromScope{outer: w.root()})
		newJoined(t.relation).checkDistinctAliases(from.columns, others)
		r = relation{&plan.Join{Left: t.node, Right: from.node}, slices.Concat(t.columns, from.columns)}
	}
	s := w.root().child(r.columns)
	return filter(r.node, w.optionalCondition(where, s.in("where clause", 0))), s
}

func (w writer) delete(e *ast.Delete) *plan.Write {
	t := w.scanTarget(e.Table, e.Alias)
	rows, _ := w.matching(t, e.Using, e.Where)
	if e.Using != nil {
		rows = &plan.Distinct{Input: &plan.Project{Input: rows, Items: passOn([]*plan.Column{t.rowID})}}
	}
	return &plan.Write{
		Input: rows, Steps: []*plan.Step{{Kind: plan.Delete, Table: t.Table, RowID: t.rowID}},
		Counts: []plan.Count{{Name: countDeleted, Terms: everyRow}},
	}
}

var everyRow = []*plan.Column{nil}

func (w writer) update(e *ast.Update) *plan.Write {
	t := w.scanTarget(e.Table, e.Alias)
	rows, s := w.matching(t, e.From, e.Where)
	values, assigned := w.assignments(t, e.Set, s)
	multiJoined := plan.Count{Name: countMultiJoined}
	if e.From != nil {
		var several *plan.Column
		rows, several = w.oncePerRow(rows, t.rowID, functions.Bool(w.StrictUpdate), e)
		multiJoined.Terms = append(multiJoined.Terms, several)
	}
	step := &plan.Step{Kind: plan.Update, Table: t.Table, RowID: t.rowID, Assigned: assigned}
	rows, step.Values = w.constrained(rows, t.Target, values, nil, assigned[0])
	return &plan.Write{Input: rows, Steps: []*plan.Step{step}, Counts: []plan.Count{{Name: countUpdated, Terms: everyRow}, multiJoined}}
}

// assignments returns a stored row as SET leaves it, and the places that it sets.
func (w writer) assignments(t stored, set []*ast.Assignment, s *scope) (row []plan.Expr, assigned []int) {
	row = exprsOf(t.columns)
	own, s := newScope(nil, t.columns), s.in("a SET clause", 0)
	var defaulted []int
	isSet := make([]bool, len(row))
	for _, assignment := range set {
		name := w.name(assignment.Column)
		ordinal := own.place(name, assignment)
		if ordinal < 0 {
			fail(invalidIdentifier(name, assignment.Column))
		}
		if isSet[ordinal] {
			fail(duplicateColumn(t.columns[ordinal].name))
		}
		assigned, isSet[ordinal] = append(assigned, ordinal), true
		if given := w.given(assignment.Value, s); given != nil {
			row[ordinal] = w.assign(given, t.Target, ordinal)
		} else {
			defaulted = append(defaulted, ordinal)
		}
	}
	slices.Sort(defaulted)
	defaults := defaulter{Target: t.Target}
	for _, ordinal := range defaulted {
		row[ordinal] = w.defaultOf(&defaults, ordinal, row)
	}
	return row, assigned
}

// given binds a value that is written to a column, or returns nil for DEFAULT.
func (b *Binder) given(e ast.Expr, s *scope) plan.Expr {
	if _, isDefault := e.(*ast.Default); isDefault {
		return nil
	}
	return b.expr(e, s)
}

// oncePerRow keeps one of the rows that change each stored row, and every row
// whose rowID is NULL. It fails if there were several and ambiguous is true in any
// of them. It returns a column that is true where there were several.
func (b *Binder) oncePerRow(rows plan.Node, rowID *plan.Column, ambiguous plan.Expr, at ast.Node) (plan.Node, *plan.Column) {
	over := func(name string, order []plan.SortKey, args ...plan.Expr) plan.Expr {
		call, err := b.Env.Resolve(&plan.Call{Name: name, Args: args, Over: &plan.Window{Partition: []plan.Expr{rowID}, Order: order}}, nil)
		check(err, at)
		return call
	}
	one := intConst(1)
	rows, computed := b.computed(rows,
		b.apply(at, "=", over("ROW_NUMBER", []plan.SortKey{{Expr: rowID}}), one),
		b.apply(at, ">", over("COUNT", nil, rowID), one),
		over("BOOLOR_AGG", nil, ambiguous))
	first, several, anyAmbiguous := computed[0], computed[1], computed[2]
	duplicate := sqlerr.DuplicateMergeRow.New("Duplicate row detected during DML action")
	keep := failing(b.apply(at, "AND", several, anyAmbiguous), duplicate, b.apply(at, "OR", first, b.apply(at, "IS NULL", rowID)))
	return filter(rows, keep), several
}

// failing is e, except that it fails with err where cond is true.
func failing(cond plan.Expr, err *sqlerr.Error, e plan.Expr) plan.Expr {
	return &plan.Case{Whens: []plan.When{{Cond: cond, Then: &plan.Fail{Err: err, Typ: e.Type()}}}, Else: e, Typ: e.Type()}
}

// onlyWhere is e where cond is true or nil. Elsewhere it is NULL, and e is not evaluated.
func onlyWhere(cond *plan.Column, e plan.Expr) plan.Expr {
	if cond == nil {
		return e
	}
	return &plan.Case{Whens: []plan.When{{Cond: cond, Then: e}}, Else: &plan.Const{Typ: e.Type()}, Typ: e.Type()}
}

func duplicateColumn(name string) error {
	return sqlerr.DuplicateColumn.New("duplicate column name '%s'", ast.QuoteIdent(name))
}
