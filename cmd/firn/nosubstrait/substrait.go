// Package substrait stands in, through Firn's go.mod, for the module that holds
// Substrait's function definitions, and holds none.
//
// iceberg-go parses them all while it is initialised, which took half of Firn's start.
// It needs them only to filter rows in its own scans, and Firn's scans are DuckDB's.
// A program that embeds Firn gets the real module. Delete this one once iceberg-go
// loads the definitions on first use.
package substrait

import "embed"

//go:embed extensions
var extensions embed.FS

// GetSubstraitExtensionsFS is the one function that substrait-go calls.
func GetSubstraitExtensionsFS() embed.FS { return extensions }
