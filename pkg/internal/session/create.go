package session

import (
	"cmp"
	"fmt"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const copyGrants = "COPY GRANTS"

func init() { handle(result.DDL, (*statement).create) }

func (st *statement) create(node *ast.Create) (*result.Result, error) {
	kind, err := st.kindNamed(node.Kind)
	if err != nil {
		return nil, err
	}
	if kind.create != nil {
		return kind.create(st, node)
	}
	return st.createPlain(kind, node)
}

// createPlain creates an object that its options define.
func (st *statement) createPlain(kind *objectKind, node *ast.Create) (*result.Result, error) {
	object, err := st.newObject(kind.Kind, &node.Header)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(st.startAsClone(node, object), st.configureNew(object, node.Options)); err != nil {
		return nil, err
	}
	return st.createObject(&node.Header, object, nil)
}

// newObject returns the object that a CREATE describes, with an ID but no options or Spec. It is not yet in the catalog.
func (st *statement) newObject(kind *account.Kind, header *ast.Header) (*account.Object, error) {
	parent, name, err := st.place(kind, header.Name)
	if err != nil {
		return nil, err
	}
	object := &account.Object{
		ID: st.manager.Account.NewID(), Parent: parent, Kind: kind, Name: name,
		Owner: st.state.role, Transient: header.Transient,
	}
	if header.Temporary {
		object.Session = st.session.id
		st.session.hasTemporaries.Store(true)
	} else if container := st.catalog.Get(parent); container != nil && container.Transient {
		object.Transient = true
	}
	return object, nil
}

// newConfigured is newObject with the options of the statement, SECURE among them.
func (st *statement) newConfigured(kind *account.Kind, header *ast.Header) (*account.Object, error) {
	object, err := st.newObject(kind, header)
	if err == nil {
		err = st.configureNew(object, header.Options)
	}
	if err == nil && header.Secure {
		object.SetOption(secureOption, "true")
	}
	return object, err
}

// place returns the container and the name that a new or renamed object is to have.
func (st *statement) place(kind *account.Kind, name ast.Name) (account.ID, string, error) {
	parts, err := st.name(name)
	if err != nil {
		return 0, "", err
	}
	if parts[len(parts)-1] == "" {
		return 0, "", sqlerr.InvalidIdentifier.At(name.Pos(), `invalid identifier '""'`)
	}
	parent, err := st.scope().parent(kind, parts)
	if err != nil {
		return 0, "", err
	}
	if parent != account.Root {
		err = cmp.Or(checkWritable(st.catalog.Get(parent)), st.checkUnlinked(parent))
	}
	return parent, parts[len(parts)-1], err
}

// checkName decides a CREATE whose name is taken. It returns the statement's
// result if nothing is to be done. Call it before work that would then be wasted.
func (st *statement) checkName(header *ast.Header, object *account.Object) (*result.Result, error) {
	old := st.catalog.Rival(object)
	switch {
	case old == nil:
		return nil, nil
	case noun(old.Kind) != noun(object.Kind):
		return nil, sqlerr.ExistsAsOtherType.New("Object '%s' already exists as %s", account.Spell(old.Name), old.Kind.Name)
	case header.IfNotExists:
		return result.Status(result.DDL, old.Name+" already exists, statement succeeded."), nil
	case !header.OrReplace:
		return nil, sqlerr.AlreadyExists.New("Object '%s' already exists.", account.Spell(old.Name))
	}
	return nil, nil
}

// createObject puts a newObject in the catalog, obeying OR REPLACE and IF NOT EXISTS.
// with, if set, runs in the same change, after the old object is dropped and
// before the new one is created, unless it creates that itself.
func (st *statement) createObject(header *ast.Header, object *account.Object, with func(*account.Tx) error) (*result.Result, error) {
	return st.createCopy(header, object, nil, with)
}

// createCopy is createObject for a table that is made from source, which may be nil, by LIKE or CLONE.
func (st *statement) createCopy(header *ast.Header, object, source *account.Object, with func(*account.Tx) error) (*result.Result, error) {
	var res *result.Result
	err := st.update(func(tx *account.Tx) (err error) {
		if res, err = st.checkName(header, object); res != nil || err != nil {
			return err
		}
		if object.IsTemporary() && st.session.closed.Load() {
			return sqlerr.Canceled.New("SQL execution canceled: the session has ended")
		}
		old := tx.Rival(object)
		if old != nil {
			if err := st.dropIn(tx, old); err != nil {
				return err
			}
		}
		if with != nil {
			if err := with(tx); err != nil {
				return err
			}
		}
		res = created(object)
		return tx.Add(object, grantsModel(header, old, source))
	})
	if err != nil {
		return nil, err
	}
	return res, nil
}

func created(object *account.Object) *result.Result {
	return result.Status(result.DDL, fmt.Sprintf("%s %s successfully created.", noun(object.Kind), object.Name))
}

// grantsModel returns the object whose grants COPY GRANTS takes: the one that is replaced, or else source. Either may be nil.
func grantsModel(header *ast.Header, old, source *account.Object) account.ID {
	if model := cmp.Or(old, source); model != nil && header.Options.Get(copyGrants) != nil {
		return model.ID
	}
	return 0
}

func (st *statement) cloneSource(clone *account.Object, node *ast.Clone) (*account.Object, error) {
	if node.At != nil {
		return nil, sqlerr.Unsupported(node.At.Pos(), "CLONE with AT or BEFORE")
	}
	source, err := st.find(clone.Kind, node.Source)
	if err != nil {
		return nil, err
	}
	return source, checkWritable(source)
}

// startAsClone gives a new object the definition of the one that its statement clones, if any.
func (st *statement) startAsClone(node *ast.Create, object *account.Object) error {
	if node.Clone == nil {
		return nil
	}
	source, err := st.cloneSource(object, node.Clone)
	if err == nil {
		object.TakeOptions(source)
		object.Spec = source.Spec
	}
	return err
}
