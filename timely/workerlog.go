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
	// running is the operator that has had the worker since some moment, or nil.
	running *operatorLog
	since   int64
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
	if l.mu.Lock(); !t.open {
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
	if l.mu.Unlock(); full {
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
	if op, elapsed := l.running, time.Duration(l.pump.now()-l.since); op != nil && elapsed >= pumpInterval {
		l.append(op.ran.dataflow, &eventlog.Running{Operator: op.ran.blank.Operator, For: elapsed})
	}
	all = append(all, l.records...)
	clear(l.records)
	l.records = l.records[:0]
	return all
}

// switchTo charges the time since the last switch to the operator that was running, which it returns. Either may be nil.
func (l *workerLog) switchTo(next *operatorLog) (previous *operatorLog) {
	now := l.pump.now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if previous = l.running; previous != nil {
		previous.busy += time.Duration(now - l.since)
	}
	l.running, l.since = next, now
	return previous
}
