package wire

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// echoSession answers any statement with its binds.
type echoSession struct{}

func (echoSession) ID() int64    { return 1 }
func (echoSession) User() string { return "ECHO" }
func (echoSession) State() State { return State{Settings: value.DefaultSettings()} }
func (echoSession) Close() error { return nil }

func (echoSession) Execute(_ context.Context, r Request) (*result.Result, error) {
	if len(r.Binds) == 0 || r.Binds[0]["1"] == nil {
		return result.Status(result.Select, "no binds"), nil
	}
	return echo([]Binds{{"1": r.Binds[0]["1"]}}), nil
}

// FuzzRequestBody checks that any body gets a reply in JSON, and never an internal error.
func FuzzRequestBody(f *testing.F) {
	f.Add(`{"data": {"LOGIN_NAME": "a", "SESSION_PARAMETERS": {"TIMEZONE": "UTC", "N": 1.5}}}`)
	f.Add(`{"sqlText": "a ?; b ?", "parameters": {"MULTI_STATEMENT_COUNT": 0}, "bindings": {"1": {"type": "FIXED", "value": "1.5"}}}`)
	f.Add(`{"sqlText": "a", "bindings": {"1": {"type": "TIMESTAMP_TZ", "value": ["1700000000000000000 1500", null]}}}`)
	f.Add(`{"statement": "a", "timeout": 9, "parameters": {"date_output_format": "YY"}, "bindings": {"1": {"type": "DATE", "value": 86400000}}}`)
	f.Add(`{"requestId": "r", "sqlText": "a", "describeOnly": true, "bindings": {"1": {"type": "OBJECT", "value": "{\"k\": [1]}"}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		s := New(Config{
			Open:    func(context.Context, Login) (Session, error) { return echoSession{}, nil },
			Results: result.NewStore(result.StoreConfig{}),
		})
		defer func() { require.NoError(t, s.Close()) }()
		c, err := s.admit(echoSession{}, "", "")
		require.NoError(t, err)
		for _, path := range []string{"/queries/v1/query-request", "/queries/v1/abort-request", "/session/v1/login-request", "/api/v2/statements"} {
			request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
			if request.Header.Set("Authorization", authorization(s.sessionToken(c))); strings.HasPrefix(path, "/api") {
				request.Header.Set("Authorization", "Bearer token")
			}
			s.ServeHTTP(reply, request)
			var outcome struct{ Code string }
			require.NoError(t, json.Unmarshal(reply.Body.Bytes(), &outcome), path)
			require.NotEqual(t, sqlerr.Internal.String(), outcome.Code, "%s: %s", path, reply.Body)
		}
	})
}
