package ast

import (
	"fmt"
	"strings"
)

// Reservation says where a keyword can't be an unquoted identifier.
type Reservation uint8

// The reservations.
const (
	NotReserved      Reservation = iota
	Reserved                     // anywhere
	ReservedAsTable              // as a table's name or alias
	ReservedAsColumn             // as a column in an expression
)

var reservations = func() map[string]Reservation {
	m := map[string]Reservation{}
	for reservation, words := range map[Reservation]string{
		Reserved: `ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP
			ELSE EXISTS FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE
			MINUS NOT NULL OF ON OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START
			TABLE TABLESAMPLE THEN TO TRIGGER UNION UNIQUE UPDATE VALUES WHENEVER WHERE WINDOW WITH`,
		ReservedAsTable: `CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING`,
		ReservedAsColumn: `CASE CAST CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER FALSE LOCALTIME
			LOCALTIMESTAMP TRUE TRY_CAST WHEN`,
	} {
		for _, word := range strings.Fields(words) {
			m[word] = reservation
		}
	}
	return m
}()

// ReservationOf returns the reservation of an upper-case word.
func ReservationOf(word string) Reservation { return reservations[word] }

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
		quoted[i] = QuoteIdent(part)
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
