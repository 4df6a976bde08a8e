package engine

import (
	"context"
	"fmt"
	"strings"
	"time"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// interruptEvery is how often an interrupt is repeated. DuckDB forgets one that
// arrives before a statement has started.
const interruptEvery = 5 * time.Millisecond

// anyQuery runs the query that is bound to it. Only a prepared statement can stream,
// and DuckDB would plan the query's own text twice: to prepare it, and to run it.
const anyQuery = "FROM query($1)"

// connection runs one statement at a time.
type connection struct {
	engine *Engine
	handle duck.Connection
	// prepared is anyQuery, once the connection has run a query.
	prepared duck.PreparedStatement
	// unfit keeps the connection out of the pool.
	unfit bool
	// failure is the first error of the open transaction.
	failure error
}

func (c *connection) connect() error {
	c.unfit = true
	if duck.Connect(c.engine.db, &c.handle) == duck.StateError {
		return sqlerr.Internal.New("SQL execution internal error: cannot connect to the engine")
	}
	err := c.command(fmt.Sprintf("SET max_expression_depth = %d", maxExpressionDepth))
	c.unfit = err != nil
	return err
}

func (c *connection) close() {
	duck.DestroyPrepare(&c.prepared)
	duck.Disconnect(&c.handle)
}

// command runs SQL that must not be interrupted.
func (c *connection) command(sql string) error {
	_, err := c.exec(sql)
	return c.engine.translate(context.Background(), sql, err)
}

func (c *connection) exec(sql string) (int64, error) {
	var result duck.Result
	defer duck.DestroyResult(&result)
	if duck.Query(c.handle, sql, &result) == duck.StateError {
		if err := failure(duck.ResultError(&result)); !c.engine.committed(err) {
			return 0, err
		}
		return 0, nil
	}
	return int64(duck.RowsChanged(&result)), nil
}

// Exec implements Runner.
func (c *connection) Exec(ctx context.Context, s *duckdb.Statement) (changed int64, err error) {
	err = c.run(ctx, s, func() error {
		changed, err = c.exec(s.SQL)
		return err
	})
	return changed, err
}

// Query implements Runner.
func (c *connection) Query(ctx context.Context, s *duckdb.Statement, columns []types.Type, emit func(*column.Batch) error) error {
	return c.run(ctx, s, func() error {
		if c.prepared.Ptr == nil && duck.Prepare(c.handle, anyQuery, &c.prepared) == duck.StateError ||
			duck.BindVarchar(c.prepared, 1, s.SQL) == duck.StateError {
			defer duck.DestroyPrepare(&c.prepared)
			return failure(duck.PrepareError(c.prepared))
		}
		defer duck.ClearBindings(c.prepared)
		var result duck.Result
		defer duck.DestroyResult(&result)
		if duck.ExecutePreparedStreaming(c.prepared, &result) == duck.StateError {
			return failure(duck.ResultError(&result))
		}
		return c.stream(ctx, &result, columns, emit)
	})
}

func (c *connection) stream(ctx context.Context, result *duck.Result, columns []types.Type, emit func(*column.Batch) error) error {
	// A stream left half read keeps its work and memory until the connection's next statement.
	wasUnfit := c.unfit
	c.unfit = true
	if n := int(duck.ColumnCount(result)); n < len(columns) {
		return failure(fmt.Sprintf("the query has %d columns, not %d", n, len(columns)))
	}
	for ctx.Err() == nil {
		chunk := duck.FetchChunk(*result)
		if chunk.Ptr == nil {
			c.unfit = wasUnfit
			if message := duck.ResultError(result); message != "" {
				return failure(message)
			}
			return nil
		}
		batch, err := readChunk(chunk, 0, columns)
		duck.DestroyDataChunk(&chunk)
		if err == nil && batch.Len > 0 {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return ended(ctx)
}

// Rows implements Runner.
func (c *connection) Rows(ctx context.Context, s *duckdb.Statement, columns []types.Type) ([][]value.Value, error) {
	var rows [][]value.Value
	err := c.Query(ctx, s, columns, func(b *column.Batch) error {
		for i := range b.Len {
			rows = append(rows, b.Row(i, make([]value.Value, len(columns))))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// run does work with the statement's kernels and feeds in reach, and interrupts it when ctx ends.
func (c *connection) run(ctx context.Context, s *duckdb.Statement, work func() error) (err error) {
	defer func() {
		if c.unfit && c.failure == nil {
			c.failure = err
		}
	}()
	if ctx.Err() != nil {
		return ended(ctx)
	}
	if strings.IndexByte(s.SQL, 0) >= 0 {
		return c.engine.translate(ctx, s.SQL, failure("a zero byte would cut the statement short"))
	}
	defer c.engine.attach(ctx, s)()
	defer c.interruptWhenDone(ctx)()
	defer c.interruptWhenDone(c.engine.closing)()
	return c.engine.translate(ctx, s.SQL, work())
}

// interruptWhenDone returns a function after which no interrupt is sent.
func (c *connection) interruptWhenDone(ctx context.Context) (stop func()) {
	finished := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		ticker := time.NewTicker(interruptEvery)
		defer ticker.Stop()
		for {
			duck.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-ticker.C:
			}
		}
	})
	return func() {
		if !cancel() {
			finished <- struct{}{}
		}
	}
}
