package session

import (
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/functions"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func init() {
	handle(result.Put, (*statement).put)
	handle(result.Get, (*statement).get)
	handle(result.List, (*statement).listFiles)
	handle(result.Remove, (*statement).removeFiles)
}

// staged is a location, with the definition of the stage that it is in. That of a user's or a table's is empty.
type staged struct {
	stage.Location
	spec *account.Stage
}

// locate resolves @stage/path.
func (sc scope) locate(text string) (at staged, err error) {
	if !strings.HasPrefix(text, "@") {
		return at, sqlerr.InvalidStatement.New("missing stage name in URL: %s", text)
	}
	name, path := stage.SplitLocation(text)
	stages := sc.st.manager.Stages
	at.spec = &account.Stage{}
	kind, bare := account.StageKind, name
	if i := tableMark(name); i >= 0 {
		kind, bare = account.TableKind, name[:i]+name[i+1:]
	}
	if name == "~" {
		at.Area = stages.OfUser(sc.st.session.user)
	} else if at, err = sc.locateObject(kind, bare); err != nil {
		return at, err
	}
	at.Location, err = at.Under(path)
	return at, err
}

// tableMark returns the place of the % that starts the last part of a table stage's name, or -1.
func tableMark(name string) int {
	quoted := false
	for i, c := range name {
		if quoted = quoted != (c == '"'); c == '%' && !quoted && (i == 0 || name[i-1] == '.') {
			return i
		}
	}
	return -1
}

func (sc scope) locateObject(kind *account.Kind, name string) (staged, error) {
	parts, err := splitName(name)
	if err != nil {
		return staged{}, err
	}
	object, err := sc.find(kind, parts)
	if err != nil {
		return staged{}, err
	}
	return sc.st.stageOf(object)
}

// stageOf returns all of a named stage, or of a table's.
func (st *statement) stageOf(object *account.Object) (at staged, err error) {
	at.Area = st.manager.Stages.Of(int64(object.ID))
	switch spec, isStage := object.Spec.(*account.Stage); {
	case object.Kind == account.ViewKind:
		return at, notFound(account.StageKind, "%"+object.Name)
	case !isStage:
		at.spec = &account.Stage{}
	case spec.URL == "":
		at.spec, at.Label = spec, strings.ToLower(object.Name)+"/"
	default:
		return st.externalLocation(spec)
	}
	return at, nil
}

func (st *statement) externalLocation(spec *account.Stage) (staged, error) {
	root, err := external.ParseStageURL(spec.URL)
	if err != nil {
		return staged{}, err
	}
	scheme, _, _ := strings.Cut(spec.URL, ":")
	bucket := stage.Bucket{Name: root.Bucket, Permits: func(storage.Location) bool { return true }}
	as := cloud.Principal{AccessKeyID: spec.KeyID, SecretAccessKey: spec.SecretKey, SessionToken: spec.Token}
	switch integration := st.catalog.Live(spec.Integration); {
	case integration != nil:
		access := integration.Spec.(*account.StorageIntegration)
		as = cloud.Principal{RoleARN: access.Role, ExternalID: access.ExternalID}
		bucket.Permits = func(at storage.Location) bool { return external.Permits(access, at) }
		if !access.Enabled {
			return staged{}, sqlerr.StorageAccess.New("Integration '%s' is not enabled.", account.Spell(integration.Name))
		} else if !bucket.Permits(root) {
			return staged{}, sqlerr.StorageAccess.New("Location '%s' is not allowed by integration %s.", spec.URL, account.Spell(integration.Name))
		}
	case spec.Integration != 0:
		return staged{}, sqlerr.StorageAccess.New("The storage integration of location '%s' has been dropped. Give its stage another with ALTER STAGE.", spec.URL)
	case spec.KeyID == "":
		// With no principal the server's own identity would be used, which is not every user's to lend.
		return staged{}, sqlerr.Unsupported(sqlerr.Pos{}, "an S3 location with neither STORAGE_INTEGRATION nor CREDENTIALS")
	}
	bucket.Browser, err = st.manager.Lakehouse.Browse(strings.ToUpper(scheme), spec.Endpoint, as)
	return staged{stage.Location{Area: bucket, Path: root.Key, Label: scheme + "://" + root.Bucket + "/"}, spec}, err
}

// locateExpr is locate for a statement's own location.
func (sc scope) locateExpr(location ast.Expr) (staged, error) {
	text, err := sc.st.constantText(location)
	if err != nil {
		return staged{}, err
	}
	return sc.locate(text)
}

// formatAt returns the format that a statement chose, or if choice is nil the stage's.
func (st *statement) formatAt(at staged, choice *formatChoice) (stage.Format, error) {
	if choice != nil {
		return choice.format()
	}
	format := stage.Format{}
	if named := st.catalog.Live(at.spec.NamedFormat); named != nil {
		maps.Copy(format, named.Options)
	} else if at.spec.NamedFormat != 0 {
		return nil, sqlerr.ObjectNotFound.New("The stage's file format does not exist or not authorized. Give it another with ALTER STAGE.")
	}
	maps.Copy(format, at.spec.Format)
	return format, nil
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

// matching returns the files of LIST or REMOVE.
func (st *statement) matching(location ast.Expr, options ast.Options) (staged, []stage.File, error) {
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
	at, files, err := st.matching(node.Location, node.Options)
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
	at, files, err := st.matching(node.Location, node.Options)
	if err != nil {
		return nil, err
	}
	rows := make([]show.Row, len(files))
	for i, file := range files {
		if err := at.Remove(st.ctx, file.Path); err != nil {
			return nil, err
		}
		rows[i] = show.Row{"name": at.Name(file)}
	}
	return tabulate(result.Remove, removeColumns, rows), nil
}

// Stage implements binder.StageCatalog.
func (sc scope) Stage(ref *ast.StageRef) (*plan.Table, int, error) {
	st, options := sc.st, ref.Options
	at, err := sc.locateExpr(ref.Location)
	if err != nil {
		return nil, 0, err
	}
	choice, err := sc.takeFormat(&options)
	if err != nil {
		return nil, 0, err
	}
	format, noFormat := st.formatAt(at, choice)
	values, err := st.options("a query of a stage").Create(option.Table{patternOption}, options)
	if err := cmp.Or(noFormat, err); err != nil {
		return nil, 0, err
	}
	table := &plan.Table{Columns: stage.Columns(format, ref.Width)}
	table.Handle = stageHandle{stage.Source{Location: at.Location, Format: format}, values.Text("PATTERN")}
	return table, starredColumns(format), nil
}

// starredColumns is what * stands for: a document, but none of the fields of a file that may have any number.
func starredColumns(format stage.Format) int {
	if format.Type() == stage.CSV {
		return 0
	}
	return 1
}

// stageHandle is the plan.Table.Handle of staged files.
type stageHandle struct {
	stage.Source
	pattern string
}

func (h stageHandle) source(st *statement, scan *plan.Scan) (_ plan.Source, err error) {
	h.Files, err = h.Matching(st.ctx, h.pattern)
	return h.Scan(st.ctx, scan.Table.Columns, st.started), err
}

// bindFormat is how drivers write the rows of an array bind that they upload.
var bindFormat = stage.Format{"FIELD_OPTIONALLY_ENCLOSED_BY": `"`, "ESCAPE_UNENCLOSED_FIELD": "NONE", "NULL_IF": "[]"}

// stagedBinds reads an array bind from a stage. Its values are text, as the driver sends no types.
func (st *statement) stagedBinds(location string) (binds []wire.Binds, err error) {
	at, err := st.scope().locate(location)
	if err != nil {
		return nil, err
	}
	source := stage.Source{Location: at.Location, Format: bindFormat}
	if source.Files, err = at.List(st.ctx, at.Folder()); err != nil {
		return nil, err
	}
	err = source.Fields(st.ctx, func(fields []*string) {
		row := make(wire.Binds, len(fields))
		for i, text := range fields {
			if row[strconv.Itoa(i+1)] = functions.Null(); text != nil {
				row[strconv.Itoa(i+1)] = functions.Text(*text)
			}
		}
		binds = append(binds, row)
	})
	if err == nil && len(binds) == 0 {
		err = sqlerr.BindInvalid.New("No bind values were found in '%s'.", location)
	}
	return binds, err
}
