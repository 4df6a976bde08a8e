package value

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Text prints j compactly, as Snowflake does. The type gives structured objects their order of fields.
func (j JSON) Text(t types.Type, s *Settings) string {
	if !t.IsStructured() && !strings.Contains(string(j), tagPrefix) {
		return string(j)
	}
	p := jsonPrinter{settings: s, out: make([]byte, 0, len(j))}
	p.print(&jsonReader{rest: j}, t, 0)
	return string(p.out)
}

// maxIndentation bounds the spaces in one printed value. Those of a deep one can be thousands of times its own size.
const maxIndentation = 256 << 20

// AppendIndented appends Display's text as a result shows it, with the settings' indent for each level.
func (j JSON) AppendIndented(out []byte, t types.Type, s *Settings) ([]byte, error) {
	if s.JSONIndent == 0 {
		return append(out, j.Display(t, s)...), nil
	}
	p := xmlPrinter{jsonPrinter{settings: s, indent: s.JSONIndent, out: out}}
	if j.showsAsXML(t) {
		p.element(j, 0)
	} else {
		p.print(&jsonReader{rest: j}, t, 0)
	}
	if p.spaces > maxIndentation {
		return nil, sqlerr.ResultTooLarge.New("Result too large: indenting one value would take over %d MiB. "+
			"Set JSON_INDENT to 0, or select TO_JSON of it.", maxIndentation>>20)
	}
	return p.out, nil
}

type jsonPrinter struct {
	settings *Settings
	indent   int
	out      []byte
	// spaces counts the indentation, also what is left out once there is too much.
	spaces int
}

func (p *jsonPrinter) print(r *jsonReader, t types.Type, depth int) {
	switch next := string(r.rest); {
	case strings.HasPrefix(next, "[]") || strings.HasPrefix(next, "{}"):
		p.out = append(p.out, r.value()...)
	case next[0] == '[':
		for i := range r.items {
			p.item(i, '[', depth+1)
			p.print(r, t.Element(), depth+1)
		}
		p.newline(depth)
		p.out = append(p.out, ']')
	case next[0] == '{':
		p.object(r, t, depth)
	case strings.HasPrefix(next, tagPrefix):
		p.tagged(r.value())
	default:
		p.out = append(p.out, r.value()...)
	}
}

func (p *jsonPrinter) object(r *jsonReader, t types.Type, depth int) {
	member := func(i int, key string, r *jsonReader, t types.Type) {
		p.item(i, '{', depth+1)
		if p.out = append(appendQuoted(p.out, key), ':'); p.indent > 0 {
			p.out = append(p.out, ' ')
		}
		if strings.HasPrefix(string(r.rest), string(JSONUndefined)) {
			r.value()
			p.out = append(p.out, JSONNull...)
		} else {
			p.print(r, t, depth+1)
		}
	}
	if len(t.Fields) == 0 {
		for i := range r.items {
			member(i, r.key(), r, t.Element())
		}
	} else {
		members := r.value().Members()
		for i, f := range t.Fields {
			field := jsonReader{rest: JSONNull}
			if at, found := slices.BinarySearchFunc(members, f.Name, func(m Member, key string) int { return strings.Compare(m.Key, key) }); found {
				field.rest = members[at].Value
			}
			member(i, f.Name, &field, f.Type)
		}
	}
	p.newline(depth)
	p.out = append(p.out, '}')
}

// item starts a container's item: after the opening bracket for the first, and after a comma for the rest.
func (p *jsonPrinter) item(index int, opening byte, depth int) {
	if index > 0 {
		opening = ','
	}
	p.out = append(p.out, opening)
	p.newline(depth)
}

func (p *jsonPrinter) newline(depth int) {
	if p.spaces += depth * p.indent; p.indent == 0 || p.spaces > maxIndentation {
		return
	}
	p.out = append(p.out, '\n')
	for range depth * p.indent {
		p.out = append(p.out, ' ')
	}
}

func (p *jsonPrinter) tagged(j JSON) {
	switch v := j.Decode().(type) {
	case nil:
		p.out = append(p.out, "undefined"...)
	case Decimal:
		p.out = append(p.out, v.String()...)
	case float64:
		switch {
		case math.IsInf(v, 1):
			p.out = append(p.out, "Infinity"...)
		case math.IsInf(v, -1):
			p.out = append(p.out, "-Infinity"...)
		default:
			p.out = strconv.AppendFloat(p.out, v, 'e', 15, 64)
		}
	default:
		p.out = appendQuoted(p.out, Format(v, types.Of(j.Kind()), p.settings))
	}
}
