package account

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/firn-sql/firn/sql/sqlerr"
)

// SequenceKind is the kind of sequences, and IdentityKind that of the sequence
// behind an AUTOINCREMENT column, which is a child of its table. Their Spec is a *Sequence.
var (
	SequenceKind = register(sequenceKind("SEQUENCE"))
	IdentityKind = register(sequenceKind("IDENTITY"))
)

func sequenceKind(name string) *Kind {
	return &Kind{
		Name: name, Level: InSchema,
		NewSpec: func() any { return new(Sequence) },
		Clone: func(tx *Tx, from, to *Object, _ map[ID]ID) error {
			to.Spec = from.Spec.(*Sequence).resuming(tx.account.Upcoming(from))
			return nil
		},
		Purge: func(tx *Tx, sequence *Object) { tx.OnCommit(func() { tx.account.cursors.Delete(sequence.ID) }) },
	}
}

// Sequence is the stored state of a sequence.
type Sequence struct {
	Start     int64 `json:"start"`
	Increment int64 `json:"increment"`
	Ordered   bool  `json:"ordered,omitempty"`
	// Resume is where a restart goes on from. It is stored ahead of the values given out.
	Resume int64 `json:"resume"`
}

// String spells the sequence's options.
func (s *Sequence) String() string {
	order := "NOORDER"
	if s.Ordered {
		order = "ORDER"
	}
	return fmt.Sprintf("START %d INCREMENT %d %s", s.Start, s.Increment, order)
}

func (s *Sequence) resuming(at int64) *Sequence {
	moved := *s
	moved.Resume = at
	return &moved
}

// after returns the value some steps on from n, and whether it fits 64 bits.
func (s *Sequence) after(n, steps int64) (int64, bool) {
	distance := s.Increment * steps
	return n + distance, distance/steps == s.Increment && (n+distance > n) == (s.Increment > 0)
}

// A sequence reserves values in blocks, so that drawing one rarely waits for
// storage. Blocks grow, so that a crash leaves a gap in proportion to the use.
const (
	firstBlock = 100
	maxBlock   = 1 << 20
)

// cursor is where a sequence has got to in this process.
type cursor struct {
	drawing sync.Mutex
	next    atomic.Int64
	block   int64
}

// Upcoming returns the value that a sequence will give next.
func (a *Account) Upcoming(sequence *Object) int64 {
	if c, ok := a.cursors.Load(sequence.ID); ok {
		return c.(*cursor).next.Load()
	}
	return sequence.Spec.(*Sequence).Resume
}

// Draw returns a value that the sequence will never give again, even after a
// crash. It must not be called from within Update.
func (a *Account) Draw(ctx context.Context, id ID) (int64, error) {
	sequence := a.Catalog().Get(id)
	if sequence == nil {
		return 0, sequenceGone()
	}
	stored, ok := a.cursors.Load(id)
	if !ok {
		fresh := &cursor{block: firstBlock}
		fresh.next.Store(sequence.Spec.(*Sequence).Resume)
		stored, _ = a.cursors.LoadOrStore(id, fresh)
	}
	c := stored.(*cursor)
	c.drawing.Lock()
	defer c.drawing.Unlock()
	// Another caller may have reserved a block meanwhile.
	if sequence = a.Catalog().Get(id); sequence == nil {
		return 0, sequenceGone()
	}
	spec, drawn := sequence.Spec.(*Sequence), c.next.Load()
	next, fits := spec.after(drawn, 1)
	if !fits {
		return 0, sqlerr.SequenceOverflow.New("Sequence '%s' has run out of 64-bit values.", Spell(sequence.Name))
	}
	if spec.Increment > 0 && next > spec.Resume || spec.Increment < 0 && next < spec.Resume {
		resume, fits := spec.after(drawn, c.block)
		if !fits {
			resume = next
		}
		if err := a.Update(ctx, func(tx *Tx) error { return tx.setResume(id, resume) }); err != nil {
			return 0, err
		}
		c.block = min(2*c.block, maxBlock)
	}
	c.next.Store(next)
	return drawn, nil
}

func sequenceGone() error {
	return sqlerr.ObjectNotFound.New("Sequence does not exist or not authorized.")
}

func (tx *Tx) setResume(id ID, resume int64) error {
	sequence := tx.Get(id)
	if sequence == nil {
		return sequenceGone()
	}
	moved := sequence.Copy()
	moved.Spec = sequence.Spec.(*Sequence).resuming(resume)
	tx.store(moved)
	return nil
}

// SettleSequences gives back the values that were reserved and not drawn, so that
// a restart leaves no gap. Nothing may be drawing.
func (a *Account) SettleSequences(ctx context.Context) error {
	return a.Update(ctx, func(tx *Tx) (err error) {
		a.cursors.Range(func(id, c any) bool {
			if tx.Get(id.(ID)) != nil {
				err = tx.setResume(id.(ID), c.(*cursor).next.Load())
			}
			return err == nil
		})
		return err
	})
}
