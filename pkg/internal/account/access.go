package account

import (
	"slices"
	"time"
)

// The kinds that Firn records so that set-up scripts and connection strings work.
// The Spec of a role or a user is a *Grantee, or nil if it has been granted nothing.
var (
	WarehouseKind = register(&Kind{Name: "WAREHOUSE", Level: InAccount})
	RoleKind      = register(&Kind{Name: "ROLE", Level: InAccount, NewSpec: func() any { return new(Grantee) }})
	UserKind      = register(&Kind{Name: "USER", Level: InAccount, NewSpec: func() any { return new(Grantee) }})
)

// PublicRole is the role that everyone has.
const PublicRole = "PUBLIC"

// Grantee is what a role or a user has been granted, and how a user logs in.
type Grantee struct {
	Grants      []Grant     `json:"grants,omitempty"`
	Credentials Credentials `json:"credentials,omitzero"`
}

// Grant is one privilege on one object. A role is granted as USAGE on it.
type Grant struct {
	Privilege string `json:"privilege"`
	On        ID     `json:"on"`
	// Future, if set, is a kind's name: the grant is on the objects of that kind that are yet to be created inside On.
	Future      string    `json:"future,omitempty"`
	GrantOption bool      `json:"grantOption,omitempty"`
	By          string    `json:"by,omitempty"`
	Created     time.Time `json:"created"`
}

// Same reports whether two grants give the same privilege on the same thing.
func (g Grant) Same(other Grant) bool {
	return g.Privilege == other.Privilege && g.On == other.On && g.Future == other.Future
}

// GrantsTo returns a copy of the grants to a role or a user whose objects have not been purged.
func (c *Catalog) GrantsTo(grantee *Object) []Grant {
	spec, ok := grantee.Spec.(*Grantee)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(spec.Grants), func(g Grant) bool { return c.Get(g.On) == nil })
}

// Inherits reports whether grantee is role, or has been granted it, directly or through other roles.
func (c *Catalog) Inherits(grantee, role *Object) bool {
	reached := []ID{grantee.ID}
	for i := 0; i < len(reached); i++ {
		for _, grant := range c.GrantsTo(c.Get(reached[i])) {
			if c.Get(grant.On).Kind == RoleKind && grant.Future == "" && !slices.Contains(reached, grant.On) {
				reached = append(reached, grant.On)
			}
		}
	}
	return slices.Contains(reached, role.ID)
}
