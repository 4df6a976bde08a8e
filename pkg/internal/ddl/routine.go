package ddl

import (
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/types"
)

func (s Scripter) routine(object *account.Object) string {
	r := metadata.RoutineOf(object)
	params := r.SpellParams(func(p account.RoutineParam) string {
		return ast.QuoteIdent(p.Name) + when(p.Out, " OUT") + " " + p.Type.String() + when(p.Default != "", " DEFAULT "+p.Default)
	})
	text := s.head(object, r.Kind.Name) + params + "\nRETURNS " + r.SpellReturns(types.Type.String) + when(r.NotNull, " NOT NULL") + "\nLANGUAGE SQL"
	for _, flag := range []string{metadata.Strict, metadata.Immutable, metadata.Memoizable} {
		text += when(r.Is(flag), "\n"+flag)
	}
	return text + comment("\nCOMMENT=", r.Comment) + when(r.Kind == account.ProcedureKind, "\nEXECUTE AS "+r.Rights()) + "\nAS " + ast.QuoteString(r.Body)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
