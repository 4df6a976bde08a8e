package lakehouse_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firn-sql/firn/pkg/firn"
)

func TestLoadWhoseCommitHasAnUnknownOutcome(t *testing.T) {
	w := newWorld(t, firn.Options{})
	tap := w.tappedTable("(id INT)")
	w.exec("CREATE STAGE inbox")
	const load, rows = "COPY INTO t FROM @inbox", "SELECT LISTAGG(id) WITHIN GROUP (ORDER BY id) FROM t"

	// loadUnheard stages a file and loads it. The catalog gets no request from the commit on, and deliver sends that one late.
	loadUnheard := func(id string) (deliver func()) {
		w.exec("COPY INTO @inbox/" + id + " FROM (SELECT " + id + ")")
		var late atomic.Pointer[func()]
		tap.on("/api/catalog", func(_ int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
			if late.Load() == nil && request.Method != http.MethodPost {
				pass(reply, request)
				return
			}
			body, err := io.ReadAll(request.Body)
			assert.NoError(t, err)
			held := request.Clone(t.Context())
			held.Body = io.NopCloser(bytes.NewReader(body))
			late.CompareAndSwap(nil, new(func() { pass(httptest.NewRecorder(), held) }))
			reply.Header().Set("Retry-After", "3600")
			reply.WriteHeader(http.StatusServiceUnavailable)
		})
		w.fails(load, 4500, "unknown whether the commit succeeded")
		tap.meddle.Store(nil)
		return *late.Load()
	}

	// It was made, so the file is not loaded again.
	loadUnheard("1")()
	w.expect(load, "Copy executed with 0 files processed.")
	w.expect(rows, "1")

	// It was not made, so the file is. After that it cannot be.
	deliver := loadUnheard("2")
	w.exec(load)
	deliver()
	w.exec(load, "ALTER ICEBERG TABLE t REFRESH")
	w.expect(rows, "12")

	// It is made while the next load runs.
	deliver = loadUnheard("3")
	tap.on(commits, func(n int, reply http.ResponseWriter, request *http.Request, pass http.HandlerFunc) {
		if n == 1 {
			deliver()
		}
		pass(reply, request)
	})
	w.fails(load, 4185, "has now been made")
	w.expect(load, "Copy executed with 0 files processed.")
	w.expect(rows, "123")

	// It was made, and another engine has expired its snapshot.
	loadUnheard("4")()
	w.rival()
	w.exec("INSERT INTO rival VALUES (5)", "ALTER ICEBERG TABLE rival EXPIRE SNAPSHOTS OLDER_THAN = '2999-01-01'")
	assert.Len(t, w.operations("t"), 1)
	w.expect(load, "Copy executed with 0 files processed.")
	w.expect(rows, "12345")

	// It is refused.
	w.exec("COPY INTO @inbox/6 FROM (SELECT 6)")
	tap.on(commits, func(_ int, reply http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		reply.WriteHeader(http.StatusBadRequest)
	})
	w.fails(load, 4185, "refused")
	tap.meddle.Store(nil)
	w.exec(load)
	w.expect(rows, "123456")
	w.expect("SELECT COUNT(*) FROM INFORMATION_SCHEMA.LOAD_HISTORY", "5")
}
