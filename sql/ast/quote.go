package ast

import (
	"fmt"
	"strings"
)

// QuoteIdent spells a folded name, in quotes only if it needs them.
func QuoteIdent(name string) string {
	if isWord(name) && name == strings.ToUpper(name) && ReservationOf(name) == NotReserved {
		return name
	}
	return DoubleQuote(name)
}

// QuoteName spells a qualified name so that it parses back to the same parts.
func QuoteName(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		// db..t leaves out its schema.
		if part != "" || i != 1 || len(parts) < 3 {
			quoted[i] = QuoteIdent(part)
		}
	}
	return strings.Join(quoted, ".")
}

// DoubleQuote quotes a name whether or not it needs it.
func DoubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func isWord(s string) bool {
	for i, c := range []byte(s) {
		letter := c == '_' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
		if !letter && (i == 0 || c != '$' && (c < '0' || c > '9')) {
			return false
		}
	}
	return s != ""
}

// QuoteString spells text as a string literal.
func QuoteString(text string) string {
	var b strings.Builder
	b.WriteByte('\'')
	for _, c := range []byte(text) {
		switch {
		case c == '\'' || c == '\\':
			b.Write([]byte{c, c})
		case c < ' ' && c != '\n' && c != '\t':
			fmt.Fprintf(&b, `\x%02x`, c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte('\'')
	return b.String()
}
