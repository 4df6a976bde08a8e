package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// zoneIn returns the TIMEZONE that a successful reply lists, or nil.
func (f *fixture) zoneIn(r reply) any {
	f.t.Helper()
	list, ok := r.at("data.parameters").([]any)
	require.True(f.t, ok, r.body)
	for _, item := range list {
		if p := item.(map[string]any); p["name"] == "TIMEZONE" {
			return p["value"]
		}
	}
	return nil
}

func (f *fixture) loginWith(driver, version string) (token string) {
	r := f.send("/session/v1/login-request", "", object{"data": object{"LOGIN_NAME": "A", "CLIENT_APP_ID": driver, "CLIENT_APP_VERSION": version}})
	require.Equal(f.t, "UTC", f.zoneIn(r))
	return authorization(r.text("data.token"))
}

func TestOnlyADriverThatKeepsParametersIsSparedThem(t *testing.T) {
	f := newFixture(t, Config{})
	for _, c := range []struct {
		driver, version string
		want            any
	}{
		{"Go", "2.0.1", nil}, {"Go", "2.3.0", nil}, {"Go", "10.0.0", nil},
		{"Go", "2.0.0", "UTC"}, {"Go", "1.19.1", "UTC"}, {"Go", "", "UTC"}, {"PythonConnector", "4.8.1", "UTC"},
	} {
		assert.Equal(t, c.want, f.zoneIn(f.query(f.loginWith(c.driver, c.version), "", statement("write"))), c)
	}
}

func TestParametersAreSentOnceTheyHaveChanged(t *testing.T) {
	f := newFixture(t, Config{})
	var token string
	zone := func(requestID string, body object) any { return f.zoneIn(f.query(token, requestID, body)) }
	with := func(sql, name string, v any) object { return object{"sqlText": sql, "parameters": object{name: v}} }

	token = f.loginWith("Go", "2.3.0")
	assert.Nil(t, zone("", with("write", "QUERY_TAG", "nightly")))
	assert.Equal(t, "Asia/Tokyo", zone("r1", statement("zone Asia/Tokyo")))
	assert.Equal(t, "Asia/Tokyo", zone("r1", statement("zone Asia/Tokyo")), "a retry follows a reply that was lost")
	assert.Equal(t, "UTC", zone("", statement("zone UTC")), "the driver still has the other zone")
	assert.Equal(t, "UTC", zone("", statement("write")), "it may have missed that reply")

	token = f.loginWith("Go", "2.3.0")
	assert.Equal(t, "Asia/Tokyo", zone("", with("write", "TIMEZONE", "Asia/Tokyo")))
	assert.Equal(t, "UTC", zone("", statement("write")), "a request's own zone ends with it")

	token = f.loginWith("Go", "2.3.0")
	assert.Equal(t, "Asia/Tokyo", zone("", with("write; zone Asia/Tokyo; write", "MULTI_STATEMENT_COUNT", 0)))

	token = f.loginWith("Go", "2.3.0")
	started := f.query(token, "", object{"sqlText": "zone Asia/Tokyo", "asyncExec": true})
	assert.Equal(t, "Asia/Tokyo", f.zoneIn(f.send(started.text("data.getResultUrl"), token, nil)))
	assert.Equal(t, "Asia/Tokyo", zone("", statement("write")), "the driver may never fetch that result")
}
