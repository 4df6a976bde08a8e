package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// sentParameters are parameters as a client wrote them.
type sentParameters map[string]json.RawMessage

// normal returns them as Parameters promises. A null sets nothing.
func (sent sentParameters) normal() Parameters {
	parameters := make(Parameters, len(sent))
	for name, raw := range sent {
		name = strings.ToUpper(name)
		var text string
		if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			parameters[name] = n
		} else if word := string(raw); word == "true" || word == "false" {
			parameters[name] = word == "true"
		} else if json.Unmarshal(raw, &text) != nil {
			parameters[name] = word
		} else if word != "null" {
			parameters[name] = text
		}
	}
	return parameters
}

// protocolParameters describe this server, whatever a session says.
var protocolParameters = Parameters{
	"CLIENT_TELEMETRY_ENABLED":             false,
	"CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": false,
}

type parameter struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// parameterList is what drivers decode and print a result by. Of the request's
// own parameters it has the zone and the formats, which are text.
func parameterList(session, request Parameters) []parameter {
	list := make([]parameter, 0, len(session)+len(protocolParameters))
	for name, v := range session {
		if own, ok := request[name].(string); ok && shapesOutput(name) {
			v = own
		}
		if _, fixed := protocolParameters[name]; !fixed {
			list = append(list, parameter{name, v})
		}
	}
	for name, v := range protocolParameters {
		list = append(list, parameter{name, v})
	}
	return list
}

func shapesOutput(name string) bool {
	return name == "TIMEZONE" || strings.HasSuffix(name, "_OUTPUT_FORMAT")
}

// parametersToSend is parameterList for a query's reply. The list is most of a small reply, so a
// driver that keeps the login's is sent none while that holds. Once it has not held, every reply
// has a list: the client may have missed any one of them.
func (c *client) parametersToSend(session, request Parameters) []parameter {
	holds := c.keepsParameters && !c.parametersMoved.Load() && maps.Equal(session, c.loginParameters)
	for name := range request {
		holds = holds && !shapesOutput(name)
	}
	if holds {
		return []parameter{}
	}
	c.parametersMoved.Store(true)
	return parameterList(session, request)
}

// textParameter returns the first value that a layer has for name, or "".
func textParameter(name string, layers ...Parameters) string {
	for _, layer := range layers {
		if v, ok := layer[name]; ok {
			return fmt.Sprint(v)
		}
	}
	return ""
}

// countParameter is textParameter for a whole number that is not negative.
func countParameter(name string, otherwise int, layers ...Parameters) (int, error) {
	text := textParameter(name, layers...)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter '%s'", text, name)
	}
	return int(n), nil
}
