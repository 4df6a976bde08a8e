package engine

import (
	"errors"
	"fmt"
	"regexp"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// When a checkpoint cannot be written, as on a full disk, DuckDB refuses all further
// work until its file is opened again. The engine then admits no statement until
// the running ones have failed, and the next one reopens it. Every commit is
// in the file or its log, so what is lost is only the numbering of rows.

var (
	fatalFailure = regexp.MustCompile(`^FATAL Error`)
	// lateFailure is a commit that reached the log before its checkpoint failed.
	lateFailure = regexp.MustCompile(`^[\w ]+: (?:Failed to commit: )?Transaction COMMIT succeeded and is durable`)
)

// Failures counts the times that the database has had to be reopened. Row ids hold only while it stays the same.
func (e *Engine) Failures() int64 { return e.failures.Load() }

// noteFailure has the database reopened if text says that it must be.
func (e *Engine) noteFailure(text string) {
	if !e.Durable() || !fatalFailure.MatchString(text) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.failed {
		e.failed = true
		e.failures.Add(1)
		e.log.Error("the database failed, and will be reopened", "error", text)
	}
}

// committed reports whether f came only after its transaction was stored.
func (e *Engine) committed(f failure) bool {
	if !lateFailure.MatchString(string(f)) {
		return false
	}
	e.noteFailure(string(f))
	return true
}

// reopen needs mu. It does not wait for lent connections, since the caller may be running inside one.
func (e *Engine) reopen() error {
	if e.lent > 0 {
		return sqlerr.StorageFailed.New(recovering)
	}
	e.closeDatabase()
	if err := e.start(); err != nil {
		e.log.Error("cannot reopen the database", "error", err)
		return sqlerr.StorageFailed.New("The server cannot reopen its database. Its disk may be full; its log has the cause.")
	}
	e.failed = false
	e.log.Info("reopened the database")
	return nil
}

const recovering = "The server is recovering from a failed write to its disk. Run the statement again."

// start opens the database and prepares it for statements.
func (e *Engine) start() error {
	if err := e.openDatabase(e.config); err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	first := connection{engine: e}
	if duck.Connect(e.db, &first.handle) == duck.StateError {
		return errors.New("cannot connect to the database")
	}
	defer first.close()
	if err := first.setUp(e.config.Folders); err != nil {
		return fmt.Errorf("starting the engine: %w", err)
	}
	return nil
}

// closeDatabase needs mu, and that no connection is lent.
func (e *Engine) closeDatabase() {
	for _, c := range e.idle {
		c.close()
	}
	e.idle = nil
	duck.Close(&e.db)
}
