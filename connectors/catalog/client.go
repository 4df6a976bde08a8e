package catalog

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

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	maxReply = 256 << 20
	maxCause = 400
)

// client makes the JSON calls of one catalog integration.
type client struct {
	network      *cloud.Network
	integration  string
	authenticate authenticator
}

// call is one request.
type call struct {
	base *url.URL
	// path follows base, and is already escaped.
	path   string
	query  url.Values
	header http.Header
	// body makes the call a POST, unless it has a method.
	body   []byte
	method string
	// once marks a change, which is repeated only after a reply that shows it was not made.
	once bool
}

// refused is a call that did not succeed. Its status is 0 if no reply came.
type refused struct {
	status      int
	kind, cause string
	// header is the reply's, which may say when to try again.
	header http.Header
}

func (r *refused) Error() string {
	var parts []string
	if r.status != 0 {
		parts = append(parts, fmt.Sprintf("HTTP %d", r.status))
	}
	for _, part := range []string{r.kind, strings.TrimSuffix(r.cause, ".")} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	text := strings.Join(strings.Fields(strings.Join(parts, ": ")), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxCause)], "")
}

func (r *refused) transient() bool {
	return r.status == 0 || r.status == http.StatusTooManyRequests || r.status >= 500 || strings.Contains(r.kind, "Throttl")
}

// refusalOf reads the error shapes of Iceberg, AWS and Unity. Any other body is
// left out, so that an integration cannot be used to read an arbitrary server's pages.
func refusalOf(response *http.Response, body []byte) *refused {
	status := response.StatusCode
	var reply struct {
		Error   struct{ Message, Type string }
		Message string
		Type    string `json:"__type"`
		Code    string `json:"error_code"`
	}
	_ = json.Unmarshal(body, &reply) // whatever did decode is of use
	kind := cmp.Or(reply.Error.Type, reply.Type, reply.Code, http.StatusText(status))
	// AWS follows a signature failure with the whole canonical request.
	cause, _, _ := strings.Cut(cmp.Or(reply.Error.Message, reply.Message), "\n")
	return &refused{status: status, kind: kind[strings.LastIndex(kind, "#")+1:], cause: cause, header: response.Header}
}

// statusOf returns the HTTP status behind err, or 0.
func statusOf(err error) int {
	if r := (*refused)(nil); errors.As(err, &r) {
		return r.status
	}
	return 0
}

// do makes a call and decodes its reply into result. A 304 is an error with that status.
func (c *client) do(ctx context.Context, call call, result any) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, c.network.CallTimeout())
	defer cancel()
	renewed := false
	for attempt := 1; ; attempt++ {
		request, err := c.request(ctx, call)
		if err != nil {
			return nil, err
		}
		proof, err := c.authenticate(request, call.base, call.body)
		if n, ok := errors.AsType[noToken](err); ok && n.refusal.transient() && cloud.Pause(ctx, attempt, n.refusal.header) {
			continue
		} else if err != nil {
			return nil, err
		}
		header, refusal := c.send(request, result)
		if refusal == nil {
			return header, nil
		}
		refusal.cause = cloud.Redact(refusal.cause, proof.secrets...)
		expired := refusal.status == http.StatusUnauthorized || refusal.status == 419 ||
			strings.Contains(strings.ToLower(refusal.kind+refusal.cause), "token")
		switch {
		case call.once && refusal.mayHaveApplied():
			return nil, refusal
		case expired && !renewed && proof.reject():
			renewed = true
		case !refusal.transient() || !cloud.Pause(ctx, attempt, refusal.header):
			return nil, refusal
		}
	}
}

func (c *client) request(ctx context.Context, call call) (*http.Request, error) {
	address := strings.TrimSuffix(c.network.Route(call.base).String(), "/") + "/" + call.path
	if len(call.query) > 0 {
		// SigV4 spells a space as %20.
		address += "?" + strings.ReplaceAll(call.query.Encode(), "+", "%20")
	}
	method := http.MethodGet
	if call.body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(call.method, method), address, bytes.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"Firn"}}
	for name, values := range call.header {
		request.Header[name] = values
	}
	return request, nil
}

func (c *client) send(request *http.Request, result any) (http.Header, *refused) {
	reply, err := c.network.Client().Do(request)
	if err != nil {
		return nil, &refused{cause: "the catalog is unreachable: " + cloud.Cause(err)}
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	switch err = errors.Join(err, reply.Body.Close()); {
	case err != nil:
		return nil, &refused{cause: "the reply broke off: " + cloud.Cause(err)}
	case result == nil && reply.StatusCode/100 == 2:
	case reply.StatusCode != http.StatusOK:
		return nil, refusalOf(reply, body)
	case json.Unmarshal(body, result) != nil:
		return nil, &refused{status: reply.StatusCode, cause: "the reply is not that of an Iceberg catalog"}
	}
	return reply.Header, nil
}

// explain turns the failure of an action, such as "loading table a.b", into the user's error.
func (c *client) explain(ctx context.Context, action string, err error) error {
	var known *sqlerr.Error
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &known):
		return err
	}
	return sqlerr.CatalogAccess.New("Failed to access the REST endpoint of catalog integration %s while %s: %s.",
		c.integration, action, strings.TrimSuffix(err.Error(), ".")).Because(err)
}

// Refuses reports whether the catalog answered that it has no such table, or will not be asked for it.
func Refuses(err error) bool {
	return sqlerr.RemoteTableNotFound.Is(err) || statusOf(err)/100 == 4
}

// Denies reports whether err is the catalog's own word that a table may not be
// read, or is gone, as opposed to a failure to get its word.
func Denies(err error) bool {
	r := anyRefusal(err)
	return sqlerr.RemoteTableNotFound.Is(err) || r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || strings.HasPrefix(r.kind, "AccessDenied")
}

func (c *client) notFound(name Name, cause error) error {
	return sqlerr.RemoteTableNotFound.New("Table '%s' does not exist in catalog integration %s (%v).", name, c.integration, cause)
}

// pages calls fetch with each page's token until it returns none.
func pages(fetch func(token string) (next string, err error)) error {
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		seen[token] = true
		next, err := fetch(token)
		if err != nil || next == "" {
			return err
		}
		token = next
	}
	return errors.New("the catalog repeats a page token")
}
