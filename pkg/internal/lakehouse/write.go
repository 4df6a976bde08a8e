package lakehouse

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Dialect returns the kind of the table's catalog. It fails if the table may not be changed.
func (t *Table) Dialect() (catalog.Dialect, error) {
	a, err := t.writeAccess()
	if err != nil || a.client == nil {
		return catalog.Standard, t.Blame(err)
	}
	return a.client.Dialect(), nil
}

// Change begins a change to the table's rows, or carries on from an earlier one, which may be nil. Publish or Discard it.
func (t *Table) Change(earlier *iceberg.Change) (*iceberg.Change, error) {
	a, err := t.writeAccess()
	if err != nil {
		return nil, t.Blame(err)
	} else if earlier == nil {
		return t.house.reader.NewChange(a.store, t.Metadata), nil
	}
	change, err := earlier.Fork(t.Metadata)
	return change, t.Blame(err)
}

// Sink returns a place for the engine to write the table's new rows, and the way to empty it.
func (t *Table) Sink(ctx context.Context, fileBytes int64) (sink *iceberg.Sink, free func(), err error) {
	folder := filepath.Join(t.house.scratch, rand.Text())
	sink, err = t.NewSink(folder, fileBytes)
	return sink, func() { t.house.leftOver(ctx, os.RemoveAll(folder)) }, t.Blame(err)
}

// leftOver notes files that could not be deleted. Nothing refers to them, and some stores allow no deletes.
func (h *House) leftOver(ctx context.Context, err error) {
	if err != nil {
		querylog.In(ctx, h.log).Warn("unused files were left behind", "error", err)
	}
}

// Undo deletes the files of a statement that failed, and leaves those of the change that it carried on from.
func (h *House) Undo(ctx context.Context, change *iceberg.Change) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	h.leftOver(ctx, change.Undo(ctx))
}

// Changes are the uncommitted changes to some tables.
type Changes map[account.ID]*iceberg.Change

// Discard deletes the files of changes that will not be published.
func (h *House) Discard(ctx context.Context, changes Changes) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	for _, change := range changes {
		h.leftOver(ctx, change.Discard(ctx))
	}
}

// Publish is Commit for changes to rows. It leaves no unused files, unless the outcome is unknown.
func (h *House) Publish(ctx context.Context, changes Changes, queryID string, with func(*account.Tx) error) error {
	proposers := map[account.ID]iceberg.Proposer{}
	for id, change := range changes {
		proposers[id] = change.Propose
	}
	err := h.Commit(ctx, proposers, queryID, with)
	for _, change := range changes {
		h.conclude(ctx, change, err)
	}
	return err
}

// conclude deletes the files of a change that the outcome of its commit shows to be unused.
func (h *House) conclude(ctx context.Context, change *iceberg.Change, outcome error) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	switch {
	case outcome == nil:
		h.leftOver(ctx, change.Settle(ctx))
	case sqlerr.CommitUnknown.Is(outcome):
		change.Abandon()
	default:
		h.leftOver(ctx, change.Discard(ctx))
	}
}

// Expire removes old snapshots and deletes the files that only they used. It returns how many files went.
func (h *House) Expire(ctx context.Context, id account.ID, expiry *iceberg.Expiry, queryID string) (int, error) {
	if err := h.Commit(ctx, map[account.ID]iceberg.Proposer{id: expiry.Propose}, queryID, nil); err != nil {
		return 0, err
	}
	t, err := h.latest(id)
	if err != nil || t.sharesFiles() {
		return 0, err
	}
	a, err := t.writeAccess()
	if err != nil {
		return 0, t.Blame(err)
	}
	files, err := h.reader.Unreachable(ctx, a.store, expiry, t.Metadata)
	if err == nil {
		err = iceberg.DeleteFiles(ctx, a.store, files)
	}
	if err != nil {
		e := sqlerr.From(err)
		return 0, t.Blame(e.Code.New("%d snapshots have expired, but not all of their files were deleted. %s", len(expiry.Expired), e.Message))
	}
	return len(files), nil
}

// latest returns a table as the account has it now.
func (h *House) latest(id account.ID) (*Table, error) {
	objects := h.account.Catalog()
	object := objects.Live(id)
	if object == nil {
		return nil, errDropped
	}
	return h.Table(objects, object)
}

var errDropped = sqlerr.ObjectNotFound.New("An Iceberg table was dropped or replaced while it was being written to, so nothing was committed.")
