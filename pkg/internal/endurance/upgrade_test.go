package endurance

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// directories holds a data directory of each release. None is ever written again.
const directories = "../../../testdata/directories"

var release = flag.String("release", "", "first add this build's data directory to testdata, under this name")

const keeper, keeperPassword = "keeper", "Seventeen-seracs-7"

// population makes an object of every kind. Each has a line in survey.
var population = append(append(mount("remote", ownCatalog), mountFiles("store")...),
	"ALTER ACCOUNT SET WEEK_START = 3",
	"CREATE WAREHOUSE hut WAREHOUSE_SIZE = SMALL COMMENT = 'warm'",
	"CREATE DATABASE alps COMMENT = 'high'", "CREATE TRANSIENT SCHEMA alps.valais",
	"CREATE SEQUENCE tickets START 10 INCREMENT 5 ORDER",
	`CREATE TABLE peaks (id INT AUTOINCREMENT ORDER PRIMARY KEY, ticket INT DEFAULT tickets.NEXTVAL, name VARCHAR(9) COLLATE 'en-ci' NOT NULL,
		metres NUMBER(6,1), slope FLOAT, icy BOOLEAN, mark BINARY, day DATE, dawn TIME, ntz TIMESTAMP_NTZ(6), tz TIMESTAMP_TZ,
		notes VARIANT, routes ARRAY(INT))`,
	`INSERT INTO peaks (name, metres, slope, icy, mark, day, dawn, ntz, tz, notes, routes)
		SELECT 'Dom', 4545.4, 0.5, TRUE, X'F1', '1858-09-11', '05:06:07.123456789', '2001-02-03 04:05:06.7',
		'9999-12-31 01:02:03.000000004 +0530', {'seen': '2020-01-02'::DATE, 'n': 1.50}, [1, 2]::ARRAY(INT)`,
	"CREATE VIEW names AS SELECT name FROM peaks",
	"CREATE DYNAMIC TABLE tally TARGET_LAG = DOWNSTREAM WAREHOUSE = hut AS SELECT COUNT(*) n FROM peaks",
	"CREATE FUNCTION feet(m INT) RETURNS INT AS 'm * 3'",
	"CREATE PROCEDURE greet(who VARCHAR) RETURNS VARCHAR AS BEGIN RETURN 'hello ' || who; END",
	"CREATE ICEBERG TABLE managed CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = store BASE_LOCATION = 'managed' AS SELECT 7::INT n",
	"CREATE FILE FORMAT piped FIELD_DELIMITER = '|' COMPRESSION = NONE",
	"CREATE STAGE inside FILE_FORMAT = piped", "COPY INTO @inside/pair FROM (SELECT 1, 'one') SINGLE = TRUE",
	"CREATE TABLE pairs (n INT, word VARCHAR)", "COPY INTO pairs FROM @inside",
	`CREATE STORAGE INTEGRATION bucket TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
		STORAGE_AWS_ROLE_ARN = 'arn:aws:iam::000000000000:role/reader' STORAGE_ALLOWED_LOCATIONS = ('s3://fixtures/')`,
	"CREATE STAGE outside URL = 's3://fixtures/out/' STORAGE_INTEGRATION = bucket", "COPY INTO @outside FROM pairs",
	"CREATE STAGE keyed URL = 's3://fixtures/out/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = '"+lakeSecret+"')",
	"CREATE ROLE guide", "GRANT SELECT ON TABLE peaks TO ROLE guide",
	"CREATE DATABASE linked LINKED_CATALOG = (CATALOG = remote)",
	"CREATE FUNCTION alps.valais.locked(word VARCHAR) RETURNS BINARY AS $$ENCRYPT(word, 'under the cornice')$$",
	restLink[0], restLink[1], "CREATE ICEBERG TABLE lake.demo.t AS SELECT 1 AS n",
	"CREATE USER "+keeper+" PASSWORD = '"+keeperPassword+"' DEFAULT_ROLE = ACCOUNTADMIN DEFAULT_NAMESPACE = alps.valais",
	"GRANT ROLE ACCOUNTADMIN TO USER "+keeper,
)

func survey(t *testing.T, server *firn.Server, release string) {
	_, err := tryLogin(t, server.URL(), keeper, "not the password")
	requireRefusal(t, err, sqlerr.LoginFailed, "")
	s, err := tryLogin(t, server.URL(), keeper, keeperPassword)
	require.NoError(t, err)
	rows := summaryAt(t, "main")
	for _, check := range [][2]string{
		{"SELECT CURRENT_ROLE(), CURRENT_DATABASE(), CURRENT_SCHEMA()", "ACCOUNTADMIN | ALPS | VALAIS"},
		{`SHOW PARAMETERS LIKE 'WEEK_START' IN ACCOUNT ->> SELECT "value" FROM $1`, "3"},
		{`SHOW WAREHOUSES LIKE 'HUT' ->> SELECT "size", "comment" FROM $1`, "Small | warm"},
		{`SHOW DATABASES LIKE 'ALPS' ->> SELECT "comment" FROM $1`, "high"},
		{`SHOW SCHEMAS LIKE 'VALAIS' ->> SELECT "options" FROM $1`, "TRANSIENT"},
		{`SHOW GRANTS TO ROLE guide ->> SELECT "privilege", "name" FROM $1`, "SELECT | ALPS.VALAIS.PEAKS"},
		{`SHOW PRIMARY KEYS IN TABLE peaks ->> SELECT "column_name" FROM $1`, "ID"},
		{"SELECT metres, slope::VARCHAR, icy::VARCHAR, HEX_ENCODE(mark), day::VARCHAR, TO_CHAR(dawn, 'HH24:MI:SS.FF9') FROM peaks WHERE name = 'DOM'",
			"4545.4 | 0.5 | true | F1 | 1858-09-11 | 05:06:07.123456789"},
		{"SELECT TO_CHAR(ntz, 'YYYY-MM-DD HH24:MI:SS.FF1'), TO_CHAR(tz, 'YYYY-MM-DD HH24:MI:SS.FF9 TZHTZM') FROM peaks",
			"2001-02-03 04:05:06.7 | 9999-12-31 01:02:03.000000004 +0530"},
		{"SELECT TYPEOF(notes:seen), notes:n::NUMBER(2,1), routes[1] FROM peaks", "DATE | 1.5 | 2"},
		{"SELECT * FROM names, tally", "Dom | 1"},
		{"INSERT INTO peaks (name) VALUES ('Eiger')", "1"},
		{"SELECT id, ticket FROM peaks ORDER BY 1", "1 | 10; 2 | 15"},
		{"SELECT feet(2)", "6"},
		{"CALL greet('you')", "hello you"},
		{"ALTER ICEBERG TABLE firn.public.remote REFRESH ->> " + summary("firn.public.remote"), rows},
		{summary("firn.public.store"), rows},
		{summary("linked.demo.deletes"), rows},
		{"INSERT INTO managed VALUES (8) ->> SELECT SUM(n) FROM managed", "15"},
		{"SELECT $1, $2 FROM @inside", "1 | one"},
		{"SELECT $2 FROM @outside UNION ALL SELECT $2 FROM @keyed", "one; one"},
		// The load history keeps the file from being loaded twice.
		{"COPY INTO pairs FROM @inside ->> SELECT * FROM pairs", "1 | one"},
	} {
		s.expect(check[0], check[1])
	}
	if slices.Contains([]string{"v0.1", "v0.2"}, release) {
		return
	}
	s.expect("SELECT TO_VARCHAR(DECRYPT(locked('ice'), 'under the cornice'), 'UTF-8')", "ice")
	s.expect("ALTER ICEBERG TABLE lake.demo.t REFRESH ->> SELECT n, part FROM lake.demo.t ORDER BY n", "2 | a; 3 | NULL")
}

func TestDirectoriesOfEachReleaseOpen(t *testing.T) {
	t.Parallel()
	if *release != "" {
		addDirectory(t, filepath.Join(directories, *release+".zip"))
	}
	archives, err := filepath.Glob(filepath.Join(directories, "*.zip"))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, archive))
			require.NoError(t, archive.Close())
			survey(t, firntest.Start(t, firn.Options{DataDir: dir, Lake: true, SecretKey: secretKey}), strings.TrimSuffix(filepath.Base(path), ".zip"))
		})
	}
}

func addDirectory(t *testing.T, path string) {
	dir := t.TempDir()
	p := startProxiedWith(t, firn.Options{DataDir: dir, SecretKey: secretKey})
	s := login(t, p.url)
	s.run(population...)
	// This one is left for the release that opens the directory to complete.
	p.failWhen(changesStorage, outage)
	s.fails("CREATE OR REPLACE ICEBERG TABLE lake.demo.t (n INT, part STRING) PARTITION BY (part) AS SELECT * FROM VALUES (2, 'a'), (3, NULL)",
		sqlerr.CommitUnknown, "go on trying")
	require.NoError(t, p.server.Close())
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "cache")))

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if bytes.Contains(data, []byte(filepath.Dir(dir))) {
			return fmt.Errorf("%s holds the directory's path, so a moved copy may not work", name)
		}
		return err
	}))
	require.NoError(t, archive.AddFS(os.DirFS(dir)))
	require.NoError(t, archive.Close())
	require.NoError(t, os.MkdirAll(directories, 0o755))
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o644))
}
