package account

import "github.com/firn-sql/firn/sql/types"

// ViewKind is the kind of views. Its Spec is a *View.
var ViewKind = register(&Kind{Name: "VIEW", Level: InSchema, Namespace: Relations, NewSpec: func() any { return new(View) }})

// View is a stored query.
type View struct {
	// Columns are as they were when the view was created.
	Columns []ViewColumn `json:"columns"`
	// Query is the text that is compiled, and Text the statement that created the view.
	Query string `json:"query"`
	Text  string `json:"text"`
}

// Definition implements Relation.
func (v *View) Definition() *Table {
	table := &Table{}
	for i, c := range v.Columns {
		table.Columns = append(table.Columns, Column{ID: i + 1, Name: c.Name, Type: c.Type, NotNull: c.NotNull, Comment: c.Comment})
	}
	return table
}

// ViewColumn is one column of a View.
type ViewColumn struct {
	Name    string     `json:"name"`
	Type    types.Type `json:"type"`
	NotNull bool       `json:"notNull,omitempty"`
	Comment string     `json:"comment,omitempty"`
}
