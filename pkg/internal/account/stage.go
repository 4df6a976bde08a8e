package account

// The kinds of object that loading needs. A file format is no more than its Options.
var (
	StageKind              = register(&Kind{Name: "STAGE", Level: InSchema, NewSpec: func() any { return new(Stage) }, Clone: cloneStage})
	FileFormatKind         = register(&Kind{Name: "FILE FORMAT", Level: InSchema})
	StorageIntegrationKind = register(&Kind{
		Name: "STORAGE INTEGRATION", Level: InAccount, Namespace: CatalogIntegrationKind.Namespace,
		NewSpec: func() any { return new(StorageIntegration) },
	})
)

// Stage is a place for files: in S3 if it has a URL, and otherwise on the server.
type Stage struct {
	URL      string `json:"url,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
	// Integration, or else the keys, give access to the URL.
	Integration ID     `json:"integration,omitempty"`
	KeyID       string `json:"keyId,omitempty"`
	SecretKey   string `json:"secretKey,omitempty" secret:"true"`
	Token       string `json:"token,omitempty" secret:"true"`

	// Format holds the file format options that were set, over those of NamedFormat if there is one.
	NamedFormat ID                `json:"namedFormat,omitempty"`
	Format      map[string]string `json:"format,omitempty"`
	CopyOptions map[string]string `json:"copyOptions,omitempty"`
}

func cloneStage(_ *Tx, from, to *Object, clones map[ID]ID) error {
	spec := *from.Spec.(*Stage)
	if clone, ok := clones[spec.NamedFormat]; ok {
		spec.NamedFormat = clone
	}
	to.Spec = &spec
	return nil
}

// IsCloned reports whether a clone of a schema has a copy of an object. Like
// Snowflake's, it has neither internal stages nor load history.
func IsCloned(object *Object) bool {
	return object.Kind != LoadKind && (object.Kind != StageKind || object.Spec.(*Stage).URL != "")
}

// StorageIntegration lets stages reach some of S3 through a role.
type StorageIntegration struct {
	Enabled    bool     `json:"enabled"`
	Provider   string   `json:"provider"`
	Role       string   `json:"role"`
	ExternalID string   `json:"externalId"`
	Allowed    []string `json:"allowed"`
	Blocked    []string `json:"blocked,omitempty"`
}
