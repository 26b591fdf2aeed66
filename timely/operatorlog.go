package timely

import (
	"context"
	"reflect"
	"runtime/pprof"
	"time"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// An operatorLog reports what an operator does. It is nil in a run without listeners.
type operatorLog struct {
	*dataflowLog
	labels context.Context // for profiles

	ran      total[eventlog.Ran, *eventlog.Ran]
	looped   total[eventlog.Looped, *eventlog.Looped]
	batched  total[eventlog.Batched, *eventlog.Batched]
	merged   total[eventlog.Merged, *eventlog.Merged]
	measured total[eventlog.Measured, *eventlog.Measured]

	busy time.Duration // not yet reported; the log's lock guards it

	// Only the worker uses the rest.
	hasLooped    bool
	lastLooped   Time
	lastMeasured eventlog.Measured
}

func newOperatorLog(op *Operator) *operatorLog {
	d := op.dataflow
	l := &operatorLog{dataflowLog: d.log, labels: pprof.WithLabels(d.worker.ctx, pprof.Labels("operator", op.name, "site", op.site))}
	l.ran.start(d, eventlog.Ran{Operator: op.index})
	l.looped.start(d, eventlog.Looped{Operator: op.index})
	l.batched.start(d, eventlog.Batched{Operator: op.index})
	l.merged.start(d, eventlog.Merged{Operator: op.index})
	l.measured.start(d, eventlog.Measured{Operator: op.index})
	l.lastMeasured = l.measured.blank
	return l
}

// enter returns the operator that was running, for leave.
func (l *operatorLog) enter() (caller *operatorLog) {
	if l != nil {
		pprof.SetGoroutineLabels(l.labels)
		caller, _ = l.switchTo(l, false)
	}
	return caller
}

// leave reports a run, unless it found nothing to do.
func (l *operatorLog) leave(caller *operatorLog, worked bool) {
	if l != nil {
		l.finishRun(caller, worked)
	}
}

func (l *operatorLog) finishRun(caller *operatorLog, worked bool) {
	_, busy := l.switchTo(caller, true)
	if caller != nil {
		pprof.SetGoroutineLabels(caller.labels)
	} else {
		pprof.SetGoroutineLabels(l.dataflow.worker.ctx)
	}
	if worked {
		ran := l.ran.edit(l.workerLog)
		ran.Runs, ran.Busy, l.unmeasured = ran.Runs+1, ran.Busy+busy, true
		l.done()
	}
}

// loop notes the time of a message that has passed a feedback edge.
func (l *operatorLog) loop(t Time) {
	if l.hasLooped && l.lastLooped == t {
		return
	}
	looped := l.looped.edit(l.workerLog)
	looped.Times, l.lastLooped, l.hasLooped = append(looped.Times, t), t, true
	l.done()
}

// ArrangementLog reports the batches and merges of an operator's arrangement. A nil one reports nothing.
type ArrangementLog struct{ log *operatorLog }

// NewArrangementLog returns nil unless the run has listeners.
func (op *Operator) NewArrangementLog() *ArrangementLog {
	op.isIndexed = true
	if op.log == nil {
		return nil
	}
	return &ArrangementLog{op.log}
}

// Batched reports a batch of some updates.
func (i *ArrangementLog) Batched(records int) {
	if i != nil {
		batched := i.log.batched.edit(i.log.workerLog)
		batched.Batches, batched.Records = batched.Batches+1, batched.Records+records
		i.log.done()
	}
}

// Merged reports a merge that has ended, and how many updates went in and came out.
func (i *ArrangementLog) Merged(before, after int) {
	if i != nil {
		merged := i.log.merged.edit(i.log.workerLog)
		merged.Merges, merged.Before, merged.After = merged.Merges+1, merged.Before+before, merged.After+after
		i.log.done()
	}
}

// Bundle is a record that stands for many, as a batch of updates does. Events count those. A pointer to the record may have the method.
type Bundle interface{ Records() int }

// counterOf returns the function that counts the records of a message.
func counterOf(t reflect.Type) func(record.Rows) int {
	bundle := reflect.TypeFor[Bundle]()
	byPointer := reflect.PointerTo(t).Implements(bundle)
	if !byPointer && (t.Kind() == reflect.Interface || !t.Implements(bundle)) {
		return record.Rows.Len
	}
	return func(data record.Rows) (n int) {
		for i := range data.Len() {
			r := data.Pointer(t, i)
			if !byPointer {
				r = r.Elem()
			}
			n += r.Interface().(Bundle).Records()
		}
		return n
	}
}

// A pointLog reports the messages that pass a point.
type pointLog struct {
	sent     total[eventlog.Sent, *eventlog.Sent]
	received total[eventlog.Received, *eventlog.Received]
}

// tap returns the consumer that reports the stream's messages.
func (s *stream) tap() consumer {
	p, l, count := &s.point, s.point.operator.log, counterOf(s.record)
	l.streams = append(l.streams, p)
	return func(stamp Stamp, data record.Rows) {
		records := count(data)
		sent := p.log.sent.edit(l.workerLog)
		sent.Records, sent.Time = sent.Records+records, stamp[0]
		l.done()
	}
}

func (p *point) logReceipt(t Time, records int) {
	l := p.operator.log
	received := p.log.received.edit(l.workerLog)
	received.Records, received.Time = received.Records+records, t
	l.done()
}
