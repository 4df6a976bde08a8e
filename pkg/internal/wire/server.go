package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/mux"

	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Config is what a Server serves. Open and Results are required.
type Config struct {
	// Open checks a login and starts its session.
	Open    func(context.Context, Login) (Session, error)
	Results *result.Store
	// Stages serves the bytes of PUT and GET, at a path of a Transfer's Token and a file's name.
	Stages http.Handler
	Log    *slog.Logger

	// TokenLifetime is how long a session token works before the driver must renew it: an hour by default.
	TokenLifetime time.Duration
	// IdleTimeout ends a session that has sent and run nothing for so long: four hours by default.
	IdleTimeout time.Duration
	// Hold is how long a reply waits for its statement before it tells the client to poll: 45 seconds by default.
	Hold time.Duration
	// MaxSessions and MaxQueries bound the open sessions and the running statements.
	MaxSessions, MaxQueries int
	// Now is the clock, for tests.
	Now func() time.Time
}

// Server is the http.Handler that Snowflake's clients talk to.
type Server struct {
	config Config
	router *mux.Router
	// key signs tokens, so none outlives the process.
	key []byte
	// stopping is the parent of every statement's context.
	stopping context.Context
	stop     context.CancelCauseFunc
	// background counts the goroutines that Close waits for.
	background sync.WaitGroup
	// apiRequests is the SQL API's, whose sessions last for one request.
	apiRequests requestLog
	work        workload

	mu      sync.Mutex
	clients map[int64]*client
}

// New returns a server, which must be closed.
func New(config Config) *Server {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.TokenLifetime = cmp.Or(config.TokenLifetime, time.Hour)
	config.IdleTimeout = cmp.Or(config.IdleTimeout, 4*time.Hour)
	config.Hold = cmp.Or(config.Hold, 45*time.Second)
	config.MaxSessions, config.MaxQueries = cmp.Or(config.MaxSessions, defaultMaxSessions), cmp.Or(config.MaxQueries, defaultMaxQueries)
	if config.Now == nil {
		config.Now = time.Now
	}
	s := &Server{config: config, router: mux.NewRouter(), key: []byte(rand.Text()), clients: map[int64]*client{}}
	s.stopping, s.stop = context.WithCancelCause(context.Background())
	s.route()
	s.background.Go(s.endIdleSessions)
	return s
}

func (s *Server) route() {
	post := func(path string, h http.HandlerFunc) { s.router.Handle(path, h).Methods(http.MethodPost) }
	get := func(path string, h http.HandlerFunc) { s.router.Handle(path, h).Methods(http.MethodGet) }

	post("/queries/v1/query-request", s.inSession(s.query))
	post("/queries/v1/abort-request", s.inSession(s.abortRequest))
	post("/queries/{id}/abort-request", s.inSession(s.abortQuery))
	get("/queries/{id}/result", s.inSession(s.queryResult))
	get("/monitoring/queries/{id}", s.inSession(s.queryStatus))
	post("/firn/v1/split", s.inSession(split))
	get("/results/{key}/{chunk:[0-9]+}", s.chunk)

	post("/session/v1/login-request", s.enveloped(s.login))
	post("/session/token-request", s.enveloped(s.renew))
	post("/session/authenticator-request", s.enveloped(refuseSingleSignOn))
	post("/session/heartbeat", s.inSession(func(*client, *http.Request) (*envelope, error) { return succeeded(nil), nil }))
	post("/session", s.inSession(s.logout))
	for _, path := range []string{"/telemetry/send", "/telemetry/send/sessionless"} {
		post(path, s.enveloped(func(*http.Request) (*envelope, error) { return succeeded(nil), nil }))
	}

	post("/api/v2/statements", s.api(s.apiSubmit))
	post("/api/v2/statements/", s.api(s.apiSubmit))
	get("/api/v2/statements/{id}", s.api(s.apiStatus))
	post("/api/v2/statements/{id}/cancel", s.api(s.apiCancel))

	// Drivers retry a 405 for minutes, and a 404 never.
	s.router.MethodNotAllowedHandler = http.NotFoundHandler()
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The router would tidy the path, which here ends in a file's name.
	if prefix := "/" + stageBucket + "/"; s.config.Stages != nil && strings.HasPrefix(r.URL.Path, prefix) {
		http.StripPrefix(prefix, s.config.Stages).ServeHTTP(w, r)
		return
	}
	s.router.ServeHTTP(w, r)
}

// ErrStopped is the cause with which Close cancels statements.
var ErrStopped = fmt.Errorf("%w: the server is stopping", context.Canceled)

// Close cancels every statement, and ends every session.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop(ErrStopped)
	s.mu.Unlock()
	err := s.endSessions(func(*client) bool { return true })
	s.background.Wait()
	return err
}

// contained makes a panic in work an error of that work alone.
func contained[T any](s *Server, work func() (T, error)) (_ T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.config.Log.Error("panic in a request", "cause", cause, "stack", string(debug.Stack()))
			err = sqlerr.Internal.New("SQL execution internal error: Firn could not finish this request. The server's log has the cause.")
		}
	}()
	return work()
}
