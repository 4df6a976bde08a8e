package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	defineKind(&objectKind{
		Kind: account.RoleKind, onRename: renameOwner, onDrop: (*statement).dropRole,
		plural: "ROLES", row: roleRow,
		columns: show.Columns(`created_on:time, name, is_default, is_current, is_inherited, assigned_to_users:number,
			granted_to_roles:number, granted_roles:number, owner, comment`),
	})
	handle(result.Use, (*statement).useSecondaryRoles)
}

// systemRoles are the roles of a new account, each after the roles that it inherits.
var systemRoles = []struct {
	name     string
	inherits []string
}{
	{account.PublicRole, nil}, {"USERADMIN", nil}, {"SYSADMIN", nil}, {"ORGADMIN", nil},
	{"SECURITYADMIN", []string{"USERADMIN"}}, {defaultRole, []string{"SECURITYADMIN", "SYSADMIN"}},
}

func isSystemRole(object *account.Object) bool {
	return object.Kind == account.RoleKind && object.Owner == ""
}

// furnish gives a new account its roles and its warehouse.
func furnish(tx *account.Tx) error {
	if findRole(tx.Catalog, account.PublicRole) != nil {
		return nil
	}
	for _, system := range systemRoles {
		role := &account.Object{Kind: account.RoleKind, Name: system.name}
		if err := tx.Create(role); err != nil {
			return err
		}
		for _, name := range system.inherits {
			if err := tx.Grant(role.ID, account.Grant{Privilege: "USAGE", On: findRole(tx.Catalog, name).ID}); err != nil {
				return err
			}
		}
	}
	return tx.Create(&account.Object{Kind: account.WarehouseKind, Name: defaultWarehouse, Owner: defaultRole})
}

func findRole(catalog *account.Catalog, name string) *account.Object {
	return catalog.Find(account.Root, account.RoleKind, name, 0)
}

// inRole reports whether the session's role is, or inherits, the role of some name.
func (st *statement) inRole(name string) bool {
	current, role := findRole(st.catalog, st.state.role), findRole(st.catalog, name)
	return name == account.PublicRole || current != nil && role != nil && st.catalog.Inherits(current, role)
}

func roleRow(st *statement, role *account.Object, row show.Row) error {
	holders := func(kind *account.Kind) (count int) {
		for _, grantee := range st.catalog.All(kind) {
			if slices.ContainsFunc(st.catalog.GrantsTo(grantee), account.Grant{Privilege: "USAGE", On: role.ID}.Same) {
				count++
			}
		}
		return count
	}
	held := slices.DeleteFunc(st.catalog.GrantsTo(role), func(g account.Grant) bool { return st.catalog.Get(g.On).Kind != account.RoleKind })
	row["is_default"] = show.YN(userDefaults(st.catalog, st.session.user).role == role.Name)
	row["is_current"], row["is_inherited"] = show.YN(st.isCurrent(role)), show.YN(st.inRole(role.Name) && !st.isCurrent(role))
	row["assigned_to_users"], row["granted_to_roles"], row["granted_roles"] = holders(account.UserKind), holders(account.RoleKind), len(held)
	return nil
}

// renameOwner keeps with a renamed role all that it owns, which may include itself.
func renameOwner(tx *account.Tx, role *account.Object, from string) error {
	if role.Owner == from {
		role.Owner = role.Name
	}
	tx.HandOver(from, role.Name)
	return nil
}

func (st *statement) dropRole(tx *account.Tx, role *account.Object) error {
	if st.isCurrent(role) {
		return sqlerr.NotPermitted.New("SQL execution error: Cannot drop role %s as it is the current primary role.", role.Name)
	}
	tx.HandOver(role.Name, st.state.role)
	return nil
}

func (st *statement) useSecondaryRoles(node *ast.UseSecondaryRoles) (*result.Result, error) {
	var names []string
	if node.All {
		names = []string{"ALL"}
	}
	for _, name := range node.Roles {
		role, err := st.find(account.RoleKind, name)
		if err != nil {
			return nil, err
		}
		if !st.holds(role) {
			return nil, notFound(role.Kind, role.Name)
		}
		names = append(names, role.Name)
	}
	st.setState(func(s *state) { s.secondaryRoles = names })
	return executed(result.Use), nil
}
