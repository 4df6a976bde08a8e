package sqlerr

// ChecksumMismatch is a Parquet page that has been damaged since it was written. It shares the number of ParquetInvalid.
var ChecksumMismatch = execution(100152, "XX001")
