package main

import (
	"fmt"
	"time"
)

// Short jobs are timed in bursts, and in this many times the rounds.
const burst, shortRounds = 20, 4

func raceShort(sides ...side) []sample {
	raceInBursts(1, burst, sides...)
	return raceInBursts(shortRounds**rounds, burst, sides...)
}

func askForOne(d database) { agree("SELECT 1", answer{{"1"}}, d.answer("SELECT 1")) }

func start(b *bench) {
	starting := func(launch func() *server) side {
		return func() time.Duration {
			s := launch()
			askForOne(s.database)
			took := time.Since(s.began)
			check(s.stop())
			return took
		}
	}
	sides := []side{starting(func() *server { return b.firn() }), starting(b.fakesnow)}
	race(1, sides...)
	times := race(*rounds, sides...)
	reportFaster("Start, until the first result", times[0], "fakesnow", times[1], 10)
}

// withRivals times a short job in Firn, bare DuckDB and fakesnow, and in the driver with no work behind it.
func withRivals(b *bench, job func(database)) (firn, duck, fake, floor sample) {
	s := b.firn()
	var sides []side
	for _, d := range []database{s.database, b.duckDB(), b.fakesnow().database, b.connect(b.replay(s.addr))} {
		sides = append(sides, timed(func() { job(d) }))
	}
	times := raceShort(sides...)
	return times[0], times[1], times[2], times[3]
}

func selectOne(b *bench) {
	const work = "`SELECT 1`"
	firn, duck, fake, floor := withRivals(b, askForOne)
	reportWithin(work, firn, "DuckDB", duck, 2.5)
	reportWithin(work, firn, "fakesnow", fake, 0)
	reportWithin(work, firn, "the client's floor", floor, 0)
}

const cycleWork = "Create, insert, select, drop"

func runCycle(d database) {
	d.exec("CREATE TABLE huts (id INT, name VARCHAR, fee DECIMAL(8, 2))")
	d.exec("INSERT INTO huts VALUES (1, 'Konkordia', 41.5), (2, 'Britannia', 38.25), (3, 'Monte Rosa', 52)")
	agree("huts", answer{{"2", "Britannia", "38.25"}, {"3", "Monte Rosa", "52"}}, d.answer("SELECT id, name, fee FROM huts WHERE id > 1 ORDER BY id"))
	d.exec("DROP TABLE huts")
}

func cycle(b *bench) {
	firn, duck, fake, floor := withRivals(b, runCycle)
	reportWithin(cycleWork, firn, "DuckDB", duck, 3)
	reportFaster(cycleWork, firn, "fakesnow", fake, 5)
	reportWithin(cycleWork, firn, "the client's floor", floor, 0)
}

func manyTables(b *bench) {
	full, empty := b.firn(), b.firn()
	for i := range *objectCount {
		full.exec("CREATE TABLE filler_%d (id INT, name VARCHAR)", i)
	}
	compare := func(work string, job func(database)) {
		times := raceShort(timed(func() { job(full.database) }), timed(func() { job(empty.database) }))
		reportWithin(fmt.Sprintf("%s, beside %d tables", work, *objectCount), times[0], "an empty account", times[1], 1.2)
	}
	compare("`SELECT 1`", askForOne)
	compare(cycleWork, runCycle)
	for _, s := range []*server{full, empty} {
		s.exec("CREATE TABLE tally AS SELECT 0 AS n")
	}
	compare("Update, describe, show one table", func(d database) {
		d.exec("UPDATE tally SET n = 1 - n")
		require(len(d.answer("DESCRIBE TABLE tally")) == 1 && len(d.answer("SHOW TABLES LIKE 'tally'")) == 1, "tally is not one table of one column")
	})
	compare("Look one table up in INFORMATION_SCHEMA, and by its keys", func(d database) {
		agree("columns", answer{{"N"}}, d.answer("SELECT column_name FROM information_schema.columns WHERE table_name = 'TALLY'"))
		agree("tables", answer{{"1"}}, d.answer("SELECT row_count FROM information_schema.tables WHERE table_name = 'TALLY'"))
		agree("keys", nil, d.answer("SHOW PRIMARY KEYS IN TABLE tally"))
	})
	compare("Replace, alter, rename, transact", func(d database) {
		for _, statement := range []string{
			"CREATE OR REPLACE TEMPORARY TABLE draft (n INT)", "ALTER TABLE draft ADD COLUMN note VARCHAR", "ALTER TABLE draft RENAME TO fair",
			"CREATE OR REPLACE VIEW latest AS SELECT n FROM tally", "BEGIN", "INSERT INTO fair SELECT n, 'x' FROM latest", "COMMIT", "DROP TABLE fair",
		} {
			d.exec("%s", statement)
		}
	})
}
