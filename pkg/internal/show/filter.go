package show

import (
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// maxLimit is the largest LIMIT that SHOW takes.
const maxLimit = 10000

// Filter applies a SHOW statement's LIKE, STARTS WITH and LIMIT FROM to the names of some items.
func Filter[T any](rows []T, nameOf func(T) string, node *ast.Show) ([]T, error) {
	limit := len(rows)
	if node.Limit != nil {
		var err error
		if limit, err = strconv.Atoi(node.Limit.Value); err != nil || limit < 1 || limit > maxLimit {
			return nil, sqlerr.InvalidOptionValue.At(node.Limit.Pos(),
				"page size \"%s\" must be greater than 0 and at most %d in limit clause", node.Limit.Value, maxLimit)
		}
	}
	like := func(string) bool { return true }
	if node.Like != nil {
		like = functions.ILike(node.Like.Value, `\`)
	}
	var kept []T
	for _, row := range rows {
		name := nameOf(row)
		switch {
		case len(kept) == limit:
			return kept, nil
		case !like(name):
		case node.StartsWith != nil && !strings.HasPrefix(name, node.StartsWith.Value):
		case node.From != nil && name <= node.From.Value:
		case node.From != nil && node.StartsWith != nil && !strings.HasPrefix(node.From.Value, node.StartsWith.Value):
		default:
			kept = append(kept, row)
		}
	}
	return kept, nil
}

// Stem returns what a SHOW statement's LIKE or STARTS WITH tells of the names that Filter keeps.
func Stem(node *ast.Show) (stem account.Stem) {
	switch {
	case node.Like != nil:
		stem.Start, stem.Whole = functions.LikeStart(node.Like.Value, `\`)
	case node.StartsWith != nil:
		stem.Start = []rune(node.StartsWith.Value)
	}
	return stem
}
