package stage

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
)

var (
	returnRows   = regexp.MustCompile(`^RETURN_([1-9]\d{0,8})_ROWS$`)
	faultColumns = show.Columns(`ERROR, FILE, LINE:number, CHARACTER:number, BYTE_OFFSET:number, CATEGORY, CODE:number, SQL_STATE,
		COLUMN_NAME, ROW_NUMBER:number, ROW_START_LINE:number, REJECTED_RECORD`)
)

// ValidationMode is the option of a COPY that loads nothing.
var ValidationMode = option.Spec{Name: "VALIDATION_MODE", Type: option.Word, Check: func(mode string) error {
	if mode != "RETURN_ERRORS" && mode != "RETURN_ALL_ERRORS" && !returnRows.MatchString(mode) {
		return errors.New("expected RETURN_<n>_ROWS, RETURN_ERRORS or RETURN_ALL_ERRORS")
	}
	return nil
}}

// Validate returns the columns of a ValidationMode's result, and the function that emits its rows.
func (l *Load) Validate(ctx context.Context, mode string) (fields []plan.Field, produce func(emit func(*column.Batch) error) error) {
	match := returnRows.FindStringSubmatch(mode)
	if match == nil {
		return faultColumns.Fields(), func(emit func(*column.Batch) error) error { return l.emitFaults(ctx, emit) }
	}
	wanted, _ := strconv.Atoi(match[1]) // the pattern admits only what it takes
	for _, target := range l.Columns {
		fields = append(fields, plan.Field{Name: target.Name, Type: target.Type})
	}
	return fields, func(emit func(*column.Batch) error) error { return l.emitRows(ctx, wanted, emit) }
}

// emitRows takes rows one at a time, so that none after the last that is wanted can fail.
func (l *Load) emitRows(ctx context.Context, wanted int, emit func(*column.Batch) error) error {
	l.Policy = Policy{Abort: true}
	for batch, err := range l.Batches(ctx, 1) {
		if err == nil {
			err = emit(batch)
		}
		if wanted--; err != nil || wanted == 0 {
			return err
		}
	}
	return nil
}

func (l *Load) emitFaults(ctx context.Context, emit func(*column.Batch) error) error {
	var columns []types.Type
	for _, field := range faultColumns.Fields() {
		columns = append(columns, field.Type)
	}
	l.Policy = Policy{}
	l.OnFault = func(f *Fault) error {
		row := show.Row{
			"ERROR": f.Cause.Message, "FILE": f.File, "LINE": show.Positive(f.Line), "CHARACTER": show.Positive(f.Character),
			"BYTE_OFFSET": f.Offset, "CATEGORY": "parsing", "CODE": f.Cause.Code.Number, "SQL_STATE": f.Cause.Code.State,
			"COLUMN_NAME": show.OrNull(f.Column), "ROW_NUMBER": show.Positive(f.Row), "ROW_START_LINE": show.Positive(f.RowLine),
			"REJECTED_RECORD": show.OrNull(f.Record),
		}
		if f.Conversion {
			row["CATEGORY"] = "conversion"
		}
		batch := column.NewBatch(columns)
		if err := batch.AppendRow(faultColumns.Values([]show.Row{row})[0]); err != nil {
			return err
		}
		return emit(batch)
	}
	for _, err := range l.Batches(ctx, column.MaxFeedRows) {
		if err != nil {
			return err
		}
	}
	return nil
}
