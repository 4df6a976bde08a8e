package parser

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Mask is shown in the place of a secret. Outside quotes it does not parse, so masked text never runs.
const Mask = "☺☺☺☺☺"

// maxQuoting bounds how deep SQL is sought in strings within strings.
const maxQuoting = 8

// Secrets is what a text gives to the places that take a secret: some options, the key of an
// encryption function, SecretParams, and a variable or an argument with a secret's name.
type Secrets struct {
	// Literals are in the order of the text.
	Literals []SecretLiteral
	// Names are the variables whose values get there: X for x or :x, $X for $x, and 1 for the first ?.
	Names map[string]bool
}

// SecretLiteral is a secret, and the token that spells it or is a string of SQL that does.
type SecretLiteral struct {
	Value      string
	start, end int
}

var (
	secretStems = []string{"CRYPT", "PASSW", "PASSP", "PASW", "PWD", "SECRET", "_TOKEN", "PRIVATE_KEY", "MASTER_KEY"}
	secretName  = regexp.MustCompile(`(?i)(?:PASS?WORD|PASSPHRASE|PWD|SECRET|SECRET_(?:ACCESS_)?KEY|_TOKEN|PRIVATE_KEY|MASTER_KEY)$`)
	ciphers     = []string{"ENCRYPT", "DECRYPT", "TRY_DECRYPT", "ENCRYPT_RAW", "DECRYPT_RAW", "TRY_DECRYPT_RAW"}
	encodings   = []string{"HEX", "BASE64", "UTF-8", "UTF8"}
)

// IsSecretName reports whether an option, a variable or a parameter is named as a secret.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// IsCipher reports whether a function's second argument is a passphrase or a key.
func IsCipher(function string) bool { return slices.Contains(ciphers, function) }

// SecretParams has, by a routine's name, the name and the position from 1 of each parameter that takes a secret.
type SecretParams map[string][]string

// FindSecrets follows values back through the text's assignments, and into the SQL that it builds in strings.
// It takes no more than it must, since a definition that is masked cannot be run again.
func FindSecrets(text string, routines SecretParams) Secrets { return findSecrets(text, routines, 0) }

// MaskSecrets returns text with Mask for each token that holds a secret.
func MaskSecrets(text string, routines SecretParams) string {
	var masked strings.Builder
	done := 0
	for _, literal := range FindSecrets(text, routines).Literals {
		if literal.start >= done {
			masked.WriteString(text[done:literal.start] + Mask)
			done = literal.end
		}
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

// stretch is the tokens from one index up to another.
type stretch struct{ from, to int }

type secretFinder struct {
	Secrets
	text     string
	tokens   []token
	routines SecretParams
	quoting  int
	// given is the expressions that are assigned to each name, and pending those found to be secrets.
	given   map[string][]stretch
	pending []stretch
	// joined marks the strings that were read as part of a concatenation, and followed the tokens of secret expressions.
	joined, followed []bool
}

func findSecrets(text string, routines SecretParams, quoting int) Secrets {
	upper := strings.ToUpper(text)
	if quoting > maxQuoting || len(routines) == 0 && !slices.ContainsFunc(secretStems, func(stem string) bool { return strings.Contains(upper, stem) }) {
		return Secrets{}
	}
	f := &secretFinder{text: text, tokens: scan(text), routines: routines, quoting: quoting, given: map[string][]stretch{}}
	f.Names, f.joined, f.followed = map[string]bool{}, make([]bool, len(f.tokens)), make([]bool, len(f.tokens))
	f.nameVariables()
	f.findUses()
	for len(f.pending) > 0 {
		next := f.pending[0]
		f.pending = f.pending[1:]
		f.follow(next)
	}
	slices.SortFunc(f.Literals, func(a, b SecretLiteral) int { return cmp.Compare(a.start, b.start) })
	return f.Secrets
}

// nameVariables makes each $x, ? and :1 a variable whose value is its key in Names.
func (f *secretFinder) nameVariables() {
	marks := 0
	for i := range f.tokens {
		switch t := &f.tokens[i]; {
		case t.kind == tokenVariable:
			t.value = "$" + t.value
		case t.is("?"):
			marks++
			t.kind, t.value = tokenVariable, strconv.Itoa(marks)
		case t.kind == tokenNumber && f.at(i-1, ":"):
			t.kind = tokenVariable
		}
	}
}

func (f *secretFinder) token(i int) *token {
	if i < 0 || i >= len(f.tokens) {
		return &f.tokens[len(f.tokens)-1]
	}
	return &f.tokens[i]
}

func (f *secretFinder) at(i int, words ...string) bool {
	return slices.ContainsFunc(words, f.token(i).is)
}

func (f *secretFinder) isName(i int) bool {
	return f.token(i).kind == tokenWord || f.token(i).kind == tokenQuoted
}

// findUses notes the assignments, and what is given to each place that takes a secret.
func (f *secretFinder) findUses() {
	// = sets an option in DDL, and compares in a query. A piece of dynamic SQL may be neither.
	inDDL, inQuery := false, false
	for i := range f.tokens {
		t := &f.tokens[i]
		switch {
		case t.kind == tokenString || t.kind == tokenBinary:
			if name := i + 2; f.at(i+1, "AS", "INTO") {
				if f.at(name, ":") {
					name++
				}
				f.assign(f.token(name).value, stretch{i, i + 1})
			}
			if !f.joined[i] {
				f.findInString(i)
			}
		case f.at(i, ";", "BEGIN", "THEN"):
			inDDL, inQuery = false, false
		case f.at(i, "CREATE", "ALTER"), f.at(i, "CREDENTIALS", "ENCRYPTION") && f.at(i+1, "="):
			inDDL, inQuery = true, false
		case f.at(i, "SELECT", "UPDATE", "WHERE", "CHECK", "AS"):
			inDDL, inQuery = false, true
		case t.is("=") && !inDDL && !inQuery && f.at(i-2, "SET"):
			f.assignNamed("$"+f.token(i-1).value, f.expression(i+1))
		case t.is("=") && (inDDL || !inQuery && f.quoting > 0) && f.isName(i-1) && IsSecretName(f.token(i-1).value):
			f.option(i+1, inDDL)
		case f.at(i, ":=", "DEFAULT"):
			f.assignNamed(f.declared(i-1), f.expression(i+1))
		case t.is("=>") && IsSecretName(f.token(i-1).value):
			f.pending = append(f.pending, f.expression(i+1))
		case t.is("USING") && f.at(i+1, "("):
			f.eachArgument(i+1, f.assign)
		case f.isName(i) && f.at(i+1, "(") && (IsCipher(t.value) || f.routines[t.value] != nil):
			f.eachArgument(i+1, func(param string, argument stretch) {
				if IsCipher(t.value) && param == "2" || slices.Contains(f.routines[t.value], param) {
					f.pending = append(f.pending, argument)
				}
			})
		}
	}
}

// eachArgument visits the list that opens at i. An argument's param is its name, or else its position.
func (f *secretFinder) eachArgument(i int, visit func(param string, argument stretch)) {
	for n := 1; n == 1 || f.at(i, ","); n++ {
		param := strconv.Itoa(n)
		if f.at(i+2, "=>") {
			param, i = f.token(i+1).value, i+2
		}
		argument := f.expression(i + 1)
		visit(param, argument)
		i = argument.to
	}
}

// option takes the value of a secret option, which DDL need not quote.
func (f *secretFinder) option(i int, inDDL bool) {
	switch t := f.token(i); {
	case t.kind == tokenWord && inDDL && !f.at(i, "TRUE", "FALSE", "NULL"):
		f.add(i, f.text[t.start:t.end])
	case t.kind == tokenQuoted && inDDL:
		f.add(i, t.value)
	case !f.isName(i):
		f.pending = append(f.pending, f.operand(i))
	}
}

// declared returns the name in `name [type]`, which ends at i.
func (f *secretFinder) declared(i int) string {
	if f.at(i, ")") {
		for i--; f.token(i).kind == tokenNumber || f.at(i, ",", "("); i-- {
		}
	}
	if f.isName(i-1) && !f.at(i-1, "LET", "DECLARE", "BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT") {
		i--
	}
	return f.token(i).value
}

// expression returns the argument or the assigned value that begins at from.
func (f *secretFinder) expression(from int) stretch {
	to := from
	for ; f.token(to).kind != tokenEOF && !f.at(to, ",", ";", ")", ":=", "=>", "DEFAULT", "SET"); to++ {
		if f.at(to, "(") && f.token(to).closer == 0 {
			break
		}
		to = max(to, int(f.token(to).closer))
	}
	return stretch{from, to}
}

// operand returns the literal, the variable, the call or the parentheses that begin at from, with any cast.
func (f *secretFinder) operand(from int) stretch {
	to := from
	for more := true; more; {
		if f.at(to, ":", ".", "::") {
			to++
		}
		to = max(to, int(f.token(to).closer)) + 1
		more = f.at(to, "(") || f.at(to, ":", ".", "::") && f.isName(to+1)
	}
	return stretch{from, min(to, len(f.tokens))}
}

func (f *secretFinder) assign(name string, value stretch) {
	if f.Names[name] {
		f.pending = append(f.pending, value)
	} else {
		f.given[name] = append(f.given[name], value)
	}
}

// assignNamed is assign where a secret's name makes the value one.
func (f *secretFinder) assignNamed(name string, value stretch) {
	if f.assign(name, value); IsSecretName(name) {
		f.pending = append(f.pending, value)
	}
}

func (f *secretFinder) addName(name string) {
	f.Names[name] = true
	f.pending = append(f.pending, f.given[name]...)
	delete(f.given, name)
}

func (f *secretFinder) add(i int, value string) {
	if value != "" {
		f.Literals = append(f.Literals, SecretLiteral{value, f.tokens[i].start, f.tokens[i].end})
	}
}

// follow takes the literals and the variables of an expression whose value is a secret.
func (f *secretFinder) follow(e stretch) {
	for i := e.from; i < e.to; i++ {
		t, alone := &f.tokens[i], e.to == e.from+1
		// A subquery's literals only say where the secret is kept.
		if f.followed[i] || t.is("(") && f.at(i+1, "SELECT", "WITH") && f.token(i+2).kind != tokenString {
			i = max(i, int(t.closer))
			continue
		}
		switch f.followed[i] = true; {
		case t.kind == tokenVariable, f.isName(i) && !f.at(i+1, "("):
			f.addName(t.value)
		case t.kind == tokenString && f.at(i-2, "GETVARIABLE"):
			f.addName("$" + t.value)
		case t.kind == tokenBinary, alone && (t.kind == tokenString || t.kind == tokenNumber):
			f.add(i, t.value)
		case t.kind == tokenString && hasWord(t.value) && !f.at(i-1, "[") && !slices.Contains(encodings, strings.ToUpper(t.value)):
			f.add(i, t.value)
		}
	}
}

func hasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// findInString reads as SQL the string at i and all that is concatenated to it, with 0 for each part that is computed.
func (f *secretFinder) findInString(i int) {
	separators := []string{"||"}
	if f.at(i-2, "CONCAT") {
		separators = append(separators, ",")
	}
	var sql []byte
	var parts []stretch
	var ends []int
	for more := true; more; {
		part := f.operand(i)
		if f.token(i).kind == tokenString {
			sql, f.joined[i] = append(sql, f.tokens[i].value...), true
		} else {
			sql = append(sql, '0')
		}
		parts, ends = append(parts, part), append(ends, len(sql))
		i, more = part.to+1, f.at(part.to, separators...)
	}
	inner := findSecrets(string(sql), f.routines, f.quoting+1)
	for name := range inner.Names {
		f.addName(name)
	}
	for _, literal := range inner.Literals {
		n, _ := slices.BinarySearch(ends, literal.start+1)
		for from := literal.start; from < literal.end; from, n = ends[n], n+1 {
			switch piece := string(sql[from:min(ends[n], literal.end)]); {
			case f.token(parts[n].from).kind != tokenString:
				f.pending = append(f.pending, parts[n])
			case len(piece) == literal.end-literal.start:
				f.add(parts[n].from, literal.Value)
			default:
				f.add(parts[n].from, strings.Trim(piece, `'"$`))
			}
		}
	}
}
