package duckdb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// filesSource returns a FROM item with the scan's columns, named by id.
func filesSource(c *lower.Context, source *plan.Files, scan *plan.Scan) string {
	names, nulls := make([]string, len(scan.Ordinals)), make([]string, len(scan.Ordinals))
	for i, ordinal := range scan.Ordinals {
		column := scan.Table.Columns[ordinal]
		names[i], nulls[i] = storedColumn(column.ID), lower.Literal(nil, column.Type)
	}
	if scan.RowID != nil {
		names, nulls = append(names, "rowid"), append(nulls, "CAST(NULL AS BIGINT)")
	}
	if len(source.Groups) == 0 {
		return "(SELECT " + namedList(nulls, names) + " WHERE false)"
	}
	selects := make([]string, len(source.Groups))
	for i, group := range source.Groups {
		r := fileReader{c, c.Name()}
		values := r.values(group.Values)
		if scan.RowID != nil {
			values = append(values, r.perFileNumber(group.FirstRowIDs)+" + "+r.alias+".file_row_number")
		}
		selects[i] = "SELECT " + namedList(values, names) + " FROM " + r.rows(group)
	}
	return "(" + strings.Join(selects, " UNION ALL ") + ")"
}

// namedList is a select list, which cannot be empty.
func namedList(exprs, names []string) string {
	if len(exprs) == 0 {
		return "true"
	}
	items := make([]string, len(exprs))
	for i := range exprs {
		items[i] = exprs[i] + " AS " + names[i]
	}
	return strings.Join(items, ", ")
}

// globEscapes keeps the engine from reading a folder's name as a pattern.
var globEscapes = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// readParquet reads files of one layout. Only union_by_name makes DuckDB plan by the
// statistics of them all; without it, it has none, and may build a join on the larger side.
func readParquet(paths []string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = lower.String(globEscapes.Replace(path))
	}
	return "read_parquet([" + strings.Join(quoted, ", ") + "], hive_partitioning = false, union_by_name = true)"
}

// fileReader writes the SQL of one FileGroup, whose rows go by alias.
type fileReader struct {
	*lower.Context
	alias string
}

// rows returns a FROM clause with the group's rows that are not deleted.
func (r fileReader) rows(group *plan.FileGroup) string {
	sql := readParquet(group.Paths) + " " + r.alias
	for _, deletes := range group.KeyDeletes {
		alias := r.Name()
		names, conditions := []string{"version"}, []string{r.version(group) + " < " + alias + ".version"}
		for i, key := range r.values(deletes.Keys) {
			names = append(names, "k"+strconv.Itoa(i))
			conditions = append(conditions, fmt.Sprintf("%s IS NOT DISTINCT FROM %s.k%d", key, alias, i))
		}
		selects := make([]string, len(deletes.Deletes))
		for i, files := range deletes.Deletes {
			d := fileReader{r.Context, r.Name()}
			selects[i] = "SELECT " + namedList(append([]string{d.version(files)}, d.values(files.Values)...), names) + " FROM " + d.rows(files)
		}
		// Only a key's latest delete matters, and a row that is updated often has many.
		keys := strings.Join(names[1:], ", ")
		sql += fmt.Sprintf(" ANTI JOIN (SELECT max(version) AS version, %s FROM (%s) GROUP BY %[1]s) %[3]s ON %s",
			keys, strings.Join(selects, " UNION ALL "), alias, strings.Join(conditions, " AND "))
	}
	if group.Masked {
		sql += " WHERE " + r.alias + "." + plan.LiveColumn
	}
	return sql
}

func (r fileReader) version(group *plan.FileGroup) string { return r.perFileNumber(group.Versions) }

func (r fileReader) perFileNumber(numbers []int64) string {
	constants := make([]string, len(numbers))
	for i, n := range numbers {
		constants[i] = strconv.FormatInt(n, 10)
	}
	return r.perFile(constants)
}

// perFile picks the constant that belongs to a row's file.
func (r fileReader) perFile(constants []string) string {
	if !slices.ContainsFunc(constants, func(c string) bool { return c != constants[0] }) {
		return constants[0]
	}
	return fmt.Sprintf("list_extract([%s], CAST(%s.file_index AS BIGINT) + 1)", strings.Join(constants, ", "), r.alias)
}

func (r fileReader) values(values []plan.FileValue) []string {
	exprs := make([]string, len(values))
	for i, v := range values {
		if exprs[i] = r.value(v, ""); v.Otherwise != nil {
			exprs[i] = "coalesce(" + exprs[i] + ", " + r.value(*v.Otherwise, "") + ")"
		}
	}
	return exprs
}

// value returns v in its physical form. from is the enclosing stored value, or "" for the row.
func (r fileReader) value(v plan.FileValue, from string) string {
	if v.Constants != nil {
		constants := make([]string, len(v.Constants))
		for i, constant := range v.Constants {
			constants[i] = lower.Literal(constant, v.Type)
		}
		if v.Counted {
			return "(" + r.perFile(constants) + " + " + r.alias + ".file_row_number)"
		}
		return r.perFile(constants)
	}
	for _, name := range v.Path {
		if from == "" {
			from = r.alias + `."` + strings.ReplaceAll(name, `"`, `""`) + `"`
		} else {
			from = "struct_extract(" + from + ", " + lower.String(name) + ")"
		}
	}
	var sql string
	switch {
	case v.Decode != nil:
		sql = r.decoded(v, from)
	case v.Type.Kind == types.Object:
		sql = r.object(v, from)
	case v.Type.Kind == types.Array:
		element := r.Name()
		sql = joined("[", "]", from, element, r.member(*v.Elem, element, value.JSONUndefined))
	case v.Type.Kind == types.Map:
		sql = r.entries(v, from)
	default:
		return storedScalar(v, from)
	}
	return "CASE WHEN " + from + " IS NOT NULL THEN " + sql + " END"
}

func (r fileReader) decoded(v plan.FileValue, from string) string {
	kernel := &lower.Kernel{Result: v.Type, SeesNulls: true, Row: func(args []value.Value) (value.Value, error) {
		if !slices.ContainsFunc(args, func(arg value.Value) bool { return arg != nil }) {
			return nil, nil
		}
		return v.Decode(args)
	}}
	var args []string
	for _, field := range v.Fields {
		kernel.Args, args = append(kernel.Args, field.Type), append(args, r.value(field, from))
	}
	return r.Call(kernel, args...)
}

// member returns a member of a structured value as JSON text, with null for NULL.
func (r fileReader) member(v plan.FileValue, from string, null value.JSON) string {
	sql := r.value(v, from)
	if !v.Type.IsJSON() {
		sql = r.ToJSON(sql, v.Type)
	}
	return "coalesce(" + sql + ", " + lower.String(string(null)) + ")"
}

func (r fileReader) object(v plan.FileValue, from string) string {
	order := make([]int, len(v.Fields))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(v.Type.Fields[a].Name, v.Type.Fields[b].Name) })
	parts := []string{"'{'"}
	for position, i := range order {
		empty := string(value.ObjectOf([]value.Member{{Key: v.Type.Fields[i].Name}}))
		key := empty[1 : len(empty)-1]
		if position > 0 {
			key = "," + key
		}
		parts = append(parts, lower.String(key), r.member(v.Fields[i], from, value.JSONNull))
	}
	return "concat(" + strings.Join(parts, ", ") + ", '}')"
}

// entries returns a map as an object, whose keys are text in order of their bytes.
func (r fileReader) entries(v plan.FileValue, from string) string {
	entry, pair := r.Name(), r.Name()
	key := r.Cast(r.value(*v.Key, "struct_extract("+entry+", 'key')"), v.Key.Type, types.VarcharOf(types.MaxVarcharLength))
	sorted := fmt.Sprintf("list_sort(list_transform(map_entries(%s), lambda %s: struct_pack(k := %s, v := %s)))",
		from, entry, key, r.member(*v.Elem, "struct_extract("+entry+", 'value')", value.JSONNull))
	return joined("{", "}", sorted, pair, fmt.Sprintf("concat(to_json(struct_extract(%s, 'k')), ':', struct_extract(%[1]s, 'v'))", pair))
}

// joined returns text for each item of a list, between commas and brackets.
func joined(opening, closing, list, item, text string) string {
	return fmt.Sprintf("concat('%s', list_aggregate(list_transform(%s, lambda %s: %s), 'string_agg', ','), '%s')", opening, list, item, text, closing)
}

var nanosPerUnit = map[plan.FileEncoding]string{plan.Millis: "1000000", plan.Micros: "1000", plan.Nanos: "1"}

func storedScalar(v plan.FileValue, stored string) string {
	switch {
	case v.Encoding == plan.UTF8Bytes:
		return "decode(" + stored + ")"
	case v.Type.Kind == types.UUID:
		return "CAST(CAST(" + stored + " AS UUID) AS VARCHAR)"
	case v.Type.Kind == types.Time:
		return "(CAST(" + stored + " AS BIGINT) * " + nanosPerUnit[v.Encoding] + ")"
	case !v.Type.IsTimestamp():
		return lower.As(stored, v.Type)
	}
	micros, nanos := "CAST("+stored+" AS TIMESTAMP)", "0"
	switch v.Encoding {
	case plan.Millis:
		micros = "make_timestamp(" + stored + " * 1000)"
	case plan.Micros:
		micros = "make_timestamp(" + stored + ")"
	case plan.Nanos:
		nanos = "((" + stored + " % 1000 + 1000) % 1000)"
		micros = fmt.Sprintf("make_timestamp(%s // 1000 - CAST(%[1]s %% 1000 < 0 AS BIGINT))", stored)
	}
	if v.Type.FitsMicros() {
		return micros
	}
	return "CASE WHEN " + stored + " IS NOT NULL THEN " + lower.Timestamp(v.Type, micros, nanos, "0") + " END"
}
