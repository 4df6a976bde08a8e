// Package storage reads a table's files from S3 or a local folder, through a
// bounded disk cache. It is internal to Firn.
package storage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Whole, as a length, asks for all of a file.
const Whole = -1

// maxWholeFile bounds a file that is read into memory at once.
const maxWholeFile = 1 << 30

// Backend is a place that keeps files. Its errors are plain causes; Store words them for users.
type Backend interface {
	// Read returns length bytes from offset, or fewer where the file ends first.
	Read(ctx context.Context, at Location, offset, length int64) ([]byte, error)
	Write(ctx context.Context, at Location, data []byte) error
	Delete(ctx context.Context, at Location) error
	// List returns the keys of the files directly in a folder.
	List(ctx context.Context, folder Location) ([]string, error)
}

// Location is a file or folder: a key in an S3 bucket or, with no bucket, an absolute local path.
type Location struct {
	Bucket, Key string
}

var s3Schemes = []string{"s3", "s3a", "s3n", "s3compat", "s3gov", "s3china"}

// ParseLocation reads a location as Iceberg writes it, which is without URL escapes.
func ParseLocation(text string) (Location, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	var at Location
	switch {
	case strings.HasPrefix(text, "/"):
		at.Key = text
	case scheme == "file" && strings.HasPrefix(rest, "/") && (!strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "///")):
		at.Key = "/" + strings.TrimLeft(rest, "/")
	case slices.Contains(s3Schemes, scheme) && strings.HasPrefix(rest, "//"):
		if at.Bucket, at.Key, _ = strings.Cut(rest[2:], "/"); at.Bucket == "" {
			return at, sqlerr.StorageAccess.New("Location '%s' names no bucket.", text)
		} else if strings.Contains(at.Bucket, ":") && strings.Contains(rest, "@") {
			return Location{}, sqlerr.InvalidOptionValue.New("A location must not hold a key or a password.")
		}
	case scheme == "gs" || scheme == "gcs":
		return at, sqlerr.Unsupported(sqlerr.Pos{}, "Google Cloud Storage")
	case scheme == "azure" || strings.HasPrefix(scheme, "abfs") || strings.HasPrefix(scheme, "wasb"):
		return at, sqlerr.Unsupported(sqlerr.Pos{}, "Azure storage")
	default:
		return at, sqlerr.StorageAccess.New("Location '%s' is not an s3:// or file:/// location.", text)
	}
	if slices.Contains(strings.Split(at.Key, "/"), "..") {
		return at, sqlerr.StorageAccess.New("Location '%s' must not contain '..'.", text)
	}
	return at, nil
}

// IsLocal reports whether l is on the server's own disk.
func (l Location) IsLocal() bool { return l.Bucket == "" }

// Contains reports whether other is the folder l or lies under it.
func (l Location) Contains(other Location) bool {
	folder := strings.TrimSuffix(l.Key, "/")
	return l.Bucket == other.Bucket && (folder == "" || other.Key == folder || strings.HasPrefix(other.Key, folder+"/"))
}

// Join returns the location of a name inside the folder l.
func (l Location) Join(name string) Location { return Location{l.Bucket, path.Join(l.Key, name)} }

func (l Location) String() string {
	if l.IsLocal() {
		return "file://" + l.Key
	}
	return "s3://" + l.Bucket + "/" + l.Key
}

// Store is one table's right to read files.
type Store struct {
	Backend Backend
	// Scope names the right. Cached bytes are served only under the scope that fetched them.
	Scope string
	// Limits must each hold a location. With none, any in S3 may be asked for.
	Limits []Limit
	// Slots is shared with the stores of the same service, so that one which stalls holds up no other. If nil, the cache's own are used.
	Slots Slots
}

// Slots bound the fetches in flight, and so their memory.
type Slots chan struct{}

// NewSlots returns the slots of one service.
func NewSlots() Slots { return make(Slots, parallelFetches) }

// Limit confines a Store to some folders.
type Limit struct {
	// Owner names what sets the limit, such as "external volume V".
	Owner string
	Roots []Location
}

// Locate parses a location and checks that the store may read it.
func (s *Store) Locate(location string) (Location, error) {
	at, err := ParseLocation(location)
	if err != nil {
		return at, err
	}
	for _, limit := range s.Limits {
		if !slices.ContainsFunc(limit.Roots, func(root Location) bool { return root.Contains(at) }) {
			return at, sqlerr.StorageAccess.New("Location '%s' is outside %s.", location, limit.Owner)
		}
	}
	if _, local := s.Backend.(Folder); at.IsLocal() && !local {
		return at, sqlerr.StorageAccess.New("Location '%s' is a local file, which only a LOCAL external volume can open.", location)
	}
	return at, nil
}

// Read returns exactly length bytes of a file from offset, or the Whole file.
func (s *Store) Read(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	at, err := s.Locate(location)
	if err != nil {
		return nil, err
	}
	if offset < 0 || length < Whole || length > maxWholeFile {
		return nil, sqlerr.IcebergInvalid.New("File '%s' is corrupt: it has no %d bytes at offset %d.", location, length, offset)
	}
	data, err := s.Backend.Read(ctx, at, offset, length)
	if err == nil && length != Whole && int64(len(data)) != length {
		err = errShort
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, Failed(ctx, "read file", location, err)
	}
	return data, nil
}

var (
	errMissing  = errors.New("it does not exist")
	errShort    = errors.New("it is shorter than the table's metadata says")
	errTooLarge = fmt.Errorf("it is larger than %d bytes", maxWholeFile)
)
