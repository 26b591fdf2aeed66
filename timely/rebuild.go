package timely

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// A run may load the state of some operators, and rebuild that of the others from the tables. The rebuild is ordinary work, in the epochs
// before the checkpoint's. An operator that has kept its state has seen those epochs already, so the rebuild's messages are dropped
// on their way to it. They are known by their stamps. No message may mix them with later updates, so the sources wait until the rebuild is over.

// Resume sets the barrier for the start of a run, once each node knows whether it is kept. The state that is loaded or rebuilt has the epochs before saved.
func (b *Barrier) Resume(saved uint64) {
	for _, g := range b.gates {
		if g.port.operator.node.Kept() {
			g.from = saved
		}
	}
	for _, s := range b.dataflow.streams {
		for i, reader := range s.readers {
			if reader == nil || s.point.operator.node.Kept() || !reader.node.Kept() || s.point.operator.node.Role == state.Engine {
				continue
			}
			b.rebuilt = saved
			if reader.node.Role != state.Joining {
				s.consumers[i] = skipBefore(saved, s.consumers[i])
			}
		}
	}
	b.dataflow.streams = nil
}

func skipBefore(epoch uint64, consume consumer) consumer {
	return func(stamp Stamp, data record.Rows) {
		if stamp[0].Epoch() >= epoch {
			consume(stamp, data)
		}
	}
}

// rebuilding reports whether a rebuild still keeps later epochs out.
func (d *Dataflow) rebuilding() bool { return d.barrier != nil && d.barrier.rebuilt != never }

// endRebuild lets the sources go on if the rebuild is over on every worker, and reports whether it did. It is over when it has nothing
// left at the operators that it rebuilds, and the joins beside them have taken in its batches.
func (b *Barrier) endRebuild() bool {
	d := b.dataflow
	for c := range d.view.Pointstamps() {
		p := d.points[c.Location]
		n := &p.operator.node
		takesPart := !n.Kept() && n.Role != state.Engine && !p.followsLog || n.Role == state.Joining && p.isInlet
		if takesPart && c.Diff > 0 && c.Time.Epoch() < b.rebuilt {
			return false
		}
	}
	b.rebuilt = never
	b.sendAdmitted()
	for _, op := range d.operators {
		if op.logic != nil {
			op.Activate()
		}
	}
	return true
}
