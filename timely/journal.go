package timely

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/internal/store"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Journal is where an operator notes what defines an epoch and could not be found again, such as how far it read, or the clock. After a
// crash the operator repeats the logged epochs from those notes, so that they have the same results.
//
// A journal is nil in a run that is not durable. It then notes nothing, and has no past.
type Journal[T any] struct {
	keeper *keeper
	number int
	out    *Outlet[store.Entry]
	held   *Capability
	past   []store.Entry
	read   bool // past has been
}

// NewJournal returns a journal, at epoch 0, for an operator of the top level. Its notes must be of the types that [Exchange] can pass between processes.
func NewJournal[T any](op *Operator) *Journal[T] {
	k := op.dataflow.keeper
	if k == nil {
		return nil
	}
	keep.Setting(op, "journal of "+keep.Layout[T](op))
	out := NewOutlet[store.Entry](op)
	return &Journal[T]{keeper: k, number: k.logger.listen(out.Stream()), out: out, held: out.Retain(Time{})}
}

// Note adds to the notes of an epoch, which the journal must not have left. It ignores an epoch that an earlier run logged.
func (j *Journal[T]) Note(epoch uint64, notes ...T) {
	if j != nil && len(notes) > 0 && epoch >= j.keeper.shelf.Logged {
		j.out.SendAt(Time{epoch}, store.Entry{Journal: j.number, Epoch: epoch, Data: keep.Append(nil, notes...)})
	}
}

// AdvanceTo leaves the epochs before one. They are logged when every journal has, on every worker.
func (j *Journal[T]) AdvanceTo(epoch uint64) {
	if j != nil {
		j.held.Downgrade(Time{epoch})
	}
}

// Close leaves all epochs. Further calls do nothing.
func (j *Journal[T]) Close() {
	if j != nil {
		j.held.Drop()
	}
}

// Next returns the first epoch whose notes have yet to be recalled, or else [Recovery.Logged]. The dataflow must be built.
func (j *Journal[T]) Next() uint64 {
	switch {
	case j == nil:
		return 0
	case len(j.remaining()) == 0:
		return j.keeper.shelf.Logged
	}
	return j.past[0].Epoch
}

// Recall removes and returns what earlier runs noted, on all their workers, after the checkpoint and up to an epoch.
// The notes of one worker are in order. The dataflow must be built.
func (j *Journal[T]) Recall(epoch uint64) (notes []T) {
	for j != nil && len(j.remaining()) > 0 && j.past[0].Epoch <= epoch {
		r := wire.NewReader(j.past[0].Data)
		if notes = append(notes, keep.Read[T](r)...); r.Finish() != nil {
			j.out.Operator().Fail(fmt.Errorf("the log of epoch %d: %w", j.past[0].Epoch, r.Err()))
		}
		j.past[0], j.past = store.Entry{}, j.past[1:]
	}
	return notes
}

func (j *Journal[T]) remaining() []store.Entry {
	if !j.read {
		j.read, j.past = true, j.keeper.logger.takePast(j.number)
	}
	return j.past
}
