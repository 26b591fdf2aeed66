package differential

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Delay moves each update to the time that f gives it, which must be at or after its own. For a
// retraction to follow its insertion, f should keep the order of a record's times. It costs one
// call for each update, and the next index holds the updates until they are due. Under [Run] an epoch
// is a transaction, so a delayed update waits for further ones.
func (c *Collection[T]) Delay(f func(timely.Time, T) timely.Time) *Collection[T] {
	return typed[T](untyped(c).Delay("Delay", func(in *rel.Chunk, i int, t timely.Time) timely.Time {
		return f(t, rel.SliceOf[T](in.Data)[i])
	}).Signed().As(state.Temporal))
}

// FilterTimes keeps the updates at whose times keep is true, so the collection stands still at the
// others. It costs at most one call for each update.
func (c *Collection[T]) FilterTimes(keep func(timely.Time) bool) *Collection[T] {
	return typed[T](untyped(c).FilterTimes(keep).As(state.Temporal))
}
