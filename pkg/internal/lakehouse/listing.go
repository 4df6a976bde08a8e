package lakehouse

import (
	"context"
	"slices"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/storage"
)

// maxNamespaceDepth ends the descent into a catalog that invents namespaces.
const maxNamespaceDepth = 32

// Namespaces lists, in order, the namespaces down to some levels below parent, or for 0 levels all.
// If visit is set, it lists only those that visit accepts, and those below them.
func Namespaces(ctx context.Context, client catalog.Catalog, parent catalog.Namespace, levels int, visit func(catalog.Namespace) bool) ([]catalog.Namespace, error) {
	children, err := client.Namespaces(ctx, parent)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(children, slices.Compare)
	var found []catalog.Namespace
	for _, child := range children {
		if visit != nil && !visit(child) {
			continue
		}
		if found = append(found, child); levels != 1 && len(child) < maxNamespaceDepth {
			below, err := Namespaces(ctx, client, child, max(levels-1, 0), visit)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		}
	}
	return found, nil
}

// FindByLocation returns the tables of a catalog whose files are in a folder.
// It looks in one namespace or, if that is empty, in all.
func FindByLocation(ctx context.Context, client catalog.Catalog, namespace catalog.Namespace, folder storage.Location) (found []catalog.Name, err error) {
	namespaces := []catalog.Namespace{namespace}
	if len(namespace) == 0 {
		if namespaces, err = Namespaces(ctx, client, nil, 0, nil); err != nil {
			return nil, err
		}
	}
	for _, namespace := range namespaces {
		tables, err := client.Tables(ctx, namespace)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			name := catalog.Name{Namespace: namespace, Table: table}
			remote, err := client.Load(ctx, name, catalog.LoadOptions{})
			if err != nil && !catalog.Denies(err) {
				return nil, err
			} else if err != nil {
				continue
			}
			if at, err := storage.ParseLocation(remote.MetadataLocation); err == nil && folder.Join("metadata").Contains(at) {
				found = append(found, name)
			}
		}
	}
	return found, nil
}
