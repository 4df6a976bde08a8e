package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() { informationFunctions["COPY_HISTORY"] = copyHistory }

func (c *copying) historyKey(file stage.File) string {
	return c.ID() + "\n" + file.Path + "\n" + file.MD5
}

// loadStatuses returns by historyKey how far each file has been loaded into the table.
func (c *copying) loadStatuses() map[string]string {
	statuses := map[string]string{}
	for _, entry := range c.catalog.Loads(c.table.ID, c.session.id) {
		for _, file := range entry.Spec.(*account.Load).Files {
			if file.Status != stage.LoadFailed {
				statuses[file.Key] = file.Status
			}
		}
	}
	return statuses
}

func (c *copying) outcomes() []account.LoadedFile {
	files := make([]account.LoadedFile, len(c.Reports))
	for i, r := range c.Reports {
		files[i] = account.LoadedFile{
			Key: c.historyKey(r.File), Name: c.Name(r.File), Size: r.File.Size, Status: r.Status(),
			Parsed: r.Parsed, Loaded: r.Loaded, Errors: r.Errors, ErrorLimit: c.Policy.ErrorLimit(r),
		}
		if f := r.First; f != nil {
			files[i].FirstError, files[i].FirstLine, files[i].FirstCharacter, files[i].FirstColumn = f.Cause.Message, f.Line, f.Character, f.Column
		}
	}
	return files
}

// settleHistory brings the statement's view of the table's history up to date, and returns the snapshots that stay in doubt.
func (c *copying) settleHistory() (doubtful []int64, err error) {
	c.refresh()
	if waiting, _ := c.catalog.Unconfirmed(c.table.ID); waiting {
		err = c.catchUp(c.catalog.Get(c.table.ID))
		c.refresh()
	}
	_, doubtful = c.catalog.Unconfirmed(c.table.ID)
	return doubtful, err
}

// purge obeys PURGE. As in Snowflake, a file that can't be removed does not fail the load.
func (c *copying) purge(ctx context.Context) {
	for _, r := range c.Reports {
		if c.options.Bool("PURGE") && r.Status() == stage.Loaded {
			if err := c.Remove(ctx, r.File.Path); err != nil {
				c.log().Warn("a loaded file was not purged", "error", err)
			}
		}
	}
}

var copyHistoryColumns = show.Columns(`FILE_NAME, STAGE_LOCATION, LAST_LOAD_TIME:time, ROW_COUNT:number, ROW_PARSED:number, FILE_SIZE:number,
	FIRST_ERROR_MESSAGE, FIRST_ERROR_LINE_NUMBER:number, FIRST_ERROR_CHARACTER_POS:number, FIRST_ERROR_COLUMN_NAME, ERROR_COUNT:number,
	ERROR_LIMIT:number, STATUS, TABLE_CATALOG_NAME, TABLE_SCHEMA_NAME, TABLE_NAME, PIPE_CATALOG_NAME, PIPE_SCHEMA_NAME, PIPE_NAME,
	PIPE_RECEIVED_TIME:time`)

func copyHistory(sc scope, args []binder.Argument) (*plan.Table, error) {
	moment := types.Of(types.TimestampLTZ)
	named, err := sc.st.namedArguments("COPY_HISTORY", args,
		types.Field{Name: "TABLE_NAME", Type: types.Of(types.Varchar)}, types.Field{Name: "START_TIME", Type: moment}, types.Field{Name: "END_TIME", Type: moment})
	if err != nil {
		return nil, err
	}
	if named["TABLE_NAME"] == nil || named["START_TIME"] == nil {
		return nil, sqlerr.TooFewArguments.New("COPY_HISTORY needs the arguments TABLE_NAME and START_TIME")
	}
	table, err := sc.st.findByText(account.TableKind, named["TABLE_NAME"].(string))
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(sc.st.reader().LoadHistory(table), func(row show.Row) bool {
		at := row["LAST_LOAD_TIME"].(time.Time)
		end, ends := named["END_TIME"].(value.Timestamp)
		return at.Before(named["START_TIME"].(value.Timestamp).Time(time.UTC)) || ends && at.After(end.Time(time.UTC))
	})
	for _, row := range rows {
		status := row["STATUS"].(string)
		row["STATUS"] = status[:1] + strings.ToLower(strings.ReplaceAll(status[1:], "_", " "))
	}
	return copyHistoryColumns.Table(rows), nil
}
