package duckdb

import "regexp"

// quoted is an identifier or a string, which may have been cut short.
var quoted = regexp.MustCompile(`"[^"]*(?:"|$)|'(?:[^']|'')*(?:'|$)`)

// MaskStrings returns emitted SQL for showing, with only the strings that shown accepts, quotes included.
// Secrets can come by a bind, a variable or a view, and no pattern would find those.
func MaskStrings(sql string, shown func(literal string) bool) string {
	return quoted.ReplaceAllStringFunc(sql, func(token string) string {
		if token[0] == '"' || shown(token) {
			return token
		}
		return "'…'"
	})
}
