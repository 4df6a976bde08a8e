// Package external reads and describes the objects that say how to reach what lies outside
// the account: catalog integrations, external volumes, storage integrations and catalog links.
// It calls nobody; package lakehouse does. It is internal to Firn.
package external

import (
	"crypto/rand"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Configurer applies the options of CREATE, SET and UNSET. Its methods take a
// new object, which has no Spec yet, or a copy of a stored one.
type Configurer struct {
	// Strict refuses what Firn accepts beyond Snowflake.
	Strict bool
	// CheckLocation refuses a storage location that the server may not use.
	CheckLocation func(account.StorageLocation) error
}

// snowflakeMinInterval is Snowflake's shortest wait between polls. Firn's is one second.
const snowflakeMinInterval = 30

func intervalOption(name string) option.Spec {
	return option.Spec{Name: name, Type: option.Int, Min: 1, Max: 86400, Default: "30"}
}

// checkInterval holds an intervalOption to Snowflake's range in strict mode.
func (c Configurer) checkInterval(values option.Values, name string) error {
	if values.Int(name) < snowflakeMinInterval {
		return option.Extension(c.Strict, "%s below %d", name, snowflakeMinInterval)
	}
	return nil
}

func checkURL(text string) error {
	_, err := cloud.ParseURL(text)
	return err
}

var (
	checkRoleARN = option.Matching(`^arn:aws[a-z-]*:iam::\d*:role/\S+$`, "a role's ARN, such as arn:aws:iam::123456789012:role/name")
	checkRegion  = option.Matching(`^[a-z0-9-]+$`, "an AWS region, such as us-east-1")
	checkWord    = option.Matching(`^[!-~]+$`, "printable characters and no space")
)

func newExternalID() string { return "FIRN_SFCRole=" + rand.Text() }

// AccessOptions say how to reach a URL, in a stage or in a COPY that names one.
var AccessOptions = option.Table{
	{Name: "CREDENTIALS", Type: option.Group, Nested: option.Table{
		{Name: "AWS_KEY_ID", Check: checkWord}, {Name: "AWS_SECRET_KEY", Secret: true}, {Name: "AWS_TOKEN", Secret: true},
		{Name: "AWS_ROLE", Unsupported: true}, {Name: "AZURE_SAS_TOKEN", Unsupported: true},
	}},
	{Name: "ENCRYPTION", Type: option.Group, Nested: option.Table{
		{Name: "TYPE", Type: option.Word, Choices: []string{"NONE", "AWS_SSE_S3", "SNOWFLAKE_FULL", "SNOWFLAKE_SSE"}},
		{Name: "MASTER_KEY", Unsupported: true}, {Name: "KMS_KEY_ID", Unsupported: true},
	}},
}

// ParseStageURL reads a location that must be in S3.
func ParseStageURL(url string) (storage.Location, error) {
	at, err := storage.ParseLocation(url)
	if sqlerr.StorageAccess.Is(err) || err == nil && at.IsLocal() {
		err = sqlerr.InvalidOptionValue.New("invalid URL '%s': expected s3://bucket/path, without '..'", url)
	}
	return at, err
}
