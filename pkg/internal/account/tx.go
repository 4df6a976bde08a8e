package account

import (
	"maps"
	"strconv"
	"time"

	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Tx is a change being made. Its Catalog is the latest one, with the change so far.
type Tx struct {
	*Catalog
	// Now is the time of the change.
	Now time.Time

	account    *Account
	changed    map[ID]bool
	statements []*duckdb.Statement
	committed  []func()
}

// Exec adds engine SQL to the transaction that stores the change.
func (tx *Tx) Exec(sql string) { tx.Run(&duckdb.Statement{SQL: sql}) }

// Run is Exec for a statement with kernels or feeds. Every other change waits while it runs.
func (tx *Tx) Run(statement *duckdb.Statement) { tx.statements = append(tx.statements, statement) }

// RunFirst is Run for a statement that must see the storage as it was before the change.
func (tx *Tx) RunFirst(statement *duckdb.Statement) {
	tx.statements = append([]*duckdb.Statement{statement}, tx.statements...)
}

// OnCommit calls f once the change is stored and visible.
func (tx *Tx) OnCommit(f func()) { tx.committed = append(tx.committed, f) }

// NewID returns an ID that no object has.
func (tx *Tx) NewID() ID { return tx.account.NewID() }

// Create adds an object, giving it an ID if it has none, and its times.
func (tx *Tx) Create(object *Object) error {
	if object.ID == 0 {
		object.ID = tx.NewID()
	}
	object.Created = tx.Now
	return tx.Put(object)
}

// Put stores a changed Copy of an object. It fails if the object's container is
// gone or another object has its name.
func (tx *Tx) Put(object *Object) error {
	if object.Parent != Root && tx.Live(object.Parent) == nil {
		return sqlerr.ContainerNotFound.New("Object does not exist, or operation cannot be performed.")
	}
	if tx.Rival(object) != nil {
		return sqlerr.AlreadyExists.New("Object '%s' already exists.", Spell(object.Name))
	}
	object.Altered = tx.Now
	tx.noteSecretParams(object)
	tx.store(object)
	return nil
}

func (tx *Tx) store(object *Object) {
	tx.put(object)
	tx.changed[object.ID] = true
}

// Rival returns the other object that holds the name that object wants, or nil.
// A temporary object is no rival to a permanent one.
func (c *Catalog) Rival(object *Object) *Object {
	for _, other := range c.Named(object.Parent, object.Kind, object.Name, object.Session) {
		if other.ID != object.ID && other.Session == object.Session && other.Overload == object.Overload {
			return other
		}
	}
	return nil
}

// Swap exchanges the names and the containers of two objects.
func (tx *Tx) Swap(a, b *Object) {
	a, b = a.Copy(), b.Copy()
	a.Name, b.Name = b.Name, a.Name
	a.Parent, b.Parent = b.Parent, a.Parent
	a.Altered, b.Altered = tx.Now, tx.Now
	tx.store(a)
	tx.store(b)
}

// RetentionOption is the parameter that says how many days a dropped object is kept.
const RetentionOption = "DATA_RETENTION_TIME_IN_DAYS"

// Retention returns the days for which an object is kept once dropped.
func (c *Catalog) Retention(object *Object) int {
	text, _ := c.Option(object, RetentionOption)
	days, err := strconv.Atoi(text)
	if err != nil {
		return 1
	}
	if object.Transient || object.IsTemporary() {
		return min(days, 1)
	}
	return days
}

// CheckRetention refuses a retention of the object's own that is too long for a transient or a temporary one.
func (o *Object) CheckRetention() error {
	days, set := o.Options[RetentionOption]
	if set && days != "0" && days != "1" && (o.Transient || o.IsTemporary()) {
		return sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter '%s'", days, RetentionOption)
	}
	return nil
}

// TakeOptions gives a new object the comment and the options of the one that it is a clone of, less a retention that it cannot have.
func (o *Object) TakeOptions(source *Object) {
	if o.Comment, o.Options = source.Comment, maps.Clone(source.Options); o.CheckRetention() != nil {
		delete(o.Options, RetentionOption)
	}
}

// Drop drops an object with all that it contains, keeping it for Undrop if its kind and its retention allow.
func (tx *Tx) Drop(object *Object) {
	if !object.Kind.Restorable || object.IsTemporary() || tx.Retention(object) == 0 {
		tx.Purge(object)
		return
	}
	dropped := object.Copy()
	dropped.Dropped = tx.Now
	tx.store(dropped)
	tx.trimDropped()
}

// Undrop restores a dropped object. It fails if the name has been taken.
func (tx *Tx) Undrop(object *Object) error {
	restored := object.Copy()
	restored.Dropped = time.Time{}
	return tx.Put(restored)
}

// Purge removes an object and all that it contains for good.
func (tx *Tx) Purge(object *Object) {
	for _, child := range tx.Children(object.ID) {
		tx.Purge(child)
	}
	if object.Kind.Purge != nil {
		object.Kind.Purge(tx, object)
	}
	tx.remove(object.ID)
	tx.changed[object.ID] = true
}

// PurgeWhere purges each object that matches, dropped or not.
func (tx *Tx) PurgeWhere(matches func(*Object) bool) {
	for _, object := range tx.where(matches) {
		if tx.Get(object.ID) != nil {
			tx.Purge(object)
		}
	}
}

// Clone creates to, which has its name, parent and owner set, as a copy of from. It also copies
// everything permanent inside from that include accepts, with the grants on it.
//
// It reads from as it was before the change, which may have replaced it with to.
func (tx *Tx) Clone(from, to *Object, include func(*Object) bool) error {
	type pair struct{ from, to *Object }
	before := tx.before()
	source := before.Get(from.ID)
	if source == nil {
		return sqlerr.ObjectNotFound.New("Object '%s' was dropped while it was being cloned.", Spell(from.Name))
	}
	to.ID, to.Spec = tx.NewID(), source.Spec
	pairs := []pair{{source, to}}
	clones := map[ID]ID{from.ID: to.ID}
	for i := 0; i < len(pairs); i++ {
		for _, child := range before.Children(pairs[i].from.ID) {
			if child.IsDropped() || child.IsTemporary() || !include(child) {
				continue
			}
			copied := child.Copy()
			copied.ID, copied.Parent = tx.NewID(), pairs[i].to.ID
			copied.Transient = child.Transient || pairs[i].to.Transient
			clones[child.ID] = copied.ID
			pairs = append(pairs, pair{child, copied})
		}
	}
	for _, p := range pairs {
		if clone := p.to.Kind.Clone; clone != nil {
			if err := clone(tx, p.from, p.to, clones); err != nil {
				return err
			}
		}
		if err := tx.Create(p.to); err != nil {
			return err
		}
	}
	delete(clones, from.ID)
	return tx.copyGrants(clones)
}

// before returns the catalog as it was when the change began.
func (tx *Tx) before() *Catalog { return tx.account.Catalog() }
