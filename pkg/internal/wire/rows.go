package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gorilla/mux"

	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// resultData is the data of a successful query's reply. It has no sqlState: dbt takes any as a failure.
func (s *Server) resultData(c *client, r *http.Request, q *result.Query, res *result.Result, binds int) (object, error) {
	state := c.session.State()
	encoder := res.Encoder(c.style(q, res.Type, state))
	data := object{
		"queryId": q.ID, "statementTypeId": res.Type, "version": 1,
		"rowtype": encoder.Columns(), "queryResultFormat": encoder.Format, "total": res.Len(), "returned": res.Len(),
		"parameters":        c.parametersToSend(state.Parameters, q.Parameters),
		"finalDatabaseName": orNull(state.Database), "finalSchemaName": orNull(state.Schema),
		"finalWarehouseName": orNull(state.Warehouse), "finalRoleName": orNull(state.Role),
		"numberOfBinds": binds, "arrayBindSupported": res.Type == result.Insert && binds > 0,
	}
	if binds > 0 {
		data["metaDataOfBinds"] = slices.Repeat([]result.Column{describeBind(encoder.Style)}, binds)
	}
	if counts := res.Counts(); counts != nil {
		data["stats"] = dmlStats(counts)
	}
	if transfer, ok := res.Extra[TransferKey].(*Transfer); ok {
		transfer.describe(data, c, r)
	} else {
		maps.Copy(data, res.Extra)
	}
	if err := addFirstChunk(data, res, encoder); err != nil {
		return nil, err
	}
	if len(encoder.Chunks()) > 1 {
		links, err := s.chunkLinks(c, r, encoder)
		if err != nil {
			return nil, err
		}
		data["chunks"] = links
	}
	return data, nil
}

// describeBind says that a bind variable is text, which converts to any type.
func describeBind(style result.Style) result.Column {
	bind := style.Describe(types.Of(types.Varchar))
	bind.Precision, bind.Scale = new(0), new(0)
	return bind
}

func addFirstChunk(data object, res *result.Result, encoder *result.Encoder) (err error) {
	switch {
	case res.Type.IsDML() && res.Len() == 0:
		// A described DML statement has no counts, but gosnowflake reads them.
		data["rowset"] = [][]string{slices.Repeat([]string{"0"}, len(res.Fields))}
	case encoder.Format != result.Arrow:
		data["rowset"], err = jsonRows(encoder, 0)
	case res.Len() == 0:
		data["rowsetBase64"] = ""
	default:
		data["rowsetBase64"], err = encoder.Append(nil, 0)
	}
	return err
}

func jsonRows(encoder *result.Encoder, chunk int) (json.RawMessage, error) {
	rows, err := encoder.Append([]byte{'['}, chunk)
	return append(rows, ']'), err
}

func dmlStats(counts []result.Count) map[string]int64 {
	stats := map[string]int64{"numRowsInserted": 0, "numRowsUpdated": 0, "numRowsDeleted": 0, "numDmlDuplicates": 0}
	for _, count := range counts {
		switch {
		case strings.HasPrefix(count.Name, result.Inserted):
			stats["numRowsInserted"] += count.Rows
		case count.Name == result.Updated:
			stats["numRowsUpdated"] += count.Rows
		case count.Name == result.Deleted:
			stats["numRowsDeleted"] += count.Rows
		case count.Name == result.MultiJoined:
			stats["numDmlDuplicates"] += count.Rows
		}
	}
	return stats
}

// chunkInfo describes a chunk, or a partition of the SQL API. Sizes are estimates.
type chunkInfo struct {
	URL              string `json:"url,omitempty"`
	RowCount         int    `json:"rowCount"`
	UncompressedSize int    `json:"uncompressedSize"`
	CompressedSize   int    `json:"compressedSize"`
}

func describeChunks(encoder *result.Encoder) []chunkInfo {
	var infos []chunkInfo
	for _, chunk := range encoder.Chunks() {
		infos = append(infos, chunkInfo{RowCount: chunk.Rows, UncompressedSize: chunk.Size, CompressedSize: chunk.Size})
	}
	return infos
}

// chunkLinks lists the chunks after the first. Clients fetch them with no token,
// so the URL is the secret.
func (s *Server) chunkLinks(c *client, r *http.Request, encoder *result.Encoder) ([]chunkInfo, error) {
	key, err := s.config.Results.Link(encoder)
	if err != nil {
		return nil, err
	}
	infos := describeChunks(encoder)
	var encoded []byte
	for i := 1; i < len(infos); i++ {
		infos[i].URL = fmt.Sprintf("%s/results/%s/%d", origin(r), key, i)
		// JDBC parses JSON into a buffer of the announced size.
		if c.driver == "JDBC" && encoder.Format == result.JSON {
			if encoded, err = encoder.Append(encoded[:0], i); err != nil {
				return nil, err
			}
			infos[i].UncompressedSize = len(encoded)
		}
	}
	return infos[1:], nil
}

var chunkBuffers = sync.Pool{New: func() any { return new([]byte) }}

// chunk serves one chunk. Any failure is a 404, the one status that no driver retries.
func (s *Server) chunk(w http.ResponseWriter, r *http.Request) {
	defer s.work.startDownload()()
	buffer := chunkBuffers.Get().(*[]byte)
	defer chunkBuffers.Put(buffer)
	encoded, err := contained(s, func() ([]byte, error) {
		encoder, err := s.config.Results.Linked(mux.Vars(r)["key"])
		if err != nil {
			return nil, err
		}
		i, err := chunkIndex(mux.Vars(r)["chunk"], encoder)
		if err != nil {
			return nil, err
		}
		return encoder.Append((*buffer)[:0], i)
	})
	if err != nil {
		s.writeJSON(w, http.StatusNotFound, failed(err, ""))
		return
	}
	*buffer = encoded
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	if _, err := w.Write(encoded); err != nil {
		s.config.Log.Debug("cannot send a chunk", "error", err)
	}
}

func chunkIndex(text string, encoder *result.Encoder) (int, error) {
	i, err := strconv.Atoi(text)
	if count := len(encoder.Chunks()); err != nil || i < 0 || i >= count {
		return 0, sqlerr.RequestInvalid.New("The result has no partition '%s': it has %d, counted from 0.", text, count)
	}
	return i, nil
}
