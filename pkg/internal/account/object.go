// Package account is the catalog of everything that has a name in a Snowflake
// account. It is internal to Firn.
//
// Readers take a Catalog, which never changes. Writers call Account.Update, one
// at a time; a change reaches storage, in one transaction with the engine
// statements that go with it, before any reader sees it.
//
// Objects refer to one another, and to their data, by ID. So renaming, swapping,
// dropping and restoring each rewrite one record and touch nothing below it.
package account

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/firn-sql/firn/sql/parser"
)

// ID identifies an object for its whole life.
type ID int64

// Root is the parent of the objects that belong to the account itself.
const Root ID = 0

// Level is what contains the objects of a kind.
type Level uint8

// The levels. Each is also the number of qualifiers in a full name.
const (
	InAccount Level = iota
	InDatabase
	InSchema
)

// Kind is a kind of object. Declare each once, with register.
type Kind struct {
	// Name is the kind as SQL spells it, such as "ICEBERG TABLE". It is stored.
	Name  string
	Level Level
	// Namespace is shared by kinds whose names must differ from each other's. It defaults to Name.
	Namespace string
	// Restorable keeps a dropped object for UNDROP until its retention ends.
	Restorable bool
	// NewSpec returns a pointer to an empty Spec, to read JSON into. It is nil for a kind with none.
	NewSpec func() any
	// Clone, if set, completes a copy that has its own ID but still shares from's Spec.
	// clones maps every object copied by the same statement to its copy.
	Clone func(tx *Tx, from, to *Object, clones map[ID]ID) error
	// Purge, if set, releases what an object holds when it is gone for good.
	Purge func(tx *Tx, object *Object)

	hasSecrets bool
}

// Relations is the Namespace of tables and views.
const Relations = "RELATION"

var kinds = map[string]*Kind{}

// register declares a kind. Call it only while the package initializes.
func register(kind *Kind) *Kind {
	if kinds[kind.Name] != nil {
		panic("account: kind registered twice: " + kind.Name)
	}
	if kind.Namespace == "" {
		kind.Namespace = kind.Name
	}
	kind.hasSecrets = kind.NewSpec != nil && declaresSecret(reflect.TypeOf(kind.NewSpec()), map[reflect.Type]bool{})
	kinds[kind.Name] = kind
	return kind
}

// KindNamed returns the kind that SQL spells so, or nil.
func KindNamed(name string) *Kind { return kinds[name] }

// KindsIn returns by name the kinds of a namespace, or every kind if namespace is empty.
func KindsIn(namespace string) []*Kind {
	var found []*Kind
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if namespace == "" || kinds[name].Namespace == namespace {
			found = append(found, kinds[name])
		}
	}
	return found
}

// The containers.
var (
	DatabaseKind = register(&Kind{Name: "DATABASE", Level: InAccount, Restorable: true})
	SchemaKind   = register(&Kind{Name: "SCHEMA", Level: InDatabase, Restorable: true})
)

// InformationSchema is the name of the schema that describes its database. Its views are computed, not stored.
const InformationSchema = "INFORMATION_SCHEMA"

// Object is one named thing. An Object in a Catalog, with its Options and Spec,
// is immutable: change a Copy and Put that.
type Object struct {
	ID     ID     `json:"id"`
	Parent ID     `json:"parent"`
	Kind   *Kind  `json:"-"`
	Name   string `json:"name"`
	// Overload tells apart the routines that share a name.
	Overload string `json:"overload,omitempty"`
	// Session is the session that owns a temporary object, and 0 for any other.
	Session   int64  `json:"session,omitempty"`
	Transient bool   `json:"transient,omitempty"`
	Owner     string `json:"owner,omitempty"`
	Comment   string `json:"comment,omitempty"`

	Created time.Time `json:"created"`
	Altered time.Time `json:"altered"`
	Dropped time.Time `json:"dropped,omitzero"`
	// Written is when a table's rows last changed, as of the last clean stop. See Account.LastChanged.
	Written time.Time `json:"written,omitzero"`

	// Options holds the plain properties and parameters that were set, by name.
	Options map[string]string `json:"options,omitempty"`
	// SecretParams are those of the routines that the object's SQL text may call, as they were when it was stored.
	SecretParams parser.SecretParams `json:"secretParams,omitempty"`
	// Spec is what is particular to the kind: a pointer of the type that Kind.NewSpec gives.
	Spec any `json:"spec,omitempty"`
}

// Copy returns a copy that may be changed. It shares the Spec, which must be replaced and not edited.
func (o *Object) Copy() *Object {
	copied := *o
	copied.Options = maps.Clone(o.Options)
	return &copied
}

// SetOption records an option on an object that is not yet in a Catalog.
func (o *Object) SetOption(name, value string) {
	if o.Options == nil {
		o.Options = map[string]string{}
	}
	o.Options[name] = value
}

// IsDropped reports whether the object itself was dropped. Catalog.Live also asks its containers.
func (o *Object) IsDropped() bool { return !o.Dropped.IsZero() }

// IsTemporary reports whether the object ends with a session.
func (o *Object) IsTemporary() bool { return o.Session != 0 }
