package endurance

// These test that one service's fault is blamed on it, and holds up only those who need it.

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// stallUntil returns a fault that reads nothing and waits, and then lets the request through. It tells of each arrival.
func stallUntil(released <-chan struct{}, arrived chan<- struct{}) fault {
	return func(w http.ResponseWriter, _ *http.Request, forward forwarder) {
		select {
		case arrived <- struct{}{}:
		case <-released:
		}
		<-released
		relay(w, forward())
	}
}

func TestATokenEndpointsRefusalIsNotTheCatalogs(t *testing.T) {
	t.Parallel()
	p := startProxied(t, 0)
	s := login(t, p.url)
	s.run(mount("rest", p.catalogURI)[0], "CREATE DATABASE lake LINKED_CATALOG = (CATALOG = rest)", "CREATE ICEBERG TABLE lake.demo.t (n INT)")
	noRealm := func(w http.ResponseWriter, _ *http.Request, _ forwarder) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		_, err := w.Write([]byte(`{"error": "no such realm"}`))
		assert.NoError(t, err)
	}
	for _, refusal := range []fault{noRealm, outage} {
		p.inject(func(service string) fault {
			return map[string]fault{"oauth": refusal, "catalog": status(http.StatusUnauthorized, "")}[service]
		})
		s.fails("ALTER ICEBERG TABLE lake.demo.t REFRESH", sqlerr.OAuthFailed, "")
		s.fails("DROP TABLE lake.demo.t", sqlerr.OAuthFailed, "")
	}
}

func TestAStalledUploadAndAnUncommonServerErrorAreRetried(t *testing.T) {
	t.Parallel()
	p := startProxied(t, 2*time.Second)
	s := login(t, p.url)
	s.run(outbox...)
	released := make(chan struct{})
	defer close(released)
	var puts atomic.Int64
	p.failWhen(func(r *http.Request) bool { return r.Method == http.MethodPut && puts.Add(1) < 3 }, func(w http.ResponseWriter, _ *http.Request, _ forwarder) {
		if puts.Load() == 1 {
			<-released
		}
		w.WriteHeader(520)
	})
	s.run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 100")
	s.expect(`COPY INTO @outbox/large FROM (SELECT REPEAT('x', 999999) FROM TABLE(GENERATOR(ROWCOUNT => 15))) FILE_FORMAT = (COMPRESSION = NONE) SINGLE = TRUE
		->> LIST @outbox ->> SELECT "size" FROM $1`, "15000000")
}

func TestAStatementTimesOutWhileAnotherWaitsForKeys(t *testing.T) {
	t.Parallel()
	p := startProxied(t, time.Hour)
	s, other, statements := login(t, p.url), login(t, p.url), mountFiles("v")
	s.run(statements[:2]...)
	released, arrived := make(chan struct{}), make(chan struct{})
	p.failWhen(func(r *http.Request) bool { return serviceOf(r) == "sts" }, stallUntil(released, arrived))
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer close(released)
	waiting.Go(func() {
		_, err := other.try(statements[2])
		assert.NoError(t, err)
	})
	<-arrived
	s.run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1")
	s.fails(statements[2], sqlerr.Timeout, "")
}

func TestStalledStorageDelaysNoOthersQuery(t *testing.T) {
	t.Parallel()
	const slots = 16
	p := startProxied(t, time.Hour)
	s, other := login(t, p.url), login(t, p.url)
	s.run(append(mount("stalled", p.catalogURI), mount("alive", ownCatalog)...)...)
	// The first query fetches the footers. The files are too large to come whole with them.
	s.run("CREATE ICEBERG TABLE slow PARTITION BY (p) CATALOG = stalled AS SELECT SEQ4() % 20 AS p, RANDSTR(100, RANDOM()) AS b FROM TABLE(GENERATOR(ROWCOUNT => 100000))",
		"SELECT SUM(p) FROM slow", "CREATE ICEBERG TABLE sound CATALOG = alive AS SELECT UUID_STRING() AS b FROM TABLE(GENERATOR(ROWCOUNT => 50000))")
	released, arrived := make(chan struct{}), make(chan struct{})
	p.failWhen(func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, ".parquet") && strings.Contains(r.URL.Path, "/slow")
	}, stallUntil(released, arrived))
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer close(released)
	waiting.Go(func() { assert.NoError(t, other.check("SELECT MAX(LENGTH(b)) FROM slow", "100")) })
	for range slots {
		<-arrived
	}
	s.run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 60")
	s.expect("SELECT MAX(LENGTH(b)) FROM sound", "36")
}
