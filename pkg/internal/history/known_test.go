package history

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func TestKnownMasksWholeValuesAtAnyDepth(t *testing.T) {
	var known Known
	for _, secret := range []string{"it's a\nsecret", "ice", "20481024", strings.Repeat("a$", 2*maxPieces)} {
		known.Learn("user", secret)
	}
	for text, want := range map[string]string{
		`SELECT 'it''s a\nsecret', 'it', 20481024, 120481024`: `SELECT '*', 'it', *, 120481024`,
		`EXECUTE IMMEDIATE 'CALL p(\'it\'\'s a\\nsecret\')'`:  `EXECUTE IMMEDIATE 'CALL p(\'*\')'`,
		`/* why */ call ice('ice', $$ice$$, 'dry ice')`:       `/* why */ call ice('*', $$*$$, 'dry ice')`,
		`SELECT ice FROM t WHERE a = 'ice';`:                  `SELECT ice FROM t WHERE a = 'ice';`,
		`SET x = '` + strings.Repeat("a$", 2*maxPieces) + `'`: `SET x = '*$*$'`,
	} {
		masked, _ := known.MaskStatement("another", text, nil)
		assert.Equal(t, want, strings.ReplaceAll(masked, parser.Mask, "*"))
	}
}

func TestScrubLeavesNoSecretInMemory(t *testing.T) {
	var log Log
	known := new(Known)
	log.Begin(Entry{Session: 1, Known: known, Text: "SET x = 'hush'", Err: sqlerr.Internal.New("not [hush]"), emitted: "SELECT 'hush'", Ended: time.Now()})
	known.Learn("later", "hush")
	log.Scrub(1)
	kept := log.entries[0]
	assert.Nil(t, kept.Known)
	assert.NotContains(t, kept.Text+kept.Err.Message+kept.emitted, "hush")
}
