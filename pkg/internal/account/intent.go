package account

import (
	"encoding/json"
	"slices"
	"strconv"
)

// IntentKind is the work of a statement that has begun and not ended. Package intent says how it is used.
var IntentKind = register(&Kind{Name: "INTENT", Level: InAccount, NewSpec: func() any { return new(Intent) }})

// Intent is the Spec of IntentKind.
type Intent struct {
	QueryID string `json:"queryId"`
	// Area is the stage whose files the work changes, if any. All of their paths start with Prefix.
	Area   string `json:"area,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	// Subject is the object that the work drops, renames or replaces, if any.
	Subject ID `json:"subject,omitempty"`
	// Parent and Name are where it puts an object, if it does.
	Parent ID     `json:"parent,omitempty"`
	Name   string `json:"name,omitempty"`
	// Amendment is that of a new table. It is kept out of Work, since its SQL text may need sealing.
	Amendment Amendment `json:"amendment,omitzero"`

	Action string          `json:"action"`
	Work   json.RawMessage `json:"work"`
}

// NewIntent returns an object that is not yet in the catalog. Its name is its ID.
func (a *Account) NewIntent(intent *Intent) *Object {
	id := a.NewID()
	return &Object{ID: id, Kind: IntentKind, Name: strconv.FormatInt(int64(id), 10), Spec: intent}
}

func (c *Catalog) anyIntent(matches func(*Intent) bool) bool {
	return slices.ContainsFunc(c.All(IntentKind), func(o *Object) bool { return matches(o.Spec.(*Intent)) })
}

// IsBeingReplaced reports whether an intent is putting another object in the place of one.
func (c *Catalog) IsBeingReplaced(object *Object) bool {
	return c.anyIntent(func(intent *Intent) bool {
		return intent.Subject == object.ID && intent.Parent == object.Parent && intent.Name == object.Name
	})
}

// Claims reports whether the work is on an object, on its container or on its name.
func (i *Intent) Claims(object *Object) bool {
	return i.Subject != 0 && (i.Subject == object.ID || i.Subject == object.Parent) || i.Parent == object.Parent && i.Name == object.Name
}

// Claimed reports whether any intent Claims an object. What an external catalog shows of one may be half done.
func (c *Catalog) Claimed(object *Object) bool {
	return c.anyIntent(func(intent *Intent) bool { return intent.Claims(object) })
}
