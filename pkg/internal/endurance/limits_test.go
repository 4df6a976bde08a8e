package endurance

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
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
	s.expect("SELECT COUNT(*) FROM (SELECT NULLIF(n, 1000) n FROM numbers) WHERE "+series(100, "n <> #", " AND "), "899")
	s.expect("SELECT COUNT(*) FROM ("+series(40, "SELECT n FROM numbers WHERE n > #", " INTERSECT ")+")", "960")
	s.expect("SELECT COUNT(*) FROM (SELECT n FROM numbers EXCEPT "+series(40, "SELECT #", " EXCEPT ")+")", "960")
	s.expect("WITH p0 AS (SELECT 1 k, 1 one), "+series(30, "p# (one, k) AS (SELECT *, 1 FROM p^ PIVOT (MAX(one) FOR k IN (ANY)))", ", ")+" SELECT one FROM p30", "1")
	// What is deep in an expression still sees its own row, window and subquery.
	deep := func(core string) string { return core + strings.Repeat(" + 0", 50) }
	s.expect("SELECT COUNT(DISTINCT "+deep("RANDOM()")+") FROM numbers", "1000")
	s.expect("SELECT "+deep("SUM(n)")+" FROM numbers", "500500")
	s.expect("SELECT "+deep("SUM(n) OVER ()")+" FROM numbers LIMIT 1", "500500")
	s.expect("SELECT SUM("+deep("(SELECT MAX("+deep("i.n")+") FROM numbers i WHERE i.n = o.n)")+") FROM numbers o", "500500")
	s.expect("SELECT COUNT(*) FROM numbers a JOIN numbers b ON "+deep("a.n")+" = "+deep("b.n"), "1000")
	s.expect("SELECT SUM(IFF(n = 1, 0, "+deep("CEIL(1 / (n - 1))")+")) FROM numbers", "999")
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
	} {
		s.fails(doubling, sqlerr.TooLarge, "more than 1000000 operations")
	}
	s.fails("SELECT PARSE_JSON(REPEAT('[', 1000000))", sqlerr.JSONInvalid, "deep")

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

func TestCompilingEndsAtTheTimeout(t *testing.T) {
	t.Parallel()
	s := login(t, firntest.Start(t, firn.Options{}).URL())
	s.run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1")
	// The step of a recursive CTE is bound again until its types settle, so this is bound 2^40 times.
	s.fails(nested(40, "WITH r (n) AS (SELECT 1 UNION ALL SELECT r.n + 0.5 FROM r, (", "SELECT 1", ")) SELECT n FROM r"), sqlerr.Timeout, "timeout")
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
