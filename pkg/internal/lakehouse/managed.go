package lakehouse

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
)

// openFolders readies the folders that writes use. Whatever is in scratch was left by a crash.
func (h *House) openFolders(config Config) (err error) {
	if h.scratch, err = filepath.Abs(config.ScratchDir); err != nil {
		return err
	}
	own, err := filepath.Abs(config.TablesDir)
	h.own = storage.Folder{Path: filepath.ToSlash(own), Scratch: !config.Durable}
	if err != nil || config.ScratchDir == "" || config.TablesDir == "" {
		return cmp.Or(err, os.ErrInvalid)
	}
	return cmp.Or(os.RemoveAll(h.scratch), os.MkdirAll(h.scratch, 0o700), os.MkdirAll(own, 0o700))
}

// sharesFiles reports whether a managed table is a clone or has one, even one that was dropped and may come back.
func (t *Table) sharesFiles() bool {
	return t.spec.Managed() && slices.ContainsFunc(t.house.account.Catalog().ManagedTables(), func(other *account.Object) bool {
		return other.ID != t.object.ID && other.Spec.(*account.IcebergTable).Pin.UUID == t.spec.Pin.UUID
	})
}

// sweep deletes the folders in Firn's own storage that were among before, and whose tables
// have since been purged. It returns those that are in use. A table that is being created is in neither.
func (h *House) sweep(ctx context.Context, before []string) (used []string) {
	folders := map[string]bool{}
	for _, table := range h.account.Catalog().ManagedTables() {
		if spec := table.Spec.(*account.IcebergTable); spec.Volume == 0 {
			folders[spec.BaseLocation] = true
		}
	}
	for _, folder := range before {
		if !folders[folder] {
			h.leftOver(ctx, os.RemoveAll(filepath.Join(h.own.Path, folder)))
		}
	}
	return slices.Collect(maps.Keys(folders))
}
