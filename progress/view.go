package progress

import (
	"fmt"
	"iter"
	"slices"
)

// View is one worker's part in the exchange of progress: what it has to tell
// the others, and what it knows of everyone's pointstamps. The caller carries
// batches between views.
type View[T Timestamp[T], S Summary[T]] struct {
	*Tracker[T, S]
	unsent []tally[T] // by location
	dirty  locationSet
	batch  []Change[T]
}

// NewView returns one view of a dataflow that runs on the given number of
// workers, each of which starts with the initial pointstamps. It fails as
// [NewTracker] does.
func NewView[T Timestamp[T], S Summary[T]](g *Graph[T, S], workers int, initial []Change[T]) (*View[T, S], error) {
	tracker, err := NewTracker(g)
	if err != nil {
		return nil, err
	}
	for _, c := range initial {
		c.Diff *= int64(workers)
		tracker.Update(c)
	}
	tracker.Propagate()
	n := len(g.depths)
	return &View[T, S]{Tracker: tracker, unsent: make([]tally[T], n), dirty: newLocationSet(n)}, nil
}

// Record notes a change that this worker made. No view, not even this one,
// learns of it before [View.Publish]. A message that is sent and read between
// two publications therefore costs nothing.
func (v *View[T, S]) Record(at Location, time T, delta int64) {
	v.unsent[at].add(&time, delta)
	v.dirty.add(at)
}

// Unpublished yields the net changes recorded since the last [View.Publish], sorted by location and time.
func (v *View[T, S]) Unpublished() iter.Seq[Change[T]] {
	return func(yield func(Change[T]) bool) {
		for at, counts := range v.unsent {
			for _, c := range counts {
				if !yield(Change[T]{Location(at), c.time, c.n}) {
					return
				}
			}
		}
	}
}

// Publish applies the net changes recorded since the last call to this view,
// and returns them. The caller must pass the batch, whole and in order, to the
// Update method of every other view. It is borrowed until the next call.
func (v *View[T, S]) Publish() []Change[T] {
	v.batch = v.batch[:0]
	for _, at := range v.dirty.members {
		for _, c := range v.unsent[at] {
			v.batch = append(v.batch, Change[T]{at, c.time, c.n})
		}
		v.unsent[at] = v.unsent[at][:0]
	}
	v.dirty.clear()
	v.Update(v.batch...)
	return v.batch
}

// String prints the view's whole state: its pointstamps, what it has yet to publish, and its frontiers.
func (v *View[T, S]) String() string {
	frontiers := make([]Antichain[T], len(v.places))
	for at := range frontiers {
		frontiers[at] = v.places[at].frontier
	}
	return fmt.Sprintf("pointstamps %v, unpublished %v, frontiers %v", slices.Collect(v.Pointstamps()), slices.Collect(v.Unpublished()), frontiers)
}
