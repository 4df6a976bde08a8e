package session

import (
	"encoding/hex"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/history"
	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// A session learns the values that it uses as secrets, and masks them in its history, variables and errors.
// It must not learn a secret that is written in a definition, or its user could test guesses at it. So a
// routine that holds one runs with a history.Known of its own, and every text argument of it counts as a secret.

// knownSecrets returns what masks the statement, and what it teaches.
func (st *statement) knownSecrets() *history.Known {
	if st.private != nil {
		return st.private
	}
	return st.session.known
}

// learnSecrets learns what the statement's own text gives to the places that take a secret.
func (st *statement) learnSecrets(routines parser.SecretParams) {
	found := parser.FindSecrets(st.text, routines)
	for _, literal := range found.Literals {
		st.knownSecrets().Learn(st.id, literal.Value)
	}
	for name := range found.Names {
		st.learnSecret(st.bind(name))
	}
	st.learnVariables(found)
}

// learnVariables learns the session variables that some text uses as secrets. The session can read those.
func (st *statement) learnVariables(found parser.Secrets) {
	for name := range found.Names {
		if name, ok := strings.CutPrefix(name, "$"); ok {
			st.teach(st.session.known, st.variable(name))
		}
	}
}

func (st *statement) learnSecret(c *plan.Const) { st.teach(st.knownSecrets(), c) }

func (st *statement) teach(known *history.Known, c *plan.Const) {
	if text, ok := st.textOf(c).(string); ok {
		known.Learn(st.id, text)
		if data, isBinary := c.Value.([]byte); isBinary {
			known.Learn(st.id, hex.EncodeToString(data))
		}
	}
}

// redacted returns the statement's error, if it has one, without secrets.
func (st *statement) redacted(err error) error {
	if err == nil {
		return nil
	}
	_, masked := st.knownSecrets().MaskStatement(st.id, st.text, history.RedactError(sqlerr.From(err), st.text))
	return masked
}

// shownText returns the statement's text without secrets.
func (st *statement) shownText() string {
	text, _ := st.knownSecrets().MaskStatement(st.id, history.Redact(st.text), nil)
	return text
}
