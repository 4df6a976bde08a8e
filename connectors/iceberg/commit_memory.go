package iceberg

// Any engine may expire a snapshot, and with it the evidence that its commit was made. A commit
// that must be recognized after a crash therefore also adds its id to a property of the table.

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

const (
	commitsProperty = "firn.commits"
	// rememberedCommits leaves room for those of other servers that load the same table.
	rememberedCommits = 10
)

// NewCommitID returns an id for a snapshot, or for the creation of a table.
func NewCommitID() int64 { return 1 + rand.Int64N(1<<63-1) }

// Remember gives the change's snapshot an id, which Made will know even after the snapshot has expired.
func (c *Change) Remember(id int64) { c.id, c.remembered = id, true }

// Made reports whether the table has had the commit of an id.
func (m *Metadata) Made(id int64) bool {
	return m.Snapshot(id) != nil || slices.Contains(strings.Fields(m.Property(commitsProperty)), strconv.FormatInt(id, 10))
}

func (m *Metadata) remember(id int64) table.Update {
	ids := append(strings.Fields(m.Property(commitsProperty)), strconv.FormatInt(id, 10))
	return table.NewSetPropertiesUpdate(ice.Properties{commitsProperty: strings.Join(ids[max(len(ids)-rememberedCommits, 0):], " ")})
}

// Remembering returns the JSON of a draft whose table will know that it was Made by an id.
func (m *Metadata) Remembering(id int64) ([]byte, error) {
	marked, err := table.UpdateTableMetadata(m.source, []table.Update{m.remember(id)}, "")
	if err != nil {
		return nil, err
	}
	return json.Marshal(marked)
}
