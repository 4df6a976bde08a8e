package ddl

import (
	"strconv"
	"strings"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
)

func (s Scripter) icebergTable(object *account.Object) string {
	spec := object.Spec.(*account.IcebergTable)
	text := s.head(object, "ICEBERG TABLE")
	if spec.Managed() {
		text += managedShape(spec)
	}
	add := func(name, value string) {
		if value != "" {
			text += "\n\t" + name + " = " + ast.QuoteString(value)
		}
	}
	nameOf := func(id account.ID) string {
		if used := s.Get(id); used != nil && id != 0 {
			return account.Spell(used.Name)
		}
		return ""
	}
	add("EXTERNAL_VOLUME", nameOf(spec.Volume))
	add("CATALOG", nameOf(spec.Integration))
	add("CATALOG_TABLE_NAME", spec.Name)
	add("CATALOG_NAMESPACE", strings.Join(spec.Namespace, "."))
	if spec.Managed() {
		add("CATALOG", account.ManagedCatalog)
		// A table's folder ends in a dot and random characters.
		add("BASE_LOCATION", spec.BaseLocation[:strings.LastIndex(spec.BaseLocation, ".")])
	} else if spec.Name == "" {
		add("BASE_LOCATION", spec.BaseLocation)
		add("METADATA_FILE_PATH", spec.Pin.MetadataPath)
	}
	if spec.AutoRefresh {
		text += "\n\tAUTO_REFRESH = TRUE"
	}
	if spec.Managed() || len(object.Options) > 0 {
		return text + options(object)
	}
	add("COMMENT", object.Comment)
	return text
}

// managedShape spells a managed table's columns, layout and format version.
func managedShape(spec *account.IcebergTable) string {
	stored, err := iceberg.ParseMetadata(spec.Pin.Metadata)
	if err != nil {
		panic(err) // it was parsed before it was pinned
	}
	table := spec.Definition()
	var lines, partitions []string
	for _, c := range table.Columns {
		line := ast.QuoteIdent(c.Name) + " " + stored.Declaration(c.ID)
		if c.NotNull {
			line += " NOT NULL"
		}
		if c.Default != "" {
			line += " DEFAULT " + c.Default
		}
		lines = append(lines, line+comment(" COMMENT ", c.Comment))
	}
	for _, c := range table.Constraints {
		lines = append(lines, constraint(table, &c, ""))
	}
	for _, p := range stored.Partitioning() {
		field := ast.QuoteIdent(table.Columns[p.Column].Name)
		if transform, size, sized := strings.Cut(strings.ToUpper(p.Transform), "["); sized {
			field = transform + "(" + strings.TrimSuffix(size, "]") + ", " + field + ")"
		} else if transform != "IDENTITY" {
			field = transform + "(" + field + ")"
		}
		partitions = append(partitions, field)
	}
	text := " " + block(lines)
	if partitions != nil {
		text += "\n\tPARTITION BY (" + strings.Join(partitions, ", ") + ")"
	} else if len(table.ClusterBy) > 0 {
		text += "\n\tCLUSTER BY (" + strings.Join(table.ClusterBy, ", ") + ")"
	}
	return text + "\n\tICEBERG_VERSION = " + strconv.Itoa(stored.FormatVersion)
}
