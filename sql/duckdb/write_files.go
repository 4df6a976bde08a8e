package duckdb

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// FileScript is a Write on tables that are made of files. All of it runs in one
// engine transaction: Prepare, Count, then Removed and Copy for each table, then Finish.
type FileScript struct {
	Prepare, Finish []*Statement
	// Count gives one row: the Write's counts. If it is nil, each term of the
	// counts stands for the rows that Copy writes.
	Count *Statement

	writer
	// input holds the kernels and feeds that from needs.
	input Statement
}

// EmitFileWrite is EmitWrite for tables that are made of files.
func EmitFileWrite(write *plan.Write, emit func(*plan.Query) (*Statement, error)) (*FileScript, error) {
	s := &FileScript{writer: writer{from: "changes"}}
	if write.Input == nil {
		return s, nil
	}
	query := s.query(write)
	rows, err := emit(query)
	if err != nil {
		return nil, err
	}
	rows.SQL = asChanges(rows, query)
	steps := slices.DeleteFunc(slices.Clone(write.Steps), func(step *plan.Step) bool { return step.Kind == plan.Clear })
	if steps[0].Kind == plan.Insert && s.single(&plan.Write{Steps: steps, Counts: write.Counts}) {
		s.from, s.input = rows.SQL, *rows
		return s, nil
	}
	rows.SQL = "CREATE TEMP TABLE changes AS FROM " + rows.SQL
	s.Prepare, s.Count, s.Finish = []*Statement{rows}, s.count(write.Counts), []*Statement{sqlf("DROP TABLE changes")}
	return s, nil
}

// Removed lists the RowIDs that one table's steps update or delete. It is nil if they do neither.
func (s *FileScript) Removed(steps []*plan.Step) *Statement {
	var selects []string
	for _, step := range steps {
		if step.RowID != nil {
			selects = append(selects, fmt.Sprintf("SELECT %s FROM changes WHERE %s", change(step.RowID), holds(step.When)))
		}
	}
	if selects == nil {
		return nil
	}
	return &Statement{SQL: strings.Join(selects, " UNION ALL ")}
}

// Earlier is the stored rows that a Copy draws on. Either may be nil.
type Earlier struct {
	// Kept has all of the table's columns. Its rows are copied, unless the steps remove them.
	Kept *plan.Files
	// Identities has, for the rows that the steps update, the first of the columns that steps give no value for.
	Identities *plan.Files
}

// Copy writes the new rows of one table's steps, and the earlier rows that are kept. A zero FileScript copies just those.
// The table may end with BIGINT columns that the steps give no value for, which are NULL unless they come from earlier.
func (s *FileScript) Copy(table *plan.Table, steps []*plan.Step, earlier Earlier, sink *plan.FileSink, settings *value.Settings) *Statement {
	c := &lower.Context{Settings: settings, Kernels: maps.Clone(s.input.Kernels)}
	scan := &plan.Scan{Table: table, RowID: &plan.Column{}}
	names := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		names[i], scan.Ordinals = storedColumn(column.ID), append(scan.Ordinals, i)
	}
	var selects []string
	if earlier.Kept != nil {
		rows := fmt.Sprintf("SELECT %s FROM %s", commas(names), filesSource(c, earlier.Kept, scan))
		if removed := s.Removed(steps); removed != nil {
			rows += " ANTI JOIN (" + removed.SQL + ") removed(id) ON rowid = removed.id"
		}
		selects = append(selects, rows)
	}
	for _, step := range steps {
		if step.Values == nil {
			continue
		}
		values, from := slices.Repeat([]string{"CAST(NULL AS BIGINT)"}, len(names)), s.from
		for i, column := range step.Values {
			values[i] = change(column)
		}
		if at := len(step.Values); step.Kind == plan.Update && earlier.Identities != nil {
			identities := filesSource(c, earlier.Identities, &plan.Scan{Table: table, Ordinals: []int{at}, RowID: scan.RowID})
			values[at] = "earlier.identity"
			from += " LEFT JOIN " + identities + " earlier(identity, id) ON earlier.id = " + change(step.RowID)
		}
		selects = append(selects, fmt.Sprintf("SELECT %s FROM %s WHERE %s", namedList(values, names), from, holds(step.When)))
	}
	items, options := sinkItems(c, table, names, sink)
	return &Statement{Kernels: c.Kernels, Feeds: s.input.Feeds, SQL: fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (%s)",
		commas(items), strings.Join(selects, " UNION ALL "), lower.String(sink.Folder), commas(options))}
}

// sinkItems returns the select list and the options of a COPY whose rows have the given names.
func sinkItems(c *lower.Context, table *plan.Table, names []string, sink *plan.FileSink) (items, options []string) {
	for i, column := range table.Columns {
		if sink.Columns[i].Storage != plan.Omitted {
			w := sinkWriter{c, table.WriteFailure(i)}
			items = append(items, fmt.Sprintf("%s AS stored%d", w.stored(names[i], column.Type, sink.Columns[i]), i))
		}
	}
	options = []string{"FORMAT parquet", "COMPRESSION " + lower.String(sink.Compression), fmt.Sprint("FILE_SIZE_BYTES ", sink.FileBytes)}
	if sink.Partition == nil {
		return items, options
	}
	kernel := &lower.Kernel{Result: types.NumberOf(18, 0), SeesNulls: true, Row: sink.Partition}
	var args []string
	for _, ordinal := range sink.PartitionBy {
		kernel.Args, args = append(kernel.Args, table.Columns[ordinal].Type), append(args, names[ordinal])
	}
	part := strings.TrimSuffix(plan.PartitionFolder, "=")
	return append(items, c.Call(kernel, args...)+" AS "+part), append(options, "PARTITION_BY ("+part+")")
}
