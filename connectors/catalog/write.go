package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// Writer changes a catalog. No change is ever sent twice: one whose outcome the reply
// leaves open is a sqlerr.CommitUnknown, and one that lost a race a sqlerr.CommitConflict.
type Writer interface {
	Dialect() Dialect
	// CreateNamespace and Create fail with sqlerr.AlreadyExists if the name is taken.
	CreateNamespace(ctx context.Context, namespace Namespace) error
	Create(ctx context.Context, name Name, change Change) error
	// Commit returns the table as the change left it.
	Commit(ctx context.Context, name Name, change Change) (*Table, error)
	Rename(ctx context.Context, from, to Name) error
	// Drop asks for the table's files to be deleted too, if purge is set and the catalog can.
	Drop(ctx context.Context, name Name, purge bool) error
	DropNamespace(ctx context.Context, namespace Namespace) error
}

// Dialect is a kind of catalog with limits of its own.
type Dialect uint8

// The dialects. Glue chooses no location and deletes no files. S3 Tables takes no location, and always deletes them.
const (
	Standard Dialect = iota
	AWSGlue
	S3Tables
)

// Change is a new table or a commit, in the two forms that catalogs take.
type Change struct {
	// Request is the body of the REST call.
	Request map[string]any
	// Store writes the new metadata file, for a catalog that keeps only its location.
	// Base is the location that it replaces.
	Store func(ctx context.Context) (*Stored, error)
	Base  string
}

// Stored is a metadata file that has been written, with what a catalog shows of it.
type Stored struct {
	MetadataLocation, Location string
	Metadata                   []byte
	// Columns holds the name and the Hive type of each.
	Columns [][2]string
}

// change makes a call that must not be repeated, and classes its failure.
func (c *client) change(ctx context.Context, action string, call call, body, result any) (err error) {
	if call.once = true; body != nil {
		if call.body, err = json.Marshal(body); err != nil {
			return err
		}
	}
	_, err = c.do(ctx, call, result)
	var r *refused
	if !errors.As(err, &r) {
		return c.explain(ctx, action, err)
	}
	code := sqlerr.CommitRefused
	switch {
	case r.mayHaveApplied():
		return sqlerr.CommitUnknown.New("Catalog integration %s did not say whether %s succeeded: %v.", c.integration, action, r)
	case strings.Contains(r.kind, "AlreadyExists"):
		code = sqlerr.AlreadyExists
	case r.status == http.StatusConflict || r.kind == "ConcurrentModificationException":
		code = sqlerr.CommitConflict
	case r.status == http.StatusNotFound && fromCatalog(r) || r.kind == "EntityNotFoundException":
		code = sqlerr.RemoteTableNotFound
	}
	return code.New("Catalog integration %s refused %s: %v.", c.integration, action, r).Because(r)
}

// IsBusy reports whether a call failed only because the catalog could not take it then.
func IsBusy(err error) bool {
	r, ok := errors.AsType[*refused](err)
	return ok && r.transient()
}

// mayHaveApplied reports whether a change may have been made in spite of this reply, or the lack of one.
func (r *refused) mayHaveApplied() bool {
	return r.status < http.StatusMultipleChoices || r.status == http.StatusRequestTimeout || r.status >= 500 || r.kind == "OperationTimeoutException"
}

// taken words the conflict of a create, which AWS does not call AlreadyExists.
func taken(err error) error {
	if sqlerr.CommitConflict.Is(err) {
		return sqlerr.AlreadyExists.New("%s", sqlerr.From(err).Message)
	}
	return err
}

func (r *rest) Dialect() Dialect {
	switch signed := r.config.SigV4; {
	case signed == nil:
	case signed.Service == "s3tables" || signed.Service == "glue" && strings.Contains(r.config.Warehouse+r.config.Prefix, "s3tablescatalog"):
		return S3Tables
	case signed.Service == "glue":
		return AWSGlue
	}
	return Standard
}

// submit makes a change at a path. With no body it is a DELETE.
func (r *rest) submit(ctx context.Context, action string, path func(*server) string, query url.Values, body, result any) error {
	s, err := r.connect(ctx)
	if err != nil {
		return err
	}
	call := call{base: s.base, path: path(s), query: query, header: http.Header{"Content-Type": {"application/json"}}}
	if body == nil {
		call.method, call.header = http.MethodDelete, nil
	}
	return r.change(ctx, action, call, body, result)
}

func tablePath(name Name) func(*server) string {
	return func(s *server) string { return s.namespacePath(name.Namespace) + "/tables/" + escape(name.Table) }
}

func (r *rest) CreateNamespace(ctx context.Context, namespace Namespace) error {
	return taken(r.submit(ctx, fmt.Sprintf("creating namespace '%s'", namespace), func(s *server) string { return s.root + "namespaces" },
		nil, map[string]any{"namespace": namespace, "properties": struct{}{}}, nil))
}

func (r *rest) DropNamespace(ctx context.Context, namespace Namespace) error {
	return r.submit(ctx, fmt.Sprintf("dropping namespace '%s'", namespace), func(s *server) string { return s.namespacePath(namespace) }, nil, nil, nil)
}

func (r *rest) Create(ctx context.Context, name Name, change Change) error {
	// AWS refuses a staged create, and wants to be told that this is none.
	change.Request["name"], change.Request["stage-create"] = name.Table, false
	return taken(r.submit(ctx, fmt.Sprintf("creating table '%s'", name), func(s *server) string { return s.namespacePath(name.Namespace) + "/tables" },
		nil, change.Request, nil))
}

func identifier(name Name) map[string]any {
	return map[string]any{"namespace": name.Namespace, "name": name.Table}
}

func (r *rest) Commit(ctx context.Context, name Name, change Change) (*Table, error) {
	var reply struct {
		Location string `json:"metadata-location"`
		Metadata json.RawMessage
	}
	change.Request["identifier"] = identifier(name)
	if err := r.submit(ctx, fmt.Sprintf("the commit to table '%s'", name), tablePath(name), nil, change.Request, &reply); err != nil {
		return nil, err
	} else if len(reply.Metadata) == 0 {
		return nil, sqlerr.CommitUnknown.New("Catalog integration %s answered the commit to table '%s' with no table.", r.integration, name)
	}
	return &Table{MetadataLocation: reply.Location, Metadata: reply.Metadata}, nil
}

func (r *rest) Rename(ctx context.Context, from, to Name) error {
	return taken(r.submit(ctx, fmt.Sprintf("renaming table '%s'", from), func(s *server) string { return s.root + "tables/rename" },
		nil, map[string]any{"source": identifier(from), "destination": identifier(to)}, nil))
}

func (r *rest) Drop(ctx context.Context, name Name, purge bool) error {
	if r.Dialect() == S3Tables && !purge {
		return sqlerr.CommitRefused.New("S3 Tables drops table '%s' only together with its files. Add PURGE, or set PURGE_ON_DROP_TABLE = TRUE.", name)
	}
	query := url.Values{"purgeRequested": {fmt.Sprint(purge && r.Dialect() != AWSGlue)}}
	return r.submit(ctx, fmt.Sprintf("dropping table '%s'", name), tablePath(name), query, nil, nil)
}
