package eventtime

import (
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// The operators of this file treat each event alone. They store nothing, refuse nothing, and cost a call for each event.

// Map replaces each record by f of it, at the same time. The slices in a result are copied, so f may reuse them.
func Map[A, B any](s *Stream[A], f func(A) B) *Stream[B] {
	return mapWith(s, f, detacherOf[change[B]]())
}

// mapWith is [Map], but with a nil detacher it copies no slices.
func mapWith[A, B any](s *Stream[A], f func(A) B, detacher *record.Detacher) *Stream[B] {
	if detacher == nil {
		return derive(s, "Map", func(out []change[B], c *change[A]) []change[B] {
			return append(out, change[B]{Event[B]{c.At, f(c.Record)}, c.diff})
		})
	}
	return derive(s, "Map", func(out []change[B], c *change[A]) []change[B] {
		out = append(out, change[B]{Event[B]{c.At, f(c.Record)}, c.diff})
		record.DetachLast(detacher, out)
		return out
	})
}

func detacherOf[T any]() *record.Detacher { return record.NewDetacher(reflect.TypeFor[T]()) }

// KeyBy pairs each record with its key.
func KeyBy[K, V any](s *Stream[V], key func(V) K) *Stream[differential.Pair[K, V]] {
	var detacher *record.Detacher
	if detacherOf[K]() != nil { // The records already own their slices.
		detacher = detacherOf[change[differential.Pair[K, V]]]()
	}
	return mapWith(s, func(v V) differential.Pair[K, V] { return differential.PairOf(key(v), v) }, detacher)
}

// Timed puts each event's time into its record.
func Timed[T any](s *Stream[T]) *Stream[Event[T]] {
	return derive(s, "Timed", withTime[T])
}

func withTime[T any](out []change[Event[T]], c *change[T]) []change[Event[T]] {
	return append(out, change[Event[T]]{Event[Event[T]]{c.At, c.Event}, c.diff})
}

// FlatMap replaces each record by all that f emits for it, at the same time. Emit copies a record's slices, so f may reuse them.
func FlatMap[A, B any](s *Stream[A], f func(record A, emit func(B))) *Stream[B] {
	var source *change[A]
	var results []change[B]
	detacher := detacherOf[change[B]]()
	emit := func(result B) {
		results = append(results, change[B]{Event[B]{source.At, result}, source.diff})
		record.DetachLast(detacher, results)
	}
	return derive(s, "FlatMap", func(out []change[B], c *change[A]) []change[B] {
		source, results = c, out
		f(c.Record, emit)
		return results
	})
}

// Filter keeps the events for whose records keep is true.
func (s *Stream[T]) Filter(keep func(T) bool) *Stream[T] {
	return derive(s, "Filter", func(out []change[T], c *change[T]) []change[T] {
		if keep(c.Record) {
			out = append(out, *c)
		}
		return out
	})
}

// Delay moves each event to the time that f gives it, which must be at or after its own.
func (s *Stream[T]) Delay(f func(Event[T]) int64) *Stream[T] {
	return derive(s, "Delay", func(out []change[T], c *change[T]) []change[T] {
		to := f(c.Event)
		if to < c.At || to > mostTime {
			fault.Raise(fmt.Errorf("cannot move an event from %d to %d", c.At, to))
		}
		return append(out, change[T]{Event[T]{to, c.Record}, c.diff})
	})
}

// Inspect shows f each event, on the worker that has it, with the number of copies that are added or removed.
func (s *Stream[T]) Inspect(f func(e Event[T], diff int64)) *Stream[T] {
	return &Stream[T]{s.changes.Inspect(func(_ timely.Time, c change[T]) { f(c.Event, c.diff) }), s.pace, s.onlyAdds}
}

// Probe returns a probe that says which epochs' events have all passed.
func (s *Stream[T]) Probe() *timely.Probe { return s.changes.Probe() }

func derive[A, B any](s *Stream[A], name string, appendResults func([]change[B], *change[A]) []change[B]) *Stream[B] {
	return &Stream[B]{fuse(s.changes, name, appendResults), s.pace, s.onlyAdds}
}

func fuse[A, B any](s *timely.Stream[A], name string, appendResults func([]B, *A) []B) *timely.Stream[B] {
	var results []B
	return timely.Fuse(s, name, func(_ timely.Stamp, in []A, emit func([]B)) {
		results = results[:0]
		for i := range in {
			results = appendResults(results, &in[i])
		}
		emit(results)
	})
}
