package main

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// An entry is what the log holds of a batch. It and all that it names are part of the state's format.
type entry struct {
	changes []change
	after   position
}

// A snapshot is what a checkpoint holds beside the dataflow's state. It too is part of the format.
type snapshot[V comparable] struct {
	// rest is what is left of the batch in hand, or of the last.
	rest      entry
	revision  uint64
	expiries  []differential.Pair[uint64, []link]
	size      []counted[part]
	unmatched []counted[link]
	summary   []counted[row[V]]
	receipt   []byte // of the output
}

// A keeper drives a job under --state. It logs each batch before any of its results are printed, and takes checkpoints between changes.
// GRAPH has epoch 0 to itself, and is not logged: until there is a checkpoint, it is read again.
//
// The last checkpoint comes before the inputs close. So the last revision stays open in it, and lines that are appended can add to that.
type keeper[V comparable] struct {
	*driver
	summary tally[row[V]]
	out     destination
	every   time.Duration

	journal  *timely.Journal[entry]
	logged   *timely.Probe
	snapshot snapshot[V] // empty, except while it is being saved or loaded
	past     []entry     // the batches to be replayed, after the one in hand

	position position // after the last batch
	// There are batches that the log lacks, and that no checkpoint has.
	unlogged, unsaved bool
	timer             *time.Timer
	due               atomic.Bool
}

// attach adds the keeper to a dataflow, on every worker.
func (k *keeper[V]) attach(s *timely.Scope) {
	op := timely.NewOperator(s, "Command")
	k.journal, k.logged = timely.NewJournal[entry](op), s.Dataflow().Logged().Probe()
	timely.Keep(op, &k.snapshot)
	op.OnRun(func() {})
}

// standDown is all that the keeper of another worker than the leader does.
func (k *keeper[V]) standDown() {
	k.journal.Close()
	k.snapshot = snapshot[V]{}
}

// restore returns how far earlier runs read, and the output's receipt.
func (k *keeper[V]) restore() (reached position, receipt []byte) {
	s := k.snapshot
	k.snapshot, k.past = snapshot[V]{}, k.journal.Recall(endOfTime)
	if len(s.rest.changes) > 0 {
		k.past = slices.Insert(k.past, 0, s.rest)
	}
	k.position, k.calendar.revision, k.completed = s.rest.after, s.revision, k.turnOf(timely.Time{k.worker.Recovery().Saved})
	if !k.lastOnly {
		k.revisions[0] = s.revision
	}
	for _, due := range s.expiries {
		k.calendar.expiries.Set(due.Key, due.Val)
	}
	k.size.addAll(s.size)
	k.unmatched.addAll(s.unmatched)
	k.summary.addAll(s.summary)
	if reached = k.position; len(k.past) > 0 {
		reached = k.past[len(k.past)-1].after
	}
	return reached.clone(), s.receipt
}

func (k *keeper[V]) run(f *feed) error {
	k.timer = time.AfterFunc(k.every, func() {
		k.due.Store(true)
		f.waker.Wake()
	})
	defer k.timer.Stop()
	for loaded := false; !loaded; {
		b, err := f.next(k.worker)
		if err != nil {
			return err
		}
		if k.load(b); b.ends == theGraph {
			loaded, err = true, k.replay(b.after)
		} else {
			err = k.worker.Pace()
		}
		if f.recycle(b); err != nil {
			return err
		}
	}
	if err := k.follow(f); err != nil {
		return err
	}
	k.journal.Close()
	return k.driver.run(f)
}

// replay leaves epoch 0, and repeats what the log has after the checkpoint.
func (k *keeper[V]) replay(afterGraph position) error {
	start := k.worker.Recovery()
	if start.Logged == 0 {
		k.note(entry{after: afterGraph})
		k.position, k.unsaved = afterGraph, true
	}
	k.advanceTo(max(start.Saved, 1))
	for len(k.past) > 0 {
		e := k.past[0]
		k.past[0], k.past = entry{}, k.past[1:]
		if err := k.perform(e); err != nil {
			return err
		}
	}
	k.advanceTo(start.Logged) // Checkpoints that were never published may have used up epochs.
	return nil
}

// follow returns after the last checkpoint.
func (k *keeper[V]) follow(f *feed) (err error) {
	for last := false; !last && err == nil; {
		if err = k.worker.StepUntil(func() bool { return f.hasNext() || k.isDue() }); err == nil && f.hasNext() {
			last, err = k.takeNext(f)
		}
		if err == nil && k.unsaved && (last || k.isDue()) {
			err = k.checkpoint(nil)
		}
	}
	return err
}

// isDue waits for a replay to pass the log's end. It leaves half of a turn's epochs to the checkpoints that end runs.
func (k *keeper[V]) isDue() bool {
	return k.due.Load() && k.unsaved && len(k.past) == 0 && k.turn() >= k.turnOf(timely.Time{k.worker.Recovery().Logged}) &&
		k.timed.Time().Epoch()%durableTurn < durableTurn/2
}

func (k *keeper[V]) takeNext(f *feed) (last bool, _ error) {
	b, err := f.next(k.worker)
	if err != nil {
		return false, err
	}
	defer f.recycle(b)
	if e := (entry{b.changes, b.after}); b.after.isBeyond(&k.position) {
		k.note(e)
		err = k.perform(e)
	}
	return b.ends == theInput, err
}

func (k *keeper[V]) note(e entry) {
	k.journal.Note(k.timed.Time().Epoch(), e)
	k.unlogged = true
}

func (k *keeper[V]) perform(e entry) error {
	k.position = e.after
	for i := range e.changes {
		if err := k.enter(&e.changes[i]); err != nil {
			return err
		}
		if k.unsaved = true; i+1 < len(e.changes) && k.completed == k.turn() && k.isDue() {
			if err := k.checkpoint(e.changes[i+1:]); err != nil {
				return err
			}
		}
	}
	if k.unsaved = true; e.after.closed {
		if err := k.nextTurn(k.calendar.revision); err != nil {
			return err
		}
	}
	return k.endRound()
}

// awaitLog returns when the log has all that was noted before the epoch in hand.
func (k *keeper[V]) awaitLog() error {
	if !k.unlogged {
		return nil
	}
	epoch := k.timed.Time().Epoch()
	k.unlogged = false
	k.journal.AdvanceTo(epoch)
	return k.worker.Await(k.logged, timely.Time{epoch - 1})
}

// checkpoint is given the changes of the batch in hand that are still to come. All turns before the one in hand must have been delivered.
func (k *keeper[V]) checkpoint(rest []change) error {
	epoch := max(k.timed.Time().Epoch()+1, k.worker.Recovery().Logged)
	k.advanceTo(epoch)
	k.journal.AdvanceTo(epoch)
	err := k.worker.StepUntil(func() bool { return k.unheard() >= epoch }) // The tallies are then at rest.
	if err != nil {
		return err
	}
	s := snapshot[V]{rest: entry{rest, k.position}, revision: k.calendar.revision, size: k.size.list(), unmatched: k.unmatched.list(), summary: k.summary.list()}
	if s.receipt, err = k.out.receipt(); err != nil {
		return err
	}
	k.calendar.expiries.Scan(func(due uint64, links []link) bool {
		s.expiries = append(s.expiries, differential.Pair[uint64, []link]{Key: due, Val: links})
		return true
	})
	k.snapshot = s
	err = k.worker.Checkpoint()
	k.snapshot, k.unlogged, k.unsaved = snapshot[V]{}, false, false
	k.due.Store(false)
	k.timer.Reset(k.every)
	return err
}
