package endurance

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
)

func TestFullDiskFailsEachWriteUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startProcess(t, dir)
	p.lake.stock(t, "deletes")
	p.lake.must(t, "PUT /fixtures/object", "old")
	s := login(t, p.url)
	s.run("CREATE TABLE t AS SELECT 1::INT n", "CREATE STAGE files", unloadEightFiles("~", "1"))
	s.run(mountFiles("remote")...)
	const large = "SELECT UUID_STRING() FROM TABLE(GENERATOR(ROWCOUNT => 50000))"
	const unload = "COPY INTO @files FROM (" + large + ")"
	const createNamespace = `{"namespace": ["more"]}`

	p.limitFiles(16)
	s.fails("INSERT INTO t VALUES (2)", sqlerr.StorageFailed, "disk is full")
	s.fails("CREATE TABLE u (n INT)", sqlerr.StorageFailed, "disk is full")
	s.fails(large, sqlerr.StorageFailed, "could not be kept on the server's disk")
	s.fails(unload, sqlerr.StorageFailed, "")
	s.expect("LIST @files", "")
	s.expect("REMOVE @~ ->> SELECT COUNT(*) FROM $1", "8")
	s.expect("LIST @~", "")
	s.fails(summary("remote"), sqlerr.StorageAccess, "Cannot use the disk cache")
	_, err := p.lake.call("PUT /fixtures/object", objectAt(1))
	require.ErrorAs(t, err, new(refusal))
	_, err = p.lake.call("POST "+namespace, createNamespace)
	require.ErrorAs(t, err, new(refusal))
	s.expect("SELECT n FROM t", "1")
	require.Equal(t, "old", p.lake.must(t, "GET /fixtures/object", ""))

	p.limitFiles(unlimited)
	s.run("INSERT INTO t VALUES (3)", "CREATE TABLE u (n INT)", large, unload)
	s.expect(summary("remote"), summaryAt(t, "main"))
	p.lake.must(t, "POST "+namespace, createNamespace)
	p.kill()
	login(t, startProcess(t, dir).url).expect("SELECT n FROM t UNION ALL SELECT n FROM u ORDER BY 1", "1; 3")
}

const (
	// checkpointRoom holds the engine's log, but not its main file after a second checkpoint.
	checkpointRoom = 20 << 20
	// insertMegabyte adds 1,000 rows that do not compress.
	insertMegabyte = "INSERT INTO t SELECT RANDSTR(1000, RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 1000))"
	mostInserts    = 100
)

// After a failed checkpoint the engine does nothing until it is reopened.
func TestFullDiskDuringACheckpoint(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startProcess(t, dir)
	s, bystander := login(t, p.url), login(t, p.url)
	s.run("CREATE TABLE t (pad VARCHAR)", "CREATE TABLE kept AS SELECT 1::INT n")
	bystander.run("BEGIN", "DELETE FROM kept")

	p.limitFiles(checkpointRoom)
	inserts := 0
	for tries := 0; tries < mostInserts && bystander.check("SELECT 1", "1") == nil; tries++ {
		if err := s.check(insertMegabyte, "1000"); err == nil {
			inserts++
		} else {
			requireRefusal(t, err, sqlerr.StorageFailed, "disk")
		}
	}
	s.expect("SELECT COUNT(*) FROM t", fmt.Sprint(1000*inserts))
	bystander.fails("SELECT * FROM kept", sqlerr.TransactionAborted, "failed write")
	bystander.fails("COMMIT", sqlerr.TransactionAborted, "failed write")

	p.limitFiles(unlimited)
	bystander.run("ROLLBACK", "INSERT INTO t VALUES ('room')")
	p.kill()
	login(t, startProcess(t, dir).url).expect("SELECT COUNT(*), (SELECT n FROM kept) FROM t", fmt.Sprint(1000*inserts+1, " | 1"))
}

func TestFullDiskKeepsJustWhatItAcknowledged(t *testing.T) {
	t.Parallel()
	p := startProcess(t, t.TempDir())
	s := login(t, p.url)
	s.run("CREATE TABLE t (pad VARCHAR)")
	p.limitFiles(checkpointRoom)
	const sessions = 4
	var inserts atomic.Int64
	failures := make(chan error, sessions)
	for range sessions {
		s := login(t, p.url)
		go func() {
			err := s.check(insertMegabyte, "1000")
			for err == nil && inserts.Add(1) < mostInserts {
				err = s.check(insertMegabyte, "1000")
			}
			failures <- err
		}()
	}
	for range sessions {
		requireRefusal(t, <-failures, sqlerr.StorageFailed, "disk")
	}
	// Reopening may itself need room.
	p.limitFiles(unlimited)
	s.expect("SELECT COUNT(*) FROM t", fmt.Sprint(1000*inserts.Load()))
}
