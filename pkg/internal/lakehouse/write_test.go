package lakehouse_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// meddler decides what becomes of a request. pass sends it on to the lake.
type meddler func(reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc)

// tap is a way to the lake on which a test can meddle.
type tap struct {
	url    string
	meddle atomic.Pointer[meddler]
}

func (w *world) tap() *tap {
	t := &tap{}
	proxy := &httputil.ReverseProxy{ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(w.lake.Load())
		r.Out.Host = r.In.Host // it is signed
	}}
	front := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if meddle := t.meddle.Load(); meddle != nil {
			(*meddle)(reply, request, proxy.ServeHTTP)
		} else {
			proxy.ServeHTTP(reply, request)
		}
	}))
	w.t.Cleanup(front.Close)
	t.url = front.URL
	return t
}

// on meddles with the requests that match "METHOD path", numbering them from 1.
func (t *tap) on(pattern string, meddle func(n int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc)) {
	var count atomic.Int32
	matches := regexp.MustCompile(pattern).MatchString
	t.meddle.Store(new(meddler(func(reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		if matches(request.Method + " " + request.URL.Path) {
			meddle(int(count.Add(1)), reply, request, pass)
		} else {
			pass(reply, request)
		}
	})))
}

const commits = `^POST .*/tables/\w+$`

// tappedTable creates the remote table demo.t, whose catalog and storage are both reached through a tap.
func (w *world) tappedTable(columns string) *tap {
	t := w.tap()
	w.exec(`CREATE CATALOG INTEGRATION tapped CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG CATALOG_NAMESPACE = 'demo'
		REST_CONFIG = (CATALOG_URI = '`+t.url+`/api/catalog' CATALOG_NAME = 'fixtures') REST_AUTHENTICATION = (TYPE = BEARER BEARER_TOKEN = '`+secret+`')`,
		`CREATE EXTERNAL VOLUME tapped STORAGE_LOCATIONS = ((NAME = 'main' STORAGE_PROVIDER = 'S3COMPAT' STORAGE_BASE_URL = 's3compat://fixtures/'
		STORAGE_ENDPOINT = '`+t.url+`' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = '`+secret+`')))`,
		"CREATE ICEBERG TABLE t "+columns+" CATALOG = tapped EXTERNAL_VOLUME = tapped BASE_LOCATION = 't'")
	return t
}

// rival gives demo.t a second name, whose commits Firn's locks do not order with those of the first.
func (w *world) rival() {
	w.integrate()
	w.exec("CREATE ICEBERG TABLE rival CATALOG = rest CATALOG_TABLE_NAME = 't'")
}

// stored counts the objects in the fixtures' bucket whose keys have a prefix.
func (w *world) stored(prefix string) int {
	return bytes.Count(w.call("s3", "GET /fixtures?list-type=2&prefix="+prefix, ""), []byte("<Key>"))
}

// operations returns those of a remote table's snapshots, as its catalog has them.
func (w *world) operations(table string) (operations []string) {
	var reply struct {
		Metadata struct {
			Snapshots []struct{ Summary struct{ Operation string } }
		}
	}
	require.NoError(w.t, json.Unmarshal(w.rest("GET namespaces/demo/tables/"+table, ""), &reply))
	for _, snapshot := range reply.Metadata.Snapshots {
		operations = append(operations, snapshot.Summary.Operation)
	}
	return operations
}

func (w *world) session() *world {
	return &world{t: w.t, server: w.server, db: firntest.Connect(w.t, w.server, nil)}
}

func TestWritesInEveryDialect(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.volume("v", "")
	w.call("s3tables", "PUT /buckets", `{"name": "shop"}`)
	w.glue("CreateCatalog", `{"Name": "s3tablescatalog", "CatalogInput": {"FederatedCatalog": {"ConnectionName": "aws:s3tables"}}}`)
	rest := func(config string) string {
		return "CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG REST_CONFIG = (" + config + ") REST_AUTHENTICATION = (TYPE = SIGV4 SIGV4_IAM_ROLE = " + role + ")"
	}
	const glue, vended = "CATALOG_URI = 'https://glue.us-east-1.amazonaws.com/iceberg' CATALOG_API_TYPE = AWS_GLUE ", " ACCESS_DELEGATION_MODE = VENDED_CREDENTIALS"
	for i, c := range []struct {
		integration, database string
		renames, mustPurge    bool
	}{
		{rest("CATALOG_URI = '" + w.server.LakeURL() + "/api/catalog' CATALOG_NAME = 'fixtures' CATALOG_API_TYPE = AWS_API_GATEWAY" + vended), "", true, false},
		{rest(glue + "CATALOG_NAME = '000000000000'"), "EXTERNAL_VOLUME = v", false, false},
		{"CATALOG_SOURCE = GLUE TABLE_FORMAT = ICEBERG GLUE_AWS_ROLE_ARN = " + role + " GLUE_CATALOG_ID = '000000000000'", "EXTERNAL_VOLUME = v", false, false},
		{rest(glue + "CATALOG_NAME = '000000000000:s3tablescatalog/shop'" + vended), "", false, true},
		{rest("CATALOG_URI = 'https://s3tables.us-east-1.amazonaws.com/iceberg' CATALOG_API_TYPE = AWS_S3TABLES " +
			"CATALOG_NAME = 'arn:aws:s3tables:us-east-1:000000000000:bucket/shop'" + vended), "", true, true},
	} {
		t.Log(c.integration)
		w.exec(fmt.Sprintf("CREATE CATALOG INTEGRATION c%d %s", i, c.integration),
			fmt.Sprintf("CREATE DATABASE d%d LINKED_CATALOG = (CATALOG = c%[1]d) %s", i, c.database), "CREATE SCHEMA sales", "CREATE SCHEMA IF NOT EXISTS sales",
			`CREATE ICEBERG TABLE Orders PARTITION BY (BUCKET(2, id)) AS
				SELECT {'n': column1}::OBJECT(n INT) AS detail, column1 AS id, 'new' AS state FROM VALUES (1), (2), (3), (4)`,
			"INSERT INTO orders (id, state) VALUES (5, 'new')", "UPDATE orders SET state = 'paid' WHERE id < 3", "DELETE FROM orders WHERE id = 4",
			"MERGE INTO orders USING (SELECT column1 k FROM VALUES (1), (6)) ON id = k WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (k)",
			"ALTER ICEBERG TABLE orders ADD COLUMN note STRING", "ALTER ICEBERG TABLE orders RENAME COLUMN state TO stage",
			"ALTER ICEBERG TABLE orders CREATE VERSION_TAG audited", "ALTER ICEBERG TABLE orders OPTIMIZE", "ALTER ICEBERG TABLE orders REFRESH")
		const rows = "2 | paid | 2; 3 | new | 3; 5 | new | NULL; 6 | NULL | NULL"
		w.expect(`SELECT "id", "stage", detail:n FROM "sales"."orders" WHERE "note" IS NULL ORDER BY 1`, rows)

		// A query that fails leaves the table that it was to replace.
		w.fails("CREATE OR REPLACE ICEBERG TABLE orders (id INT) PURGE AS SELECT id * 1000000000 FROM orders", 100039)
		w.fails("CREATE ICEBERG TABLE orders (id INT)", 2002)
		w.fails("DROP SCHEMA sales", 4185)
		if c.mustPurge {
			w.fails("DROP TABLE orders", 4185, "PURGE")
			w.fails("ALTER ICEBERG TABLE orders EXPIRE SNAPSHOTS", 3001, "S3 Tables")
		}
		w.exec("CREATE OR REPLACE ICEBERG TABLE orders PURGE AS SELECT id + 1 AS id FROM orders")
		name := "orders"
		if c.renames {
			name = "sold"
			w.exec("ALTER ICEBERG TABLE orders RENAME TO sold", "DELETE FROM sold WHERE FALSE")
		}
		w.expect("SELECT SUM(id) FROM "+name, "20")
		w.expect(fmt.Sprintf("SELECT SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG('c%d', 'sales')", i), `[{"namespace":"sales","name":"`+name+`"}]`)
		w.exec("DROP TABLE "+name+" PURGE", "DROP SCHEMA sales")
		require.NotContains(t, w.query(fmt.Sprintf("SELECT SYSTEM$LIST_NAMESPACES_FROM_CATALOG('c%d')", i)), "sales")
	}
}

func TestWritesThatAreNotAllowed(t *testing.T) {
	w := newWorld(t, firn.Options{}, "migrated")
	w.tappedTable("(id INT)")
	w.volume("v", "")
	w.exec("INSERT INTO t VALUES (1)", "ALTER EXTERNAL VOLUME tapped SET ALLOW_WRITES = FALSE",
		"CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG",
		"CREATE ICEBERG TABLE plain CATALOG = files EXTERNAL_VOLUME = v METADATA_FILE_PATH = '"+metadataPath("migrated")+"'",
		"CREATE ICEBERG TABLE own (id INT) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = v")
	for _, statement := range []string{"INSERT INTO t VALUES (2)", "TRUNCATE t", "ALTER ICEBERG TABLE t ADD COLUMN n INT", "CREATE ICEBERG TABLE u (id INT) EXTERNAL_VOLUME = tapped"} {
		w.fails(statement, 3001, "ALLOW_WRITES = FALSE")
	}
	w.fails("DELETE FROM plain", 3001, "read-only")
	w.fails("ALTER EXTERNAL VOLUME v SET ALLOW_WRITES = FALSE", 4145, "TEST.PUBLIC.OWN")
	w.fails("CREATE ICEBERG TABLE u (id INT) EXTERNAL_VOLUME = v BASE_LOCATION = '../up'", 100089, "'..'")

	// Neither DROP nor OR REPLACE in an ordinary database reaches the remote table.
	files := w.stored("t/")
	w.fails("CREATE OR REPLACE ICEBERG TABLE t (n INT) CATALOG = tapped EXTERNAL_VOLUME = v", 2002, "demo.t")
	w.exec("ALTER ICEBERG TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 0", "DROP TABLE t",
		"CREATE DATABASE linked LINKED_CATALOG = (CATALOG = tapped ALLOWED_WRITE_OPERATIONS = NONE) EXTERNAL_VOLUME = v")
	require.Equal(t, files, w.stored("t/"))
	for _, statement := range []string{
		"INSERT INTO demo.t VALUES (2)", "DROP TABLE demo.t", "CREATE SCHEMA more", "CREATE ICEBERG TABLE demo.u (id INT)",
		"ALTER ICEBERG TABLE demo.t ADD COLUMN n INT", "ALTER ICEBERG TABLE demo.t RENAME TO demo.u",
	} {
		w.fails(statement, 3001, "ALLOWED_WRITE_OPERATIONS")
	}
	w.expect("SELECT * FROM demo.t", "1")
}

func TestStrictRefusesWhatSnowflakeCannotWrite(t *testing.T) {
	w := newWorld(t, firn.Options{Strict: true, InitSQL: "CREATE DATABASE test"})
	w.exec(`CREATE CATALOG INTEGRATION c CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG CATALOG_NAMESPACE = 'demo'
		REST_CONFIG = (CATALOG_URI = 'https://c.localhost.localstack.cloud/api/catalog' CATALOG_NAME = 'fixtures' ACCESS_DELEGATION_MODE = VENDED_CREDENTIALS)
		REST_AUTHENTICATION = (TYPE = BEARER BEARER_TOKEN = '` + secret + `') ENABLED = TRUE`)
	w.fails("CREATE ICEBERG TABLE test.public.t (id INT) CATALOG = c", 1003, "Column specifications are only allowed")
	w.exec("CREATE DATABASE d LINKED_CATALOG = (CATALOG = c)", "CREATE ICEBERG TABLE demo.t (id INT)", "INSERT INTO demo.t VALUES (1)")
	for _, statement := range []string{
		"CREATE ICEBERG TABLE demo.u AS SELECT 1 AS n", "ALTER ICEBERG TABLE demo.t OPTIMIZE", "ALTER ICEBERG TABLE demo.t EXPIRE SNAPSHOTS",
		"ALTER ICEBERG TABLE demo.t ADD PARTITION BY (id)",
	} {
		w.fails(statement, sqlerr.InvalidOptionValue.Number, "strict")
	}
	w.exec("BEGIN")
	w.fails("INSERT INTO demo.t VALUES (2)", 91586, "multi-statement transaction")
}

func TestStorageThatFailsLeavesTheOldSnapshot(t *testing.T) {
	w := newWorld(t, firn.Options{})
	tap := w.tappedTable("(id INT, k INT) PARTITION BY (k)")
	w.exec("INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)")
	files := w.stored("t/")
	// The statement stores two data files, a delete file, three manifests and their list.
	for failing := 7; failing > 0; failing-- {
		tap.on("^PUT", func(n int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
			if n == failing {
				http.Error(reply, "<Error><Code>QuotaExceeded</Code><Message>full</Message></Error>", http.StatusBadRequest)
			} else {
				pass(reply, request)
			}
		})
		w.fails("UPDATE t SET id = -id WHERE id > 1", 100089, "TEST.PUBLIC.T", "Cannot write file", "QuotaExceeded")
		w.expect("SELECT SUM(id) FROM t", "6")
		require.Equal(t, []string{"append"}, w.operations("t"))
		if failing > 3 { // data files go up together, and one that is cut short may still arrive
			require.Equal(t, files, w.stored("t/"))
		}
	}
}

func TestVolumeEncryptionGoesWithEveryFile(t *testing.T) {
	lake := newWorld(t, firn.Options{})
	tap := lake.tap()
	var files atomic.Int32
	tap.on("^PUT", func(_ int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		files.Add(1)
		assert.Equal(t, "aws:kms", request.Header.Get("X-Amz-Server-Side-Encryption"))
		assert.Equal(t, "alias/lake", request.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"))
		pass(reply, request)
	})
	w := &world{t: t}
	w.start(firn.Options{AWSEndpoint: tap.url})
	w.exec(`CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'main' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 's3://fixtures/'
		STORAGE_AWS_ROLE_ARN = `+role+` ENCRYPTION = (TYPE = 'AWS_SSE_KMS' KMS_KEY_ID = 'alias/lake')))`,
		"CREATE ICEBERG TABLE t EXTERNAL_VOLUME = v BASE_LOCATION = 'kept/here' PARTITION BY (s) PATH_LAYOUT = HIERARCHICAL AS SELECT 'a b' AS s")
	require.EqualValues(t, 4, files.Load())
	require.Regexp(t, `s3://fixtures/kept/here\.\w{8}/metadata/00000-`, w.query("SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('t')"))
	require.Contains(t, w.query("SELECT file_name FROM TABLE(INFORMATION_SCHEMA.ICEBERG_TABLE_FILES(TABLE_NAME => 't'))"), "data/S=a+b/")
}

func TestTransactionOnARemoteTable(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.tappedTable("(id INT)")
	w.rival()
	other := w.session()
	w.exec("CREATE TABLE native (id INT)", "INSERT INTO t VALUES (1), (2)")
	files := w.stored("t/")
	w.exec("BEGIN", "INSERT INTO t VALUES (3)", "DELETE FROM t WHERE id = 1", "ROLLBACK")
	require.Equal(t, files, w.stored("t/"))

	w.exec("BEGIN", "INSERT INTO t VALUES (3), (4)", "UPDATE t SET id = id * 10 WHERE id IN (1, 3)", "DELETE FROM t WHERE id = 4")
	w.fails("INSERT INTO native VALUES (1)", 91586, "TEST.PUBLIC.T", "atomically")
	w.fails("INSERT INTO rival VALUES (1)", 91586)
	other.exec("INSERT INTO rival VALUES (5)")
	w.expect("SELECT id FROM t ORDER BY 1", "2; 10; 30")
	w.exec("COMMIT")
	w.expect("SELECT id FROM t ORDER BY 1", "2; 5; 10; 30")
	require.Equal(t, []string{"append", "append", "overwrite"}, w.operations("t"))

	w.exec("BEGIN", "INSERT INTO native VALUES (1)")
	w.fails("DELETE FROM t", 91586)
	w.exec("ROLLBACK", "BEGIN", "UPDATE t SET id = 0 WHERE id = 2")
	other.exec("UPDATE rival SET id = 3 WHERE id = 2")
	w.fails("COMMIT", 4185, "Another writer changed its rows")
	w.expect("SELECT id, CURRENT_TRANSACTION() FROM t WHERE id < 5", "3 | NULL")
}

func TestStatementThatLosesARaceRunsAgain(t *testing.T) {
	w := newWorld(t, firn.Options{})
	tap := w.tappedTable("(id INT, n INT)")
	w.rival()
	other := w.session()
	race := func(ours, theirs, want string) {
		tap.on(commits, func(n int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
			if n == 1 {
				_, err := other.db.Exec(theirs)
				assert.NoError(t, err)
			}
			pass(reply, request)
		})
		w.exec(ours)
		w.expect("SELECT id, n FROM t ORDER BY ALL", want)
	}
	upsert := func(table string) string {
		return "MERGE INTO " + table + " USING (SELECT 3 k) ON id = k WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (k, 1)"
	}
	race("INSERT INTO t VALUES (1, 0)", "INSERT INTO rival VALUES (2, 0)", "1 | 0; 2 | 0")
	race("UPDATE t SET n = n + 1", "UPDATE rival SET n = n + 10", "1 | 11; 2 | 11")
	race(upsert("t"), upsert("rival"), "1 | 11; 2 | 11; 3 | 2")
	race("DELETE FROM t WHERE id = 1", "ALTER ICEBERG TABLE rival OPTIMIZE", "2 | 11; 3 | 2")
	race("ALTER ICEBERG TABLE t OPTIMIZE", "DELETE FROM rival WHERE id = 2", "3 | 2")
	race("INSERT INTO t (id, n) VALUES (4, 0)", "ALTER ICEBERG TABLE rival ADD COLUMN s STRING", "3 | 2; 4 | 0")
	race("INSERT OVERWRITE INTO t (id, n) VALUES (5, 0)", "UPDATE rival SET n = 9", "5 | 0")
}

// dropReply lets the lake handle a request, and answers as a gateway that gave up on it.
func dropReply(reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
	pass(httptest.NewRecorder(), request)
	reply.WriteHeader(http.StatusGatewayTimeout)
}

func TestCommitWithAnUnknownOutcome(t *testing.T) {
	w := newWorld(t, firn.Options{})
	tap := w.tappedTable("(id INT)")
	tap.on(commits, func(_ int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		dropReply(reply, request, pass)
	})
	w.exec("INSERT INTO t VALUES (1)", "UPDATE t SET id = id + 1", "ALTER ICEBERG TABLE t ADD COLUMN n INT", "ALTER ICEBERG TABLE t CREATE VERSION_TAG x")
	w.expect("SELECT * FROM t", "2 | NULL")

	// The first request is held up, and arrives just ahead of the second.
	var late atomic.Pointer[[]byte]
	tap.on(commits, func(n int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		if n == 1 {
			body, err := io.ReadAll(request.Body)
			assert.NoError(t, err)
			late.Store(&body)
			reply.WriteHeader(http.StatusBadGateway)
			return
		}
		first := request.Clone(request.Context())
		first.Body, first.ContentLength = io.NopCloser(bytes.NewReader(*late.Load())), int64(len(*late.Load()))
		pass(httptest.NewRecorder(), first)
		pass(reply, request)
	})
	w.exec("INSERT INTO t (id) VALUES (3)")
	w.expect("SELECT id FROM t ORDER BY 1", "2; 3")

	// A gateway sends the request twice, and reports the conflict that the second meets.
	tap.on(commits, func(_ int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		pass(httptest.NewRecorder(), request)
		reply.WriteHeader(http.StatusConflict)
	})
	w.exec("INSERT INTO t (id) VALUES (9)")
	w.expect("SELECT id FROM t ORDER BY 1", "2; 3; 9")
	w.exec("DELETE FROM t WHERE id = 9")

	// The catalog commits, and then goes silent. The files must stay.
	var silent atomic.Bool
	tap.on("/api/catalog", func(_ int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		if silent.Load() {
			reply.WriteHeader(http.StatusBadGateway)
		} else if silent.Store(request.Method == http.MethodPost); silent.Load() {
			dropReply(reply, request, pass)
		} else {
			pass(reply, request)
		}
	})
	w.fails("INSERT INTO t (id) VALUES (4)", 4500, "unknown whether the commit succeeded")
	tap.meddle.Store(nil)
	w.exec("ALTER ICEBERG TABLE t REFRESH")
	w.expect("SELECT id FROM t ORDER BY 1", "2; 3; 4")
}

func TestConcurrentWritersLoseAndDoubleNothing(t *testing.T) {
	const writers, rounds = 8, 5
	w := newWorld(t, firn.Options{})
	tap := w.tappedTable("(writer INT, n INT)")
	w.exec("INSERT INTO t VALUES (-1, 0)", "CREATE ICEBERG TABLE managed AS SELECT * FROM t")
	tap.on(commits, func(n int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		if n%4 == 0 {
			dropReply(reply, request, pass)
		} else {
			pass(reply, request)
		}
	})
	var group sync.WaitGroup
	write := func(db *sql.DB, table string, writer int) {
		for n := range rounds {
			_, err := db.Exec(fmt.Sprintf("INSERT INTO %s VALUES (%d, %d)", table, writer, n))
			assert.NoError(t, err)
		}
		_, err := db.Exec("UPDATE " + table + " SET n = n + 1 WHERE writer = -1")
		assert.NoError(t, err)
	}
	for writer := range writers {
		name, db := fmt.Sprint("t", writer), w.session().db
		w.exec("CREATE ICEBERG TABLE " + name + " CATALOG = tapped EXTERNAL_VOLUME = tapped CATALOG_TABLE_NAME = 't'")
		group.Go(func() {
			write(db, name, writer)
			write(db, "managed", writer)
		})
	}
	group.Wait()
	w.exec("ALTER ICEBERG TABLE t REFRESH")
	for _, table := range []string{"t", "managed"} {
		w.expect("SELECT COUNT(*), COUNT(DISTINCT writer, n), MAX(n) FROM "+table, fmt.Sprintf("%d | %[1]d | %d", writers*rounds+1, writers))
	}
	require.Len(t, w.operations("t"), 1+writers*(rounds+1))
}

func TestExpiryDeletesOnlyWhatNoSnapshotNeeds(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.tappedTable("(id INT)")
	w.exec("INSERT INTO t VALUES (1), (2)", "INSERT INTO t VALUES (3)", "DELETE FROM t WHERE id = 1", "ALTER ICEBERG TABLE t OPTIMIZE")
	require.Equal(t, 4, w.stored("t/data/"))
	require.Contains(t, w.query("ALTER ICEBERG TABLE t EXPIRE SNAPSHOTS OLDER_THAN = '2100-01-01'"), "3 snapshots expired")
	require.Equal(t, 1, w.stored("t/data/"))
	require.Equal(t, []string{"replace"}, w.operations("t"))
	w.rival()
	w.expect("SELECT id FROM rival ORDER BY 1", "2; 3")
}

func TestChangingTablesThatJavaWrote(t *testing.T) {
	tables := []string{"deletes", "migrated"}
	w := newWorld(t, firn.Options{}, tables...)
	w.mount(tables...)
	for _, table := range tables {
		w.exec("CREATE OR REPLACE TABLE native AS SELECT * FROM " + table)
		for _, statement := range []string{"UPDATE %s SET id = id + 1000 WHERE MOD(id, 3) = 0", "DELETE FROM %s WHERE MOD(id, 4) = 1"} {
			w.expect(fmt.Sprintf(statement, table), w.query(fmt.Sprintf(statement, "native")))
		}
		want := w.query("SELECT * FROM native ORDER BY ALL")
		w.expect("SELECT * FROM "+table+" ORDER BY ALL", want)
		w.exec("ALTER ICEBERG TABLE " + table + " OPTIMIZE")
		w.expect("SELECT * FROM "+table+" ORDER BY ALL", want)
	}
}

func TestLargeWriteIsSplitIntoFiles(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.createEmpty("demo", "t")
	w.rest("POST namespaces/demo/tables/t", `{"requirements": [], "updates": [{"action": "set-properties", "updates": {"write.target-file-size-bytes": "500000"}}]}`)
	w.mount("t")
	w.expect("INSERT INTO t SELECT RANDOM() FROM TABLE(GENERATOR(ROWCOUNT => 600000))", "600000")
	w.expect("SELECT COUNT(*) > 1, SUM(row_count) FROM TABLE(INFORMATION_SCHEMA.ICEBERG_TABLE_FILES(TABLE_NAME => 't'))", "true | 600000")
	kept := w.query("SELECT COUNT(*), SUM(id) FROM t WHERE id > 0")
	w.exec("DELETE FROM t WHERE id <= 0")
	w.expect("SELECT COUNT(*), SUM(id) FROM t", kept)
}

func TestManagedTablesOutliveTheServer(t *testing.T) {
	options := firn.Options{DataDir: t.TempDir()}
	w := newWorld(t, options)
	w.exec("CREATE ICEBERG TABLE kept (id INT CHECK (id > 0)) ICEBERG_VERSION = 3", "INSERT INTO kept VALUES (1), (2)", "DELETE FROM kept WHERE id = 1",
		"CREATE ICEBERG TABLE gone DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 1 AS n", "BEGIN", "INSERT INTO kept VALUES (3)")
	require.NoError(t, w.db.Close())
	require.NoError(t, w.server.Close())
	w.start(options)
	w.expect("SELECT * FROM kept", "2")
	w.fails("INSERT INTO kept VALUES (0)", 1185)
	w.exec("DROP TABLE gone")
	require.Eventually(t, func() bool {
		folders, err := os.ReadDir(filepath.Join(options.DataDir, "tables"))
		return err == nil && len(folders) == 1 && strings.HasPrefix(folders[0].Name(), "KEPT.")
	}, time.Minute, 10*time.Millisecond)
}

// The rows of a remote CREATE .. AS SELECT wait in a sink that is saved and opened again.
func TestCreateAsSelectPartitionsAsInsertDoes(t *testing.T) {
	w := newWorld(t, firn.Options{})
	w.integrate()
	const define = `(b BOOLEAN, i INT, l LONG, d DECIMAL(9, 2), f DOUBLE, s STRING, y BINARY, dt DATE, tm TIME(6), ts TIMESTAMP_NTZ(6), tz TIMESTAMP_LTZ(6))
		PARTITION BY (b, i, BUCKET(4, l), TRUNCATE(10, l), d, f, s, TRUNCATE(2, s), y, dt, MONTH(dt), tm, ts, DAY(ts), HOUR(tz), tz)
		CATALOG = rest PATH_LAYOUT = HIERARCHICAL `
	const rows = `SELECT $1, $2, $3, $4, $5, $6, $7::BINARY, $8::DATE, $9::TIME, $10::TIMESTAMP_NTZ, $10::TIMESTAMP_LTZ FROM VALUES
		(TRUE, -1, -15, -1.25, 0.5, 'é/x', 'FF00', '1969-12-31', '01:02:03', '1969-12-31 23:00:01'),
		(FALSE, 0, 0, 0, 0, '', '', '1970-01-01', '00:00:00', '1970-01-01'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`
	w.exec("CREATE ICEBERG TABLE made "+define+"AS "+rows, "CREATE ICEBERG TABLE filled "+define, "INSERT INTO filled "+rows)
	folders := func(table string) string {
		return w.query(`SELECT REGEXP_SUBSTR(file_name, 'b=.*/') FROM TABLE(INFORMATION_SCHEMA.ICEBERG_TABLE_FILES(TABLE_NAME => '` + table + `')) ORDER BY 1`)
	}
	require.Contains(t, folders("filled"), "dt_month=1969-12/")
	require.Equal(t, folders("filled"), folders("made"))
	w.expect("SELECT i FROM made WHERE b AND l = -15 AND d = -1.25 AND s = 'é/x' AND y = X'FF00' AND dt < '1970-01-01' AND tm = '01:02:03' AND ts < '1970-01-01'", "-1")
	w.expect("SELECT i FROM made WHERE s = '' AND y = X'' AND d = 0", "0")
}
