package endurance

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

func TestAnAbandonedSessionLetsGoOfEverything(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := firntest.Start(t, firn.Options{DataDir: dir, SessionTimeout: 2 * time.Second})
	// Each session sends one request, so that a slow machine cannot make it idle too soon.
	once := func(script string) string { return login(t, server.URL()).run(script) }
	files := func(pattern string) []string {
		found, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		return found
	}
	once(`BEGIN
		CREATE TABLE t AS SELECT 1::INT n; CREATE TABLE loaded (n INT); CREATE ICEBERG TABLE berg (n INT) CATALOG = 'SNOWFLAKE';
		CREATE STAGE inbox; COPY INTO @inbox FROM (SELECT 7);
	END`)
	// The files of a temporary stage, and of a temporary table's, show from outside that those exist.
	require.Equal(t, "3", once(`BEGIN
		CREATE TEMPORARY TABLE scratch AS SELECT 1 n; COPY INTO @%scratch FROM scratch;
		CREATE TEMPORARY STAGE passing; COPY INTO @passing FROM scratch;
		BEGIN TRANSACTION; UPDATE t SET n = 100; INSERT INTO berg VALUES (1); COPY INTO loaded FROM @inbox;
		RETURN (SELECT COUNT(*) FROM (SELECT $1 FROM @%scratch UNION ALL SELECT $1 FROM @passing UNION ALL SELECT n::VARCHAR FROM berg)
			WHERE CURRENT_TRANSACTION() IS NOT NULL);
	END`))

	require.Equal(t, "2", once("BEGIN ALTER SESSION SET LOCK_TIMEOUT = 60; UPDATE t SET n = n + 1; RETURN (SELECT n FROM t); END"))
	eventually(t, func() error {
		if staged, written := files("stages/[0-9]*/*"), files("tables/*/data/*"); len(staged) != 1 || written != nil {
			return fmt.Errorf("%v and %v are left", staged, written)
		}
		return login(t, server.URL()).check("COPY INTO loaded FROM @inbox ->> SELECT n, (SELECT COUNT(*) FROM berg) FROM loaded", "7 | 0")
	})
}
