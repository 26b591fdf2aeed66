package differential

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/timely"
)

// Delay moves each update to the time that f gives it, which must be at or after its own. For a
// retraction to follow its insertion, f should keep the order of a record's times. It costs one
// call for each update, and the next index holds the updates until they are due. Under [Run] an epoch
// is a transaction, so a delayed update waits for further ones.
func (c *Collection[T]) Delay(f func(timely.Time, T) timely.Time) *Collection[T] {
	return typed[T](c.untyped().delay("Delay", func(in *chunk, i int, t timely.Time) timely.Time {
		return f(t, recordsOf[T](in)[i])
	}))
}

// delay moves update i of each chunk from t to f of them.
func (c *untyped) delay(name string, f func(in *chunk, i int, t timely.Time) timely.Time) *untyped {
	var times []column.Vector
	return c.derive(name, func(in *chunk, send func(chunk)) {
		times = column.Resize(times, len(in.times))
		for i := range in.len() {
			from := in.time(i)
			to := f(in, i, from)
			if !from.LessEqual(to) || to.Coordinates() > len(times) {
				fault.Raise(fmt.Errorf("cannot move an update from %v to %v in %v", from, to, c.scope))
			}
			for coordinate := range times {
				times[coordinate].Append(to[coordinate])
			}
		}
		send(chunk{in.records, times, in.diffs})
	})
}

// FilterTimes keeps the updates at whose times keep is true, so the collection stands still at the
// others. It costs at most one call for each update.
func (c *Collection[T]) FilterTimes(keep func(timely.Time) bool) *Collection[T] {
	return typed[T](c.untyped().keepTimes(new(buffer[T]), keep))
}

//go:noinline
func (c *untyped) keepTimes(scratch records, keep func(timely.Time) bool) *untyped {
	return c.keep("FilterTimes", scratch, func(in *chunk, kept []int) []int {
		keeping, varies := keep(in.time(0)), !in.hasOneTime()
		for i := range in.len() {
			if varies && i > 0 {
				keeping = keep(in.time(i))
			}
			if keeping {
				kept = append(kept, i)
			}
		}
		return kept
	})
}
