package session

import (
	"net/http"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handle(result.Put, (*statement).put)
	handle(result.Get, (*statement).get)
	handle(result.List, (*statement).listFiles)
	handle(result.Remove, (*statement).removeFiles)
}

var (
	patternOption  = option.Spec{Name: "PATTERN"}
	parallelOption = option.Spec{Name: "PARALLEL", Type: option.Int, Min: 1, Max: 99, Default: "4"}

	getOptions = option.Table{patternOption, parallelOption}
	putOptions = option.Table{
		parallelOption, {Name: "AUTO_COMPRESS", Type: option.Bool, Default: "true"}, {Name: "OVERWRITE", Type: option.Bool},
		{Name: "SOURCE_COMPRESSION", Type: option.Word, Default: "AUTO_DETECT", Choices: []string{
			"AUTO_DETECT", "GZIP", "BZ2", "BROTLI", "ZSTD", "DEFLATE", "RAW_DEFLATE", "PARQUET", "ORC", "NONE",
		}},
	}
)

// transfer starts the answer to PUT or GET.
func (st *statement) transfer(local, location ast.Expr, table option.Table, options ast.Options) (t *wire.Transfer, at staged, values option.Values, err error) {
	if st.depth > 0 {
		return nil, at, values, sqlerr.Unsupported(st.node.Pos(), "%s inside another statement", st.verb())
	}
	url, err := st.constantText(local)
	if err != nil {
		return nil, at, values, err
	}
	const scheme = "file://"
	if len(url) <= len(scheme) || !strings.EqualFold(url[:len(scheme)], scheme) {
		return nil, at, values, sqlerr.InvalidStatement.At(local.Pos(), "invalid URL prefix found in: '%s'", url)
	}
	if at, err = st.scope().locateExpr(location); err != nil {
		return nil, at, values, err
	}
	if at.spec.URL != "" {
		return nil, at, values, sqlerr.ExternalTransfer.New("Failure using stage area. Cause: [GET and PUT commands are not supported with external stage]")
	}
	values, err = st.options(st.verb()).Create(table, options)
	return &wire.Transfer{Local: url[len(scheme):], Parallel: values.Int("PARALLEL")}, at, values, err
}

func instruct(typ result.StatementType, t *wire.Transfer) *result.Result {
	res := executed(typ)
	res.Extra = map[string]any{wire.TransferKey: t}
	return res
}

func (st *statement) put(node *ast.Put) (*result.Result, error) {
	t, at, values, err := st.transfer(node.Local, node.Location, putOptions, node.Options)
	if err != nil {
		return nil, err
	}
	t.Upload, t.Overwrite, t.AutoCompress, t.SourceCompression = true, values.Bool("OVERWRITE"), values.Bool("AUTO_COMPRESS"), values.Text("SOURCE_COMPRESSION")
	t.Token = st.manager.Stages.GrantUpload(at.Location, t.Overwrite)
	return instruct(result.Put, t), nil
}

func (st *statement) get(node *ast.Get) (*result.Result, error) {
	t, at, values, err := st.transfer(node.Local, node.Location, getOptions, node.Options)
	if err != nil {
		return nil, err
	}
	files, err := at.Matching(st.ctx, values.Text("PATTERN"))
	for _, file := range files {
		t.Paths = append(t.Paths, file.Path)
	}
	t.Token = st.manager.Stages.GrantDownload(at.Location)
	return instruct(result.Get, t), err
}

// listedFiles returns the files of LIST or REMOVE.
func (st *statement) listedFiles(location ast.Expr, options ast.Options) (staged, []stage.File, error) {
	at, err := st.scope().locateExpr(location)
	if err != nil {
		return at, nil, err
	}
	values, err := st.options(st.verb()).Create(option.Table{patternOption}, options)
	if err != nil || st.describeOnly {
		return at, nil, err
	}
	files, err := at.Matching(st.ctx, values.Text("PATTERN"))
	return at, files, err
}

var (
	listColumns   = show.Columns("name, size:number, md5, last_modified")
	removeColumns = show.Columns("name, result=removed")
	listedTime    = strings.Replace(http.TimeFormat, "02", "2", 1)
)

func (st *statement) listFiles(node *ast.ListFiles) (*result.Result, error) {
	at, files, err := st.listedFiles(node.Location, node.Options)
	if err != nil {
		return nil, err
	}
	rows := make([]show.Row, len(files))
	for i, f := range files {
		rows[i] = show.Row{"name": at.Name(f), "size": f.Size, "md5": f.MD5, "last_modified": f.Modified.UTC().Format(listedTime)}
	}
	return tabulate(result.List, listColumns, rows), nil
}

func (st *statement) removeFiles(node *ast.RemoveFiles) (*result.Result, error) {
	at, files, err := st.listedFiles(node.Location, node.Options)
	if err != nil {
		return nil, err
	}
	if err := st.changeFiles(at, stage.Batch{Removes: files}, "", false); err != nil {
		return nil, err
	}
	rows := make([]show.Row, len(files))
	for i, file := range files {
		rows[i] = show.Row{"name": at.Name(file)}
	}
	return tabulate(result.Remove, removeColumns, rows), nil
}
