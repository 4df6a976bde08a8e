package session

import (
	"slices"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() { handle(result.Unload, (*statement).unload) }

var unloadOptions = slices.Concat(external.AccessOptions, option.Table{
	{Name: "HEADER", Type: option.Bool}, {Name: "OVERWRITE", Type: option.Bool}, {Name: "SINGLE", Type: option.Bool},
	{Name: "MAX_FILE_SIZE", Type: option.Int, Min: 1, Max: 5 << 30, Default: "16777216"},
	{Name: "INCLUDE_QUERY_ID", Type: option.Bool}, {Name: "DETAILED_OUTPUT", Type: option.Bool},
	{Name: "VALIDATION_MODE", Type: option.Word, Choices: []string{"RETURN_ROWS"}},
})

func (st *statement) unload(node *ast.Unload) (*result.Result, error) {
	end, err := st.readCopyEnd(node.Location, unloadOptions, node.Options)
	if err != nil {
		return nil, err
	}
	if end.options.Has("VALIDATION_MODE") {
		return st.query(node.Source)
	}
	u := &stage.Unload{
		Location: end.Location, Store: st.manager.Stages, Format: end.format, Settings: end.format.Settings(st.settings),
		Partitioned: node.PartitionBy != nil, Header: end.options.Bool("HEADER"), Single: end.options.Bool("SINGLE"),
		Overwrite: end.options.Bool("OVERWRITE"), MaxSize: end.options.Int("MAX_FILE_SIZE"),
	}
	// What follows an external stage's own URL is inside it, and not the start of its neighbour's name.
	if root, err := external.ParseStageURL(end.spec.URL); err == nil && root.Key == u.Path && end.named {
		u.Path = u.Folder()
	}
	if u.Partitioned || end.options.Bool("INCLUDE_QUERY_ID") {
		if u.QueryID = st.id; u.Single || u.Overwrite {
			return nil, sqlerr.InvalidStatement.New("PARTITION BY and INCLUDE_QUERY_ID cannot be used with SINGLE or OVERWRITE.")
		}
	}
	query, err := st.binder().Unload(node)
	if err != nil {
		return nil, err
	}
	compiled, err := st.emit(query)
	if err != nil {
		return nil, err
	}
	u.Fields = query.Fields
	files, err := u.Run(st.ctx, func(emit func(*column.Batch) error) error {
		return st.manager.Engine.Query(st.ctx, compiled, columnTypes(query), emit)
	}, func(batch stage.Batch, folder string) error {
		return st.changeFiles(end.staged, batch, folder, u.Overwrite)
	})
	if err != nil {
		return nil, err
	}
	layout, rows := stage.UnloadSummary(files, end.options.Bool("DETAILED_OUTPUT"))
	return tabulate(result.Unload, layout, rows), nil
}
