package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The kernels and feeds of the running statements. DuckDB's callbacks bring only
// an id, which is unique in the process.
var (
	kernels registry[lower.Kernel]
	feeds   registry[duckdb.Feed]
)

// attach puts a statement's kernels and feeds in reach until detach is called.
func (e *Engine) attach(ctx context.Context, s *duckdb.Statement) (detach func()) {
	kernels.add(ctx, s.Kernels, e)
	feeds.add(ctx, s.Feeds, e)
	return func() {
		kernels.remove(s.Kernels)
		feeds.remove(s.Feeds)
	}
}

type registry[T any] struct {
	mu   sync.RWMutex
	byID map[int64]*attached[T]
}

type attached[T any] struct {
	item   *T
	ctx    context.Context
	engine *Engine
	// users counts the running statements that share the item.
	users int
}

func (r *registry[T]) add(ctx context.Context, items map[int64]*T, engine *Engine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[int64]*attached[T]{}
	}
	for id, item := range items {
		if r.byID[id] == nil {
			r.byID[id] = &attached[T]{item: item, ctx: ctx, engine: engine}
		}
		r.byID[id].users++
	}
}

func (r *registry[T]) remove(items map[int64]*T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range items {
		if r.byID[id].users--; r.byID[id].users == 0 {
			delete(r.byID, id)
		}
	}
}

func (r *registry[T]) find(id int64) (*attached[T], error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if a := r.byID[id]; a != nil {
		return a, nil
	}
	return nil, failure(fmt.Sprintf("the statement has no kernel or feed %d", id))
}

// contain, when deferred, makes a panic fail only its own statement.
func (a *attached[T]) contain(err *error) {
	if cause := recover(); cause != nil {
		querylog.In(a.ctx, a.engine.log).Error("panic in a statement", "cause", cause, "stack", string(debug.Stack()))
		*err = internalError()
	}
}

// crossing returns the text under which err passes through DuckDB, as a C string.
func crossing(err error) string {
	var f failure
	if errors.As(err, &f) {
		return string(f)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(lower.EncodeError(sqlerr.From(err)), "\x00", `\0`), "\uFFFD")
}
