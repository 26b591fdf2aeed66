package timely

import (
	"math"
	"slices"
)

// A source is held back past either of these.
const (
	mostUnreadMessages    = 64      // for each worker, anywhere in the dataflow
	mostUnfinishedRecords = 1 << 16 // its own, in epochs that every source has closed
)

// Valve holds a source back while the rest of its dataflow is behind: while many messages
// are unread, or much of what it sent in closed epochs is unfinished. Queues are unbounded,
// since bounded ones round a loop would deadlock, so this is what keeps memory level.
//
// A valve cannot deadlock a run. Data of an epoch that is still open never counts once it
// is read. And if the dataflow runs out of work on every worker, with no operator blocked,
// then the backlog must be waiting for more input, and the valve opens wider.
type Valve struct {
	operator *Operator
	// sent is the records of each epoch that may be unfinished, in order of sending.
	sent []epochCount
	// The entries of sent[:finished] are spent. Those of sent[finished:closed] are in epochs
	// that all sources have left, and their records add up to backlog.
	finished, closed, backlog int
	slack                     int // multiplies both limits
	shut                      bool
}

type epochCount struct {
	epoch   uint64
	records int
}

// NewValve marks op as a source, and returns its valve.
func (op *Operator) NewValve() *Valve {
	op.requireBuilding()
	op.node.HasValve = true
	v := &Valve{operator: op, slack: 1}
	op.dataflow.valves = append(op.dataflow.valves, v)
	return v
}

// Sent notes that the source has sent some records in an epoch.
func (v *Valve) Sent(epoch uint64, records int) {
	if v.operator.dataflow.dropped {
		return
	}
	if last := len(v.sent) - 1; last >= v.closed && v.sent[last].epoch >= epoch {
		v.sent[last].records += records
		return
	}
	if len(v.sent) == cap(v.sent) && !v.operator.dataflow.building() {
		v.refresh() // Forget finished epochs, even if nobody asks whether the valve is open.
	}
	v.sent = append(v.sent, epochCount{epoch, records})
}

// Open reports whether the source should send more. If not, its operator is activated once
// it should. A source that is held back must still advance its capabilities.
func (v *Valve) Open() bool {
	if d := v.operator.dataflow; d.building() || d.dropped {
		return true
	}
	unread := v.refresh()
	mostUnread := mostUnreadMessages * v.operator.dataflow.worker.Peers()
	if unread <= mostUnread && v.backlog <= mostUnfinishedRecords {
		v.slack = 1
	}
	v.shut = unread > v.slack*mostUnread || v.backlog > v.slack*mostUnfinishedRecords
	if v.shut {
		v.operator.dataflow.schedule() // A step must find out whether the valve has to open wider.
	}
	return !v.shut
}

// refresh brings the backlog up to date, and returns the number of unread messages.
func (v *Valve) refresh() (unread int) {
	var unfinished, open uint64 = math.MaxUint64, math.MaxUint64
	v.operator.dataflow.withFollowers(func(d *Dataflow) {
		for c := range d.view.Pointstamps() {
			if c.Diff < 0 {
				continue
			}
			unfinished = min(unfinished, c.Time.Epoch())
			if p := d.points[c.Location]; p.isInlet {
				unread += int(c.Diff)
			} else if p.operator.node.HasValve {
				open = min(open, c.Time.Epoch())
			}
		}
	})
	if b := v.operator.dataflow.barrier; b != nil {
		unread += len(b.withheld)
	}
	for ; v.closed < len(v.sent) && v.sent[v.closed].epoch < open; v.closed++ {
		v.backlog += v.sent[v.closed].records
	}
	for ; v.finished < v.closed && v.sent[v.finished].epoch < unfinished; v.finished++ {
		v.backlog -= v.sent[v.finished].records
	}
	if v.finished > len(v.sent)/2 {
		v.sent, v.closed, v.finished = slices.Delete(v.sent, 0, v.finished), v.closed-v.finished, 0
	}
	return unread
}

// reopen activates the sources whose valves have opened.
func (d *Dataflow) reopen() {
	for _, v := range d.valves {
		if v.shut && v.Open() {
			v.operator.Activate()
		}
	}
}

// SetBlocked says whether op is leaving messages unread until something outside the dataflow,
// which must have a [Waker], makes room for them. The dataflow's sources then stay held back
// for as long as that takes.
func (op *Operator) SetBlocked(blocked bool) {
	switch {
	case blocked && !op.blocked:
		op.dataflow.blocked++
	case op.blocked && !blocked:
		op.dataflow.blocked--
	}
	op.blocked = blocked
	op.dataflow.schedule()
}

// Pace steps once, and then for as long as any of the worker's sources is held back by its
// [Valve]. A program that feeds inputs without awaiting each result calls it now and then, so
// as not to run far ahead. It fails as [Worker.StepUntil] does.
func (w *Worker) Pace() error {
	if err := w.Step(); err != nil {
		return err
	}
	return w.StepUntil(func() bool {
		for _, d := range w.dataflows {
			if d.HeldBack() {
				return false
			}
		}
		return true
	})
}

// HeldBack reports whether any of this worker's sources in the dataflow should wait.
func (d *Dataflow) HeldBack() bool {
	return d.worker.congested || slices.ContainsFunc(d.valves, func(v *Valve) bool { return !v.Open() })
}

// widen doubles the limits of the valves that are shut.
func (d *Dataflow) widen() {
	for _, v := range d.valves {
		if v.shut {
			v.slack *= 2
		}
	}
}

func (v *Valve) isShut() bool { return v.shut }
