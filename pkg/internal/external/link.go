package external

import (
	"cmp"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// LinkedCatalog is the option that makes a database catalog-linked.
const LinkedCatalog = "LINKED_CATALOG"

var linkOptions = option.Table{
	{Name: "CATALOG", Type: option.Name, Required: true, Fixed: true},
	{Name: "ALLOWED_NAMESPACES", Type: option.List},
	{Name: "BLOCKED_NAMESPACES", Type: option.List},
	{Name: "ALLOWED_WRITE_OPERATIONS", Type: option.Word, Choices: []string{"ALL", "NONE"}},
	{Name: "NAMESPACE_MODE", Type: option.Word, Fixed: true, Choices: []string{"IGNORE_NESTED_NAMESPACE", "FLATTEN_NESTED_NAMESPACE"}},
	{Name: "NAMESPACE_FLATTEN_DELIMITER", Fixed: true, Check: option.Matching(`^[^\pL\s]+$`, "characters that are not letters or spaces")},
	intervalOption("SYNC_INTERVAL_SECONDS"),
}

// LinkedDatabaseOptions are those of CREATE DATABASE with LinkedCatalog.
var LinkedDatabaseOptions = option.Table{
	option.Comment,
	{Name: LinkedCatalog, Type: option.Group, Nested: linkOptions},
	{Name: "EXTERNAL_VOLUME", Type: option.Name},
	{Name: "CATALOG_CASE_SENSITIVITY", Type: option.Word, Choices: []string{"CASE_INSENSITIVE", "CASE_SENSITIVE"}},
}

// NewLink returns the link that some LinkedDatabaseOptions describe, as yet without its integration and its volume.
func (c Configurer) NewLink(values option.Values) (*account.CatalogLink, error) {
	settings := values.Group(LinkedCatalog)
	spec := &account.CatalogLink{
		SyncSeconds: settings.Int("SYNC_INTERVAL_SECONDS"), Delimiter: settings.Text("NAMESPACE_FLATTEN_DELIMITER"),
		CaseSensitive: values.Text("CATALOG_CASE_SENSITIVITY") == "CASE_SENSITIVE",
	}
	mode := settings.Forbid("NAMESPACE_MODE = IGNORE_NESTED_NAMESPACE", "NAMESPACE_FLATTEN_DELIMITER")
	if settings.Text("NAMESPACE_MODE") == "FLATTEN_NESTED_NAMESPACE" {
		mode = settings.Require("NAMESPACE_FLATTEN_DELIMITER")
	}
	return spec, cmp.Or(mode, c.setLink(spec, settings))
}

// setLink stores the options that may change.
func (c Configurer) setLink(spec *account.CatalogLink, values option.Values) error {
	for name, list := range namespaceLists(spec) {
		if values.Has(name) {
			*list = values.List(name)
		}
	}
	if values.Has("ALLOWED_WRITE_OPERATIONS") {
		spec.ReadOnly = values.Text("ALLOWED_WRITE_OPERATIONS") == "NONE"
	}
	if values.Has("SYNC_INTERVAL_SECONDS") {
		spec.SyncSeconds = values.Int("SYNC_INTERVAL_SECONDS")
	}
	return c.checkInterval(values, "SYNC_INTERVAL_SECONDS")
}

func namespaceLists(spec *account.CatalogLink) map[string]*[]string {
	return map[string]*[]string{"ALLOWED_NAMESPACES": &spec.Allowed, "BLOCKED_NAMESPACES": &spec.Blocked}
}

// AlterLink runs one of the commands that a catalog-linked database has.
func (c Configurer) AlterLink(link *account.Object, command *ast.Command, reader option.Reader) error {
	spec := new(*link.Spec.(*account.CatalogLink))
	link.Spec = spec
	lists := namespaceLists(spec)
	switch command.Verb {
	case ast.SuspendDiscovery, ast.ResumeDiscovery:
		spec.Suspended = command.Verb == ast.SuspendDiscovery
		return nil
	case ast.LinkedCatalogUnset:
		if list := lists[command.Value.Text]; list != nil {
			*list = nil
			return nil
		}
		return sqlerr.InvalidOption.At(command.Value.Pos(), "property '%s' of '%s' cannot be unset", command.Value.Text, LinkedCatalog)
	}
	table := linkOptions
	if command.Verb != ast.LinkedCatalogSet {
		table = slices.DeleteFunc(slices.Clone(table), func(o option.Spec) bool { return lists[o.Name] == nil })
	}
	values, err := reader.Set(table, command.Options)
	if err != nil || command.Verb == ast.LinkedCatalogSet {
		return cmp.Or(err, c.setLink(spec, values))
	}
	for name, list := range lists {
		*list = slices.DeleteFunc(slices.Clone(*list), func(entry string) bool { return slices.Contains(values.List(name), entry) })
		if command.Verb == ast.LinkedCatalogAdd {
			*list = append(*list, values.List(name)...)
		}
	}
	return nil
}
