package wire

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/gorilla/mux"

	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// apiReply is a reply of SQL API v2, which unlike the drivers' protocol speaks in HTTP statuses.
type apiReply struct {
	status int
	body   object
}

func (s *Server) api(handle func(*http.Request) (apiReply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := contained(s, func() (apiReply, error) { return handle(r) })
		if err != nil {
			reply = apiFailure(err, mux.Vars(r)["id"])
		}
		s.writeJSON(w, reply.status, reply.body)
	}
}

func apiFailure(err error, handle string) apiReply {
	e := sqlerr.From(err)
	status := http.StatusUnprocessableEntity
	switch {
	case e.Code == sqlerr.RequestInvalid:
		status = http.StatusBadRequest
	case e.Code == sqlerr.ServerBusy:
		status = http.StatusTooManyRequests
	case e.Code == sqlerr.ServerStopping:
		status = http.StatusServiceUnavailable
	case e.Code == sqlerr.Timeout:
		status = http.StatusRequestTimeout
	case strings.HasPrefix(e.Code.State, "08"): // the class of connection failures
		status = http.StatusUnauthorized
	}
	return apiReply{status, apiBody(e.Code.String(), e.Code.State, e.Error(), handle)}
}

func apiBody(code, state, message, handle string) object {
	body := object{"code": code, "sqlState": state, "message": message}
	if handle != "" {
		body["statementHandle"], body["statementStatusUrl"] = handle, "/api/v2/statements/"+handle
	}
	return body
}

// apiSession opens a session for the request's bearer token. login has the rest.
func (s *Server) apiSession(r *http.Request, login Login) (Session, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return nil, sqlerr.LoginFailed.New("The request needs an Authorization header with a Bearer token.")
	}
	login.Client, login.Token, login.Address = "SQLAPI", token, r.RemoteAddr
	login.Authenticator = strings.ToUpper(r.Header.Get("X-Snowflake-Authorization-Token-Type"))
	switch {
	case login.Authenticator == "KEYPAIR_JWT", login.Authenticator == "" && strings.Count(token, ".") == 2:
		login.Authenticator = "SNOWFLAKE_JWT"
	case login.Authenticator == "":
		login.Authenticator = "PROGRAMMATIC_ACCESS_TOKEN"
	}
	return s.config.Open(r.Context(), login)
}

// apiQuery returns the query whose handle is in the request's path, and who asks for it.
func (s *Server) apiQuery(r *http.Request) (*result.Query, *result.Access, error) {
	session, err := s.apiSession(r, Login{})
	if err != nil {
		return nil, nil, err
	}
	q, err := s.config.Results.Find(mux.Vars(r)["id"], session.User())
	return q, session.State().Access, errors.Join(err, session.Close())
}

func (s *Server) apiSubmit(r *http.Request) (apiReply, error) {
	var body struct {
		Statement                         string
		Timeout                           *int64
		Database, Schema, Warehouse, Role string
		Bindings                          map[string]binding
		Parameters                        sentParameters
	}
	if err := readJSON(r, &body); err != nil {
		return apiReply{}, err
	}
	if body.Statement == "" {
		return apiReply{}, sqlerr.RequestInvalid.New("The request's body has no statement.")
	}
	parameters := body.Parameters.normal()
	if body.Timeout != nil {
		parameters["STATEMENT_TIMEOUT_IN_SECONDS"] = *body.Timeout
	}
	session, err := s.apiSession(r, Login{
		Database: exactName(body.Database), Schema: exactName(body.Schema), Warehouse: exactName(body.Warehouse),
		Role: exactName(body.Role), Parameters: parameters,
	})
	if err != nil {
		return apiReply{}, err
	}
	q, err := s.apiStart(r, session, submission{sql: body.Statement, bindings: body.Bindings, parameters: parameters})
	if err != nil {
		return apiReply{}, err
	}
	if r.URL.Query().Get("async") == "true" || !s.hold(r.Context(), q) {
		return apiInProgress(q), nil
	}
	return apiOutcome(r, q, session.State().Access), nil
}

// exactName quotes a name, since the SQL API does not fold case.
func exactName(name string) string {
	if name == "" {
		return ""
	}
	return ast.QuoteIdent(name)
}

// apiStart runs a submission in a session that ends with it.
func (s *Server) apiStart(r *http.Request, session Session, sub submission) (*result.Query, error) {
	c, err := s.admit(session, "", "")
	if err != nil {
		return nil, err
	}
	requestID := r.URL.Query().Get("requestId")
	if requestID != "" {
		requestID = session.User() + "\x00" + requestID
	}
	q, err := s.apiRequests.once(requestID,
		func(id string) (*result.Query, error) {
			// Only a declared retry is spared, and only if the first try did not fail.
			if r.URL.Query().Get("retry") != "true" {
				return nil, nil
			}
			q, err := s.config.Results.Find(id, session.User())
			if err == nil && !q.Ended().IsZero() {
				if _, failure := q.Wait(r.Context()); failure != nil {
					return nil, nil
				}
			}
			return q, err
		},
		func() (*result.Query, error) { return s.start(c, sub) })
	go func() {
		c.statements.Wait()
		if err := s.endSessions(func(other *client) bool { return other == c }); err != nil {
			s.config.Log.Warn("cannot end a request's session", "error", err)
		}
	}()
	return q, err
}

func (s *Server) apiStatus(r *http.Request) (apiReply, error) {
	q, reader, err := s.apiQuery(r)
	switch {
	case err != nil:
		return apiReply{}, err
	case q.Ended().IsZero():
		return apiInProgress(q), nil
	}
	return apiOutcome(r, q, reader), nil
}

func (s *Server) apiCancel(r *http.Request) (apiReply, error) {
	q, _, err := s.apiQuery(r)
	if err != nil {
		return apiReply{}, err
	}
	if !q.Cancel() {
		return apiReply{}, errNotRunning()
	}
	return apiReply{http.StatusOK, apiBody(sqlerr.Canceled.String(), sqlerr.Canceled.State, "SQL execution canceled", q.ID)}, nil
}

func apiInProgress(q *result.Query) apiReply {
	return apiReply{http.StatusAccepted, apiBody(codeInProgressAsync, "00000", inProgressMessage, q.ID)}
}

// apiOutcome answers for a finished query, with the partition that the request names.
func apiOutcome(r *http.Request, q *result.Query, reader *result.Access) apiReply {
	res, err := q.Read(r.Context(), reader)
	if err != nil {
		return apiFailure(err, q.ID)
	}
	encoder := res.Encoder(result.Style{
		Format: result.JSONv2, Settings: q.Settings, Printed: printedKinds(q.Parameters), NullAsText: r.URL.Query().Get("nullable") == "false",
	})
	partition, err := chunkIndex(cmp.Or(r.URL.Query().Get("partition"), "0"), encoder)
	if err != nil {
		return apiFailure(err, q.ID)
	}
	rows, err := jsonRows(encoder, partition)
	if err != nil {
		return apiFailure(err, q.ID)
	}
	if partition > 0 {
		return apiReply{http.StatusOK, object{"data": rows}}
	}
	body := apiBody("090001", "00000", "Statement executed successfully.", q.ID)
	body["createdOn"], body["data"] = q.Started.UnixMilli(), rows
	body["resultSetMetaData"] = object{
		"numRows": res.Len(), "format": encoder.Format, "rowType": encoder.Columns(), "partitionInfo": describeChunks(encoder),
	}
	if counts := res.Counts(); counts != nil {
		body["stats"] = dmlStats(counts)
	}
	if children, ok := res.Extra[childIDsKey].(string); ok {
		body["statementHandles"] = strings.Split(children, ",")
	}
	return apiReply{http.StatusOK, body}
}

var outputFormats = map[string][]types.Kind{
	"BINARY_OUTPUT_FORMAT":        {types.Binary},
	"DATE_OUTPUT_FORMAT":          {types.Date},
	"TIME_OUTPUT_FORMAT":          {types.Time},
	"TIMESTAMP_OUTPUT_FORMAT":     {types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ},
	"TIMESTAMP_NTZ_OUTPUT_FORMAT": {types.TimestampNTZ},
	"TIMESTAMP_LTZ_OUTPUT_FORMAT": {types.TimestampLTZ},
	"TIMESTAMP_TZ_OUTPUT_FORMAT":  {types.TimestampTZ},
}

// printedKinds lists the kinds for which a request set an output format.
func printedKinds(parameters Parameters) []types.Kind {
	var kinds []types.Kind
	for name := range parameters {
		kinds = append(kinds, outputFormats[name]...)
	}
	return kinds
}
