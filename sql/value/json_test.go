package value

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

var variantType = types.Of(types.Variant)

func parsed(t *testing.T, text string) JSON {
	t.Helper()
	j, err := ParseJSON(text)
	require.NoError(t, err)
	return j
}

func TestParseJSON(t *testing.T) {
	for text, want := range map[string]string{
		` { "z" : [ ], "a" : { } } `:     `{"a":{},"z":[]}`,
		`{mast: 'oak', n_2: TRUE,}`:      `{"mast":"oak","n_2":true}`,
		`{"gone": undefined, "k":null}`:  `{"k":null}`,
		`[,1,,2,]`:                       `[undefined,1,undefined,2,undefined]`,
		`[2.50, 3.0, -0, +4, .5, 007]`:   `[2.5,3,0,4,0.5,7]`,
		`[4e1, NaN, -Infinity]`:          `[4.000000000000000e+01,NaN,-Infinity]`,
		`0.12345678901234567890123`:      `0.12345678901234567890123`,
		`99999999999999999999999999999`:  `99999999999999999999999999999`,
		"1" + strings.Repeat("0", 38):    `1.000000000000000e+38`,
		`"\u00e9\ud83d\ude00\/\q\u001f"`: `"é😀/q\u001F"`,
		`"\u0001f1"`:                     `"\u0001f1"`,
		"  \n":                           `undefined`,
	} {
		assert.Equal(t, want, parsed(t, text).Text(variantType, DefaultSettings()), text)
	}
}

func TestParseJSONErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"b":1, "a":2, "b":3}`:    `duplicate object attribute "b", pos 18`,
		`oak`:                      `unknown keyword "oak", pos 4`,
		"[1,\n 2 3]":               `missing comma, line 2, pos 4`,
		`{"a" 1}`:                  `missing colon`,
		`[1`:                       `incomplete array value`,
		`{"a":`:                    `incomplete object value`,
		`{"a":}`:                   `misplaced }`,
		`"open`:                    `unterminated string`,
		`1 2`:                      `more than one document`,
		`12ab`:                     `garbage in the numeric literal`,
		`"\ud83d"`:                 `invalid surrogate pair`,
		`1e999`:                    `out of range`,
		strings.Repeat("[", 10000): `nested more than 1000 levels`,
	} {
		_, err := ParseJSON(text)
		assert.True(t, sqlerr.JSONInvalid.Is(err), text)
		assert.ErrorContains(t, err, want)
	}
	j, err := ParseJSONWithDuplicates(`{"b":1, "a":2, "b":3}`)
	require.NoError(t, err)
	assert.Equal(t, JSON(`{"a":2,"b":3}`), j)
}

func TestJSONKeepsEveryType(t *testing.T) {
	for kind, values := range map[types.Kind][]Value{
		types.Null:    {nil, Null{}},
		types.Boolean: {true, false},
		types.Number:  {Int(math.MinInt64), decimal(t, "-0.25"), decimal(t, "0.0000001"), decimal(t, "1234567890.1234567"), decimal(t, "1e30")},
		types.Float:   {0.1, 3.0, math.Inf(-1), math.MaxFloat64},
		types.Varchar: {"", Tag, Tag + "u", "a\"\\\n\x00é,:]"},
		types.Binary:  {[]byte{0, 255}, []byte{}},
		types.Date:    {Date(-719162)},
		types.Time:    {Time(NanosPerDay - 1)},
		types.UUID:    {UUID("0a1b2c3d-0000-4000-8000-00000000beef")},
		types.Array:   {Array{}, Array{nil, Null{}, Array{"]"}, Object{"k": 1.5}}},
		types.Object:  {Object{}, Object{"": Int(1), Tag + "\"": Array{}, "b": Object{"}": "{"}}},

		types.TimestampNTZ: {Timestamp{Seconds: -1, Nanos: 1, Kind: types.TimestampNTZ}},
		types.TimestampLTZ: {Timestamp{Seconds: -62135596800, Kind: types.TimestampLTZ}},
		types.TimestampTZ:  {Timestamp{Seconds: 253402300799, Nanos: 999999999, Offset: -210, Kind: types.TimestampTZ}},
	} {
		for _, v := range values {
			j := ToJSON(v)
			assert.True(t, json.Valid([]byte(j)), j)
			assert.Equal(t, kind, j.Kind(), j)
			assert.Equal(t, v, j.Decode(), j)
		}
	}
}

// The engine reads a fraction into a double, and prints an exponent below 1e-6.
func TestBareNumbersSurviveADouble(t *testing.T) {
	for text, bare := range map[string]bool{
		"0.000001": true, "0.0000009": false, "1234567890.12345": true, "1234567890.123456": false,
		"9223372036854775807": true, "9223372036854775808": false,
	} {
		assert.Equal(t, bare, ToJSON(decimal(t, text)) == JSON(text), text)
	}
}

func TestJSONAccess(t *testing.T) {
	j := parsed(t, `{"list": [1, [2, 3], "a,b"], "k\"ey": {"x": "}"}}`)
	assert.Equal(t, []Member{{`k"ey`, `{"x":"}"}`}, {"list", `[1,[2,3],"a,b"]`}}, j.Members())
	assert.Equal(t, []JSON{"1", "[2,3]", `"a,b"`}, j.Get("list").Elements())
	assert.Equal(t, JSON("3"), j.Get("list").Index(1).Index(1))
	for _, missing := range []JSON{j.Get("LIST"), j.Index(0), j.Get("list").Index(3), j.Get("list").Index(-1), j.Get("list").Get("x")} {
		assert.Nil(t, missing.OrNull())
	}
	assert.Equal(t, j, ObjectOf([]Member{{"list", ArrayOf(j.Get("list").Elements())}, {`k"ey`, j.Get(`k"ey`)}}))
}

func TestJSONText(t *testing.T) {
	s := DefaultSettings()
	j := ToJSON(Object{"b": Array{Date(1), []byte{171}, nil}, "a": Object{}})
	assert.Equal(t, "{\n  \"a\": {},\n  \"b\": [\n    \"1970-01-02\",\n    \"AB\",\n    undefined\n  ]\n}", indented(t, j, s))

	point := types.ObjectOf(types.Field{Name: "y", Type: variantType}, types.Field{Name: "x", Type: variantType})
	assert.Equal(t, `[{"y":2,"x":null}]`, parsed(t, `[{x: null, y: 2}]`).Text(types.ArrayOf(point), s))
}

func TestSortKey(t *testing.T) {
	ascending := []Value{
		false, true, math.Inf(-1), -1e300, Int(-100), Int(-12), decimal(t, "-1.25"), decimal(t, "-1.2"), Int(0), 1e-300,
		decimal(t, "1.2"), decimal(t, "1.25"), Int(9), Int(10), math.Inf(1), math.NaN(),
		"", "a", "a\x00", "a\x00b", "ab", []byte{0}, Date(-1), Date(1), Time(0),
		Timestamp{Seconds: -1, Nanos: 5, Kind: types.TimestampNTZ}, Timestamp{Kind: types.TimestampNTZ},
		Object{}, Object{"a": Int(9)}, Object{"a": Int(10)}, Object{"b": Int(0)},
		Array{}, Array{"a"}, Array{"a", Int(1)}, Array{"a\x00"}, Null{},
	}
	for i := 1; i < len(ascending); i++ {
		assert.Equal(t, -1, Compare(ToJSON(ascending[i-1]), ToJSON(ascending[i])), "%v, %v", ascending[i-1], ascending[i])
	}
	assert.Equal(t, SortKey(parsed(t, `{a: [1, 0, 0.1], b: 100}`)), SortKey(parsed(t, `{b: 1e2, a: [1.00, -0e0, 1e-1]}`)))
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{`{b:[1,,2.5e3,'x'],"a":{"\u0001":null}}`, `"\ud83d\ude00\u0001"`, `-0.000000123`, `[[[]],{}]`} {
		f.Add(seed)
	}
	s := DefaultSettings()
	f.Fuzz(func(t *testing.T, text string) {
		j, err := ParseJSON(text)
		if err != nil {
			require.True(t, sqlerr.JSONInvalid.Is(err))
			return
		}
		require.True(t, json.Valid([]byte(j)), j)
		require.Equal(t, j, ToJSON(j.Decode()))
		// Printing keeps 16 digits of a double, so only text without one reads back the same.
		if !strings.Contains(string(j), tagPrefix+string(tagFloat)) {
			require.True(t, bytes.Equal(SortKey(j), SortKey(parsed(t, indented(t, j, s)))))
		}
	})
}

func indented(t *testing.T, j JSON, s *Settings) string {
	text, err := j.AppendIndented(nil, variantType, s)
	require.NoError(t, err)
	return string(text)
}
