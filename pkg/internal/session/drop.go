package session

import (
	"cmp"
	"fmt"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handle(result.DDL, (*statement).drop)
	handle(result.DDL, (*statement).undrop)
}

func (st *statement) drop(node *ast.Drop) (*result.Result, error) {
	object, err := st.target(node.Kind, node.Name, node.Signature)
	if err == nil && st.catalog.Link(object.Parent) != nil {
		if object, err = st.holdLinked(object, node.Kind, node.Name); err == nil {
			return st.dropFromCatalog(node, object)
		}
	} else if err == nil && node.Purge {
		return nil, sqlerr.InvalidStatement.At(node.Pos(), "PURGE is only for the tables of a catalog-linked database.")
	}
	wasCurrent := err == nil && st.isCurrent(object)
	if err == nil {
		err = checkWritable(object)
	}
	if err == nil {
		err = st.update(func(tx *account.Tx) (err error) {
			// Another session may have dropped or replaced it meanwhile.
			if object, err = st.target(node.Kind, node.Name, node.Signature); err != nil {
				return err
			}
			if node.Restrict {
				if err := draft.CheckUnreferenced(st.catalog, object); err != nil {
					return err
				}
			}
			return st.dropIn(tx, object)
		})
	}
	if node.IfExists && isNotFound(err) {
		name, err := st.name(node.Name)
		if err != nil {
			return nil, err
		}
		return result.Status(result.DDL, fmt.Sprintf("Drop statement executed successfully (%s already dropped).", name[len(name)-1])), nil
	}
	if err != nil {
		return nil, err
	}
	if wasCurrent {
		st.leave(object.Kind)
	}
	return result.Status(result.DDL, object.Name+" successfully dropped."), nil
}

// dropIn drops an object as part of a change.
func (st *statement) dropIn(tx *account.Tx, object *account.Object) error {
	if err := cmp.Or(checkWritable(object), st.checkUnlinked(object.Parent)); err != nil {
		return err
	}
	if onDrop := kindOf(object).onDrop; onDrop != nil {
		if err := onDrop(st, tx, object); err != nil {
			return err
		}
	}
	tx.Drop(object)
	return nil
}

func (st *statement) undrop(node *ast.Undrop) (*result.Result, error) {
	kind, err := st.kindNamed(node.Kind)
	if err != nil {
		return nil, err
	}
	if !kind.Restorable {
		return nil, sqlerr.Unsupported(node.Pos(), "UNDROP %s", node.Kind)
	}
	parent, name, err := st.place(kind.Kind, node.Name)
	if err != nil {
		return nil, err
	}
	err = st.update(func(tx *account.Tx) error {
		object := tx.LastDropped(parent, kind.Kind, name)
		if object == nil || checkKind(object, kind) != nil {
			return sqlerr.NotRestorable.New("%s %s did not exist or was purged.", noun(kind.Kind), account.Spell(name))
		}
		return tx.Undrop(object)
	})
	if err != nil {
		return nil, err
	}
	return result.Status(result.DDL, fmt.Sprintf("%s %s successfully restored.", noun(kind.Kind), name)), nil
}
