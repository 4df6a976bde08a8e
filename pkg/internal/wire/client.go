package wire

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn-sql/firn/pkg/internal/result"
)

// client is a session and what the protocol keeps beside it.
type client struct {
	session Session
	// driver is the login's CLIENT_APP_ID.
	driver          string
	keepsParameters bool
	requests        requestLog
	// loginParameters is what the login's reply said. parametersMoved is whether any reply has said otherwise.
	loginParameters Parameters
	parametersMoved atomic.Bool
	access          *result.Access
	// ctx ends with the session, which stops its statements.
	ctx        context.Context
	cancel     context.CancelFunc
	statements sync.WaitGroup

	mu         sync.Mutex
	running    int
	lastActive time.Time
}

// admit takes charge of a new session.
func (s *Server) admit(session Session, driver, version string) (*client, error) {
	state := session.State()
	c := &client{
		session: session, driver: driver, keepsParameters: keepsParameters(driver, version),
		loginParameters: state.Parameters, access: state.Access, lastActive: s.config.Now(),
	}
	c.ctx, c.cancel = context.WithCancel(s.stopping)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.roomForSession(); err != nil {
		return nil, errors.Join(err, c.end())
	}
	s.clients[session.ID()] = c
	return c, nil
}

// touch records activity, unless the session has already been idle for too long.
func (c *client) touch(now time.Time, timeout time.Duration) bool {
	if c.idle(now, timeout) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastActive = now
	return true
}

func (c *client) idle(now time.Time, timeout time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running == 0 && now.Sub(c.lastActive) >= timeout
}

// enter keeps the session open until leave is called.
func (c *client) enter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return errSessionGone()
	}
	c.running++
	c.statements.Add(1)
	return nil
}

func (c *client) leave(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.lastActive = c.running-1, now
	c.statements.Done()
}

// end stops the session's statements, then closes it.
func (c *client) end() error {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.statements.Wait()
	return c.session.Close()
}

// endSessions ends the sessions that match.
func (s *Server) endSessions(match func(*client) bool) error {
	var ending []*client
	s.mu.Lock()
	for id, c := range s.clients {
		if match(c) {
			delete(s.clients, id)
			ending = append(ending, c)
		}
	}
	// Close must also wait for sessions that another goroutine is ending.
	s.background.Add(len(ending))
	s.mu.Unlock()
	var err error
	for _, c := range ending {
		err = errors.Join(err, c.end())
		s.background.Done()
	}
	return err
}

// endIdleSessions frees the locks and temporary tables of clients that went away.
func (s *Server) endIdleSessions() {
	ticker := time.NewTicker(min(time.Minute, s.config.IdleTimeout))
	defer ticker.Stop()
	for {
		select {
		case <-s.stopping.Done():
			return
		case <-ticker.C:
			now := s.config.Now()
			if err := s.endSessions(func(c *client) bool { return c.idle(now, s.config.IdleTimeout) }); err != nil {
				s.config.Log.Warn("cannot end an idle session", "error", err)
			}
		}
	}
}
