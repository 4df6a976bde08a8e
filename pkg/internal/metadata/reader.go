// Package metadata describes the account catalog as Snowflake does: in the rows
// of SHOW and DESCRIBE, and in INFORMATION_SCHEMA. It is internal to Firn.
package metadata

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
)

// The options that are written as bare words, under the names by which objects record them.
const (
	ManagedAccess = "MANAGED ACCESS"
	Secure        = "SECURE"
)

// Reader is a catalog as one session sees it.
type Reader struct {
	*account.Catalog
	Session int64
	// stem narrows what Under finds.
	stem account.Stem
}

// Narrowed returns a reader whose Under and Relations may leave out the names that do not fit a stem.
func (r Reader) Narrowed(stem account.Stem) Reader {
	r.stem = stem
	return r
}

// Under returns, in order of their full names, the objects of some kinds at any depth in a container,
// which is nil for the account. The kinds must share a namespace.
func (r Reader) Under(container *account.Object, dropped bool, kinds ...*account.Kind) []*account.Object {
	parent, level := account.Root, account.InAccount
	if container != nil {
		parent, level = container.ID, container.Kind.Level+1
	}
	var found []*account.Object
	if level < kinds[0].Level {
		for _, inner := range r.List(parent, []*account.Kind{account.DatabaseKind, account.SchemaKind}[level], 0) {
			found = append(found, r.Under(inner, dropped, kinds...)...)
		}
		return found
	}
	if container != nil && IsSystem(container) && slices.Contains(kinds, account.ViewKind) {
		return SystemViews(container)
	}
	for o := range r.Fitting(parent, kinds[0], r.stem) {
		if slices.Contains(kinds, o.Kind) && (dropped || !o.IsDropped()) && (!o.IsTemporary() || o.Session == r.Session) {
			found = append(found, o)
		}
	}
	return found
}

// Relations returns the tables and views in a container, which is nil for the account.
func (r Reader) Relations(container *account.Object) []*account.Object {
	return r.Under(container, false, account.KindsIn(account.Relations)...)
}
