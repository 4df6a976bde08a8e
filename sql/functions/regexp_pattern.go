package functions

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// regexpSource is a regular expression and its parameters, as a call gives them.
type regexpSource struct{ pattern, parameters string }

// posixRegexp is a compiled pattern. As POSIX says, it prefers the longest of the leftmost matches.
type posixRegexp struct {
	*regexp.Regexp
	// isEmpty marks the empty pattern, which a search never finds.
	isEmpty bool
	// extracts is the parameter e.
	extracts bool
}

func compileRegexp(source regexpSource) (*posixRegexp, error) {
	compiled := &posixRegexp{isEmpty: source.pattern == ""}
	flags := ""
	for _, parameter := range source.parameters {
		switch parameter {
		case 'c':
			flags = strings.ReplaceAll(flags, "(?i)", "")
		case 'i', 'm', 's':
			flags += "(?" + string(parameter) + ")"
		case 'e':
			compiled.extracts = true
		default:
			return nil, invalidParameter(source.parameters, "Unknown parameter '"+string(parameter)+"' of a regular expression")
		}
	}
	translated, err := translatePOSIX(source.pattern)
	if err == nil {
		compiled.Regexp, err = regexp.Compile(flags + translated)
	}
	if fault := (*syntax.Error)(nil); errors.As(err, &fault) {
		return nil, sqlerr.RegexpInvalid.New("Invalid regular expression: '%s', %s: %s", source.pattern, fault.Code, strings.TrimPrefix(fault.Expr, flags))
	} else if err != nil {
		return nil, err
	}
	compiled.Longest()
	return compiled, nil
}

var regexpToken = regexp.MustCompile(`(?s)\\x\{\w*\}|\\x..|\\[0-7]{1,3}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\{\d+(?:,\d*)?\}|.`)

// translatePOSIX respells a POSIX pattern in the Perl syntax of Go and DuckDB. POSIX
// has no (?...) groups, and reads a second quantifier as repeating the first: *? is greedy.
func translatePOSIX(pattern string) (string, error) {
	var out []byte
	var groups []int
	atom, quantified := -1, false
	for _, token := range regexpToken.FindAllString(pattern, -1) {
		isQuantifier := strings.Contains("*+?", token) || token[0] == '{' && len(token) > 1
		switch {
		case isQuantifier && atom < 0:
			return "", &syntax.Error{Code: "no argument for repetition operator", Expr: token}
		case isQuantifier && quantified:
			out = append(slices.Insert(out, atom, []byte("(?:")...), ')')
		case isQuantifier:
		case token == "(":
			groups, atom = append(groups, len(out)), -1
		case token == "|":
			atom = -1
		case token == ")" && len(groups) > 0:
			groups, atom = groups[:len(groups)-1], groups[len(groups)-1]
		case len(token) == 2 && token[0] == '\\' && strings.Contains("AzQEpP", token[1:]):
			return "", &syntax.Error{Code: syntax.ErrInvalidEscape, Expr: token}
		default:
			atom = len(out)
		}
		out, quantified = append(out, token...), isQuantifier
	}
	return string(out), nil
}

// matchesWhole relies on the longest match: if any match is the whole text, that one is found.
func (r *posixRegexp) matchesWhole(s string) bool {
	span := r.FindStringIndex(s)
	return span != nil && span[0] == 0 && span[1] == len(s)
}

// isUnambiguous reports whether DuckDB, which prefers the first match to the
// longest, must find the same ones. That is so for a row of character classes that
// cannot match nothing, in which no repeated class overlaps the one after it.
func (r *posixRegexp) isUnambiguous() bool {
	tree, err := syntax.Parse(r.String(), syntax.Perl)
	if err != nil {
		return false
	}
	var repeated []rune
	consumes := false
	for _, piece := range regexpPieces(tree) {
		required, varies := true, false
		if slices.Contains([]syntax.Op{syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat}, piece.Op) {
			required, varies = piece.Op == syntax.OpPlus || piece.Min > 0, piece.Op != syntax.OpRepeat || piece.Min != piece.Max
			if piece = piece.Sub[0]; piece.Op == syntax.OpLiteral && len(piece.Rune) > 1 {
				return false
			}
		} else if piece.Op == syntax.OpBeginText || piece.Op == syntax.OpEndText {
			continue
		}
		class := firstCharacters(piece)
		if class == nil || repeated != nil && (!required || rangesOverlap(repeated, class)) {
			return false
		}
		if repeated, consumes = nil, consumes || required; varies {
			repeated = class
		}
	}
	return consumes
}

func regexpPieces(tree *syntax.Regexp) []*syntax.Regexp {
	if tree.Op != syntax.OpConcat && tree.Op != syntax.OpCapture {
		return []*syntax.Regexp{tree}
	}
	var pieces []*syntax.Regexp
	for _, sub := range tree.Sub {
		pieces = append(pieces, regexpPieces(sub)...)
	}
	return pieces
}

// firstCharacters returns, as pairs of bounds, what a literal or a class may start with, and nil for anything else.
func firstCharacters(piece *syntax.Regexp) []rune {
	switch piece.Op {
	case syntax.OpCharClass:
		return piece.Rune
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []rune{0, utf8.MaxRune}
	case syntax.OpLiteral:
		first := piece.Rune[0]
		ranges := []rune{first, first}
		for c := unicode.SimpleFold(first); piece.Flags&syntax.FoldCase != 0 && c != first; c = unicode.SimpleFold(c) {
			ranges = append(ranges, c, c)
		}
		return ranges
	}
	return nil
}

func rangesOverlap(a, b []rune) bool {
	for x := range slices.Chunk(a, 2) {
		for y := range slices.Chunk(b, 2) {
			if x[0] <= y[1] && y[0] <= x[1] {
				return true
			}
		}
	}
	return false
}
