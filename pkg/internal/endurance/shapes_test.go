package endurance

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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
	"CREATE TABLE wide2000 (" + series(2000, "c# INT", ", ") + ")",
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
		return duckdb.Emit(query.Root, env), nil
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
		return &binder.Target{Table: table, Defaults: make([]binder.Default, len(table.Columns))}, nil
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
