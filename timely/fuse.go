package timely

import "slices"

// Fuse builds an operator that keeps times unchanged and holds nothing back. It
// runs as a plain call from the operator upstream, with no queue, scheduling or
// progress tracking.
//
// Each message is lent to logic, which must not change or keep it. Logic may call
// emit any number of times before it returns, and may reuse what it emitted.
//
//go:noinline
func Fuse[A, B any](s *Stream[A], name string, logic func(stamp Stamp, data []A, emit func([]B))) *Stream[B] {
	call := &fusedCall{op: newFused(s.scope, name)}
	out := newStream[B](s.scope, call.op)
	emit := func(data []B) { out.push(call.stamp, data) }
	feed(s, &out.point, func(stamp Stamp, data []A) {
		call.begin(stamp)
		logic(stamp, data, emit)
		call.end()
	})
	return out
}

// A fusedCall charges a fused operator with the time and the faults of a message. Calls of one never nest, since every cycle has a queue.
type fusedCall struct {
	op, caller *Operator
	stamp      Stamp
	timed      *operatorLog
}

func (c *fusedCall) begin(stamp Stamp) {
	w := c.op.dataflow.worker
	c.caller, w.running, c.stamp = w.running, c.op, stamp
	c.timed = c.op.log.enter()
}

func (c *fusedCall) end() {
	c.op.log.leave(c.timed, true)
	c.op.dataflow.worker.running = c.caller
}

// Map replaces each record by f of it. It is fused, and costs a call for each record.
func Map[A, B any](s *Stream[A], f func(A) B) *Stream[B] {
	var mapped []B
	return Fuse(s, "Map", func(_ Stamp, data []A, emit func([]B)) {
		mapped = slices.Grow(mapped[:0], len(data))[:len(data)]
		for i, record := range data {
			mapped[i] = f(record)
		}
		emit(mapped)
	})
}

// FlatMap replaces each record by all that f emits for it. It is fused, costs a
// call for each record, and passes long results on in pieces.
func FlatMap[A, B any](s *Stream[A], f func(record A, emit func(B))) *Stream[B] {
	var batch batcher[B]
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
	return Fuse(s, "Filter", func(_ Stamp, data []T, emit func([]T)) {
		kept = kept[:0]
		for _, record := range data {
			if keep(record) {
				kept = append(kept, record)
			}
		}
		emit(kept)
	})
}

// Inspect shows each record and its time to f, and passes it on. It is fused, and
// costs a call for each record. To see whole messages, use [Fuse].
func (s *Stream[T]) Inspect(f func(Time, T)) *Stream[T] {
	return Fuse(s, "Inspect", func(stamp Stamp, data []T, emit func([]T)) {
		t := stamp.Time()
		for _, record := range data {
			f(t, record)
		}
		emit(data)
	})
}

// Concat merges streams of one scope. It is fused, and costs nothing for each record.
func (s *Stream[T]) Concat(others ...*Stream[T]) *Stream[T] {
	op := newFused(s.scope, "Concat")
	out := newStream[T](s.scope, op)
	for _, in := range append([]*Stream[T]{s}, others...) {
		op.requireScope(in.scope, s.scope)
		feed(in, &out.point, out.push)
	}
	return out
}
