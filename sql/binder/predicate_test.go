package binder_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// anyTable has a view V, and a table of every other name, whose source is yet to be found.
type anyTable struct{ binder.Catalog }

func (c anyTable) Relation(name []string, _ *binder.TimeTravel) (binder.Relation, error) {
	if name[0] == "V" {
		return binder.Relation{View: &binder.View{Name: "V", Columns: []string{"X"}, Query: "SELECT n FROM t WHERE s IS NOT NULL", Catalog: c}}, nil
	}
	return binder.Relation{Table: &plan.Table{Name: name[0], Columns: []plan.TableColumn{
		{Name: "N", Type: types.NumberOf(10, 0)},
		{Name: "S", Type: types.Of(types.Varchar)},
		{Name: "D", Type: types.Of(types.Date)},
		{Name: "TS", Type: types.TimeOf(types.TimestampNTZ, 6)},
	}}}, nil
}

// Each scan is printed as its table, the columns that it reads, and its predicate.
func TestWhatReachesAScan(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT COUNT(*) FROM t":                                         "T()",
		"SELECT s FROM t WHERE 3 < n AND NOT (n IN (7, 8))":              "T(N S) (N > 3 and N not in 7,8)",
		"SELECT 1 FROM t WHERE n = 1 OR LENGTH(s) = 2":                   "T(N S)",
		"SELECT 1 FROM t WHERE n >= 1.5":                                 "T(N) N >= 1.5",
		"SELECT 1 FROM t WHERE s LIKE 'ab_c%'":                           "T(S) S starts ab",
		"SELECT 1 FROM t WHERE s COLLATE 'en-ci' = 'a'":                  "T(S)",
		"SELECT 1 FROM t WHERE d > DATEADD(day, -7, CURRENT_DATE)":       "T(D) D > 2030-01-03",
		"SELECT 1 FROM t WHERE ts::DATE <= '2030-01-01'":                 "T(TS) TS < 2030-01-02 00:00:00.000",
		"SELECT 1 FROM t WHERE d < '2030-01-01 12:00'::TIMESTAMP":        "T(D) D <= 2030-01-01",
		"SELECT x FROM v WHERE x = 4":                                    "T(N S) (N in 4 and S not null)",
		"SELECT n FROM t GROUP BY n HAVING n = 1":                        "T(N) N in 1",
		"SELECT n FROM t GROUP BY ROLLUP (n) HAVING n IS NULL":           "T(N)",
		"SELECT n FROM (SELECT n FROM t LIMIT 5) WHERE n = 1":            "T(N)",
		"SELECT n FROM t QUALIFY RANK() OVER (ORDER BY n) = n AND n = 1": "T(N)",

		"SELECT n FROM (SELECT n, s FROM t UNION ALL SELECT n, s FROM u) WHERE n = 2":                   "T(N) N in 2; U(N) N in 2",
		"WITH c AS (SELECT * FROM t) SELECT 1 FROM c a, c b WHERE a.n = 1 AND b.n = 2":                  "T(N) (N in 2 or N in 1)",
		"WITH c AS (SELECT * FROM t), unread AS (SELECT * FROM u) SELECT 1 FROM c a, c b WHERE a.n = 1": "T(N)",

		"SELECT 1 FROM t JOIN u ON t.n = 1 AND u.n = 2":                                                                   "T(N) N in 1; U(N) N in 2",
		"SELECT 1 FROM t LEFT JOIN u ON t.n = 1 AND u.n = 2":                                                              "T(N); U(N) N in 2",
		"SELECT 1 FROM t LEFT JOIN u ON t.n = u.n WHERE u.s IS NULL AND t.s IS NULL":                                      "T(N S) S null; U(N S)",
		"SELECT 1 FROM t FULL JOIN u ON t.n = 1 WHERE u.n = 2":                                                            "T(N); U(N) N in 2",
		"SELECT 1 FROM t ASOF JOIN u MATCH_CONDITION (t.n > u.n) WHERE t.n = 1 AND u.n = 2":                               "T(N) N in 1; U(N)",
		"SELECT 1 FROM t JOIN u ON u.s IS NULL RIGHT JOIN w ON t.d IS NULL WHERE t.s IS NULL AND u.n = 2 AND w.s IS NULL": "T(S D) D null; U(N S) (N in 2 and S null); W(S) S null",
		"SELECT 1 FROM t, u LEFT JOIN w ON u.n = 9 WHERE t.n = 1 AND u.n = 2 OR t.n = 3 AND u.n = 4":                      "T(N) (N in 1 or N in 3); U(N) (N in 2 or N in 4); W()",
		"SELECT 1 FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.n = 2 AND t.n = 1)":                                    "T(N); U(N) N in 2",
	} {
		parsed, err := parser.ParseQuery(query)
		require.NoError(t, err, query)
		env := &functions.Env{Settings: value.DefaultSettings(), Now: time.Date(2030, 1, 10, 20, 0, 0, 0, time.UTC)}
		bound, err := binder.New(binder.Context{Catalog: anyTable{}, Env: env}).Query(parsed)
		require.NoError(t, err, query)
		var scans []string
		for _, scan := range plan.Prepare(bound.Root) {
			var names []string
			for _, ordinal := range scan.Ordinals {
				names = append(names, scan.Table.Columns[ordinal].Name)
			}
			scans = append(scans, strings.TrimSpace(fmt.Sprintf("%s(%s) %s", scan.Table.Name, strings.Join(names, " "), describe(scan.Predicate, scan.Table))))
		}
		require.Equal(t, want, strings.Join(scans, "; "), query)
	}
}

func describe(p *plan.Predicate, table *plan.Table) string {
	if p == nil {
		return ""
	}
	op := []string{"and", "or", "in", "not in", "<", "<=", ">", ">=", "null", "not null", "starts"}[p.Op]
	var parts []string
	for _, term := range p.Terms {
		parts = append(parts, describe(term, table))
	}
	if parts != nil {
		return "(" + strings.Join(parts, " "+op+" ") + ")"
	}
	column := table.Columns[p.Ordinal]
	for _, v := range p.Values {
		parts = append(parts, value.Format(v, column.Type, value.DefaultSettings()))
	}
	return strings.TrimSpace(column.Name + " " + op + " " + strings.Join(parts, ","))
}
