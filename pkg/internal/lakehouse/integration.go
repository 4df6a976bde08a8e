package lakehouse

import (
	"cmp"
	"context"
	"time"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const identityTimeout = 3 * time.Second

// liveCatalog is the client of one version of an integration. Any ALTER, such as a new secret, makes another.
type liveCatalog struct {
	object *account.Object
	client catalog.Catalog
}

func checkEnabled(integration *account.Object) error {
	if !integration.Spec.(*account.CatalogIntegration).Enabled {
		return sqlerr.CatalogAccess.New("Catalog integration %s is disabled.", account.Spell(integration.Name))
	}
	return nil
}

// Catalog returns the client of an integration that has a remote catalog.
func (h *House) Catalog(integration *account.Object) (catalog.Catalog, error) {
	if err := checkEnabled(integration); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	// A statement that began before an ALTER gets the newer client too.
	if live := h.catalogs[integration.ID]; live != nil && !live.object.Altered.Before(integration.Altered) {
		return live.client, nil
	}
	client, err := h.connect(account.Spell(integration.Name), integration.Spec.(*account.CatalogIntegration))
	if err != nil {
		return nil, sqlerr.CatalogAccess.New("Catalog integration %s cannot be used: %v.", account.Spell(integration.Name), err)
	}
	h.catalogs[integration.ID] = &liveCatalog{integration, client}
	return client, nil
}

func (h *House) connect(name string, spec *account.CatalogIntegration) (catalog.Catalog, error) {
	auth := spec.Auth
	principal := cloud.Principal{
		AccessKeyID: auth.ID, SecretAccessKey: auth.Secret, SessionToken: auth.SessionToken, RoleARN: auth.Role, ExternalID: auth.ExternalID,
	}
	rest := catalog.REST{Integration: name, URI: spec.URI, Warehouse: spec.CatalogName, Prefix: spec.Prefix}
	switch {
	case spec.Source == account.SourceObjectStore:
		return nil, sqlerr.CatalogAccess.New("its source is OBJECT_STORE, which has no catalog to ask")
	case spec.Source == account.SourceGlue && spec.Delegation != account.VendedCredentials:
		return catalog.Glue{Integration: name, CatalogID: spec.CatalogName, Region: auth.Region, Principal: principal}.Open(h.network)
	case spec.Source == account.SourceGlue:
		// Only Glue's REST endpoint vends credentials.
		rest.URI = cloud.ServiceURL("glue", cmp.Or(auth.Region, cloud.DefaultRegion)).JoinPath("iceberg").String()
	}
	switch auth.Type {
	case account.AuthOAuth:
		rest.OAuth = &catalog.OAuth{ClientID: auth.ID, ClientSecret: auth.Secret, Scopes: auth.Scopes, TokenURI: auth.TokenURI}
	case account.AuthBearer:
		rest.BearerToken = auth.Secret
	case account.AuthSigV4:
		rest.SigV4 = &catalog.SigV4{Principal: principal, Region: auth.Region, Service: spec.SigningName()}
		rest.Flat = rest.SigV4.Service == "glue" || rest.SigV4.Service == "s3tables"
	}
	return rest.Open(h.network)
}

// IdentityARN returns the AWS identity that assumes roles, or "" if STS does not say in a moment.
func (h *House) IdentityARN(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, identityTimeout)
	defer cancel()
	arn, err := h.network.IdentityARN(ctx)
	if err != nil {
		querylog.In(ctx, h.log).Debug("the server's AWS identity is unknown", "error", err)
	}
	return arn
}

// VerifyCatalog checks that an integration's catalog answers, and has its default namespace.
func (h *House) VerifyCatalog(ctx context.Context, integration *account.Object) error {
	spec := integration.Spec.(*account.CatalogIntegration)
	if spec.Source == account.SourceObjectStore {
		return checkEnabled(integration)
	}
	client, err := h.Catalog(integration)
	if err == nil {
		err = client.Verify(ctx)
	}
	if err == nil && spec.Namespace != "" {
		_, err = client.Tables(ctx, catalog.ParseNamespace(spec.Namespace))
	}
	return err
}
