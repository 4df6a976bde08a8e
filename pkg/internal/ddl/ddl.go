// Package ddl writes the statements that would create an object again, for GET_DDL. It is internal to Firn.
package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Scripter writes the DDL of objects.
type Scripter struct {
	*account.Catalog
	// Qualified gives the objects their full names.
	Qualified bool
}

// scripts write the statement for each kind of object, without its semicolon.
var scripts = map[*account.Kind]func(Scripter, *account.Object) string{
	account.DatabaseKind:     Scripter.plain,
	account.SchemaKind:       Scripter.plain,
	account.WarehouseKind:    Scripter.plain,
	account.TableKind:        Scripter.table,
	account.IcebergTableKind: Scripter.icebergTable,
	account.DynamicTableKind: Scripter.dynamicTable,
	account.ViewKind:         Scripter.view,
	account.SequenceKind:     Scripter.sequence,
	account.FunctionKind:     Scripter.routine,
	account.ProcedureKind:    Scripter.routine,
	account.StageKind:        Scripter.stage,
	account.FileFormatKind:   Scripter.fileFormat,
}

// DDL returns the statements that would create an object and all that it contains.
func (s Scripter) DDL(object *account.Object) (string, error) {
	script := scripts[object.Kind]
	if script == nil || metadata.IsSystem(object) {
		return "", sqlerr.Unsupported(sqlerr.Pos{}, "GET_DDL of the %s %s", object.Kind.Name, account.Spell(object.Name))
	}
	if s.Link(object.ID) != nil {
		return "", sqlerr.Unsupported(sqlerr.Pos{}, "GET_DDL in a catalog-linked database")
	}
	text := script(s, object.Masked()) + ";"
	if object.Kind != account.DatabaseKind && object.Kind != account.SchemaKind {
		return text, nil
	}
	children := slices.DeleteFunc(s.Children(object.ID), func(o *account.Object) bool { return o.IsDropped() || o.IsTemporary() || metadata.IsSystem(o) })
	// An object's ID is above those of the objects that it needed when it was created, unless they were replaced since.
	slices.SortStableFunc(children, func(a, b *account.Object) int {
		return cmp.Or(cmp.Compare(scriptRank(a), scriptRank(b)), cmp.Compare(a.ID, b.ID))
	})
	text += "\n"
	for _, child := range children {
		inner, err := s.DDL(child)
		if err != nil {
			return "", err
		}
		text += "\n" + strings.TrimSuffix(inner, "\n") + "\n"
	}
	return text, nil
}

// scriptRank puts sequences before the tables that draw from them, and those before whatever reads them.
func scriptRank(object *account.Object) int {
	switch object.Kind {
	case account.SequenceKind:
		return 0
	case account.TableKind, account.IcebergTableKind:
		return 1
	}
	return 2
}

func (s Scripter) name(object *account.Object) string {
	path := s.Path(object)
	if !s.Qualified {
		path = path[len(path)-1:]
	}
	return ast.QuoteName(path...)
}

// head spells CREATE up to the object's name.
func (s Scripter) head(object *account.Object, kind string) string {
	words := "create or replace "
	if object.Options[metadata.Secure] == "true" {
		words += "secure "
	}
	if object.IsTemporary() {
		words += "TEMPORARY "
	} else if object.Transient && (object.IsNative() || object.Kind.Level != account.InSchema) {
		words += "TRANSIENT "
	}
	return words + kind + " " + s.name(object)
}

// nameOptions hold an object's name, which in a string needs its own quotes to keep its case.
var nameOptions = []string{"CATALOG", "EXTERNAL_VOLUME", "WAREHOUSE", "INITIALIZATION_WAREHOUSE"}

var bareValue = regexp.MustCompile(`^(\d+|true|false)$`)

// options spells an object's recorded options and its comment.
func options(object *account.Object) string {
	text := ""
	if object.Options[metadata.ManagedAccess] == "true" {
		text = " WITH " + metadata.ManagedAccess
	}
	for _, name := range slices.Sorted(maps.Keys(object.Options)) {
		if value := object.Options[name]; name != metadata.Secure && !strings.Contains(name, " ") {
			if slices.Contains(nameOptions, name) {
				value = ast.QuoteString(account.Spell(value))
			} else if !bareValue.MatchString(value) {
				value = ast.QuoteString(value)
			}
			text += " " + name + "=" + value
		}
	}
	return text + comment(" COMMENT=", object.Comment)
}

func comment(keyword, text string) string {
	if text == "" {
		return ""
	}
	return keyword + ast.QuoteString(text)
}

func (s Scripter) plain(object *account.Object) string {
	return s.head(object, strings.ToLower(object.Kind.Name)) + options(object)
}

func (s Scripter) sequence(object *account.Object) string {
	sequence := object.Spec.(*account.Sequence)
	return fmt.Sprintf("%s start with %d increment by %d %s%s",
		s.head(object, "sequence"), sequence.Start, sequence.Increment, ordering(sequence), comment(" COMMENT=", object.Comment))
}

func ordering(sequence *account.Sequence) string {
	if sequence.Ordered {
		return "order"
	}
	return "noorder"
}

func (s Scripter) view(object *account.Object) string {
	view := object.Spec.(*account.View)
	var lines []string
	for _, c := range view.Columns {
		lines = append(lines, ast.QuoteIdent(c.Name)+comment(" COMMENT ", c.Comment))
	}
	return s.head(object, "view") + block(lines) + options(object) + " as " + view.Query
}

func (s Scripter) dynamicTable(object *account.Object) string {
	table := object.Definition()
	var lines []string
	for _, c := range table.Columns {
		line := ast.QuoteIdent(c.Name) + comment(" COMMENT ", c.Comment)
		if table.Dynamic.Listed {
			line = s.column(&c)
		}
		lines = append(lines, line)
	}
	text := s.head(object, "dynamic table") + block(lines)
	if len(table.ClusterBy) > 0 {
		text += " cluster by (" + strings.Join(table.ClusterBy, ", ") + ")"
	}
	return text + options(object) + " as " + table.Dynamic.Query
}

func block(lines []string) string { return "(\n\t" + strings.Join(lines, ",\n\t") + "\n)" }

func (s Scripter) table(object *account.Object) string {
	table, head := object.Definition(), s.head(object, "TABLE")
	if len(table.ClusterBy) > 0 {
		head += " cluster by (" + strings.Join(table.ClusterBy, ", ") + ")"
	}
	var lines []string
	for _, c := range table.Columns {
		lines = append(lines, s.column(&c))
	}
	for _, c := range table.Constraints {
		if c.Kind != ast.ForeignKey {
			lines = append(lines, constraint(table, &c, ""))
		}
	}
	for _, ref := range s.ForeignKeys([]*account.Object{object}) {
		target := " references " + ast.QuoteName(s.Path(ref.Parent)...) + columnList(ref.Parent.Definition(), ref.RefColumns)
		if ref.OnUpdate != "" {
			target += " on update " + strings.ToLower(ref.OnUpdate)
		}
		if ref.OnDelete != "" {
			target += " on delete " + strings.ToLower(ref.OnDelete)
		}
		lines = append(lines, constraint(table, ref.Constraint, target))
	}
	return head + " " + block(lines) + options(object)
}

func (s Scripter) column(c *account.Column) string {
	text := ast.QuoteIdent(c.Name) + " " + c.Type.String()
	if c.NotNull {
		text += " NOT NULL"
	}
	if identity := s.Identity(c); identity != nil {
		text += fmt.Sprintf(" autoincrement start %d increment %d %s", identity.Start, identity.Increment, ordering(identity))
	} else if fallback := s.DefaultText(c); fallback != "" {
		text += " DEFAULT " + fallback
	}
	return text + comment(" COMMENT ", c.Comment)
}

func constraint(table *account.Table, c *account.Constraint, target string) string {
	text := strings.ToLower(string(c.Kind)) + " " + columnList(table, c.Columns) + target
	if c.Kind == ast.Check {
		text = "check (" + c.Check + ")"
	}
	if !strings.HasPrefix(c.Name, "SYS_CONSTRAINT_") {
		text = "constraint " + ast.QuoteIdent(c.Name) + " " + text
	}
	if c.Rely {
		text += " rely"
	}
	return text + comment(" COMMENT ", c.Comment)
}

func columnList(table *account.Table, ids []int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = ast.QuoteIdent(table.ColumnByID(id).Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}
