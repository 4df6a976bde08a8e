package account

import (
	"slices"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Ownership is the privilege that an object's Owner stands for.
const Ownership = "OWNERSHIP"

// Grant records grants to a role or a user. Repeating one can only add the grant option.
func (tx *Tx) Grant(grantee ID, grants ...Grant) error {
	held := tx.GrantsTo(tx.Get(grantee))
	for _, grant := range grants {
		if i := slices.IndexFunc(held, grant.Same); i >= 0 {
			held[i].GrantOption = held[i].GrantOption || grant.GrantOption
		} else {
			grant.Created = tx.Now
			held = append(held, grant)
		}
	}
	return tx.setGrants(grantee, held)
}

// setGrants replaces all that a role or a user has been granted.
func (tx *Tx) setGrants(grantee ID, grants []Grant) error {
	edited := tx.Get(grantee).Copy()
	edited.Spec = &Grantee{Grants: grants, Credentials: edited.Credentials()}
	return tx.Put(edited)
}

// Revoke takes grants away, or with optionOnly, just the right to pass them on.
func (tx *Tx) Revoke(grantee *Object, grants []Grant, optionOnly bool) error {
	var kept []Grant
	for _, held := range tx.GrantsTo(grantee) {
		named := slices.ContainsFunc(grants, held.Same)
		if held.GrantOption = held.GrantOption && !named; !named || optionOnly {
			kept = append(kept, held)
		}
	}
	return tx.setGrants(grantee.ID, kept)
}

// Transfer makes a role the owner of the objects of some grants. With revokeOthers, every privilege on them goes.
func (tx *Tx) Transfer(role *Object, grants []Grant, revokeOthers bool) error {
	for _, grant := range grants {
		object := tx.Get(grant.On)
		if object == nil || object.Owner == "" {
			return sqlerr.NotPermitted.New("SQL access control error:\nThe ownership of a system object cannot be granted.")
		}
		tx.setOwner(object.ID, role.Name)
		for _, other := range tx.All(RoleKind) {
			held := tx.GrantsTo(other)
			if kept := slices.DeleteFunc(slices.Clone(held), func(g Grant) bool { return g.On == object.ID }); revokeOthers && len(kept) < len(held) {
				if err := tx.setGrants(other.ID, kept); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// HandOver gives all that one role owns to another, dropped objects included.
func (tx *Tx) HandOver(from, to string) {
	for _, object := range tx.where(func(o *Object) bool { return o.Owner == from }) {
		tx.setOwner(object.ID, to)
	}
}

func (tx *Tx) setOwner(id ID, role string) {
	edited := tx.Get(id).Copy()
	edited.Owner, edited.Altered = role, tx.Now
	tx.store(edited)
}

// Add creates an object, unless the change already has. It gets the grants that model had
// before the change or, if that is 0, the future grants on its kind.
func (tx *Tx) Add(object *Object, model ID) error {
	if tx.Get(object.ID) == nil {
		if err := tx.Create(object); err != nil {
			return err
		}
	}
	if model != 0 {
		return tx.copyGrants(map[ID]ID{model: object.ID})
	}
	return tx.applyFutureGrants(object)
}

// copyGrants repeats the grants on some objects for their copies.
func (tx *Tx) copyGrants(copies map[ID]ID) error {
	before := tx.before()
	for _, role := range before.All(RoleKind) {
		var copied []Grant
		for _, grant := range before.GrantsTo(role) {
			if grant.On = copies[grant.On]; grant.On != 0 {
				copied = append(copied, grant)
			}
		}
		if copied != nil {
			if err := tx.Grant(role.ID, copied...); err != nil {
				return err
			}
		}
	}
	return nil
}

// applyFutureGrants gives a new object the future grants on its kind. A schema's hide its database's.
func (tx *Tx) applyFutureGrants(object *Object) error {
	found := false
	for container := tx.Get(object.Parent); container != nil && !found; container = tx.Get(container.Parent) {
		for _, role := range tx.All(RoleKind) {
			for _, grant := range tx.GrantsTo(role) {
				if grant.On != container.ID || grant.Future != object.Kind.Name {
					continue
				}
				if grant.On, grant.Future, found = object.ID, "", true; grant.Privilege == Ownership {
					tx.setOwner(object.ID, role.Name)
				} else if err := tx.Grant(role.ID, grant); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
