package parser

import "github.com/firn-sql/firn/sql/ast"

// bareVerbs are the commands that take nothing, each before any that is its prefix.
var bareVerbs = []ast.Verb{
	ast.SuspendDiscovery, ast.ResumeDiscovery, ast.SuspendRecluster, ast.ResumeRecluster, ast.ResumeIfSuspended,
	ast.Suspend, ast.Resume, ast.AbortAllQueries, ast.EnableManagedAccess, ast.DisableManagedAccess,
}

var unsupportedActions = []string{
	"ADD SEARCH OPTIMIZATION", "DROP SEARCH OPTIMIZATION", "DROP ALL ROW ACCESS POLICIES", "RECLUSTER",
	"ALTER CONSTRAINT", "MODIFY CONSTRAINT", "ALTER PRIMARY KEY", "MODIFY PRIMARY KEY", "ALTER UNIQUE", "MODIFY UNIQUE",
	"ALTER FOREIGN KEY", "MODIFY FOREIGN KEY", "ENABLE REPLICATION", "DISABLE REPLICATION", "ENABLE FAILOVER",
	"DISABLE FAILOVER", "RESET PASSWORD", "SET TAG", "UNSET TAG", "SET CONTACT", "UNSET CONTACT",
	"SET IMMUTABLE WHERE", "UNSET IMMUTABLE WHERE", "SET FROZEN WHERE", "UNSET FROZEN WHERE", "REFRESH COPY SESSION",
}

func (p *parser) alter() ast.Statement {
	alter := &ast.Alter{Loc: p.next().loc, Kind: p.objectKind("ALTER", allKinds)}
	p.inIceberg = alter.Kind == ast.KindIcebergTable
	defer func() { p.inIceberg = false }()
	if alter.Kind != ast.KindSession && alter.Kind != ast.KindAccount {
		alter.IfExists = p.accept("IF EXISTS")
		unnamed := alter.Kind == ast.KindWarehouse && p.at("SET", "SUSPEND", "RESUME", "ABORT ALL") || alter.Kind == ast.KindUser && p.atUserAction()
		if !unnamed {
			alter.Name, alter.Signature = p.name(), p.signature(alter.Kind)
		}
	}
	p.refuse("ALTER "+string(alter.Kind)+" ...", unsupportedActions...)
	if p.at("ADD", "DROP", "SET", "UNSET") && p.ahead(1, governanceClauses...) {
		p.next()
		p.refuseGovernance()
	}
	alter.Action = p.action(alter.Kind)
	return alter
}

func (p *parser) action(kind ast.ObjectKind) ast.Action {
	loc := p.loc()
	switch {
	case kind == ast.KindUser && p.atTokenAction():
		return p.tokenAction()
	case p.accept("RENAME TO"):
		return &ast.RenameTo{Loc: loc, Name: p.name()}
	case p.accept("SWAP WITH"):
		return &ast.SwapWith{Loc: loc, Name: p.name()}
	case p.accept("UNSET"):
		return &ast.UnsetOptions{Loc: loc, Names: list(p, p.anyIdent)}
	case kind == ast.KindSequence:
		p.accept("SET")
		options := p.sequenceOptions()
		if options == nil {
			p.unexpected()
		}
		return &ast.SetOptions{Loc: loc, Options: options}
	case p.accept("SET") || p.at("EXECUTE AS"):
		return &ast.SetOptions{Loc: loc, Options: p.someOptions(alterFlags...)}
	}
	if p.inIceberg {
		if action := p.acceptIcebergAction(); action != nil {
			return action
		}
	}
	if command := p.acceptCommand(); command != nil {
		return command
	}
	return p.tableAction()
}

var tokenNouns = []string{"PROGRAMMATIC ACCESS TOKEN", "PAT"}

// atUserAction reports whether ALTER USER leaves out the name. A user may be called UNSET.
func (p *parser) atUserAction() bool {
	return p.atTokenAction() || p.at("SET", "RENAME TO", "RESET PASSWORD", "ABORT ALL") ||
		p.at("UNSET") && !p.ahead(1, "SET", "UNSET", "RENAME", "RESET", "ABORT", "ADD", "ROTATE", "REMOVE", "MODIFY")
}

func (p *parser) atTokenAction() bool {
	return p.at("ADD", "ROTATE", "REMOVE", "MODIFY") && p.ahead(1, tokenNouns...)
}

func (p *parser) tokenAction() ast.Action {
	p.refuse("ALTER USER ...", "MODIFY PROGRAMMATIC ACCESS TOKEN", "MODIFY PAT")
	action := &ast.AlterToken{Loc: p.loc(), Verb: ast.TokenVerb(p.next().value)}
	p.expect(tokenNouns...)
	action.Conditional = p.accept(action.Verb.Condition())
	action.Name, action.Options = p.ident(), p.options()
	return action
}

func (p *parser) acceptCommand() *ast.Command {
	command := &ast.Command{Loc: p.loc()}
	verb := func(verbs ...ast.Verb) bool {
		for _, v := range verbs {
			if p.accept(string(v)) {
				command.Verb = v
				return true
			}
		}
		return false
	}
	switch {
	case verb(bareVerbs...):
	case verb(ast.Refresh):
		if p.tok().kind == tokenString || p.atPlaceholder() {
			command.Value = p.value()
		}
	case verb(ast.ConvertToManaged, ast.LinkedCatalogSet):
		command.Options = p.options()
	case verb(ast.AddStorageLocation, ast.RemoveStorageLocation, ast.LinkedCatalogUnset):
		p.accept("=")
		command.Value = p.value()
	case verb(ast.UpdateStorageLocation):
		p.accept("=")
		command.Value, command.Options = p.value(), p.options()
	case verb(ast.LinkedCatalogAdd, ast.LinkedCatalogRemove):
		namespaces := p.value()
		if command.Verb == ast.LinkedCatalogAdd {
			p.expect("TO")
		} else {
			p.expect("FROM")
		}
		p.addOption(&command.Options, p.loc(), p.expectKind(tokenWord).value, namespaces)
	default:
		return nil
	}
	return command
}

func (p *parser) tableAction() ast.Action {
	loc := p.loc()
	switch {
	case p.accept("RENAME CONSTRAINT"):
		from, to := p.renaming()
		return &ast.RenameConstraint{Loc: loc, From: from, To: to}
	case p.accept("RENAME COLUMN", "RENAME"):
		from, to := p.renaming()
		return &ast.RenameColumn{Loc: loc, From: from, To: to}
	case p.accept("CLUSTER BY"):
		return &ast.ClusterBy{Loc: loc, Keys: p.clusterKeys()}
	case p.accept("DROP CLUSTERING KEY"):
		return &ast.ClusterBy{Loc: loc}
	case p.accept("ADD"):
		if p.at(constraintStarts...) {
			return &ast.AddConstraint{Loc: loc, Constraint: p.constraint(nil)}
		}
		return p.addColumns(loc)
	case p.accept("DROP"):
		if p.at(constraintStarts[:4]...) {
			return p.dropConstraint(loc)
		}
		p.accept("COLUMN")
		drop := &ast.DropColumns{Loc: loc, IfExists: p.accept("IF EXISTS"), Columns: columnList(p, p.ident)}
		drop.Cascade = p.accept("CASCADE")
		drop.Restrict = !drop.Cascade && p.accept("RESTRICT")
		return drop
	}
	p.expect("ALTER", "MODIFY")
	alter := &ast.AlterColumns{Loc: loc}
	for _, changes := range columnList(p, p.columnChanges) {
		alter.Changes = append(alter.Changes, changes...)
	}
	return alter
}

func (p *parser) renaming() (from, to ast.Ident) {
	from = p.ident()
	p.expect("TO")
	return from, p.ident()
}

// columnList reads a list whose parentheses are optional, as is COLUMN before each item.
func columnList[T any](p *parser, item func() T) []T {
	column := func() T {
		p.accept("COLUMN")
		return item()
	}
	if p.at("(") {
		return parenList(p, column)
	}
	return list(p, column)
}

func (p *parser) addColumns(loc ast.Loc) ast.Action {
	p.accept("COLUMN")
	add := &ast.AddColumns{Loc: loc, IfNotExists: p.accept("IF NOT EXISTS")}
	add.Columns = columnList(p, func() *ast.ColumnDef {
		if add.IfNotExists {
			p.accept("IF NOT EXISTS")
		}
		return p.columnDef(&add.Constraints)
	})
	p.requireTypes(add.Columns)
	return add
}

func (p *parser) dropConstraint(loc ast.Loc) ast.Action {
	drop := &ast.DropConstraint{Loc: loc}
	if p.accept("CONSTRAINT") {
		drop.Name = p.ident()
	} else if drop.Kind = ast.ConstraintKind(p.expect(constraintStarts...)); drop.Kind != ast.PrimaryKey || p.at("(") {
		drop.Columns = parenList(p, p.ident)
	}
	drop.Cascade = p.accept("CASCADE")
	drop.Restrict = !drop.Cascade && p.accept("RESTRICT")
	return drop
}

// columnChanges reads a column's name and what changes about it.
func (p *parser) columnChanges() []*ast.ColumnChange {
	column := p.ident()
	changes := []*ast.ColumnChange{p.columnChange(column)}
	for p.at("NOT NULL", "NULL", "COMMENT") {
		changes = append(changes, p.columnChange(column))
	}
	return changes
}

func (p *parser) columnChange(column ast.Ident) *ast.ColumnChange {
	p.refuse("", "SET MASKING POLICY", "UNSET MASKING POLICY", "SET PROJECTION POLICY", "UNSET PROJECTION POLICY",
		"SET TAG", "UNSET TAG")
	change := &ast.ColumnChange{Loc: column.Loc, Column: column}
	switch {
	case p.accept("SET NOT NULL", "NOT NULL"):
		change.Kind = ast.SetNotNull
	case p.accept("DROP NOT NULL", "NULL"):
		change.Kind = ast.DropNotNull
	case p.accept("SET DEFAULT"):
		change.Kind, change.Default = ast.SetDefault, p.definition()
	case p.inIceberg && p.accept("SET WRITE DEFAULT"):
		change.Kind, change.Default = ast.SetWriteDefault, p.definition()
	case p.inIceberg && p.accept("DROP WRITE DEFAULT"):
		change.Kind = ast.DropWriteDefault
	case p.accept("DROP DEFAULT"):
		change.Kind = ast.DropDefault
	case p.accept("COMMENT"):
		change.Kind, change.Comment = ast.SetComment, p.stringLiteral().Value
	case p.accept("UNSET COMMENT"):
		change.Kind = ast.UnsetComment
	default:
		p.accept("SET DATA TYPE", "SET TYPE", "TYPE")
		change.Kind, change.Type = ast.SetType, p.collatedType()
	}
	return change
}
