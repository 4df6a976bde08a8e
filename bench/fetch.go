package main

import (
	"fmt"
	"strconv"
	"time"
)

const selectReadings = "SELECT id, label, depth, day, dry FROM readings"

// numbers is a FROM item, in SQL that every side takes, whose column n counts from 0 to below count.
func numbers(count int) string {
	from, sum := "", "0"
	for place := 1; place < count || place == 1; place *= 10 {
		from += fmt.Sprintf(", (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) d%d(digit)", place)
		sum += fmt.Sprintf(" + d%d.digit * %[1]d", place)
	}
	return fmt.Sprintf("(SELECT n FROM (SELECT CAST(%s AS INT) AS n FROM %s) WHERE n < %d)", sum, from[1:], count)
}

func createReadings(d database) {
	d.exec("CREATE TABLE readings (id INT, label VARCHAR, depth DOUBLE, day DATE, dry BOOLEAN)")
	d.exec(`INSERT INTO readings SELECT n, 'station-' || CAST(n AS VARCHAR), CAST(n AS DOUBLE) / 8,
		CAST(CAST(2000 + n %% 25 AS VARCHAR) || '-03-15' AS DATE), n %% 3 = 0 FROM %s`, numbers(*rowCount))
}

// fetch compares one client's reading of a whole table from Firn, from fakesnow and from memory.
func fetch(b *bench, how string, reading func(addr string, duck database) side) {
	firn, fake, duck := b.firn(), b.fakesnow(), b.duckDB()
	for _, d := range []database{firn.database, fake.database, duck} {
		createReadings(d)
	}
	sides := []side{reading(firn.addr, duck), reading(fake.addr, duck), reading(b.replay(firn.addr), duck)}
	times := race(*rounds, sides...)
	work := fmt.Sprintf("Fetch %d rows of 5 columns, %s", *rowCount, how)
	reportFaster(work, times[0], "fakesnow", times[1], 8)
	reportWithin(work, times[0], "the client's floor", times[2], 0)
	ours, theirs := peakMemory(firn.pid), peakMemory(fake.pid)
	report("The server's peak memory for that", mebibytes(ours), "fakesnow: "+mebibytes(theirs),
		fmt.Sprintf("%.2f× the memory", float64(ours)/float64(theirs)), "at most a third", 3*ours <= theirs)
}

func fetchInGo(b *bench) {
	// The digest takes in every cell, in any order of rows.
	digest := func(d database) (sums [6]float64) {
		d.each(selectReadings, func(row []any) {
			sums[5]++
			for i, cell := range row {
				switch cell := cell.(type) {
				case time.Time:
					sums[i] += float64(cell.Unix())
				default:
					text := fmt.Sprint(cell)
					number, err := strconv.ParseFloat(text, 64)
					if err != nil {
						number = float64(len(text)) + float64(text[len(text)-1])
					}
					sums[i] += number
				}
			}
		})
		return sums
	}
	fetch(b, "in Go", func(addr string, duck database) side {
		d := b.connect(addr)
		want, got := digest(duck), digest(d)
		require(got == want, "the rows add up to %v, not %v", got, want)
		return d.running(selectReadings)
	})
}

func fetchIntoPandas(b *bench) {
	client := b.python()
	fetch(b, "into pandas", func(addr string, duck database) side {
		return client.side(duck.answer("SELECT count(*), sum(id), sum(length(label)) FROM readings"), "pandas", addr, selectReadings)
	})
}
