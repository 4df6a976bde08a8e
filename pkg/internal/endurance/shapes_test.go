package endurance

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// series joins n copies of a template, in which # counts from 1 and ^ from 0.
func series(n int, template, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(template, "#", fmt.Sprint(i+1)), "^", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func nested(n int, before, core, after string) string {
	return strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

// numbers holds 1 to 1,000, which add up to 500,500.
const numbers = "CREATE TABLE numbers AS SELECT (SEQ4() + 1)::INT n FROM TABLE(GENERATOR(ROWCOUNT => 1000))"

// shapeTables are what the shapes read. In wide2000, each column holds its own number.
var shapeTables = []string{
	numbers,
	"CREATE TABLE doc AS SELECT OBJECT_CONSTRUCT(" + series(800, "'k#', #", ", ") + ")::VARIANT v",
	"CREATE TABLE wide2000 (" + series(2000, "c# INT DEFAULT #", ", ") + ")",
	"INSERT INTO wide2000 VALUES (" + series(2000, "#", ", ") + ")",
}

// shape is a way for a statement to be large. In its text, @ is its size, and
// «template¦separator» a series of that many.
type shape struct {
	name string
	size int
	text string
	// want is the answer at that size.
	want string
}

func (s shape) sql(size int) string {
	var sql strings.Builder
	for rest := strings.ReplaceAll(s.text, "@", strconv.Itoa(size)); rest != ""; {
		var plain, repeated string
		plain, rest, _ = strings.Cut(rest, "«")
		repeated, rest, _ = strings.Cut(rest, "»")
		template, separator, _ := strings.Cut(repeated, "¦")
		sql.WriteString(plain + series(size, template, separator))
	}
	return sql.String()
}

var shapes = []shape{
	{"rows of VALUES", 100_000, "SELECT SUM(column1), MAX(column2) FROM VALUES «(#, 'n#', #.5)¦, »", "5000050000 | n99999"},
	{"rows of VALUES beside a secret's name", 100_000, "SELECT SUM(order_key), MAX(password) FROM (VALUES «(#, 'n#')¦, ») v(order_key, password)", "5000050000 | n99999"},
	{"items in IN", 50_000, "SELECT COUNT(*) FROM numbers WHERE n IN («#0¦, »)", "100"},
	{"computed columns", 2000, "SELECT «n + ^ c#¦, » FROM numbers WHERE n = 1", series(2000, "#", " | ")},
	{"chained CTEs", 500, "WITH c0 AS (SELECT n FROM numbers), «c# AS (SELECT n + 1 n FROM c^)¦, » SELECT SUM(n) FROM c@", "1000500"},
	{"nested pairs of functions", 50, "SELECT SUM(«ROUND(DIV0(»n«, 1))») FROM numbers", "500500"},

	{"tuples in IN", 50_000, "SELECT COUNT(*) FROM numbers WHERE (n, n + 1) IN («(#0, #1)¦, »)", "100"},
	{"named columns", 2000, "SELECT «c#¦, » FROM wide@", series(2000, "#", " | ")},
	{"aggregates", 2000, "SELECT «MIN(n + ^)¦, » FROM numbers", series(2000, "#", " | ")},
	{"grouping keys", 2000, "SELECT «c#¦, » FROM wide@ GROUP BY «c#¦, »", series(2000, "#", " | ")},
	{"sort keys", 2000, "SELECT DISTINCT * FROM wide@ ORDER BY «c#¦, »", series(2000, "#", " | ")},
	{"window calls", 500, "SELECT «MAX(c#) OVER (PARTITION BY c1)¦, » FROM wide2000", series(500, "#", " | ")},
	{"casts of a VARIANT's fields", 800, "SELECT «v:k#::INT¦, » FROM doc", series(800, "#", " | ")},
	{"aliases that build on each other", 500, "SELECT n a0, «a^ + 1 a#¦, » FROM numbers WHERE n = 0", ""},
	{"branches of UNION ALL", 2000, "SELECT SUM(x) FROM («SELECT n + # x FROM numbers WHERE n = 1¦ UNION ALL »)", "2003000"},
	{"constant branches of UNION ALL", 2000, "SELECT SUM(x), MAX(y) FROM («SELECT # x, 'n#' y¦ UNION ALL »)", "2001000 | n999"},
	{"branches of CASE", 2000, "SELECT SUM(CASE «WHEN n = # THEN #0¦ » END) FROM numbers", "5005000"},
	{"terms of OR", 2000, "SELECT COUNT(*) FROM numbers WHERE «n = #0¦ OR »", "100"},
	{"terms of AND", 2000, "SELECT COUNT(*) FROM numbers WHERE «n <> #0¦ AND »", "900"},
	{"terms of a sum", 450, "SELECT SUM(«n¦ + ») FROM numbers", "225225000"},
	{"terms of a concatenation", 1000, "SELECT «(n + ^)¦ || » FROM numbers WHERE n = 1", series(1000, "#", "")},
	{"joins", 100, "SELECT COUNT(*) FROM numbers t0 «LEFT JOIN numbers t# ON t#.n = t^.n¦ » WHERE t@.n > 0", "1000"},
	{"columns of an INSERT", 2000, "INSERT INTO wide@ («c#¦, ») SELECT «n + #¦, » FROM numbers WHERE n = 0", "0"},
	{"columns of a MERGE", 2000, "MERGE INTO wide@ t USING wide@ s ON t.c1 = s.c1 WHEN MATCHED THEN UPDATE SET «c# = s.c#¦, »" +
		" WHEN NOT MATCHED THEN INSERT («c#¦, ») VALUES («s.c#¦, »)", "0 | 1"},

	{"joins with USING", 50, "SELECT COUNT(*) FROM numbers t0 «LEFT JOIN numbers t# USING (n)¦ »", "1000"},
	{"NATURAL joins", 50, "SELECT SUM(n) FROM numbers t0 «NATURAL LEFT JOIN numbers t#¦ »", "500500"},
	{"filtered joins, each with a star", 50, "SELECT «t#.*¦, » FROM numbers t0 «LEFT JOIN numbers t# ON t#.n = t^.n + 1 AND t#.n > 0¦ » WHERE t0.n = 0 «AND t#.n > 0¦ »", ""},
	{"RIGHT joins", 50, "SELECT COUNT(*) FROM numbers t0 «RIGHT JOIN numbers t# ON t#.n = t^.n¦ »", "1000"},
	{"tables in a list", 50, "SELECT COUNT(*) FROM numbers t0, «numbers t#¦, » WHERE «t#.n = t^.n AND t#.n > 1¦ AND »", "999"},
	{"joins marked with (+)", 50, "SELECT COUNT(*) FROM numbers t0, «numbers t#¦, » WHERE «t#.n (+) = t^.n¦ AND »", "1000"},
	{"lateral subqueries", 25, "SELECT SUM(t@.n) FROM numbers t0, «LATERAL (SELECT t^.n + 1 n) t#¦, »", "525500"},
	{"nested subqueries in FROM", 100, "SELECT SUM(n) FROM «(SELECT n + 1 n FROM »numbers«)»", "600500"},
	{"nested scalar subqueries", 25, "SELECT «(select max(n) + »0« from numbers)»", "25000"},
	{"nested WITH clauses", 100, "«WITH c AS (»SELECT SUM(n) n FROM numbers«) SELECT n FROM c»", "500500"},
	{"nested CASEs", 100, "SELECT SUM(«CASE n + 0 + 0 WHEN # THEN 1 ELSE ¦»0« END») FROM numbers", "100"},
	{"nested IFFs", 200, "SELECT SUM(«IFF(n = #, 1, ¦»0«)») FROM numbers", "200"},
	{"DECODEs around a subquery", 100, "SELECT SUM(«DECODE(n + 0 + 0, #, 1, ¦»(SELECT MIN(n) FROM numbers)«)») FROM numbers", "1000"},
	{"parentheses", 200, "SELECT «(»1«)»", "1"},
	{"casts in a row", 200, "SELECT SUM(n«::FLOAT::INT») FROM numbers", "500500"},
	{"steps of a path", 400, "SELECT v:k1«.a», TO_VARIANT(ARRAY_CONSTRUCT(v))«[0]» FROM doc", "NULL | NULL"},
	{"terms of a sum of aggregates", 400, "SELECT «MIN(n + #)¦ + » FROM numbers WHERE n = 1 GROUP BY n", "80600"},
	{"concatenations of grouping keys", 200, "SELECT «n || '#' || '0'¦, » FROM numbers WHERE n = 1 GROUP BY «n || '#'¦, »", series(200, "1#0", " | ")},
	{"subqueries as sort keys", 100, "SELECT n FROM numbers ORDER BY «(SELECT MAX(n) + # FROM numbers)¦, », n LIMIT 1", "1"},
	{"set operators in turn", 100, "SELECT COUNT(*) FROM (SELECT n FROM numbers «EXCEPT SELECT #0 UNION SELECT -#¦ »)", "1000"},
	{"CTEs side by side", 500, "WITH «c# AS (SELECT n FROM numbers)¦, » SELECT SUM(n) FROM c@", "500500"},
	{"columns by position", 2000, "SELECT «$#¦, » FROM wide@", series(2000, "#", " | ")},
	{"columns replaced in a star", 2000, "SELECT * REPLACE («c# + 0 AS c#¦, ») RENAME («c# AS d#¦, ») FROM wide@", series(2000, "#", " | ")},
	{"filtered columns", 400, "SELECT COUNT(*) FROM (SELECT * FROM wide2000) WHERE «c# > 0¦ AND »", "1"},
	{"defaults of an INSERT", 2000, "INSERT INTO wide@ (c1) SELECT n FROM numbers WHERE n = 0", "0"},
}

// cpuTime is what this process has used, which unlike the clock says something on a busy machine.
func cpuTime(t testing.TB) time.Duration {
	var used syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// BenchmarkCompile measures Firn's own share: parsing, binding and emitting. A growth
// of 4 is linear, as it compares a shape with the same at four times the size.
func BenchmarkCompile(b *testing.B) {
	// The collector would run for the larger size alone, where the smaller fits in its least heap.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	for _, shape := range shapes {
		b.Run(fmt.Sprint(shape.size, " ", shape.name), func(b *testing.B) {
			texts, spent := [2]string{shape.sql(shape.size), shape.sql(4 * shape.size)}, [2]time.Duration{}
			for b.Loop() {
				for i, text := range texts {
					runtime.GC()
					before := cpuTime(b)
					require.NoError(b, compile(text))
					spent[i] += cpuTime(b) - before
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*spent[0].Seconds()/float64(b.N), "cpu-ms/op")
			b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "growth")
		})
	}
}

// maxGrowth is what four times the size may cost. It is above 4 as slices and maps grow in steps, and numbers get longer.
const maxGrowth = 5.5

// checkLinear takes the bytes that the process allocates for work, since unlike time
// they are the same on any machine. Tests that use it must not be parallel.
func checkLinear(t *testing.T, s shape, work func(sql string)) {
	allocated := func(size int) float64 {
		sql := s.sql(size)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work(sql)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	size := min(s.size, 2000)
	small := allocated(size)
	assert.Less(t, allocated(4*size)/small, maxGrowth, s.name)
}

func TestCompilingIsLinear(t *testing.T) {
	for _, shape := range shapes {
		checkLinear(t, shape, func(sql string) { require.NoError(t, compile(sql), shape.name) })
	}
}

func compile(text string) error {
	statement, err := parser.Parse(text)
	if err != nil {
		return err
	}
	env := &functions.Env{Settings: value.DefaultSettings()}
	emit := func(query *plan.Query) (*duckdb.Statement, error) {
		for _, scan := range plan.Prepare(query.Root) {
			scan.Source = &plan.Native{}
		}
		first, _ := duckdb.EmitShort(query.Root, env)
		return first, nil
	}
	b := binder.New(binder.Context{Catalog: shapeCatalog{}, Env: env})
	if query, ok := statement.(*ast.Query); ok {
		bound, err := b.Query(query)
		if err == nil {
			_, err = emit(bound)
		}
		return err
	}
	writes, err := b.Writes(statement, binder.WriteOptions{Target: func(name []string) (*binder.Target, error) {
		table := shapeTable(name[0])
		table.Source = &plan.Native{}
		return &binder.Target{Table: table, Defaults: slices.Repeat([]binder.Default{{Text: "1"}}, len(table.Columns))}, nil
	}})
	if err == nil {
		_, err = duckdb.EmitWrite(writes[0], nil, emit)
	}
	return err
}

// shapeCatalog has shapeTables, and a wide table of every width. As with Iceberg tables, filters are carried to their scans.
type shapeCatalog struct{ binder.Catalog }

func (shapeCatalog) Relation(name []string, _ *binder.TimeTravel) (binder.Relation, error) {
	return binder.Relation{Table: shapeTable(name[0])}, nil
}

func shapeTable(name string) *plan.Table {
	table := &plan.Table{Name: name}
	width, err := strconv.Atoi(strings.TrimPrefix(name, "WIDE"))
	if err != nil {
		table.Columns = []plan.TableColumn{{Name: "N", Type: types.Of(types.Number)}, {ID: 1, Name: "V", Type: types.Of(types.Variant)}}
	}
	for i := range width {
		table.Columns = append(table.Columns, plan.TableColumn{ID: i, Name: fmt.Sprint("C", i+1), Type: types.Of(types.Number)})
	}
	return table
}
