// Package endurance tests what Firn promises when things go wrong: crashes, a
// full disk, failing services, oversized statements and long runs.
package endurance

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
)

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

func send(request *http.Request) (status int, body []byte, err error) {
	reply, err := web.Do(request)
	if err != nil {
		return 0, nil, err
	}
	body, err = io.ReadAll(reply.Body)
	return reply.StatusCode, body, errors.Join(err, reply.Body.Close())
}

// session speaks the drivers' protocol. Unlike a driver it never retries, so that a test sees every outcome.
type session struct {
	t          testing.TB
	url, token string
}

// refusal is an error that the server sent, as opposed to a lost connection.
type refusal struct{ code, message string }

func (r refusal) Error() string { return r.code + ": " + r.message }

type reply struct {
	Success       bool
	Code, Message string
	Data          struct {
		Token, QueryID, GetResultURL string
		Rowset                       [][]*string
	}
}

func (s *session) call(method, path string, body any) (r reply, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return r, err
	}
	request, err := http.NewRequestWithContext(context.Background(), method, s.url+path, bytes.NewReader(data))
	if err != nil {
		return r, err
	}
	request.Header.Set("Authorization", `Snowflake Token="`+s.token+`"`)
	if _, data, err = send(request); err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, err
	}
	if !r.Success {
		return r, refusal{r.Code, r.Message}
	}
	return r, nil
}

func tryLogin(t testing.TB, url, user, password string) (*session, error) {
	s := &session{t: t, url: url}
	r, err := s.call(http.MethodPost, "/session/v1/login-request", map[string]any{"data": map[string]string{"LOGIN_NAME": user, "PASSWORD": password}})
	s.token = r.Data.Token
	return s, err
}

func login(t testing.TB, url string) *session {
	t.Helper()
	s, err := tryLogin(t, url, "tester", "")
	require.NoError(t, err)
	return s
}

func (s *session) logout() error {
	_, err := s.call(http.MethodPost, "/session?delete=true", nil)
	return err
}

// try runs statements up to the first failure. It returns the last one's rows joined by "; ", and their cells by " | ".
func (s *session) try(statements ...string) (rows string, err error) {
	var r reply
	for _, statement := range statements {
		r, err = s.call(http.MethodPost, "/queries/v1/query-request", map[string]string{"sqlText": statement})
		for err == nil && r.Data.GetResultURL != "" {
			r, err = s.call(http.MethodGet, r.Data.GetResultURL, nil)
		}
		if err != nil {
			return "", fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	lines := make([]string, len(r.Data.Rowset))
	for i, row := range r.Data.Rowset {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = *cmp.Or(cell, new("NULL"))
		}
		lines[i] = strings.Join(cells, " | ")
	}
	return strings.Join(lines, "; "), nil
}

func (s *session) run(statements ...string) string {
	s.t.Helper()
	rows, err := s.try(statements...)
	require.NoError(s.t, err)
	return rows
}

// check is for other goroutines than the test's.
func (s *session) check(query, want string) error {
	rows, err := s.try(query)
	if err == nil && rows != want {
		return wrongRows{query, rows, want}
	}
	return err
}

type wrongRows struct{ query, got, want string }

func (w wrongRows) Error() string {
	return fmt.Sprintf("%.200s gave %q, not %q", w.query, w.got, w.want)
}

func (s *session) expect(query, want string) {
	s.t.Helper()
	require.NoError(s.t, s.check(query, want))
}

func (s *session) fails(statement string, code sqlerr.Code, fragment string) {
	s.t.Helper()
	_, err := s.try(statement)
	requireRefusal(s.t, err, code, fragment)
}

func requireRefusal(t testing.TB, err error, code sqlerr.Code, fragment string) {
	t.Helper()
	var r refusal
	require.ErrorAs(t, err, &r)
	require.Equal(t, code.String(), r.code, err)
	require.Contains(t, r.message, fragment)
}

// eventually waits for work in the background, with a deadline that a busy machine can meet.
func eventually(t testing.TB, done func() error) {
	t.Helper()
	err := done()
	for deadline := time.Now().Add(2 * time.Minute); err != nil && time.Now().Before(deadline); err = done() {
		time.Sleep(20 * time.Millisecond)
	}
	require.NoError(t, err)
}

// lake is the URL of an embedded lake, which its methods call as the administrator.
type lake string

const (
	lakeSecret = "test"
	// fixtures holds tables that Iceberg's Java library wrote as s3://fixtures/, with the rows that it reads.
	fixtures  = "../../../testdata/iceberg/tables"
	namespace = "/api/catalog/v1/fixtures/namespaces"
	// ownCatalog reaches a server's own lake on whatever port it has, with no name lookup.
	ownCatalog = "http://localhost.localstack.cloud:4566/api/catalog"
)

// call makes a request such as "PUT /bucket".
func (l lake) call(line, body string) (string, error) {
	method, path, _ := strings.Cut(line, " ")
	service := "s3"
	if strings.HasPrefix(path, "/api/") {
		service = "execute-api"
	} else if path == "/buckets" {
		service = "s3tables"
	}
	request, err := http.NewRequestWithContext(context.Background(), method, string(l)+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	request.Header.Set("X-Amz-Content-Sha256", hash)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = service == "s3" })
	keys := aws.Credentials{AccessKeyID: "admin", SecretAccessKey: lakeSecret}
	if err := signer.SignHTTP(request.Context(), keys, request, hash, service, "us-east-1", time.Now()); err != nil {
		return "", err
	}
	status, text, err := send(request)
	if err == nil && status >= 300 {
		err = refusal{fmt.Sprint(status), string(text)}
	}
	return string(text), err
}

func (l lake) must(t testing.TB, line, body string) string {
	t.Helper()
	text, err := l.call(line, body)
	require.NoError(t, err, line)
	return text
}

// stock copies fixtures into the lake, and registers them in the namespace "demo".
func (l lake) stock(t testing.TB, tables ...string) {
	l.must(t, "PUT /fixtures", "")
	l.must(t, "POST "+namespace, `{"namespace": ["demo"]}`)
	for _, table := range tables {
		require.NoError(t, fs.WalkDir(os.DirFS(fixtures), table, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				l.must(t, "PUT /fixtures/"+path, fixture(t, path))
			}
			if strings.HasSuffix(path, ".metadata.json") {
				l.must(t, "POST "+namespace+"/demo/register", fmt.Sprintf(`{"name": %q, "metadata-location": "s3://fixtures/%s"}`, table, path))
			}
			return err
		}))
	}
}

func fixture(t testing.TB, path string) string {
	data, err := os.ReadFile(filepath.Join(fixtures, path))
	require.NoError(t, err)
	return string(data)
}

// summary reads every column of the fixture "deletes", which has all kinds of delete files.
func summary(table string) string {
	return "SELECT COUNT(*), SUM(id) FROM " + table + " WHERE HASH(*) IS NOT NULL"
}

// summaryAt is what summary gives for the rows that the fixture's writer reads at a branch or a tag.
func summaryAt(t testing.TB, ref string) string {
	var count, sum int64
	for line := range strings.Lines(fixture(t, "deletes/"+ref+".jsonl")) {
		var row struct{ ID json.Number }
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		id, err := row.ID.Int64()
		require.NoError(t, err)
		count, sum = count+1, sum+id
	}
	return fmt.Sprintf("%d | %d", count, sum)
}

// mount makes an integration, and on it a table of the same name for demo.deletes. The two share no cached file with others.
func mount(name, catalogURI string) []string {
	return []string{
		fmt.Sprintf(`CREATE CATALOG INTEGRATION IF NOT EXISTS %s CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG CATALOG_NAMESPACE = 'demo'
			REST_CONFIG = (CATALOG_URI = '%s' CATALOG_NAME = 'fixtures' ACCESS_DELEGATION_MODE = VENDED_CREDENTIALS)
			REST_AUTHENTICATION = (TYPE = OAUTH OAUTH_CLIENT_ID = 'firn' OAUTH_CLIENT_SECRET = '%s' OAUTH_ALLOWED_SCOPES = ('catalog'))
			REFRESH_INTERVAL_SECONDS = 1`, name, catalogURI, lakeSecret),
		fmt.Sprintf("CREATE ICEBERG TABLE IF NOT EXISTS %s CATALOG = %[1]s CATALOG_TABLE_NAME = 'deletes'", name),
	}
}

// mountFiles is mount through a volume whose role is assumed at STS, with no catalog.
func mountFiles(name string) []string {
	return []string{
		"CREATE CATALOG INTEGRATION IF NOT EXISTS files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG ENABLED = TRUE",
		fmt.Sprintf(`CREATE EXTERNAL VOLUME IF NOT EXISTS %s STORAGE_LOCATIONS = ((NAME = 'main' STORAGE_PROVIDER = 'S3'
			STORAGE_BASE_URL = 's3://fixtures/' STORAGE_AWS_ROLE_ARN = 'arn:aws:iam::000000000000:role/reader'))`, name),
		fmt.Sprintf(`CREATE ICEBERG TABLE IF NOT EXISTS %s CATALOG = files EXTERNAL_VOLUME = %[1]s
			METADATA_FILE_PATH = 'deletes/metadata/table.gz.metadata.json'`, name),
	}
}

// olderRef is a tag of demo.deletes whose rows differ from the latest.
const olderRef = "loaded"

// moveTo returns the commit that makes a ref's snapshot the current one of demo.deletes.
func moveTo(t testing.TB, l lake, ref string) string {
	var table struct {
		Metadata struct {
			Refs map[string]struct {
				ID int64 `json:"snapshot-id"`
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(l.must(t, "GET "+namespace+"/demo/tables/deletes", "")), &table))
	return fmt.Sprintf(`{"requirements": [], "updates": [{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": %d}]}`,
		table.Metadata.Refs[ref].ID)
}
