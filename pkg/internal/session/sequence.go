package session

import (
	"errors"
	"math"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

var sequenceOptions = option.Table{
	{Name: "START", Type: option.Int, Min: math.MinInt64, Default: "1", Fixed: true},
	{Name: "INCREMENT", Type: option.Int, Min: math.MinInt64, Default: "1", Kept: true, Check: func(text string) error {
		if text == "0" {
			return errors.New("expected a number other than 0")
		}
		return nil
	}},
	{Name: "ORDER", Type: option.Bool, Kept: true},
}

var sequenceColumns = show.Columns("name, database_name, schema_name, next_value:number, interval:number, " +
	"created_on:time, owner, comment, owner_role_type, ordered")

func init() {
	defineKind(&objectKind{
		Kind: account.SequenceKind, options: sequenceOptions, configure: (*statement).configureSequence, create: (*statement).createSequence,
		plural: "SEQUENCES", columns: sequenceColumns,
		row: func(st *statement, object *account.Object, row show.Row) error {
			spec := object.Spec.(*account.Sequence)
			row["next_value"], row["interval"], row["ordered"] = st.manager.Account.Upcoming(object), spec.Increment, show.YN(spec.Ordered)
			return nil
		},
		describe: func(st *statement, _ *ast.Describe, object *account.Object) (*result.Result, error) {
			row, err := st.objectRow(object)
			return tabulate(result.Describe, sequenceColumns, []show.Row{row}), err
		},
	})
}

func (st *statement) createSequence(node *ast.Create) (*result.Result, error) {
	if node.Clone == nil {
		return st.createPlain(objectKinds[ast.KindSequence], node)
	}
	object, err := st.newObject(account.SequenceKind, &node.Header)
	if err != nil {
		return nil, err
	}
	if _, err := st.options("SEQUENCE CLONE").Create(nil, node.Options); err != nil {
		return nil, err
	}
	source, err := st.cloneSource(object, node.Clone)
	if err != nil {
		return nil, err
	}
	object.TakeOptions(source)
	return st.createObject(&node.Header, object, func(tx *account.Tx) error { return tx.Clone(source, object, nil) })
}

func (st *statement) configureSequence(object *account.Object, values option.Values) error {
	spec := account.Sequence{Start: values.Int("START"), Resume: values.Int("START"), Increment: 1, Ordered: st.ordersSequences()}
	if object.Spec != nil {
		if spec = *object.Spec.(*account.Sequence); values.Bool("ORDER") && !spec.Ordered {
			return sqlerr.InvalidStatement.New("Sequence '%s' cannot be changed from NOORDER to ORDER.", account.Spell(object.Name))
		}
	}
	if values.Has("ORDER") {
		spec.Ordered = values.Bool("ORDER")
	}
	if values.Has("INCREMENT") {
		spec.Increment = values.Int("INCREMENT")
	}
	object.Spec = &spec
	return nil
}

// ordersSequences reports whether a new sequence that does not say is ORDER.
func (st *statement) ordersSequences() bool { return !st.params.Bool("NOORDER_SEQUENCE_AS_DEFAULT") }

// Sequence implements binder.Catalog.
func (sc scope) Sequence(name []string) (func() (value.Decimal, error), error) {
	sequence, err := sc.find(account.SequenceKind, name)
	if err != nil {
		return nil, err
	}
	return sc.st.drawFrom(sequence.ID), nil
}

func (st *statement) drawFrom(sequence account.ID) func() (value.Decimal, error) {
	return func() (value.Decimal, error) {
		n, err := st.manager.Account.Draw(st.ctx, sequence)
		return value.Int(n), err
	}
}
