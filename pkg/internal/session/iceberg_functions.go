package session

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	onObject("SYSTEM$VERIFY_CATALOG_INTEGRATION", account.CatalogIntegrationKind, (*statement).verifyIntegration)
	onObject("SYSTEM$LIST_NAMESPACES_FROM_CATALOG", account.CatalogIntegrationKind, (*statement).listRemoteNamespaces)
	onObject("SYSTEM$LIST_ICEBERG_TABLES_FROM_CATALOG", account.CatalogIntegrationKind, (*statement).listRemoteTables)
	onObject("SYSTEM$VERIFY_EXTERNAL_VOLUME", account.ExternalVolumeKind, (*statement).verifyVolume)
	onObject("SYSTEM$CATALOG_LINK_STATUS", account.DatabaseKind, (*statement).linkStatus)
	onObject("SYSTEM$AUTO_REFRESH_STATUS", account.IcebergTableKind, func(st *statement, object *account.Object, _ []value.Value) (string, error) {
		table, err := st.manager.Lakehouse.Table(st.catalog, object)
		if err != nil {
			return "", err
		}
		return refreshStatus(object.Spec.(*account.IcebergTable), table), nil
	})
	onObject("SYSTEM$GET_ICEBERG_TABLE_INFORMATION", account.IcebergTableKind, func(_ *statement, object *account.Object, _ []value.Value) (string, error) {
		return show.JSON(map[string]string{"metadataLocation": object.Spec.(*account.IcebergTable).Pin.MetadataLocation, "status": "success"}), nil
	})
	onIcebergTable("ICEBERG_TABLE_SNAPSHOT_REFRESH_HISTORY", refreshHistory, `REFRESHED_ON:time, METADATA_FILE_NAME, SNAPSHOT_ID,
		SEQUENCE_NUMBER, ICEBERG_SCHEMA_ID, QUERY_ID, IS_CURRENT_SNAPSHOT:boolean, SNAPSHOT_SUMMARY:variant`)
	onIcebergTable("ICEBERG_TABLE_FILES", icebergFiles, `FILE_NAME, REGISTERED_ON:time, FILE_SIZE:number, LAST_MODIFIED_ON:time,
		ROW_COUNT:number, ROW_GROUP_COUNT:number, ETAG, MD5`, types.Field{Name: "AT", Type: types.Of(types.TimestampLTZ)})
	onIcebergTable("GET_TABLE_VERSIONS", tableVersions, "VERSION_ID:number, VERSION_CREATED_AT, QUERY_ID")
	onIcebergTable("GET_TABLE_VERSION_REFS", tableRefs, `REFERENCE_NAME, REFERENCE_TYPE, VERSION_ID:number, VERSION_CREATED_AT,
		MAX_REFERENCE_AGE_IN_MS:number, MIN_SNAPSHOTS_TO_KEEP:number, MAX_SNAPSHOT_AGE_IN_MS:number`)
}

// objectNamed returns the object of exactly one kind that a function's argument names.
func (st *statement) objectNamed(kind *account.Kind, name string) (*account.Object, error) {
	object, err := st.findByText(kind, name)
	if err != nil {
		return nil, err
	}
	return object, checkKind(object, objectKinds[ast.ObjectKind(kind.Name)])
}

// onObject registers a function whose first argument names an object. run gets the other arguments.
func onObject(name string, kind *account.Kind, run func(*statement, *account.Object, []value.Value) (string, error)) {
	hostFunctions[name] = func(st *statement, args []value.Value) (value.Value, error) {
		object, err := st.objectNamed(kind, args[0].(string))
		if err != nil {
			return nil, err
		}
		return run(st, object, args[1:])
	}
}

func (st *statement) verifyIntegration(integration *account.Object, _ []value.Value) (string, error) {
	outcome := struct {
		Success bool   `json:"success"`
		Code    string `json:"errorCode"`
		Message string `json:"errorMessage"`
	}{Success: true}
	if err := st.manager.Lakehouse.VerifyCatalog(st.ctx, integration); err != nil {
		outcome.Success, outcome.Code, outcome.Message = false, sqlerr.From(err).Code.String(), sqlerr.From(err).Message
	}
	return show.JSON(outcome), st.ctx.Err()
}

func (st *statement) verifyVolume(volume *account.Object, _ []value.Value) (string, error) {
	c, location := st.manager.Lakehouse.VerifyVolume(st.ctx, volume), volume.Spec.(*account.ExternalVolume).InUse()
	var principal any
	if location.Role != "" {
		principal = "STORAGE_AWS_IAM_USER_ARN: " + st.manager.Lakehouse.IdentityARN(st.ctx) + "; STORAGE_AWS_EXTERNAL_ID: " + location.ExternalID
	}
	return show.JSON(map[string]any{
		"success": c.OK(), "storageLocationSelectionResult": c.Selection, "storageLocationName": location.Name,
		"servicePrincipalProperties": principal, "location": location.URL, "storageAccount": nil, "region": nil,
		"writeResult": c.Write, "readResult": c.Read, "listResult": c.List, "deleteResult": c.Delete,
		"awsRoleArnValidationResult": c.Role, "azureGetUserDelegationKeyResult": lakehouse.Skipped,
	}), st.ctx.Err()
}

// listingArguments reads the parent namespace and the levels that follow an integration's name.
func (st *statement) listingArguments(integration *account.Object, args []value.Value) (client catalog.Catalog, parent catalog.Namespace, levels int, err error) {
	parent, levels = catalog.ParseNamespace(integration.Spec.(*account.CatalogIntegration).Namespace), 1
	if len(args) > 0 {
		parent = catalog.ParseNamespace(args[0].(string))
		n, ok := args[1].(value.Decimal).Int64()
		if levels = int(n); !ok || n < 0 {
			return nil, nil, 0, sqlerr.InvalidArgument.New("The number of levels must not be negative.")
		}
	}
	client, err = st.manager.Lakehouse.Catalog(integration)
	return client, parent, levels, err
}

func (st *statement) listRemoteNamespaces(integration *account.Object, args []value.Value) (string, error) {
	client, parent, levels, err := st.listingArguments(integration, args)
	if err != nil {
		return "", err
	}
	namespaces, err := lakehouse.Namespaces(st.ctx, client, parent, levels, nil)
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = namespace.String()
	}
	return show.JSON(names), err
}

func (st *statement) listRemoteTables(integration *account.Object, args []value.Value) (string, error) {
	client, parent, levels, err := st.listingArguments(integration, args)
	var namespaces []catalog.Namespace
	// A namespace's own tables are its first level. The root has none, so its children's are.
	switch {
	case err != nil:
	case len(parent) == 0:
		namespaces, err = lakehouse.Namespaces(st.ctx, client, nil, levels, nil)
	case levels == 1:
		namespaces = []catalog.Namespace{parent}
	default:
		namespaces, err = lakehouse.Namespaces(st.ctx, client, parent, max(levels-1, 0), nil)
		namespaces = slices.Insert(namespaces, 0, parent)
	}
	if err != nil {
		return "", err
	}
	type table struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	}
	tables := []table{}
	for _, namespace := range namespaces {
		names, err := client.Tables(st.ctx, namespace)
		if err != nil {
			return "", err
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			tables = append(tables, table{namespace.String(), name})
		}
	}
	return show.JSON(tables), nil
}

// isoTime is how the status functions print a time.
func isoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func refreshStatus(spec *account.IcebergTable, table *lakehouse.Table) string {
	status := struct {
		State        string            `json:"executionState"`
		Reason       string            `json:"invalidExecutionStateReason,omitempty"`
		Pending      int               `json:"pendingSnapshotCount"`
		SnapshotID   *int64            `json:"currentSnapshotId,omitempty"`
		Summary      map[string]string `json:"currentSnapshotSummary,omitempty"`
		SnapshotTime string            `json:"lastSnapshotTime,omitempty"`
		Updated      string            `json:"lastUpdatedTime"`
		MetadataFile string            `json:"currentMetadataFile"`
		SchemaID     int               `json:"currentSchemaId"`
	}{Updated: isoTime(spec.History[len(spec.History)-1].Time), MetadataFile: spec.Pin.MetadataLocation, SchemaID: table.SchemaID}
	status.State, status.Reason = table.RefreshState()
	if s := table.Current; s != nil {
		status.SnapshotID, status.Summary, status.SnapshotTime = &s.ID, s.Summary, isoTime(s.Time)
	}
	return show.JSON(status)
}

// icebergListing gives the rows of a table function about one table. args holds its other arguments.
type icebergListing func(t timeline, args map[string]value.Value) ([]show.Row, error)

// onIcebergTable registers a table function of INFORMATION_SCHEMA that takes TABLE_NAME, then optional arguments.
func onIcebergTable(name string, list icebergListing, columns string, others ...types.Field) {
	layout, params := show.Columns(columns), append([]types.Field{{Name: "TABLE_NAME", Type: types.Of(types.Varchar)}}, others...)
	informationFunctions[name] = func(sc scope, arguments []binder.Argument) (*plan.Table, error) {
		args, err := sc.st.namedArguments(name, arguments, params...)
		if err != nil {
			return nil, err
		}
		tableName, ok := args["TABLE_NAME"].(string)
		if !ok {
			return nil, sqlerr.ArgumentTypes.New("invalid argument for function [%s]: TABLE_NAME must be a table's name in a string", name)
		}
		object, err := sc.st.objectNamed(account.IcebergTableKind, tableName)
		if err != nil {
			return nil, err
		}
		table, err := sc.st.manager.Lakehouse.Table(sc.st.catalog, object)
		if err != nil {
			return nil, err
		}
		rows, err := list(timeline{sc.st, object, table}, args)
		return layout.Table(rows), err
	}
}

func (t timeline) history() []account.Refresh { return t.object.Spec.(*account.IcebergTable).History }

func refreshHistory(t timeline, _ map[string]value.Value) (rows []show.Row, err error) {
	for i, refresh := range slices.Backward(t.history()) {
		row := show.Row{
			"REFRESHED_ON": refresh.Time, "METADATA_FILE_NAME": refresh.MetadataLocation, "ICEBERG_SCHEMA_ID": refresh.SchemaID,
			"QUERY_ID": show.OrNull(refresh.QueryID), "IS_CURRENT_SNAPSHOT": i == len(t.history())-1,
		}
		if refresh.SnapshotID != nil {
			row["SNAPSHOT_ID"], row["SEQUENCE_NUMBER"] = strconv.FormatInt(*refresh.SnapshotID, 10), refresh.Sequence
			if s := t.table.Snapshot(*refresh.SnapshotID); s != nil {
				summary := value.Object{}
				for key, text := range s.Summary {
					summary[key] = text
				}
				row["SNAPSHOT_SUMMARY"] = value.ToJSON(summary)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func icebergFiles(t timeline, args map[string]value.Value) (rows []show.Row, err error) {
	snapshot := t.table.Current
	if at, ok := args["AT"].(value.Timestamp); ok {
		if snapshot, err = t.at(at.Time(time.UTC), false); err != nil {
			return nil, err
		}
	}
	files, err := t.table.Files(t.st.ctx, snapshot)
	for _, f := range files {
		row := show.Row{"FILE_NAME": f.Location, "FILE_SIZE": f.Bytes, "ROW_COUNT": f.Rows, "ROW_GROUP_COUNT": f.RowGroups}
		if i := slices.IndexFunc(t.history(), func(r account.Refresh) bool { return r.SnapshotID != nil && r.Sequence >= f.Sequence }); i >= 0 {
			row["REGISTERED_ON"] = t.history()[i].Time
		}
		rows = append(rows, row)
	}
	return rows, err
}

func (t timeline) versionTime(at time.Time) string {
	return at.In(t.st.settings.Zone).Format(time.RFC1123Z)
}

// noQueryID stands for the statement of a snapshot that no statement brought in.
const noQueryID = "00000000-0000-0000-0000-000000000000"

func tableVersions(t timeline, _ map[string]value.Value) (rows []show.Row, err error) {
	for _, s := range t.table.Snapshots {
		row := show.Row{"VERSION_ID": s.ID, "VERSION_CREATED_AT": t.versionTime(s.Time), "QUERY_ID": noQueryID}
		if i := slices.IndexFunc(t.history(), func(r account.Refresh) bool { return r.SnapshotID != nil && *r.SnapshotID == s.ID }); i >= 0 {
			row["QUERY_ID"] = cmp.Or(t.history()[i].QueryID, noQueryID)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func tableRefs(t timeline, _ map[string]value.Value) (rows []show.Row, err error) {
	for _, ref := range t.table.Refs {
		s := t.table.Snapshot(ref.SnapshotID)
		if s == nil {
			continue
		}
		row := show.Row{
			"REFERENCE_NAME": ref.Name, "REFERENCE_TYPE": "BRANCH", "VERSION_ID": s.ID, "VERSION_CREATED_AT": t.versionTime(s.Time),
			"MAX_REFERENCE_AGE_IN_MS": optional(ref.MaxAgeMs), "MIN_SNAPSHOTS_TO_KEEP": optional(ref.MinSnapshots), "MAX_SNAPSHOT_AGE_IN_MS": optional(ref.MaxSnapshotAgeMs),
		}
		if ref.Tag {
			row["REFERENCE_TYPE"] = "TAG"
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func optional[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}
