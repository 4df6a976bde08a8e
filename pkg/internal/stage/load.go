package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firn-sql/firn/pkg/internal/column"
	"github.com/firn-sql/firn/sql/ast"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Load turns files into rows for a table.
type Load struct {
	Source
	// Settings are the session's with the format's.
	Settings *value.Settings
	Started  time.Time

	// Columns are those of Table that take values. The ID of each is its place in the table, from 1.
	Table   string
	Columns []plan.TableColumn
	// Int32 holds the IDs of the columns that have only 32 bits.
	Int32 []int
	// A record's fields go to the columns in order, unless one of these is set.
	Match     *Match
	Transform *Transform

	Policy Policy
	// Truncate cuts text to its column's length.
	Truncate bool
	// OnFault, if set, is told of each row that does not load.
	OnFault func(*Fault) error

	// Reports has one for each file, once all rows have been read.
	Reports []*Report
}

// Types returns those of the columns.
func (l *Load) Types() []types.Type {
	list := make([]types.Type, len(l.Columns))
	for i, c := range l.Columns {
		list[i] = c.Type
	}
	return list
}

// Feed returns Batches for the engine.
func (l *Load) Feed(ctx context.Context) *plan.Feed {
	return &plan.Feed{Count: l.estimate(), Packed: l.Batches(ctx, column.MaxFeedRows)}
}

// Batches returns the rows that load, at most size at a time.
func (l *Load) Batches(ctx context.Context, size int) column.Batches {
	return func(yield func(*column.Batch, error) bool) {
		l.Reports = nil
		for _, file := range l.Files {
			report, err := l.loadFile(ctx, file, size, func(b *column.Batch) bool { return yield(b, nil) })
			if err != nil {
				if !errors.Is(err, errEnough) {
					yield(nil, err)
				}
				return
			}
			l.Reports = append(l.Reports, report)
		}
	}
}

func (l *Load) loadFile(ctx context.Context, file File, size int, emit func(*column.Batch) bool) (*Report, error) {
	// Reading a file twice takes no memory, where holding its rows back would.
	if l.Policy.maySkip() {
		report, err := l.read(ctx, file, size, func(*column.Batch) bool { return true })
		if err != nil {
			return nil, err
		}
		if l.Policy.skips(report) {
			report.Loaded = 0
			return report, nil
		}
	}
	return l.read(ctx, file, size, emit)
}

// pass is one reading of a file.
type pass struct {
	*Load
	*Report
	emit  func(*column.Batch) bool
	size  int
	batch *column.Batch
	// held is about how many bytes the batch holds.
	held int
}

// shaper makes rows of one file's records.
type shaper interface {
	begin(reader) error
	add(*record) error
	// finish adds any rows that were held back.
	finish() error
}

func (l *Load) read(ctx context.Context, file File, size int, emit func(*column.Batch) bool) (*Report, error) {
	p := &pass{Load: l, Report: &Report{File: file}, emit: emit, size: size, batch: column.NewBatch(l.Types())}
	var s shaper
	switch {
	case l.Transform != nil:
		s = &transformer{pass: p}
	case l.Format.Type() == CSV:
		s = &fieldMapper{pass: p}
	default:
		s = &documentMapper{pass: p}
	}
	fault, err := l.each(ctx, file, s.begin, s.add)
	if err == nil {
		err = s.finish()
	}
	if err == nil && fault != nil {
		p.Parsed++
		err = p.count(fault)
	}
	if err == nil {
		err = p.flush()
	}
	return p.Report, err
}

// maxHeld keeps a batch of wide rows small.
const maxHeld = 32 << 20

// accept ends a row, whose values have all been added, from a record of about so many bytes.
func (p *pass) accept(bytes int) error {
	p.Parsed++
	p.Loaded++
	p.batch.Len++
	if p.held += bytes; p.batch.Len < p.size && p.held < maxHeld {
		return nil
	}
	return p.flush()
}

func (p *pass) flush() error {
	if p.batch.Len == 0 {
		return nil
	}
	full := p.batch
	p.batch, p.held = full.Successor(), 0
	if !p.emit(full) {
		return errEnough
	}
	return nil
}

// reject ends a row that does not load. The flaw's column is one of the table's.
func (p *pass) reject(r *record, w *flaw) error {
	if !isDataError(w.err) {
		return w.err
	}
	p.batch.DropPartialRow()
	p.Parsed++
	return p.count(r.fault(p.Name(p.File), w, p.columnName(w.column)))
}

func (p *pass) count(fault *Fault) error {
	if p.Policy.Abort {
		err := fault.Err()
		err.Message += "\n  To go on loading after an error, set the ON_ERROR option to 'SKIP_FILE' or 'CONTINUE'."
		return err
	}
	if p.Errors++; p.First == nil {
		p.First = fault
	}
	if p.OnFault != nil {
		return p.OnFault(fault)
	}
	return nil
}

func (p *pass) columnName(i int) string {
	if i == noColumn {
		return ""
	}
	c := p.Columns[min(i, len(p.Columns)-1)]
	return fmt.Sprintf("%s[%s:%d]", ast.DoubleQuote(p.Table), ast.DoubleQuote(c.Name), c.ID)
}

// converters returns one for each column, from the type that from gives.
func (p *pass) converters(from func(column int) types.Type) []converter {
	list := make([]converter, len(p.Columns))
	for i, c := range p.Columns {
		list[i] = newConverter(from(i), c, p.Settings, p.Truncate)
		if slices.Contains(p.Int32, c.ID) {
			list[i].within32Bits()
		}
	}
	return list
}

func unconverted(err error, at, column int) *flaw {
	return &flaw{err: sqlerr.From(err), at: at, column: column, conversion: true}
}

// endsEarly is the flaw of a record that has no field for a column.
func (p *pass) endsEarly(r *record, column int) *flaw {
	err := sqlerr.RecordTooShort.New("End of record reached while expected to parse column '%s'", p.columnName(column))
	return &flaw{err: err, at: len(r.raw), column: column}
}
