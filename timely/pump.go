package timely

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

const pumpInterval = 100 * time.Millisecond

// A pump takes events from a process's workers to the listeners, by way of the first process. It has its own goroutine, so a worker that
// is stuck can still be seen. A run without listeners has a nil one.
type pump struct {
	fail     func(error)
	aside    aside // nil in a run of one process
	first    int   // the index of this process's first worker
	detailed bool
	began    time.Time
	logs     []*workerLog

	stop    chan struct{}
	running sync.WaitGroup
	// mu is held while events are passed on. The listeners are those that are open, and have not failed.
	mu                sync.Mutex
	opened, listeners []eventlog.Listener

	notesMu sync.Mutex
	notes   []note // from other processes
}

// aside is a way to the first process that the endpoints of a [communication.Cluster] have. It belongs to the whole process, and is safe for concurrent use.
type aside interface {
	// Tell gives a note away to the first process. It waits while a few have yet to be taken. Notes arrive in order, unless the run fails.
	Tell(note []byte)
	// Listen has hear called for every note, also those that have come already. It must not block, and must see that taken is called once.
	Listen(hear func(note []byte, taken func()))
	// Traffic returns how many bytes this process has sent to others, and received from them.
	Traffic() (sent, received uint64)
}

// errUnheard is what an empty note means.
var errUnheard = errors.New("timely: process 0 has listeners and another process has none; give every process the same Config.Listeners")

type note struct {
	records []byte
	taken   func()
}

func startPump(ctx context.Context, listeners []eventlog.Listener, endpoints []communication.Endpoint, fail func(error)) *pump {
	aside, _ := endpoints[0].(aside)
	if len(listeners) == 0 {
		if aside != nil && endpoints[0].Index() != 0 {
			aside.Tell(nil) // The first process would otherwise wait for this one's events, and show a run that is stuck.
		} else if aside != nil {
			aside.Listen(func(_ []byte, taken func()) { taken() })
		}
		return nil
	}
	p := &pump{fail: fail, aside: aside, first: endpoints[0].Index(), began: time.Now(), stop: make(chan struct{})}
	p.detailed = slices.ContainsFunc(listeners, eventlog.Listener.Detailed)
	for _, e := range endpoints {
		p.logs = append(p.logs, &workerLog{pump: p, worker: e.Index()})
	}
	if p.first == 0 {
		p.open(ctx, listeners, eventlog.Run{Workers: endpoints[0].Peers(), Processes: endpoints[0].Peers() / len(endpoints)})
	}
	p.running.Go(p.run)
	return p
}

func (p *pump) open(ctx context.Context, listeners []eventlog.Listener, run eventlog.Run) {
	for _, l := range listeners {
		if waiter, ok := l.(interface{ SetContext(context.Context) }); ok {
			waiter.SetContext(ctx)
		}
		if p.call(func() error { return l.Open(run) }) {
			p.opened = append(p.opened, l)
		}
	}
	p.listeners = slices.Clone(p.opened)
	if p.aside != nil {
		p.aside.Listen(func(records []byte, taken func()) {
			p.notesMu.Lock()
			defer p.notesMu.Unlock()
			p.notes = append(p.notes, note{records, taken})
		})
	}
}

// call reports whether a listener's method succeeded. Otherwise it has failed the run.
func (p *pump) call(method func() error) (ok bool) {
	guard(p.fail, new(*Operator), func() error {
		err := method()
		ok = err == nil
		return err
	})
	return ok
}

// now never goes back.
func (p *pump) now() int64 { return p.began.UnixNano() + int64(time.Since(p.began)) }

func (p *pump) logOf(i int) *workerLog {
	if p == nil {
		return nil
	}
	return p.logs[i]
}

func (p *pump) run() {
	ticker := time.NewTicker(pumpInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.drain()
		case <-p.stop:
			return
		}
	}
}

func (p *pump) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var records []eventlog.Record
	for _, l := range p.logs {
		records = l.take(records)
	}
	if p.aside != nil {
		sent, received := p.aside.Traffic()
		records = append(records, eventlog.Record{Worker: p.first, At: p.now(), Event: &eventlog.Transferred{Sent: sent, Received: received}})
	}
	if p.first == 0 {
		p.tell(p.appendRemote(records))
		return
	}
	text, _ := json.Marshal(records) // Each has an event, of plain numbers and text.
	p.aside.Tell(text)
}

func (p *pump) appendRemote(records []eventlog.Record) []eventlog.Record {
	p.notesMu.Lock()
	notes := p.notes
	p.notes = nil
	p.notesMu.Unlock()
	for _, n := range notes {
		n.taken()
		if len(n.records) == 0 {
			p.fail(errUnheard)
			break
		}
		var remote []eventlog.Record
		if err := json.Unmarshal(n.records, &remote); err != nil {
			p.fail(fmt.Errorf("timely: the events of another process: %w", err))
			break
		}
		records = append(records, remote...)
	}
	return records
}

func (p *pump) tell(records []eventlog.Record) {
	if len(records) > 0 {
		p.listeners = slices.DeleteFunc(p.listeners, func(l eventlog.Listener) bool { return !p.call(func() error { return l.Hear(records) }) })
	}
}

// flush follows the end of this process's workers.
func (p *pump) flush() {
	if p != nil {
		close(p.stop)
		p.running.Wait()
		p.drain()
	}
}

// close follows the end of all processes' workers.
func (p *pump) close(failure error) {
	if p == nil {
		return
	}
	records := p.appendRemote(nil)
	if failure != nil {
		records = append(records, eventlog.Record{At: p.now(), Event: &eventlog.Failed{Error: failure.Error()}})
	}
	p.tell(records)
	for _, l := range p.opened {
		p.call(l.Close)
	}
}
