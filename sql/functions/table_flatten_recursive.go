package functions

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Canonical JSON holds no raw control character, so these can separate rows and columns of it.
const (
	rowSeparator    = "\x1e"
	columnSeparator = "\x1f"
)

// recursiveRows has Go list the rows. Each names its parent's row for THIS, since a
// copy of a long array for each of its elements would take the square of its size.
func recursiveRows(l *Lowering, options flattening) Rows {
	input, withPaths := l.SQL[flattenInput], !l.Unread[flattenPathColumn]
	text := l.Out.Call(&lower.Kernel{Args: []types.Type{variantType}, Result: textType, Row: func(args []value.Value) (value.Value, error) {
		d := descent{flattening: options, withPaths: withPaths}
		if err := d.descend(args[0].(value.JSON), []byte(options.path), 1); err != nil || d.count == 0 {
			return nil, err
		}
		return string(d.rows[len(rowSeparator):]), nil
	}}, input)
	return Rows{List: "string_split(" + text + ", " + lower.String(rowSeparator) + ")", Columns: func(element, _ string) []string {
		column := func(row string, i int) string {
			return fmt.Sprintf("split_part(%s, %s, %d)", row, lower.String(columnSeparator), i)
		}
		present := func(sql string) string { return "CASE WHEN " + element + " IS NOT NULL THEN " + sql + " END" }
		named := func(i int) string { return present(l.Out.Cast(column(element, i), variantType, textType)) }
		number := func(i int) string { return "TRY_CAST(" + column(element, i) + " AS BIGINT)" }
		this := fmt.Sprintf("CASE %s WHEN 0 THEN %s ELSE %s END", number(4), input, column(l.List+"["+number(4)+"]", 5))
		return []string{named(1), named(2), number(3), present(column(element, 5)), present(this)}
	}}
}

// descent lists what is within one input. A row is its key, path and index, the number of its parent's row or 0, and its value.
type descent struct {
	flattening
	withPaths bool
	rows      []byte
	count     int
}

// maxDescent bounds the rows of one input, which hold a value once for each level around it.
const maxDescent = 1 << 30

// descend adds a row for each value within the last row's, each followed by the rows within it.
func (d *descent) descend(parent value.JSON, path []byte, depth int) error {
	parentRow := strconv.Itoa(d.count)
	add := func(key, index string, child value.JSON) error {
		if depth > value.MaxJSONDepth || len(d.rows) > maxDescent {
			return sqlerr.InvalidArgument.New("The input of a recursive FLATTEN is nested more than %d levels deep, or its rows take over %d MiB.",
				value.MaxJSONDepth, maxDescent>>20)
		}
		name, spelled, inner := value.JSONNull, value.JSONNull, path
		if index == "" {
			name = value.ToJSON(key)
		}
		if d.withPaths {
			inner = appendStep(path, key, index)
			spelled = value.ToJSON(string(inner))
		}
		d.rows = append(d.rows, rowSeparator+strings.Join([]string{string(name), string(spelled), index, parentRow, string(child)}, columnSeparator)...)
		d.count++
		return d.descend(child, inner, depth+1)
	}
	if d.arrays {
		for i, element := range parent.Elements() {
			if element == value.JSONUndefined {
				continue
			} else if err := add("", strconv.Itoa(i), element); err != nil {
				return err
			}
		}
	}
	if d.objects {
		for _, member := range parent.Members() {
			if err := add(member.Key, "", member.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

var plainKeyPattern = regexp.MustCompile("^" + plainKey + "$")

// appendStep extends a path by an index or, if that is empty, a key.
func appendStep(path []byte, key, index string) []byte {
	switch {
	case index != "":
		return append(path, "["+index+"]"...)
	case !plainKeyPattern.MatchString(key):
		return append(path, "['"+key+"']"...)
	case len(path) > 0:
		path = append(path, '.')
	}
	return append(path, key...)
}
