package session

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// Privileges are recorded and shown, never enforced. Grants of roles decide who may use a role, and so who administers.

func init() {
	handle(result.DDL, (*statement).grant)
	lists("GRANTS", listing{layout: grantColumns, rows: (*statement).grantRows})
	lists("FUTURE GRANTS", listing{columns: metadata.FutureGrantsColumns, rows: (*statement).grantRows})
}

var tablePrivileges = []string{"SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "EVOLVE SCHEMA", "APPLYBUDGET"}

// privileges lists what ALL means for the kinds whose privileges are checked. The
// account, databases and schemas also take any CREATE, as they hold kinds that Firn lacks.
var privileges = map[string][]string{
	"TABLE": tablePrivileges, "ICEBERG TABLE": tablePrivileges, "VIEW": tablePrivileges[:6],
	"DYNAMIC TABLE": {"SELECT", "MONITOR", "OPERATE"},
	"DATABASE":      {"USAGE", "MODIFY", "MONITOR", "CREATE SCHEMA", "APPLYBUDGET"},
	"SCHEMA":        {"USAGE", "MODIFY", "MONITOR", "CREATE TABLE", "CREATE ICEBERG TABLE", "CREATE DYNAMIC TABLE", "CREATE VIEW", "CREATE SEQUENCE", "CREATE FUNCTION", "CREATE PROCEDURE", "ADD SEARCH OPTIMIZATION", "APPLYBUDGET"},
	"WAREHOUSE":     {"USAGE", "MODIFY", "MONITOR", "OPERATE", "APPLYBUDGET"},
	"SEQUENCE":      {"USAGE"}, "FUNCTION": {"USAGE"}, "PROCEDURE": {"USAGE"}, "CATALOG INTEGRATION": {"USAGE"}, "EXTERNAL VOLUME": {"USAGE"},
	"ROLE": {}, "USER": {"MONITOR"},
}

// expandPrivileges checks the privileges of a grant on a kind, and spells out ALL.
func expandPrivileges(node *ast.Grant, kind string) ([]string, error) {
	known, checked := privileges[kind]
	if checked && slices.Equal(node.Privileges, []string{"ALL"}) {
		return known, nil
	}
	for _, privilege := range node.Privileges {
		creates := strings.HasPrefix(privilege, "CREATE ") && (kind == "DATABASE" || kind == "SCHEMA")
		if checked && !creates && privilege != account.Ownership && !slices.Contains(known, privilege) {
			return nil, sqlerr.InvalidPrivilege.At(node.Pos(), "Invalid object type '%s' for privilege '%s'.", kind, privilege)
		}
	}
	return node.Privileges, nil
}

func (st *statement) grant(node *ast.Grant) (*result.Result, error) {
	err := st.update(func(tx *account.Tx) error {
		grantee, err := st.target(node.GranteeKind, node.Grantee, nil)
		if err != nil {
			return err
		}
		grants, err := st.grantsNamed(node, grantee)
		if err == nil {
			err = st.authorizeGrants(grants)
		}
		switch owning := slices.Contains(node.Privileges, account.Ownership) && !node.On.Future; {
		case err != nil:
			return err
		case owning && node.Revoke:
			return sqlerr.InvalidPrivilege.At(node.Pos(), "OWNERSHIP cannot be revoked. Grant it to another role.")
		case owning:
			return tx.Transfer(grantee, grants, node.CurrentGrants == "REVOKE")
		case node.Revoke:
			return tx.Revoke(grantee, grants, node.GrantOption)
		}
		return tx.Grant(grantee.ID, grants...)
	})
	if err != nil {
		return nil, err
	}
	return executed(result.DDL), nil
}

// grantsNamed returns the grants that a GRANT or a REVOKE stands for.
func (st *statement) grantsNamed(node *ast.Grant, grantee *account.Object) ([]account.Grant, error) {
	var grants []account.Grant
	for _, name := range node.Roles {
		role, err := st.find(account.RoleKind, name)
		if err != nil {
			return nil, err
		}
		if !node.Revoke && st.catalog.Inherits(role, grantee) {
			return nil, sqlerr.InvalidPrivilege.At(name.Pos(), "Granting role %s to %s would make a cycle.", role.Name, grantee.Name)
		}
		grants = append(grants, account.Grant{Privilege: "USAGE", On: role.ID, By: st.state.role})
	}
	if node.On == nil {
		return grants, nil
	}
	kind, future := string(node.On.Kind), ""
	if node.On.Future {
		future = kind
	}
	names, err := expandPrivileges(node, kind)
	if err != nil {
		return nil, err
	}
	objects, err := st.grantTargets(node.On)
	for _, object := range objects {
		for _, privilege := range names {
			grants = append(grants, account.Grant{Privilege: privilege, On: object.ID, Future: future, GrantOption: node.GrantOption, By: st.state.role})
		}
	}
	return grants, err
}

// grantTargets returns the objects of a grant, or the container of a future one.
func (st *statement) grantTargets(on *ast.GrantTarget) ([]*account.Object, error) {
	scope := on.In
	if scope == nil {
		scope = &ast.Scope{Kind: on.Kind, Name: on.Name, Signature: on.Signature}
	}
	object, err := st.scopeObject(scope)
	// GRANT .. ON TABLE also takes a view.
	if err != nil && (!sqlerr.WrongObjectType.Is(err) || on.Kind != ast.KindTable) {
		return nil, err
	}
	kind := objectKinds[on.Kind]
	switch {
	case object.Kind == account.ViewKind && metadata.IsSystem(object):
		return nil, checkWritable(object)
	case on.In != nil && kind != nil && kind.Level <= object.Kind.Level:
		return nil, sqlerr.InvalidPrivilege.At(on.Pos(), "A %s holds no %s.", object.Kind.Name, on.Kind.Plural())
	case on.In == nil || on.Future:
		return []*account.Object{object}, nil
	case kind == nil:
		return nil, nil
	}
	return slices.DeleteFunc(st.reader().Under(object, false, kind.Kind), metadata.IsSystem), nil
}

func grantColumns(node *ast.Show) show.Layout {
	switch {
	case node.Relation == "ON":
		return metadata.GrantsOnColumns
	case node.Relation == "TO" && node.In.Kind == ast.KindRole:
		return metadata.GrantsToColumns
	}
	return metadata.GrantsOfColumns
}

func (st *statement) grantRows(node *ast.Show) ([]show.Row, error) {
	object, relation := st.catalog.Find(account.Root, account.UserKind, st.session.user, 0), "TO"
	if node.In != nil {
		var err error
		if object, err = st.scopeObject(node.In); err != nil && !sqlerr.WrongObjectType.Is(err) {
			return nil, err
		}
		relation = node.Relation
	}
	return st.reader().GrantRows(st.reader().Holdings(func(h metadata.Holding) bool {
		switch {
		case object == nil || (h.Future != "") != (node.What == "FUTURE GRANTS"):
			return false
		case relation == "TO":
			return h.Grantee.ID == object.ID
		}
		return h.On == object.ID && (relation != "OF" || h.Privilege != account.Ownership)
	})), nil
}
