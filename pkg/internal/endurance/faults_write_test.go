package endurance

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// model is what a table (id, n) must hold.
type model map[int]int

func (m model) String() string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(m)) {
		rows = append(rows, fmt.Sprint(id, " | ", m[id]))
	}
	return strings.Join(rows, "; ")
}

// after returns a step's statement, and the rows that it leaves. None but the DELETE gives the same rows if it is applied twice.
func (m model) after(table string, step int) (string, model) {
	next := maps.Clone(m)
	switch step % 4 {
	case 0:
		next[step], next[step+1] = 0, 0
		return fmt.Sprintf("INSERT INTO %s VALUES (%d, 0), (%d, 0)", table, step, step+1), next
	case 1:
		for id := range next {
			next[id] += 1 - id%2
		}
		return "UPDATE " + table + " SET n = n + 1 WHERE id % 2 = 0", next
	case 2:
		next[step-2] += 10
		next[step] += 10
		return fmt.Sprintf(`MERGE INTO %s USING (SELECT $1 k FROM VALUES (%d), (%d)) ON id = k
			WHEN MATCHED THEN UPDATE SET n = n + 10 WHEN NOT MATCHED THEN INSERT VALUES (k, 10)`, table, step-2, step), next
	}
	delete(next, step-2)
	return fmt.Sprintf("DELETE FROM %s WHERE id = %d", table, step-2), next
}

// faultyWriter changes one table, and follows what each statement's answer says of it.
type faultyWriter struct {
	*session
	table  string
	remote bool
	rows   model
}

func isClear(err error) bool {
	var r refusal
	return errors.As(err, &r) && slices.ContainsFunc([]sqlerr.Code{sqlerr.CatalogAccess, sqlerr.StorageAccess, sqlerr.OAuthFailed, sqlerr.CommitRefused},
		func(code sqlerr.Code) bool { return code.String() == r.code })
}

func (w *faultyWriter) read() (rows string, err error) {
	statements := []string{"SELECT id, n FROM " + w.table + " ORDER BY id"}
	if w.remote {
		statements = slices.Insert(statements, 0, "ALTER ICEBERG TABLE "+w.table+" REFRESH")
	}
	const tries = 20
	for range tries {
		if rows, err = w.try(statements...); !isClear(err) {
			break
		}
	}
	return rows, err
}

// write reports whether the step's statement succeeded.
func (w *faultyWriter) write(step int) bool {
	statement, next := w.rows.after(w.table, step)
	_, err := w.try(statement)
	rows, failure := w.read()
	assert.NoError(w.t, failure)
	var r refusal
	if unknown := errors.As(err, &r) && r.code == sqlerr.CommitUnknown.String(); err == nil || unknown && rows == next.String() {
		w.rows = next
	} else {
		assert.True(w.t, unknown || isClear(err), err)
	}
	assert.Equal(w.t, w.rows.String(), rows, "after %s, which gave %v", statement, err)
	return err == nil
}

func TestFaultsOnThirtyPercentOfAWritersRequests(t *testing.T) {
	t.Parallel()
	const writerCount, steps = 12, 8
	p := startProxied(t, time.Second)
	s := login(t, p.url)
	s.run(slices.Concat(mount("rest", p.catalogURI), mount("direct", ownCatalog), mountFiles("store"))...)
	writers := make([]*faultyWriter, writerCount)
	for i := range writers {
		options := []string{inCatalog, inCatalog + " ICEBERG_VERSION = 3", inCatalog + " ICEBERG_MERGE_ON_READ_BEHAVIOR = DISABLED", inAccount}[i%4]
		writers[i] = &faultyWriter{session: login(t, p.url), table: fmt.Sprint("t", i), remote: options != inAccount, rows: model{}}
		s.run("CREATE ICEBERG TABLE " + writers[i].table + " (id INT, n INT) " + options)
	}

	kinds := append(slices.Collect(maps.Values(faults)), afterwards(faults["500"]), afterwards(faults["503"]), afterwards(reset), afterwards(silence))
	var requests, injected, unheardCommits, succeeded atomic.Int64
	p.inject(func(service string) fault {
		if requests.Add(1); rand.Float64() >= 0.3 {
			return nil
		}
		injected.Add(1)
		return func(w http.ResponseWriter, r *http.Request, forward forwarder) {
			kinds[rand.N(len(kinds))](w, r, func() *httptest.ResponseRecorder {
				reply := forward()
				if service == "catalog" && r.Method == http.MethodPost && reply.Code == http.StatusOK {
					unheardCommits.Add(1)
				}
				return reply
			})
		}
	})
	var all sync.WaitGroup
	for _, w := range writers {
		all.Go(func() {
			for step := range steps {
				if w.write(step) {
					succeeded.Add(1)
				}
			}
		})
	}
	all.Wait()
	t.Logf("%d of %d requests met a fault; %d commits were made and their replies lost; %d of %d statements succeeded",
		injected.Load(), requests.Load(), unheardCommits.Load(), succeeded.Load(), writerCount*steps)
	assert.Positive(t, unheardCommits.Load())
	assert.Greater(t, succeeded.Load(), int64(writerCount*steps/4))

	// Another integration shares no cached file, and so finds any that was wrongly deleted.
	p.inject(func(string) fault { return nil })
	for _, w := range writers {
		if w.remote {
			s.run("CREATE OR REPLACE ICEBERG TABLE again CATALOG = direct CATALOG_TABLE_NAME = '" + w.table + "'")
			require.NoError(t, s.check("SELECT id, n FROM again ORDER BY id", w.rows.String()))
		}
	}
}
