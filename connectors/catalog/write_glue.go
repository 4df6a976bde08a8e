package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/firn-sql/firn/sql/sqlerr"
)

type object = map[string]any

func (g *glue) Dialect() Dialect { return AWSGlue }

func (g *glue) submit(ctx context.Context, action, operation string, input object) error {
	if g.id != "" {
		input["CatalogId"] = g.id
	}
	return g.change(ctx, action, g.call(operation), input, nil)
}

func (g *glue) CreateNamespace(ctx context.Context, namespace Namespace) error {
	return g.submit(ctx, fmt.Sprintf("creating Glue database '%s'", namespace), "CreateDatabase", object{"DatabaseInput": object{"Name": namespace.String()}})
}

// DropNamespace keeps a database that is not empty, which Glue would drop with all that is in it.
func (g *glue) DropNamespace(ctx context.Context, namespace Namespace) error {
	action := fmt.Sprintf("dropping Glue database '%s'", namespace)
	contents, err := g.invoke(ctx, "GetTables", glueInput{DatabaseName: namespace.String()})
	if anyRefusal(err).kind == "EntityNotFoundException" {
		return sqlerr.RemoteTableNotFound.New("Glue database '%s' does not exist.", namespace)
	} else if err != nil {
		return g.explain(ctx, action, err)
	} else if len(contents.TableList) > 0 {
		return sqlerr.CommitRefused.New("Glue database '%s' is not empty.", namespace)
	}
	return g.submit(ctx, action, "DeleteDatabase", object{"Name": namespace.String()})
}

func (g *glue) Create(ctx context.Context, name Name, change Change) error {
	stored, err := change.Store(ctx)
	if err != nil {
		return err
	}
	table := pointAt(object{"Name": name.Table, "TableType": "EXTERNAL_TABLE"}, stored, "")
	return g.submit(ctx, fmt.Sprintf("creating Glue table '%s'", name), "CreateTable", object{"DatabaseName": name.Namespace.String(), "TableInput": table})
}

// tableInput is the members of a Glue table that an update takes, and would erase if they were left out.
var tableInput = []string{"Name", "Description", "Owner", "Retention", "StorageDescriptor", "PartitionKeys", "TableType", "Parameters"}

func (g *glue) Commit(ctx context.Context, name Name, change Change) (*Table, error) {
	action := fmt.Sprintf("the commit to Glue table '%s'", name)
	var current struct{ Table object }
	if err := g.ask(ctx, "GetTable", glueInput{DatabaseName: name.Namespace.String(), Name: name.Table}, &current); err != nil {
		return nil, g.explain(ctx, "preparing "+action, err)
	}
	table, version := current.Table, current.Table["VersionId"]
	if member(table, "Parameters")["metadata_location"] != change.Base {
		return nil, sqlerr.CommitConflict.New("Another writer has committed to Glue table '%s'.", name)
	} else if version == nil {
		return nil, sqlerr.CommitRefused.New("Glue table '%s' has no VersionId, without which a commit could overwrite another.", name)
	}
	stored, err := change.Store(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(table, func(key string, _ any) bool { return !slices.Contains(tableInput, key) })
	err = g.submit(ctx, action, "UpdateTable", object{
		"DatabaseName": name.Namespace.String(), "TableInput": pointAt(table, stored, change.Base), "VersionId": version, "SkipArchive": true,
	})
	return &Table{MetadataLocation: stored.MetadataLocation, Metadata: stored.Metadata}, err
}

// member returns an object's member that is an object, adding it if need be.
func member(parent object, name string) object {
	child, ok := parent[name].(object)
	if !ok && parent != nil {
		child = object{}
		parent[name] = child
	}
	return child
}

func pointAt(table object, stored *Stored, previous string) object {
	parameters, storage := member(table, "Parameters"), member(table, "StorageDescriptor")
	if parameters["table_type"], parameters["metadata_location"] = "ICEBERG", stored.MetadataLocation; previous != "" {
		parameters["previous_metadata_location"] = previous
	}
	columns := make([]object, len(stored.Columns))
	for i, column := range stored.Columns {
		columns[i] = object{"Name": column[0], "Type": column[1]}
	}
	storage["Location"], storage["Columns"] = stored.Location, columns
	return table
}

func (g *glue) Rename(context.Context, Name, Name) error {
	return sqlerr.Unsupported(sqlerr.Pos{}, "renaming a Glue table")
}

func (g *glue) Drop(ctx context.Context, name Name, _ bool) error {
	return g.submit(ctx, fmt.Sprintf("dropping Glue table '%s'", name), "DeleteTable", object{"DatabaseName": name.Namespace.String(), "Name": name.Table})
}
