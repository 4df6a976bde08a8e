package param

import (
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/value"
)

func text(name, fallback string) option.Spec { return option.Spec{Name: name, Default: fallback} }

func flag(name, fallback string) option.Spec {
	return option.Spec{Name: name, Type: option.Bool, Default: fallback}
}

func number(name, fallback string, least, most int64) option.Spec {
	return option.Spec{Name: name, Type: option.Int, Default: fallback, Min: least, Max: most}
}

// choice declares a word whose default is the first of its choices.
func choice(name string, choices ...string) option.Spec {
	return option.Spec{Name: name, Type: option.Word, Default: choices[0], Choices: choices}
}

// timeFormat declares a format for printing, which has no other place to report an element that Firn lacks.
func timeFormat(name, fallback string) option.Spec {
	return option.Spec{Name: name, Default: fallback, Check: func(format string) error {
		_, err := value.CompileTimeModel(format)
		return err
	}}
}

// pinned marks a parameter whose other values would change answers in a way that Firn does not implement.
func pinned(spec option.Spec) option.Spec {
	spec.Unsupported = true
	return spec
}

var timezone = option.Spec{Name: "TIMEZONE", Default: "America/Los_Angeles", Check: func(name string) error {
	_, err := value.LoadZone(name)
	return err
}}

// DefaultCollation is the object parameter that a table can also set for itself.
var DefaultCollation = option.Spec{Name: "DEFAULT_DDL_COLLATION", Check: func(spec string) error {
	_, err := collation.Parse(spec)
	return err
}}

const (
	forClients = "Read by drivers."
	noEffect   = "Recorded. It changes no answer."
	onlyValue  = "Only the default is supported."
)

// Session is the parameters of a session. The account can set their defaults.
var Session = []Parameter{
	{timezone, Sent, "The session's time zone."},
	{choice("TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ"), Sent, "The type that a bare TIMESTAMP means."},
	{flag("TIMESTAMP_DAY_IS_ALWAYS_24H", "false"), Kept, "Whether adding a day ignores daylight saving time."},
	{text("DATE_INPUT_FORMAT", "AUTO"), Kept, "How text is read as a DATE."},
	{text("TIME_INPUT_FORMAT", "AUTO"), Kept, "How text is read as a TIME."},
	{text("TIMESTAMP_INPUT_FORMAT", "AUTO"), Kept, "How text is read as a timestamp."},
	{choice("BINARY_INPUT_FORMAT", "HEX", "BASE64", "UTF8", "UTF-8"), Kept, "How text is read as BINARY."},
	{timeFormat("DATE_OUTPUT_FORMAT", "YYYY-MM-DD"), Sent, "How a DATE is printed."},
	{timeFormat("TIME_OUTPUT_FORMAT", "HH24:MI:SS"), Sent, "How a TIME is printed."},
	{timeFormat("TIMESTAMP_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM"), Sent, "How a timestamp is printed if its own format is empty."},
	{timeFormat("TIMESTAMP_NTZ_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3"), Sent, "How a TIMESTAMP_NTZ is printed."},
	{timeFormat("TIMESTAMP_LTZ_OUTPUT_FORMAT", ""), Sent, "How a TIMESTAMP_LTZ is printed."},
	{timeFormat("TIMESTAMP_TZ_OUTPUT_FORMAT", ""), Sent, "How a TIMESTAMP_TZ is printed."},
	{choice("BINARY_OUTPUT_FORMAT", "HEX", "BASE64"), Sent, "How BINARY is printed."},
	{number("TWO_DIGIT_CENTURY_START", "1970", 1900, 2100), Kept, "The earliest year that two digits can mean."},
	{number("WEEK_START", "0", 0, 7), Kept, "The first day of the week: 1 is Monday, and 0 follows ISO."},
	{number("WEEK_OF_YEAR_POLICY", "0", 0, 1), Kept, "1 starts week 1 on January 1, and 0 follows ISO."},
	{number("JSON_INDENT", "2", 0, 16), Kept, "The spaces by which JSON results are indented."},
	{choice("DEFAULT_NULL_ORDERING", "LAST", "FIRST"), Kept, "Where an ascending sort puts NULL."},
	{flag("QUOTED_IDENTIFIERS_IGNORE_CASE", "false"), Kept, "Whether quoted names fold to upper case."},
	{text("SEARCH_PATH", "$current, $public"), Kept, "The schemas in which a query looks for an unqualified name."},
	{number("ROWS_PER_RESULTSET", "0", 0, 0), Kept, "The most rows that a query returns. 0 is no limit."},
	{text("QUERY_TAG", ""), Kept, "A label for statements in the query history."},

	{flag("AUTOCOMMIT", "true"), Sent, "Whether DML outside BEGIN commits by itself."},
	{number("LOCK_TIMEOUT", "43200", 0, 0), Kept, "The seconds for which a statement waits for a table's lock."},
	{flag("TRANSACTION_ABORT_ON_ERROR", "false"), Kept, "Whether a failed statement ends its transaction."},
	{choice("TRANSACTION_DEFAULT_ISOLATION_LEVEL", "READ COMMITTED"), Kept, "The isolation of transactions."},
	{flag("ERROR_ON_NONDETERMINISTIC_MERGE", "true"), Kept, "Whether MERGE fails if several source rows change one row."},
	{flag("ERROR_ON_NONDETERMINISTIC_UPDATE", "false"), Kept, "Whether UPDATE fails if several source rows change one row."},
	{number("STATEMENT_TIMEOUT_IN_SECONDS", "172800", 0, 604800), Sent, "The seconds after which a statement is canceled."},
	{number("MULTI_STATEMENT_COUNT", "1", 0, 0), Sent, "The statements that a request must hold. 0 is any number."},

	{choice("GO_QUERY_RESULT_FORMAT", "ARROW", "JSON"), SentIfSet, "The result encoding for the Go driver."},
	{choice("PYTHON_CONNECTOR_QUERY_RESULT_FORMAT", "ARROW", "JSON", "ARROW_FORCE"), SentIfSet, "The result encoding for the Python connector."},
	{choice("JDBC_QUERY_RESULT_FORMAT", "ARROW", "JSON"), SentIfSet, "The result encoding for the JDBC driver."},
	{choice("ODBC_QUERY_RESULT_FORMAT", "ARROW", "JSON"), SentIfSet, "The result encoding for the ODBC driver."},
	{choice("C_API_QUERY_RESULT_FORMAT", "ARROW", "JSON", "ARROW_FORCE"), SentIfSet, "The result encoding for the C client."},

	// Binds keep their types in a request and lose them in a stage, so the default keeps them out of one.
	{number("CLIENT_STAGE_ARRAY_BINDING_THRESHOLD", "2147483647", 0, 0), Sent, forClients},
	{flag("CLIENT_TELEMETRY_ENABLED", "false"), Sent, forClients},
	{flag("CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED", "false"), Sent, forClients},
	{flag("CLIENT_SESSION_KEEP_ALIVE", "false"), Sent, forClients},
	{number("CLIENT_SESSION_KEEP_ALIVE_HEARTBEAT_FREQUENCY", "3600", 900, 3600), Sent, forClients},
	{number("CLIENT_PREFETCH_THREADS", "4", 1, 0), Sent, forClients},
	{number("CLIENT_MEMORY_LIMIT", "1536", 1, 0), Sent, forClients},
	{number("CLIENT_RESULT_CHUNK_SIZE", "160", 16, 160), Sent, forClients},
	{flag("CLIENT_RESULT_COLUMN_CASE_INSENSITIVE", "false"), Sent, forClients},
	{flag("CLIENT_METADATA_REQUEST_USE_CONNECTION_CTX", "false"), Sent, forClients},
	{flag("CLIENT_METADATA_USE_SESSION_DATABASE", "false"), Sent, forClients},
	{flag("CLIENT_ENABLE_LOG_INFO_STATEMENT_PARAMETERS", "false"), Sent, forClients},
	{flag("CLIENT_HONOR_CLIENT_TZ_FOR_TIMESTAMP_NTZ", "true"), Sent, forClients},
	{choice("CLIENT_TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ"), Sent, forClients},
	{flag("JDBC_TREAT_DECIMAL_AS_INT", "true"), Sent, forClients},
	{flag("JDBC_TREAT_TIMESTAMP_NTZ_AS_UTC", "false"), Sent, forClients},
	{flag("JDBC_USE_SESSION_TIMEZONE", "true"), Sent, forClients},
	{flag("JDBC_ENABLE_PUT_GET", "true"), Sent, forClients},
	{flag("ODBC_TREAT_DECIMAL_AS_INT", "false"), Sent, forClients},
	{flag("JS_TREAT_INTEGER_AS_BIGINT", "false"), Sent, forClients},

	{flag("USE_CACHED_RESULT", "true"), Kept, noEffect},
	{flag("ABORT_DETACHED_QUERY", "false"), Kept, noEffect},
	{number("STATEMENT_QUEUED_TIMEOUT_IN_SECONDS", "0", 0, 0), Kept, noEffect},
	{number("HYBRID_TABLE_LOCK_TIMEOUT", "3600", 0, 0), Kept, noEffect},
	{flag("ENABLE_UNREDACTED_QUERY_SYNTAX_ERROR", "false"), Kept, noEffect},
	{flag("NOORDER_SEQUENCE_AS_DEFAULT", "true"), Kept, "Whether a new sequence is recorded as NOORDER."},
	{choice("GEOGRAPHY_OUTPUT_FORMAT", "GeoJSON", "WKT", "WKB", "EWKT", "EWKB"), Kept, noEffect},
	{choice("GEOMETRY_OUTPUT_FORMAT", "GeoJSON", "WKT", "WKB", "EWKT", "EWKB"), Kept, noEffect},
	{logLevel, Kept, noEffect},
	{traceLevel, Kept, noEffect},

	{pinned(flag("STRICT_JSON_OUTPUT", "false")), Kept, onlyValue},
	{pinned(choice("UNSUPPORTED_DDL_ACTION", "IGNORE", "FAIL")), Kept, onlyValue},
}

var (
	logLevel   = choice("LOG_LEVEL", "OFF", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL")
	traceLevel = choice("TRACE_LEVEL", "OFF", "ALWAYS", "ON_EVENT")
)

// Object is the parameters that an object inherits from its schema, its database and the account.
var Object = []Parameter{
	{number("DATA_RETENTION_TIME_IN_DAYS", "1", 0, 90), Kept, "The days for which a dropped object can be restored."},
	{number("MAX_DATA_EXTENSION_TIME_IN_DAYS", "14", 0, 90), Kept, noEffect},
	{DefaultCollation, Kept, "The collation of new text columns."},
	{option.Spec{Name: "CATALOG", Type: option.Name}, Kept, "The catalog of new Iceberg tables."},
	{option.Spec{Name: "EXTERNAL_VOLUME", Type: option.Name}, Kept, "The external volume of new Iceberg tables."},
	{choice("TIME_TRAVEL_TIMESTAMP_SOURCE", "SNOWFLAKE_METADATA", "ICEBERG_METADATA"), Kept,
		"Whether an Iceberg snapshot counts from the refresh that brought it in, or from its commit."},
	{number("ICEBERG_VERSION_DEFAULT", "2", 2, 3), Kept, "The format version of new Iceberg tables."},
	{choice("ICEBERG_MERGE_ON_READ_BEHAVIOR", "AUTO", "ENABLED", "DISABLED"), Kept, "Whether a change to an Iceberg table's rows masks their files or rewrites them."},
	{choice("TARGET_FILE_SIZE", "AUTO", "16MB", "32MB", "64MB", "128MB"), Kept, "The size at which a new Iceberg data file ends."},
	{choice("PATH_LAYOUT", "FLAT", "HIERARCHICAL"), Kept, "Whether each partition's new data files get a folder of their own."},
	{choice("STORAGE_SERIALIZATION_POLICY", "OPTIMIZED", "COMPATIBLE"), Kept, noEffect},
	{option.Spec{Name: "BASE_LOCATION_PREFIX"}, Kept, "The folder of new managed Iceberg tables that have no BASE_LOCATION."},
	{option.Spec{Name: "PURGE_ON_DROP_TABLE", Type: option.Bool, Default: "false"}, Kept, "Whether dropping a table of a catalog-linked database deletes its files."},
}
