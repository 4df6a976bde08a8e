package account

import (
	"cmp"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/google/btree"

	"github.com/firn-sql/firn/sql/ast"
)

// Catalog is every object at one moment. It is safe to share and to keep.
type Catalog struct {
	byID, byName, byKind *btree.BTreeG[*Object]
	// dropped holds the dropped objects, in the order of their dropping.
	dropped *btree.BTreeG[*Object]
}

func newCatalog() *Catalog {
	const degree = 16
	return &Catalog{
		byID: btree.NewG(degree, func(a, b *Object) bool { return a.ID < b.ID }),
		byName: btree.NewG(degree, func(a, b *Object) bool {
			return cmp.Or(cmp.Compare(a.Parent, b.Parent), cmp.Compare(a.Kind.Namespace, b.Kind.Namespace),
				cmp.Compare(a.Name, b.Name), compareDropped(a, b), cmp.Compare(a.ID, b.ID)) < 0
		}),
		byKind: btree.NewG(degree, func(a, b *Object) bool {
			return cmp.Or(cmp.Compare(a.Kind.Name, b.Kind.Name), cmp.Compare(a.ID, b.ID)) < 0
		}),
		dropped: btree.NewG(degree, func(a, b *Object) bool { return cmp.Or(compareDropped(a, b), cmp.Compare(a.ID, b.ID)) < 0 }),
	}
}

// compareDropped puts a name's live objects before its dropped ones, so that a
// look-up is not slowed by a table that was replaced thousands of times.
func compareDropped(a, b *Object) int { return a.Dropped.Compare(b.Dropped) }

// fork returns a catalog that shares c's trees until it is written to.
func (c *Catalog) fork() *Catalog {
	return &Catalog{byID: c.byID.Clone(), byName: c.byName.Clone(), byKind: c.byKind.Clone(), dropped: c.dropped.Clone()}
}

func (c *Catalog) put(object *Object) {
	c.remove(object.ID)
	c.byID.ReplaceOrInsert(object)
	c.byName.ReplaceOrInsert(object)
	c.byKind.ReplaceOrInsert(object)
	if object.IsDropped() {
		c.dropped.ReplaceOrInsert(object)
	}
}

func (c *Catalog) remove(id ID) {
	if old, found := c.byID.Delete(&Object{ID: id}); found {
		c.byName.Delete(old)
		c.byKind.Delete(old)
		c.dropped.Delete(old)
	}
}

// Get returns an object, even a dropped one, or nil.
func (c *Catalog) Get(id ID) *Object {
	object, _ := c.byID.Get(&Object{ID: id})
	return object
}

// Live returns an object if neither it nor any container of it is dropped, and otherwise nil.
func (c *Catalog) Live(id ID) *Object {
	object := c.Get(id)
	if object == nil || object.IsDropped() || object.Parent != Root && c.Live(object.Parent) == nil {
		return nil
	}
	return object
}

// from yields the objects of one parent in order, starting at a namespace and a name.
func (c *Catalog) from(parent ID, kind *Kind, name string) iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		c.byName.AscendGreaterOrEqual(&Object{ID: math.MinInt64, Parent: parent, Kind: kind, Name: name}, func(o *Object) bool {
			return o.Parent == parent && yield(o)
		})
	}
}

// Named returns the objects in kind's namespace that bear a name and that a session can see, temporary ones first.
func (c *Catalog) Named(parent ID, kind *Kind, name string, session int64) []*Object {
	var found []*Object
	for o := range c.from(parent, kind, name) {
		if o.Kind.Namespace != kind.Namespace || o.Name != name || o.IsDropped() {
			break
		}
		switch o.Session {
		case 0:
			found = append(found, o)
		case session:
			found = slices.Insert(found, 0, o)
		}
	}
	return found
}

// Find returns the object that a name means to a session, or nil. It may be of any kind in kind's namespace.
func (c *Catalog) Find(parent ID, kind *Kind, name string, session int64) *Object {
	if found := c.Named(parent, kind, name, session); len(found) > 0 {
		return found[0]
	}
	return nil
}

// LastDropped returns the most recently dropped object of a name in kind's namespace, or nil.
func (c *Catalog) LastDropped(parent ID, kind *Kind, name string) *Object {
	var last *Object
	for o := range c.from(parent, kind, name) {
		if o.Kind.Namespace != kind.Namespace || o.Name != name {
			break
		}
		if o.IsDropped() {
			last = o
		}
	}
	return last
}

// History returns a parent's objects in kind's namespace by name, with the dropped ones and every session's.
func (c *Catalog) History(parent ID, kind *Kind) iter.Seq[*Object] {
	return c.Fitting(parent, kind, Stem{})
}

// List returns by name a parent's objects of exactly one kind that a session can see.
func (c *Catalog) List(parent ID, kind *Kind, session int64) []*Object {
	var found []*Object
	for o := range c.History(parent, kind) {
		if o.Kind == kind && !o.IsDropped() && (o.Session == 0 || o.Session == session) {
			found = append(found, o)
		}
	}
	return found
}

// Children returns everything directly inside an object, dropped or not.
func (c *Catalog) Children(parent ID) []*Object { return slices.Collect(c.from(parent, &Kind{}, "")) }

// All returns the account's live objects of a kind, oldest first, with every session's temporary ones.
func (c *Catalog) All(kind *Kind) []*Object {
	var found []*Object
	c.byKind.AscendGreaterOrEqual(&Object{Kind: kind}, func(o *Object) bool {
		if o.Kind == kind && c.Live(o.ID) != nil {
			found = append(found, o)
		}
		return o.Kind == kind
	})
	return found
}

// where returns the objects that match, dropped or not, oldest first.
func (c *Catalog) where(matches func(*Object) bool) (found []*Object) {
	c.byID.Ascend(func(o *Object) bool {
		if matches(o) {
			found = append(found, o)
		}
		return true
	})
	return found
}

// Path returns an object's name after those of its containers.
func (c *Catalog) Path(object *Object) []string {
	if parent := c.Get(object.Parent); parent != nil {
		return append(c.Path(parent), object.Name)
	}
	return []string{object.Name}
}

// FullName returns an object's qualified name, as Spell gives it.
func (c *Catalog) FullName(object *Object) string { return Spell(c.Path(object)...) }

var bareName = regexp.MustCompile(`^[A-Z_][A-Z0-9_$]*$`)

// Spell joins the parts of a name as messages and results do. Unlike ast.QuoteName, it leaves a reserved word bare.
func Spell(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		if quoted[i] = part; !bareName.MatchString(part) {
			quoted[i] = ast.DoubleQuote(part)
		}
	}
	return strings.Join(quoted, ".")
}

// Option returns an option from an object or, failing that, from the nearest
// container that has it, or the account. It also returns the object that had it.
func (c *Catalog) Option(object *Object, name string) (string, *Object) {
	for ; object != nil; object = c.Get(object.Parent) {
		if value, ok := object.Options[name]; ok {
			return value, object
		}
	}
	self := c.Self()
	if value, ok := self.Options[name]; ok {
		return value, self
	}
	return "", nil
}

// Self returns the object that stands for the account, and holds its parameters.
func (c *Catalog) Self() *Object { return c.Get(selfID) }
