// Package stage keeps staged files, and reads and writes their formats. It is internal to Firn.
//
// Each format has one reader, in Go, which alone decides what a file means. Loads,
// queries of a stage, validation and schema inference all take their records from it.
package stage

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// File is a staged file. Its Path is a name and no more: "/" has no meaning to an Area.
type File struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	MD5      string    `json:"md5"`
	Modified time.Time `json:"modified"`
}

// Content is an open file.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Area holds the files of one stage.
type Area interface {
	// List returns in order the files whose paths start with prefix.
	List(ctx context.Context, prefix string) ([]File, error)
	// Open fails if the file is no longer the one that was listed.
	Open(ctx context.Context, file File) (Content, error)
	// Write adds or replaces files, each whole or not at all. Their content is in a local folder.
	Write(ctx context.Context, from string, files []NewFile) error
	Remove(ctx context.Context, path string) error
	// ID tells the area from all others.
	ID() string
}

// Location is the files of an Area whose paths start with Path.
type Location struct {
	Area
	Path string
	// Label comes before a file's path where a result names it.
	Label string
}

// Name returns a file as results name it.
func (l Location) Name(file File) string { return l.Label + file.Path }

// Under returns the location of a path that was written after l.
func (l Location) Under(path string) (Location, error) {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return l, sqlerr.InvalidStatement.New("The stage path '%s' must not contain '..'.", path)
	}
	if path = strings.TrimLeft(path, "/"); path != "" {
		l.Path = l.Folder() + path
	}
	return l, nil
}

// Folder returns Path as the start of the paths inside it.
func (l Location) Folder() string {
	if l.Path == "" || strings.HasSuffix(l.Path, "/") {
		return l.Path
	}
	return l.Path + "/"
}

// Matching returns the location's files, or if there is a pattern those whose whole name or path it matches.
func (l Location) Matching(ctx context.Context, pattern string) ([]File, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, sqlerr.RegexpInvalid.New("Invalid regular expression: '%s', %v", pattern, err)
	}
	files, err := l.List(ctx, l.Path)
	if err != nil || pattern == "" {
		return files, err
	}
	whole, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, sqlerr.RegexpInvalid.New("Invalid regular expression: '%s'", pattern)
	}
	return slices.DeleteFunc(files, func(f File) bool { return !whole.MatchString(l.Name(f)) && !whole.MatchString(f.Path) }), nil
}

// Named returns the files of a FILES option. One that does not exist has no MD5, and fails when it is read.
func (l Location) Named(ctx context.Context, names []string) ([]File, error) {
	listed, err := l.List(ctx, l.Path)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range names {
		at, err := l.Under(name)
		if err != nil {
			return nil, err
		}
		file := File{Path: at.Path}
		if i, found := slices.BinarySearchFunc(listed, file, comparePaths); found {
			file = listed[i]
		}
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files, nil
}

func comparePaths(a, b File) int { return strings.Compare(a.Path, b.Path) }

// SplitLocation divides "@name/path" into its name, which may have quoted parts, and its path.
func SplitLocation(text string) (name, path string) {
	quoted := false
	for i, c := range text {
		if quoted = quoted != (c == '"'); c == '/' && !quoted {
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}
