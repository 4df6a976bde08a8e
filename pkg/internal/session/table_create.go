package session

import (
	"context"
	"maps"
	"reflect"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() { handle(result.DDL, (*statement).createTable) }

func (st *statement) createTable(node *ast.CreateTable) (_ *result.Result, err error) {
	if node.Template != nil {
		if node, err = st.drafting().ExpandTemplate(node); err != nil {
			return nil, err
		}
	}
	if node.Kind == ast.KindIcebergTable {
		return st.createIcebergTable(node)
	}
	if node.Kind == ast.KindDynamicTable {
		return st.createDynamicTable(node)
	}
	if len(node.PartitionBy) > 0 {
		return nil, sqlerr.InvalidStatement.At(node.PartitionBy[0].Pos(), "PARTITION BY is only for Iceberg tables")
	}
	object, err := st.newObject(account.TableKind, &node.Header)
	if err != nil {
		return nil, err
	}
	if res, err := st.checkName(&node.Header, object); res != nil || err != nil {
		return res, err
	}
	return st.createNativeTable(node, object)
}

func (st *statement) createNativeTable(node *ast.CreateTable, object *account.Object) (*result.Result, error) {
	d := st.drafting().Table(object, &account.Table{})
	source, err := st.copyDefinition(node, d)
	if err == nil {
		err = st.configureNew(object, node.Options)
	}
	if err == nil && object.Kind == account.DynamicTableKind {
		err = st.settleDynamicOptions(object)
	}
	if err != nil {
		return nil, err
	}
	if node.As != nil {
		return st.createTableAs(node, d)
	}
	if err := d.Define(node, nil); err != nil {
		return nil, err
	}
	return st.createCopy(&node.Header, object, source, func(tx *account.Tx) error {
		if node.Clone == nil {
			tx.Run(duckdb.CreateTable(int64(object.ID), d.Spec.Planned()))
			return d.Create(tx)
		}
		if latest := tx.Get(source.ID); latest != nil && !reflect.DeepEqual(latest.Definition().Columns, source.Definition().Columns) {
			return sqlerr.InvalidStatement.New("Table '%s' was altered while it was being cloned.", account.Spell(source.Name))
		}
		// The copy comes first, since replacing the source itself may free its storage.
		tx.RunFirst(duckdb.CopyTable(int64(object.ID), int64(source.ID)))
		return d.Create(tx)
	})
}

// copyDefinition starts a draft from the table that LIKE or CLONE names, and returns that. It is nil if there is neither.
func (st *statement) copyDefinition(node *ast.CreateTable, d *draft.Table) (*account.Object, error) {
	name := node.Like
	if node.Clone != nil {
		if name = node.Clone.Source; node.Clone.At != nil {
			return nil, errTimeTravel(node.Clone.At.Pos())
		}
	} else if name.IsZero() {
		return nil, nil
	}
	source, err := st.target(ast.KindTable, name, nil)
	switch {
	case err != nil:
		return nil, err
	case !source.IsNative():
		return nil, sqlerr.Unsupported(name.Pos(), "CREATE TABLE LIKE or CLONE of an %s", source.Kind.Name)
	case d.Object.Kind == account.DynamicTableKind && source.Kind != d.Object.Kind:
		return nil, checkKind(source, kindOf(d.Object))
	}
	err = d.CopyOf(source, node.Clone != nil)
	maps.DeleteFunc(d.Object.Options, func(name, _ string) bool { return kindOf(d.Object).options.Find(name) == nil })
	return source, err
}

// createTableAs fills the table's storage before the catalog hears of it, so that
// a long query keeps no other DDL waiting.
func (st *statement) createTableAs(node *ast.CreateTable, d *draft.Table) (*result.Result, error) {
	query, err := st.bindQuery(node.As)
	if err != nil {
		return nil, err
	}
	if err := d.Define(node, query.Fields); err != nil {
		return nil, err
	}
	if _, err := st.fill(d, query); err != nil {
		return nil, err
	}
	return st.createObject(&node.Header, d.Object, d.Create)
}

// fill makes the draft's storage and inserts a query's rows, which it counts. The
// storage is freed when the statement ends, unless the catalog then has the draft's ID.
func (st *statement) fill(d *draft.Table, query *plan.Query) (int64, error) {
	id := d.Object.ID
	load, err := st.binder().Load(st.nativeTarget(d.Object), query)
	if err != nil {
		return 0, err
	}
	st.onEnd(func() {
		if st.manager.Account.Catalog().Get(id) != nil {
			return
		}
		if _, err := st.manager.Engine.Exec(context.WithoutCancel(st.ctx), duckdb.DropTable(int64(id))); err != nil {
			st.log().Error("freeing a table that was not created", "error", err)
		}
	})
	if _, err := st.manager.Engine.Exec(st.ctx, duckdb.CreateTable(int64(id), d.Spec.Planned())); err != nil {
		return 0, err
	}
	counts, err := st.singleTransaction().Write(st.ctx, []*plan.Write{load}, st.emit, nil)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
