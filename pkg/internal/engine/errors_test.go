package engine

import (
	"bytes"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDebugLogHoldsNoString(t *testing.T) {
	var log bytes.Buffer
	e, err := Open(Config{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	require.NoError(t, err)
	for _, sql := range []string{
		`SELECT CAST('it''s "hunter2"' AS INTEGER)`, `SELECT CAST('hunter2' AS DATE)`, `SELECT nothing, 'hunter2'`, `SELECT 1 'hunter2' 'hunter2`,
	} {
		log.Reset()
		_, err := e.Exec(t.Context(), raw(sql))
		require.Error(t, err)
		require.Contains(t, log.String(), "SELECT")
		require.NotContains(t, log.String(), "hunter2")
	}
	require.NoError(t, e.Close())
}
