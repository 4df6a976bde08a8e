package stage

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// textWriter writes CSV or JSON, so that the same format reads the same values back.
type textWriter struct {
	dialect
	fields   []plan.Field
	settings *value.Settings
	isJSON   bool
	null     string
	// enclose and guard prepare the text of an enclosed and of an unenclosed field.
	enclose, guard *strings.Replacer

	compressor io.WriteCloser
	out        *bufio.Writer
	line       []byte
	written    int64
}

func newTextWriter(to io.Writer, u *Unload) (*textWriter, error) {
	w := &textWriter{dialect: dialectOf(u.Format), fields: u.Fields, settings: u.Settings, isJSON: u.Format.Type() == JSON}
	compress := codecs[u.compression()].writer
	switch charset, _ := encodingNamed(u.Format.Text("ENCODING")); {
	case compress == nil:
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "unloading with COMPRESSION = %s", u.compression())
	case charset != encodings[utf8Name]:
		return nil, sqlerr.InvalidOptionValue.New("Files can be unloaded only with ENCODING = UTF8.")
	case w.isJSON && (len(u.Fields) != 1 || !u.Fields[0].Type.IsJSON()):
		return nil, sqlerr.OneVariantColumn.New("Unloading as JSON takes one and only one column, of type variant, object, or array.")
	}
	var err error
	if w.compressor, err = compress(to); err != nil {
		return nil, err
	}
	w.out = bufio.NewWriter(w.compressor)
	if nullIf := u.Format.NullIf(); len(nullIf) > 0 {
		w.null = nullIf[0]
	}
	quote, escape, plainEscape := string(rune(w.quote)), string(rune(w.escape)), string(rune(w.plainEscape))
	if w.enclose = strings.NewReplacer(quote, quote+quote); w.escape != absent {
		w.enclose = strings.NewReplacer(quote, escape+quote, escape, escape+escape)
	}
	var guarded []string
	for _, text := range []string{w.fieldEnd, w.recordEnd, plainEscape} {
		if text == "\n" {
			guarded = append(guarded, "\r\n", plainEscape+"\r\n")
		}
		if text != "" {
			guarded = append(guarded, text, plainEscape+text)
		}
	}
	w.guard = strings.NewReplacer(guarded...)
	if !u.Header || w.isJSON {
		return w, nil
	}
	names := make([]value.Value, len(u.Fields))
	for i, f := range u.Fields {
		names[i] = f.Name
	}
	return w, w.write(names)
}

func (w *textWriter) write(row []value.Value) error {
	w.line = w.line[:0]
	if w.isJSON {
		document, ok := row[0].(value.JSON)
		if !ok {
			document = value.JSONNull
		}
		w.line = append(append(w.line, document.Text(w.fields[0].Type, w.settings)...), '\n')
	} else {
		for i, v := range row {
			text, err := w.field(v, w.fields[i].Type)
			if err != nil {
				return err
			}
			if i > 0 {
				w.line = append(w.line, w.fieldEnd...)
			}
			w.line = append(w.line, text...)
		}
		// A reader would take a last CR for part of the new line.
		if w.recordEnd == "\n" && bytes.HasSuffix(w.line, []byte{'\r'}) {
			w.line = append(w.line, '\r')
		}
		w.line = append(w.line, w.recordEnd...)
	}
	w.written += int64(len(w.line))
	_, err := w.out.Write(w.line)
	return err
}

func (w *textWriter) field(v value.Value, t types.Type) (string, error) {
	var text string
	bare := false
	switch v := v.(type) {
	case nil:
		return w.null, nil
	case string:
		text = v
	case value.JSON:
		text = v.Text(t, w.settings)
	case float64:
		if text, bare = strconv.FormatFloat(v, 'g', -1, 64), true; math.IsInf(v, 0) {
			text = value.Format(v, t, w.settings)
		}
	default:
		text, bare = value.Format(v, t, w.settings), t.Kind == types.Number || t.Kind == types.Boolean
	}
	guarded := w.guard.Replace(text)
	switch {
	case w.quote != absent && (!bare || guarded != text):
		return string(rune(w.quote)) + w.enclose.Replace(text) + string(rune(w.quote)), nil
	case w.clashes(text, w.fieldEnd), w.clashes(text, w.recordEnd):
		return "", sqlerr.InvalidArgument.New("Cannot unload '%.200s', which holds a delimiter or the start of one. Set FIELD_OPTIONALLY_ENCLOSED_BY.", text)
	case w.plainEscape == absent:
		return text, nil
	}
	return guarded, nil
}

// clashes reports whether a reader would find a delimiter in unenclosed text, or would find the one after it too soon.
func (w *textWriter) clashes(text, delimiter string) bool {
	if delimiter == "" {
		return false
	}
	for found := w.plainEscape != absent; found; {
		var rest string
		if _, rest, found = strings.Cut(text, delimiter); found {
			text = rest
		}
	}
	return strings.Index(text+delimiter, delimiter) < len(text)
}

func (w *textWriter) plainSize() int64 { return w.written }

func (w *textWriter) Close() error { return errors.Join(w.out.Flush(), w.compressor.Close()) }
