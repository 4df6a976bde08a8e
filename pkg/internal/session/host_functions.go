package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/pkg/internal/wire"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// hostFunction answers a function of the registry that reads or changes the server's state.
// With arguments that are not constant it is called from the engine's threads, so it must not change st.
type hostFunction func(st *statement, args []value.Value) (value.Value, error)

// hostFunctions has the functions by name. Add to it from init.
var hostFunctions = map[string]hostFunction{}

// Call implements functions.Host.
func (st *statement) Call(function string, args []value.Value) (value.Value, error) {
	if st.manager.Strict && !st.internal && strings.HasPrefix(function, "SYSTEM$FIRN_") {
		return nil, sqlerr.Unsupported(sqlerr.Pos{}, "%s under --strict", function)
	}
	if call := hostFunctions[function]; call != nil {
		return call(st, args)
	}
	return nil, sqlerr.Unsupported(sqlerr.Pos{}, "%s", function)
}

func init() {
	for name, get := range map[string]func(*statement) string{
		"CURRENT_ACCOUNT":           func(st *statement) string { return st.session.account },
		"CURRENT_ACCOUNT_NAME":      func(st *statement) string { return st.session.account },
		"CURRENT_ORGANIZATION_NAME": func(st *statement) string { return st.catalog.Self().Name },
		"CURRENT_REGION":            func(*statement) string { return "AWS_US_EAST_1" },
		"CURRENT_VERSION":           func(*statement) string { return wire.ServerVersion },
		"CURRENT_CLIENT":            func(st *statement) string { return st.session.client },
		"CURRENT_USER":              func(st *statement) string { return st.session.user },
		"CURRENT_SESSION":           func(st *statement) string { return strconv.FormatInt(st.session.id, 10) },
		"CURRENT_STATEMENT":         (*statement).shownText,
		"CURRENT_ROLE":              func(st *statement) string { return st.state.role },
		"INVOKER_ROLE":              func(st *statement) string { return st.state.role },
		"CURRENT_ROLE_TYPE":         func(*statement) string { return "ROLE" },
		"CURRENT_WAREHOUSE":         func(st *statement) string { return st.state.warehouse },
		"CURRENT_DATABASE":          func(st *statement) string { return st.state.database },
		"CURRENT_SCHEMA":            func(st *statement) string { return st.state.schema },
		"CURRENT_SCHEMAS":           (*statement).currentSchemas,
		"CURRENT_AVAILABLE_ROLES":   (*statement).availableRoles,
		"CURRENT_SECONDARY_ROLES":   (*statement).currentSecondaryRoles,
		"ALL_USER_NAMES":            (*statement).allUserNames,
	} {
		hostFunctions[name] = func(st *statement, _ []value.Value) (value.Value, error) { return show.OrNull(get(st)), nil }
	}
	hostFunctions["GETVARIABLE"] = func(st *statement, args []value.Value) (value.Value, error) {
		return st.textOf(st.variable(args[0].(string))), nil
	}
	hostFunctions["IS_ROLE_IN_SESSION"] = func(st *statement, args []value.Value) (value.Value, error) {
		return st.inRole(args[0].(string)) || slices.Contains(st.secondaryRoles(), args[0].(string)), nil
	}
	hostFunctions["IS_GRANTED_TO_INVOKER_ROLE"] = func(st *statement, args []value.Value) (value.Value, error) {
		return st.inRole(args[0].(string)), nil
	}
	hostFunctions["SYSTEM$CANCEL_QUERY"] = (*statement).cancelQuery
	hostFunctions["SYSTEM$CANCEL_ALL_QUERIES"] = (*statement).cancelAllQueries
	hostFunctions["SYSTEM$WAIT"] = (*statement).wait
}

func jsonList(names []string) string { return show.JSON(append([]string{}, names...)) }

func (st *statement) namesOf(kind *account.Kind) []string {
	var names []string
	for _, object := range st.catalog.List(account.Root, kind, 0) {
		names = append(names, object.Name)
	}
	return names
}

func (st *statement) currentSchemas() string {
	var names []string
	for _, path := range st.scope().searchPath() {
		if _, err := st.scope().find(account.SchemaKind, path); err == nil && !slices.Contains(names, account.Spell(path...)) {
			names = append(names, account.Spell(path...))
		}
	}
	return jsonList(names)
}

func (st *statement) availableRoles() string {
	return jsonList(slices.DeleteFunc(st.namesOf(account.RoleKind), func(name string) bool { return !st.holds(findRole(st.catalog, name)) }))
}

func (st *statement) allUserNames() string {
	names := append(st.namesOf(account.UserKind), st.session.user)
	slices.Sort(names)
	return jsonList(slices.Compact(names))
}

// secondaryRoles returns the roles that USE SECONDARY ROLES named. ALL is those granted to the user.
func (st *statement) secondaryRoles() []string {
	if !slices.Equal(st.state.secondaryRoles, []string{"ALL"}) {
		return st.state.secondaryRoles
	}
	user := st.catalog.Find(account.Root, account.UserKind, st.session.user, 0)
	return slices.DeleteFunc(st.namesOf(account.RoleKind), func(name string) bool {
		role := findRole(st.catalog, name)
		return user == nil || !st.catalog.Inherits(user, role) || !st.holds(role)
	})
}

func (st *statement) currentSecondaryRoles() string {
	return show.JSON(map[string]string{"roles": strings.Join(st.secondaryRoles(), ","), "value": strings.Join(st.state.secondaryRoles, ",")})
}

func (st *statement) cancelQuery(args []value.Value) (value.Value, error) {
	query, err := st.manager.Results.Find(args[0].(string), st.session.user)
	if err != nil || !query.Cancel() {
		return "Identified SQL statement is not currently executing.", nil
	}
	return "query [" + query.ID + "] terminated.", nil
}

func (st *statement) cancelAllQueries(args []value.Value) (value.Value, error) {
	session, _ := args[0].(value.Decimal).Int64()
	canceled := 0
	for _, query := range st.manager.Results.Running() {
		if query.Session == session && query.User == st.session.user && query.ID != st.id && query.Cancel() {
			canceled++
		}
	}
	return strconv.Itoa(canceled) + " cancelled.", nil
}

var waitUnits = map[string]time.Duration{
	"DAYS": 24 * time.Hour, "HOURS": time.Hour, "MINUTES": time.Minute, "SECONDS": time.Second,
	"MILLISECONDS": time.Millisecond, "MICROSECONDS": time.Microsecond, "NANOSECONDS": time.Nanosecond,
}

func (st *statement) wait(args []value.Value) (value.Value, error) {
	amount, _ := args[0].(value.Decimal).Int64()
	name := strings.ToUpper(args[1].(string))
	unit := cmp.Or(waitUnits[name], waitUnits[name+"S"])
	if unit == 0 || amount < 0 || amount > int64(math.MaxInt64/unit) {
		return nil, sqlerr.InvalidArgument.New("SYSTEM$WAIT cannot wait for %d %s.", amount, args[1])
	}
	select {
	case <-st.ctx.Done():
		return nil, sqlerr.From(st.ctx.Err())
	case <-time.After(time.Duration(amount) * unit):
		return fmt.Sprintf("waited %d %s", amount, strings.ToLower(name)), nil
	}
}
