package iceberg

// The engine writes the pages of a data file, under names of its own. This file gives
// them the table's schema. As a rule that takes only a new footer; the engine has no
// fixed-length binary and no variant of Iceberg's form, so a table with those has its pages recoded.

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	ice "github.com/apache/iceberg-go"

	"github.com/firn-sql/firn/connectors/pages"
	"github.com/firn-sql/firn/sql/types"
)

// fileSchema is the Parquet schema that the Iceberg spec gives a table's files.
type fileSchema struct {
	*schema.Schema
	// leaves has the field of each leaf column, or nil for a part of a variant.
	leaves []*field
	recode bool
}

func (m *Metadata) fileSchema(lineage bool) (s *fileSchema, err error) {
	s, fields := &fileSchema{}, m.columns
	if lineage {
		fields = slices.Concat(fields, lineageFields)
	}
	return s, guard(func() error {
		s.Schema = schema.NewSchema(schema.MustGroup(schema.NewGroupNode("table", parquet.Repetitions.Required, s.nodes(fields), noID)))
		return nil
	})
}

func (s *fileSchema) nodes(fields []*field) (nodes schema.FieldList) {
	for _, f := range fields {
		if f.typ.Kind != types.Null {
			nodes = append(nodes, s.node(f))
		}
	}
	return nodes
}

func (s *fileSchema) node(f *field) schema.Node {
	name, id, repetition := avroName(f.name), int32(f.id), parquet.Repetitions.Optional
	if f.required {
		repetition = parquet.Repetitions.Required
	}
	group := func(logical schema.LogicalType, members ...schema.Node) schema.Node {
		return schema.MustGroup(schema.NewGroupNodeLogical(name, repetition, members, logical, id))
	}
	repeated := func(name string) schema.Node {
		return schema.MustGroup(schema.NewGroupNode(name, parquet.Repetitions.Repeated, s.nodes(f.children), noID))
	}
	switch f.typ.Kind {
	case types.Object:
		return group(nil, s.nodes(f.children)...)
	case types.Array:
		return group(schema.NewListLogicalType(), repeated("list"))
	case types.Map:
		return group(schema.MapLogicalType{}, repeated("key_value"))
	case types.Variant:
		s.leaves, s.recode = append(s.leaves, nil, nil), true
		return group(schema.VariantLogicalType{},
			schema.NewByteArrayNode("metadata", parquet.Repetitions.Required, noID), schema.NewByteArrayNode("value", parquet.Repetitions.Required, noID))
	}
	_, fixed := f.source.(ice.FixedType)
	s.leaves, s.recode = append(s.leaves, f), s.recode || fixed
	logical, physical, length := f.parquetType()
	return schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, id))
}

func (f *field) parquetType() (logical schema.LogicalType, physical parquet.Type, length int) {
	stored := parquet.Types
	switch f.source.(type) {
	case ice.BooleanType:
		return nil, stored.Boolean, 0
	case ice.Int32Type:
		return nil, stored.Int32, 0
	case ice.Int64Type:
		return nil, stored.Int64, 0
	case ice.Float32Type:
		return nil, stored.Float, 0
	case ice.Float64Type:
		return nil, stored.Double, 0
	case ice.DateType:
		return schema.DateLogicalType{}, stored.Int32, 0
	case ice.TimeType:
		return schema.NewTimeLogicalType(false, schema.TimeUnitMicros), stored.Int64, 0
	case ice.StringType:
		return schema.StringLogicalType{}, stored.ByteArray, 0
	case ice.BinaryType:
		return nil, stored.ByteArray, 0
	case ice.UUIDType:
		return schema.UUIDLogicalType{}, stored.FixedLenByteArray, 16
	case ice.FixedType:
		return nil, stored.FixedLenByteArray, f.typ.Length
	case ice.DecimalType:
		if logical = schema.NewDecimalLogicalType(int32(f.typ.Precision), int32(f.typ.Scale)); f.typ.Precision <= 9 {
			return logical, stored.Int32, 0
		} else if f.typ.Precision <= 18 {
			return logical, stored.Int64, 0
		}
		return logical, stored.FixedLenByteArray, 16
	}
	unit := schema.TimeUnitMicros
	if f.typ.Scale == types.MaxTimeScale {
		unit = schema.TimeUnitNanos
	}
	return schema.NewTimestampLogicalType(f.typ.Kind == types.TimestampLTZ, unit), stored.Int64, 0
}

// avroName escapes a name as Iceberg's Java library does, since some readers take a dot in one for a path.
func avroName(name string) string {
	var escaped strings.Builder
	for i, r := range name {
		switch digit := '0' <= r && r <= '9'; {
		case digit && i == 0:
			escaped.WriteString("_" + string(r))
		case digit || r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z':
			escaped.WriteRune(r)
		default:
			fmt.Fprintf(&escaped, "_x%X", r)
		}
	}
	return escaped.String()
}

// footerOf returns the footer of a whole file, and where it starts.
func footerOf(data []byte) (*metadata.FileMetaData, int, error) {
	end := len(data) - trailerSize
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	footer, err := metadata.NewFileMetaData(data[start:end], nil)
	return footer, start, err
}

// conform returns a file that the engine wrote as one of this schema.
func (s *fileSchema) conform(ctx context.Context, data []byte, footer *metadata.FileMetaData, start int) ([]byte, error) {
	elements, written := schema.ToThrift(s.Root()), footer.FileMetaData.Schema
	if len(elements) != len(written) {
		return nil, errors.New("the engine wrote other columns than the table has")
	} else if s.recode {
		recoded, err := s.recoded(data)
		if err != nil {
			return nil, err
		}
		return withChecksums(ctx, recoded)
	}
	for i, element := range elements {
		if element.GetType() != written[i].GetType() || element.GetNumChildren() != written[i].GetNumChildren() {
			return nil, fmt.Errorf("the engine wrote column %s in another form than the table has", element.Name)
		}
		// The pages' levels follow what the engine took to be optional.
		element.RepetitionType = written[i].RepetitionType
	}
	footer.FileMetaData.Schema = elements
	for _, group := range footer.RowGroups {
		for leaf, chunk := range group.Columns {
			chunk.MetaData.PathInSchema = s.Column(leaf).ColumnPath()
		}
	}
	return finish(ctx, data[:start], footer)
}

// finish makes a file of some pages, to which it adds checksums, and their footer.
func finish(ctx context.Context, data []byte, footer *metadata.FileMetaData) ([]byte, error) {
	data, err := pages.Stamp(data, footer)
	if err != nil {
		return nil, err
	}
	ending, err := footer.Serialize(ctx)
	return append(binary.LittleEndian.AppendUint32(append(data, ending...), uint32(len(ending))), magic...), err
}

// withChecksums is finish for a whole file.
func withChecksums(ctx context.Context, data []byte) ([]byte, error) {
	footer, start, err := footerOf(data)
	if err != nil {
		return nil, err
	}
	return finish(ctx, data[:start], footer)
}
