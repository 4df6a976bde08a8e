package endurance

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 3, "rounds of kill -9")

// A writer takes one part of the server's state from step n-1 to step n in one commit.
// After a crash the part must be wholly at the last acknowledged step, or at the one after.
type writer struct {
	name  string
	setUp []string
	write func(s *session, l lake, n int) error
	// read returns the step, and fails the test if the state is not wholly that step's.
	read func(s *session, l lake) int
	// cycle, if set, is the number of steps after which the state repeats.
	cycle int
}

// statements is a write in SQL, where each # stands for the step.
func statements(list ...string) func(*session, lake, int) error {
	return func(s *session, _ lake, n int) error {
		for _, statement := range list {
			if _, err := s.try(strings.ReplaceAll(statement, "#", strconv.Itoa(n))); err != nil {
				return err
			}
		}
		return nil
	}
}

// agreeing is a read of queries whose cells must all be the step.
func agreeing(queries ...string) func(*session, lake) int {
	return func(s *session, _ lake) int {
		var cells []string
		for _, query := range queries {
			cells = append(cells, strings.Split(s.run(query), " | ")...)
		}
		for _, cell := range cells {
			require.Equal(s.t, cells[0], cell, "%v gave %v", queries, cells)
		}
		return number(s.t, cells[0])
	}
}

func number(t testing.TB, text string) int {
	n, err := strconv.Atoi(text)
	require.NoError(t, err)
	return n
}

func objectAt(n int) string { return strings.Repeat(fmt.Sprintf("%07d\n", n), 40_000) }

// The options of a managed Iceberg table, and of one in the lake's catalog. They need mountFiles("store") and mount("rest").
const inAccount, inCatalog = "CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = store", "CATALOG = rest"

// unloadEightFiles has rows that are wide enough for each to fill a file.
func unloadEightFiles(stage, step string) string {
	return "COPY INTO @" + stage + " FROM (SELECT " + step + ", REPEAT('x', 70000) FROM TABLE(GENERATOR(ROWCOUNT => 8))) " +
		"MAX_FILE_SIZE = 1 OVERWRITE = TRUE FILE_FORMAT = (COMPRESSION = NONE)"
}

// loader adds a file to a stage and loads the whole stage, so that only the load history keeps each step to one row.
func loader(table, definition string, inTransaction bool) writer {
	load := []string{"COPY INTO " + table + " FROM @" + table}
	if inTransaction {
		load = []string{"BEGIN", load[0], "COMMIT"}
	}
	unload := "COPY INTO @" + table + "/#.csv FROM (SELECT #) SINGLE = TRUE OVERWRITE = TRUE FILE_FORMAT = (COMPRESSION = NONE)"
	return writer{
		name:  table,
		setUp: []string{"CREATE STAGE " + table, "CREATE " + definition},
		write: statements(append([]string{unload}, load...)...),
		read: func(s *session, l lake) int {
			if strings.HasSuffix(definition, inCatalog) {
				s.run("ALTER ICEBERG TABLE " + table + " REFRESH")
			}
			return agreeing("SELECT COUNT(*), ZEROIFNULL(MAX(n)) FROM "+table,
				"SELECT COUNT(*) FROM INFORMATION_SCHEMA.LOAD_HISTORY WHERE table_name ILIKE '"+table+"'")(s, l)
		},
	}
}

func writers(t *testing.T) []writer {
	rows := summaryAt(t, "main")
	cached := func(n int) string { return fmt.Sprint("cached", n) }
	return []writer{{
		name:  "appends",
		setUp: []string{"CREATE TABLE events (id INT AUTOINCREMENT, n INT)"},
		write: statements("INSERT INTO events (n) SELECT # FROM TABLE(GENERATOR(ROWCOUNT => 50))"),
		read:  agreeing("SELECT ZEROIFNULL(MAX(n)), CEIL(COUNT(*) / 50), FLOOR(COUNT(DISTINCT id) / 50) FROM events"),
	}, {
		// These are large enough for kills to fall inside checkpoints.
		name:  "rewrites",
		setUp: []string{"CREATE TABLE padded AS SELECT SEQ4() id, 0::INT n, ''::VARCHAR pad FROM TABLE(GENERATOR(ROWCOUNT => 20000))"},
		write: statements("UPDATE padded SET n = #, pad = REPEAT(id + #, 30)"),
		read:  agreeing("SELECT MIN(n), MAX(n), FLOOR(SUM(IFF(n = 0 OR pad = REPEAT(id + n, 30), n, 0)) / 20000) FROM padded"),
	}, {
		name:  "transactions",
		setUp: []string{"CREATE TABLE balance AS SELECT 0::INT n", "CREATE TABLE ledger (n INT)", "CREATE TABLE latest AS SELECT 0::INT n"},
		write: statements("BEGIN", "MERGE INTO balance USING (SELECT 1 step) ON TRUE WHEN MATCHED THEN UPDATE SET n = n + step",
			"INSERT INTO ledger VALUES (#)", "DELETE FROM latest", "INSERT INTO latest VALUES (#)", "COMMIT"),
		read: agreeing("SELECT n FROM balance", "SELECT COUNT(*) FROM ledger", "SELECT n FROM latest"),
	}, {
		name:  "definitions",
		setUp: []string{"CREATE TABLE made COMMENT = '0' AS SELECT 0 n"},
		write: statements("CREATE OR REPLACE TEMPORARY TABLE scratch AS SELECT # n FROM TABLE(GENERATOR(ROWCOUNT => 100))",
			"CREATE OR REPLACE TABLE made COMMENT = '#' AS SELECT * FROM scratch"),
		read: agreeing("SELECT MIN(n), MAX(n) FROM made",
			"SELECT comment FROM INFORMATION_SCHEMA.TABLES WHERE table_name IN ('MADE', 'SCRATCH')"),
	}, {
		name:  "stage files",
		setUp: []string{"CREATE STAGE files", "COPY INTO @files/step FROM (SELECT 0 FROM padded) SINGLE = TRUE FILE_FORMAT = (COMPRESSION = NONE)"},
		write: statements("COPY INTO @files/step FROM (SELECT # FROM padded) SINGLE = TRUE OVERWRITE = TRUE FILE_FORMAT = (COMPRESSION = NONE)"),
		read:  agreeing("SELECT MIN($1), MAX($1), FLOOR(SUM($1::INT) / 20000) FROM @files"),
	}, {
		name:  "unloads of several files",
		setUp: []string{"CREATE STAGE parts", unloadEightFiles("parts", "0")},
		write: statements(unloadEightFiles("parts", "#")),
		read:  agreeing("SELECT MIN($1), MAX($1), FLOOR(SUM($1::INT) / 8) FROM @parts"),
	}, {
		name:  "removals",
		setUp: []string{"CREATE STAGE litter"},
		write: func(s *session, l lake, n int) error {
			if n%2 == 0 {
				return statements("REMOVE @litter")(s, l, n)
			}
			return statements(unloadEightFiles("litter", "#"))(s, l, n)
		},
		cycle: 2,
		read:  agreeing("LIST @litter ->> SELECT FLOOR(COUNT(*) / 8), CEIL(COUNT(*) / 8) FROM $1"),
	}, {
		name:  "Iceberg writes",
		setUp: append(mountFiles("store"), "CREATE ICEBERG TABLE managed "+inAccount+" AS SELECT 0::INT n FROM VALUES (1), (2)"),
		write: statements("INSERT OVERWRITE INTO managed VALUES (#), (#)"),
		read:  agreeing("SELECT MIN(n), MAX(n), CEIL(SUM(n) / 2) FROM managed"),
	}, {
		name:  "remote Iceberg writes",
		setUp: append(mount("rest", ownCatalog), "CREATE ICEBERG TABLE remote "+inCatalog+" AS SELECT 0::INT n FROM VALUES (1), (2)"),
		write: statements("UPDATE remote SET n = n + 1"),
		read:  agreeing("ALTER ICEBERG TABLE remote REFRESH ->> SELECT MIN(n), MAX(n), CEIL(SUM(n) / 2) FROM remote"),
	}, {
		name: "remote replacements",
		setUp: []string{
			"CREATE DATABASE linked LINKED_CATALOG = (CATALOG = rest ALLOWED_NAMESPACES = ('made'))", "CREATE SCHEMA linked.made",
			"CREATE ICEBERG TABLE linked.made.t COMMENT = '0' AS SELECT 0 n",
		},
		write: statements("CREATE OR REPLACE ICEBERG TABLE linked.made.t COMMENT = '#' PURGE AS SELECT # n"),
		read: agreeing("ALTER ICEBERG TABLE linked.made.t REFRESH ->> SELECT n FROM linked.made.t",
			`SHOW ICEBERG TABLES IN SCHEMA linked.made ->> SELECT "comment" FROM $1`),
	}, loader("loads", "TABLE loads (n INT)", false), loader("loads_in_transactions", "TABLE loads_in_transactions (n INT)", true),
		loader("managed_loads", "ICEBERG TABLE managed_loads (n INT) "+inAccount, false),
		loader("remote_loads", "ICEBERG TABLE remote_loads (n INT) "+inCatalog, false), {
			name: "lake objects",
			write: func(_ *session, l lake, n int) error {
				_, err := l.call("PUT /fixtures/counter", objectAt(n))
				return err
			},
			read: func(_ *session, l lake) int {
				object := l.must(t, "GET /fixtures/counter", "")
				n := number(t, object[:7])
				require.True(t, object == objectAt(n), "the object is torn")
				return n
			},
		}, {
			name: "lake commits",
			write: func(_ *session, l lake, n int) error {
				_, err := l.call("POST "+namespace+"/demo/tables/empty",
					fmt.Sprintf(`{"requirements": [], "updates": [{"action": "set-properties", "updates": {"step": "%d"}}]}`, n))
				return err
			},
			read: func(_ *session, l lake) int {
				var table struct {
					Metadata struct{ Properties struct{ Step string } }
				}
				require.NoError(t, json.Unmarshal([]byte(l.must(t, "GET "+namespace+"/demo/tables/empty", "")), &table))
				return number(t, "0"+table.Metadata.Properties.Step)
			},
		}, {
			// Each step fills the cache anew, and the read goes through what the kill left there.
			name:  "cache",
			setUp: mountFiles(cached(0)),
			write: func(s *session, _ lake, n int) error {
				if _, err := s.try(mountFiles(cached(n))...); err != nil {
					return err
				}
				return s.check(summary(cached(n)), rows)
			},
			read: func(s *session, _ lake) int {
				n := number(t, s.run("SELECT COUNT(*) - 1 FROM INFORMATION_SCHEMA.TABLES WHERE table_name LIKE 'CACHED%'"))
				s.expect(summary(cached(n)), rows)
				return n
			},
		}}
}

func TestKillLosesNothing(t *testing.T) {
	t.Parallel()
	dir, writers := t.TempDir(), writers(t)
	p := startProcess(t, dir)
	p.lake.stock(t, "deletes", "empty")
	p.lake.must(t, "PUT /fixtures/counter", objectAt(0))
	for _, w := range writers {
		login(t, p.url).run(w.setUp...)
	}
	steps := make([]int, len(writers))
	for round := range *kills {
		writeUntilKilled(t, p, writers, steps)
		if round%3 == 1 {
			// Recovery itself must survive a crash.
			recovering := spawn(t, dir)
			time.Sleep(rand.N(500 * time.Millisecond))
			recovering.kill()
		}
		p = startProcess(t, dir)
		s := login(t, p.url)
		for i, w := range writers {
			found := w.read(s, p.lake)
			if w.cycle > 0 {
				found = steps[i] + (found+w.cycle-steps[i]%w.cycle)%w.cycle
			}
			require.Contains(t, []int{steps[i], steps[i] + 1}, found, "%s, in round %d", w.name, round)
			steps[i] = found
		}
	}
	for i, w := range writers {
		t.Logf("%s: %d commits", w.name, steps[i])
	}
}

// writeUntilKilled kills the server at a random moment after each writer has had a commit acknowledged.
func writeUntilKilled(t *testing.T, p *process, writers []writer, steps []int) {
	var begun, ended sync.WaitGroup
	for i, w := range writers {
		s := login(t, p.url)
		begun.Add(1)
		ended.Go(func() {
			begin := sync.OnceFunc(begun.Done)
			defer begin()
			for {
				if err := w.write(s, p.lake, steps[i]+1); err != nil {
					assert.False(t, errors.As(err, new(refusal)) || errors.As(err, new(wrongRows)), "%s: %v", w.name, err)
					return
				}
				steps[i]++
				begin()
			}
		})
	}
	begun.Wait()
	time.Sleep(rand.N(500 * time.Millisecond))
	p.kill()
	ended.Wait()
}
