package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Context is what a statement is bound against.
type Context struct {
	Catalog  Catalog
	Env      *functions.Env
	Evaluate Evaluator
	// Bind gives the value of ?, :1 or :name, or nil if it is not set.
	Bind func(name string) *plan.Const
	// Variable gives the value of $name, or nil if there is none.
	Variable func(name string) *plan.Const
	// Local gives a scripting variable, or a column of one, that an expression names without a colon, or nil.
	Local func(name []string) *plan.Const
	// Pipe gives the result of the statement that many places back in a ->> chain.
	Pipe func(back int) (*plan.Table, error)
	// Secret, if set, is told each constant that is passed to a Secret parameter, but by text that holds a secret.
	Secret func(*plan.Const)
	// Strict refuses the forms that Firn can run, though Snowflake documents them as errors.
	Strict bool
}

// Binder binds the parts of one statement.
//
// Inside the package a failure unwinds as a panic of type failure, which each
// exported method turns back into an error with catch.
type Binder struct {
	Context
	ctes int
	// nesting counts the views and routines being expanded, and expansions all so far.
	nesting, expansions int
	// copies counts the operations that aliases have copied.
	copies int
	// sizes holds the operations in each measured query, and in each column that stands for a repeated value.
	sizes map[any]int
	// repeating counts the repeated values in scope. A query was measured without those.
	repeating int
	// hoisted holds the select item that each hoisted column computes.
	hoisted map[*plan.Column]plan.Expr
	// pivoted holds the values that each dynamic PIVOT found, since a CTE may be bound many times.
	pivoted map[*ast.Pivot][]column
	// unpivoted holds the columns that an UNPIVOT makes.
	unpivoted plan.ColumnSet
}

// New returns a Binder for one statement.
func New(context Context) *Binder {
	return &Binder{
		Context: context, sizes: map[any]int{}, hoisted: map[*plan.Column]plan.Expr{},
		pivoted: map[*ast.Pivot][]column{}, unpivoted: plan.ColumnSet{},
	}
}

type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

// check fails with err, if any, at the place of node.
func check(err error, node ast.Node) {
	if err != nil {
		fail(sqlerr.Locate(err, node.Pos()))
	}
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

func (b *Binder) root() *scope { return newScope(b.Catalog, nil) }

// Query binds a statement that returns rows.
func (b *Binder) Query(q *ast.Query) (_ *plan.Query, err error) {
	defer catch(&err)
	return b.result(b.query(q, b.root())), nil
}

func (b *Binder) result(r relation) *plan.Query {
	fields := make([]plan.Field, len(r.columns))
	for i, c := range r.columns {
		fields[i] = plan.Field{Name: c.name, Type: c.expr.Type(), NotNull: c.notNull}
		if fields[i].Type.Kind == types.Null {
			fields[i].Type = types.Of(types.Varchar)
		}
		if c.origin != nil {
			fields[i].Database, fields[i].Schema, fields[i].Table = c.origin.Database, c.origin.Schema, c.origin.Name
		}
	}
	return &plan.Query{Root: b.measured(r.node), Fields: fields}
}

// Constant evaluates an expression that reads no column. It may hold subqueries.
func (b *Binder) Constant(e ast.Expr) (_ *plan.Const, err error) {
	defer catch(&err)
	return b.constant(e, b.root()), nil
}

func (b *Binder) constant(e ast.Expr, s *scope) *plan.Const {
	if c, ok := b.expr(e, s.child(nil)).(*plan.Const); ok {
		return c
	}
	query := b.standalone(s, func(s *scope) relation {
		return b.project(unit(), []column{{expr: b.expr(e, s)}})
	})
	return b.onlyValue(query, e)
}

// evaluate computes a bound expression that reads no column and no CTE.
func (b *Binder) evaluate(e plan.Expr, at ast.Node) *plan.Const {
	if c, ok := e.(*plan.Const); ok {
		return c
	}
	return b.onlyValue(b.result(b.project(unit(), []column{{expr: e}})), at)
}

func (b *Binder) onlyValue(query *plan.Query, at ast.Node) *plan.Const {
	rows, err := b.Evaluate(query)
	check(err, at)
	return &plan.Const{Value: rows[0][0], Typ: query.Fields[0].Type}
}

// Name returns the folded parts of a name, which may be IDENTIFIER(x).
func (b *Binder) Name(name ast.Name) (_ []string, err error) {
	defer catch(&err)
	return b.name(name), nil
}

func (b *Binder) name(name ast.Name) []string {
	if name.Dynamic == nil {
		return name.Strings()
	}
	text, ok := b.constant(name.Dynamic, b.root()).Value.(string)
	if !ok {
		fail(sqlerr.InvalidStatement.At(name.Pos(), "IDENTIFIER takes a string that holds a name"))
	}
	parsed, err := parser.ParseName(text)
	if err != nil {
		fail(sqlerr.InvalidIdentifier.At(name.Pos(), "invalid identifier '%s'", text))
	}
	return parsed.Strings()
}
