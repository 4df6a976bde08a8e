package endurance

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

// A kill seldom falls between two commits of one statement. This test puts a crash there for certain: it
// copies the data directory after a statement, and tears the last commit in the copy of the engine's log.
func TestStatementWhoseLastCommitIsTorn(t *testing.T) {
	t.Parallel()
	type torn struct {
		name string
		// In these, # stands for the name. The last statement is the one that is torn.
		statements  []string
		probe, want string
	}
	const tables = "SELECT COUNT(*) FROM INFORMATION_SCHEMA.TABLES WHERE table_name ILIKE '#%'"
	const both = "SELECT n FROM #1 UNION ALL SELECT n FROM #2"
	cases := []torn{
		{"created", []string{"CREATE TABLE # AS SELECT 1 n"}, tables, "0"},
		{"replaced", []string{"CREATE TABLE # AS SELECT 1 n", "CREATE OR REPLACE TABLE # AS SELECT 2 n"}, "SELECT n FROM #", "1"},
		{"cloned", []string{"CREATE SCHEMA #", "CREATE TABLE # AS SELECT 1 n", "CREATE SCHEMA #2 CLONE #"}, tables, "1"},
		{"widened", []string{"CREATE TABLE # AS SELECT 1 n", "ALTER TABLE # ADD COLUMN m INT DEFAULT 2"}, "INSERT INTO # VALUES (2) ->> SELECT SUM(n) FROM #", "3"},
		{"fanned", []string{"CREATE TABLE #1 (n INT)", "CREATE TABLE #2 (n INT)", "INSERT ALL INTO #1 INTO #2 SELECT 1"}, both, ""},
		{"refreshed", []string{
			"CREATE TABLE #_source AS SELECT 1::INT n", "CREATE WAREHOUSE #", "CREATE DYNAMIC TABLE # TARGET_LAG = DOWNSTREAM WAREHOUSE = # AS SELECT n FROM #_source",
			"UPDATE #_source SET n = 2", "ALTER DYNAMIC TABLE # REFRESH",
		}, "SELECT n FROM #", "1"},
		{"renamed", []string{"CREATE ROLE #", "CREATE TABLE # (n INT)", "GRANT OWNERSHIP ON TABLE # TO ROLE #", "ALTER ROLE # RENAME TO other"},
			`SHOW ROLES LIKE '#' ->> SHOW TABLES LIKE '#' ->> SELECT "owner", (SELECT COUNT(*) FROM $2) FROM $1`, "RENAMED | 1"},
		{"mixed", []string{
			"CREATE TABLE #1 (n INT)", "CREATE ICEBERG TABLE #2 (n INT) " + inAccount, "BEGIN", "INSERT INTO #1 VALUES (1)", "INSERT INTO #2 VALUES (1)", "COMMIT",
		}, both, ""},
	}
	// Whether a load or a truncation was kept or not, the next COPY must leave the file's row there once.
	const load = "COPY INTO # FROM @inbox"
	for kind, create := range map[string]string{
		"native": "CREATE TABLE # (n INT)", "managed": "CREATE ICEBERG TABLE # (n INT) " + inAccount, "remote": "CREATE ICEBERG TABLE # (n INT) " + inCatalog,
	} {
		for name, statements := range map[string][]string{
			"_load": {create, load}, "_load_commit": {create, "BEGIN", load, "COMMIT"},
			"_truncate": {create, load, "TRUNCATE TABLE #"}, "_truncate_commit": {create, load, "BEGIN", "TRUNCATE TABLE #", "COMMIT"},
		} {
			cases = append(cases, torn{kind + name, statements, load + " ->> SELECT n FROM #", "7"})
		}
	}

	dir := t.TempDir()
	server := firntest.Start(t, firn.Options{DataDir: dir, Lake: true, SecretKey: secretKey})
	lake(server.LakeURL()).stock(t, "deletes")
	login(t, server.URL()).run(append(append(mountFiles("store"), mount("rest", ownCatalog)...), "CREATE STAGE inbox", "COPY INTO @inbox FROM (SELECT 7)")...)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := login(t, server.URL())
			for _, statement := range c.statements {
				s.run(strings.ReplaceAll(statement, "#", c.name))
			}
			crashed := firntest.Start(t, firn.Options{DataDir: tornCopy(t, dir), Lake: true, SecretKey: secretKey})
			login(t, crashed.URL()).expect(strings.ReplaceAll(c.probe, "#", c.name), c.want)
		})
	}
}

func tornCopy(t *testing.T, dir string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	log := filepath.Join(copied, "account.duckdb.wal")
	info, err := os.Stat(log)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(log, info.Size()-1))
	return copied
}

// Whichever comes first, the file's row and its place in the load history must stay or go together.
func TestLoadThatCommitsAsATruncationBegins(t *testing.T) {
	t.Parallel()
	server := firntest.Start(t, firn.Options{})
	loading, truncating := login(t, server.URL()), login(t, server.URL())
	loading.run("CREATE TABLE t (n INT)", "CREATE STAGE inbox", "COPY INTO @inbox FROM (SELECT 7)")
	for round := range 300 {
		truncate := []string{"TRUNCATE TABLE t"}
		if round%2 == 1 {
			truncate = []string{"BEGIN", truncate[0], "COMMIT"}
		}
		loading.run("TRUNCATE TABLE t", "BEGIN", "COPY INTO t FROM @inbox")
		var racing sync.WaitGroup
		racing.Go(func() {
			_, err := truncating.try(truncate...)
			assert.NoError(t, err)
		})
		time.Sleep(rand.N(time.Millisecond))
		loading.run("COMMIT")
		racing.Wait()
		loading.expect("COPY INTO t FROM @inbox ->> SELECT n FROM t", "7")
	}
}
