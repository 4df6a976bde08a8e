package history

import (
	"strings"

	"github.com/firn-sql/firn/sql/duckdb"
)

// AddEmitted records SQL that the statement was compiled to.
func (e *Entry) AddEmitted(sql string) {
	switch {
	case e.emitted == "":
		e.emitted = clip(sql)
	case len(e.emitted) < maxText:
		e.emitted = clip(e.emitted + ";\n" + clip(sql))
	}
}

// Emitted returns the engine's SQL with each string masked that the statement's own recorded text lacks.
func (e *Entry) Emitted() string {
	return duckdb.MaskStrings(e.emitted, func(literal string) bool { return strings.Contains(e.Text, literal) })
}
