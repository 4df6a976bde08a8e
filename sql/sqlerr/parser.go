package sqlerr

// Failures of the parser.
var (
	EmptyStatement = compilation(900, "42000")
	UnknownType    = compilation(2040, "42601")
	// The FIRST or LAST clause of a join.
	ReadOrderUndirected = compilation(1867, "42601")
	ReadOrderAlias      = compilation(1868, "42601")
)
