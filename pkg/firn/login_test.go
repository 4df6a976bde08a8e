package firn_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"database/sql"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/snowflakedb/gosnowflake/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

const twoUsers = `
	CREATE USER warden PASSWORD = 'ice axe' DEFAULT_ROLE = accountadmin;
	GRANT ROLE accountadmin TO USER warden;
	CREATE ROLE hiker;
	CREATE USER guest PASSWORD = 'rope & sling' DEFAULT_ROLE = hiker DEFAULT_WAREHOUSE = usual;
	GRANT ROLE hiker TO USER guest;`

func login(t *testing.T, server *firn.Server, user, password string) *sql.DB {
	t.Helper()
	return firntest.Connect(t, server, map[string]string{"user": user, "password": password})
}

// startWithUsers returns a server, its administrator and an ordinary user.
func startWithUsers(t *testing.T) (server *firn.Server, warden, guest *sql.DB) {
	t.Helper()
	server = firntest.Start(t, firn.Options{InitSQL: twoUsers})
	return server, login(t, server, "warden", "ice axe"), login(t, server, "guest", "rope & sling")
}

func failure(db *sql.DB, statement string) error {
	_, err := db.Exec(statement)
	return err
}

// send makes a request with headers given as names and values, and returns the reply's status and body.
func send(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	data, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	return reply.StatusCode, string(data)
}

func TestLoginsAreCheckedOnceAUserIsDefined(t *testing.T) {
	options := firn.Options{DataDir: t.TempDir()}
	server := firntest.Start(t, options)
	first := login(t, server, "anyone", "anything")
	assert.Contains(t, text(t, first, "CREATE USER warden PASSWORD = 'ice axe' LOGIN_NAME = 'warden@hut.test' DEFAULT_WAREHOUSE = usual DEFAULT_ROLE = sysadmin"),
		"From now on logins are checked")
	assert.Equal(t, "User KEYLESS successfully created.", text(t, first, "CREATE USER keyless"))
	assert.Equal(t, "TEST/PUBLIC/USUAL/PUBLIC", text(t, login(t, server, "Warden@hut.test", "ice axe"), currentContext), "the default role is not granted yet")
	text(t, first, "GRANT ROLE sysadmin TO USER warden")
	assert.ErrorContains(t, failure(first, "CREATE USER twin LOGIN_NAME = 'WARDEN@hut.test'"), "already exists")
	require.NoError(t, first.Close())
	require.NoError(t, server.Close())

	server = firntest.Start(t, options)
	for _, wrong := range [][2]string{{"anyone", "anything"}, {"warden@hut.test", "Ice axe"}, {"warden", "ice axe"}, {"keyless", "x"}} {
		assert.ErrorContains(t, login(t, server, wrong[0], wrong[1]).Ping(), "390100", wrong)
	}
	assert.Equal(t, "WARDEN SYSADMIN", text(t, login(t, server, "warden@hut.test", "ice axe"), "SELECT CURRENT_USER() || ' ' || CURRENT_ROLE()"))
	for _, kind := range []string{"OAUTH", "KEYPAIR_JWT", "PROGRAMMATIC_ACCESS_TOKEN", "SNOWFLAKE"} {
		status, _ := send(t, http.MethodPost, server.URL()+"/api/v2/statements", `{"statement": "SELECT 1"}`,
			"Authorization", "Bearer anything", "X-Snowflake-Authorization-Token-Type", kind)
		assert.Equal(t, http.StatusUnauthorized, status, kind)
	}
}

func TestWrongPasswordsLockAUserUntilAnAdministratorUnlocks(t *testing.T) {
	server, warden, _ := startWithUsers(t)
	for range 5 {
		assert.ErrorContains(t, login(t, server, "guest", "guess").Ping(), "390100")
	}
	assert.ErrorContains(t, login(t, server, "guest", "rope & sling").Ping(), "390102")
	assert.Equal(t, "true", text(t, warden, `SHOW USERS LIKE 'guest' ->> SELECT ("locked_until_time" > CURRENT_TIMESTAMP())::VARCHAR FROM $1`))
	text(t, warden, "ALTER USER guest SET MINS_TO_UNLOCK = 0")
	assert.NoError(t, login(t, server, "guest", "rope & sling").Ping())
}

func TestDisablingOrDroppingAUserStopsItsSessions(t *testing.T) {
	server, warden, guest := startWithUsers(t)
	text(t, guest, "SELECT 1")
	text(t, warden, "ALTER USER guest SET DISABLED = TRUE")
	assert.ErrorContains(t, failure(guest, "SELECT 1"), "390101")
	assert.ErrorContains(t, login(t, server, "guest", "rope & sling").Ping(), "390101")
	text(t, warden, "ALTER USER guest UNSET DISABLED")
	text(t, guest, "SELECT 1")
	text(t, warden, "CREATE OR REPLACE USER guest PASSWORD = 'another person'")
	assert.ErrorContains(t, failure(guest, "SELECT 1"), "390101")
}

func TestOnlyAnAdministratorManagesAccess(t *testing.T) {
	server, warden, guest := startWithUsers(t)
	const (
		integration = " CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG ENABLED = TRUE"
		volume      = " STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 's3://b/' STORAGE_AWS_ROLE_ARN = 'arn:aws:iam::1:role/r'))"
	)
	text(t, warden, "CREATE CATALOG INTEGRATION files"+integration)
	text(t, warden, "CREATE EXTERNAL VOLUME disk"+volume)
	text(t, warden, "CREATE PROCEDURE promote() RETURNS INT AS BEGIN GRANT ROLE accountadmin TO USER guest; END")
	for _, statement := range []string{
		"CREATE USER extra", "CREATE OR REPLACE USER warden PASSWORD = 'mine'", "ALTER USER warden SET PASSWORD = 'mine'", "DROP USER warden",
		"ALTER USER warden ADD PAT mine", "SHOW USER PATS FOR USER warden", "ALTER USER guest RENAME TO boss", "ALTER USER guest SET LOGIN_NAME = boss",
		"CREATE ROLE extra", "DROP ROLE hiker", "GRANT ROLE accountadmin TO USER guest", "GRANT ROLE securityadmin TO ROLE public",
		"REVOKE ROLE accountadmin FROM USER warden", "GRANT OWNERSHIP ON ROLE hiker TO ROLE hiker", "ALTER ACCOUNT SET TIMEZONE = 'UTC'",
		"CREATE CATALOG INTEGRATION extra" + integration, "ALTER CATALOG INTEGRATION files SET ENABLED = FALSE", "DROP INTEGRATION files",
		"CREATE EXTERNAL VOLUME extra" + volume, "ALTER EXTERNAL VOLUME disk SET ALLOW_WRITES = FALSE", "DROP EXTERNAL VOLUME disk",
		"UNDROP EXTERNAL VOLUME disk", "COMMENT ON EXTERNAL VOLUME disk IS 'mine'",
		"CREATE STORAGE INTEGRATION extra TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE",
		"EXECUTE IMMEDIATE 'CREATE USER extra'", "SELECT 1 ->> DROP USER warden", "CALL promote()",
	} {
		assert.ErrorContains(t, failure(guest, statement), "Insufficient privileges", statement)
	}
	assert.ErrorContains(t, failure(guest, "USE ROLE accountadmin"), "002043")
	assert.ErrorContains(t, failure(guest, "USE SECONDARY ROLES accountadmin"), "002003")
	for _, role := range []string{"accountadmin", "invented"} {
		assert.ErrorContains(t, firntest.Connect(t, server, map[string]string{"user": "guest", "password": "rope & sling", "role": role}).Ping(), "390189")
	}
	assert.Equal(t, `["HIKER","PUBLIC"]`, text(t, guest, "SELECT CURRENT_AVAILABLE_ROLES()"))

	text(t, guest, "CREATE TABLE notes (n INT)")
	text(t, guest, "GRANT SELECT ON notes TO ROLE public")
	text(t, guest, "ALTER USER guest SET PASSWORD = 'new rope' DEFAULT_WAREHOUSE = other")
	assert.NoError(t, login(t, server, "guest", "new rope").Ping())
	text(t, guest, "ALTER USER SET PASSWORD = 'newer rope'")
	assert.NoError(t, login(t, server, "guest", "newer rope").Ping())
	assert.ErrorContains(t, failure(guest, "ALTER USER RENAME TO boss"), "Insufficient privileges")
	text(t, warden, "GRANT ROLE securityadmin TO ROLE hiker")
	text(t, guest, "CREATE USER extra")
	text(t, warden, "REVOKE ROLE securityadmin FROM ROLE hiker")
	assert.ErrorContains(t, failure(guest, "DROP USER extra"), "Insufficient privileges")
}

func TestKeyPairLogin(t *testing.T) {
	server, warden, _ := startWithUsers(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	withKey := func(user string) *sql.DB {
		return firntest.Connect(t, server, map[string]string{"user": user, "authenticator": "SNOWFLAKE_JWT", "privateKey": base64.URLEncoding.EncodeToString(private)})
	}

	assert.ErrorContains(t, withKey("guest").Ping(), "390144")
	text(t, warden, "ALTER USER guest SET RSA_PUBLIC_KEY_2 = '"+base64.StdEncoding.EncodeToString(public)+"'")
	assert.Equal(t, "GUEST", text(t, withKey("guest"), "SELECT CURRENT_USER()"))
	assert.ErrorContains(t, withKey("warden").Ping(), "390144")
	assert.Regexp(t, `^SHA256:.{43}=$`, text(t, warden, `DESCRIBE USER guest ->> SELECT "value" FROM $1 WHERE "property" = 'RSA_PUBLIC_KEY_2_FP'`))
	text(t, warden, "ALTER USER guest UNSET RSA_PUBLIC_KEY_2")
	assert.ErrorContains(t, withKey("guest").Ping(), "390144")

	err = failure(warden, "ALTER USER guest SET RSA_PUBLIC_KEY = '"+base64.StdEncoding.EncodeToString(private)+"'")
	require.ErrorContains(t, err, "expected an RSA public key")
	assert.NotContains(t, err.Error(), "MII")
}

func TestOneTokenCannotReadAnother(t *testing.T) {
	server, warden, _ := startWithUsers(t)
	weak := text(t, warden, `ALTER USER ADD PAT weak ROLE_RESTRICTION = 'public' ->> SELECT "token_secret" FROM $1`)
	limited := login(t, server, "warden", weak)
	text(t, warden, `ALTER USER ADD PAT strong ->> SELECT "token_secret" FROM $1`)
	id := text(t, warden, "SELECT LAST_QUERY_ID()")
	scan := "SELECT * FROM TABLE(RESULT_SCAN('" + id + "'))"
	second := login(t, server, "warden", "ice axe")
	assert.Contains(t, text(t, second, scan), "firn_pat_")
	for _, id := range []string{id, text(t, second, "SELECT LAST_QUERY_ID()")} {
		assert.ErrorContains(t, failure(limited, "SELECT * FROM TABLE(RESULT_SCAN('"+id+"'))"), "003001")
		err := limited.QueryRowContext(gosnowflake.WithFetchResultByID(t.Context(), id), "").Scan(new(string))
		assert.ErrorContains(t, err, "003001")
		_, body := send(t, http.MethodGet, server.URL()+"/api/v2/statements/"+id, "", "Authorization", "Bearer "+weak)
		assert.Contains(t, body, "003001")
	}
	plain := login(t, server, "warden", "ice axe")
	text(t, plain, "SELECT 'shared'")
	assert.Equal(t, "shared", text(t, limited, "SELECT * FROM TABLE(RESULT_SCAN('"+text(t, plain, "SELECT LAST_QUERY_ID()")+"'))"))
}

func TestAccessTokens(t *testing.T) {
	server, warden, guest := startWithUsers(t)
	withToken := func(user, token string) *sql.DB {
		return firntest.Connect(t, server, map[string]string{"user": user, "authenticator": "PROGRAMMATIC_ACCESS_TOKEN", "token": token})
	}
	var name, token string
	require.NoError(t, guest.QueryRow("ALTER USER ADD PROGRAMMATIC ACCESS TOKEN job DAYS_TO_EXPIRY = 2").Scan(&name, &token))
	assert.Equal(t, "JOB", name)
	assert.Equal(t, "GUEST", text(t, withToken("guest", token), "SELECT CURRENT_USER()"))
	assert.Equal(t, "GUEST", text(t, login(t, server, "guest", token), "SELECT CURRENT_USER()"))
	assert.ErrorContains(t, withToken("warden", token).Ping(), "394400")
	assert.ErrorContains(t, login(t, server, "warden", token).Ping(), "390100")
	status, body := send(t, http.MethodPost, server.URL()+"/api/v2/statements", `{"statement": "SELECT CURRENT_USER()"}`, "Authorization", "Bearer "+token)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, body, `[["GUEST"]]`)
	assert.Equal(t, "JOB ACTIVE 48", text(t, guest,
		`SHOW USER PATS ->> SELECT "name" || ' ' || "status" || ' ' || ROUND(DATEDIFF(second, "created_on", "expires_at") / 3600) FROM $1`))
	assert.ErrorContains(t, failure(guest, "ALTER USER ADD PAT job"), "already exists")
	assert.ErrorContains(t, failure(guest, "ALTER USER ADD PAT boss ROLE_RESTRICTION = 'accountadmin'"), "no such role is granted")
	for _, statement := range []string{"ALTER USER ADD PAT longer", "ALTER USER guest SET PASSWORD = 'mine'", "ALTER USER SET PASSWORD = 'mine'"} {
		assert.ErrorContains(t, failure(withToken("guest", token), statement), "003001", statement)
	}

	const secret = ` ->> SELECT "token_secret" FROM $1`
	second := text(t, guest, "ALTER USER ROTATE PAT job"+secret)
	assert.NoError(t, withToken("guest", token).Ping(), "the old secret has a day of grace")
	third := text(t, guest, "ALTER USER ROTATE PAT job EXPIRE_ROTATED_TOKEN_AFTER_HOURS = 0"+secret)
	assert.ErrorContains(t, withToken("guest", second).Ping(), "394400")
	assert.NoError(t, withToken("guest", third).Ping())
	text(t, warden, "ALTER USER guest REMOVE PAT job")
	assert.ErrorContains(t, withToken("guest", third).Ping(), "394400")

	limited := withToken("warden", text(t, warden, "ALTER USER ADD PAT reader ROLE_RESTRICTION = 'sysadmin'"+secret))
	assert.Equal(t, "SYSADMIN", text(t, limited, "SELECT CURRENT_ROLE()"))
	assert.ErrorContains(t, failure(limited, "USE ROLE accountadmin"), "002043")
	assert.ErrorContains(t, failure(limited, "CREATE USER extra"), "Insufficient privileges")
}
