package functions

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define(stringFamily,
		Function{
			Name: "HEX_ENCODE", Args: "subject [, case]", Doc: "The bytes in hexadecimal: upper case, or lower if case is 0.",
			Examples: []Example{{"HEX_ENCODE('Joy', 0)", "4a6f79"}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{Params: params(p, integer.or(1)), Result: encodedType, SQL: nativeWhere("$2 = 1 AND "+isShort, "hex($1)"), Go: fallible2(encodeHex)}
			}),
		},
		Function{
			Name: "BASE64_ENCODE", Args: "subject [, line_length [, alphabet]]", Doc: "The bytes in Base64. The alphabet replaces +, / and = in turn.",
			Examples: []Example{{"BASE64_ENCODE('firn')", "Zmlybg=="}},
			Overloads: textOrBinary(func(p Param) Overload {
				return Overload{
					Params: params(p, integer.or(0), text.or("")), Result: returns(textType),
					SQL: nativeWhere("$2 = 0 AND $3 = '' AND "+isShort, "to_base64(encode($1))"), Go: fallible3(encodeBase64),
				}
			}),
		},
	)
	defineDecoders("HEX", "text", "hexadecimal", "6669726E", params(text), fallible1(func(s string) ([]byte, error) { return value.ParseBinary(s, "HEX") }))
	defineDecoders("BASE64", "text [, alphabet]", "Base64", "Zmlybg==", params(text, text.or("")), fallible2(decodeBase64))
}

// defineDecoders defines the four functions that decode to BINARY or to text, and fail or give NULL.
func defineDecoders(format, args, noun, sample string, list []Param, decode func(*Call) lower.RowFunc) {
	for _, target := range []struct {
		suffix, noun, shown string
		kind                types.Kind
		compute             func(*Call) lower.RowFunc
	}{
		{"BINARY", "bytes", "6669726E", types.Binary, decode},
		{"STRING", "UTF-8 text", "firn", types.Varchar, asUTF8(decode)},
	} {
		name := format + "_DECODE_" + target.suffix
		result := func(c *Call) (types.Type, error) { return sizedLike(types.Of(target.kind), c.ArgType(0).Length), nil }
		define(stringFamily,
			Function{
				Name: name, Args: args, Doc: "The " + target.noun + " that " + noun + " text stands for.",
				Examples:  []Example{{name + "('" + sample + "')", target.shown}},
				Overloads: []Overload{{Params: list, Result: result, Go: target.compute}},
			},
			Function{
				Name: "TRY_" + name, Args: args, Doc: name + ", with NULL for text that does not decode.",
				Examples:  []Example{{"TRY_" + name + "('?')", "NULL"}},
				Overloads: []Overload{{Params: list, Result: result, Go: orNull(target.compute)}},
			},
		)
	}
}

// asUTF8 reads the BINARY that a function gives as text.
func asUTF8(bytes func(*Call) lower.RowFunc) func(*Call) lower.RowFunc {
	return func(c *Call) lower.RowFunc {
		compute := bytes(c)
		return func(args []value.Value) (value.Value, error) {
			data, err := compute(args)
			if err != nil {
				return nil, err
			}
			return boxed(value.FormatBinary(data.([]byte), "UTF-8"))
		}
	}
}

// encodedType has two digits for each byte, of which a character has up to four.
func encodedType(c *Call) (types.Type, error) {
	if t := c.ArgType(0); t.Kind == types.Binary {
		return types.VarcharOf(2 * t.Length), nil
	}
	return types.VarcharOf(8 * c.ArgType(0).Length), nil
}

func encodeHex(s sequence, letterCase int64) (string, error) {
	switch digits := hex.EncodeToString([]byte(s.data)); letterCase {
	case 0:
		return digits, nil
	case 1:
		return strings.ToUpper(digits), nil
	}
	return "", invalidParameter(letterCase, "The case is 0 or 1")
}

var base64Encoding = memoized(func(alphabet string) (*base64.Encoding, error) {
	const letters, usual = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", "+/="
	symbols := alphabet + usual[min(len(alphabet), len(usual)):]
	for i := range len(symbols) {
		if c := symbols[i]; i >= len(usual) || c < ' ' || c > '~' || strings.IndexByte(letters+symbols[:i], c) >= 0 {
			return nil, invalidParameter(alphabet, "The alphabet is up to three distinct ASCII characters, other than letters and digits")
		}
	}
	return base64.NewEncoding(letters + symbols[:2]).WithPadding(rune(symbols[2])), nil
})

func encodeBase64(s sequence, lineLength int64, alphabet string) (string, error) {
	encoding, err := base64Encoding(alphabet)
	if err != nil {
		return "", err
	} else if lineLength < 0 {
		return "", invalidParameter(lineLength, "The length of a line must not be negative")
	}
	encoded := encoding.AppendEncode(nil, []byte(s.data))
	if lineLength == 0 {
		return string(encoded), nil
	}
	var lines []string
	for line := range slices.Chunk(encoded, int(min(lineLength, types.MaxVarcharLength))) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n"), nil
}

func decodeBase64(s, alphabet string) ([]byte, error) {
	encoding, err := base64Encoding(alphabet)
	if err != nil {
		return nil, err
	}
	data, err := encoding.DecodeString(s)
	if err != nil {
		return nil, sqlerr.BinaryInvalid.New("The following string is not a legal base64-encoded value: '%.200s'", s)
	}
	return data, nil
}
