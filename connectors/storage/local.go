package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Folder is a Backend on the server's own disk. Nothing outside the folder can
// be reached through it, not even by a symbolic link.
type Folder struct {
	Path string
	// Scratch marks a folder that will not outlive the process, whose files need not be synced.
	Scratch bool
}

// within runs f on the folder, with the name that at has inside it.
func (d Folder) within(at Location, f func(root *os.Root, name string) error) error {
	if !(Location{Key: d.Path}).Contains(at) {
		return errors.New("it is outside the allowed folder")
	}
	root, err := os.OpenRoot(d.Path)
	if err == nil {
		err = errors.Join(f(root, path.Clean("./"+strings.TrimPrefix(at.Key, strings.TrimSuffix(d.Path, "/")))), root.Close())
	}
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errMissing
	case errors.As(err, &failure):
		return failure.Err
	}
	return err
}

// Read implements Backend.
func (d Folder) Read(_ context.Context, at Location, offset, length int64) (data []byte, err error) {
	err = d.within(at, func(root *os.Root, name string) error {
		info, err := root.Stat(name)
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return errors.New("it is not a regular file")
		case length == Whole && info.Size() > maxWholeFile:
			return errTooLarge
		case length == Whole:
			length = info.Size()
		case offset+length > info.Size():
			return errShort
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		data = make([]byte, length)
		_, err = io.ReadFull(io.NewSectionReader(file, offset, length), data)
		return errors.Join(err, file.Close())
	})
	return data, err
}

// Write implements Backend.
func (d Folder) Write(_ context.Context, at Location, data []byte) error {
	return d.within(at, func(root *os.Root, name string) error {
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, data, 0o644); err != nil || d.Scratch {
			return err
		}
		return syncPath(root, name)
	})
}

// Sync puts a file or folder within dir on disk, and the folders from dir to it, so that no commit that names it can outlast it.
func Sync(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(syncPath(root, name), root.Close())
}

// SyncTree is Sync for a folder with all that is in it.
func SyncTree(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	err = fs.WalkDir(root.FS(), name, func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return syncOne(root, name)
	})
	return errors.Join(cmp.Or(err, syncPath(root, path.Dir(name))), root.Close())
}

func syncOne(root *os.Root, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func syncPath(root *os.Root, name string) error {
	for ; ; name = path.Dir(name) {
		if err := syncOne(root, name); err != nil || name == "." {
			return err
		}
	}
}

// Delete implements Backend.
func (d Folder) Delete(_ context.Context, at Location) error {
	return d.within(at, (*os.Root).Remove)
}

// List implements Backend.
func (d Folder) List(_ context.Context, folder Location) (keys []string, err error) {
	err = d.within(folder, func(root *os.Root, name string) error {
		entries, err := fs.ReadDir(root.FS(), name)
		for _, entry := range entries {
			if !entry.IsDir() {
				keys = append(keys, folder.Join(entry.Name()).Key)
			}
		}
		return err
	})
	return keys, err
}
