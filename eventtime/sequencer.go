package eventtime

import (
	"iter"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/sorted"
	"github.com/gyre-dataflow/gyre/timely"
)

// sequencer keeps an operator's input until its epoch is complete, and hands the epochs over in order.
type sequencer[T any] struct {
	pending   sorted.Map[uint64, []T]
	spare     []*[]T
	frontiers []func() timely.Frontier
	holds     []*timely.CapabilitySet
	operator  *timely.Operator
	// size is the number of items in pending. Whoever appends to the result of at must add to it.
	size int
	// next is the first epoch that was not complete when the operator last ran.
	next uint64
}

// A sequencer keeps the storage of this many epochs.
const mostSpare = 4

// watch makes the sequencer wait for an inlet.
func watch[T, U any](q *sequencer[T], in *timely.Inlet[U]) {
	in.Watch()
	q.operator, q.frontiers = in.Operator(), append(q.frontiers, in.Frontier)
}

// holdFor keeps the right to send in the epochs that have yet to be handed over.
func (q *sequencer[T]) holdFor(held *timely.CapabilitySet) {
	held.Replace(timely.Frontier{{}})
	q.holds = append(q.holds, held)
}

// at returns the items of an epoch, which will be handed over even if it has none.
func (q *sequencer[T]) at(epoch uint64) *[]T {
	items := q.pending.Get(epoch)
	if items != nil {
		return items
	}
	if n := len(q.spare); n > 0 {
		items, q.spare = q.spare[n-1], q.spare[:n-1]
	} else {
		items = new([]T)
	}
	q.pending.Set(epoch, items)
	return items
}

func (q *sequencer[T]) stash(in *timely.Inlet[T]) {
	for stamp, data := range in.Messages() {
		q.add(stamp.Time().Epoch(), data...)
	}
}

func (q *sequencer[T]) add(epoch uint64, more ...T) {
	items := q.at(epoch)
	*items = append(*items, more...)
	q.size += len(more)
}

// all yields the epochs that have yet to be handed over.
func (q *sequencer[T]) all(yield func(uint64, []T) bool) {
	q.pending.All(func(epoch uint64, items *[]T) bool { return yield(epoch, *items) })
}

// frontier returns the first epoch that is not complete, or false if all are.
func (q *sequencer[T]) frontier() (epoch uint64, open bool) {
	for _, frontier := range q.frontiers {
		for _, t := range frontier() {
			if !open || t.Epoch() < epoch {
				epoch, open = t.Epoch(), true
			}
		}
	}
	return epoch, open
}

// ended reports whether the last epoch has been handed over, or is in hand.
func (q *sequencer[T]) ended() bool {
	_, open := q.frontier()
	return !open && q.pending.Len() == 0
}

// complete yields the epochs that are complete, with their items on loan, and then gives up the right to send in them.
func (q *sequencer[T]) complete() iter.Seq2[uint64, []T] {
	return func(yield func(uint64, []T) bool) {
		end, open := q.frontier()
		for epoch, items := q.pending.First(); items != nil && (epoch < end || !open); epoch, items = q.pending.First() {
			q.pending.Delete(epoch)
			q.size -= len(*items)
			q.operator.WorkOn(epoch)
			if !yield(epoch, *items) {
				return
			}
			clear(*items)
			if len(q.spare) < mostSpare {
				*items, q.spare = (*items)[:0], append(q.spare, items)
			}
		}
		var still timely.Frontier
		if open {
			q.next, still = end, timely.Frontier{{end}}
		}
		for _, held := range q.holds {
			held.Replace(still)
		}
	}
}

// moment is an epoch, as an operator on events sees it.
type moment struct {
	epoch timely.Time
	clock int64
	// The watermark moves from the one to the other at the end of the epoch.
	from, to int64
}

// follower is the input of an operator on events: a sequencer of changes, and the marks that go with them.
type follower[T any] struct {
	sequencer[change[T]]
	changes *timely.Inlet[change[T]]
	marks   *timely.Inlet[tracedMark]
	heard   sorted.Map[uint64, tracedMark]
	now     moment
	// cause is what moved the watermark to now.from, and nextCause to now.to.
	cause, nextCause string
}

func newFollower[T any](changes *timely.Inlet[change[T]], marks *timely.Stream[tracedMark]) *follower[T] {
	f := &follower[T]{changes: changes, marks: timely.NewInlet(changes.Operator(), marks), now: moment{clock: Beginning, to: Beginning}}
	watch(&f.sequencer, f.changes)
	watch(&f.sequencer, f.marks)
	op := changes.Operator()
	state.Value(op, &f.now)
	state.Dated(op, nil, f.all, f.add)
	state.SharedDated(op, func(yield func(uint64, []mark) bool) {
		f.heard.All(func(epoch uint64, m *tracedMark) bool { return yield(epoch, []mark{m.mark}) })
	}, func(epoch uint64, marks ...mark) { f.hear(epoch, tracedMark{mark: marks[0]}) })
	state.Value(op, &f.nextCause)
	state.MarkAdded(op)
	return f
}

func (f *follower[T]) hear(epoch uint64, m tracedMark) {
	f.at(epoch)
	f.heard.Set(epoch, &m)
}

// moments yields each complete epoch that has a change or a mark. The changes are on loan, in no fixed order.
func (f *follower[T]) moments() iter.Seq2[moment, []change[T]] {
	f.stash(f.changes)
	for stamp, marks := range f.marks.Messages() {
		f.hear(stamp.Time().Epoch(), marks[0])
	}
	return func(yield func(moment, []change[T]) bool) {
		for epoch, changes := range f.complete() {
			f.now.epoch, f.now.from = timely.Time{epoch}, f.now.to
			f.cause = f.nextCause
			if m := f.heard.Get(epoch); m != nil {
				f.heard.Delete(epoch)
				f.nextCause = m.cause
				f.now.clock, f.now.to = m.clock, m.watermark
			}
			if !yield(f.now, changes) {
				return
			}
		}
	}
}
