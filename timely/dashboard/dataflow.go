package dashboard

import (
	"math"
	"time"

	"github.com/tidwall/btree"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// A loop's latest epochs are remembered, each with so many rounds at most.
const mostEpochs, mostRounds = 48, 10_000

// A dataflow is what is known of one, over all workers.
type dataflow struct {
	*shape
	id int
	// work is by operator, and then by worker.
	work [][]work
	// loops is by feedback edge, and then by epoch.
	loops   map[int]*btree.Map[uint64, rounds]
	stamps  ledger
	workers int
	// Some workers have ended it.
	ended   int
	dropped bool

	// oldest is the earliest unfinished epoch, or noEpoch, and since is when it became that.
	oldest uint64
	since  int64
}

const noEpoch = math.MaxUint64

// work is what one worker has done in an operator.
type work struct {
	in, out, runs, batches, merges int
	busy                           time.Duration
	eventlog.Measured
}

// rounds is the times at which an epoch's records went round a loop, on any worker.
type rounds map[progress.Time]struct{}

func newDataflow(r eventlog.Record, s *shape, workers int) *dataflow {
	d := &dataflow{shape: s, id: r.Dataflow, workers: workers, loops: map[int]*btree.Map[uint64, rounds]{}, since: r.At, stamps: newLedger()}
	for range s.Operators {
		d.work = append(d.work, make([]work, workers))
	}
	for i, p := range s.Points {
		for worker := 0; worker < workers && p.Kind == eventlog.Outlet; worker++ {
			d.stamps.add(pointstamp{Location: progress.Location(i)}, worker, +1)
		}
	}
	return d
}

func (d *dataflow) hasEnded() bool { return d.ended >= d.workers || d.dropped }

func (d *dataflow) apply(r eventlog.Record) (err error) {
	at := func(op int) *work {
		if !within(op, len(d.work)) {
			err = errOutOfRange
			return new(work)
		}
		return &d.work[op][r.Worker]
	}
	switch e := r.Event.(type) {
	case *eventlog.Ran:
		w := at(e.Operator)
		w.runs, w.busy = w.runs+e.Runs, w.busy+e.Busy
	case *eventlog.Received:
		at(d.ownerOf(e.Point)).in += e.Records
	case *eventlog.Sent:
		if at(d.ownerOf(e.Point)).out += e.Records; err == nil {
			for _, reader := range d.feeds[e.Point] {
				at(reader).in += e.Records
			}
		}
	case *eventlog.Batched:
		at(e.Operator).batches += e.Batches
	case *eventlog.Merged:
		at(e.Operator).merges += e.Merges
	case *eventlog.Measured:
		at(e.Operator).Measured = *e
	case *eventlog.Looped:
		if at(e.Operator); err == nil {
			d.loop(e)
		}
	case *eventlog.Progressed:
		return d.progress(r, e)
	case *eventlog.Ended:
		d.ended, d.dropped = d.ended+1, d.dropped || e.Dropped
	}
	return err
}

// ownerOf returns the operator of a point, or -1 if there is no such point.
func (d *dataflow) ownerOf(point int) int {
	if !within(point, len(d.Points)) {
		return -1
	}
	return d.Points[point].Operator
}

func (d *dataflow) loop(e *eventlog.Looped) {
	for _, t := range e.Times {
		if d.loops[e.Operator] == nil {
			d.loops[e.Operator] = new(btree.Map[uint64, rounds])
		}
		epochs := d.loops[e.Operator]
		seen, known := epochs.Get(t.Epoch())
		if !known {
			seen = rounds{}
			if epochs.Set(t.Epoch(), seen); epochs.Len() > mostEpochs {
				epochs.PopMin()
			}
		}
		if len(seen) < mostRounds {
			seen[t] = struct{}{}
		}
	}
}

func (d *dataflow) progress(r eventlog.Record, e *eventlog.Progressed) error {
	for _, c := range e.Changes {
		if !within(int(c.Location), len(d.Points)) {
			return errOutOfRange
		}
		holder := r.Worker
		if d.Points[c.Location].Kind == eventlog.Inlet {
			holder = anyWorker
		}
		d.stamps.add(pointstamp{Location: c.Location, Time: c.Time}, holder, c.Diff)
	}
	if oldest := d.stamps.oldest(); oldest != d.oldest {
		d.oldest, d.since = oldest, r.At
	}
	return nil
}

// total adds up an operator's work.
func (d *dataflow) total(op int) (sum work) {
	for _, w := range d.work[op] {
		sum.in, sum.out, sum.runs, sum.batches, sum.merges = sum.in+w.in, sum.out+w.out, sum.runs+w.runs, sum.batches+w.batches, sum.merges+w.merges
		sum.busy, sum.Records, sum.Bytes, sum.Queued = sum.busy+w.busy, sum.Records+w.Records, sum.Bytes+w.Bytes, sum.Queued+w.Queued
		sum.Refused, sum.HeldBack = sum.Refused+w.Refused, sum.HeldBack || w.HeldBack
	}
	return sum
}
