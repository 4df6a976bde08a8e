package stage

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Bucket is the Area of an external stage. A file's path is its key.
type Bucket struct {
	Name    string
	Browser storage.Browser
	// Permits reports whether the stage may touch a key.
	Permits func(storage.Location) bool
}

// ID implements Area.
func (b Bucket) ID() string { return b.at("").String() }

func (b Bucket) at(key string) storage.Location { return storage.Location{Bucket: b.Name, Key: key} }

// List implements Area.
func (b Bucket) List(ctx context.Context, prefix string) ([]File, error) {
	entries, err := b.Browser.Find(ctx, b.at(prefix))
	var files []File
	for _, entry := range entries {
		// Consoles mark a folder with an empty file.
		if isMarker := entry.Size == 0 && strings.HasSuffix(entry.Key, "/"); !isMarker && b.Permits(b.at(entry.Key)) {
			files = append(files, File{Path: entry.Key, Size: entry.Size, MD5: entry.ETag, Modified: entry.Modified})
		}
	}
	slices.SortFunc(files, comparePaths)
	return files, storage.Failed(ctx, "list", b.at(prefix).String(), err)
}

// Open implements Area.
func (b Bucket) Open(ctx context.Context, file File) (Content, error) {
	return &remoteContent{ctx: ctx, bucket: b, file: file}, nil
}

// Write implements Area.
func (b Bucket) Write(ctx context.Context, from string, files []NewFile) error {
	if i := slices.IndexFunc(files, func(file NewFile) bool { return !b.Permits(b.at(file.Path)) }); i >= 0 {
		return sqlerr.StorageAccess.New("Location '%s' is not allowed by the stage's storage integration.", b.at(files[i].Path))
	}
	for _, file := range files {
		data, err := os.ReadFile(file.in(from))
		if err != nil {
			return diskFailure(err)
		} else if err := b.Browser.Write(ctx, b.at(file.Path), data); err != nil {
			return storage.Failed(ctx, "write file", b.at(file.Path).String(), err)
		}
	}
	return nil
}

// Remove implements Area.
func (b Bucket) Remove(ctx context.Context, path string) error {
	return storage.Failed(ctx, "remove file", b.at(path).String(), b.Browser.Delete(ctx, b.at(path)))
}

// fetchSize is the least that one request asks for, so that reading in small steps stays cheap.
const fetchSize = 8 << 20

// remoteContent reads a file in S3. It serves one goroutine.
type remoteContent struct {
	ctx    context.Context
	bucket Bucket
	file   File
	// window is the bytes last fetched, from offset start.
	window []byte
	start  int64
}

func (c *remoteContent) ReadAt(p []byte, offset int64) (int, error) {
	end := min(offset+int64(len(p)), c.file.Size)
	if offset >= end {
		return 0, io.EOF
	}
	if offset < c.start || end > c.start+int64(len(c.window)) {
		window := make([]byte, min(max(end-offset, fetchSize), c.file.Size-offset))
		if err := c.bucket.Browser.ReadVersion(c.ctx, c.bucket.at(c.file.Path), c.file.MD5, offset, window); err != nil {
			return 0, storage.Failed(c.ctx, "read file", c.bucket.at(c.file.Path).String(), err)
		}
		c.window, c.start = window, offset
	}
	if n := copy(p, c.window[offset-c.start:]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

func (*remoteContent) Close() error { return nil }
