package timely

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// never is the epoch of a barrier that holds nothing back.
const never = math.MaxUint64

// Barrier is an engine hook. It holds back one worker's sources of a dataflow before an epoch, so that a checkpoint, or
// the end of a rebuild, falls between two epochs.
type Barrier struct {
	dataflow *Dataflow
	gates    []*gate
	// Sources may send only before both of these epochs, of which the first is a checkpoint's.
	hold, rebuilt uint64
	// They have sent only before this one.
	begun    uint64
	withheld []withheld
	draining bool
}

// A gate is the barrier at one outlet of a source.
type gate struct {
	barrier *Barrier
	port    *outletPort
	// What is sent before this epoch is dropped, since the state that was loaded has it.
	from uint64
	// pins are capabilities that keep the frontier at a checkpoint's epoch, however far the source goes meanwhile.
	pins Frontier
}

// withheld is a message that waits at a gate, with capabilities for its times.
type withheld struct {
	epoch uint64
	send  func()
}

func newBarrier(d *Dataflow) *Barrier {
	b := &Barrier{dataflow: d, hold: never, rebuilt: never}
	for _, port := range d.outlets {
		if port.operator.node.IsSource {
			port.gate = &gate{barrier: b, port: port}
			b.gates = append(b.gates, port.gate)
		}
	}
	return b
}

// Admits reports whether what a source sends in an epoch would pass at once. Otherwise a checkpoint is being taken before that epoch, and a shallow copy would
// wait. A source that keeps state in checkpoints must not begin such an epoch; it is activated when it may.
func (d *Dataflow) Admits(epoch uint64) bool { return d.barrier == nil || d.barrier.admits(epoch) }

func (b *Barrier) admits(epoch uint64) bool {
	limit := min(b.hold, b.rebuilt)
	return epoch < limit || limit == never
}

// pass reports whether a message should be pushed now.
func (g *gate) pass(stamp Stamp, data record.Rows) bool {
	b, epoch := g.barrier, stamp[0].Epoch()
	switch {
	case epoch < g.from:
		return false
	case !b.admits(epoch):
		g.withhold(slices.Clone(stamp), data.Clone(g.port.stream.record))
		return false
	}
	b.begun = max(b.begun, epoch+1)
	return true
}

func (g *gate) withhold(stamp Stamp, data record.Rows) {
	g.count(stamp, +1)
	g.barrier.withheld = append(g.barrier.withheld, withheld{stamp[0].Epoch(), func() {
		g.port.stream.push(stamp, data)
		g.count(stamp, -1)
	}})
}

func (g *gate) count(times []Time, delta int64) {
	for _, t := range times {
		g.barrier.dataflow.record(g.port.location, t, delta)
	}
}

func (g *gate) pin(epoch uint64) {
	old, from := g.pins, g.pins
	if len(from) == 0 {
		from = g.port.held.Frontier()
	}
	g.pins = nil
	for _, t := range from {
		if epoch != never {
			g.pins.Insert(t.Join(Time{epoch}))
		}
	}
	g.count(g.pins, +1)
	g.count(old, -1)
}

// Halt holds this worker's sources before the first epoch that none of them has sent in or left. It returns that epoch,
// and whether any source is open.
func (b *Barrier) Halt() (epoch uint64, open bool) {
	epoch = b.begun
	for _, g := range b.gates {
		if held := g.port.held.Frontier(); len(held) > 0 {
			epoch, open = max(epoch, slices.MinFunc(held, Time.Compare).Epoch()), true
		}
	}
	b.holdAt(epoch)
	return epoch, open
}

// Drain lets the sources go up to an epoch, which every worker must be given. [Checkpointer.Quiescent] follows.
func (b *Barrier) Drain(epoch uint64) {
	b.holdAt(epoch)
	b.draining = true
}

// Freeze ends a drain, and leaves the sources held. It returns an operator that has left messages unread, or nil.
func (b *Barrier) Freeze() *Operator {
	b.draining = false
	b.dataflow.disturb()
	if i := slices.IndexFunc(b.dataflow.operators, func(op *Operator) bool { return op.queued > 0 }); i >= 0 {
		return b.dataflow.operators[i]
	}
	return nil
}

// Release lets the sources go on.
func (b *Barrier) Release() { b.holdAt(never) }

func (b *Barrier) holdAt(epoch uint64) {
	b.hold, b.draining = epoch, false
	b.dataflow.disturb()
	b.sendAdmitted()
	for _, g := range b.gates {
		g.pin(epoch)
		g.port.operator.Activate()
	}
}

func (b *Barrier) sendAdmitted() {
	b.withheld = slices.DeleteFunc(b.withheld, func(m withheld) bool {
		admitted := b.admits(m.epoch)
		if admitted {
			b.begun = max(b.begun, m.epoch+1)
			m.send()
		}
		return admitted
	})
}

// isDrained reports whether nothing is left before the epoch to which the barrier drains. The barrier may be nil.
func (b *Barrier) isDrained() bool {
	if b == nil || !b.draining {
		return false
	}
	epoch, open := b.dataflow.Unfinished()
	return !open || epoch >= b.hold
}

// waitsForProgram reports whether a drain needs this worker's program to advance an input.
func (b *Barrier) waitsForProgram() bool {
	return b.draining && slices.ContainsFunc(b.gates, func(g *gate) bool {
		op := g.port.operator
		return op.isFed && !op.isActive() && slices.ContainsFunc(g.port.held.Frontier(), func(t Time) bool { return t.Epoch() < b.hold })
	})
}

// Blame calls f, and charges its panic to an operator.
func (b *Barrier) Blame(n *state.Node, f func()) {
	w := b.dataflow.worker
	w.running = n.Owner.(*Operator)
	f()
	w.running = nil
}
