package account

import (
	"slices"
	"time"
)

// DynamicTableKind is the kind of tables that hold the result of a query. They are
// stored as native tables are, and their Spec is a *Table with Dynamic set.
var DynamicTableKind = register(&Kind{
	Name: "DYNAMIC TABLE", Level: InSchema, Namespace: Relations, Restorable: true,
	NewSpec: TableKind.NewSpec, Purge: TableKind.Purge,
	Clone: func(tx *Tx, from, to *Object, clones map[ID]ID) error {
		if err := cloneTable(tx, from, to, clones); err != nil {
			return err
		}
		to.Spec.(*Table).Dynamic.MarkCloned(tx.Now)
		return nil
	},
})

// Dynamic is what a dynamic table has beyond a table. Its lag and its warehouse are Options.
type Dynamic struct {
	// Query is the text that is compiled, and Text the statement that created the table.
	Query string `json:"query"`
	Text  string `json:"text"`
	// Listed says that the statement listed the columns, which then do not follow the query's.
	Listed bool `json:"listed,omitempty"`
	// Upstream is the dynamic tables that the query read when it was last compiled.
	Upstream []ID `json:"upstream,omitempty"`
	// DataTimestamp is when the rows were computed. It is zero until the first refresh.
	DataTimestamp time.Time `json:"dataTimestamp,omitzero"`
	// Failures counts the scheduled refreshes that have failed in a row.
	Failures      int       `json:"failures,omitempty"`
	Suspended     bool      `json:"suspended,omitempty"`
	LastSuspended time.Time `json:"lastSuspended,omitzero"`
	Cloned        bool      `json:"cloned,omitempty"`
}

// Suspend stops the scheduled refreshes.
func (d *Dynamic) Suspend(now time.Time) { d.Suspended, d.LastSuspended = true, now }

// MarkCloned makes d a clone's, which starts suspended.
func (d *Dynamic) MarkCloned(now time.Time) {
	d.Cloned = true
	d.Suspend(now)
}

// Dynamic returns the definition of a dynamic table, or nil for any other object.
func (o *Object) Dynamic() *Dynamic {
	if table, ok := o.Spec.(*Table); ok {
		return table.Dynamic
	}
	return nil
}

// IsNative reports whether the engine stores the object's rows under its ID.
func (o *Object) IsNative() bool { return o.Kind == TableKind || o.Kind == DynamicTableKind }

// IsSuspended reports whether a dynamic table, or any that it reads however indirectly, is suspended.
func (c *Catalog) IsSuspended(table *Object) bool {
	for found, i := []ID{table.ID}, 0; i < len(found); i++ {
		next := c.Live(found[i])
		if next == nil {
			continue
		}
		if next.Dynamic().Suspended {
			return true
		}
		for _, id := range next.Dynamic().Upstream {
			if !slices.Contains(found, id) {
				found = append(found, id)
			}
		}
	}
	return false
}
