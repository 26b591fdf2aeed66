package eventtime

import (
	"fmt"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/timely"
)

// CollectionOptions is the settings of [FromCollectionWith].
type CollectionOptions[T any] struct {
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
// It holds each epoch's updates until the epoch is complete. With slack, or in a durable run, one worker sees them all.
func FromCollection[T any](c *differential.Collection[T], policy Policy[T]) (*Stream[T], *Refusals[T]) {
	return FromCollectionWith(c, CollectionOptions[T]{Policy: policy})
}

// FromCollectionWith is [FromCollection] with partitions, or another clock.
func FromCollectionWith[T any](c *differential.Collection[T], options CollectionOptions[T]) (*Stream[T], *Refusals[T]) {
	const name = "FromCollection"
	options.check(c.Scope())
	updates := differential.Updates(c)
	op := timely.NewOperator(c.Scope(), name)
	if options.Partition == nil && options.Partitions <= 1 {
		options.Partitions, options.Partition = 1, func(T) int { return 0 }
	} else if options.Partition == nil || options.Partitions < 1 {
		op.Fail(fmt.Errorf("Partition and Partitions must be set together, and there are %d", options.Partitions))
	}
	f := &feeder[T]{CollectionOptions: options, operator: op, first: c.Scope().Worker().Index() == 0, intake: newIntake(op, options.Policy)}
	f.gauges = slices.Repeat([]gauge{{watermark: Beginning}}, options.Partitions)
	if f.start = c.Scope().Worker().Recovery(); f.start.Durable {
		f.in = timely.NewExchangeInlet(op, updates, func(differential.Update[T]) uint64 { return 0 })
		f.keep()
	} else if options.Slack > 0 {
		f.in = timely.NewExchangeInlet(op, updates, func(u differential.Update[T]) uint64 { return uint64(options.Partition(u.Record)) })
	} else {
		f.in = timely.NewInlet(op, updates)
	}
	watch(&f.sequencer, f.in)
	for _, held := range f.intake.capabilities() {
		f.holdFor(held)
	}
	op.OnUsage(func(u *timely.Usage) { u.Records += f.size() })
	op.OnRun(f.run)
	return f.intake.streams(combine(name, timely.Broadcast(f.intake.reports.out.Stream()), options.Partitions))
}

type feeder[T any] struct {
	CollectionOptions[T]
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
	// last is the epoch that ends time, if the collection has closed.
	last   uint64
	closed bool

	// In a durable run the first worker does everything, and logs each epoch that it feeds.
	start    timely.Recovery
	journal  *timely.Journal[tick]
	recalled map[uint64]int64 // the clock in the logged epochs that have yet to be fed; nil until the first run
}

// tick is what the log has of an epoch.
type tick struct {
	Clock int64
	Last  bool
}

func (f *feeder[T]) keep() {
	f.journal = timely.NewJournal[tick](f.operator)
	keep.Setting(f.operator, f.settings())
	keep.Value(f.operator, &f.gauges)
	keep.Value(f.operator, &f.last)
	keep.Value(f.operator, &f.closed)
	keep.Dated(f.operator, func(differential.Counted[T]) uint64 { return 0 }, f.all, func(epoch uint64, updates ...differential.Counted[T]) {
		f.add(epoch, updates...)
		f.unused = max(f.unused, epoch+1)
	})
}

func (f *feeder[T]) recall() {
	f.recalled = map[uint64]int64{}
	for epoch := f.journal.Next(); epoch < f.start.Logged; epoch = f.journal.Next() {
		t := f.journal.Recall(epoch)[0]
		if f.recalled[epoch] = t.Clock; t.Last {
			f.last, f.closed = epoch, true
		}
		f.at(epoch)
	}
}

func (f *feeder[T]) run() {
	if f.recalled == nil && f.first {
		f.recall()
	}
	f.receive()
	end, open := f.frontier()
	switch next := max(f.next, f.start.Logged); {
	case f.closed || f.start.Durable && !f.first:
	case !open:
		f.last, f.closed = max(next, f.unused), true
		f.at(f.last)
	case f.first && end > next:
		f.at(next)
	}
	for epoch, updates := range f.complete() {
		f.feed(epoch, updates)
	}
	if open {
		f.journal.AdvanceTo(end)
	} else {
		f.journal.Close()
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
	now, last := f.clockOf(epoch), f.closed && epoch == f.last
	f.journal.Note(epoch, tick{now.UnixNano(), last})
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
	if last && f.start.Durable { // In a replay the reports may end in another epoch.
		for p := range f.gauges {
			f.intake.reports.add(report{input: p, mark: mark{End, Beginning}})
		}
	}
	f.intake.flush()
}

func (f *feeder[T]) clockOf(epoch uint64) time.Time {
	if clock, logged := f.recalled[epoch]; logged {
		delete(f.recalled, epoch)
		return time.Unix(0, clock)
	}
	return f.Clock.now()
}
