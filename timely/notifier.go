package timely

import (
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
)

// Notifier keeps an operator's state, of type S, for each time that it has yet to finish, and
// hands it back once that time is complete. It holds the capabilities to send at those times.
//
// Each time costs a search of a balanced tree. Only the least times hold capabilities, so
// pending work adds little to the tracking of progress.
type Notifier[S any] struct {
	pending timeTree[S]
	held    *CapabilitySet // at or before every pending time
	least   Frontier       // scratch
	kept    bool           // checkpoints have what is pending
}

// NewNotifier returns a notifier for work that will be sent on out. A checkpoint fails if it finds
// any waiting for a later epoch; use [NewTimers] for that.
func NewNotifier[S, T any](out *Outlet[T]) *Notifier[S] {
	n, op := &Notifier[S]{held: out.NewCapabilitySet()}, out.Operator()
	if op.node.Durable() {
		op.node.Checks = append(op.node.Checks, func() {
			if n.pending.len > 0 && !n.kept {
				op.Fail(fmt.Errorf("a checkpoint cannot save what a notifier has for %v; use NewTimers", n.held.times))
			}
		})
	}
	return n
}

// NewTimers returns a notifier of lists, which checkpoints save. After a change in the number of workers each item goes where route
// sends it, as in [Exchange], or to any worker if route is nil.
func NewTimers[I, T any](out *Outlet[T], route func(I) uint64) *Notifier[[]I] {
	n := NewNotifier[[]I](out)
	n.kept = true
	keepDated(out.Operator(), route, &n.pending, n.At)
	return n
}

// keepDated puts the lists of a tree into checkpoints, and loads each item into the list that at gives for its time.
func keepDated[I any](op *Operator, route func(I) uint64, tree *timeTree[[]I], at func(Time) *[]I) {
	state.Dated(op, route, tree.all, func(t Time, items ...I) {
		list := at(t)
		*list = append(*list, items...)
	})
	state.NameTypes(op, reflect.TypeFor[I]())
}

// At asks to be notified of t, at which the operator must be able to send, and returns the state
// for t. That starts as the zero value, and is the same until [Notifier.Ready] yields it.
func (n *Notifier[S]) At(t Time) *S {
	n.held.port.require(t, "ask to be notified of")
	if !n.held.times.LessEqual(t) {
		n.least = append(n.least[:0], n.held.times...)
		n.least.Insert(t)
		n.held.Replace(n.least)
	}
	return n.pending.at(t)
}

// Ready removes and yields the times that all the frontiers have passed, with their states. They
// come in the order of [Time.Compare], so none comes ahead of an earlier one. The loop's body may
// send, or call [Notifier.At], at or after the time yielded.
func (n *Notifier[S]) Ready(frontiers ...Frontier) iter.Seq2[Time, S] {
	return n.drain(func(t Time) bool {
		return !slices.ContainsFunc(frontiers, func(f Frontier) bool { return f.LessEqual(t) })
	})
}

// readyInSequence is like Ready, but also makes a time wait for all that sort before it. Times
// then come in one order, whichever of two incomparable ones is complete first.
func (n *Notifier[S]) readyInSequence(frontiers ...Frontier) iter.Seq2[Time, S] {
	return n.drain(func(t Time) bool {
		return !slices.ContainsFunc(frontiers, func(f Frontier) bool { return len(f) > 0 && f[0].Compare(t) <= 0 })
	})
}

func (n *Notifier[S]) drain(due earlySet) iter.Seq2[Time, S] {
	return func(yield func(Time, S) bool) {
		defer n.holdLeast()
		// A body that always asks for another time must not keep the worker for ever.
		for range n.pending.len {
			if next := n.pending.pop(due); next == nil || !yield(next.time, next.value) {
				return
			}
		}
		if n.pending.root.first(due) != nil {
			n.held.port.operator.Activate()
		}
	}
}

func (n *Notifier[S]) holdLeast() {
	n.least = n.pending.root.appendLeast(n.least[:0])
	n.held.Replace(n.least)
}

// stash adds an inlet's waiting records to those kept for their times.
func stash[T any](in *Inlet[T], at func(Time) *[]T) {
	for stamp, data := range in.Messages() {
		kept := at(stamp.Time())
		*kept = append(*kept, data...)
	}
}
