package timely

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// A mailbox is full at either of these.
const (
	mailboxRecords = 4 * batchSize
	mailboxEvents  = 16
)

// mailbox is a bounded queue of events from a goroutine to a source.
type mailbox[T any] struct {
	waker *Waker

	mu       sync.Mutex
	room     sync.Cond
	events   []Event[T]
	slices   *record.Detacher
	records  int      // in events
	frontier Frontier // of the last event put; shared with it, so never changed in place
}

// newFedSource returns a stream of the events that feed, on a goroutine of its own, puts in a
// mailbox. A nil feed gives nothing.
func newFedSource[T any](s *Scope, name string, feed func(context.Context, *mailbox[T]) error) *Stream[T] {
	return Source(s, name, func(out *Outlet[T]) func() {
		if feed == nil {
			return func() {}
		}
		box := &mailbox[T]{waker: out.Operator().NewWaker(), slices: detacherOf[T](), frontier: Frontier{{}}}
		box.room.L = &box.mu
		held := out.NewCapabilitySet()
		held.Replace(box.frontier)
		out.Operator().spawn(func(ctx context.Context) error {
			stop := context.AfterFunc(ctx, box.interrupt)
			defer stop()
			return feed(ctx, box)
		})
		return func() {
			for _, e := range box.take() {
				out.Send(e.Stamp, e.Records)
				held.Replace(e.Frontier)
			}
			if len(held.Times()) == 0 {
				box.waker.Close()
			}
		}
	})
}

// put adds a copy of e, once there is room. It fails if ctx ends, or if e goes back in time.
func (box *mailbox[T]) put(ctx context.Context, e Event[T]) error {
	box.mu.Lock()
	defer box.mu.Unlock()
	for len(e.Records) > 0 && box.full() && ctx.Err() == nil {
		box.room.Wait()
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !box.frontier.Covers(Frontier(e.Stamp)):
		return fmt.Errorf("a source at %v cannot send at %v", box.frontier, e.Stamp)
	case !box.frontier.Covers(e.Frontier):
		return fmt.Errorf("a source at %v cannot go back to %v", box.frontier, e.Frontier)
	}
	box.add(e)
	return nil
}

func (box *mailbox[T]) full() bool {
	return box.records >= mailboxRecords || len(box.events) >= mailboxEvents
}

// add merges e into the last event if it can.
func (box *mailbox[T]) add(e Event[T]) {
	n := len(box.events)
	if n == 0 {
		box.waker.Wake()
	}
	if n == 0 || len(e.Records) > 0 && !slices.Equal(e.Stamp, box.events[n-1].Stamp) {
		box.events = append(box.events, Event[T]{Stamp: slices.Clone(e.Stamp)})
	}
	if !slices.Equal(e.Frontier, box.frontier) {
		box.frontier = slices.Clone(e.Frontier)
	}
	last := &box.events[len(box.events)-1]
	last.Records, last.Frontier = append(last.Records, e.Records...), box.frontier
	if box.slices != nil {
		box.slices.Detach(record.RowsOf(last.Records[len(last.Records)-len(e.Records):]))
	}
	box.records += len(e.Records)
}

func (box *mailbox[T]) take() []Event[T] {
	box.mu.Lock()
	defer box.mu.Unlock()
	events := box.events
	box.events, box.records = nil, 0
	box.room.Broadcast()
	return events
}

// interrupt makes a waiting put look at its context.
func (box *mailbox[T]) interrupt() {
	box.mu.Lock()
	defer box.mu.Unlock()
	box.room.Broadcast()
}

// ended reports whether the last event has been put.
func (box *mailbox[T]) ended() bool {
	box.mu.Lock()
	defer box.mu.Unlock()
	return len(box.frontier) == 0
}
