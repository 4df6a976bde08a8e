package engine

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// failure is an error in DuckDB's words, which no client may see.
type failure string

func (f failure) Error() string { return string(f) }

const outOfMemory = "The statement ran out of memory. Raise --memory-limit, or make the statement hold less at once."

// knownFailures are tried in order. A message may quote the pattern's groups,
// which capture users' values and nothing of DuckDB's.
var knownFailures = []struct {
	pattern *regexp.Regexp
	code    sqlerr.Code
	message string
}{
	{regexp.MustCompile(`^INTERRUPT Error`), sqlerr.Canceled, "SQL execution canceled"},
	{regexp.MustCompile(`^Out of Memory Error: failed to offload`), sqlerr.OutOfMemory,
		"The statement ran out of memory and of room to spill. Raise --memory-limit or --spill-limit, or make the statement hold less at once."},
	{regexp.MustCompile(`^Out of Memory Error`), sqlerr.OutOfMemory, outOfMemory},
	{regexp.MustCompile(`^[\w ]+: More than one row returned by a subquery`), sqlerr.SubqueryTooLong,
		"Single-row subquery returns more than one row."},
	{regexp.MustCompile(`^[\w ]+: Max expression depth`), sqlerr.InvalidStatement, "The statement is nested too deeply."},
	{regexp.MustCompile(`^Not implemented Error: AsOf joins are not supported in recursive`), sqlerr.UnsupportedFeature,
		"Unsupported feature 'ASOF JOIN in a recursive CTE'."},
	{regexp.MustCompile(`^(?:Binder|Not implemented) Error: [^"'\n]*(?i:correlated)`), sqlerr.SubqueryUnsupported,
		"Unsupported subquery type cannot be evaluated"},
	{regexp.MustCompile(`^Constraint Error: NOT NULL`), sqlerr.NullNotAllowed, "NULL result in a non-nullable column"},
	{regexp.MustCompile(`(?i)^(?:Conversion|Out of Range|Invalid Input) Error: [^"'\n]*\b(?:date|timestamp|interval)\b[^"'\n]*(?:range|overflow)|` +
		`^(?:Conversion|Out of Range) Error: Overflow[^"'\n]*\b(?:date|timestamp|interval)`),
		sqlerr.TimestampInvalid, "Date or timestamp is out of range"},
	{regexp.MustCompile(`^Conversion Error: (?:Could not cast value|Casting value|Type \w+ with value|Failed to cast decimal value) "?(-?(?:[\d.]+(?:e[-+]?\d+)?|inf|nan))`),
		sqlerr.NumberOutOfRange, "Numeric value '$1' is out of range"},
	{regexp.MustCompile(`(?s)^Conversion Error: Could not convert string ["'](.*?)["'] to (?:DECIMAL|DOUBLE|U?INT\d+)`),
		sqlerr.NumberTextInvalid, "Numeric value '$1' is not recognized"},
	{regexp.MustCompile(`(?i)^(?:Out of Range|Conversion|Invalid Input) Error: (?:[^"'\n]*overflow|[^"'\n]* is out of range)`),
		sqlerr.NumberOverflow, "Number out of representable range"},
	{regexp.MustCompile(`^Out of Range Error: (?:cannot take|input value)`), sqlerr.InvalidArgument,
		"Invalid floating point operation: an argument is outside the function's domain"},
	{regexp.MustCompile(`^(?:Invalid Input|Binder) Error: (?:Pattern failed to parse: )?((?:missing [\])]|unexpected \)|trailing \\|` +
		`invalid (?:escape sequence|character class|repetition|perl operator|named capture)|no argument for repetition|bad repetition|pattern too large).*)`),
		sqlerr.RegexpInvalid, "Invalid regular expression: $1"},
	{regexp.MustCompile(`^Transaction\w* Error: .*(?i:conflict|altered|modified)`), sqlerr.WriteConflict,
		"The statement was aborted because another one changed the same table. Run it again."},
	{regexp.MustCompile(`(?i)^[\w ]+: .*(?:no space left|file too large|quota exceeded)`), sqlerr.StorageFailed, "The server's disk is full."},
	{regexp.MustCompile(`(?s)^(?:FATAL|Transaction\w*) Error.*(?:checkpoint|IO Error|Could not write)`), sqlerr.StorageFailed, recovering},
	{regexp.MustCompile(`^IO Error: (?:No files found|Cannot open file)`), sqlerr.StorageFailed, "A data file of the statement is missing or cannot be opened."},
	{regexp.MustCompile(`(?i)^(?:Invalid Input |IO |Invalid |Serialization )?Error: .*(?:parquet file|magic bytes|TProtocolException|thrift|decompress|` +
		`out of buffer|read enough bytes|gzip stream|don't know what type|footer|corrupt|page (?:size|header)|failed to read file)`),
		sqlerr.ParquetInvalid, "Error parsing the parquet file: it is damaged, or is not Parquet."},
	{regexp.MustCompile(`^IO Error`), sqlerr.StorageFailed, "The server could not read or write one of its files."},
	{regexp.MustCompile(`^Permission Error`), sqlerr.StorageFailed, "The statement needs a file outside the server's folders."},
}

// translate is the one place where DuckDB's errors become Snowflake's.
func (e *Engine) translate(ctx context.Context, sql string, err error) error {
	var f failure
	if !errors.As(err, &f) {
		return err
	}
	text := string(f)
	e.noteFailure(text)
	if ctx.Err() != nil {
		return ended(ctx)
	}
	if own := lower.DecodeError(text); own != nil {
		return own
	}
	e.logFailure(ctx, text, sql)
	for _, known := range knownFailures {
		if match := known.pattern.FindStringSubmatchIndex(text); match != nil {
			return known.code.New("%s", known.pattern.ExpandString(nil, known.message, text, match))
		}
	}
	return internalError()
}

// quotation is all from the first quote in one of DuckDB's messages to the last.
var quotation = regexp.MustCompile(`(?s)['"](?:.*['"]|.*)`)

// logFailure leaves out every string, since any may be a secret.
func (e *Engine) logFailure(ctx context.Context, text, sql string) {
	if e.log.Enabled(ctx, slog.LevelDebug) {
		text, _, _ = strings.Cut(text, "\n\nLINE ")
		querylog.In(ctx, e.log).Debug("engine error", "error", quotation.ReplaceAllString(text, "…"), "sql", duckdb.MaskStrings(sql, func(string) bool { return false }))
	}
}

func internalError() *sqlerr.Error {
	return sqlerr.Internal.New("SQL execution internal error: Firn could not run this statement. The server's debug log has the cause.")
}

// ended returns the reason why ctx ended.
func ended(ctx context.Context) error { return sqlerr.From(context.Cause(ctx)) }
