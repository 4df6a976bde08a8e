package parser

import (
	"strings"

	"github.com/firn-sql/firn/sql/ast"
)

// queryContinuations are the words that can follow a parenthesized query within a larger one.
var queryContinuations = []string{"UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET", "FETCH"}

// atParenQuery reports whether the parenthesis n places ahead holds a query and
// nothing else: ((SELECT 1) UNION SELECT 2) does, and ((SELECT 1) + 2) does not.
func (p *parser) atParenQuery(n int) bool {
	if !p.ahead(n, "(") {
		return false
	}
	run := &p.parens
	if at := p.index + n; at < run.from || at >= run.to {
		for n++; p.ahead(n, "(") && (p.ahead(p.pastParens(n), ")") || p.ahead(p.pastParens(n), queryContinuations...)); {
			n++
		}
		run.from, run.to, run.holdQuery = at, p.index+n, p.ahead(n, "SELECT", "WITH")
	}
	return run.holdQuery
}

// atQuery reports whether a query, rather than an expression that starts with one, comes next.
func (p *parser) atQuery() bool {
	if p.atParenQuery(0) {
		after := p.pastParens(0)
		return p.peek(after).kind == tokenEOF || p.ahead(after, queryContinuations...)
	}
	return p.at("SELECT", "WITH")
}

func (p *parser) query() *ast.Query {
	defer p.leave(p.enter())
	defer func(outer bool) { p.inConnectBy = outer }(p.inConnectBy)
	p.inConnectBy = false

	q := &ast.Query{Loc: p.loc()}
	if p.accept("WITH") {
		q.Recursive = p.accept("RECURSIVE")
		q.With = list(p, p.cte)
	}
	parenthesized := p.at("(")
	q.Body = p.union()
	if top, ok := q.Body.(*ast.Query); ok && !parenthesized {
		// The TOP of a lone SELECT applies after the ORDER BY that follows it.
		q.Body, q.Limit = top.Body, top.Limit
	}
	if p.accept("ORDER") {
		p.expect("BY")
		if loc := p.loc(); p.accept("ALL") {
			q.OrderBy = []*ast.OrderItem{p.direction(&ast.OrderItem{Loc: loc})}
		} else {
			q.OrderBy = p.orderBy()
		}
	}
	if q.Limit == nil {
		p.limit(q)
	}
	p.refuse("", "FOR UPDATE")
	if inner, ok := q.Body.(*ast.Query); ok && isBare(q) {
		return inner
	}
	return q
}

func isBare(q *ast.Query) bool {
	return q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil
}

func (p *parser) cte() *ast.CTE {
	cte := &ast.CTE{Loc: p.loc(), Name: p.ident(), Columns: p.acceptIdentList()}
	p.expect("AS")
	p.refuse("WITH ... AS", "PROCEDURE", "FUNCTION")
	cte.Query = parens(p, p.query)
	return cte
}

func (p *parser) limit(q *ast.Query) {
	if p.accept("LIMIT") {
		q.Limit = p.rowCount()
		if p.accept("OFFSET") {
			q.Offset = p.rowCount()
		}
		return
	}
	if p.accept("OFFSET") {
		q.Offset = p.rowCount()
		p.accept("ROW", "ROWS")
	}
	if p.accept("FETCH") {
		p.accept("FIRST", "NEXT")
		q.Limit = p.rowCount()
		p.accept("ROW", "ROWS")
		p.accept("ONLY")
	}
}

func (p *parser) rowCount() ast.Expr {
	switch t := p.tok(); {
	case t.is("NULL"):
		return &ast.Literal{Loc: p.next().loc, Kind: ast.NullLiteral}
	case t.kind == tokenString && t.value == "":
		return p.stringLiteral()
	}
	return p.numberOrPlaceholder()
}

func (p *parser) union() ast.QueryBody {
	return p.setOperations(p.intersection, "UNION", "EXCEPT", "MINUS")
}

func (p *parser) intersection() ast.QueryBody { return p.setOperations(p.queryTerm, "INTERSECT") }

func (p *parser) setOperations(term func() ast.QueryBody, operators ...string) ast.QueryBody {
	body := term()
	for p.at(operators...) {
		op := &ast.SetOp{Loc: p.loc(), Op: p.next().value, Left: body}
		if op.Op == "MINUS" {
			op.Op = "EXCEPT"
		}
		op.All = p.choose("ALL", "DISTINCT") == "ALL"
		if op.All && op.Op != "UNION" {
			p.unsupported(op.Loc, op.Op+" ALL")
		}
		op.ByName = op.Op == "UNION" && p.accept("BY NAME")
		if p.depth == p.intoDepth {
			p.intoDepth = 0
		}
		op.Right = term()
		body = op
		p.link()
	}
	return body
}

// queryTerm reads a parenthesized query or a SELECT. A SELECT with TOP comes back inside a Query.
func (p *parser) queryTerm() ast.QueryBody {
	if p.at("(") {
		q := parens(p, p.query)
		if isBare(q) {
			return q.Body
		}
		return q
	}
	s := &ast.Select{Loc: p.loc()}
	p.expect("SELECT")
	top := p.acceptTop()
	s.Distinct = p.choose("DISTINCT", "ALL") == "DISTINCT"
	if top == nil {
		top = p.acceptTop()
	}
	p.selectClauses(s)
	if top != nil {
		return &ast.Query{Loc: s.Loc, Body: s, Limit: top}
	}
	return s
}

func (p *parser) acceptTop() ast.Expr {
	if kind := p.peek(1).kind; !p.at("TOP") || kind != tokenNumber && kind != tokenVariable && !p.ahead(1, "?") {
		return nil
	}
	p.next()
	return p.numberOrPlaceholder()
}

func (p *parser) selectClauses(s *ast.Select) {
	s.Items = []*ast.SelectItem{p.selectItem()}
	for p.accept(",") && !p.at("FROM", ")") && !p.atStatementEnd() {
		s.Items = append(s.Items, p.selectItem())
	}
	if p.acceptInto() {
		s.Into = list(p, p.scriptVariable)
	}
	if p.accept("FROM") {
		s.From = p.from()
	}
	p.hierarchy(s)
	s.Where = p.acceptClause("WHERE")
	p.hierarchy(s)
	if p.accept("GROUP") {
		p.expect("BY")
		if s.GroupByAll = p.accept("ALL"); !s.GroupByAll {
			s.GroupBy = p.groupBy()
		}
	}
	s.Having = p.acceptClause("HAVING")
	s.Qualify = p.acceptClause("QUALIFY")
}

func (p *parser) acceptInto() bool {
	if !p.at("INTO") {
		return false
	}
	if p.depth != p.intoDepth {
		p.invalid(p.loc(), "INTO clause is not allowed in this context")
	}
	p.intoDepth = 0
	return p.accept("INTO")
}

// hierarchy reads START WITH and CONNECT BY, in either order.
func (p *parser) hierarchy(s *ast.Select) {
	for {
		switch {
		case s.StartWith == nil && p.accept("START WITH"):
			s.StartWith = p.expr()
		case s.ConnectBy == nil && p.accept("CONNECT BY"):
			p.inConnectBy = true
			s.ConnectBy = p.expr()
			for p.at(",") {
				s.ConnectBy = &ast.Binary{Loc: p.next().loc, Op: ast.And, Left: s.ConnectBy, Right: p.expr()}
				p.link()
			}
			p.inConnectBy = false
		default:
			return
		}
	}
}

func (p *parser) selectItem() *ast.SelectItem {
	if p.atStar() {
		return &ast.SelectItem{Loc: p.loc(), Expr: p.star()}
	}
	return p.aliasedExpr()
}

func (p *parser) aliasedExpr() *ast.SelectItem {
	item := p.itemExpr()
	if p.at("AS IDENTIFIER (") {
		p.unsupported(p.loc(), "IDENTIFIER() as an alias")
	}
	item.Alias = p.acceptAlias(ast.Reserved)
	return item
}

func (p *parser) itemExpr() *ast.SelectItem {
	item, start := &ast.SelectItem{Loc: p.loc()}, len(p.upperTo(p.tok().start))
	item.Expr = p.expr()
	item.Text = p.upperTo(p.tokens[p.index-1].end)[start:]
	if p.cipherEnd > start {
		item.Text = MaskSecrets(item.Text, nil)
	}
	return item
}

// upperTo returns the text before an offset in upper case. No offset may be less than the one before.
func (p *parser) upperTo(offset int) string {
	added := strings.ToUpper(p.text[p.uppered:offset])
	if p.upper.WriteString(added); strings.Contains(added, "CRYPT") {
		p.cipherEnd = p.upper.Len()
	}
	p.uppered = offset
	return p.upper.String()
}

// groupBy reads the items of GROUP BY, where (a, b) means a, b and () means no key.
func (p *parser) groupBy() []ast.Expr {
	var keys []ast.Expr
	for _, item := range list(p, p.groupingItem) {
		if tuple, ok := item.(*ast.Tuple); ok && len(tuple.Items) == 0 {
			item = &ast.Grouping{Loc: tuple.Loc, Kind: "GROUPING SETS", Items: []ast.Expr{tuple}}
		}
		keys = appendKeys(keys, item)
	}
	return keys
}

// appendKeys adds keys to a list, in which parentheses around several of them mean nothing.
func appendKeys(keys []ast.Expr, items ...ast.Expr) []ast.Expr {
	for _, item := range items {
		if tuple, ok := item.(*ast.Tuple); ok {
			keys = appendKeys(keys, tuple.Items...)
		} else {
			keys = append(keys, item)
		}
	}
	return keys
}

func (p *parser) groupingItem() ast.Expr {
	defer p.leave(p.enter())
	loc := p.loc()
	switch {
	case p.accept("( )"):
		return &ast.Tuple{Loc: loc}
	case p.accept("GROUPING SETS"):
		return &ast.Grouping{Loc: loc, Kind: "GROUPING SETS", Items: parenList(p, p.groupingItem)}
	case p.at("ROLLUP (", "CUBE ("):
		return &ast.Grouping{Loc: loc, Kind: p.next().value, Items: parenList(p, p.expr)}
	}
	return p.expr()
}
