package metadata

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
)

// Holding is a grant with both of its ends.
type Holding struct {
	account.Grant
	Object, Grantee *account.Object
}

// Holdings returns every grant on a live object that matches, ownership included, oldest first.
func (r Reader) Holdings(matches func(Holding) bool) []Holding {
	var found []Holding
	add := func(grant account.Grant, grantee *account.Object) {
		object := r.Live(grant.On)
		if h := (Holding{grant, object, grantee}); object != nil && (!object.IsTemporary() || object.Session == r.Session) && matches(h) {
			found = append(found, h)
		}
	}
	for _, kind := range account.KindsIn("") {
		for _, object := range r.All(kind) {
			if owner := r.Find(account.Root, account.RoleKind, object.Owner, 0); owner != nil && kind != account.IdentityKind {
				add(account.Grant{Privilege: account.Ownership, On: object.ID, GrantOption: true, By: owner.Name, Created: object.Created}, owner)
			}
			for _, grant := range r.GrantsTo(object) {
				add(grant, object)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Holding) int { return a.Created.Compare(b.Created) })
	return found
}

// The columns of SHOW GRANTS, by what follows it.
var (
	GrantsOnColumns = show.Columns(`created_on:time, privilege, granted_on, name, granted_to, grantee_name, grant_option,
		granted_by_role_type=ROLE, granted_by`)
	GrantsToColumns     = GrantsOnColumns.Without("granted_by_role_type")
	GrantsOfColumns     = show.Columns("created_on:time, role, granted_to, grantee_name, granted_by, expires_on:time")
	FutureGrantsColumns = show.Columns("created_on:time, privilege, grant_on, name, grant_to, grantee_name, grant_option")
)

// GrantRows returns the rows of SHOW GRANTS.
func (r Reader) GrantRows(holdings []Holding) []show.Row {
	rows := make([]show.Row, len(holdings))
	for i, h := range holdings {
		rows[i] = show.Row{
			"created_on": h.Created, "privilege": h.Privilege, "granted_on": kindWord(h.Object.Kind.Name), "name": r.FullName(h.Object),
			"role": h.Object.Name, "granted_to": h.Grantee.Kind.Name, "grantee_name": h.Grantee.Name, "grant_option": h.GrantOption, "granted_by": h.By,
		}
		if h.Future != "" {
			rows[i]["grant_on"], rows[i]["grant_to"] = kindWord(h.Future), h.Grantee.Kind.Name
			rows[i]["name"] = r.FullName(h.Object) + ".<" + kindWord(h.Future) + ">"
		}
	}
	return rows
}

func kindWord(kind string) string { return strings.ReplaceAll(kind, " ", "_") }

func init() {
	defineView("TABLE_PRIVILEGES", `GRANTOR, GRANTEE, GRANTED_TO=ROLE, TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, PRIVILEGE_TYPE, IS_GRANTABLE,
		WITH_HIERARCHY=NO, CREATED:time`, privileges("TABLE", func(o *account.Object) bool { return o.Kind.Namespace == account.Relations }))
	defineView("OBJECT_PRIVILEGES", `GRANTOR, GRANTEE, GRANTED_TO=ROLE, OBJECT_CATALOG, OBJECT_SCHEMA, OBJECT_NAME, OBJECT_TYPE, PRIVILEGE_TYPE,
		IS_GRANTABLE, CREATED:time`, privileges("OBJECT", func(*account.Object) bool { return true }))
	defineView("USAGE_PRIVILEGES", `GRANTOR, GRANTEE, GRANTED_TO=ROLE, OBJECT_CATALOG, OBJECT_SCHEMA, OBJECT_NAME, OBJECT_TYPE, PRIVILEGE_TYPE,
		IS_GRANTABLE, CREATED:time`, privileges("OBJECT", func(o *account.Object) bool { return o.Kind == account.SequenceKind }))
	defineView("ENABLED_ROLES", "ROLE_NAME, ROLE_OWNER", func(q Request) ([]show.Row, error) {
		var rows []show.Row
		current := q.Find(account.Root, account.RoleKind, q.Role, 0)
		for _, role := range q.List(account.Root, account.RoleKind, 0) {
			if role.Name == account.PublicRole || current != nil && q.Inherits(current, role) {
				rows = append(rows, q.row("ROLE", role))
			}
		}
		return rows, nil
	})
	defineView("APPLICABLE_ROLES", "GRANTEE, ROLE_NAME, ROLE_OWNER, IS_GRANTABLE", func(q Request) ([]show.Row, error) {
		var rows []show.Row
		for _, h := range q.Holdings(func(h Holding) bool { return h.Object.Kind == account.RoleKind && h.Privilege != account.Ownership }) {
			row := q.row("ROLE", h.Object)
			row["GRANTEE"], row["IS_GRANTABLE"] = h.Grantee.Name, show.YesNo(h.GrantOption)
			rows = append(rows, row)
		}
		return rows, nil
	})
}

// privileges makes a view of the grants on the database and on those of its objects that match.
func privileges(prefix string, matches func(*account.Object) bool) func(Request) ([]show.Row, error) {
	return func(q Request) ([]show.Row, error) {
		var rows []show.Row
		for _, h := range q.Holdings(func(h Holding) bool {
			inside := h.Object.Kind.Level != account.InAccount && q.Path(h.Object)[0] == q.Database.Name
			return h.Future == "" && (inside || h.Object == q.Database) && matches(h.Object)
		}) {
			row := q.row(prefix, h.Object)
			if h.Object.Kind == account.SchemaKind {
				row[prefix+"_CATALOG"] = q.Database.Name
			}
			row["GRANTOR"], row["GRANTEE"], row["PRIVILEGE_TYPE"], row["OBJECT_TYPE"] = h.By, h.Grantee.Name, h.Privilege, h.Object.Kind.Name
			row["IS_GRANTABLE"], row["CREATED"] = show.YesNo(h.GrantOption), h.Created
			rows = append(rows, row)
		}
		return rows, nil
	}
}
