package explain

import (
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// maxExpression cuts long text, which a column that is used twice at each level would double and redouble.
const maxExpression = 1000

// printer spells expressions for people. A computed column is spelled as its expression.
type printer struct {
	settings *value.Settings
	names    map[*plan.Column]string
}

// expressions names the columns that a node makes, and returns what is worth showing of it.
func (p printer) expressions(node plan.Node) []string {
	switch node := node.(type) {
	case *plan.Scan:
		var names []string
		for i, column := range node.Cols {
			names = append(names, node.Table.Columns[node.Ordinals[i]].Name)
			p.names[column] = strings.TrimPrefix(node.Table.Name+"."+names[i], ".")
		}
		return names
	case *plan.Project:
		p.define(node.Items)
	case *plan.Filter:
		return []string{p.expr(node.Cond)}
	case *plan.Join:
		if node.On != nil {
			return []string{"joinKey: (" + p.expr(node.On) + ")"}
		}
	case *plan.Aggregate:
		return []string{"aggExprs: [" + p.define(node.Calls) + "]", "groupKeys: [" + p.define(node.Keys) + "]"}
	case *plan.Sort:
		var keys []string
		for _, key := range node.Keys {
			keys = append(keys, p.expr(key.Expr)+map[bool]string{false: " ASC", true: " DESC"}[key.Desc]+
				map[bool]string{false: " NULLS LAST", true: " NULLS FIRST"}[key.NullsFirst])
		}
		return keys
	case *plan.Limit:
		if node.Count >= 0 {
			return []string{fmt.Sprint("rowCount: ", node.Count)}
		}
	case *plan.Expand:
		return []string{p.expr(node.Call)}
	case *plan.CTERef:
		p.alias(node.Cols, node.CTE.Query.Columns())
	case *plan.SetOp:
		p.alias(node.Cols, node.Inputs[0].Columns())
	}
	return nil
}

func (p printer) define(items []plan.Item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = p.expr(item.Expr)
		p.names[item.Column] = texts[i]
	}
	return strings.Join(texts, ", ")
}

func (p printer) alias(columns, sources []*plan.Column) {
	for i := range min(len(columns), len(sources)) {
		p.names[columns[i]] = p.expr(sources[i])
	}
}

func (p printer) columns(columns []*plan.Column) []string {
	texts := make([]string, len(columns))
	for i, column := range columns {
		texts[i] = p.expr(column)
	}
	return texts
}

func (p printer) expr(e plan.Expr) string {
	var operands []string
	for _, operand := range plan.Operands(e) {
		if *operand == nil {
			continue
		}
		text := p.expr(*operand)
		if isOperator(e) && isOperator(*operand) {
			text = "(" + text + ")"
		}
		operands = append(operands, text)
	}
	text := p.spell(e, operands)
	if len(text) > maxExpression {
		return strings.ToValidUTF8(text[:maxExpression], "") + "..."
	}
	return text
}

func isOperator(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && len(call.Args) > 1 && (call.Name == "AND" || call.Name == "OR" || !strings.ContainsFunc(call.Name, unicode.IsLetter))
}

func (p printer) spell(e plan.Expr, operands []string) string {
	switch e := e.(type) {
	case *plan.Column:
		if name, ok := p.names[e]; ok {
			return name
		}
		return fmt.Sprint("$", e.ID)
	case *plan.Const:
		if e.Value == nil {
			return "NULL"
		} else if text := value.Format(e.Value, e.Typ, p.settings); e.Typ.IsNumeric() || e.Typ.Kind == types.Boolean {
			return text
		} else {
			return ast.QuoteString(text)
		}
	case *plan.Cast:
		return "CAST(" + operands[0] + " AS " + e.Typ.String() + ")"
	case *plan.Call:
		if parser.IsCipher(e.Name) {
			operands[1] = parser.Mask
		}
		if isOperator(e) {
			return strings.Join(operands, " "+e.Name+" ")
		}
		return e.Name + "(" + strings.Join(operands, ", ") + ")"
	}
	return strings.ToUpper(reflect.TypeOf(e).Elem().Name()) + "(" + strings.Join(operands, ", ") + ")"
}
