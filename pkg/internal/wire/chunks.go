package wire

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"github.com/gorilla/mux"

	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/sqlerr"
)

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
