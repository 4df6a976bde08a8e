package session

import (
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() { tableFunctions["INFER_SCHEMA"] = inferSchema }

var inferParameters = []types.Field{
	{Name: "LOCATION", Type: types.Of(types.Varchar)}, {Name: "FILE_FORMAT", Type: types.Of(types.Varchar)},
	{Name: "FILES", Type: types.Of(types.Variant)}, {Name: "IGNORE_CASE", Type: types.Of(types.Boolean)},
	{Name: "MAX_FILE_COUNT", Type: types.NumberOf(18, 0)}, {Name: "MAX_RECORDS_PER_FILE", Type: types.NumberOf(18, 0)},
	{Name: "KIND", Type: types.Of(types.Varchar)}, {Name: "INFER_NESTED_TYPES", Type: types.Of(types.Boolean)},
}

func inferSchema(sc scope, args []binder.Argument) (*plan.Table, error) {
	named, err := sc.st.namedArguments("INFER_SCHEMA", args, inferParameters...)
	kind, _ := named["KIND"].(string)
	switch {
	case err != nil:
		return nil, err
	case named["INFER_NESTED_TYPES"] == true:
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "INFER_NESTED_TYPES")
	case kind != "" && !strings.EqualFold(kind, "STANDARD"):
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "INFER_SCHEMA with KIND => '%s'", kind)
	case sc.st.describeOnly:
		return stage.InferredColumns.Table(nil), nil
	case named["LOCATION"] == nil || named["FILE_FORMAT"] == nil:
		return nil, sqlerr.TooFewArguments.New("INFER_SCHEMA needs the arguments LOCATION and FILE_FORMAT")
	}
	source, err := sc.inferenceSource(named)
	if err != nil {
		return nil, err
	}
	ignoreCase := named["IGNORE_CASE"] == true
	columns, err := source.Infer(sc.st.ctx, ignoreCase, wholeNumber(named["MAX_RECORDS_PER_FILE"]))
	return stage.InferredColumns.Table(source.Describe(columns, ignoreCase)), err
}

// wholeNumber returns an argument of 18 digits at most, or 0 if it is absent.
func wholeNumber(v value.Value) int64 {
	d, _ := v.(value.Decimal)
	n, _ := d.Int64()
	return n
}

func (sc scope) inferenceSource(named map[string]value.Value) (source stage.Source, err error) {
	at, err := sc.locate(named["LOCATION"].(string))
	if err != nil {
		return source, err
	}
	format, err := sc.findValue(account.FileFormatKind, &ast.Value{Text: named["FILE_FORMAT"].(string)})
	if err != nil {
		return source, err
	}
	source.Location, source.Format = at.Location, format.Options
	if files, ok := named["FILES"].(value.JSON); ok {
		items := []value.JSON{files}
		if files.Kind() == types.Array {
			items = files.Elements()
		}
		names := make([]string, len(items))
		for i, item := range items {
			names[i], _ = item.Decode().(string)
		}
		source.Files, err = at.Named(sc.st.ctx, names)
	} else {
		source.Files, err = at.Matching(sc.st.ctx, "")
	}
	if most := wholeNumber(named["MAX_FILE_COUNT"]); most > 0 && most < int64(len(source.Files)) {
		source.Files = source.Files[:most]
	}
	return source, err
}
