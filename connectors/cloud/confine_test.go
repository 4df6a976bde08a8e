package cloud

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/require"
)

func mustParse(t *testing.T, text string) *url.URL {
	u, err := url.Parse(text)
	require.NoError(t, err)
	return u
}

// Only the decisions are asked for: nothing is dialled.
func TestMetadataServicesAreRefusedByName(t *testing.T) {
	n, err := New(Options{})
	require.NoError(t, err)
	for _, host := range []string{
		"169.254.169.254", "169.254.169.254.", "[::ffff:a9fe:a9fe]", "[64:ff9b::a9fe:a9fe]", "[fe80::1%25eth0]", "100.100.100.200",
		"Metadata.Google.Internal", "2852039166", "0xa9fea9fe", "0251.0376.0251.0376", "１６９。２５４。１６９。２５４", "ｍetadata.google.internal",
	} {
		_, err := ParseURL("http://" + host + "/latest")
		require.Error(t, err, host)
		_, err = n.Client().Transport.(watchful).Proxy(&http.Request{URL: mustParse(t, "http://"+host)})
		require.Error(t, err, host)
	}
	for _, host := range []string{"10.0.0.1:9000", "[::1]", "minio1", "1.s3.test", "hütte.test", "my_minio"} {
		_, err := ParseURL("http://" + host)
		require.NoError(t, err, host)
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	var reached atomic.Bool
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer target.Close()
	n, err := New(Options{})
	require.NoError(t, err)
	for _, status := range []int{301, 302, 303, 307, 308} {
		source := httptest.NewServer(http.RedirectHandler(target.URL, status))
		reply, err := n.Client().Get(source.URL)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		source.Close()
		require.Equal(t, status, reply.StatusCode)
	}
	require.False(t, reached.Load())
}

func TestWhomTheOwnIdentitySignsFor(t *testing.T) {
	const standIn = "http://localhost:4566"
	for _, c := range []struct {
		endpoint, target string
		signs            bool
	}{
		{"", "https://glue.eu-west-1.amazonaws.com/iceberg", true},
		{"", "http://glue.eu-west-1.amazonaws.com/iceberg", false},
		{"", "https://amazonaws.com.catalog.test", false},
		{"", standIn, false},
		{standIn, "http://glue.eu-west-1.amazonaws.com/iceberg", true},
		{standIn, "http://127.0.0.1:4566/iceberg", true},
		{standIn, "http://glue.localhost.localstack.cloud:4566/iceberg", true},
		{standIn, "http://localhost:4567", false},
		{standIn, "http://catalog.test:4566", false},
	} {
		n, err := New(Options{AWSEndpoint: c.endpoint, Identity: credentials.NewStaticCredentialsProvider("id", "s", "")})
		require.NoError(t, err)
		own, err := n.Credentials(Principal{}, "").Retrieve(t.Context())
		require.NoError(t, err)
		require.Equal(t, c.signs, n.CheckSigning(own, mustParse(t, c.target)) == nil, "%+v", c)
		users, err := n.Credentials(Principal{AccessKeyID: "id", SecretAccessKey: "s"}, "").Retrieve(t.Context())
		require.NoError(t, err)
		require.NoError(t, n.CheckSigning(users, mustParse(t, c.target)))
	}
}

func TestARegionIsOneLabel(t *testing.T) {
	require.NoError(t, CheckRegion("us-gov-west-1"))
	for _, region := range []string{"", "other.test/#", "x@other.test", "a.b"} {
		require.Error(t, CheckRegion(region), region)
	}
}
