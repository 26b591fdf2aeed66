package timely

import (
	"errors"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

const (
	// samplePause is how many times the duration of a sample of usage must pass before the next.
	samplePause = 300
	// stoppingBurst is how much of an unspent pause a worker may save up for the moments when it stops stepping.
	stoppingBurst = 2 * time.Second
)

// errSampleDue ends the sleep of a worker that has put off a sample.
var errSampleDue = errors.New("timely: a sample of usage is due")

// A sampleBudget keeps samples, which may walk all of an operator's state, to a small share of a
// worker's time. It is the time, on the event log's clock, before which there may be none.
type sampleBudget int64

// sample reports the usage of the operators that have changed it.
func (l *dataflowLog) sample() {
	if !l.unmeasured {
		return
	}
	l.unmeasured = false
	for _, op := range l.dataflow.operators {
		u := op.measure()
		m := eventlog.Measured{Operator: op.index, Records: u.Records, Bytes: u.Bytes, Queued: u.Queued, Refused: u.Refused}
		m.HeldBack = op.blocked || slices.ContainsFunc(l.dataflow.valves, func(v *Valve) bool { return v.shut && v.operator == op })
		if m != op.log.lastMeasured {
			op.log.lastMeasured = m
			*op.log.measured.edit(l.workerLog) = m
			l.done()
		}
	}
}

// sampleWithin samples if the budget allows, counting up to burst of the time that it has gone unspent.
// It returns how long a sample that it put off has to wait, or else 0.
func (l *dataflowLog) sampleWithin(budget *sampleBudget, burst time.Duration) time.Duration {
	if !l.unmeasured {
		return 0
	}
	start := l.pump.now()
	if wait := int64(*budget) - start; wait > 0 {
		return time.Duration(wait)
	}
	l.sample()
	cost := l.pump.now() - start
	*budget = sampleBudget(max(int64(*budget), start-int64(burst)) + samplePause*cost)
	return 0
}

// sampleUsage is for when the worker stops stepping, to sleep or to return to its program. It returns
// how long it is until the first sample that it put off is due, or 0 if it put off none.
func (w *Worker) sampleUsage() (due time.Duration) {
	if w.log == nil {
		return 0
	}
	for _, d := range w.dataflows {
		wait := d.log.sampleWithin(&d.log.stopping, stoppingBurst)
		if wait > 0 && (due == 0 || wait < due) {
			due = wait
		}
	}
	return due
}

// sampleFinalUsage samples whatever the cost, for a worker that will not step again.
func (w *Worker) sampleFinalUsage() {
	if w.log == nil {
		return
	}
	for _, d := range w.dataflows {
		d.log.sample()
	}
}
