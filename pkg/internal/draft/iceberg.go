package draft

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Iceberg is an Iceberg table's definition while CREATE or ALTER works on it. Names,
// constraints and clustering follow the rules of a native table, which stands in for it.
type Iceberg struct {
	*Table
	version int
	// lowerCase stores unquoted names in lower case, as other engines' catalogs have them.
	lowerCase bool
	// specs holds, by column ID, what the stand-in cannot say.
	specs map[int]*iceberg.ColumnSpec
	// partitions are those of a new table.
	partitions []iceberg.Partitioning
}

// Iceberg starts a draft in a format version from a copy of a definition. It leaves object alone.
func (env Env) Iceberg(object *account.Object, from *account.Table, version int) *Iceberg {
	d := &Iceberg{Table: env.Table(object.Copy(), from), version: version, specs: map[int]*iceberg.ColumnSpec{}}
	d.lowerCase = object.IsRemote() && (env.Catalog.Link(object.Parent) == nil || env.Catalog.IgnoresCase(object.Parent))
	// A new column gets Iceberg's id only when it is committed.
	d.Spec.LastColumnID = account.LastFieldID
	for _, c := range d.Spec.Columns {
		d.specs[c.ID] = &iceberg.ColumnSpec{ID: c.ID}
	}
	return d
}

// Define adds what a CREATE ICEBERG TABLE lists, and returns the table. fields are those of its query, if it has one.
func (d *Iceberg) Define(node *ast.CreateTable, fields []plan.Field) (defined iceberg.Definition, err error) {
	if err := eachColumn(node, fields, d.add); err != nil {
		return defined, err
	}
	if err := cmp.Or(checkKeys(node.Constraints...), d.addConstraints(node.Constraints)); err != nil {
		return defined, err
	}
	if node.PartitionBy != nil || node.ClusterBy != nil {
		d.partitions = nil
		err = each(node.PartitionBy, func(expr ast.Expr) error {
			p, err := d.partitioning(expr)
			if err == nil {
				d.partitions = append(d.partitions, *p)
			}
			return err
		})
		if err == nil && node.ClusterBy != nil && d.partitions != nil {
			err = errPartitionedAndClustered
		}
		err = cmp.Or(err, d.cluster(node.ClusterBy))
	}
	return iceberg.Definition{Columns: d.Columns(), Partitioning: d.partitions, Version: d.version}, err
}

var errPartitionedAndClustered = sqlerr.PartitionWithCluster.New("An Iceberg table cannot have both PARTITION BY and CLUSTER BY.")

// Like copies the definition of another table. stored is its metadata, or nil for a native one.
func (d *Iceberg) Like(name ast.Name, source *account.Object, stored *iceberg.Metadata) error {
	typeOf := func(c account.Column) (*iceberg.Type, error) { return iceberg.TypeOf(c.Name, c.Type, nil, d.version) }
	if stored != nil {
		d.partitions, d.version = stored.Partitioning(), max(d.version, stored.FormatVersion)
		typeOf = func(c account.Column) (*iceberg.Type, error) { return stored.TypeOf(c.ID), nil }
	}
	from, ids := source.Definition(), map[int]int{}
	for _, c := range from.Columns {
		typ, err := typeOf(c)
		if err != nil {
			return err
		}
		def := &ast.ColumnDef{Name: Ident(c.Name), NotNull: c.NotNull, Comment: &ast.Literal{Value: c.Comment}}
		if def.Default, err = definitionOf(d.env.Catalog.DefaultText(&c)); err != nil {
			return sqlerr.Unsupported(name.Pos(), "AUTOINCREMENT in an Iceberg table")
		} else if err := d.addStored(def, typ); err != nil {
			return err
		}
		ids[c.ID] = d.Spec.LastColumnID
	}
	for _, constraint := range from.Constraints {
		if constraint.Kind == ast.ForeignKey {
			return sqlerr.Unsupported(name.Pos(), "foreign keys in an Iceberg table")
		}
		constraint.Columns = slices.Clone(constraint.Columns)
		for i, id := range constraint.Columns {
			constraint.Columns[i] = ids[id]
		}
		d.Spec.Constraints = append(d.Spec.Constraints, constraint)
	}
	d.Spec.ClusterBy = slices.Clone(from.ClusterBy)
	return nil
}

// StoredName returns the name that a column, a table or a namespace gets in Iceberg.
func StoredName(name ast.Ident, lowerCase bool) string {
	if lowerCase && !name.Quoted && name.Name == strings.ToUpper(name.Name) {
		return strings.ToLower(name.Name)
	}
	return name.Name
}

// add appends a column. Unless def has a type, it gets the type t.
func (d *Iceberg) add(def *ast.ColumnDef, t types.Type) (err error) {
	if def.Identity != nil {
		return sqlerr.Unsupported(def.Identity.Pos(), "AUTOINCREMENT in an Iceberg table")
	} else if def.Type != nil {
		if t, err = d.binder().Type(def.Type); err != nil {
			return err
		}
	}
	stored, err := iceberg.TypeOf(def.Name.Name, t, def.Type, d.version)
	if err != nil {
		return err
	}
	return d.addStored(def, stored)
}

func (d *Iceberg) addStored(def *ast.ColumnDef, stored *iceberg.Type) error {
	if err := d.checkFree(def.Name.Name); err != nil {
		return err
	}
	d.Spec.LastColumnID++
	column := account.Column{ID: d.Spec.LastColumnID, Name: def.Name.Name, Type: stored.SQL, NotNull: def.NotNull}
	if def.Comment != nil {
		column.Comment = def.Comment.Value
	}
	d.Spec.Columns = append(d.Spec.Columns, column)
	d.specs[column.ID] = &iceberg.ColumnSpec{Name: StoredName(def.Name, d.lowerCase), Type: stored}
	if def.Default == nil {
		return nil
	}
	return d.setWriteDefault(len(d.Spec.Columns)-1, def.Default)
}

// setWriteDefault sets a column's default, which Iceberg keeps as a value, or with nil drops it.
func (d *Iceberg) setWriteDefault(ordinal int, def *ast.Definition) error {
	column := &d.Spec.Columns[ordinal]
	spec := d.specs[column.ID]
	if spec.SetDefault = true; def == nil {
		return nil
	}
	column.Default = def.Text
	bound, err := d.bindDefault(ordinal, def.Expr)
	if err != nil {
		return err
	}
	constant, ok := bound.(*plan.Const)
	if !ok || readsClock(def.Expr) {
		return sqlerr.Unsupported(def.Pos(), "a default that is not a constant in an Iceberg table")
	}
	spec.Default = constant.Value
	return nil
}

// checkKeys refuses the foreign keys among some constraints.
func checkKeys(constraints ...*ast.Constraint) error {
	if i := slices.IndexFunc(constraints, func(c *ast.Constraint) bool { return c.Kind == ast.ForeignKey }); i >= 0 {
		return sqlerr.Unsupported(constraints[i].Pos(), "foreign keys in an Iceberg table")
	}
	return nil
}

// Columns returns the columns as Iceberg is to have them.
func (d *Iceberg) Columns() []iceberg.ColumnSpec {
	specs := make([]iceberg.ColumnSpec, len(d.Spec.Columns))
	for i, c := range d.Spec.Columns {
		specs[i] = *d.specs[c.ID]
		specs[i].NotNull, specs[i].Comment = c.NotNull, c.Comment
	}
	return specs
}

// Amendment returns what Iceberg does not keep of the draft.
func (d *Iceberg) Amendment() account.Amendment {
	a := account.Amendment{Constraints: d.Spec.Constraints, ClusterBy: d.Spec.ClusterBy}
	for _, c := range d.Spec.Columns {
		a.Columns = append(a.Columns, account.AmendedColumn{ID: c.ID, Name: c.Name})
	}
	return a
}

// partitioning reads one expression of PARTITION BY.
func (d *Iceberg) partitioning(expr ast.Expr) (*iceberg.Partitioning, error) {
	invalid := sqlerr.InvalidStatement.At(expr.Pos(), "Invalid partition expression %s. Use a column, BUCKET(n, column), TRUNCATE(width, column), "+
		"or YEAR, MONTH, DAY or HOUR(column).", ast.Format(expr))
	p := &iceberg.Partitioning{Transform: "identity"}
	if call, ok := expr.(*ast.Call); ok {
		p.Transform = strings.ToLower(call.Name.Last().Name)
		switch args := map[string]int{"bucket": 2, "truncate": 2, "year": 1, "month": 1, "day": 1, "hour": 1}[p.Transform]; {
		case args == 0 || len(call.Args) != args:
			return nil, invalid
		case args == 2:
			size, err := d.binder().Constant(call.Args[0])
			if err != nil {
				return nil, invalid
			}
			number, _ := size.Value.(value.Decimal)
			n, whole := number.Int64()
			if !whole || n < 1 || n > math.MaxInt32 {
				return nil, invalid
			}
			p.Transform += fmt.Sprintf("[%d]", n)
		}
		expr = call.Args[len(call.Args)-1]
	}
	ref, ok := expr.(*ast.ColumnRef)
	if !ok || len(ref.Name.Parts) != 1 {
		return nil, invalid
	}
	_, err := d.column(ref.Name.Last())
	p.Column = slices.IndexFunc(d.Spec.Columns, func(c account.Column) bool { return c.Name == ref.Name.Last().Name })
	return p, err
}
