package session

import (
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/param"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	publicSchema  = "PUBLIC"
	managedAccess = metadata.ManagedAccess
)

func init() {
	defineKind(&objectKind{
		Kind: account.DatabaseKind, swaps: true, options: param.Options(param.Object),
		create: (*statement).createContainer, alter: (*statement).alterDatabase, describe: (*statement).describeContainer,
		plural: "DATABASES", row: containerRow,
		columns: show.Columns(`created_on:time, name, is_default=N, is_current, origin=, owner, comment, options, retention_time,
			dropped_on:time, kind, owner_role_type, object_visibility, data_quality_monitoring_settings`),
	})
	defineKind(&objectKind{
		Kind: account.SchemaKind, swaps: true, options: append(param.Options(param.Object), option.Spec{Name: managedAccess, Type: option.Bool}),
		create: (*statement).createContainer, alter: (*statement).alterSchema, describe: (*statement).describeContainer,
		plural: "SCHEMAS", row: containerRow,
		columns: show.Columns(`created_on:time, name, is_default=N, is_current, database_name, owner, comment, options, retention_time,
			dropped_on:time, owner_role_type, object_visibility, is_nested=N`),
	})
}

func containerRow(st *statement, container *account.Object, row show.Row) error {
	var options []string
	if container.Transient {
		options = append(options, "TRANSIENT")
	}
	if container.Options[managedAccess] == "true" {
		options = append(options, managedAccess)
	}
	row["options"], row["is_current"] = strings.Join(options, ", "), show.YN(st.isCurrent(container))
	if container.Kind == account.DatabaseKind {
		row["kind"] = "STANDARD"
		if st.catalog.Link(container.ID) != nil {
			row["kind"] = "CATALOG-LINKED DATABASE"
		}
	}
	return nil
}

// createContainer creates or clones a database or a schema, and makes it current.
func (st *statement) createContainer(node *ast.Create) (*result.Result, error) {
	if node.Kind == ast.KindDatabase && node.Options.Get(external.LinkedCatalog) != nil {
		return st.createLinkedDatabase(node)
	}
	container, err := st.newObject(account.KindNamed(string(node.Kind)), &node.Header)
	if err != nil {
		return nil, err
	}
	if link := st.catalog.Link(container.Parent); link != nil {
		return st.createLinkedSchema(node, container, link)
	}
	var source *account.Object
	if node.Clone != nil {
		if source, err = st.cloneSource(container, node.Clone); err != nil {
			return nil, err
		}
		container.TakeOptions(source)
	}
	if err := st.configureNew(container, node.Options); err != nil {
		return nil, err
	}
	res, err := st.createObject(&node.Header, container, func(tx *account.Tx) error {
		if source != nil {
			return tx.Clone(source, container, func(o *account.Object) bool { return !o.IsRemote() && account.IsCloned(o) })
		}
		return addContainer(tx, container)
	})
	if created := st.catalog.Get(container.ID); err == nil && created != nil {
		st.enter(created)
	}
	return res, err
}

// addContainer creates a schema, or a database with its two schemas.
func addContainer(tx *account.Tx, container *account.Object) error {
	if err := tx.Create(container); err != nil || container.Kind != account.DatabaseKind {
		return err
	}
	public := &account.Object{
		Parent: container.ID, Kind: account.SchemaKind, Name: publicSchema, Owner: container.Owner, Transient: container.Transient,
	}
	if err := tx.Create(public); err != nil {
		return err
	}
	return tx.Create(&account.Object{
		Parent: container.ID, Kind: account.SchemaKind, Name: account.InformationSchema,
		Comment: "Views describing the contents of schemas in this database",
	})
}

// checkWritable refuses a change to, or within, an object that belongs to the system.
func checkWritable(object *account.Object) error {
	if metadata.IsSystem(object) || isSystemRole(object) {
		return sqlerr.NotPermitted.New("SQL access control error:\nInsufficient privileges to operate on %s '%s'",
			strings.ToLower(object.Kind.Name), object.Name)
	}
	return nil
}

func (st *statement) alterSchema(node *ast.Alter, schema *account.Object) (*result.Result, error) {
	command, ok := node.Action.(*ast.Command)
	if !ok || command.Verb != ast.EnableManagedAccess && command.Verb != ast.DisableManagedAccess {
		return st.alterCommon(node, schema)
	}
	return st.edit(schema, func(_ *account.Tx, edited *account.Object) error {
		if delete(edited.Options, managedAccess); command.Verb == ast.EnableManagedAccess {
			edited.SetOption(managedAccess, "true")
		}
		return nil
	})
}

var contentColumns = show.Columns("created_on:time, name, kind")

// describeContainer lists a database's schemas, or a schema's tables and views.
func (st *statement) describeContainer(_ *ast.Describe, container *account.Object) (*result.Result, error) {
	kinds := account.KindsIn(account.Relations)
	if container.Kind == account.DatabaseKind {
		kinds = []*account.Kind{account.SchemaKind}
	}
	var rows []show.Row
	for _, o := range st.reader().Under(container, false, kinds...) {
		rows = append(rows, show.Row{"created_on": o.Created, "name": o.Name, "kind": strings.ToUpper(noun(o.Kind))})
	}
	return tabulate(result.Describe, contentColumns, rows), nil
}
