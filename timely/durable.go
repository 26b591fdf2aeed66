package timely

import (
	"errors"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
)

// Store is where a durable run keeps its state. It is opaque, and durable.In makes one.
type Store struct {
	open func(*Worker) (Checkpointer, error)
}

// NewStore is an engine hook. Each worker of a durable run calls open before its program.
func NewStore(open func(*Worker) (Checkpointer, error)) *Store { return &Store{open} }

// Checkpointer is an engine hook: all that the runtime needs of checkpoints and the log, on one worker. They cover the
// first dataflow that the worker's program builds.
type Checkpointer interface {
	Recovery() Recovery
	// Registry returns where that dataflow's operators declare their states.
	Registry() *state.Registry
	// Attach adds the checkpointer's own operators, before the program's.
	Attach(*Scope)
	// Listen has the entries of a journal logged, and Logged returns what [Dataflow.Logged] does.
	Listen(*Stream[state.Entry])
	Logged() *Stream[struct{}]
	// Restore loads the states, once the dataflow is built and before it starts. It may step the worker's earlier dataflows.
	Restore(*Barrier) error
	// Step is called in each step of the dataflow, and reports whether it did anything.
	Step() bool
	// Quiescent is called on the first worker, when the dataflow has come to rest at the epoch to which the barrier drains it.
	Quiescent()
	// Busy reports whether a checkpoint is under way, and Writing whether it has reached the disk, so that the dataflow must not end.
	Busy() bool
	Writing() bool
	// Begin starts a checkpoint, on the first worker. Holding reports whether it has yet to copy the state.
	Begin()
	Holding() bool
	// Detach stops the log and the checkpoints for the rest of the run, on the first worker. No checkpoint may be under way.
	Detach()
	// Close is called when the worker stops, for any reason.
	Close()
}

// Recovery says where a run starts. It is the same on every worker.
type Recovery struct {
	// Durable says that the run has a [Store].
	Durable bool
	// Job is the same in all the runs of a folder, and in no other.
	Job string
	// Saved is the first epoch of which the run loads no events. Whatever a source sends before it is dropped.
	Saved uint64
	// Logged is the first epoch that no earlier run logged. From Saved until then, sources must repeat what their journals say.
	Logged uint64
}

// Recovery returns where the run starts. It is zero unless the run is durable.
func (w *Worker) Recovery() Recovery {
	if w.checkpointer == nil {
		return Recovery{}
	}
	return w.checkpointer.Recovery()
}

// withStore returns a program that first opens the store.
func withStore(s *Store, program func(*Worker) error) func(*Worker) error {
	if s == nil {
		return program
	}
	return func(w *Worker) (err error) {
		if w.checkpointer, err = s.open(w); err != nil {
			return err
		}
		return program(w)
	}
}

// buildDurably builds a dataflow of a durable run. Only the first is saved, so a later one must be able to start again from imports.
func (d *Dataflow) buildDurably(build func(*Scope)) {
	w := d.worker
	if w.saved != nil {
		build(d.top)
		d.requireDerived()
		return
	}
	w.saved, d.checkpointer = d, w.checkpointer
	d.checkpointer.Attach(d.top)
	build(d.top)
	d.markSources()
	d.barrier = newBarrier(d)
	w.stepping = false
	if err := d.checkpointer.Restore(d.barrier); err != nil {
		panic(&Error{Err: err})
	}
}

var errNotSaved = errors.New("checkpoints save only the first dataflow of a durable run, so a later one can have only imports, constants, and what follows from their contents")

// requireDerived fails if the dataflow has a source of events, or keeps anything that depends on their history.
func (d *Dataflow) requireDerived() {
	state.Classify(d.markSources())
	for _, op := range d.operators {
		if n := &op.node; n.FromEvents && (n.IsSource || n.IsStateful) {
			op.Fail(errNotSaved)
		}
	}
}

// markSources completes the nodes of the dataflow's operators, and returns them.
func (d *Dataflow) markSources() (nodes []*state.Node) {
	for _, op := range d.operators {
		op.node.IsSource = len(op.outlets) > 0 && (op.node.HasValve || len(op.inlets) == 0)
		nodes = append(nodes, &op.node)
	}
	return nodes
}

// Checkpoint takes a checkpoint now, and returns when the state has been copied; it is written in the background. It is for the first worker, and steps
// it until every source has left all the epochs in which any has sent. If an input that the caller feeds has not, it returns at once, and the checkpoint follows when
// that has. It does nothing unless the run is durable and some source is still open.
func (w *Worker) Checkpoint() error {
	if w.Index() != 0 {
		fault.Raise(errors.New("only the first worker can ask for a checkpoint"))
	}
	if w.saved == nil {
		return nil
	}
	if err := w.Step(); err != nil { // Inputs pass on what they have.
		return err
	}
	if err := w.stepWhile(w.checkpointer.Busy); err != nil || w.saved.ended() || w.checkpointer.Busy() {
		return err
	}
	w.checkpointer.Begin()
	return w.stepWhile(w.checkpointer.Holding)
}

// Suspend takes a checkpoint, waits until it is written, and drops the dataflow. So no input is closed, no window ends early, and the next run goes on from
// there; or from the log, if the checkpoint would have to wait for the caller. It is for the first worker, and does nothing unless the run is durable.
func (w *Worker) Suspend() error {
	if err := w.Checkpoint(); err != nil || w.saved == nil {
		return err
	}
	if err := w.stepWhile(w.checkpointer.Busy); err != nil || w.saved.ended() {
		return err
	}
	w.saved.Drop()
	return nil
}

// stepWhile also returns if the checkpoint in hand cannot go on without the caller.
func (w *Worker) stepWhile(waiting func() bool) error {
	return w.StepUntil(func() bool { return !waiting() || w.saved.ended() || w.saved.barrier.waitsForProgram() })
}

// Logged returns a stream with no records, which passes an epoch when the log has all that the journals noted in it. Nothing that an epoch causes should leave the
// dataflow before then. The stream belongs to the top level, and in a run that is not durable it is complete from the start.
func (d *Dataflow) Logged() *Stream[struct{}] {
	if d.checkpointer != nil {
		return d.checkpointer.Logged()
	}
	op := NewOperator(d.top, "Log")
	if d.worker.checkpointer != nil {
		op.Fail(errNotSaved)
	}
	op.node.Role = state.Engine
	op.OnRun(func() {})
	return NewOutlet[struct{}](op).Stream()
}
