package parser

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

var joinKinds = map[string]ast.JoinKind{
	"JOIN": ast.InnerJoin, "INNER": ast.InnerJoin, "LEFT": ast.LeftJoin, "RIGHT": ast.RightJoin,
	"FULL": ast.FullJoin, "CROSS": ast.CrossJoin, "ASOF": ast.AsofJoin,
}

func (p *parser) from() ast.TableExpr {
	defer p.leave(p.enter())
	source := p.tableFactor()
	for ; ; p.rise(nestingCost) {
		switch {
		case p.at(","):
			source = &ast.Join{Loc: p.next().loc, Kind: ast.CommaJoin, Left: source, Right: p.tableFactor()}
		case p.at("NATURAL", "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ASOF JOIN"):
			source = p.join(source)
		case p.at("ON", "USING ("):
			source = p.closeNestedJoin(source)
		default:
			return source
		}
	}
}

func (p *parser) join(left ast.TableExpr) *ast.Join {
	join := &ast.Join{Loc: p.loc(), Left: left, Natural: p.accept("NATURAL")}
	if join.Natural && p.at("CROSS", "ASOF") {
		p.unexpected()
	}
	word := p.expect("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ASOF")
	join.Kind = joinKinds[word]
	if word == "LEFT" || word == "RIGHT" || word == "FULL" {
		p.accept("OUTER")
	}
	if word != "JOIN" {
		join.Directed = p.accept("DIRECTED")
		p.expect("JOIN")
	}
	join.Right = p.tableFactor()
	if join.Kind == ast.AsofJoin {
		p.expect("MATCH_CONDITION")
		join.Match = parens(p, p.expr)
	}
	if awaitsCondition(join) {
		p.joinCondition(join)
	}
	return join
}

func awaitsCondition(join *ast.Join) bool {
	return !join.Natural && join.Kind != ast.CrossJoin && join.Kind != ast.CommaJoin && join.On == nil && join.Using == nil
}

func (p *parser) joinCondition(join *ast.Join) {
	if p.accept("USING") {
		join.Using = parenList(p, p.ident)
	} else {
		join.On = p.acceptClause("ON")
	}
	if awaitsCondition(join) || !p.at("FIRST (", "LAST (") {
		return
	}
	loc := p.next().loc
	alias := parens(p, p.ident)
	if !join.Directed {
		p.fail(sqlerr.ReadOrderUndirected.At(loc.Pos(), "FIRST or LAST is only valid on a DIRECTED JOIN."))
	}
	if !isNamed(join.Left, alias.Name) && !isNamed(join.Right, alias.Name) {
		p.fail(sqlerr.ReadOrderAlias.At(alias.Pos(), "FIRST or LAST requires two direct operands, and alias '%s' must name one of them.", alias.Name))
	}
}

// isNamed reports whether a side of a join goes by a name. One from IDENTIFIER() is not known yet, and may.
func isNamed(side ast.TableExpr, name string) bool {
	switch side := side.(type) {
	case *ast.Aliased:
		return side.Alias.Name == name
	case *ast.Sample:
		return isNamed(side.Source, name)
	case *ast.TableRef:
		return side.Name.Dynamic != nil || side.Name.Last().Name == name
	}
	return false
}

// closeNestedJoin handles the second ON of "a JOIN b JOIN c ON x ON y", which shows
// that the joins since the last one without a condition were that one's right side.
func (p *parser) closeNestedJoin(source ast.TableExpr) ast.TableExpr {
	for above, ok := source.(*ast.Join); ok && above.Kind != ast.CommaJoin; above, ok = above.Left.(*ast.Join) {
		if open, ok := above.Left.(*ast.Join); ok && awaitsCondition(open) {
			above.Left, open.Right = open.Right, source
			p.joinCondition(open)
			return open
		}
	}
	p.unexpected()
	return nil
}

// tableFactor reads one side of a join, with its alias, PIVOT and SAMPLE.
func (p *parser) tableFactor() ast.TableExpr {
	source := p.tablePrimary()
	for mayAlias := true; ; p.link() {
		p.refuse("", "MATCH_RECOGNIZE (", "CHANGES (", "RESAMPLE (")
		switch {
		case p.at("PIVOT ("):
			source, mayAlias = p.pivot(source), true
		case p.at("UNPIVOT (", "UNPIVOT INCLUDE", "UNPIVOT EXCLUDE"):
			source, mayAlias = p.unpivot(source), true
		case p.at("SAMPLE", "TABLESAMPLE"):
			source = p.sample(source)
		case !mayAlias:
			return source
		default:
			alias := p.acceptAlias(ast.ReservedAsTable)
			if alias.IsZero() {
				return source
			}
			if ref, ok := source.(*ast.TableRef); ok && ref.At == nil {
				ref.At = p.acceptTimeTravel()
			}
			source, mayAlias = &ast.Aliased{Loc: ast.Loc(source.Pos()), Source: source, Alias: alias, Columns: p.acceptIdentList()}, false
		}
	}
}

func (p *parser) tablePrimary() ast.TableExpr {
	loc := p.loc()
	lateral := p.accept("LATERAL")
	p.refuse("", "SEMANTIC_VIEW (", "DIRECTORY (")
	switch t := p.tok(); {
	case p.atParenQuery(0):
		return &ast.Derived{Loc: loc, Lateral: lateral, Query: parens(p, p.query)}
	case p.at("( VALUES"):
		return &ast.Derived{Loc: loc, Lateral: lateral, Query: parens(p, p.valuesTable)}
	case p.accept("TABLE ("):
		source := p.tableArgument(loc)
		p.expect(")")
		return source
	case lateral:
		return &ast.TableFunc{Loc: loc, Call: p.call(p.name())}
	case t.is("VALUES"):
		return &ast.Derived{Loc: loc, Query: p.valuesTable()}
	case t.is("("):
		return parens(p, p.from)
	case t.kind == tokenPosition:
		return &ast.PipeInput{Loc: loc, Back: p.position()}
	case p.atStage():
		return p.stageRef()
	case t.reservation() == ast.ReservedAsTable:
		p.unexpected()
	}
	return &ast.TableRef{Loc: loc, Name: p.name(), At: p.acceptTimeTravel()}
}

// tableArgument reads the inside of TABLE(..): a call, or a value that holds a table's name.
func (p *parser) tableArgument(loc ast.Loc) ast.TableExpr {
	if p.atPlaceholder() || p.tok().kind == tokenString {
		return &ast.TableRef{Loc: loc, Name: ast.Name{Loc: p.loc(), Dynamic: p.stringOrPlaceholder()}}
	}
	return &ast.TableFunc{Loc: loc, Call: p.call(p.name())}
}

func (p *parser) valuesTable() *ast.Query { return p.values(p.expr) }

// values reads VALUES (..), (..). A comma before anything but a row belongs to the FROM clause.
func (p *parser) values(item func() ast.Expr) *ast.Query {
	values := &ast.Values{Loc: p.loc()}
	p.expect("VALUES")
	for {
		values.Rows = append(values.Rows, parenList(p, item))
		if !p.at(", (") || p.ahead(2, "SELECT", "WITH", "VALUES") {
			return &ast.Query{Loc: values.Loc, Body: values}
		}
		p.next()
	}
}

func (p *parser) acceptTimeTravel() *ast.TimeTravel {
	if !p.at("AT (", "BEFORE (") || !p.ahead(3, "=>") {
		return nil
	}
	at := &ast.TimeTravel{Loc: p.loc(), Before: p.next().is("BEFORE")}
	p.next()
	at.Kind = p.expectKind(tokenWord).value
	p.next()
	at.Value = p.expr()
	p.expect(")")
	return at
}

func (p *parser) columnRef() *ast.ColumnRef { return &ast.ColumnRef{Loc: p.loc(), Name: p.name()} }

func (p *parser) pivot(source ast.TableExpr) *ast.Pivot {
	pivot := &ast.Pivot{Loc: p.loc(), Source: source}
	p.expect("PIVOT (")
	pivot.Aggregate = p.call(p.name())
	pivot.AggregateAlias = p.acceptAlias(ast.Reserved)
	p.expect("FOR")
	pivot.For = p.columnRef()
	p.expect("IN")
	switch {
	case p.atParenQuery(0):
		pivot.Query = parens(p, p.query)
	case p.accept("( ANY"):
		pivot.Any = true
		if p.accept("ORDER BY") {
			pivot.AnyOrder = list(p, p.orderItem)
		}
		p.expect(")")
	default:
		pivot.Values = parenList(p, p.aliasedExpr)
	}
	if p.accept("DEFAULT ON NULL") {
		pivot.Default = parens(p, p.expr)
	}
	p.expect(")")
	return pivot
}

func (p *parser) unpivot(source ast.TableExpr) *ast.Unpivot {
	unpivot := &ast.Unpivot{Loc: p.next().loc, Source: source}
	unpivot.IncludeNulls = p.choose("INCLUDE NULLS", "EXCLUDE NULLS") == "INCLUDE NULLS"
	p.expect("(")
	unpivot.Value = p.ident()
	p.expect("FOR")
	unpivot.Name = p.ident()
	p.expect("IN")
	unpivot.Columns = parenList(p, func() *ast.SelectItem {
		return &ast.SelectItem{Loc: p.loc(), Expr: p.columnRef(), Alias: p.acceptAlias(ast.Reserved)}
	})
	p.expect(")")
	return unpivot
}

func (p *parser) sample(source ast.TableExpr) *ast.Sample {
	sample := &ast.Sample{Loc: p.next().loc, Source: source}
	sample.Block = !p.accept("BERNOULLI", "ROW") && p.accept("SYSTEM", "BLOCK")
	p.expect("(")
	sample.Size = p.numberOrPlaceholder()
	sample.Rows = p.accept("ROWS")
	p.expect(")")
	if p.at("SEED (", "REPEATABLE (") {
		p.next()
		sample.Seed = parens(p, p.numberOrPlaceholder)
	}
	return sample
}
