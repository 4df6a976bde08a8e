package result

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// Origin is who sent a statement, and its text.
type Origin struct {
	User    string
	Session int64
	// SQL must be redacted. Read it with Query.Text, which also masks what is Known by then.
	SQL   string
	Known *history.Known
	// Access is the session's.
	Access *Access
	// Parameters are those that the request set for itself.
	Parameters map[string]any
	// Settings are the session's when the statement began.
	Settings *value.Settings
}

// Access keeps the secret of a new access token from the holder of another, who could trade up with it.
type Access struct {
	// Token identifies the access token that a session logged in with, if it did.
	Token string
	// SawToken is set once the session has been given a token's secret, which any of its results may then hold.
	SawToken atomic.Bool
}

// Query is a statement that is running or has run.
type Query struct {
	ID string
	Origin
	Started time.Time

	store  *Store
	cancel context.CancelFunc
	// scrubbing guards SQL, Known and err once the query has finished.
	scrubbing sync.RWMutex
	// The rest is set before done is closed.
	done   chan struct{}
	result *Result
	err    *sqlerr.Error
	ended  time.Time
	memory int64
}

// Finish records the outcome. It must be called once.
func (q *Query) Finish(result *Result, err error) {
	if err == nil && result != nil {
		err = result.err
	}
	if err != nil {
		q.err = sqlerr.From(err)
	} else {
		q.result = result
	}
	q.ended = q.store.config.Now()
	q.store.retire(q)
	close(q.done)
	q.cancel()
}

// Cancel asks the statement to stop, and reports whether it was still running.
func (q *Query) Cancel() bool {
	running := q.Ended().IsZero()
	q.cancel()
	return running
}

// Done is closed when the query has finished.
func (q *Query) Done() <-chan struct{} { return q.done }

// Ended returns when the query finished, or the zero time.
func (q *Query) Ended() time.Time {
	select {
	case <-q.done:
		return q.ended
	default:
		return time.Time{}
	}
}

// Wait returns the outcome once there is one.
func (q *Query) Wait(ctx context.Context) (*Result, error) {
	select {
	case <-q.done:
	case <-ctx.Done():
		if q.Ended().IsZero() {
			return nil, sqlerr.From(context.Cause(ctx))
		}
	}
	q.scrubbing.RLock()
	defer q.scrubbing.RUnlock()
	if q.err == nil {
		return q.result, nil
	}
	_, err := q.Known.MaskStatement(q.ID, q.SQL, q.err)
	return nil, err
}

// Read is Wait for a session that wants the rows, and need not be the one that ran the query.
func (q *Query) Read(ctx context.Context, reader *Access) (*Result, error) {
	res, err := q.Wait(ctx)
	if err != nil || q.Access == nil || !q.Access.SawToken.Load() {
		return res, err
	}
	if reader.Token != "" && reader.Token != q.Access.Token {
		return nil, sqlerr.NotPermitted.New("A programmatic access token cannot read the results of a session that was given another.")
	}
	reader.SawToken.Store(true)
	return res, nil
}

// Text returns the statement without its secrets.
func (q *Query) Text() string {
	q.scrubbing.RLock()
	defer q.scrubbing.RUnlock()
	text, _ := q.Known.MaskStatement(q.ID, q.SQL, nil)
	return text
}

func (q *Query) scrub() {
	q.scrubbing.Lock()
	defer q.scrubbing.Unlock()
	q.SQL, q.err = q.Known.MaskStatement(q.ID, q.SQL, q.err)
	q.Known = nil
}
