package ast

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/types"
)

// Format spells a node as SQL on one line. Parsing the text gives the same
// tree again. Any secret in the tree is in the text.
func Format(node Node) string {
	p := printer{joined: true}
	p.print(node)
	return p.String()
}

// A node's layout is a sequence of pieces, which the printer separates with
// spaces. A piece is a string, a Node, a seq, tight, or nil for nothing.
type seq []any

// tight is the piece that removes the space between its neighbours.
type tight struct{}

type printer struct {
	strings.Builder
	joined bool
}

func (p *printer) print(piece any) {
	switch piece := piece.(type) {
	case nil:
	case tight:
		p.joined = true
	case string:
		if piece == "" {
			return
		}
		if !p.joined {
			p.WriteByte(' ')
		}
		p.WriteString(piece)
		p.joined = false
	case seq:
		for _, inner := range piece {
			p.print(inner)
		}
	case Node:
		if !absent(piece) {
			p.print(layout(piece))
		}
	default:
		panic(fmt.Sprintf("ast: can't print a %T", piece))
	}
}

func layout(node Node) any {
	for _, family := range layouts {
		if piece := family(node); piece != nil {
			return piece
		}
	}
	panic(fmt.Sprintf("ast: no layout for %T", node))
}

// layouts each return nil for a node of another family.
var layouts = []func(Node) any{nameLayout, exprLayout, queryLayout, dmlLayout, ddlLayout, actionLayout, sessionLayout, scriptLayout, stageLayout}

func when(condition bool, pieces ...any) seq {
	if !condition {
		return nil
	}
	return pieces
}

func either(condition bool, yes, no any) any {
	if condition {
		return yes
	}
	return no
}

// clause is a keyword and a node, or nothing if the node is absent.
func clause(keyword string, node Node) seq { return when(!absent(node), keyword, node) }

func enclose(open, closing string, pieces ...any) seq {
	return seq{open, tight{}, seq(pieces), tight{}, closing}
}

func paren(pieces ...any) seq { return enclose("(", ")", pieces...) }

// args is paren with no space before it.
func args(pieces ...any) seq { return seq{tight{}, paren(pieces...)} }

func join[T any](items []T, separator ...any) seq {
	var s seq
	for i, item := range items {
		s = append(s, when(i > 0, separator...), item)
	}
	return s
}

func commas[T any](items []T) seq { return join(items, tight{}, ",") }

// listClause is a keyword and a list, or nothing if the list is empty.
func listClause[T any](keyword string, items []T) seq {
	return when(len(items) > 0, keyword, commas(items))
}

// parenClause is listClause with the list in parentheses.
func parenClause[T any](keyword string, items []T) seq {
	return when(len(items) > 0, keyword, paren(commas(items)))
}

func each[T any](items []T, piece func(T) any) []any {
	pieces := make([]any, len(items))
	for i, item := range items {
		pieces[i] = piece(item)
	}
	return pieces
}

// keepCase spells a name that is not folded, such as a path's key.
func keepCase(name string) string {
	if isWord(name) {
		return name
	}
	return DoubleQuote(name)
}

func nameLayout(node Node) any {
	switch n := node.(type) {
	case *Ident:
		return *n
	case *Name:
		return *n
	case Ident:
		switch {
		case n.Quoted:
			return DoubleQuote(n.Name)
		case n.Text != "":
			return n.Text
		}
		return QuoteIdent(n.Name)
	case Name:
		if n.Dynamic != nil {
			return seq{"IDENTIFIER", args(n.Dynamic)}
		}
		return join(n.Parts, tight{}, ".", tight{})
	case *TypeName:
		return seq{typeLayout(n), when(n.Type.Collation != "", "COLLATE", QuoteString(n.Type.Collation))}
	case *Definition:
		return n.Expr
	case *Param:
		return seq{n.Name, when(n.Out, "OUT"), n.Type, clause("DEFAULT", n.Default)}
	}
	return nil
}

func typeLayout(n *TypeName) any {
	t := n.Type
	switch {
	case t.IsInterval():
		return seq{"INTERVAL", intervalFields(n)}
	case t.Fields != nil:
		fields := make([]seq, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = seq{keepCase(field.Name), n.Members[i], when(field.NotNull, "NOT NULL")}
		}
		return seq{n.Name, args(commas(fields))}
	case t.Elem != nil:
		return seq{n.Name, args(commas(n.Members), when(t.ElemNotNull, "NOT NULL"))}
	case !n.Sized:
		return n.Name
	case t.Kind == types.Number:
		return fmt.Sprintf("%s(%d,%d)", n.Name, t.Precision, t.Scale)
	case t.Kind == types.Varchar || t.Kind == types.Binary:
		return seq{n.Name, args(strconv.Itoa(t.Length))}
	}
	return seq{n.Name, args(strconv.Itoa(t.Scale))}
}

func intervalFields(n *TypeName) string {
	if n.Sized {
		return strings.TrimPrefix(n.Type.String(), "INTERVAL ")
	}
	return n.Type.Unit
}
