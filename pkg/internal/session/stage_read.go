package session

import (
	"cmp"
	"strconv"

	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Stage implements binder.StageCatalog.
func (sc scope) Stage(ref *ast.StageRef) (*plan.Table, int, error) {
	st, options := sc.st, ref.Options
	at, err := sc.locateExpr(ref.Location)
	if err != nil {
		return nil, 0, err
	}
	choice, err := sc.takeFormat(&options)
	if err != nil {
		return nil, 0, err
	}
	format, noFormat := st.formatAt(at, choice)
	values, err := st.options("a query of a stage").Create(option.Table{patternOption}, options)
	if err := cmp.Or(noFormat, err); err != nil {
		return nil, 0, err
	}
	table := &plan.Table{Columns: stage.Columns(format, ref.Width)}
	table.Handle = stageHandle{stage.Source{Location: at.Location, Format: format}, values.Text("PATTERN")}
	return table, starredColumns(format), nil
}

// starredColumns is what * stands for: a document, but none of the fields of a file that may have any number.
func starredColumns(format stage.Format) int {
	if format.Type() == stage.CSV {
		return 0
	}
	return 1
}

// stageHandle is the plan.Table.Handle of staged files.
type stageHandle struct {
	stage.Source
	pattern string
}

func (h stageHandle) source(st *statement, scan *plan.Scan) (_ plan.Source, err error) {
	h.Files, err = h.Matching(st.ctx, h.pattern)
	return h.Scan(st.ctx, scan.Table.Columns, st.started), err
}

// bindFormat is how drivers write the rows of an array bind that they upload.
var bindFormat = stage.Format{"FIELD_OPTIONALLY_ENCLOSED_BY": `"`, "ESCAPE_UNENCLOSED_FIELD": "NONE", "NULL_IF": "[]"}

// stagedBinds reads an array bind from a stage. Its values are text, as the driver sends no types.
func (st *statement) stagedBinds(location string) (binds []wire.Binds, err error) {
	at, err := st.scope().locate(location)
	if err != nil {
		return nil, err
	}
	source := stage.Source{Location: at.Location, Format: bindFormat}
	if source.Files, err = at.List(st.ctx, at.Folder()); err != nil {
		return nil, err
	}
	err = source.Fields(st.ctx, func(fields []*string) {
		row := make(wire.Binds, len(fields))
		for i, text := range fields {
			if row[strconv.Itoa(i+1)] = functions.Null(); text != nil {
				row[strconv.Itoa(i+1)] = functions.Text(*text)
			}
		}
		binds = append(binds, row)
	})
	if err == nil && len(binds) == 0 {
		err = sqlerr.BindInvalid.New("No bind values were found in '%s'.", location)
	}
	return binds, err
}
