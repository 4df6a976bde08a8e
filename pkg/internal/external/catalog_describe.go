package external

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
)

// DescribeCatalog returns a catalog integration's show.Properties. identity gives the server's own AWS identity.
func DescribeCatalog(object *account.Object, identity func() string) []show.Row {
	spec := object.Spec.(*account.CatalogIntegration)
	rows := []show.Row{
		show.Property("ENABLED", "Boolean", spec.Enabled, "true"),
		show.Property("CATALOG_SOURCE", "String", spec.Source, ""),
		show.Property("CATALOG_NAMESPACE", "String", spec.Namespace, ""),
		show.Property("TABLE_FORMAT", "String", "ICEBERG", ""),
		show.Property("REFRESH_INTERVAL_SECONDS", "Integer", spec.RefreshSeconds, "30"),
	}
	texts := map[string]string{}
	if spec.APIType != "" {
		config := enumMap("CATALOG_URI", spec.URI, "PREFIX", cmp.Or(spec.Prefix, "null"), "CATALOG_API_TYPE", spec.APIType,
			"CATALOG_NAME", cmp.Or(spec.CatalogName, "null"), "ACCESS_DELEGATION_MODE", cmp.Or(spec.Delegation, account.VolumeCredentials))
		rows = append(rows, show.Property("REST_CONFIG", "EnumMap", config, ""), show.Property("REST_AUTHENTICATION", "EnumMap", describeAuthentication(spec), ""))
	} else if spec.Source == account.SourceGlue {
		texts = map[string]string{"GLUE_AWS_ROLE_ARN": spec.Auth.Role, "GLUE_CATALOG_ID": spec.CatalogName, "GLUE_REGION": cmp.Or(spec.Auth.Region, cloud.DefaultRegion)}
	}
	if spec.Auth.Role != "" {
		prefix := map[string]string{"s3tables": "", "execute-api": "API_", "glue": "GLUE_", "": "GLUE_"}[spec.SigningName()]
		texts[prefix+"AWS_IAM_USER_ARN"], texts[prefix+"AWS_EXTERNAL_ID"] = identity(), spec.Auth.ExternalID
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		rows = append(rows, show.Property(name, "String", texts[name], ""))
	}
	if len(spec.AllowedLocations) > 0 {
		rows = append(rows, show.Property("STORAGE_ALLOWED_LOCATIONS", "List", strings.Join(spec.AllowedLocations, ","), "[]"))
	}
	return append(rows, show.Property("COMMENT", "String", object.Comment, ""))
}

// describeAuthentication leaves every secret out.
func describeAuthentication(spec *account.CatalogIntegration) string {
	switch auth := spec.Auth; {
	case auth.Type == account.AuthOAuth:
		return enumMap("TYPE", auth.Type, "OAUTH_TOKEN_URI", cmp.Or(auth.TokenURI, strings.TrimSuffix(spec.URI, "/")+"/v1/oauth/tokens"),
			"OAUTH_CLIENT_ID", auth.ID, "OAUTH_ALLOWED_SCOPES", bracketed(auth.Scopes))
	case auth.Type != account.AuthSigV4:
		return enumMap("TYPE", auth.Type)
	case auth.Role == "":
		return enumMap("TYPE", staticKeys, "AWS_ACCESS_KEY_ID", auth.ID, "AWS_REGION", auth.Region, "AWS_SERVICE", spec.SigningName())
	default:
		return enumMap("TYPE", auth.Type, "SIGV4_IAM_ROLE", auth.Role, "SIGV4_SIGNING_REGION", auth.Region)
	}
}

// enumMap prints the pairs of names and values whose value is not empty.
func enumMap(pairs ...string) string {
	var items []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			items = append(items, pair[0]+"="+pair[1])
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func bracketed(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
