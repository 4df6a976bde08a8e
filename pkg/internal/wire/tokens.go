package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// A token is "kind.session.expiry.signature". The server keeps none, so all that
// it has issued work until they expire, however many renewals race.
const (
	sessionKind = "s"
	masterKind  = "m"
)

func (s *Server) sessionToken(c *client) string {
	return s.signed(fmt.Sprintf("%s.%d.%d", sessionKind, c.session.ID(), s.config.Now().Add(s.config.TokenLifetime).UnixMilli()))
}

// masterToken works for as long as the session lives.
func (s *Server) masterToken(c *client) string {
	return s.signed(fmt.Sprintf("%s.%d.0", masterKind, c.session.ID()))
}

func (s *Server) signed(claims string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(claims))
	return fmt.Sprintf("%s.%x", claims, mac.Sum(nil))
}

// authenticate finds the session of the request's token, and counts the request as its activity.
func (s *Server) authenticate(r *http.Request, kind string) (*client, error) {
	token := strings.Trim(strings.TrimPrefix(r.Header.Get("Authorization"), "Snowflake Token="), `"`)
	invalid := func() error { return sqlerr.TokenInvalid.New("User must login again to access the service.") }
	parts := strings.Split(token, ".")
	if len(parts) != 4 || parts[0] != kind || !hmac.Equal([]byte(token), []byte(s.signed(strings.Join(parts[:3], ".")))) {
		return nil, invalid()
	}
	id, idErr := strconv.ParseInt(parts[1], 10, 64)
	expiry, expiryErr := strconv.ParseInt(parts[2], 10, 64)
	if errors.Join(idErr, expiryErr) != nil {
		return nil, invalid()
	}
	s.mu.Lock()
	c := s.clients[id]
	s.mu.Unlock()
	now := s.config.Now()
	switch {
	case c == nil || !c.touch(now, s.config.IdleTimeout):
		return nil, errSessionGone()
	case kind == sessionKind && now.UnixMilli() >= expiry:
		return nil, sqlerr.TokenExpired.New("Your session has expired. Please login again.")
	}
	return c, nil
}

func errSessionGone() error {
	return sqlerr.SessionGone.New("Session no longer exists.  New login required to access the service.")
}

// inSession serves a request that needs a session token.
func (s *Server) inSession(handle func(*client, *http.Request) (*envelope, error)) http.HandlerFunc {
	return s.enveloped(func(r *http.Request) (*envelope, error) {
		c, err := s.authenticate(r, sessionKind)
		if err != nil {
			return nil, err
		}
		return handle(c, r)
	})
}
