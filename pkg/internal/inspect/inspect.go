// Package inspect answers the functions that report on catalogs, volumes, linked databases
// and Iceberg tables, as package lakehouse has them now. It is internal to Firn.
package inspect

import (
	"context"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/sql/value"
)

// Request is one call of a function about an object.
type Request struct {
	Ctx     context.Context
	House   *lakehouse.House
	Catalog *account.Catalog
	Object  *account.Object
	// Args are those of a Function after the object's name.
	Args []value.Value
	// Zone is the session's, and Strict the server's.
	Zone   *time.Location
	Strict bool
}

func (r Request) table() (*lakehouse.Table, error) { return r.House.Table(r.Catalog, r.Object) }

func (r Request) spec() *account.IcebergTable { return r.Object.Spec.(*account.IcebergTable) }

// Function is a function whose first argument names an object of a Kind, and whose result is JSON.
type Function struct {
	Kind *account.Kind
	Run  func(Request) (string, error)
}

// Functions has them by name. Those named SYSTEM$FIRN_ tell the web console what Snowflake has no statement for.
var Functions = map[string]Function{
	"SYSTEM$VERIFY_CATALOG_INTEGRATION":       {account.CatalogIntegrationKind, Request.verifyIntegration},
	"SYSTEM$LIST_NAMESPACES_FROM_CATALOG":     {account.CatalogIntegrationKind, Request.listRemoteNamespaces},
	"SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG": {account.CatalogIntegrationKind, Request.listRemoteTables},
	"SYSTEM$VERIFY_EXTERNAL_VOLUME":           {account.ExternalVolumeKind, Request.verifyVolume},
	"SYSTEM$CATALOG_LINK_STATUS":              {account.DatabaseKind, Request.linkStatus},
	"SYSTEM$AUTO_REFRESH_STATUS":              {account.IcebergTableKind, Request.autoRefreshStatus},
	"SYSTEM$GET_ICEBERG_TABLE_INFORMATION":    {account.IcebergTableKind, Request.tableInformation},
	"SYSTEM$FIRN_SNAPSHOTS":                   {account.IcebergTableKind, Request.snapshotsJSON},
	"SYSTEM$FIRN_PARTITIONS":                  {account.IcebergTableKind, Request.partitionsJSON},
}

// isoTime is how the status functions print a time.
func isoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
