package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// secretEndings are how the names of secret options end.
var secretEndings = []string{"SECRET", "SECRET_KEY", "SECRET_ACCESS_KEY", "PASSWORD", "PASSPHRASE", "_TOKEN", "PRIVATE_KEY", "MASTER_KEY"}

// secretOption finds an option with a secret's name, and captures its value. It works on text, not
// on a tree, because a statement that does not parse holds its secret all the same, and so does one
// inside EXECUTE IMMEDIATE's string. When in doubt it takes too much.
var secretOption = regexp.MustCompile(`(?is)(?:` + strings.Join(secretEndings, "|") + `)\b"?` +
	`(?:` + gap + `*` + assigns + gap + `*((?:` + quoted + `|[^\s,)'"])+)|` + gap + `*(` + quoted + `))`)

var leadingSecretOption = regexp.MustCompile(`^(?:` + secretOption.String() + `)`)

const (
	// assigns gives a value to an option, a named argument or a script's variable, whose type may come first.
	assigns = `(?:=>?|(?:\w+(?:\(\d+\))?` + gap + `*)?(?::=|DEFAULT\b))`
	gap     = `(?:\s|/\*.*?\*/|(?:--|//)[^\n]*\n)`
	quoted  = `\\'.*?\\'|''[^'\s][^']*''|'(?:[^'\\]|\\.|'')*(?:'|$)|"[^"]*(?:"|$)|\$\$.*?(?:\$\$|$)`
)

// secrets returns the start and the end of each secret in a statement.
func secrets(text string) [][]int {
	upper := asciiUpper(text)
	spans := append(credentialSpans(text, upper), urlPasswords(text)...)
	if strings.Contains(upper, "ENCRYPT") || strings.Contains(upper, "DECRYPT") {
		spans = append(spans, cipherArguments(text)...)
	}
	spans = append(spans, optionValues(text, upper)...)
	slices.SortFunc(spans, slices.Compare)
	return spans
}

// fewNames is how many places are tried one by one. A try may read to the end of the text.
const fewNames = 16

// optionValues finds what secretOption captures. A search with it is slow on a huge INSERT, so it is only tried where a name is, if few are.
func optionValues(text, upper string) (spans [][]int) {
	var places []int
	for _, ending := range secretEndings {
		for at := 0; len(places) <= fewNames; at += len(ending) {
			next := strings.Index(upper[at:], ending)
			if next < 0 {
				break
			}
			at += next
			places = append(places, at)
		}
	}
	if len(places) > fewNames {
		for _, match := range secretOption.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, []int{max(match[2], match[4]), match[1]})
		}
		return spans
	}
	slices.Sort(places)
	for _, at := range places {
		if len(spans) > 0 && at < spans[len(spans)-1][1] {
			continue
		} else if match := leadingSecretOption.FindStringSubmatchIndex(text[at:]); match != nil {
			spans = append(spans, []int{at + max(match[2], match[4]), at + match[1]})
		}
	}
	return spans
}

var (
	// urlPassword captures what follows the user in a URL. An AWS key may hold a slash.
	urlPassword = regexp.MustCompile(`://[^/\s:@'"]+:([^\s@'"]+)@`)
	portAndPath = regexp.MustCompile(`^\d+/`)
)

func urlPasswords(text string) (spans [][]int) {
	for _, match := range urlPassword.FindAllStringSubmatchIndex(text, -1) {
		if !portAndPath.MatchString(text[match[2]:match[3]]) {
			spans = append(spans, match[2:])
		}
	}
	return spans
}

// asciiUpper moves no byte, which strings.ToUpper may.
func asciiUpper(text string) string {
	upper := []byte(text)
	for i, c := range upper {
		if 'a' <= c && c <= 'z' {
			upper[i] = c - 'a' + 'A'
		}
	}
	return string(upper)
}

var (
	cipherCall  = regexp.MustCompile(`(?is)\b(?:TRY_)?(?:EN|DE)CRYPT(?:_RAW)?"?` + gap + `*\(`)
	cipherToken = regexp.MustCompile(`(?s)` + quoted + `|` + gap + `|[()]`)
)

// cipherArguments finds the string literals within the calls of the encryption functions.
func cipherArguments(text string) [][]int {
	var spans [][]int
	at := 0
	for _, call := range cipherCall.FindAllStringIndex(text, -1) {
		if call[1] <= at {
			continue
		}
		at = call[1]
		for depth := 1; depth > 0; {
			token := cipherToken.FindStringIndex(text[at:])
			if token == nil {
				return spans
			}
			switch text[at+token[0]] {
			case '(':
				depth++
			case ')':
				depth--
			case '\'', '$':
				spans = append(spans, []int{at + token[0], at + token[1]})
			}
			at += token[1]
		}
	}
	return spans
}

// Redact returns a statement with its secrets masked.
func Redact(text string) string { return maskSpans(text, secrets(text)) }

func maskSpans(text string, spans [][]int) string {
	var redacted strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			redacted.WriteString(text[done:span[0]] + "'" + parser.Mask + "'")
		}
		done = max(done, span[1])
	}
	if done == 0 {
		return text
	}
	return redacted.String() + text[done:]
}

// unexpected captures the token that a syntax error quotes.
var unexpected = regexp.MustCompile(`(?s)unexpected '(.*)'`)

// RedactError masks the token that a syntax error quotes, if it may be any part of a secret,
// and the arguments of the encryption functions, a malformed key and the passwords of URLs that any error quotes.
func RedactError(err *sqlerr.Error, text string) *sqlerr.Error {
	if spans := append(cipherArguments(err.Message), urlPasswords(err.Message)...); spans != nil {
		slices.SortFunc(spans, slices.Compare)
		err = &sqlerr.Error{Code: err.Code, Pos: err.Pos, Message: maskSpans(err.Message, spans)}
	}
	// A key that is computed is nowhere in the text, and yet its parts are.
	if complaint, _, quotes := strings.Cut(err.Message, "'"); quotes && err.Code == sqlerr.BinaryInvalid && cipherArguments(text) != nil {
		return &sqlerr.Error{Code: err.Code, Pos: err.Pos, Message: complaint + "'" + parser.Mask + "'"}
	}
	match := unexpected.FindStringSubmatch(err.Message)
	if err.Code != sqlerr.Syntax || match == nil {
		return err
	}
	token := match[1]
	if vagueToken.MatchString(token) || optionName.MatchString(token) && strings.Contains(text, " "+token+" = ") {
		return err
	}
	spans := secrets(text)
	quotesSecret := func(span []int) bool {
		secret := text[span[0]:span[1]]
		return strings.Contains(secret, token) || strings.Contains(token, secret)
	}
	// A token that is not in the text was cut short or unescaped, and may be any of it.
	if len(spans) == 0 || strings.Contains(text, token) && !slices.ContainsFunc(spans, quotesSecret) {
		return err
	}
	redacted := *err
	redacted.Message = "unexpected '<hidden>'."
	return &redacted
}

// A lone mark gives nothing away, nor does a stand-in such as <EOF>, nor the name of an option.
var (
	vagueToken = regexp.MustCompile(`^(?:[[:punct:]]|<\w+>)$`)
	optionName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
)
