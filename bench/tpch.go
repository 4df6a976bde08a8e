package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

var tpchTables = []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"}

// tpchFile returns the Parquet file of a TPC-H table. The first call generates them all.
func (b *bench) tpchFile(table string) string { return tableFile(b.tpchFolder(*scale), table) }

func tableFile(folder, table string) string { return filepath.Join(folder, table+".parquet") }

func (b *bench) tpchFolder(scale float64) string {
	dir := must(filepath.Abs(filepath.Join(*dataDir, fmt.Sprintf("tpch-%g", scale))))
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		draft, duck := dir+".draft", b.duckDB()
		check(os.MkdirAll(draft, 0o700))
		duck.exec("CALL dbgen(sf = %g)", scale)
		for _, name := range tpchTables {
			copyTo(duck, "FROM "+name, tableFile(draft, name))
		}
		check(errors.Join(duck.Close(), os.Rename(draft, dir)))
	}
	return dir
}

// tpch returns Firn and DuckDB, each with tables that read the same Parquet files.
func (b *bench) tpch(scale float64) (*server, database) {
	l, folder := b.lake(), b.tpchFolder(scale)
	for _, name := range tpchTables {
		l.tableOf(name, 2, tableFile(folder, name))
	}
	createViews(l.duck, folder)
	return l.attach(b.firn(), tpchTables...), l.duck
}

func createViews(duck database, folder string) {
	for _, name := range tpchTables {
		duck.exec("CREATE VIEW %s AS FROM %s", name, readParquet(tableFile(folder, name)))
	}
}

func tpchOnIceberg(b *bench) {
	firn, duck := b.tpch(*scale)
	raceTPCH(firn, duck, *rounds).reportOnIceberg(*scale)
}

func tpchOnNative(b *bench) {
	firn, duck := b.tpch(*scale)
	firn.exec("CREATE SCHEMA native")
	duck.exec("CREATE SCHEMA native; USE native")
	for _, name := range tpchTables {
		// Both get the same DDL, in which every integer means NUMBER(38,0) to Firn.
		var columns []string
		for _, column := range duck.answer("DESCRIBE main." + name) {
			columns = append(columns, fmt.Sprint(column[0], " ", column[1]))
		}
		for schema, d := range map[string]database{"public": firn.database, "main": duck} {
			d.exec("CREATE TABLE native.%s (%s)", name, strings.Join(columns, ", "))
			d.exec("INSERT INTO native.%s SELECT * FROM %s.%[1]s", name, schema)
		}
	}
	raceTPCH(firn, duck, *rounds).report(fmt.Sprintf("SF%g on native tables", *scale), 1.3, 0)
}

// respell says in Snowflake's syntax the one thing that the queries say in another.
var respell = strings.NewReplacer("substring(c_phone FROM 1 FOR 2)", "substring(c_phone, 1, 2)")

// tpchQueries returns the text of the queries, in order.
func tpchQueries(duck database) (queries []string) {
	for _, row := range duck.answer("SELECT query FROM tpch_queries() ORDER BY query_nr") {
		queries = append(queries, respell.Replace(row[0].(string)))
	}
	return queries
}

// tpchTimes has Firn's times and DuckDB's, for each round of all queries and for Firn's worst.
type tpchTimes struct {
	ours, theirs sample
	worst        []sample
	worstName    string
}

func raceTPCH(firn *server, duck database, rounds int) tpchTimes {
	t := tpchTimes{ours: make(sample, rounds), theirs: make(sample, rounds)}
	for number, query := range tpchQueries(duck) {
		name := fmt.Sprint("Q", number+1)
		agree(name, duck.answer(query), firn.answer(query))
		times := race(rounds, firn.running(query), duck.running(query))
		for i := range t.ours {
			t.ours[i] += times[0][i]
			t.theirs[i] += times[1][i]
		}
		ratio := times[0].over(times[1])
		log.Printf("%s: %.2f×, %s against %s", name, ratio, times[0], times[1])
		if t.worst == nil || ratio > t.worst[0].over(t.worst[1]) {
			t.worst, t.worstName = times, name
		}
	}
	return t
}

func (t tpchTimes) report(what string, totalLimit, queryLimit float64) {
	reportWithin("TPC-H "+what+", total", t.ours, "DuckDB", t.theirs, totalLimit)
	reportWithin("Its worst query, "+t.worstName, t.worst[0], "DuckDB", t.worst[1], queryLimit)
}

func (t tpchTimes) reportOnIceberg(scale float64) {
	t.report(fmt.Sprintf("SF%g on Iceberg, warm", scale), 1.15, 2)
}

func createAsSelect(b *bench) {
	l, folder, copies := b.lake(), b.tempDir(), b.tempDir()
	source := l.tableOf("lineitem", 2, b.tpchFile("lineitem"))
	firn := l.attach(b.firn("--allow-folder", folder), source.name)
	firn.exec("CREATE EXTERNAL VOLUME disk STORAGE_LOCATIONS = ((NAME = 'disk' STORAGE_PROVIDER = 'LOCAL' STORAGE_BASE_URL = %s))", quote("file://"+folder))
	rows, copied := readParquet(b.tpchFile("lineitem")), filepath.Join(copies, "copied.parquet")
	// DuckDB is given the codec that Firn writes by default.
	sides := []side{
		firn.running("CREATE OR REPLACE ICEBERG TABLE copied CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = disk BASE_LOCATION = 'copied' AS SELECT * FROM lineitem"),
		l.duck.running(fmt.Sprintf("COPY (FROM %s) TO %s (FORMAT parquet, COMPRESSION zstd)", rows, quote(copied))),
	}
	race(1, sides...)
	const summary = "SELECT COUNT(*), SUM(l_orderkey), SUM(l_extendedprice), MAX(l_shipdate), SUM(LENGTH(l_comment)) FROM "
	want := l.duck.answer(summary + rows)
	agree("Firn's copy", want, firn.answer(summary+"copied"))
	agree("DuckDB's copy", want, l.duck.answer(summary+readParquet(copied)))
	times := race(*rounds, sides...)
	reportWithin(fmt.Sprintf("Iceberg CTAS of SF%g lineitem", *scale), times[0], "DuckDB's COPY", times[1], 1.5)
}
