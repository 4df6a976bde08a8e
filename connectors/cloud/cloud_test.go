package cloud

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRoute(t *testing.T) {
	const lake, proxy = "http://127.0.0.1:9", "https://proxy.test/aws"
	for _, c := range []struct {
		options  Options
		from, to string
	}{
		{Options{}, "https://glue.us-east-1.amazonaws.com/iceberg", ""},
		{Options{}, "http://glue.localhost.localstack.cloud:4566/iceberg", ""},
		{Options{LakeURL: lake}, "https://GLUE.us-east-1.amazonaws.com./iceberg", lake + "/iceberg"},
		{Options{LakeURL: lake}, "http://glue.localhost.localstack.cloud:4566/a%2Fb", lake + "/a%2Fb"},
		{Options{LakeURL: lake}, "https://glue.us-east-1.amazonaws.com.proxy.test/iceberg", ""},
		{Options{LakeURL: lake}, "https://notamazonaws.com/", ""},
		{Options{LakeURL: lake, AWSEndpoint: proxy}, "https://sts.amazonaws.com/x", proxy + "/x"},
		{Options{LakeURL: lake, AWSEndpoint: proxy}, "http://localhost.localstack.cloud", lake},
	} {
		n, err := New(c.options)
		require.NoError(t, err)
		u, err := ParseURL(c.from)
		require.NoError(t, err)
		if c.to == "" {
			c.to = c.from
		}
		require.Equal(t, c.to, n.Route(u).String())
	}
}

// The check is called as a function: nothing is dialled.
func TestMetadataAddressesAreRefused(t *testing.T) {
	for _, address := range []string{"169.254.169.254:80", "169.254.170.2:80", "[::ffff:169.254.169.254]:80", "[fd00:ec2::254]:80", "[fe80::1%eth0]:80"} {
		require.ErrorIs(t, dialer.Control("tcp", address, nil), errMetadataAddress, address)
	}
	require.NoError(t, dialer.Control("tcp", "10.0.0.1:443", nil))
}

// Both of AWS's credential services are pointed at a stand-in on loopback.
func TestTheContainerIsAskedOnlyWithLeave(t *testing.T) {
	var calls atomic.Int32
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = w.Write([]byte(`{"AccessKeyId": "container", "SecretAccessKey": "s"}`))
	}))
	defer standIn.Close()
	for _, name := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", standIn.URL)
	keyID := func(instance bool) (string, error) {
		n, err := New(Options{InstanceCredentials: instance})
		require.NoError(t, err)
		keys, err := n.Credentials(Principal{}, "").Retrieve(t.Context())
		return keys.AccessKeyID, err
	}

	_, err := keyID(false)
	require.ErrorIs(t, err, errNoIdentity)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", standIn.URL)
	_, err = keyID(false)
	require.ErrorIs(t, err, errNoIdentity)
	require.Zero(t, calls.Load())

	id, err := keyID(true)
	require.NoError(t, err)
	require.Equal(t, "container", id)

	t.Setenv("AWS_ACCESS_KEY_ID", "variable")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	id, err = keyID(false)
	require.NoError(t, err)
	require.Equal(t, "variable", id)
}

func TestRenewalComesBeforeExpiry(t *testing.T) {
	for life, spare := range map[time.Duration]time.Duration{12 * time.Hour: 5 * time.Minute, 10 * time.Minute: 2 * time.Minute, -time.Minute: 0} {
		expires := time.Now().Add(life)
		require.WithinDuration(t, expires.Add(-spare), RenewalTime(expires), 10*time.Second)
	}
}
