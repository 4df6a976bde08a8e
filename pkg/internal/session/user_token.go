package session

import (
	"slices"
	"strconv"
	"time"

	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/pkg/internal/login"
	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/pkg/internal/show"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const (
	tokenKind = "PROGRAMMATIC ACCESS TOKEN"
	maxTokens = 15
	// expiredTokenLife is how long a token is still listed after it has expired.
	expiredTokenLife = 7 * 24 * time.Hour
)

var tokenOptions = map[ast.TokenVerb]option.Table{
	ast.AddToken: {
		option.Comment, {Name: "ROLE_RESTRICTION", Type: option.Name}, {Name: "DAYS_TO_EXPIRY", Type: option.Int, Min: 1, Max: 365, Default: "15"},
		// Firn has no network policies, so every token already does as this asks.
		{Name: "MINS_TO_BYPASS_NETWORK_POLICY_REQUIREMENT", Type: option.Int, Max: 1440},
	},
	ast.RotateToken: {{Name: "EXPIRE_ROTATED_TOKEN_AFTER_HOURS", Type: option.Int, Max: 365 * 24, Default: "24"}},
}

func init() {
	tokens := listing{rows: (*statement).tokenRows, columns: show.Columns(
		"name, user_name, role_restriction, expires_at:time, status, comment, created_on:time, created_by, mins_to_bypass_required_network_policy:number")}
	lists("USER PROGRAMMATIC ACCESS TOKENS", tokens)
	lists("USER PATS", tokens)
}

// listedTokens returns a copy of a user's tokens, less those that expired long ago.
func listedTokens(user *account.Object, now time.Time) []account.AccessToken {
	return slices.DeleteFunc(slices.Clone(user.Credentials().Tokens), func(t account.AccessToken) bool {
		return now.Sub(t.Expires) > expiredTokenLife
	})
}

func (st *statement) alterToken(node *ast.Alter, action *ast.AlterToken) (*result.Result, error) {
	user, err := st.find(account.UserKind, node.Name)
	switch {
	case node.IfExists && isNotFound(err):
		return executed(result.DDL), nil
	case err != nil:
		return nil, err
	case st.session.principal.token != "" && st.session.principal.user == user.ID:
		return nil, sqlerr.NotPermitted.New("A session that logged in with a programmatic access token cannot change its own user's tokens.")
	}
	values, err := st.options(tokenKind).Create(tokenOptions[action.Verb], action.Options)
	if err != nil {
		return nil, err
	}
	var res *result.Result
	_, err = st.edit(user, func(tx *account.Tx, edited *account.Object) (err error) {
		credentials := edited.Credentials()
		credentials.Tokens = listedTokens(edited, tx.Now)
		res, err = st.changeToken(edited, &credentials, action, values)
		edited.SetCredentials(credentials)
		return err
	})
	return res, err
}

func (st *statement) changeToken(user *account.Object, held *account.Credentials, action *ast.AlterToken, values option.Values) (*result.Result, error) {
	name := action.Name.Name
	i := slices.IndexFunc(held.Tokens, func(t account.AccessToken) bool { return t.Name == name })
	adding := action.Verb == ast.AddToken
	switch {
	case action.Conditional && adding == (i >= 0):
		return executed(result.DDL), nil
	case adding && i >= 0:
		return nil, sqlerr.AlreadyExists.New("Programmatic access token '%s' already exists.", account.Spell(name))
	case !adding && i < 0:
		return nil, sqlerr.ObjectNotFound.New("Programmatic access token '%s' does not exist or not authorized.", account.Spell(name))
	case action.Verb == ast.RemoveToken:
		held.Tokens = slices.Delete(held.Tokens, i, i+1)
		return result.Status(result.DDL, "Programmatic access token "+name+" successfully removed."), nil
	}
	row, columns := show.Row{"token_name": name}, "token_name, token_secret"
	token := account.AccessToken{Name: name, Comment: values.Text("COMMENT"), Days: int(values.Int("DAYS_TO_EXPIRY"))}
	if adding {
		var err error
		if token.Role, err = st.tokenRole(user, values.Text("ROLE_RESTRICTION")); err != nil {
			return nil, err
		}
	} else {
		token = held.Tokens[i]
		old := &held.Tokens[i]
		old.Name += "_ROTATED_" + strconv.FormatInt(st.started.UnixMilli(), 10)
		if end := st.started.Add(time.Duration(values.Int("EXPIRE_ROTATED_TOKEN_AFTER_HOURS")) * time.Hour); end.Before(old.Expires) {
			old.Expires = end
		}
		row["rotated_token_name"], columns = old.Name, columns+", rotated_token_name"
	}
	if live := slices.DeleteFunc(slices.Clone(held.Tokens), func(t account.AccessToken) bool { return !t.Expires.After(st.started) }); len(live) >= maxTokens {
		return nil, sqlerr.InvalidArgument.New("User %s already has %d programmatic access tokens, which is the limit.", account.Spell(user.Name), maxTokens)
	}
	token.Created, token.CreatedBy, token.Expires = st.started, st.session.user, st.started.AddDate(0, 0, token.Days)
	st.session.access.SawToken.Store(true)
	row["token_secret"], token.Hash = login.NewToken()
	held.Tokens = append(held.Tokens, token)
	return tabulate(result.Select, show.Columns(columns), []show.Row{row}), nil
}

// tokenRole checks the role that a new token is restricted to, if any.
func (st *statement) tokenRole(user *account.Object, name string) (account.ID, error) {
	role := findRole(st.catalog, name)
	switch {
	case name == "" && slices.Contains([]string{"SERVICE", "LEGACY_SERVICE"}, user.Options["TYPE"]):
		return 0, sqlerr.MissingOption.New("Missing option(s): ROLE_RESTRICTION. The token of a service user needs it.")
	case name == "":
		return 0, nil
	case !(principal{user: user.ID}).holds(st.catalog, role):
		return 0, sqlerr.InvalidOptionValue.New("invalid value [%s] for parameter 'ROLE_RESTRICTION': no such role is granted to the user", name)
	}
	return role.ID, nil
}

func (st *statement) tokenRows(node *ast.Show) ([]show.Row, error) {
	user, err := st.ownUser()
	if node.In != nil {
		user, err = st.find(account.UserKind, node.In.Name)
	}
	if err == nil && user.ID != st.session.principal.user {
		err = st.requireAdministrator(user.Kind.Name)
	}
	if err != nil {
		return nil, err
	}
	var rows []show.Row
	for _, token := range listedTokens(user, st.started) {
		row := show.Row{
			"name": token.Name, "user_name": user.Name, "expires_at": token.Expires, "status": "ACTIVE",
			"comment": show.OrNull(token.Comment), "created_on": token.Created, "created_by": token.CreatedBy,
		}
		if role := st.catalog.Get(token.Role); role != nil {
			row["role_restriction"] = role.Name
		}
		if !token.Expires.After(st.started) {
			row["status"] = "EXPIRED"
		} else if user.IsDisabled() {
			row["status"] = "DISABLED"
		}
		rows = append(rows, row)
	}
	return rows, nil
}
