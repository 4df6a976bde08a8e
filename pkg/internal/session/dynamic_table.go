package session

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	targetLag               = "TARGET_LAG"
	downstream              = "DOWNSTREAM"
	schedulerOption         = "SCHEDULER"
	refreshWarehouse        = "WAREHOUSE"
	initializationWarehouse = "INITIALIZATION_WAREHOUSE"
	refreshMode             = "REFRESH_MODE"
	initializeOption        = "INITIALIZE"
)

// refreshOptions are those that a dynamic table has and a table has not.
var refreshOptions = option.Table{
	{Name: targetLag, Check: func(text string) error { _, _, err := parseLag(text); return err }},
	{Name: schedulerOption, Type: option.Word, Choices: []string{"ENABLE", "DISABLE"}},
	{Name: refreshWarehouse, Type: option.Name},
	{Name: initializationWarehouse, Type: option.Name},
	{Name: refreshMode, Type: option.Word, Choices: []string{"AUTO", "FULL", "INCREMENTAL", "ADAPTIVE"}, Fixed: true},
	{Name: initializeOption, Type: option.Word, Choices: []string{"ON_CREATE", "ON_SCHEDULE"}, Fixed: true},
}

func init() {
	defineKind(&objectKind{
		Kind: account.DynamicTableKind, also: []ast.ObjectKind{ast.KindTable}, configure: (*statement).configureDynamic,
		options: slices.Concat(refreshOptions, tableOptions), alter: (*statement).alterDynamicTable,
		relation: func(st *statement, table *account.Object, travel *binder.TimeTravel) (binder.Relation, error) {
			st.dynamicRead = append(st.dynamicRead, table.ID)
			return st.nativeRelation(table, travel)
		},
		plural: "DYNAMIC TABLES", row: dynamicTableRow,
		columns: show.Columns(`created_on:time, name, database_name, schema_name, cluster_by, rows:number, bytes:number, owner,
			target_lag, scheduler, refresh_mode, refresh_mode_reason, warehouse, comment, text, automatic_clustering=OFF, scheduling_state,
			last_suspended_on:time, is_clone, is_replica=false, is_iceberg, data_timestamp:time, owner_role_type, immutable_where,
			execute_as_user, initialization_warehouse`),
	})
}

func dynamicTableRow(st *statement, table *account.Object, row show.Row) error {
	for _, name := range []string{targetLag, schedulerOption, refreshMode, refreshWarehouse, initializationWarehouse} {
		row[strings.ToLower(name)] = show.OrNull(table.Options[name])
	}
	if cmp.Or(table.Options[refreshMode], "AUTO") == "AUTO" {
		row["refresh_mode"], row["refresh_mode_reason"] = "FULL", "Firn recomputes a dynamic table in full."
	}
	dynamic := table.Masked().Dynamic()
	row["text"], row["data_timestamp"], row["is_clone"] = dynamic.Text, dynamic.DataTimestamp, dynamic.Cloned
	row["scheduling_state"], row["last_suspended_on"] = "RUNNING", dynamic.LastSuspended
	if st.catalog.IsSuspended(table) {
		row["scheduling_state"] = "SUSPENDED"
	}
	return nil
}

var (
	lagPattern = regexp.MustCompile(`^(\d{1,9}) *(second|minute|hour|day)s?$`)
	lagUnits   = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
)

// parseLag returns a TARGET_LAG, which is 0 for DOWNSTREAM, and how SHOW spells it.
func parseLag(text string) (time.Duration, string, error) {
	const longest = 100 * 365 * 24 * time.Hour
	if text = strings.ToLower(strings.TrimSpace(text)); text == strings.ToLower(downstream) {
		return 0, downstream, nil
	}
	if match := lagPattern.FindStringSubmatch(text); match != nil {
		count, _ := strconv.ParseInt(match[1], 10, 64)
		if unit := lagUnits[match[2]]; count > 0 && count <= int64(longest/unit) {
			if count > 1 {
				match[2] += "s"
			}
			return time.Duration(count) * unit, fmt.Sprintf("%d %s", count, match[2]), nil
		}
	}
	return 0, "", errors.New("expected a number of seconds, minutes, hours or days, or DOWNSTREAM")
}

// lagOf returns a table's target lag, or 0 if it has no schedule of its own.
func lagOf(table *account.Object) time.Duration {
	lag, _, _ := parseLag(table.Options[targetLag])
	return lag
}

// isIsolated reports whether refreshes stop at a table, in both directions.
func isIsolated(table *account.Object) bool { return table.Options[schedulerOption] == "DISABLE" }

func (st *statement) createDynamicTable(node *ast.CreateTable) (*result.Result, error) {
	object, err := st.newObject(account.DynamicTableKind, &node.Header)
	if err != nil {
		return nil, err
	}
	if res, err := st.checkName(&node.Header, object); res != nil || err != nil {
		return res, err
	}
	if node.Clone != nil {
		return st.createNativeTable(node, object)
	}
	if err := cmp.Or(draft.CheckDynamic(node), st.configureNew(object, node.Options)); err != nil {
		return nil, err
	}
	text := node.QueryText
	if st.params.Bool(ignoreQuotedCase) {
		text = ast.Format(node.As)
	}
	d := st.drafting().Table(object, &account.Table{Dynamic: &account.Dynamic{Query: text, Text: node.Text, Listed: len(node.Columns) > 0}})
	dynamic := d.Spec.Dynamic

	pass := st.manager.newRefreshPass(st.ctx, st.catalog.Rival(object))
	compiler := pass.statement(object)
	defer compiler.cleanUp()
	query, err := pass.bind(compiler, object, node.As)
	if err != nil {
		return nil, err
	}
	dynamic.Upstream = compiler.dynamicRead
	if err := cmp.Or(d.Define(node, query.Fields), st.settleDynamicOptions(object)); err != nil {
		return nil, err
	}
	if object.Options[initializeOption] == "ON_SCHEDULE" {
		return st.createObject(&node.Header, object, func(tx *account.Tx) error {
			tx.Run(duckdb.CreateTable(int64(object.ID), d.Spec.Planned()))
			return nil
		})
	}
	if err := pass.refreshUpstream(object, dynamic.Upstream); err != nil {
		return nil, err
	}
	filler := pass.statement(object)
	st.onEnd(filler.cleanUp)
	if object.Spec, _, err = pass.compute(filler, object, object.ID); err != nil {
		return nil, err
	}
	return st.createObject(&node.Header, object, nil)
}

// settleDynamicOptions checks that the options of a table, which is not yet stored, agree, and respells its lag.
func (st *statement) settleDynamicOptions(table *account.Object) error {
	text, hasLag := table.Options[targetLag]
	switch {
	case hasLag && isIsolated(table):
		return sqlerr.InvalidOption.New("TARGET_LAG cannot be set when SCHEDULER = DISABLE.")
	case !hasLag && !isIsolated(table):
		return option.Missing(targetLag)
	case table.Options[refreshWarehouse] == "":
		return option.Missing(refreshWarehouse)
	}
	for _, name := range []string{table.Options[refreshWarehouse], table.Options[initializationWarehouse]} {
		if name != "" && st.catalog.Find(account.Root, account.WarehouseKind, name, 0) == nil {
			return notFound(account.WarehouseKind, name)
		}
	}
	lag, spelled, _ := parseLag(text)
	if hasLag {
		table.SetOption(targetLag, spelled)
	}
	if lag > 0 && lag < time.Minute && st.manager.Strict {
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter '%s': Firn accepts less than 60 seconds only without --strict", text, targetLag)
	}
	for _, id := range table.Dynamic().Upstream {
		if upstream := st.catalog.Live(id); lag > 0 && upstream != nil && lagOf(upstream) > lag {
			return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter '%s': it is shorter than the %s of '%s', which the table reads",
				text, targetLag, upstream.Options[targetLag], st.catalog.FullName(upstream))
		}
	}
	return nil
}

func (st *statement) alterDynamicTable(node *ast.Alter, table *account.Object) (*result.Result, error) {
	switch action := node.Action.(type) {
	case *ast.RenameTo, *ast.ClusterBy:
		return st.alterTable(node, table)
	case *ast.SwapWith:
		return st.swap(ast.KindDynamicTable, table, action.Name)
	case *ast.SetOptions, *ast.UnsetOptions:
		return st.alterOptions(node, table)
	case *ast.AlterColumns:
		if !slices.ContainsFunc(action.Changes, func(c *ast.ColumnChange) bool { return c.Kind != ast.SetComment && c.Kind != ast.UnsetComment }) {
			return st.alterTable(node, table)
		}
	case *ast.Command:
		switch {
		case action.Verb == ast.Refresh && action.Value == nil:
			return st.refreshDynamicTable(table)
		case action.Verb == ast.Suspend:
			return st.editDynamic(table, func(d *account.Dynamic) { d.Suspend(st.started) })
		case action.Verb == ast.Resume:
			return st.editDynamic(table, func(d *account.Dynamic) { d.Suspended, d.Failures = false, 0 })
		}
		return st.alterTable(node, table)
	}
	return nil, sqlerr.InvalidStatement.New("The columns of dynamic table '%s' come from its query. Replace the table to change them.", account.Spell(table.Name))
}

// configureDynamic leaves the checks of a new table, which has no definition yet, to its creator.
func (st *statement) configureDynamic(table *account.Object, values option.Values) error {
	if err := recordOptions(table, values); err != nil || st.catalog.Get(table.ID) == nil {
		return err
	}
	if isIsolated(table) && !values.Has(targetLag) {
		delete(table.Options, targetLag)
	}
	return st.settleDynamicOptions(table)
}

func (st *statement) editDynamic(table *account.Object, change func(*account.Dynamic)) (*result.Result, error) {
	return st.edit(table, func(_ *account.Tx, edited *account.Object) error {
		edited.Spec = edited.Spec.(*account.Table).Copy()
		change(edited.Dynamic())
		return nil
	})
}
