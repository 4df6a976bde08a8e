package session

import (
	"errors"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/draft"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
)

// errStaleDraft says that another statement altered the table first.
var errStaleDraft = errors.New("the table's definition has changed")

func (st *statement) alterTable(node *ast.Alter, object *account.Object) (*result.Result, error) {
	switch action := node.Action.(type) {
	case *ast.RenameTo, *ast.SwapWith, *ast.SetOptions, *ast.UnsetOptions:
		return st.alterCommon(node, object)
	case *ast.Command:
		if action.Verb != ast.SuspendRecluster && action.Verb != ast.ResumeRecluster {
			return st.alterCommon(node, object)
		}
	}
	if draft.ConcernsRows(node.Action) {
		if err := st.lockTable(st.singleTransaction(), object, txn.Exclusive); err != nil {
			return nil, err
		}
	}
	for {
		st.refresh()
		base, err := st.latest(object)
		if err != nil {
			return nil, err
		}
		d := st.drafting().Table(base.Copy(), base.Definition())
		if err := d.Alter(node.Action); err != nil {
			return nil, err
		} else if err := d.Probe(st.nativeTable(base)); err != nil {
			return nil, err
		}
		res, err := st.edit(object, func(tx *account.Tx, edited *account.Object) error {
			if edited.Spec != base.Spec {
				return errStaleDraft
			}
			edited.Spec = d.Spec
			return d.Apply(tx)
		})
		if !errors.Is(err, errStaleDraft) {
			return res, err
		}
	}
}
