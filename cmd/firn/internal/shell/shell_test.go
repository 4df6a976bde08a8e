package shell

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	replies := map[string]string{
		`/session/v1/login-request `:                      `{"success": true, "data": {"token": "old", "masterToken": "master"}}`,
		`/queries/v1/query-request Snowflake Token="old"`: `{"success": false, "code": "390112"}`,
		`/session/token-request Snowflake Token="master"`: `{"success": true, "data": {"sessionToken": "new"}}`,
		`/queries/v1/query-request Snowflake Token="new"`: `{"success": true, "data": {"rowtype": [{"name": "N"}], "rowset": [["1"]]}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode(json.RawMessage(replies[r.URL.Path+" "+r.Header.Get("Authorization")])))
	}))
	defer server.Close()

	var out strings.Builder
	s, err := Open(t.Context(), Login{URL: server.URL, HTTP: server.Client()}, CSV, &out, &out)
	require.NoError(t, err)
	require.NoError(t, s.Run(t.Context(), "", "SELECT 1 AS n"))
	assert.Equal(t, "N\n1\n", out.String())
}

func TestATableAlignsWideAndTallCells(t *testing.T) {
	var out strings.Builder
	p := Table.printer(&out, screen{}, []column{{"PEAK", "text"}, {"M", "fixed"}})
	require.NoError(t, p.row(row{new("富士山"), new("3776")}))
	require.NoError(t, p.row(row{new("a\tb\nc"), new("9")}))
	require.NoError(t, p.end())
	assert.Equal(t, `
┌────────┬──────┐
│ PEAK   │    M │
├────────┼──────┤
│ 富士山 │ 3776 │
│ a\tb   │    9 │
│ c      │      │
└────────┴──────┘
`, "\n"+out.String())
}

func TestTheCursorStepsOverWholeCharacters(t *testing.T) {
	b := buffer{}
	b.insert("a\ne\u0301🇨🇭")
	for _, want := range []string{"a\ne\u0301", "a\n", "a", "", ""} {
		b.replace(b.left(), "")
		assert.Equal(t, want, b.text)
	}
}

func TestTheTablesOfUnfinishedSQL(t *testing.T) {
	const text = `select o. from lake.sales.orders join "hut list" AS h on true join rates r where`
	assert.Equal(t, []string{"lake.sales.orders", `"hut list"`, "rates"}, tablesIn(text, ""))
	assert.Equal(t, []string{`"hut list"`}, tablesIn(text, "H"))
	assert.Empty(t, tablesIn(text, "o"))
}

func TestOnlyAPutSendsAFile(t *testing.T) {
	_, err := (&client{}).move(t.Context(), "SELECT 'file://shell_test.go'", transfer{Command: "UPLOAD"})
	assert.ErrorContains(t, err, "only for a PUT or a GET")
}

func TestTheTypedName(t *testing.T) {
	for text, want := range map[string][]string{
		`select "a b" from s.t`: {"s.", "t"}, `from d."odd ""s"."un do`: {`d."odd ""s".`, `"un do`}, "(\nsystem$w": {"", "system$w"}, `"x" + `: {"", ""},
	} {
		assert.Equal(t, want, typedName.FindStringSubmatch(text)[1:], text)
	}
}
