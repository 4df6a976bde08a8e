package stage

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// The types of file.
const (
	CSV     = "CSV"
	JSON    = "JSON"
	Parquet = "PARQUET"
)

const (
	auto = "AUTO"
	none = "NONE"
)

// Format is the options of a file format that were set, by name. NULL_IF is a JSON array.
type Format map[string]string

func flag(name string, fallback bool) option.Spec {
	return option.Spec{Name: name, Type: option.Bool, Default: strconv.FormatBool(fallback)}
}

func timeFormat(name string) option.Spec { return option.Spec{Name: name, Default: auto} }

// formatOptions has each option with the initials of the types that take it, in the order of DESCRIBE.
var formatOptions = []struct {
	types string
	option.Spec
}{
	{"CJP", option.Spec{Name: "TYPE", Type: option.Word, Default: CSV, Choices: []string{CSV, JSON, Parquet, "AVRO", "ORC", "XML"}}},
	{"C", option.Spec{Name: "RECORD_DELIMITER", Default: "\n", Check: checkDelimiter}},
	{"C", option.Spec{Name: "FIELD_DELIMITER", Default: ",", Check: checkDelimiter}},
	{"CJ", option.Spec{Name: "FILE_EXTENSION"}},
	{"C", option.Spec{Name: "SKIP_HEADER", Type: option.Int, Default: "0"}},
	{"C", flag("PARSE_HEADER", false)},
	{"CJ", timeFormat("DATE_FORMAT")},
	{"CJ", timeFormat("TIME_FORMAT")},
	{"CJ", timeFormat("TIMESTAMP_FORMAT")},
	{"CJ", option.Spec{Name: "BINARY_FORMAT", Type: option.Word, Default: "HEX", Choices: []string{"HEX", "BASE64", "UTF8", "UTF-8"}}},
	{"C", option.Spec{Name: "ESCAPE", Default: none, Check: checkEscape}},
	{"C", option.Spec{Name: "ESCAPE_UNENCLOSED_FIELD", Default: `\`, Check: checkEscape}},
	{"CJP", flag("TRIM_SPACE", false)},
	{"C", option.Spec{Name: "FIELD_OPTIONALLY_ENCLOSED_BY", Default: none, Check: checkEnclosure}},
	{"CJP", option.Spec{Name: "NULL_IF", Type: option.List}},
	{"CJP", option.Spec{Name: "COMPRESSION", Type: option.Word, Default: auto,
		Choices: append(slices.Sorted(maps.Keys(codecs)), auto, "SNAPPY")}},
	{"C", flag("ERROR_ON_COLUMN_COUNT_MISMATCH", true)},
	{"C", option.Spec{Name: "VALIDATE_UTF8", Type: option.Bool, Default: "true", Unsupported: true}},
	{"C", flag("SKIP_BLANK_LINES", false)},
	{"J", option.Spec{Name: "ENABLE_OCTAL", Type: option.Bool, Default: "false", Unsupported: true}},
	{"J", flag("ALLOW_DUPLICATE", false)},
	{"J", flag("STRIP_OUTER_ARRAY", false)},
	{"J", flag("STRIP_NULL_VALUES", false)},
	{"J", flag("IGNORE_UTF8_ERRORS", false)},
	{"P", flag("BINARY_AS_TEXT", true)},
	{"CJP", flag("REPLACE_INVALID_CHARACTERS", false)},
	{"P", flag("USE_LOGICAL_TYPE", false)},
	{"P", flag("USE_VECTORIZED_SCANNER", false)},
	{"P", flag("SNAPPY_COMPRESSION", true)},
	{"C", flag("EMPTY_FIELD_AS_NULL", true)},
	{"CJ", flag("SKIP_BYTE_ORDER_MARK", true)},
	{"C", option.Spec{Name: "ENCODING", Type: option.Word, Default: utf8Name}},
	{"CJ", flag("MULTI_LINE", true)},
}

// FormatOptions is the options of every type of file.
var FormatOptions = optionsOf("")

func optionsOf(fileType string) (table option.Table) {
	for _, o := range formatOptions {
		if fileType == "" || strings.Contains(o.types, fileType[:1]) {
			o.Kept = true
			table = append(table, o.Spec)
		}
	}
	return table
}

// Options returns the options that the format's type takes.
func (f Format) Options() option.Table { return optionsOf(f.Type()) }

// With returns the format with some of FormatOptions set.
func (f Format) With(values option.Values) (Format, error) {
	set := Format{}
	maps.Copy(set, f)
	for name, text := range values.Texts() {
		if FormatOptions.Find(name) != nil {
			set[name] = text
		}
	}
	if values.Has("NULL_IF") {
		list, _ := json.Marshal(append([]string{}, values.List("NULL_IF")...)) // strings can't fail
		set["NULL_IF"] = string(list)
	}
	return set, set.check()
}

func (f Format) check() error {
	if !slices.Contains([]string{CSV, JSON, Parquet}, f.Type()) {
		return sqlerr.Unsupported(sqlerr.Pos{}, "file format TYPE = %s", f.Type())
	}
	options := f.Options()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if options.Find(name) == nil {
			return sqlerr.InvalidOption.New("Option %s is not valid for file format type %s.", name, f.Type())
		}
	}
	field, record, compression := f.characters("FIELD_DELIMITER"), f.characters("RECORD_DELIMITER"), f.Text("COMPRESSION")
	_, isValid := codecs[compression]
	if f.Type() == Parquet {
		_, isValid = parquetCodecs[compression]
	}
	switch {
	case compression != auto && !isValid:
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter 'COMPRESSION' of file format type %s", compression, f.Type())
	case field != "" && record != "" && (strings.Contains(field, record) || strings.Contains(record, field)):
		return sqlerr.InvalidOptionValue.New("FIELD_DELIMITER and RECORD_DELIMITER cannot be substrings of each other.")
	case f.Bool("PARSE_HEADER") && f.Text("SKIP_HEADER") != "0":
		return sqlerr.InvalidOptionValue.New("SKIP_HEADER is not supported with PARSE_HEADER = TRUE.")
	}
	for _, name := range []string{"FIELD_OPTIONALLY_ENCLOSED_BY", "ESCAPE", "ESCAPE_UNENCLOSED_FIELD"} {
		if c := f.characters(name); c != "" && (strings.HasPrefix(field, c) || strings.HasPrefix(record, c)) {
			return sqlerr.InvalidOptionValue.New("The value of %s conflicts with a delimiter.", name)
		}
	}
	_, err := encodingNamed(f.Text("ENCODING"))
	return err
}

// Text returns an option's value, or its default.
func (f Format) Text(name string) string {
	if text, ok := f[name]; ok {
		return text
	}
	return FormatOptions.Find(name).Default
}

// Bool returns an option's value, or its default.
func (f Format) Bool(name string) bool { return f.Text(name) == "true" }

// Int returns an option's value, or its default.
func (f Format) Int(name string) int64 {
	n, _ := strconv.ParseInt(f.Text(name), 10, 64) // it was checked when it was set
	return n
}

// Type returns CSV, JSON or Parquet.
func (f Format) Type() string { return cmp.Or(f["TYPE"], CSV) }

// NullIf returns the texts that stand for NULL.
func (f Format) NullIf() (texts []string) {
	if err := json.Unmarshal([]byte(f["NULL_IF"]), &texts); err != nil {
		return []string{`\N`}
	}
	return texts
}

// Settings returns a session's settings with the format's own ways to spell values.
func (f Format) Settings(session *value.Settings) *value.Settings {
	s := *session
	for name, fields := range map[string][]*string{
		"DATE_FORMAT": {&s.DateInput, &s.DateOutput}, "TIME_FORMAT": {&s.TimeInput, &s.TimeOutput},
		"TIMESTAMP_FORMAT": {&s.TimestampInput, &s.NTZOutput, &s.LTZOutput, &s.TZOutput}, "BINARY_FORMAT": {&s.BinaryInput, &s.BinaryOutput},
	} {
		for _, field := range fields {
			if text := f.Text(name); !strings.EqualFold(text, auto) && text != "" {
				*field = text
			}
		}
	}
	return &s
}

// characters returns what a delimiter, an escape or an enclosure stands for, which is nothing for NONE.
func (f Format) characters(name string) string { return decodeCharacters(f.Text(name)) }

var characterCode = regexp.MustCompile(`0x(?:[[:xdigit:]]{2})+|\\(?:x[[:xdigit:]]{2}|[0-3][0-7]{2}|[tnr\\])`)

func decodeCharacters(text string) string {
	if strings.EqualFold(text, none) {
		return ""
	}
	// The literal '\xC2\xA2' arrives as two characters, but means the two bytes of one.
	var spelled []byte
	for _, r := range text {
		spelled = append(spelled, byte(r))
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFF }) && utf8.Valid(spelled) {
		text = string(spelled)
	}
	text = characterCode.ReplaceAllStringFunc(text, func(code string) string {
		if decoded, err := hex.DecodeString(code[2:]); code[0] == '0' && err == nil {
			return string(decoded)
		}
		c, _, _, _ := strconv.UnquoteChar(code, 0) // the pattern admits only what it takes
		return string([]byte{byte(c)})
	})
	if len(text) == 1 {
		return string(rune(text[0]))
	}
	return text
}

const maxDelimiter = 20

func checkDelimiter(text string) error {
	if c := decodeCharacters(text); !utf8.ValidString(c) || utf8.RuneCountInString(c) > maxDelimiter {
		return errors.New("expected at most 20 valid characters, or NONE")
	}
	return nil
}

func checkEscape(text string) error {
	if len(decodeCharacters(text)) > 1 {
		return errors.New("expected one single-byte character, or NONE")
	}
	return nil
}

func checkEnclosure(text string) error {
	if c := decodeCharacters(text); c != "" && c != `"` && c != `'` {
		return errors.New("expected a single quote, a double quote or NONE")
	}
	return nil
}
