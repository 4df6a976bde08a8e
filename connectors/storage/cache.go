package storage

import (
	"container/list"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The cache keeps local files that are filled in piece by piece, and so may have holes.
// A reader cannot tell a hole from data, hence these rules:
//
//   - A piece counts as present only after all of it is written and, in a durable
//     cache, synced. The index beside a file is written after that.
//   - A file's name is never used again, so no old index can describe a new file.
//   - A file that a Lease holds is not evicted.
//
// Cache.mu guards the entry table, the idle list and the byte counts. An entry's
// turn guards its file and index. Take a turn first; never wait for one under mu.

const (
	dataSuffix      = ".data"
	indexSuffix     = ".index"
	parallelFetches = 16
)

// Cache is a bounded folder of fetched bytes. It is safe for concurrent use.
type Cache struct {
	dir     string
	limit   int64
	durable bool
	fetches Slots

	mu      sync.Mutex
	entries map[string]*entry
	// families lists the entries that are variants of one another, oldest first.
	families map[string][]*entry
	idle     list.List // of unleased entries, least recently used first
	used     int64
}

type entry struct {
	key    string
	leases int
	place  *list.Element
	bytes  int64
	// spoiled entries go as soon as no lease holds them.
	spoiled bool

	turn  turn.Turn
	stem  string // the files' path without a suffix
	index index
}

type index struct {
	Size int64 `json:"size"`
	// Pieces holds the length of each present piece, by its offset in the file.
	Pieces map[int64]int64 `json:"pieces"`
}

func (x index) bytes() (n int64) {
	for _, length := range x.Pieces {
		n += length
	}
	return n
}

// OpenCache opens a cache of at most limit bytes in dir. A durable cache outlives the process.
func OpenCache(dir string, limit int64, durable bool) (*Cache, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	c := &Cache{dir: dir, limit: limit, durable: durable, fetches: NewSlots(), entries: map[string]*entry{}}
	c.families = map[string][]*entry{}
	if err := c.recover(); err != nil {
		return nil, fmt.Errorf("open the cache: %w", err)
	}
	c.evict(0)
	return c, nil
}

// recover adopts the files that have a sound index, oldest first, and removes the rest.
func (c *Cache) recover() error {
	files, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	var found []*entry
	written := map[*entry]time.Time{}
	for _, file := range files {
		name, isIndex := strings.CutSuffix(file.Name(), indexSuffix)
		key, _, _ := strings.Cut(name, ".")
		if !isIndex || c.entries[key] != nil {
			continue
		}
		e := &entry{key: key, turn: turn.New(), stem: filepath.Join(c.dir, name)}
		text, readErr := os.ReadFile(e.stem + indexSuffix)
		info, statErr := os.Stat(e.stem + dataSuffix)
		if readErr == nil && statErr == nil && json.Unmarshal(text, &e.index) == nil && info.Size() == e.index.Size && len(e.index.Pieces) > 0 {
			c.enter(e)
			written[e], found = info.ModTime(), append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *entry) int { return written[a].Compare(written[b]) })
	for _, e := range found {
		e.bytes, e.place = e.index.bytes(), c.idle.PushBack(e)
		c.used += e.bytes
	}
	for _, file := range files {
		key, _, _ := strings.Cut(file.Name(), ".")
		path, suffix := filepath.Join(c.dir, file.Name()), filepath.Ext(file.Name())
		if e := c.entries[key]; (suffix == dataSuffix || suffix == indexSuffix) && (e == nil || e.stem+suffix != path) {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// Used returns the bytes that the cache holds.
func (c *Cache) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// evict drops idle entries until n more bytes fit, and reports whether they do. It needs mu.
func (c *Cache) evict(n int64) bool {
	for c.used+n > c.limit && c.idle.Len() > 0 {
		c.drop(c.idle.Front().Value.(*entry))
	}
	return c.used+n <= c.limit
}

// drop forgets an entry that no lease holds. It needs mu.
func (c *Cache) drop(e *entry) {
	if e.place != nil {
		c.idle.Remove(e.place)
	}
	c.leave(e)
	c.used -= e.bytes
	e.removeFiles()
}

// removeFiles ignores failure: a leftover is never served, and goes at the next start.
func (e *entry) removeFiles() {
	if e.stem != "" {
		_ = os.Remove(e.stem + indexSuffix)
		_ = os.Remove(e.stem + dataSuffix)
	}
}

// reserve counts n more bytes, or fewer if n is negative, against an entry.
func (c *Cache) reserve(e *entry, n int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n > 0 && !c.evict(n) {
		return sqlerr.CacheFull.New("The files that running queries read do not fit the disk cache of %d bytes. Raise --cache-size, or try again.", c.limit)
	}
	c.used += n
	e.bytes += n
	return nil
}

// Lease keeps the files of one query in the cache. It is safe for concurrent use.
type Lease struct {
	cache *Cache
	held  []*entry // guarded by cache.mu
}

// Lease returns an empty lease.
func (c *Cache) Lease() *Lease { return &Lease{cache: c} }

// Release lets the lease's files be evicted.
func (l *Lease) Release() {
	c := l.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range l.held {
		if e.leases--; e.leases > 0 {
			continue
		}
		if e.bytes == 0 || e.spoiled {
			c.drop(e)
		} else {
			e.place = c.idle.PushBack(e)
		}
	}
	l.held = nil
}

// Admit fails at once if the bytes that a lease is about to fetch could never fit.
func (l *Lease) Admit(bytes int64) error {
	if bytes > l.cache.limit {
		return sqlerr.CacheFull.New("The query reads %d bytes, and the disk cache holds %d. Raise --cache-size, or read less.", bytes, l.cache.limit)
	}
	return nil
}

// Spoil makes Release drop the lease's files, as when one of them is damaged. Their variants go too.
func (l *Lease) Spoil() {
	l.cache.mu.Lock()
	defer l.cache.mu.Unlock()
	for _, e := range l.held {
		for _, variant := range slices.Clone(l.cache.families[family(e.key)]) {
			if variant.spoiled = true; variant.leases == 0 {
				l.cache.drop(variant)
			}
		}
	}
}

// with runs f in the turn of the entry for one part of a location, and returns the entry's file.
func (l *Lease) with(ctx context.Context, store *Store, location, part, variant string, f func(*entry) error) (string, error) {
	if _, err := store.Locate(location); err != nil {
		return "", err
	}
	e := l.hold(store, location, part, variant)
	if err := e.turn.Take(ctx); err != nil {
		return "", err
	}
	defer e.turn.End()
	if !e.isIntact() {
		if err := l.cache.reset(e); err != nil {
			return "", err
		}
	}
	if err := f(e); err != nil {
		return "", err
	}
	return e.stem + dataSuffix, nil
}

// isIntact reports whether the entry's file is as it was left. Someone may have emptied the
// folder, and writing on would leave holes that count as present. It needs the entry's turn.
func (e *entry) isIntact() bool {
	info, err := os.Stat(e.stem + dataSuffix)
	return e.stem != "" && err == nil && info.Size() == e.index.Size
}

// reset empties an entry and gives it a new name. It needs the entry's turn.
func (c *Cache) reset(e *entry) error {
	e.removeFiles()
	held := e.index.bytes()
	e.stem, e.index = filepath.Join(c.dir, e.key+"."+rand.Text()[:8]), index{Pieces: map[int64]int64{}}
	return c.reserve(e, -held)
}

func (l *Lease) hold(store *Store, location, part, variant string) *entry {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", store.Scope, location, part))
	c, key := l.cache, hex.EncodeToString(sum[:])[:familyKeyLength]
	if variant != "" {
		sum = sha256.Sum256([]byte(variant))
		key += hex.EncodeToString(sum[:16])
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		e = &entry{key: key, turn: turn.New()}
		c.enter(e)
	}
	if e.place != nil {
		c.idle.Remove(e.place)
		e.place = nil
	}
	e.leases++
	l.held = append(l.held, e)
	return e
}

// add makes pieces present in a file of the given size, once write has put them there. It needs the entry's turn.
func (c *Cache) add(e *entry, size int64, pieces []Piece, write func(*os.File) error) error {
	var n int64
	for _, p := range pieces {
		n += p.Length
	}
	if err := c.reserve(e, n); err != nil {
		return err
	}
	if err := c.writeFile(e, size, write); err != nil {
		return errors.Join(err, c.reserve(e, -n))
	}
	for _, p := range pieces {
		e.index.Pieces[p.At] = p.Length
	}
	if !c.durable {
		return nil
	}
	text, err := json.Marshal(e.index)
	if err != nil {
		return err
	}
	// A torn index is not valid JSON, and costs only the entry.
	return diskError(os.WriteFile(e.stem+indexSuffix, text, 0o600))
}

func (c *Cache) writeFile(e *entry, size int64, write func(*os.File) error) error {
	if len(e.index.Pieces) == 0 {
		if err := os.MkdirAll(c.dir, 0o700); err != nil {
			return diskError(err)
		}
	}
	file, err := os.OpenFile(e.stem+dataSuffix, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return diskError(err)
	}
	e.index.Size = size
	if err = diskError(file.Truncate(size)); err == nil {
		err = write(file)
	}
	if err == nil && c.durable {
		err = diskError(file.Sync())
	}
	return errors.Join(err, diskError(file.Close()))
}

// diskError words a failure of the cache's own disk, without the server's paths.
func diskError(err error) error {
	if failure := (*os.PathError)(nil); errors.As(err, &failure) {
		return sqlerr.StorageAccess.New("Cannot use the disk cache: %v.", failure.Err)
	}
	return err
}
