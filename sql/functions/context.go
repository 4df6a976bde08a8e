package functions

import (
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// host is the Go of an overload that the server answers.
func host(c *Call) lower.RowFunc {
	return func(args []value.Value) (value.Value, error) { return c.Env.Host.Call(c.Name, args) }
}

// hosted is the one overload of a function that the server answers.
func hosted(result types.Type, list ...Param) []Overload {
	return []Overload{{Params: list, Result: returns(result), Go: host}}
}

// acting is hosted for a function with an effect, which must not run while compiling.
func acting(list ...Param) []Overload {
	return []Overload{{Params: list, Result: returns(textType), Go: host, Volatile: true}}
}

// contextText is a function of no arguments that gives text. Its example applies rest to the call.
func contextText(name, doc, rest, result string) Function {
	return Function{Name: name, Doc: doc, Examples: []Example{{name + "()" + rest, result}}, Overloads: hosted(textType)}
}

func init() {
	define("Context",
		contextText("CURRENT_ACCOUNT", "The account that the client logged in to.", "", "FIRN"),
		contextText("CURRENT_ACCOUNT_NAME", "The account that the client logged in to.", "", "FIRN"),
		contextText("CURRENT_ORGANIZATION_NAME", "The organization, which is always FIRN.", "", "FIRN"),
		contextText("CURRENT_REGION", "The account's region, which is always AWS_US_EAST_1.", "", "AWS_US_EAST_1"),
		contextText("CURRENT_VERSION", "The Snowflake version that Firn reports to drivers.", " LIKE '%.%.%'", "true"),
		contextText("CURRENT_CLIENT", "The driver's name and version.", " LIKE 'Go %'", "true"),
		contextText("CURRENT_USER", "The name that the session logged in with.", "", "TESTER"),
		contextText("ALL_USER_NAMES", "The account's users and the session's own, as a JSON list.", "", `["TESTER"]`),
		contextText("CURRENT_SESSION", "The session's id.", "::NUMBER > 0", "true"),
		contextText("CURRENT_STATEMENT", "The text of the running statement.", "", "SELECT CURRENT_STATEMENT()"),
		contextText("CURRENT_ROLE", "The session's role.", "", "ACCOUNTADMIN"),
		contextText("INVOKER_ROLE", "The session's role. Snowflake gives the owner's inside a view or a function.", "", "ACCOUNTADMIN"),
		contextText("CURRENT_ROLE_TYPE", "The kind of the session's role.", "", "ROLE"),
		contextText("CURRENT_AVAILABLE_ROLES", "The roles that the session may use, which is all of them, as a JSON list.", ` LIKE '%"SYSADMIN"%'`, "true"),
		contextText("CURRENT_SECONDARY_ROLES", "The session's secondary roles, as a JSON object.", "", `{"roles":"","value":""}`),
		contextText("CURRENT_WAREHOUSE", "The session's warehouse.", "", "COMPUTE_WH"),
		contextText("CURRENT_DATABASE", "The session's database. Snowflake gives the view's or the function's own inside one.", "", "TEST"),
		contextText("CURRENT_SCHEMA", "The session's schema. Snowflake gives the view's or the function's own inside one.", "", "PUBLIC"),
		contextText("CURRENT_SCHEMAS", "The schemas of SEARCH_PATH that exist, as a JSON list.", "", `["TEST.PUBLIC"]`),
		Function{
			Name: "IS_ROLE_IN_SESSION", Args: "role", Doc: "Whether a role is the session's, one that it inherits, or a secondary role.",
			Examples: []Example{{"IS_ROLE_IN_SESSION('SYSADMIN')", "true"}}, Overloads: hosted(booleanType, text),
		},
		Function{
			Name: "IS_GRANTED_TO_INVOKER_ROLE", Args: "role", Doc: "Whether a role is the session's or one that it inherits.",
			Examples: []Example{{"IS_GRANTED_TO_INVOKER_ROLE('ORGADMIN')", "false"}}, Overloads: hosted(booleanType, text),
		},
		Function{
			Name: "GETVARIABLE", Args: "name", Doc: "A session variable as text, or NULL if none has exactly that name.",
			Examples: []Example{{"GETVARIABLE('NEVER_SET')", "NULL"}}, Overloads: hosted(textType, text),
		},
		Function{
			Name: "LAST_QUERY_ID", Args: "[n]", Doc: "The id of the session's nth statement, counting back from the latest if n is negative.",
			Examples: []Example{{"LAST_QUERY_ID(100000)", "NULL"}}, Overloads: hosted(textType, integer.or(-1)),
		},
	)
	define("Metadata",
		Function{
			Name: "GET_DDL", Args: "kind, name [, qualified]", Doc: "The statements that would create an object, and all that it contains.",
			Examples:  []Example{{"GET_DDL('SEQUENCE', 'ticket')", "create or replace sequence TICKET start with 1 increment by 1 noorder;"}},
			Overloads: hosted(textType, text, text, boolean.or(false)),
		},
	)

	define("Context",
		contextText("CURRENT_TRANSACTION", "The id of the open transaction, or NULL.", "", "NULL"),
		contextText("LAST_TRANSACTION", "The id of the session's last transaction that BEGIN or AUTOCOMMIT = FALSE began, or NULL.", "", "NULL"),
		Function{
			Name: "SYSTEM$ABORT_TRANSACTION", Args: "id", Doc: "Rolls back one of the user's transactions that is between statements.",
			Examples:  []Example{{"SYSTEM$ABORT_TRANSACTION(7)", "Could not abort txn: 7"}},
			Overloads: acting(integer),
		},
	)
}
