package stage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// Unload writes rows as files.
type Unload struct {
	Location
	Store    *Store
	Format   Format
	Settings *value.Settings
	Fields   []plan.Field
	// Partitioned rows have one more value, the folder that they go to, and come grouped by it.
	Partitioned       bool
	Header            bool
	Single, Overwrite bool
	// MaxSize is the size at which a file ends.
	MaxSize int64
	// QueryID, if set, is part of each file's name.
	QueryID string
}

// Unloaded is a file that was written. Its Name starts at the location's own folder.
type Unloaded struct {
	Name                  string
	Rows, Size, PlainSize int64

	file NewFile
}

// rowWriter writes the rows of one file.
type rowWriter interface {
	write(row []value.Value) error
	// plainSize is about how many bytes have been written, before compression.
	plainSize() int64
	Close() error
}

// unloading is an Unload under way. Files are published only when all are whole.
type unloading struct {
	*Unload
	files []*Unloaded
	// dir has their content.
	dir string

	// The rest is the last of files, while it is open.
	rows    rowWriter
	folder  string
	scratch *os.File
	buffer  *bufio.Writer
	stored  *counter
}

// counter counts the bytes that pass through it.
type counter struct {
	io.Writer
	bytes int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += int64(len(p))
	return c.Writer.Write(p)
}

// Run writes the rows that query emits to files in a local folder, and has publish apply their batch.
func (u *Unload) Run(ctx context.Context, query func(emit func(*column.Batch) error) error, publish func(batch Batch, folder string) error) ([]*Unloaded, error) {
	// Starting a file checks the columns against the format.
	if _, err := u.newWriter(io.Discard); err != nil {
		return nil, err
	}
	dir, discard, err := u.Store.scratch()
	if err != nil {
		return nil, err
	}
	defer discard()
	run := &unloading{Unload: u, dir: dir}
	defer func() { _ = run.scratch.Close() }() // for a failure, which leaves the last file open
	if err := query(run.add); err != nil {
		return nil, diskFailure(err)
	}
	if err := run.endFile(); err != nil {
		return nil, diskFailure(err)
	}
	if u.Single && len(run.files) > 0 && run.files[0].Size > u.MaxSize {
		return nil, u.errTooLarge()
	}
	if err := run.checkFree(ctx); err != nil {
		return nil, err
	}
	var batch Batch
	for _, file := range run.files {
		batch.Writes = append(batch.Writes, file.file)
	}
	return run.files, publish(batch, dir)
}

func (u *Unload) errTooLarge() error {
	return sqlerr.InvalidArgument.New("Max file size (%d) exceeded for unload single file mode.", u.MaxSize)
}

func (u *Unload) newWriter(to io.Writer) (rowWriter, error) {
	if u.Format.Type() == Parquet {
		return newParquetWriter(to, u)
	}
	return newTextWriter(to, u)
}

func (u *unloading) add(batch *column.Batch) error {
	row := make([]value.Value, len(batch.Columns))
	for i := range batch.Len {
		batch.Row(i, row)
		var folder string
		if u.Partitioned {
			if folder, _ = row[len(u.Fields)].(string); row[len(u.Fields)] == nil {
				folder = "__NULL__"
			}
		}
		if full := u.rows != nil && u.stored.bytes >= u.MaxSize; full && u.Single {
			return u.errTooLarge()
		} else if full || u.rows == nil || folder != u.folder {
			if err := u.startFile(folder); err != nil {
				return err
			}
		}
		if err := u.rows.write(row[:len(u.Fields)]); err != nil {
			return err
		}
		u.files[len(u.files)-1].Rows++
	}
	return nil
}

func (u *unloading) startFile(folder string) error {
	if err := u.endFile(); err != nil {
		return err
	}
	file, err := u.nextFile(folder)
	if err != nil {
		return err
	}
	scratch, err := createPrivate(file.file.in(u.dir))
	if err != nil {
		return diskFailure(err)
	}
	u.files = append(u.files, file)
	u.folder, u.scratch, u.buffer = folder, scratch, bufio.NewWriter(scratch)
	u.stored = &counter{Writer: u.buffer}
	u.rows, err = u.newWriter(u.stored)
	return err
}

// nextFile names a file as Snowflake does: the path's last part starts the name, or else "data".
func (u *unloading) nextFile(folder string) (*Unloaded, error) {
	cut := strings.LastIndexByte(u.Path, '/') + 1
	base, name := u.Path[:cut], u.Path[cut:]
	if u.Partitioned {
		at, err := Location{}.Under(folder)
		if err != nil {
			return nil, err
		}
		base, name = u.Folder(), at.Folder()+"data"
	} else if name == "" {
		name = "data"
	}
	if !u.Single {
		name = strings.TrimSuffix(name, "_")
		if u.QueryID != "" {
			name += "_" + u.QueryID
		}
		name += fmt.Sprintf("_0_0_%d%s", len(u.files), u.extension())
	}
	return &Unloaded{Name: name, file: NewFile{Path: base + name, Number: len(u.files)}}, nil
}

func (u *Unload) extension() string {
	own := strings.TrimPrefix(u.Format.Text("FILE_EXTENSION"), ".")
	switch {
	case own != "" && !strings.EqualFold(own, none):
		return "." + strings.ReplaceAll(own, "/", "_")
	case u.Format.Type() != Parquet:
		return "." + strings.ToLower(u.Format.Type()) + codecs[u.compression()].extension
	case u.compression() == "SNAPPY":
		return ".snappy.parquet"
	}
	return codecs[u.compression()].extension + ".parquet"
}

func (u *Unload) compression() string {
	switch chosen := u.Format.Text("COMPRESSION"); {
	case chosen != auto:
		return chosen
	case u.Format.Type() != Parquet:
		return "GZIP"
	case u.Format.Bool("SNAPPY_COMPRESSION"):
		return "SNAPPY"
	}
	return none
}

func (u *unloading) endFile() error {
	if u.rows == nil {
		return nil
	}
	err := errors.Join(u.rows.Close(), u.buffer.Flush(), u.scratch.Close())
	file := u.files[len(u.files)-1]
	file.Size, file.PlainSize, u.rows = u.stored.bytes, u.rows.plainSize(), nil
	return err
}

// checkFree refuses to mix the files with those of an earlier unload.
func (u *unloading) checkFree(ctx context.Context) error {
	if u.Overwrite || u.QueryID != "" || len(u.files) == 0 {
		return nil
	}
	first := u.files[0].file.Path
	if !u.Single {
		first = strings.TrimSuffix(first, "0_0_0"+u.extension())
	}
	taken, err := u.List(ctx, first)
	if err == nil && len(taken) > 0 && (!u.Single || taken[0].Path == first) {
		return sqlerr.UnloadTargetTaken.New("Files already existing at the unload destination: %s. Use overwrite option to force unloading.", u.Name(taken[0]))
	}
	return err
}
