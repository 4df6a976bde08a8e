// Package firn runs a Snowflake-compatible SQL gateway for Iceberg inside a Go program.
//
//	server, err := firn.Start(ctx, firn.Options{})
//	if err != nil {
//		return err
//	}
//	defer server.Close()
//	db, err := sql.Open("snowflake", server.DSN())
package firn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/console"
	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/pkg/internal/lake"
	"github.com/firn-sql/firn/pkg/internal/monitor"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/session"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/wire"
)

// Server is a running gateway.
type Server struct {
	options   Options
	netListen func(network, address string) (net.Listener, error)
	// dir is the data directory, which is a temporary one if the options name none.
	dir            string
	addr, lakeAddr string
	front          front
	monitor        *monitor.Monitor
	sessions       *session.Manager
	gateway        *wire.Server

	// closers undo the steps of Start, and run in reverse.
	closers []func() error
	closing sync.Once
}

// ErrInit is in the error that Start returns when InitSQL fails.
var ErrInit = errors.New("running the init script")

// Start returns a server that is ready for clients. ctx bounds the start, not the server's life.
func Start(ctx context.Context, options Options) (*Server, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	return startWith(ctx, options, net.Listen)
}

// startWith is Start with a way to listen, by which a test poses as another address.
func startWith(ctx context.Context, options Options, listen func(network, address string) (net.Listener, error)) (*Server, error) {
	s := &Server{options: options.withDefaults(), netListen: listen}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	if err := s.claimDirectory(); err != nil {
		return err
	}
	// Listening comes first so that a taken port fails the start before InitSQL changes anything.
	listener, err := s.listen(s.options.Listen)
	if err != nil {
		return err
	}
	if listener, err = s.secure(listener); err != nil {
		return err
	}
	s.addr, s.monitor, s.front.started = dialable(listener), monitor.New(s.options.Log), make(chan struct{})
	defer close(s.front.started)
	stopServing := s.serve(listener, &s.front)
	if s.options.Lake {
		if err := s.startLake(); err != nil {
			return fmt.Errorf("starting the lake: %w", err)
		}
	}
	if s.sessions, err = s.openSessions(ctx, s.options.needsSecret(listener.Addr())); err != nil {
		return err
	}
	if err := runInit(ctx, s.sessions, s.options.InitSQL); err != nil {
		return fmt.Errorf("%w: %w", ErrInit, err)
	}
	if err := s.options.checkGatewayExposure(listener.Addr(), len(s.sessions.Account.Catalog().Users())); err != nil {
		return err
	}
	// Replies end before what they read is closed, but after the gateway has stopped the running statements.
	s.onClose(stopServing)
	s.openGateway()
	return nil
}

// openGateway lets clients in.
func (s *Server) openGateway() {
	gateway := wire.New(wire.Config{
		Open: func(ctx context.Context, login wire.Login) (wire.Session, error) {
			opened, err := s.sessions.Open(ctx, login)
			if err != nil {
				return nil, err
			}
			return opened, nil
		},
		Results: s.sessions.Results, Stages: s.sessions.Stages, Log: s.options.Log,
		MaxSessions: s.options.MaxSessions, MaxQueries: s.options.MaxQueries, IdleTimeout: s.options.SessionTimeout,
	})
	s.gateway = gateway
	s.onClose(gateway.Close)
	s.monitor.Gauge("firn_sessions", "Open sessions.", func() int64 { return int64(s.sessions.Sessions()) })
	metrics, pages := s.monitor.Handler(), console.Before(gateway)
	s.front.gateway = s.guard(s.options.Listen, s.ChecksLogins, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/metrics" {
			metrics.ServeHTTP(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	}))
	s.front.readyErr = s.sessions.Account.Ping
	s.front.ready.Store(true)
}

func (s *Server) onClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *Server) claimDirectory() error {
	if s.options.DataDir == "" {
		dir, err := os.MkdirTemp("", "firn-")
		s.dir = dir
		s.onClose(func() error { return os.RemoveAll(dir) })
		return err
	}
	dir, err := account.OpenDirectory(s.options.DataDir)
	if err != nil {
		return err
	}
	s.dir = dir.Path
	s.onClose(dir.Close)
	return nil
}

func (s *Server) startLake() error {
	listener, err := s.listen(s.options.LakeListen)
	if err != nil {
		return err
	}
	if err := s.options.checkLakeExposure(listener.Addr()); err != nil {
		return err
	}
	opened, err := lake.Open(lake.Options{
		Dir: filepath.Join(s.dir, "lake"), Secret: s.options.LakeSecret, EnforceGrants: s.options.LakeEnforceGrants,
		CredentialLifetime: s.options.LakeCredentialLifetime, Logger: s.options.Log,
	})
	if err != nil {
		return err
	}
	s.onClose(opened.Close)
	s.lakeAddr = dialable(listener)
	s.serve(listener, s.guard(s.options.LakeListen, s.options.hasLakeSecret, opened))
	return nil
}

func (s *Server) openSessions(ctx context.Context, requireLogin bool) (*session.Manager, error) {
	config := engine.Config{SpillDir: filepath.Join(s.dir, "spill"), MemoryLimit: s.options.MemoryLimit, Log: s.options.Log}
	config.SpillLimit = s.options.SpillLimit
	config.Folders = []string{s.cacheDir(), s.scratchDir()}
	if s.options.DataDir != "" {
		config.File = filepath.Join(s.dir, "account.duckdb")
	}
	database, err := engine.Open(config)
	if err != nil {
		return nil, fmt.Errorf("starting the engine: %w", err)
	}
	s.onClose(database.Close)
	catalog, err := account.Open(ctx, database, s.options.secrets())
	if err != nil {
		return nil, err
	}
	intents, err := intent.Open(intent.Config{Account: catalog, Dir: filepath.Join(s.dir, "intents"), Durable: s.options.DataDir != "", Log: s.options.Log})
	if err != nil {
		return nil, fmt.Errorf("opening the files of interrupted statements: %w", err)
	}
	house, err := s.openLakehouse(catalog, intents)
	if err != nil {
		return nil, err
	}
	stages, err := stage.OpenStore(filepath.Join(s.dir, "stages"))
	if err != nil {
		return nil, fmt.Errorf("opening the stages: %w", err)
	}
	results := result.NewStore(result.StoreConfig{Dir: filepath.Join(s.dir, "results"), Log: s.options.Log})
	s.onClose(results.Close)
	sessions, err := session.NewManager(ctx, session.Config{
		Account: catalog, Engine: database, Results: results, Lakehouse: house, Log: s.options.Log, Strict: s.options.Strict,
		Intents: intents, Stages: stages, RequireLogin: requireLogin, Observer: s.monitor,
	})
	if err != nil {
		return nil, err
	}
	s.onClose(sessions.Close)
	s.onClose(func() error {
		intents.Close()
		return nil
	})
	intents.Resume(ctx)
	return sessions, nil
}

func runInit(ctx context.Context, sessions *session.Manager, script string) error {
	if script == "" {
		return nil
	}
	s, err := sessions.OpenOperator(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.RunScript(ctx, script), s.Close())
}

func (s *Server) listen(address string) (net.Listener, error) {
	listener, err := s.netListen("tcp", address)
	if err != nil {
		return nil, err
	}
	s.onClose(func() error {
		if err := listener.Close(); !errors.Is(err, net.ErrClosed) {
			return err
		}
		return nil
	})
	return listener, nil
}

// shutdownGrace is how long Close lets replies finish before it drops their connections.
const shutdownGrace = 2 * time.Second

// serve serves until Close, or until stop is called.
func (s *Server) serve(listener net.Listener, handler http.Handler) (stop func() error) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.options.Log.Error("the server stopped listening", "address", listener.Addr(), "error", err)
		}
	}()
	stop = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	})
	s.onClose(stop)
	return stop
}

// dialable returns the address at which this machine reaches a listener.
func dialable(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

// Addr returns the gateway's host:port.
func (s *Server) Addr() string { return s.addr }

// URL returns the gateway's base URL.
func (s *Server) URL() string { return s.scheme() + "://" + s.addr }

func (s *Server) scheme() string {
	if s.options.TLSCertFile != "" {
		return "https"
	}
	return "http"
}

// ChecksLogins reports whether clients must prove who they are, as they must once a user is defined.
func (s *Server) ChecksLogins() bool { return s.sessions.ChecksLogins() }

// LakeURL returns the embedded lake's base URL, or "" if the lake is off.
func (s *Server) LakeURL() string {
	if s.lakeAddr == "" {
		return ""
	}
	return "http://" + s.lakeAddr
}

// DSN returns a connection string for the gosnowflake driver. Its user and password work while logins are not checked.
func (s *Server) DSN() string { return "firn:firn@" + s.addr + "?account=firn&protocol=" + s.scheme() }

// Shutdown refuses new logins and statements, lets the running ones finish until ctx ends, and then calls Close.
func (s *Server) Shutdown(ctx context.Context) error {
	s.front.ready.Store(false)
	s.gateway.Drain(ctx)
	return s.Close()
}

// Close cancels running statements, ends every session and releases the ports and the data directory.
func (s *Server) Close() error {
	var errs []error
	s.closing.Do(func() {
		s.front.ready.Store(false)
		for _, closer := range slices.Backward(s.closers) {
			errs = append(errs, closer())
		}
	})
	return errors.Join(errs...)
}
