package eventtime

import (
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Feed is the settings of [FromCollectionWith].
type Feed[T any] struct {
	Policy[T]
	// Partitions is how many watermarks there are, and Partition numbers a record's, from 0. Nil means one for all.
	// Every partition needs events or punctuation, or the watermark stands still.
	Partitions int
	Partition  func(T) int
	// Clock is read as each epoch completes.
	Clock Clock
}

// FromCollection returns the changes of a table or an input as events, in the same epochs: an insertion
// adds an event, and a removal takes it away. Any worker may have any of them. The watermark reaches [End] in an
// epoch after the last. The refusals are the records whose times cannot be true.
//
// It holds each epoch's updates until the epoch is complete. With slack, one worker sees them all.
func FromCollection[T any](c *differential.Collection[T], policy Policy[T]) (*Stream[T], *Refusals[T]) {
	return FromCollectionWith(c, Feed[T]{Policy: policy})
}

// FromCollectionWith is [FromCollection] with partitions, or another clock.
func FromCollectionWith[T any](c *differential.Collection[T], feed Feed[T]) (*Stream[T], *Refusals[T]) {
	const name = "FromCollection"
	feed.check(c.Scope())
	updates := differential.Updates(c)
	op := timely.NewOperator(c.Scope(), name)
	if feed.Partition == nil && feed.Partitions <= 1 {
		feed.Partitions, feed.Partition = 1, func(T) int { return 0 }
	} else if feed.Partition == nil || feed.Partitions < 1 {
		op.Fail(fmt.Errorf("Partition and Partitions must be set together, and there are %d", feed.Partitions))
	}
	f := &feeder[T]{Feed: feed, operator: op, first: c.Scope().Worker().Index() == 0, intake: newIntake(op, feed.Policy)}
	f.gauges = slices.Repeat([]gauge{{watermark: Beginning}}, feed.Partitions)
	if feed.Slack > 0 {
		f.in = timely.NewExchangeInlet(op, updates, func(u differential.Update[T]) uint64 { return uint64(feed.Partition(u.Record)) })
	} else {
		f.in = timely.NewInlet(op, updates)
	}
	watch(&f.sequencer, f.in)
	for _, held := range f.intake.capabilities() {
		f.holdFor(held)
	}
	op.OnUsage(func(u *timely.Usage) { u.Records += f.size() })
	op.OnRun(f.run)
	return f.intake.streams(combine(name, timely.Broadcast(f.intake.reports.out.Stream()), feed.Partitions))
}

type feeder[T any] struct {
	Feed[T]
	sequencer[differential.Counted[T]]
	operator *timely.Operator
	in       *timely.Inlet[differential.Update[T]]
	intake   *intake[T]
	gauges   []gauge
	touched  []int // the partitions whose watermarks have moved in this epoch, with repeats
	// first says that this worker reads the clock in epochs that have no updates.
	first bool
	// unused is the first epoch after all of this worker's updates.
	unused uint64
	closed bool
}

func (f *feeder[T]) run() {
	f.receive()
	if end, open := f.frontier(); open && f.first && end > f.next {
		f.at(f.next)
	} else if !open && !f.closed {
		f.closed = true
		f.at(max(f.next, f.unused))
	}
	for epoch, updates := range f.complete() {
		f.feed(epoch, updates)
	}
}

func (f *feeder[T]) receive() {
	for _, updates := range f.in.Messages() {
		var kept *[]differential.Counted[T]
		for i := range updates {
			u := &updates[i]
			if epoch := u.Time.Epoch(); i == 0 || epoch != updates[i-1].Time.Epoch() {
				kept, f.unused = f.at(epoch), max(f.unused, epoch+1)
			}
			if u.Diff != 0 {
				*kept = append(*kept, differential.Counted[T]{Val: u.Record, Count: u.Diff})
			}
		}
	}
}

func (f *feeder[T]) feed(epoch uint64, updates []differential.Counted[T]) {
	now := f.Clock.now()
	f.intake.begin(epoch, now)
	f.touched = append(f.touched[:0], 0) // Some report has to carry the clock.
	for i := range updates {
		p := f.Partition(updates[i].Val)
		if p < 0 || p >= len(f.gauges) {
			f.operator.Fail(fmt.Errorf("there is no partition %d among %d", p, len(f.gauges)))
		}
		g := &f.gauges[p]
		old := g.watermark
		if f.intake.take(g, &updates[i].Val, updates[i].Count); g.watermark > old && p != f.touched[len(f.touched)-1] {
			f.touched = append(f.touched, p)
		}
	}
	slices.Sort(f.touched)
	for _, p := range slices.Compact(f.touched) {
		f.intake.reports.add(report{input: p, mark: mark{f.gauges[p].watermark, now.UnixNano()}})
	}
	f.intake.flush()
}
