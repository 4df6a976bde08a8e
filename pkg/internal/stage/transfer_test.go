package stage

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALinkGivesOnlyWhatItsStatementDid(t *testing.T) {
	store, err := OpenStore(t.TempDir())
	require.NoError(t, err)
	area := store.Of(1)
	status := func(method, token, name string, body io.Reader) int {
		request, reply := httptest.NewRequest(method, "/", body), httptest.NewRecorder()
		request.URL.Path = token + "/" + name
		store.ServeHTTP(reply, request)
		return reply.Code
	}
	require.NoError(t, area.(folder).write("other/a", strings.NewReader("kept"), true))
	up, down := store.GrantUpload(Location{Area: area, Path: "in"}, true), store.GrantDownload(Location{Area: area, Path: "in/"})
	elsewhere, err := OpenStore(t.TempDir())
	require.NoError(t, err)

	assert.Equal(t, http.StatusOK, status(http.MethodPut, up, "a", strings.NewReader("x")))
	assert.Equal(t, http.StatusOK, status(http.MethodGet, down, "in/a", nil))
	assert.Equal(t, http.StatusUnprocessableEntity, status(http.MethodPut, up, "../other/a", nil))
	assert.Equal(t, http.StatusNotFound, status(http.MethodGet, up, "a", nil))
	assert.Equal(t, http.StatusGone, status(http.MethodPut, down, "in/a", nil))
	assert.Equal(t, http.StatusGone, status(http.MethodGet, down, "other/a", nil))
	assert.Equal(t, http.StatusGone, status(http.MethodGet, elsewhere.GrantDownload(Location{Area: area}), "in/a", nil))
	assert.NotEqual(t, http.StatusOK, status(http.MethodPut, up, "a", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("broke off")))))

	files, err := area.List(t.Context(), "")
	require.NoError(t, err)
	require.Len(t, files, 2)
	assert.Equal(t, File{Path: "in/a", Size: 1, MD5: "9dd4e461268c8034f5c8564e155c67a6", Modified: files[0].Modified}, files[0])
}
