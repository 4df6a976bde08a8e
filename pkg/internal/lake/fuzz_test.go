package lake_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/lake"
)

// FuzzRequestBody checks that no body makes a service fail by its own fault.
func FuzzRequestBody(f *testing.F) {
	const commit = `{"requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": null}], "updates": [
		{"action": "add-schema", ` + oneLongColumn + `}, {"action": "set-current-schema", "schema-id": -1},
		{"action": "add-spec", "spec": {"spec-id": 1, "fields": [{"source-id": 1, "name": "b", "transform": "bucket[2]"}]}}]}`
	calls := []struct{ service, request, target, body string }{
		{"glue", "POST " + glueTables, "", newTable("more")},
		{"glue", "POST " + glueTables + "/orders", "", commit},
		{"glue", "POST " + gluePrefix + "/namespaces", "", `{"namespace": ["a"], "properties": {"k": "v"}}`},
		{"glue", "POST /", "AWSGlue.CreateDatabase", `{"DatabaseInput": {"Name": "d"}}`},
		{"glue", "POST /", "AWSGlue.GetTables", `{"CatalogId": "` + federatedID + `", "DatabaseName": "sales", "MaxResults": 1}`},
		{"s3tables", "PUT /tables/" + escapedARN + "/sales", "", `{"name": "t", "format": "ICEBERG",
			"metadata": {"iceberg": {"schema": {"fields": [{"name": "id", "type": "long"}]}}}}`},
		{"lakeformation", "POST /GrantPermissions", "", `{"Principal": {"DataLakePrincipalIdentifier": "arn:aws:iam::000000000000:role/r"},
			"Resource": {"Table": {"CatalogId": "` + federatedID + `", "DatabaseName": "sales", "Name": "orders"}}, "Permissions": ["ALL"]}`},
		{"sts", "POST /", "", "Action=AssumeRole&RoleArn=arn:aws:iam::000000000000:role/r&RoleSessionName=me&DurationSeconds=900"},
		{"s3", "POST /files?delete", "", "<Delete><Object><Key>k</Key></Object></Delete>"},
	}
	for i, call := range calls {
		f.Add(uint8(i), call.body)
	}
	// A request that is refused changes nothing, so its lake serves the next input too.
	var shop *client
	renew := func() {
		if shop != nil {
			shop.stop()
		}
		shop = nil
	}
	f.Cleanup(renew)
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		if shop == nil {
			shop = new(open(t, lake.Options{}).withShop())
			shop.do("s3", "PUT /files", "").ok()
		}
		shop.t = t
		call := calls[int(which)%len(calls)]
		c := shop.with("X-Amz-Target", call.target)
		if call.service == "sts" {
			c = c.with("Content-Type", "application/x-www-form-urlencoded")
		}
		reply := c.do(call.service, call.request, body)
		require.NotEqual(t, http.StatusInternalServerError, reply.status, reply.body)
		if reply.status < http.StatusBadRequest {
			renew()
		}
	})
}
