package session

import (
	"context"
	"reflect"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

func init() { handle(result.DDL, (*statement).createTable) }

func (st *statement) createTable(node *ast.CreateTable) (_ *result.Result, err error) {
	if node.Template != nil {
		if node, err = st.expandTemplate(node); err != nil {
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

func (st *statement) createNativeTable(node *ast.CreateTable, object *account.Object) (_ *result.Result, err error) {
	draft := st.draftTable(object, &account.Table{})
	var source *account.Object
	switch {
	case node.Clone != nil && node.Clone.At != nil:
		return nil, errTimeTravel(node.Clone.At.Pos())
	case node.Clone != nil:
		source, err = draft.copyOf(node.Clone.Source, true)
	case !node.Like.IsZero():
		_, err = draft.copyOf(node.Like, false)
	}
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
		return st.createTableAs(node, draft)
	}
	if err := draft.define(node, nil); err != nil {
		return nil, err
	}
	storage := duckdb.CreateTable(int64(object.ID), draft.spec.Planned())
	if source != nil {
		storage = duckdb.CopyTable(int64(object.ID), int64(source.ID))
	}
	return st.createObject(&node.Header, object, func(tx *account.Tx) error {
		if source != nil && st.catalog.Get(source.ID) != nil && !sameColumns(st.catalog.Get(source.ID), source) {
			return sqlerr.InvalidStatement.New("Table '%s' was altered while it was being cloned.", account.Spell(source.Name))
		}
		// The copy comes first, since replacing the source itself may free its storage.
		tx.RunFirst(storage)
		return draft.create(tx)
	})
}

func sameColumns(a, b *account.Object) bool {
	return reflect.DeepEqual(a.Spec.(*account.Table).Columns, b.Spec.(*account.Table).Columns)
}

// copyOf gives the draft the definition of another table, for LIKE or CLONE.
func (d *tableDraft) copyOf(name ast.Name, clone bool) (*account.Object, error) {
	source, err := d.st.target(ast.KindTable, name, nil)
	switch {
	case err != nil:
		return nil, err
	case !source.IsNative():
		return nil, sqlerr.Unsupported(name.Pos(), "CREATE TABLE LIKE or CLONE of an %s", source.Kind.Name)
	case clone && source.IsTemporary() && !d.object.IsTemporary() && !d.object.Transient:
		return nil, sqlerr.InvalidStatement.New("Temp table cannot be cloned to a permanent table; clone to a transient table instead.")
	case clone && source.Transient && !d.object.IsTemporary() && !d.object.Transient:
		return nil, sqlerr.InvalidStatement.New("Transient object cannot be cloned to a permanent object.")
	}
	replacements := map[account.ID]account.ID{source.ID: d.object.ID}
	for _, identity := range d.st.catalog.List(source.ID, account.IdentityKind, d.st.session.id) {
		sequence := *identity.Spec.(*account.Sequence)
		if sequence.Resume = sequence.Start; clone {
			sequence.Resume = d.st.manager.Account.Upcoming(identity)
		}
		replacements[identity.ID] = d.addIdentity(&sequence)
	}
	*d.spec = *source.Spec.(*account.Table).Redirected(replacements)
	if d.spec.ReclusterSuspended = clone; clone {
		d.object.TakeOptions(source)
	}
	return source, d.adoptDynamic(source)
}

// define adds what a CREATE TABLE lists. fields are those of its query, if it has one.
func (d *tableDraft) define(node *ast.CreateTable, fields []plan.Field) error {
	for i, def := range node.Columns {
		var inferred types.Type
		if fields != nil {
			inferred = fields[i].Type
		}
		if d.spec.Column(def.Name.Name) != nil {
			return sqlerr.DuplicateColumn.New("duplicate column name '%s'", account.Spell(def.Name.Name))
		}
		if _, err := d.addColumn(def, inferred); err != nil {
			return err
		}
	}
	if err := d.addConstraints(node.Constraints); err != nil {
		return err
	}
	if len(node.ClusterBy) > 0 {
		if err := d.cluster(node.ClusterBy); err != nil {
			return err
		}
	}
	return nil
}

// createTableAs fills the table's storage before the catalog hears of it, so that
// a long query keeps no other DDL waiting.
func (st *statement) createTableAs(node *ast.CreateTable, draft *tableDraft) (*result.Result, error) {
	query, err := st.bindQuery(node.As)
	if err != nil {
		return nil, err
	}
	named := *node
	if named.Columns, err = queryColumns(node, query.Fields); err != nil {
		return nil, err
	}
	if err := draft.define(&named, query.Fields); err != nil {
		return nil, err
	}
	if _, err := draft.fill(query); err != nil {
		return nil, err
	}
	return st.createObject(&node.Header, draft.object, draft.create)
}

// fill makes the draft's storage and inserts a query's rows, which it counts. The
// storage is freed when the statement ends, unless the catalog then has the draft's ID.
func (d *tableDraft) fill(query *plan.Query) (int64, error) {
	st, id := d.st, d.object.ID
	load, err := st.binder().Load(st.nativeTarget(d.object), query)
	if err != nil {
		return 0, err
	}
	st.onEnd(func() {
		if st.manager.Account.Catalog().Get(id) != nil {
			return
		}
		if _, err := st.manager.Engine.Exec(context.WithoutCancel(st.ctx), duckdb.DropTable(int64(id))); err != nil {
			st.manager.Log.Error("freeing a table that was not created", "error", err)
		}
	})
	if _, err := st.manager.Engine.Exec(st.ctx, duckdb.CreateTable(int64(id), d.spec.Planned())); err != nil {
		return 0, err
	}
	counts, err := st.singleTransaction().Write(st.ctx, []*plan.Write{load}, st.emit, nil)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// queryColumns returns the columns of CREATE TABLE .. AS: those listed, or else the query's.
func queryColumns(node *ast.CreateTable, fields []plan.Field) ([]*ast.ColumnDef, error) {
	if len(node.Columns) > 0 {
		if len(node.Columns) != len(fields) {
			return nil, sqlerr.ColumnListWidth.New("Invalid column definition list")
		}
		return node.Columns, nil
	}
	if hasUnnamedColumn(node.As) {
		return nil, sqlerr.MissingColumnName.New("Missing column specification")
	}
	columns := make([]*ast.ColumnDef, len(fields))
	for i, field := range fields {
		columns[i] = &ast.ColumnDef{Loc: node.Loc, Name: ast.Ident{Loc: node.Loc, Name: field.Name}}
	}
	return columns, nil
}

// hasUnnamedColumn reports whether a query selects an expression with no alias.
func hasUnnamedColumn(body ast.QueryBody) bool {
	switch body := body.(type) {
	case *ast.Query:
		return hasUnnamedColumn(body.Body)
	case *ast.SetOp:
		return hasUnnamedColumn(body.Left)
	case *ast.Select:
		return slices.ContainsFunc(body.Items, func(item *ast.SelectItem) bool {
			switch item.Expr.(type) {
			case *ast.ColumnRef, *ast.PositionalRef, *ast.Star:
				return false
			}
			return item.Alias.IsZero()
		})
	}
	return false
}
