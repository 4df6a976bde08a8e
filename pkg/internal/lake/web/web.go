// Package web holds the HTTP plumbing that the lake's services share. It is
// internal to Firn.
package web

import (
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/lake/fault"
)

// Route pairs a pattern such as "GET /namespaces/*/tables" with its handler.
type Route[H any] struct {
	Pattern string
	Handler H
}

// Match finds the route for a method and an escaped path, and returns what each
// star matched, unescaped. It splits before it unescapes, as an ARN holds a slash.
func Match[H any](routes []Route[H], method, escapedPath string) (handler H, args []string, ok bool) {
	got := strings.Split(method+" "+strings.TrimSuffix(escapedPath, "/"), "/")
	for _, route := range routes {
		if args, ok := matchSegments(strings.Split(route.Pattern, "/"), got); ok {
			return route.Handler, args, true
		}
	}
	return handler, nil, false
}

func matchSegments(want, got []string) (args []string, ok bool) {
	if len(want) != len(got) {
		return nil, false
	}
	for i := range want {
		if want[i] != "*" {
			if want[i] != got[i] {
				return nil, false
			}
			continue
		}
		arg, err := url.PathUnescape(got[i])
		if err != nil || arg == "" {
			return nil, false
		}
		args = append(args, arg)
	}
	return args, true
}

// maxBody bounds every request body that is held in memory.
const maxBody = 64 << 20

// ReadBody reads a whole request body of at most maxBody bytes.
func ReadBody(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxBody+1))
	switch {
	case err != nil && fault.KindOf(err) != fault.Internal:
		return nil, err
	case err != nil:
		return nil, fault.New(fault.Invalid, "The request body could not be read: %v.", err)
	case len(data) > maxBody:
		return nil, fault.New(fault.Invalid, "The request body is larger than %d MiB.", maxBody>>20)
	}
	return data, nil
}

// ReadJSON decodes the request body into v. An empty body leaves v as it is.
func ReadJSON(r *http.Request, v any) error {
	data, err := ReadBody(r.Body)
	if err != nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fault.New(fault.Invalid, "The request body is not valid: %v.", err)
	}
	return nil
}

// Object is a JSON object in a reply.
type Object = map[string]any

// WriteJSON sends v as the reply, keeping a Content-Type that is already set.
func WriteJSON(w http.ResponseWriter, status int, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	write(w, status, data)
	return nil
}

// WriteXML sends v as the reply, in a root element of the given name.
func WriteXML(w http.ResponseWriter, status int, root xml.Name, v any) error {
	var out strings.Builder
	out.WriteString(xml.Header)
	if err := xml.NewEncoder(&out).EncodeElement(v, xml.StartElement{Name: root}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/xml")
	write(w, status, []byte(out.String()))
	return nil
}

func write(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data) // It fails only when the caller has gone.
}

// Count parses an optional count from a query string; absent, it is fallback.
func Count(query url.Values, name string, fallback int) (int, error) {
	text := query.Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, fault.New(fault.Invalid, "%s must be a whole number, not %q.", name, text)
	}
	return n, nil
}

// Page returns up to size items (all of them, for 0) that follow token, and the
// next token, which is empty on the last page. A token holds the last key
// served, so changes between two pages neither repeat nor skip other items.
func Page[T any](items []T, key func(T) string, token string, size int) (page []T, next string, err error) {
	after, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return nil, "", fault.New(fault.Invalid, "The page token %q was not issued by this lake.", token)
	}
	page = make([]T, 0, len(items))
	for _, item := range items {
		if token == "" || key(item) > string(after) {
			page = append(page, item)
		}
	}
	slices.SortFunc(page, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	if size <= 0 || len(page) <= size {
		return page, "", nil
	}
	return page[:size], base64.RawURLEncoding.EncodeToString([]byte(key(page[size-1]))), nil
}

// Map returns f of each item. The result is never nil, so it encodes as a list.
func Map[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}
