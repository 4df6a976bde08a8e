package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/parser"
)

// transfer is the server's answer to PUT or GET, whose bytes the client then moves.
type transfer struct {
	Command   string
	StageInfo struct{ Location string }
	// Paths are the staged files that a GET matched.
	Paths                   []string `json:"src_locations"`
	AutoCompress, Overwrite bool
	SourceCompression       string
}

// move carries out a PUT or a GET. The local path comes from the statement and
// not from the answer, so that no server can choose which of the user's files are touched.
func (c *client) move(ctx context.Context, sql string, t transfer) (*reply, error) {
	statement, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	var local ast.Expr
	act := c.put
	switch node := statement.(type) {
	case *ast.Put:
		local = node.Local
	case *ast.Get:
		local, act = node.Local, c.get
	}
	literal, ok := local.(*ast.Literal)
	if !ok {
		return nil, errors.New("the shell moves files only for a PUT or a GET that spells out its file:// path")
	}
	_, name, _ := strings.Cut(literal.Value, "://")
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		name = filepath.Join(home, name[1:])
	}
	result, err := act(ctx, name, t)
	if err != nil {
		return nil, err
	}
	result.Total = len(result.RowSet)
	return result, nil
}

var putColumns = []column{
	{"source", "text"}, {"target", "text"}, {"source_size", "fixed"}, {"target_size", "fixed"},
	{"source_compression", "text"}, {"target_compression", "text"}, {"status", "text"}, {"message", "text"},
}

func (c *client) put(ctx context.Context, pattern string, t transfer) (*reply, error) {
	// Only * and ? are wildcards, so that a name may hold brackets.
	files, err := filepath.Glob(strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(pattern))
	if err != nil || len(files) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("no file matches %s", pattern))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.IsDir() {
			return nil, cmp.Or(err, fmt.Errorf("%s is a folder; PUT takes files, such as %s", file, filepath.Join(file, "*.csv")))
		}
	}
	if err := distinctNames(files); err != nil {
		return nil, err
	}
	result := &reply{RowType: putColumns}
	for _, file := range files {
		outcome, err := c.upload(ctx, file, t)
		if err != nil {
			return nil, fmt.Errorf("uploading %s: %w", file, err)
		}
		result.RowSet = append(result.RowSet, outcome)
	}
	return result, nil
}

func (c *client) upload(ctx context.Context, source string, t transfer) (row, error) {
	file, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	content := bufio.NewReader(file)
	had := strings.ToUpper(t.SourceCompression)
	if had == "AUTO_DETECT" {
		had = compressionOf(source, content)
	}
	target, has, body := info.Name(), had, &counter{Reader: content}
	if t.AutoCompress && had == uncompressed {
		packed := gzipped(content)
		defer func() { _ = packed.Close() }() // closing a pipe can't fail
		target, has, body = target+".gz", "GZIP", &counter{Reader: packed}
	}
	outcome := func(status, message string) row {
		return row{new(info.Name()), &target, number(info.Size()), number(body.bytes.Load()), &had, &has, &status, &message}
	}
	if !t.Overwrite {
		var refusal *httpError
		if err := c.stream(ctx, http.MethodHead, c.link(t, target), "", nil, io.Discard); err == nil {
			return outcome("SKIPPED", "The stage has a file of that name; OVERWRITE = TRUE replaces it."), nil
		} else if !errors.As(err, &refusal) || refusal.status != http.StatusNotFound {
			return nil, err
		}
	}
	if err := c.stream(ctx, http.MethodPut, c.link(t, target), "", body, io.Discard); err != nil {
		return nil, err
	}
	return outcome("UPLOADED", ""), nil
}

func (c *client) get(ctx context.Context, folder string, t transfer) (*reply, error) {
	if len(t.Paths) == 0 {
		return nil, errors.New("no staged file matches; LIST shows what the stage holds")
	}
	if err := distinctNames(t.Paths); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	result := &reply{RowType: []column{{"file", "text"}, {"size", "fixed"}, {"status", "text"}, {"message", "text"}}}
	for _, staged := range t.Paths {
		size, err := c.download(ctx, c.link(t, staged), filepath.Join(folder, path.Base(staged)))
		if err != nil {
			return nil, fmt.Errorf("downloading %s: %w", staged, err)
		}
		result.RowSet = append(result.RowSet, row{new(path.Base(staged)), number(size), new("DOWNLOADED"), new("")})
	}
	return result, nil
}

// download leaves the target as it was unless all of the file arrives.
func (c *client) download(ctx context.Context, link, target string) (size int64, err error) {
	partial, err := os.Create(filepath.Join(filepath.Dir(target), ".firn-"+rand.Text()))
	if err != nil {
		return 0, err
	}
	if err = c.stream(ctx, http.MethodGet, link, "", nil, partial); err == nil {
		size, err = partial.Seek(0, io.SeekCurrent)
	}
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), target)
	}
	if err != nil {
		return 0, errors.Join(err, os.Remove(partial.Name()))
	}
	return size, nil
}

func (c *client) link(t transfer, name string) string {
	return c.base + "/" + t.StageInfo.Location + url.PathEscape(name)
}

// distinctNames refuses files that would replace each other, since a transfer keeps no folders.
func distinctNames(files []string) error {
	byName := map[string]string{}
	for _, file := range files {
		name := path.Base(file)
		if other, taken := byName[name]; taken {
			return fmt.Errorf("%s and %s have the same name; move one folder at a time", other, file)
		}
		byName[name] = file
	}
	return nil
}

const uncompressed = "NONE"

var compressions = []struct{ name, extension, magic string }{
	{"GZIP", ".gz", "\x1f\x8b"}, {"ZSTD", ".zst", "\x28\xb5\x2f\xfd"}, {"PARQUET", ".parquet", "PAR1\x15"}, {"ORC", ".orc", ""},
	{"BZ2", ".bz2", ""}, {"BROTLI", ".br", ""}, {"DEFLATE", ".deflate", ""}, {"RAW_DEFLATE", ".raw_deflate", ""},
}

func compressionOf(name string, content *bufio.Reader) string {
	head, _ := content.Peek(8) // a file that can't be read fails in its upload
	for _, c := range compressions {
		if strings.EqualFold(filepath.Ext(name), c.extension) || c.magic != "" && bytes.HasPrefix(head, []byte(c.magic)) {
			return c.name
		}
	}
	return uncompressed
}

func gzipped(content io.Reader) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		packer := gzip.NewWriter(w)
		_, err := io.Copy(packer, content)
		w.CloseWithError(errors.Join(err, packer.Close()))
	}()
	return r
}

// counter counts what the HTTP client reads, which it does in a goroutine of its own.
type counter struct {
	io.Reader
	bytes atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

func number(n int64) *string { return new(strconv.FormatInt(n, 10)) }
