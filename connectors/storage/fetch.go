package storage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// maxFetch is the most bytes that one request asks for. Longer runs are fetched in parallel.
const maxFetch = 8 << 20

// Piece is a run of bytes in a local file.
type Piece struct {
	// At and Length place the piece in the local file.
	At, Length int64
	// From is its offset in the remote file, unless Data gives its bytes.
	From int64
	Data []byte
}

// Assemble returns the path of a local file of the given size in which pieces, in order
// of At, are present. Other bytes of it may be holes. The location and part say where remote
// bytes lie in the file, and the variant, which may be empty, settles its size and all else.
// verify, if set, is shown each piece that has been fetched, and may keep all of them out of the cache.
func (l *Lease) Assemble(ctx context.Context, store *Store, location, part, variant string, size int64, pieces []Piece,
	verify func(*io.SectionReader) error,
) (string, error) {
	return l.with(ctx, store, location, part, variant, func(e *entry) error {
		var missing []Piece
		for _, p := range pieces {
			if e.index.Pieces[p.At] != p.Length {
				missing = append(missing, p)
			}
		}
		if len(missing) == 0 {
			return nil
		}
		donors, remote := l.cache.donors(e, missing)
		defer func() {
			for _, d := range donors {
				_ = d.file.Close() // it was only read
			}
		}()
		return l.cache.add(e, size, missing, func(file *os.File) error {
			for _, d := range donors {
				if err := d.copyTo(file); err != nil {
					return err
				}
			}
			group, ctx := errgroup.WithContext(ctx)
			group.SetLimit(parallelFetches)
			for _, p := range requests(remote) {
				group.Go(func() error {
					return sqlerr.Contain(func() error { return l.cache.copy(ctx, store, location, p, file) })
				})
			}
			err := group.Wait()
			for _, p := range remote {
				if err == nil && verify != nil && p.Data == nil {
					err = diskError(verify(io.NewSectionReader(file, p.At, p.Length)))
				}
			}
			return err
		})
	})
}

// requests joins neighbouring pieces and cuts the runs to the size of a request.
func requests(pieces []Piece) []Piece {
	var runs, cut []Piece
	for _, p := range pieces {
		if n := len(runs) - 1; n >= 0 && p.Data == nil && runs[n].Data == nil &&
			runs[n].At+runs[n].Length == p.At && runs[n].From+runs[n].Length == p.From {
			runs[n].Length += p.Length
		} else {
			runs = append(runs, p)
		}
	}
	for _, p := range runs {
		for p.Data == nil && p.Length > maxFetch {
			cut = append(cut, Piece{At: p.At, From: p.From, Length: maxFetch})
			p = Piece{At: p.At + maxFetch, From: p.From + maxFetch, Length: p.Length - maxFetch}
		}
		cut = append(cut, p)
	}
	return cut
}

// copy holds a fetch slot until the bytes are written, which bounds the memory in flight.
func (c *Cache) copy(ctx context.Context, store *Store, location string, p Piece, file *os.File) (err error) {
	if p.Data == nil {
		slots := cmp.Or(store.Slots, c.fetches)
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if p.Data, err = store.Read(ctx, location, p.From, p.Length); err != nil {
			return err
		}
	}
	_, err = file.WriteAt(p.Data, p.At)
	return diskError(err)
}

func (c *Cache) put(e *entry, data []byte) error {
	size := int64(len(data))
	return c.add(e, size, []Piece{{Length: size}}, func(file *os.File) error {
		_, err := file.Write(data)
		return diskError(err)
	})
}

// Decode passes a range of a file that never changes to decode. Bytes that decode refuses are not kept.
func (c *Cache) Decode(ctx context.Context, store *Store, location string, offset, length int64, decode func([]byte) error) error {
	lease := c.Lease()
	defer lease.Release()
	_, err := lease.with(ctx, store, location, rangePart(offset, length), "", func(e *entry) error {
		if len(e.index.Pieces) > 0 {
			if data, err := os.ReadFile(e.stem + dataSuffix); err == nil && decode(data) == nil {
				return nil
			}
			if err := c.reset(e); err != nil {
				return err
			}
		}
		data, err := store.Read(ctx, location, offset, length)
		if err != nil {
			return err
		}
		if err := decode(data); err != nil {
			return err
		}
		_ = c.put(e, data) // the caller has its bytes; a full cache only costs a later fetch
		return nil
	})
	return err
}

// Forget drops what Decode kept of a range.
func (c *Cache) Forget(store *Store, location string, offset, length int64) {
	lease := c.Lease()
	lease.hold(store, location, rangePart(offset, length), "")
	lease.Spoil()
	lease.Release()
}

func rangePart(offset, length int64) string { return fmt.Sprint("bytes ", offset, length) }
