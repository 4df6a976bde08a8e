package parser

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/ast"
)

type tokenKind uint8

// The kinds of token, with what each holds in its value.
const (
	tokenEOF      tokenKind = iota
	tokenInvalid            // what is wrong
	tokenWord               // the word in upper case
	tokenQuoted             // the identifier without its quotes
	tokenString             // the decoded text
	tokenBinary             // the hex digits
	tokenNumber             // the number as written
	tokenVariable           // the name after $, in upper case
	tokenPosition           // the digits after $
	tokenLocation           // an unquoted @stage/path or URL
	tokenSymbol             // the operator or punctuation
)

type token struct {
	value string
	loc   ast.Loc
	// start and end are byte offsets.
	start, end int
	// closer is the index of the parenthesis that matches an opening one, or 0.
	closer int32
	kind   tokenKind
}

// is reports whether t is the given keyword or symbol.
func (t *token) is(s string) bool {
	return (t.kind == tokenWord || t.kind == tokenSymbol) && t.value == s
}

const maxIdentifierLength = 255

// longSymbols has each symbol before any that is its prefix.
var longSymbols = []string{"->>", "->", "=>", "::", ":=", "<=", ">=", "<>", "!=", "^=", "||", "**"}

type scanner struct {
	text   string
	offset int
	// loc is the place of the byte at located, which trails offset.
	loc     ast.Loc
	located int
}

// scan returns the tokens of text. The last one is tokenEOF.
func scan(text string) []token {
	s := scanner{text: text, loc: ast.Loc{Line: 1}}
	var tokens []token
	var open []int
	for {
		t := s.next()
		switch {
		case t.is("("):
			open = append(open, len(tokens))
		case t.is(")") && len(open) > 0:
			tokens[open[len(open)-1]].closer = int32(len(tokens))
			open = open[:len(open)-1]
		}
		if len(tokens) == cap(tokens) {
			// append would grow a long slice by a quarter at a time.
			tokens = slices.Grow(tokens, len(tokens)+16)
		}
		tokens = append(tokens, t)
		if t.kind == tokenEOF {
			return tokens
		}
	}
}

func (s *scanner) next() token {
	s.skipSpace()
	for _, r := range s.text[s.located:s.offset] {
		s.loc.Col++
		if r == '\n' {
			s.loc = ast.Loc{Line: s.loc.Line + 1}
		}
	}
	s.located = s.offset
	t := token{loc: s.loc, start: s.offset}
	t.kind, t.value = s.scanToken()
	t.end = s.offset
	return t
}

func (s *scanner) rest() string { return s.text[s.offset:] }

// peek returns the byte n places ahead, or 0 past the end.
func (s *scanner) peek(n int) byte {
	if s.offset+n >= len(s.text) {
		return 0
	}
	return s.text[s.offset+n]
}

// skipSpace passes white space and comments, but stops at a comment that never ends.
func (s *scanner) skipSpace() {
	for s.offset < len(s.text) {
		rest := s.rest()
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF':
		case strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "//"):
			if size = strings.IndexAny(rest, "\r\n"); size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return
			}
			size = length + len("/**/")
		default:
			return
		}
		s.offset += size
	}
}

func (s *scanner) scanToken() (tokenKind, string) {
	switch c := s.peek(0); {
	case s.offset == len(s.text):
		return tokenEOF, ""
	case (c == 'x' || c == 'X') && s.peek(1) == '\'':
		return s.scanBinary()
	case c == '@':
		return s.scanLocation(";,()")
	case isLetter(c) && s.atURL():
		return s.scanLocation(";")
	case isLetter(c):
		return identifier(tokenWord, strings.ToUpper(s.take(isWordByte)))
	case isDigit(c) || c == '.' && isDigit(s.peek(1)):
		return s.scanNumber()
	case c == '\'':
		return s.scanString()
	case c == '"':
		return s.scanQuoted()
	case c == '$' && s.peek(1) == '$':
		body, _, closed := strings.Cut(s.rest()[2:], "$$")
		if !closed {
			return s.unterminated("string")
		}
		s.offset += len(body) + len("$$$$")
		return validString(body)
	case c == '$' && isDigit(s.peek(1)):
		s.offset++
		return tokenPosition, s.take(isDigit)
	case c == '$' && isLetter(s.peek(1)):
		s.offset++
		return identifier(tokenVariable, strings.ToUpper(s.take(isWordByte)))
	case c == '/' && s.peek(1) == '*':
		return s.unterminated("comment")
	case c == Mask[0] && strings.HasPrefix(s.rest(), Mask):
		s.offset += len(Mask)
		return tokenInvalid, Mask + " stands for a secret that was masked or erased. Write the definition again with the secret in its place."
	}
	rest := s.rest()
	_, size := utf8.DecodeRuneInString(rest)
	for _, symbol := range longSymbols {
		if strings.HasPrefix(rest, symbol) {
			size = len(symbol)
			break
		}
	}
	s.offset += size
	return tokenSymbol, rest[:size]
}

func (s *scanner) take(accept func(byte) bool) string {
	start := s.offset
	for accept(s.peek(0)) {
		s.offset++
	}
	return s.text[start:s.offset]
}

func (s *scanner) unterminated(what string) (tokenKind, string) {
	s.offset = len(s.text)
	return tokenInvalid, "unterminated " + what + "."
}

func (s *scanner) scanNumber() (tokenKind, string) {
	start := s.offset
	s.take(isDigit)
	if s.peek(0) == '.' {
		s.offset++
		s.take(isDigit)
	}
	if c := s.peek(0); c == 'e' || c == 'E' {
		width := 1
		if sign := s.peek(1); sign == '+' || sign == '-' {
			width++
		}
		if isDigit(s.peek(width)) {
			s.offset += width
			s.take(isDigit)
		}
	}
	return tokenNumber, s.text[start:s.offset]
}

func (s *scanner) scanQuoted() (tokenKind, string) {
	start := s.offset + 1
	for s.peek(0) == '"' {
		length := strings.IndexByte(s.rest()[1:], '"')
		if length < 0 {
			return s.unterminated("quoted identifier")
		}
		s.offset += length + len(`""`)
	}
	return identifier(tokenQuoted, strings.ReplaceAll(s.text[start:s.offset-1], `""`, `"`))
}

func identifier(kind tokenKind, name string) (tokenKind, string) {
	switch {
	case !utf8.ValidString(name):
		return tokenInvalid, "invalid UTF-8 in an identifier."
	case utf8.RuneCountInString(name) > maxIdentifierLength:
		return tokenInvalid, "identifier is longer than " + strconv.Itoa(maxIdentifierLength) + " characters."
	}
	return kind, name
}

func (s *scanner) scanBinary() (tokenKind, string) {
	s.offset++
	kind, digits := s.scanString()
	switch {
	case kind != tokenString:
		return kind, digits
	case len(digits)%2 != 0 || strings.Trim(digits, "0123456789abcdefABCDEF") != "":
		return tokenInvalid, "a binary literal needs pairs of hexadecimal digits."
	}
	return tokenBinary, digits
}

func (s *scanner) scanString() (tokenKind, string) {
	s.offset++
	var decoded []byte
	for {
		length := strings.IndexAny(s.rest(), `'\`)
		if length < 0 {
			return s.unterminated("string")
		}
		plain := s.rest()[:length]
		s.offset += length + 1
		switch {
		case s.text[s.offset-1] == '\\':
			decoded = s.appendEscape(append(decoded, plain...))
		case s.peek(0) == '\'':
			s.offset++
			decoded = append(append(decoded, plain...), '\'')
		case decoded == nil:
			return validString(plain)
		default:
			return validString(string(decoded) + plain)
		}
	}
}

func validString(text string) (tokenKind, string) {
	if !utf8.ValidString(text) {
		return tokenInvalid, "invalid UTF-8 in a string."
	}
	return tokenString, text
}

// appendEscape decodes what follows a backslash. An unknown escape just loses its backslash.
func (s *scanner) appendEscape(decoded []byte) []byte {
	if r, ok := s.codePoint("u", 4, 16); ok {
		if utf16.IsSurrogate(r) {
			low, _ := s.codePoint(`\u`, 4, 16)
			r = utf16.DecodeRune(r, low)
		}
		return utf8.AppendRune(decoded, r)
	}
	if r, ok := s.codePoint("x", 2, 16); ok {
		return utf8.AppendRune(decoded, r)
	}
	if r, ok := s.codePoint("", 3, 8); ok {
		return utf8.AppendRune(decoded, r)
	}
	if i := strings.IndexByte(`bfnrt0\'`, s.peek(0)); i >= 0 {
		s.offset++
		return append(decoded, "\b\f\n\r\t\x00\\'"[i])
	}
	return decoded
}

// codePoint consumes a prefix and a fixed number of digits, if they come next.
func (s *scanner) codePoint(prefix string, digits, base int) (rune, bool) {
	rest, found := strings.CutPrefix(s.rest(), prefix)
	if !found || len(rest) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], base, 16)
	if err != nil {
		return 0, false
	}
	s.offset += len(prefix) + digits
	return rune(n), true
}

func isLetter(c byte) bool   { return c == '_' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }
