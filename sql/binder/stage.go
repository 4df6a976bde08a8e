package binder

import (
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// StageCatalog is a Catalog that can read staged files.
type StageCatalog interface {
	// Stage returns the files as a table of $1, $2 and so on, and the METADATA$ columns.
	// Only its first starred columns are among those that * stands for.
	Stage(*ast.StageRef) (table *plan.Table, starred int, err error)
}

func (b *Binder) stageRef(e *ast.StageRef, s *scope) relation {
	catalog, ok := s.catalog.(StageCatalog)
	if !ok {
		fail(sqlerr.Unsupported(e.Pos(), "querying a stage here"))
	}
	table, starred, err := catalog.Stage(e)
	check(err, e)
	r := b.scan(table)
	for i := range r.columns {
		r.columns[i].pseudo, r.columns[i].origin = i >= starred, nil
	}
	return r
}

// stagedField returns the field of a staged file that has a name such as $2, or nil.
func (s *scope) stagedField(qualifier []string, name string) *column {
	for i := range s.names.places(s.columns, qualifier, name) {
		if c := s.columns[i]; c.pseudo {
			return &c
		}
	}
	return nil
}
