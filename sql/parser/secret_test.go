package parser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var routines = SecretParams{"LOCK": {"2", "B"}}

func TestMaskSecrets(t *testing.T) {
	// Each secret is between « and ».
	for _, marked := range []string{
		`SELECT ENCRYPT(a, «'k'», NULL, 'AES-GCM'), TRY_DECRYPT_RAW(TO_BINARY(a, 'HEX'), «X'00'», iv), 'kept'`,
		`DECRYPT_RAW(a, TO_BINARY(SHA2(«$$k$$» || «'j'», 256), 'hex'), iv)`,
		`WITH c AS (SELECT «'k'» AS k, 'kept' AS j) SELECT DECRYPT(a, k) FROM t, c`,
		`BEGIN CREATE USER u PASSWORD = «'it''s'» COMMENT = 'kept' MUST_CHANGE_PASSWORD = FALSE; END`,
		`BEGIN ALTER USER u SET PASSWORD = «bare»; ALTER USER u SET password=«"quoted"»; ALTER USER u SET PASSWORD = «1234»; END`,
		`COPY INTO @s FROM (SELECT 1) CREDENTIALS = (AWS_KEY_ID = 'kept' AWS_SECRET_KEY = «'!?'» AWS_TOKEN = «'k'»)`,
		`DECLARE a VARCHAR(9) DEFAULT «'k'»; b := 'kept'; BEGIN LET c VARCHAR := a || «'j'»; CREATE USER u PASSWORD = :c COMMENT = :b; END`,
		`BEGIN SET a = «'k'»; SELECT «'j'» INTO :b; SELECT ENCRYPT(c, $a || :b); END`,
		`BEGIN LET my_secret := «'k'»; CALL p('kept', api_token => «'j'»); END`,
		`BEGIN EXECUTE IMMEDIATE «'EXECUTE IMMEDIATE ''CREATE USER u PASSWORD = ''''k'''''''»; END`,
		`BEGIN LET a := «'k'»; EXECUTE IMMEDIATE 'CREATE USER ' || 'u' || ' PASSWORD = ''' || a || «'j'» || ''' COMMENT = ''kept'''; END`,
		`BEGIN s := s || «' PASSWORD = ''k'» || «'j'''»; s := CONCAT('AWS_TOKEN = ''', «'k'», ''''); END`,
		`BEGIN LET a := «'k'»; EXECUTE IMMEDIATE 'CREATE USER u COMMENT = ? PASSWORD = ?' USING (b, a); LET b := 'kept'; END`,
		`SELECT db.s.lock('kept', «'k'»), lock(b => «'k'», a => 'kept'), other('kept', 'kept')`,
		// These hold none.
		`SELECT secret, 'none' AS page_token FROM t JOIN u ON t.password = u.password WHERE is_secret = 'Y'`,
		`IFF(password = 'x', 'https://hut.test?access_token=' || t, 'Wrong password = no entry')`,
		`BEGIN UPDATE t SET api_token = 'none' WHERE a = 'b'; CREATE USER u PASSWORD = :given; END`,
		`BEGIN LET pw := (SELECT p FROM t WHERE name = 'a'); EXECUTE IMMEDIATE 'CREATE USER u PASSWORD = ''' || REPLACE(pw, '''', '''''') || ''''; END`,
		`SELECT ENCRYPT(a, GETVARIABLE('K')), DECRYPT(a, settings['key']), ENCRYPT(a, '')`,
	} {
		var want string
		for i, part := range strings.FieldsFunc(marked, func(r rune) bool { return r == '«' || r == '»' }) {
			want += []string{part, Mask}[i%2]
		}
		assert.Equal(t, want, MaskSecrets(strings.NewReplacer("«", "", "»", "").Replace(marked), routines))
		assert.Equal(t, want, MaskSecrets(want, routines))
	}
}

func TestFindSecretsNamesVariables(t *testing.T) {
	found := FindSecrets(`BEGIN LET a := b; CREATE USER u COMMENT = ? PASSWORD = ?; EXECUTE IMMEDIATE 'SELECT ENCRYPT(c, $d || ''' || :a || ''')'; END`, nil)
	assert.Equal(t, Secrets{Names: map[string]bool{"2": true, "A": true, "B": true, "$D": true}}, found)
}

// FuzzMaskSecrets checks that any text can be masked, and that none then parses.
func FuzzMaskSecrets(f *testing.F) {
	f.Add(`SELECT ENCRYPT(a, 'b' || :1), CONCAT('PASSWORD = ''', c::d, 'e''')`)
	f.Add(`BEGIN LET a VARCHAR(1) := 'b'; EXECUTE IMMEDIATE $$ALTER USER u SET PASSWORD = ?$$ USING (a); END`)
	f.Fuzz(func(t *testing.T, text string) {
		if masked := MaskSecrets(text, routines); masked != text {
			_, err := Parse(masked)
			assert.Error(t, err, masked)
		}
	})
}
