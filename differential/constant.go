package differential

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/timely"
)

// Constant returns the collection that has some records at all times. Only the first worker's are used.
//
// Unlike the records of an [Input] or a stream, they are a part of the program: a durable run can rebuild what derives from them, and
// the next version may have others.
func Constant[T any](s *timely.Scope, records ...T) *Collection[T] {
	if s.Worker().Index() > 0 {
		records = nil
	}
	stream := timely.FromSeq(s, slices.Values(slices.Clone(records)))
	timely.NodeOf(stream).Role = state.Repeatable
	return FromStream(stream)
}
