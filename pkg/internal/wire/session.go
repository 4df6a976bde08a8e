// Package wire speaks Snowflake's HTTP protocols: the one that its drivers use,
// and SQL API v2. It is internal to Firn.
package wire

import (
	"context"

	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/value"
)

// Login is what a client presents to open a session. Names are as it wrote them.
type Login struct {
	Account, User, Password string
	// Authenticator says what Token is: SNOWFLAKE_JWT, OAUTH or
	// PROGRAMMATIC_ACCESS_TOKEN. SQL API requests bring a token and no User.
	Authenticator, Token string
	// Client and ClientVersion name the driver.
	Client, ClientVersion             string
	Database, Schema, Warehouse, Role string
	Parameters                        Parameters
	// Address is where the request came from.
	Address string
}

// Parameters are session parameters by upper-case name. A client's values are
// strings, booleans and int64s, whatever the parameter's own type.
type Parameters = map[string]any

// Session is one client's state. Its methods may be called concurrently.
type Session interface {
	ID() int64
	// User is the name that owns the session's queries.
	User() string
	// Execute runs one statement, and stops when ctx ends.
	Execute(ctx context.Context, request Request) (*result.Result, error)
	State() State
	// Close is called once, when no statement is running.
	Close() error
}

// Request is one statement.
type Request struct {
	QueryID string
	SQL     string
	// Binds has one element for plain binds, and one for each row of an array bind.
	Binds []Binds
	// BindStage, if set, is where the driver has uploaded the rows of an array bind.
	BindStage string
	// DescribeOnly asks for the result's type and fields, with no side effect. Binds may be missing.
	DescribeOnly bool
	// Internal marks a look-up by Firn's shell or console. It leaves no trace in the history or the transaction.
	Internal bool
	// Parameters override the session's for this statement.
	Parameters Parameters
}

// Binds are values by their name, or by their position counted from "1".
type Binds = map[string]*plan.Const

// State is what clients are told about their session after each statement.
type State struct {
	// A name is empty if there is no current one.
	Database, Schema, Warehouse, Role string
	// Parameters is only read, so the session may return the same map until one changes.
	Parameters Parameters
	Settings   *value.Settings
	// Known is the values that the session has used as secrets, to mask its queries with.
	Known *history.Known
	// Access says whose results the session may read.
	Access *result.Access
}
