package timely

import (
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// A workerLog holds a worker's events until the pump takes them. Most are first added up in a total. In a detailed log each total
// becomes an event at once, and otherwise only when the pump comes.
type workerLog struct {
	pump   *pump
	worker int

	mu      sync.Mutex
	records []eventlog.Record
	open    []settler
	// running is the operator that has the worker, and outermost the one whose run called it. Both are nil between runs.
	running, outermost *operatorLog
	// The running one was last entered or returned to at switched, and has been charged up to charged. The outermost was entered at entered.
	switched, charged, entered int64
}

// A settler is a total that may have something to report.
type settler interface {
	settle() (dataflow int, _ eventlog.Event)
}

// A total is an event that is being added to.
type total[E any, P interface {
	*E
	eventlog.Event
}] struct {
	event, blank E
	dataflow     int
	open         bool
}

func (t *total[E, P]) start(d *Dataflow, blank E) { t.event, t.blank, t.dataflow = blank, blank, d.id }

func (t *total[E, P]) settle() (int, eventlog.Event) {
	event := t.event
	t.event, t.open = t.blank, false
	return t.dataflow, P(&event)
}

// edit locks the log until its call of done.
func (t *total[E, P]) edit(l *workerLog) *E {
	l.mu.Lock()
	if !t.open {
		t.open, l.open = true, append(l.open, t)
	}
	return &t.event
}

// done makes a worker that outruns the listeners do the pump's work.
func (l *workerLog) done() {
	const mostRecords = 1 << 15
	if l.pump.detailed {
		l.settle()
	}
	full := len(l.records) >= mostRecords
	l.mu.Unlock()
	if full {
		l.pump.drain()
	}
}

// add reports an event that is not a total, after all those that are.
func (l *workerLog) add(dataflow int, event eventlog.Event) {
	l.mu.Lock()
	l.settle()
	l.append(dataflow, event)
	l.done()
}

func (l *workerLog) append(dataflow int, event eventlog.Event) {
	l.records = append(l.records, eventlog.Record{Worker: l.worker, Dataflow: dataflow, At: l.pump.now(), Event: event})
}

func (l *workerLog) settle() {
	for i, t := range l.open {
		if dataflow, event := t.settle(); event != nil {
			l.append(dataflow, event)
		}
		l.open[i] = nil
	}
	l.open = l.open[:0]
}

// take moves the events to the end of a list.
func (l *workerLog) take(all []eventlog.Record) []eventlog.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle()
	if now := l.pump.now(); l.running != nil && time.Duration(now-l.entered) >= pumpInterval {
		l.reportLongRun(now)
	}
	all = append(all, l.records...)
	clear(l.records)
	l.records = l.records[:0]
	return all
}

// reportLongRun blames the operator that has kept the worker to itself, or else the one that keeps calling others.
func (l *workerLog) reportLongRun(now int64) {
	l.charge(now)
	for _, op := range [...]*operatorLog{l.outermost, l.running} {
		l.append(op.ran.dataflow, &eventlog.Ran{Operator: op.ran.blank.Operator, Busy: op.busy})
		op.busy = 0
	}
	op, since := l.outermost, l.entered
	if time.Duration(now-l.switched) >= pumpInterval {
		op, since = l.running, l.switched
	}
	l.append(op.ran.dataflow, &eventlog.Running{Operator: op.ran.blank.Operator, For: time.Duration(now - since)})
}

func (l *workerLog) charge(now int64) {
	if l.running != nil {
		l.running.busy += time.Duration(now - l.charged)
	}
	l.charged = now
}

// switchTo returns the operator that was running. Either may be nil. If that one has finished, it also takes its busy time.
func (l *workerLog) switchTo(next *operatorLog, finished bool) (previous *operatorLog, busy time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.pump.now()
	l.charge(now)
	previous = l.running
	if previous == nil {
		l.outermost, l.entered = next, now
	} else if finished {
		busy, previous.busy = previous.busy, 0
	}
	l.running, l.switched = next, now
	return previous, busy
}
