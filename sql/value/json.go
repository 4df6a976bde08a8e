package value

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/types"
)

// The letters that follow Tag, each with the text that follows it. JSONUndefined has u, and no text.
const (
	tagString  = 's' // a string that itself starts with Tag
	tagFloat   = 'f' // the shortest decimal spelling, NaN, +Inf or -Inf
	tagDecimal = 'n' // the number, without trailing fraction zeros
	tagBinary  = 'b' // upper-case hexadecimal
	tagDate    = 'd' // days from 1970
	tagTime    = 't' // nanoseconds from midnight
	tagNTZ     = 'N' // nanoseconds from 1970
	tagLTZ     = 'L' // nanoseconds from 1970
	tagTZ      = 'Z' // nanoseconds from 1970, a space, and minutes east
	tagUUID    = 'i' // the 36 characters
)

// tagPrefix is how a tagged string starts in JSON text.
const tagPrefix = `"\u0001`

// A double holds any 15 digits, and the engine prints it without an exponent down to 1e-6.
const (
	maxBareDigits       = 15
	maxBareLeadingZeros = 5
)

// Array is a decoded JSON array. A nil element is an SQL NULL.
type Array []Value

// Object is a decoded JSON object.
type Object map[string]Value

// Null is a decoded JSON null.
type Null struct{}

// Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value JSON
}

// ToJSON returns v as a VARIANT holds it. It takes any Value but an interval, and
// also Array, Object and Null. A nil gives JSONUndefined.
func ToJSON(v Value) JSON {
	if j, ok := v.(JSON); ok {
		return j
	}
	return JSON(appendJSON(nil, v))
}

func appendJSON(out []byte, v Value) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, JSONUndefined...)
	case Null:
		return append(out, JSONNull...)
	case JSON:
		return append(out, v...)
	case bool:
		return strconv.AppendBool(out, v)
	case Decimal:
		return appendDecimal(out, v)
	case float64:
		return appendTagged(out, tagFloat, strconv.FormatFloat(v, 'g', -1, 64))
	case string:
		if strings.HasPrefix(v, Tag) {
			v = Tag + string(tagString) + v
		}
		return appendQuoted(out, v)
	case []byte:
		return appendTagged(out, tagBinary, hexText(v))
	case Date:
		return appendTagged(out, tagDate, strconv.Itoa(int(v)))
	case Time:
		return appendTagged(out, tagTime, strconv.FormatInt(int64(v), 10))
	case Timestamp:
		return appendTimestamp(out, v)
	case UUID:
		return appendTagged(out, tagUUID, string(v))
	case Array:
		return appendList(out, '[', ']', v, appendJSON)
	case Object:
		return appendList(out, '{', '}', slices.Sorted(maps.Keys(v)), func(out []byte, key string) []byte {
			return appendJSON(append(appendQuoted(out, key), ':'), v[key])
		})
	}
	panic(fmt.Sprintf("value: a VARIANT cannot hold a %T", v))
}

func appendList[T any](out []byte, opening, closing byte, items []T, appendItem func([]byte, T) []byte) []byte {
	out = append(out, opening)
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, item)
	}
	return append(out, closing)
}

func appendTagged(out []byte, tag byte, text string) []byte {
	out = append(append(out, tagPrefix...), tag)
	return append(append(out, text...), '"')
}

func appendDecimal(out []byte, d Decimal) []byte {
	d = d.Trim()
	_, small := d.Unscaled()
	if small && (d.Scale == 0 || d.Digits() <= maxBareDigits && d.Scale-d.Digits() <= maxBareLeadingZeros) {
		return append(out, d.String()...)
	}
	return appendTagged(out, tagDecimal, d.String())
}

func appendTimestamp(out []byte, ts Timestamp) []byte {
	nanos := ts.Epoch()
	nanos.Scale = 0
	switch ts.Kind {
	case types.TimestampLTZ:
		return appendTagged(out, tagLTZ, nanos.String())
	case types.TimestampTZ:
		return appendTagged(out, tagTZ, nanos.String()+" "+strconv.Itoa(int(ts.Offset)))
	}
	return appendTagged(out, tagNTZ, nanos.String())
}

// The characters that have a short escape, and the letters of those escapes.
const (
	escapedChars  = "\"\\\b\f\n\r\t"
	escapeLetters = `"\bfnrt`
)

func appendQuoted(out []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	out = append(out, '"')
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			out = append(out, c)
		} else if short := strings.IndexByte(escapedChars, c); short >= 0 {
			out = append(out, '\\', escapeLetters[short])
		} else {
			out = fmt.Appendf(out, `\u%04X`, c)
		}
	}
	return append(out, '"')
}

// ArrayOf joins elements into an array.
func ArrayOf(elements []JSON) JSON {
	return JSON(appendList(nil, '[', ']', elements, func(out []byte, e JSON) []byte { return append(out, e...) }))
}

// ObjectOf joins members with distinct keys into an object. It sorts members in place.
func ObjectOf(members []Member) JSON {
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	return JSON(appendList(nil, '{', '}', members, func(out []byte, m Member) []byte {
		return append(append(appendQuoted(out, m.Key), ':'), m.Value...)
	}))
}

// OrNull returns j as an SQL value: nil for JSONUndefined, and otherwise j.
func (j JSON) OrNull() Value {
	if j == JSONUndefined {
		return nil
	}
	return j
}

var tagKinds = [256]types.Kind{
	tagString: types.Varchar, tagFloat: types.Float, tagDecimal: types.Number, tagBinary: types.Binary,
	tagDate: types.Date, tagTime: types.Time, tagUUID: types.UUID,
	tagNTZ: types.TimestampNTZ, tagLTZ: types.TimestampLTZ, tagTZ: types.TimestampTZ,
}

// Kind returns the type of what j holds. Both JSONNull and JSONUndefined give types.Null.
func (j JSON) Kind() types.Kind {
	switch j[0] {
	case '{':
		return types.Object
	case '[':
		return types.Array
	case 't', 'f':
		return types.Boolean
	case 'n':
		return types.Null
	case '"':
		if strings.HasPrefix(string(j), tagPrefix) {
			return tagKinds[j[len(tagPrefix)]]
		}
		return types.Varchar
	}
	return types.Number
}

// Decode returns what j holds: an ordinary Value, an Array, an Object, Null, or nil for JSONUndefined.
func (j JSON) Decode() Value {
	switch j[0] {
	case '{', '[':
		return (&jsonReader{rest: j}).decode()
	case 't', 'f':
		return j[0] == 't'
	case 'n':
		return Null{}
	case '"':
		text := unquote(string(j))
		if len(text) > len(Tag) && strings.HasPrefix(text, Tag) {
			return decodeTagged(text[len(Tag)], text[len(Tag)+1:])
		}
		return text
	}
	if n, err := strconv.ParseInt(string(j), 10, 64); err == nil {
		return Int(n)
	}
	return canonicalDecimal(string(j))
}

// Canonical text was written by this package or the engine, so the readers below have no errors to report.

func canonicalDecimal(text string) Decimal {
	n, _ := scanNumeral(text)
	d, _ := n.natural()
	return d.Trim()
}

func canonicalInt(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func decodeTagged(tag byte, text string) Value {
	switch tag {
	case tagString:
		return text
	case tagFloat:
		f, _ := strconv.ParseFloat(text, 64)
		return f
	case tagDecimal:
		return canonicalDecimal(text)
	case tagBinary:
		data, _ := hex.DecodeString(text)
		return data
	case tagDate:
		return Date(canonicalInt(text))
	case tagTime:
		return Time(canonicalInt(text))
	case tagUUID:
		return UUID(text)
	case tagNTZ, tagLTZ, tagTZ:
		nanos, offset, _ := strings.Cut(text, " ")
		ts := Timestamp{Kind: tagKinds[tag]}
		if offset != "" {
			ts.Offset = int16(canonicalInt(offset))
		}
		ts.Seconds, ts.Nanos = splitNanos(canonicalDecimal(nanos))
		return ts
	}
	return nil
}

// unquote reads one whole canonical string.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	p := jsonParser{text: quoted}
	text, _ := p.quoted()
	return text
}

// jsonReader passes once over nested values. Elements and Members would pass over each for every level above it.
type jsonReader struct{ rest JSON }

// items reads an array or an object. It yields each item's index, with the reader at the item, which the caller must read.
func (r *jsonReader) items(yield func(int) bool) {
	r.rest = r.rest[1:]
	for i := 0; r.rest[0] != ']' && r.rest[0] != '}'; i++ {
		if i > 0 {
			r.rest = r.rest[len(","):]
		}
		if !yield(i) {
			return
		}
	}
	r.rest = r.rest[1:]
}

// value reads a whole value, undecoded.
func (r *jsonReader) value() JSON {
	j := r.rest[:r.rest.valueEnd(0)]
	r.rest = r.rest[len(j):]
	return j
}

// key reads a member's key and its colon.
func (r *jsonReader) key() string {
	key := unquote(string(r.value()))
	r.rest = r.rest[len(":"):]
	return key
}

func (r *jsonReader) decode() Value {
	switch r.rest[0] {
	case '{':
		object := Object{}
		for range r.items {
			key := r.key()
			object[key] = r.decode()
		}
		return object
	case '[':
		array := Array{}
		for range r.items {
			array = append(array, r.decode())
		}
		return array
	}
	return r.value().Decode()
}

// valueEnd returns the index just past the value that starts at j[i].
func (j JSON) valueEnd(i int) int {
	for depth := 0; i < len(j); i++ {
		switch j[i] {
		case '"':
			for i++; i < len(j) && j[i] != '"'; i++ {
				if j[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
	return len(j)
}

// Elements returns an array's elements, undecoded, and nil for anything else.
func (j JSON) Elements() []JSON {
	var elements []JSON
	for i := 1; j[0] == '[' && i < len(j)-1; {
		end := j.valueEnd(i)
		elements, i = append(elements, j[i:end]), end+1
	}
	return elements
}

// Members returns an object's members in key order, undecoded, and nil for anything else.
func (j JSON) Members() []Member {
	var members []Member
	for i := 1; j[0] == '{' && i < len(j)-1; {
		colon := j.valueEnd(i)
		end := j.valueEnd(colon + 1)
		members, i = append(members, Member{unquote(string(j[i:colon])), j[colon+1 : end]}), end+1
	}
	return members
}

// Get returns an object's value for a key, or JSONUndefined.
func (j JSON) Get(key string) JSON {
	for i := 1; j[0] == '{' && i < len(j)-1; {
		colon := j.valueEnd(i)
		end := j.valueEnd(colon + 1)
		if unquote(string(j[i:colon])) == key {
			return j[colon+1 : end]
		}
		i = end + 1
	}
	return JSONUndefined
}

// Index returns an array's element, counting from 0, or JSONUndefined.
func (j JSON) Index(index int) JSON {
	for i := 1; j[0] == '[' && i < len(j)-1; index-- {
		end := j.valueEnd(i)
		if index == 0 {
			return j[i:end]
		}
		i = end + 1
	}
	return JSONUndefined
}
