package timely

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
)

// Delay moves each record to the time that until gives it, which must be at or after its own.
// It stores the record until the input is complete at the new time, and then sends it.
func Delay[T any](s *Stream[T], until func(Time, T) Time) *Stream[T] {
	return Unary(s, nil, "Delay", func(in *Inlet[T], out *Outlet[T]) func() {
		delayed := NewTimers[T](out, nil)
		return func() {
			for stamp, data := range in.Messages() {
				from := stamp.Time()
				for _, record := range data {
					to := until(from, record)
					if !from.LessEqual(to) {
						in.Operator().Fail(fmt.Errorf("cannot delay a record at %v to %v", from, to))
					}
					due := delayed.At(to)
					*due = append(*due, record)
				}
			}
			for t, due := range delayed.Ready(in.Frontier()) {
				out.SendAt(t, due...)
			}
		}
	})
}

// Reclock moves each record to the first tick at or after its time, in the order of
// [Time.Compare]. A tick is a time at which clock has a record on any worker. Records are stored
// until their tick is complete, and those that no tick follows are discarded.
func Reclock[T any](s *Stream[T], clock *Stream[struct{}]) *Stream[T] {
	return Binary(s, nil, Broadcast(clock), nil, "Reclock", func(in *Inlet[T], ticks *Inlet[struct{}], out *Outlet[T]) func() {
		Disconnect(in, out)
		var waiting timeTree[[]T]
		pending := NewNotifier[struct{}](out)
		pending.kept = true
		keepDated(in.Operator(), nil, &waiting, waiting.at)
		state.Shared(in.Operator(), func() (ticks []Time) {
			for tick := range pending.pending.all {
				ticks = append(ticks, tick)
			}
			return ticks
		}, func(tick Time) { pending.At(tick) })
		return func() {
			stash(in, waiting.at)
			for stamp := range ticks.Messages() {
				pending.At(stamp.Time())
			}
			for tick := range pending.readyInSequence(in.Frontier(), ticks.Frontier()) {
				due := func(t Time) bool { return t.LessEqual(tick) }
				for next := waiting.pop(due); next != nil; next = waiting.pop(due) {
					out.SendAt(tick, next.value...)
				}
			}
			if len(ticks.Frontier()) == 0 && pending.pending.len == 0 {
				waiting = timeTree[[]T]{}
			}
		}
	})
}
