package session

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/login"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The options of a user that are not recorded as they were written.
const (
	passwordOption = "PASSWORD"
	unlockOption   = "MINS_TO_UNLOCK"
)

const maxPassword = 256

var userOptions = option.Table{
	option.Comment, {Name: "DISPLAY_NAME"}, {Name: account.LoginNameOption, Type: option.Word},
	{Name: "FIRST_NAME"}, {Name: "MIDDLE_NAME"}, {Name: "LAST_NAME"}, {Name: "EMAIL"},
	{Name: "TYPE", Type: option.Word, Choices: []string{"PERSON", "SERVICE", "LEGACY_SERVICE"}},
	{Name: passwordOption, Secret: true, Check: checkPassword},
	{Name: "MUST_CHANGE_PASSWORD", Type: option.Bool, Default: "false", Unsupported: true},
	{Name: account.DisabledOption, Type: option.Bool, Default: "false"},
	{Name: unlockOption, Type: option.Int, Max: 365 * 24 * 60},
	{Name: "DEFAULT_WAREHOUSE", Type: option.Name}, {Name: "DEFAULT_NAMESPACE", Type: option.Word}, {Name: "DEFAULT_ROLE", Type: option.Name},
	// A wrong value may well be the private key.
	{Name: account.PublicKeyOptions[0], Secret: true, Check: checkPublicKey}, {Name: account.PublicKeyOptions[1], Secret: true, Check: checkPublicKey},
	{Name: "DAYS_TO_EXPIRY", Unsupported: true}, {Name: "NETWORK_POLICY", Unsupported: true}, {Name: "MINS_TO_BYPASS_MFA", Unsupported: true},
	{Name: "DEFAULT_SECONDARY_ROLES", Unsupported: true}, {Name: "ALLOWED_INTERFACES", Unsupported: true}, {Name: "WORKLOAD_IDENTITY", Unsupported: true},
}

func checkPassword(text string) error {
	if text == "" || utf8.RuneCountInString(text) > maxPassword {
		return errors.New("expected 1 to 256 characters")
	}
	return nil
}

func checkPublicKey(text string) error {
	_, err := login.ParsePublicKey(text)
	return err
}

func init() {
	defineKind(&objectKind{
		Kind: account.UserKind, create: (*statement).createUser, alter: (*statement).alterUser, describe: (*statement).describeUser,
		plural: "USERS", row: userRow,
		columns: show.Columns(`name, created_on:time, login_name, display_name, first_name, last_name, email, mins_to_unlock, days_to_expiry,
			comment, disabled=false, must_change_password=false, snowflake_lock=false, default_warehouse, default_namespace, default_role,
			default_secondary_roles, ext_authn_duo=false, ext_authn_uid, mins_to_bypass_mfa, owner, last_success_login:time,
			expires_at_time:time, locked_until_time:time, has_password, has_rsa_public_key, type, has_mfa=false, has_pat`),
	})
}

func loginName(name string) string { return cmp.Or(strings.ToUpper(name), defaultUser) }

// userDefaults returns the objects that a user's logins start with, if there is such a user.
func userDefaults(catalog *account.Catalog, name string) state {
	user := catalog.Find(account.Root, account.UserKind, name, 0)
	if user == nil {
		return state{}
	}
	database, schema, _ := strings.Cut(user.Options["DEFAULT_NAMESPACE"], ".")
	return state{database: database, schema: schema, warehouse: user.Options["DEFAULT_WAREHOUSE"], role: user.Options["DEFAULT_ROLE"]}
}

func (st *statement) createUser(node *ast.Create) (*result.Result, error) {
	user, err := st.newObject(account.UserKind, &node.Header)
	if err != nil {
		return nil, err
	}
	values, err := st.options(user.Kind.Name).Create(userOptions, node.Options)
	if err != nil {
		return nil, err
	}
	change, wasChecking := st.userChange(values), st.manager.ChecksLogins()
	res, err := st.createObject(&node.Header, user, func(tx *account.Tx) error { return change(tx, user) })
	if err != nil || wasChecking {
		return res, err
	}
	return result.Status(result.DDL, fmt.Sprintf("User %s successfully created. From now on logins are checked: a new session needs a user's "+
		"password, key or token. This session keeps every right; GRANT ROLE ACCOUNTADMIN to a user before it ends.", user.Name)), nil
}

func (st *statement) ownUser() (*account.Object, error) {
	if user := st.catalog.Get(st.session.principal.user); user != nil {
		return user, nil
	}
	return nil, notFound(account.UserKind, st.session.user)
}

func (st *statement) alterUser(node *ast.Alter, user *account.Object) (*result.Result, error) {
	if rename, ok := node.Action.(*ast.RenameTo); ok {
		return st.rename(user, rename.Name)
	}
	values, err := st.readChanges(node, userOptions)
	if err != nil {
		return nil, err
	}
	return st.edit(user, st.userChange(values))
}

// userChange returns the edit that sets and unsets a user's options. Hashing is slow, so it is done first.
func (st *statement) userChange(values option.Values) func(*account.Tx, *account.Object) error {
	var hash string
	if values.Has(passwordOption) && !values.Unsets(passwordOption) {
		hash = login.HashPassword(values.Text(passwordOption))
	}
	return func(tx *account.Tx, user *account.Object) error {
		if err := st.configure(user, values); err != nil {
			return err
		}
		delete(user.Options, passwordOption)
		delete(user.Options, unlockOption)
		// The login name is recorded even when it is the user's name, so that RENAME leaves it alone.
		user.SetOption(account.LoginNameOption, user.LoginName())
		credentials := user.Credentials()
		if values.Has(passwordOption) {
			credentials.PasswordHash = hash
			user.SetCredentials(credentials)
		}
		if other := tx.UserByLogin(user.LoginName()); other != nil && other.ID != user.ID {
			return sqlerr.AlreadyExists.New("A user with the login name '%s' already exists.", user.LoginName())
		}
		if user.Options["TYPE"] == "SERVICE" && credentials.PasswordHash != "" {
			return sqlerr.InvalidOption.New("A user of TYPE = SERVICE cannot have a PASSWORD.")
		}
		if hash != "" || values.Has(unlockOption) {
			until := tx.Now.Add(time.Duration(values.Int(unlockOption)) * time.Minute)
			tx.OnCommit(func() { st.manager.logins.LockUntil(user.ID, until) })
		}
		return nil
	}
}

func userRow(st *statement, user *account.Object, row show.Row) error {
	row["login_name"], row["display_name"] = user.LoginName(), user.Name
	for name, text := range user.Options {
		row[strings.ToLower(name)] = text
	}
	credentials := user.Credentials()
	row["has_password"], row["has_pat"] = credentials.PasswordHash != "", len(credentials.Tokens) > 0
	row["has_rsa_public_key"] = slices.ContainsFunc(account.PublicKeyOptions, func(name string) bool { return user.Options[name] != "" })
	if until := st.manager.logins.LockedUntil(user.ID, st.started); !until.IsZero() {
		row["locked_until_time"], row["mins_to_unlock"] = until, strconv.Itoa(int(math.Ceil(until.Sub(st.started).Minutes())))
	}
	return nil
}

var userColumns = show.Columns("property, value, default, description=")

func (st *statement) describeUser(_ *ast.Describe, user *account.Object) (*result.Result, error) {
	cells, err := st.objectRow(user)
	if err != nil {
		return nil, err
	}
	if user.Credentials().PasswordHash != "" {
		cells["password"] = "********"
	}
	var rows []show.Row
	add := func(name, text, fallback string) {
		fallback = cmp.Or(fallback, "null")
		rows = append(rows, show.Row{"property": name, "value": cmp.Or(text, fallback), "default": fallback})
	}
	for _, spec := range append(option.Table{{Name: "NAME"}}, userOptions...) {
		text, _ := cells[strings.ToLower(spec.Name)].(string)
		add(spec.Name, text, spec.Default)
		if slices.Contains(account.PublicKeyOptions, spec.Name) {
			key, _ := login.ParsePublicKey(text) // a key that is not set has no fingerprint
			add(spec.Name+"_FP", key.Fingerprint, "")
		}
	}
	return tabulate(result.Describe, userColumns, rows), nil
}
