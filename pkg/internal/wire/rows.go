package wire

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/result"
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
