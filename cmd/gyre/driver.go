package main

import (
	"errors"
	"io"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
)

// A driver takes the leader's dataflow through the input, in rounds. A round gives it some times,
// and waits for all that are complete. So the work in flight is bounded, and what has been printed
// when a bad line stops the run does not depend on the schedule.
type driver struct {
	*dataflow
	worker *timely.Worker
	timing timing
	// complete is told that all results before a revision have been heard.
	complete  func(end uint64) error
	completed uint64
	// A round ends with its batch, or after width times.
	width, times int
}

func (d *driver) run(f *feed) error {
	for {
		b, err := f.next(d.worker)
		if errors.Is(err, io.EOF) {
			d.closeFixed()
			d.timed.Close()
			return d.finishBefore(endOfTime)
		}
		if err == nil {
			err = d.apply(b)
		}
		if err != nil {
			return err
		}
		f.recycle(b)
	}
}

func (d *driver) apply(b *batch) error {
	for _, v := range b.declared {
		d.declared.Insert(v)
	}
	for i := range b.untimed {
		d.untimed.Insert(b.untimed[i])
	}
	if len(b.steps) > 0 {
		d.closeFixed()
	}
	for i := range b.steps {
		s := &b.steps[i]
		if err := d.reach(s.revision); err != nil {
			return err
		}
		switch {
		case s.diff == 0:
		case d.revising:
			d.timed.UpdateAt(s.link, timely.Time{s.revision, s.time}, s.diff)
		default:
			d.timed.Update(s.link, s.diff)
		}
	}
	return d.endRound()
}

func (d *driver) closeFixed() {
	d.declared.Close()
	d.untimed.Close()
}

func (d *driver) reach(revision uint64) error {
	if revision == d.timed.Time().Epoch() {
		return nil
	}
	next := timely.Time{revision}
	if d.revising {
		next[1] = d.timing.horizon(revision)
	}
	d.timed.AdvanceTo(next)
	if d.times++; d.times < d.width {
		return nil
	}
	// Times that share a round share its coordination. But each of them may change the whole answer,
	// and all those changes are in memory at once, so rounds that take long are made narrower.
	const short, long = 20 * time.Millisecond, 100 * time.Millisecond
	start := time.Now()
	err := d.endRound()
	if elapsed := time.Since(start); elapsed < short {
		d.width = min(2*d.width+1, batchSize)
	} else if elapsed > long {
		d.width /= 2
	}
	return err
}

func (d *driver) endRound() error {
	if err := d.worker.Pace(); err != nil { // Even if no time can complete, the input must not pile up.
		return err
	}
	return d.finishBefore(d.timed.Time().Epoch())
}

// finishBefore reports the times before end, each as soon as it completes.
func (d *driver) finishBefore(end uint64) error {
	for d.completed < end {
		if err := d.worker.StepUntil(func() bool { return d.frontier() > d.completed }); err != nil {
			return err
		}
		d.completed, d.times = d.frontier(), 0
		if err := d.complete(d.completed); err != nil {
			return err
		}
	}
	return nil
}
