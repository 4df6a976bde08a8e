package lakehouse

// How a commit is made.
//
// A managed table's catalog is the account. Its commits take the table's turn, write a
// metadata file, and move the pin; those of several tables move their pins in one account change.
//
// A remote commit is optimistic. Each attempt is a proposal, built on the latest version that
// is known and guarded by requirements on it, and a conflict leads to a new one. A proposal
// whose reply is lost stays open: its files are kept, and every later version of the table is
// searched for it, until one shows it or shows that it can no longer apply. All proposals
// for one change carry one snapshot id and exclude each other, so trying again cannot double it.
// Even a conflict is checked before files are deleted: a gateway that sends a call twice reports one.

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/querylog"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	// maxConflicts is how many races one commit may lose, and maxMishaps how many calls may go unanswered.
	maxConflicts   = 100
	maxMishaps     = 8
	firstPause     = 10 * time.Millisecond
	longestPause   = time.Second
	cleanupTimeout = 30 * time.Second
)

func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}

// BackOff waits before a commit that follows some failed ones, for a random and growing time.
func BackOff(ctx context.Context, failures int) {
	select {
	case <-time.After(rand.N(min(firstPause<<min(failures, 10), longestPause))):
	case <-ctx.Done():
	}
}

// Commit makes one commit to a remote table, or one to each of some managed tables at once.
// with, if set, runs in the account change that moves the pins, after they have moved.
func (h *House) Commit(ctx context.Context, proposers map[account.ID]iceberg.Proposer, queryID string, with func(*account.Tx) error) (err error) {
	var tables []*Table
	for _, id := range slices.Sorted(maps.Keys(proposers)) {
		lock := h.live(id).refreshing
		if err := lock.Take(ctx); err != nil {
			return err
		}
		defer lock.End()
		t, err := h.latest(id)
		if err != nil {
			return err
		} else if err := t.CheckDefaults(); err != nil {
			return t.Blame(err)
		} else if err := t.checkWhole(); err != nil {
			return err
		}
		tables = append(tables, t)
	}
	if t := tables[0]; !t.spec.Managed() {
		return t.commitAndPin(ctx, proposers[t.object.ID], queryID, with)
	}
	versions := make([]*Loaded, len(tables))
	for i, t := range tables {
		var end func(outcome error)
		if versions[i], end, err = t.storeManaged(ctx, proposers[t.object.ID]); err != nil {
			return t.Blame(err)
		}
		defer func() { end(err) }()
	}
	return h.pinAll(ctx, tables, versions, queryID, with)
}

func (t *Table) commitAndPin(ctx context.Context, propose iceberg.Proposer, queryID string, with func(*account.Tx) error) error {
	proposed := false
	loaded, err := t.commitRemote(ctx, func(ctx context.Context, store *storage.Store, latest *iceberg.Metadata) (*iceberg.Proposal, error) {
		proposal, err := propose(ctx, store, latest)
		proposed = proposal != nil
		return proposal, err
	})
	if err != nil {
		queryID, with = "", nil
	}
	failure := t.house.pinAll(ctx, []*Table{t}, []*Loaded{loaded}, queryID, with)
	if err == nil && !proposed {
		return failure
	} else if failure != nil {
		// The catalog's word stands, and the next refresh brings it in.
		querylog.In(ctx, t.house.log).Warn("a commit's outcome was not recorded", "table", t.name, "error", failure)
	}
	return t.Blame(err)
}

// pinAll moves each table to its version, unless that is nil.
func (h *House) pinAll(ctx context.Context, tables []*Table, versions []*Loaded, queryID string, with func(*account.Tx) error) error {
	return h.account.Update(context.WithoutCancel(ctx), func(tx *account.Tx) error {
		for i, t := range tables {
			object := tx.Live(t.object.ID)
			if object == nil {
				return errDropped
			} else if versions[i] != nil {
				object = object.Copy()
				h.Pin(tx, object, versions[i], queryID)
				if err := tx.Put(object); err != nil {
					return err
				}
			}
		}
		if with == nil {
			return nil
		}
		return with(tx)
	})
}

// storeManaged writes the next version of a managed table, or returns nil if that is the same.
// end must be told whether the version was pinned, and deletes what is then unused.
func (t *Table) storeManaged(ctx context.Context, propose iceberg.Proposer) (loaded *Loaded, end func(outcome error), err error) {
	a, err := t.writeAccess()
	if err != nil {
		return nil, nil, err
	}
	proposal, err := propose(ctx, a.store, t.Metadata)
	if err != nil || proposal == nil {
		return nil, func(error) {}, err
	}
	previous := cmp.Or(t.spec.Pin, &account.Pin{}).MetadataLocation
	version, err := proposal.Store(ctx, previous)
	end = func(outcome error) {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		if outcome != nil {
			t.house.leftOver(ctx, proposal.Discard(ctx))
		} else if version.Forgotten != nil && !t.sharesFiles() {
			t.house.leftOver(ctx, iceberg.DeleteFiles(ctx, a.store, version.Forgotten))
		}
	}
	if err == nil {
		loaded, err = t.loadedFrom(version.File, version.JSON, version.Metadata)
	}
	if err != nil {
		end(err)
	}
	return loaded, end, err
}

// loadedFrom returns a version that this server has just committed.
func (t *Table) loadedFrom(location string, text []byte, metadata *iceberg.Metadata) (_ *Loaded, err error) {
	pin := &account.Pin{UUID: metadata.UUID, MetadataLocation: location, Columns: t.columnsOf(metadata)}
	pin.Metadata, err = iceberg.Compress(text)
	return &Loaded{pin: pin, metadata: metadata, live: t.live}, err
}

func (t *Table) columnsOf(metadata *iceberg.Metadata) (columns []account.Column) {
	for _, c := range metadata.Columns(t.spec.KeepsCase()) {
		columns = append(columns, account.Column{
			ID: c.ID, Name: c.Name, Type: c.Type, NotNull: c.NotNull, Comment: c.Comment, Default: metadata.WriteDefault(c.ID),
		})
	}
	return columns
}

// remoteCommit is the state of one commit to a remote catalog.
type remoteCommit struct {
	// Table is a copy, which follows the versions that the commit comes to know.
	Table
	access
	propose iceberg.Proposer
	// newest is the latest of those versions, or nil.
	newest *Loaded
	open   []*iceberg.Proposal
	// beaten is the proposal that has just met a conflict, or nil.
	beaten *iceberg.Proposal
}

// commitRemote also returns the latest version that it saw, if it saw any, whether it succeeds or not.
func (t *Table) commitRemote(ctx context.Context, propose iceberg.Proposer) (*Loaded, error) {
	a, err := t.writeAccess()
	if err != nil {
		return nil, err
	}
	c := &remoteCommit{Table: *t, access: a, propose: propose}
	err = c.run(ctx)
	c.discardBeaten(ctx)
	if err != nil && len(c.open) > 0 {
		err = sqlerr.CommitUnknown.New("It is unknown whether the commit succeeded, so its files have been kept. "+
			"Refresh the table and look before running the statement again. %s", sqlerr.From(err).Message)
	}
	return c.newest, err
}

func (c *remoteCommit) run(ctx context.Context) error {
	conflicts, mishaps := 0, 0
	for {
		retry, err := c.attempt(ctx)
		if !retry {
			return err
		}
		if sqlerr.CommitConflict.Is(err) {
			conflicts++
		} else {
			mishaps++
		}
		for {
			BackOff(ctx, conflicts+mishaps)
			failure := c.reload(ctx)
			if failure == nil {
				break
			} else if mishaps++; mishaps >= maxMishaps || len(c.open) == 0 || ctx.Err() != nil {
				return failure
			}
		}
		landed, traced := c.trace(ctx)
		switch {
		case landed:
			return nil
		case !traced:
			return sqlerr.CommitUnknown.New("The table no longer has the history that would tell.")
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case (conflicts >= maxConflicts || mishaps >= maxMishaps) && len(c.open) > 0:
			return err
		case conflicts >= maxConflicts || mishaps >= maxMishaps:
			return sqlerr.CommitRefused.New("Other writers came first %d times, so this change was not committed.", conflicts+mishaps)
		}
	}
}

// attempt sends one proposal, and reports whether a later version of the table may allow another.
func (c *remoteCommit) attempt(ctx context.Context) (retry bool, err error) {
	proposal, err := c.propose(ctx, c.store, c.Metadata)
	if err != nil || proposal == nil {
		return false, err
	}
	base := c.spec.Pin.MetadataLocation
	// A call that was cut short would leave the outcome open, so it is left to its own time limit.
	reply, err := c.client.Commit(context.WithoutCancel(ctx), c.remoteName(), catalog.Change{Request: proposal.Request(), Base: base, Store: storing(proposal, base)})
	if err == nil {
		if err = c.accept(reply); err == nil {
			return false, nil
		}
		err = sqlerr.CommitUnknown.New("The catalog's reply cannot be read. %s", sqlerr.From(err).Message)
	}
	if sqlerr.CommitUnknown.Is(err) {
		c.open = append(c.open, proposal)
		return true, err
	}
	if sqlerr.CommitConflict.Is(err) {
		c.beaten = proposal
		return true, err
	}
	c.discard(ctx, proposal)
	// A refusal may be that of an open proposal's double.
	return len(c.open) > 0, err
}

func storing(proposal *iceberg.Proposal, previous string) func(context.Context) (*catalog.Stored, error) {
	return func(ctx context.Context) (*catalog.Stored, error) {
		v, err := proposal.Store(ctx, previous)
		if err != nil {
			return nil, err
		}
		return &catalog.Stored{MetadataLocation: v.File, Location: v.Location, Metadata: v.JSON, Columns: v.HiveColumns()}, nil
	}
}

func (c *remoteCommit) accept(reply *catalog.Table) error {
	metadata, err := iceberg.ParseMetadata(reply.Metadata)
	if err != nil {
		return err
	}
	loaded, err := c.loadedFrom(reply.MetadataLocation, reply.Metadata, metadata)
	if err == nil {
		c.follow(loaded)
	}
	return err
}

func (c *remoteCommit) follow(loaded *Loaded) {
	spec := *c.spec
	spec.Pin = loaded.pin
	c.spec, c.Metadata, c.newest = &spec, loaded.metadata, loaded
}

// reload fetches the latest version. It outlasts a cancellation if there is an outcome to find.
func (c *remoteCommit) reload(ctx context.Context) error {
	if len(c.open) > 0 {
		var cancel context.CancelFunc
		ctx, cancel = cleanupContext(ctx)
		defer cancel()
	}
	loaded, err := c.load(ctx, "")
	if loaded != nil {
		c.follow(loaded)
	}
	return err
}

// trace looks for the open proposals in the latest version, and closes those that can no longer apply.
func (c *remoteCommit) trace(ctx context.Context) (landed, traced bool) {
	if c.beaten != nil && c.beaten.OutcomeIn(c.Metadata) == iceberg.Landed {
		c.open, c.beaten = append(c.open, c.beaten), nil
	}
	c.discardBeaten(ctx)
	outcomes := map[iceberg.Outcome]bool{}
	c.open = slices.DeleteFunc(c.open, func(proposal *iceberg.Proposal) bool {
		outcome := proposal.OutcomeIn(c.Metadata)
		if outcomes[outcome] = true; outcome == iceberg.Lost {
			c.discard(ctx, proposal)
		}
		return outcome == iceberg.Lost
	})
	return outcomes[iceberg.Landed], !outcomes[iceberg.Untraceable]
}

func (c *remoteCommit) discardBeaten(ctx context.Context) {
	if c.beaten != nil {
		c.discard(ctx, c.beaten)
		c.beaten = nil
	}
}

func (c *remoteCommit) discard(ctx context.Context, proposal *iceberg.Proposal) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	c.house.leftOver(ctx, proposal.Discard(ctx))
}
