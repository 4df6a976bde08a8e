package lower

import (
	"crypto/rand"
	"strconv"
	"strings"
)

// maxCarried is the most SQL that is copied into what encloses it.
const maxCarried = 1024

// A stand-in is this, the number of a piece and ")". No user's text can pose as one.
var standIn = "(" + rand.Text()

// SetAside returns short SQL as it is, and for long SQL a stand-in that Restore replaces.
// Lowerings build on strings, so each level of a deep statement would otherwise copy all below it.
func (c *Context) SetAside(sql string) string {
	if len(sql) <= maxCarried || isAtom(sql) {
		return sql
	}
	c.aside = append(c.aside, sql)
	return standIn + strconv.Itoa(len(c.aside)-1) + ")"
}

// Restore returns sql with all that was set aside back in its place.
func (c *Context) Restore(sql string) string {
	if c.aside == nil {
		return sql
	}
	var whole strings.Builder
	c.restore(&whole, sql)
	return whole.String()
}

func (c *Context) restore(whole *strings.Builder, sql string) {
	for {
		before, rest, found := strings.Cut(sql, standIn)
		whole.WriteString(before)
		if !found {
			return
		}
		number, after, _ := strings.Cut(rest, ")")
		piece, _ := strconv.Atoi(number)
		c.restore(whole, c.aside[piece])
		sql = after
	}
}
