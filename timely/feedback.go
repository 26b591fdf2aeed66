package timely

import (
	"errors"
	"slices"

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
	op.unfinished = errors.New("the feedback edge is never connected")
	return &Feedback[T]{out: newStream[T](s, op), path: progress.Advance(s.coordinates-1, steps)}
}

// Stream returns the records that come round the loop.
func (f *Feedback[T]) Stream() *Stream[T] { return f.out }

// Connect sends s round the loop.
func (f *Feedback[T]) Connect(s *Stream[T]) {
	op := f.out.point.operator
	op.requireScope(s.scope, f.out.scope)
	if op.unfinished == nil {
		op.Fail(errors.New("the feedback edge is connected twice"))
	}
	op.unfinished = nil
	// A cycle of fused operators alone would be an endless recursion.
	fused := f.out.point.fusedHops(func(p *point) bool { return p.isInlet })
	if s == f.out || slices.ContainsFunc(fused, func(h hop) bool { return h.to == &s.point }) {
		queue := NewOperator(s.scope, "Feedback")
		s = forward(queue, NewInlet(queue, s))
	}
	if retime(s, f.out, &f.path); op.log != nil {
		f.out.consumers = append(f.out.consumers, func(stamp Stamp, _ []T) { op.log.loop(stamp[0]) })
	}
}
