package wire

import (
	"net/http"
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

func orNull(name string) any {
	if name == "" {
		return nil
	}
	return name
}
