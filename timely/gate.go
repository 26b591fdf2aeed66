package timely

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// unheld is a keeper's hold between checkpoints.
const unheld = math.MaxUint64

// A gate stands after an outlet of a source, in a durable run.
type gate struct {
	keeper *keeper
	port   *outletPort
	// pins are capabilities that keep the frontier at a checkpoint's epoch, however far the source goes meanwhile.
	pins Frontier
}

// withheld is a message that waits at a gate, with capabilities for its times.
type withheld struct {
	epoch uint64
	send  func()
}

// Admits reports whether what a source sends in an epoch would pass at once. Otherwise a checkpoint is being taken before that epoch, and a shallow copy would
// wait. A source that keeps state in checkpoints must not begin such an epoch; it is activated when it may.
func (d *Dataflow) Admits(epoch uint64) bool { return d.keeper == nil || epoch < d.keeper.hold }

// admits reports whether a message should be pushed now, and if not, whether it should be later.
func (g *gate) admits(epoch uint64) (now, later bool) {
	k := g.keeper
	switch {
	case epoch < k.shelf.Saved:
		return false, false
	case epoch < k.hold:
		k.begun = max(k.begun, epoch+1)
		return true, false
	}
	return false, true
}

// pass reports whether a message should be pushed now.
func (g *gate) pass(stamp Stamp, data record.Rows) bool {
	now, later := g.admits(stamp[0].Epoch())
	if later {
		g.withhold(slices.Clone(stamp), data.Clone(g.port.stream.record))
	}
	return now
}

func (g *gate) withhold(stamp Stamp, data record.Rows) {
	g.count(stamp, +1)
	g.keeper.withheld = append(g.keeper.withheld, withheld{stamp[0].Epoch(), func() {
		g.port.stream.push(stamp, data)
		g.count(stamp, -1)
	}})
}

func (g *gate) count(times []Time, delta int64) {
	for _, t := range times {
		g.keeper.dataflow.record(g.port.location, t, delta)
	}
}

func (g *gate) pin(epoch uint64) {
	old, from := g.pins, g.pins
	if len(from) == 0 {
		from = g.port.held.Frontier()
	}
	g.pins = nil
	for _, t := range from {
		if epoch != unheld {
			g.pins.Insert(t.Join(Time{epoch}))
		}
	}
	g.count(g.pins, +1)
	g.count(old, -1)
}

// firstUnbegun returns the first epoch that no source on this worker has sent in or left, and whether any is open.
func (k *keeper) firstUnbegun() (epoch uint64, open bool) {
	epoch = k.begun
	for _, g := range k.gates {
		if held := g.port.held.Frontier(); len(held) > 0 {
			epoch, open = max(epoch, slices.MinFunc(held, Time.Compare).Epoch()), true
		}
	}
	return epoch, open
}

// waitsForProgram reports whether the checkpoint in hand needs this worker's program to advance an input.
func (k *keeper) waitsForProgram() bool {
	return k.draining && slices.ContainsFunc(k.gates, func(g *gate) bool {
		op := g.port.operator
		return op.isFed && !op.isActive() && slices.ContainsFunc(g.port.held.Frontier(), func(t Time) bool { return t.Epoch() < k.hold })
	})
}

func (k *keeper) holdAt(epoch uint64) {
	k.hold = epoch
	k.withheld = slices.DeleteFunc(k.withheld, func(m withheld) bool {
		passes := m.epoch < epoch || epoch == unheld
		if passes {
			k.begun = max(k.begun, m.epoch+1)
			m.send()
		}
		return passes
	})
	for _, g := range k.gates {
		g.pin(epoch)
		g.port.operator.Activate()
	}
}
