package session

import (
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/metadata"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	defineKind(&objectKind{
		Kind: account.FileFormatKind, options: stage.FormatOptions, configure: (*statement).configureFileFormat,
		describe: func(_ *statement, _ *ast.Describe, object *account.Object) (*result.Result, error) {
			return tabulate(result.Describe, show.Properties, metadata.DescribeFormat(object.Options)), nil
		},
		plural:  "FILE FORMATS",
		columns: show.Columns("created_on:time, name, database_name, schema_name, type, owner, comment, format_options, owner_role_type"),
		row: func(_ *statement, object *account.Object, row show.Row) error {
			row["type"], row["format_options"] = stage.Format(object.Options).Type(), metadata.FormatJSON(object.Options)
			return nil
		},
	})
}

func (st *statement) configureFileFormat(object *account.Object, values option.Values) (err error) {
	format := stage.Format(object.Options)
	if st.catalog.Get(object.ID) != nil && values.Has("TYPE") && values.Text("TYPE") != format.Type() {
		return sqlerr.InvalidOption.At(values.Pos("TYPE"), "property 'TYPE' of 'FILE FORMAT' cannot be altered")
	}
	object.Options, err = format.With(values)
	return err
}

// formatChoice is a FILE_FORMAT clause: a named format, options, or both.
type formatChoice struct {
	named   *account.Object
	options option.Values
}

// takeFormat removes and reads FILE_FORMAT. It returns nil if there is none.
func (sc scope) takeFormat(options *ast.Options) (*formatChoice, error) {
	name := takeOption(options, "FILE_FORMAT")
	if name == nil {
		return nil, nil
	}
	var own ast.Options
	if name.Kind == ast.OptionsValue {
		own = name.Options
		name = takeOption(&own, "FORMAT_NAME")
	} else if name.Kind == ast.ListValue && len(name.List) == 1 {
		name = name.List[0]
	}
	values, err := sc.st.options("FILE_FORMAT").Create(stage.FormatOptions, own)
	choice := &formatChoice{options: values}
	if name != nil && err == nil {
		choice.named, err = sc.findValue(account.FileFormatKind, name)
	}
	return choice, err
}

func (c *formatChoice) format() (stage.Format, error) {
	var base stage.Format
	if c.named != nil {
		base = c.named.Options
	}
	return base.With(c.options)
}
