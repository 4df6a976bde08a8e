// Package option checks a statement's NAME = value options against one table
// that declares them. It is internal to Firn.
package option

import (
	"maps"
	"slices"
	"strconv"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Type is what an option's value must be.
type Type uint8

// The types of option.
const (
	// String is text. A bare or double-quoted word is taken as written.
	String Type = iota
	// Bool is TRUE or FALSE, and is stored as "true" or "false".
	Bool
	// Int is a whole number from Min to Max.
	Int
	// Word is one of Choices in any case, quoted or not, or with no Choices any text in upper case.
	Word
	// Name is an object's name. In a string it folds as an identifier does.
	Name
	// List is strings in parentheses.
	List
	// Group is the options of Nested in parentheses.
	Group
	// Groups is a list of Group.
	Groups
)

// Spec declares one option.
type Spec struct {
	Name     string
	Type     Type
	Required bool
	// Default is what Values gives when the option is absent.
	Default string
	Choices []string
	// Min and Max bound an Int. A Max of 0 means no upper bound.
	Min, Max int64
	Nested   Table
	// Aliases are other names for the option.
	Aliases []string
	// Check, if set, is a further test of the value's text. Its error must not quote the text.
	Check func(text string) error

	// Secret keeps the value out of error messages.
	Secret bool
	// Fixed forbids SET and UNSET.
	Fixed bool
	// Kept forbids UNSET, as Required does.
	Kept bool
	// Extension marks what Snowflake lacks, and strict mode therefore refuses.
	Extension bool
	// Unsupported marks what Snowflake has and Firn lacks. Any value but Default is refused by name.
	Unsupported bool
}

// Table declares the options of a statement.
type Table []Spec

// Comment is the option that nearly every object takes.
var Comment = Spec{Name: "COMMENT"}

// Find returns the option that has a name or an alias, or nil.
func (t Table) Find(name string) *Spec {
	for i := range t {
		if t[i].Name == name || slices.Contains(t[i].Aliases, name) {
			return &t[i]
		}
	}
	return nil
}

// Values is options that have been checked, under their Spec's names.
type Values struct {
	table Table
	given map[string]given
}

type given struct {
	pos    sqlerr.Pos
	text   string
	list   []string
	groups []Values
	// unset marks a name in UNSET, whose text is its default.
	unset bool
}

// Has reports whether the statement names an option, to set it or to unset it.
func (v Values) Has(name string) bool {
	_, ok := v.given[name]
	return ok
}

// Unsets reports whether the statement puts an option back to its default.
func (v Values) Unsets(name string) bool { return v.given[name].unset }

// Require fails if any of the named options is absent.
func (v Values) Require(names ...string) error {
	if absent := slices.DeleteFunc(slices.Clone(names), v.Has); len(absent) > 0 {
		return Missing(absent...)
	}
	return nil
}

// Forbid fails if any of the named options is present. with says what rules them out.
func (v Values) Forbid(with string, names ...string) error {
	if i := slices.IndexFunc(names, v.Has); i >= 0 {
		return sqlerr.InvalidOption.At(v.Pos(names[i]), "Invalid option %s for %s", names[i], with)
	}
	return nil
}

// Pos returns where an option was written.
func (v Values) Pos(name string) sqlerr.Pos { return v.given[name].pos }

// Text returns an option's value, or its default.
func (v Values) Text(name string) string {
	if g, ok := v.given[name]; ok {
		return g.text
	}
	if spec := v.table.Find(name); spec != nil {
		return spec.Default
	}
	return ""
}

// Bool returns a Bool option, or its default.
func (v Values) Bool(name string) bool { return v.Text(name) == "true" }

// Int returns an Int option, or its default, or 0.
func (v Values) Int(name string) int64 {
	n, _ := strconv.ParseInt(v.Text(name), 10, 64)
	return n
}

// List returns a List option.
func (v Values) List(name string) []string { return v.given[name].list }

// Groups returns a Groups option.
func (v Values) Groups(name string) []Values { return v.given[name].groups }

// Group returns a Group option. An absent one holds only defaults.
func (v Values) Group(name string) Values {
	if groups := v.Groups(name); len(groups) > 0 {
		return groups[0]
	}
	if spec := v.table.Find(name); spec != nil {
		return Values{table: spec.Nested}
	}
	return Values{}
}

// Texts returns the options that were set, apart from lists and groups.
func (v Values) Texts() map[string]string {
	texts := map[string]string{}
	for name, g := range v.given {
		if v.table.Find(name).Type < List && !g.unset {
			texts[name] = g.text
		}
	}
	return texts
}

// Apply returns a copy of stored, which are Texts, as the statement sets and unsets them.
func (v Values) Apply(stored map[string]string) map[string]string {
	applied := v.Texts()
	for name, text := range stored {
		if !v.Has(name) {
			applied[name] = text
		}
	}
	return applied
}

// Over returns the values with stored, which are Texts, in the place of those that were not written.
func (v Values) Over(stored map[string]string) Values {
	over := Values{table: v.table, given: map[string]given{}}
	for name, text := range stored {
		if v.table.Find(name) != nil {
			over.given[name] = given{text: text}
		}
	}
	maps.Copy(over.given, v.given)
	return over
}
