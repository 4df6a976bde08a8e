// Package result holds what statements return: their rows, the store that keeps
// them by query id, and their Arrow and JSON encodings. It is internal to Firn.
package result

import (
	"math"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// StatementType is Snowflake's id for a kind of statement. Drivers choose by it
// between rows and an update count.
type StatementType int

// The statement types.
const (
	Select         StatementType = 0x1000
	Explain        StatementType = 0x2000
	Insert         StatementType = 0x3100
	Update         StatementType = 0x3200
	Delete         StatementType = 0x3300
	Merge          StatementType = 0x3400
	MultiInsert    StatementType = 0x3500
	Copy           StatementType = 0x3600
	Unload         StatementType = 0x3700
	AlterSession   StatementType = 0x4100
	Use            StatementType = 0x4300
	UseDatabase    StatementType = 0x4301
	UseSchema      StatementType = 0x4302
	UseWarehouse   StatementType = 0x4303
	Show           StatementType = 0x4400
	Describe       StatementType = 0x4500
	List           StatementType = 0x4701
	Transaction    StatementType = 0x5000
	DDL            StatementType = 0x6000
	Get            StatementType = 0x7101
	Put            StatementType = 0x7102
	Remove         StatementType = 0x7103
	Call           StatementType = 0x9000
	MultiStatement StatementType = 0xA000
)

// IsDML reports whether the statement's one row is counts of changed rows.
func (t StatementType) IsDML() bool { return t >= Insert && t <= MultiInsert }

// Result is a statement's answer. Its rows never change.
type Result struct {
	Type   StatementType
	Fields []plan.Field
	// Extra is added to the reply's data, for a statement that instructs the
	// driver, as PUT and GET do.
	Extra map[string]any

	len int64
	// The rows are in memory, or in a file, or could not be built.
	batch *column.Batch
	file  *spillFile
	err   error
	// widths is the bytes that each column's largest number needs. All chunks use
	// the same, since clients cannot join chunks of different Arrow types.
	widths []int
}

// FromRows returns a result held in memory. A value that is not of its field's
// type fails whoever reads the rows.
func FromRows(t StatementType, fields []plan.Field, rows [][]value.Value) *Result {
	r := newResult(t, fields)
	r.batch = column.NewBatch(r.types())
	for _, row := range rows {
		if r.err = r.batch.AppendRow(row); r.err != nil {
			return r
		}
	}
	r.measure(r.batch)
	return r
}

func newResult(t StatementType, fields []plan.Field) *Result {
	return &Result{Type: t, Fields: fields, widths: make([]int, len(fields))}
}

// Status returns the one row with which a statement says what it did.
func Status(t StatementType, message string) *Result {
	return FromRows(t, []plan.Field{{Name: "status", Type: types.Of(types.Varchar)}}, [][]value.Value{{message}})
}

// The columns of a DML statement's result.
const (
	Inserted    = "number of rows inserted"
	Updated     = "number of rows updated"
	Deleted     = "number of rows deleted"
	MultiJoined = "number of multi-joined rows updated"
)

// Count is one column of a DML statement's result.
type Count struct {
	Name string
	Rows int64
}

// Counts returns a DML statement's result.
func Counts(t StatementType, counts ...Count) *Result {
	fields, row := make([]plan.Field, len(counts)), make([]value.Value, len(counts))
	for i, count := range counts {
		fields[i] = plan.Field{Name: count.Name, Type: types.NumberOf(19, 0), NotNull: true}
		row[i] = value.Int(count.Rows)
	}
	return FromRows(t, fields, [][]value.Value{row})
}

// Counts returns what the function of that name was given, or nil for another kind of result.
func (r *Result) Counts() []Count {
	if !r.Type.IsDML() || r.len != 1 || r.batch == nil {
		return nil
	}
	var counts []Count
	for i, field := range r.Fields {
		if field.Type.Kind == types.Number {
			counts = append(counts, Count{field.Name, r.batch.Columns[i].Ints[0]})
		}
	}
	return counts
}

// Len returns the number of rows.
func (r *Result) Len() int64 { return r.len }

// Chunk is a run of a result's rows that is sent as one piece.
type Chunk struct {
	Rows int
	// Size is about how many bytes the rows take in memory.
	Size int
}

// Chunks lists the result's chunks. There is at least one, and only the first may be empty.
func (r *Result) Chunks() []Chunk {
	if r.file != nil {
		return r.file.chunks
	}
	return []Chunk{{r.batch.Len, r.batch.Size()}}
}

// chunk returns a chunk's rows, which it reads into scratch if they are on disk.
func (r *Result) chunk(i int, scratch *column.Batch) (*column.Batch, error) {
	if r.file != nil {
		return scratch, r.file.read(i, r.types(), scratch)
	}
	return r.batch, r.err
}

// Feed returns the rows as a source for another statement.
func (r *Result) Feed() *plan.Feed {
	return &plan.Feed{Count: r.len, Rows: func(yield func([]value.Value, error) bool) {
		row := make([]value.Value, len(r.Fields))
		for c := range r.Chunks() {
			batch, err := r.chunk(c, new(column.Batch))
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range batch.Len {
				if !yield(batch.Row(i, row), nil) {
					return
				}
			}
		}
	}}
}

// Rows returns all rows of a small result.
func (r *Result) Rows() ([][]value.Value, error) {
	rows := make([][]value.Value, 0, r.len)
	for row, err := range r.Feed().Rows {
		if err != nil {
			return nil, err
		}
		rows = append(rows, append([]value.Value(nil), row...))
	}
	return rows, nil
}

func (r *Result) types() []types.Type {
	columns := make([]types.Type, len(r.Fields))
	for i, field := range r.Fields {
		columns[i] = field.Type
	}
	return columns
}

// measure accounts for rows that join the result.
func (r *Result) measure(batch *column.Batch) {
	r.len += int64(batch.Len)
	for i := range batch.Columns {
		if v := &batch.Columns[i]; v.Type.Kind == types.Number || v.Type.IsInterval() {
			r.widths[i] = max(r.widths[i], widthOf(v))
		}
	}
}

func widthOf(v *column.Vector) int {
	var magnitude int64
	for _, n := range v.Ints {
		magnitude |= n ^ n>>63
	}
	switch {
	case v.Highs != nil:
		return 16
	case magnitude > math.MaxInt32:
		return 8
	case magnitude > math.MaxInt16:
		return 4
	case magnitude > math.MaxInt8:
		return 2
	}
	return 1
}
