package timely

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Partition deals the records to n streams: each goes to the one whose index is part of it.
// An index out of range fails the run. It is fused, and costs a call and a copy for each record.
func Partition[T any](s *Stream[T], n int, part func(T) int) []*Stream[T] {
	return split(s, "Partition", n, func(_ Stamp, record T) int { return part(record) })
}

// Branch separates the records that pass a test, which also sees their time, from those that
// fail it. It is fused, and costs a call and a copy for each record.
func Branch[T any](s *Stream[T], test func(Time, T) bool) (passed, failed *Stream[T]) {
	parts := split(s, "Branch", 2, func(stamp Stamp, record T) int {
		if test(stamp.Time(), record) {
			return 0
		}
		return 1
	})

	return parts[0], parts[1]
}

func split[T any](s *Stream[T], name string, n int, part func(Stamp, T) int) []*Stream[T] {
	in := s.core
	op := newFused(in.scope, name)
	if n < 1 {
		op.Fail(fmt.Errorf("cannot split a stream into %d parts", n))
	}
	outs, hands := make([]*Stream[T], n), make([][]T, n)
	for i := range outs {
		outs[i] = &Stream[T]{core: newStream(in.scope, op, in.record)}
		in.point.connect(&outs[i].core.point, progress.Path{})
	}
	w := op.dataflow.worker
	in.addConsumer(op, func(stamp Stamp, data record.Rows) {
		caller := w.running
		w.running = op
		for _, r := range record.SliceOf[T](data) {
			i := part(stamp, r)
			if i < 0 || i >= n {
				op.Fail(fmt.Errorf("there is no part %d among %d", i, n))
			}
			hands[i] = append(hands[i], r)
		}
		for i, hand := range hands {
			outs[i].core.push(stamp, record.RowsOf(hand))
			hands[i] = hand[:0]
		}
		w.running = caller
	})
	return outs
}
