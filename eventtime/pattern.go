package eventtime

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/timely"
)

// Match is an event and the one that followed it.
type Match[K, A, B any] struct {
	Key   K
	First Event[A]
	Then  Event[B]
}

// FollowedBy matches each event of first with the earliest of then that has its key, is later by at most within, and fits it.
// Of several at one time it takes the least. The two streams may be the same. A match bears the first event's time, and comes when
// the watermark passes the second's. A late event revises the matches. FollowedBy also returns what it refuses of each input.
//
// It stores events until they are further than within before the horizon. An event of then costs a call of fits for each
// that still waits for a match; a late one, a search for each that it fits.
func FollowedBy[K, A, B any](
	first *Stream[differential.Pair[K, A]], then *Stream[differential.Pair[K, B]], within int64, fits func(A, B) bool,
) (*Stream[Match[K, A, B]], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	requireLength("a pattern's span", within)
	var a A
	var b B
	firsts, thens := newVariable(&a, record.Value), newVariable(&b, record.Value)
	start := func(k *rel.Keyed) *timely.Stream[temporal.Match] {
		return temporal.FollowedBy(k, within, func(first, then column.Code) bool {
			firsts.set(first)
			thens.set(then)
			return fits(a, b)
		})
	}
	return match(first, then, "FollowedBy", within, start, func(key K, first Event[A], then differential.Maybe[Event[B]]) Match[K, A, B] {
		return Match[K, A, B]{key, first, then.Val}
	})
}
