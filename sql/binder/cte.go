package binder

import (
	"slices"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// cte is a named query that a scope offers to FROM clauses.
type cte struct {
	source  *ast.CTE
	plan    *plan.CTE
	columns []column
}

// withClause is the CTEs of one WITH that are in sight so far.
type withClause struct {
	list   []*cte
	byName map[string]*cte
}

func (w *withClause) add(c *cte) { w.list, w.byName[c.source.Name.Name] = append(w.list, c), c }

// with binds CTEs in order, and returns a scope that has them all.
func (b *Binder) with(list []*ast.CTE, s *scope) (*scope, []*plan.CTE) {
	if list == nil {
		return s, nil
	}
	s = s.child(nil)
	s.ctes = &withClause{byName: map[string]*cte{}}
	var plans []*plan.CTE
	for _, source := range list {
		c := &cte{source: source, plan: b.newCTE()}
		if anchors, steps := splitRecursion(source); steps != nil {
			b.recursiveCTE(c, anchors, steps, s)
		} else {
			r := b.query(source.Query, s).renamed(source.Columns)
			c.plan.Query, c.columns = r.node, r.columns
			s.ctes.add(c)
		}
		plans = append(plans, c.plan)
	}
	return s, plans
}

func (b *Binder) newCTE() *plan.CTE {
	b.ctes++
	return &plan.CTE{ID: b.ctes}
}

func withCTEs(r relation, ctes []*plan.CTE) relation {
	if ctes != nil {
		r.node = &plan.With{CTEs: ctes, Input: r.node}
	}
	return r
}

func (s *scope) findCTE(name string) *cte {
	for ; s != nil; s = s.parent {
		if s.ctes != nil && s.ctes.byName[name] != nil {
			return s.ctes.byName[name]
		}
	}
	return nil
}

func (b *Binder) readCTE(c *plan.CTE, columns []column) relation {
	columns, fresh := b.renewed(columns)
	return relation{&plan.CTERef{CTE: c, Cols: fresh}, columns}
}

// splitRecursion returns the branches of a UNION ALL before and from the first that
// reads the CTE itself. In the first branch, the name can only mean something else.
func splitRecursion(source *ast.CTE) (anchors, steps []ast.QueryBody) {
	union, ok := source.Query.Body.(*ast.SetOp)
	if !ok || union.Op != "UNION" || !union.All || union.ByName {
		return nil, nil
	}
	all := branches(union)
	first := slices.IndexFunc(all, func(branch ast.QueryBody) (reads bool) {
		ast.Inspect(branch, func(n ast.Node) bool {
			table, ok := n.(*ast.TableRef)
			reads = reads || ok && len(table.Name.Parts) == 1 && table.Name.Last().Name == source.Name.Name
			return !reads
		})
		return reads
	})
	if first < 1 {
		return nil, nil
	}
	return all[:first], all[first:]
}

// maxTypeRounds bounds the search for column types that hold both the anchor and the step.
const maxTypeRounds = 4

func (b *Binder) recursiveCTE(c *cte, anchors, steps []ast.QueryBody, s *scope) {
	q := c.source.Query
	if q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		fail(sqlerr.InvalidStatement.At(q.Pos(), "A recursive CTE may not have ORDER BY or LIMIT."))
	}
	union := func(list []ast.QueryBody) relation {
		s, ctes := b.with(q.With, s)
		inputs := make([]relation, len(list))
		for i, branch := range list {
			inputs[i] = b.body(branch, s)
		}
		if len(inputs) > 1 {
			return withCTEs(b.combine(plan.UnionAll, inputs, q), ctes)
		}
		return withCTEs(inputs[0], ctes)
	}
	anchor := union(anchors).renamed(c.source.Columns)
	s.ctes.add(c)
	kinds := make([]types.Type, len(anchor.columns))
	for i, column := range anchor.columns {
		kinds[i] = roomy(column.expr.Type())
	}
	for round := 1; ; round++ {
		widened := b.converted(anchor, kinds)
		c.plan.Query, c.columns = widened.node, nullable(widened.columns)
		step := union(steps)
		if len(step.columns) != len(kinds) {
			fail(branchWidth(steps[0], len(kinds), len(step.columns), 2))
		}
		checkRecursiveClause(step.node, c.plan, steps[0])
		settled := true
		for i := range kinds {
			common, err := functions.CommonType(c.columns[i].expr, step.columns[i].expr)
			check(err, steps[0])
			if common = roomy(common); round < maxTypeRounds && !common.Equal(kinds[i]) {
				kinds[i], settled = common, false
			}
		}
		if settled {
			c.plan.Step = b.converted(step, kinds).node
			return
		}
		// The rounds of recursions inside each other multiply, so one that is thrown away counts too.
		b.copies = bounded(b.copies + b.nodeSize(step.node))
	}
}

// checkRecursiveClause refuses what needs all of a recursion's rows at once, of which a step sees only the newest.
func checkRecursiveClause(step plan.Node, self *plan.CTE, at ast.Node) (readsSelf bool) {
	inputs, exprs := plan.Parts(step)
	for _, input := range inputs {
		readsSelf = checkRecursiveClause(input, self, at) || readsSelf
	}
	refused := slices.ContainsFunc(exprs, func(e plan.Expr) bool { return plan.Contains(e, plan.IsWindow) })
	switch n := step.(type) {
	case *plan.CTERef:
		return n.CTE == self
	case *plan.Aggregate, *plan.Distinct, *plan.Sort, *plan.Limit:
		refused = true
	}
	if readsSelf && refused {
		fail(sqlerr.InvalidStatement.At(at.Pos(),
			"The recursive clause of a CTE may not have aggregate or window functions, GROUP BY, ORDER BY, LIMIT or DISTINCT."))
	}
	return readsSelf
}

// roomy returns a type that later rounds of a recursion will not outgrow.
func roomy(t types.Type) types.Type {
	switch t.Kind {
	case types.Number:
		return types.NumberOf(types.MaxPrecision, t.Scale)
	case types.Varchar:
		t.Length = types.MaxVarcharLength
	}
	return t.Declared()
}

// standalone binds a query to run by itself while the statement is compiled. It
// gets its own copies of the CTEs in scope, since planning prunes what it runs.
func (b *Binder) standalone(s *scope, bind func(*scope) relation) *plan.Query {
	var sources []*ast.CTE
	for outer := s; outer != nil; outer = outer.parent {
		if outer.ctes != nil {
			for _, c := range slices.Backward(outer.ctes.list) {
				sources = append(sources, c.source)
			}
		}
	}
	slices.Reverse(sources)
	inner, ctes := b.with(sources, newScope(s.catalog, nil))
	return b.result(withCTEs(bind(inner.child(nil)), ctes))
}
