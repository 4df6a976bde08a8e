package functions

// The functions here have no overloads: the binder or the catalog computes them.

// elsewhere is a table function of that sort.
func elsewhere(name, args, doc string, example Example) Function {
	return Function{Name: name, Kind: Table, Args: args, Doc: doc, Examples: []Example{example}}
}

func queryHistory(name, selector, doc string) Function {
	return elsewhere(name, selector+"[END_TIME_RANGE_START => t] [, END_TIME_RANGE_END => t] [, RESULT_LIMIT => n]", doc+" It is in INFORMATION_SCHEMA.",
		Example{"COUNT(*) FROM TABLE(INFORMATION_SCHEMA." + name + "(RESULT_LIMIT => 1))", "1"})
}

func icebergListing(name, more, doc, columns, result string) Function {
	return elsewhere(name, "TABLE_NAME => name"+more, doc+" It is in INFORMATION_SCHEMA.",
		Example{columns + " FROM TABLE(INFORMATION_SCHEMA." + name + "('berg'))", result})
}

func init() {
	define("Table",
		elsewhere("RESULT_SCAN", "query_id", "The rows that an earlier statement returned.",
			Example{"COUNT(*) >= 0 FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))", "true"}),
		elsewhere("TO_QUERY", "sql [, name => value ...]", "The rows of a query held in a string, with values for its :name binds.",
			Example{"* FROM TABLE(TO_QUERY('SELECT UPPER(:word)', word => 'tern'))", "TERN"}),
		elsewhere("GETNEXTVAL", "sequence", "One new number from a sequence, as NEXTVAL, for each row to its left.",
			Example{"nextval > 0 FROM TABLE(GETNEXTVAL(ticket))", "true"}),
		queryHistory("QUERY_HISTORY", "", "The user's recent statements."),
		queryHistory("QUERY_HISTORY_BY_SESSION", "[SESSION_ID => id,] ", "The recent statements of one session."),
		queryHistory("QUERY_HISTORY_BY_USER", "[USER_NAME => name,] ", "The recent statements of one user."),
		queryHistory("QUERY_HISTORY_BY_WAREHOUSE", "[WAREHOUSE_NAME => name,] ", "The user's recent statements in one warehouse."),
		elsewhere("INFER_SCHEMA", "LOCATION => stage, FILE_FORMAT => name [, ...]", "The columns and types of staged files.",
			Example{"column_name FROM TABLE(INFER_SCHEMA(LOCATION => '@quay', FILE_FORMAT => 'columnar'))", "TONNES"}),
		elsewhere("COPY_HISTORY", "TABLE_NAME => name, START_TIME => t [, END_TIME => t]", "The files that COPY has loaded into a table. It is in INFORMATION_SCHEMA.",
			Example{"COUNT(*) FROM TABLE(INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => 'berg', START_TIME => CURRENT_DATE))", "0"}),
		icebergListing("ICEBERG_TABLE_FILES", " [, AT => t]", "An Iceberg table's data files.", "row_count", "1"),
		icebergListing("ICEBERG_TABLE_SNAPSHOT_REFRESH_HISTORY", "", "The snapshots that an Iceberg table has been refreshed to.", "COUNT_IF(is_current_snapshot)", "1"),
		icebergListing("GET_TABLE_VERSIONS", "", "An Iceberg table's snapshots.", "COUNT(*)", "1"),
		icebergListing("GET_TABLE_VERSION_REFS", "", "An Iceberg table's tags and branches.", "reference_name", "main"),
	)
	define("Context", Function{
		// The binder computes it along with the hierarchy.
		Name: "SYS_CONNECT_BY_PATH", Args: "x, separator", Doc: "The values from the root of a CONNECT BY hierarchy down to the row.",
		Examples: []Example{{"SYS_CONNECT_BY_PATH(n, '>') FROM VALUES (1), (2) t(n) START WITH n = 1 CONNECT BY n = PRIOR n + 1 ORDER BY n", ">1; >1>2"}},
	})
	define("Aggregate", Function{
		// The binder builds it from ARRAY_AGG and REDUCE.
		Name: "ACCUMULATE", Kind: Aggregate, Args: "x, initialize, accumulate, combine, terminate", Doc: "An aggregate of your own, from four lambda expressions.",
		Examples: []Example{{"ACCUMULATE(n, v -> v, (s, v) -> s * v, (a, b) -> a * b, s -> s + 1) FROM VALUES (2), (NULL), (7) t(n)", "15"}},
	})
}
