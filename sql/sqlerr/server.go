package sqlerr

// Failures of the engine, of stored results and of the protocol.
// Where no driver depends on a number and Snowflake documents none, it is Firn's choice.
var (
	OutOfMemory    = execution(100082, "53200")
	StorageFailed  = execution(100089, "58030")
	ParquetInvalid = execution(100152, "22000")
	// ChecksumMismatch is a Parquet page that has been damaged since it was written.
	ChecksumMismatch = execution(100152, "XX001")
	WriteConflict    = execution(625, "40001")
	QueryNotRunning  = execution(605, "01000")
	ResultExpired    = execution(711, "02000")
	ResultTooLarge   = execution(100083, "54000")
	BindInvalid      = execution(100037, "22018")
	RequestInvalid   = execution(390142, "08P01")
)

// Failures of the session and the server.
var (
	StatementCount    = execution(8, "0A000")
	Internal          = execution(603, "XX000")
	Canceled          = execution(604, "57014")
	Timeout           = execution(630, "57014")
	NoCurrentDatabase = execution(90105, "22000")
	NoCurrentSchema   = execution(90106, "22000")
)

// Failures of logins and their tokens.
var (
	LoginFailed        = execution(390100, "08004")
	TokenInvalid       = execution(390104, "08001")
	SessionGone        = execution(390111, "08001")
	TokenExpired       = execution(390112, "08001")
	MasterTokenExpiry  = execution(390114, "08001")
	UserDisabled       = execution(390101, "08004")
	UserLocked         = execution(390102, "08004")
	JWTInvalid         = execution(390144, "08004")
	AccessTokenInvalid = execution(394400, "08004")
)

// Refusals that protect the server. The numbers are Firn's choice.
var (
	TooLarge       = execution(100084, "54000")
	ServerBusy     = execution(100085, "53400")
	ServerStopping = execution(100086, "57P01")
)
