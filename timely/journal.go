package timely

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Journal is where an operator notes what defines an epoch and could not be found again, such as how far it read, or the clock. After a
// crash the operator repeats the logged epochs from those notes, so that they have the same results.
//
// A journal is nil in a run that is not durable. It then notes nothing, and has no past.
type Journal[T any] struct {
	state *state.State
	out   *Outlet[state.Entry]
	held  *Capability
	// past has the next entries of the log, and exhausted is set once that has no more.
	past      []state.Entry
	exhausted bool
}

// NewJournal returns a journal, at epoch 0, for an operator of the top level. Its notes must be of the types that [Exchange] can pass between processes.
func NewJournal[T any](op *Operator) *Journal[T] {
	s := &state.State{Kind: state.Journal, Layout: "journal of " + state.Layout[T](op)}
	op.node.KeepHistory(s)
	return JournalOf[T](op, s)
}

// JournalOf is an engine hook. It is [NewJournal] for notes that are part of a state which the operator has declared.
func JournalOf[T any](op *Operator, s *state.State) *Journal[T] {
	if !op.node.Durable() {
		return nil
	}
	out := NewOutlet[state.Entry](op)
	out.port.isJournal = true
	op.dataflow.checkpointer.Listen(out.Stream())
	return &Journal[T]{state: s, out: out, held: out.Retain(Time{})}
}

// Note adds to the notes of an epoch, which the journal must not have left. It ignores an epoch that an earlier run logged.
func (j *Journal[T]) Note(epoch uint64, notes ...T) {
	if j != nil && len(notes) > 0 && epoch >= j.state.Node.Logged {
		j.out.SendAt(Time{epoch}, state.Entry{State: j.state.Index, Epoch: epoch, Data: state.Append(nil, notes...)})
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
		return j.state.Node.Logged
	}
	return j.past[0].Epoch
}

// Recall removes and returns what earlier runs noted, on all their workers, after the checkpoint and up to an epoch.
// The notes of one worker are in order. The dataflow must be built.
func (j *Journal[T]) Recall(epoch uint64) (notes []T) {
	for j != nil && len(j.remaining()) > 0 && j.past[0].Epoch <= epoch {
		r := wire.NewReader(j.past[0].Data)
		notes = append(notes, state.Read[T](r)...)
		if err := r.Finish(); err != nil {
			j.out.Operator().Fail(fmt.Errorf("the log of epoch %d: %w", j.past[0].Epoch, err))
		}
		j.past[0], j.past = state.Entry{}, j.past[1:]
	}
	return notes
}

func (j *Journal[T]) remaining() []state.Entry {
	if len(j.past) == 0 && !j.exhausted {
		j.past = j.state.Node.Log.Past(j.state)
		j.exhausted = len(j.past) == 0
	}
	return j.past
}

// markFollowersOfLog marks the points that can wait for the log: the outlets of journals, and all that they lead to.
func (d *Dataflow) markFollowersOfLog() {
	var reached []*point
	for _, port := range d.outlets {
		if port.isJournal {
			reached = append(reached, &port.stream.point)
		}
	}
	for i := 0; i < len(reached); i++ {
		if p := reached[i]; !p.followsLog {
			p.followsLog = true
			for _, h := range p.next {
				reached = append(reached, h.to)
			}
		}
	}
}
