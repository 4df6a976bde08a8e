package session

import (
	"slices"
	"strconv"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// tableDraft is a table's definition while CREATE or ALTER works on it.
type tableDraft struct {
	st *statement
	// object is not in the catalog, and has spec for its Spec.
	object *account.Object
	spec   *account.Table
	// identities are the sequences of new AUTOINCREMENT columns.
	identities []*account.Object
	// storage is what an ALTER must do to the stored rows.
	storage []*duckdb.Statement
	// droppedKeys take the foreign keys that refer to them along, unless restrict forbids that.
	droppedKeys []account.Constraint
	restrict    bool
}

func (st *statement) draftTable(object *account.Object, spec *account.Table) *tableDraft {
	object.Spec = spec
	return &tableDraft{st: st, object: object, spec: spec}
}

// create adds a new table to the catalog.
func (d *tableDraft) create(tx *account.Tx) error {
	if err := tx.Create(d.object); err != nil {
		return err
	}
	return d.createIdentities(tx)
}

func (d *tableDraft) createIdentities(tx *account.Tx) error {
	for _, identity := range d.identities {
		if err := tx.Create(identity); err != nil {
			return err
		}
	}
	return nil
}

func (d *tableDraft) addIdentity(sequence *account.Sequence) account.ID {
	id := d.st.manager.Account.NewID()
	d.identities = append(d.identities, &account.Object{
		ID: id, Parent: d.object.ID, Kind: account.IdentityKind, Name: "IDENTITY_" + strconv.FormatInt(int64(id), 10), Spec: sequence,
	})
	return id
}

func (d *tableDraft) column(name ast.Ident) (*account.Column, error) {
	if column := d.spec.Column(name.Name); column != nil {
		return column, nil
	}
	return nil, sqlerr.InvalidIdentifier.At(name.Pos(), "invalid identifier '%s'", account.Spell(name.Name))
}

// contextNames are the functions that need no parentheses, and so cannot name a column.
var contextNames = []string{"CURRENT_DATE", "CURRENT_ROLE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER"}

// addColumn appends a column, of the type inferred if def has none. It returns its bound default.
func (d *tableDraft) addColumn(def *ast.ColumnDef, inferred types.Type) (fallback plan.Expr, err error) {
	if !def.Name.Quoted && slices.Contains(contextNames, def.Name.Name) {
		return nil, sqlerr.InvalidStatement.At(def.Pos(), "invalid column definition name '%s' (ANSI reserved)", def.Name.Name)
	}
	d.spec.LastColumnID++
	column := account.Column{ID: d.spec.LastColumnID, Name: def.Name.Name, Type: storedType(inferred), NotNull: def.NotNull}
	if def.Type != nil {
		if column.Type, err = d.st.binder().Type(def.Type); err != nil {
			return nil, err
		}
	}
	if column.Type.Kind == types.Varchar && column.Type.Collation == "" {
		column.Type.Collation, _ = d.st.catalog.Option(d.object, param.DefaultCollation.Name)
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
			Start: identity.Start, Resume: identity.Start, Increment: identity.Increment, Ordered: identity.Order || !identity.NoOrder && d.st.ordersSequences(),
		})
	case def.Default != nil:
		if err := d.setDefault(&column, def.Default); err != nil {
			return nil, err
		}
	}
	d.spec.Columns = append(d.spec.Columns, column)
	if def.Default == nil {
		return nil, nil
	}
	return d.st.binder().Default(d.st.nativeTarget(d.object), len(d.spec.Columns)-1)
}

// storedType is the type of the column that CREATE TABLE .. AS makes for a value.
func storedType(t types.Type) types.Type {
	if t.Kind == types.Null {
		return types.Of(types.Varchar)
	}
	return t.Declared()
}

// setDefault records a default, with its sequences resolved as of now and not as of each INSERT.
func (d *tableDraft) setDefault(column *account.Column, def *ast.Definition) (err error) {
	column.Default, column.Sequence = def.Text, 0
	ast.Inspect(def.Expr, func(node ast.Node) bool {
		ref, ok := node.(*ast.ColumnRef)
		if err != nil || !ok || len(ref.Name.Parts) < 2 || ref.Name.Last().Name != "NEXTVAL" {
			return err == nil
		}
		parts := ref.Name.Strings()
		sequence, missing := d.st.scope().find(account.SequenceKind, parts[:len(parts)-1])
		switch {
		case missing != nil:
			err = sqlerr.InvalidIdentifier.At(ref.Pos(), "invalid identifier '%s'", account.Spell(parts...))
		case node == def.Expr:
			column.Default, column.Sequence = "", sequence.ID
		default:
			ref.Name.Parts = nil
			for _, part := range append(d.st.catalog.Path(sequence), "NEXTVAL") {
				ref.Name.Parts = append(ref.Name.Parts, identOf(part))
			}
			column.Default = ast.Format(def.Expr)
		}
		return false
	})
	return err
}

func identOf(name string) ast.Ident {
	return ast.Ident{Name: name, Text: name, Quoted: ast.QuoteIdent(name) != name}
}

func (d *tableDraft) cluster(keys []*ast.Definition) error {
	d.spec.ClusterBy, d.spec.ReclusterSuspended = nil, false
	for _, key := range keys {
		t, _, err := d.st.binder().RowExpr(d.st.nativeTarget(d.object), key.Expr, "a clustering key")
		if err != nil {
			return err
		}
		if t.IsJSON() {
			return sqlerr.InvalidStatement.At(key.Pos(), "Unsupported type '%s' for clustering keys", t)
		}
		d.spec.ClusterBy = append(d.spec.ClusterBy, key.Text)
	}
	return nil
}
