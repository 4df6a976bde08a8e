// Package sqlerr is the one error type that reaches a client: a Snowflake code,
// a SQLSTATE, a message and, when known, a position. It is internal to Firn.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Pos is a place in a statement. Line counts from 1 and Col from 0, as in
// Snowflake's messages. The zero Pos means "unknown".
type Pos struct {
	Line, Col int
}

// Known reports whether p names a place.
func (p Pos) Known() bool { return p.Line > 0 }

// Code is one kind of failure.
type Code struct {
	Number int
	State  string
	// Compilation marks the failures that Snowflake heads "SQL compilation error".
	Compilation bool
}

func compilation(number int, state string) Code { return Code{number, state, true} }
func execution(number int, state string) Code   { return Code{number, state, false} }

// String returns the six digits that drivers expect.
func (c Code) String() string { return fmt.Sprintf("%06d", c.Number) }

// New returns an error of this kind.
func (c Code) New(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// At returns an error of this kind at a place in the statement.
func (c Code) At(pos Pos, format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...), Pos: pos}
}

// Is reports whether err is of this kind.
func (c Code) Is(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == c
}

// Error is a failure as a Snowflake client sees it.
type Error struct {
	Code    Code
	Message string
	Pos     Pos
}

// Error returns the message in Snowflake's layout.
func (e *Error) Error() string {
	switch {
	case !e.Code.Compilation:
		return e.Message
	case e.Code == Syntax && e.Pos.Known():
		return fmt.Sprintf("SQL compilation error:\nsyntax error line %d at position %d %s", e.Pos.Line, e.Pos.Col, e.Message)
	case e.Pos.Known():
		return fmt.Sprintf("SQL compilation error: error line %d at position %d\n%s", e.Pos.Line, e.Pos.Col, e.Message)
	}
	return "SQL compilation error:\n" + e.Message
}

// Prefixed returns e with text at the head of its message.
func (e *Error) Prefixed(text string) *Error {
	return &Error{Code: e.Code, Message: text + e.Message, Pos: e.Pos}
}

// Unsupported refuses a feature by name.
func Unsupported(pos Pos, feature string, args ...any) *Error {
	return UnsupportedFeature.At(pos, "Unsupported feature '%s'.", fmt.Sprintf(feature, args...))
}

// NestedTooDeeply refuses a statement whose tree is too high to walk safely.
func NestedTooDeeply(pos Pos) *Error {
	return InvalidStatement.At(pos, "The statement is nested too deeply.")
}

// From returns err as an *Error. An error of no known kind becomes Internal.
func From(err error) *Error {
	var e *Error
	switch {
	case errors.As(err, &e):
		return e
	case errors.Is(err, context.Canceled):
		return Canceled.New("SQL execution canceled")
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout.New("Statement reached its statement or warehouse timeout and was canceled.")
	}
	return Internal.New("SQL execution internal error: %v", err)
}

// Locate gives err a position if it is a compilation error that has none.
func Locate(err error, pos Pos) error {
	var e *Error
	if errors.As(err, &e) && e.Code.Compilation && !e.Pos.Known() {
		return &Error{Code: e.Code, Message: e.Message, Pos: pos}
	}
	return err
}

// Because returns an error that reads as e, and that errors.As can see cause in too.
func (e *Error) Because(cause error) error { return caused{e, cause} }

type caused struct {
	shown *Error
	cause error
}

func (c caused) Error() string   { return c.shown.Error() }
func (c caused) Unwrap() []error { return []error{c.shown, c.cause} }

// Contain makes a panic in work its error. It is for a goroutine that a
// statement starts, whose panic the statement itself could not recover.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = From(fmt.Errorf("%v", cause))
		}
	}()
	return work()
}
