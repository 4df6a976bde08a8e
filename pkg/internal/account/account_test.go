package account

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/internal/engine"
	"github.com/firn-sql/firn/sql/duckdb"
	"github.com/firn-sql/firn/sql/sqlerr"
)

func TestAnEmptyDirectoryBecomesItsOwnersAlone(t *testing.T) {
	path := t.TempDir()
	for _, want := range []os.FileMode{0o700, 0o755} {
		require.NoError(t, os.Chmod(path, 0o755))
		dir, err := OpenDirectory(path)
		require.NoError(t, err)
		require.NoError(t, dir.Close())
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), "one that is in use keeps what its operator chose")
	}
}

// fixture is an account with the schema D.S.
type fixture struct {
	*Account
	t      testing.TB
	schema *Object
}

func newFixture(t testing.TB) *fixture {
	store, err := engine.Open(engine.Config{File: filepath.Join(t.TempDir(), "account.duckdb")})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	account, err := Open(t.Context(), store, Secrets{})
	require.NoError(t, err)
	f := &fixture{Account: account, t: t}
	database := f.create(&Object{Kind: DatabaseKind, Name: "D"})
	f.schema = f.create(&Object{Kind: SchemaKind, Parent: database.ID, Name: "S"})
	return f
}

func (f *fixture) must(change func(*Tx) error) { require.NoError(f.t, f.Update(f.t.Context(), change)) }

func (f *fixture) create(object *Object) *Object {
	f.must(func(tx *Tx) error { return tx.Create(object) })
	return object
}

func (f *fixture) view(name string) *Object {
	return &Object{Kind: ViewKind, Parent: f.schema.ID, Name: name, Spec: &View{Query: "SELECT 'it''s'"}}
}

func (f *fixture) find(name string, session int64) *Object {
	return f.Catalog().Find(f.schema.ID, ViewKind, name, session)
}

// reopen reads the stored catalog, as a restart does.
func (f *fixture) reopen() {
	var err error
	f.Account, err = Open(f.t.Context(), f.store, Secrets{})
	require.NoError(f.t, err)
}

func TestACatalogNeverChanges(t *testing.T) {
	f := newFixture(t)
	view := f.create(f.view("V"))
	before := f.Catalog()
	f.must(func(tx *Tx) error {
		tx.Drop(view)
		return tx.Create(f.view("W"))
	})
	assert.Equal(t, []*Object{view}, before.List(f.schema.ID, ViewKind, 0))
	assert.Nil(t, f.find("V", 0))
}

func TestAFailedChangeLeavesNothing(t *testing.T) {
	for name, fail := range map[string]func(*Tx) error{
		"in Go":         func(*Tx) error { return errors.New("refused") },
		"in the engine": func(tx *Tx) error { tx.Exec("SELECT 1 FROM absent"); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			require.Error(t, f.Update(t.Context(), func(tx *Tx) error {
				tx.Exec("CREATE TABLE side (n INT)")
				tx.OnCommit(func() { t.Error("OnCommit ran") })
				require.NoError(t, tx.Create(f.view("V")))
				return fail(tx)
			}))
			assert.Nil(t, f.find("V", 0))
			f.reopen()
			assert.Nil(t, f.find("V", 0))
			_, err := f.store.Exec(t.Context(), &duckdb.Statement{SQL: "CREATE TABLE side (n INT)"})
			assert.NoError(t, err, "the engine's DDL must have been undone")
		})
	}
}

func TestReopeningKeepsAllButTemporaryObjects(t *testing.T) {
	f := newFixture(t)
	kept := f.view("it's \"odd\"\x00")
	kept.SetOption("SECURE", "true")
	f.create(kept)
	temporary := f.view("T")
	temporary.Session = 7
	f.create(temporary)

	f.reopen()
	assert.Equal(t, kept, f.find(kept.Name, 0))
	assert.Nil(t, f.Catalog().Get(temporary.ID))
	assert.Greater(t, f.NewID(), temporary.ID, "an ID must never be given twice")
}

func TestATemporaryObjectHidesAPermanentOneFromItsSession(t *testing.T) {
	f := newFixture(t)
	permanent, temporary := f.create(f.view("V")), f.view("V")
	temporary.Session = 7
	f.create(temporary)
	assert.Same(t, temporary, f.find("V", 7))
	assert.Same(t, permanent, f.find("V", 8))
}

func TestADroppedObjectIsKeptForItsRetention(t *testing.T) {
	f := newFixture(t)
	view := f.create(f.view("V"))
	f.must(func(tx *Tx) error { tx.Drop(f.schema); return nil })
	assert.Empty(t, f.Catalog().All(ViewKind))

	require.NoError(t, f.PurgeExpired(t.Context(), time.Now().Add(23*time.Hour)))
	assert.NotNil(t, f.Catalog().Get(view.ID))
	require.NoError(t, f.PurgeExpired(t.Context(), time.Now().Add(25*time.Hour)))
	f.reopen()
	assert.Nil(t, f.Catalog().Get(view.ID))
	assert.Nil(t, f.Catalog().Get(f.schema.ID))
}

func TestOneOfManyRivalsGetsAName(t *testing.T) {
	f := newFixture(t)
	errs := make([]error, 8)
	var rivals sync.WaitGroup
	for i := range errs {
		rivals.Go(func() { errs[i] = f.Update(t.Context(), func(tx *Tx) error { return tx.Create(f.view("V")) }) })
	}
	rivals.Wait()
	refused := 0
	for _, err := range errs {
		if sqlerr.AlreadyExists.Is(err) {
			refused++
		}
	}
	assert.Equal(t, len(errs)-1, refused)
	assert.Len(t, f.Catalog().All(ViewKind), 1)
}

func TestADirectoryHasOneUserAndAKnownFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	first, err := OpenDirectory(path)
	require.NoError(t, err)
	_, err = OpenDirectory(path)
	assert.ErrorContains(t, err, "in use by another Firn process")
	require.NoError(t, first.Close())

	for text, message := range map[string]string{fmt.Sprint(FormatVersion + 1): "use a newer Firn", "ext4": "does not hold a format version"} {
		require.NoError(t, os.WriteFile(filepath.Join(path, "FORMAT"), []byte(text), 0o600))
		_, err = OpenDirectory(path)
		assert.ErrorContains(t, err, message)
	}
}

func BenchmarkUpdate(b *testing.B) {
	for _, size := range []int{10, 10000} {
		b.Run(fmt.Sprint(size, " objects"), func(b *testing.B) {
			f := newFixture(b)
			f.must(func(tx *Tx) (err error) {
				for i := 0; i < size && err == nil; i++ {
					err = tx.Create(f.view(fmt.Sprint("V", i)))
				}
				return err
			})
			for b.Loop() {
				f.must(func(tx *Tx) error { return tx.Put(f.find("V5", 0).Copy()) })
			}
		})
	}
}
