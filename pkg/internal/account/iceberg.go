package account

import (
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// The kinds that reach Iceberg tables. Each has a Spec of the type that bears its name.
var (
	CatalogIntegrationKind = register(&Kind{
		Name: "CATALOG INTEGRATION", Level: InAccount, Namespace: "INTEGRATION", NewSpec: func() any { return new(CatalogIntegration) },
	})
	ExternalVolumeKind = register(&Kind{
		Name: "EXTERNAL VOLUME", Level: InAccount, Restorable: true, NewSpec: func() any { return new(ExternalVolume) },
	})
	IcebergTableKind = register(&Kind{
		Name: "ICEBERG TABLE", Level: InSchema, Namespace: Relations, Restorable: true, NewSpec: func() any { return new(IcebergTable) },
	})
	// CatalogLinkKind is the nameless child that makes a database catalog-linked.
	CatalogLinkKind = register(&Kind{
		Name: "CATALOG LINK", Level: InDatabase, NewSpec: func() any { return new(CatalogLink) },
		Clone: func(*Tx, *Object, *Object, map[ID]ID) error {
			return sqlerr.Unsupported(sqlerr.Pos{}, "CLONE of a catalog-linked database")
		},
	})
)

// The values of CATALOG_SOURCE.
const (
	SourceREST        = "ICEBERG_REST"
	SourcePolaris     = "POLARIS"
	SourceGlue        = "GLUE"
	SourceObjectStore = "OBJECT_STORE"
)

// The values of ACCESS_DELEGATION_MODE.
const (
	VendedCredentials = "VENDED_CREDENTIALS"
	VolumeCredentials = "EXTERNAL_VOLUME_CREDENTIALS"
)

// The types of REST_AUTHENTICATION.
const (
	AuthOAuth  = "OAUTH"
	AuthBearer = "BEARER"
	AuthSigV4  = "SIGV4"
)

// CatalogIntegration says how to reach a remote catalog.
type CatalogIntegration struct {
	Source         string `json:"source"`
	Enabled        bool   `json:"enabled"`
	RefreshSeconds int64  `json:"refreshSeconds"`
	// Namespace is the default for tables.
	Namespace string `json:"namespace,omitempty"`

	URI         string `json:"uri,omitempty"`
	Prefix      string `json:"prefix,omitempty"`
	CatalogName string `json:"catalogName,omitempty"`
	// APIType is empty for Glue's older form, which has no REST_CONFIG.
	APIType string `json:"apiType,omitempty"`
	// Delegation is empty if the statement did not choose.
	Delegation string `json:"delegation,omitempty"`
	// AllowedLocations, if any, are the only folders that its tables may read.
	AllowedLocations []string `json:"allowedLocations,omitempty"`

	Auth Authentication `json:"auth"`
}

// SigningName returns the AWS service that the integration signs for, or "" if nothing says.
func (c *CatalogIntegration) SigningName() string {
	switch {
	case c.Auth.Service != "":
		return c.Auth.Service
	case strings.HasSuffix(c.APIType, "GLUE"):
		return "glue"
	case strings.HasSuffix(c.APIType, "S3TABLES"):
		return "s3tables"
	case strings.HasSuffix(c.APIType, "API_GATEWAY"):
		return "execute-api"
	}
	return ""
}

// Authentication is how a catalog integration proves who it is. Type says which fields are in use.
type Authentication struct {
	Type string `json:"type,omitempty"`
	// ID and Secret are an OAuth client's or an AWS key's. Secret is also the bearer token.
	ID     string `json:"id,omitempty"`
	Secret string `json:"secret,omitempty" secret:"true"`

	Scopes   []string `json:"scopes,omitempty"`
	TokenURI string   `json:"tokenUri,omitempty"`

	SessionToken string `json:"sessionToken,omitempty" secret:"true"`
	Role         string `json:"role,omitempty"`
	ExternalID   string `json:"externalId,omitempty"`
	Region       string `json:"region,omitempty"`
	Service      string `json:"service,omitempty"`
}

// The values of STORAGE_PROVIDER that are not AWS's S3.
const (
	ProviderS3Compatible = "S3COMPAT"
	ProviderLocal        = "LOCAL"
)

// ExternalVolume says where tables' files are, and how to read them.
type ExternalVolume struct {
	Locations []StorageLocation `json:"locations"`
	// Active names the location that tables use. It is empty until one does.
	Active      string `json:"active,omitempty"`
	AllowWrites bool   `json:"allowWrites"`
}

// StorageLocation is one location of an ExternalVolume.
type StorageLocation struct {
	Name       string `json:"name"`
	Provider   string `json:"provider"`
	URL        string `json:"url"`
	Role       string `json:"role,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	Encryption string `json:"encryption,omitempty"`
	KMSKey     string `json:"kmsKey,omitempty"`
	Endpoint   string `json:"endpoint,omitempty"`
	KeyID      string `json:"keyId,omitempty"`
	SecretKey  string `json:"secretKey,omitempty" secret:"true"`
}

// Index returns the place of the location with a name, or -1.
func (v *ExternalVolume) Index(name string) int {
	return slices.IndexFunc(v.Locations, func(l StorageLocation) bool { return l.Name == name })
}

// InUse returns the active location, or the one that will be.
func (v *ExternalVolume) InUse() StorageLocation { return v.Locations[max(v.Index(v.Active), 0)] }

// IcebergTable is a table that a remote catalog, a metadata file or the account itself defines.
type IcebergTable struct {
	// Integration is 0 for a managed table.
	Integration ID `json:"integration"`
	// Volume is 0 if the catalog vends credentials, or the files are in Firn's own storage.
	Volume ID `json:"volume,omitempty"`
	// Namespace and Name find the table in its catalog. They are empty for object storage.
	Namespace    []string `json:"namespace,omitempty"`
	Name         string   `json:"name,omitempty"`
	BaseLocation string   `json:"baseLocation,omitempty"`
	AutoRefresh  bool     `json:"autoRefresh,omitempty"`
	// Linked marks a table that a catalog-linked database discovered.
	Linked bool `json:"linked,omitempty"`

	// Constraints and ClusterBy are as a Table's. Iceberg has no place for them.
	Constraints []Constraint `json:"constraints,omitempty"`
	ClusterBy   []string     `json:"clusterBy,omitempty"`
	// Pending is set while a remote catalog may be taking the other part of an ALTER.
	Pending *PendingAmendment `json:"pending,omitempty"`

	Pin *Pin `json:"pin"`
	// History is the latest refreshes that changed the pin, oldest first.
	History []Refresh `json:"history"`
}

// Pin is the version of an Iceberg table that queries see. It holds the metadata
// itself, so that it outlasts both a restart and the catalog.
type Pin struct {
	UUID             string `json:"uuid"`
	MetadataLocation string `json:"metadataLocation"`
	// MetadataPath is the location as a statement gave it, for a table without a catalog.
	MetadataPath string `json:"metadataPath,omitempty"`
	// Metadata is Iceberg's JSON, gzipped.
	Metadata []byte `json:"metadata"`
	// Columns have Iceberg's field ids.
	Columns []Column `json:"columns"`
}

// Refresh records one move of a table's pin.
type Refresh struct {
	Time             time.Time `json:"time"`
	MetadataLocation string    `json:"metadataLocation"`
	// SnapshotID is nil for an empty table.
	SnapshotID *int64 `json:"snapshotId,omitempty"`
	Sequence   int64  `json:"sequence"`
	SchemaID   int    `json:"schemaId"`
	// QueryID is empty for an automatic refresh.
	QueryID string `json:"queryId,omitempty"`
}

// CatalogLink keeps a database's schemas and tables in step with a catalog.
type CatalogLink struct {
	Integration ID       `json:"integration"`
	Volume      ID       `json:"volume,omitempty"`
	Allowed     []string `json:"allowed,omitempty"`
	Blocked     []string `json:"blocked,omitempty"`
	// Delimiter joins the levels of a nested namespace. Without one, nested namespaces are ignored.
	Delimiter     string `json:"delimiter,omitempty"`
	SyncSeconds   int64  `json:"syncSeconds"`
	CaseSensitive bool   `json:"caseSensitive,omitempty"`
	ReadOnly      bool   `json:"readOnly,omitempty"`
	Suspended     bool   `json:"suspended,omitempty"`
}

// Link returns the catalog link of the database that an object is or is in, or nil.
func (c *Catalog) Link(id ID) *Object {
	for object := c.Get(id); object != nil; object = c.Get(object.Parent) {
		if object.Kind == DatabaseKind {
			return c.Find(object.ID, CatalogLinkKind, "", 0)
		}
	}
	return nil
}

// LinkOf is Link for a database that must have one.
func (c *Catalog) LinkOf(database *Object) (*Object, error) {
	if link := c.Link(database.ID); link != nil {
		return link, nil
	}
	return nil, sqlerr.WrongObjectType.New("Database %s is not a catalog-linked database.", Spell(database.Name))
}

// Dependents returns the Iceberg tables and linked databases that use a catalog integration or an external volume.
func (c *Catalog) Dependents(id ID) (found []*Object) {
	for _, link := range c.All(CatalogLinkKind) {
		if spec := link.Spec.(*CatalogLink); spec.Integration == id || spec.Volume == id {
			found = append(found, c.Get(link.Parent))
		}
	}
	for _, table := range c.All(IcebergTableKind) {
		if spec := table.Spec.(*IcebergTable); !spec.Linked && (spec.Integration == id || spec.Volume == id) {
			found = append(found, table)
		}
	}
	return found
}

// Use checks that the integration and the volume, if any, of a new table or link
// still exist, and fixes the volume's active location.
func (tx *Tx) Use(integration, volume ID) error {
	if integration != 0 && tx.Live(integration) == nil || volume != 0 && tx.Live(volume) == nil {
		return sqlerr.ObjectNotFound.New("The catalog integration or the external volume was dropped while the statement ran.")
	}
	if volume == 0 || tx.Get(volume).Spec.(*ExternalVolume).Active != "" {
		return nil
	}
	object := tx.Get(volume).Copy()
	spec := *object.Spec.(*ExternalVolume)
	spec.Active, object.Spec = spec.InUse().Name, &spec
	return tx.Put(object)
}

// IgnoresCase reports whether an object is in a linked database whose unquoted names match any case.
func (c *Catalog) IgnoresCase(id ID) bool {
	link := c.Link(id)
	return link != nil && !link.Spec.(*CatalogLink).CaseSensitive
}

// Resolve is Find for a name that a user wrote, which in a linked database may match another case.
func (c *Catalog) Resolve(parent ID, kind *Kind, name string, session int64) *Object {
	if object := c.Find(parent, kind, name, session); object != nil || name != strings.ToUpper(name) || !c.IgnoresCase(parent) {
		return object
	}
	for object := range c.History(parent, kind) {
		if strings.EqualFold(object.Name, name) && !object.IsDropped() {
			return object
		}
	}
	return nil
}
