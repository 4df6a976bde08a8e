package endurance

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
	"github.com/firn-sql/firn/pkg/firntest"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// A fault answers in place of the lake. The lake gets the request only if the fault calls forward.
type fault func(w http.ResponseWriter, r *http.Request, forward forwarder)

type forwarder func() *httptest.ResponseRecorder

// afterwards lets the lake carry out the request, and then loses its reply.
func afterwards(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, forward forwarder) {
		forward()
		f(w, r, nil)
	}
}

// relay sends a reply on as it is.
func relay(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may be gone
}

func status(code int, retryAfter string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ forwarder) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
	}
}

// halfBody breaks the connection after half of the reply, at once or when the client gives up.
func halfBody(chunked, stall bool) fault {
	return func(w http.ResponseWriter, r *http.Request, forward forwarder) {
		reply := forward()
		maps.Copy(w.Header(), reply.Header())
		if w.Header().Set("Content-Length", strconv.Itoa(reply.Body.Len())); chunked {
			w.Header().Del("Content-Length")
		}
		w.WriteHeader(reply.Code)
		_, err := w.Write(reply.Body.Next(reply.Body.Len() / 2))
		if err == nil && http.NewResponseController(w).Flush() == nil && stall && reply.Body.Len() > 0 {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

func silence(_ http.ResponseWriter, r *http.Request, _ forwarder) {
	// The server notices that its client has gone only once it has read the request.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func reset(w http.ResponseWriter, _ *http.Request, _ forwarder) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()) // the client sees a broken connection either way
	}
}

var faults = map[string]fault{
	"429": status(http.StatusTooManyRequests, ""), "500": status(http.StatusInternalServerError, ""),
	"503": status(http.StatusServiceUnavailable, "1"), "reset": reset, "silence": silence,
	"short body": halfBody(false, false), "short chunked body": halfBody(true, false), "stalled body": halfBody(false, true),
}

// proxied is a server whose calls to its catalog, to STS and to storage all pass through a proxy.
type proxied struct {
	server                    *firn.Server
	url, endpoint, catalogURI string
	lake                      lake
	// choose returns the fault for a request to a service, or nil.
	choose atomic.Pointer[func(service string) fault]
}

func startProxied(t *testing.T, stallTimeout time.Duration) *proxied {
	return startProxiedWith(t, firn.Options{StallTimeout: stallTimeout})
}

func startProxiedWith(t *testing.T, options firn.Options) *proxied {
	p := &proxied{}
	p.inject(func(string) fault { return nil })
	var target *url.URL
	forward := &httputil.ReverseProxy{
		Transport:    web.Transport,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // It is signed, and the lake vends it as the address of storage.
		},
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := (*p.choose.Load())(serviceOf(r)); f != nil {
			f(w, r, func() *httptest.ResponseRecorder {
				reply := httptest.NewRecorder()
				forward.ServeHTTP(reply, r)
				return reply
			})
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	address := "http://" + front.Listener.Addr().String()
	options.Lake, options.AWSEndpoint = true, address
	server := firntest.Start(t, options)
	p.server = server
	p.url, p.endpoint, p.catalogURI, p.lake = server.URL(), address, address+"/api/catalog", lake(server.LakeURL())
	target, err := url.Parse(server.LakeURL())
	require.NoError(t, err)
	front.Start()
	p.lake.stock(t, "deletes")
	return p
}

func (p *proxied) inject(choose func(service string) fault) { p.choose.Store(&choose) }

var services = []string{"catalog", "oauth", "s3", "sts"}

func serviceOf(r *http.Request) string {
	switch {
	case strings.HasSuffix(r.URL.Path, "/oauth/tokens"):
		return "oauth"
	case strings.HasPrefix(r.URL.Path, "/api/"):
		return "catalog"
	case strings.Contains(r.Header.Get("Authorization"), "/sts/"):
		return "sts"
	}
	return "s3"
}

func TestOneFaultOfEachServiceIsRetried(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	for name, f := range faults {
		// These mostly wait, so they need not be held to the number of cores.
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				p := startProxied(t, 2*time.Second)
				var mu sync.Mutex
				arrivals := map[string][]time.Time{}
				p.inject(func(service string) fault {
					mu.Lock()
					defer mu.Unlock()
					if arrivals[service] = append(arrivals[service], time.Now()); len(arrivals[service]) == 1 {
						return f
					}
					return nil
				})
				s := login(t, p.url)
				s.run(append(mount("vended", p.catalogURI), mountFiles("assumed")...)...)
				s.expect(summary("vended"), summaryAt(t, "main"))
				s.expect(summary("assumed"), summaryAt(t, "main"))

				mu.Lock()
				defer mu.Unlock()
				require.Equal(t, services, slices.Sorted(maps.Keys(arrivals)))
				for service, times := range arrivals {
					assert.True(t, name != "503" || times[1].Sub(times[0]) >= time.Second, "%s was not given its Retry-After", service)
				}
			})
		})
	}
	all.Wait()
}

func TestRetriesAreBounded(t *testing.T) {
	t.Parallel()
	p := startProxied(t, 0)
	s := login(t, p.url)
	for i, service := range services {
		for retryAfter, wantTries := range map[string]int64{"": 4, "3600": 1} {
			var tries atomic.Int64
			p.inject(func(asked string) fault {
				if asked != service {
					return nil
				}
				tries.Add(1)
				return status(http.StatusServiceUnavailable, retryAfter)
			})
			name := fmt.Sprint("t", i, "_", wantTries)
			_, err := s.try(append(mount(name, p.catalogURI), mountFiles(name+"_files")...)...)
			require.ErrorContains(t, err, "Unavailable", service)
			require.Equal(t, wantTries, tries.Load(), service)
		}
	}
}

func TestFaultsOnThirtyPercentOfRequests(t *testing.T) {
	t.Parallel()
	const workers, tablesEach = 12, 3
	p, want, kinds := startProxied(t, time.Second), summaryAt(t, "main"), slices.Collect(maps.Values(faults))
	var requests, injected, answered atomic.Int64
	p.inject(func(string) fault {
		if requests.Add(1); rand.Float64() >= 0.3 {
			return nil
		}
		injected.Add(1)
		return kinds[rand.N(len(kinds))]
	})
	read := func(s *session, table int) error {
		name := fmt.Sprint("t", table)
		statements := mountFiles(name)
		if table%2 == 0 {
			statements = append(mount(name, p.catalogURI), "ALTER ICEBERG TABLE "+name+" REFRESH")
		}
		if _, err := s.try(statements...); err != nil {
			return err
		}
		return s.check(summary(name), want)
	}
	clearErrors := []string{sqlerr.CatalogAccess.String(), sqlerr.StorageAccess.String(), sqlerr.OAuthFailed.String()}
	var all sync.WaitGroup
	for worker := range workers {
		s := login(t, p.url)
		all.Go(func() {
			for i := range tablesEach {
				var r refusal
				if err := read(s, worker*tablesEach+i); err == nil {
					answered.Add(1)
				} else if assert.ErrorAs(t, err, &r) {
					assert.Contains(t, clearErrors, r.code, err)
				}
			}
		})
	}
	all.Wait()
	t.Logf("%d of %d requests met a fault; %d of %d tables were read", injected.Load(), requests.Load(), answered.Load(), workers*tablesEach)
	assert.Greater(t, answered.Load(), int64(workers*tablesEach/4))

	// Nothing that a fault left in the cache may show once the faults stop.
	p.inject(func(string) fault { return nil })
	s := login(t, p.url)
	for table := range workers * tablesEach {
		require.NoError(t, read(s, table))
	}
}

func TestDeadCatalogDelaysNoOthersRefresh(t *testing.T) {
	t.Parallel()
	// No call to the dead catalog ends within the test.
	p := startProxied(t, time.Hour)
	s := login(t, p.url)
	s.run(append(mount("dead", p.catalogURI), mount("alive", ownCatalog)...)...)
	const tables, refreshSlots = 20, 8
	for i := range tables {
		s.run(fmt.Sprintf("CREATE ICEBERG TABLE dead%d CATALOG = dead CATALOG_TABLE_NAME = 'deletes' AUTO_REFRESH = TRUE", i))
	}
	var stuck atomic.Int64
	p.inject(func(service string) fault {
		if service != "catalog" {
			return nil
		}
		stuck.Add(1)
		return silence
	})
	eventually(t, func() error {
		if stuck.Load() < refreshSlots {
			return errors.New("the dead catalog is not being polled")
		}
		return nil
	})
	s.run("ALTER ICEBERG TABLE alive SET AUTO_REFRESH = TRUE")
	p.lake.must(t, "POST "+namespace+"/demo/tables/deletes", moveTo(t, p.lake, olderRef))
	eventually(t, func() error { return s.check(summary("alive"), summaryAt(t, olderRef)) })
}
