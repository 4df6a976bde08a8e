package session

import (
	"context"
	"errors"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/intent"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// origin finds a location's area again after a restart, and holds no secret.
// It is zero for a temporary stage's own files, and for keys that are not stored: those of such a stage, or of a statement.
type origin struct {
	// Object is a named stage or a table, and User the owner of a user's stage.
	Object account.ID `json:"object,omitempty"`
	User   string     `json:"user,omitempty"`
	// URL is reached through the storage integration.
	URL         string     `json:"url,omitempty"`
	Integration account.ID `json:"integration,omitempty"`
}

// stageChange is the work of an unload or a REMOVE of several files.
type stageChange struct {
	stage.Batch
	Origin origin `json:"origin"`
	// area is the one that the statement found.
	area stage.Area
}

// settleFiles fails if an interrupted statement has yet to change some of a location's files.
func (st *statement) settleFiles(at stage.Location) error {
	return st.manager.Intents.Settle(st.ctx, func(intent *account.Intent) bool {
		return intent.Area == at.ID() && (strings.HasPrefix(intent.Prefix, at.Path) || strings.HasPrefix(at.Path, intent.Prefix))
	})
}

// changeFiles applies a batch, so that a crash cannot leave it half done. folder has its new files, which may overwrite others.
func (st *statement) changeFiles(at staged, batch stage.Batch, folder string, overwrite bool) error {
	// Work on files that cannot be listed could not be resumed.
	if batch.Len() < 2 || at.origin == (origin{}) || overwrite && batch.Survey(st.ctx, at.Area) != nil {
		return batch.Apply(st.ctx, at.Area, folder)
	}
	claims := account.Intent{QueryID: st.id, Area: at.ID(), Prefix: batch.Prefix()}
	err := st.manager.changeFiles(st.ctx, claims, &stageChange{batch, at.origin, at.Area}, folder)
	if batch.Writes == nil && sqlerr.StorageFailed.Is(err) {
		// A full disk has no room for the intent, and REMOVE is a way to make some.
		return batch.Apply(st.ctx, at.Area, folder)
	}
	return err
}

// applyStageChange leaves a statement that fails or is canceled where it stopped, as Snowflake does. Only one that the server's end stopped is resumed.
func (m *Manager) applyStageChange(ctx context.Context, a *intent.Attempt, change *stageChange) error {
	if !a.Resumed {
		err := change.Apply(ctx, change.area, a.Folder)
		a.Underway = errors.Is(context.Cause(ctx), wire.ErrStopped)
		return err
	}
	at, err := m.reopen(change.Origin)
	if err == nil && at.ID() != a.Area {
		err = sqlerr.StorageAccess.New("The stage has been given another URL.")
	}
	if err != nil {
		a.Underway = false
		return err
	}
	rest, err := change.Remaining(ctx, at.Area)
	if err != nil {
		return err
	}
	return rest.Apply(ctx, at.Area, a.Folder)
}

func (m *Manager) reopen(o origin) (staged, error) {
	catalog := m.Account.Catalog()
	switch object := catalog.Live(o.Object); {
	case o.URL != "":
		return m.externalLocation(catalog, &account.Stage{URL: o.URL, Integration: o.Integration})
	case o.User != "":
		return m.stageOfUser(o.User), nil
	case object != nil:
		return m.stageOf(catalog, object)
	}
	return staged{}, sqlerr.ObjectNotFound.New("The stage has been dropped.")
}
