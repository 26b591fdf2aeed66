package communication

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Local is the transport for workers that share a process. Payloads pass between them by reference.
type Local struct{}

// Connect never fails.
func (Local) Connect(_ context.Context, workers int, _ func(error)) ([]Endpoint, func() error, error) {
	var endpoints []Endpoint
	for _, e := range newGroup(workers).members {
		endpoints = append(endpoints, e)
	}
	return endpoints, func() error { return nil }, nil
}

// group is the state that the workers of a process share.
type group struct {
	members []*local
	// crowded says that there are more threads than cores.
	crowded bool
	// partial says that there are other processes, so the group cannot tell a stall by itself.
	partial bool

	mu      sync.Mutex // guards the members' stuck fields
	stalled atomic.Bool
}

func newGroup(workers int) *group {
	g := &group{crowded: workers > min(runtime.GOMAXPROCS(0), runtime.NumCPU())}
	for i := range workers {
		g.members = append(g.members, &local{group: g, index: i, bell: make(chan struct{}, 1)})
	}
	return g
}

// local is a worker's mailbox.
type local struct {
	group *group
	index int
	bell  chan struct{} // ends a Wait
	// stuck is set while only another worker's message can make this one act.
	stuck    bool
	received []Message
	receives uint
	spinner  spinner

	_ [cacheLine]byte // Senders write the fields below.

	signalled atomic.Bool // something has happened since the last Receive
	parked    atomic.Bool
	mu        sync.Mutex
	inbox     []Message

	_ [cacheLine]byte
}

const cacheLine = 64

func (e *local) Index() int { return e.index }
func (e *local) Peers() int { return len(e.group.members) }

func (e *local) IsLocal(int) bool { return true }
func (e *local) Congested() bool  { return false }

func (e *local) Send(to int, m Message) {
	e.spinner.expecting = true
	e.group.members[to].deliver(m)
}

// deliver puts a message in this worker's inbox. It is safe for concurrent use.
func (e *local) deliver(m Message) {
	e.mu.Lock()
	e.inbox = append(e.inbox, m)
	e.mu.Unlock()
	e.Wake()
}

func (e *local) Receive() []Message {
	// A busy worker would otherwise keep its core for a whole time slice, while others wait for one.
	const receivesPerYield = 64
	e.receives++
	if e.receives%receivesPerYield == 0 && e.group.crowded {
		runtime.Gosched()
	}
	if !e.signalled.Load() {
		return nil
	}
	e.signalled.Store(false)
	clear(e.received)
	e.mu.Lock()
	e.received, e.inbox = e.inbox, e.received[:0]
	e.mu.Unlock()
	if len(e.received) > 0 {
		e.spinner.expecting = true
	}
	return e.received
}

// Wake sets signalled and then reads parked, and Wait does the reverse, so at
// least one of them sees the other.
func (e *local) Wake() {
	e.signalled.Store(true)
	if e.parked.Load() {
		ring(e.bell)
	}
}

// ring leaves a signal in a channel that has room for one.
func ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

func (e *local) Poll() bool {
	// A spinning worker must never keep the one that it waits for off a core.
	if e.group.crowded || e.Peers() == 1 && !e.group.partial {
		return e.signalled.Load()
	}
	if e.signalled.Load() {
		return true
	}
	start := time.Now()
	if !e.spinner.allowed(start) {
		return false
	}
	if spin(&e.signalled, start) {
		return true
	}
	if slices.ContainsFunc(e.group.members, (*local).waking) {
		e.spinner.penalize(start)
	}
	return false
}

// waking reports whether the worker has been woken, and has yet to run.
func (e *local) waking() bool { return e.parked.Load() && e.signalled.Load() }

func (e *local) Wait(ctx context.Context, wakeable bool) error {
	e.parked.Store(true)
	defer e.parked.Store(false)
	if e.signalled.Load() {
		return nil
	}
	e.spinner.expecting = false
	if !wakeable {
		e.setStuck(true)
		defer e.setStuck(false)
	}
	select {
	case <-e.bell:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if e.group.stalled.Load() {
		return ErrStalled
	}
	return nil
}

func (e *local) Close() {
	e.parked.Store(false)
	e.setStuck(true)
}

// setStuck also finds a stall: the last worker to get stuck sees all the others stuck.
func (e *local) setStuck(stuck bool) {
	g := e.group
	g.mu.Lock()
	defer g.mu.Unlock()
	e.stuck = stuck
	if !g.partial && g.allStuck() {
		g.stall()
	}
}

// allStuck also requires that there be no unread mail for any worker that is still there to read it.
// The caller holds the lock.
func (g *group) allStuck() bool {
	return !slices.ContainsFunc(g.members, func(m *local) bool { return !m.stuck || m.waking() })
}

func (g *group) stall() {
	g.stalled.Store(true)
	for _, m := range g.members {
		ring(m.bell)
	}
}
