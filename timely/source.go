package timely

import (
	"iter"
)

// Source builds an operator with no input, whose [Valve] holds it back. Build is called once,
// should retain a capability, and returns the operator's logic. The stream ends when every worker
// has dropped its capabilities; the return of the program does not end it.
//
// The logic runs at the start and when the operator is activated or woken (see
// [Operator.NewWaker]), but waits while the rest of the dataflow is behind. So each run should
// send only a few thousand records, downgrade as far as it can, and activate the operator again
// if there are more.
func Source[T any](s *Scope, name string, build func(*Outlet[T]) (logic func())) *Stream[T] {
	out := newSource[T](s, name)
	logic := build(out)
	out.Operator().OnRun(func() {
		if out.port.valve.Open() {
			logic()
		}
	})
	return out.Stream()
}

// newSource returns the outlet of a new operator, whose valve counts what it sends.
func newSource[T any](s *Scope, name string) *Outlet[T] {
	op := NewOperator(s, name)
	out := NewOutlet[T](op)
	out.port.valve = op.NewValve()
	return out
}

// FromSeq returns a stream of the records, at time zero. Each worker passes its own share, or nil
// for none; for a slice, use [slices.Values]. The worker draws a batch at a time, and only as
// fast as the dataflow takes them, so the sequence must not block: see [Produce].
func FromSeq[T any](s *Scope, records iter.Seq[T]) *Stream[T] {
	return Source(s, "FromSeq", func(out *Outlet[T]) func() {
		if records == nil {
			return func() {}
		}
		op, held := out.Operator(), out.Retain(Time{})
		var next func() ([]T, bool)
		return func() {
			if next == nil { // Not while building, when a failure would leave nobody to stop it.
				var stop func()
				next, stop = iter.Pull(batchesOf(records))
				op.OnRelease(stop)
			}
			if batch, ok := next(); ok {
				out.SendAt(Time{}, batch...)
				op.Activate()
			} else {
				held.Drop()
			}
		}
	})
}

// batchesOf yields the records in batches, each borrowed for one turn of the loop.
func batchesOf[T any](records iter.Seq[T]) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		more := true
		batch := newBatcher(func(full []T) { more = yield(full) })
		for record := range records {
			batch.add(record)
			if !more {
				return
			}
		}
		batch.flush()
	}
}
