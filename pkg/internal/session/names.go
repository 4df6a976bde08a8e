package session

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// scope resolves names from a database and a schema: the session's, or those of a view or a routine.
type scope struct {
	st               *statement
	database, schema string
}

// scope returns the scope of the statement's own names.
func (st *statement) scope() scope { return scope{st, st.state.database, st.state.schema} }

// scopeOf returns the scope of the names inside a view or a routine.
func (st *statement) scopeOf(object *account.Object) scope {
	path := st.catalog.Path(object)
	return scope{st, path[0], path[1]}
}

// parent returns the container in which a name's last part is to be found or created.
func (sc scope) parent(kind *account.Kind, name []string) (account.ID, error) {
	qualifiers := name[:len(name)-1]
	if len(qualifiers) > int(kind.Level) {
		return 0, errNoSuchObject()
	}
	if kind.Level == account.InAccount {
		return account.Root, nil
	}
	catalog := sc.st.catalog
	databaseName, explicit := sc.database, len(qualifiers) == int(kind.Level)
	if explicit {
		databaseName, qualifiers = qualifiers[0], qualifiers[1:]
	}
	database := catalog.Find(account.Root, account.DatabaseKind, databaseName, 0)
	switch {
	case database == nil && explicit:
		return 0, notFound(account.DatabaseKind, databaseName)
	case database == nil:
		return 0, sqlerr.NoCurrentDatabase.New("Cannot perform %s. This session does not have a current database. "+
			"Call 'USE DATABASE', or use a qualified name.", sc.st.verb())
	case kind.Level == account.InDatabase:
		return database.ID, nil
	}
	schemaName, explicit := sc.schema, len(qualifiers) > 0
	if explicit {
		if schemaName = qualifiers[0]; schemaName == "" {
			schemaName = publicSchema
		}
	}
	schema := catalog.Resolve(database.ID, account.SchemaKind, schemaName, 0)
	switch {
	case schema == nil && explicit:
		return 0, notFound(account.SchemaKind, databaseName, schemaName)
	case schema == nil:
		return 0, sqlerr.NoCurrentSchema.New("Cannot perform %s. This session does not have a current schema. "+
			"Call 'USE SCHEMA', or use a qualified name.", sc.st.verb())
	}
	return schema.ID, nil
}

// find returns the object that a name means, which may be of any kind in kind's namespace.
func (sc scope) find(kind *account.Kind, name []string) (*account.Object, error) {
	parent, err := sc.parent(kind, name)
	if err != nil {
		return nil, err
	}
	last := name[len(name)-1]
	if object := sc.st.catalog.Resolve(parent, kind, last, sc.st.session.id); object != nil {
		return object, nil
	}
	if kind.Namespace == account.Relations {
		for _, view := range metadata.SystemViews(sc.st.catalog.Get(parent)) {
			if view.Name == last {
				return view, nil
			}
		}
	}
	return nil, notFound(kind, sc.st.pathIn(parent, last)...)
}

// search is find for a name in a query, where an unqualified one is sought along SEARCH_PATH.
func (sc scope) search(kind *account.Kind, name []string) (*account.Object, error) {
	if len(name) > 1 {
		return sc.find(kind, name)
	}
	for _, schema := range sc.searchPath() {
		if object, err := sc.find(kind, append(schema, name[0])); err == nil {
			return object, nil
		}
	}
	if _, err := sc.parent(account.SchemaKind, name); err != nil {
		return nil, err
	}
	return nil, notFound(kind, name...)
}

// searchPath returns the database and the name of each schema in SEARCH_PATH.
func (sc scope) searchPath() [][]string {
	if sc != sc.st.scope() {
		return [][]string{{sc.database, sc.schema}}
	}
	var path [][]string
	for entry := range strings.SplitSeq(sc.st.params.Text("SEARCH_PATH"), ",") {
		switch entry = strings.TrimSpace(entry); strings.ToLower(entry) {
		case "$current":
			path = append(path, []string{sc.database, sc.schema})
		case "$public":
			path = append(path, []string{sc.database, publicSchema})
		default:
			if parts, err := splitName(entry); err == nil && len(parts) <= 2 {
				path = append(path, append([]string{sc.database}, parts...)[len(parts)-1:])
			}
		}
	}
	return path
}

// find returns the object that the statement names, which may be of any kind in kind's namespace.
func (st *statement) find(kind *account.Kind, name ast.Name) (*account.Object, error) {
	if kind == account.UserKind && name.IsZero() {
		return st.ownUser()
	}
	parts, err := st.nameOrCurrent(kind, name)
	if err != nil {
		return nil, err
	}
	return st.scope().find(kind, parts)
}

// nameOrCurrent takes an absent name, as in ALTER WAREHOUSE SUSPEND, to mean the session's object.
func (st *statement) nameOrCurrent(kind *account.Kind, name ast.Name) ([]string, error) {
	switch current := st.state.current(kind); {
	case !name.IsZero():
		return st.name(name)
	case current != nil && *current != "":
		return []string{*current}, nil
	}
	return nil, errNoSuchObject()
}

// findByText is find for a name that was given in a string.
func (st *statement) findByText(kind *account.Kind, name string) (*account.Object, error) {
	parts, err := splitName(name)
	if err != nil {
		return nil, err
	}
	return st.scope().find(kind, parts)
}

// pathIn returns the full name of something in a container.
func (st *statement) pathIn(parent account.ID, name string) []string {
	if parent == account.Root {
		return []string{name}
	}
	return append(st.catalog.Path(st.catalog.Get(parent)), name)
}

func notFound(kind *account.Kind, path ...string) error {
	code := sqlerr.ObjectNotFound
	if kind.Namespace == account.Relations {
		code = sqlerr.TableNotFound
	}
	return code.New("%s '%s' does not exist or not authorized.", noun(kind), account.Spell(path...))
}

// isNotFound reports whether err says that an object, or a container of it, does not exist.
func isNotFound(err error) bool { return sqlerr.ObjectNotFound.Is(err) || sqlerr.TableNotFound.Is(err) }

// noun spells a kind as Snowflake's messages do.
func noun(kind *account.Kind) string {
	name := kind.Name
	if words := strings.Fields(name); slices.Contains([]string{"TABLE", "INTEGRATION"}, words[len(words)-1]) {
		name = words[len(words)-1]
	}
	return name[:1] + strings.ToLower(name[1:])
}

const ignoreQuotedCase = "QUOTED_IDENTIFIERS_IGNORE_CASE"

// foldQuotedNames applies ignoreQuotedCase.
func foldQuotedNames(node ast.Node) {
	ast.Inspect(node, func(n ast.Node) bool {
		if ident, ok := n.(*ast.Ident); ok && ident.Quoted {
			ident.Name = strings.ToUpper(ident.Name)
		}
		return true
	})
}

// scopeObject returns the one object that an IN or an ON names, which is the current one if it gives no name.
func (st *statement) scopeObject(scope *ast.Scope) (*account.Object, error) {
	if scope.Kind == ast.KindAccount {
		return st.catalog.Self(), nil
	}
	if scope.Kind == "" {
		return st.find(relationKind, scope.Name)
	}
	return st.target(scope.Kind, scope.Name, scope.Signature)
}

func errNoSuchObject() error {
	return sqlerr.ContainerNotFound.New("Object does not exist, or operation cannot be performed.")
}
