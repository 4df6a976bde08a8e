package endurance

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// interruptible is a server in a child process, whose catalogs and storage are behind a proxy in this one.
type interruptible struct {
	*session
	t       *testing.T
	outside *proxied
	dir     string
	process *process
}

func startInterruptible(t *testing.T) *interruptible {
	t.Parallel()
	i := &interruptible{t: t, outside: startProxied(t, 0), dir: t.TempDir()}
	i.start()
	i.run(mountFiles("store")...)
	return i
}

func (i *interruptible) start() {
	i.process = startProcess(i.t, i.dir, endpointVariable+"="+i.outside.endpoint)
	i.session = login(i.t, i.process.url)
}

func (i *interruptible) restore() { i.outside.inject(func(string) fault { return nil }) }

func isChange(r *http.Request) bool {
	target := r.Header.Get("X-Amz-Target")
	return r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.HasPrefix(target, "AWSGlue.Get") && serviceOf(r) != "sts" && serviceOf(r) != "oauth"
}

// onChange calls do in place of one reply: that to the nth change, which is made, or if n is 0 that to the first, which is not.
func (i *interruptible) onChange(n int64, do fault) {
	var changes atomic.Int64
	i.outside.inject(func(string) fault {
		return func(w http.ResponseWriter, r *http.Request, forward forwarder) {
			if !isChange(r) || changes.Add(1) != max(n, 1) {
				relay(w, forward())
				return
			} else if n > 0 {
				forward()
			}
			do(w, r, nil)
		}
	})
}

// killDuring runs a statement, and kills the server at its nth change. It reports whether there was one.
func (i *interruptible) killDuring(statement string, n int64) bool {
	var killed atomic.Bool
	i.onChange(n, func(_ http.ResponseWriter, r *http.Request, _ forwarder) {
		killed.Store(true)
		assert.NoError(i.t, i.process.command.Process.Kill())
		silence(nil, r, nil)
	})
	_, err := i.try(statement)
	if i.restore(); err == nil {
		return false
	}
	require.False(i.t, errors.As(err, new(refusal)), err)
	i.process.kill()
	require.True(i.t, killed.Load())
	return true
}

// failWhen gives a fault to the requests that match.
func (p *proxied) failWhen(matches func(*http.Request) bool, f fault) {
	p.inject(func(string) fault {
		return func(w http.ResponseWriter, r *http.Request, forward forwarder) {
			if matches(r) {
				f(w, r, forward)
			} else {
				relay(w, forward())
			}
		}
	})
}

func changesStorage(r *http.Request) bool { return serviceOf(r) == "s3" && isChange(r) }
func changesCatalog(r *http.Request) bool { return serviceOf(r) == "catalog" && isChange(r) }

// outage fails a call with no retry.
var outage = status(http.StatusServiceUnavailable, "3600")

// settles waits until a query has one of some answers, and no intent has files.
func (i *interruptible) settles(query string, answers ...string) {
	i.t.Helper()
	eventually(i.t, func() error {
		if left, err := os.ReadDir(filepath.Join(i.dir, "intents")); err != nil || len(left) > 0 {
			return fmt.Errorf("%d folders are left: %w", len(left), err)
		}
		rows, err := i.try(query)
		if err == nil && !slices.Contains(answers, rows) {
			return wrongRows{query, rows, strings.Join(answers, " or ")}
		}
		return err
	})
}

const awsRole = "'arn:aws:iam::000000000000:role/writer'"

// link makes the database LAKE, which follows a catalog only at the start and when a statement asks.
func link(integration, options string) []string {
	return []string{"CREATE CATALOG INTEGRATION lake " + integration, "CREATE DATABASE lake LINKED_CATALOG = (CATALOG = lake SYNC_INTERVAL_SECONDS = 3600) " + options}
}

func signedREST(config string) string {
	return "CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG REST_CONFIG = (" + config + ") REST_AUTHENTICATION = (TYPE = SIGV4 SIGV4_IAM_ROLE = " + awsRole + ")"
}

var restLink = link(signedREST("CATALOG_URI = 'https://api.execute-api.us-east-1.amazonaws.com/api/catalog' CATALOG_NAME = 'fixtures' "+
	"CATALOG_API_TYPE = AWS_API_GATEWAY"), "EXTERNAL_VOLUME = store")

func (i *interruptible) linkREST() { i.run(restLink...) }

// An interruption is a statement, and what must hold after a kill at any of its changes. In all of it # stands for a new number.
type interruption struct {
	setUp     []string
	statement string
	// probe gives done if the statement ends, and after a kill that or undone.
	probe, done, undone string
}

func (i *interruptible) killAtEveryChange(c interruption) {
	for n := int64(0); ; n++ {
		numbered := strings.NewReplacer("#", strconv.FormatInt(n, 10)).Replace
		for _, statement := range c.setUp {
			i.run(numbered(statement))
		}
		if !i.killDuring(numbered(c.statement), n) {
			require.Greater(i.t, n, int64(1), "the statement changed nothing outside")
			i.expect(numbered(c.probe), numbered(c.done))
			return
		}
		i.start()
		i.settles(numbered(c.probe), numbered(c.done), numbered(cmp.Or(c.undone, c.done)))
	}
}

// replacement has rows in several partitions, and all that only the account keeps.
var replacement = interruption{
	[]string{"CREATE SCHEMA lake.s#", "CREATE ICEBERG TABLE lake.s#.t AS SELECT 'old' AS was", "CREATE ROLE r#", "GRANT SELECT ON TABLE lake.s#.t TO ROLE r#"},
	`CREATE OR REPLACE ICEBERG TABLE lake.s#.t (n INT PRIMARY KEY, part STRING) PARTITION BY (part) PURGE COPY GRANTS COMMENT = 'new'
		AS SELECT * FROM VALUES (1, ''), (2, NULL), (4, '')`,
	`ALTER ICEBERG TABLE lake.s#.t REFRESH ->> SHOW GRANTS TO ROLE r# ->> SHOW PRIMARY KEYS IN TABLE lake.s#.t ->> SHOW ICEBERG TABLES IN SCHEMA lake.s#
		->> SELECT "comment", (SELECT "column_name" FROM $2), (SELECT "privilege" FROM $3), (SELECT SUM(n) FROM lake.s#.t), (SELECT SUM(n) FROM lake.s#.t WHERE part = '') FROM $1`,
	"new | n | SELECT | 7 | 5", "",
}

func TestKillAtEveryChangeInACatalog(t *testing.T) {
	t.Parallel()
	// The probes give what the account has, and what the catalog has.
	const tables = ` ->> SELECT LISTAGG(LOWER("name") || ZEROIFNULL(LENGTH("comment"))) WITHIN GROUP (ORDER BY "name"),
		REGEXP_REPLACE(SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG('lake', 's#'), '"namespace":"s#","name"|\\W') FROM $1`
	const schema = `SHOW SCHEMAS LIKE 's#' IN DATABASE lake ->> SELECT COUNT(*), LISTAGG("comment"),
		CONTAINS(SYSTEM$LIST_NAMESPACES_FROM_CATALOG('lake'), 's#')::INT FROM $1`
	const linkedTables = "SHOW ICEBERG TABLES IN SCHEMA lake.s#" + tables
	withTables := []string{"CREATE SCHEMA lake.s#", "CREATE ICEBERG TABLE lake.s#.a (n INT) COMMENT = 'kept'", "CREATE ICEBERG TABLE lake.s#.b (n INT)"}
	for name, c := range map[string]interruption{
		"replace": replacement,
		"create":  {withTables, "CREATE ICEBERG TABLE lake.s#.c COMMENT = 'new' AS SELECT 7 AS n", linkedTables, "a4b0c3 | abc", "a4b0 | ab"},
		"create outside a linked database": {
			[]string{"CREATE SCHEMA lake.s#", "CREATE DATABASE d#"},
			"CREATE ICEBERG TABLE t CATALOG = lake EXTERNAL_VOLUME = store CATALOG_NAMESPACE = 's#' AS SELECT 7 AS n",
			"SHOW ICEBERG TABLES IN DATABASE d#" + tables, "t0 | t", " | ",
		},
		"drop":          {withTables, "DROP TABLE lake.s#.a", linkedTables, "b0 | b", "a4b0 | ab"},
		"rename":        {withTables, "ALTER ICEBERG TABLE lake.s#.a RENAME TO lake.s#.c", linkedTables, "b0c4 | bc", "a4b0 | ab"},
		"create schema": {nil, "CREATE SCHEMA lake.s# COMMENT = 'new'", schema, "1 | new | 1", "0 |  | 0"},
		"drop schema": {
			withTables, "DROP SCHEMA lake.s# CASCADE",
			"SHOW ICEBERG TABLES IN DATABASE lake ->> " + schema + ` ->> SELECT *, (SELECT COUNT_IF("schema_name" = 's#') FROM $3) FROM $1`, "0 |  | 0 | 0", "1 |  | 1 | 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			i := startInterruptible(t)
			i.linkREST()
			i.killAtEveryChange(c)
		})
	}
}

func TestKillAtEveryChangeInGlue(t *testing.T) {
	i := startInterruptible(t)
	i.run(link("CATALOG_SOURCE = GLUE TABLE_FORMAT = ICEBERG GLUE_CATALOG_ID = '000000000000' GLUE_AWS_ROLE_ARN = "+awsRole, "EXTERNAL_VOLUME = store")...)
	i.killAtEveryChange(replacement)
	i.killAtEveryChange(interruption{
		[]string{"CREATE SCHEMA lake.e#"}, "DROP SCHEMA lake.e#",
		"SHOW SCHEMAS LIKE 'e#' IN DATABASE lake ->> SELECT COUNT(*), CONTAINS(SYSTEM$LIST_NAMESPACES_FROM_CATALOG('lake'), 'e#')::INT FROM $1", "0 | 0", "1 | 1",
	})
}

func TestKillAtEveryChangeOfAReplacementInS3Tables(t *testing.T) {
	i := startInterruptible(t)
	i.outside.lake.must(t, "PUT /buckets", `{"name": "shop"}`)
	i.run(link(signedREST("CATALOG_URI = 'https://s3tables.us-east-1.amazonaws.com/iceberg' CATALOG_API_TYPE = AWS_S3TABLES "+
		"CATALOG_NAME = 'arn:aws:s3tables:us-east-1:000000000000:bucket/shop' ACCESS_DELEGATION_MODE = VENDED_CREDENTIALS"), "")...)
	i.killAtEveryChange(replacement)
}

var outbox = []string{
	`CREATE STORAGE INTEGRATION s3 TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
		STORAGE_ALLOWED_LOCATIONS = ('s3://fixtures/') STORAGE_AWS_ROLE_ARN = ` + awsRole,
	"CREATE STAGE outbox URL = 's3://fixtures/out/' STORAGE_INTEGRATION = s3",
}

func TestKillAtEveryChangeInAStage(t *testing.T) {
	t.Parallel()
	const unload = " FROM (SELECT $1 FROM VALUES (1), (2), (4)) PARTITION BY $1::STRING"
	for name, c := range map[string]interruption{
		"unload":          {nil, "COPY INTO @outbox/#/" + unload, "SELECT SUM($1) FROM @outbox/#/", "7", ""},
		"unload to a URL": {nil, "COPY INTO 's3://fixtures/out/#/'" + unload + " STORAGE_INTEGRATION = s3", "SELECT SUM($1) FROM @outbox/#/", "7", ""},
		"overwrite": {
			[]string{unloadEightFiles("outbox/#/", "1")}, unloadEightFiles("outbox/#/", "2"), "SELECT SUM($1) FROM @outbox/#/", "16", "",
		},
		"remove": {[]string{"COPY INTO @outbox/#/" + unload}, "REMOVE @outbox/#/", "LIST @outbox/#/ ->> SELECT COUNT(*) FROM $1", "0", ""},
	} {
		t.Run(name, func(t *testing.T) {
			i := startInterruptible(t)
			i.run(outbox...)
			i.killAtEveryChange(c)
		})
	}
}

func TestAlterShowsWithItsConstraintOrNotAtAll(t *testing.T) {
	i := startInterruptible(t)
	i.linkREST()
	i.run("CREATE ICEBERG TABLE lake.demo.t (n INT)")
	const probe = "ALTER ICEBERG TABLE lake.demo.t REFRESH ->> SHOW COLUMNS IN lake.demo.t ->> SHOW UNIQUE KEYS IN TABLE lake.demo.t" +
		` ->> SELECT (SELECT COUNT(*) FROM $2), LISTAGG("column_name") FROM $1`
	for n, want := range []string{"1 | ", "2 | m"} {
		require.True(t, i.killDuring("ALTER ICEBERG TABLE lake.demo.t ADD COLUMN m INT UNIQUE", int64(n)))
		i.start()
		i.expect(probe, want)
	}
}

func TestInterruptedWorkKeepsItsSecretsSealed(t *testing.T) {
	i := startInterruptible(t)
	i.linkREST()
	const passphrase = "a-passphrase-in-a-check"
	const check = " BINARY CHECK (TRY_DECRYPT(#, '" + passphrase + "') IS NOT NULL)"
	i.run("CREATE ICEBERG TABLE lake.demo.t (a BINARY)")
	for _, statement := range []string{
		"CREATE OR REPLACE ICEBERG TABLE lake.demo.t (a" + strings.ReplaceAll(check, "#", "a") + ")",
		"ALTER ICEBERG TABLE lake.demo.t ADD COLUMN b" + strings.ReplaceAll(check, "#", "b") + " ENABLE NOVALIDATE",
	} {
		require.True(t, i.killDuring(statement, 1))
		stored, err := os.ReadFile(filepath.Join(i.dir, "account.duckdb.wal"))
		require.NoError(t, err)
		require.False(t, strings.Contains(string(stored), passphrase), statement)
		i.start()
		i.settles("ALTER ICEBERG TABLE lake.demo.t REFRESH ->> SELECT COUNT(*) FROM lake.demo.t", "0")
	}
	sealed := "ENCRYPT('x', '" + passphrase + "')"
	i.run("INSERT INTO lake.demo.t SELECT " + sealed + ", " + sealed)
	for _, row := range []string{sealed + ", X'00'", "X'00', " + sealed} {
		i.fails("INSERT INTO lake.demo.t SELECT "+row, sqlerr.CheckViolated, "")
	}
}
