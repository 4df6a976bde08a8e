package functions

import (
	"unicode/utf8"

	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// positionType is the type of a place in a string or an array.
var positionType = types.NumberOf(9, 0)

// sequence is text, whose units are characters, or binary, whose units are bytes.
type sequence struct {
	data     string
	isBinary bool
}

func sequenceOf(v value.Value) sequence {
	if data, ok := v.([]byte); ok {
		return sequence{string(data), true}
	}
	return sequence{data: v.(string)}
}

func (s sequence) value() value.Value {
	if s.isBinary {
		return append([]byte{}, s.data...)
	}
	return s.data
}

// with returns data as a sequence of the same sort as s.
func (s sequence) with(data string) sequence { return sequence{data, s.isBinary} }

func (s sequence) length() int64 {
	if s.isBinary {
		return int64(len(s.data))
	}
	return int64(utf8.RuneCountInString(s.data))
}

// offset returns the bytes that the first n units take.
func (s sequence) offset(n int64) int {
	if s.isBinary {
		return int(min(max(n, 0), int64(len(s.data))))
	}
	for i := range s.data {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(s.data)
}

func (s sequence) take(n int64) sequence { return s.with(s.data[:s.offset(n)]) }
func (s sequence) drop(n int64) sequence { return s.with(s.data[s.offset(n):]) }

// textOrBinary is an overload on text and its twin on binary, which only Go computes.
func textOrBinary(build func(subject Param) Overload) []Overload {
	twin := build(binary)
	twin.SQL = nil
	return []Overload{build(text), twin}
}

// sizedLike returns a VARCHAR or BINARY like t with another length.
func sizedLike(t types.Type, length int) types.Type {
	t.Length = min(max(length, 1), types.MaxVarcharLength)
	if t.Kind == types.Binary {
		return types.BinaryOf(t.Length)
	}
	return t
}

// unsized is the Result of a function that may lengthen its first argument by any amount.
func unsized(c *Call) (types.Type, error) {
	t := c.ArgType(0)
	t.Length = max(t.Length, types.Of(t.Kind).Length)
	return t, nil
}
