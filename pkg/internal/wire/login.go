package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// ServerVersion is the Snowflake release that drivers are told they talk to.
const ServerVersion = "9.0.0"

func (s *Server) login(r *http.Request) (*envelope, error) {
	var body struct {
		Data struct {
			Account       string         `json:"ACCOUNT_NAME"`
			User          string         `json:"LOGIN_NAME"`
			Password      string         `json:"PASSWORD"`
			Authenticator string         `json:"AUTHENTICATOR"`
			Token         string         `json:"TOKEN"`
			Client        string         `json:"CLIENT_APP_ID"`
			ClientVersion string         `json:"CLIENT_APP_VERSION"`
			Parameters    sentParameters `json:"SESSION_PARAMETERS"`
		} `json:"data"`
	}
	if err := readJSONUpTo(maxLoginBody, r, &body); err != nil {
		return nil, err
	}
	data, names := body.Data, r.URL.Query()
	session, err := s.config.Open(r.Context(), Login{
		Account: data.Account, User: data.User, Password: data.Password,
		Authenticator: strings.ToUpper(data.Authenticator), Token: data.Token,
		Client: data.Client, ClientVersion: data.ClientVersion,
		Database: names.Get("databaseName"), Schema: names.Get("schemaName"),
		Warehouse: names.Get("warehouse"), Role: names.Get("roleName"),
		Parameters: data.Parameters.normal(), Address: r.RemoteAddr,
	})
	if err != nil {
		return nil, err
	}
	c, err := s.admit(session, data.Client, data.ClientVersion)
	if err != nil {
		return nil, err
	}
	state := session.State()
	return succeeded(object{
		"token": s.sessionToken(c), "validityInSeconds": s.config.TokenLifetime / time.Second,
		"masterToken": s.masterToken(c), "masterValidityInSeconds": s.config.IdleTimeout / time.Second,
		"sessionId": session.ID(), "displayUserName": session.User(), "serverVersion": ServerVersion,
		"firstLogin": false, "healthCheckInterval": 45, "parameters": parameterList(c.loginParameters, nil),
		"sessionInfo": object{
			"databaseName": orNull(state.Database), "schemaName": orNull(state.Schema),
			"warehouseName": orNull(state.Warehouse), "roleName": orNull(state.Role),
		},
	}), nil
}

func refuseSingleSignOn(*http.Request) (*envelope, error) {
	return nil, sqlerr.Unsupported(sqlerr.Pos{}, "single sign-on")
}

func (s *Server) renew(r *http.Request) (*envelope, error) {
	c, err := s.authenticate(r, masterKind)
	if sqlerr.SessionGone.Is(err) {
		return nil, sqlerr.MasterTokenExpiry.New("Authentication token has expired.  The user must authenticate again.")
	} else if err != nil {
		return nil, err
	}
	return succeeded(object{
		"sessionToken": s.sessionToken(c), "validityInSecondsST": s.config.TokenLifetime / time.Second,
		"masterToken": s.masterToken(c), "validityInSecondsMT": s.config.IdleTimeout / time.Second,
		"sessionId": c.session.ID(),
	}), nil
}

func (s *Server) logout(c *client, r *http.Request) (*envelope, error) {
	if r.URL.Query().Get("delete") != "true" {
		return nil, sqlerr.RequestInvalid.New("A request to /session needs delete=true.")
	}
	return succeeded(nil), s.endSessions(func(other *client) bool { return other == c })
}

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

func orNull(name string) any {
	if name == "" {
		return nil
	}
	return name
}
