package endurance

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func TestLargeStatementsAreAnswered(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	s.run(shapeTables...)
	for _, shape := range shapes {
		s.expect(shape.sql(shape.size), shape.want)
	}
	// Beyond a length, lists and runs take other forms, which mean the same.
	rows, pairs := series(300, "(#, 'n#')", ", "), "SELECT (column1, column2) IN (%s) FROM VALUES (7, 'n7'), (7, 'n8'), (7, NULL), (0, NULL), (NULL, 'z')"
	s.expect(fmt.Sprintf(pairs, rows), "1; 0; NULL; 0; 0")
	s.expect(fmt.Sprintf(pairs, rows+", (NULL, 'n8')"), "1; NULL; NULL; NULL; 0")
	s.expect("SELECT COUNT(*) FROM numbers WHERE (n / 2, 'N' || n COLLATE 'en-ci') IN ("+series(300, "(#, 'n#0')", ", ")+", (2.5, 'n5'))", "1")
	s.expect("SELECT ARRAY_SIZE(FILTER([n, 0], x INT -> x IN ("+series(300, "#", ", ")+"))) FROM numbers WHERE n = 1", "1")
	equalities := series(300, "x.n = #0", " OR ")
	s.expect("SELECT x.n = 7 OR "+equalities+" FROM VALUES (7), (20), (21), (NULL) x (n)", "1; 1; 0; NULL")
	s.expect("SELECT x.n = NULL OR "+equalities+" OR x.n > 99 FROM VALUES (20), (21), (101) x (n)", "1; NULL; 1")
	s.expect("SELECT COUNT(*) FROM numbers x FULL JOIN numbers y ON x.n = y.n AND ("+equalities+")", "1900")
	s.expect("SELECT COUNT(*) FROM numbers x LEFT JOIN numbers y ON y.n < 0 OR "+equalities, "100900")
	s.expect("SELECT COUNT_IF("+series(300, "c = 'n#0'", " OR ")+") FROM (SELECT 'N' || n COLLATE 'en-ci' c FROM numbers)", "100")
	s.expect("SELECT COUNT(*) FROM (SELECT NULLIF(n, 1000) n FROM numbers) WHERE "+series(100, "n <> #", " AND "), "899")
	s.expect("SELECT COUNT(*) FROM ("+series(40, "SELECT n FROM numbers WHERE n > #", " INTERSECT ")+")", "960")
	s.expect("SELECT COUNT(*) FROM (SELECT n FROM numbers EXCEPT "+series(40, "SELECT #", " EXCEPT ")+")", "960")
	s.expect("WITH p0 AS (SELECT 1 k, 1 one), "+series(30, "p# (one, k) AS (SELECT *, 1 FROM p^ PIVOT (MAX(one) FOR k IN (ANY)))", ", ")+" SELECT one FROM p30", "1")
	s.expect("SELECT POSITION(UPPER(words) IN '> ' || words COLLATE 'en-ci') FROM (SELECT '"+series(20_000, "word#", " ")+"' words)", "3")
	// Among many columns, names are found by an index.
	wide := "wide2000 a JOIN (SELECT 3 c3, 2 c2, 0 z) b USING (c3) NATURAL JOIN (SELECT 0 z, 9 c9, 3 c3) c"
	s.expect("SELECT $1, $2, $3, $4, $5, c3, a.c3, b.$2, c.* FROM "+wide, "3 | 9 | 0 | 1 | 2 | 3 | 3 | 2 | 0 | 9 | 3")
	s.fails("SELECT c2 FROM "+wide, sqlerr.AmbiguousColumn, "C2")
	s.fails(`SELECT "c1" FROM `+wide, sqlerr.InvalidIdentifier, "c1")
	s.expect(`SELECT TO_JSON(PARSE_JSON('{"z": [{"b": 1, "a": {"y": 2, "x": undefined}}, {"d": 3, "c": 4}], "k": {"n": undefined}}'))`,
		`{"k":{},"z":[{"a":{"y":2},"b":1},{"c":4,"d":3}]}`)
	// What is deep in an expression still sees its own row, window and subquery.
	deep := func(core string) string { return core + strings.Repeat(" + 0", 50) }
	s.expect("SELECT COUNT(DISTINCT "+deep("RANDOM()")+") FROM numbers", "1000")
	s.expect("SELECT "+deep("SUM(n)")+" FROM numbers", "500500")
	s.expect("SELECT "+deep("SUM(n) OVER ()")+" FROM numbers LIMIT 1", "500500")
	s.expect("SELECT SUM("+deep("(SELECT MAX("+deep("i.n")+") FROM numbers i WHERE i.n = o.n)")+") FROM numbers o", "500500")
	s.expect("SELECT COUNT(*) FROM numbers a JOIN numbers b ON "+deep("a.n")+" = "+deep("b.n"), "1000")
	s.expect("SELECT SUM(IFF(n = 1, 0, "+deep("CEIL(1 / (n - 1))")+")) FROM numbers", "999")
}

// These are the large statements whose cost is not the compiler's alone.
func TestRunningIsLinear(t *testing.T) {
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	s.run("ALTER SESSION SET MULTI_STATEMENT_COUNT = 0")
	for _, shape := range []shape{
		{name: "columns with defaults", size: 250, text: "CREATE TABLE defaults@ («c# INT DEFAULT #¦, »)"},
		{name: "columns with checks", size: 250, text: "CREATE TABLE checks@ («c# INT CHECK (c# > 0)¦, »)"},
		{name: "statements in a request", size: 250, text: "«SELECT #¦; »"},
		{name: "statements in a block", size: 250, text: "BEGIN «LET x# := #;¦ » END"},
		{name: "elements of a recursive FLATTEN", size: 2000, text: "SELECT * FROM TABLE(FLATTEN({'a': ARRAY_GENERATE_RANGE(0, @)}, RECURSIVE => TRUE)) WHERE index = 7"},
		{name: "parts of collated text", size: 250, text: "SELECT ARRAY_SIZE(SPLIT('«word#¦ AND »' COLLATE 'en-ci', ' and '))"},
		{name: "levels of JSON", size: 240, text: `SELECT TYPEOF(PARSE_JSON('«{"b": "` + strings.Repeat("x", 100) + `", "a": »1«}»'))`},
	} {
		checkLinear(t, shape, func(sql string) { s.run(sql) })
	}
}

func BenchmarkLargeStatements(b *testing.B) {
	s := login(b, firntest.Start(b, firn.Options{}).URL())
	s.run(shapeTables...)
	for _, shape := range shapes {
		b.Run(fmt.Sprint(shape.size, " ", shape.name), func(b *testing.B) {
			sql := shape.sql(shape.size)
			before := cpuTime(b)
			for b.Loop() {
				s.expect(sql, shape.want)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

func TestStatementsBeyondALimitAreRefused(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	s.run(numbers)
	s.fails("SELECT '"+strings.Repeat("x", 32<<20)+"'", sqlerr.TooLarge, "the limit is 32 MiB")
	s.fails("SELECT "+nested(100_000, "(", "1", ")"), sqlerr.InvalidStatement, "nested too deeply")
	s.fails("SELECT "+series(100_000, "n", " + ")+" FROM numbers", sqlerr.InvalidStatement, "nested too deeply")
	s.fails("SELECT "+series(2100, "n", " + ")+" FROM numbers", sqlerr.InvalidStatement, "nested too deeply")
	s.fails("SELECT 1 FROM "+series(1100, "numbers t#", ", "), sqlerr.InvalidStatement, "nested too deeply")
	s.run("CREATE FUNCTION twice(x INT) RETURNS INT AS 'SELECT MAX(n + x + x) FROM numbers'")
	s.run("CREATE FUNCTION many(x INT) RETURNS INT AS '" + nested(12, "twice(", "x", ")") + "'")
	// Each of these short statements doubles at every step.
	for _, doubling := range []string{
		"SELECT SUM(n) a0, " + series(60, "a^ + a^ a#", ", ") + " FROM numbers",
		"SELECT 'xx' a0, " + series(60, "a^ || a^ a#", ", "),
		"SELECT 1 a0, " + series(60, "IFF(x.n = 1, a^, a^) a#", ", ") + " FROM numbers x JOIN numbers y ON a60 = y.n",
		"SELECT " + nested(60, "twice(", "n", ")") + " FROM numbers",
		"SELECT " + nested(5, "many(", "n", ")") + " FROM numbers",
		"SELECT " + nested(60, "(SELECT AVG(", "1", ") FROM numbers)"),
		"SELECT " + nested(40, "(WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM r WHERE n < ", "0", ") SELECT MAX(n) FROM r)"),
	} {
		s.fails(doubling, sqlerr.TooLarge, "more than 1000000 operations")
	}
	s.fails("SELECT PARSE_JSON(REPEAT('[', 1000000))", sqlerr.JSONInvalid, "deep")
	s.fails("SELECT PARSE_JSON(REPEAT('[', 1000) || REPEAT('1,', 200000) || '1' || REPEAT(']', 1000))", sqlerr.ResultTooLarge, "JSON_INDENT")
	// A value that is built, and not parsed, can be deeper than JSON may be.
	built := func(depth int) string {
		return fmt.Sprintf("REDUCE(ARRAY_GENERATE_RANGE(1, %d), [7], (a, n) -> [a])::VARIANT", depth)
	}
	s.expect("SELECT COUNT(*) FROM TABLE(FLATTEN("+built(1000)+", RECURSIVE => TRUE))", "1000")
	s.fails("SELECT COUNT(*) FROM TABLE(FLATTEN("+built(1001)+", RECURSIVE => TRUE))", sqlerr.InvalidArgument, "more than 1000 levels")
	s.run("CREATE ICEBERG TABLE deep CATALOG = 'SNOWFLAKE' ICEBERG_VERSION = 3 AS SELECT " + built(1024) + " v")
	s.fails("INSERT INTO deep SELECT "+built(1025), sqlerr.UnsupportedFeature, "more than 1024 levels")
	s.expect("SELECT LENGTH(TO_JSON(v)) FROM deep", "2049")

	s.run("CREATE PROCEDURE again() RETURNS INT AS BEGIN CALL again(); END")
	_, err := s.try("CALL again()")
	require.ErrorContains(t, err, "nested more than 100 deep")

	s.run("CREATE VIEW v0 AS SELECT 1 n")
	for i := range 100 {
		s.run(fmt.Sprintf("CREATE VIEW v%d AS SELECT n FROM v%d", i+1, i))
	}
	s.expect("SELECT n FROM v99", "1")
	s.fails("SELECT n FROM v100", sqlerr.ExpansionFailed, "nested more than 100 deep")

	// Built from the top down, each of these is small when it is created.
	for i := range 41 {
		s.run(fmt.Sprintf("CREATE VIEW twice%d AS SELECT 1 n", i))
	}
	for i := range 40 {
		s.run(fmt.Sprintf("CREATE OR REPLACE VIEW twice%d AS SELECT n FROM twice%d UNION SELECT n FROM twice%[2]d", i, i+1))
	}
	s.fails("SELECT n FROM twice0", sqlerr.ExpansionFailed, "more than 50000 times")
}

// Snowflake's limit on a VARCHAR, an ARRAY and an OBJECT is 128 MiB.
func TestNoValueGrowsBeyondTheLimit(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	// The inputs are computed from a column, so that the engine gets each call.
	s.run("CREATE TABLE sizes AS SELECT 1048576 mib", "CREATE VIEW texts AS SELECT REPEAT('a', 20000 + 0 * mib) small, REPEAT('a', 64 * mib) half, mib FROM sizes")
	s.expect("SELECT LENGTH(half || half) FROM texts", "134217728")
	for _, call := range []string{
		"REPLACE(small, 'a', small)", "REGEXP_REPLACE(small, 'a', REPEAT('b', 20000))", "SPACE(2147483648)", "LPAD('a', 2147483647)",
		"half || half || 'a'", "CONCAT_WS(',', half, half)", "REPLACE(REPEAT('a', 3 * mib), 'a', REPEAT('b', 60))",
		"REGEXP_REPLACE(REPEAT('a', 3 * mib), 'a', REPEAT('b', 60))", "HEX_ENCODE(half || 'a')", `TO_JSON(REPEAT('"', 64 * mib)::VARIANT)`,
		"[half, half]", "{'a': half, 'b': half}", "ARRAY_APPEND([half], half)", "TRANSFORM([half, 1], x -> half)",
	} {
		s.fails("SELECT "+call+" FROM texts", sqlerr.StringTooLong, "too long")
	}
	for _, call := range []string{"LISTAGG(half, ',')", "ARRAY_AGG(half)", "OBJECT_AGG(column1, half::VARIANT)", "MAX_BY(half, column1, 2)", "LISTAGG(half, ',') OVER ()"} {
		s.fails("SELECT "+call+" FROM texts, VALUES ('a'), ('b')", sqlerr.StringTooLong, "too long")
	}
	s.fails("WITH r (s) AS (SELECT 'a' UNION ALL SELECT s || s FROM r) SELECT MAX(LENGTH(s)) FROM r", sqlerr.StringTooLong, "CONCAT")
}

// The step of a recursive CTE is bound again until its types settle, so this is bound 2^40 times.
var endlessToCompile = nested(40, "WITH r (n) AS (SELECT 1 UNION ALL SELECT r.n + 0.5 FROM r, (", "SELECT 1", ")) SELECT n FROM r")

func TestGoWorkEndsAtTheTimeout(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	s.run("CREATE TABLE long AS SELECT REPEAT('a', 3e6) a, REPEAT('b', 3e6) b", "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1")
	s.fails(endlessToCompile, sqlerr.Timeout, "timeout")
	s.fails("SELECT EDITDISTANCE(a, b) FROM long", sqlerr.Timeout, "timeout")
	s.fails("SELECT EDITDISTANCE(REPEAT('a', 3e6), REPEAT('b', 3e6))", sqlerr.Timeout, "timeout")
}

// This is not parallel, since it looks for the compiler among all goroutines.
func TestCompilingEndsAtACancel(t *testing.T) {
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	compiling := func(want bool) func() error {
		return func() error {
			var stacks strings.Builder
			require.NoError(t, pprof.Lookup("goroutine").WriteTo(&stacks, 2))
			if got := strings.Contains(stacks.String(), "/sql/binder."); got != want {
				return fmt.Errorf("compiling is %t", got)
			}
			return nil
		}
	}
	r, err := s.call(http.MethodPost, "/queries/v1/query-request", map[string]any{"sqlText": endlessToCompile, "asyncExec": true})
	require.NoError(t, err)
	eventually(t, compiling(true))
	_, err = s.call(http.MethodPost, "/queries/"+r.Data.QueryID+"/abort-request", nil)
	require.NoError(t, err)
	eventually(t, compiling(false))
	_, err = s.call(http.MethodGet, r.Data.GetResultURL, nil)
	requireRefusal(t, err, sqlerr.Canceled, "canceled")
	s.expect("SELECT 1", "1")
}

func TestRequestsAreBoundedAfterDecompression(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	var mebibyte bytes.Buffer
	zipper := gzip.NewWriter(&mebibyte)
	_, err := zipper.Write(bytes.Repeat([]byte(" "), 1<<20))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	for path, limit := range map[string]int{"/session/v1/login-request": 1, "/queries/v1/query-request": 256} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+path, bytes.NewReader(bytes.Repeat(mebibyte.Bytes(), limit+1)))
		require.NoError(t, err)
		request.Header = http.Header{"Content-Encoding": {"gzip"}, "Authorization": {`Snowflake Token="` + s.token + `"`}}
		_, body, err := send(request)
		require.NoError(t, err)
		require.Contains(t, string(body), fmt.Sprintf("larger than the limit of %d MiB", limit))
	}
}

// blocked returns once a statement is running, which it does until holder's transaction ends.
func blocked(holder, waiter *session) (resultURL string) {
	holder.run("CREATE TABLE contested AS SELECT 1::INT n", "BEGIN", "UPDATE contested SET n = 2")
	r, err := waiter.call(http.MethodPost, "/queries/v1/query-request", map[string]any{"sqlText": "UPDATE contested SET n = n + 10", "asyncExec": true})
	require.NoError(waiter.t, err)
	return r.Data.GetResultURL
}

func TestSessionsAndQueriesAreBounded(t *testing.T) {
	t.Parallel()
	url := firntest.Start(t, firn.Options{MaxSessions: 2, MaxQueries: 1}).URL()
	holder, waiter := login(t, url), login(t, url)
	_, err := tryLogin(t, url, "tester", "")
	requireRefusal(t, err, sqlerr.ServerBusy, "limit of 2 sessions")
	resultURL := blocked(holder, waiter)
	holder.fails("SELECT 1", sqlerr.ServerBusy, "limit of 1 statements")

	require.NoError(t, holder.logout())
	_, err = waiter.call(http.MethodGet, resultURL, nil)
	require.NoError(t, err)
	login(t, url).expect("SELECT n FROM contested", "11")
}

func TestMemoryAndSpillAreBounded(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{MemoryLimit: 64 << 20, SpillLimit: 1 << 20}).URL())
	s.run(numbers)
	s.fails("CREATE TABLE large AS SELECT a.n * b.n * c.n * 1e20 n FROM numbers a, numbers b, numbers c WHERE c.n <= 20",
		sqlerr.OutOfMemory, "--spill-limit")
	s.fails("SELECT MAX(LENGTH(REPEAT('a', 200000 + n))) FROM numbers", sqlerr.OutOfMemory, "--memory-limit")
	s.expect("SELECT 1", "1")
}

func TestShutdownLetsRunningStatementsFinish(t *testing.T) {
	t.Parallel()
	options := firn.Options{DataDir: t.TempDir()}
	server := firntest.Start(t, options)
	holder, waiter := login(t, server.URL()), login(t, server.URL())
	resultURL := blocked(holder, waiter)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Shutdown(t.Context()) }()
	eventually(t, func() error {
		if _, err := holder.try("SELECT 1"); err == nil {
			return context.DeadlineExceeded
		}
		return nil
	})
	holder.fails("SELECT 1", sqlerr.ServerStopping, "stopping")
	probe, err := web.Get(server.URL() + "/readyz")
	require.NoError(t, err)
	require.NoError(t, probe.Body.Close())
	require.Equal(t, http.StatusServiceUnavailable, probe.StatusCode)
	_, err = tryLogin(t, server.URL(), "tester", "")
	requireRefusal(t, err, sqlerr.ServerStopping, "stopping")

	require.NoError(t, holder.logout())
	_, err = waiter.call(http.MethodGet, resultURL, nil)
	require.NoError(t, err)
	require.NoError(t, <-stopped)
	login(t, firntest.Start(t, options).URL()).expect("SELECT n FROM contested", "11")
}

func TestShutdownCancelsWhatOutlastsIt(t *testing.T) {
	t.Parallel()
	options := firn.Options{DataDir: t.TempDir()}
	server := firntest.Start(t, options)
	blocked(login(t, server.URL()), login(t, server.URL()))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.NoError(t, server.Shutdown(ctx))
	login(t, firntest.Start(t, options).URL()).expect("SELECT n FROM contested", "1")
}

func TestAbandonedSessionIsEnded(t *testing.T) {
	t.Parallel()
	url := firntest.Start(t, firn.Options{SessionTimeout: 3 * time.Second}).URL()
	gone := login(t, url)
	gone.run("CREATE SCHEMA staging", "CREATE TEMPORARY TABLE scratch (n INT)",
		"CREATE TABLE contested AS SELECT 1::INT n", "BEGIN", "UPDATE contested SET n = 2")
	s := login(t, url)
	s.run("UPDATE staging.contested SET n = n + 10")
	s.expect("SELECT n FROM staging.contested", "11")
	gone.fails("SELECT * FROM scratch", sqlerr.SessionGone, "no longer exists")
}
