package session

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// warehouseSizes maps each spelling of a size, without hyphens, to the one that SHOW uses.
var warehouseSizes = map[string]string{
	"XSMALL": "X-Small", "SMALL": "Small", "MEDIUM": "Medium", "LARGE": "Large", "XLARGE": "X-Large",
	"XXLARGE": "2X-Large", "X2LARGE": "2X-Large", "2XLARGE": "2X-Large", "XXXLARGE": "3X-Large", "X3LARGE": "3X-Large", "3XLARGE": "3X-Large",
	"X4LARGE": "4X-Large", "4XLARGE": "4X-Large", "X5LARGE": "5X-Large", "5XLARGE": "5X-Large", "X6LARGE": "6X-Large", "6XLARGE": "6X-Large",
}

func warehouseSize(spelling string) string {
	return warehouseSizes[strings.ReplaceAll(spelling, "-", "")]
}

// suspended is the option that also holds a warehouse's state after it is created.
const suspended = "INITIALLY_SUSPENDED"

var warehouseOptions = option.Table{
	{Name: "WAREHOUSE_SIZE", Type: option.Word, Default: "XSMALL", Check: func(size string) error {
		if warehouseSize(size) == "" {
			return errors.New("expected a size from XSMALL to X6LARGE")
		}
		return nil
	}},
	{Name: "WAREHOUSE_TYPE", Type: option.Word, Default: "STANDARD", Choices: []string{"STANDARD", "SNOWPARK-OPTIMIZED"}},
	{Name: "MIN_CLUSTER_COUNT", Type: option.Int, Default: "1", Min: 1},
	{Name: "MAX_CLUSTER_COUNT", Type: option.Int, Default: "1", Min: 1},
	{Name: "SCALING_POLICY", Type: option.Word, Default: "STANDARD", Choices: []string{"STANDARD", "ECONOMY"}},
	{Name: "AUTO_SUSPEND", Type: option.Word, Default: "600", Check: func(seconds string) error {
		if _, err := strconv.ParseUint(seconds, 10, 31); err != nil && seconds != "NULL" {
			return errors.New("expected a number of seconds or NULL")
		}
		return nil
	}},
	{Name: "AUTO_RESUME", Type: option.Bool, Default: "true"},
	{Name: suspended, Type: option.Bool, Fixed: true},
	{Name: "ENABLE_QUERY_ACCELERATION", Type: option.Bool, Default: "false"},
	{Name: "QUERY_ACCELERATION_MAX_SCALE_FACTOR", Type: option.Int, Default: "8", Max: 100},
	{Name: "RESOURCE_CONSTRAINT", Type: option.Word},
	{Name: "GENERATION", Type: option.Word, Choices: []string{"1", "2"}},
	{Name: "WAIT_FOR_COMPLETION", Type: option.Bool},
	{Name: "MAX_CONCURRENCY_LEVEL", Type: option.Int, Min: 1},
	{Name: "STATEMENT_QUEUED_TIMEOUT_IN_SECONDS", Type: option.Int},
	{Name: "STATEMENT_TIMEOUT_IN_SECONDS", Type: option.Int, Max: 604800},
	{Name: "RESOURCE_MONITOR", Unsupported: true},
}

func init() {
	defineKind(&objectKind{
		Kind: account.WarehouseKind, options: warehouseOptions,
		create: (*statement).createWarehouse, alter: (*statement).alterWarehouse,
		describe: func(_ *statement, _ *ast.Describe, w *account.Object) (*result.Result, error) {
			return tabulate(result.Describe, contentColumns, []show.Row{{"created_on": w.Created, "name": w.Name, "kind": w.Kind.Name}}), nil
		},
		plural: "WAREHOUSES", row: warehouseRow,
		columns: show.Columns(`name, state, type, size, min_cluster_count:number, max_cluster_count:number, started_clusters:number,
			running:number, queued:number, is_default, is_current, auto_suspend:number, auto_resume, available=, provisioning=, quiescing=,
			other=, created_on:time, resumed_on:time, updated_on:time, owner, comment, enable_query_acceleration,
			query_acceleration_max_scale_factor:number, resource_monitor=null, actives:number, pendings:number, failed:number,
			suspended:number, uuid, scaling_policy, owner_role_type, resource_constraint, generation`),
	})
}

func (st *statement) createWarehouse(node *ast.Create) (*result.Result, error) {
	res, err := st.createPlain(objectKinds[ast.KindWarehouse], node)
	if err != nil {
		return nil, err
	}
	if warehouse, err := st.find(account.WarehouseKind, node.Name); err == nil {
		st.enter(warehouse)
	}
	return res, nil
}

func (st *statement) alterWarehouse(node *ast.Alter, warehouse *account.Object) (*result.Result, error) {
	command, ok := node.Action.(*ast.Command)
	if !ok || command.Verb != ast.Suspend && command.Verb != ast.Resume && command.Verb != ast.ResumeIfSuspended {
		return st.alterCommon(node, warehouse)
	}
	return st.edit(warehouse, func(_ *account.Tx, edited *account.Object) error {
		suspend, isSuspended := command.Verb == ast.Suspend, edited.Options[suspended] == "true"
		if suspend == isSuspended && command.Verb != ast.ResumeIfSuspended {
			return sqlerr.WarehouseState.New("Invalid state. Warehouse '%s' cannot be told to %s.", edited.Name, command.Verb)
		}
		edited.SetOption(suspended, strconv.FormatBool(suspend))
		return nil
	})
}

func warehouseRow(st *statement, warehouse *account.Object, row show.Row) error {
	for _, spec := range warehouseOptions {
		text := cmp.Or(warehouse.Options[spec.Name], spec.Default)
		column := strings.ToLower(strings.TrimPrefix(spec.Name, "WAREHOUSE_"))
		if n, err := strconv.Atoi(text); err == nil {
			row[column] = n
		} else if text != "" && text != "NULL" {
			row[column] = text
		}
	}
	row["size"], row["state"], row["started_clusters"] = warehouseSize(row["size"].(string)), "STARTED", 1
	if warehouse.Options[suspended] == "true" {
		row["state"], row["started_clusters"] = "SUSPENDED", 0
	}
	row["is_default"] = show.YN(userDefaults(st.catalog, st.session.user).warehouse == warehouse.Name)
	row["is_current"], row["uuid"], row["queued"] = show.YN(st.isCurrent(warehouse)), warehouse.ID, 0
	row["running"] = st.manager.history.Running(warehouse.Name, st.id)
	return nil
}
