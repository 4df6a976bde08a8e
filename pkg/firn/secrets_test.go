package firn_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

// Every secret in these tests holds this word.
const hush = "hushhush"

func integration(name, authentication string) string {
	return "CREATE CATALOG INTEGRATION " + name + ` CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG ENABLED = TRUE REST_CONFIG = (
		CATALOG_URI = 'http://localhost.localstack.cloud/api/catalog' CATALOG_API_TYPE = AWS_API_GATEWAY) REST_AUTHENTICATION = (` + authentication + ")"
}

var withSecrets = []string{
	integration("bearer", "TYPE = BEARER BEARER_TOKEN = 'hushhush-lake'"),
	integration("oauth", "TYPE = OAUTH OAUTH_CLIENT_ID = 'id' OAUTH_CLIENT_SECRET = 'hushhush-1' OAUTH_ALLOWED_SCOPES = ('all')"),
	integration("signed", "TYPE = AWS_SIGV4 AWS_ACCESS_KEY_ID = 'id' AWS_SECRET_ACCESS_KEY = 'hushhush-2' AWS_SESSION_TOKEN = 'hushhush-3'"),
	"ALTER CATALOG INTEGRATION oauth SET REST_AUTHENTICATION = (OAUTH_CLIENT_SECRET = $$hushhush-4$$)",
	`CREATE EXTERNAL VOLUME compat STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3COMPAT' STORAGE_BASE_URL = 's3compat://b/'
		STORAGE_ENDPOINT = 'localhost.localstack.cloud' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'hushhush-5')))`,
	"CREATE STAGE inbox URL = 's3://b/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'hushhush-7' AWS_TOKEN = 'hushhush-8')",
}

// dump returns all that a statement shows, be that rows or an error.
func dump(t *testing.T, db *sql.DB, statement string) string {
	rows, err := db.Query(statement)
	if err != nil {
		return "error: " + err.Error()
	}
	names, err := rows.Columns()
	require.NoError(t, err)
	var all strings.Builder
	for rows.Next() {
		cells := make([]any, len(names))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		require.NoError(t, rows.Scan(cells...))
		for _, cell := range cells {
			fmt.Fprintln(&all, cell.(*sql.NullString).String)
		}
	}
	require.NoError(t, rows.Err())
	return all.String()
}

// filesHolding lists the files under a folder that hold some text.
func filesHolding(t *testing.T, dir, text string) (found []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), text) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func TestSecretsAppearNowhere(t *testing.T) {
	var log recorder
	options := firn.Options{DataDir: t.TempDir(), Lake: true, LakeSecret: "hushhush-lake", Log: log.logger()}
	server := firntest.Start(t, options)
	db := firntest.Connect(t, server, nil)
	for _, statement := range append(withSecrets, "CREATE USER warden PASSWORD = 'hushhush-6' COMMENT = 'in plain sight'") {
		text(t, db, statement)
	}
	token := text(t, db, `ALTER USER warden ADD PAT job ->> SELECT "token_secret" FROM $1`)
	require.Error(t, login(t, server, "warden", "hushhush-wrong").Ping())
	require.NoError(t, login(t, server, "warden", token).Ping())

	var shown strings.Builder
	for _, mistake := range []string{
		"CREATE USER a PASSWORD 'hushhush'", "CREATE USER a PASWORD = 'hushhush'", "CREATE USER a IDENTIFIED BY hushhush",
		"CREATE USER a PASSWORD = 'it's a b c d e f hushhush'", "SELECT 1; CREATE USER a PASSWORD = 'hushhush", "CREATE USER warden PASSWORD = hushhush",
		"EXECUTE IMMEDIATE 'ALTER USER warden SET PASSWORD = ''hushhush'' oops'", "BEGIN ALTER USER nobody SET PASSWORD = 'hushhush'; END",
		"CREATE STAGE a URL = 's3://id:a/hushhush@b/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'x')", "COPY INTO 'https://me:hushhush@b/' FROM (SELECT 1)",
		"LIST @inbox", "COPY INTO 's3://b/out/' FROM (SELECT 1) CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'hushhush' AWS_TOKEN = 'hushhush')",
		"COPY INTO 's3://b/out/' FROM (SELECT 1) CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRETKEY = 'hushhush')",
		integration("a", "TYPE = BEARER BEARER_TOKEN = 'hushhush hushhush'"), integration("a", "TYPE = BEARER TOKEN = 'hushhush'"),
		integration("a", "TYPE = BEARER BEARER_TOKEN = ('hushhush')"), integration("a", "TYPE = OAUTH OAUTH_TOKEN_URI = 'https://me:hushhush@id.test'"),
	} {
		answer := dump(t, db, mistake)
		require.Contains(t, answer, "error: ", mistake)
		shown.WriteString(answer)
	}
	looks := []string{
		"SHOW INTEGRATIONS", "SHOW EXTERNAL VOLUMES", "SHOW USERS", "SHOW USER PATS FOR USER warden", "DESCRIBE USER warden", "DESCRIBE EXTERNAL VOLUME compat",
		"SELECT SYSTEM$VERIFY_EXTERNAL_VOLUME('compat')", "SHOW STAGES", "DESCRIBE STAGE inbox", "SELECT GET_DDL('database', 'test')",
	}
	for _, name := range []string{"bearer", "oauth", "signed"} {
		looks = append(looks, "DESCRIBE CATALOG INTEGRATION "+name, "SELECT SYSTEM$VERIFY_CATALOG_INTEGRATION('"+name+"')")
	}
	for _, look := range append(looks, "SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 1000))") {
		answer := dump(t, db, look)
		require.False(t, strings.HasPrefix(answer, "error: "), answer)
		shown.WriteString(answer)
	}
	require.Contains(t, shown.String(), "CREATE CATALOG INTEGRATION bearer")
	require.NotEmpty(t, filesHolding(t, options.DataDir, "in plain sight"), "the search would find a secret")
	for _, secret := range []string{hush, strings.ToUpper(hush), token} {
		assert.NotContains(t, shown.String(), secret)
		assert.NotContains(t, log.String(), secret)
		assert.Empty(t, filesHolding(t, options.DataDir, secret))
	}
}

func TestSecretsThatComeIndirectlyStayOutOfHistoryLogsAndErrors(t *testing.T) {
	var log recorder
	db := firntest.Connect(t, firntest.Start(t, firn.Options{Log: log.logger()}), nil)
	stage := func(key string) string {
		return "CREATE OR REPLACE STAGE s URL = 's3://b/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = " + key + ")"
	}
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	direct, broken := stage("'hushhush'"), "ALTER USER u SET PASSWORD = 'a' hushhush"
	for _, statement := range []string{
		"SET my_secret = 'hushhush'", stage("$my_secret"), "EXECUTE IMMEDIATE " + quoted(direct), "EXECUTE IMMEDIATE " + quoted("EXECUTE IMMEDIATE "+quoted(direct)),
		"BEGIN LET my_secret VARCHAR := 'hushhush'; " + stage(":my_secret") + "; END",
		"CREATE PROCEDURE fixed() RETURNS INT AS " + quoted("BEGIN "+direct+"; END"), "CALL fixed()",
		"CREATE PROCEDURE given(my_secret VARCHAR) RETURNS INT AS BEGIN " + stage(":my_secret") + "; END", "CALL given(my_secret => 'hushhush')",
	} {
		_, err := db.Exec(statement)
		require.NoError(t, err, statement)
	}
	for statement, bind := range map[string]string{stage("?"): hush, "CALL given(?)": hush, "SELECT ENCRYPT('a', ?)": hush, "EXECUTE IMMEDIATE ?": direct} {
		_, err := db.Exec(statement, bind)
		require.NoError(t, err, statement)
	}
	var shown strings.Builder
	for _, mistake := range [][]any{
		{"EXECUTE IMMEDIATE ?", broken}, {"SELECT DECRYPT(X'00', ?)", hush}, {"ALTER USER nobody SET PASSWORD = ?", hush},
		{"BEGIN LET s := " + quoted(broken) + "; EXECUTE IMMEDIATE :s; END"},
		{"BEGIN EXECUTE IMMEDIATE 'ALTER USER nobody SET PASSWORD = ''' || 'hushhush' || ''''; END"},
		{"CREATE PROCEDURE p() RETURNS INT AS $$BEGIN " + broken + "; END$$"},
		{"CREATE PROCEDURE p() RETURNS INT AS " + quoted("BEGIN CREATE SECRET s TYPE = GENERIC_STRING SECRET_STRING = 'hushhush'; END")},
	} {
		_, err := db.Exec(mistake[0].(string), mistake[1:]...)
		require.Error(t, err, mistake[0])
		shown.WriteString(err.Error())
	}
	history := dump(t, db, "SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 1000))")
	require.Contains(t, history, "CALL fixed()")
	assert.NotContains(t, strings.ToLower(shown.String()+history+log.String()), hush)
}

func TestAStagesKeysStayWithTheirEndpoint(t *testing.T) {
	db := firntest.Connect(t, firntest.Start(t, firn.Options{Lake: true}), nil)
	const keys, moved = " CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'a' AWS_TOKEN = 'b')", " ENDPOINT = 'localhost.localstack.cloud'"
	execAll(t, db, "CREATE STAGE keyed URL = 's3://b/'"+keys, `CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
		STORAGE_AWS_ROLE_ARN = 'arn:aws:iam::000000000000:role/r' STORAGE_ALLOWED_LOCATIONS = ('*')`, "CREATE STAGE trusted URL = 's3://b/' STORAGE_INTEGRATION = i")
	for _, statement := range []string{"ALTER STAGE keyed SET", "CREATE STAGE twin CLONE keyed", "ALTER STAGE trusted SET"} {
		assert.ErrorContains(t, failure(db, statement+moved), "needs its own CREDENTIALS", statement)
	}
	execAll(t, db, "ALTER STAGE keyed SET"+moved+keys, "ALTER STAGE keyed SET URL = 's3://c/'"+moved)
	assert.ErrorContains(t, failure(db, "ALTER STAGE keyed SET ENDPOINT = ''"), "needs its own CREDENTIALS")
}

func TestSealedSecretsNeedTheirKey(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	config, err := os.UserConfigDir()
	require.NoError(t, err)
	keyFile := filepath.Join(config, "firn", "secret.key")
	usual := firn.Options{DataDir: t.TempDir(), Lake: true, LakeSecret: "hushhush-lake"}
	// run starts a server for one statement. It does not use firntest.Start, which would supply a key.
	run := func(options firn.Options, statement string) (string, error) {
		server, err := firn.Start(t.Context(), options)
		if err != nil {
			return "", err
		}
		db := firntest.Connect(t, server, nil)
		answer := dump(t, db, statement)
		require.NoError(t, db.Close())
		return answer, server.Close()
	}
	answers := func(options firn.Options, statement, want string) {
		t.Helper()
		answer, err := run(options, statement)
		require.NoError(t, err)
		require.Contains(t, answer, want)
	}
	const verify = "SELECT SYSTEM$VERIFY_CATALOG_INTEGRATION('bearer')"

	answers(usual, "CREATE TABLE kept AS SELECT 'still here' AS note", "created")
	assert.NoFileExists(t, keyFile, "no secret, no key")
	answers(usual, withSecrets[0], "created")
	answers(usual, verify, `"success":true`)

	key, err := os.ReadFile(keyFile)
	require.NoError(t, err)
	require.NoError(t, os.Remove(keyFile))
	_, err = run(usual, verify)
	require.ErrorContains(t, err, "CATALOG INTEGRATION BEARER")
	require.ErrorContains(t, err, keyFile)
	assert.NoFileExists(t, keyFile, "a new key would hide that the old one is missing")
	given := usual
	given.SecretKey = strings.TrimSpace(string(key))
	answers(given, verify, `"success":true`)

	given.SecretKey = strings.Repeat("another key ", 3)
	_, err = run(given, verify)
	require.ErrorContains(t, err, "not sealed with the given secret key")
	given.ForgetSecrets = true
	answers(given, verify, `"success":false`)
	given.ForgetSecrets = false
	answers(given, "SELECT note FROM kept", "still here")
	answers(given, "ALTER CATALOG INTEGRATION bearer SET REST_AUTHENTICATION = (BEARER_TOKEN = 'hushhush-lake')", "executed")
	answers(given, verify, `"success":true`)

	inside := firn.Options{DataDir: t.TempDir()}
	inside.SecretKeyFile = filepath.Join(inside.DataDir, "key")
	answers(inside, withSecrets[0], "inside the data directory")
}
