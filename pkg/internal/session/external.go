package session

import (
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	defineKind(&objectKind{
		Kind: account.CatalogIntegrationKind, options: external.CatalogOptions, alter: (*statement).alterOptions, onDrop: refuseWhileUsed,
		configure: func(st *statement, object *account.Object, values option.Values) error {
			return st.configurer().Catalog(object, values)
		},
		describe: describeExternal(show.Properties, external.DescribeCatalog),
		plural:   "CATALOG INTEGRATIONS", columns: integrationColumns,
		row: func(_ *statement, integration *account.Object, row show.Row) error {
			row["enabled"] = integration.Spec.(*account.CatalogIntegration).Enabled
			return nil
		},
	})
	defineKind(&objectKind{
		Kind: account.StorageIntegrationKind, options: external.StorageOptions, alter: (*statement).alterOptions,
		configure: func(st *statement, object *account.Object, values option.Values) error {
			return st.configurer().Storage(object, values)
		},
		describe: describeExternal(show.Properties, external.DescribeStorage),
		plural:   "STORAGE INTEGRATIONS", columns: integrationColumns,
		row: func(_ *statement, integration *account.Object, row show.Row) error {
			row["type"], row["category"], row["enabled"] = "EXTERNAL_STAGE", "STORAGE", integration.Spec.(*account.StorageIntegration).Enabled
			return nil
		},
	})
	lists("INTEGRATIONS", objectListing(integrationColumns, account.CatalogIntegrationKind, account.StorageIntegrationKind))
	defineKind(&objectKind{
		Kind: account.ExternalVolumeKind, options: external.VolumeOptions, configure: (*statement).configureVolume,
		alter: (*statement).alterVolume, onDrop: refuseWhileUsed, describe: describeExternal(show.NestedProperties, external.DescribeVolume),
		plural: "EXTERNAL VOLUMES", columns: show.Columns("name, allow_writes, comment"),
		row: func(_ *statement, volume *account.Object, row show.Row) error {
			row["allow_writes"] = volume.Spec.(*account.ExternalVolume).AllowWrites
			return nil
		},
	})
}

var integrationColumns = show.Columns("name, type=CATALOG, category=CATALOG, enabled, comment, created_on:time")

func (st *statement) configurer() external.Configurer {
	return external.Configurer{Strict: st.manager.Strict, CheckLocation: st.manager.Lakehouse.CheckLocation}
}

func describeExternal(layout show.Layout, rows func(*account.Object, func() string) []show.Row) describer {
	return func(st *statement, _ *ast.Describe, object *account.Object) (*result.Result, error) {
		return tabulate(result.Describe, layout, rows(object, func() string { return st.manager.Lakehouse.IdentityARN(st.ctx) })), nil
	}
}

func (st *statement) configureVolume(volume *account.Object, values option.Values) error {
	for _, table := range st.catalog.Dependents(volume.ID) {
		if !values.Bool("ALLOW_WRITES") && table.Kind == account.IcebergTableKind && !table.IsRemote() {
			return sqlerr.ObjectInUse.New("ALLOW_WRITES cannot be FALSE while the managed table %s uses the volume.", st.catalog.FullName(table))
		}
	}
	return st.configurer().Volume(volume, values)
}

func (st *statement) alterVolume(node *ast.Alter, volume *account.Object) (*result.Result, error) {
	command, ok := node.Action.(*ast.Command)
	if !ok || !strings.HasSuffix(string(command.Verb), "STORAGE_LOCATION") {
		return st.alterOptions(node, volume)
	}
	return st.edit(volume, func(_ *account.Tx, edited *account.Object) error {
		return st.configurer().AlterLocations(edited, command, st.options(string(command.Verb)))
	})
}

// maxNamedUsers bounds the list of tables in the error of refuseWhileUsed.
const maxNamedUsers = 20

// refuseWhileUsed keeps an integration or a volume from being dropped or replaced under its tables.
func refuseWhileUsed(_ *statement, tx *account.Tx, object *account.Object) error {
	users := tx.Dependents(object.ID)
	if len(users) == 0 {
		return nil
	}
	var names []string
	for _, user := range users[:min(len(users), maxNamedUsers)] {
		names = append(names, tx.FullName(user))
	}
	if len(users) > maxNamedUsers {
		names = append(names, "and others")
	}
	kind := object.Kind.Name
	return sqlerr.ObjectInUse.New("%s %s cannot be dropped or replaced because it has active table(s) using it: %s.",
		kind[:1]+strings.ToLower(kind[1:]), account.Spell(object.Name), strings.Join(names, ", "))
}
