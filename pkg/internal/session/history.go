package session

import (
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// recordStart enters the statement in the query history. One that is only described is not a query.
func (st *statement) recordStart() {
	if st.describeOnly || st.internal {
		st.record = func(func(*history.Entry)) {}
		return
	}
	if observer := st.manager.Observer; observer != nil {
		observer.StatementStarted()
	}
	st.record = st.manager.history.Begin(history.Entry{
		ID: st.id, Text: history.Redact(st.text), Known: st.knownSecrets(), Type: "UNKNOWN",
		Tag: st.params.Text("QUERY_TAG"), Started: st.started,
		Session: st.session.id, User: st.session.user, Role: st.state.role,
		Database: st.state.database, Schema: st.state.schema, Warehouse: st.state.warehouse,
	})
}

// recordScan adds one scan of an Iceberg table to what the query history says the statement read.
func (st *statement) recordScan(scanned history.Scanned) {
	st.record(func(e *history.Entry) {
		e.Files, e.FilesTotal, e.Bytes = e.Files+scanned.Files, e.FilesTotal+scanned.FilesTotal, e.Bytes+scanned.Bytes
	})
}

func init() {
	hostFunctions["SYSTEM$FIRN_EMITTED_SQL"] = (*statement).emittedSQL
	for name, selector := range map[string]string{
		"QUERY_HISTORY": "", "QUERY_HISTORY_BY_SESSION": "SESSION_ID", "QUERY_HISTORY_BY_USER": "USER_NAME", "QUERY_HISTORY_BY_WAREHOUSE": "WAREHOUSE_NAME",
	} {
		informationFunctions[name] = func(sc scope, args []binder.Argument) (*plan.Table, error) {
			return sc.st.queryHistory(name, selector, args)
		}
	}
}

var historyParams = []types.Field{
	{Name: "END_TIME_RANGE_START", Type: types.Of(types.TimestampLTZ)}, {Name: "END_TIME_RANGE_END", Type: types.Of(types.TimestampLTZ)},
	{Name: "RESULT_LIMIT", Type: types.NumberOf(18, 0)}, {Name: "INCLUDE_CLIENT_GENERATED_STATEMENT", Type: types.Of(types.Boolean)},
}

// queryHistory runs a function of the QUERY_HISTORY family, whose first parameter is selector if it has one.
func (st *statement) queryHistory(function, selector string, args []binder.Argument) (*plan.Table, error) {
	params := historyParams
	if selector != "" {
		params = append([]types.Field{{Name: selector, Type: types.Of(types.Varchar)}}, params...)
	}
	named, err := st.namedArguments(function, args, params...)
	if err != nil {
		return nil, err
	}
	limit := int64(100)
	if given, ok := named["RESULT_LIMIT"].(value.Decimal); ok {
		if limit, _ = given.Int64(); limit < 1 || limit > 10000 {
			return nil, sqlerr.InvalidArgument.New("RESULT_LIMIT must be from 1 to 10000, not %d.", limit)
		}
	}
	selected := func(e *history.Entry) string {
		return map[string]string{"SESSION_ID": strconv.FormatInt(e.Session, 10), "USER_NAME": e.User, "WAREHOUSE_NAME": e.Warehouse}[selector]
	}
	wanted := selected(&history.Entry{Session: st.session.id, User: st.session.user, Warehouse: st.state.warehouse})
	if given, ok := named[selector].(string); ok {
		wanted = option.FoldName(given)
	}
	from, hasFrom := named["END_TIME_RANGE_START"].(value.Timestamp)
	to, hasTo := named["END_TIME_RANGE_END"].(value.Timestamp)
	entries := st.manager.history.Newest(func(e *history.Entry) bool {
		if e.User != st.session.user || selected(e) != wanted {
			return false
		}
		if e.Ended.IsZero() {
			return !hasTo
		}
		return (!hasFrom || !e.Ended.Before(from.Time(time.UTC))) && (!hasTo || !e.Ended.After(to.Time(time.UTC)))
	})
	return history.Table(entries[:min(int(limit), len(entries))]), nil
}

func (st *statement) recordEnd(res *result.Result, err error) {
	var ended history.Entry
	st.record(func(e *history.Entry) {
		defer func() { ended = *e }()
		e.Ended, e.Type = time.Now(), strings.ReplaceAll(st.verb(), " ", "_")
		if err != nil {
			e.Err = sqlerr.From(err)
		} else {
			e.Rows = res.Len()
		}
	})
	if st.describeOnly || st.internal {
		return
	}
	st.session.remember(st.id)
	if observer := st.manager.Observer; observer != nil {
		observer.StatementEnded(ended)
	}
}

// emittedSQL tells the web console what a statement of the same user was compiled to.
func (st *statement) emittedSQL(args []value.Value) (value.Value, error) {
	found := st.manager.history.Newest(func(e *history.Entry) bool { return e.ID == args[0] && e.User == st.session.user })
	if len(found) == 0 {
		return nil, nil
	}
	return show.OrNull(new(found[0].Masked()).Emitted()), nil
}
