package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
)

// urlSchemes may start a location that has no quotes.
var urlSchemes = []string{"file", "s3", "s3gov", "s3china", "s3compat", "gcs", "azure"}

// atURL reports whether an unquoted URL comes next, whose // would otherwise start a comment.
func (s *scanner) atURL() bool {
	const longest = len("s3compat://")
	rest := s.rest()
	scheme, _, found := strings.Cut(rest[:min(len(rest), longest)], "://")
	return found && slices.Contains(urlSchemes, strings.ToLower(scheme))
}

// scanLocation reads up to white space or one of stops, outside double quotes.
func (s *scanner) scanLocation(stops string) (tokenKind, string) {
	quoted := false
	text := s.take(func(c byte) bool {
		quoted = quoted != (c == '"')
		return c != 0 && (quoted || c > ' ' && strings.IndexByte(stops, c) < 0)
	})
	if kind, message := validString(text); kind == tokenInvalid {
		return kind, message
	}
	return tokenLocation, text
}

// atStage reports whether a stage's location comes next, quoted or not.
func (p *parser) atStage() bool {
	t := p.tok()
	return (t.kind == tokenLocation || t.kind == tokenString) && strings.HasPrefix(t.value, "@")
}

func (p *parser) location() ast.Expr {
	if p.tok().kind != tokenLocation {
		return p.stringOrPlaceholder()
	}
	t := p.next()
	return &ast.Literal{Loc: t.loc, Kind: ast.StringLiteral, Value: t.value}
}

func (p *parser) stageRef() *ast.StageRef {
	ref := &ast.StageRef{Loc: p.loc(), Location: p.location(), Width: p.highestPosition()}
	if p.at("(") && p.ahead(2, "=>") {
		parenList(p, func() bool {
			name := p.expectKind(tokenWord)
			p.expect("=>")
			p.addOption(&ref.Options, name.loc, name.value, p.value())
			return true
		})
	}
	return ref
}

// highestPosition returns the greatest n of any $n in the text.
func (p *parser) highestPosition() int {
	if p.highest == nil {
		p.highest = new(0)
		for _, t := range p.tokens {
			if t.kind == tokenPosition {
				n, _ := strconv.Atoi(t.value) // one that is too long fails where it stands
				*p.highest = max(*p.highest, n)
			}
		}
	}
	return *p.highest
}

// stageStatement reads PUT, GET, LIST or REMOVE.
func (p *parser) stageStatement() ast.Statement {
	loc := p.loc()
	switch p.next().value {
	case "PUT":
		return &ast.Put{Loc: loc, Local: p.location(), Location: p.location(), Options: p.options()}
	case "GET":
		return &ast.Get{Loc: loc, Location: p.location(), Local: p.location(), Options: p.options()}
	case "LIST", "LS":
		return &ast.ListFiles{Loc: loc, Location: p.location(), Options: p.options()}
	}
	return &ast.RemoveFiles{Loc: loc, Location: p.location(), Options: p.options()}
}

func (p *parser) copyInto() ast.Statement {
	loc := p.loc()
	p.expect("COPY INTO")
	if kind := p.tok().kind; kind == tokenLocation || kind == tokenString || p.atPlaceholder() {
		return p.unload(loc)
	}
	load := &ast.CopyInto{Loc: loc, Table: p.name(), Columns: p.acceptIdentList()}
	switch {
	case !p.accept("FROM"):
	case p.at("("):
		load.Select = parens(p, p.query)
	default:
		load.From = p.stageRef()
	}
	load.Options = p.options()
	return load
}

var unloadFlags = []bareWords{{"HEADER", "HEADER", true}}

func (p *parser) unload(loc ast.Loc) ast.Statement {
	unload := &ast.Unload{Loc: loc, Location: p.location()}
	p.expect("FROM")
	if at := p.loc(); p.at("(") {
		unload.Source = parens(p, p.query)
	} else {
		unload.Source = ast.SelectAll(&ast.TableRef{Loc: at, Name: p.name()})
	}
	for more := true; more; p.accept(",") {
		if unload.PartitionBy == nil && p.accept("PARTITION BY") {
			unload.PartitionBy = p.expr()
		} else {
			more = p.acceptOption(&unload.Options, unloadFlags)
		}
	}
	return unload
}
