// Package lakehouse is the live side of the account's Iceberg objects: the catalog
// clients, each table's parsed metadata and credentials, and the background
// refresh. It is internal to Firn.
//
// The account catalog is the only record of what a table's snapshot is. A refresh
// moves the table's pin in one account change, and a statement reads one copy of
// the account, so it sees one snapshot from start to end. All that is kept here
// can be rebuilt from the account.
package lakehouse

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/pkg/internal/refresh"
)

const (
	parallelRefreshes = 8
	// settleTime lets a burst of account changes cost one pass over the tables.
	settleTime = 20 * time.Millisecond
)

// Config is what a House works with.
type Config struct {
	Account *account.Account
	Intents *intent.Journal
	Cloud   cloud.Options
	// CacheDir holds at most CacheSize bytes of fetched files. The engine must be allowed to read it.
	CacheDir  string
	CacheSize int64
	// TablesDir holds the managed tables that have no volume. The engine writes new files in ScratchDir.
	TablesDir, ScratchDir string
	// Durable keeps the cache across restarts.
	Durable bool
	// Folders are the local folders that an external volume may lie in.
	Folders []string
	Log     *slog.Logger
}

// House serves every Iceberg table of an account. It is safe for concurrent use.
type House struct {
	account *account.Account
	intents *intent.Journal
	remote  remoteActions
	log     *slog.Logger
	folders []storage.Folder
	own     storage.Folder
	scratch string
	network *cloud.Network
	s3      *storage.S3
	cache   *storage.Cache
	reader  *iceberg.Reader

	scheduler *refresh.Scheduler[account.ID]
	stop      context.CancelFunc
	watching  sync.WaitGroup
	failures  atomic.Int64

	mu       sync.Mutex
	catalogs map[account.ID]*liveCatalog
	volumes  map[account.ID]*liveVolume
	tables   map[account.ID]*liveTable
	links    map[account.ID]*liveLink
	slots    map[account.ID]storage.Slots
}

// Open returns a House, which must be closed, and starts refreshing.
func Open(config Config) (*House, error) {
	h := &House{
		account: config.Account, intents: config.Intents, log: config.Log,
		catalogs: map[account.ID]*liveCatalog{}, volumes: map[account.ID]*liveVolume{},
		tables: map[account.ID]*liveTable{}, links: map[account.ID]*liveLink{}, slots: map[account.ID]storage.Slots{},
	}
	for _, folder := range config.Folders {
		path, err := filepath.Abs(folder)
		if err != nil {
			return nil, fmt.Errorf("allowed folder %s: %w", folder, err)
		}
		h.folders = append(h.folders, storage.Folder{Path: filepath.ToSlash(path)})
	}
	err := h.openFolders(config)
	if err != nil {
		return nil, fmt.Errorf("opening the folders of Iceberg tables: %w", err)
	}
	if h.network, err = cloud.New(config.Cloud); err != nil {
		return nil, err
	}
	if h.cache, err = storage.OpenCache(config.CacheDir, config.CacheSize, config.Durable); err != nil {
		return nil, err
	}
	h.s3, h.reader = storage.NewS3(h.network), iceberg.NewReader(h.cache)
	h.defineActions()
	h.scheduler = refresh.New(parallelRefreshes, h.logFailure)
	var ctx context.Context
	ctx, h.stop = context.WithCancel(context.Background())
	h.watching.Go(func() { h.watch(ctx) })
	return h, nil
}

// Close stops the background work, and waits for it.
func (h *House) Close() {
	h.stop()
	h.watching.Wait()
	h.scheduler.Close()
	h.network.Close()
}

// CacheBytes returns the size of the disk cache.
func (h *House) CacheBytes() int64 { return h.cache.Used() }

// RefreshFailures counts the automatic refreshes and syncs that have failed.
func (h *House) RefreshFailures() int64 { return h.failures.Load() }

func (h *House) logFailure(id account.ID, err error) {
	h.failures.Add(1)
	catalog := h.account.Catalog()
	object := catalog.Get(id)
	if object != nil && object.Kind == account.CatalogLinkKind {
		object = catalog.Get(object.Parent)
	}
	if object != nil {
		h.log.Warn("automatic refresh failed", "object", catalog.FullName(object), "error", err)
	}
}

// watch keeps the schedule in step with the account.
func (h *House) watch(ctx context.Context) {
	var folders []string
	for starting := true; ; starting = false {
		changed := h.account.Changed()
		h.scheduler.Set(h.jobs(h.account.Catalog(), starting))
		h.forgetDropped()
		folders = h.sweep(ctx, folders)
		select {
		case <-changed:
			time.Sleep(settleTime)
		case <-ctx.Done():
			return
		}
	}
}

// jobs returns what should recur. At start-up everything is overdue.
func (h *House) jobs(catalog *account.Catalog, starting bool) map[account.ID]refresh.Job {
	jobs := map[account.ID]refresh.Job{}
	for _, table := range catalog.All(account.IcebergTableKind) {
		spec, id := table.Spec.(*account.IcebergTable), table.ID
		if integration := catalog.Live(spec.Integration); spec.AutoRefresh && integration != nil {
			seconds := integration.Spec.(*account.CatalogIntegration).RefreshSeconds
			jobs[id] = refresh.Job{
				Interval:  time.Duration(seconds) * time.Second,
				Pool:      int64(spec.Integration),
				Immediate: starting,
				Run:       func(ctx context.Context) error { return h.Refresh(ctx, id, "", "") },
			}
		}
	}
	for _, link := range catalog.All(account.CatalogLinkKind) {
		if spec, id := link.Spec.(*account.CatalogLink), link.ID; !spec.Suspended {
			jobs[id] = refresh.Job{
				Interval:  time.Duration(spec.SyncSeconds) * time.Second,
				Pool:      int64(spec.Integration),
				Immediate: true,
				Run:       func(ctx context.Context) error { return h.Sync(ctx, id) },
			}
		}
	}
	return jobs
}

func (h *House) forgetDropped() {
	h.mu.Lock()
	defer h.mu.Unlock()
	catalog := h.account.Catalog()
	forget(h.catalogs, catalog)
	forget(h.volumes, catalog)
	forget(h.tables, catalog)
	forget(h.links, catalog)
	forget(h.slots, catalog)
}

func forget[T any](live map[account.ID]T, catalog *account.Catalog) {
	maps.DeleteFunc(live, func(id account.ID, _ T) bool { return catalog.Live(id) == nil })
}
