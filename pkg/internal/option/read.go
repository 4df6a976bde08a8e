package option

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Reader reads the options of one statement.
type Reader struct {
	// Object is what the options are for, such as "DATABASE". Messages name it.
	Object string
	Strict bool
	// Evaluate gives the text of a bind or a session variable.
	Evaluate func(ast.Expr) (string, error)
}

// Create reads the options of a new object.
func (r Reader) Create(table Table, options ast.Options) (Values, error) {
	return r.read(table, options, true)
}

// Set reads the options of ALTER .. SET.
func (r Reader) Set(table Table, options ast.Options) (Values, error) {
	return r.read(table, options, false)
}

// Unset reads the names of ALTER .. UNSET, and gives each option its default.
func (r Reader) Unset(table Table, idents []ast.Ident) (Values, error) {
	values := Values{table: table, given: map[string]given{}}
	for _, ident := range idents {
		spec, err := r.find(table, ident.Name, ident.Pos(), false)
		if err != nil {
			return Values{}, err
		}
		if spec.Required || spec.Kept {
			return Values{}, sqlerr.InvalidOption.At(ident.Pos(), "property '%s' of '%s' cannot be unset", ident.Name, r.Object)
		}
		values.given[spec.Name] = given{pos: ident.Pos(), text: spec.Default, unset: true}
	}
	return values, nil
}

// Operand reads the value of an ALTER command as if it were an option.
func (r Reader) Operand(command *ast.Command, spec Spec) (Values, error) {
	return r.Create(Table{spec}, ast.Options{{Loc: command.Loc, Name: spec.Name, Value: command.Value}})
}

func (r Reader) find(table Table, name string, pos sqlerr.Pos, creating bool) (*Spec, error) {
	spec := table.Find(name)
	switch {
	case spec == nil:
		return nil, sqlerr.InvalidOption.At(pos, "invalid property '%s' for '%s'", name, r.Object)
	case spec.Extension && r.Strict:
		return nil, sqlerr.InvalidOption.At(pos, "invalid property '%s' for '%s': Firn accepts it only without --strict", name, r.Object)
	case spec.Fixed && !creating:
		return nil, sqlerr.InvalidOption.At(pos, "property '%s' of '%s' cannot be altered", name, r.Object)
	}
	return spec, nil
}

func (r Reader) read(table Table, options ast.Options, creating bool) (Values, error) {
	values := Values{table: table, given: map[string]given{}}
	for _, option := range options {
		spec, err := r.find(table, option.Name, option.Pos(), creating)
		if err != nil {
			return Values{}, err
		}
		if values.Has(spec.Name) {
			return Values{}, sqlerr.InvalidOption.At(option.Pos(), "duplicate property '%s'", spec.Name)
		}
		g, err := r.value(spec, option.Value, creating)
		if err != nil {
			return Values{}, sqlerr.Locate(err, option.Value.Pos())
		}
		g.pos = option.Pos()
		values.given[spec.Name] = g
	}
	var missing []string
	for _, spec := range table {
		if creating && spec.Required && !values.Has(spec.Name) {
			missing = append(missing, spec.Name)
		}
	}
	if len(missing) > 0 {
		return Values{}, Missing(missing...)
	}
	return values, nil
}

func (r Reader) value(spec *Spec, v *ast.Value, creating bool) (g given, err error) {
	if spec.Unsupported && (spec.Default == "" || spec.Type >= List) {
		return g, sqlerr.Unsupported(v.Pos(), "%s", spec.Name)
	}
	if spec.Type < List {
		if g.text, err = r.text(spec, v); err == nil {
			g.text, err = spec.Parse(g.text)
		}
		return g, err
	}
	items := []*ast.Value{v}
	if v.Kind == ast.ListValue && spec.Type != Group {
		items = v.List
	}
	for _, item := range items {
		if spec.Type == List {
			text, err := r.text(spec, item)
			if err != nil {
				return g, err
			}
			g.list = append(g.list, text)
			continue
		}
		if item.Kind != ast.OptionsValue && (item.Kind != ast.ListValue || len(item.List) > 0) {
			return g, sqlerr.InvalidOptionValue.New("invalid value for parameter '%s': expected options in parentheses", spec.Name)
		}
		nested := r
		nested.Object = spec.Name
		group, err := nested.read(spec.Nested, item.Options, creating)
		if err != nil {
			return g, err
		}
		g.groups = append(g.groups, group)
	}
	return g, nil
}

// text returns a single value as a string would spell it.
func (r Reader) text(spec *Spec, v *ast.Value) (string, error) {
	switch v.Kind {
	case ast.ExprValue:
		return r.Evaluate(v.Expr)
	case ast.ListValue, ast.OptionsValue:
		return "", sqlerr.InvalidOptionValue.New("invalid value for parameter '%s': expected a single value", spec.Name)
	case ast.NameValue:
		if spec.Type == Name {
			return ast.DoubleQuote(v.Text), nil
		}
	case ast.WordValue:
		if last := v.Name.Last(); spec.Type == String && last.Name == v.Text {
			return last.Text, nil
		}
	}
	return v.Text, nil
}

// Parse checks a single value and returns it as it is stored.
func (s *Spec) Parse(text string) (string, error) {
	parsed, expected := s.normalize(text)
	if s.Secret && text == parser.Mask {
		expected = "expected the secret, and not its mask"
	}
	if expected == "" && s.Check != nil {
		if err := s.Check(parsed); err != nil {
			expected = err.Error()
		}
	}
	switch {
	case expected != "" && s.Secret:
		return "", sqlerr.InvalidOptionValue.New("invalid value for parameter '%s': %s", s.Name, expected)
	case expected != "":
		return "", sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter '%s': %s", text, s.Name, expected)
	case s.Unsupported && parsed != s.Default:
		return "", sqlerr.Unsupported(sqlerr.Pos{}, "%s = %s", s.Name, text)
	}
	return parsed, nil
}

// normalize returns text in its stored form, or what was expected instead.
func (s *Spec) normalize(text string) (parsed, expected string) {
	switch s.Type {
	case Bool:
		if parsed = strings.ToLower(text); parsed != "true" && parsed != "false" {
			return "", "expected TRUE or FALSE"
		}
		return parsed, ""
	case Int:
		n, err := strconv.ParseInt(text, 10, 64)
		if err == nil && n >= s.Min && (s.Max == 0 || n <= s.Max) {
			return strconv.FormatInt(n, 10), ""
		}
		if expected = "expected a whole number from " + strconv.FormatInt(s.Min, 10); s.Max != 0 {
			expected += " to " + strconv.FormatInt(s.Max, 10)
		}
		return "", expected
	case Word:
		if len(s.Choices) == 0 {
			return strings.ToUpper(text), ""
		}
		if i := slices.IndexFunc(s.Choices, func(choice string) bool { return strings.EqualFold(choice, text) }); i >= 0 {
			return s.Choices[i], ""
		}
		return "", "expected one of " + strings.Join(s.Choices, ", ")
	case Name:
		return FoldName(text), ""
	}
	return text, ""
}

// FoldName reads text as an identifier: in upper case, unless it is in double quotes.
func FoldName(text string) string {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return strings.ToUpper(text)
}
