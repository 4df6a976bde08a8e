package session

import (
	"slices"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// principal is whose rights a session has. They are looked up in each statement's catalog, so a
// REVOKE takes effect at once. The zero principal, of a login that was not checked, has every right.
type principal struct {
	user account.ID
	// role is the role that an access token is restricted to, or 0.
	role account.ID
	// token is the hash of the access token that the session logged in with, if it did.
	token string
}

// ChecksLogins reports whether a client must prove who it is.
func (m *Manager) ChecksLogins() bool { return m.RequireLogin || len(m.Account.Catalog().Users()) > 0 }

// identify checks a login, if logins are checked, and returns its user's name and rights.
func (m *Manager) identify(presented wire.Login) (string, principal, error) {
	if !m.ChecksLogins() {
		return loginName(presented.User), principal{}, nil
	}
	identity, err := m.logins.Check(m.Account.Catalog(), presented, time.Now())
	if err != nil {
		return "", principal{}, err
	}
	who := principal{user: identity.User.ID}
	if identity.Token != nil {
		who.role, who.token = identity.Token.Role, identity.Token.Hash
	}
	return identity.User.Name, who, nil
}

// holds reports whether the principal may use a role, which may be nil.
func (p principal) holds(catalog *account.Catalog, role *account.Object) bool {
	if p.user == 0 || role != nil && role.Name == account.PublicRole {
		return true
	}
	user := catalog.Get(p.user)
	if user == nil || role == nil {
		return false
	}
	if p.role == 0 {
		return catalog.Inherits(user, role)
	}
	only := catalog.Get(p.role)
	return only != nil && catalog.Inherits(user, only) && catalog.Inherits(only, role)
}

// loginRole returns the role that a session starts in: the one that it asked for, or else its user's default.
func (p principal) loginRole(catalog *account.Catalog, asked, usual string) (string, error) {
	if p.role != 0 {
		only := catalog.Get(p.role)
		if !p.holds(catalog, only) {
			return "", sqlerr.LoginRole.New("The role that the programmatic access token is restricted to is not granted to its user.")
		}
		usual = only.Name
	}
	switch {
	case asked != "" && !p.holds(catalog, findRole(catalog, asked)):
		return "", errLoginRole(asked)
	case asked != "":
		return asked, nil
	case p.user == 0:
		return defaultRole, nil
	case p.holds(catalog, findRole(catalog, usual)):
		return usual, nil
	}
	return account.PublicRole, nil
}

func errLoginRole(name string) error {
	return sqlerr.LoginRole.New("Role '%s' specified in the connect string does not exist or not authorized.", name)
}

// holds reports whether the session's user may use a role.
func (st *statement) holds(role *account.Object) bool {
	return st.session.principal.holds(st.catalog, role)
}

// requireAdministrator fails unless the user holds an administrator's role. It need not be the current one.
func (st *statement) requireAdministrator(kind string) error {
	if st.holds(findRole(st.catalog, defaultRole)) || st.holds(findRole(st.catalog, "SECURITYADMIN")) {
		return nil
	}
	return sqlerr.NotPermitted.New("SQL access control error:\nInsufficient privileges to operate on %s: "+
		"only a user who holds the role ACCOUNTADMIN or SECURITYADMIN may.", strings.ToLower(kind))
}

// isAdministered reports whether a kind of object decides who may log in, or what the server may reach.
func isAdministered(kind ast.ObjectKind) bool {
	return strings.HasSuffix(string(kind), string(ast.KindIntegration)) ||
		slices.Contains([]ast.ObjectKind{ast.KindUser, ast.KindRole, ast.KindExternalVolume, ast.KindAccount}, kind)
}

// authorize refuses a statement that the session's user may not run. GRANT checks for itself.
func (st *statement) authorize() error {
	if id := st.session.principal.user; id != 0 {
		if user := st.catalog.Get(id); user == nil || user.IsDisabled() {
			return sqlerr.UserDisabled.New("User access disabled. Contact your local system administrator.")
		}
	}
	var kind ast.ObjectKind
	switch node := st.node.(type) {
	case *ast.Create:
		kind = node.Kind
	case *ast.Alter:
		if st.isSelfService(node) {
			return nil
		}
		kind = node.Kind
	case *ast.Drop:
		kind = node.Kind
	case *ast.Undrop:
		kind = node.Kind
	case *ast.Comment:
		kind = node.Kind
	}
	if !isAdministered(kind) {
		return nil
	}
	return st.requireAdministrator(string(kind))
}

// isSelfService reports whether an ALTER changes only the user's own password, defaults or tokens.
// A token gives no such right, or one that is restricted or about to expire could buy a better one.
func (st *statement) isSelfService(node *ast.Alter) bool {
	if node.Kind != ast.KindUser || st.session.principal.token != "" {
		return false
	}
	if user, err := st.find(account.UserKind, node.Name); err != nil || user.ID != st.session.principal.user {
		return false
	}
	isOthers := func(name string) bool { return name != passwordOption && !strings.HasPrefix(name, "DEFAULT_") }
	switch action := node.Action.(type) {
	case *ast.SetOptions:
		return !slices.ContainsFunc(action.Options, func(o *ast.Option) bool { return isOthers(o.Name) })
	case *ast.UnsetOptions:
		return !slices.ContainsFunc(action.Names, func(name ast.Ident) bool { return isOthers(name.Name) })
	case *ast.AlterToken:
		return true
	}
	return false
}

// authorizeGrants keeps for administrators every grant of or on what they administer.
func (st *statement) authorizeGrants(grants []account.Grant) error {
	for _, grant := range grants {
		if kind := st.catalog.Get(grant.On).Kind.Name; isAdministered(ast.ObjectKind(kind)) {
			return st.requireAdministrator(kind)
		}
	}
	return nil
}
