package firn_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

const (
	mask       = "☺☺☺☺☺"
	allHistory = "SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 1000))"
	erased     = "stands for a secret that was masked or erased"
)

func stageWith(key string) string {
	return "CREATE OR REPLACE STAGE s URL = 's3://b/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = " + key + ")"
}

func execAll(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.Exec(statement)
		require.NoError(t, err, statement)
	}
}

// serving runs a server for as long as use takes.
func serving(t *testing.T, options firn.Options, use func(*sql.DB)) {
	t.Helper()
	server := firntest.Start(t, options)
	db := firntest.Connect(t, server, nil)
	use(db)
	require.NoError(t, db.Close())
	require.NoError(t, server.Close())
}

func TestSecretsInDefinitions(t *testing.T) {
	const ice = "TO_VARCHAR(DECRYPT(c, 'hushhush'), 'UTF-8')"
	uses := map[string]string{
		"CALL relay()": "5", "SELECT word FROM relayed": "ice",
		"CALL direct()": "1", "CALL through()": "2", "CALL built()": "3", "CALL fallback()": "4", "SELECT word FROM opened": "ice", "SELECT reveal(c) FROM t": "ice",
		"SELECT reveal_with(c) FROM t": "ice", "INSERT INTO t (n) VALUES (2) ->> DELETE FROM t WHERE n = 2": "1", "ALTER DYNAMIC TABLE kept REFRESH ->> SELECT * FROM kept": "ice",
	}
	works := func(db *sql.DB) {
		for statement, want := range uses {
			assert.Equal(t, want+"\n", dump(t, db, statement), statement)
		}
	}
	looks := func(db *sql.DB) {
		for _, look := range []string{
			"SELECT GET_DDL('schema', 'vault')", "DESCRIBE PROCEDURE direct()", "DESCRIBE FUNCTION reveal(BINARY)", "DESCRIBE TABLE t", "SHOW COLUMNS IN t",
			"SHOW VIEWS", "SHOW TABLES", "SHOW DYNAMIC TABLES", "SELECT * FROM INFORMATION_SCHEMA.PROCEDURES", "SELECT * FROM INFORMATION_SCHEMA.FUNCTIONS",
			"SELECT * FROM INFORMATION_SCHEMA.VIEWS", "SELECT * FROM INFORMATION_SCHEMA.COLUMNS", "SELECT * FROM INFORMATION_SCHEMA.TABLES",
			"SELECT * FROM INFORMATION_SCHEMA.CHECK_CONSTRAINTS", "EXPLAIN SELECT * FROM opened", "EXPLAIN USING JSON SELECT reveal_with(c) FROM t",
			"INSERT INTO t VALUES (3, X'00')", "SELECT ENCRYPT(c, 'hushhush') FROM t ->> DESCRIBE RESULT LAST_QUERY_ID()",
			"SELECT 1 FROM t WHERE MAX(ENCRYPT(c, 'hushhush')) IS NULL", allHistory,
		} {
			answer := dump(t, db, look)
			assert.Contains(t, answer, mask, look)
			assert.NotContains(t, strings.ToLower(answer), hush, look)
		}
	}
	options := firn.Options{DataDir: t.TempDir()}
	serving(t, options, func(db *sql.DB) {
		execAll(t, db, "CREATE SCHEMA vault", "CREATE WAREHOUSE w",
			"CREATE PROCEDURE direct() RETURNS INT AS BEGIN "+stageWith("'hushhush'")+"; RETURN 1; END",
			"CREATE PROCEDURE through() RETURNS INT AS $$BEGIN LET x := 'hushhush-2'; "+stageWith(":x")+"; RETURN 2; END$$",
			"CREATE PROCEDURE built() RETURNS INT AS $$BEGIN EXECUTE IMMEDIATE 'SELECT ENCRYPT(''a'', ''' || 'hushhush-3' || ''')'; RETURN 3; END$$",
			"CREATE PROCEDURE fallback(x VARCHAR DEFAULT 'hushhush-4') RETURNS INT AS $$BEGIN "+stageWith(":x")+"; RETURN 4; END$$",
			"CREATE FUNCTION reveal(c BINARY) RETURNS VARCHAR AS $$"+ice+"$$",
			"CREATE FUNCTION reveal_with(c BINARY, x VARCHAR DEFAULT 'hushhush') RETURNS VARCHAR AS $$TO_VARCHAR(DECRYPT(c, x), 'UTF-8')$$",
			"CREATE TABLE t (n INT, c BINARY DEFAULT ENCRYPT('ice', 'hushhush'), CHECK (TRY_DECRYPT(c, 'hushhush') IS NOT NULL)) CLUSTER BY (TRY_DECRYPT(c, 'hushhush'))",
			"INSERT INTO t (n) VALUES (1)", "CREATE VIEW opened AS SELECT "+ice+" AS word FROM t",
			"CREATE DYNAMIC TABLE kept TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT "+ice+" AS word FROM t",
			"CREATE PROCEDURE given(x VARCHAR) RETURNS INT AS $$BEGIN "+stageWith(":x")+"; END$$",
			"CREATE PROCEDURE relay() RETURNS INT AS $$BEGIN CALL given('hushhush-5'); RETURN 5; END$$",
			"CREATE VIEW relayed AS SELECT reveal_with(c, 'hushhush') AS word FROM t",
			"CREATE SCHEMA twin CLONE vault", "DROP SCHEMA vault")
		assert.NotContains(t, dump(t, db, allHistory), hush)
	})
	serving(t, options, func(db *sql.DB) {
		execAll(t, db, "UNDROP SCHEMA vault", "USE SCHEMA twin")
		works(db)
		execAll(t, db, "USE SCHEMA vault")
		works(db)
		looks(db)
		for _, object := range []string{
			"'procedure', 'direct()'", "'procedure', 'built()'", "'procedure', 'fallback(VARCHAR)'", "'function', 'reveal(BINARY)'", "'view', 'opened'", "'table', 't'",
		} {
			assert.Contains(t, dump(t, db, text(t, db, "SELECT GET_DDL("+object+")")), erased, object)
		}
		assert.Contains(t, dump(t, db, stageWith("'"+mask+"'")), "not its mask")
	})
	assert.NotEmpty(t, filesHolding(t, options.DataDir, "TO_VARCHAR(DECRYPT"), "the search would find a secret")
	assert.Empty(t, filesHolding(t, options.DataDir, hush))

	options.SecretKey = strings.Repeat("another key ", 3)
	_, err := firn.Start(t.Context(), options)
	require.ErrorContains(t, err, "cannot open a secret")
	for _, options.ForgetSecrets = range []bool{true, false} {
		serving(t, options, func(db *sql.DB) {
			execAll(t, db, "USE SCHEMA vault")
			for statement := range uses {
				assert.Contains(t, dump(t, db, statement), erased, statement)
			}
			assert.Contains(t, dump(t, db, "SELECT GET_DDL('view', 'opened')"), "DECRYPT(c, "+mask+"), 'UTF-8') AS word")
			assert.Equal(t, "1", text(t, db, "SELECT n FROM t"))
		})
	}
}

func TestADefinitionWithoutASecretNeedsNoKey(t *testing.T) {
	options := firn.Options{DataDir: t.TempDir(), SecretKeyFile: t.TempDir() + "/key"}
	serving(t, options, func(db *sql.DB) {
		execAll(t, db, "CREATE TABLE t (password VARCHAR, next_token VARCHAR, c BINARY)",
			"CREATE VIEW v AS SELECT DECRYPT(c, password, NULL, 'AES-GCM') AS d FROM t WHERE next_token = 'end' OR password = next_token",
			"CREATE PROCEDURE p(x VARCHAR) RETURNS INT AS $$BEGIN "+stageWith(":x")+"; END$$")
		assert.NotContains(t, dump(t, db, "SELECT GET_DDL('schema', 'public')"), mask)
	})
	assert.NoFileExists(t, options.SecretKeyFile)
}

func TestAValueIsMaskedOnceItIsUsedAsASecret(t *testing.T) {
	var log recorder
	server := firntest.Start(t, firn.Options{Log: log.logger()})
	watcher := firntest.Connect(t, server, nil)
	execAll(t, watcher,
		"CREATE PROCEDURE bound(x VARCHAR) RETURNS INT AS $$BEGIN "+stageWith(":x")+"; END$$",
		"CREATE PROCEDURE relay(y VARCHAR) RETURNS INT AS $$BEGIN CALL bound(:y); END$$",
		"CREATE PROCEDURE built(x VARCHAR) RETURNS INT AS $$BEGIN EXECUTE IMMEDIATE 'ALTER USER nobody SET PASSWORD = ''' || x || ''''; END$$",
		"CREATE PROCEDURE filled(x VARCHAR) RETURNS INT AS $$BEGIN EXECUTE IMMEDIATE REPLACE('ALTER USER nobody SET PASSWORD = ''%''', '%', x); END$$",
		"CREATE FUNCTION lock(x VARCHAR) RETURNS BINARY AS $$ENCRYPT('a', x)$$", "CREATE FUNCTION outer_lock(y VARCHAR) RETURNS BINARY AS 'lock(y)'",
		"CREATE TABLE notes (note VARCHAR)")
	// What its client was told before the value was a secret cannot be taken back.
	const early = "SELECT $x::INT"
	for _, statements := range [][]string{
		{"SET x = 'hushhush'", early, stageWith("$x"), "SELECT $x::DATE", "SET y = $x"},
		{`SET x = 'hush''hu\\sh$hushhush'`, "ALTER USER nobody SET PASSWORD = $x"},
		{"SET (a, x) = (1, 'hush')", "SELECT ENCRYPT('a', $x)"},
		{"SET x = 73519046", "SELECT ENCRYPT('a', $x)"},
		{"SET x = X'73519046735190467351904673519046'", "SELECT ENCRYPT_RAW(X'00', $x, NULL)"},
		{"SET x = 'hushhush'", "SET q = 'ALTER USER nobody SET PASSWORD = ''' || $x || ''''"},
		{"SET x = 'hushhush'", "SET q = 'ALTER USER nobody SET PASS'", "EXECUTE IMMEDIATE $q || 'WORD = ''' || $x || ''''"},
		{"CALL bound('hush')"}, {"CALL relay('hushhush')"}, {"CALL built('hush''hush')"}, {"CALL filled('hushhush')"}, {"SELECT outer_lock('hush') AS c"},
		{"EXECUTE IMMEDIATE 'CALL relay(''hushhush'')'"},
		{"BEGIN LET x := 'hush'; LET y := x || 'hushhush'; " + stageWith(":y") + "; END"},
		{"BEGIN LET x := 'hushhush'; LET c := ENCRYPT('a', x); RETURN x::INT; EXCEPTION WHEN OTHER THEN RETURN SQLERRM; END"},
		{"INSERT INTO notes VALUES ('hushhush')", "SET x = (SELECT note FROM notes)", stageWith("$x")},
	} {
		db := firntest.Connect(t, server, nil)
		var shown string
		for _, statement := range statements {
			if answer := dump(t, db, statement); statement != early {
				shown += answer
			}
		}
		shown += dump(t, db, "SHOW VARIABLES") + dump(t, watcher, allHistory)
		require.NoError(t, db.Close())
		shown += dump(t, watcher, allHistory) + log.String()
		require.NotRegexp(t, "(?i)hush|73519046", shown, statements)
	}
}

func TestMaskingByValueTellsNothingAndSparesTheRest(t *testing.T) {
	server := firntest.Start(t, firn.Options{})
	owner, other := firntest.Connect(t, server, nil), firntest.Connect(t, server, nil)
	execAll(t, owner, "CREATE TABLE test (test VARCHAR)", "SET x = 'test'", stageWith("$x"), "INSERT INTO test VALUES ('test')", "SET y = 'a test'",
		"CREATE PROCEDURE bound(x VARCHAR) RETURNS INT AS $$BEGIN "+stageWith(":x")+"; END$$",
		"CREATE PROCEDURE p() RETURNS INT AS $$BEGIN LET my_secret := 'hushhush'; CALL bound(:my_secret); "+stageWith("'hushhush'")+"; END$$",
		"CREATE FUNCTION lock(x VARCHAR) RETURNS BINARY AS $$ENCRYPT('a', x)$$",
		"CREATE FUNCTION f(x VARCHAR DEFAULT 'hushhush') RETURNS BINARY AS $$ENCRYPT(lock(x), x)$$",
		"CREATE VIEW v AS SELECT ENCRYPT(lock(k), k) AS c FROM (SELECT 'hushhush' AS k)")
	history := dump(t, owner, allHistory)
	for _, kept := range []string{"SET x = '" + mask + "'", "CREATE TABLE test (test VARCHAR)", "INSERT INTO test VALUES ('test')", "SET y = 'a test'"} {
		assert.Contains(t, history, kept)
	}
	// Right guesses look like any other value to a session that only runs what holds the secrets.
	execAll(t, other, "SET (a, b) = ('test', 'hushhush')", "CALL p()", "SELECT f()", "SELECT * FROM v")
	assert.Equal(t, "test\nhushhush\n", dump(t, other, `SHOW VARIABLES ->> SELECT "value" FROM $1`))
	assert.Contains(t, dump(t, other, allHistory), "SET (a, b) = ('test', 'hushhush')")
}
