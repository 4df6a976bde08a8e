package firn_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/snowflakedb/gosnowflake/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

// recorder keeps a server's whole log.
type recorder struct {
	mu    sync.Mutex
	lines bytes.Buffer
}

func (r *recorder) logger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (r *recorder) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lines.Write(line)
}

func (r *recorder) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lines.String()
}

func TestOtherSitesPagesAreTurnedAway(t *testing.T) {
	status := func(url string, headers ...string) int {
		status, body := send(t, http.MethodPost, url, "grant_type=client_credentials&client_id=a&client_secret=wrong", headers...)
		if strings.HasPrefix(body, "Firn refused") {
			return status
		}
		return 0
	}
	open := firntest.Start(t, firn.Options{Lake: true, AllowedHosts: []string{"firn"}})
	locked := firntest.Start(t, firn.Options{Lake: true, LakeSecret: "our own", InitSQL: "CREATE USER warden"})
	const login, tokens = "/session/v1/login-request", "/api/catalog/v1/oauth/tokens"
	for _, url := range []string{open.URL() + login, open.LakeURL() + tokens} {
		assert.Equal(t, http.StatusForbidden, status(url, "Origin", "https://other.test"))
		assert.Equal(t, http.StatusForbidden, status(url, "Host", "rebound.test"))
		assert.Zero(t, status(url, "Host", "firn:8484"))
		assert.Zero(t, status(url, "Host", "snowflake.localhost.localstack.cloud"))
	}
	for _, url := range []string{locked.URL() + login, locked.LakeURL() + tokens} {
		assert.Equal(t, http.StatusForbidden, status(url, "Origin", "https://other.test"))
		assert.Zero(t, status(url, "Host", "warehouse.test"))
	}
}

func TestAStartingServerIsHealthyAndNotReady(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	ctx, abandon := context.WithCancel(t.Context())
	failed := make(chan error, 1)
	go func() {
		_, err := firn.Start(ctx, firn.Options{Listen: address, InitSQL: "SELECT SYSTEM$WAIT(1, 'HOURS')"})
		failed <- err
	}()
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}, time.Minute, 10*time.Millisecond)

	status, _ := send(t, http.MethodGet, "http://"+address+"/healthz", "")
	assert.Equal(t, http.StatusOK, status)
	status, _ = send(t, http.MethodGet, "http://"+address+"/readyz", "")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	abandon()
	require.Error(t, <-failed)

	status, _ = send(t, http.MethodGet, firntest.Start(t, firn.Options{}).URL()+"/readyz", "")
	assert.Equal(t, http.StatusOK, status)
}

func TestLogsAndMetricsTellOfEachStatement(t *testing.T) {
	var log recorder
	server := firntest.Start(t, firn.Options{InitSQL: twoUsers, Log: log.logger()})
	db := login(t, server, "guest", "rope & sling")
	text(t, db, "SELECT 'private data'")
	var refusal *gosnowflake.SnowflakeError
	require.ErrorAs(t, failure(db, "SELECT private_column"), &refusal)
	require.Error(t, login(t, server, "line\nbreak", "guess").Ping())

	var miscount, fault *gosnowflake.SnowflakeError
	require.ErrorAs(t, failure(db, "SELECT (SELECT column1 FROM VALUES (1), (2))"), &fault)
	require.ErrorAs(t, failure(db, "SELECT 1; SELECT 2"), &miscount)

	records := map[string]map[string]any{}
	for line := range strings.Lines(log.String()) {
		var record map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		id, _ := record["query_id"].(string)
		records[record["msg"].(string)+id] = record
	}
	assert.Subset(t, records["statement"+refusal.QueryID], map[string]any{"user": "GUEST", "type": "SELECT", "code": "000904"})
	assert.Subset(t, records["request failed"+miscount.QueryID], map[string]any{"user": "GUEST", "code": "000008"})
	assert.Contains(t, records, "engine error"+fault.QueryID)
	assert.Subset(t, records["login"], map[string]any{"user": "GUEST"})
	assert.Subset(t, records["login refused"], map[string]any{"user": "line\nbreak", "level": "WARN", "code": "390100"})
	assert.NotContains(t, strings.ToLower(log.String()), "private")

	status, metrics := send(t, http.MethodGet, server.URL()+"/metrics", "")
	require.Equal(t, http.StatusOK, status)
	assert.Subset(t, strings.Split(metrics, "\n"), []string{
		`firn_statements_total{outcome="success",type="SELECT"} 1`, `firn_statements_total{outcome="failure",type="SELECT"} 2`,
		`firn_statement_duration_seconds_count{type="CREATE_USER"} 2`, `firn_logins_total{outcome="success"} 1`, `firn_logins_total{outcome="failure"} 1`,
		"firn_sessions 1", "firn_statements_running 0", "firn_cache_bytes 0", "firn_refresh_failures_total 0",
	})
	assert.Contains(t, metrics, "\ngo_goroutines ")
}
