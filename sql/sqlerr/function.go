package sqlerr

// Failures of the string, numeric and semi-structured functions.
var (
	ExtractionPath     = compilation(1852, "22023")
	ObjectKeyType      = compilation(2270, "22000")
	CollationClash     = compilation(2322, "42846")
	NoSuchField        = compilation(93201, "23001")
	FieldExists        = compilation(93202, "23001")
	FloatInvalid       = execution(100044, "22012")
	RegexpInvalid      = execution(100048, "2201B")
	ParameterInvalid   = execution(100050, "22023")
	DuplicateKey       = execution(100103, "22000")
	URLInvalid         = execution(100139, "22000")
	DecompressionError = execution(100195, "22000")
	DecryptionFailed   = execution(100311, "22023")
	LengthsDiffer      = execution(100544, "22026")
	KeyArrayLength     = execution(215001, "22000")
	KeyArrayType       = execution(215002, "22000")
)
