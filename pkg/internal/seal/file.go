package seal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/firn-sql/firn/connectors/storage"
)

// File is the key in a file, which is made when the first secret is sealed. An empty path
// means firn/secret.key in the user's configuration folder. The file must not be in dataDir.
func File(path, dataDir string) Source {
	if path == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return Source{Read: func(bool) (string, error) { return "", fmt.Errorf("there is no folder for the secret key: %w", err) }}
		}
		path = filepath.Join(config, "firn", "secret.key")
	}
	return Source{Name: "the key in " + path, Read: func(create bool) (string, error) {
		if isInside(path, dataDir) {
			return "", fmt.Errorf("the key file %s is inside the data directory, where it would protect nothing", path)
		}
		text, err := os.ReadFile(path)
		if create && errors.Is(err, fs.ErrNotExist) {
			if err = createKey(path); err == nil {
				text, err = os.ReadFile(path)
			}
		}
		return strings.TrimSpace(string(text)), err
	}}
}

// isInside compares folders and not their names, so that a symbolic link does not hide one.
func isInside(path, dir string) bool {
	outer, statErr := os.Stat(dir)
	path, err := filepath.Abs(path)
	for ; statErr == nil && err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// createKey makes the key durable before anything is sealed with it. Linking a
// whole file into place means that servers which race all get the first one's key.
func createKey(path string) (err error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".key-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(file.Name())) }()
	_, err = file.WriteString(newKey() + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return storage.Sync(dir, ".")
}
