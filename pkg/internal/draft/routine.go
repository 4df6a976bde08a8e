package draft

import (
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Routine returns the definition of a function or a procedure. timestamp is the kind that a bare TIMESTAMP means.
func Routine(node *ast.CreateRoutine, timestamp types.Kind) (*account.Routine, error) {
	routine := &account.Routine{NotNull: node.NotNull, Body: node.Body}
	for _, list := range [][]*ast.Param{node.Params, node.ReturnColumns} {
		seen := map[string]bool{}
		for _, p := range list {
			if seen[p.Name.Name] {
				return nil, sqlerr.DuplicateColumn.At(p.Pos(), "duplicate name '%s'", account.Spell(p.Name.Name))
			}
			seen[p.Name.Name] = true
		}
	}
	for i, p := range node.Params {
		param := account.RoutineParam{Name: p.Name.Name, Type: p.Type.Resolve(timestamp), Out: p.Out}
		switch {
		case p.Default != nil && p.Out:
			return nil, sqlerr.InvalidStatement.At(p.Pos(), "The OUT parameter '%s' can't have a default.", param.Name)
		case p.Default != nil:
			param.Default = p.Default.Text
		case routine.Required() < i:
			return nil, sqlerr.InvalidStatement.At(p.Pos(), "The required parameter '%s' can't follow an optional one.", param.Name)
		}
		routine.Params = append(routine.Params, param)
	}
	if node.Returns != nil {
		routine.Returns = new(node.Returns.Resolve(timestamp))
	}
	for _, c := range node.ReturnColumns {
		routine.Columns = append(routine.Columns, types.Field{Name: c.Name.Name, Type: c.Type.Resolve(timestamp)})
	}
	return routine, nil
}

// CheckUnambiguous refuses a routine if defaults would let one call mean both it and another of its name.
func CheckUnambiguous(object *account.Object, overloads []*account.Object) error {
	mine := object.Spec.(*account.Routine)
	for _, rival := range overloads {
		theirs := rival.Spec.(*account.Routine)
		shortest := max(mine.Required(), theirs.Required())
		if rival.Overload != object.Overload && shortest <= min(len(mine.Params), len(theirs.Params)) &&
			account.Overload(mine.ParamTypes()[:shortest]) == account.Overload(theirs.ParamTypes()[:shortest]) {
			return sqlerr.InvalidStatement.New("Cannot overload %s '%s' as it would cause ambiguous %[1]s overloading.", object.Kind.Name, object.Name)
		}
	}
	return nil
}
