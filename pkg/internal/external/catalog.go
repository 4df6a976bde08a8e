package external

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// CatalogOptions are those of a catalog integration.
var CatalogOptions = option.Table{
	{Name: "CATALOG_SOURCE", Type: option.Word, Fixed: true, Choices: integrationSources},
	{Name: "TYPE", Type: option.Word, Fixed: true, Choices: []string{account.SourceGlue}, Extension: true},
	{Name: "TABLE_FORMAT", Type: option.Word, Fixed: true, Choices: []string{"ICEBERG", "DELTA", "NONE", "HIVE"}, Default: "ICEBERG", Unsupported: true},
	{Name: "ENABLED", Type: option.Bool, Default: "true"},
	intervalOption("REFRESH_INTERVAL_SECONDS"),
	{Name: "CATALOG_NAMESPACE", Fixed: true},
	{Name: "GLUE_AWS_ROLE_ARN", Fixed: true, Check: checkRoleARN},
	{Name: "GLUE_CATALOG_ID", Fixed: true},
	{Name: "GLUE_REGION", Fixed: true, Check: checkRegion},
	{Name: "STORAGE_ALLOWED_LOCATIONS", Type: option.List, Fixed: true, Extension: true},
	{Name: "DEFAULT_STORAGE_CONFIG", Type: option.Group, Unsupported: true},
	{Name: "REST_CONFIG", Type: option.Group, Fixed: true, Nested: option.Table{
		{Name: "CATALOG_URI", Check: checkURL, Secret: true},
		{Name: "PREFIX"},
		{Name: "CATALOG_NAME", Aliases: []string{"WAREHOUSE"}},
		{Name: "CATALOG_API_TYPE", Type: option.Word, Default: "PUBLIC", Choices: []string{
			"PUBLIC", "PRIVATE", "AWS_API_GATEWAY", "AWS_PRIVATE_API_GATEWAY", "AWS_GLUE", "AWS_PRIVATE_GLUE", "AWS_S3TABLES", "AWS_PRIVATE_S3TABLES",
		}},
		{Name: "ACCESS_DELEGATION_MODE", Type: option.Word, Choices: []string{account.VendedCredentials, account.VolumeCredentials}},
	}},
	{Name: "REST_AUTHENTICATION", Type: option.Group, Kept: true, Nested: option.Table{
		{Name: "TYPE", Type: option.Word, Required: true, Fixed: true, Choices: []string{account.AuthOAuth, account.AuthBearer, account.AuthSigV4, staticKeys, noAuthentication}},
		{Name: "OAUTH_CLIENT_ID", Fixed: true},
		{Name: "OAUTH_CLIENT_SECRET", Secret: true},
		{Name: "OAUTH_ALLOWED_SCOPES", Type: option.List, Fixed: true},
		{Name: "OAUTH_TOKEN_URI", Fixed: true, Check: checkURL, Secret: true},
		{Name: "OAUTH_API_TYPE", Type: option.Word, Fixed: true, Choices: []string{"PUBLIC", "PRIVATE"}},
		{Name: "BEARER_TOKEN", Secret: true, Check: checkWord},
		{Name: "SIGV4_IAM_ROLE", Fixed: true, Check: checkRoleARN},
		{Name: "SIGV4_SIGNING_REGION", Fixed: true, Check: checkRegion},
		{Name: "SIGV4_EXTERNAL_ID", Fixed: true},
		{Name: "AWS_ACCESS_KEY_ID", Extension: true, Check: checkWord},
		{Name: "AWS_SECRET_ACCESS_KEY", Extension: true, Secret: true},
		{Name: "AWS_SESSION_TOKEN", Extension: true, Secret: true, Check: checkWord},
		{Name: "AWS_REGION", Extension: true, Fixed: true, Check: checkRegion},
		{Name: "AWS_SERVICE", Extension: true, Fixed: true, Check: checkWord},
	}},
}

var integrationSources = []string{account.SourceREST, account.SourcePolaris, account.SourceGlue, account.SourceObjectStore}

// The types of REST_AUTHENTICATION that Snowflake lacks.
const (
	staticKeys       = "AWS_SIGV4"
	noAuthentication = "NONE"
)

// authenticationPrefixes says which options of REST_AUTHENTICATION belong to each type.
var authenticationPrefixes = map[string][]string{
	account.AuthOAuth: {"OAUTH_"}, account.AuthBearer: {"BEARER_"}, account.AuthSigV4: {"SIGV4_", "AWS_"},
}

// Catalog configures a catalog integration.
func (c Configurer) Catalog(object *account.Object, values option.Values) (err error) {
	if object.Spec == nil {
		object.Spec, err = c.newCatalog(values)
		return err
	}
	spec := *object.Spec.(*account.CatalogIntegration)
	object.Spec = &spec
	if values.Has("ENABLED") {
		spec.Enabled = values.Bool("ENABLED")
	}
	if values.Has("REFRESH_INTERVAL_SECONDS") {
		spec.RefreshSeconds = values.Int("REFRESH_INTERVAL_SECONDS")
	}
	secrets := values.Group("REST_AUTHENTICATION")
	setSecrets(&spec.Auth, secrets)
	return cmp.Or(c.checkInterval(values, "REFRESH_INTERVAL_SECONDS"), checkAuthenticationOptions(spec.Auth.Type, secrets))
}

func (c Configurer) newCatalog(values option.Values) (*account.CatalogIntegration, error) {
	spec := &account.CatalogIntegration{
		Source: cmp.Or(values.Text("CATALOG_SOURCE"), values.Text("TYPE")), Enabled: values.Bool("ENABLED"),
		RefreshSeconds: values.Int("REFRESH_INTERVAL_SECONDS"), Namespace: values.Text("CATALOG_NAMESPACE"),
		AllowedLocations: values.List("STORAGE_ALLOWED_LOCATIONS"),
	}
	required := values.Require("CATALOG_SOURCE", "TABLE_FORMAT")
	if values.Has("TYPE") {
		required = values.Forbid("TYPE = GLUE", "CATALOG_SOURCE")
	}
	if err := cmp.Or(required, c.checkInterval(values, "REFRESH_INTERVAL_SECONDS")); err != nil {
		return nil, err
	}
	for _, location := range spec.AllowedLocations {
		if _, err := storage.ParseLocation(location); err != nil {
			return nil, err
		}
	}
	source, olderGlue := "CATALOG_SOURCE = "+spec.Source, []string{"GLUE_AWS_ROLE_ARN", "GLUE_CATALOG_ID", "GLUE_REGION"}
	switch {
	case spec.Source == account.SourceObjectStore:
		return spec, values.Forbid(source, append(olderGlue, "CATALOG_NAMESPACE", "REST_CONFIG", "REST_AUTHENTICATION")...)
	case spec.Source == account.SourceGlue && !values.Has("REST_CONFIG") && !values.Has("REST_AUTHENTICATION"):
		spec.CatalogName = values.Text("GLUE_CATALOG_ID")
		spec.Auth = account.Authentication{
			Type: account.AuthSigV4, Role: values.Text("GLUE_AWS_ROLE_ARN"), Region: values.Text("GLUE_REGION"), ExternalID: newExternalID(),
		}
		if values.Has("TYPE") {
			return spec, nil
		}
		return spec, values.Require(olderGlue[:2]...)
	}
	return spec, cmp.Or(
		values.Forbid(source+" with REST_CONFIG", olderGlue...),
		values.Require("REST_CONFIG", "REST_AUTHENTICATION"),
		c.readRESTConfig(spec, values.Group("REST_CONFIG")),
		c.readAuthentication(spec, values.Group("REST_AUTHENTICATION")),
	)
}

func (c Configurer) readRESTConfig(spec *account.CatalogIntegration, config option.Values) error {
	spec.URI, spec.Prefix, spec.CatalogName = config.Text("CATALOG_URI"), config.Text("PREFIX"), config.Text("CATALOG_NAME")
	spec.APIType, spec.Delegation = config.Text("CATALOG_API_TYPE"), config.Text("ACCESS_DELEGATION_MODE")
	switch spec.Source {
	case account.SourceGlue:
		if config.Has("CATALOG_API_TYPE") && !strings.HasSuffix(spec.APIType, "GLUE") {
			return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter 'CATALOG_API_TYPE': expected AWS_GLUE", spec.APIType)
		}
		return cmp.Or(config.Forbid("CATALOG_SOURCE = GLUE", "CATALOG_URI", "PREFIX"), config.Require("CATALOG_API_TYPE", "CATALOG_NAME"))
	case account.SourcePolaris:
		if err := config.Require("CATALOG_NAME"); err != nil {
			return err
		}
	}
	if strings.HasPrefix(strings.ToLower(spec.URI), "http:") {
		return option.Extension(c.Strict, "a CATALOG_URI without HTTPS")
	}
	return config.Require("CATALOG_URI")
}

// checkAuthenticationOptions refuses the options of another type of authentication.
func checkAuthenticationOptions(typ string, values option.Values) error {
	var foreign []string
	for _, spec := range CatalogOptions.Find("REST_AUTHENTICATION").Nested {
		if spec.Name != "TYPE" && !slices.ContainsFunc(authenticationPrefixes[typ], func(prefix string) bool { return strings.HasPrefix(spec.Name, prefix) }) {
			foreign = append(foreign, spec.Name)
		}
	}
	return values.Forbid("REST_AUTHENTICATION of type "+cmp.Or(typ, noAuthentication), foreign...)
}

func (c Configurer) readAuthentication(spec *account.CatalogIntegration, values option.Values) error {
	written := values.Text("TYPE")
	auth := account.Authentication{
		Type: written, Scopes: values.List("OAUTH_ALLOWED_SCOPES"), TokenURI: values.Text("OAUTH_TOKEN_URI"),
		Role: values.Text("SIGV4_IAM_ROLE"), ExternalID: values.Text("SIGV4_EXTERNAL_ID"),
		Region: cmp.Or(values.Text("SIGV4_SIGNING_REGION"), values.Text("AWS_REGION")), Service: values.Text("AWS_SERVICE"),
	}
	setSecrets(&auth, values)
	var err error
	switch written {
	case account.AuthOAuth:
		err = values.Require("OAUTH_CLIENT_ID", "OAUTH_CLIENT_SECRET", "OAUTH_ALLOWED_SCOPES")
	case account.AuthBearer:
		err = values.Require("BEARER_TOKEN")
	case noAuthentication:
		err = option.Extension(c.Strict, "TYPE = %s", written)
	case staticKeys:
		auth.Type, err = account.AuthSigV4, option.Extension(c.Strict, "TYPE = %s", written)
	case account.AuthSigV4:
		if auth.ID == "" {
			err = values.Require("SIGV4_IAM_ROLE")
		}
	}
	if auth.Role != "" && auth.ExternalID == "" {
		auth.ExternalID = newExternalID()
	}
	spec.Auth = auth
	switch err = cmp.Or(err, checkAuthenticationOptions(auth.Type, values)); {
	case err != nil:
		return err
	case spec.Source == account.SourceGlue && auth.Type != account.AuthSigV4:
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter 'TYPE': Glue needs SIGV4", written)
	case auth.Type != account.AuthSigV4:
		return nil
	case spec.SigningName() == "":
		return sqlerr.MissingOption.New("Missing option(s): CATALOG_API_TYPE. SIGV4 needs one of the AWS types, to know which service to sign for.")
	case auth.ID != "" || auth.Secret != "":
		return values.Require("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	}
	return nil
}

// setSecrets stores those of the options that ALTER may rotate.
func setSecrets(auth *account.Authentication, values option.Values) {
	if values.Has("AWS_ACCESS_KEY_ID") {
		auth.SessionToken = ""
	}
	auth.ID = cmp.Or(values.Text("OAUTH_CLIENT_ID"), values.Text("AWS_ACCESS_KEY_ID"), auth.ID)
	auth.Secret = cmp.Or(values.Text("OAUTH_CLIENT_SECRET"), values.Text("BEARER_TOKEN"), values.Text("AWS_SECRET_ACCESS_KEY"), auth.Secret)
	auth.SessionToken = cmp.Or(values.Text("AWS_SESSION_TOKEN"), auth.SessionToken)
}
