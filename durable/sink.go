package durable

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Sink takes a collection's changes out of a dataflow. Its methods are called one at a time, in the first process, and may block.
type Sink[T any] interface {
	// Open shuts out any earlier run, and says what the sink has. It must fail if it has lost what its receipt stands for.
	Open(ctx context.Context, from Resume) (Holding, error)
	// Commit stores the changes of the epochs before next, together with that number, so that after a crash it has both or neither. It is given
	// them in order of epoch and record, and at least one, except as [Holding.Final] asks. Epochs that it is given again have the same changes, though not in the same calls.
	Commit(ctx context.Context, changes []differential.Update[T], next uint64) (receipt []byte, err error)
	// Close follows an Open that succeeded. What it returns is ignored, since all that matters has been committed.
	Close() error
}

// Resume tells a sink where a run starts.
type Resume struct {
	// Job is the same in all the runs of a folder, and in no other.
	Job string
	// Durable says that the run has a folder, so that a later one may go on from it.
	Durable bool
	// Fresh says that no earlier run can have committed anything.
	Fresh bool
	// Epoch is the first that the run can give, and Receipt is from the last commit before it, if there was any.
	Epoch   uint64
	Receipt []byte
}

// Holding is what a sink has when it opens.
type Holding struct {
	// Next is the first epoch that it needs.
	Next uint64
	// Reached is for a sink that asks again for epochs that it has, to check them: it is the first of which it has nothing. A run fails
	// if its folder is older than either epoch.
	Reached uint64
	// Final asks for a last Commit, with no changes, once the collection has ended. Unlike Close, it tells the sink that its
	// results are complete, and it can fail the run.
	Final bool
}

// Write gives a sink each change of a collection exactly once, when its epoch is complete and logged. The probe passes the epochs that have been committed. Every worker
// calls it, and only the first one's sink is used. In a run that is not durable the sink starts afresh.
//
// It costs a [differential.Collection.Consolidate], and a sort on the first worker. The epochs that complete during one commit share the next, and
// a slow sink holds the sources back.
func Write[T any](c *differential.Collection[T], sink Sink[T]) *timely.Probe {
	scope := c.Scope()
	updates := differential.Updates(c.Consolidate())
	op := timely.NewOperator(scope, "Write")
	if scope.Coordinates() > 1 {
		op.Fail(errors.New("a sink needs times that are just epochs: leave the scope first"))
	}
	out := timely.NewOutlet[struct{}](op)
	w := &writer[T]{
		operator: op, sink: sink, held: out.NewCapabilitySet(),
		changes: timely.NewExchangeInlet(op, updates, func(differential.Update[T]) uint64 { return 0 }),
		logged:  timely.NewInlet(op, scope.Dataflow().Logged()),
	}
	w.attach(scope.Worker().Index() == 0)
	return out.Stream().Probe()
}

type writer[T any] struct {
	operator *timely.Operator
	sink     Sink[T]
	changes  *timely.Inlet[differential.Update[T]]
	logged   *timely.Inlet[struct{}]
	held     *timely.CapabilitySet
	errand   *timely.Errand // nil until the sink is open

	pending []differential.Update[T]
	// next is the first epoch that the sink does not have, and is not being given.
	next    uint64
	receipt []byte
	// final is set while the sink is owed the commit that [Holding.Final] asks for.
	final bool
}

// attach gives the operator its state and logic. A durable run opens the sink before it counts as begun.
func (w *writer[T]) attach(first bool) {
	op, shelf := w.operator, keep.Of(w.operator)
	keep.List(op, nil, func() []differential.Update[T] { return w.pending }, func(u differential.Update[T]) { w.pending = append(w.pending, u) })
	keep.Value(op, &w.receipt)
	if !first {
		shelf.Add(op, keep.State{})
		op.OnRun(func() {})
		return
	}
	if w.sink == nil {
		op.Fail(errors.New("the sink is nil"))
	}
	shelf.Add(op, keep.State{Load: func([]keep.Stored) error {
		has := w.open(Resume{Job: shelf.Job, Durable: true, Fresh: shelf.Fresh, Epoch: shelf.Saved, Receipt: w.receipt})
		shelf.Committed = max(shelf.Committed, has.Next, has.Reached)
		return nil
	}})
	w.held.Replace(timely.Frontier{{}})
	w.changes.Watch()
	w.logged.Watch()
	op.OnUsage(func(u *timely.Usage) { u.Records += len(w.pending) })
	op.OnRun(w.run)
}

func (w *writer[T]) open(from Resume) Holding {
	has, err := w.sink.Open(w.operator.Context(), from)
	if err != nil {
		w.operator.Fail(err)
	}
	w.operator.OnRelease(func() { _ = w.sink.Close() }) // As Sink says.
	w.next, w.final, w.errand = has.Next, has.Final, w.operator.NewErrand()
	return has
}

func (w *writer[T]) run() {
	if w.errand == nil {
		w.open(Resume{Job: rand.Text(), Fresh: true})
	}
	for _, changes := range w.changes.Messages() {
		w.pending = append(w.pending, changes...)
	}
	busy := w.errand.Busy()
	if w.operator.SetBlocked(busy); busy {
		return
	}
	end, open := w.frontier()
	switch due := w.takeBefore(end, open); {
	case len(due) > 0:
		w.commit(due, end, open)
	case open:
		w.held.Replace(timely.Frontier{{end}})
	case w.final:
		w.final = false
		w.start(nil)
	default:
		w.held.Replace(nil)
	}
}

// frontier returns the first epoch that is not both complete and logged, or false if all are.
func (w *writer[T]) frontier() (end uint64, open bool) {
	end = math.MaxUint64
	for _, t := range slices.Concat(w.changes.Frontier(), w.logged.Frontier()) {
		end, open = min(end, t.Epoch()), true
	}
	return end, open
}

// takeBefore removes the changes of the epochs that are ready, and returns those that the sink lacks.
func (w *writer[T]) takeBefore(end uint64, open bool) (due []differential.Update[T]) {
	w.pending = slices.DeleteFunc(w.pending, func(u differential.Update[T]) bool {
		ready := u.Time.Epoch() < end || !open
		if ready && u.Time.Epoch() >= w.next {
			due = append(due, u)
		}
		return ready
	})
	return due
}

func (w *writer[T]) commit(due []differential.Update[T], end uint64, open bool) {
	first, last := end, uint64(0)
	for i := range due {
		first, last = min(first, due[i].Time.Epoch()), max(last, due[i].Time.Epoch())
	}
	if !open {
		end = last + 1
	}
	w.next = end
	w.held.Replace(timely.Frontier{{first}})
	w.start(due)
}

// start commits changes in the background.
func (w *writer[T]) start(due []differential.Update[T]) {
	next := w.next
	w.operator.SetBlocked(true)
	w.errand.Start(func(ctx context.Context) (err error) {
		w.receipt, err = w.sink.Commit(ctx, inOrder(due), next)
		return err
	})
}

// inOrder sorts changes by epoch and record.
func inOrder[T any](changes []differential.Update[T]) []differential.Update[T] {
	type entry struct {
		key      []byte
		position int
	}
	codec, _ := record.For[T](record.Value) // They have been consolidated.
	entries, sorted := make([]entry, len(changes)), make([]differential.Update[T], len(changes))
	var keys []byte
	for i := range changes {
		start := len(keys)
		keys = codec.AppendOrdered(binary.BigEndian.AppendUint64(keys, changes[i].Time.Epoch()), &changes[i].Record)
		entries[i] = entry{keys[start:], i}
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	for i, e := range entries {
		sorted[i] = changes[e.position]
	}
	return sorted
}
