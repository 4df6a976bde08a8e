package iceberg

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// initialDefaults collects, by field id, the defaults anywhere in decoded schemas.
func initialDefaults(node any, found map[int]any) map[int]any {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			initialDefaults(item, found)
		}
	case map[string]any:
		if id, err := strconv.Atoi(fmt.Sprint(node["id"])); err == nil {
			found[id] = node["initial-default"]
		}
		for _, key := range []string{"fields", "type", "element", "key", "value"} {
			initialDefaults(node[key], found)
		}
	}
	return found
}

// parseValue reads a value of f in Iceberg's JSON form.
func (f *field) parseValue(raw any) (value.Value, error) {
	if raw == nil {
		return nil, nil
	}
	if f.children != nil {
		return f.parseNested(raw)
	}
	text := fmt.Sprint(raw)
	switch kind := f.typ.Kind; kind {
	case types.Boolean:
		return strconv.ParseBool(text)
	case types.Number:
		d, err := value.ParseDecimal(text)
		if err != nil {
			return nil, err
		}
		return d.Rescale(f.typ.Scale)
	case types.Float:
		if _, single := f.source.(ice.Float32Type); single {
			return strconv.ParseFloat(text, 32)
		}
		return strconv.ParseFloat(text, 64)
	case types.Varchar:
		return text, nil
	case types.UUID:
		return value.UUID(strings.ToLower(text)), nil
	case types.Binary:
		return hex.DecodeString(text)
	case types.Date:
		t, err := time.Parse(time.DateOnly, text)
		return value.DateOf(t), err
	case types.Time:
		t, err := parseTime(text, time.TimeOnly, "15:04")
		return value.TimeOf(t), err
	case types.TimestampNTZ, types.TimestampLTZ:
		t, err := parseTime(text, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15:04Z07:00")
		return value.TimestampOf(kind, t.UTC()), err
	}
	return nil, fmt.Errorf("type %s can have no default", f.source)
}

func parseTime(text string, layouts ...string) (t time.Time, err error) {
	for _, layout := range layouts {
		if t, err = time.Parse(layout, text); err == nil {
			break
		}
	}
	return t, err
}

func (f *field) parseNested(raw any) (value.Value, error) {
	members, isObject := raw.(map[string]any)
	items, isArray := raw.([]any)
	keys, _ := members["keys"].([]any)
	values, _ := members["values"].([]any)
	object, array := value.Object{}, value.Array{}
	var err error
	put := func(key string, child *field, raw any, fallback value.Value) {
		v, failure := child.parseValue(raw)
		if failure != nil {
			err = failure
		} else if raw == nil {
			v = fallback
		}
		array, object[key] = append(array, v), v
		if v == nil {
			object[key] = value.Null{}
		}
	}
	switch {
	case f.typ.Kind == types.Array && isArray:
		for _, item := range items {
			put("", f.children[0], item, nil)
		}
		return value.ToJSON(array), err
	case f.typ.Kind == types.Object && isObject:
		for _, child := range f.children {
			put(child.name, child, members[strconv.Itoa(child.id)], child.initial)
		}
	case f.typ.Kind == types.Map && isObject && len(keys) == len(values):
		for i, key := range keys {
			put(fmt.Sprint(key), f.children[1], values[i], nil)
		}
	default:
		return nil, fmt.Errorf("it is not a %s", f.source.Type())
	}
	return value.ToJSON(object), err
}

// exactInJSON bounds the whole numbers that the Iceberg library, which reads a default as a float, does not round.
const exactInJSON = 1 << 53

// CheckDefaults refuses a table with a default that a write would round.
func (m *Metadata) CheckDefaults() error {
	for id := range m.fields {
		f, _ := m.source.CurrentSchema().FindFieldByID(id)
		for _, v := range []any{f.InitialDefault, f.WriteDefault} {
			if n, ok := v.(float64); ok && f.Type.Equals(ice.Int64Type{}) && math.Abs(n) >= exactInJSON {
				return sqlerr.Unsupported(sqlerr.Pos{}, "writing to a table whose column %s has a default of 2^53 or more", f.Name)
			}
		}
	}
	return nil
}

// defaultJSON returns a default in Iceberg's JSON form.
func defaultJSON(f ice.NestedField, v value.Value, version int) (any, error) {
	if v != nil && version < 3 {
		return nil, sqlerr.IcebergDefault.New("Column %s cannot have a default. %s", ast.QuoteIdent(f.Name), needsV3)
	}
	switch v := v.(type) {
	case nil, bool, string:
		return v, nil
	case value.UUID:
		return string(v), nil
	case []byte:
		if fixed, ok := f.Type.(ice.FixedType); !ok || fixed.Len() == len(v) {
			return strings.ToUpper(hex.EncodeToString(v)), nil
		}
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v, nil
		}
	case value.Decimal:
		limit := map[string]int64{"int": math.MaxInt32, "long": exactInJSON - 1}[f.Type.String()]
		if limit == 0 {
			return v.String(), nil
		} else if n, ok := v.Int64(); ok && -limit <= n && n <= limit {
			return float64(n), nil
		}
	case value.Date:
		return time.Unix(int64(v)*value.SecondsPerDay, 0).UTC().Format(time.DateOnly), nil
	case value.Time:
		return time.Unix(0, int64(v)).UTC().Format("15:04:05.999999"), nil
	case value.Timestamp:
		return v.Time(time.UTC).Format("2006-01-02T15:04:05.999999999") + map[types.Kind]string{types.TimestampLTZ: "+00:00"}[v.Kind], nil
	}
	return nil, sqlerr.InvalidDefault.New("Column %s cannot have this default in an Iceberg table.", ast.QuoteIdent(f.Name))
}

// WriteDefault returns, as an SQL constant, what a write gives a column that it leaves out. It is empty for NULL.
func (m *Metadata) WriteDefault(id int) string {
	f, _ := m.source.CurrentSchema().FindFieldByID(id)
	switch v := f.WriteDefault.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case string:
		return ast.QuoteString(v)
	}
	return fmt.Sprint(f.WriteDefault)
}
