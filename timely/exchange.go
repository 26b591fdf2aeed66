package timely

import (
	"errors"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// NewExchangeInlet lets op read the records of a stream, from every worker, for
// which route modulo the number of workers is this worker's index.
func NewExchangeInlet[T any](op *Operator, s *Stream[T], route func(T) uint64) *Inlet[T] {
	if route == nil {
		op.Fail(errors.New("the route is nil"))
	}
	return &Inlet[T]{core: newSharedInlet(op, s.core, record.AllocatorFor[T](), func(b *buffers, round record.Rows) {
		data := record.SliceOf[T](round)
		routes := b.routes[:len(data)]
		routeAll(routes, data, route)
		fillBuffers(record.SliceOf[T](b.records), b.next, data, routes, b.prepare(routes))
	})}
}

// Exchange moves each record to the worker whose index is route of it, modulo
// the number of workers; [ByKey] makes a route from a key. Each sender's order is
// kept. It costs one copy of each record, and a queue.
//
// To pass between processes, records must be of the types that [ByKey] allows, or else implement
// [encoding.BinaryAppender] and [encoding.BinaryUnmarshaler] without embedding a field.
func Exchange[T any](s *Stream[T], route func(T) uint64) *Stream[T] {
	op := NewOperator(s.Scope(), "Exchange")
	return forward(op, NewExchangeInlet(op, s, route))
}

// Broadcast gives every worker the records of all workers. It costs one copy of
// each record for each worker.
func Broadcast[T any](s *Stream[T]) *Stream[T] {
	op := NewOperator(s.Scope(), "Broadcast")
	return forward(op, &Inlet[T]{core: newSharedInlet(op, s.core, record.AllocatorFor[T](), nil)})
}

// forward completes an operator that passes its messages on unchanged.
func forward[T any](op *Operator, in *Inlet[T]) *Stream[T] {
	out := NewOutlet[T](op)
	op.OnRun(func() {
		for stamp, data := range in.Messages() {
			out.Send(stamp, data)
		}
	})
	return out.Stream()
}
