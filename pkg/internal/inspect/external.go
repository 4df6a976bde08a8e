package inspect

import (
	"slices"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

func (r Request) verifyIntegration() (string, error) {
	outcome := struct {
		Success bool   `json:"success"`
		Code    string `json:"errorCode"`
		Message string `json:"errorMessage"`
	}{Success: true}
	if err := r.House.VerifyCatalog(r.Ctx, r.Object); err != nil {
		outcome.Success, outcome.Code, outcome.Message = false, sqlerr.From(err).Code.String(), sqlerr.From(err).Message
	}
	return show.JSON(outcome), r.Ctx.Err()
}

func (r Request) verifyVolume() (string, error) {
	c, location := r.House.VerifyVolume(r.Ctx, r.Object), r.Object.Spec.(*account.ExternalVolume).InUse()
	var principal any
	if location.Role != "" {
		principal = "STORAGE_AWS_IAM_USER_ARN: " + r.House.IdentityARN(r.Ctx) + "; STORAGE_AWS_EXTERNAL_ID: " + location.ExternalID
	}
	return show.JSON(map[string]any{
		"success": c.OK(), "storageLocationSelectionResult": c.Selection, "storageLocationName": location.Name,
		"servicePrincipalProperties": principal, "location": location.URL, "storageAccount": nil, "region": nil,
		"writeResult": c.Write, "readResult": c.Read, "listResult": c.List, "deleteResult": c.Delete,
		"awsRoleArnValidationResult": c.Role, "azureGetUserDelegationKeyResult": lakehouse.Skipped,
	}), r.Ctx.Err()
}

// listingArguments reads the parent namespace and the levels that follow an integration's name.
func (r Request) listingArguments() (client catalog.Catalog, parent catalog.Namespace, levels int, err error) {
	parent, levels = catalog.ParseNamespace(r.Object.Spec.(*account.CatalogIntegration).Namespace), 1
	if len(r.Args) > 0 {
		parent = catalog.ParseNamespace(r.Args[0].(string))
		n, ok := r.Args[1].(value.Decimal).Int64()
		if levels = int(n); !ok || n < 0 {
			return nil, nil, 0, sqlerr.InvalidArgument.New("The number of levels must not be negative.")
		}
	}
	client, err = r.House.Catalog(r.Object)
	return client, parent, levels, err
}

func (r Request) listRemoteNamespaces() (string, error) {
	client, parent, levels, err := r.listingArguments()
	if err != nil {
		return "", err
	}
	namespaces, err := lakehouse.Namespaces(r.Ctx, client, parent, levels, nil)
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = namespace.String()
	}
	return show.JSON(names), err
}

func (r Request) listRemoteTables() (string, error) {
	client, parent, levels, err := r.listingArguments()
	var namespaces []catalog.Namespace
	// A namespace's own tables are its first level. The root has none, so its children's are.
	switch {
	case err != nil:
	case len(parent) == 0:
		namespaces, err = lakehouse.Namespaces(r.Ctx, client, nil, levels, nil)
	case levels == 1:
		namespaces = []catalog.Namespace{parent}
	default:
		namespaces, err = lakehouse.Namespaces(r.Ctx, client, parent, max(levels-1, 0), nil)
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
		names, err := client.Tables(r.Ctx, namespace)
		if err != nil {
			return "", err
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			tables = append(tables, table{namespace.String(), name})
		}
	}
	return show.JSON(tables), nil
}

func (r Request) linkStatus() (string, error) {
	link, err := r.Catalog.LinkOf(r.Object)
	if err != nil {
		return "", err
	}
	last := r.House.LinkStatus(link.ID)
	details := []map[string]string{}
	for _, d := range last.Details {
		details = append(details, map[string]string{
			"qualifiedEntityName": d.Name, "entityDomain": d.Domain, "operation": d.Operation,
			"errorCode": sqlerr.From(d.Err).Code.String(), "errorMessage": sqlerr.From(d.Err).Message,
		})
	}
	status := map[string]any{"executionState": "RUNNING", "failureDetails": details}
	if !last.Started.IsZero() {
		status["lastLinkAttemptStartTime"] = isoTime(last.Started)
	}
	if link.Spec.(*account.CatalogLink).Suspended {
		status["executionState"] = "SUSPENDED"
	} else if last.Failure != nil {
		failure := sqlerr.From(last.Failure)
		status["executionState"], status["failedExecutionStateReason"], status["failedExecutionStateErrorCode"] = "FAILED", failure.Message, failure.Code.String()
	}
	return show.JSON(status), nil
}
