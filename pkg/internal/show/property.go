package show

import "encoding/json"

// The columns of a DESCRIBE that lists an object's properties, whose rows Property makes.
var (
	NestedProperties = Columns("parent_property=, property, property_type, property_value, property_default")
	Properties       = NestedProperties.Without("parent_property")
)

// Property returns a row of Properties.
func Property(name, typ string, value any, fallback string) Row {
	return Row{"property": name, "property_type": typ, "property_value": value, "property_default": fallback}
}

// Nest puts some properties under a parent, as rows of NestedProperties.
func Nest(parent string, properties ...Row) []Row {
	for _, row := range properties {
		row["parent_property"] = parent
	}
	return properties
}

// JSON prints a value made of strings, whole numbers, booleans, and maps, slices and structs of them, which cannot fail.
func JSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
