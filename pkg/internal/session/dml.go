package session

import (
	"cmp"
	"maps"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handleDML[*ast.Insert](result.Insert)
	handleDML[*ast.MultiInsert](result.MultiInsert)
	handleDML[*ast.Update](result.Update)
	handleDML[*ast.Delete](result.Delete)
	handleDML[*ast.Merge](result.Merge)
	handle(result.DDL, (*statement).truncate)
}

func handleDML[N ast.Statement](typ result.StatementType) {
	handle(typ, func(st *statement, node N) (*result.Result, error) {
		counts, err := st.write(node)
		if err != nil {
			return nil, err
		}
		return result.Counts(typ, counts...), nil
	})
}

func (st *statement) truncate(node *ast.Truncate) (*result.Result, error) {
	truncation := func(table account.ID) *account.Load { return st.catalog.Truncation(table, st.session.id) }
	st.load = &loadChange{outcome: truncation, readsHistory: true}
	if _, err := st.write(node); err != nil && (!node.IfExists || !isNotFound(err)) {
		return nil, err
	}
	return executed(result.DDL), nil
}

// write runs a DML statement.
func (st *statement) write(node ast.Statement) ([]result.Count, error) {
	writes, err := st.bindWrites(node)
	if err != nil {
		return nil, err
	}
	counts := make([]result.Count, len(writes[0].Counts))
	if !st.describeOnly {
		numbers, err := st.applyWrites(writes, func() ([]*plan.Write, error) { return st.bindWrites(node) })
		if err != nil {
			return nil, err
		}
		counts = make([]result.Count, len(numbers))
		for i, n := range numbers {
			counts[i].Rows = n
		}
	}
	for i, count := range writes[0].Counts {
		counts[i].Name = count.Name
	}
	return counts, nil
}

// lockWrites locks the tables of a statement's plans, and returns plans that are
// still right: a table may have been altered, replaced or swapped during the wait.
func (st *statement) lockWrites(t *txn.Txn, writes []*plan.Write, bind func() ([]*plan.Write, error)) ([]*plan.Write, error) {
	held := map[account.ID]bool{}
	for {
		modes, bound := map[account.ID]txn.Mode{}, st.catalog
		for _, step := range writes[0].Steps {
			id, mode := targetID(step), txn.Modify
			// Even a MERGE that only inserts waits its turn, or two could insert one key.
			if _, merging := st.node.(*ast.Merge); step.Kind == plan.Insert && !merging {
				mode = txn.Append
			}
			if !held[id] {
				modes[id] = max(modes[id], mode)
			}
		}
		if len(modes) == 0 {
			return writes, nil
		}
		// Locking in one order keeps single statements from ever deadlocking.
		for _, id := range slices.SortedFunc(maps.Keys(modes), cmp.Compare) {
			if err := st.lockTable(t, bound.Get(id), modes[id]); err != nil {
				return nil, err
			}
			if err := st.catchUp(bound.Get(id)); err != nil {
				return nil, err
			}
			held[id] = true
		}
		if st.refresh(); st.catalog == bound {
			return writes, nil
		}
		var err error
		if writes, err = bind(); err != nil {
			return nil, err
		}
	}
}

func (st *statement) bindWrites(node ast.Statement) ([]*plan.Write, error) {
	var bindRows []func(string) *plan.Const
	for i := 0; i < len(st.binds) && !st.describeOnly; i++ {
		bindRows = append(bindRows, func(name string) *plan.Const { return st.binds[i][name] })
	}
	return st.binder().Writes(node, binder.WriteOptions{
		Target:       st.writeTarget,
		Loaded:       st.loaded,
		BindRows:     bindRows,
		StrictMerge:  st.params.Bool("ERROR_ON_NONDETERMINISTIC_MERGE"),
		StrictUpdate: st.params.Bool("ERROR_ON_NONDETERMINISTIC_UPDATE"),
	})
}

func (st *statement) writeTarget(name []string) (*binder.Target, error) {
	object, err := st.scope().find(account.TableKind, name)
	if isNotFound(err) {
		// The first name that DML binds is its target, so it may still move to a later account.
		if asked, failure := st.scope().discover(name); failure != nil {
			return nil, failure
		} else if asked {
			st.refresh()
			object, err = st.scope().find(account.TableKind, name)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case object.Kind == account.DynamicTableKind:
		return nil, sqlerr.InvalidStatement.New("%s cannot change dynamic table '%s', whose rows come from its query.", st.verb(), account.Spell(object.Name))
	case object.Kind == account.ViewKind:
		return nil, sqlerr.InvalidStatement.New("%s statement's target must be a table", st.verb())
	case object.Kind == account.IcebergTableKind:
		return st.icebergTarget(object)
	case object.Kind != account.TableKind:
		return nil, sqlerr.Unsupported(st.node.Pos(), "%s on %s", st.verb(), object.Kind.Name)
	}
	return st.nativeTarget(object), checkWritable(object)
}

// nativeTarget describes a native table, which need not be in the catalog yet, to the DML binder.
func (st *statement) nativeTarget(object *account.Object) *binder.Target {
	return st.targetOf(object, st.nativeTable(object))
}

func (st *statement) targetOf(object *account.Object, table *plan.Table) *binder.Target {
	spec := object.Definition()
	target := &binder.Target{Table: table, Catalog: st.scopeOf(object)}
	for _, column := range spec.Columns {
		fallback := binder.Default{Text: column.Default}
		if column.Sequence != 0 {
			fallback.Next = st.drawFrom(column.Sequence)
		}
		target.Defaults = append(target.Defaults, fallback)
	}
	for _, constraint := range spec.Constraints {
		if constraint.Kind == ast.Check {
			target.Checks = append(target.Checks, binder.Check{Name: account.Spell(constraint.Name), Text: constraint.Check})
		}
	}
	return target
}
