package shell

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Login says where and as whom to connect. The names of objects may be empty.
type Login struct {
	URL, User, Password               string
	Database, Schema, Warehouse, Role string
	HTTP                              *http.Client
}

// client is one session. It speaks the drivers' protocol itself, because a driver hides
// an error's position and the session's schema, and prints values in formats of its own.
type client struct {
	base             string
	http             *http.Client
	token, master    string
	database, schema string
}

// failure is an error that the server reported.
type failure struct {
	code, state, message string
	pos                  sqlerr.Pos
}

func (f *failure) Error() string { return fmt.Sprintf("%s (%s): %s", f.code, f.state, f.message) }

type column struct {
	Name, Type string
}

func (c column) numeric() bool { return c.Type == "fixed" || c.Type == "real" }

func (c column) nested() bool { return c.Type == "variant" || c.Type == "object" || c.Type == "array" }

// row holds nil for NULL.
type row []*string

// reply is the data of any answer: each route fills its own fields.
type reply struct {
	Token, SessionToken, MasterToken string
	SessionInfo                      struct{ DatabaseName, SchemaName string }

	QueryID, GetResultURL              string
	FinalDatabaseName, FinalSchemaName string
	RowType                            []column
	RowSet                             []row
	Total                              int
	Chunks                             []struct{ URL string }
	transfer

	SQLState  string
	Line, Pos int
}

// controlTimeout bounds the requests that go on after the user has interrupted.
const controlTimeout = 30 * time.Second

func connect(ctx context.Context, login Login) (*client, error) {
	c := &client{base: strings.TrimSuffix(login.URL, "/"), http: login.HTTP}
	names := url.Values{"databaseName": {login.Database}, "schemaName": {login.Schema}, "warehouse": {login.Warehouse}, "roleName": {login.Role}}
	opened, err := c.send(ctx, http.MethodPost, "/session/v1/login-request?"+names.Encode(), "", map[string]any{"data": map[string]string{
		"ACCOUNT_NAME": "firn", "LOGIN_NAME": login.User, "PASSWORD": login.Password, "CLIENT_APP_ID": "FirnShell",
	}})
	if err != nil {
		return nil, err
	}
	c.token, c.master = opened.Token, opened.MasterToken
	c.database, c.schema = opened.SessionInfo.DatabaseName, opened.SessionInfo.SchemaName
	return c, nil
}

func (c *client) close(ctx context.Context) error {
	_, err := c.control(ctx, "/session?delete=true", nil)
	return err
}

// execute runs one statement. If ctx ends it cancels the statement, and still
// waits for the outcome, so that it never calls cancelled what was committed.
// An internal statement is the shell's own, and stays out of the query history.
func (c *client) execute(ctx context.Context, sql string, internal bool) (*reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	answer, err := c.control(ctx, "/queries/v1/query-request", map[string]any{"sqlText": sql, "asyncExec": true, "isInternal": internal})
	for err == nil && answer.GetResultURL != "" {
		running := answer
		answer, err = c.call(ctx, http.MethodGet, running.GetResultURL, nil)
		if err != nil && ctx.Err() != nil {
			answer, err = c.abort(ctx, running)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case answer.Command != "":
		return c.move(ctx, sql, answer.transfer)
	}
	c.database, c.schema = answer.FinalDatabaseName, answer.FinalSchemaName
	return answer, nil
}

func (c *client) abort(ctx context.Context, running *reply) (*reply, error) {
	// The server refuses if the statement has ended, and then its result tells how.
	var refusal *failure
	if _, err := c.control(ctx, "/queries/"+running.QueryID+"/abort-request", nil); err != nil && !errors.As(err, &refusal) {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controlTimeout)
	defer cancel()
	return c.call(ctx, http.MethodGet, running.GetResultURL, nil)
}

// each visits up to limit rows of a result, fetching them a chunk at a time.
func (c *client) each(ctx context.Context, result *reply, limit int, visit func(row) error) error {
	rows, chunks := result.RowSet, result.Chunks
	for {
		for _, r := range rows[:min(limit, len(rows))] {
			if err := cmp.Or(ctx.Err(), visit(r)); err != nil {
				return err
			}
		}
		if limit -= len(rows); limit <= 0 || len(chunks) == 0 {
			return nil
		}
		data, err := c.fetch(ctx, http.MethodGet, chunks[0].URL, "", nil)
		if err != nil {
			return err
		}
		rows, chunks = nil, chunks[1:]
		if err := json.Unmarshal(fmt.Appendf(nil, "[%s]", data), &rows); err != nil {
			return fmt.Errorf("reading the result: %w", err)
		}
	}
}

// control makes a request that an interruption must not cut short.
func (c *client) control(ctx context.Context, path string, body any) (*reply, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controlTimeout)
	defer cancel()
	return c.call(ctx, http.MethodPost, path, body)
}

// call makes a request in the session, and renews its token when that has expired.
func (c *client) call(ctx context.Context, method, path string, body any) (*reply, error) {
	answer, err := c.send(ctx, method, path, c.token, body)
	var refusal *failure
	if !errors.As(err, &refusal) || refusal.code != sqlerr.TokenExpired.String() {
		return answer, err
	}
	renewed, err := c.send(ctx, http.MethodPost, "/session/token-request", c.master, map[string]string{"requestType": "RENEW"})
	if err != nil {
		return nil, err
	}
	c.token, c.master = renewed.SessionToken, renewed.MasterToken
	return c.send(ctx, method, path, c.token, body)
}

func (c *client) send(ctx context.Context, method, path, token string, body any) (*reply, error) {
	data, err := c.fetch(ctx, method, c.base+path, token, body)
	if err != nil {
		return nil, err
	}
	var envelope struct {
		Success       bool
		Code, Message string
		Data          reply
	}
	if err := json.Unmarshal(data, &envelope); err != nil {
		return nil, fmt.Errorf("%s does not answer as Firn does: %w", c.base, err)
	}
	if d := envelope.Data; !envelope.Success {
		return nil, &failure{envelope.Code, d.SQLState, envelope.Message, sqlerr.Pos{Line: d.Line, Col: d.Pos}}
	}
	return &envelope.Data, nil
}

func (c *client) fetch(ctx context.Context, method, address, token string, body any) ([]byte, error) {
	var payload, data bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return nil, err
		}
	}
	err := c.stream(ctx, method, address, token, &payload, &data)
	return data.Bytes(), err
}

// httpError is an answer other than 200.
type httpError struct {
	error
	status int
}

// stream sends a request, and copies its answer to out.
func (c *client) stream(ctx context.Context, method, address, token string, body io.Reader, out io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", `Snowflake Token="`+token+`"`)
	}
	response, err := c.http.Do(request)
	if err != nil {
		// Unwrapping drops the URL, which for a chunk or a staged file is a secret.
		return fmt.Errorf("cannot reach Firn at %s: %w", c.base, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		_, err = io.Copy(out, response.Body)
	} else {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status is the news
		err = &httpError{fmt.Errorf("%s answered %s: %s", c.base, response.Status, bytes.TrimSpace(text)), response.StatusCode}
	}
	return errors.Join(err, response.Body.Close())
}
