package account

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/seal"
)

func TestASecretThatWasStoredUnsealedIsSealedAtOpen(t *testing.T) {
	const query = "SELECT ENCRYPT(a, 'hush')"
	f := newFixture(t)
	view := f.view("V")
	view.Spec = &View{Query: "SELECT ENCRYPX(a, 'hush')"}
	f.create(view)
	f.must(func(tx *Tx) error {
		tx.Exec("UPDATE firn_catalog SET body = replace(body, 'ENCRYPX', 'ENCRYPT')")
		return nil
	})
	var log strings.Builder
	stored := func(key seal.Source) string {
		var err error
		f.Account, err = Open(t.Context(), f.store, Secrets{Sealer: seal.New(key), Log: slog.New(slog.NewTextHandler(&log, nil))})
		require.NoError(t, err)
		assert.Equal(t, query, f.find("V", 0).Spec.(*View).Query)
		assert.NotContains(t, f.find("V", 0).Masked().Spec.(*View).Query, "hush")
		rows, err := readRecords(t.Context(), f.store)
		require.NoError(t, err)
		return fmt.Sprint(rows)
	}
	keyFile := filepath.Join(t.TempDir(), "key")
	assert.Contains(t, stored(seal.File(keyFile, "")), "hush")
	f.must(func(tx *Tx) error { return tx.Put(f.find("V", 0).Copy()) })
	assert.NoFileExists(t, keyFile, "no key is made unasked")
	assert.Contains(t, log.String(), "kind=VIEW name=V")
	key := seal.Ephemeral()
	assert.NotContains(t, stored(key), "hush")
	assert.NotContains(t, stored(key), "hush")
}

// A new kind of object gets its secrets sealed by tagging them. This fails if it forgets to.
func TestEveryFieldNamedLikeASecretIsSealed(t *testing.T) {
	secretLike := regexp.MustCompile(`Secret|(Token|Password|Passphrase|PrivateKey|MasterKey)$`)
	seen, sealed := map[reflect.Type]bool{}, 0
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if seen[typ] {
			return
		}
		switch seen[typ] = true; typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.Tag.Get("secret") != "" {
					sealed++
					assert.Equal(t, reflect.TypeFor[string](), field.Type, "%s.%s", typ, field.Name)
				} else {
					assert.NotRegexp(t, secretLike, field.Name, `%s needs the tag secret:"true"`, typ)
				}
				visit(field.Type)
			}
		}
	}
	for _, kind := range KindsIn("") {
		if kind.NewSpec != nil {
			visit(reflect.TypeOf(kind.NewSpec()))
		}
	}
	assert.NotZero(t, sealed)
}
