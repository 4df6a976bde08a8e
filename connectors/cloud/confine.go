package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/net/idna"
)

var errMetadataAddress = errors.New("link-local and instance metadata addresses are refused")

// metadataRanges are where clouds serve an instance's credentials, apart from the link-local ranges.
var metadataRanges = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("fd20:ce::/32"),
	netip.MustParsePrefix("100.100.100.200/32"), netip.MustParsePrefix("168.63.129.16/32"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isMetadataAddress(ip netip.Addr) bool {
	if ip = ip.Unmap().WithZone(""); nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsLinkLocalUnicast() || slices.ContainsFunc(metadataRanges, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// refuseMetadataAddress runs after name resolution, so no DNS name can get round it.
func refuseMetadataAddress(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err == nil && isMetadataAddress(target.Addr()) {
		return errMetadataAddress
	}
	return err
}

// numericHost matches the old spellings of an IPv4 address, such as one number, which a proxy may understand.
var numericHost = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)

// checkHost refuses a metadata service by what a URL calls it.
func checkHost(u *url.URL) error {
	host := hostOf(u)
	ip, err := netip.ParseAddr(host)
	switch {
	case err == nil && isMetadataAddress(ip), under(host, "metadata.google.internal"):
		return errMetadataAddress
	case err != nil && numericHost.MatchString(host):
		return errors.New("expected a host name, or an IP address in its usual form")
	}
	return nil
}

// proxyFor chooses a request's proxy. Behind one the dialer sees only the proxy, so the target is judged here.
func proxyFor(request *http.Request) (*url.URL, error) {
	if err := checkHost(request.URL); err != nil {
		return nil, err
	}
	return http.ProxyFromEnvironment(request)
}

// hostOf returns the host as the HTTP client sends it, which makes ASCII of such letters and digits as the full-width ones.
func hostOf(u *url.URL) string {
	host, err := idna.Lookup.ToASCII(u.Hostname())
	if err != nil {
		host = u.Hostname()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// SameServer reports whether two URLs, of which b may be nil, name one server. All names for this machine count as one.
func SameServer(a, b *url.URL) bool {
	server := func(u *url.URL) [3]string {
		host := hostOf(u)
		if slices.Contains([]string{"127.0.0.1", "::1"}, host) || under(host, localStack) {
			host = "localhost"
		}
		return [3]string{u.Scheme, host, cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])}
	}
	return b != nil && server(a) == server(b)
}

// isOperators reports whether a URL leads to the operator's stand-in for AWS, or to the lake.
func (n *Network) isOperators(u *url.URL) bool {
	routed := n.Route(u)
	return SameServer(routed, n.aws) || SameServer(routed, n.lake)
}

// IsS3 reports whether a URL is S3 itself, or what the operator has put in its place.
func (n *Network) IsS3(u *url.URL) bool {
	return n.isOperators(u) || u.Scheme == "https" && isAWS(u) && (strings.HasPrefix(hostOf(u), "s3.") || strings.HasPrefix(hostOf(u), "s3-"))
}

// ownSource marks the keys of Firn's own identity, and of the roles that it assumes with them.
const ownSource = "firn"

// CheckSigning fails if keys may not sign a request to u. A user's own keys go wherever that user says.
func (n *Network) CheckSigning(keys aws.Credentials, u *url.URL) error {
	if keys.Source != ownSource || n.isOperators(u) || u.Scheme == "https" && isAWS(u) {
		return nil
	}
	return fmt.Errorf("the server's own AWS identity signs only for AWS over HTTPS and for --aws-endpoint, not for %s://%s", u.Scheme, u.Host)
}

var regionLabel = regexp.MustCompile(`^[a-z0-9-]{1,63}$`)

// CheckRegion refuses a region that would change more of a host name than its own label.
func CheckRegion(region string) error {
	if !regionLabel.MatchString(region) {
		return fmt.Errorf("%.64q is not an AWS region", region)
	}
	return nil
}
