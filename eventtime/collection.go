package eventtime

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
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
	// DeadLetters, if not nil, is given the records that make Partition or a function of the policy panic, while the dataflow is being
	// built. One leaves that collection when it is removed. Otherwise the first fails the run.
	DeadLetters func(*differential.Collection[BadRecord])
}

// FromCollection returns the changes of a table or an input as events, in the same epochs: an insertion
// adds an event, and a removal takes it away. Any worker may have any of them. The watermark reaches [End] in an
// epoch after the last. The refusals are the records whose times cannot be true.
//
// It holds each epoch's updates until the epoch is complete. With slack, or in a durable run, one worker sees them all. With
// NotAfter it also stores the events that it refuses, until they are removed.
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
	f.generators = slices.Repeat([]watermarkGenerator{{watermark: Beginning}}, options.Partitions)
	f.movers, f.start = make([]*T, options.Partitions), c.Scope().Worker().Recovery()
	if options.NotAfter != nil {
		f.intake.premature = newPremature[T]()
		op.OnUsage(func(u *timely.Usage) { u.Records += f.intake.premature.events.Len() })
	}
	switch {
	case f.start.Durable:
		f.in = timely.NewExchangeInlet(op, updates, func(differential.Update[T]) uint64 { return 0 })
		f.keep()
	case options.Slack > 0:
		f.in = timely.NewExchangeInlet(op, updates, f.route(func(record *T) uint64 { return uint64(options.Partition(*record)) }))
	case options.NotAfter != nil: // A removal must meet the refusal of its event.
		f.in = timely.NewExchangeInlet(op, updates, f.route(f.hashOfTime))
	default:
		f.in = timely.NewInlet(op, updates)
	}
	watch(&f.sequencer, f.in)
	for _, held := range f.intake.capabilities() {
		f.holdFor(held)
	}
	if options.DeadLetters != nil {
		f.letters = newSender[differential.Update[BadRecord]](op, &f.intake.epoch)
		f.holdFor(f.letters.out.NewCapabilitySet())
	}
	op.OnUsage(func(u *timely.Usage) { u.Records += f.size })
	op.OnRun(f.run)
	merger := newMerger(name, options.Domain, timely.Broadcast(f.intake.reports.out.Stream()), options.Partitions)
	rosterOf(c.Scope()).addCollection(merger)
	if options.DeadLetters != nil {
		options.DeadLetters(differential.FromUpdates(f.letters.out.Stream()))
	}
	return f.intake.streams(merger.out.Stream())
}

// feeder is the operator that turns each complete epoch of a collection into events, and into reports of their watermarks.
type feeder[T any] struct {
	CollectionOptions[T]
	sequencer[differential.Counted[T]]
	operator   *timely.Operator
	in         *timely.Inlet[differential.Update[T]]
	intake     *intake[T]
	letters    sender[differential.Update[BadRecord]]
	generators []watermarkGenerator
	// movers has, for each partition, the last record that moved its watermark in this epoch, or nil.
	movers []*T
	// touched is the partitions that have a mover.
	touched []int
	// first says that this worker reads the clock in epochs that have no updates.
	first bool
	// unused is the first epoch after all of this worker's updates.
	unused uint64
	// If the collection has closed, last is the epoch in which the watermark reaches End.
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
	state.AddSetting(f.operator, f.settings())
	state.Value(f.operator, &f.generators)
	state.Value(f.operator, &f.last)
	state.Value(f.operator, &f.closed)
	state.Dated(f.operator, func(differential.Counted[T]) uint64 { return 0 }, f.save, f.load)
}

// never is the epoch under which a checkpoint has the premature events, among the updates that have yet to be fed.
const never = math.MaxUint64

func (f *feeder[T]) save(yield func(uint64, []differential.Counted[T]) bool) {
	if f.intake.premature == nil || yield(never, f.intake.premature.updates()) {
		f.all(yield)
	}
}

func (f *feeder[T]) load(epoch uint64, updates ...differential.Counted[T]) {
	if epoch != never {
		f.add(epoch, updates...)
		f.unused = max(f.unused, epoch+1)
		return
	}
	if f.intake.premature == nil { // The policy no longer has NotAfter, but what it refused may yet be removed.
		f.intake.premature = newPremature[T]()
	}
	for _, u := range updates {
		f.intake.premature.add(&change[T]{Event[T]{f.Time(u.Val), u.Val}, u.Count})
	}
}

// route sends a record for which a key panics to the first worker, where it is found to be bad.
func (f *feeder[T]) route(key func(*T) uint64) func(differential.Update[T]) uint64 {
	var record T // A pointer to the argument would move each to the heap.
	return func(u differential.Update[T]) uint64 {
		defer func() { _ = recover() }()
		record = u.Record
		return key(&record)
	}
}

func (f *feeder[T]) hashOfTime(record *T) uint64 {
	t, _ := f.intake.timeOf(record)
	return column.Mix(0, uint64(t)) >> 32
}

func (f *feeder[T]) recall() {
	f.recalled = map[uint64]int64{}
	for epoch := f.journal.Next(); epoch < f.start.Logged; epoch = f.journal.Next() {
		t := f.journal.Recall(epoch)[0]
		f.recalled[epoch] = t.Clock
		if t.Last {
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
				f.size++
			}
		}
	}
}

func (f *feeder[T]) feed(epoch uint64, updates []differential.Counted[T]) {
	now, last := f.clockOf(epoch), f.closed && epoch == f.last
	f.journal.Note(epoch, tick{now.UnixNano(), last})
	f.intake.begin(epoch, now)
	for len(updates) > 0 {
		n, err := f.takeWhileGood(updates)
		if err == nil {
			break
		}
		f.reject(&updates[n], err)
		updates = updates[n+1:]
	}
	if len(f.touched) == 0 {
		f.touched = append(f.touched, 0) // Some report has to carry the clock.
	}
	for _, p := range f.touched {
		r := tracedReport{report: report{input: p, mark: mark{f.generators[p].watermark, now.UnixNano()}}}
		if f.movers[p] != nil {
			r.cause, f.movers[p] = f.intake.causeOf(f.movers[p]), nil
		}
		f.intake.reports.add(r)
	}
	f.touched = f.touched[:0]
	if last && f.start.Durable { // The merger cannot wait for the end of the reports, which in a replay may come in another epoch.
		for p := range f.generators {
			f.intake.reports.add(endOf(p))
		}
	}
	f.intake.flush()
	f.letters.flush()
}

// takeWhileGood takes in updates until one is bad, and returns how many it took and why that is.
func (f *feeder[T]) takeWhileGood(updates []differential.Counted[T]) (n int, err error) {
	defer f.intake.catch(&err)
	for ; n < len(updates); n++ {
		f.take(&updates[n])
	}
	return n, nil
}

func (f *feeder[T]) reject(u *differential.Counted[T], reason error) {
	letter := BadRecord{Place: "a collection", Reason: reason.Error(), Data: goSyntax(&u.Val)}
	if f.DeadLetters == nil {
		f.operator.Fail(fmt.Errorf("the record %.200s of %w", letter.Data, &letter))
	}
	f.letters.add(differential.Update[BadRecord]{Record: letter, Time: f.intake.epoch, Diff: u.Count})
}

func (f *feeder[T]) take(u *differential.Counted[T]) {
	f.intake.calling = partitionCallback
	p := f.Partition(u.Val)
	f.intake.calling = noCallback
	if p < 0 || p >= len(f.generators) {
		f.operator.Fail(fmt.Errorf("there is no partition %d among %d", p, len(f.generators)))
	}
	g := &f.generators[p]
	old := g.watermark
	f.intake.take(g, &u.Val, u.Count)
	if g.watermark > old {
		if f.movers[p] == nil {
			f.touched = append(f.touched, p)
		}
		f.movers[p] = &u.Val
	}
}

func (f *feeder[T]) clockOf(epoch uint64) time.Time {
	if clock, logged := f.recalled[epoch]; logged {
		delete(f.recalled, epoch)
		return time.Unix(0, clock)
	}
	return f.Clock.now()
}
