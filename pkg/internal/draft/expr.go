package draft

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/parser"
)

// readsClock reports whether an expression, though the binder folds it, differs between statements.
func readsClock(expr ast.Expr) (found bool) {
	ast.Inspect(expr, func(node ast.Node) bool {
		if call, ok := node.(*ast.Call); ok {
			name := call.Name.Last().Name
			found = found || strings.HasPrefix(name, "CURRENT_") ||
				slices.Contains([]string{"GETDATE", "LOCALTIME", "LOCALTIMESTAMP", "SYSDATE", "SYSTIMESTAMP"}, name)
		}
		return !found
	})
	return found
}

// references parses a stored expression, which may be empty, and finds where it names a column.
func references(text, column string) (expr ast.Expr, refs []*ast.ColumnRef) {
	if text == "" {
		return nil, nil
	}
	expr, err := parser.ParseExpr(text)
	if err != nil {
		return nil, nil
	}
	// words are the date parts, such as the first day of DATEADD(day, 1, day).
	words := map[ast.Node]bool{}
	ast.Inspect(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Call:
			if f := functions.Lookup(node.Name.Last().Name); f != nil {
				for i, arg := range node.Args {
					words[arg] = slices.Contains(f.Words, i)
				}
			}
		case *ast.ColumnRef:
			if node.Name.Last().Name == column && !words[node] {
				refs = append(refs, node)
			}
		}
		return true
	})
	return expr, refs
}

func mentions(text, column string) bool {
	_, refs := references(text, column)
	return refs != nil
}

// definitionOf parses a stored expression. It returns nil for none.
func definitionOf(text string) (*ast.Definition, error) {
	if text == "" {
		return nil, nil
	}
	expr, err := parser.ParseExpr(text)
	return &ast.Definition{Expr: expr, Text: text}, err
}
