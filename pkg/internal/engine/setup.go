package engine

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	duck "github.com/duckdb/duckdb-go-bindings"
)

func (e *Engine) openDatabase(config Config) error {
	options := map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"temp_directory":               config.SpillDir,
		// Cached Parquet files are sparse and get filled in: a remembered hole would be read as data.
		"enable_external_file_cache": "false",
		// In DuckDB 2.0.1 this fails on some outer joins that are tested for NULL.
		"disabled_optimizers": "outer_join_simplification",
	}
	if config.MemoryLimit > 0 {
		options["memory_limit"] = fmt.Sprintf("%dB", config.MemoryLimit)
	}
	var settings duck.Config
	if duck.CreateConfig(&settings) == duck.StateError {
		return errors.New("out of memory")
	}
	defer duck.DestroyConfig(&settings)
	for name, option := range options {
		if duck.SetConfig(settings, name, option) == duck.StateError {
			return fmt.Errorf("cannot set %s to %q", name, option)
		}
	}
	var message string
	if duck.OpenExt(config.File, &e.db, settings, &message) == duck.StateError {
		return errors.New(message)
	}
	return nil
}

// setUp registers Firn's functions, then confines the database to folders.
func (c *connection) setUp(folders []string) error {
	quoted := make([]string, len(folders))
	for i, folder := range folders {
		path, err := filepath.Abs(folder)
		if err != nil {
			return err
		}
		quoted[i] = "'" + strings.ReplaceAll(path, "'", "''") + "'"
	}
	if err := errors.Join(registerKernelFunctions(c.handle), registerFeedFunction(c.handle)); err != nil {
		return err
	}
	// DuckDB takes this limit with the other options, and then ignores it.
	if limit := c.engine.config.SpillLimit; limit > 0 {
		if _, err := c.exec(fmt.Sprintf("SET max_temp_directory_size = '%dB'", limit)); err != nil {
			return err
		}
	}
	_, err := c.exec("SET GLOBAL TimeZone = 'UTC'; SET allowed_directories = [" + strings.Join(quoted, ", ") +
		"]::VARCHAR[]; SET enable_external_access = false")
	return err
}
