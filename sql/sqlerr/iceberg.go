package sqlerr

// Failures of Iceberg tables, their catalogs and their storage.
var (
	RemoteTableNotFound   = execution(4109, "42704")
	CatalogAccess         = execution(4140, "22000")
	ObjectInUse           = execution(4145, "22000")
	OAuthFailed           = execution(4155, "22000")
	EqualityDeletes       = execution(91968, "0A000")
	ActiveStorageLocation = execution(393926, "42601")
	TimeTravelUnavailable = execution(707, "02000")
	// StorageAccess is a file that cannot be fetched. Snowflake does not document its own number.
	StorageAccess = execution(100089, "42501")
	// CacheFull is Firn's own: the disk cache cannot hold what a query reads.
	CacheFull = execution(100089, "53100")
	// IcebergInvalid is metadata or a file that cannot be understood. Snowflake does not document its own number.
	IcebergInvalid = execution(100000, "22000")
)

// Failures of writes to Iceberg tables.
var (
	// CommitConflict is a change that lost a race, and was not applied.
	CommitConflict = execution(4185, "40001")
	// CommitRefused is any other change that a catalog is known not to have applied.
	CommitRefused = execution(4185, "22000")
	// CommitUnknown is a change that a catalog may or may not have applied.
	CommitUnknown = execution(4500, "40003")

	IcebergTimeScale     = compilation(91385, "42601")
	IcebergType          = compilation(91386, "42601")
	IcebergTransaction   = execution(91586, "42601")
	IcebergDefault       = compilation(93695, "0A000")
	PartitionWithCluster = compilation(99207, "0A000")
)
