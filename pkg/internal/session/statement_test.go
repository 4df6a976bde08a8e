package session

import (
	"bytes"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	lists("FAULTS", listing{rows: func(st *statement, _ *ast.Show) ([]show.Row, error) {
		return nil, st.update(func(*account.Tx) error { panic("a fault") })
	}})
}

func openSession(t *testing.T, log *slog.Logger) *Session {
	database, err := engine.Open(engine.Config{Log: log})
	require.NoError(t, err)
	catalog, err := account.Open(t.Context(), database, account.Secrets{})
	require.NoError(t, err)
	results := result.NewStore(result.StoreConfig{Dir: t.TempDir()})
	stages, err := stage.OpenStore(t.TempDir())
	require.NoError(t, err)
	intents, err := intent.Open(intent.Config{Account: catalog, Dir: t.TempDir(), Log: log})
	require.NoError(t, err)
	manager, err := NewManager(t.Context(), Config{Intents: intents, Stages: stages, Account: catalog, Engine: database, Results: results, Log: log})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, manager.Close())
		assert.NoError(t, results.Close())
		assert.NoError(t, database.Close())
	})
	s, err := manager.Open(t.Context(), wire.Login{})
	require.NoError(t, err)
	return s
}

func TestAPanicFailsOnlyItsStatement(t *testing.T) {
	var log bytes.Buffer
	s := openSession(t, slog.New(slog.NewTextHandler(&log, nil)))
	_, err := s.Execute(t.Context(), wire.Request{SQL: "SHOW FAULTS"})
	assert.True(t, sqlerr.Internal.Is(err), err)
	assert.Contains(t, log.String(), "a fault")
	assert.NoError(t, s.RunScript(t.Context(), "CREATE SCHEMA after"), "the catalog must not stay locked")
}

func TestDescribingHasNoEffect(t *testing.T) {
	s := openSession(t, slog.New(slog.DiscardHandler))
	catalog, before := s.manager.Account.Catalog(), s.State()
	for text, want := range map[string]result.StatementType{
		"DROP DATABASE firn":                      result.DDL,
		"CREATE SCHEMA IDENTIFIER(?)":             result.DDL,
		"USE SCHEMA information_schema":           result.Use,
		"ALTER SESSION SET TIMEZONE = 'UTC'":      result.AlterSession,
		"SHOW SCHEMAS":                            result.Show,
		"SELECT SYSTEM$WAIT(1, 'DAYS'), ?":        result.Select,
		"DROP SCHEMA public ->> SELECT * FROM $1": result.Select,
	} {
		res, err := s.Execute(t.Context(), wire.Request{SQL: text, DescribeOnly: true})
		require.NoError(t, err, text)
		assert.Equal(t, want, res.Type, text)
		assert.NotEmpty(t, res.Fields, text)
	}
	assert.Same(t, catalog, s.manager.Account.Catalog())
	assert.Equal(t, before, s.State())
	assert.Empty(t, s.queryID(-1))
}
