// These tests show pkg/firntest. Copy them into your own module to start from.
package gotest

import (
	"fmt"
	"testing"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

func TestAverage(t *testing.T) {
	db := firntest.Open(t)
	var average string
	err := db.QueryRow("SELECT AVG(column1) FROM VALUES (1), (2), (2)").Scan(&average)
	if err != nil || average != "1.666667" {
		t.Fatalf("got %s and the error %v", average, err)
	}
}

// Each test has its own server, so parallel tests can use the same names.
func TestBeds(t *testing.T) {
	for _, beds := range []int{12, 40, 120} {
		t.Run(fmt.Sprint(beds), func(t *testing.T) {
			t.Parallel()
			db := firntest.Open(t)
			if _, err := db.Exec("CREATE TABLE hut AS SELECT ? AS beds", beds); err != nil {
				t.Fatal(err)
			}
			var total int
			if err := db.QueryRow("SELECT SUM(beds) FROM hut").Scan(&total); err != nil || total != beds {
				t.Fatalf("got %d beds and the error %v, want %d", total, err, beds)
			}
		})
	}
}

// With the lake, a test also has its own S3, Glue and Iceberg REST catalog, at LakeURL.
func TestCatalog(t *testing.T) {
	t.Parallel()
	f := firntest.New(t, firn.Options{Lake: true})
	_, err := f.DB.Exec(`CREATE CATALOG INTEGRATION lake CATALOG_SOURCE = ICEBERG_REST TABLE_FORMAT = ICEBERG ENABLED = TRUE
		REST_CONFIG = (CATALOG_URI = '` + f.LakeURL() + `/api/catalog' CATALOG_NAME = 'warehouse')
		REST_AUTHENTICATION = (TYPE = BEARER BEARER_TOKEN = 'test')`)
	if err != nil {
		t.Fatal(err)
	}
	var reached bool
	err = f.DB.QueryRow("SELECT PARSE_JSON(SYSTEM$VERIFY_CATALOG_INTEGRATION('lake')):success::BOOLEAN").Scan(&reached)
	if err != nil || !reached {
		t.Fatalf("the catalog was not reached: %v", err)
	}
}
