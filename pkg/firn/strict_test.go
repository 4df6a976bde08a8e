package firn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
)

func TestStrictRefusesWhatSnowflakeDocumentsAsErrors(t *testing.T) {
	const setup = "CREATE DATABASE test; CREATE TABLE snow AS SELECT 3 jan, 4 feb, 'a,b' sites, TRUE deep"
	lenient := firntest.Connect(t, firntest.Start(t, firn.Options{InitSQL: setup}), nil)
	strict := firntest.Connect(t, firntest.Start(t, firn.Options{InitSQL: setup, Strict: true}), nil)
	const unpivoted = "snow UNPIVOT (cm FOR month IN (jan, feb))"
	for _, c := range []struct{ refused, message, allowed, want string }{
		{
			"SELECT COUNT(*) FROM snow JOIN LATERAL SPLIT_TO_TABLE(sites, ',') ON TRUE", "a join predicate (ON clause)",
			"SELECT COUNT(*) FROM snow JOIN LATERAL SPLIT_TO_TABLE(sites, ',')", "2",
		},
		{
			"SELECT 1 + SUM(jan) FROM snow ORDER BY ALL", "ORDER BY ALL is not allowed",
			"SELECT 1 + SUM(jan) OVER () FROM snow ORDER BY ALL", "4",
		},
		{
			"SELECT sites || (jan < feb) FROM snow", "Invalid argument types for function '||': (VARCHAR(3), BOOLEAN)",
			"SELECT sites || deep FROM snow", "a,btrue",
		},
		{
			"SELECT SUM(n) FROM " + unpivoted + " u, LATERAL (SELECT u.cm n)", "a lateral table that reads the result of UNPIVOT",
			"SELECT SUM(n) FROM " + unpivoted + " u, (SELECT 3.5::FLOAT half), LATERAL (SELECT half n)", "7",
		},
	} {
		assert.Equal(t, c.want, text(t, lenient, c.refused))
		assert.Equal(t, c.want, text(t, strict, c.allowed))
		_, err := strict.Exec(c.refused)
		assert.ErrorContains(t, err, c.message)
	}
}
