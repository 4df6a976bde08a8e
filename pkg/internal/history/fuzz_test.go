package history

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRedact checks that a password stays hidden whatever follows it.
func FuzzRedact(f *testing.F) {
	f.Add(` COMMENT = $$a$$ /* b */ TOKEN = "c`)
	f.Add(`; SELECT ENCRYPT('a', 'b\'') -- c`)
	f.Add(strings.Repeat("; SET secret = 1", fewNames))
	const password = "tr0ub4dor-and-3"
	f.Fuzz(func(t *testing.T, rest string) {
		if !strings.Contains(rest, password) {
			require.NotContains(t, Redact("CREATE USER u PASSWORD = '"+password+"' "+rest), password)
		}
	})
}
