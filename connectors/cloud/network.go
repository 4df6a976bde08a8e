// Package cloud decides where Firn's outgoing calls go and which AWS identity
// makes them. It is internal to Firn.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// DefaultRegion serves where neither a statement nor a host name gives one.
const DefaultRegion = "us-east-1"

// localStack is a public name for loopback, as are the names under it.
const localStack = "localhost.localstack.cloud"

var dialer = &net.Dialer{Timeout: 5 * time.Second, KeepAlive: 30 * time.Second, Control: refuseMetadataAddress}

// Options are the operator's choices.
type Options struct {
	// AWSEndpoint receives every call meant for *.amazonaws.com. It defaults to LakeURL.
	AWSEndpoint string
	// LakeURL is the embedded lake, if it runs. It receives calls to names under localhost.localstack.cloud.
	LakeURL string
	// Identity is Firn's own AWS identity. Nil means AWS's variables and profiles.
	Identity aws.CredentialsProvider
	// InstanceCredentials lets Firn ask the instance or container for its identity.
	InstanceCredentials bool
	// StallTimeout is how long a service may send nothing. It defaults to DefaultStallTimeout.
	StallTimeout time.Duration
}

// Network makes Firn's outgoing calls. It is safe for concurrent use.
type Network struct {
	client   *http.Client
	aws      *url.URL
	lake     *url.URL
	identity aws.CredentialsProvider
	stall    time.Duration
}

// New returns a Network. It makes no call.
func New(o Options) (*Network, error) {
	n := &Network{identity: o.Identity, stall: cmp.Or(o.StallTimeout, DefaultStallTimeout)}
	var err error
	if o.LakeURL != "" {
		if n.lake, err = ParseURL(o.LakeURL); err != nil {
			return nil, fmt.Errorf("lake address: %w", err)
		}
	}
	n.aws = n.lake
	if o.AWSEndpoint != "" {
		if n.aws, err = ParseURL(o.AWSEndpoint); err != nil {
			return nil, fmt.Errorf("AWS endpoint: %w", err)
		}
	}
	n.client = &http.Client{
		Transport: watchful{patience: n.stall, Transport: &http.Transport{
			Proxy:                 proxyFor,
			DialContext:           dialer.DialContext,
			ForceAttemptHTTP2:     true,
			MaxIdleConnsPerHost:   32,
			IdleConnTimeout:       time.Minute,
			TLSHandshakeTimeout:   10 * time.Second,
			ResponseHeaderTimeout: n.stall,
		}},
		// A redirect would carry a credential to a host that nobody named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if n.identity == nil {
		n.identity = aws.NewCredentialsCache(ambientIdentity(o.InstanceCredentials, n.aws))
	}
	return n, nil
}

// Client returns the HTTP client. It follows no redirect and dials no metadata address.
func (n *Network) Client() *http.Client { return n.client }

// CallTimeout bounds a small call with all its tries. It outlasts at least one stall.
func (n *Network) CallTimeout() time.Duration { return max(2*n.stall, 30*time.Second) }

// Close drops idle connections.
func (n *Network) Close() { n.client.CloseIdleConnections() }

// ParseURL accepts an absolute http or https URL that holds no credentials and names no metadata service.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("expected an http:// or https:// URL")
	case u.User != nil:
		return nil, errors.New("a URL must not hold a user name or password")
	}
	if err := checkHost(u); err != nil {
		return nil, err
	}
	return u, nil
}

// Route returns the URL that serves u: u itself, unless its host is redirected.
func (n *Network) Route(u *url.URL) *url.URL {
	var target *url.URL
	switch host := hostOf(u); {
	case isAWS(u):
		target = n.aws
	case under(host, localStack):
		target = n.lake
	}
	routed := *u
	if target != nil {
		routed.Scheme, routed.Host = target.Scheme, target.Host
		if prefix := strings.TrimSuffix(target.Path, "/"); prefix != "" {
			routed.Path, routed.RawPath = prefix+u.Path, ""
		}
	}
	return &routed
}

// isAWS reports whether u names one of AWS's own hosts.
func isAWS(u *url.URL) bool {
	host := hostOf(u)
	return under(host, "amazonaws.com") || under(host, "amazonaws.com.cn")
}

func under(host, domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }

// ServiceURL returns AWS's own address of a service, before routing.
func ServiceURL(service, region string) *url.URL {
	host := service + "." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		host += ".cn"
	}
	return &url.URL{Scheme: "https", Host: host}
}

// RegionOf returns the region in an AWS host name such as glue.eu-west-1.amazonaws.com, or "".
func RegionOf(u *url.URL) string {
	if isAWS(u) {
		for label := range strings.SplitSeq(u.Hostname(), ".") {
			if regionPattern.MatchString(label) {
				return label
			}
		}
	}
	return ""
}

// Cause words a failed call without the URL and the layers of wrapping around it.
func Cause(err error) string {
	var (
		api interface {
			ErrorCode() string
			ErrorMessage() string
		}
		reply   interface{ HTTPStatusCode() int }
		request *url.Error
	)
	switch {
	case errors.As(err, &api) && api.ErrorCode() == "UnknownError" && errors.As(err, &reply):
		return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", reply.HTTPStatusCode(), http.StatusText(reply.HTTPStatusCode())), ": ")
	case errors.As(err, &api):
		return strings.TrimSuffix(api.ErrorCode()+": "+api.ErrorMessage(), ": ")
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.As(err, &request):
		return request.Err.Error()
	}
	return err.Error()
}

// Redact removes secrets from text that another system wrote.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		// Masking a very short secret would garble ordinary words, and so reveal it.
		if len(secret) >= 6 {
			text = strings.ReplaceAll(text, secret, "****")
		}
	}
	return text
}
