package account

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// FormatVersion numbers the layout of a data directory and of all that it stores.
const FormatVersion = 1

// Directory is a data directory that this process alone is using.
type Directory struct {
	Path string
	lock *flock.Flock
}

// OpenDirectory creates or claims a data directory. It refuses one that another
// process has claimed, or that a newer Firn wrote.
func OpenDirectory(path string) (*Directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Tables are not encrypted, so only the owner may look inside.
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data directory: %w", err)
	}
	if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
		_ = os.Chmod(path, 0o700) // a mounted volume may belong to someone else, who then decides
	}
	lock := flock.New(filepath.Join(path, "LOCK"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking the data directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data directory %s is in use by another Firn process", path)
	}
	if err := checkFormat(path); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Directory{Path: path, lock: lock}, nil
}

func checkFormat(dir string) error {
	file := filepath.Join(dir, "FORMAT")
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return os.WriteFile(file, fmt.Appendf(nil, "%d\n", FormatVersion), 0o600)
	}
	if err != nil {
		return err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("%s does not hold a format version: is %s a Firn data directory?", file, dir)
	}
	if version > FormatVersion {
		return fmt.Errorf("the data directory %s has format %d, and this Firn reads formats up to %d: use a newer Firn",
			dir, version, FormatVersion)
	}
	return nil
}

// Close lets another process claim the directory.
func (d *Directory) Close() error { return d.lock.Close() }
