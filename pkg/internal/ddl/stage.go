package ddl

import (
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/ast"
)

// formatClauses spells the options that were set.
func formatClauses(format stage.Format) (clauses []string) {
	for _, spec := range stage.FormatOptions {
		text, set := format[spec.Name]
		switch {
		case !set:
			continue
		case spec.Type == option.List:
			items := format.NullIf()
			for i := range items {
				items[i] = ast.QuoteString(items[i])
			}
			text = "(" + strings.Join(items, ", ") + ")"
		case spec.Type == option.Bool || spec.Type == option.Int || spec.Name == "TYPE":
			text = strings.ToUpper(text)
		default:
			text = ast.QuoteString(text)
		}
		clauses = append(clauses, spec.Name+" = "+text)
	}
	return clauses
}

func (s Scripter) clauses(object *account.Object, clauses []string) string {
	if object.Comment != "" {
		clauses = append(clauses, "COMMENT = "+ast.QuoteString(object.Comment))
	}
	head := "create or replace " + when(object.IsTemporary(), "temporary ") + strings.ToLower(object.Kind.Name) + " " + s.name(object)
	return strings.Join(append([]string{head}, clauses...), "\n\t")
}

func (s Scripter) fileFormat(object *account.Object) string {
	return s.clauses(object, formatClauses(object.Options))
}

// stage leaves out the credentials.
func (s Scripter) stage(object *account.Object) string {
	spec := object.Spec.(*account.Stage)
	var clauses, copyOptions []string
	if spec.URL != "" {
		clauses = append(clauses, "URL = "+ast.QuoteString(spec.URL))
	}
	if spec.Endpoint != "" {
		clauses = append(clauses, "ENDPOINT = "+ast.QuoteString(spec.Endpoint))
	}
	if integration := s.Live(spec.Integration); integration != nil {
		clauses = append(clauses, "STORAGE_INTEGRATION = "+ast.QuoteIdent(integration.Name))
	}
	format := formatClauses(spec.Format)
	if named := s.Live(spec.NamedFormat); named != nil {
		format = append([]string{"FORMAT_NAME = " + ast.QuoteName(s.Path(named)...)}, format...)
	}
	if len(format) > 0 {
		clauses = append(clauses, "FILE_FORMAT = ("+strings.Join(format, " ")+")")
	}
	for _, o := range stage.CopyOptions {
		if text, set := spec.CopyOptions[o.Name]; set {
			copyOptions = append(copyOptions, o.Name+" = "+ast.QuoteString(text))
		}
	}
	if len(copyOptions) > 0 {
		clauses = append(clauses, "COPY_OPTIONS = ("+strings.Join(copyOptions, " ")+")")
	}
	return s.clauses(object, clauses)
}
