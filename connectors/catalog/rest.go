package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/connectors/turn"
)

// REST describes a catalog that speaks Iceberg's REST protocol.
type REST struct {
	// Integration names the catalog in errors.
	Integration string
	URI         string
	Warehouse   string
	Prefix      string
	// Flat marks AWS's dialects, whose namespaces have one level.
	Flat bool

	// At most one of these is set.
	SigV4       *SigV4
	OAuth       *OAuth
	BearerToken string
}

type rest struct {
	client
	config REST
	uri    *url.URL
	signer *storage.Fixed
	server atomic.Pointer[server]
}

// server is what the catalog's configuration call told.
type server struct {
	base *url.URL
	// root is "v1/" and the prefix, escaped.
	root       string
	separator  string
	properties map[string]string
}

// Open returns the catalog. It makes no call.
func (config REST) Open(network *cloud.Network) (Catalog, error) {
	uri, err := cloud.ParseURL(config.URI)
	if err != nil {
		return nil, err
	}
	uri.RawQuery, uri.Fragment = "", ""
	r := &rest{client: client{network, config.Integration, bearer(config.BearerToken)}, config: config, uri: uri}
	switch {
	case config.SigV4 != nil:
		region := cmp.Or(config.SigV4.Region, cloud.RegionOf(uri), cloud.DefaultRegion)
		r.signer = &storage.Fixed{Credentials: network.Credentials(config.SigV4.Principal, region), Region: region}
		r.authenticate = signer(network, r.signer.Credentials, region, config.SigV4.Service)
	case config.OAuth != nil:
		r.authenticate = (&tokens{OAuth: *config.OAuth, network: network, integration: config.Integration, turn: turn.New()}).authenticate
	}
	return r, nil
}

func (r *rest) Signer() *storage.Fixed { return r.signer }

// connect returns the server's configuration, which it fetches once.
func (r *rest) connect(ctx context.Context) (*server, error) {
	if s := r.server.Load(); s != nil {
		return s, nil
	}
	s, err := r.configure(ctx, r.uri)
	const polarisPath = "api/catalog"
	misplaced := slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, anyRefusal(err).status)
	if misplaced && r.config.SigV4 == nil && !strings.Contains(r.uri.Path, polarisPath) {
		// Polaris is often named without the path that its API lives under.
		second, secondErr := r.configure(ctx, r.uri.JoinPath(polarisPath))
		if anyRefusal(secondErr).status != http.StatusNotFound {
			s, err = second, secondErr
		}
	}
	if err != nil {
		action := "reading its configuration"
		if r.config.Warehouse != "" {
			action = fmt.Sprintf("opening warehouse '%s'", r.config.Warehouse)
		}
		return nil, r.explain(ctx, action, err)
	}
	r.server.Store(s)
	return s, nil
}

func (r *rest) configure(ctx context.Context, base *url.URL) (*server, error) {
	query := url.Values{}
	if r.config.Warehouse != "" {
		query.Set("warehouse", r.config.Warehouse)
	}
	var reply struct{ Defaults, Overrides properties }
	if _, err := r.do(ctx, call{base: base, path: "v1/config", query: query}, &reply); err != nil {
		return nil, err
	}
	// The reply's "uri" is not followed: credentials go only where the integration says.
	s := &server{base: base, root: "v1/", properties: merge(reply.Defaults, reply.Overrides)}
	prefix := cmp.Or(reply.Overrides["prefix"], r.config.Prefix, reply.Defaults["prefix"])
	for segment := range strings.SplitSeq(prefix, "/") {
		if plain, err := url.PathUnescape(segment); err != nil || plain == segment {
			segment = url.PathEscape(segment)
		}
		if segment != "" {
			s.root += segment + "/"
		}
	}
	separator, err := url.PathUnescape(cmp.Or(s.properties["namespace-separator"], "%1F"))
	s.separator = separator
	return s, err
}

func (s *server) namespacePath(n Namespace) string {
	return s.root + "namespaces/" + escape(strings.Join(n, s.separator))
}

// escape makes a name one path segment that no server reads as "." or "..", or with a space for "+".
func escape(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.ReplaceAll(name, ".", "%2E")
	}
	return strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}

func (r *rest) Verify(ctx context.Context) error {
	r.server.Store(nil)
	_, err := r.Namespaces(ctx, nil)
	return err
}

func (r *rest) Load(ctx context.Context, name Name, options LoadOptions) (*Table, error) {
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if options.Vend {
		header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	}
	if options.ETag != "" {
		header.Set("If-None-Match", options.ETag)
	}
	var reply struct {
		Location    string `json:"metadata-location"`
		Metadata    json.RawMessage
		Config      properties
		Credentials []struct {
			Prefix string
			Config properties
		} `json:"storage-credentials"`
	}
	header, err = r.do(ctx, call{base: s.base, path: tablePath(name)(s), header: header}, &reply)
	switch {
	case statusOf(err) == http.StatusNotModified && options.ETag != "":
		return &Table{Unchanged: true}, nil
	case statusOf(err) == http.StatusNotFound && fromCatalog(err):
		return nil, r.notFound(name, err)
	case err == nil && len(reply.Metadata) == 0:
		err = errors.New("the reply holds no table metadata")
	}
	if err != nil {
		return nil, r.explain(ctx, fmt.Sprintf("loading table '%s'", name), err)
	}
	table := &Table{ETag: header.Get("ETag"), MetadataLocation: reply.Location, Metadata: reply.Metadata}
	settings := merge(s.properties, reply.Config)
	table.Grants = append(table.Grants, grantOf("", settings))
	for _, vended := range reply.Credentials {
		table.Grants = append(table.Grants, grantOf(vended.Prefix, merge(withoutKeys(settings), vended.Config)))
	}
	for i, grant := range table.Grants {
		table.Grants[i].refusal = r.checkEndpoint(s, grant, reply.Metadata)
	}
	return table, nil
}

// checkEndpoint refuses a storage endpoint that whoever can alter a table may have chosen, as some
// catalogs return a table's properties among its settings. It would be sent credentials that are not theirs.
func (r *rest) checkEndpoint(s *server, grant Grant, metadata []byte) error {
	if grant.Endpoint == "" || grant.Endpoint == s.properties["s3.endpoint"] {
		return nil
	}
	endpoint, err := cloud.ParseURL(grant.Endpoint)
	if err != nil {
		return fmt.Errorf("the storage endpoint is invalid: %w", err)
	}
	if r.network.IsS3(endpoint) || cloud.SameServer(endpoint, r.uri) {
		return nil
	}
	var table struct{ Properties properties }
	if grant.Keys.HasKeys() && json.Unmarshal(metadata, &table) == nil && table.Properties["s3.endpoint"] != grant.Endpoint {
		return nil
	}
	return fmt.Errorf("the table names the storage endpoint %s, which Firn sends only credentials that the catalog vends for it; "+
		"give the table an EXTERNAL_VOLUME", endpoint.Host)
}

// fromCatalog tells a catalog's own refusal from that of a proxy in front of one that is down.
func fromCatalog(err error) bool {
	var r *refused
	return errors.As(err, &r) && (r.cause != "" || r.kind != http.StatusText(r.status))
}

func (r *rest) Namespaces(ctx context.Context, parent Namespace) ([]Namespace, error) {
	s, err := r.connect(ctx)
	if err != nil || r.config.Flat && len(parent) > 0 {
		return nil, err
	}
	query := url.Values{}
	if len(parent) > 0 {
		query.Set("parent", strings.Join(parent, s.separator))
	}
	var found []Namespace
	err = r.list(ctx, call{base: s.base, path: s.root + "namespaces", query: query}, func(page listing) {
		for _, n := range page.Namespaces {
			// A server without nesting ignores the parent, and lists the top level again.
			if len(n) > len(parent) && slices.Equal(n[:len(parent)], parent) {
				found = append(found, n)
			}
		}
	})
	return found, r.explain(ctx, "listing namespaces", err)
}

func (r *rest) Tables(ctx context.Context, namespace Namespace) ([]string, error) {
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	var found []string
	err = r.list(ctx, call{base: s.base, path: s.namespacePath(namespace) + "/tables", query: url.Values{}}, func(page listing) {
		for _, table := range page.Identifiers {
			found = append(found, table.Name)
		}
	})
	return found, r.explain(ctx, fmt.Sprintf("listing the tables of namespace '%s'", namespace), err)
}

type listing struct {
	Namespaces  []Namespace
	Identifiers []struct{ Name string }
	Next        string `json:"next-page-token"`
}

func (r *rest) list(ctx context.Context, call call, visit func(listing)) error {
	return pages(func(token string) (string, error) {
		if token != "" {
			call.query.Set("pageToken", token)
		}
		var page listing
		_, err := r.do(ctx, call, &page)
		visit(page)
		return page.Next, err
	})
}
