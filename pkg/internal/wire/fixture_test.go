package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// manyRows takes several chunks.
const manyRows = 150_000

// fixture is a server whose sessions know a few one-word statements.
type fixture struct {
	t      *testing.T
	url    string
	server *Server
	store  *result.Store
	// waiting gets a value when a "wait" starts, which then runs until release is closed.
	waiting, release       chan struct{}
	opened, closed, writes atomic.Int64
	elapsed                atomic.Int64
}

func newFixture(t *testing.T, config Config) *fixture {
	f := &fixture{t: t, store: result.NewStore(result.StoreConfig{Dir: t.TempDir()}), waiting: make(chan struct{}, 8), release: make(chan struct{})}
	start := time.Now()
	config.Now = func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }
	config.Open, config.Results = f.open, f.store
	f.server = New(config)
	listener := httptest.NewServer(f.server)
	f.url = listener.URL
	t.Cleanup(func() {
		assert.NoError(t, f.server.Close())
		listener.Close()
		assert.Equal(t, f.opened.Load(), f.closed.Load(), "sessions left open")
	})
	return f
}

func (f *fixture) open(_ context.Context, login Login) (Session, error) {
	if login.Password == "wrong" || login.Token == "wrong" {
		return nil, sqlerr.LoginFailed.New("Incorrect username or password was specified.")
	}
	state := State{Database: login.Database, Parameters: Parameters{"TIMEZONE": "UTC"}, Settings: value.DefaultSettings()}
	maps.Copy(state.Parameters, login.Parameters)
	s := &fakeSession{fixture: f, id: f.opened.Add(1), user: cmp.Or(login.User, login.Token)}
	s.state.Store(&state)
	return s, nil
}

type fakeSession struct {
	*fixture
	id    int64
	user  string
	state atomic.Pointer[State]
}

func (s *fakeSession) ID() int64    { return s.id }
func (s *fakeSession) User() string { return s.user }
func (s *fakeSession) State() State { return *s.state.Load() }

func (s *fakeSession) Close() error {
	s.closed.Add(1)
	return nil
}

func (s *fakeSession) Execute(ctx context.Context, r Request) (*result.Result, error) {
	switch strings.Fields(r.SQL)[0] {
	case "echo":
		return echo(r.Binds), nil
	case "write":
		counts := result.Counts(result.Insert, result.Count{Name: result.Inserted, Rows: int64(max(1, len(r.Binds)))})
		if r.DescribeOnly {
			return result.FromRows(counts.Type, counts.Fields, nil), nil
		}
		s.writes.Add(1)
		return counts, nil
	case "zone":
		state := s.State()
		state.Parameters = Parameters{"TIMEZONE": strings.Fields(r.SQL)[1]}
		s.state.Store(&state)
		return result.Status(result.AlterSession, "set"), nil
	case "many":
		return s.store.Collect([]plan.Field{{Name: "N", Type: types.Of(types.Number)}}, countUp)
	case "wait":
		s.waiting <- struct{}{}
		select {
		case <-s.release:
			return result.Status(result.Select, "released"), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	case "panic":
		panic("broken")
	}
	return nil, sqlerr.Syntax.At(sqlerr.Pos{Line: 1, Col: 4}, "unexpected word")
}

// echo returns the binds as rows.
func echo(binds []Binds) *result.Result {
	var fields []plan.Field
	rows := make([][]value.Value, len(binds))
	for r, row := range binds {
		for i := range len(row) {
			bind := row[strconv.Itoa(i+1)]
			if rows[r] = append(rows[r], bind.Value); r == 0 {
				fields = append(fields, plan.Field{Name: "C" + strconv.Itoa(i), Type: bind.Typ})
			}
		}
	}
	return result.FromRows(result.Select, fields, rows)
}

func countUp(emit func(*column.Batch) error) error {
	for start := int64(0); start < manyRows; start += 1000 {
		v := column.Vector{Type: types.Of(types.Number), Len: 1000}
		for i := range int64(v.Len) {
			v.Ints = append(v.Ints, start+i)
		}
		if err := emit(&column.Batch{Len: v.Len, Columns: []column.Vector{v}}); err != nil {
			return err
		}
	}
	return nil
}

// reply is a JSON body and its HTTP status.
type reply struct {
	status int
	body   any
}

// at follows a dotted path of keys and indexes.
func (r reply) at(path string) any {
	v := r.body
	for step := range strings.SplitSeq(path, ".") {
		switch container := v.(type) {
		case map[string]any:
			v = container[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(container) {
				return nil
			}
			v = container[i]
		default:
			return nil
		}
	}
	return v
}

func (r reply) text(path string) string {
	text, _ := r.at(path).(string)
	return text
}

// send makes a GET if body is nil, and else a POST of it, as JSON unless it is bytes.
func (f *fixture) send(path, authorization string, body any, headers ...string) reply {
	method, data := http.MethodPost, []byte(nil)
	switch body := body.(type) {
	case nil:
		method = http.MethodGet
	case []byte:
		data = body
	default:
		var err error
		data, err = json.Marshal(body)
		require.NoError(f.t, err)
	}
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.url+path, bytes.NewReader(data))
	require.NoError(f.t, err)
	request.Header.Set("Authorization", authorization)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	data, err = io.ReadAll(response.Body)
	require.NoError(f.t, err)
	require.NoError(f.t, response.Body.Close())
	r := reply{status: response.StatusCode}
	if json.Valid(data) {
		require.NoError(f.t, json.Unmarshal(data, &r.body))
	}
	return r
}

func authorization(token string) string { return `Snowflake Token="` + token + `"` }

// login returns the Authorization headers of a new session.
func (f *fixture) login(user string) (session, master string) {
	r := f.send("/session/v1/login-request", "", object{"data": object{"LOGIN_NAME": user}})
	require.Equal(f.t, true, r.at("success"))
	return authorization(r.text("data.token")), authorization(r.text("data.masterToken"))
}

func (f *fixture) query(token, requestID string, body any, headers ...string) reply {
	return f.send("/queries/v1/query-request?requestId="+requestID, token, body, headers...)
}

// fails checks for the one kind of failure that no driver retries.
func (f *fixture) fails(r reply, code sqlerr.Code, message string) {
	f.t.Helper()
	assert.Equal(f.t, http.StatusOK, r.status)
	assert.Equal(f.t, false, r.at("success"))
	assert.Equal(f.t, code.String(), r.at("code"))
	assert.Equal(f.t, code.State, r.at("data.sqlState"))
	assert.Contains(f.t, r.at("message"), message)
}
