package wire

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// envelope is every reply of the drivers' protocol.
type envelope struct {
	Success bool    `json:"success"`
	Code    *string `json:"code"`
	Message *string `json:"message"`
	Data    any     `json:"data"`
}

// object is a JSON object, for replies in which it matters whether a key is there.
type object = map[string]any

func succeeded(data any) *envelope { return &envelope{Success: true, Data: data} }

// failed describes an error. queryID is empty if no statement was begun.
func failed(err error, queryID string) *envelope {
	e := sqlerr.From(err)
	data := object{"errorCode": e.Code.String(), "sqlState": e.Code.State, "internalError": false, "line": -1, "pos": -1}
	if e.Pos.Known() {
		data["line"], data["pos"] = e.Pos.Line, e.Pos.Col
	}
	if e.Code.Compilation {
		data["type"] = "COMPILATION"
	}
	if queryID != "" {
		data["queryId"] = queryID
	}
	return &envelope{Code: new(e.Code.String()), Message: new(e.Error()), Data: data}
}

// enveloped answers with HTTP 200 whatever happens, since drivers retry most other statuses.
func (s *Server) enveloped(handle func(*http.Request) (*envelope, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := contained(s, func() (*envelope, error) { return handle(r) })
		if err != nil {
			reply = failed(err, "")
		}
		s.writeJSON(w, http.StatusOK, reply)
	}
}

func (s *Server) writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(reply); err != nil {
		s.config.Log.Debug("cannot send a reply", "error", err)
	}
}

// readJSON decodes a request's body, which must be whole.
func readJSON(r *http.Request, into any) error { return readJSONUpTo(maxBody, r, into) }

func readJSONUpTo(limit int64, r *http.Request, into any) error {
	body := r.Body
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return malformed(err)
		}
		body = unzipped
	default:
		return sqlerr.RequestInvalid.New("The request's Content-Encoding %q is not supported.", encoding)
	}
	// Reading to the end checks gzip's checksum.
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		return sqlerr.RequestInvalid.New("The request's body is larger than the limit of %d MiB.", limit>>20)
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return malformed(err)
	}
	return nil
}

func malformed(err error) error {
	var own *sqlerr.Error
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &own):
		return own
	case errors.As(err, &mistyped):
		return sqlerr.RequestInvalid.New("The request's body is malformed: %s cannot be a JSON %s.", cmp.Or(mistyped.Field, "it"), mistyped.Value)
	}
	return sqlerr.RequestInvalid.New("The request's body is malformed: %v.", err)
}
