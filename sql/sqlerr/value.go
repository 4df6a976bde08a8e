package sqlerr

// Failures of a running statement.
var (
	NumberTextInvalid = execution(100038, "22018")
	NumberOutOfRange  = execution(100039, "22003")
	TimestampInvalid  = execution(100035, "22007")
	BooleanInvalid    = execution(100037, "22018")
	DateInvalid       = execution(100040, "22007")
	NumberOverflow    = execution(100046, "22003")
	DivisionByZero    = execution(100051, "22012")
	JSONInvalid       = execution(100069, "22P02")
	VariantCastFailed = execution(100071, "22000")
	NullNotAllowed    = execution(100072, "22000")
	StringTooLong     = execution(100078, "22000")
	DuplicateMergeRow = execution(100090, "42P18")
	XMLInvalid        = execution(100100, "22P02")
	NotAnArray        = execution(100107, "22000")
	TimeInvalid       = execution(100108, "22007")
	SubqueryTooLong   = execution(90150, "22000")
	// InvalidArgument is a bad value whose own number Snowflake does not document.
	InvalidArgument = execution(100000, "22023")
)

// Failures of reading and converting values.
var (
	UnknownTimeZone     = execution(100094, "22009")
	DateTimeUnparsable  = execution(100096, "22007")
	BinaryInvalid       = execution(100115, "22000")
	NumberUnparsable    = execution(100140, "22007")
	FormatInvalid       = execution(100000, "22007")
	IntervalInvalid     = execution(100000, "22006")
	IntervalOverflow    = execution(100000, "22015")
	UUIDInvalid         = execution(100000, "22018")
	DateTimeOverflow    = execution(100000, "22008")
	StructureMismatch   = execution(220000, "22000")
	InvalidDateTimePart = compilation(2151, "22023")
)
