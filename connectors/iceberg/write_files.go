package iceberg

import (
	"context"
	"slices"
	"sync"

	"github.com/firn-sql/firn/connectors/storage"
)

// newFiles records the files that are stored ahead of a commit, so that they can be deleted if there is none.
type newFiles struct {
	store *storage.Store

	mu        sync.Mutex
	locations []string
}

func (n *newFiles) write(ctx context.Context, location string, data []byte) error {
	// A write that seems to fail may still leave its file.
	n.mu.Lock()
	n.locations = append(n.locations, location)
	n.mu.Unlock()
	return n.store.Write(ctx, location, data)
}

func (n *newFiles) count() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.locations)
}

// forget returns all but the first few files, and keeps no record of them.
func (n *newFiles) forget(first int) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	first = min(first, len(n.locations))
	forgotten := n.locations[first:]
	n.locations = slices.Clip(n.locations[:first])
	return forgotten
}

func (n *newFiles) discard(ctx context.Context, first int, keep map[string]bool) error {
	return DeleteFiles(ctx, n.store, slices.DeleteFunc(n.forget(first), func(location string) bool { return keep[location] }))
}

// DeleteFiles deletes files, and stops at the first that it cannot.
func DeleteFiles(ctx context.Context, store *storage.Store, locations []string) error {
	return inParallel(ctx, len(locations), func(ctx context.Context, i int) error { return store.Delete(ctx, locations[i]) })
}
