// Package engine runs compiled statements in embedded DuckDB. It is the only
// package that calls DuckDB, and no error of DuckDB's leaves it. It is internal
// to Firn.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

const (
	// maxExpressionDepth is deep enough for generated SQL, and shallow enough for a thread's stack.
	maxExpressionDepth = 4000
	maxIdleConnections = 16
)

// Config says where an Engine keeps its data and what it may use.
type Config struct {
	// File holds the database. If it is empty, the database is in memory.
	File string
	// SpillDir takes what does not fit in memory. If it is empty, nothing spills.
	SpillDir string
	// MemoryLimit is in bytes. Zero leaves the engine's default, 80% of the machine's.
	MemoryLimit int64
	// SpillLimit is in bytes. Zero leaves the engine's default, 90% of the disk's free space.
	SpillLimit int64
	// Folders are the only places where statements may read and write files.
	Folders []string
	// Log gets the SQL and the engine's own text of each failure, less their strings, at debug level.
	Log *slog.Logger
}

// Runner runs statements: an Engine each in its own transaction, a Tx all in one.
// Ending ctx interrupts the statement. Errors are *sqlerr.Error, or those of emit.
type Runner interface {
	// Query passes the rows of one SELECT, whose columns have the given types, to emit, which may keep them.
	Query(ctx context.Context, s *duckdb.Statement, columns []types.Type, emit func(*column.Batch) error) error
	// Rows returns all rows of a small query.
	Rows(ctx context.Context, s *duckdb.Statement, columns []types.Type) ([][]value.Value, error)
	// Exec returns how many rows the last statement of s.SQL changed. A Durable
	// Engine loses that count if its disk fills right after the commit; a Tx never does.
	Exec(ctx context.Context, s *duckdb.Statement) (int64, error)
}

// Engine is one DuckDB database and a pool of connections to it.
type Engine struct {
	config Config
	db     duck.Database
	log    *slog.Logger
	// closing ends when Close is called, which interrupts every statement.
	closing context.Context
	stop    context.CancelFunc
	busy    sync.WaitGroup

	mu   sync.Mutex
	idle []*connection
	lent int
	// failed means that the database must be reopened.
	failed   bool
	failures atomic.Int64
}

// Open starts an engine.
func Open(config Config) (*Engine, error) {
	e := &Engine{config: config, log: config.Log}
	if e.log == nil {
		e.log = slog.New(slog.DiscardHandler)
	}
	e.closing, e.stop = context.WithCancel(context.Background())
	if err := e.start(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Durable reports whether the database outlives the process.
func (e *Engine) Durable() bool { return e.config.File != "" }

// Close interrupts running statements, waits for them, and closes the database.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.stop()
	e.mu.Unlock()
	e.busy.Wait()

	e.mu.Lock()
	defer e.mu.Unlock()
	e.closeDatabase()
	return nil
}

// with lends a connection to use. The pool has no upper bound, because a
// statement's feed or kernel may run a statement of its own.
func (e *Engine) with(use func(*connection) error) error {
	e.mu.Lock()
	if e.closing.Err() != nil {
		e.mu.Unlock()
		return sqlerr.Canceled.New("SQL execution canceled: the server is stopping")
	}
	if e.failed {
		if err := e.reopen(); err != nil {
			e.mu.Unlock()
			return err
		}
	}
	e.busy.Add(1)
	e.lent++
	c := &connection{engine: e}
	if last := len(e.idle) - 1; last >= 0 {
		c, e.idle = e.idle[last], e.idle[:last]
	}
	e.mu.Unlock()

	defer e.release(c)
	if c.handle.Ptr == nil {
		if err := c.connect(); err != nil {
			return err
		}
	}
	return use(c)
}

func (e *Engine) release(c *connection) {
	defer e.busy.Done()
	e.mu.Lock()
	defer e.mu.Unlock()
	if !c.unfit && len(e.idle) < maxIdleConnections {
		e.idle = append(e.idle, c)
	} else {
		// Disconnecting rolls back, which may take a while.
		e.mu.Unlock()
		c.close()
		e.mu.Lock()
	}
	e.lent--
}

// Query implements Runner.
func (e *Engine) Query(ctx context.Context, s *duckdb.Statement, columns []types.Type, emit func(*column.Batch) error) error {
	return e.with(func(c *connection) error { return c.Query(ctx, s, columns, emit) })
}

// Rows implements Runner.
func (e *Engine) Rows(ctx context.Context, s *duckdb.Statement, columns []types.Type) (rows [][]value.Value, err error) {
	err = e.with(func(c *connection) error {
		rows, err = c.Rows(ctx, s, columns)
		return err
	})
	return rows, err
}

// Exec implements Runner.
func (e *Engine) Exec(ctx context.Context, s *duckdb.Statement) (changed int64, err error) {
	err = e.with(func(c *connection) error {
		changed, err = c.Exec(ctx, s)
		return err
	})
	return changed, err
}

// Tx is an open transaction, for one goroutine. After an error it can only be rolled back.
type Tx struct {
	*connection
}

// Transact runs body in one transaction, which it commits unless body fails or ctx has ended.
func (e *Engine) Transact(ctx context.Context, body func(*Tx) error) error {
	return e.with(func(c *connection) error {
		if err := c.command("BEGIN"); err != nil {
			return err
		}
		// Every way out but a commit, a panic included, drops the connection, which rolls back.
		c.unfit = true
		if err := body(&Tx{c}); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return ended(ctx)
		}
		// COMMIT would succeed, by rolling back.
		if c.failure != nil {
			return c.failure
		}
		if err := c.command("COMMIT"); err != nil {
			return err
		}
		c.unfit = false
		return nil
	})
}
