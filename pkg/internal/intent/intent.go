// Package intent finishes the statements that no one commit can hold, because they take
// several steps in an external catalog or among a stage's files. It is internal to Firn.
//
// Such a statement first stores an intent in the account: all that it takes to do the work,
// with any files in a folder of its own. The change that records the outcome removes it. One
// that is left, by a crash or by a service that stopped answering, is resumed until it has been
// completed or undone. So a resumed attempt must look at what is there before it takes a step.
package intent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/refresh"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	// startWait is how long a service that is down may hold up the server's start.
	startWait     = 3 * time.Second
	retryInterval = 2 * time.Second
)

// Config is what a Journal works with.
type Config struct {
	Account *account.Account
	// Dir holds the intents' folders. It is on the same file system as the folders that they are given.
	Dir string
	// Durable syncs those to disk.
	Durable bool
	Log     *slog.Logger
}

// Journal runs intents, and resumes those that are left. It is safe for concurrent use.
type Journal struct {
	Config
	resumers  map[string]func(context.Context, *Attempt) error
	scheduler *refresh.Scheduler[account.ID]

	mu sync.Mutex
	// left has a lock for each intent that no statement is running.
	left map[account.ID]turn.Turn
}

// Open returns a Journal, which must be closed. Call Define for every action, and then Resume.
func Open(config Config) (*Journal, error) {
	j := &Journal{Config: config, resumers: map[string]func(context.Context, *Attempt) error{}, left: map[account.ID]turn.Turn{}}
	j.scheduler = refresh.New(1, func(id account.ID, err error) { j.warn("an interrupted statement is still unfinished", id, err) })
	for _, object := range j.Account.Catalog().All(account.IntentKind) {
		j.left[object.ID] = turn.New()
	}
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(j.Dir)
	for _, folder := range folders {
		if id, _ := strconv.ParseInt(folder.Name(), 10, 64); j.left[account.ID(id)] == nil {
			err = errors.Join(err, os.RemoveAll(filepath.Join(j.Dir, folder.Name())))
		}
	}
	return j, err
}

// Close stops resuming intents.
func (j *Journal) Close() { j.scheduler.Close() }

func (j *Journal) warn(message string, id account.ID, err error) {
	if object := j.Account.Catalog().Get(id); object != nil {
		j.Log.Warn(message, "query_id", object.Spec.(*account.Intent).QueryID, "error", err)
	}
}

// Attempt is one try at an intent's work.
type Attempt struct {
	*account.Intent
	// Since is when the statement stored the intent.
	Since time.Time
	// Folder has the files that it was given.
	Folder string
	// Resumed is set unless this is the statement's own attempt.
	Resumed bool
	// Underway says that a failure leaves the work half done, and the intent for later.
	// It starts as Resumed, and the work keeps it true to the facts.
	Underway bool

	id      account.ID
	account *account.Account
}

// End removes the intent, in one change with what record does. record may be nil.
func (a *Attempt) End(ctx context.Context, record func(*account.Tx) error) error {
	return a.account.Update(context.WithoutCancel(ctx), func(tx *account.Tx) error {
		if a.EndIn(tx); record == nil {
			return nil
		}
		return record(tx)
	})
}

// EndIn is End as part of another change.
func (a *Attempt) EndIn(tx *account.Tx) {
	if object := tx.Get(a.id); object != nil {
		tx.Purge(object)
	}
}

// Action stores an intent to do some work, and makes the first attempt. It takes over folder, which may be empty.
type Action[W any] func(ctx context.Context, intent account.Intent, work *W, folder string) error

// Define returns the Action that do carries out. Its name, and W as JSON, are part of the data directory's format.
func Define[W any](j *Journal, name string, do func(context.Context, *Attempt, *W) error) Action[W] {
	j.resumers[name] = func(ctx context.Context, a *Attempt) error {
		work := new(W)
		if err := json.Unmarshal(a.Work, work); err != nil {
			return err
		}
		return do(ctx, a, work)
	}
	return func(ctx context.Context, intent account.Intent, work *W, folder string) (err error) {
		intent.Action = name
		if intent.Work, err = json.Marshal(work); err != nil {
			return err
		}
		a, err := j.store(ctx, &intent, folder)
		if err != nil {
			return err
		}
		ended, err := j.try(ctx, a, func(ctx context.Context, a *Attempt) error { return do(ctx, a, work) })
		if ended {
			return err
		}
		j.reschedule(func() { j.left[a.id] = turn.New() })
		return sqlerr.CommitUnknown.New("The statement was interrupted, and the server will go on trying to complete it or undo it. "+
			"Look before running it again. %s", sqlerr.From(err).Message)
	}
}

func (j *Journal) attemptAt(object *account.Object) *Attempt {
	return &Attempt{
		Intent: object.Spec.(*account.Intent), Since: object.Created, Folder: filepath.Join(j.Dir, object.Name),
		id: object.ID, account: j.Account,
	}
}

func (j *Journal) store(ctx context.Context, intent *account.Intent, folder string) (*Attempt, error) {
	object := j.Account.NewIntent(intent)
	kept := filepath.Join(j.Dir, object.Name)
	err := j.keep(folder, kept)
	if err == nil {
		err = j.Account.Update(ctx, func(tx *account.Tx) error { return tx.Create(object) })
	}
	if err != nil {
		_ = os.RemoveAll(kept) // Open clears what remains
		return nil, err
	}
	return j.attemptAt(object), nil
}

// keep moves a folder, if there is one, to where it outlasts a crash.
func (j *Journal) keep(folder, kept string) error {
	err := os.Rename(folder, kept)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && j.Durable {
		err = storage.SyncTree(j.Dir, filepath.Base(kept))
	}
	if err != nil {
		return sqlerr.StorageFailed.New("The server could not keep the statement's files: %v.", cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// try makes an attempt, and reports whether that was the end of the intent.
func (j *Journal) try(ctx context.Context, a *Attempt, do func(context.Context, *Attempt) error) (ended bool, err error) {
	if err = sqlerr.Contain(func() error { return do(ctx, a) }); err != nil && a.Underway {
		return false, err
	} else if failure := a.End(ctx, nil); failure != nil {
		return false, cmp.Or(err, failure)
	}
	_ = os.RemoveAll(a.Folder) // Open clears what remains
	return true, err
}

// Resume starts on the intents that an earlier process left, and gives them a moment to end.
func (j *Journal) Resume(ctx context.Context) {
	j.reschedule(func() {})
	for timeout := time.After(startWait); ; {
		changed := j.Account.Changed()
		if j.Account.Catalog().All(account.IntentKind) == nil {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			return
		case <-ctx.Done():
			return
		}
	}
}

// reschedule changes left, and has the scheduler follow.
func (j *Journal) reschedule(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	jobs := map[account.ID]refresh.Job{}
	for id := range j.left {
		run := func(ctx context.Context) error { return j.resume(ctx, id) }
		jobs[id] = refresh.Job{Interval: retryInterval, Pool: int64(id), Immediate: true, Run: run}
	}
	j.scheduler.Set(jobs)
}

// Settle resumes the intents that are left and match, so that a statement comes after them. It fails if one of them does not end.
func (j *Journal) Settle(ctx context.Context, matches func(*account.Intent) bool) error {
	for _, object := range j.Account.Catalog().All(account.IntentKind) {
		if intent := object.Spec.(*account.Intent); !matches(intent) {
			continue
		} else if err := j.resume(ctx, object.ID); err != nil {
			return sqlerr.From(err).Prefixed("Statement " + intent.QueryID + " was interrupted there, and cannot be finished yet. ")
		}
	}
	return nil
}

// resume makes another attempt at an intent if it is left, and fails if it still is.
func (j *Journal) resume(ctx context.Context, id account.ID) error {
	j.mu.Lock()
	lock := j.left[id]
	j.mu.Unlock()
	if lock == nil {
		return nil
	}
	if err := lock.Take(ctx); err != nil {
		return err
	}
	defer lock.End()
	if object := j.Account.Catalog().Get(id); object != nil {
		a := j.attemptAt(object)
		a.Resumed, a.Underway = true, true
		do := j.resumers[a.Action]
		if do == nil {
			return fmt.Errorf("this version of Firn does not know the action %q", a.Action)
		}
		if ended, err := j.try(ctx, a, do); !ended {
			return err
		} else if err != nil {
			j.Log.Warn("an interrupted statement was given up", "query_id", a.QueryID, "error", err)
		} else {
			j.Log.Info("an interrupted statement was settled", "query_id", a.QueryID)
		}
	}
	j.reschedule(func() { delete(j.left, id) })
	return nil
}
