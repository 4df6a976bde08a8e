// Package history remembers the statements that a server has run. It is internal to Firn.
package history

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// The log forgets its oldest statements beyond capacity, and the end of a text beyond maxText bytes.
const (
	capacity = 10000
	maxText  = 16 << 10
)

// Entry is one statement.
type Entry struct {
	ID string
	// Known has the secrets that Text and Err may still hold, since a value can prove to be one later. Masked hides them.
	Known                                   *Known
	Text, Type, Tag                         string
	Session                                 int64
	User, Role, Database, Schema, Warehouse string
	// Ended is zero while the statement runs.
	Started, Ended time.Time
	Err            *sqlerr.Error
	Rows           int64
	Scanned
	// emitted may hold secrets, which Emitted masks.
	emitted string
}

// Masked returns the entry as it may be shown.
func (e Entry) Masked() Entry {
	e.Text, e.Err = e.Known.MaskStatement(e.ID, e.Text, e.Err)
	return e
}

// Scanned is how much of its Iceberg tables a statement read.
type Scanned struct {
	// Files is what was left of FilesTotal after pruning.
	Files, FilesTotal, Bytes int64
}

// Log is the latest statements. The zero Log is empty.
type Log struct {
	mu      sync.Mutex
	entries []*Entry
}

// Begin records a statement, and returns the function through which its entry is changed.
func (l *Log) Begin(entry Entry) (amend func(func(*Entry))) {
	entry.Text = clip(entry.Text)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries[max(0, len(l.entries)+1-capacity):], &entry)
	return func(change func(*Entry)) {
		l.mu.Lock()
		defer l.mu.Unlock()
		change(&entry)
	}
}

// Newest returns the entries that match, newest first.
func (l *Log) Newest(matches func(*Entry) bool) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []Entry
	for _, entry := range slices.Backward(l.entries) {
		if matches(entry) {
			found = append(found, *entry)
		}
	}
	return found
}

// Scrub masks for good the finished statements of a session, so that its secrets end with it.
func (l *Log) Scrub(session int64) {
	l.mu.Lock()
	entries := slices.Clone(l.entries)
	entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e.Session != session || e.Ended.IsZero() || e.Known.IsEmpty() })
	l.mu.Unlock()
	for _, entry := range entries {
		// Nothing else changes a finished entry, so other sessions need not wait for this.
		masked := entry.Masked()
		masked.Known, masked.emitted = nil, masked.Emitted()
		l.mu.Lock()
		*entry = masked
		l.mu.Unlock()
	}
}

// Running counts the statements that are running in a warehouse, but for one.
func (l *Log) Running(warehouse, except string) int {
	return len(l.Newest(func(e *Entry) bool { return e.Ended.IsZero() && e.Warehouse == warehouse && e.ID != except }))
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	// Cloning lets go of the rest of the text.
	return strings.Clone(strings.ToValidUTF8(text[:maxText], ""))
}
