package differential

import (
	"math"

	"github.com/gyre-dataflow/gyre/timely"
)

// driver moves transactions into a dataflow, and results out of it.
type driver struct {
	flow     *Flow
	worker   *timely.Worker
	dataflow *timely.Dataflow
	tables   []*tableState
	// Epochs before next have been fed, and those before shown have been published.
	next, shown uint64
}

func (d *driver) run() error {
	d.flow.addWaker(d.worker.NewWaker())
	if err := d.replay(); err != nil {
		return err
	}
	for open := true; open; {
		if err := d.worker.StepUntil(func() bool { return d.finished() > d.shown || d.canFeed() }); err != nil {
			return err
		}
		if finished := d.finished(); finished > d.shown {
			d.shown = finished
			d.flow.publish(finished-1, finished-1, false)
		}
		if d.canFeed() {
			var txs []*Tx
			txs, open = d.flow.take()
			d.feed(txs)
			// Only a step closes those epochs, and so lets them shut the valves. A writer that kept the
			// queue from emptying would otherwise never be held back.
			if err := d.worker.Step(); err != nil {
				return err
			}
		}
	}
	d.flow.closeWakers() // Nothing more can come from the program, so a stall is now an error.
	if d.worker.Recovery().Durable {
		return d.suspend()
	}
	d.closeTables()
	err := d.worker.StepUntil(func() bool {
		_, unfinished := d.dataflow.Unfinished()
		return !unfinished
	})
	if err == nil {
		d.flow.publish(math.MaxUint64, d.next-1, true)
	}
	return err
}

// replay feeds the transactions that earlier runs logged, or else epoch 0, which is empty. Views are not shown before the last of them.
func (d *driver) replay() error {
	start := d.worker.Recovery()
	for d.advanceTo(start.Saved); d.next < max(start.Logged, 1); d.advanceTo(d.next + 1) {
		for _, table := range d.tables {
			table.feed.replay(d.next)
		}
		const epochsPerStep = 256
		if d.next%epochsPerStep == epochsPerStep-1 {
			if err := d.worker.Pace(); err != nil {
				return err
			}
		}
	}
	d.shown = d.next - 1
	d.flow.resumeAfter(d.shown)
	return nil
}

// suspend leaves the tables open, for the next run.
func (d *driver) suspend() error {
	err := d.worker.StepUntil(func() bool { return d.finished() == d.next })
	if err == nil {
		d.flow.publish(d.next-1, d.next-1, true)
		err = d.worker.Suspend()
	}
	return err
}

// finished returns how many of the epochs that were fed are complete.
func (d *driver) finished() uint64 {
	if epoch, ok := d.dataflow.Unfinished(); ok {
		return min(epoch, d.next)
	}
	return d.next
}

func (d *driver) canFeed() bool {
	return d.flow.hasWork() && d.dataflow.Admits(d.next) && !d.dataflow.HeldBack()
}

func (d *driver) feed(txs []*Tx) {
	for _, tx := range txs {
		for _, w := range tx.writes {
			w.apply(d.next)
		}
		d.advanceTo(d.next + 1)
	}
}

func (d *driver) advanceTo(epoch uint64) {
	d.next = epoch
	for _, table := range d.tables {
		table.feed.advanceTo(epoch)
	}
}

func (d *driver) closeTables() {
	for _, table := range d.tables {
		table.feed.close()
	}
}
