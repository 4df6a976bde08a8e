package value

import (
	"math"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/types"
)

// Text prints j as Snowflake does, with indent spaces for each level, or compactly for 0.
// The type gives structured objects their order of fields.
func (j JSON) Text(t types.Type, s *Settings, indent int) string {
	if indent == 0 && !t.IsStructured() && !strings.Contains(string(j), tagPrefix) {
		return string(j)
	}
	p := jsonPrinter{settings: s, indent: indent, out: make([]byte, 0, len(j)*2)}
	p.print(j, t, 0)
	return string(p.out)
}

type jsonPrinter struct {
	settings *Settings
	indent   int
	out      []byte
}

func (p *jsonPrinter) print(j JSON, t types.Type, depth int) {
	switch {
	case j == "[]" || j == "{}":
		p.out = append(p.out, j...)
	case j[0] == '[':
		for i, element := range j.Elements() {
			p.item(i, '[', depth+1)
			p.print(element, t.Element(), depth+1)
		}
		p.newline(depth)
		p.out = append(p.out, ']')
	case j[0] == '{':
		p.object(j, t, depth)
	case strings.HasPrefix(string(j), tagPrefix):
		p.tagged(j)
	default:
		p.out = append(p.out, j...)
	}
}

func (p *jsonPrinter) object(j JSON, t types.Type, depth int) {
	member := func(i int, key string, v JSON, t types.Type) {
		p.item(i, '{', depth+1)
		if p.out = append(appendQuoted(p.out, key), ':'); p.indent > 0 {
			p.out = append(p.out, ' ')
		}
		if v == JSONUndefined {
			v = JSONNull
		}
		p.print(v, t, depth+1)
	}
	for i, f := range t.Fields {
		member(i, f.Name, j.Get(f.Name), f.Type)
	}
	if len(t.Fields) == 0 {
		for i, m := range j.Members() {
			member(i, m.Key, m.Value, t.Element())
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
	if p.indent > 0 {
		p.out = append(p.out, '\n')
	}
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
