package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// tableFunction binds a function of the registry, a user's, or one that the catalog runs.
func (b *Binder) tableFunction(e *ast.Call, s *scope) relation {
	name := b.name(e.Name)
	switch f := builtin(name); {
	case f == nil || f.Kind != functions.Table:
	case f.Overloads != nil:
		return b.builtinTable(e, f, s).qualified(f.Name)
	case f.Name == "GETNEXTVAL":
		return b.nextValues(e, s)
	case f.Name == "TO_QUERY":
		return b.queryInText(e, s)
	}
	if routines, err := s.catalog.Routines(name); err == nil && len(routines) > 0 {
		return b.userTableFunction(e, routines, s)
	}
	var args []Argument
	for _, arg := range e.Args {
		args = append(args, Argument{Value: *b.constant(arg, s)})
	}
	for _, arg := range e.Named {
		given := arg.Value
		// A list, as in FILES => ('a', 'b'), is passed as an array.
		if list, ok := given.(*ast.Tuple); ok {
			given = &ast.Call{Loc: list.Loc, Name: ast.Name{Loc: list.Loc, Parts: []ast.Ident{{Name: "ARRAY_CONSTRUCT"}}}, Args: list.Items}
		}
		args = append(args, Argument{Name: arg.Name.Name, Value: *b.constant(given, s)})
	}
	table, err := s.catalog.TableFunction(name, args)
	check(err, e)
	if table == nil {
		fail(unknownFunction(name, "table function", e))
	}
	return b.scan(table)
}

func (b *Binder) builtinTable(e *ast.Call, f *functions.Function, s *scope) relation {
	call := b.builtinCall(e, f.Name, f, s).(*plan.Call)
	if f.Name == "GENERATOR" {
		return relation{node: &plan.Generate{Count: functions.GeneratorRows(call)}}
	}
	node := &plan.Expand{Input: unit(), Call: call, Seq: b.Env.NewColumn(types.Of(types.Number).Narrowed()), Outer: functions.KeepsEmptyInput(call)}
	columns := []column{{name: "SEQ", expr: node.Seq}}
	for _, field := range b.Env.TableColumns(call) {
		c := b.Env.NewColumn(field.Type)
		node.Cols, columns = append(node.Cols, c), append(columns, column{name: field.Name, expr: c})
	}
	return relation{node, columns}
}

// nextValues binds GETNEXTVAL(sequence), which draws one number for each row to its left.
func (b *Binder) nextValues(e *ast.Call, s *scope) relation {
	var ref *ast.ColumnRef
	if len(e.Args) == 1 {
		ref, _ = e.Args[0].(*ast.ColumnRef)
	}
	if ref == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "GETNEXTVAL takes the name of a sequence."))
	}
	next, err := s.catalog.Sequence(b.name(ref.Name))
	check(err, ref)
	call := b.apply(e, "one row", &plan.NextValue{Next: next}).(*plan.Call)
	c := b.Env.NewColumn(call.Args[0].Type())
	return relation{&plan.Expand{Input: unit(), Call: call, Cols: []*plan.Column{c}}, []column{{name: "NEXTVAL", expr: c}}}
}

// queryInText binds TO_QUERY, whose other arguments are the binds of its first.
func (b *Binder) queryInText(e *ast.Call, s *scope) (r relation) {
	binds := map[string]*plan.Const{}
	for _, arg := range e.Named {
		binds[arg.Name.Name] = b.constant(arg.Value, s)
	}
	if len(e.Args) == 1 {
		binds["SQL"] = b.constant(e.Args[0], s)
	}
	if len(e.Args) > 1 || binds["SQL"] == nil || binds["SQL"].Typ.Kind != types.Varchar || binds["SQL"].Value == nil {
		fail(sqlerr.InvalidStatement.At(e.Pos(), "TO_QUERY takes the text of a query, and then named values."))
	}
	b.expanding("function", "TO_QUERY", func() {
		query, err := parser.ParseQuery(binds["SQL"].Value.(string))
		check(err, ast.Loc{})
		b.Bind = func(name string) *plan.Const { return binds[name] }
		r = b.query(query, newScope(s.catalog, nil))
	})
	return r
}

func unknownFunction(name []string, what string, at ast.Node) error {
	if family := functions.Refused(name); family != "" {
		return sqlerr.Unsupported(at.Pos(), "%s function %s", family, ast.QuoteName(name...))
	}
	return sqlerr.UnknownFunction.At(at.Pos(), "Unknown %s %s", what, ast.QuoteName(name...))
}
