package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	defineKind(&objectKind{
		Kind: account.StageKind, create: (*statement).createStage, alter: (*statement).alterStage,
		describe: func(st *statement, _ *ast.Describe, object *account.Object) (*result.Result, error) {
			return tabulate(result.Describe, show.NestedProperties, st.reader().DescribeStage(object)), nil
		},
		plural: "STAGES", row: stageRow,
		columns: show.Columns(`created_on:time, name, database_name, schema_name, url, has_credentials, has_encryption_key=N, owner, comment,
			region, type, cloud, notification_channel, storage_integration, endpoint, owner_role_type, directory_enabled=N`),
	})
}

var stageOptions = slices.Concat(external.AccessOptions, option.Table{
	option.Comment, {Name: "URL"}, {Name: "ENDPOINT"},
	{Name: "COPY_OPTIONS", Type: option.Group, Nested: stage.CopyOptions},
	{Name: "DIRECTORY", Type: option.Group, Nested: option.Table{
		{Name: "ENABLE", Type: option.Bool, Default: "false", Unsupported: true},
		{Name: "AUTO_REFRESH", Type: option.Bool, Default: "false", Unsupported: true},
	}},
	{Name: "AWS_ACCESS_POINT_ARN", Unsupported: true},
	{Name: "USE_PRIVATELINK_ENDPOINT", Type: option.Bool, Default: "false", Unsupported: true},
})

func (st *statement) createStage(node *ast.Create) (*result.Result, error) {
	object, err := st.newObject(account.StageKind, &node.Header)
	if err != nil {
		return nil, err
	}
	object.Spec = &account.Stage{}
	if err := st.startAsClone(node, object); err != nil {
		return nil, err
	}
	if node.Clone != nil && !account.IsCloned(object) {
		return nil, sqlerr.Unsupported(node.Clone.Pos(), "CLONE of an internal stage")
	}
	if err := st.setStageOptions(object, node.Options); err != nil {
		return nil, err
	}
	created := false
	res, err := st.createObject(&node.Header, object, func(*account.Tx) error {
		created = true
		return nil
	})
	if created && err == nil {
		res = result.Status(result.DDL, "Stage area "+object.Name+" successfully created.")
	}
	return res, err
}

func (st *statement) alterStage(node *ast.Alter, object *account.Object) (*result.Result, error) {
	set, isSet := node.Action.(*ast.SetOptions)
	if !isSet {
		return st.alterCommon(node, object)
	}
	if object.Spec.(*account.Stage).URL == "" && set.Options.Get("URL") != nil {
		return nil, sqlerr.InvalidOption.At(set.Pos(), "An internal stage cannot be given a URL.")
	}
	// Reading an option may run a query, which must not wait inside a change.
	altered := object.Copy()
	if err := st.setStageOptions(altered, set.Options); err != nil {
		return nil, err
	}
	return st.edit(object, func(_ *account.Tx, edited *account.Object) error {
		edited.Spec, edited.Comment = altered.Spec, altered.Comment
		return nil
	})
}

func (st *statement) setStageOptions(object *account.Object, options ast.Options) error {
	spec := *object.Spec.(*account.Stage)
	object.Spec = &spec
	choice, err := st.scope().takeFormat(&options)
	if err != nil {
		return err
	}
	if choice != nil {
		if err := setStageFormat(&spec, choice); err != nil {
			return err
		}
	}
	integration := takeOption(&options, "STORAGE_INTEGRATION")
	values, err := st.options(object.Kind.Name).Create(stageOptions, options)
	if err != nil {
		return err
	}
	endpoint := spec.Endpoint
	for name, field := range map[string]*string{"COMMENT": &object.Comment, "URL": &spec.URL, "ENDPOINT": &spec.Endpoint} {
		if values.Has(name) {
			*field = values.Text(name)
		}
	}
	if values.Has("COPY_OPTIONS") {
		spec.CopyOptions = values.Group("COPY_OPTIONS").Texts()
	}
	if err := st.setStageAccess(&spec, integration, values); err != nil || spec.URL == "" {
		return err
	}
	if spec.Endpoint != endpoint && !values.Has("CREDENTIALS") && integration == nil && (spec.KeyID != "" || spec.Integration != 0) {
		// Or whoever may alter the stage could have its keys sign for a server of their own.
		return sqlerr.InvalidOption.New("A new ENDPOINT needs its own CREDENTIALS.")
	}
	if strings.Contains(spec.Endpoint, ":") {
		err = st.extension("an ENDPOINT with a scheme or a port")
	}
	_, unreachable := st.manager.externalLocation(st.catalog, &spec)
	return cmp.Or(err, unreachable)
}

func setStageFormat(spec *account.Stage, choice *formatChoice) (err error) {
	spec.NamedFormat = 0
	if spec.Format, err = choice.format(); choice.named != nil {
		spec.NamedFormat = choice.named.ID
		maps.DeleteFunc(spec.Format, func(name, _ string) bool { return !choice.options.Has(name) })
	}
	return err
}

// setStageAccess reads external.AccessOptions and a STORAGE_INTEGRATION, which may be nil.
func (st *statement) setStageAccess(spec *account.Stage, integration *ast.Value, values option.Values) error {
	keys := values.Group("CREDENTIALS")
	switch given := integration != nil || values.Has("CREDENTIALS"); {
	case spec.URL == "" && (given || spec.Endpoint != ""):
		return sqlerr.InvalidOption.New("STORAGE_INTEGRATION, CREDENTIALS and ENDPOINT apply only to a URL.")
	case !given:
		return nil
	case integration != nil && (values.Has("CREDENTIALS") || spec.Endpoint != ""):
		return sqlerr.InvalidOption.New("STORAGE_INTEGRATION cannot be used with CREDENTIALS or ENDPOINT.")
	}
	spec.Integration, spec.KeyID, spec.SecretKey, spec.Token = 0, keys.Text("AWS_KEY_ID"), keys.Text("AWS_SECRET_KEY"), keys.Text("AWS_TOKEN")
	if integration == nil {
		return keys.Require("AWS_KEY_ID", "AWS_SECRET_KEY")
	}
	object, err := st.scope().findValue(account.StorageIntegrationKind, integration)
	if err != nil {
		return err
	}
	spec.Integration = object.ID
	return checkKind(object, objectKinds[ast.KindStorageIntegration])
}

func stageRow(st *statement, object *account.Object, row show.Row) error {
	spec := object.Spec.(*account.Stage)
	kind := "INTERNAL"
	if spec.URL != "" {
		kind, row["cloud"] = "EXTERNAL", "AWS"
	}
	if object.IsTemporary() {
		kind += " TEMPORARY"
	}
	row["type"], row["url"], row["endpoint"], row["has_credentials"] = kind, spec.URL, show.OrNull(spec.Endpoint), show.YN(spec.KeyID != "")
	if integration := st.catalog.Live(spec.Integration); integration != nil {
		row["storage_integration"] = integration.Name
	}
	return nil
}
