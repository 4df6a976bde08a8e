package sqlerr

// Failures of tables, DML and transactions.
var (
	LockTimeout         = execution(625, "57014")
	Deadlock            = execution(626, "57014")
	InvalidValuesClause = compilation(2014, "22000")
	DefaultTypeMismatch = compilation(2262, "22000")
	InvalidDefault      = compilation(2263, "22000")
	ColumnTypeFixed     = compilation(2108, "22000")
	ColumnExists        = compilation(1430, "42601")
	MissingColumnName   = compilation(2022, "42601")
	ColumnListWidth     = compilation(2026, "42601")
	CheckViolated       = execution(1185, "23514")
	TransactionScope    = execution(90232, "25000")
	TransactionLeftOpen = execution(90233, "25000")
	TransactionAborted  = execution(90234, "25000")
	SequenceOverflow    = execution(100068, "22003")
	InvalidConstraint   = compilation(1003, "42710")
	ColumnNotAdded      = execution(100000, "42601")
)

// Failures of dynamic tables.
var (
	DynamicTableNotInitialized = compilation(2741, "55000")
	RefreshInTransaction       = execution(2743, "25000")
	RefreshWarehouseMissing    = execution(2725, "57P03")
)
