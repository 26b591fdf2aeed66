package timelytest

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/witness"
)

// endpoint is a simulated worker's connection to the others. The worker gives up its turn at the
// start of each step, and when it waits. Within a step it sees nothing of the others, and they
// see its messages one by one, so finer turns would add no behaviour.
type endpoint struct {
	simulation *simulation
	index      int
	yield      func(struct{}) bool
	diagnose   func() string

	pace                      pace
	ready                     tick // when its last step ends
	waiting, wakeable, closed bool
	woken                     atomic.Bool

	links    []link     // by receiver
	inbox    []delivery // sorted by arrival
	received []communication.Message
	// leaving is when each of its bulk messages to other processes arrives, in order. With more than window, it is congested.
	leaving []tick
	window  int
}

type link struct {
	pace pace
	// last is when the last message arrives, and lastUrgent the last urgent one.
	last, lastUrgent tick
}

type delivery struct {
	arrival tick
	message communication.Message
}

func newEndpoint(s *simulation, index, workers int) *endpoint {
	e := &endpoint{simulation: s, index: index, pace: s.randomPace(4), window: int(s.randomPace(8))}
	for range workers {
		e.links = append(e.links, link{pace: s.randomPace(7)})
	}
	e.ready = s.after(s.randomPace(7))
	return e
}

func (e *endpoint) Interleave(workers []witness.Worker) { e.simulation.run(workers) }

func (e *endpoint) Blame(err error) error {
	c := e.simulation.config
	return fmt.Errorf("timelytest: Seed %d, Peers %d, Processes %d: %w", c.Seed, e.Peers(), c.Processes, err)
}

func (e *endpoint) Index() int { return e.index }
func (e *endpoint) Peers() int { return len(e.links) }

func (e *endpoint) IsLocal(worker int) bool {
	processes := e.simulation.config.Processes
	return worker*processes/e.Peers() == e.index*processes/e.Peers()
}

func (e *endpoint) Congested() bool { return len(e.leaving) > e.window }

func (e *endpoint) Send(to int, m communication.Message) {
	encoded, remote := m.Payload.(*communication.Encoded)
	arrival := e.links[to].schedule(e.simulation, remote && encoded.Urgent)
	if remote {
		m.Payload = &communication.Encoded{Bytes: slices.Clone(encoded.Bytes), Urgent: encoded.Urgent}
		if !encoded.Urgent {
			at, _ := slices.BinarySearch(e.leaving, arrival)
			e.leaving = slices.Insert(e.leaving, at, arrival)
		}
	}
	if peer := e.simulation.endpoints[to]; peer.isOpen() {
		peer.inbox = slices.Insert(peer.inbox, peer.arrivedBy(arrival), delivery{arrival, m})
	}
}

// schedule returns when a message sent now arrives. It keeps its place, but an urgent one may pass those that are not.
func (l *link) schedule(s *simulation, urgent bool) tick {
	arrival := s.after(l.pace)
	if urgent {
		arrival = max(arrival, l.lastUrgent)
		l.lastUrgent = arrival
	} else {
		arrival = max(arrival, l.last)
	}
	l.last = max(l.last, arrival)
	return arrival
}

// arrivedBy returns how many messages of the inbox arrive at or before t.
func (e *endpoint) arrivedBy(t tick) int {
	return sort.Search(len(e.inbox), func(i int) bool { return e.inbox[i].arrival > t })
}

func (e *endpoint) Receive() []communication.Message {
	s := e.simulation
	e.yield(struct{}{})
	e.ready = s.after(e.pace)
	e.woken.Store(false)
	e.leaving = slices.DeleteFunc(e.leaving, func(arrival tick) bool { return arrival <= s.now })

	arrived := e.arrivedBy(s.now)
	e.received = e.received[:0]
	for _, d := range e.inbox[:arrived] {
		e.received = append(e.received, d.message)
	}
	e.inbox = slices.Delete(e.inbox, 0, arrived)
	return e.received
}

// Poll reports a message that arrives before the worker's next step. Otherwise the worker does its housekeeping.
func (e *endpoint) Poll() bool { return e.woken.Load() || e.arrivedBy(e.ready) > 0 }

func (e *endpoint) Wait(ctx context.Context, wakeable bool) error {
	e.waiting, e.wakeable = true, wakeable
	e.yield(struct{}{})
	if e.waiting = false; ctx.Err() == nil && e.simulation.stalled {
		return communication.ErrStalled
	}
	return context.Cause(ctx)
}

func (e *endpoint) Wake() {
	e.woken.Store(true)
	select {
	case e.simulation.bell <- struct{}{}:
	default:
	}
}

func (e *endpoint) Close()       { e.closed, e.inbox = true, nil }
func (e *endpoint) isOpen() bool { return !e.closed }

// due returns when the worker can next have a turn. Once the run is ending, none waits.
func (e *endpoint) due(ending bool) tick {
	switch {
	case e.closed:
		return never
	case !e.waiting || ending || e.woken.Load():
		return e.ready
	}
	due := never
	if len(e.inbox) > 0 {
		due = e.inbox[0].arrival
	}
	if e.Congested() {
		due = min(due, e.leaving[0])
	}
	return max(due, e.ready)
}
