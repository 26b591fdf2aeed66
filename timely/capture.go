package timely

import (
	"context"
	"iter"
	"slices"
)

// Event is a step in the history of one worker's part of a stream: some records, or only progress.
// It is plain data, fit for any encoding that can hold T.
type Event[T any] struct {
	// Stamp is the times that Records bear. Both may be empty.
	Stamp   Stamp
	Records []T
	// Frontier is the least times that later events may bear. It is empty in the last event.
	Frontier Frontier
}

// Capture calls consume, on a goroutine of its own, with the history of this worker's part of the
// stream. The events are its to keep. While it is slow to take them, the dataflow's sources are
// held back. Its error or panic fails the run, and [Run] waits for it to return.
//
// If the run is stopped or the dataflow dropped, the context ends, and the events end short of
// the last. Capture costs two copies of each record. See [Replay] and [History].
func Capture[T any](s *Stream[T], consume func(context.Context, iter.Seq[Event[T]]) error) {
	Sink(s, "Capture", func(in *Inlet[T]) func() {
		op := in.Operator()
		c := &capturer[T]{in: in, queue: make(chan Event[T], mailboxEvents), room: op.NewWaker(), told: Frontier{{}}}
		c.room.Close()
		op.OnEnd(func() { c.setBlocked(false) })
		op.spawn(func(ctx context.Context) error {
			if err := consume(ctx, c.events(ctx)); err != nil {
				return err
			}
			c.events(ctx)(func(Event[T]) bool { return true })
			return ctx.Err()
		})
		return c.run
	})

}

// capturer passes events from an inlet to a goroutine.
type capturer[T any] struct {
	in    *Inlet[T]
	queue chan Event[T] // closed in place of the last event, which then needs no room
	told  Frontier      // the last frontier queued
	// room reruns the operator. It is closed, so as not to hide a stall, and the open waker
	// blocked stands in for it while the queue is full.
	room, blocked *Waker

	ended bool // the goroutine has had the last event
}

func (c *capturer[T]) run() {
	switch frontier := c.in.Frontier(); {
	case len(frontier) > 0:
		c.setBlocked(!c.enqueue(frontier))
	case len(c.told) > 0:
		c.setBlocked(false)
		c.told = nil
		close(c.queue)
	}
}

// enqueue reports whether there was room for all the news.
func (c *capturer[T]) enqueue(frontier Frontier) bool {
	if c.full() {
		return false
	}
	for stamp, data := range c.in.Messages() {
		c.push(Event[T]{slices.Clone(stamp), slices.Clone(data), slices.Clone(frontier)})
		if c.full() {
			return false
		}
	}
	if !slices.Equal(frontier, c.told) {
		c.push(Event[T]{Frontier: slices.Clone(frontier)})
	}
	return true
}

func (c *capturer[T]) full() bool { return len(c.queue) == cap(c.queue) }

func (c *capturer[T]) push(e Event[T]) {
	c.told = append(c.told[:0], e.Frontier...)
	c.queue <- e
}

func (c *capturer[T]) setBlocked(blocked bool) {
	op := c.in.Operator()
	op.SetBlocked(blocked)
	if blocked && c.blocked == nil {
		c.blocked = op.dataflow.worker.NewWaker()
	} else if !blocked && c.blocked != nil {
		c.blocked.Close()
		c.blocked = nil
	}
}

func (c *capturer[T]) events(ctx context.Context) iter.Seq[Event[T]] {
	return func(yield func(Event[T]) bool) {
		for !c.ended {
			select {
			case e, open := <-c.queue:
				c.ended = !open
				c.room.Wake()
				if !yield(e) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
