package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

// growthFactor is how much larger the second TPC-H database is.
const growthFactor = 10

// footprint is what one scale of TPC-H cost each side.
type footprint struct {
	tpchTimes
	ourMemory, theirMemory int64
}

func (b *bench) footprint(scale float64, rounds int) (f footprint) {
	// Each scale's servers end before the next begins.
	check(attempt(b.ctx, func(b *bench) {
		firn, duck := b.tpch(scale)
		f.tpchTimes, f.ourMemory = raceTPCH(firn, duck, rounds), peakMemory(firn.pid)
	}))
	// DuckDB's peak can be told from the benchmark's own only in another process.
	child := exec.CommandContext(b.ctx, must(os.Executable()), "-memory-limit", *memoryLimit, "-duckdb-peak", b.tpchFolder(scale))
	child.Stderr = os.Stderr
	f.theirMemory = must(strconv.ParseInt(string(must(child.Output())), 10, 64))
	return f
}

func printDuckDBPeak(b *bench) {
	duck := b.duckDB()
	createViews(duck, *peakFolder)
	for _, query := range tpchQueries(duck) {
		duck.running(query)()
	}
	fmt.Print(peakMemory(os.Getpid()))
}

func growth(b *bench) {
	largeScale := growthFactor * *scale
	// The smaller scale's times are the noisier, and the cheaper to repeat.
	small, large := b.footprint(*scale, 3**rounds), b.footprint(largeScale, *rounds)
	large.reportOnIceberg(largeScale)
	compare := func(what, ours, theirs string, ourGrowth, theirGrowth float64) {
		report(fmt.Sprintf("%s from SF%g to SF%g", what, *scale, largeScale), ours, "DuckDB: "+theirs,
			fmt.Sprintf("grows %.2f×, DuckDB's %.2f×", ourGrowth, theirGrowth), "no faster", ourGrowth <= theirGrowth)
	}
	seconds := func(from, to sample) string {
		return rounded(from.quartile(2).Seconds()) + " to " + rounded(to.quartile(2).Seconds()) + " s"
	}
	compare("Time", seconds(small.ours, large.ours), seconds(small.theirs, large.theirs), large.ours.over(small.ours), large.theirs.over(small.theirs))
	compare("Peak memory", mebibytes(small.ourMemory)+" to "+mebibytes(large.ourMemory), mebibytes(small.theirMemory)+" to "+mebibytes(large.theirMemory),
		float64(large.ourMemory)/float64(small.ourMemory), float64(large.theirMemory)/float64(small.theirMemory))
}
