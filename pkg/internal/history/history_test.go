package history

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firn-sql/firn/sql/sqlerr"
)

func TestRedactHidesEverySpellingOfASecret(t *testing.T) {
	for _, text := range []string{
		`OAUTH_CLIENT_SECRET = 'hush' ENABLED = TRUE`,
		`(aws_secret_access_key='hush',ENABLED=TRUE)`,
		`AWS_SECRET_KEY = "hush hush" ENABLED`,
		`BEARER_TOKEN = $$hush ' hush$$ ENABLED`,
		`AWS_SESSION_TOKEN = hush ENABLED`,
		`PASSWORD = 'it''s hush \' hush' ENABLED`,
		"PASSWORD /* why */ = -- not\n 'hush' ENABLED",
		`PASSWORD 'hush' ENABLED`,
		`CALL p(password => 'hush', ENABLED => TRUE)`,
		`LET password VARCHAR(9) := 'hush'; ENABLED`,
		`DECLARE my_secret DEFAULT 'hush'; BEGIN my_secret := 'hush'; ENABLED`,
		`EXECUTE IMMEDIATE 'ALTER x SET BEARER_TOKEN = ''hush hush'' ENABLED = TRUE'`,
		`EXECUTE IMMEDIATE 'ALTER x SET BEARER_TOKEN = \'hush hush\' ENABLED = TRUE'`,
		`ENABLED PASSWORD = 'hush never closed hush`,
	} {
		redacted := Redact(text)
		assert.NotContains(t, redacted, "hush", text)
		assert.Contains(t, redacted, "ENABLED", text)
	}
}

func TestRedactLeavesOtherTextAlone(t *testing.T) {
	for _, text := range []string{`SELECT secret, password FROM t WHERE sort_key = 'a'`, `OAUTH_TOKEN_URI = 'https://example.com'`} {
		assert.Equal(t, text, Redact(text))
	}
}

func TestRedactErrorHidesAQuotedSecret(t *testing.T) {
	const text = `ALTER x SET PASSWORD 'hush'`
	assert.NotContains(t, RedactError(sqlerr.Syntax.New("unexpected ''hush''."), text).Error(), "hush")
	assert.Contains(t, RedactError(sqlerr.Syntax.New("unexpected 'x'."), text).Error(), "unexpected 'x'")
}

func TestTheLogIsBounded(t *testing.T) {
	var log Log
	for i := range capacity + 5 {
		log.Begin(Entry{ID: strconv.Itoa(i)})
	}
	log.Begin(Entry{ID: "long", Text: strings.Repeat("€", maxText)})
	entries := log.Newest(func(*Entry) bool { return true })
	assert.Len(t, entries, capacity)
	assert.Equal(t, "6", entries[capacity-1].ID)
	assert.Equal(t, strings.Repeat("€", maxText/3), entries[0].Text)
}
