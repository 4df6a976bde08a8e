package external

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	allowedLocations = "STORAGE_ALLOWED_LOCATIONS"
	blockedLocations = "STORAGE_BLOCKED_LOCATIONS"
	anyLocation      = "*"
)

// StorageOptions are those of a storage integration.
var StorageOptions = option.Table{
	{Name: "TYPE", Type: option.Word, Required: true, Fixed: true, Choices: []string{"EXTERNAL_STAGE"}},
	{Name: "ENABLED", Type: option.Bool, Default: "true"},
	{Name: "STORAGE_PROVIDER", Type: option.Word, Required: true, Fixed: true, Choices: []string{"S3", "S3GOV", "S3CHINA", "GCS", "AZURE"}},
	{Name: "STORAGE_AWS_ROLE_ARN", Kept: true, Check: checkRoleARN},
	{Name: "STORAGE_AWS_EXTERNAL_ID", Kept: true},
	{Name: "STORAGE_AWS_OBJECT_ACL", Unsupported: true},
	{Name: "AZURE_TENANT_ID", Unsupported: true},
	{Name: "USE_PRIVATELINK_ENDPOINT", Type: option.Bool, Default: "false", Unsupported: true},
	{Name: allowedLocations, Type: option.List, Required: true},
	{Name: blockedLocations, Type: option.List},
}

// Storage configures a storage integration.
func (Configurer) Storage(object *account.Object, values option.Values) error {
	if object.Spec == nil {
		provider := values.Text("STORAGE_PROVIDER")
		if _, supported := providerSchemes[provider]; !supported {
			return sqlerr.Unsupported(values.Pos("STORAGE_PROVIDER"), "STORAGE_PROVIDER = %s", provider)
		} else if err := values.Require("STORAGE_AWS_ROLE_ARN"); err != nil {
			return err
		}
		object.Spec = &account.StorageIntegration{Enabled: true, Provider: provider, ExternalID: newExternalID()}
	}
	spec := *object.Spec.(*account.StorageIntegration)
	object.Spec = &spec
	for name, field := range map[string]*string{"STORAGE_AWS_ROLE_ARN": &spec.Role, "STORAGE_AWS_EXTERNAL_ID": &spec.ExternalID} {
		if values.Has(name) {
			*field = values.Text(name)
		}
	}
	if values.Has("ENABLED") {
		spec.Enabled = values.Bool("ENABLED")
	}
	for name, field := range map[string]*[]string{allowedLocations: &spec.Allowed, blockedLocations: &spec.Blocked} {
		if values.Has(name) {
			*field = values.List(name)
		}
		for _, url := range *field {
			if _, err := ParseStageURL(url); err != nil && (url != anyLocation || name != allowedLocations) {
				return err
			}
		}
	}
	return nil
}

// DescribeStorage returns a storage integration's show.Properties. identity gives the server's own AWS identity.
func DescribeStorage(object *account.Object, identity func() string) []show.Row {
	spec := object.Spec.(*account.StorageIntegration)
	return []show.Row{
		show.Property("ENABLED", "Boolean", spec.Enabled, "false"),
		show.Property("STORAGE_PROVIDER", "String", spec.Provider, ""),
		show.Property(allowedLocations, "List", strings.Join(spec.Allowed, ","), "[]"),
		show.Property(blockedLocations, "List", strings.Join(spec.Blocked, ","), "[]"),
		show.Property("STORAGE_AWS_IAM_USER_ARN", "String", identity(), ""),
		show.Property("STORAGE_AWS_ROLE_ARN", "String", spec.Role, ""),
		show.Property("STORAGE_AWS_EXTERNAL_ID", "String", spec.ExternalID, ""),
		show.Property("COMMENT", "String", object.Comment, ""),
	}
}

// Permits reports whether a location is among those that an integration allows, and not those that it blocks.
func Permits(spec *account.StorageIntegration, at storage.Location) bool {
	holds := func(url string) bool {
		root, err := storage.ParseLocation(url)
		return url == anyLocation || err == nil && root.Contains(at)
	}
	return slices.ContainsFunc(spec.Allowed, holds) && !slices.ContainsFunc(spec.Blocked, holds)
}
