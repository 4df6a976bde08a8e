package functions

import (
	"github.com/firn-sql/firn/sql/collation"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// collating is a Result that needs its arguments' collations to agree, and gives theirs to a text result.
func collating(result resultFunc) resultFunc {
	return func(c *Call) (types.Type, error) {
		spec, err := commonCollation(c.Args...)
		if err != nil {
			return types.Type{}, err
		}
		t, err := result(c)
		if t.Kind == types.Varchar {
			t.Collation = spec
		}
		return t, err
	}
}

// collatingIf is collating for a function that supports only some collations.
func collatingIf(supported func(*collation.Rules) bool, result resultFunc) resultFunc {
	return collating(func(c *Call) (types.Type, error) {
		if spec := c.collationSpec(); spec != "" && !supported(collation.Of(spec)) {
			return types.Type{}, sqlerr.Unsupported(sqlerr.Pos{}, "%s with collation %s", c.Name, spec)
		}
		return result(c)
	})
}

// uncollated is a Result that refuses collated arguments.
func uncollated(result resultFunc) resultFunc {
	return collatingIf(func(*collation.Rules) bool { return false }, result)
}

// collationSpec returns the collation that governs a call which collating has accepted, or "".
func (c *Call) collationSpec() string {
	spec, _ := commonCollation(c.Args...)
	return spec
}

// unlessCollated is SQL that leaves collated text to Go.
func unlessCollated(sql func(*Lowering) string) func(*Lowering) string {
	return func(l *Lowering) string {
		if l.collationSpec() != "" {
			return ""
		}
		return sql(l)
	}
}

// commonCollation applies Snowflake's precedence: COLLATE in the statement, then a column's, then none.
func commonCollation(exprs ...plan.Expr) (string, error) {
	best, bestRank, rival := "", 0, ""
	for _, e := range exprs {
		spec, rank := e.Type().Collation, 1
		if plan.Contains(e, isCollate) {
			rank = 2
		} else if spec == "" {
			continue
		}
		if rank > bestRank {
			best, bestRank, rival = spec, rank, spec
		} else if rank == bestRank && spec != best {
			rival = spec
		}
	}
	if rival != best {
		return "", sqlerr.CollationClash.New("Incompatible collations: '%s' and '%s'", best, rival)
	}
	return best, nil
}

func isCollate(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Name == "COLLATE"
}
