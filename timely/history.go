package timely

import (
	"context"
	"errors"
	"iter"
	"sync"
)

// History keeps all the events of one worker's part of a stream in memory. It can be played
// any number of times, even while it is being made. The zero value is empty and ready, and it is
// safe for concurrent use.
type History[T any] struct {
	mu             sync.Mutex
	events         []Event[T]
	started, ended bool
	changed        chan struct{} // nil unless a player waits; closed at the next change
}

// Record stores the events. Pass it to [Capture], once.
func (h *History[T]) Record(_ context.Context, events iter.Seq[Event[T]]) error {
	var taken bool
	h.change(func() { taken, h.started = h.started, true })
	if taken {
		return errors.New("the history is taken: each worker needs its own")
	}
	defer h.change(func() { h.ended = true })
	for e := range events {
		h.change(func() { h.events = append(h.events, e) })
	}
	return nil
}

// Play lends each event to emit, and waits for more until [History.Record] has returned. Pass
// it to [Replay].
func (h *History[T]) Play(ctx context.Context, emit func(Event[T]) error) error {
	for played := 0; ; {
		events, changed := h.after(played)
		for _, e := range events {
			if err := emit(e); err != nil {
				return err
			}
		}
		played += len(events)
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (h *History[T]) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// after returns all but the first n events, and a signal of more, or nil if there will be none.
func (h *History[T]) after(n int) ([]Event[T], <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended && h.changed == nil {
		h.changed = make(chan struct{})
	}
	return h.events[n:], h.changed
}
