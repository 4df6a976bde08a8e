package history

import (
	"time"

	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/plan"
)

// The last two columns are from ACCOUNT_USAGE's view. An Iceberg table's partitions there are its data files.
var columns = show.Columns(`QUERY_ID, QUERY_TEXT, DATABASE_NAME, SCHEMA_NAME, QUERY_TYPE, SESSION_ID:number, AUTHN_EVENT_ID:number,
	USER_NAME, USER_TYPE, USER_DATABASE_NAME, USER_SCHEMA_NAME, ROLE_NAME, WAREHOUSE_NAME, WAREHOUSE_SIZE, WAREHOUSE_TYPE,
	CLUSTER_NUMBER:number, QUERY_TAG, EXECUTION_STATUS, ERROR_CODE:number, ERROR_MESSAGE, START_TIME:time, END_TIME:time,
	TOTAL_ELAPSED_TIME:number, BYTES_SCANNED:number, ROWS_PRODUCED:number, COMPILATION_TIME:number, EXECUTION_TIME:number,
	QUEUED_PROVISIONING_TIME:number, QUEUED_REPAIR_TIME:number, QUEUED_OVERLOAD_TIME:number, TRANSACTION_BLOCKED_TIME:number,
	OUTBOUND_DATA_TRANSFER_CLOUD, OUTBOUND_DATA_TRANSFER_REGION, OUTBOUND_DATA_TRANSFER_BYTES:number, INBOUND_DATA_TRANSFER_CLOUD,
	INBOUND_DATA_TRANSFER_REGION, INBOUND_DATA_TRANSFER_BYTES:number, LIST_EXTERNAL_FILE_TIME:number, CREDITS_USED_CLOUD_SERVICES:number,
	RELEASE_VERSION, EXTERNAL_FUNCTION_TOTAL_INVOCATIONS:number, EXTERNAL_FUNCTION_TOTAL_SENT_ROWS:number,
	EXTERNAL_FUNCTION_TOTAL_RECEIVED_ROWS:number, EXTERNAL_FUNCTION_TOTAL_SENT_BYTES:number, EXTERNAL_FUNCTION_TOTAL_RECEIVED_BYTES:number,
	IS_CLIENT_GENERATED_STATEMENT:boolean, QUERY_HASH, QUERY_HASH_VERSION:number, QUERY_PARAMETERIZED_HASH,
	QUERY_PARAMETERIZED_HASH_VERSION:number, TRANSACTION_ID:number, PARTITIONS_SCANNED:number, PARTITIONS_TOTAL:number`)

// Table returns entries as QUERY_HISTORY gives them. What Firn does not measure is NULL.
func Table(entries []Entry) *plan.Table {
	rows := make([]show.Row, len(entries))
	for i, e := range entries {
		e = e.Masked()
		row := show.Row{
			"QUERY_ID": e.ID, "QUERY_TEXT": e.Text, "QUERY_TYPE": e.Type, "QUERY_TAG": e.Tag, "SESSION_ID": e.Session,
			"DATABASE_NAME": show.OrNull(e.Database), "SCHEMA_NAME": show.OrNull(e.Schema), "WAREHOUSE_NAME": show.OrNull(e.Warehouse),
			"USER_NAME": e.User, "ROLE_NAME": e.Role, "IS_CLIENT_GENERATED_STATEMENT": false,
			"START_TIME": e.Started, "END_TIME": e.Ended, "TOTAL_ELAPSED_TIME": e.Ended.Sub(e.Started).Milliseconds(),
			"EXECUTION_STATUS": "SUCCESS", "ROWS_PRODUCED": e.Rows,
			"BYTES_SCANNED": e.Bytes, "PARTITIONS_SCANNED": e.Files, "PARTITIONS_TOTAL": e.FilesTotal,
		}
		switch {
		case e.Ended.IsZero():
			row["EXECUTION_STATUS"], row["END_TIME"], row["TOTAL_ELAPSED_TIME"] = "RUNNING", time.Unix(0, 0), time.Since(e.Started).Milliseconds()
		case e.Err != nil:
			row["EXECUTION_STATUS"], row["ERROR_CODE"], row["ERROR_MESSAGE"] = "FAILED_WITH_ERROR", e.Err.Code.Number, e.Err.Error()
		}
		rows[i] = row
	}
	return columns.Table(rows)
}
