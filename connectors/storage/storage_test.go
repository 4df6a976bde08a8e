package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// remote is a Backend whose every file has byte(i) at offset i.
type remote struct {
	Backend
	reads atomic.Int64
	// failFrom makes reads from that offset on fail, if it is not 0.
	failFrom int64
}

func pattern(offset, length int64) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(offset + int64(i))
	}
	return data
}

func (r *remote) Read(_ context.Context, _ Location, offset, length int64) ([]byte, error) {
	r.reads.Add(1)
	if r.failFrom != 0 && offset >= r.failFrom {
		return nil, errors.New("denied")
	}
	return pattern(offset, length), nil
}

func piece(at, length int64) Piece { return Piece{At: at, From: at, Length: length} }

func openCache(t *testing.T, dir string, limit int64) *Cache {
	cache, err := OpenCache(dir, limit, true)
	require.NoError(t, err)
	return cache
}

// assemble fetches pieces of a file of 100 bytes, and checks them.
func assemble(t *testing.T, lease *Lease, store *Store, key string, pieces ...Piece) (string, error) {
	path, err := lease.Assemble(t.Context(), store, "s3://b/"+key, "", "", 100, pieces, nil)
	if err != nil {
		return "", err
	}
	data, err := os.ReadFile(path)
	for _, p := range pieces {
		if err == nil && !bytes.Equal(data[p.At:p.At+p.Length], pattern(p.From, p.Length)) {
			err = fmt.Errorf("a hole at %d", p.At)
		}
	}
	return path, err
}

func fetch(t *testing.T, cache *Cache, store *Store, key string, pieces ...Piece) string {
	t.Helper()
	lease := cache.Lease()
	defer lease.Release()
	path, err := assemble(t, lease, store, key, pieces...)
	require.NoError(t, err)
	return path
}

func TestPiecesAreFetchedOnceAndOutliveTheProcess(t *testing.T) {
	dir, r := t.TempDir(), &remote{}
	store := &Store{Backend: r}
	fetch(t, openCache(t, dir, 1000), store, "f", piece(0, 10), piece(10, 10), piece(50, 10))
	require.EqualValues(t, 2, r.reads.Swap(0), "neighbours share a request")

	cache := openCache(t, dir, 1000)
	path := fetch(t, cache, store, "f", piece(10, 10), piece(30, 10), piece(50, 10))
	require.EqualValues(t, 1, r.reads.Swap(0))
	require.EqualValues(t, 40, cache.Used())

	require.NoError(t, os.Remove(path))
	fetch(t, cache, store, "f", piece(10, 10), piece(70, 10))
	require.EqualValues(t, 20, cache.Used(), "a file that vanished starts afresh")
}

func TestAFailedOrTornFetchLeavesNoHole(t *testing.T) {
	dir, r := t.TempDir(), &remote{failFrom: 50}
	store, cache := &Store{Backend: r}, openCache(t, dir, 1000)
	lease := cache.Lease()
	_, err := assemble(t, lease, store, "f", piece(0, 10), piece(50, 10))
	require.ErrorContains(t, err, "Cannot read file 's3://b/f': denied")
	lease.Release()
	require.Zero(t, cache.Used())

	r.failFrom = 0
	path := fetch(t, cache, store, "f", piece(0, 10), piece(50, 10))
	require.NoError(t, os.Truncate(strings.TrimSuffix(path, dataSuffix)+indexSuffix, 5))
	require.Zero(t, openCache(t, dir, 1000).Used())
	require.NoFileExists(t, path)
}

func TestEvictionSparesFilesInUse(t *testing.T) {
	store, cache := &Store{Backend: &remote{}}, openCache(t, t.TempDir(), 100)
	lease := cache.Lease()
	held, err := assemble(t, lease, store, "held", piece(0, 50))
	require.NoError(t, err)
	older, newer := fetch(t, cache, store, "older", piece(0, 20)), fetch(t, cache, store, "newer", piece(0, 20))
	fetch(t, cache, store, "third", piece(0, 20))
	require.NoFileExists(t, older)
	require.FileExists(t, newer)

	_, err = assemble(t, lease, store, "large", piece(0, 60))
	require.True(t, sqlerr.CacheFull.Is(err), err)
	require.FileExists(t, held)
	lease.Release()
	fetch(t, cache, store, "large", piece(0, 60))
	require.NoFileExists(t, held)
}

func TestConcurrentLeasesNeverSeeAHole(t *testing.T) {
	const workers = 8
	cache, err := OpenCache(t.TempDir(), workers*100, false)
	require.NoError(t, err)
	store, failures := &Store{Backend: &remote{}}, make([]error, workers)
	var group sync.WaitGroup
	for w := range workers {
		group.Go(func() {
			for i := 0; i < 200 && failures[w] == nil; i++ {
				lease := cache.Lease()
				_, failures[w] = assemble(t, lease, store, fmt.Sprint((i*7+w)%30), piece(int64(i%4)*25, 25))
				lease.Release()
			}
		})
	}
	group.Wait()
	require.NoError(t, errors.Join(failures...))
	require.LessOrEqual(t, cache.Used(), int64(workers*100))
}

func TestCachedBytesStayWithTheirScope(t *testing.T) {
	cache := openCache(t, t.TempDir(), 1000)
	fetch(t, cache, &Store{Backend: &remote{}, Scope: "allowed"}, "f", piece(1, 10))
	_, err := assemble(t, cache.Lease(), &Store{Backend: &remote{failFrom: 1}, Scope: "other"}, "f", piece(1, 10))
	require.ErrorContains(t, err, "denied")
}

func TestLongRunsAreCutIntoRequests(t *testing.T) {
	require.Equal(t, []Piece{{At: 4, From: 100, Length: maxFetch}, {At: 4 + maxFetch, From: 100 + maxFetch, Length: 3}},
		requests([]Piece{{At: 4, From: 100, Length: 2}, {At: 6, From: 102, Length: maxFetch + 1}}))
}

func TestLocate(t *testing.T) {
	limited := &Store{Limits: []Limit{{Owner: "volume V", Roots: []Location{{"b", "dir/"}}}}}
	for location, want := range map[string]string{
		"s3://b/dir/x y%20": "", "S3A://b/dir/x": "",
		"s3://b/directory/x": "outside volume V", "s3://c/dir/x": "outside volume V", "/dir/x": "outside volume V",
		"s3://b/dir/../x": "'..'", "gs://b/dir/x": "Google Cloud Storage", "abfss://b/x": "Azure", "http://b/x": "not an s3://", "file://host/x": "not an s3://",
	} {
		if _, err := limited.Locate(location); want == "" {
			require.NoError(t, err, location)
		} else {
			require.ErrorContains(t, err, want, location)
		}
	}
	for _, location := range []string{"/x", "file:/x", "file:///x"} {
		_, err := (&Store{}).Locate(location)
		require.ErrorContains(t, err, "is a local file")
	}
}

func TestFolderReadsRanges(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f"), pattern(0, 10), 0o600))
	store := &Store{Backend: Folder{Path: dir}}
	data, err := store.Read(t.Context(), "file://"+dir+"/f", 3, 4)
	require.NoError(t, err)
	require.Equal(t, pattern(3, 4), data)
	for location, want := range map[string]string{dir + "/f": "shorter", dir + "/g": "does not exist", dir: "not a regular file", dir + "x/f": "outside"} {
		_, err = store.Read(t.Context(), location, 8, 4)
		require.ErrorContains(t, err, want)
	}
}

// vendor hands out a new session token after each rejection.
type vendor struct {
	endpoint   string
	rejections int
}

func (v *vendor) Authorize(context.Context, Location) (Access, error) {
	return Access{Endpoint: v.endpoint, Keys: aws.Credentials{AccessKeyID: "id", SecretAccessKey: "secret", SessionToken: fmt.Sprint("token-", v.rejections)}}, nil
}

func (v *vendor) Reject(aws.Credentials) bool {
	v.rejections++
	return true
}

func TestS3RecoversFromWhatCanPass(t *testing.T) {
	var cut atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Amz-Security-Token")
		refuse := func(status int, code string) {
			http.Error(w, fmt.Sprintf("<Error><Code>%s</Code><Message>with %s</Message></Error>", code, token), status)
		}
		switch {
		case r.URL.Path == "/b/forbidden":
			refuse(http.StatusForbidden, "AccessDenied")
		case token == "token-0":
			refuse(http.StatusBadRequest, "ExpiredToken")
		case r.URL.Path == "/far/f" && !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			refuse(http.StatusMovedPermanently, "PermanentRedirect")
		case r.URL.Path == "/b/cut" && cut.CompareAndSwap(false, true):
			w.Header().Set("Content-Length", "100")
			w.WriteHeader(http.StatusOK)
		default:
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(pattern(0, 100)))
		}
	}))
	defer server.Close()
	network, err := cloud.New(cloud.Options{})
	require.NoError(t, err)
	v := &vendor{endpoint: server.URL}
	store := &Store{Backend: NewS3(network).As(v)}
	for _, location := range []string{"s3://b/f", "s3://far/f", "s3://b/cut"} {
		data, err := store.Read(t.Context(), location, 0, 20)
		require.NoError(t, err, location)
		require.Equal(t, pattern(0, 20), data)
	}
	require.Equal(t, 1, v.rejections)

	_, err = store.Read(t.Context(), "s3://b/forbidden", 0, Whole)
	require.EqualError(t, err, "Cannot read file 's3://b/forbidden': access is denied (AccessDenied: with ****).")
	require.Equal(t, 2, v.rejections, "one renewal, and no more")
}

func TestTheOwnIdentitySignsForNoOtherStorage(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	network, err := cloud.New(cloud.Options{Identity: credentials.NewStaticCredentialsProvider("id", "secret", "")})
	require.NoError(t, err)
	store := &Store{Backend: NewS3(network).As(Fixed{Credentials: network.Credentials(cloud.Principal{}, ""), Endpoint: server.URL})}
	_, err = store.Read(t.Context(), "s3://b/f", 0, Whole)
	require.ErrorContains(t, err, "signs only for AWS")
	require.Zero(t, requests.Load())
}

func TestVariantsShareWhatWasFetched(t *testing.T) {
	dir, source := t.TempDir(), &remote{}
	store := &Store{Backend: source}
	variant := func(lease *Lease, ending string, pieces ...Piece) {
		t.Helper()
		pieces = append(pieces, Piece{At: 90, Length: 3, Data: []byte(ending)})
		path, err := lease.Assemble(t.Context(), store, "s3://b/k", "", ending, 93, pieces, nil)
		require.NoError(t, err)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, ending, string(data[90:]))
		for _, p := range pieces[:len(pieces)-1] {
			require.Equal(t, pattern(p.From, p.Length), data[p.At:p.At+p.Length])
		}
	}
	lease := openCache(t, dir, 1000).Lease()
	variant(lease, "one", piece(10, 10))
	variant(lease, "two", piece(10, 10), piece(40, 10))
	require.EqualValues(t, 2, source.reads.Load())
	lease.Release()

	cache := openCache(t, dir, 1000)
	lease = cache.Lease()
	variant(lease, "new", piece(10, 10), piece(40, 10))
	require.EqualValues(t, 2, source.reads.Load(), "variants are known after a restart")

	lease.Spoil()
	lease.Release()
	require.Zero(t, cache.Used(), "the damage may have come from a variant")
	variant(lease, "new", piece(10, 10))
	require.EqualValues(t, 3, source.reads.Load())
}

type panicking struct{ Backend }

func (panicking) Read(context.Context, Location, int64, int64) ([]byte, error) { panic("a fault") }

func TestAPanicInAFetchFailsOnlyThatFetch(t *testing.T) {
	cache := openCache(t, t.TempDir(), 1000)
	// More of them than there are slots would use up any that a panic kept.
	for range parallelFetches + 1 {
		lease := cache.Lease()
		_, err := assemble(t, lease, &Store{Backend: panicking{}}, "a", piece(0, 10))
		require.True(t, sqlerr.Internal.Is(err), err)
		lease.Release()
	}
	require.Zero(t, cache.Used())
	fetch(t, cache, &Store{Backend: &remote{}}, "a", piece(0, 10))
}
