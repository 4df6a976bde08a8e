package stage

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Store keeps the files of internal stages, in a folder for each.
//
// A file is stored under the hash of its path, so no path can lead anywhere else,
// and "a" and "a/b" can both exist. Its content is followed by its File as JSON and
// the length of that, so that one rename publishes both.
type Store struct {
	dir string
	// key signs grants, so none outlives the process.
	key []byte
}

// incoming is the folder of the files that are still being written.
const incoming = "incoming"

// OpenStore returns the store in a folder, less any file that an earlier process left unfinished.
func OpenStore(dir string) (*Store, error) {
	if err := os.RemoveAll(filepath.Join(dir, incoming)); err != nil {
		return nil, err
	}
	return &Store{dir: dir, key: []byte(rand.Text())}, os.MkdirAll(filepath.Join(dir, incoming), 0o700)
}

// Of returns the area of a named stage or a table.
func (s *Store) Of(object int64) Area { return folder{s, strconv.FormatInt(object, 10)} }

// OfUser returns the area of a user's stage.
func (s *Store) OfUser(name string) Area { return folder{s, "user-" + hashed(name)} }

// Sweep deletes the files of the stages and tables that no longer exist.
func (s *Store) Sweep(exists func(object int64) bool) error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if object, notID := strconv.ParseInt(entry.Name(), 10, 64); notID == nil && !exists(object) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	return err
}

// scratch returns a new folder, and the function that deletes it.
func (s *Store) scratch() (string, func(), error) {
	dir, err := os.MkdirTemp(filepath.Join(s.dir, incoming), "")
	if err != nil {
		return "", nil, diskFailure(err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil // OpenStore clears what remains
}

func hashed(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:])
}

// diskFailure keeps the server's own paths out of a message.
func diskFailure(err error) error {
	var onPath *fs.PathError
	var onLink *os.LinkError
	switch {
	case errors.As(err, &onPath):
		err = onPath.Err
	case errors.As(err, &onLink):
		err = onLink.Err
	default:
		return err
	}
	return sqlerr.StorageFailed.New("The server could not read or write a staged file: %v.", err)
}

// folder is the Area of an internal stage.
type folder struct {
	*Store
	id string
}

func (f folder) ID() string { return f.id }

func (f folder) place(path string) string { return filepath.Join(f.dir, f.id, hashed(path)) }

func openStored(name string) (*os.File, File, error) {
	stored, err := os.Open(name)
	if err != nil {
		return nil, File{}, err
	}
	file, err := readTrailer(stored)
	if err != nil {
		return nil, File{}, errors.Join(err, stored.Close())
	}
	return stored, file, nil
}

func readTrailer(stored *os.File) (file File, err error) {
	var length [2]byte
	end, err := stored.Seek(-int64(len(length)), io.SeekEnd)
	if err == nil {
		_, err = io.ReadFull(stored, length[:])
	}
	if err != nil {
		return file, err
	}
	trailer := make([]byte, binary.BigEndian.Uint16(length[:]))
	if _, err := stored.ReadAt(trailer, end-int64(len(trailer))); err != nil {
		return file, err
	}
	return file, json.Unmarshal(trailer, &file)
}

func (f folder) List(ctx context.Context, prefix string) ([]File, error) {
	entries, err := os.ReadDir(filepath.Join(f.dir, f.id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, diskFailure(err)
	}
	var files []File
	for _, entry := range entries {
		stored, file, err := openStored(filepath.Join(f.dir, f.id, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil {
			err = errors.Join(stored.Close(), ctx.Err())
		}
		if err != nil {
			return nil, diskFailure(err)
		}
		if strings.HasPrefix(file.Path, prefix) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, comparePaths)
	return files, nil
}

func (f folder) Open(_ context.Context, file File) (Content, error) {
	stored, found, err := openStored(f.place(file.Path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errMissing(file.Path)
	case err != nil:
		return nil, diskFailure(err)
	case found.MD5 != file.MD5:
		return nil, errors.Join(sqlerr.StorageAccess.New("Cannot read file '%s': it was replaced while the statement ran.", file.Path), stored.Close())
	}
	return stored, nil
}

func errMissing(name string) *sqlerr.Error {
	return sqlerr.StagedFileMissing.New("Remote file '%s' was not found. There are several potential causes. "+
		"The file might not exist. The required credentials may be missing or invalid.", name)
}

// maxPath is the longest path, in bytes, as in S3.
const maxPath = 1024

// Write shows no file until it has had room for all.
func (f folder) Write(_ context.Context, from string, files []NewFile) error {
	if len(files) == 0 {
		return nil
	}
	scratch, discard, err := f.scratch()
	if err != nil {
		return err
	}
	defer discard()
	for _, file := range files {
		content, err := os.Open(file.in(from))
		if err != nil {
			return diskFailure(err)
		}
		_, err = f.prepare(file.in(scratch), file.Path, content)
		if err := cmp.Or(err, content.Close()); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := os.Rename(file.in(scratch), f.place(file.Path)); err != nil {
			return diskFailure(err)
		}
	}
	return f.sync()
}

var errTaken = errors.New("another file has that name")

// write fails with errTaken if it may not replace a file, and there is one with other content.
func (f folder) write(path string, content io.Reader, replace bool) error {
	scratch, discard, err := f.scratch()
	if err != nil {
		return err
	}
	defer discard()
	prepared := filepath.Join(scratch, "file")
	file, err := f.prepare(prepared, path, content)
	if err != nil {
		return err
	}
	if !replace {
		if rival, taken, err := openStored(f.place(path)); err == nil && taken.MD5 == file.MD5 {
			return diskFailure(rival.Close())
		} else if err == nil {
			return errors.Join(errTaken, rival.Close())
		}
	}
	if err := os.Rename(prepared, f.place(path)); err != nil {
		return diskFailure(err)
	}
	return f.sync()
}

// prepare writes a file in its stored form under a local name, so that only a rename is left to do.
func (f folder) prepare(name, path string, content io.Reader) (file File, err error) {
	if len(path) > maxPath {
		return file, sqlerr.InvalidArgument.New("A staged file's path may have at most %d bytes.", maxPath)
	}
	stored, err := createPrivate(name)
	if err != nil {
		return file, diskFailure(err)
	}
	sum := md5.New()
	size, err := io.Copy(io.MultiWriter(stored, sum), content)
	if err != nil {
		return file, diskFailure(errors.Join(err, stored.Close()))
	}
	file = File{Path: path, Size: size, MD5: hex.EncodeToString(sum.Sum(nil)), Modified: time.Now().UTC().Truncate(time.Second)}
	trailer, err := json.Marshal(file)
	if err == nil {
		_, err = stored.Write(binary.BigEndian.AppendUint16(trailer, uint16(len(trailer))))
	}
	return file, diskFailure(errors.Join(err, stored.Sync(), stored.Close(), os.MkdirAll(filepath.Join(f.dir, f.id), 0o700)))
}

func createPrivate(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// sync puts the folder's names on disk, and its own.
func (f folder) sync() error { return diskFailure(storage.Sync(f.dir, f.id)) }

func (f folder) Remove(_ context.Context, path string) error {
	if err := os.Remove(f.place(path)); err == nil {
		return f.sync()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return diskFailure(err)
	}
	return nil
}
