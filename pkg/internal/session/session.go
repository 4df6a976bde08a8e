package session

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/value"
)

// Session is one client's connection.
type Session struct {
	manager *Manager
	id      int64
	// The rest of the login: client is the driver's name and version.
	user, account, client string
	principal             principal

	// known is the values that the session has used as secrets.
	known  *history.Known
	access *result.Access

	closed         atomic.Bool
	hasTemporaries atomic.Bool
	resolved       atomic.Pointer[resolved]

	transactions transactionScope
	// turn is held by the statement that is beginning, changing or ending a transaction.
	turn            turn.Turn
	lastTransaction atomic.Int64

	mu    sync.Mutex
	state state
	// queryIDs are those of the latest of the queryCount statements that have ended.
	queryIDs   []string
	queryCount int64
}

// state is what a session's statements can set. Its maps are replaced, never edited, so a copy is a snapshot.
type state struct {
	// The current objects are held by name, so that replacing one keeps it current.
	database, schema, warehouse, role string
	secondaryRoles                    []string

	parameters map[string]string
	variables  map[string]variable
}

// ID returns the number that CURRENT_SESSION gives.
func (s *Session) ID() int64 { return s.id }

// User returns the name that CURRENT_USER gives.
func (s *Session) User() string { return s.user }

func (s *Session) snapshot() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// State returns what a client is told with each reply.
func (s *Session) State() wire.State {
	now, catalog := s.snapshot(), s.manager.Account.Catalog()
	params := s.resolve(sessionParameters(catalog, now, nil))
	now = now.existing(catalog)
	return wire.State{
		Database: now.database, Schema: now.schema, Warehouse: now.warehouse, Role: now.role,
		Parameters: params.forClient, Settings: params.settings, Known: s.known, Access: s.access,
	}
}

// resolved is what follows from a session's parameters. It is shared, and never changes.
type resolved struct {
	values    param.Values
	forClient wire.Parameters
	settings  *value.Settings
}

// resolve keeps its last answer, since every statement asks several times and parameters seldom change.
func (s *Session) resolve(values param.Values) *resolved {
	last := s.resolved.Load()
	if last == nil || !maps.Equal(last.values, values) {
		last = &resolved{values, values.ForClient(), values.Settings()}
		s.resolved.Store(last)
	}
	return last
}

// existing returns the state less the names of objects that do not exist, as after another session dropped them.
func (s state) existing(catalog *account.Catalog) state {
	for _, object := range s.missing(catalog) {
		if *s.current(object.Kind) = ""; object.Kind == account.DatabaseKind {
			s.schema = ""
		}
	}
	s.role = cmp.Or(s.role, account.PublicRole)
	return s
}

// Close ends the session, rolls back its transaction and drops its temporary objects.
func (s *Session) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	s.manager.mu.Lock()
	delete(s.manager.sessions, s.id)
	s.manager.mu.Unlock()
	s.abandon(&s.transactions)
	if !s.known.IsEmpty() {
		s.manager.history.Scrub(s.id)
		s.manager.Results.Scrub(s.id)
	}
	if !s.hasTemporaries.Load() {
		return nil
	}
	return s.manager.Account.Update(context.Background(), func(tx *account.Tx) error {
		tx.PurgeWhere(func(o *account.Object) bool { return o.Session == s.id })
		return nil
	})
}
