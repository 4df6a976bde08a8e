package stage

import (
	"fmt"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/types"
)

// The columns of the results of COPY and INFER_SCHEMA.
var (
	LoadColumns = show.Columns(`file, status, rows_parsed:number, rows_loaded:number, error_limit:number, errors_seen:number,
		first_error, first_error_line:number, first_error_character:number, first_error_column_name`)
	InferredColumns = show.Columns("COLUMN_NAME, TYPE, NULLABLE:boolean, EXPRESSION, FILENAMES, ORDER_ID:number")

	unloadColumns         = show.Columns("rows_unloaded:number, input_bytes:number, output_bytes:number")
	detailedUnloadColumns = show.Columns("FILE_NAME, FILE_SIZE:number, ROW_COUNT:number")
)

// Summary returns the rows of LoadColumns for the Reports, and for files that were skipped because they were loaded before.
func (l *Load) Summary(failedOnly bool, skipped []File) (rows []show.Row) {
	for _, r := range l.Reports {
		if failedOnly && r.Status() == Loaded {
			continue
		}
		row := show.Row{
			"file": l.Name(r.File), "status": r.Status(), "rows_parsed": r.Parsed, "rows_loaded": r.Loaded,
			"error_limit": l.Policy.ErrorLimit(r), "errors_seen": r.Errors,
		}
		if f := r.First; f != nil {
			row["first_error"], row["first_error_column_name"] = f.Cause.Message, show.OrNull(f.Column)
			row["first_error_line"], row["first_error_character"] = show.Positive(f.Line), show.Positive(f.Character)
		}
		rows = append(rows, row)
	}
	for _, file := range skipped {
		rows = append(rows, show.Row{
			"file": l.Name(file), "status": "LOAD_SKIPPED", "rows_parsed": 0, "rows_loaded": 0, "errors_seen": 1, "first_error": "File was loaded before.",
		})
	}
	return rows
}

// UnloadSummary returns the result of an unload: its totals or, if detailed, a row for each file.
func UnloadSummary(files []*Unloaded, detailed bool) (show.Layout, []show.Row) {
	var rows []show.Row
	var count, input, output int64
	for _, f := range files {
		rows = append(rows, show.Row{"FILE_NAME": f.Name, "FILE_SIZE": f.Size, "ROW_COUNT": f.Rows})
		count, input, output = count+f.Rows, input+f.PlainSize, output+f.Size
	}
	if detailed {
		return detailedUnloadColumns, rows
	}
	return unloadColumns, []show.Row{{"rows_unloaded": count, "input_bytes": input, "output_bytes": output}}
}

// Describe returns the rows of InferredColumns for what Infer found.
func (s Source) Describe(columns []*Inferred, ignoreCase bool) []show.Row {
	rows := make([]show.Row, len(columns))
	for i, c := range columns {
		typeName, access := inferredTypeName(c.Type), "$1:"+ast.QuoteKey(c.Name)
		if s.Format.Type() == CSV {
			access = fmt.Sprintf("$%d", i+1)
		} else if ignoreCase {
			access = "GET_IGNORE_CASE($1, " + ast.QuoteString(c.Name) + ")"
		}
		rows[i] = show.Row{
			"COLUMN_NAME": c.Name, "TYPE": typeName, "NULLABLE": c.Nullable, "EXPRESSION": access + "::" + typeName,
			"FILENAMES": strings.Join(c.Files, ", "), "ORDER_ID": i,
		}
	}
	return rows
}

func inferredTypeName(t types.Type) string {
	switch t.Kind {
	case types.Number:
		return fmt.Sprintf("NUMBER(%d, %d)", t.Precision, t.Scale)
	case types.Float:
		return "REAL"
	case types.Varchar:
		return "TEXT"
	}
	return t.Kind.String()
}
