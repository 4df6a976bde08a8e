package external

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// providerSchemes gives the scheme that each provider's STORAGE_BASE_URL has.
var providerSchemes = map[string]string{
	"S3": "s3", "S3GOV": "s3gov", "S3CHINA": "s3china", account.ProviderS3Compatible: "s3compat", account.ProviderLocal: "file",
}

var credentialsOption = option.Spec{Name: "CREDENTIALS", Type: option.Group, Nested: option.Table{
	{Name: "AWS_KEY_ID", Required: true, Check: checkWord}, {Name: "AWS_SECRET_KEY", Required: true, Secret: true},
}}

var locationOptions = option.Table{
	{Name: "NAME", Required: true},
	{Name: "STORAGE_PROVIDER", Type: option.Word, Required: true, Choices: []string{
		"S3", "S3GOV", "S3CHINA", account.ProviderS3Compatible, account.ProviderLocal, "GCS", "AZURE",
	}},
	{Name: "STORAGE_BASE_URL", Required: true},
	{Name: "STORAGE_AWS_ROLE_ARN", Check: checkRoleARN},
	{Name: "STORAGE_AWS_EXTERNAL_ID"},
	{Name: "STORAGE_AWS_ACCESS_POINT_ARN", Unsupported: true},
	{Name: "USE_PRIVATELINK_ENDPOINT", Type: option.Bool, Default: "false", Unsupported: true},
	{Name: "AZURE_TENANT_ID"},
	{Name: "STORAGE_ENDPOINT"},
	credentialsOption,
	{Name: "ENCRYPTION", Type: option.Group, Nested: option.Table{
		{Name: "TYPE", Type: option.Word, Default: "NONE", Choices: []string{"NONE", "AWS_SSE_S3", "AWS_SSE_KMS", "GCS_SSE_KMS"}},
		{Name: "KMS_KEY_ID"},
	}},
}

// VolumeOptions are those of an external volume.
var VolumeOptions = option.Table{
	{Name: "ALLOW_WRITES", Type: option.Bool, Default: "true"},
	{Name: "STORAGE_LOCATIONS", Type: option.Groups, Required: true, Fixed: true, Nested: locationOptions},
}

// Volume configures an external volume.
func (c Configurer) Volume(object *account.Object, values option.Values) error {
	spec := &account.ExternalVolume{AllowWrites: true}
	if object.Spec != nil {
		*spec = *object.Spec.(*account.ExternalVolume)
	}
	if object.Spec = spec; values.Has("ALLOW_WRITES") {
		spec.AllowWrites = values.Bool("ALLOW_WRITES")
	}
	for _, location := range values.Groups("STORAGE_LOCATIONS") {
		if err := c.addLocation(spec, location); err != nil {
			return err
		}
	}
	if len(spec.Locations) == 0 {
		return errNoLocation()
	}
	return nil
}

func errNoLocation() error {
	return sqlerr.InvalidOptionValue.New("An external volume needs at least one storage location.")
}

func (c Configurer) addLocation(volume *account.ExternalVolume, values option.Values) error {
	keys, encryption := values.Group("CREDENTIALS"), values.Group("ENCRYPTION")
	l := account.StorageLocation{
		Name: values.Text("NAME"), Provider: values.Text("STORAGE_PROVIDER"), URL: values.Text("STORAGE_BASE_URL"),
		Role: values.Text("STORAGE_AWS_ROLE_ARN"), ExternalID: values.Text("STORAGE_AWS_EXTERNAL_ID"),
		Encryption: encryption.Text("TYPE"), KMSKey: encryption.Text("KMS_KEY_ID"),
		Endpoint: values.Text("STORAGE_ENDPOINT"), KeyID: keys.Text("AWS_KEY_ID"), SecretKey: keys.Text("AWS_SECRET_KEY"),
	}
	scheme, supported := providerSchemes[l.Provider]
	written, _, _ := strings.Cut(strings.ToLower(l.URL), ":")
	provider, role := "STORAGE_PROVIDER = "+l.Provider, []string{"STORAGE_AWS_ROLE_ARN", "STORAGE_AWS_EXTERNAL_ID"}
	var err error
	switch {
	case !supported:
		return sqlerr.Unsupported(values.Pos("STORAGE_PROVIDER"), "%s", provider)
	case volume.Index(l.Name) >= 0:
		return sqlerr.AlreadyExists.New("Storage location '%s' already exists.", l.Name)
	case written != scheme && (written != "s3" || l.Provider == account.ProviderLocal || c.Strict):
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter 'STORAGE_BASE_URL': expected %s://", l.URL, scheme)
	case l.Provider == account.ProviderLocal:
		err = cmp.Or(option.Extension(c.Strict, "%s", provider), values.Forbid(provider, append(role, "CREDENTIALS", "STORAGE_ENDPOINT", "ENCRYPTION")...))
	case l.Provider == account.ProviderS3Compatible:
		err = cmp.Or(values.Forbid(provider, role...), values.Require("CREDENTIALS", "STORAGE_ENDPOINT"))
		if err == nil && strings.Contains(l.Endpoint, ":") {
			err = option.Extension(c.Strict, "a STORAGE_ENDPOINT with a scheme or a port")
		}
	default:
		err = cmp.Or(values.Forbid(provider, "CREDENTIALS", "STORAGE_ENDPOINT"), values.Require(role[0]))
		l.ExternalID = cmp.Or(l.ExternalID, newExternalID())
	}
	volume.Locations = append(slices.Clone(volume.Locations), l)
	return cmp.Or(err, values.Forbid(provider, "AZURE_TENANT_ID"), c.CheckLocation(l))
}

// AlterLocations adds, updates or removes a storage location of a volume.
func (c Configurer) AlterLocations(object *account.Object, command *ast.Command, reader option.Reader) error {
	volume := new(*object.Spec.(*account.ExternalVolume))
	object.Spec = volume
	const name = "STORAGE_LOCATION"
	if command.Verb == ast.AddStorageLocation {
		values, err := reader.Operand(command, option.Spec{Name: name, Type: option.Group, Nested: locationOptions})
		if err != nil {
			return err
		}
		return c.addLocation(volume, values.Group(name))
	}
	values, err := reader.Operand(command, option.Spec{Name: name})
	if err != nil {
		return err
	}
	i := volume.Index(values.Text(name))
	if i < 0 {
		return sqlerr.ObjectNotFound.New("Storage location '%s' does not exist.", values.Text(name))
	}
	volume.Locations = slices.Clone(volume.Locations)
	location := &volume.Locations[i]
	switch {
	case command.Verb == ast.UpdateStorageLocation && location.Provider != account.ProviderS3Compatible:
		return sqlerr.InvalidOption.New("Invalid option CREDENTIALS for STORAGE_PROVIDER = %s", location.Provider)
	case command.Verb == ast.UpdateStorageLocation:
		values, err := reader.Create(option.Table{credentialsOption}, command.Options)
		keys := values.Group("CREDENTIALS")
		location.KeyID, location.SecretKey = keys.Text("AWS_KEY_ID"), keys.Text("AWS_SECRET_KEY")
		return cmp.Or(err, values.Require("CREDENTIALS"))
	case location.Name == volume.Active:
		return sqlerr.ActiveStorageLocation.New("Storage location '%s' cannot be removed because it is the active storage location.", location.Name)
	case len(volume.Locations) == 1:
		return errNoLocation()
	}
	volume.Locations = slices.Delete(volume.Locations, i, i+1)
	return nil
}

// DescribeVolume returns a volume's show.NestedProperties. identity gives the server's own AWS identity.
func DescribeVolume(object *account.Object, identity func() string) []show.Row {
	spec := object.Spec.(*account.ExternalVolume)
	var locations []show.Row
	for i, l := range spec.Locations {
		described := struct {
			Name       string   `json:"NAME"`
			Provider   string   `json:"STORAGE_PROVIDER"`
			URL        string   `json:"STORAGE_BASE_URL"`
			Allowed    []string `json:"STORAGE_ALLOWED_LOCATIONS"`
			Role       string   `json:"STORAGE_AWS_ROLE_ARN,omitempty"`
			User       string   `json:"STORAGE_AWS_IAM_USER_ARN,omitempty"`
			ExternalID string   `json:"STORAGE_AWS_EXTERNAL_ID,omitempty"`
			Endpoint   string   `json:"ENDPOINT,omitempty"`
			KeyID      string   `json:"AWS_ACCESS_KEY_ID,omitempty"`
			Encryption string   `json:"ENCRYPTION_TYPE"`
			KMSKey     string   `json:"ENCRYPTION_KMS_KEY_ID"`
		}{l.Name, l.Provider, l.URL, []string{strings.TrimSuffix(l.URL, "/") + "/*"}, l.Role, "", l.ExternalID, l.Endpoint, l.KeyID, l.Encryption, l.KMSKey}
		if l.Role != "" {
			described.User = identity()
		}
		locations = append(locations, show.Property("STORAGE_LOCATION_"+strconv.Itoa(i+1), "String", show.JSON(described), ""))
	}
	locations = append(locations, show.Property("ACTIVE", "String", spec.Active, ""))
	rows := []show.Row{show.Property("ALLOW_WRITES", "Boolean", spec.AllowWrites, "true")}
	if object.Comment != "" {
		rows = append(rows, show.Property("COMMENT", "String", object.Comment, ""))
	}
	return append(rows, show.Nest("STORAGE_LOCATIONS", locations...)...)
}
