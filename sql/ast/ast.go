// Package ast declares the syntax tree of Snowflake SQL, with a walker and a
// printer. It is internal to Firn.
//
// A tree says what was written and nothing more: names are unresolved and
// parentheses leave no node. An absent part is nil, or the zero Ident or Name.
package ast

import (
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Node is any part of a tree.
type Node interface {
	Pos() sqlerr.Pos
}

// Statement is a whole statement.
type Statement interface {
	Node
	statement()
}

// Expr is a scalar expression.
type Expr interface {
	Node
	expr()
}

// TableExpr is a source of rows in a FROM clause.
type TableExpr interface {
	Node
	tableExpr()
}

// QueryBody is a query without its WITH, ORDER BY and LIMIT.
type QueryBody interface {
	Node
	queryBody()
}

// Loc is embedded in every node. It is where Snowflake would report an error
// in the node: at an infix operator, and otherwise at the first token.
type Loc sqlerr.Pos

// Pos returns the node's place in its statement.
func (l Loc) Pos() sqlerr.Pos { return sqlerr.Pos(l) }

// Ident is an identifier.
type Ident struct {
	Loc
	// Name is in upper case unless Quoted.
	Name string
	// Text keeps the case as written, without quotes.
	Text   string
	Quoted bool
}

// IsZero reports whether the identifier is absent.
func (i Ident) IsZero() bool { return i.Name == "" && !i.Quoted }

// Name is a dotted name, or IDENTIFIER(x). The omitted schema of db..t is a zero Ident.
type Name struct {
	Loc
	Parts []Ident
	// Dynamic is the *Literal, *Variable or *Bind of IDENTIFIER(x). Parts is then empty.
	Dynamic Expr
}

// IsZero reports whether the name is absent.
func (n Name) IsZero() bool { return len(n.Parts) == 0 && n.Dynamic == nil }

// Last returns the unqualified part, which is zero for an absent or dynamic name.
func (n Name) Last() Ident {
	if len(n.Parts) == 0 {
		return Ident{}
	}
	return n.Parts[len(n.Parts)-1]
}

// Strings returns the folded parts.
func (n Name) Strings() []string {
	parts := make([]string, len(n.Parts))
	for i, part := range n.Parts {
		parts[i] = part.Name
	}
	return parts
}

// TypeName is a data type as written. Its sizes have been checked.
type TypeName struct {
	Loc
	// Type is the type that a native table would have. A bare TIMESTAMP is NTZ here.
	Type types.Type
	// Name is the spelling in upper case without arguments, such as "INT", "LONG" or "DOUBLE PRECISION".
	Name string
	// Sized is set if a length, precision or scale was written.
	Sized bool
	// Members are the types inside a structured type: an ARRAY's element, a MAP's
	// key and value, or an OBJECT's fields, in order.
	Members []*TypeName
}

// Resolve returns the type, with each bare TIMESTAMP in it given the kind timestamp.
func (t *TypeName) Resolve(timestamp types.Kind) types.Type {
	resolved := t.Type
	switch {
	case t.Name == "TIMESTAMP":
		resolved.Kind = timestamp
	case len(t.Members) == 0:
	case resolved.Kind == types.Object:
		resolved.Fields = make([]types.Field, len(t.Members))
		for i, member := range t.Members {
			resolved.Fields[i] = t.Type.Fields[i]
			resolved.Fields[i].Type = member.Resolve(timestamp)
		}
	default:
		elem := t.Members[len(t.Members)-1].Resolve(timestamp)
		resolved.Elem = &elem
	}
	return resolved
}

// Definition is an expression whose text outlives its statement, such as a column default.
type Definition struct {
	Loc
	Expr Expr
	Text string
}
