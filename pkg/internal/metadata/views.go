package metadata

import (
	"maps"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/types"
)

func init() {
	defineView("INFORMATION_SCHEMA_CATALOG_NAME", "CATALOG_NAME", func(q Request) ([]show.Row, error) {
		return []show.Row{{"CATALOG_NAME": q.Database.Name}}, nil
	})
	defineView("DATABASES", `DATABASE_NAME, DATABASE_OWNER, IS_TRANSIENT, COMMENT, CREATED:time, LAST_ALTERED:time, RETENTION_TIME:number,
		TYPE=STANDARD, OWNER_ROLE_TYPE=ROLE`, each(account.DatabaseKind, "DATABASE", func(Request, *account.Object, show.Row) {}))
	defineView("SCHEMATA", `CATALOG_NAME, SCHEMA_NAME, SCHEMA_OWNER, IS_TRANSIENT, IS_MANAGED_ACCESS, RETENTION_TIME:number,
		DEFAULT_CHARACTER_SET_CATALOG, DEFAULT_CHARACTER_SET_SCHEMA, DEFAULT_CHARACTER_SET_NAME, SQL_PATH, CREATED:time, LAST_ALTERED:time,
		COMMENT`, each(account.SchemaKind, "SCHEMA", func(q Request, schema *account.Object, row show.Row) {
		row["CATALOG_NAME"], row["IS_MANAGED_ACCESS"] = q.Database.Name, show.YesNo(schema.Options[ManagedAccess] == "true")
	}))
	defineView("TABLES", `TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, TABLE_OWNER, TABLE_TYPE=BASE TABLE, IS_TRANSIENT, CLUSTERING_KEY,
		ROW_COUNT:number, BYTES:number, RETENTION_TIME:number, SELF_REFERENCING_COLUMN_NAME, REFERENCE_GENERATION, USER_DEFINED_TYPE_CATALOG,
		USER_DEFINED_TYPE_SCHEMA, USER_DEFINED_TYPE_NAME, IS_INSERTABLE_INTO=YES, IS_TYPED=YES, COMMIT_ACTION, CREATED:time, LAST_ALTERED:time,
		LAST_DDL:time, LAST_DDL_BY, AUTO_CLUSTERING_ON=NO, COMMENT, IS_TEMPORARY, IS_ICEBERG, IS_DYNAMIC, IS_IMMUTABLE=NO, IS_HYBRID=NO`, tables)
	defineView("VIEWS", `TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, TABLE_OWNER, VIEW_DEFINITION, CHECK_OPTION=NONE, IS_UPDATABLE=NO,
		INSERTABLE_INTO=NO, IS_SECURE, CREATED:time, LAST_ALTERED:time, LAST_DDL:time, LAST_DDL_BY, COMMENT`,
		each(account.ViewKind, "TABLE", func(_ Request, view *account.Object, row show.Row) {
			row["VIEW_DEFINITION"] = show.OrNull(view.Masked().Spec.(*account.View).Text)
		}))
	defineView("COLUMNS", `TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION:number, COLUMN_DEFAULT, IS_NULLABLE, DATA_TYPE,
		CHARACTER_MAXIMUM_LENGTH:number, CHARACTER_OCTET_LENGTH:number, NUMERIC_PRECISION:number, NUMERIC_PRECISION_RADIX:number,
		NUMERIC_SCALE:number, DATETIME_PRECISION:number, INTERVAL_TYPE, INTERVAL_PRECISION:number, CHARACTER_SET_CATALOG, CHARACTER_SET_SCHEMA,
		CHARACTER_SET_NAME, COLLATION_CATALOG, COLLATION_SCHEMA, COLLATION_NAME, DOMAIN_CATALOG, DOMAIN_SCHEMA, DOMAIN_NAME, UDT_CATALOG,
		UDT_SCHEMA, UDT_NAME, SCOPE_CATALOG, SCOPE_SCHEMA, SCOPE_NAME, MAXIMUM_CARDINALITY:number, DTD_IDENTIFIER, IS_SELF_REFERENCING=NO,
		IS_IDENTITY=NO, IDENTITY_GENERATION, IDENTITY_START, IDENTITY_INCREMENT, IDENTITY_MAXIMUM, IDENTITY_MINIMUM, IDENTITY_CYCLE,
		IDENTITY_ORDERED, SCHEMA_EVOLUTION_RECORD, COMMENT, DATA_TYPE_ALIAS, EXPRESSION, KIND=COLUMN`, columns)
	defineView("TABLE_CONSTRAINTS", `CONSTRAINT_CATALOG, CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME,
		CONSTRAINT_TYPE, IS_DEFERRABLE=NO, INITIALLY_DEFERRED=YES, ENFORCED=NO, COMMENT, CREATED:time, LAST_ALTERED:time, RELY`, tableConstraints)
	defineView("REFERENTIAL_CONSTRAINTS", `CONSTRAINT_CATALOG, CONSTRAINT_SCHEMA, CONSTRAINT_NAME, UNIQUE_CONSTRAINT_CATALOG,
		UNIQUE_CONSTRAINT_SCHEMA, UNIQUE_CONSTRAINT_NAME, MATCH_OPTION=FULL, UPDATE_RULE, DELETE_RULE, COMMENT, CREATED:time,
		LAST_ALTERED:time`, referentialConstraints)
	defineView("CHECK_CONSTRAINTS", "CONSTRAINT_CATALOG, CONSTRAINT_SCHEMA, CONSTRAINT_TABLE, CONSTRAINT_NAME, CHECK_CLAUSE", checkConstraints)
	defineView("SEQUENCES", `SEQUENCE_CATALOG, SEQUENCE_SCHEMA, SEQUENCE_NAME, SEQUENCE_OWNER, DATA_TYPE, NUMERIC_PRECISION:number,
		NUMERIC_PRECISION_RADIX:number, NUMERIC_SCALE:number, START_VALUE, MINIMUM_VALUE, MAXIMUM_VALUE, NEXT_VALUE, INCREMENT, CYCLE_OPTION=NO,
		CREATED:time, LAST_ALTERED:time, ORDERED, COMMENT`, each(account.SequenceKind, "SEQUENCE", func(q Request, o *account.Object, row show.Row) {
		sequence := o.Spec.(*account.Sequence)
		row["START_VALUE"], row["NEXT_VALUE"], row["INCREMENT"] = sequence.Start, q.Account.Upcoming(o), sequence.Increment
		row["ORDERED"] = show.YesNo(sequence.Ordered)
		addType(row, types.Of(types.Number))
	}))
}

func tables(q Request) ([]show.Row, error) {
	relations := q.wantedRelations()
	sizes := make([]show.Row, len(relations))
	if q.Sizes != nil {
		var err error
		if sizes, err = q.Sizes(relations); err != nil {
			return nil, err
		}
	}
	rows := make([]show.Row, len(relations))
	for i, relation := range relations {
		row := q.row("TABLE", relation)
		row["ROW_COUNT"], row["BYTES"], row["CLUSTERING_KEY"] = sizes[i]["rows"], sizes[i]["bytes"], show.OrNull(clusteringKey(relation))
		row["IS_TEMPORARY"], row["IS_ICEBERG"] = show.YesNo(relation.IsTemporary()), show.YesNo(relation.Kind == account.IcebergTableKind)
		row["IS_DYNAMIC"] = show.YesNo(relation.Dynamic() != nil)
		if relation.Kind == account.ViewKind {
			row["TABLE_TYPE"], row["IS_TRANSIENT"], row["RETENTION_TIME"] = "VIEW", nil, nil
		} else if relation.IsTemporary() {
			row["TABLE_TYPE"] = "TEMPORARY TABLE"
		}
		rows[i] = row
	}
	return rows, nil
}

func columns(q Request) ([]show.Row, error) {
	var rows []show.Row
	for _, relation := range q.wantedRelations() {
		schema := q.Get(relation.Parent).Name
		for i, c := range relation.Masked().Definition().Columns {
			row := show.Row{
				"TABLE_CATALOG": q.Database.Name, "TABLE_SCHEMA": schema, "TABLE_NAME": relation.Name, "COLUMN_NAME": c.Name,
				"ORDINAL_POSITION": i + 1, "IS_NULLABLE": show.YesNo(!c.NotNull), "COMMENT": show.OrNull(c.Comment),
			}
			addType(row, c.Type)
			row["DTD_IDENTIFIER"] = typeIdentifier(c.Type, columnPath(relation, i))
			if identity := q.Identity(&c); identity != nil {
				maps.Copy(row, show.Row{
					"IS_IDENTITY": "YES", "IDENTITY_GENERATION": "BY DEFAULT", "IDENTITY_START": identity.Start,
					"IDENTITY_INCREMENT": identity.Increment, "IDENTITY_CYCLE": "NO", "IDENTITY_ORDERED": show.YesNo(identity.Ordered),
				})
			} else {
				row["COLUMN_DEFAULT"] = show.OrNull(q.DefaultText(&c))
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// addType adds the cells that describe a data type.
func addType(row show.Row, t types.Type) {
	row["DATA_TYPE"] = show.DataType(t)
	switch {
	case t.Kind == types.Number:
		row["NUMERIC_PRECISION"], row["NUMERIC_PRECISION_RADIX"], row["NUMERIC_SCALE"] = t.Precision, 10, t.Scale
	case t.Kind == types.Varchar:
		row["CHARACTER_MAXIMUM_LENGTH"], row["CHARACTER_OCTET_LENGTH"], row["COLLATION_NAME"] = t.Length, show.ByteLength(t), show.OrNull(t.Collation)
	case t.Kind == types.Time || t.IsTimestamp():
		row["DATETIME_PRECISION"] = t.Scale
	}
}

func (q Request) constraintRow(table *account.Object, c *account.Constraint) show.Row {
	row := q.row("TABLE", table)
	maps.Copy(row, show.Row{
		"CONSTRAINT_CATALOG": row["TABLE_CATALOG"], "CONSTRAINT_SCHEMA": row["TABLE_SCHEMA"], "CONSTRAINT_NAME": c.Name,
		"CONSTRAINT_TYPE": string(c.Kind), "COMMENT": show.OrNull(c.Comment), "CREATED": c.Created, "LAST_ALTERED": c.Created,
		"RELY": show.YesNo(c.Rely),
	})
	return row
}

func tableConstraints(q Request) ([]show.Row, error) {
	var rows []show.Row
	for _, table := range q.Relations(q.Database) {
		for _, c := range table.Definition().Constraints {
			if c.Kind != ast.Check {
				rows = append(rows, q.constraintRow(table, &c))
			}
		}
	}
	return rows, nil
}

func referentialConstraints(q Request) ([]show.Row, error) {
	var rows []show.Row
	for _, ref := range q.ForeignKeys(q.Relations(q.Database)) {
		row, parent := q.constraintRow(ref.Child, ref.Constraint), q.Path(ref.Parent)
		row["UNIQUE_CONSTRAINT_CATALOG"], row["UNIQUE_CONSTRAINT_SCHEMA"], row["UNIQUE_CONSTRAINT_NAME"] = parent[0], parent[1], ref.Key.Name
		row["UPDATE_RULE"], row["DELETE_RULE"] = rule(ref.OnUpdate), rule(ref.OnDelete)
		rows = append(rows, row)
	}
	return rows, nil
}

func checkConstraints(q Request) ([]show.Row, error) {
	var rows []show.Row
	for _, table := range q.Relations(q.Database) {
		for _, c := range table.Masked().Definition().Constraints {
			if c.Check != "" {
				row := q.row("CONSTRAINT", table)
				row["CONSTRAINT_TABLE"], row["CONSTRAINT_NAME"], row["CHECK_CLAUSE"] = table.Name, c.Name, c.Check
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}
