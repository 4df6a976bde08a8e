package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/result"
)

// drivers are the clients that read Arrow, by CLIENT_APP_ID. Any other gets JSON.
var drivers = map[string]struct {
	formatParameter string
	// intervals is whether the driver knows the interval types.
	intervals bool
}{
	"Go":              {formatParameter: "GO_QUERY_RESULT_FORMAT"},
	"PythonConnector": {formatParameter: "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT", intervals: true},
	"PythonSnowpark":  {formatParameter: "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT", intervals: true},
	"JDBC":            {formatParameter: "JDBC_QUERY_RESULT_FORMAT", intervals: true},
	"ODBC":            {formatParameter: "ODBC_QUERY_RESULT_FORMAT"},
	"C API":           {formatParameter: "C_API_QUERY_RESULT_FORMAT"},
}

// keepsParameters reports whether a driver reads a result by all that its session has been told, and
// not by that reply alone. Before 2.0.1, gosnowflake's pool keeps one set for all its sessions.
func keepsParameters(driver, version string) bool {
	var major, minor, patch int
	_, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch)
	return driver == "Go" && err == nil && slices.Compare([]int{major, minor, patch}, []int{2, 0, 1}) >= 0
}

// style returns how this client gets the rows of q. Like Snowflake, Firn sends
// only queries' rows as Arrow: drivers look for counts and statuses in JSON.
func (c *client) style(q *result.Query, t result.StatementType, state State) result.Style {
	driver, readsArrow := drivers[c.driver]
	style := result.Style{Format: result.JSON, Settings: q.Settings, Intervals: driver.intervals, FloorSeconds: c.driver == "Go"}
	if style.Settings == nil {
		style.Settings = state.Settings
	}
	if c.isOwn() {
		style.Printed = readableKinds
	}
	wanted := textParameter(driver.formatParameter, q.Parameters, state.Parameters)
	if readsArrow && (t == result.Select || t == result.Call) && !strings.EqualFold(wanted, "JSON") {
		style.Format = result.Arrow
	}
	return style
}
