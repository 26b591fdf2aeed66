package timely

import (
	"errors"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Feedback is the edge that closes a loop. Its stream can be used before the
// stream that feeds it exists.
type Feedback[T any] struct {
	out  *Stream[T]
	path progress.Path
}

// NewFeedback returns an edge that adds steps to the last coordinate of its
// scope's times. It must be connected before the dataflow is complete, and every
// cycle must advance time. It costs nothing for each record, unless the cycle has no
// other queue.
func NewFeedback[T any](s *Scope, steps uint64) *Feedback[T] {
	op := newFused(s, "Feedback")
	s.loops = true
	op.unfinished = errors.New("the feedback edge is never connected")
	return &Feedback[T]{out: &Stream[T]{core: newStream(s, op, reflect.TypeFor[T]())}, path: progress.Advance(s.coordinates-1, steps)}
}

// Stream returns the records that come round the loop.
func (f *Feedback[T]) Stream() *Stream[T] { return f.out }

// Connect sends s round the loop.
func (f *Feedback[T]) Connect(s *Stream[T]) {
	if f.out.core.closeLoop(s.core) {
		queue := NewOperator(s.Scope(), "Feedback")
		s = forward(queue, NewInlet(queue, s))
	}
	s.core.loopTo(f.out.core, f.path)
}

// closeLoop marks the feedback edge s as connected to a stream, and reports whether the cycle lacks a queue.
// One of fused operators alone would be an endless recursion.
func (s *stream) closeLoop(from *stream) (needsQueue bool) {
	op := s.point.operator
	op.requireScope(from.scope, s.scope)
	if op.unfinished == nil {
		op.Fail(errors.New("the feedback edge is connected twice"))
	}
	op.unfinished = nil
	fused := s.point.fusedHops(func(p *point) bool { return p.isInlet })
	return from == s || slices.ContainsFunc(fused, func(h hop) bool { return h.to == &from.point })
}

func (s *stream) loopTo(edge *stream, path progress.Path) {
	s.retime(edge, path)
	if log := edge.point.operator.log; log != nil {
		edge.addConsumer(nil, func(stamp Stamp, _ record.Rows) { log.loop(stamp[0]) })
	}
}
