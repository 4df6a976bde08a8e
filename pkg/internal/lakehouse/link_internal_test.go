package lakehouse

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/sql/sqlerr"
)

type twoTables struct{ catalog.Catalog }

func (twoTables) Tables(context.Context, catalog.Namespace) ([]string, error) {
	return []string{"a", "b"}, nil
}

func TestAPanicInDiscoveryFailsOnlyItsTable(t *testing.T) {
	store, err := engine.Open(engine.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	accounts, err := account.Open(t.Context(), store, account.Secrets{})
	require.NoError(t, err)
	database := &account.Object{Kind: account.DatabaseKind, Name: "LINKED"}
	require.NoError(t, accounts.Update(t.Context(), func(tx *account.Tx) error { return tx.Create(database) }))

	// Loading a table panics, since what stands for its integration is none.
	d := &discovery{House: &House{account: accounts}, CatalogLink: &account.CatalogLink{Integration: database.ID}, database: database, client: twoTables{}}
	require.NoError(t, d.syncSchema(t.Context(), "demo", catalog.Namespace{"demo"}, ""))
	require.Len(t, d.failures, 2)
	for _, failure := range d.failures {
		require.True(t, sqlerr.Internal.Is(failure.Err), failure.Err)
	}
}
