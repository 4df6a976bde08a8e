package value

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// MaxJSONDepth caps the nesting of parsed JSON, which is read and printed by recursion.
const MaxJSONDepth = 1000

// ParseJSON reads one document as PARSE_JSON does: keys may be bare, strings may have
// single quotes, and a missing element is undefined. Blank text gives JSONUndefined.
func ParseJSON(text string) (JSON, error) { return (&jsonParser{text: text}).document() }

// ParseJSONWithDuplicates is ParseJSON, but keeps the last value of a repeated key.
func ParseJSONWithDuplicates(text string) (JSON, error) {
	return (&jsonParser{text: text, duplicates: true}).document()
}

// jsonParser writes canonical text to out as it reads.
type jsonParser struct {
	text       string
	pos        int
	depth      int
	duplicates bool
	out        []byte
	// unsorted holds the objects in out that are not canonical. Sorting each in
	// place would move a nested value once for every object around it.
	unsorted []unsortedObject
}

// unsortedObject is the object at out[start:end], with the members that it keeps, in order.
type unsortedObject struct {
	start, end int
	members    []parsedMember
}

// fail reports a fault in the text that ends before index end.
func (p *jsonParser) fail(end int, format string, args ...any) error {
	read := p.text[:min(end, len(p.text))]
	column := utf8.RuneCountInString(read[strings.LastIndexByte(read, '\n')+1:]) + end - len(read)
	place := fmt.Sprintf("pos %d", column)
	if breaks := strings.Count(read, "\n"); breaks > 0 {
		place = fmt.Sprintf("line %d, %s", breaks+1, place)
	}
	return sqlerr.JSONInvalid.New("Error parsing JSON: %s, %s", fmt.Sprintf(format, args...), place)
}

// peek skips white space and returns the next byte, if there is one.
func (p *jsonParser) peek() (byte, bool) {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c != ' ' && (c < '\t' || c > '\r') {
			return c, true
		}
	}
	return 0, false
}

func (p *jsonParser) document() (JSON, error) {
	if _, more := p.peek(); !more {
		return JSONUndefined, nil
	}
	p.out = make([]byte, 0, len(p.text))
	if err := p.value(); err != nil {
		return "", err
	}
	if c, more := p.peek(); more {
		if strings.IndexByte("]},:", c) >= 0 {
			return "", p.unexpected()
		}
		return "", p.fail(p.pos+1, "more than one document in the input")
	}
	slices.SortFunc(p.unsorted, func(a, b unsortedObject) int { return a.start - b.start })
	var sorted strings.Builder
	sorted.Grow(len(p.out))
	p.writeSorted(&sorted, 0, len(p.out))
	return JSON(sorted.String()), nil
}

// writeSorted writes out[start:end] with its objects canonical.
func (p *jsonParser) writeSorted(to *strings.Builder, start, end int) {
	for {
		i, _ := slices.BinarySearchFunc(p.unsorted, start, func(o unsortedObject, at int) int { return o.start - at })
		if i == len(p.unsorted) || p.unsorted[i].start >= end {
			to.Write(p.out[start:end])
			return
		}
		object := p.unsorted[i]
		to.Write(p.out[start : object.start+len("{")])
		for n, m := range object.members {
			if n > 0 {
				to.WriteByte(',')
			}
			p.writeSorted(to, m.start, m.end)
		}
		start = object.end - len("}")
	}
}

func (p *jsonParser) unexpected() error {
	switch c, _ := utf8.DecodeRuneInString(p.text[p.pos:]); c {
	case ',':
		return p.fail(p.pos+1, "misplaced comma")
	case ':':
		return p.fail(p.pos+1, "misplaced colon")
	case '[', ']', '{', '}':
		return p.fail(p.pos+1, "misplaced %c", c)
	default:
		return p.fail(p.pos+1, "invalid character outside of a string: '%c'", c)
	}
}

// value reads the value that starts at pos.
func (p *jsonParser) value() error {
	switch c := p.text[p.pos]; c {
	case '[', '{':
		if p.depth++; p.depth > MaxJSONDepth {
			return p.fail(p.pos+1, "document is nested more than %d levels deep", MaxJSONDepth)
		}
		defer func() { p.depth-- }()
		if p.pos++; c == '[' {
			return p.array()
		}
		return p.object()
	case '"', '\'':
		text, err := p.quoted()
		if strings.HasPrefix(text, Tag) {
			p.out = appendJSON(p.out, text)
		} else {
			p.out = appendQuoted(p.out, text)
		}
		return err
	}
	return p.bareValue()
}

func (p *jsonParser) word() string {
	start := p.pos
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; !isDigit(c) && !isLetter(c) && c != '_' && c != '$' && c != '.' && c != '+' && c != '-' {
			break
		}
	}
	return p.text[start:p.pos]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

var jsonKeywords = map[string]Value{
	"true": true, "false": false, "null": Null{}, "undefined": nil, "nan": math.NaN(),
	"inf": math.Inf(1), "+inf": math.Inf(1), "-inf": math.Inf(-1),
	"infinity": math.Inf(1), "+infinity": math.Inf(1), "-infinity": math.Inf(-1),
}

func (p *jsonParser) bareValue() error {
	word := p.word()
	if word == "" {
		return p.unexpected()
	}
	if n, ok := scanNumeral(word); ok {
		if d, fits := n.natural(); fits && d.Scale == -n.exponent && !strings.ContainsAny(word, "eE") {
			p.out = appendDecimal(p.out, d)
		} else if f, err := strconv.ParseFloat(word, 64); err == nil {
			p.out = appendJSON(p.out, f)
		} else {
			return p.fail(p.pos+1, "numeric literal is out of range: %s", word)
		}
		return nil
	}
	if v, ok := jsonKeywords[strings.ToLower(word)]; ok {
		p.out = appendJSON(p.out, v)
		return nil
	}
	if isLetter(word[0]) || word[0] == '_' || word[0] == '$' {
		return p.fail(p.pos+1, `unknown keyword "%s"`, word)
	}
	return p.fail(p.pos+1, "garbage in the numeric literal: %s", word)
}

// quoted reads the string that starts at pos.
func (p *jsonParser) quoted() (string, error) {
	quote := p.text[p.pos]
	p.pos++
	var unescaped []byte
	for start := p.pos; p.pos < len(p.text) && p.text[p.pos] != '\n'; {
		switch c := p.text[p.pos]; {
		case c == quote:
			p.pos++
			if unescaped == nil {
				return p.text[start : p.pos-1], nil
			}
			return string(append(unescaped, p.text[start:p.pos-1]...)), nil
		case c == '\\' && p.pos+1 < len(p.text):
			unescaped = append(unescaped, p.text[start:p.pos]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.pos
		default:
			p.pos++
		}
	}
	return "", p.fail(p.pos+1, "unterminated string")
}

// escape reads what starts with the backslash at pos. An unknown escape is the character itself.
func (p *jsonParser) escape() (rune, error) {
	if p.text[p.pos+1] == 'u' {
		r, ok := p.codeUnit()
		if !ok {
			return 0, p.fail(p.pos+2, `hex digit is expected in \u???? escape sequence`)
		}
		if !utf16.IsSurrogate(r) {
			return r, nil
		}
		low, _ := p.codeUnit()
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, p.fail(p.pos, "invalid surrogate pair in a string")
		}
		return r, nil
	}
	r, size := utf8.DecodeRuneInString(p.text[p.pos+1:])
	p.pos += 1 + size
	if short := strings.IndexRune(escapeLetters, r); short >= 0 {
		r = rune(escapedChars[short])
	}
	return r, nil
}

func (p *jsonParser) codeUnit() (rune, bool) {
	const length = len(`\u0000`)
	if rest := p.text[p.pos:]; len(rest) >= length && strings.HasPrefix(rest, `\u`) {
		if unit, err := strconv.ParseUint(rest[2:length], 16, 16); err == nil {
			p.pos += length
			return rune(unit), true
		}
	}
	return 0, false
}

// separator reads what follows an item, and reports whether that closed its container.
func (p *jsonParser) separator(closing byte, container string) (closed bool, err error) {
	c, err := p.within(container)
	switch {
	case err != nil:
		return false, err
	case c == ',' || c == closing:
		p.pos++
		return c == closing, nil
	case c == ']' || c == '}' || c == ':':
		return false, p.unexpected()
	}
	return false, p.fail(p.pos+1, "missing comma")
}

// within is peek inside a container, where the text may not end.
func (p *jsonParser) within(container string) (byte, error) {
	c, more := p.peek()
	if !more {
		return 0, p.fail(p.pos+1, "incomplete %s value", container)
	}
	return c, nil
}

func (p *jsonParser) array() error {
	p.out = append(p.out, '[')
	for first := true; ; first = false {
		c, err := p.within("array")
		switch {
		case err != nil, c == ']' && first:
		case c == ']' || c == ',':
			p.out = append(p.out, JSONUndefined...)
		default:
			err = p.value()
		}
		if err != nil {
			return err
		}
		if closed, err := p.separator(']', "array"); closed || err != nil {
			p.out = append(p.out, ']')
			return err
		}
		p.out = append(p.out, ',')
	}
}

// parsedMember is where `"key":value` stands in out, and where its key ended in the input.
type parsedMember struct {
	key                string
	start, end, keyEnd int
	undefined          bool
}

func (p *jsonParser) object() error {
	start := len(p.out)
	p.out = append(p.out, '{')
	var members []parsedMember
	canonical := true
	for closed := false; !closed; {
		c, err := p.within("object")
		if err != nil {
			return err
		}
		if c != '}' {
			if len(members) > 0 {
				p.out = append(p.out, ',')
			}
			m, err := p.member()
			if err != nil {
				return err
			}
			canonical = canonical && !m.undefined && (len(members) == 0 || members[len(members)-1].key < m.key)
			members = append(members, m)
		}
		if closed, err = p.separator('}', "object"); err != nil {
			return err
		}
	}
	if p.out = append(p.out, '}'); canonical {
		return nil
	}
	return p.reorder(start, members)
}

func (p *jsonParser) member() (m parsedMember, err error) {
	if c := p.text[p.pos]; c == '"' || c == '\'' {
		if m.key, err = p.quoted(); err != nil {
			return m, err
		}
		m.key = strings.ToValidUTF8(m.key, string(utf8.RuneError))
	} else if m.key = p.word(); m.key == "" {
		return m, p.unexpected()
	}
	m.start, m.keyEnd = len(p.out), p.pos
	if c, err := p.within("object"); err != nil {
		return m, err
	} else if c != ':' {
		return m, p.fail(p.pos+1, "missing colon")
	}
	p.pos++
	if _, err := p.within("object"); err != nil {
		return m, err
	}
	p.out = append(appendQuoted(p.out, m.key), ':')
	valueStart := len(p.out)
	err = p.value()
	m.end, m.undefined = len(p.out), JSON(p.out[valueStart:]) == JSONUndefined
	return m, err
}

// reorder notes how to write the object at out[start:] with sorted, distinct keys and no undefined values.
func (p *jsonParser) reorder(start int, members []parsedMember) error {
	slices.SortStableFunc(members, func(a, b parsedMember) int { return strings.Compare(a.key, b.key) })
	kept := members[:0]
	for i, m := range members {
		repeated := i+1 < len(members) && members[i+1].key == m.key
		if repeated && !p.duplicates {
			return p.fail(members[i+1].keyEnd, `duplicate object attribute "%s"`, m.key)
		}
		if !repeated && !m.undefined {
			kept = append(kept, m)
		}
	}
	p.unsorted = append(p.unsorted, unsortedObject{start, len(p.out), kept})
	return nil
}
