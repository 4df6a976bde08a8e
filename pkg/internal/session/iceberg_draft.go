package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firn-sql/firn/connectors/iceberg"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// icebergDraft is an Iceberg table's definition while CREATE or ALTER works on it. Names,
// constraints and clustering follow the rules of a native table, which stands in for it.
type icebergDraft struct {
	*tableDraft
	version int
	// lowerCase stores unquoted names in lower case, as other engines' catalogs have them.
	lowerCase bool
	// specs holds, by column ID, what the stand-in cannot say.
	specs map[int]*iceberg.ColumnSpec
}

// firstDraftID is above the id of every Iceberg field, which a new column gets only when it is committed.
const firstDraftID = math.MaxInt32

func (st *statement) draftIceberg(object *account.Object, from *account.Table, version int) *icebergDraft {
	d := &icebergDraft{tableDraft: st.draftTable(object.Copy(), from.Copy()), version: version, specs: map[int]*iceberg.ColumnSpec{}}
	d.lowerCase = object.IsRemote() && (st.catalog.Link(object.Parent) == nil || st.catalog.IgnoresCase(object.Parent))
	d.spec.LastColumnID = firstDraftID
	for _, c := range d.spec.Columns {
		d.specs[c.ID] = &iceberg.ColumnSpec{ID: c.ID}
	}
	return d
}

// storedName returns the name that a column, a table or a namespace gets in Iceberg.
func storedName(name ast.Ident, lowerCase bool) string {
	if lowerCase && !name.Quoted && name.Name == strings.ToUpper(name.Name) {
		return strings.ToLower(name.Name)
	}
	return name.Name
}

// add appends a column. Unless def has a type, it gets the type t.
func (d *icebergDraft) add(def *ast.ColumnDef, t types.Type) (err error) {
	if def.Identity != nil {
		return sqlerr.Unsupported(def.Identity.Pos(), "AUTOINCREMENT in an Iceberg table")
	} else if def.Type != nil {
		if t, err = d.st.binder().Type(def.Type); err != nil {
			return err
		}
	}
	stored, err := iceberg.TypeOf(def.Name.Name, t, def.Type, d.version)
	if err != nil {
		return err
	}
	return d.addStored(def, stored)
}

func (d *icebergDraft) addStored(def *ast.ColumnDef, stored *iceberg.Type) error {
	if d.spec.Column(def.Name.Name) != nil {
		return sqlerr.DuplicateColumn.New("duplicate column name '%s'", account.Spell(def.Name.Name))
	}
	d.spec.LastColumnID++
	column := account.Column{ID: d.spec.LastColumnID, Name: def.Name.Name, Type: stored.SQL, NotNull: def.NotNull}
	if def.Comment != nil {
		column.Comment = def.Comment.Value
	}
	d.spec.Columns = append(d.spec.Columns, column)
	d.specs[column.ID] = &iceberg.ColumnSpec{Name: storedName(def.Name, d.lowerCase), Type: stored}
	if def.Default == nil {
		return nil
	}
	return d.setWriteDefault(len(d.spec.Columns)-1, def.Default)
}

// setWriteDefault sets a column's default, which Iceberg keeps as a value, or with nil drops it.
func (d *icebergDraft) setWriteDefault(ordinal int, def *ast.Definition) error {
	column := &d.spec.Columns[ordinal]
	spec := d.specs[column.ID]
	if spec.SetDefault = true; def == nil {
		return nil
	}
	column.Default = def.Text
	bound, err := d.st.binder().Default(d.st.nativeTarget(d.object), ordinal)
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

func (d *icebergDraft) columnSpecs() []iceberg.ColumnSpec {
	specs := make([]iceberg.ColumnSpec, len(d.spec.Columns))
	for i, c := range d.spec.Columns {
		specs[i] = *d.specs[c.ID]
		specs[i].NotNull, specs[i].Comment = c.NotNull, c.Comment
	}
	return specs
}

// record gives an object, whose pin has the draft's columns, what Iceberg does not keep.
func (d *icebergDraft) record(object *account.Object) {
	spec := *object.Spec.(*account.IcebergTable)
	spec.Constraints, spec.ClusterBy, object.Spec = nil, d.spec.ClusterBy, &spec
	for _, constraint := range d.spec.Constraints {
		constraint.Columns = slices.Clone(constraint.Columns)
		for i, id := range constraint.Columns {
			if at := slices.IndexFunc(d.spec.Columns, func(c account.Column) bool { return c.ID == id }); id > firstDraftID && at < len(spec.Pin.Columns) {
				constraint.Columns[i] = spec.Pin.Columns[at].ID
			}
		}
		spec.Constraints = append(spec.Constraints, constraint)
	}
}

// partitioning reads one expression of PARTITION BY.
func (d *icebergDraft) partitioning(expr ast.Expr) (*iceberg.Partitioning, error) {
	invalid := sqlerr.InvalidStatement.At(expr.Pos(), "Invalid partition expression %s. Use a column, BUCKET(n, column), TRUNCATE(width, column), "+
		"or YEAR, MONTH, DAY or HOUR(column).", ast.Format(expr))
	p := &iceberg.Partitioning{Transform: "identity"}
	if call, ok := expr.(*ast.Call); ok {
		p.Transform = strings.ToLower(call.Name.Last().Name)
		switch args := map[string]int{"bucket": 2, "truncate": 2, "year": 1, "month": 1, "day": 1, "hour": 1}[p.Transform]; {
		case args == 0 || len(call.Args) != args:
			return nil, invalid
		case args == 2:
			size, err := d.st.constant(call.Args[0])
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
	p.Column = slices.IndexFunc(d.spec.Columns, func(c account.Column) bool { return c.Name == ref.Name.Last().Name })
	return p, err
}

// define adds what a CREATE ICEBERG TABLE lists. fields are those of its query, if it has one.
func (d *icebergDraft) define(node *ast.CreateTable, fields []plan.Field) (partitions []iceberg.Partitioning, err error) {
	columns := node.Columns
	if fields != nil {
		if columns, err = queryColumns(node, fields); err != nil {
			return nil, err
		}
	}
	for i, def := range columns {
		var inferred types.Type
		if fields != nil {
			inferred = fields[i].Type
		}
		if err := d.add(def, inferred); err != nil {
			return nil, err
		}
	}
	if !node.Like.IsZero() {
		if partitions, err = d.like(node.Like); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(checkKeys(node.Constraints...), d.addConstraints(node.Constraints)); err != nil {
		return nil, err
	}
	if node.PartitionBy != nil || node.ClusterBy != nil {
		partitions = nil
	}
	for _, expr := range node.PartitionBy {
		p, err := d.partitioning(expr)
		if err != nil {
			return nil, err
		}
		partitions = append(partitions, *p)
	}
	if node.ClusterBy != nil && partitions != nil {
		return nil, errPartitionedAndClustered
	}
	return partitions, d.cluster(node.ClusterBy)
}

var errPartitionedAndClustered = sqlerr.PartitionWithCluster.New("An Iceberg table cannot have both PARTITION BY and CLUSTER BY.")

// like copies the columns of another table, and returns its partitioning.
func (d *icebergDraft) like(name ast.Name) ([]iceberg.Partitioning, error) {
	if err := d.st.discoverNamed(name); err != nil {
		return nil, err
	}
	source, err := d.st.target(ast.KindTable, name, nil)
	if err != nil {
		return nil, err
	}
	var partitions []iceberg.Partitioning
	typeOf := func(c account.Column) (*iceberg.Type, error) { return iceberg.TypeOf(c.Name, c.Type, nil, d.version) }
	if source.Kind == account.IcebergTableKind {
		table, err := d.st.manager.Lakehouse.Table(d.st.catalog, source)
		if err != nil {
			return nil, err
		}
		partitions, d.version = table.Partitioning(), max(d.version, table.FormatVersion)
		typeOf = func(c account.Column) (*iceberg.Type, error) { return table.TypeOf(c.ID), nil }
	}
	from, ids := source.Definition(), map[int]int{}
	for _, c := range from.Columns {
		stored, err := typeOf(c)
		if err != nil {
			return nil, err
		}
		def := &ast.ColumnDef{Name: identOf(c.Name), NotNull: c.NotNull, Comment: &ast.Literal{Value: c.Comment}}
		if def.Default, err = definitionOf(d.st.catalog.DefaultText(&c)); err != nil {
			return nil, sqlerr.Unsupported(name.Pos(), "AUTOINCREMENT in an Iceberg table")
		} else if err := d.addStored(def, stored); err != nil {
			return nil, err
		}
		ids[c.ID] = d.spec.LastColumnID
	}
	for _, constraint := range from.Constraints {
		if constraint.Kind == ast.ForeignKey {
			return nil, sqlerr.Unsupported(name.Pos(), "foreign keys in an Iceberg table")
		}
		constraint.Columns = slices.Clone(constraint.Columns)
		for i, id := range constraint.Columns {
			constraint.Columns[i] = ids[id]
		}
		d.spec.Constraints = append(d.spec.Constraints, constraint)
	}
	return partitions, nil
}

// definitionOf parses a stored expression. It returns nil for none.
func definitionOf(text string) (*ast.Definition, error) {
	if text == "" {
		return nil, nil
	}
	expr, err := parser.ParseExpr(text)
	return &ast.Definition{Expr: expr, Text: text}, err
}
