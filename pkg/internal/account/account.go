package account

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Account holds the current Catalog and serializes changes to it.
type Account struct {
	store   *engine.Engine
	secrets Secrets
	writing sync.Mutex
	changed chan struct{} // guarded by writing
	current atomic.Pointer[Catalog]
	lastID  atomic.Int64
	// cursors maps the ID of each sequence in use to its *cursor.
	cursors sync.Map
	// written maps the ID of each table that DML has changed to the time.Time at which it last did.
	written sync.Map
}

// selfID is the ID of the object that stands for the account.
const selfID ID = 1

// selfKind is the kind of Catalog.Self.
var selfKind = register(&Kind{Name: "ACCOUNT", Level: InAccount})

const createStorage = `CREATE TABLE IF NOT EXISTS firn_catalog (id BIGINT PRIMARY KEY, kind VARCHAR NOT NULL, body VARCHAR NOT NULL)`

var recordTypes = []types.Type{types.NumberOf(18, 0), types.Of(types.Varchar), types.Of(types.Varchar)}

// counterKind marks the row, with id 0, whose body is the last ID given out.
const counterKind = "LAST ID"

// Open reads the catalog from the engine's database, which may be new. Temporary objects that
// an earlier process left behind are purged.
func Open(ctx context.Context, store *engine.Engine, secrets Secrets) (*Account, error) {
	rows, err := readRecords(ctx, store)
	if err != nil {
		return nil, fmt.Errorf("reading the catalog: %w", err)
	}
	secrets.unsealed = map[string]bool{}
	a, catalog := &Account{store: store, secrets: secrets}, newCatalog()
	a.lastID.Store(int64(selfID))
	var rewritten []*Object
	for _, row := range rows {
		object, err := a.load(row[0].(string), row[1].(string))
		if err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", err)
		} else if object == nil {
			continue
		}
		if exposed, err := secrets.unseal(object); exposed || err != nil && secrets.Forget {
			rewritten = append(rewritten, object)
		} else if err != nil {
			return nil, fmt.Errorf("cannot open a secret of %s %s: %w. Give its key with --secret-key-file or FIRN_SECRET_KEY; "+
				"if that is lost, --forget-secrets erases the secrets and keeps all else", object.Kind.Name, Spell(object.Name), err)
		}
		catalog.put(object)
		a.lastID.Store(max(a.lastID.Load(), int64(object.ID)))
	}
	a.current.Store(catalog)
	return a, a.Update(ctx, func(tx *Tx) error {
		for _, object := range rewritten {
			tx.store(object)
		}
		tx.PurgeWhere((*Object).IsTemporary)
		if tx.Self() != nil {
			return nil
		}
		return tx.Create(&Object{ID: selfID, Kind: selfKind, Name: "FIRN"})
	})
}

// readRecords returns the stored catalog. A database that is not durable has none,
// since nothing would ever read it.
func readRecords(ctx context.Context, store *engine.Engine) ([][]value.Value, error) {
	if !store.Durable() {
		return nil, nil
	}
	if _, err := store.Exec(ctx, &duckdb.Statement{SQL: createStorage}); err != nil {
		return nil, err
	}
	return store.Rows(ctx, &duckdb.Statement{SQL: "SELECT kind, body FROM firn_catalog"}, recordTypes[1:])
}

// load reads one record. That of the counter gives no object.
func (a *Account) load(kind, body string) (*Object, error) {
	if kind == counterKind {
		last, err := strconv.ParseInt(body, 10, 64)
		a.lastID.Store(max(a.lastID.Load(), last))
		return nil, err
	}
	object := &Object{Kind: kinds[kind]}
	if object.Kind == nil {
		return nil, fmt.Errorf("it holds a %s, which this version of Firn does not know", kind)
	}
	if object.Kind.NewSpec != nil {
		object.Spec = object.Kind.NewSpec()
	}
	if err := json.Unmarshal([]byte(body), object); err != nil {
		return nil, fmt.Errorf("a %s is damaged: %w", kind, err)
	}
	return object, nil
}

// Ping fails if the stored catalog cannot be read.
func (a *Account) Ping(ctx context.Context) error {
	probe := "SELECT 0"
	if a.store.Durable() {
		probe = "SELECT id FROM firn_catalog WHERE id = 0"
	}
	_, err := a.store.Rows(ctx, &duckdb.Statement{SQL: probe}, recordTypes[:1])
	return err
}

// Catalog returns the latest catalog.
func (a *Account) Catalog() *Catalog { return a.current.Load() }

// Changed returns a channel that is closed at the next change.
func (a *Account) Changed() <-chan struct{} {
	a.writing.Lock()
	defer a.writing.Unlock()
	if a.changed == nil {
		a.changed = make(chan struct{})
	}
	return a.changed
}

// Settled is Catalog after any change that is being stored, whose effect on storage may already show.
func (a *Account) Settled() *Catalog {
	a.writing.Lock()
	defer a.writing.Unlock()
	return a.Catalog()
}

// NewID returns an ID that no object has, for data that is written before its object is created.
func (a *Account) NewID() ID { return ID(a.lastID.Add(1)) }

// Update makes the change that change describes, or if anything fails, none of it.
// Other updates wait for change, so it must not wait for a lock or a network.
func (a *Account) Update(ctx context.Context, change func(*Tx) error) error {
	tx, err := a.commit(ctx, change)
	if err != nil {
		return err
	}
	for _, committed := range tx.committed {
		committed()
	}
	return nil
}

func (a *Account) commit(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	a.writing.Lock()
	defer a.writing.Unlock()
	tx := a.begin()
	if err := change(tx); err != nil {
		return nil, err
	}
	if len(tx.changed) == 0 && len(tx.statements) == 0 {
		return tx, nil
	}
	if err := a.save(ctx, tx); err != nil {
		return nil, err
	}
	a.publish(tx)
	return tx, nil
}

// begin needs the lock writing, and so does publish.
func (a *Account) begin() *Tx {
	return &Tx{Catalog: a.Catalog().fork(), Now: time.Now().UTC(), account: a, changed: map[ID]bool{}}
}

func (a *Account) publish(tx *Tx) {
	a.current.Store(tx.Catalog)
	if a.changed != nil {
		close(a.changed)
		a.changed = nil
	}
}

// save makes a transaction's changes to the engine's database, all or none.
func (a *Account) save(ctx context.Context, tx *Tx) error {
	counter := []value.Value{value.Int(0), counterKind, strconv.FormatInt(a.lastID.Load(), 10)}
	if err := a.writeRecords(tx, [][]value.Value{counter}); err != nil {
		return err
	}
	switch len(tx.statements) {
	case 0:
		return context.Cause(ctx)
	case 1:
		_, err := a.store.Exec(ctx, tx.statements[0])
		return err
	}
	return a.store.Transact(ctx, func(storing *engine.Tx) error { return tx.run(ctx, storing) })
}

func (tx *Tx) run(ctx context.Context, storing *engine.Tx) error {
	for _, statement := range tx.statements {
		if _, err := storing.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// writeRecords adds the statements that store some records and a transaction's objects, if the database is durable.
func (a *Account) writeRecords(tx *Tx, records [][]value.Value) error {
	if !a.store.Durable() {
		return nil
	}
	var gone []string
	for id := range tx.changed {
		object := tx.Get(id)
		if object == nil {
			gone = append(gone, strconv.FormatInt(int64(id), 10))
			continue
		}
		body, err := a.secrets.encode(object)
		if err != nil {
			return fmt.Errorf("storing %s: %w", object.Name, err)
		}
		records = append(records, []value.Value{value.Int(int64(id)), object.Kind.Name, string(body)})
	}
	if len(gone) > 0 {
		tx.Exec("DELETE FROM firn_catalog WHERE id IN (" + strings.Join(gone, ", ") + ")")
	}
	if len(records) == 0 {
		return nil
	}
	// The records go as data. They hold password hashes, and the text of a statement that fails is logged.
	id := lower.NewID()
	tx.Run(&duckdb.Statement{
		SQL:   fmt.Sprintf("INSERT OR REPLACE INTO firn_catalog FROM %s(%d)", duckdb.FeedFunction, id),
		Feeds: map[int64]*duckdb.Feed{id: {Types: recordTypes, Feed: plan.FeedOf(records)}},
	})
	return nil
}

// PurgeExpired removes the dropped objects whose retention had ended by now.
func (a *Account) PurgeExpired(ctx context.Context, now time.Time) error {
	return a.Update(ctx, func(tx *Tx) error {
		tx.PurgeWhere(func(o *Object) bool { return o.IsDropped() && o.Dropped.AddDate(0, 0, tx.Retention(o)).Before(now) })
		return nil
	})
}
