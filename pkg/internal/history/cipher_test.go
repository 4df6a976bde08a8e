package history

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func TestRedactMasksTheArgumentsOfEncryption(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT ENCRYPT('card', 'pw)'), 'kept'`:                        `SELECT ENCRYPT(*, *), 'kept'`,
		`SELECT try_decrypt (ENCRYPT("c", $$pw$$), LOWER('PW')), 'ok'`: `SELECT try_decrypt (ENCRYPT("c", *), LOWER(*)), 'ok'`,
		`SELECT DECRYPT_RAW(c, /* ) */ X'00FF'`:                        `SELECT DECRYPT_RAW(c, /* ) */ X*`,
		`SELECT ENCRYPT(c, 'it''s'), 1`:                                `SELECT ENCRYPT(c, *), 1`,
		`SELECT encrypted('kept')`:                                     `SELECT encrypted('kept')`,
	} {
		assert.Equal(t, want, strings.ReplaceAll(Redact(text), "'"+parser.Mask+"'", "*"))
	}
}

func TestAMalformedKeyIsNotQuoted(t *testing.T) {
	err := sqlerr.BinaryInvalid.New("The following string is not a legal hex-encoded value: 'hunter2zz'")
	assert.NotContains(t, RedactError(err, "SELECT DECRYPT_RAW(c, TO_BINARY('hunter2' || salt), iv) FROM t").Message, "hunter2")
	assert.Equal(t, err, RedactError(err, "SELECT TO_BINARY('hunter2' || salt) FROM t"))
}
