package endurance

// These test an interrupted statement among other statements and other writers.

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// startWithTable has the linked table lake.demo.t, whose one row is 1.
func startWithTable(t *testing.T) *interruptible {
	i := startInterruptible(t)
	i.linkREST()
	i.run("CREATE ICEBERG TABLE lake.demo.t AS SELECT 1 AS n")
	return i
}

const replaceTable, sumTable = "CREATE OR REPLACE ICEBERG TABLE lake.demo.t PURGE AS SELECT 2 AS n", "SELECT SUM(n) FROM lake.demo.t"

// interrupt runs a statement during an outage of some requests, which goes on.
func (i *interruptible) interrupt(down func(*http.Request) bool, statement string) {
	i.t.Helper()
	i.outside.failWhen(down, outage)
	i.fails(statement, sqlerr.CommitUnknown, "go on trying")
}

// during runs a statement, and calls meanwhile before the first of its requests that matches.
func (i *interruptible) during(matches func(*http.Request) bool, statement string, meanwhile func()) {
	once := sync.OnceFunc(meanwhile)
	i.outside.failWhen(matches, func(w http.ResponseWriter, _ *http.Request, forward forwarder) {
		once()
		relay(w, forward())
	})
	i.run(statement)
	once()
}

func TestResumedWorkSparesWhatOthersHaveWrittenSince(t *testing.T) {
	i := startInterruptible(t)
	i.linkREST()
	other := login(t, i.outside.url)
	other.run(mount("rest", ownCatalog)...)
	write := func(table string) {
		other.run("CREATE ICEBERG TABLE "+table+" CATALOG = rest CATALOG_TABLE_NAME = '"+table+"'", "INSERT INTO "+table+" VALUES (5)")
	}
	for _, c := range []struct {
		table, statement string
		// change is the one at which the server is killed.
		change int64
		want   string
	}{
		{"dropped", "DROP TABLE lake.demo.dropped PURGE", 0, "6"},
		{"replaced", "CREATE OR REPLACE ICEBERG TABLE lake.demo.replaced AS SELECT 2 AS n", 0, "6"},
		{"created", "CREATE ICEBERG TABLE lake.demo.created AS SELECT 2 AS n", 1, "5"},
		{"filled", "CREATE OR REPLACE ICEBERG TABLE lake.demo.filled AS SELECT 2 AS n", 2, "7"},
	} {
		if c.table != "created" {
			i.run("CREATE ICEBERG TABLE lake.demo." + c.table + " AS SELECT 1 AS n")
		}
		require.True(t, i.killDuring(c.statement, c.change))
		write(c.table)
		i.start()
		i.settles("SELECT * FROM lake.demo."+c.table+" ->> ALTER ICEBERG TABLE lake.demo."+c.table+" REFRESH ->> SELECT SUM(n) FROM lake.demo."+c.table, c.want)
	}

	require.True(t, i.killDuring("CREATE ICEBERG TABLE lake.demo.taken AS SELECT 2 AS n", 0))
	other.run("CREATE ICEBERG TABLE taken (n INT) CATALOG = rest")
	i.start()
	i.settles("SELECT COUNT(*) FROM lake.demo.taken", "0")
}

func TestReplacementOutlastsAnOutage(t *testing.T) {
	i := startWithTable(t)
	i.run("CREATE ICEBERG TABLE lake.demo.bystander (n INT)")
	i.interrupt(func(r *http.Request) bool { return changesStorage(r) && !strings.Contains(r.URL.Path, "bystander") }, replaceTable)

	// A restart neither waits for the storage, nor shows the empty table.
	i.process.kill()
	i.start()
	i.fails("ALTER ICEBERG TABLE lake.demo.t REFRESH", sqlerr.CatalogAccess, "still replacing")
	i.fails("INSERT INTO lake.demo.t VALUES (3)", sqlerr.CatalogAccess, "still replacing")
	i.run("INSERT INTO lake.demo.bystander VALUES (1)")
	i.restore()
	i.run("INSERT INTO lake.demo.t VALUES (4)")
	i.settles("SELECT SUM(n) FROM lake.demo.t", "6")
}

func TestDiscoveryPassesOverATableThatIsBeingFilled(t *testing.T) {
	i := startInterruptible(t)
	i.linkREST()
	reader := login(t, i.url)
	var seen error
	i.during(changesStorage, "CREATE ICEBERG TABLE lake.demo.t AS SELECT 1 AS n", func() { _, seen = reader.try("SELECT * FROM lake.demo.t") })
	requireRefusal(t, seen, sqlerr.ObjectNotFound, "does not exist")
	reader.expect("SELECT * FROM lake.demo.t", "1")
}

func TestResumedDropSparesATableThatTookTheName(t *testing.T) {
	t.Parallel()
	for _, statement := range []string{"DROP TABLE lake.demo.t PURGE", replaceTable, "DROP SCHEMA lake.demo CASCADE"} {
		t.Run(statement, func(t *testing.T) {
			i := startWithTable(t)
			i.run("DROP TABLE lake.demo.deletes", "CREATE SCHEMA lake.other", "CREATE ICEBERG TABLE lake.other.older AS SELECT 7 AS n")
			require.True(t, i.killDuring(statement, 1))
			i.outside.lake.must(t, "POST /api/catalog/v1/fixtures/tables/rename",
				`{"source": {"namespace": ["other"], "name": "older"}, "destination": {"namespace": ["demo"], "name": "t"}}`)
			i.start()
			i.settles("SELECT * FROM lake.demo.t ->> ALTER ICEBERG TABLE lake.demo.t REFRESH ->> "+sumTable, "7")
		})
	}
}

func TestLaterStatementsComeAfterAnInterruptedOne(t *testing.T) {
	t.Parallel()
	const tables = `SELECT REGEXP_REPLACE(SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG('lake', 'demo'), '"namespace":"demo","name"|deletes|\\W')`
	for name, c := range map[string]struct {
		// The first statement's changes of the catalog are made, if unheard is set, and its storage is down otherwise.
		unheard      bool
		first, later string
		probe, want  string
	}{
		"drop":    {false, replaceTable, "DROP TABLE lake.demo.t", tables, ""},
		"replace": {false, replaceTable, "CREATE OR REPLACE ICEBERG TABLE lake.demo.t (n INT)", sumTable, "NULL"},
		"link again": {
			false, replaceTable, "CREATE OR REPLACE DATABASE lake LINKED_CATALOG = (CATALOG = lake) EXTERNAL_VOLUME = store",
			"ALTER ICEBERG TABLE lake.demo.t REFRESH ->> " + sumTable, "2",
		},
		"create":        {true, "DROP TABLE lake.demo.t", "CREATE ICEBERG TABLE IF NOT EXISTS lake.demo.t (n INT)", sumTable, "NULL"},
		"drop old name": {true, "ALTER ICEBERG TABLE lake.demo.t RENAME TO lake.demo.kept", "DROP TABLE IF EXISTS lake.demo.t PURGE", tables, "kept"},
	} {
		t.Run(name, func(t *testing.T) {
			i := startWithTable(t)
			if !c.unheard {
				i.interrupt(changesStorage, c.first)
			} else {
				i.onChange(1, func(w http.ResponseWriter, r *http.Request, _ forwarder) {
					i.outside.inject(func(string) fault { return outage })
					outage(w, r, nil)
				})
				i.fails(c.first, sqlerr.CommitUnknown, "go on trying")
				i.restore()
			}
			i.run(c.later)
			i.restore()
			i.settles(c.probe, c.want)
		})
	}
}

func TestInterruptedCreateLeavesTheTableThatItWasToReplace(t *testing.T) {
	i := startWithTable(t)
	i.run("CREATE DATABASE d", "CREATE TABLE u AS SELECT 1 AS n")
	const create = "CREATE OR REPLACE ICEBERG TABLE u CATALOG = lake EXTERNAL_VOLUME = store CATALOG_NAMESPACE = 'demo' AS SELECT * FROM u"
	i.interrupt(func(r *http.Request) bool { return changesStorage(r) || r.Method == http.MethodDelete }, create)
	i.run("INSERT INTO u VALUES (2)")
	i.restore()
	i.run(create)
	i.expect("SELECT SUM(n) FROM u", "3")
}

func TestErrorsSayWhatBecameOfACreate(t *testing.T) {
	i := startWithTable(t)
	i.outside.failWhen(func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/tables/u")
	}, outage)
	i.fails("CREATE ICEBERG TABLE lake.demo.u AS SELECT 1 AS n", sqlerr.CatalogAccess, "dropped again")
	i.fails("SELECT * FROM lake.demo.u", sqlerr.ObjectNotFound, "")

	i.run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 5")
	i.outside.failWhen(func(r *http.Request) bool { return r.Method == http.MethodPut }, func(w http.ResponseWriter, r *http.Request, _ forwarder) {
		i.restore()
		silence(w, r, nil)
	})
	i.fails(replaceTable, sqlerr.CommitUnknown, "timeout")
	i.run("ALTER SESSION UNSET STATEMENT_TIMEOUT_IN_SECONDS")
	i.settles(sumTable, "2")

	i.outside.failWhen(func(r *http.Request) bool { return changesCatalog(r) && r.Method == http.MethodPost }, status(http.StatusForbidden, ""))
	i.fails(replaceTable, sqlerr.CommitRefused, "was to replace has been dropped")
}

func TestDropThatWaitsForAReplacementDropsTheNewTable(t *testing.T) {
	i := startWithTable(t)
	other := login(t, i.url)
	var dropping sync.WaitGroup
	i.during(changesStorage, replaceTable, func() {
		dropping.Go(func() {
			_, err := other.try("DROP TABLE lake.demo.t")
			assert.NoError(t, err)
		})
		time.Sleep(200 * time.Millisecond) // for it to find the old table; the outcome is the same if it is late
	})
	dropping.Wait()
	i.fails(sumTable, sqlerr.ObjectNotFound, "")
}

func TestCreateOrReplaceTakesANameThatWasTakenMeanwhile(t *testing.T) {
	i := startWithTable(t)
	i.run("CREATE DATABASE d")
	other := login(t, i.url)
	i.during(changesStorage, "CREATE OR REPLACE ICEBERG TABLE u CATALOG = lake EXTERNAL_VOLUME = store CATALOG_NAMESPACE = 'demo' AS SELECT 1 AS n", func() {
		_, err := other.try("CREATE TABLE d.public.u (n INT)")
		assert.NoError(t, err)
	})
	i.expect("SELECT n FROM u", "1")
}

func TestRenameOntoANameThatOnlyTheAccountStillHas(t *testing.T) {
	i := startWithTable(t)
	i.run("CREATE ICEBERG TABLE lake.demo.u (n INT)")
	i.outside.lake.must(t, "DELETE "+namespace+"/demo/tables/u", "")
	i.expect("ALTER ICEBERG TABLE lake.demo.t RENAME TO lake.demo.u ->> SELECT n FROM lake.demo.u", "1")
}

func TestConcurrentConstraintsOfARemoteTableAreAllKept(t *testing.T) {
	i := startWithTable(t)
	i.run("CREATE ICEBERG TABLE lake.demo.u (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 INT)")
	var all sync.WaitGroup
	for n := range 6 {
		s := login(t, i.url)
		all.Go(func() {
			_, err := s.try(fmt.Sprintf("ALTER ICEBERG TABLE lake.demo.u ADD UNIQUE (c%d)", n))
			assert.NoError(t, err)
		})
	}
	all.Wait()
	i.expect("SHOW UNIQUE KEYS IN TABLE lake.demo.u ->> SELECT COUNT(*) FROM $1", "6")
}

func TestInterruptedUnloadHoldsItsPathsAndSparesNewerFiles(t *testing.T) {
	i := startInterruptible(t)
	i.run(outbox...)
	require.True(t, i.killDuring(unloadEightFiles("outbox/a/", "1"), 1))
	i.outside.lake.must(t, "PUT /fixtures/out/a/data_0_0_5.csv", "100,theirs\n")
	i.outside.failWhen(func(r *http.Request) bool { return r.Method == http.MethodPut }, outage)
	i.start()
	for _, statement := range []string{"SELECT $1 FROM @outbox/a/", "REMOVE @outbox"} {
		i.fails(statement, sqlerr.StorageAccess, "was interrupted there")
	}
	i.expect("LIST @outbox/b/", "")
	i.restore()
	i.expect("SELECT SUM($1) FROM @outbox/a/", "107")
}

func TestReplacementThatIsRunAgainDuringTheOutage(t *testing.T) {
	i := startWithTable(t)
	i.interrupt(changesStorage, replaceTable)
	i.fails(replaceTable, sqlerr.CommitUnknown, "go on trying")
	i.fails("INSERT INTO lake.demo.t VALUES (3)", sqlerr.CatalogAccess, "still replacing")
	i.restore()
	i.settles("ALTER ICEBERG TABLE lake.demo.t REFRESH ->> "+sumTable, "2")
}

func TestDroppingItsSchemaEndsAReplacement(t *testing.T) {
	i := startWithTable(t)
	i.interrupt(changesStorage, replaceTable)
	i.run("DROP SCHEMA lake.demo CASCADE", "CREATE SCHEMA lake.demo")
	i.restore()
	i.settles("SELECT SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG('lake', 'demo')", "[]")
}

func TestFailedCreateSparesATableThatTookItsPlace(t *testing.T) {
	i := startWithTable(t)
	other := login(t, i.outside.url)
	other.run(mount("rest", ownCatalog)...)
	replace := sync.OnceFunc(func() {
		_, err := i.outside.lake.call("DELETE "+namespace+"/demo/tables/u", "")
		assert.NoError(t, err)
		_, err = other.try("CREATE ICEBERG TABLE u (n INT) CATALOG = rest")
		assert.NoError(t, err)
	})
	i.outside.failWhen(changesStorage, func(w http.ResponseWriter, _ *http.Request, forward forwarder) {
		replace()
		relay(w, forward())
	})
	i.fails("CREATE ICEBERG TABLE lake.demo.u AS SELECT 1 AS n", sqlerr.CommitConflict, "replaced the table")
	other.expect("INSERT INTO u VALUES (5) ->> SELECT n FROM u", "5")
}

func TestStoppingTheServerLeavesAnUnloadToBeCompleted(t *testing.T) {
	t.Parallel()
	options := firn.Options{DataDir: t.TempDir(), Lake: true}
	p := startProxiedWith(t, options)
	s := login(t, p.url)
	s.run(outbox...)
	var stopping sync.WaitGroup
	stop := sync.OnceFunc(func() { stopping.Go(func() { assert.NoError(t, p.server.Close()) }) })
	p.failWhen(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "_3.csv") }, func(w http.ResponseWriter, r *http.Request, _ forwarder) {
		stop()
		silence(w, r, nil)
	})
	_, err := s.try(unloadEightFiles("outbox/a/", "1"))
	require.Error(t, err)
	stopping.Wait()
	login(t, firntest.Start(t, options).URL()).expect("SELECT SUM($1) FROM @outbox/a/", "8")
}
