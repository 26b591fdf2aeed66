package rel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Viewer reads one worker's share of a view. Its methods are called on that worker.
type Viewer interface {
	// Since returns the earliest epoch as of which the batches may still be read.
	Since() uint64
	// Changed lends all the batches, whenever they change. If a fresh batch is the cause, it also lends that batch and a tally for each of its epochs.
	Changed(all []*arrange.RawBatch, fresh *arrange.RawBatch, tallies []Tally)
}

// Tally is what a batch does to a view in an epoch.
type Tally struct {
	Epoch uint64
	// Growth is the change in the number of records whose count is not zero.
	Updates, Growth int
}

// View arranges a top-level collection in its natural order, so that goroutines of the first process can read its batches
// in place. In a run of one process each worker has a share, and otherwise the first has it all.
func (c *Collection) View(operator, name string, viewer Viewer) {
	w := c.scope.Worker()
	owners := w.Hooks().Partitions()
	if w.Distributed() {
		owners = partition.Among(1)
	}
	x := newIndexer(c.forView(operator), c.of, InOrder, operator, owners)
	v := &view{viewer: viewer, trace: x.writer.trace, counter: kernel.NewCounter(x.writer.trace.Schema(), nil)}
	var bins *partition.Set
	if w.Distributed() {
		bins = new(owners.BinsOf(w.Index()))
	}
	x.writer.keeper.Bins = bins
	x.keepPending(c.of, bins)
	s := x.writer.state
	s.Kind, s.Name, s.Schemas = state.View, name, []record.Schema{c.of.Schema()}
	s.Load = func(stored []state.Stored) error {
		err := x.writer.keeper.Load(stored)
		v.loaded(s.Node.Saved)
		return err
	}
	x.operator.OnEnd(v.trace.Hold(func() (timely.Time, bool) { return timely.Time{viewer.Since()}, true }).Close)
	x.operator.OnIdle(v.mergeIdle)
	x.writer.written = v.written
	x.adjust = func(fresh *arrange.RawBatch) *arrange.RawBatch {
		v.tally(fresh, v.trace.Batches())
		return fresh
	}
}

// forView returns the stream that a view should read: the collection consolidated, if it has been anyway.
func (c *Collection) forView(operator string) *timely.Stream[Chunk] {
	if c.indexes[BySelf] != nil {
		return c.Consolidate(operator).Updates()
	}
	if c.viewed == nil {
		c.viewed = standIn(c.Updates(), operator, c.of, nil)
	}
	return c.viewed
}

type view struct {
	viewer  Viewer
	trace   *arrange.Spine
	counter *kernel.Counter
	tallies []Tally // of the batch in hand
	at      map[uint64]int
}

// loaded tells the viewer of what a checkpoint had. Some of that may be of the epochs from saved on, if it was dated ahead.
func (v *view) loaded(saved uint64) {
	all := v.trace.Batches()
	if slices.ContainsFunc(all, func(b *arrange.RawBatch) bool { return b.Latest().Epoch() >= saved }) {
		if whole := arrange.Merge(v.trace.Schema(), all, timely.Time{}); whole != nil {
			v.viewer.Changed(all, whole, v.tally(whole, nil))
			return
		}
	}
	total := Tally{}
	for i, batch := range all {
		v.counter.Tally(batch, all[:i], func(_ uint64, growth int) { total.Growth += growth })
	}
	v.viewer.Changed(all, nil, []Tally{total})
}

func (v *view) tally(fresh *arrange.RawBatch, earlier []*arrange.RawBatch) []Tally {
	v.tallies = append(v.tallies[:0], Tally{Epoch: fresh.Earliest().Epoch()})
	clear(v.at)
	last := 0
	v.counter.Tally(fresh, earlier, func(epoch uint64, growth int) {
		if v.tallies[last].Epoch != epoch {
			last = v.positionOf(epoch)
		}
		v.tallies[last].Updates++
		v.tallies[last].Growth += growth
	})
	return v.tallies
}

// positionOf returns that of an epoch's tally, which it adds if need be.
func (v *view) positionOf(epoch uint64) int {
	if v.at == nil {
		v.at = map[uint64]int{}
	}
	if _, found := v.at[epoch]; !found && epoch != v.tallies[0].Epoch {
		v.at[epoch], v.tallies = len(v.tallies), append(v.tallies, Tally{Epoch: epoch})
	}
	return v.at[epoch]
}

func (v *view) written(fresh *arrange.RawBatch) {
	if fresh != nil {
		v.viewer.Changed(v.trace.Batches(), fresh, v.tallies)
	}
}

// mergeIdle tells the viewer when merging has ended, so that it lets go of the batches that have been merged.
func (v *view) mergeIdle() bool {
	before := v.trace.Len()
	batches := len(v.trace.Batches())
	merged := v.trace.MergeIdle()
	if v.trace.Len() != before || len(v.trace.Batches()) != batches {
		v.viewer.Changed(v.trace.Batches(), nil, nil)
	}
	return merged
}
