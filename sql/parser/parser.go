package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Every later pass recurses over the tree, so its height is bounded here. A
// link in a chain such as a OR b OR c adds 1, and a nested construct or a join nestingCost.
const (
	maxHeight   = 20000
	nestingCost = 20
)

// maxSize bounds a statement or a script, in bytes.
const maxSize = 32 << 20

// CheckSize refuses text that is too long to parse.
func CheckSize(text string) error {
	if len(text) > maxSize {
		return sqlerr.TooLarge.New("The SQL text has %d bytes, and the limit is %d MiB. Use array binds or COPY for bulk data.", len(text), maxSize>>20)
	}
	return nil
}

// parser is a recursive-descent parser that never backtracks. A method named
// for a production must match it, an accept method may find nothing, and an at
// method only looks. Errors unwind to parse in a panic.
type parser struct {
	text   string
	tokens []token
	index  int

	// depth is that of the construct being read, and height that of its deepest part so far.
	depth, height int
	// binds counts the ? marks so far.
	binds int
	// highest is the answer of highestPosition, once it has been asked.
	highest *int
	// upper is the first uppered bytes of text in upper case. Select items within each other share it.
	upper   strings.Builder
	uppered int
	// cipherEnd is where the last part of upper ends that may call an encryption function.
	cipherEnd int
	// parens is the last run of opening parentheses that atParenQuery looked through, and its answer for each.
	parens struct {
		from, to  int
		holdQuery bool
	}
	// inConnectBy makes PRIOR an operator; inIceberg admits Iceberg's type names.
	inConnectBy, inIceberg bool
	// intoDepth is the depth at which an INTO clause may come: that of a statement directly in a block.
	intoDepth int
}

type failure struct{ err *sqlerr.Error }

// parse reads the whole of text as one production.
func parse[T any](text string, production func(*parser) T) (result T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	if err := CheckSize(text); err != nil {
		return result, err
	}
	p := &parser{text: text, tokens: scan(text)}
	node := production(p)
	if p.tok().kind != tokenEOF {
		p.unexpected()
	}
	return node, nil
}

func (p *parser) tok() *token  { return &p.tokens[p.index] }
func (p *parser) loc() ast.Loc { return p.tok().loc }

// peek returns the token n places ahead, or the final one.
func (p *parser) peek(n int) *token { return &p.tokens[min(p.index+n, len(p.tokens)-1)] }

func (p *parser) next() *token {
	t := p.tok()
	if t.kind != tokenEOF {
		p.index++
	}
	return t
}

// pastParens returns the distance to the token after the parenthesis that closes the one n places ahead.
func (p *parser) pastParens(n int) int {
	if closer := int(p.peek(n).closer); closer > 0 {
		return closer + 1 - p.index
	}
	return len(p.tokens)
}

// textFrom returns the source from the token at an index to the last one consumed.
func (p *parser) textFrom(first int) string {
	return p.text[p.tokens[first].start:p.tokens[p.index-1].end]
}

// match returns the length of a phrase of keywords and symbols, such as "ORDER BY",
// if it starts n places ahead, and otherwise 0.
func (p *parser) match(n int, phrase string) int {
	for length := 0; ; length++ {
		t := p.peek(n + length)
		if t.kind != tokenWord && t.kind != tokenSymbol {
			return 0
		}
		rest, found := strings.CutPrefix(phrase, t.value)
		switch {
		case found && rest == "":
			return length + 1
		case !found || rest[0] != ' ':
			return 0
		}
		phrase = rest[1:]
	}
}

// ahead reports whether one of the phrases starts n places ahead.
func (p *parser) ahead(n int, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return p.match(n, phrase) > 0 })
}

func (p *parser) at(phrases ...string) bool { return p.ahead(0, phrases...) }

// choose consumes the first of the phrases that comes next and returns it, or returns "".
func (p *parser) choose(phrases ...string) string {
	for _, phrase := range phrases {
		if length := p.match(0, phrase); length > 0 {
			p.index += length
			return phrase
		}
	}
	return ""
}

func (p *parser) accept(phrases ...string) bool { return p.choose(phrases...) != "" }

// expect is choose where one of the phrases must come. It fails at the first token that fits none.
func (p *parser) expect(phrases ...string) string {
	chosen := p.choose(phrases...)
	if chosen == "" {
		longest := 0
		for _, phrase := range phrases {
			for i, word := range strings.Fields(phrase) {
				if !p.peek(i).is(word) {
					break
				}
				longest = max(longest, i+1)
			}
		}
		p.index += longest
		p.unexpected()
	}
	return chosen
}

func (p *parser) expectKind(kind tokenKind) *token {
	if p.tok().kind != kind {
		p.unexpected()
	}
	return p.next()
}

func (p *parser) skipSemicolons() {
	for p.at(";") {
		p.next()
	}
}

func (p *parser) atStatementEnd() bool { return p.tok().kind == tokenEOF || p.at(";", "->>") }

func (p *parser) fail(err *sqlerr.Error) { panic(failure{err}) }

// invalid rejects a statement that parses but can't be right.
func (p *parser) invalid(loc ast.Loc, format string, args ...any) {
	p.fail(sqlerr.InvalidStatement.At(loc.Pos(), format, args...))
}

func (p *parser) unexpected() {
	t := p.tok()
	text := p.text[t.start:t.end]
	switch {
	case t.kind == tokenInvalid:
		p.fail(sqlerr.Syntax.At(t.loc.Pos(), "%s", t.value))
	case t.kind == tokenEOF:
		text = "<EOF>"
	case t.kind == tokenString || t.kind == tokenBinary:
		text = "<string>"
	case t.kind != tokenSymbol && p.nearSecret():
		text = "<hidden>"
	}
	p.fail(sqlerr.Syntax.At(t.loc.Pos(), "unexpected '%s'.", strings.ToValidUTF8(text, "\uFFFD")))
}

// nearSecret reports whether the next token may be part of a badly quoted secret.
func (p *parser) nearSecret() bool {
	const reach = 6
	return slices.ContainsFunc(p.tokens[max(p.index-reach, 0):p.index], func(t token) bool {
		return t.kind == tokenWord && isSecretOption(t.value)
	})
}

func isSecretOption(name string) bool {
	return strings.Contains(name, "SECRET") || name == "PASSWORD" || strings.HasSuffix(name, "_TOKEN")
}

func (p *parser) unsupported(loc ast.Loc, feature string) {
	p.fail(sqlerr.Unsupported(loc.Pos(), "%s", feature))
}

// refuse fails if one of the phrases comes next, naming it after a prefix.
func (p *parser) refuse(prefix string, phrases ...string) {
	loc := p.loc()
	if phrase := p.choose(phrases...); phrase != "" {
		p.unsupported(loc, strings.TrimSpace(prefix+" "+strings.TrimSuffix(phrase, "(")))
	}
}

// enter starts a nested construct. Pass its result to leave.
func (p *parser) enter() (outerHeight int) {
	outerHeight = p.height
	p.depth += nestingCost
	p.height = p.depth
	p.link()
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.depth -= nestingCost
	p.height = max(p.height, outerHeight)
}

// link records that what has been read of this construct becomes the child of a new node.
func (p *parser) link() { p.rise(1) }

func (p *parser) rise(cost int) {
	if p.height += cost; p.height > maxHeight {
		p.fail(sqlerr.NestedTooDeeply(p.loc().Pos()))
	}
}

// list reads one item or more, separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parens reads one item in parentheses.
func parens[T any](p *parser, item func() T) T {
	p.expect("(")
	result := item()
	p.expect(")")
	return result
}

// parenList reads a list in parentheses.
func parenList[T any](p *parser, item func() T) []T {
	return parens(p, func() []T { return list(p, item) })
}

// listUntil reads a list that may be empty, and the symbol that closes it.
func listUntil[T any](p *parser, closer string, item func() T) []T {
	if p.accept(closer) {
		return nil
	}
	items := list(p, item)
	p.expect(closer)
	return items
}

// oneOrParenList reads a single item, or a list in parentheses.
func oneOrParenList[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return parenList(p, item)
	}
	return []T{item()}
}

// integer reads a whole number with an optional sign.
func (p *parser) integer() int64 {
	sign := p.choose("-", "+")
	n, err := strconv.ParseInt(sign+p.tok().value, 10, 64)
	if err != nil || p.tok().kind != tokenNumber {
		p.unexpected()
	}
	p.next()
	return n
}

func (p *parser) stringLiteral() *ast.Literal {
	t := p.expectKind(tokenString)
	return &ast.Literal{Loc: t.loc, Kind: ast.StringLiteral, Value: t.value}
}

func (p *parser) numberLiteral() *ast.Literal {
	t := p.expectKind(tokenNumber)
	return &ast.Literal{Loc: t.loc, Kind: ast.NumberLiteral, Value: t.value}
}
