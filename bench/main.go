// Bench measures Firn beside bare DuckDB, fakesnow and PyIceberg, and prints a
// Markdown table. docs/performance.md has the method.
//
// Usage: bench [flags] [case ...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/snowflakedb/gosnowflake/v2"
)

var (
	firnPath    = flag.String("firn", "bin/firn", "the `binary` to measure")
	pythonPath  = flag.String("python", ".tools/bench/bin/python", "a Python `interpreter` that has e2e/requirements/bench.txt")
	dataDir     = flag.String("data", "", "keep the generated TPC-H files in this `directory`, for later runs")
	scale       = flag.Float64("scale", 1, "the TPC-H scale `factor`")
	rowCount    = flag.Int("rows", 1_000_000, "the `number` of rows to fetch, and of JSON documents")
	objectCount = flag.Int("objects", 10_000, "the `number` of files in the large table, and of tables in the large account")
	rounds      = flag.Int("rounds", 5, "the `number` of times that a long job is timed; short ones are timed more often")
	cpuTime     = flag.Bool("cpu", false, "count processor time, for tuning on a busy machine; start and the Python clients keep to the wall clock")
	memoryLimit = flag.String("memory-limit", "4GB", "the memory of each engine")
	peakFolder  = flag.String("duckdb-peak", "", "only print bare DuckDB's peak memory for the TPC-H files in this `directory`, as the growth case needs")
)

type benchCase struct {
	name string
	run  func(*bench)
}

var cases = []benchCase{
	{"start", start}, {"select1", selectOne}, {"cycle", cycle}, {"fetch", fetchInGo}, {"pandas", fetchIntoPandas},
	{"tpch-iceberg", tpchOnIceberg}, {"tpch-native", tpchOnNative}, {"cold", coldScan}, {"repeat", repeatedQuery},
	{"partition", onePartition}, {"refresh", refreshAfterAppend}, {"deletes", deletes}, {"ctas", createAsSelect},
	{"json", documents}, {"tables", manyTables}, {"growth", growth},
}

func main() {
	log.SetFlags(log.Ltime)
	var names []string
	for _, c := range cases {
		names = append(names, c.name)
	}
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: bench [flags] [case ...]\n\nCases: %s\n\n", strings.Join(names, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no case %q; the cases are: %s", name, strings.Join(names, " "))
		}
	}
	if *scale <= 0 || min(*rowCount, *rounds) < 1 || *objectCount < fewFiles {
		log.Fatalf("-scale, -rows and -rounds must be positive, and -objects at least %d", fewFiles)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	run := runCases
	if *peakFolder != "" {
		run = printDuckDBPeak
	}
	err := attempt(ctx, run)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func runCases(b *bench) {
	// Drivers and SDKs, here and in child processes, would probe cloud metadata addresses.
	for _, name := range []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "AWS_EC2_METADATA_DISABLED", "DO_NOT_TRACK"} {
		check(os.Setenv(name, "true"))
	}
	check(gosnowflake.GetLogger().SetLogLevel("OFF"))
	if *dataDir == "" {
		*dataDir = b.tempDir()
	}
	fmt.Printf("%s/%s, %d CPUs, %s. Medians, with the first and third quartiles.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Println("| Work | Firn | Compared with | Result | Target | Holds |\n|---|---|---|---|---|---|")
	var failed []string
	for _, c := range cases {
		if b.ctx.Err() != nil || flag.NArg() > 0 && !slices.Contains(flag.Args(), c.name) {
			continue
		}
		began := time.Now()
		if err := attempt(b.ctx, c.run); err != nil {
			failed = append(failed, c.name)
			log.Printf("%s failed: %v", c.name, err)
		}
		log.Printf("%s took %s", c.name, time.Since(began).Round(time.Second))
	}
	require(failed == nil, "failed: %s", strings.Join(failed, " "))
}

// bench is one case while it runs.
type bench struct {
	ctx      context.Context
	cleanups []func() error
}

// failure ends a case, by a panic that attempt recovers.
type failure struct{ error }

func attempt(ctx context.Context, run func(*bench)) (err error) {
	b := &bench{ctx: ctx}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			if err := cleanup(); err != nil {
				log.Printf("cleaning up: %v", err)
			}
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	run(b)
	return nil
}

func (b *bench) onEnd(cleanup func() error) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) tempDir() string {
	dir := must(os.MkdirTemp("", "firn-bench-"))
	b.onEnd(func() error { return os.RemoveAll(dir) })
	return dir
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func require(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}
