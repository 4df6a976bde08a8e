package session

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/pkg/internal/lakehouse"
	"github.com/firn-sql/firn/pkg/internal/login"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/pkg/internal/wire"
)

// Config is what a Manager works with.
type Config struct {
	Account   *account.Account
	Engine    *engine.Engine
	Results   *result.Store
	Lakehouse *lakehouse.House
	Intents   *intent.Journal
	Stages    *stage.Store
	Log       *slog.Logger
	// Strict refuses what Firn otherwise accepts beyond Snowflake.
	Strict bool
	// RequireLogin checks logins even while there is no user, when none can succeed.
	RequireLogin bool
	// Observer, if set, is told of logins and statements.
	Observer Observer
}

// Observer is told what sessions do, for logs and metrics.
type Observer interface {
	// Login is told of each login, with its error if it failed.
	Login(presented wire.Login, err error)
	StatementStarted()
	StatementEnded(history.Entry)
}

// Manager owns a server's sessions.
type Manager struct {
	Config

	history      history.Log
	logins       login.Checker
	transactions *txn.Manager
	changeFiles  intent.Action[stageChange]

	stop       context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex
	sessions map[int64]*Session
	lastID   int64
}

// NewManager returns a Manager, which must be closed.
func NewManager(ctx context.Context, config Config) (*Manager, error) {
	if err := config.Account.Update(ctx, furnish); err != nil {
		return nil, err
	}
	// Starting from the clock keeps session ids distinct across restarts.
	m := &Manager{Config: config, sessions: map[int64]*Session{}, lastID: time.Now().UnixMilli()}
	m.changeFiles = intent.Define(m.Intents, "change files", m.applyStageChange)
	if err := m.openTables(ctx); err != nil {
		return nil, err
	}
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.background.Go(func() { m.purgeExpired(ctx) })
	m.background.Go(func() { m.sweepStages(ctx) })
	m.background.Go(func() { m.scheduleDynamicTables(ctx) })
	return m, nil
}

// purgeExpired frees dropped objects as their retention ends.
func (m *Manager) purgeExpired(ctx context.Context) {
	for {
		if err := m.Account.PurgeExpired(ctx, time.Now()); err != nil && ctx.Err() == nil {
			m.Log.Error("purging dropped objects", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(10 * time.Minute):
		}
	}
}

// Open checks a login and starts its session.
func (m *Manager) Open(ctx context.Context, login wire.Login) (s *Session, err error) {
	user, who, err := m.identify(login)
	if err == nil {
		// A token comes with no name.
		login.User = user
		s, err = m.open(ctx, login, user, who)
	}
	if m.Observer != nil {
		m.Observer.Login(login, err)
	}
	return s, err
}

// OpenOperator starts a session with every right, for the operator's own script.
func (m *Manager) OpenOperator(ctx context.Context) (*Session, error) {
	return m.open(ctx, wire.Login{}, defaultUser, principal{})
}

// Sessions counts the open sessions.
func (m *Manager) Sessions() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.sessions)
}

func (m *Manager) open(ctx context.Context, login wire.Login, user string, who principal) (*Session, error) {
	parameters, err := param.FromClient(login.Parameters)
	if err != nil {
		return nil, err
	}
	s := &Session{
		manager: m, user: user, principal: who, client: strings.TrimSpace(login.Client + " " + login.ClientVersion),
		account: cmp.Or(strings.ToUpper(login.Account), m.Account.Catalog().Self().Name),
		turn:    turn.New(),
		known:   new(history.Known), access: &result.Access{Token: who.token},
		state: state{parameters: parameters, variables: loginVariables(login.Parameters)},
	}
	if err := s.useLoginContext(ctx, login); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastID++
	s.id = m.lastID
	m.sessions[s.id] = s
	return s, nil
}

// Close ends every session and the background work.
func (m *Manager) Close() error {
	m.stop()
	m.background.Wait()
	var errs []error
	for _, s := range m.sessionsOf("") {
		errs = append(errs, s.Close())
	}
	return errors.Join(append(errs, m.Account.SettleSequences(context.Background()), m.Account.SettleWrites(context.Background()))...)
}

// sessionsOf returns a user's sessions, or with an empty name everyone's, oldest first.
func (m *Manager) sessionsOf(user string) []*Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := slices.SortedFunc(maps.Values(m.sessions), func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
	return slices.DeleteFunc(all, func(s *Session) bool { return user != "" && s.user != user })
}

// sweepStages deletes the files of stages and tables as those go for good.
func (m *Manager) sweepStages(ctx context.Context) {
	for {
		changed := m.Account.Changed()
		if err := m.Stages.Sweep(func(id int64) bool { return m.Account.Catalog().Get(account.ID(id)) != nil }); err != nil {
			m.Log.Error("deleting the files of dropped stages", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// openTables readies native tables, and frees the storage of those that a crash left half made.
func (m *Manager) openTables(ctx context.Context) (err error) {
	catalog := m.Account.Catalog()
	m.transactions, err = txn.Open(ctx, m.Engine, m.Log, func(table int64) bool { return catalog.Get(account.ID(table)) != nil })
	if err != nil {
		return err
	}
	m.transactions.OnWrite = func(table int64) { m.Account.NoteWrite(account.ID(table)) }
	return nil
}
