package stage

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
)

// Batch is what one statement does to the files of an Area.
type Batch struct {
	Writes  []NewFile `json:"writes,omitempty"`
	Removes []File    `json:"removes,omitempty"`
}

// NewFile is a file to add or replace. Its content is in a local folder, under its Number.
type NewFile struct {
	Path   string `json:"path"`
	Number int    `json:"number"`
	// Over is the file that it replaces, if any, once Survey has looked.
	Over File `json:"over,omitzero"`
}

func (f NewFile) in(folder string) string { return filepath.Join(folder, strconv.Itoa(f.Number)) }

// Len counts the files.
func (b Batch) Len() int { return len(b.Writes) + len(b.Removes) }

// Apply makes the changes. folder has the new files' content.
func (b Batch) Apply(ctx context.Context, area Area, folder string) error {
	if err := area.Write(ctx, folder, b.Writes); err != nil {
		return err
	}
	for _, file := range b.Removes {
		if err := area.Remove(ctx, file.Path); err != nil {
			return err
		}
	}
	return nil
}

// Prefix returns what all of the paths start with. There must be some.
func (b Batch) Prefix() string {
	var paths []string
	for _, file := range b.Writes {
		paths = append(paths, file.Path)
	}
	for _, file := range b.Removes {
		paths = append(paths, file.Path)
	}
	return commonPrefix(slices.Min(paths), slices.Max(paths))
}

func (b Batch) listed(ctx context.Context, area Area) (map[string]File, error) {
	files, err := area.List(ctx, b.Prefix())
	byPath := map[string]File{}
	for _, file := range files {
		byPath[file.Path] = file
	}
	return byPath, err
}

// Survey notes the files that the writes will replace.
func (b Batch) Survey(ctx context.Context, area Area) error {
	now, err := b.listed(ctx, area)
	for i, file := range b.Writes {
		b.Writes[i].Over = now[file.Path]
	}
	return err
}

// Remaining returns what is left of a batch that was interrupted: the paths that neither it nor anyone else has changed since.
func (b Batch) Remaining(ctx context.Context, area Area) (Batch, error) {
	now, err := b.listed(ctx, area)
	changed := func(path string, then File) bool {
		return now[path].MD5 != then.MD5 || !now[path].Modified.Equal(then.Modified)
	}
	b.Writes = slices.DeleteFunc(b.Writes, func(file NewFile) bool { return changed(file.Path, file.Over) })
	b.Removes = slices.DeleteFunc(b.Removes, func(file File) bool { return changed(file.Path, file) })
	return b, err
}

// commonPrefix never ends inside a character.
func commonPrefix(a, b string) string {
	for i, c := range a {
		if end := i + len(string(c)); end > len(a) || end > len(b) || a[i:end] != b[i:end] {
			return a[:i]
		}
	}
	return a
}
