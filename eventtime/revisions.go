package eventtime

import (
	"errors"
	"math"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/sorted"
	"github.com/gyre-dataflow/gyre/timely"
)

// Revised is a record whose count changes at Time, as of Revision. Both count the steps of a [Feed], so multiply by its Step for times. Time is
// never after Revision.
type Revised[U any] struct {
	Revision, Time int64
	Record         U
}

// Revisions returns the changes of a collection in a sequence's scope, as a top-level collection that gains each revision whole, in the epoch which
// completes it. The counts of those with Revision ≤ r and Time ≤ t add up to the collection at time t, by the records up to revision r.
// What enters the scope by itself is at the first time, and in the revision that is open when it enters. So for rows that do not depend on the
// schedule, it should all be there in epoch 0.
//
// It costs a [differential.Collection.Consolidate], and stores the changes of the revision in hand.
// The sequence now cuts its epochs where a late record follows a new revision, and begins only as many
// revisions together as the dataflow takes quickly.
func Revisions[T, U any](q *Sequence[T], c *differential.Collection[U]) *differential.Collection[Revised[U]] {
	if c.Scope() != q.Scope() {
		fault.Raise(errors.New("the collection must be in the sequence's scope"))
	}
	changes := timedChanges(q.timeline, c.Consolidate()).Leave()
	op := timely.NewOperator(changes.Scope(), "Revisions")
	r := &reviser[U]{changes: timely.NewInlet(op, changes), cuts: timely.NewInlet(op, q.cuts), last: cut{Beginning, Beginning, End, Beginning}}
	r.out = newSender[change[Revised[U]]](op, &r.epoch)
	watch(&r.sequencer, r.changes)
	watch(&r.sequencer, r.cuts)
	r.holdFor(r.out.out.NewCapabilitySet())
	state.Value(op, &r.last)
	state.Dated(op, nil, r.all, r.add)
	state.Dated(op, nil, r.held.All, r.held.AddAll)
	op.OnUsage(func(u *timely.Usage) { u.Records += r.size + r.held.Len() })
	pace := q.addPace()
	op.OnRun(func() {
		r.run()
		next, open := r.frontier()
		if !open {
			next = math.MaxUint64
		}
		pace(next)
	})
	return collect(r.out.out.Stream())
}

// addPace makes the sequence wait for one more collection, and returns what must be told the first epoch that is not complete there.
func (q *Sequence[T]) addPace() func(epoch uint64) {
	if q.pace == nil {
		q.pace = newRevisionPace()
	}
	i := len(q.pace.computed)
	q.pace.computed = append(q.pace.computed, 0)
	return func(epoch uint64) {
		if q.pace.computedBefore(i, epoch) {
			q.operator.Activate()
		}
	}
}

// A timedChange is an update in a timeline.
type timedChange[U any] struct {
	epoch uint64
	change[U]
}

func timedChanges[U any](tl *Timeline, c *differential.Collection[U]) *timely.Stream[timedChange[U]] {
	var out []timedChange[U]
	return timely.Fuse((*rel.Collection)(c).Updates(), "Revisions", func(_ timely.Stamp, chunks []rel.Chunk, emit func([]timedChange[U])) {
		for _, in := range chunks {
			out = out[:0]
			for i, record := range rel.SliceOf[U](in.Data) {
				t := in.Time(i)
				out = append(out, timedChange[U]{t.Epoch(), change[U]{Event[U]{tl.At(t), record}, in.Diff(i)}})
			}
			emit(out)
		}
	})
}

// reviser is the operator that gives changes their revisions, and holds them until those are complete.
type reviser[U any] struct {
	sequencer[change[U]]
	changes *timely.Inlet[timedChange[U]]
	cuts    *timely.Inlet[cut]
	heard   sorted.Map[uint64, cut]
	// last is the latest cut of an epoch that has been handed over.
	last cut
	// held has each change under its revision.
	held backlog[Event[U]]

	out   sender[change[Revised[U]]]
	epoch timely.Time
}

func (r *reviser[U]) run() {
	r.receive()
	for epoch, changes := range r.complete() {
		r.epoch = timely.Time{epoch}
		if c := r.heard.Get(epoch); c != nil {
			r.last = *c
			r.heard.Delete(epoch)
		}
		r.held.consolidate()
		for i := range changes {
			c := &changes[i]
			if revision := max(c.At, r.last.from); max(revision, r.last.start) < r.last.until {
				r.send(revision, &c.Event, c.diff)
			} else {
				r.held.Add(revision, differential.Counted[Event[U]]{Val: c.Event, Count: c.diff})
			}
		}
		if r.last.start < r.last.until {
			for revision, c := range r.held.Drain(r.last.until - 1) {
				r.send(revision, &c.Val, c.Count)
			}
		}
		r.out.flush()
		r.last.from = r.last.to // The next epoch may be another input's, and have no cut.
	}
}

func (r *reviser[U]) receive() {
	for stamp, cuts := range r.cuts.Messages() {
		r.at(stamp.Time().Epoch())
		r.heard.Set(stamp.Time().Epoch(), new(cuts[0]))
	}
	for _, changes := range r.changes.Messages() {
		var list *[]change[U]
		for i := range changes {
			if i == 0 || changes[i].epoch != changes[i-1].epoch {
				list = r.at(changes[i].epoch)
			}
			*list = append(*list, changes[i].change)
		}
		r.size += len(changes)
	}
}

func (r *reviser[U]) send(revision int64, e *Event[U], diff int64) {
	revised := Revised[U]{stepsOf(max(revision, r.last.start)), stepsOf(max(e.At, r.last.start)), e.Record}
	r.out.add(change[Revised[U]]{Event[Revised[U]]{Record: revised}, diff})
}
