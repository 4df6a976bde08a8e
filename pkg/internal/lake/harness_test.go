package lake_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/lake"
)

const (
	bucketARN     = "arn:aws:s3tables:us-east-1:000000000000:bucket/shop"
	escapedARN    = "arn%3Aaws%3As3tables%3Aus-east-1%3A000000000000%3Abucket%2Fshop"
	federatedID   = "000000000000:s3tablescatalog/shop"
	gluePrefix    = "/iceberg/v1/catalogs/000000000000:s3tablescatalog:shop"
	glueTables    = gluePrefix + "/namespaces/sales/tables"
	plainPrefix   = "/api/catalog/v1/warehouse"
	oneLongColumn = `"schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`
)

// client calls a lake as one identity. Its AWS clients are built from fixed
// keys, so none of them looks for credentials elsewhere.
type client struct {
	t      *testing.T
	url    string
	keys   aws.Credentials
	host   string
	header http.Header
	ahead  *atomic.Int64 // how far the lake's clock is ahead, in nanoseconds
	stop   func()
}

func start(t *testing.T, options lake.Options) client {
	c := open(t, options)
	t.Cleanup(c.stop)
	return c
}

// open is start for a caller that stops the lake itself.
func open(t *testing.T, options lake.Options) client {
	ahead := new(atomic.Int64)
	options.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	l, err := lake.Open(options)
	require.NoError(t, err)
	server := httptest.NewServer(l)
	stop := func() {
		server.Close()
		require.NoError(t, l.Close())
	}
	keys := aws.Credentials{AccessKeyID: "any", SecretAccessKey: cmp.Or(options.Secret, "test")}
	return client{t: t, url: server.URL, keys: keys, ahead: ahead, stop: stop}
}

// startShop starts a lake with the federated tables sales.orders and sales.refunds.
func startShop(t *testing.T, options lake.Options) client { return start(t, options).withShop() }

func (c client) withShop() client {
	c.do("s3tables", "PUT /buckets", `{"name": "shop"}`).ok()
	c.do("s3tables", "PUT /namespaces/"+escapedARN, `{"namespace": ["sales"]}`).ok()
	c.glue("CreateCatalog", `{"Name": "s3tablescatalog", "CatalogInput": {"FederatedCatalog": {"ConnectionName": "aws:s3tables"}}}`).ok()
	for _, name := range []string{"orders", "refunds"} {
		c.do("glue", "POST "+glueTables, newTable(name)).ok()
	}
	return c
}

func newTable(name string, fields ...string) string {
	return "{" + strings.Join(append(fields, fmt.Sprintf(`"name": %q`, name), oneLongColumn), ", ") + "}"
}

func (c client) as(keys aws.Credentials) client {
	c.keys = keys
	return c
}

func (c client) with(header, value string) client {
	c.header = http.Header{header: {value}}
	return c
}

func (c client) vending() client { return c.with("X-Iceberg-Access-Delegation", "vended-credentials") }

func (c client) config() aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &c.url, RetryMaxAttempts: 1,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return c.keys, nil }),
	}
}

func (c client) s3() *s3.Client {
	return s3.NewFromConfig(c.config(), func(o *s3.Options) { o.UsePathStyle = true })
}

func (c client) assume(role string) client {
	out, err := sts.NewFromConfig(c.config()).AssumeRole(c.t.Context(), &sts.AssumeRoleInput{RoleArn: &role, RoleSessionName: new("test")})
	require.NoError(c.t, err)
	keys := out.Credentials
	return c.as(aws.Credentials{AccessKeyID: *keys.AccessKeyId, SecretAccessKey: *keys.SecretAccessKey, SessionToken: *keys.SessionToken})
}

func (c client) glue(operation, body string) reply {
	return c.with("X-Amz-Target", "AWSGlue."+operation).do("glue", "POST /", body)
}

func (c client) plain(request, body string) reply { return c.do("execute-api", request, body) }

// do sends a request such as "GET /buckets", signed for service unless that is empty.
func (c client) do(service, request, body string) reply {
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	maps.Copy(r.Header, c.header)
	r.Host = cmp.Or(c.host, r.Host)
	if service != "" {
		hash := cmp.Or(r.Header.Get("X-Amz-Content-Sha256"), fmt.Sprintf("%x", sha256.Sum256([]byte(body))))
		signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = service == "s3" })
		require.NoError(c.t, signer.SignHTTP(c.t.Context(), c.keys, r, hash, service, "us-east-1", time.Now()))
	}
	response, err := http.DefaultClient.Do(r)
	require.NoError(c.t, err)
	data, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.NoError(c.t, response.Body.Close())
	return reply{c.t, response.StatusCode, response.Header, string(data)}
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (r reply) ok() reply {
	r.t.Helper()
	require.Less(r.t, r.status, 300, r.body)
	return r
}

func (r reply) fails(status int, text string) {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.body)
	require.Contains(r.t, r.body, text)
}

// at returns the JSON value at a path of field names and indexes, or nil.
func (r reply) at(path ...any) any {
	r.t.Helper()
	var value any
	require.NoError(r.t, json.Unmarshal([]byte(r.ok().body), &value))
	for _, step := range path {
		switch step := step.(type) {
		case string:
			value = value.(map[string]any)[step]
		case int:
			value = value.([]any)[step]
		}
	}
	return value
}

func (r reply) text(path ...any) string {
	r.t.Helper()
	return fmt.Sprint(r.at(path...))
}

func (r reply) vendedKeys() aws.Credentials {
	config := func(key string) string { return r.text("storage-credentials", 0, "config", key) }
	return aws.Credentials{AccessKeyID: config("s3.access-key-id"), SecretAccessKey: config("s3.secret-access-key"), SessionToken: config("s3.session-token")}
}

// s3Path turns an s3:// location into a path-style request path.
func s3Path(location string) string { return strings.TrimPrefix(location, "s3:/") }

func requireCode(t *testing.T, code string, err error) {
	t.Helper()
	var failure smithy.APIError
	require.ErrorAs(t, err, &failure)
	require.Equal(t, code, failure.ErrorCode(), err)
}
