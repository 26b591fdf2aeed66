package main

import (
	"errors"
	"io"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
)

// A driver takes the leader's dataflow through the input, in rounds. A round gives it some turns,
// and waits for all that are complete. So the work in flight is bounded, and what has been printed
// when a bad line stops the run does not depend on the schedule.
type driver struct {
	*dataflow
	worker   *timely.Worker
	calendar calendar
	// lastOnly says that only the last answer is wanted, so that there is one turn.
	lastOnly bool
	// complete is told that all results before a turn have been heard, and deliver that a round has ended.
	complete func(end uint64) error
	deliver  func() error

	// revisions has that of each turn from completed to the one in hand.
	revisions []uint64
	completed uint64
	// A round ends with its batch, or after width turns.
	width, turns int
	steps        []step // scratch
}

func (d *driver) run(f *feed) error {
	for {
		b, err := f.next(d.worker)
		if errors.Is(err, io.EOF) {
			return d.finish()
		}
		if err == nil {
			d.load(b)
			err = d.apply(b.changes)
		}
		if err != nil {
			return err
		}
		f.recycle(b)
	}
}

// load takes a batch's part of GRAPH.
func (d *driver) load(b *batch) {
	for _, v := range b.declared {
		d.declared.Insert(v)
	}
	for i := range b.untimed {
		d.untimed.Insert(b.untimed[i])
	}
	for i := range b.timed {
		d.timed.Insert(b.timed[i])
	}
	if b.ends == theGraph {
		d.declared.Close()
		d.untimed.Close()
	}
}

func (d *driver) apply(changes []change) error {
	for i := range changes {
		if err := d.enter(&changes[i]); err != nil {
			return err
		}
	}
	return d.endRound()
}

func (d *driver) enter(c *change) error {
	d.steps = d.calendar.appendSteps(d.steps[:0], c)
	for i := range d.steps {
		if err := d.take(&d.steps[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) take(s *step) error {
	if !d.lastOnly && s.revision != d.revisionOf(d.turn()) {
		if err := d.nextTurn(s.revision); err != nil {
			return err
		}
	}
	switch {
	case s.diff == 0:
	case d.revising:
		d.timed.UpdateAt(s.link, timely.Time{d.timed.Time().Epoch(), s.time}, s.diff)
	default:
		d.timed.Update(s.link, s.diff)
	}
	return nil
}

func (d *driver) turn() uint64                  { return d.turnOf(d.timed.Time()) }
func (d *driver) revisionOf(turn uint64) uint64 { return d.revisions[turn-d.completed] }

// advanceTo moves to an epoch of the last turn in revisions, unless it is there or beyond.
func (d *driver) advanceTo(epoch uint64) {
	next := timely.Time{epoch}
	if d.revising {
		next[1] = d.calendar.horizon(d.revisions[len(d.revisions)-1])
	}
	d.timed.AdvanceTo(next.Join(d.timed.Time()))
}

func (d *driver) nextTurn(revision uint64) error {
	d.revisions = append(d.revisions, revision)
	d.advanceTo(d.firstEpoch(d.turn() + 1))
	if d.turns++; d.turns < d.width {
		return nil
	}
	// Turns that share a round share its coordination. But each of them may change the whole answer,
	// and all those changes are in memory at once, so rounds that take long are made narrower.
	const short, long = 20 * time.Millisecond, 100 * time.Millisecond
	start := time.Now()
	if err := d.awaitRound(); err != nil {
		return err
	}
	if elapsed := time.Since(start); elapsed < short {
		d.width = min(2*d.width+1, batchSize)
	} else if elapsed > long {
		d.width /= 2
	}
	return d.deliver()
}

func (d *driver) endRound() error {
	if err := d.awaitRound(); err != nil {
		return err
	}
	return d.deliver()
}

func (d *driver) awaitRound() error {
	if err := d.worker.Pace(); err != nil { // Even if no turn can complete, the input must not pile up.
		return err
	}
	return d.finishBefore(d.turn())
}

func (d *driver) finish() error {
	d.timed.Close()
	if err := d.finishBefore(endOfTime); err != nil {
		return err
	}
	return d.deliver()
}

// finishBefore reports the turns before end, each as soon as it completes.
func (d *driver) finishBefore(end uint64) error {
	for d.completed < end {
		if err := d.worker.StepUntil(func() bool { return d.frontier() > d.completed }); err != nil {
			return err
		}
		reached := d.frontier()
		d.revisions = d.revisions[min(reached-d.completed, uint64(len(d.revisions))):]
		d.completed, d.turns = reached, 0
		if err := d.complete(reached); err != nil {
			return err
		}
	}
	return nil
}
