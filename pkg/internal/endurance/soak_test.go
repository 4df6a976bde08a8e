package endurance

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

var soakTime = flag.Duration("soak", 4*time.Second, "how long the soak runs")

const (
	soakSessions = 64
	// boundedStores is the memory that the kept results and the query history may take as they fill.
	boundedStores = 96 << 20
)

// soaker is one session of the soak.
type soaker struct {
	*session
	table string
	// rows is how many the session's own table should have.
	rows int
	// versions holds what summary may give of the Iceberg table, whose snapshot keeps moving.
	versions [2]string
}

func (s *soaker) exec(statements ...string) error {
	_, err := s.try(statements...)
	return err
}

var soakSteps = []func(*soaker) error{
	func(s *soaker) error {
		s.rows = 10
		return s.exec("CREATE OR REPLACE TABLE " + s.table + " AS SELECT SEQ4() n FROM TABLE(GENERATOR(ROWCOUNT => 10))")
	},
	func(s *soaker) error {
		s.rows++
		return s.exec("INSERT INTO " + s.table + " VALUES (tickets.NEXTVAL)")
	},
	func(s *soaker) error {
		return s.exec("ALTER TABLE "+s.table+" ADD COLUMN note VARCHAR", "ALTER TABLE "+s.table+" DROP COLUMN note")
	},
	func(s *soaker) error { return s.exec("BEGIN", "DELETE FROM "+s.table, "ROLLBACK") },
	func(s *soaker) error { return s.check("SELECT COUNT(*) FROM "+s.table, fmt.Sprint(s.rows)) },
	func(s *soaker) error {
		return s.exec("BEGIN", fmt.Sprint("UPDATE accounts SET balance = balance - 1 WHERE id = ", rand.N(10)),
			fmt.Sprint("UPDATE accounts SET balance = balance + 1 WHERE id = ", rand.N(10)), "COMMIT")
	},
	func(s *soaker) error { return s.check("SELECT COUNT(*), SUM(balance) FROM balances", "10 | 0") },
	func(s *soaker) error {
		return s.exec("CREATE OR REPLACE VIEW balances AS SELECT balance FROM accounts")
	},
	func(s *soaker) error {
		return s.exec("SHOW TABLES", "SELECT COUNT(*) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))")
	},
	func(s *soaker) error { return s.exec("ALTER ICEBERG TABLE remote REFRESH") },
	func(s *soaker) error {
		rows, err := s.try(summary("remote"))
		if err == nil && rows != s.versions[0] && rows != s.versions[1] {
			return wrongRows{summary("remote"), rows, fmt.Sprint(s.versions)}
		}
		return err
	},
	func(s *soaker) error {
		return s.exec("COPY INTO @~/"+s.table+"/ FROM (SELECT id FROM accounts WHERE id < 2) PARTITION BY id::VARCHAR", "REMOVE @~/"+s.table+"/")
	},
	func(s *soaker) error {
		// One in ten is enough, since these take turns.
		if rand.N(10) > 0 {
			return nil
		}
		return s.exec("CREATE OR REPLACE ICEBERG TABLE linked.made.latest PURGE AS SELECT * FROM accounts")
	},
	func(s *soaker) (err error) {
		err = errors.Join(s.exec("CREATE TEMPORARY TABLE scratch AS SELECT * FROM accounts", "BEGIN", "DELETE FROM "+s.table), s.logout())
		if err == nil {
			s.session, err = tryLogin(s.t, s.url, "tester", "")
		}
		return err
	},
}

func TestSoak(t *testing.T) {
	dir := t.TempDir()
	server := firntest.Start(t, firn.Options{DataDir: dir, Lake: true})
	l, admin := lake(server.LakeURL()), login(t, server.URL())
	l.stock(t, "deletes")
	admin.run(mount("remote", ownCatalog)...)
	admin.run("ALTER ICEBERG TABLE remote SET AUTO_REFRESH = TRUE", "CREATE SEQUENCE tickets",
		"CREATE TABLE accounts AS SELECT SEQ4() id, 0::INT balance FROM TABLE(GENERATOR(ROWCOUNT => 10))",
		"CREATE VIEW balances AS SELECT balance FROM accounts")
	login(t, server.URL()).run("CREATE DATABASE linked LINKED_CATALOG = (CATALOG = remote ALLOWED_NAMESPACES = ('made'))", "CREATE SCHEMA made")
	versions := [2]string{summaryAt(t, olderRef), summaryAt(t, "main")}
	moves := [2]string{moveTo(t, l, olderRef), moveTo(t, l, "main")}
	commit := func(i int) error {
		_, err := l.call("POST "+namespace+"/demo/tables/deletes", moves[i%2])
		return err
	}
	// From here on the cache has every file.
	for i, version := range versions {
		require.NoError(t, commit(i))
		admin.run("ALTER ICEBERG TABLE remote REFRESH")
		admin.expect(summary("remote"), version)
	}
	soakers := make([]*soaker, soakSessions)
	for i := range soakers {
		soakers[i] = &soaker{session: login(t, server.URL()), table: fmt.Sprint("own", i), versions: versions}
		require.NoError(t, soakSteps[0](soakers[i]))
	}

	var steps atomic.Int64
	soak := func(duration time.Duration) {
		ctx, cancel := context.WithTimeout(t.Context(), duration)
		defer cancel()
		group, ctx := errgroup.WithContext(ctx)
		for _, s := range soakers {
			group.Go(func() (err error) {
				for ; err == nil && ctx.Err() == nil; steps.Add(1) {
					err = soakSteps[rand.N(len(soakSteps))](s)
				}
				return err
			})
		}
		group.Go(func() (err error) {
			for i := 0; err == nil && ctx.Err() == nil; i++ {
				err = commit(i)
				time.Sleep(500 * time.Millisecond)
			}
			return err
		})
		require.NoError(t, group.Wait())
	}
	soak(*soakTime / 4)
	warm := measure(t, dir)
	for range 3 {
		t.Logf("after %d steps: %+v", steps.Load(), measure(t, dir))
		soak(*soakTime / 4)
	}
	var last usage
	eventually(t, func() error {
		// The server keeps a few idle connections to its lake.
		const connections = 16
		if last = measure(t, dir); last.goroutines > warm.goroutines+3*connections || last.descriptors > warm.descriptors+2*connections ||
			last.files > warm.files+1 || last.heap > warm.heap+boundedStores {
			return fmt.Errorf("usage grew from %+v to %+v", warm, last)
		}
		return nil
	})
	t.Logf("after %d steps: %+v", steps.Load(), last)
}

type usage struct {
	goroutines, descriptors, files int
	heap, disk                     int64
	// peakResident includes the engine, in the system's own unit.
	peakResident int64
}

func measure(t *testing.T, dir string) (u usage) {
	web.CloseIdleConnections()
	time.Sleep(200 * time.Millisecond)
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var resources syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &resources))
	descriptors, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	u = usage{goroutines: runtime.NumGoroutine(), descriptors: len(descriptors), heap: int64(memory.HeapAlloc), peakResident: resources.Maxrss}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "lake" {
			return fs.SkipDir // Each commit there rightly adds a file.
		}
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			u.files, u.disk = u.files+1, u.disk+info.Size()
		}
		return nil
	}))
	return u
}
