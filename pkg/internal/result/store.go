package result

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// StoreConfig bounds a Store. Only Dir is required.
type StoreConfig struct {
	// Dir takes the results that are too large for memory.
	Dir string
	// Lifetime is how long a result is kept if there is room: a day by default.
	Lifetime time.Duration
	// DiskBudget and MemoryBudget are in bytes: 8 GiB and 64 MiB by default.
	// The oldest results make room for new ones.
	DiskBudget, MemoryBudget int64
	Log                      *slog.Logger
	// Now is the clock, for tests.
	Now func() time.Time
}

// queryOverhead is about how much memory a finished query takes, and each of its columns.
const queryOverhead, fieldOverhead = 512, 512

// Store knows every running query, and keeps the outcomes of finished ones.
type Store struct {
	config StoreConfig

	mu               sync.Mutex
	queries, running map[string]*Query
	links            map[string]*Encoder
	// finished and files are oldest first, and take memory and disk bytes.
	finished     []*Query
	files        []*spillFile
	memory, disk int64
}

// NewStore returns an empty store, and deletes results that an earlier process left in its folder.
func NewStore(config StoreConfig) *Store {
	config.Lifetime = cmp.Or(config.Lifetime, 24*time.Hour)
	config.DiskBudget = cmp.Or(config.DiskBudget, 8<<30)
	config.MemoryBudget = cmp.Or(config.MemoryBudget, 64<<20)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Now == nil {
		config.Now = time.Now
	}
	s := &Store{config: config, queries: map[string]*Query{}, running: map[string]*Query{}, links: map[string]*Encoder{}}
	if err := s.deleteFiles(); err != nil {
		config.Log.Warn("cannot delete old results", "error", err)
	}
	return s
}

// Close cancels the running queries and deletes the results on disk.
func (s *Store) Close() error {
	for _, q := range s.Running() {
		q.Cancel()
	}
	return s.deleteFiles()
}

func (s *Store) deleteFiles() error {
	entries, err := os.ReadDir(s.config.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), spillSuffix) {
			err = errors.Join(err, os.Remove(filepath.Join(s.config.Dir, entry.Name())))
		}
	}
	return err
}

// Begin gives a statement its query id. The statement must run under the
// returned context, and end with Finish.
func (s *Store) Begin(ctx context.Context, origin Origin) (*Query, context.Context) {
	// Like Snowflake's, these ids sort by time.
	q := &Query{ID: uuid.Must(uuid.NewV7()).String(), Origin: origin, Started: s.config.Now(), store: s, done: make(chan struct{})}
	ctx, q.cancel = context.WithCancel(querylog.WithID(ctx, q.ID))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queries[q.ID], s.running[q.ID] = q, q
	return q, ctx
}

// Find returns one of a user's queries. Another user's is not found.
func (s *Store) Find(id, user string) (*Query, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict()
	if q := s.queries[strings.ToLower(id)]; q != nil && q.User == user {
		return q, nil
	}
	return nil, sqlerr.StatementNotFound.New("Statement %s not found", id)
}

// Running returns the queries that have not finished, oldest first.
func (s *Store) Running() []*Query {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.running), func(a, b *Query) int { return strings.Compare(a.ID, b.ID) })
}

// Scrub masks for good the finished queries of a session, so that its secrets end with it.
func (s *Store) Scrub(session int64) {
	s.mu.Lock()
	queries := slices.DeleteFunc(slices.Clone(s.finished), func(q *Query) bool { return q.Session != session })
	s.mu.Unlock()
	for _, q := range queries {
		q.scrub()
	}
}

// Link returns a secret under which Linked finds e for as long as its result,
// which must have several chunks, is kept.
func (s *Store) Link(e *Encoder) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := e.result.file
	if file.removed {
		return "", errExpired()
	}
	key := rand.Text()
	s.links[key], file.linkKeys = e, append(file.linkKeys, key)
	return key, nil
}

// Linked returns the encoder that Link was given.
func (s *Store) Linked(key string) (*Encoder, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict()
	if e := s.links[key]; e != nil {
		return e, nil
	}
	return nil, errExpired()
}

func (s *Store) retire(q *Query) {
	q.memory = int64(queryOverhead + len(q.SQL))
	if r := q.result; r != nil {
		q.memory += int64(fieldOverhead * len(r.Fields))
		if r.batch != nil {
			q.memory += int64(r.batch.Size())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, q.ID)
	s.memory += q.memory
	s.finished = append(s.finished, q)
	s.evict()
}

// reserve takes disk space for a file that is being written.
func (s *Store) reserve(file *spillFile, bytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file.reserved += bytes
	s.disk += bytes
	s.evict()
	if s.disk > s.config.DiskBudget {
		return sqlerr.ResultTooLarge.New("Result too large: the server keeps at most %d bytes of results.", s.config.DiskBudget)
	}
	return nil
}

// keepFile starts a written file's lifetime, or deletes one that was not completed.
func (s *Store) keepFile(file *spillFile, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !complete {
		s.removeFile(file)
		return
	}
	file.expires = s.config.Now().Add(s.config.Lifetime)
	s.files = append(s.files, file)
}

// evict drops what has expired or is over a budget.
func (s *Store) evict() {
	now := s.config.Now()
	for len(s.finished) > 0 {
		q := s.finished[0]
		// The newest stays whatever its size, so that its client can fetch it.
		overBudget := s.memory > s.config.MemoryBudget && len(s.finished) > 1
		if !overBudget && now.Sub(q.ended) < s.config.Lifetime {
			break
		}
		delete(s.queries, q.ID)
		s.memory -= q.memory
		s.finished[0], s.finished = nil, s.finished[1:]
	}
	for len(s.files) > 0 && (s.disk > s.config.DiskBudget || !now.Before(s.files[0].expires)) {
		s.removeFile(s.files[0])
		s.files[0], s.files = nil, s.files[1:]
	}
}

func (s *Store) removeFile(file *spillFile) {
	if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.config.Log.Warn("cannot delete a result", "error", err)
	}
	for _, key := range file.linkKeys {
		delete(s.links, key)
	}
	s.disk -= file.reserved
	file.removed = true
}
