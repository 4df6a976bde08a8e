package session

import (
	"maps"
	"strings"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/external"
	"github.com/firn-sql/firn/pkg/internal/stage"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// staged is a location, with the definition of the stage that it is in. That of a user's or a table's is empty.
type staged struct {
	stage.Location
	spec   *account.Stage
	origin origin
}

// locate resolves @stage/path.
func (sc scope) locate(text string) (at staged, err error) {
	if !strings.HasPrefix(text, "@") {
		return at, sqlerr.InvalidStatement.New("missing stage name in URL: %s", text)
	}
	name, path := stage.SplitLocation(text)
	kind, bare := account.StageKind, name
	if i := tableMark(name); i >= 0 {
		kind, bare = account.TableKind, name[:i]+name[i+1:]
	}
	if name == "~" {
		at = sc.st.manager.stageOfUser(sc.st.session.user)
	} else if at, err = sc.locateObject(kind, bare); err != nil {
		return at, err
	}
	if at.Location, err = at.Under(path); err != nil {
		return at, err
	}
	return at, sc.st.settleFiles(at.Location)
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
	return sc.st.manager.stageOf(sc.st.catalog, object)
}

func (m *Manager) stageOfUser(user string) staged {
	return staged{stage.Location{Area: m.Stages.OfUser(user)}, &account.Stage{}, origin{User: user}}
}

// stageOf returns all of a named stage, or of a table's.
func (m *Manager) stageOf(catalog *account.Catalog, object *account.Object) (at staged, err error) {
	at.Area = m.Stages.Of(int64(object.ID))
	switch spec, isStage := object.Spec.(*account.Stage); {
	case object.Kind == account.ViewKind:
		return at, notFound(account.StageKind, "%"+object.Name)
	case !isStage:
		at.spec = &account.Stage{}
	case spec.URL == "":
		at.spec, at.Label = spec, strings.ToLower(object.Name)+"/"
	default:
		at, err = m.externalLocation(catalog, spec)
	}
	if !object.IsTemporary() {
		at.origin = origin{Object: object.ID}
	}
	return at, err
}

func (m *Manager) externalLocation(catalog *account.Catalog, spec *account.Stage) (staged, error) {
	root, err := external.ParseStageURL(spec.URL)
	if err != nil {
		return staged{}, err
	}
	scheme, _, _ := strings.Cut(spec.URL, ":")
	bucket := stage.Bucket{Name: root.Bucket, Permits: func(storage.Location) bool { return true }}
	as := cloud.Principal{AccessKeyID: spec.KeyID, SecretAccessKey: spec.SecretKey, SessionToken: spec.Token}
	var from origin
	switch integration := catalog.Live(spec.Integration); {
	case integration != nil:
		access := integration.Spec.(*account.StorageIntegration)
		from = origin{URL: spec.URL, Integration: integration.ID}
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
	bucket.Browser, err = m.Lakehouse.Browse(strings.ToUpper(scheme), spec.Endpoint, as)
	return staged{stage.Location{Area: bucket, Path: root.Key, Label: scheme + "://" + root.Bucket + "/"}, spec, from}, err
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
