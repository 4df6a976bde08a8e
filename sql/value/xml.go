package value

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/types"
)

// An XML element is an OBJECT that holds its name under "@", its content under
// "$", each attribute under "@name", and the places of its children under their names.
const (
	xmlName    = "@"
	xmlContent = "$"
)

// XMLName returns an element's name, and whether j is an element.
func (j JSON) XMLName() (string, bool) {
	if !strings.HasPrefix(string(j), `{"$":`) {
		return "", false
	}
	name, ok := j.Get(xmlName).Decode().(string)
	return name, ok
}

// XMLContent returns the text and the elements directly within an element.
func (j JSON) XMLContent() []JSON {
	switch content := j.Get(xmlContent); {
	case content == `""`:
		return nil
	case content.Kind() == types.Array:
		return content.Elements()
	default:
		return []JSON{content}
	}
}

// ParseXML reads a document of one element. With convert, text that spells a
// number or a boolean becomes one. A blank document gives JSONUndefined.
func ParseXML(text string, convert bool) (JSON, error) {
	r := xmlReader{decoder: xml.NewDecoder(strings.NewReader(text)), convert: convert}
	// The text is already UTF-8, whatever its declaration says.
	r.decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	roots, err := r.content("", 0)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w, pos %d", err, r.decoder.InputOffset())
	case len(roots) == 0:
		return JSONUndefined, nil
	case len(roots) > 1 || roots[0].Kind() != types.Object:
		return "", errors.New("the document is not a single XML element")
	}
	return roots[0], nil
}

type xmlReader struct {
	decoder *xml.Decoder
	convert bool
}

func qualifiedName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// content reads up to the end tag of parent, or for "" to the end of the document.
func (r xmlReader) content(parent string, depth int) (items []JSON, _ error) {
	if depth > MaxJSONDepth/2 {
		return nil, errors.New("elements are nested too deeply")
	}
	var text strings.Builder
	flush := func() {
		if trimmed := strings.TrimSpace(text.String()); trimmed != "" {
			items = append(items, r.scalar(trimmed))
		}
		text.Reset()
	}
	for {
		token, err := r.decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && parent == "":
			flush()
			return items, nil
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("missing closing tags: </%s>", parent)
		case err != nil:
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			flush()
			element, err := r.element(token, depth)
			if err != nil {
				return nil, err
			}
			items = append(items, element)
		case xml.EndElement:
			if name := qualifiedName(token.Name); name != parent {
				return nil, fmt.Errorf("no opening tag for </%s>", name)
			}
			flush()
			return items, nil
		}
	}
}

func (r xmlReader) element(start xml.StartElement, depth int) (JSON, error) {
	members := Object{xmlName: qualifiedName(start.Name)}
	for _, attribute := range start.Attr {
		members[xmlName+qualifiedName(attribute.Name)] = r.scalar(attribute.Value)
	}
	items, err := r.content(qualifiedName(start.Name), depth+1)
	switch len(items) {
	case 0:
		members[xmlContent] = ""
	case 1:
		members[xmlContent] = items[0]
	default:
		members[xmlContent] = ArrayOf(items)
	}
	places := map[string]Array{}
	for i, item := range items {
		if name, ok := item.XMLName(); ok {
			places[name] = append(places[name], Int(int64(i)))
		}
	}
	for name, list := range places {
		if members[name] = list; len(list) == 1 {
			members[name] = list[0]
		}
	}
	return ToJSON(members), err
}

var xmlNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func (r xmlReader) scalar(text string) JSON {
	if r.convert && (text == "true" || text == "false" || xmlNumber.MatchString(text)) {
		if parsed, err := ParseJSON(text); err == nil {
			return parsed
		}
	}
	return ToJSON(text)
}

// Display is Text, except that an XML element is printed as XML.
func (j JSON) Display(t types.Type, s *Settings) string {
	if !j.showsAsXML(t) {
		return j.Text(t, s)
	}
	p := xmlPrinter{jsonPrinter{settings: s}}
	p.element(j, 0)
	return string(p.out)
}

func (j JSON) showsAsXML(t types.Type) bool {
	_, isElement := j.XMLName()
	return isElement && !t.IsStructured()
}

// XML returns any value as XML. One that is no element gets tags that name its types.
func (j JSON) XML(s *Settings, typeName func(JSON) string) string {
	if _, ok := j.XMLName(); ok {
		return j.Display(types.Of(types.Variant), s)
	}
	p := xmlPrinter{jsonPrinter{settings: s}}
	p.typed("SnowflakeData", j, typeName)
	return string(p.out)
}

type xmlPrinter struct{ jsonPrinter }

func (p *xmlPrinter) write(parts ...string) { p.out = append(p.out, strings.Join(parts, "")...) }

var xmlEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

func (p *xmlPrinter) text(j JSON) string {
	switch v := j.Decode().(type) {
	case nil, Null:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'e', 15, 64)
	case Array, Object:
		return xmlEscapes.Replace(j.Text(types.Of(types.Variant), p.settings))
	default:
		return xmlEscapes.Replace(Format(v, types.Of(j.Kind()), p.settings))
	}
}

func (p *xmlPrinter) element(j JSON, depth int) {
	name, ok := j.XMLName()
	if !ok {
		p.write(p.text(j))
		return
	}
	p.write("<", name)
	for _, m := range j.Members() {
		if attribute, ok := strings.CutPrefix(m.Key, xmlName); ok && attribute != "" {
			p.write(" ", attribute, `="`, p.text(m.Value), `"`)
		}
	}
	p.write(">")
	content := j.XMLContent()
	nested := len(content) > 1 || len(content) == 1 && content[0].Kind() == types.Object
	for _, item := range content {
		if nested {
			p.newline(depth + 1)
		}
		p.element(item, depth+1)
	}
	if nested {
		p.newline(depth)
	}
	p.write("</", name, ">")
}

func (p *xmlPrinter) typed(tag string, j JSON, typeName func(JSON) string) {
	p.write("<", tag, ` type="`, typeName(j), `">`)
	switch j.Kind() {
	case types.Array:
		for _, element := range j.Elements() {
			p.typed("e", element, typeName)
		}
	case types.Object:
		for _, m := range j.Members() {
			p.typed(xmlEscapes.Replace(m.Key), m.Value, typeName)
		}
	default:
		p.write(p.text(j))
	}
	p.write("</", tag, ">")
}
