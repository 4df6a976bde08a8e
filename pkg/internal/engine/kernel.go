package engine

import (
	"fmt"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// registerKernelFunctions defines every function that lower.KernelFunction can name.
func registerKernelFunctions(conn duck.Connection) error {
	id, anything := duck.CreateLogicalType(duck.TypeBigInt), duck.CreateLogicalType(duck.TypeAny)
	defer duck.DestroyLogicalType(&id)
	defer duck.DestroyLogicalType(&anything)
	for _, result := range lower.KernelResults() {
		for _, volatile := range []bool{false, true} {
			name, carrier := lower.KernelFunction(result, volatile)
			f := duck.CreateScalarFunction()
			duck.ScalarFunctionSetName(f, name)
			duck.ScalarFunctionAddParameter(f, id)
			duck.ScalarFunctionSetVarargs(f, anything)
			withPhysicalType(carrier, func(t duck.LogicalType) { duck.ScalarFunctionSetReturnType(f, t) })
			duck.ScalarFunctionSetSpecialHandling(f)
			if volatile {
				duck.ScalarFunctionSetVolatile(f)
			}
			duck.ScalarFunctionSetFunction(f, kernelCallback)
			state := duck.RegisterScalarFunction(conn, f)
			duck.DestroyScalarFunction(&f)
			if state == duck.StateError {
				return fmt.Errorf("cannot register %s", name)
			}
		}
	}
	return nil
}

// runKernel computes one vector of results. The input's first column is the kernel's id.
func runKernel(input duck.DataChunk, output duck.Vector) (err error) {
	if duck.DataChunkGetSize(input) == 0 {
		return nil
	}
	found, err := kernels.find(elements[int64](duck.DataChunkGetVector(input, 0), 1)[0])
	if err != nil {
		return err
	}
	defer found.contain(&err)
	kernel := found.item
	results := column.Vector{}
	_, results.Type = lower.KernelFunction(kernel.Result, kernel.Volatile)
	if int(duck.DataChunkGetColumnCount(input)) <= len(kernel.Args) || !holds(output, results.Type) {
		return failure("a kernel's call does not match its signature")
	}
	batch, err := readChunk(input, 1, kernel.Args)
	if err != nil {
		return err
	}
	args := make([]value.Value, len(kernel.Args))
	for i := range batch.Len {
		// DuckDB heeds an interrupt only between vectors, and each row may be slow.
		if found.ctx.Err() != nil {
			return ended(found.ctx)
		}
		var result value.Value
		if kernel.SeesNulls || !hasNull(batch, i) {
			if result, err = kernel.Row(batch.Row(i, args)); err != nil {
				return err
			}
		}
		if err := results.Append(result); err != nil {
			return err
		}
		// DuckDB does not count a vector against its limit.
		if limit := found.engine.config.MemoryLimit; limit > 0 && int64(len(results.Bytes)) > limit {
			return sqlerr.OutOfMemory.New(outOfMemory)
		}
	}
	return writeVector(&results, output)
}

func hasNull(batch *column.Batch, row int) bool {
	for c := range batch.Columns {
		if batch.Columns[c].IsNull(row) {
			return true
		}
	}
	return false
}
