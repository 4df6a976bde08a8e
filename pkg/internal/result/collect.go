package result

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// The first chunk travels inside the reply, so it is small. Later ones grow with
// the result, but slowly: a driver asks for ten at once, and each is encoded in memory.
const (
	firstChunkSize = 256 << 10
	minChunkSize   = 1 << 20
	maxChunkSize   = 4 << 20
	chunkGrowth    = 32
)

// Collect returns a SELECT's result, of the batches that produce emits. Rows that
// fit the first chunk stay in memory. A larger result goes to disk as it arrives.
func (s *Store) Collect(fields []plan.Field, produce func(emit func(*column.Batch) error) error) (_ *Result, err error) {
	c := &collector{store: s, result: newResult(Select, fields), limit: firstChunkSize}
	c.chunk = column.NewBatch(c.result.types())
	complete := false
	defer func() {
		if c.file != nil {
			err = errors.Join(err, diskError(c.file.Close()))
			s.keepFile(c.result.file, complete && err == nil)
		}
	}()
	if err := produce(c.add); err != nil {
		return nil, err
	}
	if c.file == nil {
		c.chunk.Concat(c.pending)
		c.result.batch = c.chunk
	} else if err := c.flush(); err != nil {
		return nil, err
	}
	complete = true
	return c.result, nil
}

type collector struct {
	store  *Store
	result *Result
	// pending is the next chunk's rows, which take size bytes of its limit.
	pending     []*column.Batch
	size, limit int
	// chunk is where they are joined.
	chunk  *column.Batch
	file   *os.File
	buffer *bufio.Writer
}

func (c *collector) add(batch *column.Batch) error {
	size := batch.Size()
	if len(c.pending) > 0 && c.size+size > c.limit {
		if err := c.flush(); err != nil {
			return err
		}
	}
	c.result.measure(batch)
	c.pending, c.size = append(c.pending, batch), c.size+size
	return nil
}

func (c *collector) flush() error {
	if c.file == nil {
		if err := c.createFile(); err != nil {
			return diskError(err)
		}
	}
	file, batch := c.result.file, c.chunk
	batch.Concat(c.pending)
	if err := c.store.reserve(file, int64(c.size)); err != nil {
		return err
	}
	n, err := batch.WriteTo(c.buffer)
	if err := errors.Join(err, c.buffer.Flush()); err != nil {
		return diskError(err)
	}
	file.chunks = append(file.chunks, Chunk{batch.Len, c.size})
	written := file.offsets[len(file.offsets)-1] + n
	file.offsets = append(file.offsets, written)
	c.pending, c.size, c.limit = nil, 0, min(max(int(written/chunkGrowth), minChunkSize), maxChunkSize)
	return nil
}

func (c *collector) createFile() error {
	if err := os.MkdirAll(c.store.config.Dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(c.store.config.Dir, rand.Text()+spillSuffix)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	c.file, c.buffer = file, bufio.NewWriter(file)
	c.result.file = &spillFile{path: path, offsets: []int64{0}}
	return nil
}

const spillSuffix = ".rows"

// spillFile is a result's chunks on disk. It is opened for each read, so that
// stored results hold no file descriptors.
type spillFile struct {
	path   string
	chunks []Chunk
	// offsets is where each chunk starts, and where the last ends.
	offsets []int64

	// These are guarded by the store's lock.
	reserved int64
	expires  time.Time
	linkKeys []string
	removed  bool
}

func (f *spillFile) read(i int, columns []types.Type, into *column.Batch) error {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return errExpired()
	} else if err != nil {
		return diskError(err)
	}
	err = into.Load(io.NewSectionReader(file, f.offsets[i], f.offsets[i+1]-f.offsets[i]), columns)
	return diskError(errors.Join(err, file.Close()))
}

func errExpired() error {
	return sqlerr.ResultExpired.New("The result has expired. Run the statement again.")
}

// diskError names the cause, but not the server's path.
func diskError(err error) error {
	if err == nil {
		return nil
	}
	var path *fs.PathError
	if errors.As(err, &path) {
		err = path.Err
	}
	return sqlerr.StorageFailed.New("The result could not be kept on the server's disk: %v", err)
}
