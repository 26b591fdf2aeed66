package timely

import (
	"errors"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/internal/store"
)

// Store is where a durable run keeps its state. It is opaque, and durable.In makes one.
type Store = store.Store

// Recovery says where a run starts. It is the same on every worker.
type Recovery struct {
	// Durable says that the run has a [Store].
	Durable bool
	// Job is the same in all the runs of a folder, and in no other.
	Job string
	// Saved is the first epoch that is not in the state that the run loads. Whatever a source sends before it is dropped.
	Saved uint64
	// Logged is the first epoch that no earlier run logged. From Saved until then, sources must repeat what their journals say.
	Logged uint64
}

// Recovery returns where the run starts. It is zero unless the run is durable.
func (w *Worker) Recovery() Recovery {
	if w.keeper == nil {
		return Recovery{}
	}
	return Recovery{true, w.keeper.shelf.Job, w.keeper.shelf.Saved, w.keeper.shelf.Logged}
}

// withStore returns a program that first agrees with the other workers on where to start.
func withStore(s *Store, program func(*Worker) error) func(*Worker) error {
	if s == nil {
		return program
	}
	return func(w *Worker) (err error) {
		k := &keeper{worker: w, hold: unheld}
		var ticket store.Ticket
		if w.Index() == 0 {
			if k.leader, ticket, err = store.Lead(s); err != nil {
				return err
			}
		}
		ticket, err = w.shareFirst(ticket)
		if w.keeper = k; err != nil {
			return err
		}
		k.member, k.saved = store.Join(s, ticket, w.Index()), ticket.Saved
		k.shelf, w.ctx = keep.NewShelf(w.ctx, ticket, w.Index(), w.Peers())
		return program(w)
	}
}

// shareFirst returns the first worker's ticket.
func (w *Worker) shareFirst(ticket store.Ticket) (first store.Ticket, err error) {
	var mine []store.Ticket
	if w.Index() == 0 {
		mine = append(mine, ticket)
	}
	var probe *Probe
	w.Dataflow(func(s *Scope) {
		probe = Broadcast(FromSeq(s, slices.Values(mine))).Inspect(func(_ Time, t store.Ticket) { first = t }).Probe()
	})
	err = w.Await(probe, Time{})
	return first, err
}

// Checkpoint takes a checkpoint now, and returns when the state has been copied; it is written in the background. It is for the first worker, and steps
// it until every source has left all the epochs in which any has sent. If an input that the caller feeds has not, it returns at once, and the checkpoint follows when
// that has. It does nothing unless the run is durable and some source is still open.
func (w *Worker) Checkpoint() error {
	if w.Index() != 0 {
		fault.Raise(errors.New("only the first worker can ask for a checkpoint"))
	}
	k := w.keeper
	if k == nil || k.dataflow == nil {
		return nil
	}
	if err := w.Step(); err != nil { // Inputs pass on what they have.
		return err
	}
	if err := k.await(func() bool { return k.phase == idle }); err != nil || k.ended() || k.phase != idle {
		return err
	}
	k.begin()
	return k.await(func() bool { return k.phase != holding })
}

// Suspend takes a checkpoint, waits until it is written, and drops the dataflow. So no input is closed, no window ends early, and the next run goes on from
// there; or from the log, if the checkpoint would have to wait for the caller. It is for the first worker, and does nothing unless the run is durable.
func (w *Worker) Suspend() error {
	k := w.keeper
	if err := w.Checkpoint(); err != nil || k == nil || k.dataflow == nil {
		return err
	}
	if err := k.await(func() bool { return k.phase == idle }); err != nil || k.ended() {
		return err
	}
	k.dataflow.Drop()
	return nil
}

// Logged returns a stream with no records, which passes an epoch when the log has all that the journals noted in it. Nothing that an epoch causes should leave the
// dataflow before then. The stream belongs to the top level, and in a run that is not durable it is complete from the start.
func (d *Dataflow) Logged() *Stream[struct{}] {
	if d.keeper != nil {
		return d.keeper.logger.out.Stream()
	}
	op := NewOperator(d.top, "Log")
	op.OnRun(func() {})
	return NewOutlet[struct{}](op).Stream()
}
