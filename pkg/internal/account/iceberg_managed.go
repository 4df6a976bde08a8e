package account

// Managed reports whether the account itself is the table's catalog.
func (t *IcebergTable) Managed() bool { return t.Integration == 0 }

// KeepsCase reports whether the table's columns are shown as Iceberg spells them, and not in upper case.
func (t *IcebergTable) KeepsCase() bool { return t.Linked || t.Managed() }

// ManagedTables returns the managed Iceberg tables, those that were dropped and may come back included.
func (c *Catalog) ManagedTables() []*Object {
	return c.where(func(o *Object) bool { return o.Kind == IcebergTableKind && !o.IsRemote() })
}

// IsRemote reports whether an object, which may be nil, is an Iceberg table that is not managed.
func (o *Object) IsRemote() bool {
	if o == nil {
		return false
	}
	spec, ok := o.Spec.(*IcebergTable)
	return ok && !spec.Managed()
}

// The names that stand for the account as a catalog, and for Firn's own storage as a volume.
const (
	ManagedCatalog = "SNOWFLAKE"
	ManagedVolume  = "SNOWFLAKE_MANAGED"
)
