package functions

// asking is a function about the Iceberg object that its first argument names.
// It may call a catalog, so its example is one that needs no such object.
func asking(name, args, doc string, overloads ...[]Overload) Function {
	f := Function{Name: name, Args: args, Doc: doc, Examples: []Example{{name + "(NULL)", "NULL"}}, Overloads: acting(text)}
	for _, more := range overloads {
		f.Overloads = append(f.Overloads, more...)
	}
	return f
}

func init() {
	const listing = "integration [, parent [, levels]]"
	under := acting(text, text, integer.or(1))
	define("System",
		asking("SYSTEM$VERIFY_CATALOG_INTEGRATION", "integration", "Calls an integration's catalog, and reports success or the error, as JSON."),
		asking("SYSTEM$VERIFY_EXTERNAL_VOLUME", "volume", "Writes, reads, lists and deletes a small file in a volume, and reports each outcome, as JSON."),
		asking("SYSTEM$AUTO_REFRESH_STATUS", "table", "The state of an Iceberg table's automatic refresh, and its current snapshot, as JSON."),
		asking("SYSTEM$GET_ICEBERG_TABLE_INFORMATION", "table", "The metadata file that an Iceberg table was last refreshed to, as JSON."),
		asking("SYSTEM$CATALOG_LINK_STATUS", "database", "The state of a catalog-linked database's discovery, and what it failed on, as JSON."),
		asking("SYSTEM$LIST_NAMESPACES_FROM_CATALOG", listing, "A remote catalog's namespaces, as a JSON list. 0 levels means all.", under),
		asking("SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG", listing, "A remote catalog's tables, as a JSON list. 0 levels means all.", under),
		Function{
			Name: "SYSTEM$CANCEL_QUERY", Args: "id", Doc: "Stops one of the user's running statements.",
			Examples:  []Example{{"SYSTEM$CANCEL_QUERY('none')", "Identified SQL statement is not currently executing."}},
			Overloads: acting(text),
		},
		Function{
			Name: "SYSTEM$CANCEL_ALL_QUERIES", Args: "session", Doc: "Stops the running statements of one of the user's sessions.",
			Examples: []Example{{"SYSTEM$CANCEL_ALL_QUERIES(0)", "0 cancelled."}}, Overloads: acting(integer),
		},
		Function{
			Name: "SYSTEM$WAIT", Args: "amount [, unit]", Doc: "Waits for some SECONDS, or for another unit from DAYS to NANOSECONDS.",
			Examples:  []Example{{"SYSTEM$WAIT(2, 'MILLISECONDS')", "waited 2 milliseconds"}},
			Overloads: acting(integer, text.or("SECONDS")),
		},
		Function{
			Name: "SYSTEM$FIRN_EMITTED_SQL", Args: "id", Overloads: acting(text), Examples: []Example{{"SYSTEM$FIRN_EMITTED_SQL('none')", "NULL"}},
			Doc: "Firn's own: the engine's SQL for one of the user's queries, with strings masked.",
		},
		asking("SYSTEM$FIRN_SNAPSHOTS", "table", "Firn's own: an Iceberg table's snapshots, newest first, as a JSON list."),
		asking("SYSTEM$FIRN_PARTITIONS", "table", "Firn's own: the files, rows and bytes of each partition of an Iceberg table, as a JSON list."),
	)
}
