package session

import (
	"cmp"
	"slices"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/txn"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/binder"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() { handle(result.Copy, (*statement).copyInto) }

const maxNamedFiles = 1000

var loadOptions = slices.Concat(stage.CopyOptions, external.AccessOptions, option.Table{
	patternOption, {Name: "FILES", Type: option.List}, stage.ValidationMode,
	// No file's status is ever uncertain, as none is passed over for its age.
	{Name: "LOAD_UNCERTAIN_FILES", Type: option.Bool},
	{Name: "LOAD_MODE", Type: option.Word, Default: "FULL_INGEST", Unsupported: true},
	{Name: "CLUSTER_AT_INGEST_TIME", Type: option.Bool, Default: "false", Unsupported: true},
})

// copying is a COPY INTO a table while it runs.
type copying struct {
	*statement
	stage.Load
	table   *account.Object
	options option.Values
	// skipped are the files that FILES names, and that were loaded before.
	skipped []stage.File
}

func (st *statement) copyInto(node *ast.CopyInto) (*result.Result, error) {
	c := &copying{statement: st}
	if err := c.prepare(node); err != nil {
		return nil, err
	}
	if mode := c.options.Text("VALIDATION_MODE"); mode != "" {
		return c.validate(mode)
	}
	// Loads into one table take turns, so that each sees the history of the last. No table has a negative id.
	turn := &account.Object{ID: -c.table.ID, Name: c.table.Name}
	if err := st.lockTable(st.singleTransaction(), turn, txn.Modify); err != nil {
		return nil, err
	}
	doubtful, err := c.settleHistory()
	if err != nil {
		return nil, err
	}
	if err := c.chooseFiles(c.options.Bool("FORCE")); err != nil {
		return nil, err
	}
	if len(c.Files) > 0 {
		st.loaded = &plan.Table{Columns: c.Columns, Source: c.Feed(st.ctx)}
		outcome := func(account.ID) *account.Load { return &account.Load{Files: c.outcomes()} }
		st.load = &loadChange{outcome: outcome, doubtful: doubtful, committed: c.purge}
		if _, err := st.write(node); err != nil {
			return nil, err
		}
	}
	return c.report(), nil
}

// prepare reads all that the statement says.
func (c *copying) prepare(node *ast.CopyInto) error {
	if err := c.chooseColumns(node); err != nil {
		return err
	}
	ref := node.From
	if node.Select != nil {
		ast.Inspect(node.Select, func(n ast.Node) bool {
			if found, ok := n.(*ast.StageRef); ok {
				ref = found
			}
			return true
		})
		if ref == nil {
			return sqlerr.CopyTransform.New("COPY statement only supports simple SELECT from stage statements for import.")
		}
	}
	options := node.Options
	if ref != nil {
		options = slices.Concat(options, slices.DeleteFunc(slices.Clone(ref.Options), func(o *ast.Option) bool { return options.Get(o.Name) != nil }))
	}
	metadata := takeOption(&options, "INCLUDE_METADATA")
	at, err := c.copyLocation(ref, options)
	if err != nil {
		return err
	}
	c.Location, c.Format, c.options = at.Location, at.format, at.options
	c.Settings, c.Started = c.Format.Settings(c.settings), c.started
	c.Truncate = c.options.Bool("TRUNCATECOLUMNS") || !c.options.Bool("ENFORCE_LENGTH")
	if c.Policy, err = stage.ParsePolicy(c.options.Text("ON_ERROR")); err != nil {
		return err
	}
	if err := c.chooseMatch(metadata, node.Select != nil); err != nil || node.Select == nil {
		return err
	}
	return c.bindTransform(node.Select, ref.Width)
}

func (c *copying) chooseColumns(node *ast.CopyInto) error {
	name, err := c.name(node.Table)
	if err != nil {
		return err
	}
	target, err := c.writeTarget(name)
	if err != nil {
		return err
	}
	if c.table, err = c.scope().find(account.TableKind, name); err != nil {
		return err
	}
	if read, isIceberg := target.Table.Handle.(*icebergRead); isIceberg {
		sink, err := read.table.NewSink("", 0)
		if err != nil {
			return err
		}
		for ordinal, stored := range sink.Columns {
			if stored.Storage == plan.Int32 {
				c.Int32 = append(c.Int32, ordinal+1)
			}
		}
	}
	ordinals, err := c.binder().Ordinals(target, node.Columns)
	for _, ordinal := range ordinals {
		column := target.Table.Columns[ordinal]
		column.ID = ordinal + 1
		c.Columns = append(c.Columns, column)
	}
	c.Table = c.table.Name
	return err
}

func (c *copying) copyLocation(ref *ast.StageRef, options ast.Options) (copyEnd, error) {
	if ref == nil {
		text := "@" + account.Spell(c.catalog.Path(c.table)[:2]...) + ".%" + account.Spell(c.table.Name)
		ref = &ast.StageRef{Location: &ast.Literal{Kind: ast.StringLiteral, Value: text}}
	}
	return c.readCopyEnd(ref.Location, loadOptions, options)
}

// copyEnd is the files' end of a COPY in either direction.
type copyEnd struct {
	staged
	format  stage.Format
	options option.Values
	// named is set unless the statement gave a URL.
	named bool
}

// readCopyEnd resolves a stage or a URL, and reads a COPY's options over those of the stage.
func (st *statement) readCopyEnd(location ast.Expr, table option.Table, options ast.Options) (end copyEnd, err error) {
	text, err := st.constantText(location)
	if err != nil {
		return end, err
	}
	choice, err := st.scope().takeFormat(&options)
	if err != nil {
		return end, err
	}
	integration := takeOption(&options, "STORAGE_INTEGRATION")
	if end.options, err = st.options("COPY").Create(table, options); err != nil {
		return end, err
	}
	adHoc := &account.Stage{}
	if text != "" && text[0] != '@' {
		adHoc.URL = text
	}
	if err := st.setStageAccess(adHoc, integration, end.options); err != nil {
		return end, err
	}
	if end.named = adHoc.URL == ""; end.named {
		end.staged, err = st.scope().locate(text)
	} else if end.staged, err = st.manager.externalLocation(st.catalog, adHoc); err == nil {
		err = st.settleFiles(end.Location)
	}
	if err != nil {
		return end, err
	}
	end.options = end.options.Over(end.spec.CopyOptions)
	end.format, err = st.formatAt(end.staged, choice)
	return end, err
}

// chooseMatch reads MATCH_BY_COLUMN_NAME and INCLUDE_METADATA, and checks that the files can fill the columns.
func (c *copying) chooseMatch(metadata *ast.Value, transformed bool) error {
	mode, isCSV := c.options.Text("MATCH_BY_COLUMN_NAME"), c.Format.Type() == stage.CSV
	switch byName := mode != "NONE"; {
	case byName && transformed:
		return sqlerr.InvalidStatement.New("match_by_column_name is not supported with copy transform.")
	case isCSV && byName != c.Format.Bool("PARSE_HEADER"):
		return sqlerr.InvalidStatement.New("To load CSV, the options PARSE_HEADER = TRUE and MATCH_BY_COLUMN_NAME must be used together.")
	case !byName && metadata != nil:
		return sqlerr.InvalidStatement.New("include_metadata is only supported with match_by_column_name.")
	case !byName && !isCSV && !transformed && (len(c.Columns) != 1 || !c.Columns[0].Type.IsJSON()):
		return sqlerr.OneVariantColumn.New("%s file format can produce one and only one column of type variant, object, or array. "+
			"Load data into separate columns using the MATCH_BY_COLUMN_NAME copy option or copy with transformation.", c.Format.Type())
	case !byName:
		return nil
	case c.table.Options["ENABLE_SCHEMA_EVOLUTION"] == "true":
		return sqlerr.Unsupported(c.node.Pos(), "MATCH_BY_COLUMN_NAME into a table with ENABLE_SCHEMA_EVOLUTION")
	}
	c.Match = &stage.Match{IgnoreCase: mode == "CASE_INSENSITIVE", Metadata: map[string]int{}}
	if metadata == nil {
		return nil
	} else if metadata.Kind != ast.OptionsValue {
		return sqlerr.InvalidOptionValue.At(metadata.Pos(), "invalid value for parameter 'INCLUDE_METADATA': expected (column = METADATA$field, ...)")
	}
	named := func(name string) func(plan.TableColumn) bool {
		return func(column plan.TableColumn) bool { return column.Name == name }
	}
	for _, o := range metadata.Options {
		place := slices.IndexFunc(stage.MetadataColumns, named(o.Value.Text))
		if place < 0 {
			return sqlerr.InvalidIdentifier.At(o.Value.Pos(), "invalid identifier '%s'", o.Value.Text)
		} else if !slices.ContainsFunc(c.Columns, named(o.Name)) {
			return sqlerr.InvalidIdentifier.At(o.Pos(), "invalid identifier '%s'", o.Name)
		}
		c.Match.Metadata[o.Name] = place
	}
	return nil
}

// transformCatalog makes a COPY's SELECT read the records that the load hands it.
type transformCatalog struct {
	scope
	records *plan.Table
	starred int
}

func (t transformCatalog) Stage(*ast.StageRef) (*plan.Table, int, error) {
	return t.records, t.starred, nil
}

func (c *copying) bindTransform(node *ast.Query, width int) error {
	records := &plan.Feed{}
	c.Transform = &stage.Transform{Input: stage.Columns(c.Format, width)}
	env, bindings := *c.env, c.binderContext()
	env.Settings = c.Settings
	bindings.Env, bindings.Catalog = &env, transformCatalog{c.scope(), &plan.Table{Columns: c.Transform.Input, Source: records}, starredColumns(c.Format)}
	query, err := binder.New(bindings).Transform(node)
	if err != nil {
		return err
	}
	c.Transform.Output = columnTypes(query)
	if len(query.Fields) != len(c.Columns) {
		return sqlerr.InsertWidth.New("Insert value list does not match column list expecting %d but got %d", len(c.Columns), len(query.Fields))
	}
	for i, from := range c.Transform.Output {
		if to := c.Columns[i]; !value.CanCast(from, to.Type) && (from.Kind != types.Varchar || !to.Type.IsJSON()) {
			return sqlerr.ColumnTypeMismatch.New("Expression type does not match column data type, expecting %s but got %s for column %s",
				to.Type, from, ast.QuoteIdent(to.Name))
		}
	}
	plan.Prepare(query.Root)
	compiled := duckdb.Emit(query.Root, &env)
	c.Transform.Run = func(rows [][]value.Value) ([][]value.Value, error) {
		*records = *plan.FeedOf(rows)
		return c.manager.Engine.Rows(c.ctx, compiled, c.Transform.Output)
	}
	return nil
}

// chooseFiles lists the files to read: with again, even those that were loaded before.
func (c *copying) chooseFiles(again bool) (err error) {
	var files []stage.File
	switch names := c.options.List("FILES"); {
	case len(names) > maxNamedFiles:
		return sqlerr.InvalidOptionValue.At(c.options.Pos("FILES"), "FILES may name at most %d files.", maxNamedFiles)
	case c.options.Has("FILES"):
		files, err = c.Named(c.ctx, names)
	default:
		files, err = c.Matching(c.ctx, c.options.Text("PATTERN"))
	}
	statuses, size := c.loadStatuses(), int64(0)
	for _, file := range files {
		switch status := cmp.Or(statuses[c.historyKey(file)], stage.LoadFailed); {
		case status == stage.LoadFailed, again, status == stage.PartiallyLoaded && c.options.Text("VALIDATION_MODE") == "RETURN_ALL_ERRORS":
			c.Files, size = append(c.Files, file), size+file.Size
		case c.options.Has("FILES"):
			c.skipped = append(c.skipped, file)
		}
		if limit := c.options.Int("SIZE_LIMIT"); limit > 0 && size > limit {
			break
		}
	}
	return err
}

// validate runs a VALIDATION_MODE, which loads nothing.
func (c *copying) validate(mode string) (*result.Result, error) {
	if c.Transform != nil || c.Match != nil {
		return nil, sqlerr.InvalidStatement.New("VALIDATION_MODE does not support COPY with transform or with MATCH_BY_COLUMN_NAME.")
	}
	if c.table.Kind == account.IcebergTableKind {
		if err := c.extension("VALIDATION_MODE for an Iceberg table"); err != nil {
			return nil, err
		}
	}
	if err := c.chooseFiles(c.options.Bool("FORCE")); err != nil {
		return nil, err
	}
	return c.manager.Results.Collect(c.Validate(c.ctx, mode))
}

func (c *copying) report() *result.Result {
	if len(c.Reports)+len(c.skipped) == 0 {
		return result.Status(result.Copy, "Copy executed with 0 files processed.")
	}
	return tabulate(result.Copy, stage.LoadColumns, c.Summary(c.options.Bool("RETURN_FAILED_ONLY"), c.skipped))
}
