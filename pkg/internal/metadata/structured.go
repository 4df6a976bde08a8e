package metadata

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/types"
)

// memberColumns end the views that describe the members of structured types.
const memberColumns = `DATA_TYPE, CHARACTER_MAXIMUM_LENGTH:number, CHARACTER_OCTET_LENGTH:number, NUMERIC_PRECISION:number,
	NUMERIC_PRECISION_RADIX:number, NUMERIC_SCALE:number, DATETIME_PRECISION:number, INTERVAL_TYPE, INTERVAL_PRECISION:number,
	CHARACTER_SET_CATALOG, CHARACTER_SET_SCHEMA, CHARACTER_SET_NAME, COLLATION_CATALOG, COLLATION_SCHEMA, COLLATION_NAME, UDT_CATALOG,
	UDT_SCHEMA, UDT_NAME, SCOPE_CATALOG, SCOPE_SCHEMA, SCOPE_NAME, MAXIMUM_CARDINALITY:number, DTD_IDENTIFIER`

func init() {
	const object = "OBJECT_CATALOG, OBJECT_SCHEMA, OBJECT_NAME, OBJECT_TYPE=TABLE, "
	defineView("ELEMENT_TYPES", object+"COLLECTION_TYPE_IDENTIFIER, "+memberColumns, members(types.Array))
	defineView("FIELDS", object+"ROW_IDENTIFIER, FIELD_NAME, ORDINAL_POSITION:number, "+memberColumns, members(types.Object, types.Map))
}

// members makes a row for each member of a structured type of these kinds, however deep in a column it is.
func members(kinds ...types.Kind) func(Request) ([]show.Row, error) {
	return func(q Request) ([]show.Row, error) {
		var rows []show.Row
		var describe func(relation *account.Object, t types.Type, path string)
		describe = func(relation *account.Object, t types.Type, path string) {
			for i, member := range membersOf(t) {
				inner := path + "." + strconv.Itoa(i+1)
				if slices.Contains(kinds, t.Kind) {
					row := q.row("OBJECT", relation)
					addType(row, member.Type)
					maps.Copy(row, show.Row{
						"COLLECTION_TYPE_IDENTIFIER": path, "ROW_IDENTIFIER": path, "FIELD_NAME": member.Name, "ORDINAL_POSITION": i + 1,
						"DATETIME_PRECISION": nil, "DTD_IDENTIFIER": typeIdentifier(member.Type, inner),
					})
					rows = append(rows, row)
				}
				describe(relation, member.Type, inner)
			}
		}
		for _, relation := range q.wantedRelations() {
			for i, c := range relation.Definition().Columns {
				describe(relation, c.Type, columnPath(relation, i))
			}
		}
		return rows, nil
	}
}

func membersOf(t types.Type) []types.Field {
	switch {
	case t.Key != nil:
		return []types.Field{{Name: "KEY", Type: *t.Key}, {Name: "VALUE", Type: *t.Elem}}
	case t.Elem != nil:
		return []types.Field{{Type: *t.Elem}}
	}
	return t.Fields
}

func columnPath(relation *account.Object, index int) string {
	return fmt.Sprintf("%d.%d", relation.ID, index+1)
}

// typeIdentifier is the DTD_IDENTIFIER of the type at a path, on which its members' rows join. It is NULL if there are none.
func typeIdentifier(t types.Type, path string) any {
	if !t.IsStructured() {
		return nil
	}
	return path
}
