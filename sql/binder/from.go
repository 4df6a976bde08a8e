package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// fromScope is what an item of a FROM clause can see.
type fromScope struct {
	outer *scope
	// left is the items before it, which only a lateral item may read. It may be nil.
	left     *joined
	upcoming []*ast.SelectItem
}

func (f fromScope) lateral() *scope {
	s := f.left.scope(f.outer).in("a FROM clause", 0)
	s.upcoming = f.upcoming
	return s
}

// fromClause binds FROM, and returns what is left of WHERE once the conditions
// that carry the outer join marker (+) have become joins.
func (b *Binder) fromClause(sel *ast.Select, outer *scope) (relation, ast.Expr) {
	f := fromScope{outer: outer, upcoming: sel.Items}
	if sel.From == nil {
		return relation{node: unit()}, sel.Where
	}
	items := commaItems(sel.From)
	if len(items) == 1 || !hasMarker(sel.Where) {
		return b.tableExpr(sel.From, f), sel.Where
	}
	marked, rest := splitConjuncts(sel.Where, hasMarker)
	return b.markedJoins(items, conjuncts(marked), f), rest
}

func (b *Binder) tableExpr(e ast.TableExpr, f fromScope) relation {
	b.proceed()
	switch e := e.(type) {
	case *ast.TableRef:
		return b.tableRef(e, f.outer)
	case *ast.Derived:
		if e.Lateral {
			return b.query(e.Query, f.lateral())
		}
		return b.query(e.Query, f.outer)
	case *ast.TableFunc:
		return b.tableFunction(e.Call, f.lateral())
	case *ast.StageRef:
		return b.stageRef(e, f.outer)
	case *ast.Aliased:
		r := b.tableExpr(e.Source, f)
		r.columns = slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.hidden })
		return r.renamed(e.Columns).qualified(e.Alias.Name)
	case *ast.Join:
		return b.joins(e, f)
	case *ast.Pivot:
		return b.pivot(e, f)
	case *ast.Unpivot:
		return b.unpivot(e, f)
	case *ast.Sample:
		return b.sample(e, f)
	default:
		return b.pipeInput(e.(*ast.PipeInput))
	}
}

func (b *Binder) pipeInput(e *ast.PipeInput) relation {
	if b.Pipe == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "$%d is a table only after the pipe operator ->>.", e.Back))
	}
	table, err := b.Pipe(e.Back)
	check(err, e)
	return b.scan(table)
}

func (b *Binder) tableRef(e *ast.TableRef, s *scope) relation {
	name := b.name(e.Name)
	if c := s.findCTE(name[0]); c != nil && len(name) == 1 {
		if e.At != nil {
			fail(sqlerr.InvalidStatement.At(e.At.Pos(), "Time travel is not allowed on a CTE."))
		}
		return b.readCTE(c.plan, c.columns).qualified(name[0])
	}
	var travel *TimeTravel
	if e.At != nil {
		travel = &TimeTravel{Before: e.At.Before, Kind: e.At.Kind, Value: *b.constant(e.At.Value, s)}
	}
	found, err := s.catalog.Relation(name, travel)
	switch {
	case sqlerr.TableNotFound.Is(err) && len(name) == 1 && name[0] == "DUAL", sqlerr.NoCurrentDatabase.Is(err) && name[0] == "DUAL":
		return b.project(unit(), []column{{name: "COLUMN1", expr: &plan.Const{}}})
	case err != nil:
		fail(err)
	case found.View != nil:
		return b.view(found.View)
	}
	return b.scan(found.Table)
}

// scan reads every column of a table. plan.Prune later drops those that nothing uses.
func (b *Binder) scan(table *plan.Table) relation {
	node := &plan.Scan{Table: table, Source: table.Source}
	qualifier := []string{table.Database, table.Schema, table.Name}
	columns := make([]column, len(table.Columns))
	for i, c := range table.Columns {
		node.Cols, node.Ordinals = append(node.Cols, b.Env.NewColumn(c.Type)), append(node.Ordinals, i)
		columns[i] = column{name: c.Name, table: qualifier, expr: node.Cols[i], notNull: c.NotNull, origin: table, anyCase: table.IgnoreCase}
	}
	return relation{node, columns}
}

func (b *Binder) view(view *View) (r relation) {
	b.expanding("view", view.Name, func() {
		b.keepSecrets(view.HoldsSecret)
		query, err := parser.ParseQuery(view.Query)
		check(err, ast.Loc{})
		r = b.query(query, newScope(view.Catalog, nil))
	})
	if len(r.columns) != len(view.Columns) {
		fail(sqlerr.ViewColumnCount.New("View definition for '%s' declared %d column(s), but view query produces %d column(s).",
			ast.QuoteName(view.Database, view.Schema, view.Name), len(view.Columns), len(r.columns)))
	}
	r = r.qualified(view.Database, view.Schema, view.Name)
	origin := &plan.Table{Database: view.Database, Schema: view.Schema, Name: view.Name}
	for i, name := range view.Columns {
		r.columns[i].name, r.columns[i].origin = name, origin
	}
	return r
}

// maxSampleRows is Snowflake's limit on a sample of fixed size.
const maxSampleRows = 1_000_000

func (b *Binder) sample(e *ast.Sample, f fromScope) relation {
	r := b.tableExpr(e.Source, f)
	node := &plan.Sample{Input: r.node, Rows: -1}
	if e.Rows {
		node.Rows = b.rowCount(e.Size, f.outer)
		if node.Rows < 0 || node.Rows > maxSampleRows || e.Block || e.Seed != nil {
			fail(sqlerr.InvalidStatement.At(e.Pos(), "A sample of fixed size takes 0 to %d rows, and neither BLOCK nor a seed.", maxSampleRows))
		}
	} else {
		percent, _ := b.Env.Convert(b.constant(e.Size, f.outer), types.Of(types.Float)).(*plan.Const)
		if percent == nil || percent.Value == nil || percent.Value.(float64) < 0 || percent.Value.(float64) > 100 {
			fail(sqlerr.InvalidStatement.At(e.Pos(), "The probability of a sample must be from 0 to 100."))
		}
		node.Percent = percent.Value.(float64)
	}
	if e.Seed != nil {
		if _, isTable := r.node.(*plan.Scan); !isTable {
			fail(sqlerr.InvalidStatement.At(e.Pos(), "Sampling with a seed is supported only on a table, not on a view, a subquery or a join."))
		}
		node.Seed = new(b.rowCount(e.Seed, f.outer))
	}
	return relation{node, r.columns}
}
