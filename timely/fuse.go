package timely

import (
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Fuse builds an operator that keeps times unchanged and holds nothing back. It
// runs as a plain call from the operator upstream, with no queue, scheduling or
// progress tracking.
//
// Each message is lent to logic, which must not change or keep it. Logic may call
// emit any number of times before it returns, and may reuse what it emitted.
//
//go:noinline
func Fuse[A, B any](s *Stream[A], name string, logic func(stamp Stamp, data []A, emit func([]B))) *Stream[B] {
	f := new(fusion)
	emit := func(data []B) { f.emit(record.RowsOf(data)) }
	return &Stream[B]{core: f.start(s.core, name, reflect.TypeFor[B](), func(stamp Stamp, data record.Rows) {
		logic(stamp, record.SliceOf[A](data), emit)
	})}
}

// A fusion runs a fused operator, and attributes to it the time spent on a message and any failure. One stamp is enough,
// because every cycle has a queue, and so the operator is never called while it is running.
type fusion struct {
	out   *stream
	stamp Stamp
}

// start builds the operator, and returns its stream of results.
//
//go:noinline
func (f *fusion) start(in *stream, name string, results reflect.Type, logic consumer) *stream {
	op := newFused(in.scope, name)
	f.out = newStream(in.scope, op, results)
	w := op.dataflow.worker
	if w.spoils {
		logic = spoiling(in.record, logic)
	}
	in.feed(&f.out.point, func(stamp Stamp, data record.Rows) {
		caller := w.running
		w.running, f.stamp = op, stamp
		timed := op.log.enter()
		logic(stamp, data)
		op.log.leave(timed, true)
		w.running = caller
	})
	return f.out
}

func (f *fusion) emit(data record.Rows) { f.out.push(f.stamp, data) }

// replace builds a fused operator that answers each message by one of the same type.
//
//go:noinline
func (s *stream) replace(name string, logic func(Stamp, record.Rows) record.Rows) *stream {
	f := new(fusion)
	return f.start(s, name, s.record, func(stamp Stamp, data record.Rows) { f.emit(logic(stamp, data)) })
}

// Map replaces each record by f of it. It is fused, and costs a call for each record.
func Map[A, B any](s *Stream[A], f func(A) B) *Stream[B] {
	var mapped []B
	detacher := detacherOf[B]()
	return Fuse(s, "Map", func(_ Stamp, data []A, emit func([]B)) {
		mapped = slices.Grow(mapped[:0], len(data))[:len(data)]
		record.MapInto(mapped, data, f, detacher)
		emit(mapped)
	})
}

// FlatMap replaces each record by all that f emits for it. It is fused, costs a
// call for each record, and passes long results on in pieces.
func FlatMap[A, B any](s *Stream[A], f func(record A, emit func(B))) *Stream[B] {
	batch := newBatcher[B](nil)
	add := batch.add
	return Fuse(s, "FlatMap", func(_ Stamp, data []A, emit func([]B)) {
		batch.emit = emit
		for _, record := range data {
			f(record, add)
		}
		batch.flush()
	})
}

// Filter keeps the records for which keep is true. It is fused, and costs a call
// for each record.
func (s *Stream[T]) Filter(keep func(T) bool) *Stream[T] {
	var kept []T
	return &Stream[T]{core: s.core.replace("Filter", func(_ Stamp, data record.Rows) record.Rows {
		kept = kept[:0]
		for _, r := range record.SliceOf[T](data) {
			if keep(r) {
				kept = append(kept, r)
			}
		}
		return record.RowsOf(kept)
	})}
}

// Inspect shows each record and its time to f, and passes it on. It is fused, and
// costs a call for each record. To see whole messages, use [Fuse].
func (s *Stream[T]) Inspect(f func(Time, T)) *Stream[T] {
	inspected := s.core.replace("Inspect", func(stamp Stamp, data record.Rows) record.Rows {
		t := stamp.Time()
		for _, r := range record.SliceOf[T](data) {
			f(t, r)
		}
		return data
	})
	inspected.point.operator.node.Role = state.Plumbing
	return &Stream[T]{core: inspected}
}

// Concat merges streams of one scope. It is fused, and costs nothing for each record.
func (s *Stream[T]) Concat(others ...*Stream[T]) *Stream[T] {
	out := s.core.concat()
	for _, other := range others {
		out.include(other.core)
	}
	return &Stream[T]{core: out}
}

// concat returns a stream of the records of s, which can include others.
func (s *stream) concat() *stream {
	out := newStream(s.scope, newFused(s.scope, "Concat"), s.record)
	out.include(s)
	return out
}

func (s *stream) include(other *stream) {
	s.point.operator.requireScope(other.scope, s.scope)
	other.feed(&s.point, s.push)
}
