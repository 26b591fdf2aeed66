package timely

import (
	"errors"
	"slices"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// ErrDropped is returned by [Worker.Await] for a time that a dropped dataflow never finished.
var ErrDropped = errors.New("timely: the dataflow was dropped")

// dropOrder tells another worker to drop a dataflow.
type dropOrder struct{}

func (dropOrder) Len() int { return 0 }

var dropCodec = plainCodec[dropOrder]()

// Drop abandons the dataflow on every worker, whatever it is doing, and frees its state. Other
// dataflows go on. Its probes stay where they were, and what is sent to its inputs is ignored.
// Any worker may call it, and more than once. Another worker's probes may stop short of this one's.
func (d *Dataflow) Drop() {
	if d.dropped {
		return
	}
	d.drops.sendToOthers(dropOrder{})
	d.dropHere()
}

func (d *Dataflow) dropHere() {
	d.dropped = true
	clear(d.active)
	d.schedule()
}

// OnEnd arranges a call of f when op's dataflow completes or is dropped on this worker.
func (op *Operator) OnEnd(f func()) { op.dataflow.endings = append(op.dataflow.endings, f) }

// Dropped reports whether the dataflow has been dropped.
func (d *Dataflow) Dropped() bool { return d.dropped }

func (d *Dataflow) ended() bool { return d.dropped || d.retired }

// CloseInputs closes this worker's inputs of the dataflow, as the end of its program does.
func (d *Dataflow) CloseInputs() {
	for _, closeInput := range d.inputs {
		closeInput()
	}
}

// Unfinished returns the earliest epoch in which anything may still happen in the dataflow,
// on any worker, or false if there is none.
func (d *Dataflow) Unfinished() (epoch uint64, ok bool) {
	if d.building() {
		return 0, true
	}
	for c := range d.view.Pointstamps() {
		if c.Diff > 0 && (!ok || c.Time.Epoch() < epoch) {
			epoch, ok = c.Time.Epoch(), true
		}
	}
	return epoch, ok
}

// retire reports whether nothing can happen in the dataflow again, and then lets go of its
// operators, so that a probe or an input that outlives it keeps little alive.
func (d *Dataflow) retire() bool {
	if !d.dropped && (d.disputed || slices.Max(d.active) != 0 || !d.view.Done() || d.checkpointer != nil && d.checkpointer.Writing()) {
		return false
	}
	d.retired = true
	if d.witness != nil {
		d.witness.Ended(d.dropped)
	}
	if d.log != nil {
		d.log.sample()
		d.log.report(&eventlog.Ended{Dropped: d.dropped})
	}
	for _, end := range d.endings {
		end()
	}
	d.release()
	d.part()
	for _, op := range d.operators {
		op.logic, op.chore, op.usage, op.node.Own = nil, nil, nil, nil
	}
	d.operators, d.chores, d.inputs, d.endings, d.receivers, d.unsent = nil, nil, nil, nil, nil, nil
	d.points, d.outlets, d.probes, d.valves, d.witness = nil, nil, nil, nil, nil
	clear(d.attachments)
	return true
}

// OnRelease arranges a call of f when op's dataflow ends for any reason, a failed run included. Later ones come first.
func (op *Operator) OnRelease(f func()) { op.dataflow.releases = append(op.dataflow.releases, f) }

func (d *Dataflow) release() {
	releases := d.releases
	d.releases = nil
	for _, f := range releases {
		defer f() // One that panics must not keep the others from running.
	}
}
