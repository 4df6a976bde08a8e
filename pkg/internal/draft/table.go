// Package draft turns CREATE and ALTER into the definitions that the account stores:
// those of tables, Iceberg tables, views and routines. It is internal to Firn.
//
// A draft checks and collects. It takes no lock, reads no rows and changes nothing until
// its statement hands it a way to probe the rows, or a transaction to store it in.
package draft

import (
	"slices"
	"strconv"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Env is what drafts need of the statement that makes them.
type Env struct {
	// Account gives ids and tells where sequences have got to. A draft does not change it.
	Account *account.Account
	Catalog *account.Catalog
	Session int64
	Now     time.Time
	// OrderedSequences makes ORDER the default of AUTOINCREMENT.
	OrderedSequences bool

	// Bindings returns the context of the statement's expressions.
	Bindings func() binder.Context
	// Target describes a table, which need not be in the catalog, to the binder.
	Target       func(*account.Object) *binder.Target
	FindTable    func(ast.Name) (*account.Object, error)
	FindSequence func(name []string) (*account.Object, error)
	// Container returns the schema that a table of some name is, or would be, in.
	Container func(name []string) (account.ID, error)
}

// Table is a native table's definition while CREATE or ALTER works on it.
type Table struct {
	// Object is not in the catalog, and has Spec for its own.
	Object *account.Object
	Spec   *account.Table

	env Env
	// identities are the sequences of new AUTOINCREMENT columns.
	identities []*account.Object
	// storage is what an ALTER must do to the stored rows, once they have passed the probes.
	storage []*duckdb.Statement
	probes  []probe
	// filled has, by name, the value that each added column is to have in the stored rows.
	filled map[string]*plan.Const
	// droppedKeys take the foreign keys that refer to them along, unless restrict forbids that.
	droppedKeys []account.Constraint
	restrict    bool
}

// Table starts a draft from a copy of a definition, which it makes the Spec of object.
func (env Env) Table(object *account.Object, from *account.Table) *Table {
	d := &Table{Object: object, Spec: from.Copy(), env: env, filled: map[string]*plan.Const{}}
	object.Spec = d.Spec
	return d
}

func (d *Table) binder() *binder.Binder { return binder.New(d.env.Bindings()) }

// target describes to the binder the columns that keep is true of.
func (d *Table) target(keep func(name string) bool) *binder.Target {
	part := &account.Table{}
	for i := range d.Spec.Columns {
		if column := &d.Spec.Columns[i]; keep(column.Name) {
			part.Columns = append(part.Columns, *column)
		}
	}
	object := *d.Object
	object.Spec = part
	return d.env.Target(&object)
}

// mayRead returns a test that is true of the name of each column that e reads. A wide table may have an
// expression for every column, so none is bound against more columns than it needs.
func mayRead(e ast.Expr) func(name string) bool {
	var names []string
	readsAny := false
	ast.Inspect(e, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ColumnRef:
			names, readsAny = append(names, node.Name.Last().Name), readsAny || node.Name.Dynamic != nil
		case *ast.Star, *ast.PositionalRef:
			readsAny = true
		}
		return true
	})
	return func(name string) bool { return readsAny || slices.Contains(names, name) }
}

// bindDefault checks e, which is the default of the column at ordinal.
func (d *Table) bindDefault(ordinal int, e ast.Expr) (plan.Expr, error) {
	own, reads := d.Spec.Columns[ordinal].Name, mayRead(e)
	target := d.target(func(name string) bool { return name == own || reads(name) })
	return d.binder().Default(target, slices.IndexFunc(target.Table.Columns, func(c plan.TableColumn) bool { return c.Name == own }))
}

// bindRowExpr checks an expression over one row. It returns its type and the IDs of the columns that it reads.
func (d *Table) bindRowExpr(e ast.Expr, clause string) (types.Type, []int, error) {
	return d.binder().RowExpr(d.target(mayRead(e)), e, clause)
}

// Create adds a new table to the catalog.
func (d *Table) Create(tx *account.Tx) error {
	if err := tx.Create(d.Object); err != nil {
		return err
	}
	return d.createIdentities(tx)
}

func (d *Table) createIdentities(tx *account.Tx) error {
	for _, identity := range d.identities {
		if err := tx.Create(identity); err != nil {
			return err
		}
	}
	return nil
}

func (d *Table) addIdentity(sequence *account.Sequence) account.ID {
	id := d.env.Account.NewID()
	d.identities = append(d.identities, &account.Object{
		ID: id, Parent: d.Object.ID, Kind: account.IdentityKind, Name: "IDENTITY_" + strconv.FormatInt(int64(id), 10), Spec: sequence,
	})
	return id
}

func (d *Table) column(name ast.Ident) (*account.Column, error) {
	if column := d.Spec.Column(name.Name); column != nil {
		return column, nil
	}
	return nil, sqlerr.InvalidIdentifier.At(name.Pos(), "invalid identifier '%s'", account.Spell(name.Name))
}

func (d *Table) checkFree(name string) error {
	if d.Spec.Column(name) != nil {
		return errDuplicate(name)
	}
	return nil
}

func errDuplicate(column string) error {
	return sqlerr.DuplicateColumn.New("duplicate column name '%s'", account.Spell(column))
}

// contextNames are the functions that need no parentheses, and so cannot name a column.
var contextNames = []string{"CURRENT_DATE", "CURRENT_ROLE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER"}

// addColumn appends a column, of the type inferred if def has none. It returns its bound default.
func (d *Table) addColumn(def *ast.ColumnDef, inferred types.Type) (fallback plan.Expr, err error) {
	if err := d.checkFree(def.Name.Name); err != nil {
		return nil, err
	}
	if !def.Name.Quoted && slices.Contains(contextNames, def.Name.Name) {
		return nil, sqlerr.InvalidStatement.At(def.Pos(), "invalid column definition name '%s' (ANSI reserved)", def.Name.Name)
	}
	d.Spec.LastColumnID++
	column := account.Column{ID: d.Spec.LastColumnID, Name: def.Name.Name, Type: storedType(inferred), NotNull: def.NotNull}
	if def.Type != nil {
		if column.Type, err = d.binder().Type(def.Type); err != nil {
			return nil, err
		}
	}
	if column.Type.Kind == types.Varchar && column.Type.Collation == "" {
		column.Type.Collation, _ = d.env.Catalog.Option(d.Object, param.DefaultCollation.Name)
	}
	if def.Comment != nil {
		column.Comment = def.Comment.Value
	}
	switch identity := def.Identity; {
	case identity != nil && !column.Type.IsNumeric():
		return nil, sqlerr.InvalidDefault.At(identity.Pos(), "Autoincrement column '%s' must be of a numeric type", column.Name)
	case identity != nil && identity.Increment == 0:
		return nil, sqlerr.InvalidOptionValue.At(identity.Pos(), "invalid value [0] for parameter 'INCREMENT'")
	case identity != nil:
		column.Sequence = d.addIdentity(&account.Sequence{
			Start: identity.Start, Resume: identity.Start, Increment: identity.Increment, Ordered: identity.Order || !identity.NoOrder && d.env.OrderedSequences,
		})
	case def.Default != nil:
		if err := d.setDefault(&column, def.Default); err != nil {
			return nil, err
		}
	}
	d.Spec.Columns = append(d.Spec.Columns, column)
	if def.Default == nil {
		return nil, nil
	}
	return d.bindDefault(len(d.Spec.Columns)-1, def.Default.Expr)
}

// storedType is the type of the column that CREATE TABLE .. AS makes for a value.
func storedType(t types.Type) types.Type {
	if t.Kind == types.Null {
		return types.Of(types.Varchar)
	}
	return t.Declared()
}

// setDefault records a default, with its sequences resolved as of now and not as of each INSERT.
func (d *Table) setDefault(column *account.Column, def *ast.Definition) (err error) {
	column.Default, column.Sequence = def.Text, 0
	ast.Inspect(def.Expr, func(node ast.Node) bool {
		ref, ok := node.(*ast.ColumnRef)
		if err != nil || !ok || len(ref.Name.Parts) < 2 || ref.Name.Last().Name != "NEXTVAL" {
			return err == nil
		}
		parts := ref.Name.Strings()
		sequence, missing := d.env.FindSequence(parts[:len(parts)-1])
		switch {
		case missing != nil:
			err = sqlerr.InvalidIdentifier.At(ref.Pos(), "invalid identifier '%s'", account.Spell(parts...))
		case node == def.Expr:
			column.Default, column.Sequence = "", sequence.ID
		default:
			ref.Name.Parts = nil
			for _, part := range append(d.env.Catalog.Path(sequence), "NEXTVAL") {
				ref.Name.Parts = append(ref.Name.Parts, Ident(part))
			}
			column.Default = ast.Format(def.Expr)
		}
		return false
	})
	return err
}

// Ident returns a name as a statement would have to write it.
func Ident(name string) ast.Ident {
	return ast.Ident{Name: name, Text: name, Quoted: ast.QuoteIdent(name) != name}
}

func (d *Table) cluster(keys []*ast.Definition) error {
	d.Spec.ClusterBy, d.Spec.ReclusterSuspended = nil, false
	for _, key := range keys {
		t, _, err := d.bindRowExpr(key.Expr, "a clustering key")
		if err != nil {
			return err
		}
		if t.IsJSON() {
			return sqlerr.InvalidStatement.At(key.Pos(), "Unsupported type '%s' for clustering keys", t)
		}
		d.Spec.ClusterBy = append(d.Spec.ClusterBy, key.Text)
	}
	return nil
}

func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}
