package metadata

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
)

func init() {
	defineView("STAGES", `STAGE_CATALOG, STAGE_SCHEMA, STAGE_NAME, STAGE_URL, STAGE_REGION, STAGE_TYPE, STAGE_OWNER, COMMENT,
		CREATED:time, LAST_ALTERED:time, ENDPOINT, DIRECTORY_ENABLED=N`,
		each(account.StageKind, "STAGE", func(_ Request, object *account.Object, row show.Row) {
			spec := object.Spec.(*account.Stage)
			row["STAGE_URL"], row["ENDPOINT"] = show.OrNull(spec.URL), show.OrNull(spec.Endpoint)
			row["STAGE_TYPE"] = cmp.Or(when(spec.URL != "", "External"), "Internal") + " Named"
		}))
	defineView("FILE_FORMATS", `FILE_FORMAT_CATALOG, FILE_FORMAT_SCHEMA, FILE_FORMAT_NAME, FILE_FORMAT_OWNER, FILE_FORMAT_TYPE,
		RECORD_DELIMITER, FIELD_DELIMITER, SKIP_HEADER:number, DATE_FORMAT, TIME_FORMAT, TIMESTAMP_FORMAT, BINARY_FORMAT, ESCAPE,
		ESCAPE_UNENCLOSED_FIELD, TRIM_SPACE, FIELD_OPTIONALLY_ENCLOSED_BY, NULL_IF, COMPRESSION, ERROR_ON_COLUMN_COUNT_MISMATCH,
		CREATED:time, LAST_ALTERED:time, COMMENT`,
		each(account.FileFormatKind, "FILE_FORMAT", func(_ Request, object *account.Object, row show.Row) {
			format := stage.Format(object.Options)
			for _, spec := range format.Options() {
				if row[spec.Name] = formatProperty(format, spec); spec.Type == option.Int {
					row[spec.Name] = format.Int(spec.Name)
				}
			}
			row["FILE_FORMAT_TYPE"] = format.Type()
		}))
	defineView("LOAD_HISTORY", `SCHEMA_NAME, FILE_NAME, TABLE_NAME, LAST_LOAD_TIME:time, STATUS, ROW_COUNT:number, ROW_PARSED:number,
		FIRST_ERROR_MESSAGE, FIRST_ERROR_LINE_NUMBER:number, FIRST_ERROR_CHARACTER_POSITION:number, FIRST_ERROR_COL_NAME,
		ERROR_COUNT:number, ERROR_LIMIT:number`,
		func(q Request) (rows []show.Row, _ error) {
			for _, table := range q.Relations(q.Database) {
				if !IsSystem(table) {
					rows = append(rows, q.LoadHistory(table)...)
				}
			}
			return rows, nil
		})
}

// LoadHistory returns a table's rows of LOAD_HISTORY, with the cells of COPY_HISTORY too.
func (r Reader) LoadHistory(table *account.Object) (rows []show.Row) {
	path := r.Path(table)
	for _, entry := range r.Loads(table.ID, r.Session) {
		for _, f := range entry.Spec.(*account.Load).Files {
			rows = append(rows, show.Row{
				"TABLE_CATALOG_NAME": path[0], "TABLE_SCHEMA_NAME": path[1], "SCHEMA_NAME": path[1], "TABLE_NAME": table.Name,
				"FILE_NAME": f.Name, "FILE_SIZE": f.Size, "LAST_LOAD_TIME": entry.Created, "STATUS": f.Status,
				"ROW_COUNT": f.Loaded, "ROW_PARSED": f.Parsed, "ERROR_COUNT": f.Errors, "ERROR_LIMIT": f.ErrorLimit,
				"FIRST_ERROR_MESSAGE": show.OrNull(f.FirstError), "FIRST_ERROR_LINE_NUMBER": show.Positive(f.FirstLine),
				"FIRST_ERROR_CHARACTER_POSITION": show.Positive(f.FirstCharacter), "FIRST_ERROR_CHARACTER_POS": show.Positive(f.FirstCharacter),
				"FIRST_ERROR_COL_NAME": show.OrNull(f.FirstColumn), "FIRST_ERROR_COLUMN_NAME": show.OrNull(f.FirstColumn),
			})
		}
	}
	return rows
}

var escapedProperty = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// formatProperty spells an option of a file format as DESCRIBE does.
func formatProperty(format stage.Format, spec option.Spec) string {
	if spec.Type == option.List {
		return escapedProperty.Replace("[" + strings.Join(format.NullIf(), ", ") + "]")
	}
	return escapedProperty.Replace(format.Text(spec.Name))
}

// FormatJSON returns every option of a file format, as SHOW FILE FORMATS does.
func FormatJSON(format stage.Format) string {
	var members []string
	for _, spec := range format.Options() {
		var v any = format.Text(spec.Name)
		switch {
		case spec.Type == option.List:
			v = format.NullIf()
		case spec.Type == option.Bool || spec.Type == option.Int:
			v = json.RawMessage(format.Text(spec.Name))
		case v == "":
			v = nil
		}
		text, _ := json.Marshal(v) // each was checked when it was set
		members = append(members, `"`+spec.Name+`":`+string(text))
	}
	return "{" + strings.Join(members, ",") + "}"
}

var propertyTypes = map[option.Type]string{option.String: "String", option.Word: "String", option.Bool: "Boolean", option.Int: "Integer", option.List: "List"}

// DescribeFormat returns the show.Properties of a file format.
func DescribeFormat(format stage.Format) (rows []show.Row) {
	for _, spec := range format.Options() {
		rows = append(rows, show.Property(spec.Name, propertyTypes[spec.Type], formatProperty(format, spec), formatProperty(nil, spec)))
	}
	return rows
}

// DescribeStage returns the show.NestedProperties of a stage.
func (r Reader) DescribeStage(object *account.Object) []show.Row {
	spec := object.Spec.(*account.Stage)
	var rows []show.Row
	add := func(parent string, properties ...show.Row) { rows = append(rows, show.Nest(parent, properties...)...) }
	if named := r.Live(spec.NamedFormat); named != nil {
		add("STAGE_FILE_FORMAT", show.Property("FORMAT_NAME", "String", r.FullName(named), ""))
	} else {
		add("STAGE_FILE_FORMAT", DescribeFormat(spec.Format)...)
	}
	for _, o := range stage.CopyOptions {
		add("STAGE_COPY_OPTIONS", show.Property(o.Name, propertyTypes[o.Type], cmp.Or(spec.CopyOptions[o.Name], o.Default), o.Default))
	}
	url := ""
	if spec.URL != "" {
		url = show.JSON([]string{spec.URL})
	}
	add("STAGE_LOCATION", show.Property("URL", "String", url, ""))
	if integration := r.Live(spec.Integration); integration != nil {
		add("STAGE_INTEGRATION", show.Property("STORAGE_INTEGRATION", "String", integration.Name, ""))
	} else if spec.URL != "" {
		add("STAGE_CREDENTIALS", show.Property("AWS_KEY_ID", "String", spec.KeyID, ""))
	}
	add("DIRECTORY", show.Property("ENABLE", "Boolean", false, "false"), show.Property("AUTO_REFRESH", "Boolean", false, "false"))
	return rows
}
