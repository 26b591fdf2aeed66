package eventtime

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/timely"
)

// Interval is the times from Min to Max after another, both included. Either may be negative, down to −2^60.
type Interval struct{ Min, Max int64 }

// Join returns f of each left and right event with one key, where the right one's time is within an interval of the left one's.
// A result bears the left time, and comes as soon as both events have. It also returns what it refuses of each input.
//
// It stores each event until the horizon has passed all that could meet it. An event costs a search of its key's on the other side.
func Join[K, A, B, R any](
	left *Stream[differential.Pair[K, A]], right *Stream[differential.Pair[K, B]], within Interval, f func(K, Event[A], Event[B]) R,
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	both := func(key K, a Event[A], b differential.Maybe[Event[B]]) R { return f(key, a, b.Val) }
	pairs, leftRefusals, rightRefusals := match(left, right, "Join", within.reach(), within.join(false), both)
	pairs.onlyAdds = left.onlyAdds && right.onlyAdds
	return pairs, leftRefusals, rightRefusals
}

// LeftJoin is like [Join], but a left event that has met nothing when the watermark passes its interval meets a missing event.
// A late match retracts that.
func LeftJoin[K, A, B, R any](
	left *Stream[differential.Pair[K, A]], right *Stream[differential.Pair[K, B]], within Interval,
	f func(K, Event[A], differential.Maybe[Event[B]]) R,
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	return match(left, right, "LeftJoin", within.reach(), within.join(true), f)
}

func (in Interval) reach() int64 { return temporal.Interval(in).Reach() }

// join checks the interval, and returns what makes an operator a join within it.
//
//go:noinline
func (in Interval) join(outer bool) func(*rel.Keyed) *timely.Stream[temporal.Match] {
	if in.Min > in.Max || in.Min < -mostLength || in.Max > mostLength {
		fault.Raise(fmt.Errorf("the interval from %d to %d is empty, or reaches beyond ±2^60", in.Min, in.Max))
	}
	return func(k *rel.Keyed) *timely.Stream[temporal.Match] {
		return temporal.Join(k, temporal.Interval(in), outer)
	}
}
