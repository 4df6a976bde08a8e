package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Compare orders two values of one kind, and returns -1, 0 or 1. NULL is above
// everything, NaN is above every other number, and text compares by its bytes.
func Compare(a, b Value) int {
	if a == nil || b == nil {
		return compareBools(a == nil, b == nil)
	}
	switch a := a.(type) {
	case bool:
		return compareBools(a, b.(bool))
	case Decimal:
		return a.Cmp(b.(Decimal))
	case float64:
		return cmp.Or(compareBools(math.IsNaN(a), math.IsNaN(b.(float64))), cmp.Compare(a, b.(float64)))
	case string:
		return cmp.Compare(a, b.(string))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	case Date:
		return cmp.Compare(a, b.(Date))
	case Time:
		return cmp.Compare(a, b.(Time))
	case Timestamp:
		return cmp.Or(cmp.Compare(a.Seconds, b.(Timestamp).Seconds), cmp.Compare(a.Nanos, b.(Timestamp).Nanos))
	case YearMonth:
		return cmp.Compare(a, b.(YearMonth))
	case DayTime:
		return Decimal(a).Cmp(Decimal(b.(DayTime)))
	case UUID:
		return cmp.Compare(a, b.(UUID))
	case JSON:
		return bytes.Compare(SortKey(a), SortKey(b.(JSON)))
	}
	panic(fmt.Sprintf("value: a %T has no order", a))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// The first byte of a sort key. Every rank is above keyEnd, so a prefix sorts first.
const (
	keyEnd byte = iota
	rankFalse
	rankTrue
	rankMinusInfinity
	rankNegative
	rankZero
	rankPositive
	rankInfinity
	rankNaN
	rankString
	rankBinary
	rankDate
	rankTime
	rankTimestamp
	rankUUID
	rankObject
	rankArray
	rankNull
	rankUndefined
)

// SortKey returns bytes whose order and equality are those of VARIANT values. Values sort
// by type first: booleans, numbers, text, binary, dates, times, timestamps, objects,
// arrays, JSON null. Exact and floating-point numbers are one type.
func SortKey(j JSON) []byte { return appendKey(make([]byte, 0, len(j)+8), &jsonReader{rest: j}) }

func appendKey(key []byte, r *jsonReader) []byte {
	switch r.rest[0] {
	case '[':
		key = append(key, rankArray)
		for range r.items {
			key = appendKey(key, r)
		}
		return append(key, keyEnd)
	case '{':
		key = append(key, rankObject)
		for range r.items {
			key = appendKey(appendTextKey(key, rankString, r.key()), r)
		}
		return append(key, keyEnd)
	}
	switch v := r.value().Decode().(type) {
	case bool:
		if v {
			return append(key, rankTrue)
		}
		return append(key, rankFalse)
	case Decimal:
		return appendNumberKey(key, v.String())
	case float64:
		return appendFloatKey(key, v)
	case string:
		return appendTextKey(key, rankString, v)
	case []byte:
		return appendTextKey(key, rankBinary, string(v))
	case UUID:
		return appendTextKey(key, rankUUID, string(v))
	case Date:
		return appendIntKey(append(key, rankDate), int64(v))
	case Time:
		return appendIntKey(append(key, rankTime), int64(v))
	case Timestamp:
		return appendIntKey(appendIntKey(append(key, rankTimestamp), v.Seconds), int64(v.Nanos))
	case Null:
		return append(key, rankNull)
	}
	return append(key, rankUndefined)
}

func appendIntKey(key []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(n)^1<<63)
}

// appendTextKey escapes zero bytes, so that the end of the text sorts below any more of it.
func appendTextKey(key []byte, rank byte, text string) []byte {
	key = append(append(key, rank), strings.ReplaceAll(text, "\x00", "\x00\xff")...)
	return append(key, keyEnd, keyEnd)
}

func appendFloatKey(key []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(key, rankNaN)
	case math.IsInf(f, 1):
		return append(key, rankInfinity)
	case math.IsInf(f, -1):
		return append(key, rankMinusInfinity)
	}
	return appendNumberKey(key, strconv.FormatFloat(f, 'e', -1, 64))
}

// appendNumberKey writes the place of the first digit, then the digits; inverted for a negative number.
func appendNumberKey(key []byte, text string) []byte {
	n, _ := scanNumeral(text)
	if n.digits == "" {
		return append(key, rankZero)
	}
	start := len(key)
	key = binary.BigEndian.AppendUint16(append(key, rankPositive), uint16(len(n.digits)+n.exponent+1<<15))
	key = append(append(key, strings.TrimRight(n.digits, "0")...), keyEnd)
	if n.negative {
		for i := start; i < len(key); i++ {
			key[i] = ^key[i]
		}
		key[start] = rankNegative
	}
	return key
}
