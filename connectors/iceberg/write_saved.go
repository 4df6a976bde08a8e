package iceberg

import (
	ice "github.com/apache/iceberg-go"
)

// SavedSink is what it takes, besides its folder, to add a full sink's files in a later process.
type SavedSink struct {
	Hierarchical bool `json:"hierarchical,omitempty"`
	// Partitions holds, by number, each field's value in Iceberg's binary form, or nil.
	Partitions [][][]byte `json:"partitions,omitempty"`
}

// Save describes a sink of new rows that the engine has filled.
func (s *Sink) Save() (*SavedSink, error) {
	saved := &SavedSink{Hierarchical: s.Hierarchical}
	for _, values := range s.partitions {
		encoded := make([][]byte, len(values))
		for i, v := range values {
			if v == nil {
				continue
			}
			data, err := v.MarshalBinary()
			if err != nil {
				return nil, err
			}
			encoded[i] = append([]byte{}, data...)
		}
		saved.Partitions = append(saved.Partitions, encoded)
	}
	return saved, nil
}

// OpenSink returns the sink that was saved, whose files are now in folder.
func (m *Metadata) OpenSink(folder string, saved *SavedSink) (*Sink, error) {
	s, err := m.NewSink(folder, 0)
	if err != nil {
		return nil, err
	}
	s.Hierarchical = saved.Hierarchical
	for _, encoded := range saved.Partitions {
		values := make([]ice.Literal, len(encoded))
		for i, data := range encoded {
			if p := s.spec[i]; data != nil {
				if values[i], err = ice.LiteralFromBytes(p.transform.ResultType(p.source.source), data); err != nil {
					return nil, err
				}
			}
		}
		s.partitions = append(s.partitions, values)
	}
	return s, nil
}
